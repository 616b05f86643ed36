"""What goes in and out, and how the package lives with threads, signals, forks and pickles."""

import itertools
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy import resources
from bergy.catalog import load_catalog
from bergy.exceptions import (
    CommitFailedException,
    NoSuchViewError,
    ValidationError,
    ViewAlreadyExistsError,
)
from bergy.files import read_files, write_file
from bergy.table import StaticTable
from bergy.view import View
from bergy.view.metadata import SQLViewRepresentation, ViewVersion

ROWS = pa.table({"id": [1, 2], "note": ["a", None]})


@pytest.fixture
def table(catalog):
    return catalog.create_table("db.t", ROWS.schema)


def ids(source):
    return sorted(source.to_arrow()["id"].to_pylist())


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, check=True, timeout=120, **options
    ).stdout


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: rows,
        lambda rows: rows.to_batches()[0],
        lambda rows: rows.to_reader(),
        lambda rows: iter([rows[:1], rows[1:]]),
        lambda rows: rows.to_pandas().set_index("id"),
        pl.DataFrame,
        lambda rows: pl.DataFrame(rows).lazy(),
        lambda rows: duckdb.connect().from_arrow(rows),
    ],
)
def test_any_frame_goes_straight_in(table, convert):
    assert table.append(convert(ROWS)).rows_inserted == 2
    assert table.scan().to_arrow().to_pylist() == ROWS.to_pylist()


def test_an_integer_beside_a_null_stays_exact(catalog):
    rows = pa.table({"a": [1.0, 2.0], "n": [2**53 + 1, None], "z": [1, 2]})
    table = catalog.create_table("db.t", rows.schema)
    table.append(rows)
    expected = pd.DataFrame(
        {"a": [1.0, 2.0], "n": pd.array([2**53 + 1, None], "Int64"), "z": [1, 2]}
    )
    pd.testing.assert_frame_equal(table.scan().to_pandas(), expected)


def test_an_iterators_exception_arrives_and_nothing_is_left(table, tmp_path):
    def frames():
        yield ROWS
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        table.append(frames())
    assert not list(tmp_path.rglob("*.parquet"))


def test_files_move_without_any_optional_package(tmp_path):
    (tmp_path / "in.csv").write_text("id,note\n1,a\n2,b\n")
    said = python(
        "import sys\n"
        "from bergy.catalog import load_catalog\n"
        "from bergy.files import read_files, write_file\n"
        "catalog = load_catalog(); catalog.create_namespace('db')\n"
        "table = catalog.create_table('db.t', read_files('in.csv'))\n"
        "table.append(read_files('in.csv')); write_file(table.scan('id > 1'), 'out.jsonl')\n"
        "print(sorted({'pyarrow', 'pandas', 'numpy', 'polars'} & set(sys.modules)))",
        cwd=tmp_path,
    )
    assert said == "[]\n"
    assert (tmp_path / "out.jsonl").read_text() == '{"id":2,"note":"b"}\n'


def test_a_bad_row_names_its_place(table, tmp_path):
    (tmp_path / "in.csv").write_text("id,note\n1,a\nx,b\n")
    with pytest.raises(ValidationError, match=r"in\.csv.*line 3"):
        table.append(read_files(tmp_path / "in.csv", schema=table.schema()))


def test_changes_and_increments(table):
    first = table.append(ROWS).snapshot_id
    table.upsert(pa.table({"id": [2, 3], "note": ["b", "c"]}), "id")
    table.append(pa.table({"id": [4]}))
    changes = table.scan().changes(first).to_arrow().select(["id", "_change_type"]).to_pylist()
    assert [tuple(row.values()) for row in changes] == [
        (2, "DELETE"),
        (2, "INSERT"),
        (3, "INSERT"),
        (4, "INSERT"),
    ]
    assert ids(table.incremental_append_scan(from_snapshot_id_exclusive=first)) == [4]
    assert table.scan("id = 4").explain().files_read == 1


def test_a_write_of_nothing_makes_a_snapshot_only_for_its_properties(table):
    assert table.append(ROWS[:0]).snapshot_id is None
    table.append(ROWS[:0], {"offset": "7"})
    assert table.current_snapshot().summary["offset"] == "7"


def test_progress_is_told_and_can_stop_the_work(table):
    seen = []
    with resources(threads=1, progress=seen.append):
        table.append(ROWS)
    assert max(step.rows for step in seen) == 2
    with pytest.raises(ZeroDivisionError), resources(progress=lambda _: 1 / 0):
        table.append(ROWS)
    assert table.refresh().scan().count() == 2


def test_other_threads_run_during_a_call(table, tmp_path):
    """Opening a pipe blocks in the library until this thread opens the other end."""
    table.append(ROWS)
    os.mkfifo(tmp_path / "pipe.csv")
    worker = threading.Thread(
        target=write_file, args=(table.scan(), tmp_path / "pipe.csv"), daemon=True
    )
    worker.start()
    assert (tmp_path / "pipe.csv").read_text() == "id,note\n1,a\n2,\n"
    worker.join()


def test_ctrl_c_stops_an_endless_write(table, tmp_path):
    """DuckDB's stream runs no Python code, so only the library can notice the signal."""
    code = (
        "import duckdb, signal\n"
        "from bergy.catalog import load_catalog\n"
        "table = load_catalog().load_table('db.t')\n"
        "rows = duckdb.sql('SELECT range AS id FROM range(1e15::BIGINT)')\n"
        "signal.signal(signal.SIGALRM, signal.default_int_handler)\n"
        "capsule = rows.__arrow_c_stream__()\n"
        "rows = type('Rows', (), {'__arrow_c_stream__': lambda self: capsule})()\n"
        "signal.setitimer(signal.ITIMER_REAL, 0.2)\n"
        "try: table.append(rows)\n"
        "except KeyboardInterrupt: print('stopped')"
    )
    assert python(code, cwd=tmp_path) == "stopped\n"
    assert table.refresh().current_snapshot() is None
    assert not list(tmp_path.rglob("*.parquet"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_reads_and_writes_and_spares_the_parents_files(table):
    table.append(ROWS)
    assert ids(table.scan()) == [1, 2]
    pending = table.transaction()
    pending.append(pa.table({"id": [3]}))

    def child():
        signal.alarm(60)
        pending.abort()
        table.append(table.scan("id = 1"))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert ids(pending.commit_transaction().scan()) == [1, 1, 2, 3]


def test_a_pickled_table_is_the_version_that_it_was(table):
    table.append(ROWS)
    pickles = [
        pickle.dumps(one)
        for one in (table, table.scan("id = 2"), StaticTable.from_metadata(table.metadata_location))
    ]
    table.append(ROWS)
    copy, scan, static = map(pickle.loads, pickles)
    assert (ids(copy.scan()), ids(scan), ids(static.scan())) == ([1, 2], [2], [1, 2])
    with pytest.raises(CommitFailedException):
        copy.delete("id = 1")
    copy.append(ROWS[:1])
    assert ids(table.refresh().scan()) == [1, 1, 1, 2, 2]


def test_a_catalog_in_memory_does_not_pickle():
    with pytest.raises(TypeError, match="in memory"):
        pickle.dumps(load_catalog("m", type="memory"))


def test_tasks_and_records_pickle_without_secrets_or_a_catalog(tmp_path):
    secrets = {"s3.secret-access-key": "hush", "token": "hush", "s3.region": "eu-west-1"}
    catalog = load_catalog("c", uri=f"sqlite:///{tmp_path}/c.db", warehouse=tmp_path, **secrets)
    catalog.create_namespace("db")
    properties = {
        "write.delete.mode": "merge-on-read",
        "write.parquet.row-group-limit": 100,
        "password": "hush",
    }
    table = catalog.create_table(
        "db.t", "id long, p int", partition_spec="p", properties=properties
    )
    records = pickle.dumps(table.write_data_files(pa.table({"id": range(1000), "p": [7] * 1000})))
    table.replace_files([], pickle.loads(records))
    table.delete("id = 500")
    tasks = pickle.dumps(table.scan("id >= 10", ["id"]).plan_files(split_bytes=1))
    assert b"hush" not in records + tasks and b"eu-west-1" in tasks
    (tmp_path / "c.db").unlink()
    pieces = pickle.loads(tasks)
    assert (
        len(pieces) == 10
        and pieces[0].file.partition_path == "p=7"
        and len(pieces[0].delete_files) == 1
    )
    assert list(itertools.chain(*map(ids, pieces))) == [i for i in range(10, 1000) if i != 500]


def test_a_table_shows_itself_and_its_names_stay_text(catalog):
    table = catalog.create_table("db.t", '"<b>" long, at date', partition_spec="month(at)")
    table.append(pa.table({"<b>": [1]}))
    assert "1: <b>: optional long" in repr(table) and "records: 1" in repr(table)
    assert "&lt;b&gt;" in table._repr_html_() and "<b>" not in table._repr_html_()


def test_views(catalog, bergy):
    def version(sql):
        return ViewVersion(
            representations=[SQLViewRepresentation(sql=sql, dialect="spark")],
            default_namespace=["db"],
        )

    view = catalog.create_view("db.v", "n long", version("SELECT 1"), properties={"comment": "one"})
    with pytest.raises(ViewAlreadyExistsError):
        catalog.create_view("db.v", "n long", version("SELECT 1"))
    view.replace("n long, m long", version("SELECT 1, 2")).set_properties(
        owner="eu"
    ).remove_properties("comment")
    assert "SELECT 1, 2" in bergy("view", "show", "db.v").stdout
    assert (view.properties, len(view.schema()), len(view.history())) == ({"owner": "eu"}, 2, 2)
    assert View.from_metadata(view.metadata_location).uuid() == view.uuid()
    assert (
        catalog.rename_view("db.v", "db.w").set_current_version(1).sql_for("SPARK").sql
        == "SELECT 1"
    )
    assert catalog.list_views("db") == [("db", "w")]
    catalog.drop_view("db.w")
    with pytest.raises(NoSuchViewError):
        catalog.load_view("db.w")
    assert (
        catalog.register_view("db.x", view.metadata_location).refresh().current_version().version_id
        == 2
    )
    assert catalog.view_exists("db.x")


def test_the_stub_lists_what_the_module_has(root):
    from bergy import _core

    stub = (root / "python/bergy/_core.pyi").read_text().split("\ndef ")[1:]
    assert {text.partition("(")[0] for text in stub} == {
        name for name, value in vars(_core).items() if callable(value) and name[0] != "_"
    }


@pytest.mark.parametrize("columns", ["a nope", "a int,", "{"])
def test_a_malformed_schema_is_explained(catalog, columns):
    with pytest.raises(ValidationError, match="expected|unknown|malformed|no type"):
        catalog.create_table("db.u", columns)


def test_each_of_many_columns_is_found(catalog, tmp_path):
    """In the reverse of the table's order, by id and through a name mapping with old names."""
    names = [f"c{n}" for n in range(300)]
    row = {name: [n] for n, name in enumerate(names)}
    table = catalog.create_table("db.wide", pa.table(row).schema)
    table.append(pa.table(row))
    write_file(pa.table(row).select(names[::-1]).to_pandas(), tmp_path / "a.csv")
    pq.write_table(pa.table(row).select(names[::-1]), tmp_path / "a.parquet")
    table.add_files([str(tmp_path / "a.parquet")])
    table.append(read_files(tmp_path / "a.csv"))
    with table.update_schema() as update:
        update.rename_column("c7", "seven").delete_column("c8").move_first("c200")
    row["seven"] = row.pop("c7")
    del row["c8"]
    found = table.scan("c299 = 299 AND seven = 7", selected_fields=sorted(row)).to_arrow()
    assert found.to_pydict() == {name: values * 3 for name, values in row.items()}

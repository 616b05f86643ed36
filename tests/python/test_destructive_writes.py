"""A write is refused if it would destroy values that its input does not speak of."""

import datetime as dt
import gzip

import polars as pl
import pyarrow as pa
import pytest
from lakes import MERGE_ON_READ, catalog_in, ids

from bergy.exceptions import CommitFailedException
from bergy.files import read_files

NESTED = "id long, name string, at struct<x long, y long>, items list<struct<a long, b long>>"
WHOLE = {"id": 1, "name": "Bob", "at": {"x": 1, "y": 2}, "items": [{"a": 1, "b": 2}]}


@pytest.fixture
def make(tmp_path):
    catalog = catalog_in(tmp_path)
    catalog.create_namespace("db")
    return lambda schema="id long", **options: catalog.create_table("db.t", schema, **options)


def numbers(*values):
    return pa.table({"id": pa.array(values, pa.int64())})


@pytest.mark.parametrize("properties", [{}, MERGE_ON_READ], ids=["copy", "merge"])
@pytest.mark.parametrize(
    ("row", "changed"),
    [
        ({"id": 1, "items": [{"a": 3, "b": 4}]}, {"items": [{"a": 3, "b": 4}]}),
        (WHOLE | {"at": {"x": 5}}, {"at": {"x": 5, "y": 2}}),
    ],
)
def test_an_upsert_keeps_the_values_that_its_input_lacks(make, properties, row, changed):
    table = make(NESTED, properties=properties)
    table.append(pa.Table.from_pylist([WHOLE]))
    assert table.upsert(pa.Table.from_pylist([row]), "id") == (1, 0)
    assert table.scan().to_arrow().to_pylist() == [WHOLE | changed]


def test_an_upsert_needs_every_field_of_a_list(make):
    table = make(NESTED)
    table.append(pa.Table.from_pylist([WHOLE]))
    row = WHOLE | {"items": [{"b": 5}]}
    with pytest.raises(ValueError, match=r"lacks the column 'items\.element\.a'"):
        table.upsert(pa.Table.from_pylist([row]), "id")
    partial = pa.Table.from_pylist([row, row | {"id": 2}])
    assert table.upsert(partial, "id", when_matched_update_all=False) == (0, 1)
    assert table.scan("id = 1").to_arrow().to_pylist() == [WHOLE]


def test_an_upsert_may_say_null_in_any_case_and_leave_out_cells(make):
    table = make("id long, name string, g geometry", partition_spec="cell(g, 2)")
    table.append(pa.table({"id": [1], "name": ["Bob"], "g": ["POINT (1 2)"]}))
    assert table.upsert(pa.table({"G": ["POINT (3 4)"], "NAME": [None], "id": [1]}), "id") == (1, 0)
    assert table.scan().to_arrow()["name"].to_pylist() == [None]


def test_one_column_does_not_stand_for_two_of_another_case(make):
    table = make('id long, "v" long, "V" long')
    table.append(pa.table({"id": [1], "v": [0], "V": [0]}))
    table.upsert(pa.table({"id": [1], "v": [1]}), "id")
    assert table.scan().to_arrow().to_pylist() == [{"id": 1, "v": 1, "V": 0}]
    with pytest.raises(ValueError, match="lacks the key column 'V'"):
        table.upsert(pa.table({"id": [1], "v": [1]}), "V")


@pytest.mark.parametrize("properties", [{}, MERGE_ON_READ], ids=["copy", "merge"])
def test_an_upsert_does_not_merge_rows_that_share_a_key(make, properties):
    table = make("id long, v long", properties=properties)
    table.append(pa.table({"id": [1, 2], "v": [10, 20]}))
    table.append(pa.table({"id": [1], "v": [11]}))
    with pytest.raises(ValueError, match="has this key twice: id = 1"):
        table.upsert(pa.table({"id": [2, 1], "v": [0, 0]}), "id")
    assert table.upsert(pa.table({"id": [2], "v": [0]}), "id") == (1, 0)
    table.delete("v = 11")
    assert table.upsert(pa.table({"id": [1], "v": [0]}), "id") == (1, 0)


@pytest.mark.parametrize("spec", ["", "void(id)", "bucket(2, id)", "day(at), bucket(2, id)"])
def test_a_dynamic_overwrite_needs_partitions_that_mean_something(make, spec):
    table = make("id long, at timestamp", partition_spec=spec)
    table.append(numbers(*range(9)))
    with pytest.raises(ValueError, match="a dynamic overwrite would"):
        table.dynamic_partition_overwrite(numbers(1))
    assert ids(table.refresh()) == list(range(9))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b""),
        ("a.json", b"\xef\xbb\xbf\r\n"),
        ("a.jsonl.gz", gzip.compress(b"\n", mtime=0)),
        ("a.csv", b""),
    ],
)
def test_a_blank_file_does_not_empty_a_table(make, tmp_path, name, content):
    table = make()
    table.append(numbers(1))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match="is empty"):
        table.overwrite(read_files(tmp_path / name))
    assert ids(table.refresh()) == [1]
    (tmp_path / "none.json").write_text("[]")
    table.overwrite(read_files(tmp_path / "none.json"))
    assert ids(table) == []


def test_a_dynamic_overwrite_goes_by_the_current_spec(make):
    table = make("id long, at timestamp", partition_spec="bucket(2, id) as shard")
    days = [dt.datetime(2026, 1, day, 5) for day in (1, 2, 1)]
    table.append(pa.table({"id": [1, 2, 3], "at": days}))
    table.update_spec().remove_field("shard").add_field("at", "day").commit()
    table.dynamic_partition_overwrite(pa.table({"id": [4], "at": days[:1]}))
    assert ids(table) == [2, 4]


@pytest.mark.parametrize(
    "stream",
    [lambda rows: rows.to_reader(), lambda rows: pl.from_arrow(rows).lazy().collect_batches()],
    ids=["pyarrow", "polars"],
)
def test_a_stream_is_written_once(make, stream):
    table = make()
    table.append(numbers(1))
    table.catalog.load_table("db.t").append(numbers(2))
    rows = stream(numbers(5, 6))
    with pytest.raises(CommitFailedException):
        table.overwrite(rows)
    for write in table.refresh().overwrite, table.append:
        with pytest.raises(ValueError, match="already read"):
            write(rows)
    read_by_the_caller = stream(numbers(7))
    list(read_by_the_caller)
    with pytest.raises(ValueError, match="may have been read already"):
        table.overwrite(read_by_the_caller)
    assert ids(table) == [1, 2]
    table.overwrite(stream(numbers(8)))
    assert ids(table) == [8]
    table.overwrite(numbers())
    assert ids(table) == []


@pytest.mark.parametrize("iterator", [iter, lambda parts: (part for part in parts)])
def test_what_a_failed_write_left_of_an_iterator_is_refused(make, iterator):
    table = make("id int")
    rows = iterator([numbers(1), numbers(2**40), numbers(3)])
    with pytest.raises(ValueError, match="does not fit"):
        table.overwrite(rows)
    with pytest.raises(ValueError, match="already read"):
        table.overwrite(rows)


def test_output_names_the_branch(bergy):
    def append(*flags):
        return bergy("append", "db.t", "-", "--create", *flags, input="id\n1\n").stdout

    assert "branch" not in append() + append("--branch", "main")
    assert append("--branch", "mian").startswith("db.t on new branch mian: added 1 row")
    assert append("--branch", "mian").startswith("db.t on branch mian: added 1 row")
    report = bergy.json("delete", "db.t", "--where", "true", "--branch", "other")
    assert (report["branch"], report["branch_created"]) == ("other", True)
    report = bergy.json("delete", "db.t", "--where", "id = 9", "--branch", "idle")
    assert (report["branch"], report["branch_created"]) == ("idle", False)
    assert "on branch mian" in bergy("rewrite-manifests", "db.t", "--branch", "mian").stdout

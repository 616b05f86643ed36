"""What every format shares: the plan, chosen columns, folders' columns, and bad rows."""

import csv
import json
import logging
import shlex

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.catalog import load_catalog
from bergy.files import read_files

FORMATS = ["csv", "jsonl", "parquet"]
GERMAN = "Sales\n\nid;price;day\n1;1,5;03.04.2024\n2;NA;13.04.2024\n"


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    method = {".csv": "write_csv", ".jsonl": "write_ndjson", ".parquet": "write_parquet"}
    getattr(pl.DataFrame(rows), method[path.suffix])(path)
    return path


def create(bergy, schema):
    bergy("create", "namespace", "d")
    bergy("create", "table", "d.t", "--schema", schema)


def test_a_load_says_in_one_line_what_is_not_plain(bergy):
    assert bergy("append", "d.plain", "-", "--create", input="id\n1\n").stderr == ""
    [line] = bergy("append", "d.t", "-", "--create", input=GERMAN).stderr.splitlines()
    for words in ('delimiter is ";"', "title of 2 lines", "comma", "day first", "NA is null"):
        assert words in line


def test_a_dry_run_shows_flags_that_give_the_same_rows_and_writes_nothing(bergy, tmp_path):
    (tmp_path / "a.csv").write_text(GERMAN)
    load = ("append", "d.t", "a.csv", "--create")
    shown = bergy(*load, "--dry-run", "--rejects", "bad.csv").stdout
    plan = bergy.json(*load, "--dry-run")
    assert "id long, price double, day date" in shown and "2024-04-13" in shown
    assert (plan["rows"], plan["settings"]["skip-rows"]) == (2, "2")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    assert "delimiter" not in bergy(*load, *shlex.split(plan["flags"])).stderr
    assert bergy.rows("d.t")[0] == {"id": 1, "price": 1.5, "day": "2024-04-03"}
    assert bergy.json("overwrite", "d.t", "a.csv", "--dry-run")["creates"] is False
    assert bergy.count("d.t") == 2


def test_a_dry_run_fails_where_the_load_would(bergy):
    rows = "t\n2025-08-20 12:34:56.1234567\n"
    for more in ([], ["--dry-run"]):
        assert "--format-version 3" in bergy.fails(
            "append", "d.t", "-", "--create", *more, input=rows
        )


def test_a_dry_run_checks_the_key_and_the_filter(bergy, tmp_path):
    create(bergy, "id long")
    dry = ("d.t", save(tmp_path / "a.csv", [{"id": 1}]), "--dry-run")
    bergy("upsert", *dry, "--on", "id")
    bergy("overwrite", *dry, "--where", "id = 1", "--evolve", "--branch", "b")
    assert "nope" in bergy.fails("upsert", *dry, "--on", "nope")
    assert "nope" in bergy.fails("overwrite", *dry, "--where", "nope = 1")
    assert "partition" in bergy.fails("overwrite", *dry, "--dynamic")
    assert bergy.json("log", "d.t") == []


def test_a_dry_run_gives_no_flag_for_what_differs(bergy, tmp_path):
    (tmp_path / "a.csv").write_text("Title\n\na;b\n1,5;1.5\n")
    (tmp_path / "b.csv").write_text("a;b\n3;4\n")
    load = ("append", "d.t", "a.csv", "b.csv", "--create")
    bergy(*load, *shlex.split(bergy.json(*load, "--dry-run")["flags"]))
    assert bergy.rows("d.t") == [{"a": 1.5, "b": 1.5}, {"a": 3.0, "b": 4.0}]


@pytest.mark.parametrize("kind", FORMATS)
def test_columns_are_chosen_and_renamed(bergy, tmp_path, kind):
    file = save(tmp_path / f"a.{kind}", [{"junk": "x", "Full, Name": "Ann", "id": 1}])
    choice = ("--columns", 'ID, "Full, Name" as name')
    bergy("append", "d.t", file, "--create", *choice)
    bergy("append", "d.t", file, *choice)
    assert [list(row.items()) for row in bergy.rows("d.t")] == [[("ID", 1), ("name", "Ann")]] * 2
    assert 'no column "nme"' in bergy.fails("append", "d.t", file, "--columns", "id, nme as name")
    assert bergy.count("d.t") == 2


def test_columns_name_those_of_a_file_without_a_header(bergy):
    load = ("append", "d.t", "-", "--create", "--no-header", "--columns")
    bergy(*load, "id,name", input="1,Ann\n")
    bergy(*load, "column3 as id, column1 as name", input="Bob,x,2\n")
    assert sorted(tuple(row.values()) for row in bergy.rows("d.t")) == [(1, "Ann"), (2, "Bob")]


@pytest.mark.parametrize("kind", FORMATS)
def test_folders_give_columns(bergy, tmp_path, kind):
    folders = ["zip=01234/n=1", "zip=a%2Fb/n=__HIVE_DEFAULT_PARTITION__"]
    for number, folder in enumerate(folders):
        save(tmp_path / "out" / folder / f"part.{kind}", [{"id": number}])
    rows = [{"id": 0, "zip": "01234", "n": 1}, {"id": 1, "zip": "a/b", "n": None}]
    assert "folders' names" in bergy("append", "d.t", "out", "--create").stderr
    assert bergy.rows("d.t") == rows == read_files(tmp_path / "out").to_arrow().to_pylist()
    bergy("upsert", "d.t", f"out/{folders[0]}/part.{kind}", "--on", "id")
    assert sorted(bergy.rows("d.t"), key=lambda row: row["id"]) == rows


def test_a_folders_column_is_never_dropped_unasked(bergy, tmp_path):
    create(bergy, "id long")
    file = save(tmp_path / "out/region=eu/a.csv", [{"id": 1}])
    assert "--no-folder-columns" in bergy.fails("append", "d.t", "out")
    bergy("append", "d.t", "out", "--no-folder-columns")
    bergy("append", "d.t", file)
    bergy("append", "d.t", "out", "--evolve")
    assert sorted(str(row["region"]) for row in bergy.rows("d.t")) == ["None", "None", "eu"]


def test_add_files_tells_of_folders_only_where_they_give_columns(bergy, tmp_path):
    save(tmp_path / "plain/a.parquet", [{"id": 1}])
    save(tmp_path / "out/region=eu/a.parquet", [{"id": 1}])
    assert bergy("add-files", "d.plain", "plain", "--create").stderr == ""
    assert bergy("add-files", "d.t", "out", "--create").stderr.endswith("columns: region\n")


def test_folders_of_different_names_stay_different(bergy, tmp_path):
    for version in ("1.1", "1.10"):
        save(tmp_path / f"out/v={version}/a.csv", [{"id": 1}])
    bergy("append", "d.t", "out", "--create")
    assert [row["v"] for row in bergy.rows("d.t")] == ["1.1", "1.10"]


def test_a_files_own_column_comes_before_its_folders(bergy, tmp_path):
    save(tmp_path / "out/month=01/a.parquet", [{"id": 1, "month": 1}])
    bergy("append", "d.t", "out", "--create")
    assert bergy.rows("d.t") == [{"id": 1, "month": 1}]


def test_a_file_and_the_frame_read_from_it_give_one_table(bergy, tmp_path):
    frame = pd.DataFrame({"id": [1, 2], "region": ["eu", "us"]})
    frame.to_parquet(tmp_path / "out", partition_cols=["region"])
    bergy("append", "d.t", "out", "--create")
    assert bergy.rows("d.t") == pd.read_parquet(tmp_path / "out").to_dict("records")


def test_parts_without_a_common_column_may_lack_headers(bergy, tmp_path):
    (tmp_path / "a.csv").write_text("Ann,Rome\nBob,Oslo\n")
    (tmp_path / "b.csv").write_text("Cy,Bern\n")
    assert "--no-header" in bergy.fails("append", "d.t", "a.csv", "b.csv", "--create")


@pytest.mark.parametrize("path", ["data.items", "$.data.items", "/data/items"])
def test_records_within_a_document(bergy, path):
    document = {"items": 1, "data": {"n": "]", "items": [{"id": 1}, {"id": 2}]}, "next": [{}]}
    text = json.dumps(document, indent=1)
    load = ("append", "d.t", "-", "--create", "--records")
    assert "try --records data.items" in bergy.fails(*load, "items", input=text)
    assert "malformed" in bergy.fails(*load, path, input=text[:-1])
    assert "twice" in bergy.fails(*load, path, input=text[:-1] + ', "data": {"items": [{}]}}')
    bergy(*load, path, input=text)
    assert bergy.rows("d.t") == [{"id": 1}, {"id": 2}]
    assert "--records data.items" in bergy("append", "d.u", "-", "--create", input=text).stderr


def numbers_with_gaps(count):
    """Every seventh does not fit an int."""
    return [{"id": n, "v": 2**40 if n % 7 == 3 else n} for n in range(count)]


@pytest.mark.parametrize("kind", FORMATS)
def test_bad_rows_are_counted_or_rejected(bergy, tmp_path, kind):
    create(bergy, "id long, v int")
    rows = numbers_with_gaps(700)
    file = save(tmp_path / f"a.{kind}", rows)
    first = 5 if kind == "csv" else 4
    message = bergy.fails("append", "d.t", file)
    assert (
        "has 100 bad rows" in message and f" {first}: " in message and f" {first + 7}: " in message
    )
    assert bergy.json("append", "d.t", file, "--rejects", "bad.jsonl")["rows_rejected"] == 100
    assert bergy.rows("d.t") == [row for row in rows if row["v"] < 2**40]
    bad = [json.loads(line) for line in (tmp_path / "bad.jsonl").read_text().splitlines()]
    assert [row["line"] for row in bad] == list(range(first, 700 + first - 3, 7))
    assert all(str(2**40) in row["row"] and str(2**40) in row["reason"] for row in bad)


def test_rejects_take_ragged_rows_and_totals_from_a_new_table(bergy, tmp_path):
    rows = 'id,v\n1,"a\nb"\n=2\n3,c,d\n4,e\nTotal,\n'
    bergy("append", "d.t", "-", "--create", "--rejects", "bad.csv", input=rows)
    assert bergy.rows("d.t") == [{"id": 1, "v": "a\nb"}, {"id": 4, "v": "e"}]
    with (tmp_path / "bad.csv").open(newline="") as file:
        bad = [(row["line"], row["row"]) for row in csv.DictReader(file)]
    assert bad == [("4", "'=2"), ("5", "3,c,d"), ("7", "Total,")]


def test_rejects_hide_no_question_and_harm_no_file(bergy, tmp_path):
    create(bergy, "day date")
    bergy("append", "d.t", "-", input="day\n2024-01-31\n")
    load = ("overwrite", "d.t", "a.csv", "--rejects")
    (tmp_path / "a.csv").write_text("day\n2024-01-31\n03/04/2024\n")
    assert "--date-order" in bergy.fails(*load, "bad.csv")
    assert "part of the input" in bergy.fails(*load, "./a.csv")
    assert "SQLite" in bergy.fails(*load, "iceberg_catalog.db")
    (tmp_path / "a.csv").write_text("day\nsoon\n")
    assert "Every row is bad" in bergy.fails(*load, "bad.csv")
    assert bergy.count("d.t") == 1


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_an_upsert_of_files_erases_no_nested_field(bergy, tmp_path, kind):
    create(bergy, "id long, s struct<a long, b long>")
    bergy("append", "d.t", "-", input='{"id":1,"s":{"a":1,"b":2}}')
    upsert = (
        "upsert",
        "d.t",
        save(tmp_path / f"a.{kind}", [{"id": 1, "s": {"a": 5}}]),
        "--on",
        "id",
    )
    bergy(*upsert, "--no-updates")
    assert bergy.rows("d.t") == [{"id": 1, "s": {"a": 1, "b": 2}}]
    bergy(*upsert)
    assert bergy.rows("d.t") == [{"id": 1, "s": {"a": 5, "b": 2}}]
    bergy(*upsert, "--missing-as-null")
    assert bergy.rows("d.t") == [{"id": 1, "s": {"a": 5, "b": None}}]


def test_python_reads_files_as_the_command_does(bergy, tmp_path, caplog):
    create(bergy, "id long, version string, price double")
    table = load_catalog(local=tmp_path).load_table("d.t")
    (tmp_path / "a.csv").write_text("n;version;price\n1;1.10;NA\nx;2;3\n")
    columns = {"n": "id", "version": "version", "price": "price"}
    files = read_files(tmp_path / "a.csv", columns=columns, rejects=tmp_path / "bad.csv")
    assert (files.plan().row_count, dict(files.plan().settings)["delimiter"]) == (2, ";")
    with caplog.at_level(logging.WARNING, "bergy"):
        table.append(files)
    assert bergy.rows("d.t") == [{"id": 1, "version": "1.10", "price": None}]
    assert 'NA is null in "price"' in caplog.text and "rejected 1" in caplog.text
    pq.write_table(pa.table({"id": [1]}), tmp_path / "b.parquet")
    for schema in (None, table.schema()):
        assert table.upsert(read_files(tmp_path / "b.parquet", schema=schema), ["id"]) == (1, 0)
    assert bergy.rows("d.t") == [{"id": 1, "version": "1.10", "price": None}]

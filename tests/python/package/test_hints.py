"""One message names flags in the command, and keywords in Python. Users' text stays as it is."""

import ast
import json
import re
import shlex

import pyarrow as pa
import pytest

from bergy.files import read_files


def refusal(call, *args, **options):
    with pytest.raises(ValueError, match=".") as raised:
        call(*args, **options)
    return str(raised.value)


def keywords(hint):
    call = ast.parse(f"f({hint})", mode="eval").body
    return {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}


@pytest.mark.parametrize(
    ("text", "flag", "keyword"),
    [
        ("tags\nred;blue\ngreen;42\n", "--delimiter ';'", 'delimiter=";"'),
        ("Towns,\nname,land\nRome,Italy\n", "--skip-rows 0", "skip_rows=0"),
        ("Towns,\nname,land\nRome,Italy\n", "--skip-rows 1", "skip_rows=1"),
        ("1,Ann,3.5\n2,Bob,4.5\n", "--no-header", "no_header=True"),
        ("d\n01/02/2024\n", "--date-order dmy", 'date_order="dmy"'),
        ('a,b\n1,"5\\" disk"\n', "--escape '\\'", 'escape="\\\\"'),
        ('a\tb\n1\t"Title"\n', "--quote '\"'", 'quote="\\""'),
    ],
)
def test_each_front_gives_a_hint_that_works_as_typed(bergy, tmp_path, text, flag, keyword):
    (tmp_path / "in.csv").write_text(text)
    load = ("append", "db.t", "in.csv", "--create")
    assert flag in bergy.fails(*load)
    bergy(*load, *shlex.split(flag))
    message = refusal(read_files(tmp_path / "in.csv").to_arrow)
    assert f"`{keyword}`" in message
    assert "--" not in message
    assert read_files(tmp_path / "in.csv", **keywords(keyword)).to_arrow().num_rows > 0


def test_hints_reach_other_libraries_and_the_rejects(tmp_path):
    (tmp_path / "in.csv").write_text("n,s\n1,a\nnil,b\n")
    schema = "n int, s string"
    reader = pa.RecordBatchReader.from_stream(read_files(tmp_path / "in.csv", schema=schema))
    assert "name it with `null_text`" in refusal(reader.read_all)
    read_files(tmp_path / "in.csv", schema=schema, rejects=tmp_path / "bad.jsonl").to_arrow()
    assert json.loads((tmp_path / "bad.jsonl").read_text())["reason"].endswith("`null_text`")


def test_a_notice_quotes_the_users_text_for_its_front(bergy, tmp_path):
    key = "it's $(x) %s"
    (tmp_path / "in.json").write_text(json.dumps({key: [{"a": 1}, {"a": 2}]}))
    notice = bergy.json("append", "db.t", "in.json", "--create", "--dry-run")["inferred"]
    assert shlex.split(re.search("and (.*) would load", notice)[1]) == ["--records", key]
    notice = read_files(tmp_path / "in.json").plan().notice
    assert keywords(re.search("`(.*)`", notice)[1]) == {"records": key}


@pytest.mark.parametrize(
    "name", ["--x", "--evolve", "`delimiter`", "bergy_table_claim()", "bergy_files_read", "%s"]
)
def test_a_column_that_looks_like_a_hint_keeps_its_name(bergy, catalog, tmp_path, name):
    table = catalog.create_table("db.t", "id long")
    (tmp_path / "in.csv").write_text(f"id,{name}\n1,a\n")
    start = f'no column "{name}"; add it to the table first'
    assert f"{start} (--evolve)" in bergy.fails("append", "db.t", "in.csv")
    message = refusal(table.append, read_files(tmp_path / "in.csv"))
    assert f"{start} (`table.update_schema()`)" in message


def test_the_hints_of_an_upsert_work(catalog, tmp_path):
    table = catalog.create_table("db.t", "id long, at struct<x long, y long>")
    rows = pa.table({"id": [1], "at": [{"x": 1, "y": 2}]})
    assert "(`join_cols`)" in refusal(table.upsert, rows)
    table.append(rows)
    (tmp_path / "in.csv").write_text('id,at\n1,"{""x"":5}"\n')
    message = refusal(table.upsert, read_files(tmp_path / "in.csv"), ["id"])
    assert "`read_files(..., missing_as_null=True)`" in message
    table.upsert(read_files(tmp_path / "in.csv", missing_as_null=True), ["id"])
    assert table.scan().to_arrow().to_pylist() == [{"id": 1, "at": {"x": 5, "y": None}}]


def test_the_hints_for_nanoseconds_work(catalog):
    rows = pa.table({"at": pa.array([1], pa.timestamp("ns"))})
    message = refusal(catalog.create_table("db.t", rows.schema).append, rows)
    keyword = re.search("a new table of `(.*)` keeps them", message)[1]
    assert "`truncate_timestamps=True` drops them" in message
    table = catalog.create_table("db.u", rows.schema, **keywords(keyword))
    table.append(rows)
    assert table.scan().to_arrow()["at"][0].value == 1


def test_the_command_has_every_flag_and_command_that_it_hints_at(root):
    recorded = (root / "tests/release/command.txt").read_text()
    terms = re.findall(r'"([^"]*)",\s+([A-Z]+) }', (root / "cli/output/hints.c").read_text())
    assert len(terms) > 40
    for words, form in terms:
        if form == "COMMAND":
            assert f"bergy {words}\n" in recorded
        elif words.startswith("--"):
            assert re.search(rf" {words.split()[0]}\b(?!-)", recorded), words

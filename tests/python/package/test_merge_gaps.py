"""What a merge makes of the columns that its input, or one record of it, has no value for."""

import json

import pyarrow as pa
import pytest

from bergy.files import read_files


@pytest.fixture
def records(tmp_path):
    def records(*rows):
        path = tmp_path / "changes.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
        return read_files(path)

    return records


def make(catalog, schema, *rows):
    table = catalog.create_table("db.t", schema, properties={"format-version": "3"})
    table.append(pa.Table.from_pylist(list(rows)))
    return table


def rows_of(table):
    return sorted((tuple(row.values()) for row in table.scan().to_arrow().to_pylist()), key=repr)


def test_a_default_is_inserted_but_is_no_value_of_the_input(catalog, records):
    table = make(catalog, "id long, n long, at struct<x long>", {"id": 1, "n": 1, "at": {"x": 1}})
    table.update_schema().set_default_value("n", 8).set_default_value("at.x", 9).commit()
    rows = records(
        {"id": 1, "at": {}}, {"id": 2, "at": {}}, {"id": 3, "n": 3, "at": {"x": 3}}, {"id": 3}
    )
    merger = table.merge(rows, "id", latest_by="n").when_not_matched_insert_all()
    merger.when_matched_update({n: f"coalesce(s.{n}, t.{n})" for n in ("n", "at.x")}).execute()
    assert rows_of(table) == [(1, 1, {"x": 1}), (2, 8, {"x": 9}), (3, 3, {"x": 3})]


def test_a_key_or_an_order_that_no_record_has_is_refused(catalog, records):
    table = make(catalog, "id long, n long", {"id": 1, "n": 1})
    with pytest.raises(ValueError, match="the input has no column 'id'"):
        table.merge(records({"n": 2}), "t.id = s.id").when_not_matched_by_source_delete().execute()
    with pytest.raises(ValueError, match="the input has no column 'n'"):
        table.upsert(records({"id": 1}, {"id": 1}), "id", latest_by="n")
    assert rows_of(table) == [(1, 1)]


@pytest.mark.parametrize("required", ["", "not null"])
def test_a_key_under_another_name_is_inserted_with_its_row(catalog, records, required):
    table = make(catalog, f"id string {required}, n long", {"id": "a", "n": 1})
    for rows in (
        pa.table({"code": ["A", "B"], "n": [2, 3]}),
        records({"code": "B", "n": 4}, {"code": "C"}, {"code": "D", "id": "own"}),
    ):
        merger = table.merge(rows, "lower(s.code) = t.id")
        merger.when_matched_update_all().when_not_matched_insert_all().execute()
    assert rows_of(table) == [("a", 2), ("b", 4), ("c", None), ("own", None)]

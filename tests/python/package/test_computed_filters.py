"""Filters that compute, or that test metadata columns, in everything that takes a filter."""

import pickle

import pyarrow as pa
import pytest

from bergy.exceptions import ValidationError
from bergy.expressions import EqualTo

MODES = [("2", "copy-on-write"), ("2", "merge-on-read"), ("3", "merge-on-read")]


def row(n):
    nested = {"st": {"x": n, "y": -n}, "items": [{"p": n, "q": 1}]}
    return {"id": n, "part": n // 3, "b": n % 3, "s": "many" if n == 4 else str(n), **nested}


def make(catalog, version="3", mode="merge-on-read"):
    """Ids 0 to 8, in a file for each value of `part`."""
    rows = pa.Table.from_pylist([row(n) for n in range(9)])
    catalog.create_namespace_if_not_exists("db")
    properties = {"format-version": version, "write.delete.mode": mode}
    table = catalog.create_table("db.computed", rows.schema, properties=properties)
    with table.update_spec() as spec:
        spec.add_identity("part")
    for start in (0, 3, 6):
        table.append(rows.slice(start, 3))
    return table


def ids(table, row_filter="true"):
    return sorted(table.scan(row_filter, selected_fields=("id",)).to_arrow()["id"].to_pylist())


@pytest.mark.parametrize(("version", "mode"), MODES)
@pytest.mark.parametrize(
    ("row_filter", "wanted"),
    [
        ("id // b > 2 and b != 0", [4, 7, 8]),
        ("b = 0 or id % b = 1", [0, 3, 5, 6]),
        ("part = 1 and id + b > 4", [4, 5]),
        ("not (part = 1 or st.x + st.y = b)", [1, 2, 7, 8]),
        ("_pos = 1 or _partition.part = 2", [1, 4, 6, 7, 8]),
    ],
)
def test_a_delete_removes_what_the_scan_finds(catalog, version, mode, row_filter, wanted):
    table = make(catalog, version, mode)
    assert ids(table, row_filter) == wanted
    assert table.scan(row_filter).count() == len(wanted)
    table.delete(row_filter)
    assert ids(table) == [n for n in range(9) if n not in wanted]


def test_a_deleted_row_cannot_fail_a_filter(catalog):
    table = make(catalog)
    with pytest.raises(ValidationError, match="'many' is not a valid int"):
        ids(table, "s::int > 6")
    with pytest.raises(ValidationError, match="'many' is not a valid int"):
        table.delete("s::int > 6")
    table.delete("id = 4")
    assert ids(table, "s::int > 6") == [7, 8]


def test_files_are_skipped(catalog):
    table = make(catalog)
    [task] = table.scan("id = 2 + 2").plan_files()
    for row_filter in (
        EqualTo("_file", task.file.file_path),
        "_file like '%part=1/%'",
        "_partition.part + 1 = 2 and _spec_id > 0",
    ):
        assert len(list(table.scan(row_filter).plan_files())) == 1
        assert ids(table, row_filter) == [3, 4, 5]
    assert ids(table, "_row_id between 2 and 3") == [2, 3]
    with pytest.raises(ValidationError, match="no column '_partition.nope'"):
        ids(table, "_partition.nope = 1")


def test_tested_columns_stay_out_of_the_result(catalog):
    scan = make(catalog).scan(
        "st.y < -b and items is not distinct from items and _pos > 0",
        selected_fields=("items.element.q", "st.x", "_file"),
    )
    assert scan.to_arrow().drop_columns("_file").sort_by(
        [(("st", "x"), "ascending")]
    ).to_pylist() == [{"items": [{"q": 1}], "st": {"x": x}} for x in (4, 5, 7, 8)]
    assert scan.update(limit=3).to_arrow().num_rows == 3


def test_a_task_carries_its_filter(catalog):
    table = make(catalog)
    row_filter = "ID + B = 5 and _POS = 1 and now() > '2020-01-01' or ID * 2 = 16"
    tasks = table.scan(row_filter, case_sensitive=False).plan_files()
    read = [pickle.loads(pickle.dumps(task)).to_arrow() for task in tasks]
    assert sorted(pa.concat_tables(read)["id"].to_pylist()) == [4, 8]


def test_changes_take_computed_filters(catalog):
    table = make(catalog, "2", "copy-on-write")
    before = table.current_snapshot().snapshot_id
    table.delete("id in (1, 5)")
    changes = pa.table(table.scan("id > b").changes(before))
    assert changes["id"].to_pylist() == [5]
    with pytest.raises(ValidationError, match="cannot be filtered by _pos"):
        pa.table(table.scan("_pos = 1").changes(before))

"""MERGE and UPDATE from Python. test_random_merges.py compares their results with DuckDB's."""

import datetime as dt
import math
import os
from decimal import Decimal

import pyarrow as pa
import pytest
from lakes import catalog_in

import bergy
from bergy.exceptions import CommitFailedException
from bergy.expressions import GreaterThan
from bergy.expressions.literals import literal
from bergy.files import read_files

MERGE_ON_READ = {f"write.{kind}.mode": "merge-on-read" for kind in ("merge", "update", "delete")}
LAYOUTS = {
    "format-1": {"format-version": "1"},
    "copy-on-write": {},
    "position-deletes": MERGE_ON_READ,
    "lineage": {"format-version": "3"},
    "vectors": {"format-version": "3", **MERGE_ON_READ},
}
each_layout = pytest.mark.parametrize("properties", LAYOUTS.values(), ids=LAYOUTS)
both_modes = pytest.mark.parametrize("properties", [{}, MERGE_ON_READ], ids=["copy", "merge"])
STOCK = "id long not null, qty int, note string"


@pytest.fixture
def make(tmp_path):
    catalog = catalog_in(tmp_path)
    catalog.create_namespace("db")

    def make(schema=STOCK, *rows, **options):
        table = catalog.create_table("db.t", schema, **options)
        if rows:
            table.append(frame(*rows))
        return table

    return make


def frame(*rows):
    return pa.Table.from_pylist(list(rows))


def stock(*rows):
    return [dict(zip(("id", "qty", "note"), row, strict=True)) for row in rows]


def rows_of(table, *fields, **options):
    found = table.scan(selected_fields=fields or ("*",), **options).to_arrow().to_pylist()
    return sorted((tuple(row.values()) for row in found), key=repr)


def data_files(table):
    return {task.file.file_path for task in table.scan().plan_files()}


@each_layout
def test_each_row_takes_the_first_clause_that_holds(make, properties):
    rows = stock((1, 10, "a"), (2, 20, "b"), (3, 30, "c"), (4, 40, "d"), (5, 50, "e"), (6, 60, "f"))
    table = make(STOCK, *rows, properties=properties)
    changes = pa.table({"id": [1, 2, 3, 7, 8], "op": list("DUXUD"), "qty": [None, 5, 1, 70, None]})
    result = (
        table.merge(changes, on="id")
        .when_matched_delete("s.op = 'D'")
        .when_matched_update({"qty": "t.qty + s.qty"}, "op = 'U'")
        .when_not_matched_insert_all("s.op != 'D'")
        .when_not_matched_by_source_delete("t.qty = 40")
        .when_not_matched_by_source_update({"note": "upper(note)"}, GreaterThan("qty", 55))
        .execute()
    )
    assert rows_of(table) == [(2, 25, "b"), (3, 30, "c"), (5, 50, "e"), (6, 60, "F"), (7, 70, None)]
    assert result[:4] == (1, 2, 2, (1, 1, 1, 1, 1))
    assert result.snapshot_id == table.current_snapshot().snapshot_id
    assert len(table.snapshots()) == 2


@both_modes
def test_rows_move_between_partitions_and_keep_their_ids(make, properties):
    table = make(
        STOCK,
        *stock((1, 1, "a"), (2, 2, "a"), (3, 3, "b")),
        partition_spec="note",
        properties={"format-version": "3", **properties},
    )
    lineage = ("id", "_row_id", "_last_updated_sequence_number")
    ids = {row[0]: row[1] for row in rows_of(table, *lineage)}
    table.merge(frame({"id": 1, "note": "b"}), "id").when_matched_update_all().execute()
    table.update({"note": "'c'"}, "id = 3")
    assert rows_of(table, *lineage) == [(1, ids[1], 2), (2, ids[2], 1), (3, ids[3], 3)]
    assert rows_of(table, row_filter="note = 'b'") == [(1, 1, "b")]


@both_modes
def test_files_in_which_no_row_changes_are_left_alone(make, properties):
    table = make(STOCK, *stock((1, 1, "a")), properties=properties)
    table.append(frame(*stock((2, 2, "b"))))
    untouched = {task.file.file_path for task in table.scan("id = 2").plan_files()}
    newer = table.merge(pa.table({"id": [1, 2], "qty": [5, 0]}), "id")
    assert newer.when_matched_update_all("s.qty > t.qty").execute().rows_updated == 1
    assert untouched < data_files(table)
    assert newer.execute().snapshot_id is None


def test_the_keys_prune_files_and_an_update_keeps_the_order(make):
    table = make(STOCK, *stock((3, 0, "a"), (1, 0, "b"), (2, 0, "c")))
    table.append(frame(*stock((100, 0, "far"))))
    (far,) = table.scan("id = 100").plan_files()
    os.remove(far.file.file_path.removeprefix("file://"))
    table.merge(frame({"id": 1, "qty": 7}), "id").when_matched_update_all().execute()
    found = table.scan("id < 100").to_arrow()
    assert (found["id"].to_pylist(), found["qty"].to_pylist()) == ([3, 1, 2], [0, 7, 0])


def test_a_row_that_two_input_rows_would_change_is_an_error(make):
    table = make(STOCK, *stock((1, 0, "a")))
    twice = pa.table({"id": [1, 1, 1, 2, 2], "qty": [1, 2, 3, 4, 5], "at": [2, 2, 1, None, 0]})
    with pytest.raises(ValueError, match=r"two rows of the input.*id = 1.*latest_by"):
        table.merge(twice, "id").when_matched_update({"qty": "s.qty"}).execute()
    assert table.merge(twice, "id").when_matched_delete("s.qty = 9").execute().rows_deleted == 0
    latest = table.merge(twice, "id", latest_by="at")
    latest.when_matched_update_all().when_not_matched_insert_all().execute()
    assert rows_of(table) == [(1, 2, "a"), (2, 5, None)]
    assert table.upsert(twice, "id", latest_by=["at", "qty"]) == (2, 0)


def test_a_null_key_matches_nothing_and_the_zeros_are_one_key(make):
    table = make("k double, v int", *[{"k": k, "v": 0} for k in (None, -0.0, math.nan)])
    rows = pa.table({"k": [None, None, 0.0, math.nan], "v": [1, 2, 3, 4]})
    merger = table.merge(rows, "k", latest_by="v").when_matched_update({"v": "s.v"})
    merger.when_not_matched_insert_all().execute()
    assert repr(rows_of(table)) == "[(-0.0, 3), (None, 0), (None, 1), (None, 2), (nan, 4)]"


def test_a_key_may_be_worked_out_from_the_input_but_is_never_rounded(make):
    table = make(STOCK, *stock((1, 1, "a"), (2, 2, "b")))
    events = frame({"before": {"id": 1}, "after": None}, {"before": None, "after": {"id": 3}})
    key = "t.id = coalesce(src.after.id, src.before.id)"
    merger = table.merge(events, key, source_alias="src").when_matched_delete()
    merger.when_not_matched_insert({"id": "src.after.id"}).execute()
    assert rows_of(table) == [(2, 2, "b"), (3, None, None)]
    with pytest.raises(ValueError, match=r"1\.6"):
        table.merge(frame({"id": 1.6}), "id").when_matched_delete().execute()


def test_a_column_that_nothing_uses_is_refused_or_added(make):
    table = make(STOCK, *stock((1, 1, "a")))
    rows = frame({"id": 1, "qyt": 5, "op": "U"})
    with pytest.raises(ValueError, match="no column 'qyt'; did you mean 'qty'"):
        table.merge(rows, "id").when_matched_update_all("op = 'U'").execute()
    table.merge(rows, "id", evolve=True).when_matched_update_all(except_cols=["op"]).execute()
    assert rows_of(table) == [(1, 1, "a", 5)]
    rows = frame({"id": 1, "size": 2, "op": "U"})
    table.merge(rows, "id", evolve=True).when_matched_update({"size": "s.size * 2"}).execute()
    assert table.scan().to_arrow().column_names == ["id", "qty", "note", "qyt", "size"]
    assert rows_of(table, "size") == [(4,)]


def test_a_required_column_needs_values_only_in_rows_that_are_written(make):
    table = make("id long not null, name string not null, n int", {"id": 1, "name": "a", "n": 1})
    assert table.upsert(frame({"id": 1, "n": 2}), "id") == (1, 0)
    with pytest.raises(ValueError, match="row 2: column 'name'.*required"):
        table.upsert(pa.table({"id": [1, 2], "n": [3, 3]}), "id")
    with pytest.raises(ValueError, match="column 'name'.*required"):
        table.update({"name": None})
    assert rows_of(table) == [(1, "a", 2)]
    gone = pa.table({"id": [1], "name": pa.nulls(1, pa.string())})
    table.merge(gone, "id").when_matched_delete().when_not_matched_insert_all().execute()
    assert rows_of(table) == []


@both_modes
def test_nested_fields_are_set_one_by_one(make, properties):
    schema = "id long, at struct<x long, y long, deep struct<a long not null, b long>>"
    table = make(schema, properties=properties)
    table.append(frame({"id": 1, "at": {"x": 1, "y": 2, "deep": {"a": 3, "b": 4}}}, {"id": 2}))
    table.update({"at.x": "coalesce(t.at.y, 9)"})
    with pytest.raises(ValueError, match=r"at\.deep\.a.*required"):
        table.update({"at.deep.b": 5})
    table.update({"at.deep.b": 5}, "id = 1")
    assert rows_of(table) == [
        (1, {"x": 2, "y": 2, "deep": {"a": 3, "b": 5}}),
        (2, {"x": 9, "y": None, "deep": None}),
    ]
    with pytest.raises(ValueError, match="assigned twice"):
        table.update({"at": None, "at.x": 1})
    table.update({"at": None}, "id = 1")
    assert rows_of(table, "at.x") == [(None,), ({"x": 9},)]


def test_an_update_reads_the_row_as_it_was_and_takes_values(make):
    table = make(
        "a long, b long, total decimal(6, 2), f double, day date, note string",
        {"a": 1, "b": 2, "total": Decimal("10.05")},
    )
    day = dt.date(2026, 1, 31)
    values = {"f": 0.1 + 0.2, "day": day, "note": literal("it's a + b")}
    report = table.update({"a": "b", "b": "a", "total": "total * 1.1", **values})
    assert (report.rows_updated, report.rows_deleted) == (1, 0)
    assert rows_of(table) == [(2, 1, Decimal("11.06"), 0.1 + 0.2, day, "it's a + b")]
    with pytest.raises(ValueError, match="total"):
        table.update({"total": "total * 1000"})
    assert table.update({"f": math.nan}, "a > b AND _pos = 0").rows_updated == 1
    assert table.update({"f": 1}, "f > 0").snapshot_id is None


def test_an_update_moves_a_shape_to_its_new_cell(make):
    table = make("id long, g geometry", {"id": 1, "g": "POINT (1 2)"}, partition_spec="cell(g, 4)")
    table.update({"g": "'POINT (-100 -50)'"})
    assert rows_of(table, "id", row_filter="bbox_intersects(g, -101, -51, -99, -49)") == [(1,)]


def test_clauses_that_cannot_work_are_refused(make):
    table = make(STOCK, *stock((1, 1, "a")))
    rows = frame({"id": 1, "qty": 2})
    for merger, reason in [
        (table.merge(rows, "id"), "at least one clause"),
        (table.merge(rows, "id").when_matched_update_all().when_matched_delete("true"), "reach"),
        (table.merge(rows, "id").when_matched_update({"qty": "qty"}), "ambiguous|both"),
        (table.merge(rows, "id").when_not_matched_insert({"id": "t.id"}), "clause 1"),
        (table.merge(rows, "id").when_matched_update({"qyt": "1"}), "did you mean 'qty'"),
        (table.merge(rows, "note").when_matched_delete(), "lacks the key column 'note'"),
        (table.merge(rows).when_matched_delete(), "no identifier fields"),
    ]:
        with pytest.raises(ValueError, match=reason):
            merger.execute()
    assert len(table.snapshots()) == 1


@each_layout
def test_they_are_steps_of_a_transaction_on_a_branch(make, properties):
    table = make(STOCK, *stock((1, 1, "a")), properties=properties)
    with table.transaction() as steps:
        steps.append(frame(*stock((2, 2, "b"))), branch="b")
        steps.update({"qty": "qty * 10"}, branch="b")
        merger = steps.merge(pa.table({"id": [2, 3], "qty": [1, 1]}), "id", branch="b")
        merger.when_matched_update({"qty": "t.qty + s.qty"}).when_not_matched_insert_all().execute()
    assert rows_of(table, ref="b") == [(1, 10, "a"), (2, 21, "b"), (3, 1, None)]
    assert rows_of(table) == [(1, 1, "a")]


@both_modes
def test_a_lost_race_loses_no_increment(make, properties):
    table = make(STOCK, *stock((1, 0, "a")), properties=properties)
    late, later = (table.catalog.load_table("db.t") for _ in range(2))
    steps = later.transaction()
    steps.update({"qty": "qty + 100"})
    table.update({"qty": "qty + 1"})
    late.merge(frame({"id": 1}), "id").when_matched_update({"qty": "t.qty + 10"}).execute()
    with pytest.raises(CommitFailedException):
        steps.commit_transaction()
    assert rows_of(table.refresh()) == [(1, 11, "a")]


def test_a_merge_with_a_key_is_made_once(make):
    table = make(STOCK, *stock((1, 0, "a")))
    merger = table.merge(frame({"id": 1}), "id", once="k").when_matched_update({"qty": "qty + 1"})
    first, second = merger.execute(), merger.execute()
    assert (second.is_repeat, second.snapshot_id, second.clause_rows) == (
        True,
        first.snapshot_id,
        (0,),
    )
    table.revert("main")
    assert merger.execute().rows_updated == 1
    assert rows_of(table) == [(1, 1, "a")]


def test_records_keep_the_values_that_they_do_not_mention(make, tmp_path):
    table = make(STOCK, *stock((1, 1, "a"), (2, 2, "b"), (3, 3, "c")))
    path = tmp_path / "changes.jsonl"
    path.write_text('{"id":1,"qty":5}\n{"id":2,"note":null}\n{"id":3,"op":"D"}\n')
    merger = table.merge(read_files(path), "id").when_matched_delete("op = 'D'")
    merger.when_matched_update_all().execute()
    assert rows_of(table) == [(1, 5, "a"), (2, 2, None)]
    path.write_text('{"id":1}\n')
    with pytest.raises(ValueError, match="the input has no column 'note'"):
        table.merge(read_files(path), "id").when_matched_update({"note": "s.note"}).execute()


@both_modes
@pytest.mark.parametrize("latest_by", [None, "at"])
def test_input_past_the_budget_gives_the_same_rows(make, properties, latest_by):
    count = 60_000
    table = make("id long, n long, text string", properties=properties)
    table.append(pa.table({"id": range(count), "n": [0] * count, "text": ["old"] * count}))
    # One key outweighs the budget by itself, and only its last row changes anything.
    ids = [*range(count // 2, count * 3 // 2), *[7] * 20_000]
    ats = [*[0] * count, *range(-19_999, 1)]
    rows = pa.table({"id": ids, "at": ats, "text": [f"new {i}" for i in ids]})
    with bergy.resources(memory_budget_bytes=1 << 18):
        merger = table.merge(rows, "id", latest_by=latest_by)
        merger.when_matched_delete("t.id % 10 = 1").when_matched_update_all("s.at = 0")
        merger.when_not_matched_insert_all()
        result = merger.when_not_matched_by_source_update({"n": "id"}, "id < 100").execute()
    assert result.clause_rows == (3_000, 27_001, 30_000, 99)
    expected = [
        (
            i,
            None if i >= count else i * (i < 100 and i != 7),
            f"new {i}" if i >= count // 2 or i == 7 else "old",
        )
        for i in range(count * 3 // 2)
        if not (count // 2 <= i < count and i % 10 == 1)
    ]
    assert sorted(rows_of(table)) == expected


def test_inserted_rows_keep_their_order_past_the_budget(make):
    table = make("id long", {"id": 5})
    ids = [i * 7919 % 50_021 for i in range(50_000)]
    with bergy.resources(memory_budget_bytes=1 << 18):
        table.upsert(pa.table({"id": ids}), "id", when_matched_update_all=False)
    assert table.scan("id != 5").to_arrow()["id"].to_pylist() == [i for i in ids if i != 5]


def test_a_struct_that_is_named_like_the_alias_is_not_mistaken(make):
    table = make("id long, v long, t struct<v long>", {"id": 1, "v": 1, "t": {"v": 20}})
    merger = table.merge(frame({"id": 1, "v": 2}), predicate="t.id = s.id")
    with pytest.raises(ValueError, match="could be the column"):
        merger.when_matched_update({"t.v": "t.v + s.v"}).execute()
    table.update({"t.v": "t.v + v"}, "t.v = 20")
    assert rows_of(table) == [(1, 1, {"v": 21})]


def test_a_time_that_is_assigned_keeps_its_moment(make):
    table = make("at timestamptz, text string", {"text": ""})
    moment = dt.datetime(2026, 1, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=2)))
    table.update({"at": moment, "text": moment})
    assert rows_of(table) == [(moment, "2025-12-31 23:00:00+00")]
    with pytest.raises(ValueError, match="needs a time zone"):
        table.update({"at": moment.replace(tzinfo=None)})

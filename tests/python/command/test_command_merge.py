"""`merge`, `update` and a partial `upsert`, with files as people bring them."""

import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

STOCK = "id long not null, name string not null, qty int, version string"
UPDATE_ALL = ("--when", "matched then update set *")
INSERT_ALL = ("--when", "not matched then insert *")


@pytest.fixture
def stock(bergy):
    rows = "id,name,qty,version\n1,a,10,1.0\n2,b,20,1.0\n3,c,30,1.0\n"
    bergy("append", "d.t", "-", "--create", "--schema", STOCK, input=rows)
    return lambda: sorted(tuple(row.values()) for row in bergy.rows("d.t"))


def test_a_merge_counts_each_clause_and_a_dry_run_commits_nothing(bergy, stock, tmp_path):
    (tmp_path / "a.csv").write_text("id,op,qty,name\n1,D,,\n2,U,5,\n4,I,40,d\n")
    merge = ("merge", "d.t", "a.csv", "--on", "id", "--when", "matched and s.op = 'D' then delete")
    merge += ("--when", "matched then update set qty = t.qty + s.qty", *INSERT_ALL)
    merge += ("not matched by source and t.qty > 99 then delete",)
    before = stock()
    assert bergy.json(*merge, "--dry-run")["clause_rows"] == [1, 1, 1, 0]
    assert stock() == before
    assert "added 1 row, updated 1 row, deleted 1 row" in bergy(*merge).stdout
    assert stock() == [(2, "b", 25, "1.0"), (3, "c", 30, "1.0"), (4, "d", 40, None)]


def test_the_case_of_a_header_does_not_matter_to_a_clause(bergy, stock, tmp_path):
    (tmp_path / "a.csv").write_text("ID,OP,QTY,Label,SEQ\n1,U,0,x,9\n1,D,,,10\n2,U,5,1.10,9\n")
    (tmp_path / "b.jsonl").write_text('{"id":3,"op":"D","seq":1}\n')
    merge = ("merge", "d.t", "a.csv", "b.jsonl", "--on", "id", "--latest-by", "SEQ", "--when")
    merge += ("matched and s.op = 'D' then delete",)
    bergy(*merge, "matched then update set qty = t.qty + s.qty, version = s.label")
    assert stock() == [(2, "b", 25, "1.10")]


def test_each_file_and_record_keeps_what_it_lacks(bergy, stock, tmp_path):
    (tmp_path / "a.csv").write_text("id,qty\n1,11\n")
    pq.write_table(pa.table({"id": [2], "version": ["2.0"]}), tmp_path / "b.parquet")
    (tmp_path / "c.jsonl").write_text('{"id":3,"qty":null}\n{"id":4,"name":"d"}\n')
    upsert = ("upsert", "d.t", "a.csv", "b.parquet", "c.jsonl", "--on", "id")
    plan = bergy(*upsert, "--dry-run").stdout
    assert "Nothing was written" in plan and "_bergy" not in plan
    bergy(*upsert, "--evolve")
    assert stock() == [
        (1, "a", 11, "1.0"),
        (2, "b", 20, "2.0"),
        (3, "c", None, "1.0"),
        (4, "d", None, None),
    ]
    assert "lacks the required column" in bergy.fails(*upsert, "--missing-as-null")
    (tmp_path / "c.jsonl").write_text('{"id":3}\n{"qty":1}\n')
    assert "row 4: the input lacks the key column 'id'" in bergy.fails(*upsert)


def test_an_upsert_rejects_a_null_that_is_given_for_a_required_column(bergy, stock, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id":1,"name":null}\n{"id":2,"qty":0}\n')
    done = bergy.json("upsert", "d.t", "a.jsonl", "--on", "id", "--rejects", "bad.csv")
    assert (done["rows_updated"], done["rows_rejected"]) == (1, 1)
    assert stock()[:2] == [(1, "a", 10, "1.0"), (2, "b", 0, "1.0")]


def test_text_is_read_in_the_type_of_the_column_that_it_is_assigned_to(bergy, stock):
    value = "case when s.step > 1 then coalesce(s.next, 'none') else t.version end"
    merge = ("merge", "d.t", "-", "--on", "id = s.key", "--when")
    bergy(*merge, f"matched then update set version = {value}", input="key,next,step\n1,1.10,2\n")
    assert stock()[0] == (1, "a", 10, "1.10")
    assert "nxet" in bergy.fails(
        *merge, "matched then update set version = s.nxet", input="key,next\n1,2\n"
    )


def test_change_events_may_be_all_inserts_or_all_deletes(bergy, stock):
    merge = ("merge", "d.t", "-", "--on", "id = coalesce(s.after.id, s.before.id)")
    merge += ("--latest-by", "source.lsn", "--when", "matched and s.op = 'd' then delete", "--when")
    merge += ("not matched and op != 'd' then insert (id, name) values (after.id, after.name)",)

    def event(op, lsn, before=None, after=None):
        return json.dumps({"op": op, "before": before, "after": after, "source": {"lsn": lsn}})

    stamp = "2026-01-31T10:00:00Z"
    created = [event("c", lsn, after={"id": 4, "name": f"{stamp[:-2]}{lsn}Z"}) for lsn in (1, 0)]
    bergy(*merge, input="\n".join(created))
    bergy(*merge, input="\n".join(event("d", 2, before={"id": key}) for key in (1, 2, 9)))
    assert stock() == [(3, "c", 30, "1.0"), (4, "2026-01-31T10:00:01Z", None, None)]


def test_evolve_adds_the_columns_that_are_written(bergy, stock):
    merge = ("merge", "d.t", "-", "--on", "id", "--when")
    rows = "id,op,size\n1,U,5\n"
    assert "no column 'size'" in bergy.fails(
        *merge, "matched and op = 'U' then update set *", input=rows
    )
    bergy(*merge, "matched then update set * except (op)", "--evolve", input=rows)
    assert bergy.rows("d.t", "--where", "id = 1") == [
        {"id": 1, "name": "a", "qty": 10, "version": "1.0", "size": 5}
    ]


def test_a_repeated_key_is_shown_with_its_cure(bergy, stock):
    merge = ("merge", "d.t", "-", "--on", "id", *UPDATE_ALL)
    message = bergy.fails(*merge, input="id,qty\n1,2\n1,1\n")
    assert "id = 1" in message and "--latest-by" in message
    bergy(*merge, "--latest-by", "qty", input="id,qty\n1,2\n1,1\n")
    assert stock()[0] == (1, "a", 2, "1.0")


def test_update(bergy, stock):
    update = ("update", "d.t", "qty = qty * 2, version = NULL", "--where", "qty + id > 11")
    assert "would update 2 rows" in bergy(*update, "--dry-run").stdout
    for _ in range(2):
        bergy(*update, "--once", "double")
    assert stock() == [(1, "a", 10, "1.0"), (2, "b", 40, None), (3, "c", 60, None)]
    assert "overflow" in bergy.fails("update", "d.t", "qty = qty * 2147483647").lower()
    assert "single quotes" in bergy.fails("update", "d.t", "name = bob")


@pytest.mark.parametrize(
    "value",
    ["cast(s.x as string)", "s.x || ''", "concat(s.x)", "trim(s.x)", "nullif(s.x, '')"],
)
def test_text_that_is_used_as_text_keeps_its_spelling(bergy, stock, value):
    merge = ("merge", "d.t", "-", "--on", "id", "--when")
    bergy(*merge, f"matched then update set version = {value}", input="id,x\n1,1.10\n2,1.1\n")
    assert [row[3] for row in stock()] == ["1.10", "1.1", "1.0"]
    bergy(*merge, "matched and s.x = '1.10' then update set qty = 0", input="id,x\n1,1.1\n2,1.10\n")
    bergy(*merge, "matched and t.version = s.x then delete", input="id,x\n1,1.10\n2,1.10\n")
    assert stock() == [(2, "b", 0, "1.1"), (3, "c", 30, "1.0")]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_column_need_only_suit_the_expression_that_reads_it(bergy, tmp_path, kind):
    schema = "id long, total decimal(20, 2), day date, n int"
    rows = "id,total,day,n\n1,123456789012345678.01,,\n"
    bergy("append", "d.t", "-", "--create", "--schema", schema, input=rows)
    (tmp_path / "a.csv").write_text("id,total,day,n\n1,0.005,20454,junk\n")
    change = {"id": [1], "total": [Decimal("0.005")], "day": [20454], "n": ["junk"]}
    pq.write_table(pa.table(change), tmp_path / "a.parquet")
    values = "total = t.total + s.total, day = date '1970-01-01' + s.day"
    bergy("merge", "d.t", f"a.{kind}", "--on", "id", "--when", f"matched then update set {values}")
    assert bergy("scan", "d.t").stdout.split()[1] == "1,123456789012345678.02,2026-01-01,"


def test_a_bad_or_empty_input_deletes_no_row_by_source(bergy, stock):
    sync = ("merge", "d.t", "-", "--on", "id", *UPDATE_ALL, "not matched by source then delete")
    rows = "id,qty\n1,1\n2,oops\n3,3\n"
    assert "not matched by source" in bergy.fails(*sync, "--rejects", "bad.csv", input=rows)
    assert "is empty" in bergy.fails(*sync, "--input-format", "jsonl", input="")
    assert "is empty" in bergy.fails("overwrite", "d.t", "-", "--input-format", "jsonl", input="\n")
    assert len(stock()) == 3
    bergy(*sync, input="[]")
    assert stock() == []


def test_the_latest_is_not_chosen_by_a_column_of_mixed_values(bergy, stock):
    upsert = ("upsert", "d.t", "-", "--on", "id", "--latest-by", "lsn")
    rows = "id,name,lsn\n1,new,10\n1,old,9\n"
    assert "order is not known" in bergy.fails(*upsert, input=rows + "2,x,snapshot\n")
    bergy(*upsert, input=rows)
    assert stock()[0] == (1, "new", 10, "1.0")
    assert "is text" in bergy(*upsert, input="id,name,lsn\n1,a,0/FF\n").stderr


def test_tombstones_and_empty_batches_change_nothing(bergy, stock):
    merge = ("merge", "d.t", "-", "--input-format", "jsonl", "--latest-by", "source.lsn", "--on")
    merge += ("id = coalesce(after.id, before.id)", "--when", "matched and op = 'd' then delete")
    merge += ("matched then update set qty = s.after.qty + 1",)
    for nothing in ("", "null\n"):
        assert "no rows changed" in bergy(*merge, input=nothing).stdout
    event = '{"op":"d","before":{"id":%d},"after":null,"source":{"lsn":1}}\nnull\n'
    bergy(*merge, input=event % 1 + event % 2)
    assert stock() == [(3, "c", 30, "1.0")]


def test_the_key_may_be_written_as_in_sql(bergy, stock):
    merge = ("merge", "d.t", "-", "--when", "matched then delete", "--on")
    assert "equalities" in bergy.fails(*merge, "t.id = s.k and t.qty > 1", input="k\n1\n")
    bergy(*merge, "s.k = t.id and t.qty = 20", input="k\n1\n2\n")
    assert [row[0] for row in stock()] == [1, 3]

"""Changing a column's type by writing it again, and all that could mix its old files and new."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.exceptions import CommitFailedException

OLD = [(1, "10"), (2, "20"), (3, None)]
NEW = [(1, 10), (2, 20), (3, None)]
LEVELS = {f"write.{kind}.isolation-level": "snapshot" for kind in ("delete", "merge", "update")}


def frame(rows):
    return pa.table({"id": [row[0] for row in rows], "v": [row[1] for row in rows]})


def create(catalog, rows=None, version=3, properties=None, **layout):
    rows = frame(OLD) if rows is None else rows
    properties = {"format-version": str(version), **(properties or {})}
    table = catalog.create_table("db.t", rows.schema, properties=properties, **layout)
    table.append(rows)
    return table


def read(table, **options):
    rows = table.scan(**options).to_arrow().to_pylist()
    return sorted(tuple(row.values()) for row in rows)


def head(table, branch="main"):
    return table.refs()[branch].snapshot_id


@pytest.mark.parametrize(
    ("old", "kind", "new"),
    [
        ("-12", "int", -12),
        (2**53, "double", 2.0**53),
        (12, "string", "12"),
        (0.1, "string", "0.1"),
        (True, "string", "true"),
        (date(2026, 1, 31), "string", "2026-01-31"),
        ("2026-01-31", "date", date(2026, 1, 31)),
        (datetime(2026, 1, 31), "date", date(2026, 1, 31)),
        (Decimal("1.50"), "decimal(9, 1)", Decimal("1.5")),
        (Decimal("1.50"), "decimal(9, 4)", Decimal("1.5000")),
        (3.0, "long", 3),
    ],
)
def test_values_are_kept(catalog, old, kind, new):
    table = create(catalog, frame([(1, old), (2, None)]))
    assert table.rewrite_column("v", kind).rows_updated == 2
    assert repr(read(table)) == repr([(1, new), (2, None)])


@pytest.mark.parametrize(
    ("old", "kind", "using", "shown"),
    [
        ("n/a", "long", None, "n/a"),
        ("007", "long", None, "007"),
        ("1.5", "long", None, "1.5"),
        (2**53 + 1, "double", None, "9007199254740993"),
        (2**31, "int", None, "2147483648"),
        (Decimal("1.25"), "decimal(9, 1)", None, "1.25"),
        (datetime(2026, 1, 31, 9), "date", None, "2026-01-31T09:00:00"),
        (5, "long", "v / 2", "2.5"),
        (5, "date", None, "say how with `using`"),
    ],
)
def test_a_loss_stops_it_and_leaves_nothing(catalog, tmp_path, old, kind, using, shown):
    table = create(catalog, frame([(1, old)]))
    files = {*tmp_path.rglob("*.parquet"), *tmp_path.rglob("*.avro")}
    with pytest.raises(ValueError, match=shown):
        table.rewrite_column("v", kind, using)
    assert read(table.refresh()) == [(1, old)]
    assert {*tmp_path.rglob("*.parquet"), *tmp_path.rglob("*.avro")} == files


def test_an_expression_gives_the_values(catalog):
    table = create(catalog, frame([(1, "007"), (2, "n/a")]))
    table.rewrite_column("v", "string", "nullif(v, 'n/a')")
    table.rewrite_column("v", "long", drop_leading_zeros=True)
    table.rewrite_column("v", "double", "coalesce(v, id) / 2")
    assert read(table) == [(1, 3.5), (2, 1.0)]


def test_a_promotion_rewrites_nothing_unless_partitions_would_change(catalog):
    rows = pa.table({"n": pa.array([1], pa.int32()), "day": [date(2026, 1, 31)]})
    table = create(catalog, rows, partition_spec="day")
    assert table.rewrite_column("n", "long").snapshot_id is None
    with pytest.raises(ValueError, match="rewrite_column"):
        table.update_schema().update_column("day", "timestamp").commit()
    table.rewrite_column("day", "timestamp")
    assert [field.field_id for field in table.schema().fields] == [1, 3]
    assert read(table, row_filter="day = '2026-01-31T00:00:00'") == [(1, datetime(2026, 1, 31))]


def test_nested_fields(catalog):
    rows = [
        {"id": 1, "s": {"a": "1", "b": 5}, "l": [{"x": "2"}, None], "m": [("k", "3")]},
        {"id": 2, "s": None, "l": None, "m": []},
    ]
    schema = pa.Table.from_pylist([{**rows[0], "m": None}]).schema
    schema = schema.set(3, pa.field("m", pa.map_(pa.string(), pa.string())))
    table = create(catalog, pa.Table.from_pylist(rows, schema))
    with table.transaction() as transaction:
        transaction.rewrite_column("s.a", "long", "coalesce(cast(s.a as long), 0) + s.b")
        transaction.rewrite_column(("l", "x"), "int")
        transaction.rewrite_column("m.value", "double")
    assert read(table) == [
        (1, {"a": 6, "b": 5}, [{"x": 2}, None], [("k", 3.0)]),
        (2, None, None, []),
    ]
    for name, using, words in [
        ("m.key", None, "keys"),
        ("s", None, "inside"),
        ("l.x", "1", "list"),
    ]:
        with pytest.raises(ValueError, match=words):
            table.rewrite_column(name, "string", using)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_column_keeps_its_place_and_roles(catalog, version):
    bloom = {"write.parquet.bloom-filter-enabled.column.v": "true"}
    table = create(
        catalog, frame(OLD[:2]), version, bloom, partition_spec="bucket(2, v), id", sort_order="v"
    )
    with table.update_schema() as update:
        update.update_column("v", required=True, doc="the code").move_first("v")
        update.set_identifier_fields("v")
    if version == 1:
        with pytest.raises(ValueError, match="upgrade the table first"):
            table.rewrite_column("v", "long")
        with table.transaction() as transaction:
            transaction.upgrade_table_version(2)
    with pytest.raises(ValueError, match="partitioning first"):
        table.rewrite_column("v", "boolean", "v = '10'")
    with pytest.raises(ValueError, match="required"):
        table.rewrite_column("v", "long", "nullif(v, '10')")
    table.rewrite_column("v", "long")
    field = table.schema().fields[0]
    assert (field.field_id, field.name, field.required, field.doc) == (3, "v", True, "the code")
    assert list(table.schema().identifier_field_ids) == [3]
    assert [(f.name, f.source_id) for f in table.spec().fields] == [("v_bucket", 3), ("id", 1)]
    assert [f.source_id for f in table.sort_order().fields] == [3]
    assert bloom.items() <= table.properties.items()
    assert read(table, row_filter="v = 20") == [(20, 2)]
    assert table.current_snapshot().summary.operation.value == "overwrite"
    assert len(table.inspect.partitions()) == 2


def test_defaults_are_converted(catalog):
    table = create(catalog, pa.table({"id": [1]}))
    table.update_schema().add_column("v", "string", default_value="7").commit()
    table.rewrite_column("v", "long", "cast(v as long) * 2")
    table.append(pa.table({"id": [2]}))
    assert read(table) == [(1, 14), (2, 14)]
    table.update_schema().set_default_value("v", 2**40).commit()
    with pytest.raises(ValueError, match=r"default.*1099511627776"):
        table.rewrite_column("v", "int")


def test_every_branch_is_rewritten_and_history_keeps_the_old_type(catalog):
    table = create(catalog)
    first = head(table)
    table.manage_snapshots().create_tag(first, "v1").create_branch(first, "twin").commit()
    table.append(frame([(4, "x")]), branch="audit")
    with pytest.raises(ValueError, match=r"branch 'audit'.*x"):
        table.rewrite_column("v", "long")
    table.upsert(frame([(4, "40")]), ["id"], branch="audit")
    table.rewrite_column("v", "long")
    assert read(table) == read(table, ref="twin") == NEW
    assert head(table, "twin") == head(table)
    assert read(table, ref="audit") == [*NEW, (4, 40)]
    assert read(table, ref="v1") == read(table, snapshot_id=first) == OLD

    table.append(frame([(5, 50)]), branch="audit")
    with pytest.raises(ValueError, match="branch 'audit' would lose"):
        table.manage_snapshots().rollback_to_snapshot(first).commit()
    table.manage_snapshots().remove_branch("audit").commit()
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    assert read(table) == read(table, ref="twin") == OLD


def test_rollback_and_revert_restore_the_column(catalog):
    table = create(catalog, partition_spec="truncate(1, v)")
    first, ids = head(table), read(table, selected_fields=("id", "_row_id"))
    rewrite = table.rewrite_column("v", "long").snapshot_id
    table.update_schema().rename_column("v", "w").commit()
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    assert read(table, row_filter="w = '10'") == OLD[:1]
    table.manage_snapshots().set_current_snapshot(rewrite).commit()
    assert read(table) == NEW
    table.maintenance.compact(rewrite_all=True)
    undone = table.revert(rewrite).snapshot_id
    assert read(table) == OLD
    table.revert(undone)
    assert read(table) == NEW
    assert read(table, selected_fields=("id", "_row_id")) == ids


def test_old_files_cannot_come_under_the_new_schema(catalog):
    table = create(catalog)
    first = head(table)
    staged = table.append(frame([(4, "40")]), branch="audit").snapshot_id
    loaded = table.append(frame([(5, "50")])).snapshot_id
    rewrite = table.rewrite_column("v", "long").snapshot_id
    table.append(frame([(6, 60)]))
    for attempt in (
        lambda: table.manage_snapshots().create_branch(first, "old").commit(),
        lambda: table.manage_snapshots().cherry_pick(staged).commit(),
        lambda: table.manage_snapshots().cherry_pick(head(table, "audit")).commit(),
        lambda: table.revert(loaded),
        lambda: table.scan().changes(first).to_arrow(),
        lambda: table.scan().changes(loaded).to_arrow(),
        lambda: table.incremental_append_scan(from_snapshot_id_exclusive=first).to_arrow(),
    ):
        with pytest.raises(ValueError, match="column 'v' was rewritten"):
            attempt()
    with pytest.raises(CommitFailedException, match="changed rows since"):
        table.revert(rewrite)
    appended = table.incremental_append_scan(from_snapshot_id_exclusive=loaded)
    assert appended.to_arrow()["v"].to_pylist() == [60]
    assert table.scan().changes(rewrite).to_arrow()["v"].to_pylist() == [60]
    assert table.scan(snapshot_id=loaded).changes(first).to_arrow()["v"].to_pylist() == ["50"]


WRITES = {
    "append": lambda t: t.append(frame([(4, "40")])),
    "upsert": lambda t: t.upsert(frame([(1, "11"), (4, "40")]), ["id"]),
    "delete": lambda t: t.delete("id = 1"),
    "delete on a new branch": lambda t: t.delete("id > 0", branch="new"),
    "new branch": lambda t: t.manage_snapshots().create_branch(None, "new").commit(),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize("rewrite_wins", [True, False])
def test_a_racing_write_conflicts_in_either_order(catalog, write, rewrite_wins):
    table = create(catalog, properties=LEVELS)
    rewriting, writing = (catalog.load_table("db.t").transaction() for _ in range(2))
    rewriting.rewrite_column("v", "long")
    rewriting.update_schema().rename_column("v", "w").commit()
    write(writing)
    winner, loser = (rewriting, writing) if rewrite_wins else (writing, rewriting)
    winner.commit_transaction()
    rows = read(table.refresh())
    with pytest.raises(CommitFailedException):
        loser.commit_transaction()
    assert read(table.refresh()) == rows
    assert (rows == NEW) == rewrite_wins


def test_imported_files_keep_their_values(catalog, tmp_path):
    table = catalog.create_table("db.t", frame(OLD).schema)
    pq.write_table(frame(OLD), tmp_path / "old.parquet")
    pq.write_table(frame([(4, 40)]), tmp_path / "new.parquet")
    table.add_files([str(tmp_path / "old.parquet")])
    first = head(table)
    table.rewrite_column("v", "long")
    with pytest.raises(ValueError, match="before a rewrite"):
        table.add_files([str(tmp_path / "new.parquet")])
    assert (read(table), read(table, snapshot_id=first)) == (NEW, OLD)


def test_copies_follow(catalog):
    table = create(catalog, partition_spec="truncate(1, v)", sort_order="v")
    table.manage_snapshots().create_tag(None, "v1").commit()
    table.copy_to(catalog, "db.copy")
    table.rewrite_column("v", "long")
    table.copy_to(catalog, "db.copy")
    table.copy_to(catalog, "db.old", ref="v1")
    copy = catalog.load_table("db.copy")
    assert read(copy) == NEW
    assert read(copy, ref="v1") == read(catalog.load_table("db.old")) == OLD
    copy.manage_snapshots().rollback_to_snapshot(head(copy, "v1")).commit()
    assert read(copy) == OLD

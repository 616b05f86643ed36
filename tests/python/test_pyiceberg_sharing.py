"""PyIceberg and the command share one catalog, and each reads and extends the other's tables."""

import datetime as dt
import random
from dataclasses import replace
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.conversions import from_bytes
from pyiceberg.expressions import EqualTo, GreaterThan, IsNull, LessThan
from pyiceberg.transforms import DayTransform
from random_tables import list_of, map_of, primitives, random_rows, schema_text, struct_of, term
from values import append, assert_same_rows, literal, read_parquet, rows_of, scan, storage

KINDS = {kind.text: kind for kind in primitives(2)}
MARCH = dt.datetime(2026, 3, 1, 9, 30)


def orders(ids):
    return pa.table(
        {
            "id": list(ids),
            "region": [["eu", "us", "asia"][i % 3] for i in ids],
            "total": pa.array([Decimal(40 * i) for i in ids], pa.decimal128(9, 2)),
            "ordered_at": [MARCH + dt.timedelta(days=20 * i) for i in ids],
        }
    )


def test_from_files_to_time_travel(bergy):
    pq.write_table(orders(range(6)), bergy.folder / "orders.parquet")
    more = "id,region,total,ordered_at\n6,eu,240.50,2026-06-29T09:30:00\n"
    (bergy.folder / "more.csv").write_text(more)
    create = ["--create", "--partition-by", "month(ordered_at)"]
    bergy("append", "sales.orders", "orders.parquet", *create)
    bergy("append", "sales.orders", "more.csv")
    where = "region IN ('eu','us') AND total > 100"
    lines = bergy("scan", "sales.orders", "--select", "id,total", "--where", where).stdout.split()
    assert (lines[0], sorted(lines[1:])) == ("id,total", ["3,120.00", "4,160.00", "6,240.50"])

    theirs = bergy.pyiceberg().load_table("sales.orders")
    first, second = (str(entry.snapshot_id) for entry in theirs.history())
    log = bergy("log", "sales.orders").stdout
    assert first in log and second in log
    bergy("scan", "sales.orders", "--snapshot", first, "-o", "before.parquet")
    assert_same_rows(read_parquet(bergy.folder / "before.parquet"), orders(range(6)))
    assert_same_rows(theirs.scan().to_arrow(), scan(bergy, "sales.orders"))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("creator", ["bergy", "pyiceberg"])
def test_taking_turns(bergy, creator, version):
    catalog = bergy.pyiceberg()
    if creator == "bergy":
        flags = ["--format-version", version, "--partition-by", "day(ordered_at)"]
        append(bergy, "a.b.t", orders([0]), *flags)
    else:
        catalog.create_namespace("a.b")
        settings = {"format-version": str(version)}
        table = catalog.create_table("a.b.t", orders([0]).schema, properties=settings)
        with table.update_spec() as spec:
            spec.add_field("ordered_at", DayTransform())
        table.append(orders([0]))
    for turn in (1, 3):
        append(bergy, "a.b.t", orders([turn]))
        catalog.load_table("a.b.t").append(orders([turn + 1]))
    bergy("rename", "a.b.t", "a.b.u")
    table = catalog.load_table("a.b.u")
    assert catalog.list_tables("a.b") == [("a", "b", "u")]
    assert table.format_version == version
    assert table.current_snapshot().summary["total-records"] == "5"
    for count, entry in enumerate(table.history(), 1):
        expected = orders(range(count))
        assert_same_rows(table.scan(snapshot_id=entry.snapshot_id).to_arrow(), expected)
        assert_same_rows(scan(bergy, "a.b.u", "--snapshot", entry.snapshot_id), expected)


@pytest.mark.parametrize("version", [1, 2])
def test_pyiceberg_reads_every_type(bergy, version):
    columns = {f"c{i}": kind for i, kind in enumerate(KINDS.values())}
    columns["nested"] = struct_of(list_of(KINDS["string"]), map_of(KINDS["timestamp"]))
    rows = random_rows(random.Random(version), columns, 200)
    append(bergy, "db.t", rows, "--schema", schema_text(columns), "--format-version", version)
    assert_same_rows(bergy.pyiceberg().load_table("db.t").scan().to_arrow(), rows)


def check_file(file, transform, kind):
    """The partition value and the bounds, against what PyIceberg makes of the file's rows."""
    stored = storage(read_parquet(file.file_path.removeprefix("file://"))["x"])
    values = stored.drop_null().to_pylist()
    assert (file.record_count, file.null_value_counts[2]) == (len(stored), stored.null_count)
    partition = getattr(file.partition[0], "bytes", file.partition[0])
    assert {transform(value) for value in stored.to_pylist()} == {partition}
    if values and str(kind) not in ("string", "binary", "fixed[20]"):
        bounds = [from_bytes(kind, side[2]) for side in (file.lower_bounds, file.upper_bounds)]
        assert bounds == [min(values), max(values)]
    elif values:
        assert from_bytes(kind, file.lower_bounds[2]) <= min(values)
        assert 2 not in file.upper_bounds or from_bytes(kind, file.upper_bounds[2]) >= max(values)


def is_tame(value, kind):
    """Leaves out NaN, and values near the ends of their type, where PyIceberg overflows."""
    if pa.types.is_temporal(kind.arrow):
        return abs(value) < (10**5 if kind.text == "date" else 10**16)
    return abs(value) < 10**6 if isinstance(value, int | float | Decimal) else True


@pytest.mark.parametrize("name", KINDS)
def test_every_transform_agrees(bergy, name):
    # PyIceberg's decoder rounds a double partition value to a float.
    kind = replace(KINDS[name], make=KINDS["float"].make) if name == "double" else KINDS[name]
    rng = random.Random(name)
    values = [value for value in (kind.make(rng) for _ in range(20)) if is_tame(value, kind)]
    column = pa.array([*values, None], getattr(kind.arrow, "storage_type", kind.arrow))
    rows = pa.table({"id": range(len(column)), "x": column.view(kind.arrow)})
    for number, transform in enumerate(kind.transforms):
        flags = ["--partition-by", term(rng, "x", transform), "--format-version", 1 + number % 2]
        append(bergy, f"db.{transform}", rows, "--schema", schema_text({"x": kind}), *flags)
        table = bergy.pyiceberg().load_table(f"db.{transform}")
        field_type = table.schema().find_type("x")
        function = table.spec().fields[0].transform.transform(field_type)
        for task in table.scan().plan_files():
            check_file(task.file, function, field_type)

        pivot = rng.choice(values)
        given = literal(pivot, kind.arrow).strip("'") if name == "uuid" else pivot
        tests = [(IsNull("x"), lambda v: v is None), (EqualTo("x", given), pivot.__eq__)]
        if name not in ("boolean", "uuid"):
            tests += [(LessThan("x", given), pivot.__gt__), (GreaterThan("x", given), pivot.__lt__)]
        if (name, transform) == ("uuid", "identity"):
            del tests[1]  # PyIceberg compares such a partition's UUID with the literal's bytes.
        for test, holds in tests:
            expected = {i for i, value in enumerate([*values, None]) if holds(value) is True}
            planned = {
                row[0]
                for task in table.scan(row_filter=test).plan_files()
                for row in rows_of(read_parquet(task.file.file_path.removeprefix("file://")))
            }
            assert expected <= planned, (transform, test)
            if name != "uuid":  # pyarrow cannot compare UUIDs.
                found = table.scan(row_filter=test, selected_fields=("id",)).to_arrow()
                assert set(found["id"].to_pylist()) == expected, (transform, test)

"""Both of TrinityLake's tables of types, row by row, with PyIceberg as the other reader."""

import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.catalog import load_catalog
from bergy.exceptions import ValidationError
from bergy.expressions import EqualTo, GreaterThan, In, LessThan

UNITS = ["s", "ms", "us", "ns"]


@pytest.fixture
def home(tmp_path):
    catalog = load_catalog(local=tmp_path)
    catalog.create_namespace("db")
    return catalog


def plain(declared, stored, arrow, values, surfaced=None):
    values = pa.array(values, arrow)
    return pytest.param(declared, stored, values, values, surfaced or declared, id=declared)


def clock(name, p):
    """The least and greatest values that Python can name, and those one unit from zero."""
    unit = UNITS[(p + 2) // 3]
    step = 10 ** (-p % 3)
    if name.startswith("timestamp"):
        arrow = pa.timestamp(unit, "UTC" if name.endswith("tz") else None)
        reach = (2**63 - 1) // step if p > 6 else 62_135_596_800 * 10**p
        counts = [-reach, -1, 0, 1, reach]
        stored = {6: name, 9: f"{name}_ns"}.get(p, "long")
    else:
        arrow = (pa.time32 if p <= 3 else pa.time64)(unit)
        counts = [0, 1, 86_400 * 10**p - 1]
        stored = "time" if (name, p) == ("time", 6) else "long"
    values = pa.array([count * step for count in counts], arrow)
    declared = "timetz" if (name, p) == ("timetz", 6) else f"{name}({p})"
    seen = pa.array(counts) if stored == "long" else values
    surfaced = "int8" if stored == "long" else declared
    return pytest.param(declared, stored, values, seen, surfaced, id=declared)


# The declared type, Iceberg's, rising values, those as stored, and what Iceberg's surfaces as.
ROWS = [
    plain("boolean", "boolean", pa.bool_(), [False, True]),
    plain("int2", "int", pa.int32(), [-32768, 0, 32767], "int4"),
    plain("int4", "int", pa.int32(), [-(2**31), 0, 2**31 - 1]),
    plain("int8", "long", pa.int64(), [-(2**63), 0, 2**63 - 1]),
    plain(
        "decimal(38, 2)",
        "decimal(38, 2)",
        pa.decimal128(38, 2),
        [Decimal(f"-{'9' * 36}.99"), Decimal("0.01"), Decimal(f"{'9' * 36}.99")],
    ),
    plain("float4", "float", pa.float32(), [-3.4e38, 1e-45, float("inf")]),
    plain("float8", "double", pa.float64(), [-1.7e308, 5e-324, float("inf")]),
    plain("char(3)", "string", pa.string(), ["", "ab", "é€😀"], "varchar"),
    plain("varchar(4)", "string", pa.string(), ["", "a b ", "😀😀😀😀"], "varchar"),
    plain("varchar", "string", pa.string(), ["", "a", "z" * 1000]),
    plain("date", "date", pa.date32(), [date.min, date(1970, 1, 1), date.max]),
    plain("fixed(2)", "fixed[2]", pa.binary(2), [b"\0\0", b"ab", b"\xff\xff"]),
    plain("varbyte(2)", "binary", pa.binary(), [b"", b"\0", b"\xff\xff"], "varbyte"),
    plain("varbyte", "binary", pa.binary(), [b"", b"\0", b"\xff" * 1000]),
    *(clock(name, p) for name in ("time", "timetz", "timestamp", "timestamptz") for p in range(10)),
]


def literal_of(scalar):
    """As text where Python's own values would lose digits."""
    if pa.types.is_time(scalar.type) or pa.types.is_timestamp(scalar.type):
        return scalar.cast(pa.string()).as_py()
    return scalar.as_py()


def rows_of(values):
    """Each value at the top, and inside a struct, a list and a map; and then a null."""
    column = pa.concat_arrays([values, pa.nulls(1, values.type)])
    count = len(column)
    offsets = pa.array(range(count + 1), pa.int32())
    keys = pa.concat_arrays([values, values[:1]])
    return pa.table(
        {
            "n": pa.array(range(count), pa.int32()),
            "v": column,
            "s": pa.StructArray.from_arrays([column], ["v"]),
            "l": pa.ListArray.from_arrays(offsets, column),
            "m": pa.MapArray.from_arrays(offsets, keys, column),
        }
    )


def leaves(rows):
    s, items, pairs = (rows[name].combine_chunks() for name in "slm")
    return [rows["v"].combine_chunks(), s.field(0), items.flatten(), pairs.keys, pairs.items]


def columns_of(kind):
    nested = {"s": f"struct<v {kind}>", "l": f"list<{kind}>", "m": f"map<{kind}, {kind}>"}
    return {"n": "int4", "v": kind, **nested}


def assert_filters(table, values):
    count = len(values)
    for column in ("v", "s.v"):
        for index, value in enumerate(map(literal_of, values)):
            for test, expected in (
                (EqualTo(column, value), [index]),
                (LessThan(column, value), list(range(index))),
                (GreaterThan(column, value), list(range(index + 1, count))),
            ):
                assert table.scan(test, ["n"]).to_arrow()["n"].to_pylist() == expected, test
    ends = [literal_of(values[0]), literal_of(values[-1])]
    assert table.scan(In("v", ends)).count() == 2
    assert table.scan("v is null").count() == 1


@pytest.mark.parametrize(("declared", "stored", "values", "seen", "surfaced"), ROWS)
def test_each_type(home, bergy, declared, stored, values, seen, surfaced):
    columns = columns_of(declared)
    table = home.lake.create("db.m", ", ".join(map(" ".join, columns.items())))
    table.append(rows_of(values))
    table = home.load_table("db.m")
    assert home.lake.describe("db.m") == ("managed", columns, {}, None)
    assert table.format_version == (3 if declared.endswith("(9)") else 2)
    assert leaves(table.scan().to_arrow()) == leaves(rows_of(values))
    assert_filters(table, values)

    theirs = bergy.pyiceberg().load_table("db.m")
    for name in ("v", "s.v", "l.element", "m.key", "m.value"):
        assert str(theirs.schema().find_type(name)) == stored
    for ours, read in zip(leaves(rows_of(seen)), leaves(theirs.scan().to_arrow()), strict=True):
        assert read.cast(ours.type) == ours

    # Without its declarations it is any other engine's table, as the second table has it.
    with table.transaction() as transaction:
        transaction.remove_properties(*(key for key in table.properties if "lake" in key))
    source = {"metadata_location": table.metadata_location}
    external = home.lake.create("db.x", kind="external", format_properties=source)
    assert home.lake.describe("db.x").columns == columns_of(surfaced)
    assert leaves(external.scan().to_arrow()) == leaves(rows_of(seen))
    assert_filters(external, seen)


@pytest.mark.parametrize(
    ("declared", "value", "words"),
    [
        ("int2", 32768, "32768 does not fit the table's int2"),
        ("int2", -32769, "out of range"),
        ("char(3)", "abcd", r"'abcd' does not fit the table's char\(3\): it is too long"),
        ("varchar(2)", "é€😀", "too long"),
        ("varbyte(2)", b"abc", "too long"),
        ("timestamp(3)", datetime(2024, 1, 1, 0, 0, 0, 1), "digits would be lost"),
        ("timestamp(7)", datetime(2300, 1, 1), "out of range"),
        ("timestamp(3)", datetime(2024, 1, 1, tzinfo=UTC), "has a time zone"),
        ("timestamptz(0)", datetime(2024, 1, 1), "has no time zone"),
        ("timestamp(3)", 1700000000000, "long cannot be converted"),
        ("time(0)", time(1, 2, 3, 500000), "digits would be lost"),
        ("time(6)", pa.scalar(1, pa.time64("ns")), "nanoseconds would be lost"),
        ("time(9)", pa.scalar(-1, pa.time64("ns")), "out of range"),
        ("time(2)", "01:02:03.456", "digits would be lost"),
        ("list<int2>", [1, 40000], "v.element"),
        ("struct<c char(1)>", {"c": "no"}, "v.c"),
    ],
)
def test_values_that_do_not_fit(home, declared, value, words):
    table = home.lake.create("db.m", f"v {declared}")
    with pytest.raises(ValidationError, match=words):
        table.append(pa.table({"v": [None, value]}))
    assert table.refresh().current_snapshot() is None


def test_truncation_on_request(home):
    table = home.lake.create("db.m", "v timestamp(1)")
    table.append(
        pa.table({"v": [datetime(1969, 12, 31, 23, 59, 59, 999999)]}), truncate_timestamps=True
    )
    assert table.scan().to_arrow()["v"].to_pylist() == [datetime(1969, 12, 31, 23, 59, 59, 900000)]


def test_filters_between_units_and_across_zones(home):
    table = home.lake.create("db.m", "at timestamp(0), t timetz")
    table.append(pa.table({"at": [datetime(2024, 1, 1)], "t": ["00:30:00+02:00"]}))
    assert table.scan().to_arrow()["t"].to_pylist() == [time(22, 30)]
    assert table.scan("t = '17:30:00-05:00'").count() == 1
    assert table.scan(EqualTo("t", time(1, 30, tzinfo=timezone(timedelta(hours=3))))).count() == 1
    assert table.scan("at = '2024-01-01T00:00:00.5'").count() == 0
    assert table.scan("at < '2024-01-01T00:00:00.5'").count() == 1
    assert table.scan("at >= '2024-01-01T00:00:00.5'").count() == 0
    with pytest.raises(ValidationError, match=r"timestamp\(0\).*write a date"):
        table.scan("at > 5").count()


def test_declarations_survive_another_writer(home, bergy):
    home.lake.create("db.m", "at timestamp(3), small int2, t time(0)")
    theirs = bergy.pyiceberg().load_table("db.m")
    with theirs.update_schema() as update:
        update.rename_column("at", "seen")
    theirs.append(pa.table({"seen": [1500], "t": [86_400]}))
    table = home.load_table("db.m")
    assert table.scan(selected_fields=["seen"]).to_arrow().to_pylist() == [
        {"seen": datetime(1970, 1, 1, 0, 0, 1, 500000)}
    ]
    with pytest.raises(ValidationError, match=r"86400 does not fit the table's time\(0\)"):
        table.scan().to_arrow()
    from pyiceberg.types import LongType

    with theirs.update_schema() as update:
        update.update_column("small", LongType())
    columns = {"seen": "timestamp(3)", "small": "int8", "t": "time(0)"}
    assert home.lake.describe("db.m").columns == columns


def test_keys_changes_and_engines(home, bergy):
    table = home.lake.create(
        "db.m",
        "at timestamp(3), code char(2), n int4",
        primary_key=["at"],
        sort_by="code desc",
        distribute_by="at",
        buckets=2,
    )
    theirs = bergy.pyiceberg().load_table("db.m")
    assert theirs.schema().identifier_field_names() == {"at"}
    assert [str(field.transform) for field in theirs.spec().fields] == ["bucket[2]"]
    assert [(f.source_id, f.direction.value) for f in theirs.sort_order().fields] == [(2, "desc")]

    days = [datetime(2024, 1, day, 0, 0, 0, 1000) for day in (1, 2, 3)]
    table.append(pa.table({"at": days, "code": list("abc"), "n": [1, 2, 3]}))
    table.upsert(pa.table({"at": days[1:2], "code": ["x"], "n": [20]}))
    table.delete("at > '2024-01-03'")
    expected = [{"at": days[0], "code": "a", "n": 1}, {"at": days[1], "code": "x", "n": 20}]
    assert table.scan().to_arrow().sort_by("at").to_pylist() == expected
    assert theirs.refresh().scan("at = 1704153600001").to_arrow()["n"].to_pylist() == [20]
    found = table.scan().to_duckdb("t", duckdb.connect())
    assert found.sql("""select n from t where "at" > '2024-01-02'""").fetchall() == [(20,)]
    tasks = pickle.loads(pickle.dumps(table.scan("at > '2024-01-02'").plan_files()))
    assert [row for task in tasks for row in task.to_arrow().to_pylist()] == expected[1:]


@pytest.mark.parametrize("p", [0, 3, 7, 9])
def test_buckets_are_those_of_the_stored_numbers(home, bergy, p):
    table = home.lake.create("db.m", f"t time({p})", distribute_by="t")
    table.append(pa.table({"t": [time(0, 0, second) for second in range(8)]}))
    theirs = bergy.pyiceberg().load_table("db.m")
    for second in range(8):
        assert table.scan(EqualTo("t", time(0, 0, second))).count() == 1
        assert theirs.scan(f"t = {second * 10**p}").to_arrow().num_rows == 1


def test_added_files_are_checked(home, tmp_path):
    table = home.lake.create("db.m", "codes list<char(2)>")
    pq.write_table(pa.table({"codes": [["ab", "abc"]]}), tmp_path / "long.parquet")
    with pytest.raises(ValidationError, match="'abc' does not fit"):
        table.add_files([str(tmp_path / "long.parquet")])

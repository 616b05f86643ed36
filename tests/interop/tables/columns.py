"""A column of each type, with awkward values, and the specs that partition by them."""

import math
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa

MOMENTS = [
    datetime(1969, 12, 31, 23, 59, 59, 999999),
    datetime(1970, 1, 1),
    datetime(2024, 2, 29, 12, 30, 15, 123456),
    datetime(1901, 5, 6, 7, 8, 9),
]
MOMENTS_UTC = [moment.replace(tzinfo=UTC) for moment in MOMENTS]


def decimals(text):
    return [Decimal(word) for word in text.split()]


POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
# A column's name, its Iceberg type, its Arrow type, and its values in the first four rows.
COLUMNS = [
    ("b", "boolean", pa.bool_(), [True, False, True, False]),
    ("i", "int", pa.int32(), [-1, 0, 2**31 - 1, -(2**31) + 100]),
    ("l", "long", pa.int64(), [-1, 2**53 + 1, 2**63 - 1, -(2**63) + 100]),
    ("f", "float", pa.float32(), [-0.0, 1.5, math.nan, -math.inf]),
    ("d", "double", pa.float64(), [-0.0, 0.1, math.nan, math.inf]),
    ("d9", "decimal(9,2)", pa.decimal128(9, 2), decimals("-1.28 0.00 9999999.99 -0.01")),
    ("d18", "decimal(18,1)", pa.decimal128(18, 1), decimals(f"-0.1 12.8 {'9' * 17}.9 0.0")),
    ("d38", "decimal(38,1)", pa.decimal128(38, 1), decimals(f"-0.1 12.8 {'9' * 37}.9 0.0")),
    ("dt", "date", pa.date32(), [moment.date() for moment in MOMENTS]),
    ("ts", "timestamp", pa.timestamp("us"), MOMENTS),
    ("tz", "timestamptz", pa.timestamp("us", "UTC"), MOMENTS_UTC),
    ("s", "string", pa.string(), ["", "héllo/🧊 =%", "longer than a bound may be", "null"]),
    ("u", "uuid", pa.uuid(), [UUID(int=n) for n in (1, 2**127, 2**128 - 1, 2**100)]),
    ("fx", "fixed[3]", pa.binary(3), [b"\0\0\0", b"\xff\xff\xff", b"abc", b"\x80\0\1"]),
    ("bin", "binary", pa.binary(), [b"", b"\xff" * 20, b"abc", b"\x80"]),
    ("li", "list<int>", pa.list_(pa.int32()), [[], [None], [1, 2], [3, None]]),
    (
        "m",
        "map<string, long>",
        pa.map_(pa.string(), pa.int64()),
        [{}, {"a": None}, {"a": 1, "b": 2}, {"": 0}],
    ),
    (
        "st",
        "struct<x int, tags list<string>>",
        POINT,
        [
            {"x": x, "tags": tags}
            for x, tags in [(None, None), (1, []), (2, ["a", None]), (3, None)]
        ],
    ),
    (
        "ls",
        "list<struct<x int, tags list<string>>>",
        pa.list_(POINT),
        [[], [None], [{"x": 1, "tags": ["a", "b"]}, {"x": None, "tags": None}], None],
    ),
]
FLAT = [column for column in COLUMNS if "<" not in column[1]]


def load_columns(t, columns, *flags, properties=None):
    """Creates the table with the columns' four rows and one of nulls, and gives them in Arrow."""
    declared = ", ".join(f"{name} {kind}" for name, kind, _, _ in columns)
    t.create(*flags, columns=f"id long not null, {declared}", properties=properties)
    arrays = {"id": pa.array(range(5))}
    for name, _, kind, cells in columns:
        stored = [cell.bytes if isinstance(cell, UUID) else cell for cell in cells]
        arrays[name] = pa.array([*stored, None], kind)
    t.rows = [
        {"id": i, **{name: [*cells, None][i] for name, _, _, cells in columns}} for i in range(5)
    ]
    t.bergy.write("append", t, pa.table(arrays))
    return pa.table(arrays)


BUCKETS = ["i", "l", "d9", "d38", "dt", "ts", "tz", "s", "u", "fx", "bin"]
SPECS = {
    "identity": [(name, name) for name, *_ in FLAT if name != "fx"],
    "bucket": [(name, f"bucket(7, {name})") for name in BUCKETS],
    "truncate": [(name, f"truncate(3, {name})") for name in ("i", "l", "d9", "d18", "s", "bin")],
    "year_day": [("dt", "year(dt)"), ("ts", "day(ts)"), ("tz", "year(tz)"), ("i", "void(i)")],
    "month_hour": [("dt", "month(dt)"), ("ts", "hour(ts)"), ("tz", "month(tz)")],
    "day_hour": [("dt", "day(dt)"), ("ts", "month(ts)"), ("tz", "hour(tz)")],
}


def sql(value):
    """A value in Spark's SQL."""
    if isinstance(value, datetime):
        return f"{'TIMESTAMP' if value.tzinfo else 'TIMESTAMP_NTZ'} '{value}'"
    if isinstance(value, date):
        return f"DATE '{value}'"
    return f"double('{value}')" if isinstance(value, float) else text(value)


def text(value):
    """A value in a filter of ours."""
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    if isinstance(value, date):
        return f"'{value.isoformat()}'"
    return f"'{value}'" if isinstance(value, str | UUID) else str(value)

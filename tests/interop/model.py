"""The rows that a test expects, and one spelling for the values that each reader returns."""

import datetime
import uuid
from collections import Counter

import pyarrow as pa

COLUMNS = "id long not null, region string, note string"
SPARK_COLUMNS = "id bigint not null, region string, note string"
ARROW = pa.schema(
    [pa.field("id", pa.int64(), nullable=False), ("region", pa.string()), ("note", pa.string())]
)
REGIONS = ("eu", "us/é 1", None)


def orders(ids, note="first"):
    """Rows of COLUMNS. A row's region follows from its id."""
    return [{"id": i, "region": REGIONS[i % 3], "note": f"{note} {i}"} for i in ids]


def without(rows, ids):
    return [row for row in rows if row["id"] not in ids]


def merged(rows, newer):
    return without(rows, {row["id"] for row in newer}) + newer


def spelled(value):
    """Text that is equal just when the values are: NaN equals NaN, and the two zeros differ."""
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{k}: {spelled(v)}" for k, v in value.items())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(spelled, value)) + "]"
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.UTC).isoformat()
    # Spark has no UUID type, and shows the text.
    return repr(str(value) if isinstance(value, uuid.UUID) else value)


def rows_of(table):
    """An Arrow table's rows. Nanosecond timestamps, which Python lacks, become integers."""
    for index, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type) and field.type.unit == "ns":
            table = table.set_column(index, field.name, table[index].cast(pa.int64()))
    return table.to_pylist(maps_as_pydicts="strict")


def assert_same(actual, expected, reader=""):
    """The same rows, as often, in any order."""
    got, wanted = Counter(map(spelled, actual)), Counter(map(spelled, expected))
    extra, missing = got - wanted, wanted - got
    if extra or missing:
        raise AssertionError(
            f"{reader}: {extra.total()} rows too many and {missing.total()} missing\n"
            f"extra:   {min(extra, default='')}\nmissing: {min(missing, default='')}"
        )

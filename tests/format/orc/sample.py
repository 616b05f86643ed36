"""Writes sample.orc, since bergy writes no ORC. Its field ids are those of the fuzzers' table."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pyarrow import orc


def field(name, kind, field_id):
    return pa.field(name, kind, metadata={"iceberg.id": str(field_id)})


SCHEMA = pa.schema(
    [
        field("b", pa.bool_(), 1),
        field("l", pa.int64(), 3),
        field("d", pa.float32(), 5),
        field("small", pa.decimal128(9, 2), 6),
        field("ts", pa.timestamp("us"), 10),
        field("s", pa.string(), 13),
        field("bin", pa.binary(), 14),
        field("m", pa.map_(pa.string(), pa.float64()), 19),
    ]
)


def row(n):
    if n == 3:
        return {"l": n}
    moment = dt.datetime(2020, 1, 1 + n)
    values = [n % 2 == 0, n, n / 2, Decimal(n) / 4, moment, "ab"[n % 2], b"\0" * n, [("k", n)]]
    return dict(zip(SCHEMA.names, values, strict=True))


if __name__ == "__main__":
    orc.write_table(
        pa.Table.from_pylist(list(map(row, range(9))), SCHEMA),
        Path(__file__).with_suffix(".orc"),
        dictionary_key_size_threshold=1.0,
        row_index_stride=4,
    )

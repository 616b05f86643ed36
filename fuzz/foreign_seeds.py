"""Writes seeds in the formats, encodings, codecs and types that bergy reads and never writes."""

import datetime
import decimal
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import orc

NUMBERS = [None if n % 7 == 0 else n * n - 40 for n in range(40)]
TEXTS = [None if n is None else f"start {n}" for n in NUMBERS]
# Each column has the field id that the target's filters expect of its type.
COLUMNS = {
    "b": (1, pa.array([n is not None for n in NUMBERS]), ["RLE"]),
    "i": (2, pa.array(NUMBERS, pa.int16()), ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]),
    "l": (3, pa.array(NUMBERS), ["DELTA_BINARY_PACKED"]),
    "f": (4, pa.array(NUMBERS, pa.float32()).cast(pa.float16()), ["PLAIN"]),
    "d": (5, pa.array(NUMBERS, pa.float64()), ["BYTE_STREAM_SPLIT"]),
    "small": (6, pa.array([decimal.Decimal("-1.50")] * 9), ["DELTA_BYTE_ARRAY"]),
    "ts": (10, pa.array([datetime.datetime(1969, 1, 2)] * 9), ["PLAIN"]),
    "s": (13, pa.array(TEXTS), ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"]),
}


def write(folder: Path, name: str, label: str, **options: Any) -> None:
    field_id, values, _ = COLUMNS[name]
    field = pa.field(name, values.type, metadata={"PARQUET:field_id": str(field_id)})
    table = pa.table([values], schema=pa.schema([field]))
    pq.write_table(table, folder / f"foreign-{name}-{label}", store_schema=False, **options)


def write_orc(folder: Path) -> None:
    columns = {name: (field_id, values) for name, (field_id, values, _) in COLUMNS.items()} | {
        "f": (4, pa.array(NUMBERS, pa.float32())),
        "day": (8, pa.array(NUMBERS, pa.date32())),
        "u": (15, pa.array([b"u" * 16, None])),
        "li": (18, pa.array([[[True, None], []], None] * 9)),
    }
    options: list[dict[str, Any]] = [
        {"file_version": "0.11"},
        {"dictionary_key_size_threshold": 1.0},
        *({"compression": codec} for codec in ("zlib", "snappy", "lz4", "zstd")),
    ]
    for name, (field_id, values) in columns.items():
        field = pa.field(name, values.type, metadata={"iceberg.id": str(field_id)})
        table = pa.table([values], schema=pa.schema([field]))
        for index, chosen in enumerate(options if name == "s" else options[:2]):
            orc.write_table(table, folder / f"foreign-{name}-{index}", row_index_stride=8, **chosen)


def write_parquet(folder: Path) -> None:
    for name, (_, _, encodings) in COLUMNS.items():
        for encoding in encodings:
            write(
                folder,
                name,
                encoding,
                compression="none",
                use_dictionary=False,
                column_encoding=encoding,
                use_deprecated_int96_timestamps=True,
                write_page_index=True,
            )
    for codec in ("snappy", "gzip", "brotli", "lz4"):
        write(folder, "s", codec, compression=codec, data_page_version="2.0")


if __name__ == "__main__":
    write_orc(Path(sys.argv[1], "orc"))
    write_parquet(Path(sys.argv[1], "parquet"))

"""Seeded tables that are unlike lineitem, to show that a gain is general."""

from pathlib import Path
from typing import Any

from frame import Bench

from data.tables import NAME, create_table, library, lineitem, parquet_files

NESTED_ROWS = 3_000_000
WIDE_ROWS, WIDE_COLUMNS = 100_000, 500
LONG_STRINGS, STRING_BYTES = 400_000, (200, 1_800)
TINY_FILES, TINY_FILE_ROWS = 5_000, 100
FILES = 4
NULL_SHARE = 0.35


def random_source() -> Any:
    import numpy as np

    from data.lineitem_rows import SEED

    return np.random.default_rng(SEED)


def fill(folder: Path, rows: Any) -> None:
    table = create_table(folder, rows.schema)
    step = -(-len(rows) // FILES)
    for start in range(0, len(rows), step):
        table.append(rows.slice(start, step))


def nested_rows(count: int) -> Any:
    import numpy as np
    import pyarrow as pa

    from data.lineitem_rows import WORDS

    rng = random_source()

    def nulls(size: int) -> Any:
        return rng.random(size) < NULL_SHARE

    def numbers(size: int, most: int) -> Any:
        return pa.array(rng.integers(0, most, size), mask=nulls(size))

    def words(size: int) -> Any:
        return pa.array(WORDS).take(numbers(size, len(WORDS)))

    def structs(size: int, **fields: Any) -> Any:
        columns = list(fields.values())
        return pa.StructArray.from_arrays(columns, list(fields), mask=pa.array(nulls(size)))

    def lists(size: int, elements: Any) -> Any:
        missing = nulls(size)
        offsets = np.concatenate([[0], np.cumsum(rng.integers(0, 7, size) * ~missing)])
        values = elements(int(offsets[-1]))
        return pa.ListArray.from_arrays(offsets.astype(np.int32), values, mask=pa.array(missing))

    def items(size: int) -> Any:
        return structs(size, sku=numbers(size, 50_000), label=words(size))

    place = structs(count, x=pa.array(rng.random(count), mask=nulls(count)), city=words(count))
    return pa.table(
        {
            "id": np.arange(count),
            "scores": lists(count, lambda size: numbers(size, 1_000)),
            "tags": lists(count, words),
            "order": structs(count, place=place, items=lists(count, items)),
        }
    )


def nested(bench: Bench) -> Path:
    """Lists and structs, with a third of the values null at every depth."""
    return bench.dataset("nested", lambda to: fill(to, nested_rows(bench.scaled(NESTED_ROWS))))


def wide(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        import pyarrow as pa

        from data.lineitem_rows import WORDS

        rng, count = random_source(), bench.scaled(WIDE_ROWS)
        kinds = [
            lambda: pa.array(rng.integers(0, 1 << 40, count)),
            lambda: pa.array(rng.normal(size=count).round(2), mask=rng.random(count) < 0.1),
            lambda: pa.array(rng.integers(0, 100, count), pa.int32()),
            lambda: pa.array(WORDS).take(rng.integers(0, len(WORDS), count)),
            lambda: pa.array(rng.random(count) < 0.5),
        ]
        fill(folder, pa.table({f"c{n}": kinds[n % len(kinds)]() for n in range(WIDE_COLUMNS)}))

    return bench.dataset("wide", build)


def long_strings(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        import numpy as np
        import pyarrow as pa

        from data.lineitem_rows import WORDS

        rng, count = random_source(), bench.scaled(LONG_STRINGS)
        ends = np.cumsum(rng.integers(*STRING_BYTES, count))
        # Words, and among them as many numbers, which no dictionary or codec has seen before.
        pieces = [f"{word} " for word in WORDS * 50] + [f"{n:x} " for n in range(4_096, 16_384)]
        picks = rng.integers(0, len(pieces), int(ends[-1]) // 4)
        text = pa.array(pieces).take(picks).buffers()[2]
        offsets = pa.py_buffer(np.concatenate([[0], ends]).astype(np.int32))
        texts = pa.StringArray.from_buffers(count, offsets, text)
        fill(folder, pa.table({"id": np.arange(count), "text": texts}))

    return bench.dataset("long_strings", build)


def spark_snappy(bench: Bench) -> Path:
    """lineitem, as Spark writes it with snappy."""

    def build(folder: Path) -> None:
        from data.lineitem_rows import LINEITEM_SCHEMA

        sources = parquet_files(lineitem(bench))
        codec = {"write.parquet.compression-codec": "snappy"}
        create_table(folder, LINEITEM_SCHEMA, properties=codec)
        peer = library("peers", "spark")
        session = peer.start_session(bench.scratch, for_tiny_tables=False)
        uri = f"jdbc:sqlite:{folder}/iceberg_catalog.db"
        properties = {"type": "jdbc", "uri": uri, "warehouse": str(folder / "warehouse")}
        session.read.parquet(*sources).createOrReplaceTempView("source")
        peer.Spark(session, "default", properties).run(f"INSERT INTO {NAME} SELECT * FROM source")
        session.stop()

    return bench.dataset("spark_snappy", build)


def tiny_files(bench: Bench) -> Path:
    """lineitem's columns, in files that each hold one month of `l_shipdate`."""

    def build(folder: Path) -> None:
        import numpy as np
        import pyarrow as pa
        import pyarrow.parquet as pq

        from data.lineitem_rows import lineitem_rows

        rows = lineitem_rows(bench.scaled(TINY_FILES) * TINY_FILE_ROWS)
        months = (np.arange(len(rows)) // TINY_FILE_ROWS).astype("datetime64[M]")
        days = pa.array(months.astype("datetime64[D]"))
        rows = rows.set_column(rows.schema.get_field_index("l_shipdate"), "l_shipdate", days)
        table = create_table(folder, rows.schema)
        rows = rows.cast(with_field_ids(rows.schema))
        options = {"compression": "zstd", "store_decimal_as_integer": True}
        for start in range(0, len(rows), TINY_FILE_ROWS):
            pq.write_table(
                rows.slice(start, TINY_FILE_ROWS), folder / f"{start}.parquet", **options
            )
        table.add_files([f"file://{path}" for path in parquet_files(folder)])

    return bench.dataset("tiny_files", build)


def with_field_ids(schema: Any) -> Any:
    """Numbers a flat Arrow schema as a new table does."""
    import pyarrow as pa

    numbered = enumerate(schema, 1)
    return pa.schema(field.with_metadata({"PARQUET:field_id": str(n)}) for n, field in numbered)

"""Appending rows that are in memory. Peers that write bare Parquet use zstd level 1, as we do."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import floors
import served
from answers import DUCKDB_CONFIG, describe_files
from data.tables import NAME, create_table, library, lineitem, load_rows, parquet_files
from frame import Bench, Case, Faster, Workload, empty

# Spark and iceberg-go would otherwise compress harder, and so more slowly.
ZSTD_1 = {"write.parquet.compression-codec": "zstd", "write.parquet.compression-level": "1"}


@dataclass(frozen=True)
class Load:
    dataset: Callable[[Bench], Path]
    by_month_of: str | None = None


def new_table(name: str, load: Load, folder: Path, schema: Any, **options: Any) -> Any:
    table = create_table(folder, schema, by=name, **options)
    if load.by_month_of:
        with table.update_spec() as spec:
            spec.add_field(load.by_month_of, library(name, "transforms").MonthTransform(), "m")
    return table


def table_case(name: str, load: Load, bench: Bench, rows: Any, write: Callable[[Any], Any]) -> Case:
    """Times `write` on a new table, which the library `name` makes."""
    tables: list[Any] = []

    def reset() -> None:
        tables.append(new_table(name, load, empty(bench.scratch) / str(len(tables)), rows.schema))

    return Case(lambda: write(tables[-1]), lambda _: describe_files(bench.scratch), reset)


def iceberg(name: str, load: Load, bench: Bench) -> Case:
    rows = load_rows(load.dataset(bench))
    return table_case(name, load, bench, rows, lambda table: table.append(rows))


def c_call(bench: Bench) -> Case:
    import c_api

    rows = load_rows(lineitem(bench))
    tables: list[Any] = []

    def reset() -> None:
        folder = empty(bench.scratch) / str(len(tables))
        create_table(folder, rows.schema, by="bergy")
        tables.append(c_api.load_table(folder, NAME))

    return Case(
        lambda: c_api.append(tables[-1], rows), lambda _: describe_files(bench.scratch), reset
    )


def program(name: str, load: Load, bench: Bench) -> Case:
    import pyarrow as pa

    peer, rows = served.Served(name), load_rows(load.dataset(bench))
    with_ids = pa.schema(create_table(bench.scratch, rows.schema, by="bergy").schema())
    peer.give(rows.cast(with_ids), bench.scratch)
    numbers = itertools.count()

    def reset() -> None:
        folder = empty(bench.scratch) / str(next(numbers))
        new_table("bergy", load, folder, with_ids, properties=ZSTD_1)
        peer.ask("connect", folder / "iceberg_catalog.db")

    return Case(
        lambda: peer.ask("append"), lambda _: describe_files(bench.scratch), reset, process=peer.pid
    )


def floor(bench: Bench) -> Case:
    return floors.compressing(bench, parquet_files(lineitem(bench)))


def polars_iceberg(load: Load, bench: Bench) -> Case:
    import polars as pl

    rows = load_rows(load.dataset(bench))
    sink = partial(pl.DataFrame(rows).lazy().sink_iceberg, mode="append")
    return table_case("pyiceberg", load, bench, rows, sink)


def files_case(bench: Bench, write: Callable[[], object]) -> Case:
    return Case(write, lambda _: describe_files(bench.scratch), lambda: empty(bench.scratch))


def polars_parquet(load: Load, bench: Bench) -> Case:
    """The conversion from Arrow is not timed."""
    import polars as pl

    frame = pl.DataFrame(load_rows(load.dataset(bench))).lazy()
    target: Any = bench.scratch / "0.parquet"
    if load.by_month_of:
        month = pl.col(load.by_month_of).dt.truncate("1mo").alias("m")
        target = pl.PartitionBy(bench.scratch, key=month, include_key=False)
    write = partial(frame.sink_parquet, target, compression="zstd", compression_level=1)
    return files_case(bench, write)


def duckdb_parquet(load: Load, bench: Bench) -> Case:
    import duckdb

    connection = duckdb.connect(config=DUCKDB_CONFIG)
    connection.register("input", load_rows(load.dataset(bench)))
    options = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1"
    sql = f"COPY input TO '{bench.scratch}/0.parquet' ({options})"
    if day := load.by_month_of:
        select = f"SELECT *, year({day}) * 12 + month({day}) m FROM input"
        sql = f"COPY ({select}) TO '{bench.scratch}/rows' ({options}, PARTITION_BY (m))"
    return files_case(bench, lambda: connection.execute(sql))


def pyarrow_parquet(load: Load, bench: Bench) -> Case:
    """One writer uses one thread, so each thread writes a file of its own."""
    import pyarrow.parquet as pq

    rows = load_rows(load.dataset(bench))
    step = -(-len(rows) // bench.threads)
    options = {"compression": "zstd", "compression_level": 1, "store_decimal_as_integer": True}

    def write_part(start: int) -> None:
        pq.write_table(rows.slice(start, step), bench.scratch / f"{start}.parquet", **options)

    def write() -> None:
        with ThreadPoolExecutor(bench.threads) as pool:
            list(pool.map(write_part, range(0, len(rows), step)))

    return files_case(bench, write)


def writers(load: Load) -> dict[str, Callable[[Bench], Case]]:
    cases: dict[str, Callable[[Bench], Case]] = {
        "bergy": partial(iceberg, "bergy", load),
        "pyiceberg": partial(iceberg, "pyiceberg", load),
        "polars_iceberg": partial(polars_iceberg, load),
        **{name: partial(program, name, load) for name in served.WRITERS},
        "polars_parquet": partial(polars_parquet, load),
        "duckdb_parquet": partial(duckdb_parquet, load),
    }
    if not load.by_month_of:
        cases["pyarrow_parquet"] = partial(pyarrow_parquet, load)
    return cases


WORKLOADS = [
    Workload(
        "append",
        "Append of 6 million rows",
        lineitem,
        writers(Load(lineitem)) | {"bergy_c": c_call, "floor": floor},
        [Faster(1.7), Faster(1, "pyiceberg", figure="output_bytes"), Faster(1 / 1.05, "bergy_c")],
    ),
    Workload(
        "append_by_month",
        "Append to 84 partitions",
        lineitem,
        writers(Load(lineitem, "l_shipdate")),
        [Faster(2.3)],
    ),
]

"""A gigabyte of CSV into a table. The peers convert it to bare Parquet at zstd level 1.

Where types are inferred, bergy reads the whole file first, and the peers only a sample.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from answers import DUCKDB_CONFIG, fingerprint
from data.tables import NAME, parquet_files
from frame import COMMAND, Bench, Case, Faster, Workload, empty
from measure import run_program

ROWS = 8_500_000
ROWS_AT_ONCE = 500_000


def csv_file(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        import polars as pl
        from data.lineitem_rows import SEED, lineitem_rows

        total = bench.scaled(ROWS)
        with (folder / "lineitem.csv").open("wb") as file:
            for start in range(0, total, ROWS_AT_ONCE):
                rows = pl.DataFrame(lineitem_rows(min(ROWS_AT_ONCE, total - start), SEED + start))
                rows = rows.with_columns(pl.col("l_orderkey") + start)
                rows.write_csv(file, include_header=start == 0)

    return bench.dataset("lineitem_csv", build) / "lineitem.csv"


def schema() -> Any:
    from data.lineitem_rows import LINEITEM_SCHEMA

    return LINEITEM_SCHEMA


def sql_types() -> dict[str, str]:
    import duckdb

    rows = duckdb.connect(config=DUCKDB_CONFIG).from_arrow(schema().empty_table())
    return dict(zip(rows.columns, map(str, rows.types), strict=True))


def load_case(bench: Bench, load: Callable[[], object]) -> Case:
    """Each peer infers types of its own, so the answer is taken after a cast."""

    def describe(_: object) -> dict[str, Any]:
        import duckdb

        files = parquet_files(bench.scratch)
        casts = ", ".join(f"{name}::{sql} AS {name}" for name, sql in sql_types().items())
        rows = duckdb.connect(config=DUCKDB_CONFIG).read_parquet(files).project(casts)
        size = sum(Path(file).stat().st_size for file in files)
        return {"answer": fingerprint(rows), "output_bytes": size}

    return Case(load, describe, lambda: empty(bench.scratch), runs=3)


def command(infer: bool, bench: Bench) -> Case:
    """Starting, and creating the catalog and the table, are timed too."""
    columns = ", ".join(f"{name} {sql}" for name, sql in sql_types().items())
    given = [] if infer else ["--schema", columns.replace("VARCHAR", "string")]
    argv = [
        COMMAND,
        "--local",
        str(bench.scratch),
        "append",
        NAME,
        str(csv_file(bench)),
        "--create",
        *given,
    ]
    case = load_case(bench, lambda: run_program(argv))
    return replace(case, describe=lambda done: case.describe(done) | {"peak_mib": done[1]})


def polars_parquet(infer: bool, bench: Bench) -> Case:
    import polars as pl

    given = None if infer else pl.DataFrame(schema().empty_table()).schema

    def load() -> None:
        rows = pl.scan_csv(csv_file(bench), schema=given, try_parse_dates=infer)
        rows.sink_parquet(bench.scratch / "0.parquet", compression="zstd", compression_level=1)

    return load_case(bench, load)


def duckdb_parquet(infer: bool, bench: Bench) -> Case:
    import duckdb

    connection = duckdb.connect(config=DUCKDB_CONFIG)
    given = "" if infer else f", header = true, columns = {sql_types()}"
    options = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1"
    rows = f"FROM read_csv('{csv_file(bench)}'{given})"
    sql = f"COPY ({rows}) TO '{bench.scratch}/0.parquet' ({options})"
    return load_case(bench, lambda: connection.execute(sql))


def loaders(infer: bool) -> dict[str, Callable[[Bench], Case]]:
    return {
        "bergy": partial(command, infer),
        "polars_parquet": partial(polars_parquet, infer),
        "duckdb_parquet": partial(duckdb_parquet, infer),
    }


WORKLOADS = [
    Workload("csv_load", "1 GB of CSV, types given", csv_file, loaders(False), [Faster(1.2)]),
    Workload("csv_infer", "1 GB of CSV, types inferred", csv_file, loaders(True), [Faster(1.2)]),
]

"""A workbook of a million rows into a table. Polars only reads it, into memory.

The workbook is laid out as Excel does it, with shared strings and dates as styled numbers.
"""

from pathlib import Path
from typing import Any

from answers import DUCKDB_CONFIG, fingerprint
from data.tables import NAME, parquet_files
from frame import COMMAND, Bench, Case, Faster, Under, Workload, empty
from measure import run_program

ROWS = 1_000_000
COLUMNS = {
    "l_orderkey": "BIGINT",
    "l_partkey": "BIGINT",
    "l_quantity": "DOUBLE",
    "l_extendedprice": "DOUBLE",
    "l_discount": "DOUBLE",
    "l_shipdate": "DATE",
    "l_shipmode": "VARCHAR",
    "l_comment": "VARCHAR",
}


def workbook(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        import polars as pl
        import xlsxwriter
        from data.lineitem_rows import SEED, lineitem_rows

        rows = pl.DataFrame(lineitem_rows(bench.scaled(ROWS), SEED)).select(*COLUMNS)
        rows = rows.with_columns(pl.col(pl.Decimal).cast(pl.Float64))
        options = {"default_date_format": "yyyy-mm-dd", "strings_to_urls": False}
        with xlsxwriter.Workbook(folder / "lineitem.xlsx", options) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, rows.columns)
            for number, row in enumerate(rows.iter_rows(), 1):
                sheet.write_row(number, 0, row)

    return bench.dataset("lineitem_xlsx", build) / "lineitem.xlsx"


def answer(rows: Any) -> dict[str, Any]:
    """Each infers types of its own, so the answer is taken after a cast."""
    casts = ", ".join(f"{name}::{sql} AS {name}" for name, sql in COLUMNS.items())
    return {"answer": fingerprint(rows.project(casts))}


def command(bench: Bench) -> Case:
    """Starting, inferring the types, writing the Parquet files and committing are timed too."""
    import duckdb

    argv = [COMMAND, "--local", str(bench.scratch), "append", NAME, str(workbook(bench))]

    def describe(done: tuple[str, float]) -> dict[str, Any]:
        rows = duckdb.connect(config=DUCKDB_CONFIG).read_parquet(parquet_files(bench.scratch))
        return answer(rows) | {"peak_mib": done[1]}

    return Case(lambda: run_program([*argv, "--create"]), describe, lambda: empty(bench.scratch), 3)


def polars(bench: Bench) -> Case:
    import duckdb
    import polars as pl

    def describe(rows: Any) -> dict[str, Any]:
        return answer(duckdb.connect(config=DUCKDB_CONFIG).from_arrow(rows.to_arrow()))

    return Case(lambda: pl.read_excel(workbook(bench)), describe, runs=3)


WORKLOADS = [
    Workload(
        "workbook",
        "A workbook of a million rows",
        workbook,
        {"bergy": command, "polars": polars},
        [Faster(1.0), Under(256)],
    )
]

"""Reading a table into Arrow: all of it, TPC-H Q6's rows, and one key's."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from answers import DUCKDB_CONFIG, describe_rows
from data.tables import library, lineitem, metadata_location, parquet_files
from frame import Bench, Case, Faster, Workload


@dataclass(frozen=True)
class Query:
    dataset: Callable[[Bench], Path]
    columns: tuple[str, ...] = ("*",)
    where: str = "true"
    predicate: Callable[[Callable[[str], Any]], Any] | None = None
    """The same filter, built from Polars' or pyarrow's constructor of columns."""
    has_deletes: bool = False


def q6_predicate(column: Callable[[str], Any]) -> Any:
    return (
        (column("l_shipdate") >= dt.date(1994, 1, 1))
        & (column("l_shipdate") < dt.date(1995, 1, 1))
        & (column("l_discount") >= Decimal("0.05"))
        & (column("l_discount") <= Decimal("0.07"))
        & (column("l_quantity") < Decimal("24.00"))
    )


POINT_KEY = 3_500_001
SCAN = Query(lineitem)
Q6 = Query(
    lineitem,
    ("l_extendedprice", "l_discount"),
    "l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01' "
    "AND l_discount >= 0.05 AND l_discount <= 0.07 AND l_quantity < 24.00",
    q6_predicate,
)
POINT = Query(
    lineitem, ("*",), f"l_orderkey = {POINT_KEY}", lambda column: column("l_orderkey") == POINT_KEY
)


def iceberg(name: str, query: Query, bench: Bench, **options: Any) -> Case:
    load = library(name, "table").StaticTable.from_metadata
    location = metadata_location(query.dataset(bench))
    return Case(
        lambda: load(location).scan(query.where, query.columns, **options).to_arrow(), describe_rows
    )


def c_call(bench: Bench) -> Case:
    import c_api

    location = metadata_location(lineitem(bench))
    return Case(lambda: c_api.read_all(location), lambda rows: {"rows": rows.row_count})


def polars(query: Query, bench: Bench, *, bare: bool) -> Case:
    """Its string views go to Arrow with no copy."""
    import polars as pl

    folder = query.dataset(bench)
    location, files = metadata_location(folder), parquet_files(folder)

    def run() -> Any:
        frame = pl.scan_parquet(files) if bare else pl.scan_iceberg(location)
        frame = frame.filter(query.predicate(pl.col)) if query.predicate else frame
        return frame.select(query.columns).collect().to_arrow(compat_level=pl.CompatLevel.newest())

    return Case(run, describe_rows)


def duckdb_parquet(query: Query, bench: Bench) -> Case:
    import duckdb

    connection = duckdb.connect(config=DUCKDB_CONFIG)
    source = f"read_parquet({parquet_files(query.dataset(bench))})"
    sql = f"SELECT {', '.join(query.columns)} FROM {source} WHERE {query.where}"
    return Case(lambda: connection.execute(sql).to_arrow_table(), describe_rows)


def pyarrow_parquet(query: Query, bench: Bench) -> Case:
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    files = parquet_files(query.dataset(bench))
    columns = None if query.columns == ("*",) else list(query.columns)
    filters = query.predicate(ds.field) if query.predicate else None
    return Case(lambda: pq.read_table(files, columns=columns, filters=filters), describe_rows)


def readers(query: Query) -> dict[str, Callable[[Bench], Case]]:
    cases: dict[str, Callable[[Bench], Case]] = {
        "bergy": partial(iceberg, "bergy", query),
        "bergy_views": partial(iceberg, "bergy", query, layout="views"),
        "pyiceberg": partial(iceberg, "pyiceberg", query),
        "polars_iceberg": partial(polars, query, bare=False),
        "polars_parquet": partial(polars, query, bare=True),
        "duckdb_parquet": partial(duckdb_parquet, query),
        "pyarrow_parquet": partial(pyarrow_parquet, query),
    }
    return {
        name: case
        for name, case in cases.items()
        if not (query.has_deletes and name.endswith("_parquet"))
    }


def like_with_like(times: float) -> list[Faster]:
    """Polars returns string views, and the others offsets."""
    return [Faster(times, "polars*", "bergy_views"), Faster(times, but="polars*")]


WORKLOADS = [
    Workload(
        "scan",
        "Full scan to Arrow",
        lineitem,
        readers(SCAN) | {"bergy_c": c_call},
        [*like_with_like(1.5), Faster(1 / 1.05, "bergy_c")],
    ),
    Workload("q6", "TPC-H Q6's filter", lineitem, readers(Q6), like_with_like(2)),
    Workload("point", "Point lookup", lineitem, readers(POINT), like_with_like(4)),
]

"""Reading a table into Arrow: all of it, TPC-H Q6's rows, and one key's."""

import datetime as dt
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, reduce
from pathlib import Path
from typing import Any

import floors
import served
from answers import DUCKDB_CONFIG, describe_rows
from data.tables import library, lineitem, metadata_location, parquet_files
from frame import Bench, Case, Faster, Workload

# Each test as SQL spells it, and as the REST spec and Python do.
TESTS = {
    "=": ("eq", operator.eq),
    "<": ("lt", operator.lt),
    "<=": ("lt-eq", operator.le),
    ">=": ("gt-eq", operator.ge),
}


@dataclass(frozen=True)
class Query:
    dataset: Callable[[Bench], Path]
    columns: tuple[str, ...] = ("*",)
    terms: tuple[tuple[str, str, Any], ...] = ()
    """A column, a test and a value each. All must hold."""
    has_deletes: bool = False

    @property
    def where(self) -> str:
        def literal(value: Any) -> str:
            return f"'{value}'" if isinstance(value, dt.date) else str(value)

        terms = (f"{name} {test} {literal(value)}" for name, test, value in self.terms)
        return " AND ".join(terms) or "true"

    def predicate(self, column: Callable[[str], Any]) -> Any:
        """Built from Polars' or pyarrow's constructor of columns."""
        terms = (TESTS[test][1](column(name), value) for name, test, value in self.terms)
        return reduce(operator.and_, terms)

    def request(self, bench: Bench) -> dict[str, Any]:
        """For a served peer."""
        terms = [
            {"type": TESTS[test][0], "term": name, "value": v if isinstance(v, int) else str(v)}
            for name, test, v in self.terms
        ]
        path = metadata_location(self.dataset(bench))
        return {"path": path, "columns": self.columns, "terms": terms, "where": self.where}


SCAN = Query(lineitem)
Q6 = Query(
    lineitem,
    ("l_extendedprice", "l_discount"),
    (
        ("l_shipdate", ">=", dt.date(1994, 1, 1)),
        ("l_shipdate", "<", dt.date(1995, 1, 1)),
        ("l_discount", ">=", Decimal("0.05")),
        ("l_discount", "<=", Decimal("0.07")),
        ("l_quantity", "<", Decimal("24.00")),
    ),
)
POINT = Query(lineitem, terms=(("l_orderkey", "=", 3_500_001),))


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
        frame = frame.filter(query.predicate(pl.col)) if query.terms else frame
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
    filters = query.predicate(ds.field) if query.terms else None
    return Case(lambda: pq.read_table(files, columns=columns, filters=filters), describe_rows)


def program(name: str, query: Query, bench: Bench) -> Case:
    peer, request = served.Served(name), query.request(bench)
    return Case(
        lambda: peer.ask("scan", **request),
        lambda _: describe_rows(peer.take(bench.scratch)),
        lambda: peer.ask("drop"),
        process=peer.pid,
    )


def floor(query: Query, bench: Bench) -> Case:
    out_bytes = iceberg("bergy", query, bench).run().nbytes
    columns = [*query.columns, *(term[0] for term in query.terms)]
    files = parquet_files(query.dataset(bench))
    return floors.reading(bench, files, None if "*" in columns else columns, out_bytes)


def readers(query: Query) -> dict[str, Callable[[Bench], Case]]:
    cases: dict[str, Callable[[Bench], Case]] = {
        "bergy": partial(iceberg, "bergy", query),
        "bergy_views": partial(iceberg, "bergy", query, layout="views"),
        "pyiceberg": partial(iceberg, "pyiceberg", query),
        "polars_iceberg": partial(polars, query, bare=False),
        **{name: partial(program, name, query) for name in served.READERS},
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
        readers(SCAN) | {"bergy_c": c_call, "floor": partial(floor, SCAN)},
        [*like_with_like(1.5), Faster(1 / 1.05, "bergy_c")],
    ),
    Workload(
        "q6",
        "TPC-H Q6's filter",
        lineitem,
        readers(Q6) | {"floor": partial(floor, Q6)},
        like_with_like(2),
    ),
    Workload("point", "Point lookup", lineitem, readers(POINT), like_with_like(4)),
]

"""TPC-H's 22 queries in DuckDB: through bergy, and straight on the same Parquet files."""

from collections.abc import Callable
from typing import Any

from answers import DUCKDB_CONFIG
from data.tables import local_path
from data.tpch import tpch_lake, tpch_queries
from frame import Bench, Case, Faster, Workload


def tables(bench: Bench) -> dict[str, Any]:
    from bergy.catalog import load_catalog

    catalog = load_catalog(local=tpch_lake(bench))
    return {name[-1]: catalog.load_table(name) for name in catalog.list_tables("tpch")}


def describe(results: list[list[tuple[Any, ...]]]) -> dict[str, Any]:
    """Every value of every row, in the queries' own order."""
    import hashlib

    digest = hashlib.sha256(repr(results).encode()).hexdigest()
    return {"answer": [sum(map(len, results)), digest]}


def all_queries(bench: Bench, sql: Callable[[str], Any]) -> Case:
    queries = tpch_queries(bench)
    return Case(lambda: [sql(query).fetchall() for query in queries], describe)


def through_sql(bench: Bench) -> Case:
    """Each query loads its tables from the catalog again."""
    from bergy.catalog import load_catalog

    catalog = load_catalog(local=tpch_lake(bench))
    return all_queries(bench, lambda query: catalog.sql(query, namespace="tpch"))


def through_views(bench: Bench) -> Case:
    import duckdb

    connection = duckdb.connect(config=DUCKDB_CONFIG)
    for name, table in tables(bench).items():
        table.scan().to_duckdb(name, connection)
    return all_queries(bench, connection.sql)


def on_files(bench: Bench) -> Case:
    import duckdb

    connection = duckdb.connect(config=DUCKDB_CONFIG)
    for name, table in tables(bench).items():
        files = [str(local_path(task.file.file_path)) for task in table.scan().plan_files()]
        connection.read_parquet(files).create_view(name)
    return all_queries(bench, connection.sql)


WORKLOADS = [
    Workload(
        "tpch",
        "TPC-H's 22 queries in DuckDB",
        lambda bench: (tpch_lake(bench), tpch_queries(bench)),
        {"bergy": through_sql, "bergy to_duckdb": through_views, "read_parquet": on_files},
        [Faster(1.25), Faster(1.25, case="bergy to_duckdb")],
    )
]

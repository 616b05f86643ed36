"""A scan as a DuckDB relation or view, by the most direct way that DuckDB's version has."""

from typing import TYPE_CHECKING, Any, cast

from bergy._engines.pushdown import Scan
from bergy._optional import need

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

duckdb = need("duckdb")


def _source(scan: Scan) -> Any:
    """None before DuckDB 2, and in any later one that has moved these private classes."""
    try:
        from bergy._engines.duckdb_source import ScanSource
    except ImportError:
        return None
    return ScanSource(scan)


def relation(scan: Scan, connection: "DuckDBPyConnection | None") -> "DuckDBPyRelation":
    connection = connection or duckdb.connect()
    if (source := _source(scan)) is not None:
        return connection.from_arrow(source)
    from bergy._engines.duckdb_dataset import dataset_relation

    return cast("DuckDBPyRelation", dataset_relation(scan, connection))


def register(
    scan: Scan, name: str, connection: "DuckDBPyConnection | None"
) -> "DuckDBPyConnection":
    connection = connection or duckdb.connect()
    if (source := _source(scan)) is not None:
        connection.register(name, source)
        source.forget_query()
        return connection
    from bergy._engines.duckdb_dataset import register_dataset

    register_dataset(scan, name, connection)
    return connection

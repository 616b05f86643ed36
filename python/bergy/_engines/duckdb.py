"""A scan as a DuckDB relation or view, by the most direct way that DuckDB's version has."""

from typing import TYPE_CHECKING, Any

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


def _by_dataset(scan: Scan, connection: "DuckDBPyConnection") -> "DuckDBPyRelation":
    from bergy._engines.duckdb_dataset import dataset_relation

    return dataset_relation(scan, connection)  # type: ignore[no-any-return]


def relation(scan: Scan, connection: "DuckDBPyConnection | None") -> "DuckDBPyRelation":
    connection = connection or duckdb.connect()
    source = _source(scan)
    return _by_dataset(scan, connection) if source is None else connection.from_arrow(source)


def register(
    scan: Scan, name: str, connection: "DuckDBPyConnection | None"
) -> "DuckDBPyConnection":
    connection = connection or duckdb.connect()
    if (source := _source(scan)) is None:
        return connection.register(name, _by_dataset(scan, connection))
    connection.register(name, source)
    source.forget_query()
    return connection

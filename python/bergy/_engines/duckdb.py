"""Rows as a DuckDB relation or view, by the most direct way that DuckDB's version has."""

from typing import TYPE_CHECKING, Any

from bergy._engines.pushdown import Scan
from bergy._optional import need
from bergy._sql.tokens import quoted

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

duckdb = need("duckdb")


def _offer(rows: object, connection: "DuckDBPyConnection") -> tuple[Any, str | None]:
    """What DuckDB is to read, and the columns to select of that, if not simply all.

    DuckDB 1 leaves its filters to pyarrow. A column for which that gives other answers stands
    behind a CASE, which no filter is pushed through.
    """
    try:
        from bergy._engines.duckdb_source import ScanSource
    except ImportError:
        pass  # It is DuckDB 1, or a later one that has moved these private classes.
    else:
        return ScanSource(rows) if isinstance(rows, Scan) else rows, None
    hidden = None
    if isinstance(rows, Scan):
        from bergy._engines.duckdb_dataset import ScanDataset, unlike_columns

        rows, hidden = ScanDataset(rows), unlike_columns(rows)
        if not any(hidden):
            return rows, None
    return rows, ", ".join(
        f"CASE WHEN {name} IS NOT NULL THEN {name} END AS {name}"
        if hidden is None or hidden[index]
        else name
        for index, name in enumerate(map(quoted, connection.from_arrow(rows).columns))
    )


def relation(rows: object, connection: "DuckDBPyConnection | None") -> "DuckDBPyRelation":
    connection = connection or duckdb.connect()
    source, columns = _offer(rows, connection)
    whole = connection.from_arrow(source)
    return whole if columns is None else whole.project(columns)


def register(
    rows: object, name: str, connection: "DuckDBPyConnection | None"
) -> "DuckDBPyConnection":
    """A registered relation and its connection would keep each other alive, so this uses none."""
    connection = connection or duckdb.connect()
    source, columns = _offer(rows, connection)
    connection.register(name if columns is None else f"{name} rows", source)
    if columns is not None:
        view, whole = quoted(name), quoted(f"{name} rows")
        connection.execute(f"CREATE OR REPLACE TEMP VIEW {view} AS SELECT {columns} FROM {whole}")
    if hasattr(source, "forget_query"):
        source.forget_query()
    return connection

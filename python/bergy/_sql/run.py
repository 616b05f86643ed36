"""Running a query: each table and view that it names becomes a temporary view in DuckDB."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from bergy._optional import need
from bergy._sql.names import Names
from bergy._sql.syntax import Query, folded, quoted
from bergy.exceptions import NoSuchTableError, UnsupportedError, ValidationError
from bergy.table import Table
from bergy.typedef import Identifier
from bergy.view import View

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

    from bergy.catalog import Catalog

duckdb = need("duckdb")


@cache
def _database(process: int) -> "DuckDBPyConnection":
    """Opening one takes longer than a small query. A forked child cannot use its parent's."""
    return duckdb.connect()  # type: ignore[no-any-return]


def _temporary_name(identifier: Identifier, state: str) -> str:
    """One name for one state, so that queries on a shared connection keep their own snapshots."""
    digest = hashlib.sha256(repr((identifier, state)).encode()).hexdigest()
    return f"{'.'.join(identifier)}@{digest[:12]}"


def _load_spatial(connection: "DuckDBPyConnection", functions: set[str]) -> None:
    """DuckDB loads most extensions when a query needs them, but not this one."""
    if any(name.startswith("st_") for name in functions):
        state = "SELECT installed FROM duckdb_extensions() WHERE extension_name = 'spatial'"
        if connection.sql(state).fetchall() == [(True,)]:
            connection.load_extension("spatial")


def _view_columns(view: View, given: list[str]) -> str:
    """The view's own columns, which a `*` in its query may since have outgrown or reordered."""
    names = [field.name for field in view.schema().fields]
    if set(map(folded, names)) <= set(map(folded, given)):
        given = names
    if len(given) != len(names):
        raise ValidationError(
            f"the view {'.'.join(view.name())} has the columns {', '.join(names)}, "
            f"but its query gives {', '.join(given)}"
        )
    pairs = zip(given, names, strict=True)
    return ", ".join(f"{quoted(source)} AS {quoted(name)}" for source, name in pairs)


class Binder:
    """Defines in a connection what one query names. `tables` are those that it reads."""

    def __init__(
        self, catalog: "Catalog", connection: "DuckDBPyConnection", dialects: Sequence[str]
    ) -> None:
        self._catalog = catalog
        self._connection = connection
        self._dialects = ("duckdb", *dialects)
        self._names = Names(catalog)
        self.tables: list[Table] = []
        # A view is None while its own query is being bound.
        self._bound: dict[Identifier, str | None] = {}

    def bind(self, text: str, namespace: Identifier, *, is_stored: bool = False) -> str:
        """The query as DuckDB can run it. A stored one may name only the catalog's tables."""

        def stand_in(parts: Identifier) -> str | None:
            if (found := self._names.find(parts, namespace)) is not None:
                return quoted(self._define(found))
            if is_stored or not self._is_duckdbs(parts):
                whole = ".".join((*namespace, *parts) if len(parts) == 1 else parts)
                hint = "" if "." in whole else ": give its namespace too"
                raise NoSuchTableError(f"there is no table or view {whole}{hint}")
            return None

        query = Query(self._connection, text)
        _load_spatial(self._connection, query.functions)
        return query.rewritten(stand_in)

    def _is_duckdbs(self, parts: Identifier) -> bool:
        """Whether it is a table of the connection, or a file."""
        try:
            self._connection.sql(f"FROM {'.'.join(map(quoted, parts))}")
        except (duckdb.CatalogException, duckdb.BinderException):
            return False
        return True

    def _define(self, found: Table | View) -> str:
        identifier = found.name()
        if identifier not in self._bound:
            self._bound[identifier] = None
            self._bound[identifier] = (
                self._define_view(found) if isinstance(found, View) else self._define_table(found)
            )
        if (name := self._bound[identifier]) is None:
            raise ValidationError(f"the view {'.'.join(identifier)} is defined by way of itself")
        return name

    def _define_table(self, table: Table) -> str:
        name = _temporary_name(table.name(), f"{table.metadata_location} {table.schema()}")
        self.tables.append(table)
        table.scan().to_duckdb(name, self._connection)
        return name

    def _define_view(self, view: View) -> str:
        version = view.current_version()
        text = self.bind(self._text_of(view), version.default_namespace, is_stored=True)
        columns = _view_columns(view, self._connection.sql(text).columns)
        name = _temporary_name(view.name(), f"{columns} {text}")
        query = quoted(f"{name} query")
        self._connection.execute(f"CREATE OR REPLACE TEMP VIEW {query} AS {text}")
        self._connection.execute(
            f"CREATE OR REPLACE TEMP VIEW {quoted(name)} AS SELECT {columns} FROM {query}"
        )
        return name

    def _text_of(self, view: View) -> str:
        version, title = view.current_version(), ".".join(view.name())
        if version.default_catalog not in (None, self._catalog.name):
            raise UnsupportedError(
                f"the view {title} reads the catalog '{version.default_catalog}', and this one "
                f"is loaded as '{self._catalog.name}'"
            )
        for dialect in self._dialects:
            if (found := view.sql_for(dialect)) is not None:
                return found.sql
        others = ", ".join(each.dialect for each in version.representations)
        raise UnsupportedError(
            f"the view {title} is written for {others}, and the same text may mean something else "
            "in DuckDB: give it a query of the dialect duckdb, or allow its dialect"
        )


def run(
    catalog: "Catalog",
    query: str,
    params: Sequence[Any] | Mapping[str, Any] | None,
    namespace: Identifier,
    dialects: Sequence[str],
    connection: "DuckDBPyConnection | None",
) -> "DuckDBPyRelation":
    """See `Catalog.sql`."""
    if connection is None:
        connection = _database(os.getpid()).cursor()
        # Otherwise an unknown name is looked for among this module's variables.
        connection.execute("SET python_enable_replacements = false")
    text = Binder(catalog, connection, dialects).bind(query, namespace)
    return connection.sql(text, params=params)

"""Running a query: each table and view that it names becomes a temporary view in DuckDB."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from bergy._optional import need
from bergy._sql.names import Names
from bergy._sql.statement import (
    numbered,
    parameters,
    with_listings,
    with_pivot_values,
    without_pivot_values,
)
from bergy._sql.states import scan_at
from bergy._sql.syntax import At, Query
from bergy._sql.tokens import folded, literal, quoted
from bergy._sql.views import check_reach, columns_of, text_of, title
from bergy.exceptions import NoSuchTableError, UnsupportedError, ValidationError
from bergy.table import Table
from bergy.typedef import Identifier
from bergy.view import View

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

    from bergy.catalog import Catalog

duckdb = need("duckdb")

Params = Sequence[Any] | Mapping[str, Any] | None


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


def _by_name(params: Params) -> dict[str, Any]:
    if params is None:
        return {}
    pairs = params.items() if isinstance(params, Mapping) else enumerate(params, 1)
    return {folded(str(name)).decode(): value for name, value in pairs}


def _values(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A query that gives these rows of text."""
    lists = (f"[{', '.join(literal(row[n]) for row in rows)}]" for n in range(len(columns)))
    pairs = zip(lists, map(quoted, columns), strict=True)
    return "SELECT " + ", ".join(f"unnest({each}::VARCHAR[]) AS {name}" for each, name in pairs)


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
        self.is_explained = False
        # Each temporary view, and what it stands for.
        self._defined: dict[str, Identifier] = {}
        # A view is None while its own query is being bound.
        self._views: dict[Identifier, str | None] = {}

    def relation(self, text: str, namespace: Identifier, params: Params) -> "DuckDBPyRelation":
        """Runs the user's own query, which may also name files and the connection's tables."""
        values = _by_name(params)
        text = numbered(text.removeprefix("\ufeff"))
        text = with_listings(text, partial(self._listing, namespace))
        query = Query(self._connection, with_pivot_values(self._connection, text))
        self.is_explained = bool(query.explain)
        bound = without_pivot_values(self._bind(query, namespace, values))
        if spent := parameters(text) - parameters(bound):
            params = {name: value for name, value in values.items() if name not in spent} or None
        return self._with_plain_names(self._connection.sql(bound, params=params))

    def _with_plain_names(self, relation: "DuckDBPyRelation") -> "DuckDBPyRelation":
        """A subquery with no alias is named by its text, which would change with each commit."""
        names = relation.columns
        for name, parts in self._defined.items():
            plain = ".".join(parts)
            names = [
                each.replace(f"{quoted(name)} AS {parts[-1]}", plain).replace(quoted(name), plain)
                for each in names
            ]
        columns = (f"#{position} AS {quoted(name)}" for position, name in enumerate(names, 1))
        return relation if names == relation.columns else relation.project(", ".join(columns))

    def _listing(self, default: Identifier, asked: str, named: Identifier) -> str:
        above = named or (default if asked == "tables" else ())
        above = self._names.namespace(above) if above else ()
        if asked == "namespaces":
            return _values(["namespace"], [[".".join(each)] for each in self._names.below(above)])
        found = self._names.within([above] if above else self._names.below(()))
        return _values(["namespace", "name"], [[".".join(each[:-1]), each[-1]] for each in found])

    def _bind(self, query: Query, namespace: Identifier, values: dict[str, Any] | None) -> str:
        """The text as DuckDB can run it. A view's has no `values`, and only the catalog's names."""

        def stand_in(parts: Identifier, at: At | None) -> str | None:
            found = self._names.find(parts, namespace)
            if isinstance(found, Table):
                return quoted(self._define_table(found, at, values or {}))
            if found is not None:
                if at is not None:
                    raise UnsupportedError(f"{title(found)} is a view: only a table takes AT")
                return quoted(self._view(found))
            if values is None or not self._is_duckdbs(parts):
                whole = ".".join((*namespace, *parts) if len(parts) == 1 else parts)
                hint = "" if "." in whole else ": give its namespace too"
                raise NoSuchTableError(f"there is no table or view {whole}{hint}")
            return None

        _load_spatial(self._connection, query.functions)
        return query.rewritten(stand_in)

    def _is_duckdbs(self, parts: Identifier) -> bool:
        """Whether it is a table of the connection, or a file."""
        try:
            self._connection.sql(f"FROM {'.'.join(map(quoted, parts))}")
        except (duckdb.CatalogException, duckdb.BinderException):
            return False
        return True

    def _evaluate(self, values: dict[str, Any], expression: str) -> Any:
        text = f"SELECT ({expression})"
        if Query(self._connection, text).tables:
            raise UnsupportedError("AT cannot read a table: give it a constant or a parameter")
        used = {name: values[name] for name in parameters(text) & values.keys()}
        return self._connection.sql(text, params=used or None).fetchall()[0][0]

    def _define_table(self, table: Table, at: At | None, values: dict[str, Any]) -> str:
        scan = table.scan() if at is None else scan_at(table, at, partial(self._evaluate, values))
        state = (table.metadata_location, str(table.schema()), scan.snapshot_id, scan.ref)
        name = _temporary_name(table.name(), repr(state))
        if name not in self._defined:
            self._defined[name] = table.name()
            self.tables.append(table)
            scan.to_duckdb(name, self._connection)
        return name

    def _view(self, view: View) -> str:
        if view.name() not in self._views:
            self._views[view.name()] = None
            self._views[view.name()] = self._define_view(view)
        if (name := self._views[view.name()]) is None:
            raise ValidationError(f"the view {title(view)} is defined by way of itself")
        return name

    def _define_view(self, view: View) -> str:
        stored = text_of(view, self._catalog.name, self._dialects).removeprefix("\ufeff")
        try:
            query = Query(self._connection, stored)
            check_reach(view, query)
            text = self._bind(query, view.current_version().default_namespace, None)
            # A name that the edit had missed could be a file's.
            for table in Query(self._connection, text).tables:
                if len(table.parts) > 1 or table.parts[0] not in self._defined:
                    raise UnsupportedError(f"the view {title(view)} names {table.parts[-1]} oddly")
            columns = columns_of(view, self._connection.sql(text).columns, query.has_star)
        except duckdb.Error as error:
            raise ValidationError(f"the view {title(view)} cannot run: {error}") from error
        name = _temporary_name(view.name(), f"{columns} {text}")
        inner = quoted(f"{name} query")
        self._connection.execute(f"CREATE OR REPLACE TEMP VIEW {inner} AS {text}")
        self._connection.execute(
            f"CREATE OR REPLACE TEMP VIEW {quoted(name)} AS SELECT {columns} FROM {inner}"
        )
        self._defined[name] = view.name()
        return name


def run(
    catalog: "Catalog",
    query: str,
    params: Params,
    namespace: Identifier,
    dialects: Sequence[str],
    connection: "DuckDBPyConnection | None",
) -> "DuckDBPyRelation":
    """See `Catalog.sql`."""
    if connection is None:
        connection = _database(os.getpid()).cursor()
        # Otherwise an unknown name is looked for among this module's variables.
        connection.execute("SET python_enable_replacements = false")
    return Binder(catalog, connection, dialects).relation(query, namespace, params)

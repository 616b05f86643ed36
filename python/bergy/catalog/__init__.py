"""Catalogs. docs/configuration.md says where their settings come from."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, Unpack

from bergy import _core
from bergy._settings import warn_of_unknown
from bergy.exceptions import (
    MissingNamespaceError,
    NamespaceAlreadyExistsError,
    TableAlreadyExistsError,
    UnsupportedError,
)
from bergy.lake import Lake
from bergy.partitioning import UNPARTITIONED_PARTITION_SPEC, PartitionSpec
from bergy.schema import Schema, schema_json
from bergy.server import Client, Server, ServerOptions, rights_of
from bergy.table import CreateTableTransaction, Table, Transaction
from bergy.table.cleanup import CleanupOptions, CleanupReport, cleanup_arguments
from bergy.table.rounds import MaintenanceReport, maintain_arguments
from bergy.table.sorting import UNSORTED_SORT_ORDER, SortOrder
from bergy.table.transaction import commit_all
from bergy.typedef import EMPTY_DICT, Identifier, Location, Properties, as_properties, as_tuple
from bergy.view import View, view_definition
from bergy.view.metadata import ViewVersion

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

__all__ = ["Catalog", "PropertiesUpdateSummary", "load_catalog"]

Name = str | Identifier


class PropertiesUpdateSummary(NamedTuple):
    removed: list[str]
    updated: list[str]
    missing: list[str]


def _path(location: Location | None) -> str | None:
    return None if location is None else os.fspath(location)


def _settings(properties: Properties) -> dict[str, str]:
    return as_properties({key: value for key, value in properties.items() if value is not None})


def _definition(
    schema: Any,
    location: Location | None,
    partition_spec: PartitionSpec | str,
    sort_order: SortOrder | str,
    properties: Properties,
    cluster_by: str | None,
    keep_ids: bool,
) -> tuple[str, str, str, str | None, dict[str, str], int, str | None, bool]:
    settings = as_properties(properties)
    warn_of_unknown(settings, stacklevel=3, of_table=True)
    version = int(settings.pop("format-version", 0))
    spec, order = (
        given if isinstance(given, str) else given.model_dump_json()
        for given in (partition_spec, sort_order)
    )
    if isinstance(schema, Schema) and not keep_ids:
        layout = (*getattr(partition_spec, "fields", ()), *getattr(sort_order, "fields", ()))
        schema = schema._with_distinct_ids(field.source_id for field in layout)
    columns = schema_json(schema, version)
    return columns, spec, order, _path(location), settings, version, cluster_by, keep_ids


class _ByType(type):
    """`load_catalog` gives a plain Catalog, which yet counts as a RestCatalog if it is one."""

    def __instancecheck__(cls, instance: Any) -> bool:
        if type(instance) is Catalog and (kind := vars(cls).get("_type")):
            return _core.catalog_has_type(instance._handle, kind)
        return super().__instancecheck__(instance)


class Catalog(metaclass=_ByType):
    """Threads may share a catalog, and a forked child may go on using it.

    Unlike `load_catalog`, the constructor reads neither the environment nor any file.
    """

    _type: ClassVar[str | None] = None

    def __init__(self, name: str, **properties: Any) -> None:
        self._attach(
            _core.catalog_open(
                name, _settings({"type": self._type, **properties}), None, None, True
            )
        )

    def _attach(self, handle: "_core.Handle") -> Self:
        self._handle = handle
        self.name, self.properties = _core.catalog_describe(handle)
        warn_of_unknown(self.properties, stacklevel=3)
        return self

    @property
    def lake(self) -> Lake:
        """Managed, external and federated tables."""
        return Lake(self)

    @staticmethod
    def identifier_to_tuple(identifier: Name) -> Identifier:
        """Splits at dots. A part in double quotes or backticks may hold anything."""
        return (
            _core.identifier_parse(identifier) if isinstance(identifier, str) else tuple(identifier)
        )

    @staticmethod
    def table_name_from(identifier: Name) -> str:
        """The last part of a name."""
        return _parts(identifier)[-1]

    @staticmethod
    def namespace_from(identifier: Name) -> Identifier:
        """All parts of a name but the last."""
        return _parts(identifier)[:-1]

    @staticmethod
    def namespace_to_string(identifier: Name) -> str:
        """Joins the parts with dots."""
        return ".".join(_namespace(identifier))

    def create_tables(self) -> None:
        """Has nothing to do: a SQL catalog makes its own tables when it needs them."""

    def destroy_tables(self) -> None:
        """Drops every table, view and namespace of a SQL or in-memory catalog, and no file."""
        if not self._is_sql():
            raise UnsupportedError("only a SQL or in-memory catalog can be emptied in one call")
        self._empty(())

    def _is_sql(self) -> bool:
        return any(_core.catalog_has_type(self._handle, kind) for kind in ("sql", "memory"))

    def _empty(self, parent: Identifier) -> None:
        for namespace in self.list_namespaces(parent):
            for table in self.list_tables(namespace):
                self.drop_table(table)
            for view in self.list_views(namespace):
                self.drop_view(view)
            self._empty(namespace)
            # A namespace that only stood for those within it has gone with them.
            if self.namespace_exists(namespace):
                self.drop_namespace(namespace)

    def create_namespace(self, namespace: Name, properties: Properties = EMPTY_DICT) -> None:
        """Raises `NamespaceAlreadyExistsError` if there is one of that name."""
        _core.create_namespace(self._handle, _namespace(namespace), as_properties(properties))

    def create_namespace_if_not_exists(
        self, namespace: Name, properties: Properties = EMPTY_DICT
    ) -> None:
        """Leaves a namespace that is there as it is, with its own properties."""
        with suppress(NamespaceAlreadyExistsError):
            self.create_namespace(namespace, properties)

    def drop_namespace(self, namespace: Name) -> None:
        """Raises `NamespaceNotEmptyError` if anything is in it."""
        _core.drop_namespace(self._handle, _parts(namespace))

    def namespace_exists(self, namespace: Name) -> bool:
        """Whether the catalog has this namespace."""
        return _core.namespace_exists(self._handle, _parts(namespace))

    def list_namespaces(self, namespace: Name = ()) -> list[Identifier]:
        """The namespaces directly within `namespace`, by default those at the top."""
        return _core.list_namespaces(self._handle, _parts(namespace))

    def load_namespace_properties(self, namespace: Name) -> dict[str, str]:
        """Raises `NoSuchNamespaceError` if there is no such namespace.

        A SQL catalog stores `exists=true` for one that has no other. PyIceberg and Java show that.
        """
        found = _core.namespace_properties(self._handle, _parts(namespace))
        return {"exists": "true"} if not found and self._is_sql() else found

    def update_namespace_properties(
        self,
        namespace: Name,
        removals: Iterable[str] | None = None,
        updates: Properties = EMPTY_DICT,
    ) -> PropertiesUpdateSummary:
        """Sets and removes properties, and tells which of the removals were not there."""
        before = _core.namespace_properties(self._handle, _parts(namespace))
        keys, values = as_tuple(removals or ()), as_properties(updates)
        _core.update_namespace(self._handle, _parts(namespace), values, keys)
        removed = [key for key in keys if key in before]
        return PropertiesUpdateSummary(
            removed, list(values), [key for key in keys if key not in before]
        )

    def create_table(
        self,
        identifier: Name,
        schema: Any,
        location: Location | None = None,
        partition_spec: PartitionSpec | str = UNPARTITIONED_PARTITION_SPEC,
        sort_order: SortOrder | str = UNSORTED_SORT_ORDER,
        properties: Properties = EMPTY_DICT,
        *,
        cluster_by: str | None = None,
        keep_field_ids: bool = False,
    ) -> Table:
        """`schema` is a Schema, an Arrow schema, a frame, or text such as "id long not null".

        The spec and the order may be text too: "day(ts), bucket(16, id)" and "a, b desc".
        `cluster_by` names a column of shapes, to keep rows that are near together.
        `keep_field_ids` keeps the schema's own, so that files which have them can be added.
        """
        definition = _definition(
            schema, location, partition_spec, sort_order, properties, cluster_by, keep_field_ids
        )
        return Table(_core.create_table(self._handle, _new_name(identifier), definition), self)

    def create_table_transaction(
        self,
        identifier: Name,
        schema: Any,
        location: Location | None = None,
        partition_spec: PartitionSpec | str = UNPARTITIONED_PARTITION_SPEC,
        sort_order: SortOrder | str = UNSORTED_SORT_ORDER,
        properties: Properties = EMPTY_DICT,
        *,
        cluster_by: str | None = None,
        keep_field_ids: bool = False,
    ) -> CreateTableTransaction:
        """As `create_table`, but the table appears only at the commit, with the steps' rows."""
        definition = _definition(
            schema, location, partition_spec, sort_order, properties, cluster_by, keep_field_ids
        )
        handle = _core.transaction_create(self._handle, _new_name(identifier), definition)
        return CreateTableTransaction(Table(_core.transaction_table(handle), self), handle)

    def create_table_if_not_exists(
        self, identifier: Name, *arguments: Any, **options: Any
    ) -> Table:
        """Takes the arguments of `create_table`."""
        try:
            return self.create_table(identifier, *arguments, **options)
        except TableAlreadyExistsError:
            return self.load_table(identifier)

    def load_table(self, identifier: Name) -> Table:
        """The table as it is now. Raises `NoSuchTableError` if there is none."""
        return Table(_core.load_table(self._handle, _parts(identifier)), self)

    def register_table(
        self, identifier: Name, metadata_location: Location, overwrite: bool = False
    ) -> Table:
        """Names an existing metadata file, or the current one of a table's folder."""
        if overwrite and self.table_exists(identifier):
            raise UnsupportedError("a table cannot be registered over another: drop that first")
        handle = _core.register_table(
            self._handle, _parts(identifier), os.fspath(metadata_location)
        )
        return Table(handle, self)

    def relocate(self, *, dry_run: bool = False) -> list[Identifier]:
        """Relocates every copied or moved table, and names them. It tries all before it raises."""
        return _core.catalog_relocate(self._handle, dry_run)

    def maintain(
        self, *names: Name, dry_run: bool = False, time_limit: timedelta | float | None = None
    ) -> list[MaintenanceReport]:
        """Does what is due in these tables and namespaces, or with no name in every table.

        A table's failure is not raised: it is the `outcome` of its report.
        """
        parts = [_parts(name) for name in names]
        if () in parts:
            raise ValueError("a name is empty: give none at all for the whole catalog")
        reports = _core.catalog_maintain(
            self._handle, parts, maintain_arguments(dry_run, time_limit)
        )
        return sorted(map(MaintenanceReport._from_native, reports), key=lambda each: each.table)

    def sql(
        self,
        query: str,
        params: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        namespace: Name = (),
        dialects: Iterable[str] = (),
        connection: "DuckDBPyConnection | None" = None,
    ) -> "DuckDBPyRelation":
        """A DuckDB query over tables and views by their names, each as it is at this call.

        `params` fill its `?` or `$name`. A name of one part is in `namespace`. `dialects` are
        those, besides "duckdb", in which a view may be written. `connection` brings your own
        settings, extensions and tables. See docs/sql.md.
        """
        from bergy._sql.run import run

        return run(self, query, params, _parts(namespace), as_tuple(dialects), connection)

    def serve(self, listen: str = "127.0.0.1:0", **options: Unpack[ServerOptions]) -> Server:
        """Starts a REST catalog server for this catalog, by default on a free port of loopback."""
        return Server(self._handle, listen, options)

    def add_client(
        self,
        name: str,
        *,
        read: Name | list[Name] | None = None,
        write: Name | list[Name] | None = None,
        admin: Name | list[Name] | None = None,
    ) -> str:
        """Makes a client of this catalog's servers, and gives its secret, which is not stored.

        Each right is in a namespace, or in a list of them. `"*"` is the whole catalog.
        """
        return _core.add_client(self._handle, name, rights_of(read, write, admin))

    def revoke_client(self, name: str) -> None:
        """When this returns, no server takes the client's secret or its tokens."""
        _core.revoke_client(self._handle, name)

    def list_clients(self) -> list[Client]:
        """The clients of this catalog's servers, in the order of their names."""
        return [Client._from_native(client) for client in _core.list_clients(self._handle)]

    def table_exists(self, identifier: Name) -> bool:
        """Whether the catalog has a table of this name."""
        return _core.table_exists(self._handle, _parts(identifier))

    def list_tables(self, namespace: Name) -> list[Identifier]:
        """The full names of the tables directly within the namespace."""
        return _core.list_tables(self._handle, _parts(namespace))

    def rename_table(self, from_identifier: Name, to_identifier: Name) -> Table:
        """Gives the table under its new name. No file is moved."""
        _core.rename_table(self._handle, _parts(from_identifier), _parts(to_identifier))
        return self.load_table(to_identifier)

    def drop_table(self, identifier: Name) -> None:
        """Forgets the table, and deletes no file."""
        _core.drop_table(self._handle, _parts(identifier))

    def purge_table(self, identifier: Name, **options: Unpack[CleanupOptions]) -> CleanupReport:
        """Drops the table, and deletes the files that are surely its own."""
        table = self.load_table(identifier).metadata._handle
        return CleanupReport(*_core.purge_table(table, cleanup_arguments(options)))

    def commit_table(
        self,
        table: Table,
        requirements: Iterable[Mapping[str, Any]],
        updates: Iterable[Mapping[str, Any]],
    ) -> Table:
        """Commits the REST catalog spec's JSON, with no retry, and gives the table after it."""
        texts = json.dumps(list(requirements)), json.dumps(list(updates))
        return Table(_core.table_commit(table.metadata._handle, *texts), self)

    def commit_transactions(self, transactions: Iterable[Transaction]) -> list[Table]:
        """Commits transactions on several tables, all or none. SQL and REST catalogs can."""
        pending = list(transactions)
        handles = [each._begin() for each in pending]
        commit_all(pending, lambda: _core.transaction_commit_all(handles))
        return [each._table for each in pending]

    def create_view(
        self,
        identifier: Name,
        schema: Any,
        view_version: ViewVersion,
        location: Location | None = None,
        properties: Properties = EMPTY_DICT,
    ) -> View:
        """Makes a view whose first version is `view_version`. `schema` is as for a table."""
        definition = view_definition(schema, view_version, location, properties)
        return View._of(_core.create_view(self._handle, _parts(identifier), definition))

    def load_view(self, identifier: Name) -> View:
        """The view as it is now. Raises `NoSuchViewError` if there is none."""
        return View._of(_core.load_view(self._handle, _parts(identifier)))

    def register_view(self, identifier: Name, metadata_location: Location) -> View:
        """Names an existing metadata file of a view."""
        return View._of(
            _core.register_view(self._handle, _parts(identifier), os.fspath(metadata_location))
        )

    def view_exists(self, identifier: Name) -> bool:
        """Whether the catalog has a view of this name."""
        return _core.view_exists(self._handle, _parts(identifier))

    def list_views(self, namespace: Name) -> list[Identifier]:
        """The full names of the views directly within the namespace."""
        return _core.list_views(self._handle, _parts(namespace))

    def rename_view(self, from_identifier: Name, to_identifier: Name) -> View:
        """Gives the view under its new name."""
        _core.rename_view(self._handle, _parts(from_identifier), _parts(to_identifier))
        return self.load_view(to_identifier)

    def drop_view(self, identifier: Name) -> None:
        """Removes the view's name from the catalog."""
        _core.drop_view(self._handle, _parts(identifier))

    def __reduce__(self) -> tuple[Any, ...]:
        """The pickle holds the catalog's properties, secrets included."""
        if self.properties.get("type") in (
            "memory",
            "in-memory",
        ) or ":memory:" in self.properties.get("uri", ""):
            raise TypeError("a catalog in memory cannot be pickled: no other process can reach it")
        return _reconnect, (type(self), self.name, self.properties)

    def close(self) -> None:
        """Connections close by themselves, when the catalog and its tables are all gone."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


_parts = Catalog.identifier_to_tuple


def _namespace(name: Name) -> Identifier:
    if not "".join(name).strip():
        raise MissingNamespaceError("the name is empty")
    return _parts(name)


def _new_name(identifier: Name) -> Identifier:
    if len(parts := _parts(identifier)) == 1:
        raise MissingNamespaceError(f"a table needs a namespace, as in 'default.{parts[0]}'")
    return parts


def _reconnect(kind: type[Catalog], name: str, properties: dict[str, str]) -> Catalog:
    return object.__new__(kind)._attach(_core.catalog_open(name, properties, None, None, True))


def load_catalog(
    name: str | None = None,
    *,
    config_file: Location | None = None,
    local: Location | None = None,
    **properties: Any,
) -> Catalog:
    """Connects. With nothing configured, this is the embedded catalog in the current folder.

    `config_file` is read before the usual files. `local` selects the embedded catalog in that
    folder, and ignores all configuration.
    """
    handle = _core.catalog_open(
        name, _settings(properties), _path(config_file), _path(local), False
    )
    return object.__new__(Catalog)._attach(handle)

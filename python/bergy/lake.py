"""Managed, external and federated tables: `catalog.lake`. See docs/lake.md."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from bergy import _core
from bergy.schema import schema_json
from bergy.table import Table
from bergy.typedef import EMPTY_DICT, Identifier, Location, Properties, as_properties

if TYPE_CHECKING:
    from bergy.catalog import Catalog

__all__ = ["Kind", "Lake", "LakeDescription"]

Kind = Literal["managed", "external", "federated"]

# In the order of bergy_lake_kind, which counts from 1.
_KINDS: tuple[Kind, ...] = ("managed", "external", "federated")


class LakeDescription(NamedTuple):
    """A table's definition. `remote` is the table that a federated one stands for."""

    kind: Kind
    columns: dict[str, str]
    """Each column's SQL type."""
    format_properties: dict[str, str]
    remote: Identifier | None


def _columns(names: str | Sequence[str] | None) -> str | None:
    if names is None or isinstance(names, str):
        return names
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names) or None


class Lake:
    """What it defines is then loaded with `load_table`, like any other table."""

    def __init__(self, catalog: "Catalog") -> None:
        self._catalog = catalog

    def _target(self, identifier: str | Identifier) -> tuple["_core.Handle", Identifier]:
        return self._catalog._handle, self._catalog.identifier_to_tuple(identifier)

    def create(
        self,
        identifier: str | Identifier,
        schema: Any = None,
        *,
        kind: Kind = "managed",
        format_properties: Properties = EMPTY_DICT,
        remote: str | Identifier = (),
        primary_key: str | Sequence[str] | None = None,
        sort_by: str | None = None,
        distribute_by: str | Sequence[str] | None = None,
        buckets: int | None = None,
        properties: Properties = EMPTY_DICT,
    ) -> Table:
        """`schema` is text such as "id int8 not null, code char(3)", or as for `create_table`."""
        if kind not in _KINDS:
            raise ValueError(f"there is no kind {kind!r}: the kinds are {', '.join(_KINDS)}")
        handle = _core.lake_create(
            *self._target(identifier),
            _KINDS.index(kind) + 1,
            schema if schema is None or isinstance(schema, str) else schema_json(schema),
            as_properties(format_properties),
            self._catalog.identifier_to_tuple(remote),
            _columns(primary_key),
            sort_by,
            _columns(distribute_by),
            buckets,
            as_properties(properties),
        )
        return Table(handle, self._catalog)

    def describe(self, identifier: str | Identifier) -> LakeDescription:
        """The table's kind and definition, with its columns' SQL types."""
        kind, format_properties, remote = _core.lake_describe(*self._target(identifier))
        columns = _core.table_sql_types(_core.load_table(*self._target(identifier)))
        return LakeDescription(_KINDS[kind - 1], dict(columns), format_properties, remote or None)

    def list(self, namespace: str | Identifier) -> dict[Identifier, Kind]:
        """The kind of each such table in the namespace."""
        return {name: _KINDS[kind - 1] for name, kind in _core.lake_list(*self._target(namespace))}

    def refresh(
        self, identifier: str | Identifier, metadata_location: Location | None = None
    ) -> Table:
        """Moves an external table to that version of its source, or else to the latest."""
        location = None if metadata_location is None else os.fspath(metadata_location)
        return Table(_core.lake_refresh(*self._target(identifier), location), self._catalog)

    def drop(self, identifier: str | Identifier) -> None:
        """Deletes a managed table with its data. Of another, removes only the definition."""
        _core.lake_drop(*self._target(identifier))

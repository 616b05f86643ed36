"""Views: named SQL queries that engines share through a catalog. bergy runs none."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self
from uuid import UUID

from bergy import _core
from bergy.exceptions import BergyError, UnsupportedError
from bergy.io import FileIO
from bergy.schema import Schema, schema_json
from bergy.typedef import EMPTY_DICT, Identifier, Location, Properties, as_properties
from bergy.view.metadata import SQLViewRepresentation, ViewHistoryEntry, ViewMetadata, ViewVersion

__all__ = ["View"]


def view_definition(
    schema: Any, version: ViewVersion, location: Location | None, properties: Properties
) -> tuple[Any, ...]:
    return (
        schema_json(schema),
        [(query.dialect, query.sql) for query in version.representations],
        version.default_namespace,
        version.default_catalog,
        as_properties(version.summary),
        as_properties(properties),
        None if location is None else os.fspath(location),
    )


class View:
    """Shows the view as it was loaded, or as its own last change or `refresh()` left it."""

    def __init__(self, identifier: Identifier, metadata: ViewMetadata) -> None:
        """Makes a view that is in no catalog and no file, and so can only be looked at."""
        self._stored: _core.Handle | None = None
        self._identifier, self.metadata = tuple(identifier), metadata
        self.metadata_location: str | None = None

    @classmethod
    def _of(cls, handle: "_core.Handle") -> Self:
        return object.__new__(cls)._show(handle)

    @property
    def _handle(self) -> "_core.Handle":
        if self._stored is None:
            raise UnsupportedError("this view is in no catalog: take it from `load_view`")
        return self._stored

    def _show(self, handle: "_core.Handle") -> Self:
        self._stored = handle
        self._identifier, self.metadata_location, text = _core.view_describe(handle)
        self.metadata = ViewMetadata.model_validate_json(text)
        return self

    def _commit(self, change: Callable[..., "_core.Handle"], *arguments: Any) -> Self:
        """An interrupt may come after the change has landed, and must not hide it."""
        try:
            return self._show(change(self._handle, *arguments))
        except BergyError:
            raise
        except BaseException:
            with suppress(BergyError):
                self.refresh()
            raise

    @classmethod
    def from_metadata(
        cls, metadata_location: Location, properties: Properties = EMPTY_DICT
    ) -> Self:
        """Opens a read-only view without a catalog."""
        return cls._of(_core.view_open(FileIO(properties)._handle, os.fspath(metadata_location)))

    def name(self) -> Identifier:
        """The parts of its name in the catalog."""
        return self._identifier

    def uuid(self) -> UUID:
        """The view's UUID, which a rename keeps."""
        return UUID(self.metadata.view_uuid)

    def location(self) -> str:
        """The folder of the view's metadata."""
        return self.metadata.location

    @property
    def properties(self) -> dict[str, str]:
        """The view's properties. Change them with `set_properties`."""
        return self.metadata.properties

    def schema(self) -> Schema:
        """The columns of the current version."""
        return self.schemas()[self.current_version().schema_id]

    def schemas(self) -> dict[int, Schema]:
        """Every schema that the view keeps, by id."""
        return {schema.schema_id: schema for schema in self.metadata.schemas}

    @property
    def versions(self) -> list[ViewVersion]:
        """Every version that is kept."""
        return self.metadata.versions

    def version(self, version_id: int) -> ViewVersion | None:
        """The version with this id, if it is kept."""
        return next((one for one in self.versions if one.version_id == version_id), None)

    def current_version(self) -> ViewVersion:
        """The version that queries use."""
        return next(
            one for one in self.versions if one.version_id == self.metadata.current_version_id
        )

    def history(self) -> list[ViewHistoryEntry]:
        """The versions that have been current, oldest first."""
        return self.metadata.version_log

    def sql_for(self, dialect: str) -> SQLViewRepresentation | None:
        """The current version's query in this dialect, if it has one."""
        queries = self.current_version().representations
        return next((one for one in queries if one.dialect.lower() == dialect.lower()), None)

    def refresh(self) -> Self:
        """Moves this object to the view as it is now."""
        return self._show(_core.view_refresh(self._handle))

    def replace(
        self,
        schema: Any,
        view_version: ViewVersion,
        location: Location | None = None,
        properties: Properties = EMPTY_DICT,
    ) -> Self:
        """Commits a new version, which must keep every dialect."""
        definition = view_definition(schema, view_version, location, properties)
        return self._commit(_core.view_replace, definition)

    def set_current_version(self, version_id: int) -> Self:
        """Commits a return to a version that is kept."""
        return self._commit(_core.view_set_version, version_id)

    def set_properties(self, properties: Properties = EMPTY_DICT, **kwargs: Any) -> Self:
        """Commits properties, from a mapping or from keywords."""
        updates = as_properties({**properties, **kwargs})
        return self._commit(_core.view_update_properties, updates, ())

    def remove_properties(self, *removals: str) -> Self:
        """Commits the removal of these properties."""
        return self._commit(_core.view_update_properties, {}, removals)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and (self.name(), self.metadata) == (
            other.name(),
            other.metadata,
        )

    def __repr__(self) -> str:
        return f"View({'.'.join(self._identifier) or self.metadata_location!r})"

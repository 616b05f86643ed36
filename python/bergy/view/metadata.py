"""What a view's metadata file holds."""

from collections.abc import Iterable, Mapping
from typing import Any

from bergy._model import Model
from bergy.schema import Schema
from bergy.typedef import EMPTY_DICT, Identifier

__all__ = ["SQLViewRepresentation", "ViewHistoryEntry", "ViewMetadata", "ViewVersion"]


class SQLViewRepresentation(Model):
    """A view's query in one engine's dialect."""

    type: str
    sql: str
    dialect: str

    def __init__(self, sql: str, dialect: str, type: str = "sql") -> None:
        self._set(type=type, sql=sql, dialect=dialect)


class ViewVersion(Model):
    """For a new version, the ids and the time are the catalog's to choose."""

    version_id: int
    schema_id: int
    timestamp_ms: int
    summary: dict[str, str]
    representations: tuple[SQLViewRepresentation, ...]
    default_catalog: str | None
    default_namespace: Identifier

    def __init__(
        self,
        *,
        representations: Iterable[SQLViewRepresentation | Mapping[str, Any]],
        default_namespace: Iterable[str] = (),
        default_catalog: str | None = None,
        summary: Mapping[str, str] = EMPTY_DICT,
        version_id: int = 1,
        schema_id: int = 0,
        timestamp_ms: int = 0,
    ) -> None:
        queries = (
            given
            if isinstance(given, SQLViewRepresentation)
            else SQLViewRepresentation.model_validate(given)
            for given in representations
            if isinstance(given, SQLViewRepresentation) or given.get("type", "sql") == "sql"
        )
        self._set(version_id=version_id, schema_id=schema_id, timestamp_ms=timestamp_ms)
        self._set(summary=dict(summary), representations=tuple(queries))
        self._set(default_catalog=default_catalog, default_namespace=tuple(default_namespace))


class ViewHistoryEntry(Model):
    """When a version became the current one."""

    timestamp_ms: int
    version_id: int

    def __init__(self, timestamp_ms: int, version_id: int) -> None:
        self._set(timestamp_ms=timestamp_ms, version_id=version_id)


class ViewMetadata(Model):
    """A view at one moment."""

    view_uuid: str
    format_version: int
    location: str
    schemas: list[Schema]
    current_version_id: int
    versions: list[ViewVersion]
    version_log: list[ViewHistoryEntry]
    properties: dict[str, str]

    def __init__(
        self,
        view_uuid: str,
        format_version: int,
        location: str,
        schemas: Iterable[Any],
        current_version_id: int,
        versions: Iterable[Any],
        version_log: Iterable[Any],
        properties: Mapping[str, str] = EMPTY_DICT,
    ) -> None:
        self._set(
            view_uuid=view_uuid,
            format_version=format_version,
            location=location,
            schemas=list(map(Schema.model_validate, schemas)),
            current_version_id=current_version_id,
            versions=list(map(ViewVersion.model_validate, versions)),
            version_log=list(map(ViewHistoryEntry.model_validate, version_log)),
            properties=dict(properties),
        )

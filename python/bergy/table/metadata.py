"""A table at one moment."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar
from uuid import UUID

from bergy import _core
from bergy.partitioning import PartitionSpec
from bergy.schema import Schema
from bergy.table.refs import SnapshotRef
from bergy.table.snapshots import MetadataLogEntry, Snapshot, SnapshotLogEntry
from bergy.table.sorting import SortOrder

__all__ = ["TableMetadata"]

T = TypeVar("T")


class _Member(Generic[T]):
    """The member of the JSON that has the attribute's name, converted when it is first read."""

    def __init__(self, convert: Callable[[Any], T], absent: Any = None) -> None:
        self.convert = convert
        self.absent = absent

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, metadata: "TableMetadata", owner: type) -> T:
        if metadata is None:
            return self
        value = self.convert(metadata._json.get(self.name.replace("_", "-"), self.absent))
        vars(metadata)[self.name] = value
        return value


def _list_of(convert: Callable[[Any], T]) -> _Member[list[T]]:
    return _Member(lambda items: [convert(item) for item in items], ())


def _optional_id(value: int | None) -> int | None:
    return None if value == -1 else value


class TableMetadata:
    """It never changes. Only what is asked for becomes Python objects, so scans pay nothing."""

    table_uuid = _Member(lambda text: text and UUID(text))
    last_updated_ms = _Member(int)
    last_sequence_number = _Member(int, 0)
    last_column_id = _Member(int)
    last_partition_id = _Member(int, 999)
    next_row_id = _Member(_optional_id)
    current_schema_id = _Member(int, 0)
    default_spec_id = _Member(int, 0)
    default_sort_order_id = _Member(int, 0)
    current_snapshot_id = _Member(_optional_id)
    schemas = _list_of(Schema.model_validate)
    partition_specs = _list_of(PartitionSpec.model_validate)
    sort_orders = _list_of(SortOrder.model_validate)
    snapshots = _list_of(Snapshot.model_validate)
    snapshot_log = _list_of(SnapshotLogEntry.model_validate)
    metadata_log = _list_of(MetadataLogEntry.model_validate)
    statistics = _list_of(dict[str, Any])
    partition_statistics = _list_of(dict[str, Any])
    refs = _Member(lambda refs: {name: SnapshotRef.model_validate(refs[name]) for name in refs}, {})

    def __init__(self, handle: "_core.Handle") -> None:
        described = _core.table_describe(handle)
        self._handle = handle
        self._name: tuple[str, ...] = described["name"]
        self._file: str = described["metadata_location"]
        self.location: str = described["location"]
        self.format_version: int = described["format_version"]
        self.properties: dict[str, str] = described["properties"]

    @cached_property
    def _json(self) -> dict[str, Any]:
        return self.model_dump()

    @cached_property
    def _schema(self) -> Schema:
        return Schema.model_validate_json(_core.table_schema(self._handle))

    @cached_property
    def _snapshots_by_id(self) -> dict[int | None, Snapshot]:
        return {snapshot.snapshot_id: snapshot for snapshot in self.snapshots}

    def schema(self) -> Schema:
        return self._schema

    def schema_by_id(self, schema_id: int | None) -> Schema | None:
        return next((schema for schema in self.schemas if schema.schema_id == schema_id), None)

    def spec(self) -> PartitionSpec:
        return self.specs()[self.default_spec_id]

    def specs(self) -> dict[int, PartitionSpec]:
        return {spec.spec_id: spec for spec in self.partition_specs}

    def sort_order(self) -> SortOrder:
        return self.sort_order_by_id(self.default_sort_order_id) or SortOrder(order_id=0)

    def sort_order_by_id(self, sort_order_id: int) -> SortOrder | None:
        return next((order for order in self.sort_orders if order.order_id == sort_order_id), None)

    def current_snapshot(self) -> Snapshot | None:
        return self.snapshot_by_id(self.current_snapshot_id)

    def snapshot_by_id(self, snapshot_id: int | None) -> Snapshot | None:
        return self._snapshots_by_id.get(snapshot_id)

    def snapshot_by_name(self, name: str) -> Snapshot | None:
        return self.snapshot_by_id(self.refs[name].snapshot_id) if name in self.refs else None

    def snapshot_as_of_timestamp(
        self, timestamp_ms: int, inclusive: bool = True
    ) -> Snapshot | None:
        """The snapshot that was current then."""
        for entry in reversed(self.snapshot_log):
            if entry.timestamp_ms < timestamp_ms + inclusive:
                return self.snapshot_by_id(entry.snapshot_id)
        return None

    def model_dump_json(self, indent: int | None = None) -> str:
        """The table spec's JSON."""
        text = _core.table_metadata_json(self._handle)
        return text if indent is None else json.dumps(json.loads(text), indent=indent)

    def model_dump(self) -> dict[str, Any]:
        return dict(json.loads(self.model_dump_json()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableMetadata) and self._json == other._json

    def __repr__(self) -> str:
        return f"TableMetadata({self._file or self.location!r})"

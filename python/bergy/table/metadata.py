"""A table at one moment."""

import json
from functools import cached_property
from itertools import starmap
from typing import Any, Self
from uuid import UUID

from bergy import _core
from bergy._mapping import NameMapping
from bergy.io import FileIO
from bergy.partitioning import PartitionField, PartitionSpec
from bergy.schema import Schema
from bergy.table.properties import TableProperties
from bergy.table.refs import SnapshotRef
from bergy.table.snapshots import MetadataLogEntry, Snapshot, SnapshotLogEntry, Snapshots
from bergy.table.sorting import SortField, SortOrder
from bergy.table.statistics_files import PartitionStatisticsFile, StatisticsFile

__all__ = ["INITIAL_SPEC_ID", "TableMetadata"]

INITIAL_SPEC_ID = 0


class TableMetadata:
    """It never changes. Only the lists that are asked for become Python objects."""

    location: str
    format_version: int
    properties: dict[str, str]
    last_updated_ms: int
    last_sequence_number: int
    last_column_id: int
    last_partition_id: int
    next_row_id: int | None
    current_schema_id: int
    default_spec_id: int
    default_sort_order_id: int
    current_snapshot_id: int | None
    _name: tuple[str, ...]
    _file: str
    _uuid: str | None
    _is_unpickled = False

    def __init__(self, handle: "_core.Handle") -> None:
        self._handle = handle
        self._snapshots_by_id: dict[int | None, Snapshot] = {}
        vars(self).update(_core.table_describe(handle))

    def _list(self, name: str) -> list["_core._Parts"]:
        return _core.table_list(self._handle, name)

    def _snapshot(self, parts: "_core._Parts") -> Snapshot:
        snapshot = Snapshot(*parts)
        snapshot._set(_table=None if self._is_unpickled else self._handle)
        return snapshot

    @cached_property
    def table_uuid(self) -> UUID | None:
        """None for a format 1 table that has none."""
        return UUID(self._uuid) if self._uuid else None

    @cached_property
    def schemas(self) -> list[Schema]:
        """Every schema that is kept."""
        return list(map(Schema._from_native, self._list("schemas")))

    @cached_property
    def partition_specs(self) -> list[PartitionSpec]:
        """Every partition spec that is kept."""
        return [
            PartitionSpec(*starmap(PartitionField, fields), spec_id=spec_id)
            for spec_id, fields in self._list("partition-specs")
        ]

    @cached_property
    def sort_orders(self) -> list[SortOrder]:
        """Every sort order that is kept."""
        return [
            SortOrder(*starmap(SortField, fields), order_id=order_id)
            for order_id, fields in self._list("sort-orders")
        ]

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        """Every snapshot that is kept, oldest first."""
        known = self._snapshots_by_id
        listed = self._list("snapshots")
        return Snapshots(known.setdefault(parts[0], self._snapshot(parts)) for parts in listed)

    @cached_property
    def snapshot_log(self) -> list[SnapshotLogEntry]:
        """The snapshots that have been current, oldest first."""
        return list(starmap(SnapshotLogEntry, self._list("snapshot-log")))

    @cached_property
    def metadata_log(self) -> list[MetadataLogEntry]:
        """The earlier metadata files, oldest first."""
        return list(starmap(MetadataLogEntry, self._list("metadata-log")))

    @cached_property
    def refs(self) -> dict[str, SnapshotRef]:
        """The branches and tags, by name."""
        return {name: SnapshotRef(*parts) for name, parts in self._list("refs")}

    @property
    def statistics(self) -> list[StatisticsFile]:
        """The statistics files of the snapshots that have one."""
        return list(map(StatisticsFile.model_validate, self._json["statistics"]))

    @property
    def partition_statistics(self) -> list[PartitionStatisticsFile]:
        """The files of statistics on partitions."""
        files = self._json["partition-statistics"]
        return list(map(PartitionStatisticsFile.model_validate, files))

    def name_mapping(self) -> NameMapping | None:
        """The mapping for files without field ids, if the table has one."""
        text = self.properties.get(TableProperties.DEFAULT_NAME_MAPPING)
        return NameMapping.model_validate_json(text) if text else None

    @cached_property
    def _json(self) -> dict[str, Any]:
        return self.model_dump()

    @cached_property
    def _schema(self) -> Schema:
        return Schema._from_native(_core.table_schema(self._handle))

    def schema(self) -> Schema:
        """The current schema."""
        return self._schema

    def schema_by_id(self, schema_id: int | None) -> Schema | None:
        """The schema with this id, if it is kept."""
        return next((schema for schema in self.schemas if schema.schema_id == schema_id), None)

    def spec(self) -> PartitionSpec:
        """The partition spec of new files."""
        return self.specs()[self.default_spec_id]

    def specs(self) -> dict[int, PartitionSpec]:
        """Every partition spec that is kept, by id."""
        return {spec.spec_id: spec for spec in self.partition_specs}

    def sort_order(self) -> SortOrder:
        """The order that new files are sorted by."""
        return self.sort_order_by_id(self.default_sort_order_id) or SortOrder(order_id=0)

    def sort_order_by_id(self, sort_order_id: int) -> SortOrder | None:
        """The sort order with this id, if it is kept."""
        return next((order for order in self.sort_orders if order.order_id == sort_order_id), None)

    def current_snapshot(self) -> Snapshot | None:
        """The head of `main`, or None if the table has never had rows."""
        return self.snapshot_by_id(self.current_snapshot_id)

    def snapshot_by_id(self, snapshot_id: int | None) -> Snapshot | None:
        """The snapshot with this id, if it is kept."""
        known = self._snapshots_by_id
        if snapshot_id is not None and snapshot_id not in known:
            if parts := _core.table_find_snapshot(self._handle, snapshot_id):
                known[snapshot_id] = self._snapshot(parts)
        return known.get(snapshot_id)

    def _id_of(self, snapshot: int | str) -> int:
        """The id that stands for a snapshot's id, a branch or a tag."""
        if isinstance(snapshot, str):
            snapshot = _core.resolve_snapshot(self._handle, snapshot)
        # The library takes these ids for "none", with which it would use the latest rows.
        if snapshot in (0, -1):
            raise ValueError(f"the table has no snapshot {snapshot}")
        return snapshot

    def snapshot_by_name(self, name: str) -> Snapshot | None:
        """The snapshot that a branch or tag is at, if there is one of that name."""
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
        """The table spec's JSON, as Python values."""
        return dict(json.loads(self.model_dump_json()))

    @classmethod
    def _load(cls, text: str, described: dict[str, Any]) -> Self:
        storage, location = FileIO()._handle, "memory://pickled.metadata.json"
        _core.io_replace(storage, location, bytearray(text.encode()))
        metadata = cls(_core.table_open(storage, location))
        vars(metadata).update(described, _is_unpickled=True)
        return metadata

    def __reduce__(self) -> tuple[Any, ...]:
        """The pickle holds no secret, and so no way to the table's files."""
        described = {name: getattr(self, name) for name in _core.table_describe(self._handle)}
        return self._load, (self.model_dump_json(), described)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableMetadata) and self._json == other._json

    def __repr__(self) -> str:
        return f"TableMetadata({self._file or self.location!r})"

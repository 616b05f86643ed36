"""Snapshots: the states that a table's rows have been in."""

import json
import warnings
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from enum import Enum, StrEnum
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Self, TypeVar

from bergy._model import Model
from bergy._notebook import html_table
from bergy.io import FileIO
from bergy.manifest import ManifestFile, manifests_of

if TYPE_CHECKING:
    from bergy._core import Handle
    from bergy.table.metadata import TableMetadata

__all__ = [
    "IsolationLevel",
    "MetadataLogEntry",
    "Operation",
    "Snapshot",
    "SnapshotLogEntry",
    "Summary",
    "ancestors_between",
    "ancestors_between_ids",
    "ancestors_of",
    "is_ancestor_of",
    "is_parent_ancestor_of",
    "latest_ancestor_before_timestamp",
]

T = TypeVar("T")


class Operation(Enum):
    """What a snapshot did. `REPLACE` changed files, but no row."""

    APPEND = "append"
    REPLACE = "replace"
    OVERWRITE = "overwrite"
    DELETE = "delete"

    def __repr__(self) -> str:
        return str(self)


class IsolationLevel(StrEnum):
    """The values of `write.delete.isolation-level` and its kin."""

    SERIALIZABLE = "serializable"
    SNAPSHOT = "snapshot"


class Summary(Mapping[str, Any]):
    """`operation`, the counts and whatever the writer added. A key that is absent gives None."""

    def __init__(self, /, operation: Operation | str | None = None, **data: str) -> None:
        self.operation = Operation(operation or "overwrite")
        self.additional_properties = data

    def _items(self) -> dict[str, Operation | str]:
        return {"operation": self.operation, **self.additional_properties}

    def __getitem__(self, key: str) -> Any:
        return self.get(key)

    def get(self, key: str, default: T | None = None) -> Operation | str | T | None:
        """The value of a key. Only that of `operation` is not text."""
        return self._items().get(key, default)

    def __contains__(self, key: object) -> bool:
        return key in self._items()

    def __iter__(self) -> Iterator[str]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())

    def __repr__(self) -> str:
        more = f", **{self.additional_properties}" if self.additional_properties else ""
        return f"Summary({self.operation}{more})"

    def model_dump(self) -> dict[str, str]:
        """The table spec's JSON, as Python values."""
        return {"operation": self.operation.value, **self.additional_properties}

    def model_dump_json(self) -> str:
        """The table spec's JSON."""
        return json.dumps(self.model_dump(), separators=(",", ":"), ensure_ascii=False)

    @classmethod
    def model_validate_json(cls, text: str | bytes) -> Self:
        """Reads the table spec's JSON."""
        return cls(**json.loads(text))


class Snapshot(Model):
    """The table's rows after one commit."""

    snapshot_id: int
    parent_snapshot_id: int | None
    sequence_number: int
    timestamp_ms: int
    manifest_list: str | None
    summary: Summary | None
    schema_id: int | None
    first_row_id: int | None
    added_rows: int | None
    _table: "Handle | None" = None

    def __init__(
        self,
        snapshot_id: int,
        timestamp_ms: int,
        parent_snapshot_id: int | None = None,
        sequence_number: int = 0,
        manifest_list: str | None = None,
        summary: Mapping[str, Any] | None = None,
        schema_id: int | None = None,
        first_row_id: int | None = None,
        added_rows: int | None = None,
    ) -> None:
        self._set(
            snapshot_id=snapshot_id,
            parent_snapshot_id=parent_snapshot_id,
            sequence_number=sequence_number,
            timestamp_ms=timestamp_ms,
            manifest_list=manifest_list,
            summary=None if summary is None else Summary(**summary),
            schema_id=schema_id,
            first_row_id=first_row_id,
            added_rows=added_rows,
        )

    @classmethod
    def model_validate(cls, data: Any) -> Self:
        if data.get("summary") is not None and "operation" not in data["summary"]:
            warnings.warn("a snapshot's summary has no operation: taking `overwrite`", stacklevel=2)
        return super().model_validate(data)

    def manifests(self, io: FileIO | None = None) -> list[ManifestFile]:
        """Reads its manifest list. It needs no `io`, and uses its table's storage."""
        if self._table is None:
            raise ValueError(
                "this snapshot was built or unpickled, and has no table to read from: "
                "take it from `table.snapshot_by_id`"
            )
        return manifests_of(self._table, self.snapshot_id)

    def __getstate__(self) -> dict[str, Any]:
        return self._attributes()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _note(self, key: str) -> str | None:
        return self.summary.additional_properties.get(key) if self.summary else None

    def _time_text(self) -> str:
        return f"{datetime.fromtimestamp(self.timestamp_ms // 1000, UTC):%Y-%m-%d %H:%M:%S} UTC"

    def _repr_html_(self) -> str:
        facts = {
            "committed": self._time_text(),
            "parent": self.parent_snapshot_id,
            "sequence number": self.sequence_number,
            "schema": self.schema_id,
        }
        known = [(label, str(fact)) for label, fact in facts.items() if fact is not None]
        summary = self.summary.model_dump().items() if self.summary else ()
        return html_table([*known, *summary], title=f"Snapshot {self.snapshot_id}")

    def __hash__(self) -> int:
        return hash(self.snapshot_id)

    def __str__(self) -> str:
        operation = f"{self.summary.operation}: " if self.summary else ""
        parent = f", parent_id={self.parent_snapshot_id}" if self.parent_snapshot_id else ""
        schema = f", schema_id={self.schema_id}" if self.schema_id is not None else ""
        return f"{operation}id={self.snapshot_id}{parent}{schema}"


class Snapshots(list[Snapshot]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        shown = self[-20:]
        rows = (
            (
                str(one.snapshot_id),
                one._time_text(),
                one.summary.operation.value if one.summary else "",
                one._note("added-records") or "",
                one._note("deleted-records") or "",
            )
            for one in shown
        )
        header = "snapshot", "committed", "operation", "records added", "records deleted"
        title = (
            f"The last {len(shown)} of {len(self):,} snapshots" if len(shown) < len(self) else ""
        )
        return html_table(rows, header, title)


class SnapshotLogEntry(Model):
    """When a snapshot became the current one."""

    snapshot_id: int
    timestamp_ms: int

    def __init__(self, snapshot_id: int, timestamp_ms: int) -> None:
        self._set(snapshot_id=snapshot_id, timestamp_ms=timestamp_ms)


class MetadataLogEntry(Model):
    """An earlier metadata file, and when it was written."""

    metadata_file: str
    timestamp_ms: int

    def __init__(self, metadata_file: str, timestamp_ms: int) -> None:
        self._set(metadata_file=metadata_file, timestamp_ms=timestamp_ms)


def ancestors_of(
    current_snapshot: Snapshot | None, table_metadata: "TableMetadata"
) -> Iterator[Snapshot]:
    """The snapshot, its parent and so on, as far as they are kept."""
    snapshot = current_snapshot
    while snapshot is not None:
        yield snapshot
        snapshot = table_metadata.snapshot_by_id(snapshot.parent_snapshot_id)


def _history(snapshot_id: int, table_metadata: "TableMetadata") -> Iterator[Snapshot]:
    if (snapshot := table_metadata.snapshot_by_id(snapshot_id)) is None:
        raise ValueError(f"the table has no snapshot {snapshot_id}")
    return ancestors_of(snapshot, table_metadata)


def ancestors_between(
    from_snapshot: Snapshot | None, to_snapshot: Snapshot, table_metadata: "TableMetadata"
) -> Iterator[Snapshot]:
    """As `ancestors_of(to_snapshot)`, but `from_snapshot` is the last."""
    for snapshot in ancestors_of(to_snapshot, table_metadata):
        yield snapshot
        if snapshot == from_snapshot:
            return


def ancestors_between_ids(
    from_snapshot_id_exclusive: int | None,
    to_snapshot_id_inclusive: int,
    table_metadata: "TableMetadata",
) -> Iterator[Snapshot]:
    """The snapshots after the first id, up to the second, newest first."""
    history = _history(to_snapshot_id_inclusive, table_metadata)
    return takewhile(lambda one: one.snapshot_id != from_snapshot_id_exclusive, history)


def is_ancestor_of(
    snapshot_id: int, ancestor_snapshot_id: int, table_metadata: "TableMetadata"
) -> bool:
    """Whether the second snapshot is the first, or a kept ancestor of it."""
    return ancestor_snapshot_id in (
        one.snapshot_id for one in _history(snapshot_id, table_metadata)
    )


def is_parent_ancestor_of(
    snapshot_id: int, ancestor_parent_snapshot_id: int, table_metadata: "TableMetadata"
) -> bool:
    """Whether the second snapshot came before the first. It may just have expired."""
    parents = (one.parent_snapshot_id for one in _history(snapshot_id, table_metadata))
    return ancestor_parent_snapshot_id in parents


def latest_ancestor_before_timestamp(
    table_metadata: "TableMetadata", timestamp_ms: int
) -> Snapshot | None:
    """Of the current snapshot and its ancestors, the last that was made before that time."""
    history = ancestors_of(table_metadata.current_snapshot(), table_metadata)
    earlier = (one for one in history if one.timestamp_ms < timestamp_ms)
    return max(earlier, key=lambda one: one.timestamp_ms, default=None)

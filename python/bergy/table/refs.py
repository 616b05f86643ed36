"""Branches and tags."""

from enum import StrEnum
from typing import Any

from bergy._model import Model

__all__ = ["MAIN_BRANCH", "SnapshotRef", "SnapshotRefType"]

MAIN_BRANCH = "main"


class SnapshotRefType(StrEnum):
    """A branch moves with each write to it, and a tag stays."""

    BRANCH = "branch"
    TAG = "tag"

    def __repr__(self) -> str:
        return f"SnapshotRefType.{self.name}"


class SnapshotRef(Model):
    """A branch or a tag, with its retention. A setting that is None is the table's."""

    snapshot_id: int
    snapshot_ref_type: SnapshotRefType
    min_snapshots_to_keep: int | None
    max_snapshot_age_ms: int | None
    max_ref_age_ms: int | None

    def __init__(
        self,
        snapshot_id: int,
        snapshot_ref_type: SnapshotRefType | str | None = None,
        min_snapshots_to_keep: int | None = None,
        max_snapshot_age_ms: int | None = None,
        max_ref_age_ms: int | None = None,
        *,
        type: SnapshotRefType | str = "branch",
    ) -> None:
        self._set(
            snapshot_id=snapshot_id,
            snapshot_ref_type=SnapshotRefType(snapshot_ref_type or type),
            min_snapshots_to_keep=min_snapshots_to_keep,
            max_snapshot_age_ms=max_snapshot_age_ms,
            max_ref_age_ms=max_ref_age_ms,
        )

    def _arguments(self) -> list[str]:
        return [f"{name}={value!r}" for name, value in self._attributes().items()]

    def model_dump(self) -> dict[str, Any]:
        members = self._members()
        members["type"] = members.pop("snapshot-ref-type")
        return members

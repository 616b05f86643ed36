"""Moving branches and tags, and making snapshots from files."""

from datetime import datetime
from typing import Any, NamedTuple, Self

from bergy import _core
from bergy._values import zoned_milliseconds
from bergy.exceptions import FileGoneError, NotFoundError
from bergy.manifest import DataFile
from bergy.table.refs import MAIN_BRANCH
from bergy.table.update import PendingUpdate, Target, change_options, metadata_of
from bergy.typedef import EMPTY_DICT, Properties

__all__ = ["ManageSnapshots", "SwapFiles", "UpdateSnapshot"]

_REMOVED = -1


class _Named(NamedTuple):
    """A branch or tag in place of a snapshot's id. It is looked up after the earlier steps."""

    name: str


def _id_or_name(snapshot: int | str | None) -> int | _Named | None:
    return _Named(snapshot) if isinstance(snapshot, str) else snapshot


def _set_current(
    transaction: "_core.Handle", snapshot_id: int | None, ref_name: str | None
) -> None:
    metadata = metadata_of(transaction)
    found = (
        metadata.snapshot_by_id(snapshot_id)
        if ref_name is None
        else metadata.snapshot_by_name(ref_name)
    )
    if found is None:
        raise ValueError(f"the table has no snapshot or ref {snapshot_id or ref_name!r}")
    _core.set_ref(transaction, MAIN_BRANCH, found.snapshot_id, False, (0, 0, 0), True)


class ManageSnapshots(PendingUpdate):
    """As in PyIceberg, creating a ref that exists moves it, unless `replace` is false.

    A `snapshot_id` may be the name of a branch or tag.
    None is the head of `main`, after the transaction's earlier steps.
    """

    def _step(self, transaction: "_core.Handle") -> None:
        for function, *arguments in self._pending:
            resolved = (
                metadata_of(transaction)._id_of(one.name) if isinstance(one, _Named) else one
                for one in arguments
            )
            function(transaction, *resolved)

    def _set(
        self,
        name: str,
        snapshot_id: int | str | None,
        is_tag: bool,
        replace: bool,
        *retention: int | None,
    ) -> Self:
        if snapshot_id in (0, -1):
            raise ValueError(f"the table has no snapshot {snapshot_id}")
        settings = tuple(
            _REMOVED if value is None and replace else value or 0 for value in retention
        )
        return self._add(
            (_core.set_ref, name, _id_or_name(snapshot_id) or 0, is_tag, settings, replace)
        )

    def create_tag(
        self,
        snapshot_id: int | str | None,
        tag_name: str,
        max_ref_age_ms: int | None = None,
        *,
        replace: bool = True,
    ) -> Self:
        """Names the snapshot, which is then kept for as long as the tag is."""
        return self._set(tag_name, snapshot_id, True, replace, max_ref_age_ms, 0, 0)

    def create_branch(
        self,
        snapshot_id: int | str | None,
        branch_name: str,
        max_ref_age_ms: int | None = None,
        max_snapshot_age_ms: int | None = None,
        min_snapshots_to_keep: int | None = None,
        *,
        replace: bool = True,
    ) -> Self:
        """Starts a branch at the snapshot, with its own retention if any is given."""
        retention = (max_ref_age_ms, max_snapshot_age_ms, min_snapshots_to_keep)
        return self._set(branch_name, snapshot_id, False, replace, *retention)

    def remove_tag(self, tag_name: str) -> Self:
        """Removes a tag. Its snapshot stays until it expires."""
        return self._add((_core.remove_ref, tag_name, True))

    def remove_branch(self, branch_name: str) -> Self:
        """Removes a branch. Its snapshots stay until they expire."""
        return self._add((_core.remove_ref, branch_name, False))

    def set_current_snapshot(
        self, snapshot_id: int | str | None = None, ref_name: str | None = None
    ) -> Self:
        """Moves `main` to any snapshot."""
        if (snapshot_id is None) == (ref_name is None):
            raise ValueError("give either snapshot_id or ref_name")
        return self._add((_set_current, _id_or_name(snapshot_id), ref_name))

    def rollback_to_snapshot(self, snapshot_id: int | str, branch: str = MAIN_BRANCH) -> Self:
        """Moves a branch back to one of its ancestors."""
        return self._add((_core.rollback, branch, _id_or_name(snapshot_id)))

    def rollback_to_timestamp(
        self, timestamp_ms: datetime | int, branch: str = MAIN_BRANCH
    ) -> Self:
        """Moves back to the latest ancestor that was made before that time, which needs a zone."""
        moment_ms = zoned_milliseconds("the time to roll back to", timestamp_ms)
        return self._add((_core.rollback_to_time, branch, moment_ms - 1))

    def fast_forward(self, branch: str, to: str) -> Self:
        """Moves a branch to the ref `to`, which must descend from it."""
        return self._add((_core.fast_forward, branch, to))

    def cherry_pick(
        self,
        snapshot_id: int | str,
        branch: str = MAIN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
    ) -> Self:
        """Brings one snapshot's change to a branch."""
        return self._add(
            (
                _core.cherry_pick,
                _id_or_name(snapshot_id),
                change_options(snapshot_properties, branch),
            )
        )


class SwapFiles(PendingUpdate):
    """Data files that join and leave the table in one snapshot."""

    def __init__(self, target: Target, options: dict[str, Any]) -> None:
        super().__init__(target)
        self._options = options

    def _step(self, transaction: "_core.Handle") -> None:
        removed = [item for item in self._pending if isinstance(item, str)]
        added = [item._handle for item in self._pending if isinstance(item, DataFile)]
        try:
            _core.transaction_swap_files(transaction, removed, None, (), added, self._options)
        except NotFoundError as error:
            if not removed:
                raise
            raise FileGoneError(*error.args) from None

    def append_data_file(self, data_file: DataFile) -> Self:
        """Takes a record from `Table.write_data_files`."""
        if not isinstance(data_file, DataFile):
            raise TypeError("expected a DataFile; to add a file by its path, use add_files")
        return self._add(data_file)

    def delete_data_file(self, data_file: DataFile | str) -> Self:
        """Takes a file out of the table, by its record or its path. It stays in storage."""
        return self._add(data_file if isinstance(data_file, str) else data_file.file_path)


class UpdateSnapshot:
    """The files decide the snapshot's operation, and the table whether manifests are merged."""

    def __init__(self, target: Target, options: dict[str, Any]) -> None:
        self._target = target
        self._options = options

    def overwrite(self) -> SwapFiles:
        """Starts to gather the files that join and leave."""
        return SwapFiles(self._target, self._options)

    fast_append = merge_append = overwrite

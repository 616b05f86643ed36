"""Expiring snapshots, and what all calls that delete files share."""

import time
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple, Self, TypedDict, Unpack

from bergy import _core
from bergy._notebook import shown_as_table
from bergy._values import zoned_milliseconds
from bergy.table.describe import Described
from bergy.table.landing import adopt
from bergy.typedef import as_tuple

__all__ = ["CleanupOptions", "CleanupReport", "ExpireSnapshots"]


class CleanupOptions(TypedDict, total=False):
    """The options of each call that deletes files. A dry run only reports."""

    dry_run: bool
    outside_locations: bool
    """Also delete outside the table's own folders, where imported originals lie."""
    max_concurrency: int
    """Delete files singly, this many at once, and not in bulk."""
    delete_func: Callable[[str], object]
    """Deletes a file, in place of the table's storage."""


@shown_as_table
class CleanupReport(NamedTuple):
    """What was done, or in a dry run would be."""

    deleted_files: list[str]
    deleted_bytes: int
    files_spared: int
    snapshots_expired: int
    refs_expired: int
    files_left: int = 0
    """Files that were at most tagged, since `s3.delete-enabled` is false."""
    purged_by_server: bool = False
    """The catalog's server sees to the files, and none is listed here."""


def cleanup_arguments(options: CleanupOptions) -> "_core._CleanupOptions":
    """The options in the native module's form. A misspelt `dry_run` raises, and never deletes."""
    if unknown := options.keys() - CleanupOptions.__annotations__.keys():
        raise TypeError(f"there is no option {min(unknown)!r}")
    return (
        options.get("dry_run", False),
        options.get("outside_locations", False),
        options.get("max_concurrency"),
        options.get("delete_func"),
    )


def cutoff_ms(older_than: datetime | timedelta) -> int:
    """The time in milliseconds. It is at least 1, since to the library 0 means the default."""
    if isinstance(older_than, datetime):
        return max(1, zoned_milliseconds("older_than", older_than))
    if not isinstance(older_than, timedelta) or older_than < timedelta(0):
        raise ValueError(f"older_than must be a zoned datetime or an age, not {older_than!r}")
    return max(1, time.time_ns() // 1_000_000 - older_than // timedelta(milliseconds=1))


class ExpireSnapshots:
    """With no choice made, the retention of the table and its refs decides."""

    def __init__(self, table: Described) -> None:
        self._table = table
        self._older_than_ms = self._retain_last = 0
        self._ids: list[int] | None = None
        self._keeps_files = False

    def by_id(self, snapshot_id: int | str) -> Self:
        """Expires this snapshot."""
        return self.by_ids([snapshot_id])

    def by_ids(self, snapshot_ids: Iterable[int | str]) -> Self:
        """Expires these snapshots."""
        resolve = self._table.metadata._id_of
        ids = (resolve(one) if isinstance(one, str) else one for one in as_tuple(snapshot_ids))
        self._ids = [*(self._ids or ()), *ids]
        return self

    def older_than(self, dt: datetime | timedelta) -> Self:
        """A time with a zone, or an age."""
        self._older_than_ms = cutoff_ms(dt)
        return self

    def retain_last(self, count: int) -> Self:
        """Keeps at least this many of a branch's latest snapshots, however old."""
        if count < 1:
            raise ValueError("at least 1 snapshot must be retained")
        self._retain_last = count
        return self

    def keep_files(self) -> Self:
        """Change only the metadata, as PyIceberg does."""
        self._keeps_files = True
        return self

    def commit(self, **options: Unpack[CleanupOptions]) -> CleanupReport:
        """Commits, and then deletes the files that only the expired snapshots could reach."""
        arguments = cleanup_arguments(options)
        # An empty list of ids asks for nothing, and not for the default.
        if self._ids == [] and not self._older_than_ms and not self._retain_last:
            return CleanupReport([], 0, 0, 0, 0)
        policy = (self._older_than_ms, self._retain_last, self._ids or (), self._keeps_files)
        return self._expire(policy, arguments)

    def _expire(self, policy: "_core._Expiry", arguments: "_core._CleanupOptions") -> CleanupReport:
        handle = self._table.metadata._handle
        report = adopt(self._table, lambda: _core.expire_snapshots(handle, policy, arguments))
        return CleanupReport(*report)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.commit()

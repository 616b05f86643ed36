"""A compaction's plan, to run here or to share among workers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from bergy import _core
from bergy._notebook import shown_as_table
from bergy.io import FileIO
from bergy.table.describe import Described
from bergy.table.landing import adopt
from bergy.typedef import EMPTY_DICT, Properties

__all__ = ["Compaction", "CompactionGroup", "CompactionTask", "RewriteReport"]


@shown_as_table
class RewriteReport(NamedTuple):
    """Of the data files, delete files or manifests that were replaced, and their successors."""

    snapshot_id: int | None
    commits: int
    files_before: int
    bytes_before: int
    files_after: int
    bytes_after: int
    delete_files_removed: int
    groups_failed: int

    @classmethod
    def _from_native(cls, report: "_core._RewriteReport") -> Self:
        return cls(None if report[0] == -1 else report[0], *report[1:])


def conclude(table: Described, work: Callable[[], "_core._Rewrite"]) -> RewriteReport:
    return RewriteReport._from_native(adopt(table, work))


class CompactionGroup(NamedTuple):
    """`partition` is None for files that move from older specs. The last four are estimates."""

    partition: str | None
    reason: str
    files: int
    bytes: int
    rows: int
    delete_files: int
    expected_files: int
    expected_bytes: int
    deleted_rows: int
    overlap: float


@dataclass(frozen=True)
class CompactionTask:
    """One group's work. It can be pickled, and needs no catalog."""

    text: str = field(repr=False)
    io: FileIO

    def rewrite(self) -> str:
        """Writes the new files, and returns a result for `Compaction.commit`."""
        return _core.compaction_rewrite(self.text, self.io._handle)


class Compaction:
    """A plan. Each of its `groups` is a set of files that is rewritten together."""

    def __init__(self, table: Described, handle: "_core.Handle") -> None:
        self._table = table
        self._handle = handle
        self.groups = [CompactionGroup(*group) for group in _core.compaction_groups(handle)]

    def run(self) -> RewriteReport:
        """Rewrites the groups in this process, and commits."""
        return conclude(self._table, lambda: _core.compaction_run(self._handle))

    def tasks(self, storage_options: Properties = EMPTY_DICT) -> list[CompactionTask]:
        """One for each group. They carry no credential but those in `storage_options`."""
        io = self._table.io.without_secrets(storage_options)
        texts = (_core.compaction_export(self._handle, index) for index in range(len(self.groups)))
        return [CompactionTask(text, io) for text in texts]

    def commit(self, results: Iterable[str]) -> RewriteReport:
        """Commits the results of some or all of the tasks, as one snapshot."""
        return conclude(self._table, lambda: _core.compaction_commit(self._handle, results))

"""`table.maintenance`. The options are described in docs/maintenance.md."""

import os
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, Unpack

from bergy import _core
from bergy._notebook import shown_as_table
from bergy.expressions import Filter, as_expression
from bergy.table.cleanup import (
    CleanupOptions,
    CleanupReport,
    ExpireSnapshots,
    cleanup_arguments,
    cutoff_ms,
)
from bergy.table.compaction import Compaction, RewriteReport, conclude
from bergy.table.landing import adopt
from bergy.table.rounds import MaintenanceReport, maintain_arguments
from bergy.typedef import EMPTY_DICT, Location

if TYPE_CHECKING:
    from bergy.table import Table

__all__ = [
    "Advice",
    "CompactionOptions",
    "Fault",
    "MaintenanceTable",
    "MetadataSize",
    "RowCount",
    "Verification",
]

_STRATEGIES = ("binpack", "sort", "zorder", "hilbert")
_MISMATCH_MODES = ("error", "ignore", "delete")


class CompactionOptions(TypedDict, total=False):
    """As in `bergy_compaction_options`, where 0 selects the default."""

    strategy: Literal["binpack", "sort", "zorder", "hilbert"]
    sort_by: str
    row_filter: Filter
    branch: str
    target_file_bytes: int
    min_file_bytes: int
    max_file_bytes: int
    min_input_files: int
    min_delete_files: int
    min_deleted_ratio: float
    min_overlap: float
    rewrite_all: bool
    max_group_bytes: int
    max_commits: int
    tiered: bool


class Fault(NamedTuple):
    """What is wrong with a file, and a snapshot that needs it."""

    snapshot_id: int
    location: str
    message: str


@shown_as_table
class Verification(NamedTuple):
    """The faults that were found, and how much was checked."""

    faults: list[Fault]
    newest_sound_snapshot_id: int | None
    snapshots: int
    manifests: int
    files: int
    bytes: int
    files_not_decoded: int


class Advice(NamedTuple):
    """A command that would help the table, and why."""

    command: str
    reason: str


class RowCount(NamedTuple):
    """`rows` is an estimate unless `exact`, and None where there is not even that."""

    snapshot_id: int
    rows: int | None
    exact: bool


@shown_as_table
class MetadataSize(NamedTuple):
    """The number and the bytes of each kind of file in a table's metadata folder."""

    metadata_files: int
    metadata_file_bytes: int
    manifest_lists: int
    manifest_list_bytes: int
    manifests: int
    manifest_bytes: int


def _number_of(name: str, choices: tuple[str, ...]) -> int:
    if name not in choices:
        raise ValueError(f"{name!r} is not one of {', '.join(choices)}")
    return choices.index(name)


def compaction_arguments(options: CompactionOptions) -> dict[str, Any]:
    strategy = options.get("strategy", "sort" if options.get("sort_by") else "binpack")
    given = {**options, "strategy": _number_of(strategy, _STRATEGIES)}
    if "row_filter" in options:
        given["row_filter"] = as_expression(options["row_filter"])._handle
    return given


class MaintenanceTable:
    """What `table.maintenance` gives. A call that commits brings the table up to date."""

    def __init__(self, tbl: "Table") -> None:
        self.tbl = tbl

    @property
    def _handle(self) -> "_core.Handle":
        return self.tbl.metadata._handle

    def run(
        self, *, dry_run: bool = False, time_limit: timedelta | float | None = None
    ) -> MaintenanceReport:
        """Does what is due, by the table's properties. A number for `time_limit` is seconds.

        If a job fails, the others still run, and then its failure is raised.
        """
        options = maintain_arguments(dry_run, time_limit)
        [report] = adopt(self.tbl, lambda: _core.table_maintain(self._handle, options))
        return MaintenanceReport._from_native(report)

    def plan_compaction(self, **options: Unpack[CompactionOptions]) -> Compaction:
        """Plans on the table as this object has it. `sort_by` alone implies a sort."""
        given = compaction_arguments(options)
        return Compaction(self.tbl, _core.compaction_plan(self._handle, given))

    def compact(self, **options: Unpack[CompactionOptions]) -> RewriteReport:
        """Refreshes the table, plans and runs."""
        self.tbl.refresh()
        return self.plan_compaction(**options).run()

    def rewrite_deletes(self, *, branch: str | None = None) -> RewriteReport:
        """Merges delete files, and drops the deletes that no longer apply."""
        return conclude(self.tbl, lambda: _core.rewrite_deletes(self._handle, branch))

    def rewrite_manifests(
        self, *, branch: str | None = None, target_bytes: int | None = None
    ) -> RewriteReport:
        """Regroups the branch's files in manifests of about `target_bytes`."""
        return conclude(
            self.tbl, lambda: _core.rewrite_manifests(self._handle, branch, target_bytes)
        )

    def expire_snapshots(self) -> ExpireSnapshots:
        """Starts an expiry, whose `commit()` also deletes files."""
        return ExpireSnapshots(self.tbl)

    def remove_orphan_files(
        self,
        older_than: datetime | timedelta = timedelta(days=3),
        *,
        location: Location | None = None,
        prefix_mismatch_mode: Literal["error", "ignore", "delete"] = "error",
        equal_schemes: Mapping[str, str] = EMPTY_DICT,
        equal_authorities: Mapping[str, str] = EMPTY_DICT,
        **options: Unpack[CleanupOptions],
    ) -> CleanupReport:
        """Deletes the files in the table's folder that the table does not use.

        The files of a write that is still going on are protected only by their age.
        """
        report = _core.remove_orphans(
            self._handle,
            cutoff_ms(older_than),
            None if location is None else os.fspath(location),
            _number_of(prefix_mismatch_mode, _MISMATCH_MODES),
            dict(equal_schemes),
            dict(equal_authorities),
            cleanup_arguments(options),
        )
        return CleanupReport(*report)

    def claim(self) -> None:
        """Says that no other table uses the files in this one's folder, so cleanup may go on."""
        _core.claim_table(self._handle)

    def verify(self, *, deep: bool = False, snapshot_id: int | str | None = None) -> Verification:
        """Faults are returned, not raised."""
        if isinstance(snapshot_id, str):
            snapshot_id = self.tbl.metadata._id_of(snapshot_id)
        faults, sound, counts = _core.table_verify(self._handle, deep, snapshot_id or 0)
        return Verification(
            [Fault(*fault) for fault in faults], None if sound == -1 else sound, *counts
        )

    def row_counts(
        self, *, snapshot_id: int | str | None = None, limit: int | None = None
    ) -> list[RowCount]:
        """The live rows of a snapshot and then of its ancestors, as `bergy log` gives them."""
        if isinstance(snapshot_id, str):
            snapshot_id = self.tbl.metadata._id_of(snapshot_id)
        counts = _core.table_count_rows(self._handle, snapshot_id or 0, limit) if limit != 0 else []
        return [RowCount(id_, rows if rows >= 0 else None, exact) for id_, rows, exact in counts]

    def metadata_size(self) -> MetadataSize:
        """What lies in the table's metadata folder, also the files that it no longer needs."""
        return MetadataSize(*_core.table_measure_metadata(self._handle))

    def advice(self) -> list[Advice]:
        """What would make the table smaller or quicker. It changes nothing."""
        return [Advice(*item) for item in _core.table_advise(self._handle)]

    def report(self, path: Location | None = None) -> str:
        """Returns a self-contained web page, and also writes it to the local file `path`."""
        page = _core.table_report_html(self._handle)
        if path is not None:
            _core.table_check_output(self._handle, os.fspath(Path(path).absolute()), None)
            Path(path).write_text(page, encoding="utf-8")
        return page

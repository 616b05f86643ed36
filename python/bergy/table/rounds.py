"""What `table.maintenance.run` and `catalog.maintain` take and give. See docs/maintain.md."""

import math
from datetime import timedelta
from typing import Literal, NamedTuple, Self, get_args

from bergy import _core
from bergy._notebook import shown_as_table
from bergy.typedef import Identifier

__all__ = ["JobReport", "MaintenanceReport", "Outcome"]

Outcome = Literal["not-due", "passed-over", "done", "put-off", "failed"]
_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class JobReport(NamedTuple):
    """`message` says why the job was passed over, put off or failed."""

    outcome: Outcome
    message: str | None
    commits: int
    files_before: int
    bytes_before: int
    files_after: int
    bytes_after: int
    snapshots_expired: int
    refs_expired: int
    files_deleted: int
    bytes_deleted: int


@shown_as_table
class MaintenanceReport(NamedTuple):
    """`jobs` goes by the jobs' names, and is empty if the table was not looked into."""

    table: Identifier
    outcome: Outcome
    summary: str
    jobs: dict[str, JobReport]

    @classmethod
    def _from_native(cls, report: "_core._Maintenance") -> Self:
        name, outcome, summary, jobs = report
        by_name = {
            job: JobReport(_OUTCOMES[ending], message, *figures)
            for job, ending, message, figures in jobs
        }
        return cls(name, _OUTCOMES[outcome], summary, by_name)


def maintain_arguments(dry_run: bool, time_limit: timedelta | float | None) -> tuple[bool, int]:
    if time_limit is None:
        return dry_run, 0
    seconds = time_limit.total_seconds() if isinstance(time_limit, timedelta) else time_limit
    if not 0 < seconds < math.inf:
        raise ValueError(f"time_limit must be a length of time above zero, not {time_limit!r}")
    return dry_run, math.ceil(seconds * 1000)

"""What a module of `workloads/` is written in. It lists its workloads as WORKLOADS.

A workload is one job, done by bergy and by its peers on the same files. Each of them runs in a
process of its own, so a module imports peers inside its functions.
"""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

ROOT = Path(__file__).resolve().parents[1]
COMMAND = str(ROOT / "build" / "bergy")


@dataclass(frozen=True)
class Bench:
    """The settings of a run."""

    folder: Path
    scale: float
    runs: int
    scratch_parent: Path | None = None

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    @property
    def threads(self) -> int:
        return len(os.sched_getaffinity(0))

    @property
    def scratch(self) -> Path:
        """A folder that is empty when a case starts."""
        return (self.scratch_parent or self.folder) / "scratch"

    def dataset(self, name: str, build: Callable[[Path], object]) -> Path:
        """Returns the folder of a dataset, which `build` fills unless an earlier run did."""
        folder = self.folder / f"{name}-{self.scale:g}"
        if not (folder / ".complete").exists():
            empty(folder)
            build(folder)
            (folder / ".complete").touch()
        return folder


def empty(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


@dataclass(frozen=True)
class Case:
    """Work done in this process or its children. Only `run` is timed.

    `describe` turns its result into figures. That named `answer` must be the same for all peers,
    and `output_bytes` is reported. `peak_mib` replaces the process's own peak.
    """

    run: Callable[[], Any]
    describe: Callable[[Any], dict[str, Any]]
    reset: Callable[[], object] = lambda: None
    runs: int | None = None
    """Fewer timed runs than usual, for a slow case."""
    process: int | None = None
    """That which does the work, and whose CPU time and memory count, if it is not this one."""


@dataclass(frozen=True)
class Program:
    """A program that times itself, so that its start-up does not count.

    It gets the number of runs as its last argument. Its last line of output is a JSON object of
    figures as in `Case.describe`, with the list `walls_ms`, and if it can `cpus_ms`. The first run
    of each is the warm-up.
    """

    argv: Sequence[str | Path]


@dataclass(frozen=True)
class Faster:
    """The goal that `case` is `times` as good as the best of those that match `than`.

    `than` is a glob over this workload's peers, or `workload/case`; "*" is all but bergy's cases
    and the floor. Peers that match `but` are left out.
    """

    times: float
    than: str = "*"
    case: str = "bergy"
    figure: Literal["wall_ms", "peak_mib", "output_bytes"] = "wall_ms"
    but: str = ""


@dataclass(frozen=True)
class Under:
    """The goal that a figure of `case` stays under a limit."""

    limit: float
    figure: str = "peak_mib"
    case: str = "bergy"


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    prepare: Callable[[Bench], object]
    """Builds the datasets, in a process of its own, so that no case pays for it in memory."""
    cases: Mapping[str, Callable[[Bench], Case | Program]]
    goals: Sequence[Faster | Under] = field(default_factory=tuple)

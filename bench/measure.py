"""Timing one case: a warm-up, and then the median of the timed runs."""

import gc
import json
import os
import re
import resource
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from frame import Case, Program

# A slow case gets no more timed runs once they have taken this long.
ENOUGH_MS = 5_000


def cpu_ms(process: int | None) -> float:
    if process is not None:
        # The id that clock_getcpuclockid gives on Linux.
        return time.clock_gettime(~process << 3 | 2) * 1e3
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages) * 1e3


def peak_mib(process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024


def run_program(argv: Sequence[str | Path], given: str = "") -> tuple[str, float]:
    """Returns a program's output and its peak memory in MiB.

    The peak is taken by GNU time, since a child's own would start from this process's.
    """
    timed = ["time", "-f", "%M", *argv]
    done = subprocess.run(timed, input=given, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{os.fspath(argv[0])} failed: {done.stderr[-2000:]}")
    return done.stdout, int(done.stderr.split()[-1]) / 1024


def summarise(figures: dict[str, Any]) -> dict[str, Any]:
    first, *walls = figures.pop("walls_ms")
    summary = {
        "first_ms": first,
        "wall_ms": statistics.median(walls),
        "min_ms": min(walls),
        "max_ms": max(walls),
    }
    if cpus := figures.pop("cpus_ms", None):
        summary["cpu_ms"] = statistics.median(cpus[1:])
    return summary | figures


def time_case(case: Case, runs: int) -> dict[str, Any]:
    walls: list[float] = []
    cpus = []
    count = 1 + min(runs, case.runs or runs)
    while len(walls) < count and sum(walls[1:]) < ENOUGH_MS:
        result = None
        case.reset()
        gc.collect()
        cpu, start = cpu_ms(case.process), time.perf_counter()
        result = case.run()
        walls.append((time.perf_counter() - start) * 1e3)
        cpus.append(cpu_ms(case.process) - cpu)
    peak = peak_mib(case.process or "self")
    return {"walls_ms": walls, "cpus_ms": cpus, "peak_mib": peak} | case.describe(result)


def measure(case: Case | Program, runs: int) -> dict[str, Any]:
    if isinstance(case, Case):
        return summarise(time_case(case, runs))
    output, peak = run_program([*case.argv, str(1 + runs)])
    return summarise({"peak_mib": peak} | json.loads(output.splitlines()[-1]))

"""What the Python package itself costs."""

import re
import sys
from functools import partial
from pathlib import Path

from data.tables import NAME, create_table
from frame import Bench, Case, Faster, Program, Under, Workload

ROUNDS = 1_000_000
# Each import is timed inside a new interpreter, so that its start-up does not count. The warm-up
# compiles the modules, as an install would have.
TIME_IMPORTS = """
import json, os, subprocess, sys
os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=sys.argv[2])
one = "import time; t = time.perf_counter(); import {}; print((time.perf_counter() - t) * 1e3)"
argv = [sys.executable, "-c", one.format(sys.argv[1])]
walls = [float(subprocess.check_output(argv)) for _ in range(int(sys.argv[3]))]
print(json.dumps({"walls_ms": walls}))
"""


def importing(module: str, bench: Bench) -> Program:
    return Program([sys.executable, "-c", TIME_IMPORTS, module, bench.scratch])


def resident_mib() -> float:
    return int(re.findall(r"VmRSS:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def many_rounds(bench: Bench) -> Case:
    """The warm-up has half of the rounds, and the growth is that over the other half."""
    import pyarrow as pa

    rows = pa.table({"id": [1, 2, 3], "note": ["a", "b", None]})
    table = create_table(bench.scratch, rows.schema, by="bergy")
    table.append(rows)

    def run() -> float:
        before = resident_mib()
        for _ in range(bench.scaled(ROUNDS) // 2):
            if len(table.catalog.load_table(NAME).scan("id > 1").to_arrow()) != 2:
                raise AssertionError("a scan gave other rows")
        return resident_mib() - before

    return Case(run, lambda growth: {"growth_mib": growth}, runs=1)


WORKLOADS = [
    Workload(
        "import",
        "Importing the package",
        lambda _: None,
        {
            "bergy": partial(importing, "bergy"),
            "bergy_catalog": partial(importing, "bergy.catalog"),
            "pyiceberg": partial(importing, "pyiceberg.catalog"),
        },
        [Faster(10), Faster(10, case="bergy_catalog")],
    ),
    Workload(
        "rounds",
        "A million rounds of open, scan and close",
        lambda _: None,
        {"bergy": many_rounds},
        [Under(1, "growth_mib")],
    ),
]

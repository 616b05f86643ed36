"""The command's memory while 60 million rows stream through it."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from data.tables import LINEITEM_ROWS, NAME, lineitem, parquet_files
from frame import COMMAND, Bench, Case, Under, Workload, empty
from measure import run_program

COPIES = 10


def append(bench: Bench, folder: Path, *flags: str) -> tuple[str, float]:
    files = parquet_files(lineitem(bench)) * COPIES
    return run_program([COMMAND, "--local", folder, "append", NAME, *files, "--create", *flags])


def sixty_million(bench: Bench) -> Path:
    return bench.dataset("sixty_million", partial(append, bench))


def checked(bench: Bench, rows: int, peak_mib: float) -> dict[str, Any]:
    if rows != COPIES * bench.scaled(LINEITEM_ROWS):
        raise AssertionError(f"there are {rows} rows")
    return {"peak_mib": peak_mib}


def streamed_scan(bench: Bench) -> Case:
    """`explain` reads every batch, and drops it."""
    argv = [COMMAND, "--local", str(sixty_million(bench)), "explain", NAME, "--json"]
    return Case(
        lambda: run_program(argv),
        lambda done: checked(bench, json.loads(done[0])["rows"], done[1]),
        runs=1,
    )


def streamed_append(flags: list[str], bench: Bench) -> Case:
    count = [COMMAND, "--local", str(bench.scratch), "scan", NAME, "--count"]
    return Case(
        lambda: append(bench, bench.scratch, *flags),
        lambda done: checked(bench, int(run_program(count)[0]), done[1]),
        lambda: empty(bench.scratch),
        runs=1,
    )


WORKLOADS = [
    Workload(
        "streamed_scan",
        "Streamed scan of 60 million rows",
        sixty_million,
        {"bergy": streamed_scan},
        [Under(128)],
    ),
    Workload(
        "streamed_append",
        "Streamed append of 60 million rows",
        lineitem,
        {
            "bergy": partial(streamed_append, []),
            "bergy_by_month": partial(streamed_append, ["--partition-by", "month(l_shipdate)"]),
        },
        [Under(512), Under(512, case="bergy_by_month")],
    ),
]

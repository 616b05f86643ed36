"""Taking a table elsewhere: `bergy copy` against `cp -r`, and relocating a moved folder."""

import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

from data.tables import NAME, create_table
from frame import COMMAND, Bench, Case, Faster, Under, Workload, empty
from measure import run_program

from workloads.plan import JAVA_AVRO_BLOCK_BYTES, many_files

FILES = 32
BYTES_PER_FILE = 32 << 20
MANY_FILES = partial(many_files, JAVA_AVRO_BLOCK_BYTES)


def gigabyte(bench: Bench) -> Path:
    """A snapshot for each file. Their values are noise, which keeps its size."""

    def build(folder: Path) -> None:
        import numpy as np
        import pyarrow as pa

        noise = np.random.default_rng(0)
        table = create_table(folder, "noise long", "bergy")
        for _ in range(FILES):
            values = noise.integers(-(2**63), 2**63 - 1, bench.scaled(BYTES_PER_FILE // 8))
            table.append(pa.table({"noise": values}))

    return bench.dataset("gigabyte", build)


def start_afresh(bench: Bench) -> None:
    empty(bench.scratch)
    os.sync()


def copying(bench: Bench, argv: list[str | Path]) -> Case:
    def describe(done: tuple[str, float]) -> dict[str, Any]:
        copied = sum(path.stat().st_size for path in bench.scratch.rglob("*.parquet"))
        return {"answer": copied, "peak_mib": done[1]}

    return Case(lambda: run_program(argv), describe, lambda: start_afresh(bench))


def bergy_copy(bench: Bench) -> Case:
    source: list[str | Path] = ["--local", gigabyte(bench)]
    return copying(bench, [COMMAND, *source, "copy", NAME, NAME, "--to-local", bench.scratch])


def cp_and_sync(bench: Bench) -> Case:
    script = 'cp -r "$0" "$1" && sync -f "$1"'
    return copying(bench, ["sh", "-c", script, gigabyte(bench), bench.scratch])


def bergy_relocate(bench: Bench) -> Case:
    moved = bench.scratch / "moved"
    command: list[str | Path] = [COMMAND, "--local", moved]

    def move() -> None:
        shutil.copytree(MANY_FILES(bench), empty(bench.scratch) / moved.name)
        os.sync()

    def describe(done: tuple[str, float]) -> dict[str, Any]:
        assert len(json.loads(done[0])) == 1, done[0]
        own = ["--where", f"file_path LIKE 'file://{moved}/%'", "--count"]
        count = subprocess.check_output([*command, "inspect", NAME, "files", *own])
        return {"answer": int(count), "peak_mib": done[1]}

    return Case(lambda: run_program([*command, "relocate", "--json"]), describe, move)


WORKLOADS = [
    Workload(
        "copy",
        "Copy a table of 1 GB",
        gigabyte,
        {"bergy": bergy_copy, "cp": cp_and_sync},
        [Faster(1 / 1.2, "cp")],
    ),
    Workload(
        "relocate",
        "Relocate a table of 200,000 files",
        MANY_FILES,
        {"bergy": bergy_relocate},
        [Under(10_000, "wall_ms")],
    ),
]

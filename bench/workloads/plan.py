"""Work on metadata alone: planning among many files, and loading a long history."""

from functools import partial
from pathlib import Path

from data.tables import library, metadata_location
from frame import Bench, Case, Faster, Workload

MANIFESTS = 200
SNAPSHOTS = 5_000
# The Java library starts a new Avro block at this size, and PyIceberg at every entry.
JAVA_AVRO_BLOCK_BYTES = 64_000
ONE_FILE = "l_orderkey = 456500000"


def many_files(block_bytes: int | None, bench: Bench) -> Path:
    def build(folder: Path) -> None:
        from data.many_files import build_many_files

        build_many_files(folder, bench.scaled(MANIFESTS), block_bytes)

    return bench.dataset(f"many_files_{block_bytes or 'tiny'}", build)


def long_history(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        from data.long_history import build_long_history

        build_long_history(folder, bench.scaled(SNAPSHOTS))

    return bench.dataset("long_history", build)


def plan(name: str, block_bytes: int | None, bench: Bench) -> Case:
    load = library(name, "table").StaticTable.from_metadata
    location = metadata_location(many_files(block_bytes, bench))
    return Case(
        lambda: list(load(location).scan(ONE_FILE).plan_files()),
        lambda tasks: {"answer": [task.file.file_path for task in tasks]},
        runs=1 if name == "pyiceberg" else None,
    )


def load_history(name: str, bench: Bench) -> Case:
    load = library(name, "table").StaticTable.from_metadata
    location = metadata_location(long_history(bench))
    return Case(lambda: load(location), lambda table: {"answer": len(table.snapshots())})


def planning(name: str, title: str, block_bytes: int | None, goals: list[Faster]) -> Workload:
    cases = {peer: partial(plan, peer, block_bytes) for peer in ("bergy", "pyiceberg")}
    return Workload(name, title, partial(many_files, block_bytes), cases, goals)


WORKLOADS = [
    planning(
        "plan",
        "Plan 200,000 files by statistics",
        JAVA_AVRO_BLOCK_BYTES,
        [Faster(100, "pyiceberg"), Faster(3)],
    ),
    planning("plan_tiny_blocks", "The same, in PyIceberg's blocks", None, [Faster(30)]),
    Workload(
        "long_history",
        "Load 5,000 snapshots",
        long_history,
        {peer: partial(load_history, peer) for peer in ("bergy", "pyiceberg")},
        [Faster(8, "pyiceberg"), Faster(1)],
    ),
]

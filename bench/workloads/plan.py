"""Work on metadata alone: planning among many files, and loading a long history."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import floors
import served
from data.tables import library, metadata_location
from frame import Bench, Case, Faster, Under, Workload

from workloads.read import Query

MANIFESTS = 200
SNAPSHOTS = 5_000
# The Java library starts a new Avro block at this size, and PyIceberg at every entry.
JAVA_AVRO_BLOCK_BYTES = 64_000
ONE_FILE = (("l_orderkey", "=", 456_500_000),)
# A JVM compiles what it has run often.
JAVA_WARM_UPS = {"plan": 5, "history": 50}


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


def ten_times_as_many(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        from data.many_files import build_copies

        build_copies(folder, PLAN.dataset(bench), 10)

    return bench.dataset("two_million_files", build)


PLAN = Query(partial(many_files, JAVA_AVRO_BLOCK_BYTES), terms=ONE_FILE)


def plan(name: str, query: Query, bench: Bench) -> Case:
    load = library(name, "table").StaticTable.from_metadata
    location = metadata_location(query.dataset(bench))
    return Case(
        lambda: list(load(location).scan(query.where).plan_files()),
        lambda tasks: {"answer": [task.file.file_path for task in tasks]},
        runs=1 if name == "pyiceberg" else None,
    )


def load_history(name: str, bench: Bench) -> Case:
    load = library(name, "table").StaticTable.from_metadata
    location = metadata_location(long_history(bench))
    return Case(lambda: load(location), lambda table: {"answer": len(table.snapshots())})


def program(name: str, action: str, query: Query, bench: Bench) -> Case:
    peer = served.Served(name)
    run = partial(peer.ask, action, **query.request(bench))
    for _ in range(JAVA_WARM_UPS[action] if name == "java" else 0):
        run()
    runs = 3 if action == "plan" else None
    return Case(run, lambda answer: {"answer": answer}, runs=runs, process=peer.pid)


def floor(bench: Bench) -> Case:
    from data.many_files import deflated_blocks

    files = PLAN.dataset(bench).rglob("m*.avro")
    return floors.inflating(bench, [b for file in files for _, b in deflated_blocks(file)[1]])


def planners(query: Query) -> dict[str, Callable[[Bench], Case]]:
    return {
        **{name: partial(plan, name, query) for name in ("bergy", "pyiceberg")},
        **{name: partial(program, name, "plan", query) for name in served.PLANNERS},
    }


TINY_BLOCKS = Query(partial(many_files, None), terms=ONE_FILE)

WORKLOADS = [
    Workload(
        "plan",
        "Plan 200,000 files by statistics",
        PLAN.dataset,
        planners(PLAN) | {"floor": floor},
        [Faster(100, "pyiceberg"), Faster(3)],
    ),
    Workload(
        "plan_tiny_blocks",
        "The same, in PyIceberg's blocks",
        TINY_BLOCKS.dataset,
        planners(TINY_BLOCKS),
        [Faster(30, "pyiceberg"), Faster(1)],
    ),
    Workload(
        "plan_millions",
        "Plan 2 million files by statistics",
        ten_times_as_many,
        {"bergy": partial(plan, "bergy", Query(ten_times_as_many, terms=ONE_FILE))},
        [Under(256), Faster(1 / 11, "plan/bergy")],
    ),
    Workload(
        "long_history",
        "Load 5,000 snapshots",
        long_history,
        {
            **{name: partial(load_history, name) for name in ("bergy", "pyiceberg")},
            **{n: partial(program, n, "history", Query(long_history)) for n in served.PLANNERS},
        },
        [Faster(8, "pyiceberg"), Faster(1)],
    ),
]

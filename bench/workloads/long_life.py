"""A table that is written to all day: many threads that wait, and the disk that is left in use."""

import itertools
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import served
from answers import describe_rows
from data.tables import NAME, create_table, load_rows
from frame import COMMAND, Bench, Case, Faster, Workload, empty

from workloads import commits, write

THREADS, APPENDS_PER_THREAD = 16, 25
SMALL_COMMITS = 1_000
ROWS = commits.ROWS_PER_COMMIT
IN_ITS_DATABASE = {"data_inlining_row_limit": str(10 * ROWS)}


def from_threads(bench: Bench, append: Callable[[], object]) -> None:
    def work(_: int) -> None:
        for _ in range(bench.scaled(APPENDS_PER_THREAD)):
            append()

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(THREADS)))


def shared_writer(bench: Bench) -> Case:
    load = write.Load(commits.few_rows)
    rows = load_rows(load.dataset(bench))

    def run(table: Any) -> None:
        with table.writer() as writer:
            from_threads(bench, lambda: writer.append(rows))

    return replace(write.table_case("bergy", load, bench, rows, run), runs=3)


def in_turn(name: str, bench: Bench) -> Case:
    """The threads take turns, which spares the peer all its conflicts and retries."""
    one, turn = commits.WRITERS[name](bench), threading.Lock()

    def append() -> None:
        with turn:
            one.run()

    return replace(one, run=lambda: from_threads(bench, append), runs=3)


def ducklake_case(
    bench: Bench, rows: Any, settings: dict[str, str], run: Callable[[served.Served], object]
) -> Case:
    peer, numbers = served.Served("ducklake"), itertools.count()
    peer.give(rows, bench.scratch)

    def reset() -> None:
        folder = empty(empty(bench.scratch) / str(next(numbers)))
        peer.ask("connect", folder, settings=settings)

    def describe(_: object) -> dict[str, Any]:
        return disk_use(bench.scratch) | describe_rows(peer.take(bench.scratch))

    return Case(lambda: run(peer), describe, reset, runs=3, process=peer.pid)


def ducklake_threads(settings: dict[str, str], bench: Bench) -> Case:
    work: dict[str, Any] = {
        "threads": THREADS,
        "appends": bench.scaled(APPENDS_PER_THREAD),
        "rows": ROWS,
    }
    rows = load_rows(commits.few_rows(bench))
    return ducklake_case(bench, rows, settings, lambda peer: peer.ask("append", **work))


def disk_use(folder: Path) -> dict[str, Any]:
    """The catalog's database counts too, since DuckLake keeps its metadata there."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {"output_bytes": sum(path.stat().st_size for path in files)}


def many_rows(bench: Bench) -> Any:
    from data.lineitem_rows import lineitem_rows

    return lineitem_rows(bench.scaled(SMALL_COMMITS) * ROWS)


def maintained(bench: Bench) -> Case:
    rows, tables = many_rows(bench), list[tuple[Path, Any]]()
    no_history = {"history.expire.max-snapshot-age-ms": "1"}

    def reset() -> None:
        folder = empty(bench.scratch) / str(len(tables))
        tables.append((folder, create_table(folder, rows.schema, "bergy", properties=no_history)))

    def run() -> None:
        folder, table = tables[-1]
        for start in range(0, len(rows), ROWS):
            table.append(rows.slice(start, ROWS))
        argv = [COMMAND, "--local", str(folder), "maintain", NAME, "--yes"]
        subprocess.run(argv, check=True, capture_output=True)

    def describe(_: object) -> dict[str, Any]:
        return disk_use(bench.scratch) | describe_rows(tables[-1][1].refresh().scan().to_arrow())

    return Case(run, describe, reset, runs=1)


def ducklake_maintained(settings: dict[str, str], bench: Bench) -> Case:
    def run(peer: served.Served) -> None:
        peer.ask("append", threads=1, appends=bench.scaled(SMALL_COMMITS), rows=ROWS)
        peer.ask("tend")

    return replace(ducklake_case(bench, many_rows(bench), settings, run), runs=1)


WORKLOADS = [
    Workload(
        "shared_writer",
        "16 threads, each with 25 appends of 100 rows that it waits for",
        commits.few_rows,
        {
            "bergy": shared_writer,
            "bergy_in_turn": partial(in_turn, "bergy"),
            **{name: partial(in_turn, name) for name in served.WRITERS},
            "ducklake": partial(ducklake_threads, {}),
            "ducklake_inlined": partial(ducklake_threads, IN_ITS_DATABASE),
        },
        [Faster(10)],
    ),
    Workload(
        "disk_after_upkeep",
        "1,000 appends of 100 rows, and upkeep that expires their history",
        lambda _: None,
        {
            "bergy": maintained,
            "ducklake": partial(ducklake_maintained, {}),
            "ducklake_zstd": partial(ducklake_maintained, {"parquet_compression": "zstd"}),
        },
        [Faster(1, figure="output_bytes")],
    ),
]

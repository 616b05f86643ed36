"""Small writes: many commits in a row, and an upsert."""

import atexit
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from answers import describe_rows
from data.tables import create_table, library, metadata_location
from frame import Bench, Case, Faster, Workload, empty

from workloads import write

COMMITS, ROWS_PER_COMMIT = 200, 100
UPSERT_TABLE_ROWS, UPSERT_ROWS = 1_000_000, 10_000
KEY = "l_orderkey"


def few_rows(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        from data.lineitem_rows import lineitem_rows

        rows = lineitem_rows(ROWS_PER_COMMIT)
        create_table(folder, rows.schema).append(rows)

    return bench.dataset("few_rows", build)


def commits(writer: Callable[[Bench], Case], bench: Bench) -> Case:
    one = writer(bench)
    return replace(one, run=lambda: [one.run() for _ in range(bench.scaled(COMMITS))], runs=3)


def in_memory(writer: Callable[[Bench], Case], bench: Bench) -> Case:
    """On a file system in memory a sync costs nothing, which shows its share."""
    folder = tempfile.TemporaryDirectory(dir="/dev/shm")
    atexit.register(folder.cleanup)
    return commits(writer, replace(bench, scratch_parent=Path(folder.name)))


def keyed_rows(keys: Any, seed: int) -> Any:
    from data.lineitem_rows import lineitem_rows

    rows = lineitem_rows(len(keys), seed)
    return rows.set_column(0, rows.field(0), [keys])


def upsert(name: str, bench: Bench) -> Case:
    """Half of the rows are new, and half replace rows all over the table."""
    import numpy as np

    total, half = bench.scaled(UPSERT_TABLE_ROWS), bench.scaled(UPSERT_ROWS // 2)
    base = keyed_rows(np.arange(total), 1)
    keys = np.concatenate([np.arange(half) * (total // half), np.arange(half) + total])
    changes = keyed_rows(keys, 2)
    tables: list[tuple[Path, Any]] = []

    def reset() -> None:
        folder = empty(bench.scratch) / str(len(tables))
        tables.append((folder, create_table(folder, base.schema, by=name)))
        tables[-1][1].append(base)

    def describe(_: object) -> dict[str, Any]:
        load = library("pyiceberg", "table").StaticTable.from_metadata
        return describe_rows(load(metadata_location(tables[-1][0])).scan().to_arrow())

    return Case(lambda: tables[-1][1].upsert(changes, [KEY]), describe, reset, runs=3)


WRITERS = {
    name: writer
    for name, writer in write.writers(write.Load(few_rows)).items()
    if not name.endswith("_parquet")
}

WORKLOADS = [
    Workload(
        "commits",
        "200 appends of 100 rows, in a row",
        few_rows,
        {name: partial(commits, writer) for name, writer in WRITERS.items()}
        | {"bergy_unsynced": partial(in_memory, WRITERS["bergy"])},
        [Faster(10, "pyiceberg"), Faster(1)],
    ),
    Workload(
        "upsert",
        "Upsert of 10,000 rows into a million",
        lambda _: None,
        {name: partial(upsert, name) for name in ("bergy", "pyiceberg")},
        [Faster(6, "pyiceberg")],
    ),
]

"""Scanning lineitem with a twentieth of its rows deleted, all over the table."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from data.tables import create_table, lineitem, parquet_files
from frame import Bench, Faster, Workload

from workloads.read import Query, like_with_like, readers

# Suppliers are uniform from 1 to 10,000.
DELETED = "l_suppkey <= 500"
KEY = ("l_orderkey", "l_linenumber")
EQUALITY_FILES = 50


def copy_of_lineitem(bench: Bench, folder: Path, format_version: int) -> Any:
    from data.lineitem_rows import LINEITEM_SCHEMA

    properties = {"format-version": str(format_version), "write.delete.mode": "merge-on-read"}
    table = create_table(folder, LINEITEM_SCHEMA, "bergy", properties=properties)
    for file in parquet_files(lineitem(bench)):
        table.add_files([f"file://{shutil.copy(file, folder)}"])
    return table


def with_vectors(bench: Bench) -> Path:
    return bench.dataset("vectors", lambda to: copy_of_lineitem(bench, to, 3).delete(DELETED))


def with_equality_deletes(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        table = copy_of_lineitem(bench, folder, 2)
        keys = table.scan(DELETED, KEY).to_arrow()
        # Each file has keys from the whole table, so that bounds spare no reader any of them.
        for first in range(EQUALITY_FILES):
            table.row_delta(deletes=keys[first::EQUALITY_FILES], join_cols=KEY)

    return bench.dataset("equality_deletes", build)


def workload(
    name: str, how: str, dataset: Callable[[Bench], Path], slowdown: float, *unable: str
) -> Workload:
    every = readers(Query(dataset, has_deletes=True))
    cases = {peer: case for peer, case in every.items() if peer not in unable}
    goals = [Faster(1 / slowdown, "scan/bergy"), *like_with_like(1)]
    return Workload(name, f"Scan with 5% of the rows deleted by {how}", dataset, cases, goals)


WORKLOADS = [
    workload("scan_vectors", "vectors", with_vectors, 1.2),
    workload(
        "scan_equality",
        "50 equality delete files",
        with_equality_deletes,
        1.6,
        "pyiceberg",
        "polars_iceberg",
    ),
]

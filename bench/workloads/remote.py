"""A table of many files on an object store, where waiting for requests is most of the work."""

import atexit
import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from data.far_store import far_store
from data.tables import NAME, connection, library, metadata_location
from frame import Bench, Case, Faster, Workload

COMMITS, FILES_PER_COMMIT, ROWS_PER_FILE = 10, 100, 1_000
DELAY_MS = 30


def table_on_s3(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        import pyarrow as pa
        from data.lineitem_rows import lineitem_rows

        per_commit = bench.scaled(FILES_PER_COMMIT)
        rows = lineitem_rows(per_commit * ROWS_PER_FILE)
        rows = rows.append_column("shard", pa.array(n % per_commit for n in range(len(rows))))
        (folder / "store/lake").mkdir(parents=True)
        with far_store(folder, 0) as storage:
            settings = {**connection(folder), **storage, "warehouse": "s3://lake"}
            catalog = library("pyiceberg", "catalog").load_catalog("default", **settings)
            catalog.create_namespace("bench")
            table = catalog.create_table(NAME, rows.schema)
            table.update_spec().add_identity("shard").commit()
            for _ in range(COMMITS):
                table.append(rows)

    return bench.dataset("on_s3", build)


def digest(rows: Any) -> dict[str, Any]:
    return {"answer": [len(rows), sum(rows["l_orderkey"].to_pylist())]}


def scan(name: str, workers: int | None, bench: Bench) -> Case:
    if workers is not None:
        os.environ["PYICEBERG_MAX_WORKERS"] = str(workers)
    folder = table_on_s3(bench)
    servers = ExitStack()
    atexit.register(servers.close)
    storage = servers.enter_context(far_store(folder, DELAY_MS))
    load = library(name, "table").StaticTable.from_metadata
    return Case(
        lambda: load(metadata_location(folder), storage).scan().to_arrow(),
        digest,
        runs=2 if name == "pyiceberg" else None,
    )


WORKLOADS = [
    Workload(
        "remote_scan",
        "Plan and scan 1,000 files on S3, with 30 ms added to each request",
        table_on_s3,
        {
            "bergy": partial(scan, "bergy", None),
            "pyiceberg": partial(scan, "pyiceberg", None),
            "pyiceberg-48-workers": partial(scan, "pyiceberg", 48),
        },
        [Faster(3, "pyiceberg")],
    )
]

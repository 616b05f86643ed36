"""A new process, from its start until it has lineitem's first row and has ended."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import served
from answers import DUCKDB_CONFIG
from data.tables import lineitem, metadata_location, parquet_files
from frame import COMMAND, ROOT, Bench, Case, Faster, Under, Workload
from measure import run_program

STATIC_TABLE = (
    "from {}.table import StaticTable as T; "
    "row = T.from_metadata({{metadata!r}}).scan(limit=1).to_arrow().to_pylist()[0]"
)
SCRIPTS = {
    "bergy_python": STATIC_TABLE.format("bergy"),
    "pyiceberg": STATIC_TABLE.format("pyiceberg"),
    "polars_iceberg": "import polars; "
    "row = polars.scan_iceberg({metadata!r}).head(1).collect().row(0)",
    "polars_parquet": "import polars; row = polars.scan_parquet({files}).head(1).collect().row(0)",
    "duckdb_parquet": "import duckdb; c = duckdb.connect(config={config}); "
    'row = c.execute("FROM read_parquet({files}) LIMIT 1").fetchone()',
    "pyarrow_parquet": "import pyarrow.parquet as pq; "
    "row = next(pq.ParquetFile({files}[0]).iter_batches(1)).to_pylist()[0]",
}


def process(argv: Sequence[str | Path], width: Callable[[str], int], given: str = "") -> Case:
    """Which row comes first is up to each peer, so the answer is its width."""
    return Case(
        lambda: subprocess.run(argv, input=given, capture_output=True, text=True, check=True),
        lambda done: {"answer": width(done.stdout), "peak_mib": run_program(argv, given)[1]},
    )


def command(bench: Bench) -> Case:
    argv = [COMMAND, "scan", metadata_location(lineitem(bench)), "--limit=1", "--format=jsonl"]
    return process(argv, lambda output: len(json.loads(output)))


def script(text: str, bench: Bench) -> Case:
    folder = lineitem(bench)
    known = {"metadata": metadata_location(folder), "files": parquet_files(folder)}
    code = text.format(**known, config=DUCKDB_CONFIG)
    return process([sys.executable, "-c", f"{code}; print(len(row))"], int)


def program(name: str, bench: Bench) -> Case:
    path = metadata_location(lineitem(bench))
    request = {"action": "first", "path": path, "columns": ["*"], "where": "true"}
    return process(served.command(name), int, json.dumps(request) + "\n")


def stripped(bench: Bench) -> Case:
    def run() -> list[Path]:
        files = [ROOT / "build" / "libbergy.so", Path(COMMAND)]
        for file in files:
            subprocess.run(["strip", "-o", bench.scratch / file.name, file], check=True)
        return [bench.scratch / file.name for file in files]

    def describe(files: list[Path]) -> dict[str, Any]:
        return {"output_bytes": sum(file.stat().st_size for file in files)}

    return Case(run, describe, runs=1)


WORKLOADS = [
    Workload(
        "cold_start",
        "New process to first row",
        lineitem,
        {"bergy": command}
        | {name: partial(script, text) for name, text in SCRIPTS.items()}
        | {name: partial(program, name) for name in served.READERS},
        [Faster(15)],
    ),
    Workload(
        "size",
        "The library and the command, stripped",
        lambda _: None,
        {"bergy": stripped},
        [Under(4_000_000, "output_bytes")],
    ),
]

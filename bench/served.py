"""Peers that cannot run in this interpreter. Each is a program of `programs/`, started once.

It answers each line of JSON with another. A request has an `action` and a `path`:

    scan, first, plan   of the table whose metadata is there, by `columns` and by `terms`, which are
                        tests in the REST spec's JSON (or `where`, as SQL). `scan` holds the rows,
                        `first` gives the width of one, and `plan` the files' paths.
    history             the number of that table's snapshots.
    load, save, drop    the rows that are held, from or to an Arrow stream.
    connect             to the table in that SQLite catalog, for the next two.
    append, compact     the first adds the rows that are held.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from frame import ROOT

PROGRAMS = ROOT / "bench" / "programs"
BATCH_ROWS = 65_536
WRITERS = ("iceberg_go", "iceberg_rust")
READERS = (*WRITERS, "duckdb_iceberg")
PLANNERS = (*WRITERS, "java")


def command(name: str) -> list[str | Path]:
    cache = Path(os.environ["BERGY_INTEROP_CACHE"])
    if name == "java":
        logging = cache.glob("interop-venv/lib/*/site-packages/pyspark/jars/slf4j-api-*.jar")
        jars = os.pathsep.join(map(str, [*cache.glob("spark-jars/iceberg/*.jar"), *logging]))
        return ["java", "-cp", jars, PROGRAMS / "java" / "Peer.java"]
    if name == "duckdb_iceberg":
        return [cache / "duckdb-venv/bin/python", PROGRAMS / "duck.py"]
    if name == "ducklake":
        return [cache / "ducklake-venv/bin/python", PROGRAMS / "lake.py"]
    return [cache / "bench-programs" / name]


class Served:
    """The program ends with this process, when its input closes."""

    def __init__(self, name: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command(name), stdin=pipe, stdout=pipe, text=True)
        self.pid = self.process.pid

    def ask(self, action: str, path: str | Path = "", **details: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        request = {"action": action, "path": str(path), **details}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            raise SystemExit(f"the peer ended with status {self.process.wait()}")
        return json.loads(line)

    def give(self, rows: Any, scratch: Path) -> None:
        import pyarrow as pa

        with pa.ipc.new_stream(scratch / "rows.arrow", rows.schema) as writer:
            writer.write_table(rows, BATCH_ROWS)
        self.ask("load", scratch / "rows.arrow")

    def take(self, scratch: Path) -> Any:
        import pyarrow as pa

        self.ask("save", scratch / "rows.arrow")
        return pa.ipc.open_stream(pa.memory_map(str(scratch / "rows.arrow"))).read_all()

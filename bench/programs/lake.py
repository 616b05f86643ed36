"""DuckLake, with its catalog in a DuckDB file, answering requests as ../served.py describes.

load, save     the rows that are held; `save` gives the table's.
connect        makes the table in that folder. `settings` are DuckLake's options.
append         `threads` threads each commit `appends` slices of `rows` rows.
tend           all its upkeep, which expires the history; then it closes its files.
"""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

UPKEEP = (
    "ducklake_flush_inlined_data('lake')",
    "ducklake_merge_adjacent_files('lake')",
    "ducklake_expire_snapshots('lake', older_than => now())",
    "ducklake_cleanup_old_files('lake', cleanup_all => true)",
    "ducklake_delete_orphaned_files('lake', cleanup_all => true)",
)


class Peer:
    def __init__(self) -> None:
        self.connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        for extension in Path(duckdb.__file__).parents[1].glob("*/*/*/*.duckdb_extension"):
            self.connection.load_extension(str(extension))
        self.rows = pa.table({})
        self.folder = ""

    def attach(self) -> None:
        self.connection.execute("DETACH DATABASE IF EXISTS lake")
        source, data = f"ducklake:{self.folder}/lake.ducklake", f"{self.folder}/data"
        self.connection.execute(f"ATTACH '{source}' AS lake (DATA_PATH '{data}')")

    def connect(self, path: str, settings: dict[str, str]) -> None:
        self.folder = path
        self.attach()
        for setting in settings.items():
            self.connection.execute("CALL lake.set_option(?, ?)", setting)
        self.connection.register("given", self.rows)
        self.connection.execute("CREATE TABLE lake.t AS FROM given LIMIT 0")

    def append(self, path: str, threads: int, appends: int, rows: int) -> None:
        """The threads take turns, which is quicker than letting their commits conflict."""
        turn = threading.Lock()

        def work(_: int) -> None:
            cursor = self.connection.cursor()
            for number in range(appends):
                cursor.register("batch", self.rows.slice(number * rows % len(self.rows), rows))
                with turn:
                    cursor.execute("INSERT INTO lake.t FROM batch")

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, range(threads)))

    def tend(self, path: str) -> None:
        for call in UPKEEP:
            self.connection.execute(f"CALL {call}").fetchall()
        self.connection.execute("DETACH lake")

    def load(self, path: str) -> None:
        self.rows = pa.ipc.open_stream(Path(path).read_bytes()).read_all()

    def save(self, path: str) -> None:
        self.attach()
        rows: Any = self.connection.execute("FROM lake.t").to_arrow_table()
        with pa.ipc.new_stream(path, rows.schema) as writer:
            writer.write_table(rows)


if __name__ == "__main__":
    peer = Peer()
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(peer, request.pop("action"))(**request)), flush=True)

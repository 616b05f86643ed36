"""A dataset is a folder with an embedded catalog, which holds the one table NAME."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from frame import Bench, empty

NAME = "bench.t"
LINEITEM_ROWS = 6_000_000
LINEITEM_FILES = 6


def connection(folder: Path) -> dict[str, str]:
    """The properties with which PyIceberg and bergy reach the folder's catalog."""
    uri = f"sqlite:///{folder}/iceberg_catalog.db"
    return {"type": "sql", "uri": uri, "warehouse": f"file://{folder}/warehouse"}


def library(name: str, module: str) -> Any:
    """A module of `bergy` or of `pyiceberg`, which have the same names."""
    return __import__(f"{name}.{module}", fromlist=["*"])


def create_table(folder: Path, schema: Any, by: str = "pyiceberg", **options: Any) -> Any:
    """Empties the folder, and creates the table in it."""
    catalog = library(by, "catalog").load_catalog("default", **connection(empty(folder)))
    catalog.create_namespace("bench")
    return catalog.create_table(NAME, schema=schema, **options)


def local_path(location: str) -> Path:
    return Path(location.removeprefix("file://"))


def metadata_location(folder: Path) -> str:
    with closing(sqlite3.connect(folder / "iceberg_catalog.db")) as catalog:
        return str(catalog.execute("SELECT metadata_location FROM iceberg_tables").fetchone()[0])


def parquet_files(folder: Path) -> list[str]:
    """Oldest first."""
    files = sorted(folder.rglob("*.parquet"), key=lambda path: path.stat().st_mtime_ns)
    return list(map(str, files))


def lineitem(bench: Bench) -> Path:
    """Six million rows in six files, which PyIceberg wrote."""

    def build(folder: Path) -> None:
        from data.lineitem_rows import lineitem_rows

        rows = lineitem_rows(bench.scaled(LINEITEM_ROWS))
        table = create_table(folder, rows.schema)
        step = -(-len(rows) // LINEITEM_FILES)
        for start in range(0, len(rows), step):
            table.append(rows.slice(start, step))

    return bench.dataset("lineitem", build)


def load_rows(folder: Path) -> Any:
    """Reads a dataset into memory, as the input of a write."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = pa.concat_tables(pq.ParquetFile(file).read() for file in parquet_files(folder))
    pa.default_memory_pool().release_unused()
    return rows

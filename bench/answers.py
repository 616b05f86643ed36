"""Fingerprints of rows, which do not depend on their order or on an Arrow layout."""

from pathlib import Path
from typing import Any

from data.tables import parquet_files

DUCKDB_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def fingerprint(relation: Any) -> list[int]:
    """Of a DuckDB relation: its count, and the sum of its rows' hashes."""
    columns = ", ".join(f'"{name}"' for name in relation.columns)
    count, total = relation.aggregate(f"count(*), sum(hash({columns}))").fetchall()[0]
    return [count, int(total or 0)]


def describe_rows(rows: Any) -> dict[str, Any]:
    import duckdb

    return {"answer": fingerprint(duckdb.connect(config=DUCKDB_CONFIG).from_arrow(rows))}


def describe_files(folder: Path) -> dict[str, Any]:
    """Of all the Parquet files under a folder."""
    import duckdb

    files = parquet_files(folder)
    rows = duckdb.connect(config=DUCKDB_CONFIG).read_parquet(files, hive_partitioning=False)
    size = sum(Path(file).stat().st_size for file in files)
    return {"answer": fingerprint(rows), "output_bytes": size, "files": len(files)}

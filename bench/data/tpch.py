"""TPC-H's own data, as `tpchgen-cli` makes it, and its queries."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from frame import ROOT, Bench

PARTS = 6


def tpch_lineitem(bench: Bench) -> list[Path]:
    """Parquet files in the order of the key, with six million rows at scale 1."""

    def build(folder: Path) -> None:
        program = Path(sys.executable).parent / "tpchgen-cli"
        options = [f"--scale-factor={bench.scale}", f"--parts={PARTS}", f"--output-dir={folder}"]
        subprocess.run([program, "parquet", "--tables=lineitem", *options], check=True)

    folder = bench.dataset("tpch_lineitem", build) / "lineitem"
    return [folder / f"lineitem.{part}.parquet" for part in range(1, PARTS + 1)]


def tpch_lake(bench: Bench) -> Path:
    """A catalog with the eight tables in the namespace `tpch`, as bergy writes them by default."""

    def build(folder: Path) -> None:
        import pyarrow.parquet as pq

        from bergy.catalog import load_catalog

        program, made = Path(sys.executable).parent / "tpchgen-cli", folder / "made"
        options = [f"--scale-factor={bench.scale}", f"--output-dir={made}"]
        subprocess.run([program, "parquet", *options], check=True)
        catalog = load_catalog(local=folder)
        catalog.create_namespace("tpch")
        for path in made.glob("*.parquet"):
            file = pq.ParquetFile(path)
            catalog.create_table(f"tpch.{path.stem}", file.schema_arrow).append(file.iter_batches())
        shutil.rmtree(made)

    return bench.dataset("tpch_lake", build)


def tpch_queries(bench: Bench) -> list[str]:
    """The 22 queries, as DuckDB's `tpch` extension has them."""

    def build(folder: Path) -> None:
        python = Path(os.environ["BERGY_INTEROP_CACHE"]) / "tpch-venv/bin/python"
        program = ROOT / "bench/programs/tpch_queries.py"
        subprocess.run([python, program, folder / "queries.json"], check=True)

    return list(json.loads((bench.dataset("tpch_queries", build) / "queries.json").read_text()))

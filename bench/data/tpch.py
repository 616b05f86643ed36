"""TPC-H's own `lineitem`, as `tpchgen-cli` makes it."""

import subprocess
import sys
from pathlib import Path

from frame import Bench

PARTS = 6


def tpch_lineitem(bench: Bench) -> list[Path]:
    """Parquet files in the order of the key, with six million rows at scale 1."""

    def build(folder: Path) -> None:
        program = Path(sys.executable).parent / "tpchgen-cli"
        options = [f"--scale-factor={bench.scale}", f"--parts={PARTS}", f"--output-dir={folder}"]
        subprocess.run([program, "parquet", "--tables=lineitem", *options], check=True)

    folder = bench.dataset("tpch_lineitem", build) / "lineitem"
    return [folder / f"lineitem.{part}.parquet" for part in range(1, PARTS + 1)]

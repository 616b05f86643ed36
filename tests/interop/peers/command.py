"""bergy's command."""

import io
import os
import subprocess

import pyarrow.parquet as pq
from model import rows_of


class Bergy:
    """`flags` choose the catalog, and `folder` stands in for the user's home."""

    def __init__(self, folder, *flags):
        self.folder = folder
        self.command = [os.environ["BERGY_COMMAND"], *flags]

    def run(self, *args, stdin=b""):
        done = subprocess.run(
            [*self.command, *map(str, args)],
            input=stdin,
            capture_output=True,
            check=False,
            cwd=self.folder,
            env={
                "HOME": str(self.folder),
                "AWS_EC2_METADATA_DISABLED": "true",
                "NO_GCE_CHECK": "true",
            },
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def write(self, verb, table, rows, *flags):
        """Runs a command that takes a file, on an Arrow table."""
        sink = io.BytesIO()
        pq.write_table(rows, sink)
        return self.run(verb, table, "-", *flags, stdin=sink.getvalue())

    def query(self, *args):
        """Runs a command that gives rows."""
        out = self.run(*args, "--format", "parquet")
        return rows_of(pq.ParquetFile(io.BytesIO(out), arrow_extensions_enabled=True).read())

    def read(self, table, ref=None):
        return self.query("scan", table, *(["--ref", ref] if ref else []))

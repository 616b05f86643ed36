"""What cibuildwheel runs on each wheel, with nothing else installed."""

import subprocess
import tempfile

from bergy.catalog import load_catalog

with tempfile.TemporaryDirectory() as folder:
    append = ["bergy", "--local", folder, "append", "db.t", "-", "--create"]
    subprocess.run(append, input=b"id,g\n1,POINT (1 1)\n2,POINT (9 9)\n", check=True)
    table = load_catalog(local=folder).load_table("db.t")
    assert table.scan("st_within(g, 'POLYGON ((0 0, 10 0, 0 10, 0 0))')").count() == 1

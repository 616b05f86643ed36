"""DuckDB with its Iceberg extension, in the environment that ../install makes for it."""

import json
import subprocess

from peers import CACHE

VENV = CACHE / "duckdb-venv"
PROGRAM = """
import duckdb, json, sys
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
for path in sys.argv[2:]:
    connection.load_extension(path)
print(json.dumps(connection.execute(sys.argv[1]).fetchall()))
"""


def extensions():
    return sorted(VENV.glob("lib/*/site-packages/*/extensions/*/*.duckdb_extension"))


def query(statement):
    """Gives each row as a list."""
    argv = [VENV / "bin/python", "-c", PROGRAM, statement, *extensions()]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)

"""Libraries that were written for PyIceberg run on bergy here. PyIceberg reads what they write."""

import json
import os
import subprocess
import sys

import pytest

import bergy

bergy.install_as_pyiceberg()
# Set before the libraries are imported, since they would report their use.
os.environ.update(RUNTIME__DLTHUB_TELEMETRY="false", DAGSTER_DISABLE_TELEMETRY="true")

READ = """
import json, sys
from pyiceberg.table import StaticTable
rows = StaticTable.from_metadata(sys.argv[1]).scan().to_arrow().to_pylist()
print(json.dumps(rows, default=str))
"""


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def settings(tmp_path):
    """Those of a catalog named `lake`, which has the namespace `db`."""
    from bergy.catalog import load_catalog

    made = {"uri": f"sqlite:///{tmp_path}/lake.db", "warehouse": f"file://{tmp_path}/warehouse"}
    load_catalog("lake", **made).create_namespace("db")
    return made


@pytest.fixture
def read():
    """Gives some columns of a table of bergy's, sorted, as the real PyIceberg reads them."""

    def rows(table, *columns):
        assert type(table).__module__ == "bergy.table"
        argv = [sys.executable, "-c", READ, table.metadata_location]
        found = json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)
        return sorted(tuple(row[column] for column in columns) for row in found)

    return rows

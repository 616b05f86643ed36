"""The two promises: programs written against a release keep working, and what it stored opens."""

import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from bergy.kedro import IcebergDataset

ROOT = Path(__file__).resolve().parents[2]
RELEASES = sorted(path.parent for path in ROOT.glob("tests/release/*/iceberg_catalog.db"))
RECORDER = runpy.run_path(str(ROOT / "tools/record_api.py"))
WRITER = runpy.run_path(str(ROOT / "tests/release/write_lake.py"))
FIRST = [(1, "2026-01-30", "a"), (2, "2026-01-31", "é"), (3, "2026-01-31", None)]
STORED = {
    "db.v1": FIRST[1:],
    "db.v2": FIRST[2:],
    "db.v3": [(*row, 7) for row in FIRST[1:]],
    "db.managed": [("no", "2026-01-31T01:02:03.456")],
    "db.external": [(2,), (3,)],
    "db.federated": FIRST[2:],
}


@pytest.mark.parametrize("kind", RECORDER["FACTS"])
def test_the_interface_is_as_recorded(kind):
    recorded, found = RECORDER["recorded"](kind), set(RECORDER["FACTS"][kind]())
    assert len(recorded) > 100
    assert sorted(recorded - found) == [], "programs rely on these"
    assert sorted(found - recorded) == [], "run tools/record_api.py to promise these too"


def test_there_is_a_release():
    assert RELEASES


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, bergy, monkeypatch):
    shutil.copytree(request.param, bergy.folder, dirs_exist_ok=True)
    monkeypatch.chdir(bergy.folder)
    return bergy


def rows(bergy, table, *args):
    return sorted(tuple(row.values()) for row in bergy.rows(table, *args))


def test_tables_give_their_rows(stored):
    assert {table: rows(stored, table) for table in STORED} == STORED
    assert stored.json("view", "show", "db.seen")["sql"] == {"spark": "SELECT id FROM v1"}
    assert "char(2)" in stored.fails("append", "db.managed", "-", input="code\nnor\n")


@pytest.mark.parametrize("table", ["db.v1", "db.v2", "db.v3"])
def test_tables_take_more_commits(stored, table):
    stored("verify", table, "--deep")
    stored("append", table, "-", input="id,day\n4,2026-01-01\n")
    stored("compact", "run", table, "--rewrite-all")
    stored("expire-snapshots", table, "--older-than", "0s", "--yes")
    assert rows(stored, table, "--where", "id != 4") == STORED[table]
    assert rows(stored, table, "--ref", "first") == FIRST


def test_new_shapes_fall_in_the_cells_of_old_ones(stored):
    near_bern = ("--where", "bbox_intersects(geometry, 7, 46, 8, 47)")
    stored("append", "db.places", "-", input="name,geometry\nThun,POINT (7.6 46.8)\n")
    assert rows(stored, "db.places", "--select", "name", *near_bern) == [("Bern",), ("Thun",)]
    assert len({file["partition"] for file in stored.json("files", "db.places")}) == 2
    assert stored.json("explain", "db.places", *near_bern)["files_skipped"] == 1


def test_a_frame_has_its_dtypes(stored):
    dataset = IcebergDataset(catalog="default", namespace="db", table_name="frame")
    pd.testing.assert_frame_equal(dataset.load(), WRITER["FRAME"])

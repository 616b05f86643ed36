"""DuckDB 1, which reads through pyarrow, and has a spatial extension to test with."""

import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
import shapely

ROOT = Path(__file__).resolve().parents[2]
JOIN = "SELECT z.id, p.id FROM {} p JOIN {} z ON ST_Contains(z.shape, p.shape) ORDER BY ALL"


def test_names_views_filters_and_the_command():
    files = [f"tests/python/package/test_{name}.py" for name in ("sql", "duckdb_filters")]
    files.append("tests/python/command/test_command_sql.py")
    subprocess.run([sys.executable, "-m", "pytest", "-q", *files], cwd=ROOT, check=True)


@pytest.fixture
def pairs(catalog):
    """Makes the tables, and gives what Shapely finds."""
    points = [shapely.Point(n * 7 % 50, n * 11 % 47) for n in range(500)]
    zones = [shapely.Point(n * 9, n * 8).buffer(6.5) for n in range(5)]
    for name, shapes in (("points", points), ("zones", zones)):
        rows = pa.table({"id": range(len(shapes) + 1), "shape": [*shapely.to_wkb(shapes), None]})
        settings = {"format-version": 3}
        table = catalog.create_table(f"db.{name}", "id long, shape geometry", properties=settings)
        table.append(rows)
    found = [(z, p) for z in range(5) for p in range(500) if zones[z].contains(points[p])]
    assert len(found) > 50
    return found


@pytest.fixture(scope="module")
def spatial():
    """Installs the extension in the tests' own home folder, as a user would in theirs."""
    (file,) = Path(duckdb.__file__).parents[1].glob("*/*/*/spatial.duckdb_extension")
    duckdb.connect().install_extension(str(file))


def test_a_spatial_join_in_sql(catalog, pairs, spatial):
    assert catalog.sql(JOIN.format("db.points", "db.zones")).fetchall() == pairs


def test_a_spatial_join_of_scans(catalog, pairs, spatial):
    connection = duckdb.connect()
    connection.load_extension("spatial")
    for name in ("points", "zones"):
        catalog.load_table(f"db.{name}").scan().to_duckdb(name, connection)
    assert connection.sql(JOIN.format("points", "zones")).fetchall() == pairs
    assert str(connection.table("points").types[1]) == "GEOMETRY('OGC:CRS84')"

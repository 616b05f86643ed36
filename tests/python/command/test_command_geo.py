"""Shapes in text files, through the command. GDAL, by way of GeoPandas, is the other side."""

import json

import geopandas
import numpy as np
import pytest
import shapely

WKT = [
    "POINT (1 2.5)",
    "LINESTRING (0 0, 3 4)",
    "POLYGON ((0 0, 5 0, 5 6, 0 0))",
    "MULTIPOINT Z ((1 2 3), (4 5 6))",
    "GEOMETRYCOLLECTION (POINT (7 8), MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0))))",
    None,
]
POINT = {"type": "Point", "coordinates": [1, 2]}


def frame(crs):
    names = [f'a "{index}" }}]' for index in range(len(WKT))]
    return geopandas.GeoDataFrame({"name": names}, geometry=shapely.from_wkt(WKT), crs=crs)


def column(bergy, table, name="geometry"):
    return [row[name] for row in bergy.rows(table)]


def feature(geometry=POINT, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry}


@pytest.mark.parametrize(
    ("name", "crs"), [("a.geojson", 4326), ("a.geojson", 2056), ("a.geojsonl", 4326)]
)
def test_geojson_to_and_from_gdal(bergy, tmp_path, name, crs):
    frame(crs).to_file(tmp_path / name)
    bergy("append", "db.t", name, "--create")
    assert column(bergy, "db.t") == WKT
    bergy("scan", "db.t", "-o", f"out.{name}")
    back = geopandas.read_file(tmp_path / f"out.{name}")
    assert back.crs.to_epsg() == crs and list(back["name"]) == list(frame(crs)["name"])
    assert list(back.geometry.to_wkb()) == list(frame(crs).geometry.to_wkb())
    bergy("append", "db.t", "-", input=(tmp_path / f"out.{name}").read_text())
    assert bergy.count("db.t", "--where", "st_intersects(geometry, 'POINT (3 4)')") == 2


def test_a_large_collection_is_streamed(bergy, tmp_path):
    points = np.random.default_rng(0).uniform(-80, 80, (50000, 2))
    features = [
        feature({"type": "Point", "coordinates": list(point)}, n=n)
        for n, point in enumerate(points)
    ]
    whole = {"features": features, "meta": {"a": [{"b": 1}]}, "type": "FeatureCollection"}
    (tmp_path / "big.json").write_text(json.dumps(whole))
    bergy("append", "db.t", "big.json", "--create", "--cluster-by", "geometry")
    written = json.loads(bergy("scan", "db.t", "--format", "geojson").stdout)["features"]
    assert written != features
    assert sorted(written, key=lambda one: one["properties"]["n"]) == features
    cut = json.dumps(whole).partition('], "meta"')[0]
    assert "never closes" in bergy.fails("append", "db.t", "-", input=cut)


def test_forms_of_features(bergy):
    bergy("create", "namespace", "db")
    bergy("create", "table", "db.t", "--schema", "id string, n long, place geography")
    for text in (
        json.dumps(feature(n=1) | {"id": "x"}, indent=2),
        json.dumps([feature(n=2), feature(None, id="y")]),
        f"\x1e{json.dumps(feature())}\n\x1e{json.dumps(POINT)}\n",
        json.dumps({"type": "FeatureCollection", "features": []}),
    ):
        bergy("append", "db.t", "-", "--input-format", "geojson", input=text)
    assert sorted(map(str, (tuple(row.values()) for row in bergy.rows("db.t")))) == [
        "('x', 1, 'POINT (1 2)')",
        "('y', None, None)",
        "(None, 2, 'POINT (1 2)')",
        "(None, None, 'POINT (1 2)')",
        "(None, None, 'POINT (1 2)')",
    ]
    empty = bergy("scan", "db.t", "--where", "false", "--format", "geojson").stdout
    assert json.loads(empty)["features"] == []


def test_foreign_members_are_columns(bergy):
    item = feature(n=1) | {"bbox": [1, 2, 1, 2], "collection": "a", "assets": {"href": "a.tif"}}
    bergy("append", "db.t", "-", "--create", input=json.dumps(item))
    row = {"n": 1, "collection": "a", "assets": {"href": "a.tif"}, "geometry": "POINT (1 2)"}
    assert bergy.rows("db.t") == [row]

    assert "title" in bergy.fails("append", "db.t", "-", input=json.dumps(item | {"title": "x"}))
    assert "two values" in bergy.fails("append", "db.t", "-", input=json.dumps(item | {"n": 2}))
    bergy("append", "db.t", "-", "--columns", "n", input=json.dumps(item | {"title": "x"}))
    assert bergy.count("db.t") == 2


def test_bad_geojson_adds_nothing(bergy):
    line = json.dumps(feature(n=1))
    bergy("append", "db.t", "-", "--create", input=line)
    swiss = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::2056"}}
    collection = {"type": "FeatureCollection", "features": [feature(n=1)]}
    ring = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 1]]]}
    for text, words in {
        f"{line}\n{json.dumps(feature(ring))}\n": 'line 2: column "geometry": the GeoJSON is not',
        f'{line}\n{{"n": 2}}\n': "line 2: expected a GeoJSON Feature",
        json.dumps({"crs": swiss} | collection): "the input has EPSG:2056",
        json.dumps(collection | {"crs": swiss}): "the input has EPSG:2056",
        json.dumps(collection) * 2: "malformed",
    }.items():
        assert words in bergy.fails("append", "db.t", "-", input=text)
    assert bergy.count("db.t") == 1
    assert "needs a geometry" in bergy.fails("scan", "db.t", "--select", "n", "--format", "geojson")
    bergy("append", "db.m", "-", "--create", input="g\nPOINT M (1 2 3)\n")
    assert "row 1: GeoJSON cannot hold" in bergy.fails("scan", "db.m", "-o", "m.geojson")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_wkt_makes_a_round_trip(bergy, name):
    bergy("append", "db.t", "-", "--create", input=frame(4326).to_csv(index=False))
    bergy("scan", "db.t", "-o", name)
    bergy("append", "db.copy", name, "--create")
    assert column(bergy, "db.copy") == WKT
    assert bergy.count("db.copy", "--where", "bbox_intersects(geometry, 6, 6, 9, 9)") == 1


def test_projected_wkt_needs_its_system(bergy):
    text = "id,shape\n1,POINT (2600000 1200000)\n"
    bergy("append", "db.text", "-", "--create", input=text)
    assert bergy.json("describe", "db.text")["format_version"] == 2
    bergy("append", "db.t", "-", "--create", "--crs", "EPSG:2056", input=text)
    assert "geometry(EPSG:2056)" in bergy("schema", "db.t").stdout
    assert "systems differ" in bergy.fails("append", "db.t", "-", "--crs", "EPSG:3857", input=text)
    message = bergy.fails("append", "db.t", "-", input=text + "2,POINT (1)\n")
    assert "line 3: column \"shape\": 'POINT (1)' is not a valid geometry" in message
    hexadecimal = f"shape\n{shapely.Point(3, 4).wkb_hex}\n"
    bergy("append", "db.hex", "-", "--create", "--geometry", "shape", input=hexadecimal)
    assert column(bergy, "db.hex", "shape") == ["POINT (3 4)"]


def test_points_from_two_columns(bergy):
    text = "id,lat,lon\n1,47.25,8\n2,,\n"
    layout = "--partition-by", "cell(geometry, 3), id", "--cluster-by", "geometry"
    for _ in range(2):
        bergy("append", "db.t", "-", "--create", *layout, "--geometry", "lon,lat", input=text)
    assert sorted(column(bergy, "db.t"), key=str) == [None] * 2 + ["POINT (8 47.25)"] * 2
    assert set(column(bergy, "db.t", "lon")) == {8, None}

    schema = "--create", "--schema", "at geography, id long"
    bergy("append", "db.bare", "-", *schema, "--geometry", "lon,lat", input=text)
    assert bergy.rows("db.bare") == [{"at": "POINT (8 47.25)", "id": 1}, {"at": None, "id": 2}]
    for pair, rows, words in (
        ("x,y", text, "is absent"),
        ("lon,lat", "id,lat,lon\n1,,8\n", "row 1: the point has only one"),
        ("lon,lat", "id,lat,lon\n1,5,NaN\n", "row 1: the point has only one"),
        ("lon,lat", "id,lat,lon\n1,120,8\n", "check the order"),
    ):
        assert words in bergy.fails("append", "db.t", "-", "--geometry", pair, input=rows)
    assert "--cluster-by" in bergy.fails("append", "db.bare", "-", "--cluster-by", "at", input=text)
    bergy("alter", "db.bare", "cluster-by", "at")
    bergy("alter", "db.bare", "add-partition", "cell(at, 2)")
    bergy("append", "db.bare", "-", "--cluster-by", "at", input="at\nPOINT (-170 -80)\n")
    assert bergy.count("db.bare", "--where", "at_cell_2 = 0") == 1


def test_adding_geoparquet_warns(bergy, tmp_path):
    frame(2056).to_parquet(tmp_path / "old.parquet", schema_version="1.1.0")
    assert "other engines may not" in bergy("add-files", "db.t", "old.parquet", "--create").stderr
    assert column(bergy, "db.t") == WKT
    bergy("scan", "db.t", "-o", "new.parquet")
    assert "warning" not in bergy("add-files", "db.t", "new.parquet").stderr
    bergy("delete", "db.t", "--where", "st_dwithin(geometry, 'POINT (0 0)', 1)")
    assert bergy.count("db.t") == 6


@pytest.mark.parametrize("by_flag", [False, True])
def test_compaction_fills_cells_and_clusters(bergy, by_flag):
    points = np.random.default_rng(0).uniform(-90, 90, (2, 2000, 2))
    small = "--property", "write.parquet.row-group-limit=50"
    for batch in points:
        text = "x,y\n" + "".join(f"{x},{y}\n" for x, y in batch)
        bergy("append", "db.t", "-", "--create", *small, "--geometry", "x,y", input=text)
    if not by_flag:
        bergy("alter", "db.t", "cluster-by", "geometry")
    bergy("alter", "db.t", "add-partition", "cell(geometry, 1)")
    order = ["--cluster-by", "geometry"] if by_flag else ["--strategy", "hilbert"]
    bergy("compact", "run", "db.t", *order)
    report = bergy.json("explain", "db.t", "--where", "bbox_intersects(geometry, 10, 10, 20, 20)")
    assert report["rows"] == ((points >= 10) & (points <= 20)).all(axis=2).sum()
    assert (report["files_read"], report["files_skipped"]) == (1, 3)
    assert report["row_groups_read"] <= 4
    assert bergy.count("db.t", "--where", "geometry_cell_1 = 2") == (points > 0).all(axis=2).sum()


def test_a_dynamic_overwrite_finds_the_cells_of_older_rows(bergy):
    rows = "id,geometry\n1,POINT (10 10)\n2,POINT (-100 -40)\n"
    bergy("append", "db.t", "-", "--create", input=rows)
    bergy("alter", "db.t", "add-partition", "cell(geometry, 2)")
    for row, left in (("3,", [1, 2, 3]), ("4,POINT (10 10)", [2, 3, 4])):
        bergy("overwrite", "db.t", "-", "--dynamic", input=f"id,geometry\n{row}\n")
        assert sorted(int(found["id"]) for found in bergy.csv("scan", "db.t")) == left

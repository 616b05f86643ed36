"""Shapes and their reference systems, in and out of GeoPandas, GeoParquet and Arrow."""

import json
import struct
import subprocess
import sys
import warnings
from base64 import b64decode
from contextlib import nullcontext

import duckdb
import geopandas
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

from bergy.files import read_files, write_file

CUSTOM = "+proj=laea +lat_0=47 +lon_0=8 +datum=WGS84"
WKT = ["POINT (1 2)", "LINESTRING Z (0 0 1, 3 4 2)", "POLYGON ((0 0, 5 0, 5 6, 0 0))", None]


def frame(crs=4326, wkt=WKT):
    return geopandas.GeoDataFrame({"id": range(len(wkt))}, geometry=shapely.from_wkt(wkt), crs=crs)


def data_files(table):
    return [task.file.file_path.removeprefix("file://") for task in table.scan().plan_files()]


@pytest.mark.parametrize(
    ("crs", "spelt"),
    [(4326, "geometry"), (2056, "geometry(EPSG:2056)"), (CUSTOM, "geometry(projjson:bergy.crs.")],
)
def test_a_frame_keeps_its_system(catalog, tmp_path, crs, spelt):
    given = frame(crs)
    catalog.create_table("db.t", given).append(given)
    table = catalog.load_table("db.t")
    stored = table.schema().find_type("geometry").model_dump()
    assert stored.startswith(spelt) and "{" not in stored and table.format_version == 3
    assert len([key for key in table.properties if key.startswith("bergy.crs.")]) == (crs != 4326)
    assert_geodataframe_equal(table.scan().to_geopandas(), given)
    assert len(table.scan("false").to_geopandas()) == 0
    assert pa.schema(table.scan()).equals(table.scan().to_arrow().schema, check_metadata=True)
    assert geopandas.GeoDataFrame.from_arrow(table.scan().to_arrow()).crs.equals(crs, True)

    write_file(table.scan(), tmp_path / "out.parquet")
    for path in *data_files(table), tmp_path / "out.parquet":
        assert_geodataframe_equal(geopandas.read_parquet(path), given, check_crs=crs != 4326)
        assert pq.ParquetFile(path).schema.column(1).logical_type.type == "GEOMETRY"
        texts = duckdb.sql(f"select st_astext(geometry) from '{path}'").fetchall()
        assert [text for (text,) in texts] == WKT

    given.to_parquet(tmp_path / "in.parquet")
    table.append(read_files(tmp_path / "out.parquet"))
    table.append(read_files(tmp_path / "in.parquet", schema=table.schema()))
    table.update_schema().union_by_name(given).commit()
    assert table.scan().count() == 12
    with pytest.raises(ValueError, match="systems differ: the input has EPSG:3857"):
        table.append(frame(3857))


def test_spellings_of_one_system(catalog):
    for index, crs in enumerate(["", "(EPSG:4326)", "('OGC:CRS84')", '("srid:4326")']):
        table = catalog.create_table(f"db.t{index}", f"id long, geometry geometry{crs}")
        table.append(frame(4326))
        table.append(frame("OGC:CRS84"))
        assert table.scan().to_geopandas().crs == "EPSG:4326"


def test_a_new_column_moves_its_definition(catalog):
    table = catalog.create_table("db.t", "id long", properties={"format-version": "3"})
    given = frame(CUSTOM)
    given["other"] = frame(2056).geometry
    table.update_schema().union_by_name(given).commit()
    table.append(given)
    assert "{" not in str(table.schema().find_field("geometry").field_type)
    assert_geodataframe_equal(table.scan().to_geopandas(), given)
    assert table.scan().to_geopandas("other").crs == "EPSG:2056"


def test_wkb_is_stored_as_iso_with_all_its_bounds(catalog):
    shapes = shapely.from_wkt(["POINT ZM (1 2 3 4)", "MULTILINESTRING M ((5 6 7, 8 9 -1))"])
    table = catalog.create_table("db.t", "g geometry")
    extended = shapely.to_wkb(shapely.set_srid(shapes, 4326), byte_order=0, include_srid=True)
    table.append(pa.table({"g": pa.array(extended, pa.binary())}))
    assert table.scan().to_arrow()["g"].to_pylist() == list(shapely.to_wkb(shapes, flavor="iso"))
    (file,) = table.inspect.files().to_pylist()
    assert struct.unpack("<4d", dict(file["lower_bounds"])[1]) == (1, 2, 3, -1)
    assert struct.unpack("<4d", dict(file["upper_bounds"])[1]) == (8, 9, 3, 7)
    with pytest.raises(ValueError, match="row 2: column 'g'.*ends too soon"):
        table.append(pa.table({"g": [shapes[0].wkb, shapes[1].wkb[:-1]]}))


def test_statistics_match_the_corpus(catalog, corpus, tmp_path):
    theirs = pq.ParquetFile(corpus / "parquet/data/geospatial/geospatial.parquet")
    table = catalog.create_table("db.t", "wkt geometry, geometry geometry")
    for index in range(theirs.num_row_groups):
        rows = theirs.read_row_group(index, ["wkt", "geometry"])
        table.overwrite(rows)
        stored = table.scan().to_arrow()
        assert stored["wkt"] == stored["geometry"] == rows["geometry"]
        ours = pq.read_metadata(*data_files(table)).row_group(0).column(1).geo_statistics.to_dict()
        expected = theirs.metadata.row_group(index).column(2).geo_statistics.to_dict()
        for stats in ours, expected:
            stats["geospatial_types"] = sorted(stats["geospatial_types"] or [])
        assert ours == expected


@pytest.mark.parametrize("name", ["projjson", "srid", "arbitrary-value"])
def test_the_corpus_spells_a_system_three_ways(catalog, corpus, name):
    path = corpus / f"parquet/data/geospatial/crs-{name}.parquet"
    assert read_files(path).to_geopandas().crs == "EPSG:5070"
    catalog.create_table("db.t", "wkt string, geometry geometry(EPSG:5070)").add_files(path)
    with pytest.raises(ValueError, match="systems differ"):
        catalog.create_table("db.other", "wkt string, geometry geometry").add_files(path)


@pytest.mark.parametrize(
    ("options", "has_boxes"),
    [
        ({"schema_version": "1.0.0"}, False),
        ({"schema_version": "1.1.0", "write_covering_bbox": True}, True),
        ({"schema_version": "2.0.0"}, True),
    ],
)
def test_imported_files_are_pruned(catalog, tmp_path, options, has_boxes):
    paths = [tmp_path / f"{index}.parquet" for index in range(4)]
    for index, path in enumerate(paths):
        x = np.arange(100) / 10 + index * 10
        points = geopandas.GeoDataFrame({"x": x}, geometry=shapely.points(x, x), crs=3857)
        points.to_parquet(path, row_group_size=10, use_dictionary=False, **options)
    table = catalog.create_table("db.t", read_files(paths))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table.add_files(paths)
    assert len(caught) == (options["schema_version"] != "2.0.0")
    scan = table.scan("bbox_intersects(geometry, 12.05, 0, 12.35, 90)")
    assert list(scan.to_geopandas().geometry.x) == [12.1, 12.2, 12.3]
    report = scan.explain()
    assert (report.files_read, report.row_groups_read) == (1, 1 if has_boxes else 10)


@pytest.mark.filterwarnings("ignore:the shapes of some files")
def test_a_stale_box_in_the_footer_hides_no_row(catalog, tmp_path):
    for name, wkt in ("a", "POINT (1 1)"), ("b", "POINT (50 50)"):
        frame(wkt=[wkt]).to_parquet(tmp_path / name, schema_version="1.0.0")
    both = pa.concat_tables(pq.read_table(tmp_path / name) for name in "ab")
    pq.write_table(both, tmp_path / "both.parquet")
    footer = json.loads(pq.read_metadata(tmp_path / "both.parquet").metadata[b"geo"])
    assert footer["columns"]["geometry"]["bbox"] == [1, 1, 1, 1]
    table = catalog.create_table("db.t", "id long, geometry geometry")
    table.add_files(tmp_path / "both.parquet")
    assert table.scan("bbox_intersects(geometry, 49, 49, 51, 51)").count() == 1
    with pytest.raises(ValueError, match="edges"):
        catalog.create_table("db.round", "id long, geometry geography").add_files(tmp_path / "a")


@pytest.mark.parametrize(
    "wkt",
    [
        "POINT Z (1 2 3)",
        "LINESTRING (0 0, 1 2)",
        "POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 1, 6 2, 5 1))",
        "MULTIPOINT ((1 2), (3 4))",
        "MULTILINESTRING ((0 0, 1 2), (3 3, 4 4))",
        "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)), ((5 1, 6 1, 6 2, 5 1)))",
    ],
)
def test_geoparquet_with_lists_of_coordinates(tmp_path, wkt):
    given = frame(2056, [wkt, None, wkt])
    given.to_parquet(tmp_path / "in.parquet", geometry_encoding="geoarrow", schema_version="1.1.0")
    assert_geodataframe_equal(read_files(tmp_path / "in.parquet").to_geopandas(), given)


def test_cells_can_be_added_later(catalog):
    table = catalog.create_table("db.t", frame())
    table.append(frame())
    table.update_spec().add_cell("geometry", 1).commit()
    table.cluster_by("geometry")
    table.append(frame(wkt=["POINT (-9 -9)", "POINT (9 9)", "POINT EMPTY"]))
    cells = table.scan().to_arrow()["geometry_cell_1"].to_pylist()
    assert sorted(cell for cell in cells if cell is not None) == [0, 2]
    assert table.scan("bbox_intersects(geometry, 0, 0, 10, 10)").count() == 4
    with pytest.raises(ValueError, match="holds something else"):
        table.update_spec().add_cell("geometry", 1, (0, 0, 1, 1)).commit()
    table.update_spec().remove_field("cell(geometry, 1)").commit()
    assert table.spec().is_unpartitioned()
    with pytest.raises(ValueError, match="need the extent"):
        catalog.create_table("db.swiss", frame(2056), partition_spec="cell(geometry, 3)")
    with pytest.raises(ValueError, match="'id' is not a geometry"):
        table.cluster_by("id")


def test_the_arrow_schema_in_a_footer_agrees_with_parquets(catalog):
    columns = (
        "a boolean not null, b int, c long, d float, e double, f decimal(20, 3), g date, h time,"
        "i timestamp, j timestamptz, k timestamp_ns, l timestamptz_ns, m string, n uuid,"
        "o fixed[3], p binary, q unknown, r variant, s list<int>,"
        "t map<string, struct<x unknown, y date>>"
    )
    schemas = []
    for kind in "binary", "geography":
        table = catalog.create_table(f"db.{kind}", f"{columns}, z {kind}, zs list<{kind}>")
        table.append(pa.table({"a": [True]}))
        file = pq.ParquetFile(*data_files(table), arrow_extensions_enabled=True)
        schemas.append(file.read().schema)
    plain, marked = schemas
    assert marked.equals(plain) and b"geo" in marked.metadata
    stored = pa.ipc.read_schema(pa.py_buffer(b64decode(file.metadata.metadata[b"ARROW:schema"])))
    assert stored.equals(plain)
    assert stored.field("zs").type.value_field.metadata[b"ARROW:extension:name"] == b"geoarrow.wkb"


def test_the_example(root, tmp_path):
    argv = [sys.executable, root / "examples/geospatial.py", tmp_path]
    assert subprocess.run(argv, capture_output=True, text=True, check=True).stdout.splitlines() == [
        "Now: Apia, Auckland, Geneva, Innsbruck, Suva, Zurich",
        "At first: Geneva, Innsbruck, Zurich",
        "Islands: Apia, Suva",
        "Files read: 1, skipped: 1",
        "In DuckDB: [('Geneva', 'POINT (6.14 46.2)'), ('Zurich', 'POINT (8.54 47.37)')]",
    ]
    assert (tmp_path / "iceberg_catalog.db").is_file() and (tmp_path / "warehouse").is_dir()


def test_a_frame_without_a_system_gets_none(catalog):
    given = frame(None)
    catalog.create_table("db.t", given).append(given)
    assert_geodataframe_equal(catalog.load_table("db.t").scan().to_geopandas(), given)
    known = catalog.create_table("db.u", frame(2056))
    known.append(given)
    assert_geodataframe_equal(known.scan().to_geopandas(), frame(2056))


@pytest.mark.parametrize(
    ("crs", "is_projected"),
    [
        ("EPSG:3857", True),
        ("srid:32632", True),
        ("ESRI:54009", True),
        ("EPSG:4087", True),
        ("EPSG:7415", True),
        ("projjson:projected", True),
        ("EPSG:4269", False),
        ("srid:7844", False),
        ("IAU_2015:49900", False),
        ("projjson:geographic", False),
    ],
)
def test_a_geography_cannot_be_projected(catalog, crs, is_projected):
    definitions = {
        "projected": frame(CUSTOM).crs.to_json(),
        "geographic": frame(4269).crs.to_json(),
    }
    table = catalog.create_table("db.t", f"g geometry({crs})", properties=definitions)
    kind = f"geography({crs})"
    for define in (
        lambda: catalog.create_table("db.u", f"s struct<g {kind}>", properties=definitions),
        lambda: table.update_schema().add_column("h", kind).commit(),
    ):
        with pytest.raises(ValueError, match="projected system") if is_projected else nullcontext():
            define()

"""Geometry and geography, with Spark, iceberg-go and DuckDB."""

import json
import struct

import pyarrow as pa
import pytest
from model import assert_same
from peers import duck
from tables.case import versions

pytestmark = versions(3)


def point(x, y):
    return struct.pack("<BI2d", 1, 1, x, y)


def line(*coordinates):
    return struct.pack(f"<BII{len(coordinates)}d", 1, 2, len(coordinates) // 2, *coordinates)


WEST = [{"id": 0, "g": point(-100, 40)}, {"id": 1, "g": line(-90, 30, -80, 35)}]
EAST = [{"id": 2, "g": point(100, 40)}, {"id": 3, "g": None}]
NEAR_EAST = "bbox_intersects(g, 90, 30, 110, 50)"
SRIDS = {"geometry": 4326, "geometry(EPSG:3857)": 3857, "geography": 4326}


def ours(t, *flags):
    rows = t.load().scan(*flags, selected_fields=("id", "g")).to_arrow()
    return rows.to_pylist()


def start(t, kind, *flags):
    t.create(
        *flags, columns=f"id long, g {kind}", properties={"write.delete.mode": "merge-on-read"}
    )
    t.append(WEST)
    t.append([*EAST, {"id": 9, "g": point(120, 10)}])
    t.bergy.run("delete", t, "--where", "bbox_intersects(g, 119, 9, 121, 11)")
    t.rows = WEST + EAST


layouts = pytest.mark.parametrize(
    "layout", [(), ("--partition-by", "cell(g, 2)", "--cluster-by", "g")], ids=["plain", "cells"]
)


@pytest.fixture
def spark(t):
    t.spark.session.conf.set("spark.sql.geospatial.enabled", "true")
    return t.spark


def spark_shape(kind, wkb):
    if kind == "geography":
        return f"st_geogfromwkb(X'{wkb.hex()}')"
    srid = SRIDS[kind]
    return f"CAST(st_setsrid(st_geomfromwkb(X'{wkb.hex()}'), {srid}) AS geometry({srid}))"


@layouts
@pytest.mark.parametrize("kind", SRIDS)
def test_spark_reads_and_writes_ours(t, spark, kind, layout):
    start(t, kind, *layout)
    assert_same(spark.query(f"SELECT id, st_asbinary(g) AS g FROM {t}"), t.rows)
    spark.run(f"INSERT INTO {t} (id, g) SELECT 4, {spark_shape(kind, point(101, 41))}")
    spark.run(f"DELETE FROM {t} WHERE id = 2")
    assert_same(ours(t), [*WEST, EAST[1], {"id": 4, "g": point(101, 41)}])
    assert [row["id"] for row in ours(t, NEAR_EAST)] == [4]


@pytest.mark.parametrize("kind", SRIDS)
def test_we_read_sparks(t, spark, kind):
    t.create_in_spark(columns=f"id bigint, g {kind.partition('(')[0]}({SRIDS[kind]})")
    for row in *WEST, EAST[0]:
        spark.run(f"INSERT INTO {t} SELECT {row['id']}, {spark_shape(kind, row['g'])}")
    assert t.load().schema().find_type("g").model_dump() == kind
    assert_same(ours(t), [*WEST, EAST[0]])
    assert ours(t, NEAR_EAST) == EAST[:1]
    # Spark gives boxes only to the row groups of a geometry.
    assert t.load().scan(NEAR_EAST).explain().row_groups_read == (3 if kind == "geography" else 1)


@layouts
@pytest.mark.parametrize("kind", SRIDS)
def test_go_reads_and_writes_ours(t, kind, layout):
    go = t.peers.go
    start(t, kind, *layout)
    assert_same([{"id": row["id"], "g": row["g"]} for row in go.read(t.name)], t.rows)
    # It neither writes nor uses the bounds of a geography.
    is_flat = kind != "geography"
    planned = int(go.run(t.name, "plan-box", "g", json.dumps([-110, 38, -95, 50])))
    assert planned == 1 if is_flat else planned > 1

    added = [{"id": 4, "g": point(-30, -40)}]
    schema = pa.ipc.open_stream(go.run(t.name, "scan")).schema
    go.append(t.name, pa.Table.from_pylist(added, schema))
    assert_same(ours(t), t.rows + added)
    assert ours(t, "bbox_intersects(g, -31, -41, -29, -39)") == added
    assert t.load().scan(NEAR_EAST).explain().files_read == (1 if is_flat else 2)


@layouts
@pytest.mark.parametrize("kind", ["geometry", "geometry(EPSG:3857)"])
def test_duckdb_reads_ours(t, kind, layout):
    start(t, kind, *layout)
    source = f"iceberg_scan('{t.load().metadata_location.removeprefix('file://')}')"
    rows = duck.query(f"SELECT id, hex(st_aswkb(g)) FROM {source}")
    assert_same([{"id": i, "g": g and bytes.fromhex(g)} for i, g in rows], t.rows)
    near = "g && 'LINESTRING (90 30, 110 50)'::geometry"
    assert duck.query(f"SELECT id FROM {source} WHERE {near}") == [[2]]


def test_we_read_duckdbs(t, tmp_path):
    rows = "VALUES (0, 'POINT (-100 40)'::geometry), (2, 'POINT (100 40)'::geometry)"
    duck.query(f"COPY (FROM ({rows}) v(id, g)) TO '{tmp_path}/t' (FORMAT iceberg)")
    assert t.bergy.query("scan", tmp_path / "t") == [WEST[0], EAST[0]]
    assert t.bergy.query("scan", tmp_path / "t", "--where", NEAR_EAST) == EAST[:1]
    far = t.bergy.run(
        "explain", tmp_path / "t", "--where", "bbox_intersects(g, 0, 0, 1, 1)", "--json"
    )
    assert json.loads(far)["files_read"] == 0


@pytest.mark.parametrize("has_id", [True, False])
def test_go_reads_a_system_that_came_as_projjson(t, has_id):
    definition = {"type": "ProjectedCRS", "name": "Swiss"}
    definition |= {"id": {"authority": "EPSG", "code": 2056}} if has_id else {}
    start(t, f"geometry({json.dumps(definition)})")
    assert_same(t.peers.go.read(t.name), t.rows)

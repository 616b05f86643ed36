"""Spatial filters and bounds, against Shapely and against arcs that are walked point by point."""

import pickle
import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

from bergy.exceptions import UnsupportedError
from bergy.expressions import BboxIntersects, Not, STContains, STDWithin, STIntersects, STWithin

SMALL_GROUPS = {"write.parquet.row-group-limit": "25"}
EARTH_RADIUS_M = 6371008.8


def random_shape(rng, size, kinds=10):
    """On a grid of integers, so that shapes often just touch."""
    centre = rng.integers(-30, 30, 2)

    def points(count):
        return centre + rng.integers(-size, size + 1, (count, 2))

    def polygon():
        return shapely.convex_hull(shapely.multipoints(points(6)))

    x, y = centre
    return [
        lambda: shapely.Point(centre),
        lambda: shapely.Point(*centre, 5),
        lambda: shapely.make_valid(shapely.LineString(points(3))),
        lambda: shapely.box(x, y, x + size, y + size),
        polygon,
        lambda: (
            shapely.box(x - size, y - size, x + size, y + size) - shapely.box(x, y, x + 1, y + 1)
        ),
        lambda: shapely.multipoints(points(3)),
        lambda: shapely.box(x, y, x + 1, y + 1) | shapely.box(x + 2, y, x + 2 + size, y + size),
        # With a stray point in a collection, Shapely denies that its polygon contains anything.
        lambda: shapely.GeometryCollection(
            [polygon(), shapely.LineString([(x, y + size + 1), (x + 4, y + size + 1)])]
        ),
        lambda: rng.choice([None, shapely.Point(), shapely.Polygon(), shapely.MultiLineString()]),
    ][rng.integers(kinds)]()


def rows_of(shapes, first_id=0):
    wkb = shapely.to_wkb(shapes, flavor="iso")
    return pa.table(
        {"id": range(first_id, first_id + len(shapes)), "g": pa.array(wkb, pa.binary())}
    )


def ids(table, row_filter, **options):
    return sorted(table.scan(row_filter).update(**options).to_arrow()["id"].to_pylist())


def envelopes_meet(shapes, xmin, ymin, xmax, ymax):
    west, south, east, north = shapely.bounds(shapes).T
    join = np.logical_and if xmin <= xmax else np.logical_or
    return join(east >= xmin, west <= xmax) & (north >= ymin) & (south <= ymax)


def random_query(rng, shapes):
    kind = rng.integers(5)
    other = random_shape(rng, int(rng.choice([1, 4, 15])), kinds=9)
    if kind == 0:
        box = rng.integers(-30, 30), (y := rng.integers(-30, 30)), rng.integers(-30, 30), y + 6
        return BboxIntersects("g", *box), envelopes_meet(shapes, *box)
    if kind == 1:
        distance = rng.choice([0, 2.25, 7.125])
        return STDWithin("g", other, distance), shapely.distance(shapes, other) <= distance
    ours, theirs = [
        (STIntersects, shapely.intersects),
        (STWithin, shapely.within),
        (STContains, shapely.contains),
    ][kind - 2]
    return ours("g", rng.choice([other, other.wkt])), theirs(shapes, other)


@pytest.mark.parametrize("seed", range(4))
def test_filters_agree_with_shapely(catalog, seed):
    rng = np.random.default_rng(seed)
    shapes = np.array([random_shape(rng, int(rng.choice([2, 6]))) for _ in range(1200)])
    table = catalog.create_table(
        "db.t",
        "id long, g geometry",
        partition_spec="cell(g, 2, -40, -40, 40, 40)" if seed % 2 else "",
        properties=SMALL_GROUPS
        | {"write.delete.mode": ["copy-on-write", "merge-on-read"][seed // 2]},
        cluster_by="g",
    )
    for start in range(0, len(shapes), 400):
        table.append(rows_of(shapes[start : start + 400], start))
    known, numbers = ~shapely.is_missing(shapes), np.arange(len(shapes))
    matched = 0
    for _ in range(150):
        test, passes = random_query(rng, shapes)
        matched += passes.any()
        assert ids(table, test) == list(numbers[passes]), str(test)
        assert ids(table, str(test), pruning=False) == list(numbers[passes]), str(test)
        assert ids(table, Not(test) & "id < 900") == list(
            numbers[~passes & known & (numbers < 900)]
        )
        assert table.scan(test | "id = 7").count() == (passes | (numbers == 7)).sum()
    assert matched > 75

    before, left = table.current_snapshot().snapshot_id, np.ones(len(shapes), bool)
    for _ in range(5):
        test, passes = random_query(rng, shapes)
        table.delete(test)
        left &= ~passes
        assert ids(table, "true") == list(numbers[left])
        assert ids(table, test, snapshot_id=before) == list(numbers[passes])


def test_a_collection_may_overlap_itself(catalog):
    """Shapely is no guide here: it denies that the collection contains the first box."""
    both = shapely.from_wkt(
        "GEOMETRYCOLLECTION (POLYGON ((6 18, 6 20, 11 26, 13 20, 13 18, 6 18)),"
        " POLYGON ((7 19, 4 24, 5 30, 7 28, 9 23, 7 19)))"
    )
    in_one, in_both, astray = shapely.box([10, 6, 8], [22, 21, 22], [11, 9, 10], [23, 22, 26])
    table = catalog.create_table("db.t", "id long, g geometry")
    table.append(rows_of([in_one, in_both, astray, both]))
    assert ids(table, STWithin("g", both) & "id < 3") == [0, 1]
    assert ids(table, STIntersects("g", both)) == [0, 1, 2, 3]
    assert [3 in ids(table, STContains("g", box)) for box in (in_one, in_both, astray)] == [1, 1, 0]


def test_files_and_row_groups_are_skipped(catalog):
    points = shapely.points(np.random.default_rng(0).uniform((-180, -90), (180, 90), (20000, 2)))
    table = catalog.create_table(
        "db.t",
        "id long, g geometry",
        partition_spec="cell(g, 2)",
        properties=SMALL_GROUPS,
        cluster_by="g",
    )
    table.append(rows_of(points))
    for test in BboxIntersects("g", 10, 10, 15, 15), STDWithin("g", "POINT (20 20)", 3):
        report = table.scan(pickle.loads(pickle.dumps(test))).explain()
        assert (report.files_read, report.files_skipped) == (1, 15)
        assert report.rows > 0 and report.row_groups_read <= 4 < 40 < report.row_groups_skipped
    (task,) = pickle.loads(pickle.dumps(table.scan(test).plan_files()))
    assert task.to_arrow().num_rows == report.rows
    assert table.scan(BboxIntersects("g", 179, 1, -179, 40)).explain().files_read == 2


def unit_vectors(points):
    x, y = np.radians(points).T
    return np.stack([np.cos(y) * np.cos(x), np.cos(y) * np.sin(x), np.sin(y)], axis=-1)


def degrees(vectors):
    x, y, z = vectors.T
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T


def densified(shape):
    """Points along every edge. A chord, seen from the centre, is its great circle's arc."""
    if shapely.get_type_id(shape) >= 4:
        return np.concatenate([densified(part) for part in shape.geoms])
    if shape.geom_type == "Polygon":
        return np.concatenate([densified(ring) for ring in shapely.get_rings(shape)])
    corners = shapely.get_coordinates(shape)
    ends, steps = unit_vectors(corners), np.linspace(0, 1, 201)[1:-1, None, None]
    return np.concatenate(
        [corners, degrees((ends[:-1] * (1 - steps) + ends[1:] * steps).reshape(-1, 3))]
    )


def holds(box, points, slack=1e-9):
    xmin, ymin, xmax, ymax = box
    x, y = points.T
    join = np.logical_and if xmin <= xmax else np.logical_or
    across = join(x >= xmin - slack, x <= xmax + slack) | (abs(y) > 90 - slack)
    across |= (abs(x) >= 180 - slack) & (max(-xmin, xmax) >= 180)
    return across & (y >= ymin - slack) & (y <= ymax + slack)


def file_box(file, field_id=2):
    corners = dict(file["lower_bounds"])[field_id], dict(file["upper_bounds"])[field_id]
    return sum((struct.unpack("<2d", corner) for corner in corners), ())


def check_bounds(catalog, shapes, group_rows):
    """Returns the table, and each row group's box with its points."""
    properties = {"write.parquet.row-group-limit": str(group_rows)}
    table = catalog.create_table("db.t", "id long, g geography", properties=properties)
    for start in range(0, len(shapes), 20):
        table.append(rows_of(shapes[start : start + 20], start))
    groups = []
    for record in table.inspect.files().to_pylist():
        file = pq.ParquetFile(record["file_path"].removeprefix("file://"))
        for index in range(file.num_row_groups):
            numbers = file.read_row_group(index, ["id"])["id"].to_numpy()
            points = np.concatenate([densified(shape) for shape in shapes[numbers]])
            stats = file.metadata.row_group(index).column(1).geo_statistics
            groups.append(((stats.xmin, stats.ymin, stats.xmax, stats.ymax), points))
            assert holds(groups[-1][0], points).all(), shapes[numbers]
            assert holds(file_box(record), points).all()
    return table, groups


def test_geography_bounds_hold_random_arcs(catalog):
    rng = np.random.default_rng(1)
    starts = rng.uniform((-180, -90), (180, 90), (1000, 2))
    reach = rng.choice([1e-6, 0.02, 0.5, 5], (1000, 1))
    ends = degrees(unit_vectors(starts) + rng.normal(size=(1000, 3)) * reach)
    arcs = shapely.linestrings(np.stack([starts, ends], axis=1))
    table, groups = check_bounds(catalog, arcs, 1)
    assert sum(box[0] > box[2] for box, _ in groups) > 20
    for box, points in groups:
        assert box[3] - points[:, 1].max() < 1 and points[:, 1].min() - box[1] < 1
    for arc in rng.choice(len(arcs), 100):
        x, y = densified(arcs[arc])[100]
        assert arc in ids(table, BboxIntersects("g", x, y - 1e-8, x, y + 1e-8))


@pytest.mark.parametrize("name", ["points", "lines", "polygons"])
def test_geography_bounds_hold_the_corpus(catalog, corpus, name):
    path = corpus / f"parquet/data/geospatial/geography-{name}.parquet"
    rows = pq.read_table(path)
    shapes = shapely.from_wkb(rows["geometry"].to_numpy())
    check_bounds(catalog, shapes, 10)

    imported = catalog.create_table("db.imported", "id long, geometry geography")
    imported.add_files(path)
    for number in range(0, len(shapes), 7):
        x, y = shapely.get_coordinates(shapes[number])[0]
        scan = imported.scan(BboxIntersects("geometry", x, y, x, y))
        assert rows["id"][number] in scan.to_arrow()["id"]
        assert scan.count() == scan.update(pruning=False).count()
        assert scan.explain().row_groups_skipped > 25


def test_a_polygon_holds_its_pole(catalog):
    table = catalog.create_table("db.t", "id long, g geography")
    table.append(rows_of([shapely.Polygon([(0, -70), (120, -70), (-120, -70)])]))
    assert ids(table, "bbox_intersects(g, 10, -89, 11, -88)") == [0]
    assert table.scan("bbox_intersects(g, 10, -60, 11, 90)").explain().files_read == 0


def test_distances_on_the_sphere(catalog):
    rng = np.random.default_rng(2)
    places = rng.uniform((-180, -90), (180, 90), (5000, 2))
    table = catalog.create_table(
        "db.t", "id long, g geography", properties=SMALL_GROUPS, cluster_by="g"
    )
    table.append(rows_of(shapely.points(places)))
    for centre in [(180, 0), (-179.5, 60), (0, 90), (30, -88), *places[:40]]:
        angles = np.arccos(np.clip(unit_vectors(places) @ unit_vectors(np.array(centre)), -1, 1))
        for metres in 5e5, 3e6, 1.9e7:
            near = np.flatnonzero(angles * EARTH_RADIUS_M <= metres)
            assert ids(table, STDWithin("g", shapely.Point(centre), metres)) == list(near)
    assert table.scan("st_dwithin(g, 'POINT (180 0)', 5e5)").explain().row_groups_read < 10


def test_what_cannot_be_done_is_refused(catalog):
    table = catalog.create_table("db.t", "id long, g geography, flat geometry")
    table.append(rows_of([shapely.LineString([(0, 0), (1, 1)])]))
    for text in (
        "st_intersects(g, 'POINT (0 0)')",
        "st_dwithin(g, 'LINESTRING (0 0, 1 1)', 5)",
        "st_dwithin(g, 'POINT (0.5 0.2)', 5)",
    ):
        with pytest.raises(UnsupportedError, match="geography"):
            table.scan(text).to_arrow()
    for text, words in {
        "bbox_intersects(id, 0, 0, 1, 1)": "needs a geometry",
        "bbox_intersects(flat, 0, 0, 1)": "takes a column, xmin",
        "bbox_intersects(flat, 0, 5, 1, 1)": "ymin cannot be above",
        "bbox_intersects(g, 170, 0, 190, 1)": "from -180 to 180",
        "st_within(flat, 'POLYGON ((0 0, 1 1))')": "not closed",
        "st_dwithin(flat, 'POINT (0 0)', -1)": "negative",
        "flat = 'POINT (0 0)'": "st_intersects",
    }.items():
        with pytest.raises(ValueError, match=words):
            table.scan(text).to_arrow()


def test_shapes_keep_their_bounds_in_a_wide_table(catalog):
    others = "".join(f"c{number} int, " for number in range(100))
    table = catalog.create_table("db.t", f"{others} id long, g geometry")
    table.append(rows_of([shapely.Point(1, 1)]))
    assert table.scan("bbox_intersects(g, 2, 2, 3, 3)").plan_files() == []

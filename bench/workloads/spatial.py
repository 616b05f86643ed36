"""Finding the points in a box: among rows, among imported files, and among a million bounds."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from answers import DUCKDB_CONFIG
from data.tables import library, metadata_location, parquet_files
from frame import Bench, Case, Faster, Under, Workload

POINTS = 20_000_000
IMPORTED_POINTS = 4_000_000
IMPORTED_FILES = 40
MANIFESTS = 1_000
WANTED_FILE = 456
COLUMNS = ("id", "geometry")

Dataset = Callable[[Bench], Path]


def points() -> Any:
    return library("data", "points")


def clustered(bench: Bench) -> Path:
    return bench.dataset("points", lambda to: points().build_clustered(to, bench.scaled(POINTS)))


def imported(bench: Bench) -> Path:
    count = bench.scaled(IMPORTED_POINTS)
    return bench.dataset(
        "geoparquet", lambda to: points().build_imported(to, count, IMPORTED_FILES)
    )


def tiles(bench: Bench) -> Path:
    return bench.dataset("tiles", lambda to: points().build_tiles(to, bench.scaled(MANIFESTS)))


def describe(rows: Any) -> dict[str, Any]:
    return {"answer": [len(rows), int(rows["id"].to_numpy().sum())]}


def bytes_read() -> int:
    """By the whole process, as the kernel counts them: metadata and footers too."""
    return int(re.findall(r"rchar: (\d+)", Path("/proc/self/io").read_text())[0])


def in_bergy(dataset: Dataset, method: str, bench: Bench) -> Case:
    folder = dataset(bench)
    load, location = library("bergy", "table").StaticTable.from_metadata, metadata_location(folder)
    where = f"bbox_intersects(geometry, {', '.join(map(str, points().load_box(folder)))})"

    def run() -> Any:
        return getattr(load(location).scan(where, COLUMNS), method)()

    def with_share(rows: Any) -> dict[str, Any]:
        total = sum(Path(file).stat().st_size for file in parquet_files(folder))
        before = bytes_read()
        run()
        return describe(rows) | {"percent_read": (bytes_read() - before) / total * 100}

    return Case(run, with_share)


def in_duckdb(dataset: Dataset, bench: Bench) -> Case:
    import duckdb

    folder = dataset(bench)
    xmin, ymin, xmax, ymax = points().load_box(folder)
    where = f"geometry && 'LINESTRING ({xmin} {ymin}, {xmax} {ymax})'::GEOMETRY"
    if dataset is imported:
        across = f"bbox.xmax >= {xmin} AND bbox.xmin <= {xmax}"
        where = f"{across} AND bbox.ymax >= {ymin} AND bbox.ymin <= {ymax}"
    query = f"SELECT {', '.join(COLUMNS)} FROM read_parquet({parquet_files(folder)}) WHERE {where}"
    connection = duckdb.connect(config=DUCKDB_CONFIG)
    return Case(lambda: connection.sql(query).to_arrow_table(), describe)


def in_geopandas(dataset: Dataset, bench: Bench) -> Case:
    import geopandas

    folder = dataset(bench)
    xmin, ymin, xmax, ymax = box = points().load_box(folder)
    files = parquet_files(folder)

    def run() -> Any:
        # Its `bbox` may stop at choosing row groups.
        return geopandas.read_parquet(files, list(COLUMNS), bbox=box).cx[xmin:xmax, ymin:ymax]

    return Case(run, describe)


def plan(by_box: bool, bench: Bench) -> Case:
    load, location = (
        library("bergy", "table").StaticTable.from_metadata,
        metadata_location(tiles(bench)),
    )
    where = (
        f"bbox_intersects(geometry, {', '.join(map(str, points().tile(WANTED_FILE)))})"
        if by_box
        else f"id = {WANTED_FILE * points().ROWS_PER_FILE}"
    )
    return Case(
        lambda: load(location).scan(where).plan_files(),
        lambda tasks: {"answer": [task.file.file_path for task in tasks]},
    )


def finding(name: str, title: str, dataset: Dataset, goals: list[Faster | Under]) -> Workload:
    cases = {
        "bergy": partial(in_bergy, dataset, "to_arrow"),
        "bergy_geopandas": partial(in_bergy, dataset, "to_geopandas"),
        "duckdb": partial(in_duckdb, dataset),
        "geopandas": partial(in_geopandas, dataset),
    }
    return Workload(name, title, dataset, cases, goals)


WORKLOADS = [
    finding(
        "spatial_box",
        "A box with 0.1% of 20 million clustered points",
        clustered,
        [Faster(3), Under(1, "percent_read")],
    ),
    finding(
        "spatial_imported",
        "The same of 4 million, in 40 imported GeoParquet files",
        imported,
        [Faster(1), Under(100 / IMPORTED_FILES, "percent_read")],
    ),
    Workload(
        "spatial_plan",
        "Plan a million files by their boxes",
        tiles,
        {"bergy": partial(plan, True), "bergy_integer": partial(plan, False)},
        [Faster(1 / 1.5, "bergy_integer")],
    ),
]

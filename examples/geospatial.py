"""Points in an Iceberg table: a SQLite catalog, two batches, time travel, and spatial filters.

    pip install ".[geopandas,duckdb]"
    python examples/geospatial.py FOLDER

The folder gets `iceberg_catalog.db`, which names the table's current metadata file, and
`warehouse/`, where that metadata and the Parquet files are.
"""

import sys
from typing import Any

import geopandas

from bergy.catalog import load_catalog

ALPS = [("Zurich", 8.54, 47.37), ("Geneva", 6.14, 46.20), ("Innsbruck", 11.39, 47.27)]
PACIFIC = [("Suva", 178.44, -18.14), ("Apia", -171.77, -13.83), ("Auckland", 174.76, -36.85)]


def cities(rows: list[tuple[str, float, float]]) -> Any:
    names, longitudes, latitudes = zip(*rows, strict=True)
    points = geopandas.points_from_xy(longitudes, latitudes)
    return geopandas.GeoDataFrame({"name": names}, geometry=points, crs="EPSG:4326")


def names(scan: Any) -> str:
    return ", ".join(sorted(scan.to_geopandas()["name"]))


def main(folder: str) -> None:
    catalog = load_catalog(local=folder)
    catalog.create_namespace("geo_tutorial")
    table = catalog.create_table("geo_tutorial.points", cities(ALPS), cluster_by="geometry")

    # Each append is a snapshot, and earlier ones stay readable.
    first = table.append(cities(ALPS)).snapshot_id
    table.append(cities(PACIFIC))
    print("Now:", names(table.scan()))
    print("At first:", names(table.scan(snapshot_id=first)))

    # The manifest has each file's box, so the other file is never opened. This box crosses 180°.
    islands = table.scan("bbox_intersects(geometry, 175, -25, -165, -10)")
    report = islands.explain()
    print("Islands:", names(islands))
    print(f"Files read: {report.files_read}, skipped: {report.files_skipped}")

    # DuckDB sees the column as its own GEOMETRY.
    duckdb = table.scan().to_duckdb("points")
    switzerland = "POLYGON ((5.9 45.8, 10.5 45.8, 10.5 47.8, 5.9 47.8, 5.9 45.8))"
    query = "SELECT name, st_astext(geometry) FROM points WHERE geometry && ?::GEOMETRY ORDER BY 1"
    print("In DuckDB:", duckdb.execute(query, [switzerland]).fetchall())


if __name__ == "__main__":
    main(sys.argv[1])

"""Points that gather around towns, and a table of very many files that have only their bounds."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastavro
import numpy as np
import pyarrow as pa

from data.tables import create_table, local_path

SEED = 6
TOWNS = 2_000
SHARE_IN_BOX = 0.001
BATCH_ROWS = 1_000_000
COLUMNS = "id long, reading double, geometry geometry"
FILES_PER_MANIFEST = 1_000
ROWS_PER_FILE = 1_000_000
JAVA_AVRO_BLOCK_BYTES = 64_000
WKB_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("at", "<f8", 2)])


def coordinates(count: int) -> Any:
    rng = np.random.default_rng(SEED)
    towns = rng.uniform((-170, -55), (170, 70), (TOWNS, 2))
    return towns[rng.integers(TOWNS, size=count)] + rng.normal(0, 1, (count, 2))


def save_box(folder: Path, points: Any) -> None:
    """The square around the first point that holds SHARE_IN_BOX of them."""
    reach = np.quantile(np.abs(points - points[0]).max(axis=1), SHARE_IN_BOX)
    (folder / "box.json").write_text(json.dumps([*(points[0] - reach), *(points[0] + reach)]))


def load_box(folder: Path) -> tuple[float, ...]:
    return tuple(json.loads((folder / "box.json").read_text()))


def batches(points: Any) -> Iterator[Any]:
    rng = np.random.default_rng(SEED)
    for start in range(0, len(points), BATCH_ROWS):
        part = points[start : start + BATCH_ROWS]
        wkb = np.ones(len(part), WKB_POINT)
        wkb["at"] = part
        fixed = pa.Array.from_buffers(
            pa.binary(wkb.itemsize), len(wkb), [None, pa.py_buffer(wkb.tobytes())]
        )
        yield pa.record_batch(
            {
                "id": np.arange(start, start + len(part)),
                "reading": rng.normal(20, 5, len(part)).round(2),
                "geometry": fixed.cast(pa.binary()),
            }
        )


def build_clustered(folder: Path, count: int) -> None:
    points = coordinates(count)
    create_table(folder, COLUMNS, "bergy", cluster_by="geometry").append(batches(points))
    save_box(folder, points)


def build_imported(folder: Path, count: int, file_count: int) -> None:
    """GeoParquet 1.1 as its guide advises: sorted along a curve, with a covering."""
    import geopandas

    points = coordinates(count)
    shapes = geopandas.points_from_xy(*points.T, crs=4326)
    frame = geopandas.GeoDataFrame({"id": np.arange(count)}, geometry=shapes)
    covering = "bbox struct<xmin double, ymin double, xmax double, ymax double>"
    table = create_table(folder, f"{COLUMNS}, {covering}", "bergy")
    (folder / "files").mkdir()
    for number, rows in enumerate(
        np.array_split(np.argsort(frame.hilbert_distance().to_numpy()), file_count)
    ):
        frame.iloc[rows].to_parquet(
            folder / f"files/{number:03}.parquet",
            index=False,
            schema_version="1.1.0",
            write_covering_bbox=True,
            row_group_size=10_000,
        )
    table.add_files(folder / "files")
    save_box(folder, points)


def tile(number: int) -> tuple[float, float, float, float]:
    """A file's box, on a grid of 1,000 columns."""
    x, y = number % 1000 * 0.36 - 180, number // 1000 * 0.18 - 90
    return x + 0.001, y + 0.001, x + 0.359, y + 0.179


def entry(template: dict[str, Any], number: int) -> dict[str, Any]:
    box, first = tile(number), number * ROWS_PER_FILE
    lower = (
        struct.pack("<q", first),
        struct.pack("<d", 1 / (number + 1)),
        struct.pack("<2d", *box[:2]),
    )
    upper = (
        struct.pack("<q", first + ROWS_PER_FILE - 1),
        struct.pack("<d", number + 1),
        struct.pack("<2d", *box[2:]),
    )
    changed = {
        "file_path": f"{template['data_file']['file_path']}.{number}",
        "lower_bounds": [{"key": key, "value": value} for key, value in enumerate(lower, 1)],
        "upper_bounds": [{"key": key, "value": value} for key, value in enumerate(upper, 1)],
    }
    return template | {"data_file": template["data_file"] | changed}


class Template:
    """An Avro file of one record, in whose likeness others are written."""

    def __init__(self, location: str) -> None:
        with local_path(location).open("rb") as file:
            reader = fastavro.reader(file)
            (self.record,) = reader
            self.schema = json.loads(reader.metadata["avro.schema"])
            self.metadata = {k: v for k, v in reader.metadata.items() if not k.startswith("avro.")}

    def write(self, location: str, records: Any) -> int:
        with local_path(location).open("wb") as file:
            fastavro.writer(
                file, self.schema, records, "deflate", JAVA_AVRO_BLOCK_BYTES, self.metadata
            )
            return file.tell()


def build_tiles(folder: Path, manifest_count: int) -> None:
    """Only the manifests exist. They take the place of that of a real append."""
    table = create_table(folder, COLUMNS, "bergy")
    table.append(batches(coordinates(1)))
    location = table.current_snapshot().manifest_list
    listing = Template(location)
    manifest = Template(listing.record["manifest_path"])
    listed = []
    for start in range(0, manifest_count * FILES_PER_MANIFEST, FILES_PER_MANIFEST):
        path = f"{table.location()}/metadata/from-{start}.avro"
        entries = (entry(manifest.record, start + index) for index in range(FILES_PER_MANIFEST))
        counts = dict.fromkeys(["added_files_count", "added_rows_count"], FILES_PER_MANIFEST)
        place = {"manifest_path": path, "manifest_length": manifest.write(path, entries)}
        listed.append(listing.record | counts | place | {"first_row_id": start})
    listing.write(location, listed)

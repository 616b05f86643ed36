"""The others read past our checksums, in files that have every part which carries one."""

import pytest
from peers import duck
from tables.case import MERGE, modes

IDS = range(0, 600, 2)
LAYOUT = {
    "write.parquet.page-row-limit": 20,
    "write.parquet.row-group-limit": 100,
    "write.parquet.bloom-filter-enabled.column.id": "true",
    "write.parquet.bloom-filter-enabled.column.name": "true",
}


@pytest.mark.parametrize(
    ("version", "codec", "pages"),
    [(1, "gzip", "v1"), (2, "gzip", "v2"), (2, "uncompressed", "v1"), (3, "gzip", "v1")],
)
def test_all_four_read_sealed_files(t, codec, pages):
    chosen = {"write.avro.compression-codec": codec, "write.parquet.page-version": pages}
    t.create(columns="id long, name string", properties=LAYOUT | modes(MERGE) | chosen)
    t.append([{"id": i, "name": f"n{i % 7}"} for i in IDS])
    t.delete(4, 404)
    t.check()

    source = f"iceberg_scan('{t.load().metadata_location.removeprefix('file://')}')"
    assert duck.query(f"SELECT id, name FROM {source} ORDER BY id") == [
        [row["id"], row["name"]] for row in t.rows
    ]
    # These go through the bloom filters and the page indexes.
    for where, ids in {
        "id = 250": [250],
        "id = 251": [],
        "name = 'n3' AND id < 30": [10, 24],
    }.items():
        query = "SELECT id FROM {} WHERE " + where + " ORDER BY id"
        assert [row[0] for row in duck.query(query.format(source))] == ids
        assert [row["id"] for row in t.spark.query(query.format(t))] == ids

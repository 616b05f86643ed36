"""Reading and writing through Ray Data."""

from types import SimpleNamespace

import pyarrow as pa
import pytest
import ray.data

from bergy import workers

pytestmark = pytest.mark.usefixtures("ray_cluster")


def ids(table):
    return sorted(table.scan().to_arrow()["id"].to_pylist())


def test_a_read_applies_the_scan(catalog):
    settings = {"write.parquet.row-group-limit": 1000}
    table = catalog.create_table("db.t", "id long, note string", properties=settings)
    table.append(pa.table({"id": range(9000), "note": [f"{n * n}" for n in range(9000)]}))
    table.row_delta(deletes=pa.table({"id": [7]}), join_cols=["id"])
    dataset = table.scan("id >= 5").to_ray(table.scan().plan_files()[0].length // 3).materialize()
    expected = [{"id": n, "note": f"{n * n}"} for n in range(5, 9000) if n != 7]
    assert sorted(dataset.take_all(), key=lambda row: row["id"]) == expected
    assert dataset.num_blocks() > 2
    assert table.scan(limit=5).to_ray(1).count() == 5
    empty = table.scan("id < 0").to_ray()
    assert (empty.count(), empty.schema().names) == (0, ["id", "note"])


def test_a_write_is_one_commit(catalog):
    table = catalog.create_table("db.t", "id long", partition_spec="bucket(2, id)")
    rows = ray.data.range(1000, override_num_blocks=4)
    rows.filter(lambda row: row["id"] >= 250).write_datasink(workers.ray_sink(table, once="a"))
    assert ids(table) == list(range(250, 1000))
    assert len(table.snapshots()) == 1 and len(table.scan().plan_files()) > 2
    rows.write_datasink(workers.ray_sink(table, once="a"))
    ray.data.range(3).write_datasink(workers.ray_sink(table, overwrite_filter="id >= 252"))
    assert ids(catalog.load_table("db.t")) == [0, 1, 2, 250, 251]


def test_a_failed_write_commits_nothing(catalog):
    table = catalog.create_table("db.t", "id int")
    rows = ray.data.from_arrow([pa.table({"id": [1]}), pa.table({"id": [2**40]})])
    with pytest.raises(Exception, match="1099511627776"):
        rows.write_datasink(workers.ray_sink(table))
    assert table.refresh().snapshots() == []


def test_the_blocks_of_a_task_may_differ_in_their_types(catalog):
    """Ray infers each block's types, and a column of nulls has none."""
    table = catalog.create_table("db.t", "id long, note string")
    sink = workers.ray_sink(table)
    blocks = [pa.table({"id": [1], "note": [None]}), pa.table({"note": ["b"], "id": [2]})]
    sink.on_write_complete(SimpleNamespace(write_returns=[sink.write(blocks, None)]))
    rows = table.scan().to_arrow().sort_by("id").to_pydict()
    assert rows == {"id": [1, 2], "note": [None, "b"]}

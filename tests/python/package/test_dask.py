"""Dask, on a cluster of worker processes."""

import datetime as dt
import os
import signal
from decimal import Decimal

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

from bergy._engines.parts import even_groups


@pytest.fixture
def client():
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as made,
    ):
        yield made


def numbers(first, end):
    return pa.table(
        {"id": range(first, end), "note": [f"row {i * 7919}" for i in range(first, end)]}
    )


def test_groups_are_even_and_hold_every_task_in_order():
    assert list(even_groups([10] * 10, 45)) == [[0, 1, 2], [3, 4, 5, 6], [7, 8, 9]]
    assert list(even_groups([1, 100, 1], 10)) == [[0], [1], [2]]
    assert list(even_groups([], 10)) == [[]]


def test_large_files_are_split_and_small_ones_grouped(catalog):
    table = catalog.create_table(
        "db.t", numbers(0, 1).schema, properties={"write.parquet.row-group-limit": 1000}
    )
    table.append(numbers(0, 40_000))
    for first in range(40_000, 60_000, 1000):
        table.append(numbers(first, first + 1000))
    stored = sum(task.length for task in table.scan().plan_files())
    frame = table.scan().to_dask(partition_bytes=stored // 6 + 1)
    sizes = frame.map_partitions(len).compute().tolist()
    assert sizes == [pytest.approx(10_000, rel=0.25)] * 6
    assert frame["id"].compute().tolist() == table.scan().to_arrow()["id"].to_pylist()
    assert len(table.scan(limit=5).to_dask(1000)) == 5
    assert list(table.scan("id < 0").to_dask().compute().columns) == ["id", "note"]


def test_values_survive_a_copy_through_dask(catalog):
    rows = pa.table(
        {
            "n": [2**53 + 1, None],
            "b": [True, None],
            "d": [dt.date(2026, 1, 1), None],
            "m": [Decimal("1.5"), None],
            "l": [[1], None],
            "y": [b"\xff", None],
        }
    )
    source, target = (catalog.create_table(name, rows.schema) for name in ("db.a", "db.b"))
    source.append(rows[1:])
    source.append(rows[:1])
    frame = source.scan().to_dask(1)
    target.append(frame)
    assert target.scan().to_arrow().sort_by("n").to_pylist() == rows.to_pylist()
    assert target.upsert(frame, "n").rows_updated == 2


class DieAfterWriting(WorkerPlugin):
    """Kills the first worker that has written a partition's files, before it can say so."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if "write_part" in str(key) and finish == "memory":
            try:
                os.close(os.open(self.marker, os.O_CREAT | os.O_EXCL))
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_cluster_reads_and_writes_and_survives_a_killed_worker(catalog, client, bergy, tmp_path):
    import cloudpickle

    cloudpickle.register_pickle_by_value(__import__(__name__))
    source = catalog.create_table("db.source", numbers(0, 1).schema)
    for first in range(0, 800, 100):
        source.append(numbers(first, first + 100))
    target = catalog.create_table("db.target", source.schema(), partition_spec="bucket(2, id)")
    client.register_plugin(DieAfterWriting(tmp_path / "killed"))
    report = target.append(source.scan().to_dask(1))
    assert (tmp_path / "killed").exists()
    assert (
        len(list((tmp_path / "warehouse/db/target").rglob("*.parquet"))) > report.files_added == 16
    )
    theirs = bergy.pyiceberg().load_table("db.target")
    assert sorted(theirs.scan().to_arrow()["id"].to_pylist()) == list(range(800))
    target.overwrite(dd.from_pandas(pd.DataFrame({"id": [1000, 1001]}), npartitions=2), "id >= 2")
    assert sorted(target.scan().to_dask()["id"].compute()) == [0, 1, 1000, 1001]
    assert [one.summary.operation.value for one in target.snapshots()] == ["append", "overwrite"]

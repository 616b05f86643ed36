"""Jobs for workers, here on Dask's threads. The suite `engines` has clusters, and Ray."""

import json
import pickle
from pathlib import Path

import dask
import pyarrow as pa
import pytest

from bergy import workers
from bergy._engines.storage import for_workers
from bergy.catalog import load_catalog
from bergy.exceptions import BergyError


@pytest.fixture
def table(catalog):
    made = catalog.create_table("db.t", "id long, part long", partition_spec="part")
    for first in (0, 20):
        made.append(pa.table({"id": range(first, first + 20), "part": list(range(10)) * 2}))
    with dask.config.set(scheduler="threads"):
        yield made


def ids(table):
    return sorted(table.scan().to_arrow()["id"].to_pylist())


def test_a_compaction(table):
    report = workers.compact(table, "dask", rewrite_all=True)
    assert (report.commits, report.files_before, report.files_after) == (1, 20, 10)
    assert ids(table) == list(range(40))
    assert workers.compact(table, "dask").commits == 0
    with pytest.raises(ValueError, match="not 'spark'"):
        workers.compact(table, "spark")


@pytest.fixture
def jobs(monkeypatch):
    """The pickles of the jobs, each of which runs as often as `times` says."""

    class Jobs(list):
        times = 1

    def run(given):
        sent.extend(pickles := [pickle.dumps(job) for job in given])
        return [pickle.loads(job)() for job in pickles * sent.times][-len(pickles) :]

    sent = Jobs()
    monkeypatch.setattr(workers, "_runner", lambda _: run)
    return sent


def test_the_tasks_send_each_file_once(table, catalog, monkeypatch):
    named, send = [], workers._send

    def noting(task, source, target):
        named.append([file["to"] for file in json.loads(task)["files"]])
        send(task, source, target)
        assert all(target.new_input(location).exists() for location in named[-1])

    monkeypatch.setattr(workers, "_send", noting)
    with dask.config.set(scheduler="sync"):
        first = workers.copy(table, catalog, "db.copy", "dask", tasks=4)
    assert (first.files_sent, first.files_present, ids(first.table)) == (20, 0, list(range(40)))
    assert len(named) == 4 and sum(map(len, named)) == len(set().union(*named)) == 20
    table.append(pa.table({"id": [40], "part": [0]}))
    second = workers.copy(table, catalog, "db.copy", "dask", tasks=4)
    assert (second.files_sent, second.files_present, ids(second.table)) == (1, 20, list(range(41)))
    assert workers.copy(table, catalog, "db.copy", "dask", tasks=2).was_current
    assert len(named) == 5


@pytest.mark.parametrize("times", [0, 2])
def test_a_copy_is_whole_if_its_tasks_are_lost_or_repeated(table, catalog, jobs, times):
    jobs.times = times
    report = workers.copy(table, catalog, "db.copy", "dask")
    size = sum(task.file.file_size_in_bytes for task in table.scan().plan_files())
    assert (report.files_sent, report.bytes_sent, ids(report.table)) == (20, size, list(range(40)))


def test_a_failed_task_leaves_no_copy(table, catalog):
    Path(table.scan().plan_files()[3].file.file_path.removeprefix("file://")).write_bytes(b"PAR1")
    with dask.config.set(scheduler="sync"), pytest.raises(BergyError, match="is damaged"):
        workers.copy(table, catalog, "db.copy", "dask")
    assert not catalog.table_exists("db.copy")


def test_no_job_holds_a_catalog(tmp_path, jobs):
    secrets = {"jdbc.password": "hush", "s3.secret-access-key": "hush"}
    catalog = load_catalog("c", uri=f"sqlite:///{tmp_path}/hush.db", warehouse=tmp_path, **secrets)
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", "id long")
    table.append(pa.table({"id": [1]}))
    workers.compact(table, "dask", rewrite_all=True)
    assert ids(workers.copy(table, catalog, "db.copy", "dask").table) == [1]
    assert len(jobs) == 3 and b"hush" not in b"".join(jobs)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_client_that_may_not_register_copies_by_a_commit(catalog, version):
    settings = {"format-version": "1", "write.delete.mode": "merge-on-read"}
    table = catalog.create_table("db.t", "id long, gone int", properties=settings, sort_order="id")
    table.append(pa.table({"id": [1, 2]}))
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "old").commit()
    table.update_schema().delete_column("gone").add_column("part", "long").commit()
    table.update_spec().add_identity("part").commit()
    table.transaction().upgrade_table_version(version).commit_transaction()
    table.append(pa.table({"id": [3, 4], "part": [0, 0]}))
    table.delete("id = 3")
    secret = catalog.add_client("c", write="db")
    with catalog.serve() as server, dask.config.set(scheduler="threads"):
        lake = load_catalog("lake", uri=server.uri, credential=f"c:{secret}")
        copy = workers.copy(table, lake, "db.copy", "dask").table
        assert (ids(copy), copy.scan(ref="old").count()) == ([1, 2, 4], 2)
        for part in ("schemas", "specs", "sort_orders", "refs"):
            assert getattr(copy, part)() == getattr(table, part)()
        assert (copy.format_version, len(copy.snapshots())) == (version, 3)
        assert workers.copy(table, lake, "db.copy", "dask").was_current
        table.append(pa.table({"id": [5]}))
        assert ids(workers.copy(table, lake, "db.copy", "dask").table) == [1, 2, 4, 5]
    assert catalog.load_table("db.copy").maintenance.verify().faults == []


def test_a_pickled_tasks_file_has_its_metrics(table):
    task = table.scan("part = 3").plan_files()[0]
    again = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(task)))).file
    assert again.value_counts == task.file.value_counts == {1: 2, 2: 2}
    assert again.lower_bounds == task.file.lower_bounds


def test_a_catalog_that_grants_nothing_is_not_sent(table, catalog):
    secret = catalog.add_client("c", read="db")
    with catalog.serve() as server:
        served = load_catalog("lake", uri=server.uri, credential=f"c:{secret}").load_table("db.t")
        assert secret.encode() not in pickle.dumps(for_workers(served.io))

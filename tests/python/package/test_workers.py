"""Jobs for workers, here on Dask's threads. The suite `engines` has clusters, and Ray."""

import pickle

import dask
import pyarrow as pa
import pytest

from bergy import workers
from bergy._engines.storage import for_workers
from bergy.catalog import load_catalog
from bergy.table import Table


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


def test_the_tasks_send_each_file_once_and_commit_nothing(table, catalog, monkeypatch):
    seen, finish = [], Table.copy_to

    def last_step(*arguments, **options):
        seen.append(catalog.table_exists("db.copy"))
        report = finish(*arguments, **options)
        assert report.files_sent == 0
        return report

    monkeypatch.setattr(Table, "copy_to", last_step)
    first = workers.copy(table, catalog, "db.copy", "dask", tasks=4)
    assert (first.files_sent, first.files_present, ids(first.table)) == (20, 0, list(range(40)))
    table.append(pa.table({"id": [40], "part": [0]}))
    second = workers.copy(table, catalog, "db.copy", "dask", tasks=4)
    assert (second.files_sent, second.files_present, ids(second.table)) == (1, 20, list(range(41)))
    assert workers.copy(table, catalog, "db.copy", "dask", tasks=2).was_current
    assert seen == [False, True, True]


def test_a_catalog_that_grants_nothing_is_not_sent(table, catalog):
    secret = catalog.add_client("c", read="db")
    with catalog.serve() as server:
        served = load_catalog("lake", uri=server.uri, credential=f"c:{secret}").load_table("db.t")
        assert secret.encode() not in pickle.dumps(for_workers(served.io))

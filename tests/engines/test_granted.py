"""Workers that have no key to the store get their access from the catalog's server."""

import pickle

import daft
import dask.dataframe as dd
import pandas
import pytest
import ray.data
from servers.kit.served import embedded, serving
from servers.kit.stores import S3_SECRET

from bergy import _core, workers
from bergy._engines.daft import IcebergSource
from bergy._engines.storage import for_workers
from bergy.catalog import load_catalog


@pytest.fixture(params=["vended-credentials", "remote-signing"])
def lake(request, s3, tmp_path, ns):
    properties = embedded(tmp_path) | {"warehouse": f"{s3.root}/{ns}", **s3.properties}
    with serving(tmp_path, properties) as server:
        server.catalog.create_namespace("db")
        secret = server.catalog.add_client("c", write="db")
        header = {"header.X-Iceberg-Access-Delegation": request.param}
        yield load_catalog("lake", uri=server.uri, credential=f"c:{secret}", **header)


def by_dask(table):
    table.append(dd.from_pandas(pandas.DataFrame({"id": range(100)}), npartitions=4))
    return table.scan().to_dask()["id"].sum().compute()


def by_ray(table):
    ray.data.range(100, override_num_blocks=4).write_datasink(workers.ray_sink(table))
    return sum(row["id"] for row in table.scan().to_ray().take_all())


@pytest.mark.parametrize(("engine", "write_and_sum"), [("dask", by_dask), ("ray", by_ray)])
def test_every_job(request, lake, engine, write_and_sum, catalog):
    request.getfixturevalue(f"{engine}_cluster")
    table = lake.create_table("db.t", "id long")
    assert write_and_sum(table) == 4950
    report = workers.compact(table, engine, rewrite_all=True)
    assert (report.files_before, report.files_after) == (4, 1)

    to_disk = workers.copy(table, catalog, "db.copy", engine, tasks=3)
    back = workers.copy(to_disk.table, lake, "db.copy", engine, tasks=2)
    for copied in (to_disk, back):
        assert (copied.files_sent, copied.files_present) == (5, 0)
    for each in (table, to_disk.table, back.table):
        assert sorted(each.scan().to_daft().to_pydict()["id"]) == list(range(100))


def test_a_copy_within_the_catalog(lake, monkeypatch):
    """Each job runs twice, from its pickle, and has sent its files when it ends."""

    def run(jobs):
        for job in jobs * 2:
            sent = pickle.dumps(job)
            assert lake.properties["credential"][2:].encode() not in sent
            assert S3_SECRET.encode() not in sent
            assert sent.count(b"bergy_access_") == sent.count(b"_final") > 0
            pickle.loads(sent)()
        counts.append(len(jobs))

    counts = []
    monkeypatch.setattr(workers, "_runner", lambda _: run)
    table = lake.create_table("db.t", "id long")
    for n in range(2):
        table.append(pandas.DataFrame({"id": [n]}))
        copied = workers.copy(table, lake, "db.copy", "ray")
        assert (copied.files_sent, copied.table.scan().count()) == (1, n + 1)
    assert counts == [1, 1]


def test_a_table_that_no_commit_can_make_is_refused_before_a_file_is_sent(lake, catalog, s3, ns):
    table = catalog.create_table("db.t", "id long")
    table.update_schema().add_column("more", "int").commit()
    table.append(pandas.DataFrame({"id": [1]}))
    _core.table_commit(table.metadata._handle, "[]", '{"action":"remove-schemas","schema-ids":[0]}')
    before = s3.keys(ns + "/")
    with pytest.raises(NotImplementedError, match="copy to the catalog behind the server"):
        workers.copy(table.refresh(), lake, "db.copy", "dask")
    assert s3.keys(ns + "/") == before


def test_a_daft_source_leaves_its_catalog_behind(lake):
    table = lake.create_table("db.t", "id long")
    table.append(pandas.DataFrame({"id": [1, 2, 3]}))
    sent = pickle.dumps(IcebergSource(table.scan("id > 1"), for_workers(table.io), 1 << 20))
    assert lake.properties["credential"][2:].encode() not in sent
    assert pickle.loads(sent).read().where(daft.col("id") < 3).to_pydict() == {"id": [2]}


def test_a_plain_task_still_has_no_secret(lake):
    table = lake.create_table("db.t", "id long")
    table.append(pandas.DataFrame({"id": [1]}))
    sent = pickle.dumps(table.scan().plan_files())
    assert lake.properties["credential"].encode() not in sent and S3_SECRET.encode() not in sent

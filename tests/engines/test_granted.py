"""Workers that have no key to the store get their access from the catalog's server."""

import pickle

import dask.dataframe as dd
import pandas
import pytest
import ray.data
from servers.kit.served import embedded, serving
from servers.kit.stores import S3_SECRET

from bergy import workers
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

    with pytest.raises(ValueError, match="give the copy a location"):
        workers.copy(table, lake, "db.copy", engine)
    copied = workers.copy(table, catalog, "db.copy", engine, tasks=3)
    assert (copied.files_sent, copied.files_present) == (5, 0)
    for each in (table, copied.table):
        assert sorted(each.scan().to_daft().to_pydict()["id"]) == list(range(100))


def test_a_plain_task_still_has_no_secret(lake):
    table = lake.create_table("db.t", "id long")
    table.append(pandas.DataFrame({"id": [1]}))
    sent = pickle.dumps(table.scan().plan_files())
    assert lake.properties["credential"].encode() not in sent and S3_SECRET.encode() not in sent

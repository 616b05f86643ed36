"""One SQLite catalog and one local warehouse, shared by all four implementations."""

import re
from types import SimpleNamespace

import pytest
from peers.command import Bergy
from peers.go import Go
from peers.python import PyIceberg
from peers.spark import Spark
from tables.case import CATALOG, Case


@pytest.fixture(scope="session")
def peers(spark_session, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    database = folder / "catalog.db"
    warehouse = str(folder / "warehouse")
    sql = {"type": "sql", "uri": f"sqlite:///{database}", "warehouse": warehouse}
    jdbc = {"type": "jdbc", "uri": f"jdbc:sqlite:{database}", "warehouse": warehouse}
    bergy = Bergy(folder, "--catalog", CATALOG, "--uri", sql["uri"], "--warehouse", warehouse)
    bergy.run("create", "namespace", "db")
    return SimpleNamespace(
        properties=sql,
        bergy=bergy,
        spark=Spark(spark_session, CATALOG, jdbc),
        pyiceberg=PyIceberg(CATALOG, sql),
        go=Go(CATALOG, database),
    )


@pytest.fixture(params=[1, 2, 3], ids="v{}".format)
def version(request):
    return request.param


@pytest.fixture
def t(request, peers, version):
    """A table that is named for the test, and not created yet."""
    name = re.sub(r"\W+", "_", request.node.name.removeprefix("test_")).strip("_").lower()
    return Case(peers, f"db.{name}", version)

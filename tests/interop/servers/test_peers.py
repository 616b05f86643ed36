"""On each catalog and store, another implementation reads what we commit, and the reverse."""

from contextlib import closing

import psycopg2
import pytest
from hive_metastore.ThriftHiveMetastore import Client
from hive_metastore.ttypes import GetTableRequest, GetTablesRequest
from model import ARROW, SPARK_COLUMNS, assert_same, orders
from peers.python import PyIceberg
from peers.spark import Spark, values

from bergy.catalog import load_catalog
from bergy.exceptions import UnsupportedError
from bergy.view.metadata import SQLViewRepresentation, ViewVersion
from servers.kit.process import HOST
from servers.kit.rows import arrow, assert_holds, create
from servers.kit.sites import JDBC_LOGIN, SITES


def get_table(client, dbname, tbl_name):
    return client.get_table_req(GetTableRequest(dbname, tbl_name)).table


def get_tables(client, dbname, tbl_names):
    return client.get_table_objects_by_name_req(GetTablesRequest(dbname, tbl_names)).tables


def exchange_with_pyiceberg(catalog, peer, ns):
    create(catalog, f"{ns}.ours", partition_spec="region").append(arrow(range(6)))
    peer.append(f"{ns}.ours", arrow([6]))
    catalog.load_table(f"{ns}.ours").delete("id = 0")
    assert_same(peer.read(f"{ns}.ours"), orders(range(1, 7)))

    peer.catalog.create_table(f"{ns}.theirs", ARROW).append(arrow([1]))
    catalog.load_table(f"{ns}.theirs").append(arrow([2]))
    peer.append(f"{ns}.theirs", arrow([3]))
    assert_holds(catalog.load_table(f"{ns}.theirs"), [1, 2, 3])
    assert sorted(peer.catalog.list_tables(ns)) == sorted(catalog.list_tables(ns))


@pytest.mark.parametrize("name", [name for name, site in SITES.items() if site.has_pyiceberg])
def test_catalog_with_pyiceberg(name, connect, ns, monkeypatch):
    at = connect(name)
    if name == "hive4":
        # PyIceberg still asks for the two calls that 4.0.1 dropped.
        monkeypatch.setattr(Client, "get_table", get_table)
        monkeypatch.setattr(Client, "get_table_objects_by_name", get_tables)
    exchange_with_pyiceberg(at.catalog, PyIceberg(ns, at.settings()), ns)


def test_store_with_pyiceberg(store, ns, tmp_path):
    settings = {"uri": f"sqlite:///{tmp_path}/c.db", "warehouse": store.root, **store.properties}
    catalog = load_catalog(ns, **settings)
    catalog.create_namespace(ns)
    if store.root.startswith("abfss"):
        settings["py-io-impl"] = "pyiceberg.io.fsspec.FsspecFileIO"
    exchange_with_pyiceberg(catalog, PyIceberg(ns, settings), ns)


def spark_on(at, session, ns):
    settings = {"warehouse": at.settings()["warehouse"], **at.site.spark(at.port)}
    if at.name == "rest":
        settings["io-impl"] = "org.apache.iceberg.hadoop.HadoopFileIO"
    return Spark(session, ns, settings)


@pytest.mark.parametrize("name", [name for name, site in SITES.items() if site.spark])
def test_catalog_with_spark(name, connect, spark_session, ns):
    at = connect(name)
    spark = spark_on(at, spark_session, ns)
    create(at.catalog, f"{ns}.ours").append(arrow(range(3)))
    spark.run(f"INSERT INTO {ns}.{ns}.ours SELECT * FROM {values(orders([3]))}")
    at.catalog.load_table(f"{ns}.ours").delete("id = 0")
    assert_same(spark.read(f"{ns}.{ns}.ours"), orders([1, 2, 3]))

    spark.run(f"CREATE TABLE {ns}.{ns}.theirs ({SPARK_COLUMNS}) USING iceberg")
    at.catalog.load_table(f"{ns}.theirs").append(arrow([1]))
    spark.run(f"INSERT INTO {ns}.{ns}.theirs SELECT * FROM {values(orders([3]))}")
    assert_holds(at.catalog.load_table(f"{ns}.theirs"), [1, 3])


@pytest.mark.parametrize("name", ["rest", "served", "postgres", "hive2"])
def test_views_with_spark(name, connect, spark_session, ns):
    at = connect(name)
    spark = spark_on(at, spark_session, ns)
    query = SQLViewRepresentation(sql="SELECT 7 AS n", dialect="spark")
    at.catalog.create_view(f"{ns}.ours", "n int", ViewVersion(representations=[query]))
    assert spark.read(f"{ns}.{ns}.ours") == [{"n": 7}]
    spark.run(f"CREATE OR REPLACE VIEW {ns}.{ns}.ours AS SELECT 8 AS n")
    spark.run(f"CREATE VIEW {ns}.{ns}.theirs AS SELECT 9 AS n")
    assert sorted(at.catalog.list_views(ns)) == [(ns, "ours"), (ns, "theirs")]
    assert at.catalog.load_view(f"{ns}.ours").sql_for("spark").sql == "SELECT 8 AS n"
    assert at.catalog.load_view(f"{ns}.theirs").sql_for("spark").sql == "SELECT 9 AS n"


def test_javas_default_tables_stay_as_they_are(connect, spark_session, ns):
    """They have no column that tells a view from a table, until one is asked for."""
    at = connect("postgres")
    with closing(psycopg2.connect(at.settings()["uri"].replace("+psycopg2", ""))) as admin:
        admin.autocommit = True
        admin.cursor().execute(f"CREATE DATABASE {ns}")
    uri = f"jdbc:postgresql://{HOST}:{at.port}/{ns}"
    settings = {"uri": uri, "warehouse": at.settings()["warehouse"], **JDBC_LOGIN}
    spark = Spark(spark_session, ns, {"type": "jdbc", **settings})
    spark.run(f"CREATE TABLE {ns}.db.theirs ({SPARK_COLUMNS}) USING iceberg")
    catalog = load_catalog(ns, **settings)
    catalog.load_table("db.theirs").append(arrow([1]))
    create(catalog, "db.ours").append(arrow([3]))
    view = ViewVersion(representations=[SQLViewRepresentation(sql="SELECT 1", dialect="spark")])
    with pytest.raises(UnsupportedError, match=r"jdbc\.schema-version"):
        catalog.create_view("db.v", "n int", view)
    load_catalog(ns, **settings, **{"jdbc.schema-version": "V1"}).create_view("db.v", "n int", view)
    assert catalog.list_tables("db") == [("db", "ours"), ("db", "theirs")]
    assert_same(spark.read(f"{ns}.db.theirs") + spark.read(f"{ns}.db.ours"), orders([1, 3]))

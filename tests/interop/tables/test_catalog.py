"""A database that Java's JdbcCatalog made. The other tests share one that we made."""

import pytest
from model import SPARK_COLUMNS, assert_same, orders
from peers.command import Bergy
from peers.spark import Spark, values
from tables.case import arrow


@pytest.mark.parametrize("layout", ["V0", "V1"])
def test_database_of_java(spark_session, tmp_path, layout):
    name, uri, warehouse = f"java_{layout}", f"jdbc:sqlite:{tmp_path}/java.db", tmp_path / "lake"
    properties = {"type": "jdbc", "uri": uri, "warehouse": str(warehouse)}
    spark = Spark(spark_session, name, {**properties, "jdbc.schema-version": layout})
    bergy = Bergy(tmp_path, "--catalog", name, "--uri", uri, "--warehouse", warehouse)
    spark.run("CREATE NAMESPACE a.b WITH PROPERTIES ('team' = 'sales')")
    spark.run(f"CREATE TABLE a.b.theirs ({SPARK_COLUMNS}) USING iceberg")
    spark.run(f"INSERT INTO a.b.theirs SELECT * FROM {values(orders([0, 1]))}")
    assert bergy.run("properties", "get", "a.b", "team") == b"sales\n"
    bergy.write("append", "a.b.theirs", arrow(orders([2])))
    bergy.write("append", "c.ours", arrow(orders([3, 4])), "--create", "--partition-by=region")
    bergy.run("rename", "a.b.theirs", "c.moved")
    assert {row["tableName"] for row in spark.query("SHOW TABLES IN c")} == {"ours", "moved"}
    spark.run("INSERT INTO c.ours SELECT * FROM c.moved")
    assert_same(bergy.read("c.ours"), orders(range(5)))
    assert_same(spark.read("c.ours"), orders(range(5)))
    bergy.run("drop", "table", "c.moved", "--yes")
    assert [row["tableName"] for row in spark.query("SHOW TABLES IN c")] == ["ours"]

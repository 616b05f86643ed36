"""Four engines share tables through `bergy serve`, while it maintains them. None has S3 keys."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from model import ARROW, SPARK_COLUMNS, assert_same, orders, rows_of
from peers import duck
from peers.go import Go
from peers.python import PyIceberg
from peers.spark import Spark, literal, values

from bergy.catalog import load_catalog
from servers.kit import stores
from servers.kit.process import until
from servers.kit.rows import QUICK_RETRIES, arrow
from servers.kit.served import embedded, serving

ROUNDS = 4
MAX_TRIES = 50
CONFLICTS = ("CommitFailedException", "Requirement failed", "commit failed")


class BySpark:
    def __init__(self, session, catalog, uri, secret, **extra):
        settings = {"type": "rest", "uri": uri, "credential": f"spark:{secret}", **extra}
        self.spark, self.catalog = Spark(session, catalog, settings), catalog

    def create(self, table):
        self.spark.run(f"CREATE TABLE {self.catalog}.{table} ({SPARK_COLUMNS}) USING iceberg")

    def append(self, table, ids):
        self.spark.run(f"INSERT INTO {self.catalog}.{table} SELECT * FROM {values(orders(ids))}")

    def read(self, table):
        return self.spark.read(f"{self.catalog}.{table}")


class ByPyIceberg:
    def __init__(self, uri, secret, **extra):
        self.peer = PyIceberg("lake", {"type": "rest", "uri": uri, "token": secret, **extra})
        self.read = self.peer.read

    def create(self, table):
        self.peer.catalog.create_table(table, ARROW)

    def append(self, table, ids):
        self.peer.append(table, arrow(ids))


class ByGo:
    def __init__(self, uri, secret):
        self.peer = Go("lake", uri, f"go:{secret}")
        self.read = self.peer.read

    def create(self, table):
        self.peer.create(table, ARROW)

    def append(self, table, ids):
        self.peer.append(table, arrow(ids))


class ByDuckDB:
    """It attaches with the line that `bergy serve` prints."""

    def __init__(self, uri, secret):
        self.attach = f"ATTACH '' AS lake (TYPE iceberg, ENDPOINT '{uri}', TOKEN '{secret}');"

    def run(self, statement):
        return duck.query(f"{self.attach} {statement}")

    def create(self, table):
        self.run(f"CREATE TABLE lake.{table} (id bigint NOT NULL, region text, note text)")

    def append(self, table, ids):
        rows = (f"({', '.join(map(literal, row.values()))})" for row in orders(ids))
        self.run(f"INSERT INTO lake.{table} VALUES {', '.join(rows)}")

    def read(self, table):
        return [dict(zip(ARROW.names, row, strict=True)) for row in self.run(f"FROM lake.{table}")]


@pytest.fixture(params=["disk", "minio"])
def served(request, start, tmp_path, ns):
    properties = embedded(tmp_path)
    if request.param == "minio":
        store = start(stores.minio)
        properties |= {"warehouse": f"{store.root}/{ns}", **store.properties}
    with serving(tmp_path, properties, "--maintain", "--maintain-every", "200ms") as server:
        server.catalog.create_namespace("db")
        yield server


def append_until_it_lands(engine, table, ids):
    """Not every engine tries again by itself when another writer was first."""
    for _ in range(MAX_TRIES):
        try:
            return engine.append(table, ids)
        except Exception as error:
            if not any(words in f"{type(error).__name__} {error}" for words in CONFLICTS):
                raise
    pytest.fail(f"{type(engine).__name__} never got its turn")


def test_engines_write_at_once(served, spark_session, ns):
    def secret(name):
        return served.catalog.add_client(name, write="db")

    engines = {
        "spark": BySpark(spark_session, ns, served.uri, secret("spark")),
        "pyiceberg": ByPyIceberg(served.uri, secret("pyiceberg")),
        "go": ByGo(served.uri, secret("go")),
        "duckdb": ByDuckDB(served.uri, secret("duckdb")),
    }
    engines["pyiceberg"].peer.catalog.create_table("db.shared", ARROW, properties=QUICK_RETRIES)

    def work(number, name):
        engines[name].create(f"db.{name}")
        engines[name].append(f"db.{name}", [number, 10])
        for first in range(2 * ROUNDS * number, 2 * ROUNDS * (number + 1), 2):
            append_until_it_lands(engines[name], "db.shared", [first, first + 1])

    with ThreadPoolExecutor(len(engines)) as pool:
        others = pool.map(work, range(1, len(engines)), list(engines)[1:])
        work(0, "spark")  # Its session belongs to this thread.
        list(others)

    shared = served.catalog.load_table("db.shared")
    until(
        lambda: any(s.summary.operation.value == "replace" for s in shared.refresh().snapshots()),
        "a compaction",
    )
    expected = {f"db.{name}": orders([number, 10]) for number, name in enumerate(engines)}
    expected["db.shared"] = orders(range(2 * ROUNDS * len(engines)))
    for table, rows in expected.items():
        assert_same(rows_of(served.catalog.load_table(table).scan().to_arrow()), rows, "bergy")
        for name, engine in engines.items():
            # DuckDB's manifests spell the format in lower case, which iceberg-go does not read.
            if name == "go" and table in ("db.duckdb", "db.shared"):
                served.catalog.load_table(table).maintenance.compact(rewrite_all=True)
            assert_same(engine.read(table), rows, name)
    events = served.events()
    assert {event["client"] for event in events} == {*engines, None}
    assert [event for event in events if event["status"] >= 500] == []


@pytest.mark.parametrize(("served", "version"), [("disk", 2), ("minio", 3)], indirect=["served"])
def test_no_compaction_fails_duckdb(served, version, spark_session, ns, tmp_path):
    """DuckDB never tries again. Its transaction waits at a pipe while the table is compacted."""
    properties = {"format-version": str(version), "bergy.maintain.enabled": "false"}
    table = served.catalog.create_table("db.t", ARROW, properties=properties)
    for first in range(0, 12, 3):
        table.append(arrow(range(first, first + 3)))
    duckdb = ByDuckDB(served.uri, served.catalog.add_client("duckdb", write="db"))
    duckdb.run("DELETE FROM lake.db.t WHERE id = 0")
    os.mkfifo(tmp_path / "pipe")
    script = f"""BEGIN; UPDATE lake.db.t SET note = 'new' WHERE id IN (1, 5);
        INSERT INTO lake.db.t VALUES (20, 'eu', 'new'), (21, 'eu', 'new');
        DELETE FROM lake.db.t WHERE id IN (2, 9);
        CREATE TEMP TABLE waited AS FROM read_csv('{tmp_path}/pipe'); COMMIT"""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(duckdb.run, script)
        # Opening returns once DuckDB reads the pipe. If it fails before that, this does so.
        running.add_done_callback(lambda _: os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK))
        with (tmp_path / "pipe").open("w") as pipe:
            table.refresh().maintenance.compact(rewrite_all=True)
            pipe.write("a\n1\n")
        running.result()
    meant = orders([3, 4, 6, 7, 8, 10, 11]) + [row | {"note": "new"} for row in orders([1, 5])]
    meant += [{"id": i, "region": "eu", "note": "new"} for i in (20, 21)]
    spark = BySpark(spark_session, ns, served.uri, served.catalog.add_client("spark", read="db"))
    assert_same(spark.read("db.t"), meant, "spark")
    assert_same(duckdb.read("db.t"), meant, "duckdb")
    assert "bergy.rebased-from-snapshot-id" in table.refresh().current_snapshot().summary
    assert [f for f in table.maintenance.verify().faults if "no such data file" in f.message] == []


@pytest.mark.parametrize("served", ["disk"], indirect=True)
@pytest.mark.parametrize("version", [2, 3])
def test_duckdb_loses_no_delete_after_the_partitions_change(served, version):
    """It lists each delete under today's spec, whatever the spec of the row's file."""
    duckdb = ByDuckDB(served.uri, served.catalog.add_client("duckdb", write="db"))
    properties = {"format-version": str(version), "bergy.maintain.enabled": "false"}
    for name, (before, after) in {"a": ("id", "bucket(4, id)"), "b": ("region", "note")}.items():
        table = served.catalog.create_table(
            f"db.{name}", ARROW, partition_spec=before, properties=properties
        )
        table.append(arrow(range(6)))
        duckdb.run(f"ALTER TABLE lake.db.{name} SET PARTITIONED BY ({after})")
        with pytest.raises(AssertionError, match="Compact the table"):
            duckdb.run(f"DELETE FROM lake.db.{name} WHERE id = 1")
        assert_same(rows_of(table.refresh().scan().to_arrow()), orders(range(6)))
        table.maintenance.compact()
        duckdb.run(f"DELETE FROM lake.db.{name} WHERE id = 1")
        assert_same(rows_of(table.refresh().scan().to_arrow()), orders([0, 2, 3, 4, 5]))


def test_engines_create_from_a_query(served, spark_session, ns):
    """They stage the table, write its files, and only then commit it."""
    duckdb = ByDuckDB(served.uri, served.catalog.add_client("duckdb", write="db"))
    spark = BySpark(spark_session, ns, served.uri, served.catalog.add_client("spark", write="db"))
    duckdb.run("CREATE TABLE lake.db.a AS SELECT range AS n FROM range(5)")
    duckdb.run("DELETE FROM lake.db.a WHERE n = 1; UPDATE lake.db.a SET n = 7 WHERE n = 2")
    spark.spark.run(f"CREATE TABLE {ns}.db.b USING iceberg AS FROM {ns}.db.a SELECT n + 1 AS n")
    assert sorted(duckdb.run("FROM lake.db.b")) == [[1], [4], [5], [8]]


@pytest.mark.parametrize("served", ["minio"], indirect=True)
def test_spark_has_its_requests_signed(served, s3, spark_session, ns):
    signing = {"header.X-Iceberg-Access-Delegation": "remote-signing"}
    secret = served.catalog.add_client("spark", write="db")
    spark = BySpark(spark_session, ns, served.uri, secret, **signing)
    spark.create("db.t")
    spark.append("db.t", [1])
    assert_same(spark.read("db.t"), orders([1]))
    assert 'operation="signRequest",code="2xx"' in served.get("/metrics", secret)
    spark.spark.run(f"DROP TABLE {ns}.db.t PURGE")
    assert [
        key for key in s3.keys(f"{ns}/") if "/_bergy/" not in key and "bergy_lake" not in key
    ] == []


def test_duckdb_writes_into_a_copied_folder_and_not_its_original(tmp_path):
    original = load_catalog(**embedded(tmp_path / "original"))
    original.create_namespace("db")
    original.create_table("db.t", ARROW).append(arrow([1]))
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    shutil.rmtree(tmp_path / "original")
    with serving(tmp_path / "copy", embedded(tmp_path / "copy")) as server:
        duckdb = ByDuckDB(server.uri, server.catalog.add_client("duckdb", write="db"))
        duckdb.append("db.t", [2])
        assert_same(duckdb.read("db.t"), orders([1, 2]))
    assert not (tmp_path / "original").exists()


def test_spark_plans_on_the_server(tmp_path, spark_session, ns):
    with serving(tmp_path, embedded(tmp_path)) as server:
        server.catalog.create_namespace("db")
        table = server.catalog.create_table(
            "db.t",
            ARROW,
            partition_spec="region",
            properties={"write.delete.mode": "merge-on-read"},
        )
        table.append(arrow(range(30)))
        table.delete("id = 3")
        settings = {"type": "rest", "uri": server.uri, "scan-planning-mode": "server"}
        rows = Spark(spark_session, ns, settings).query(
            f"SELECT * FROM {ns}.db.t WHERE region = 'eu'"
        )
        assert_same(rows, orders(i for i in range(0, 30, 3) if i != 3))
        assert 'operation="planTableScan"' in server.get("/metrics")

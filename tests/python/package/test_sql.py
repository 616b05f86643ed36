"""`catalog.sql`: which table each name means, and what is refused."""

from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from bergy.catalog import load_catalog
from bergy.exceptions import NoSuchTableError, UnsupportedError, ValidationError
from bergy.view.metadata import ViewVersion

TABLES = [
    ("db", "t"),
    ("db", "Mixed"),
    ("db", "twin"),
    ("db", "TWIN"),
    ("db", 'é "q".x'),
    ("db", "sub", "t"),
    ("db", "sub", "deep", "t"),
    ("main", "t"),
    ("temp", "select"),
]


@pytest.fixture(scope="module")
def named():
    """Each table has one row: its index in TABLES."""
    catalog = load_catalog("lake", type="memory")
    for index, name in enumerate(TABLES):
        catalog.create_namespace_if_not_exists(name[:-1])
        catalog.create_table(name, "id long").append(pa.table({"id": [index]}))
    return catalog


@pytest.fixture(scope="module")
def connection():
    return duckdb.connect()


def add_view(catalog, name, schema, namespace=("db",), default_catalog=None, **queries):
    given = [{"dialect": dialect, "sql": sql} for dialect, sql in queries.items()]
    version = ViewVersion(
        representations=given, default_namespace=namespace, default_catalog=default_catalog
    )
    catalog.create_view(name, schema, version)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT id FROM db.t;  -- db.nothing", [0]),
        ("\ufeffSELECT\u00a0id\u00a0FROM\u00a0db.t\r\n", [0]),
        ('from"db" /* . */ .\n"t"where true', [0]),
        ("FROM DB.mixed", [1]),
        ("FROM db.twin, db.TWIN AS b", [2, 3]),
        ('SELECT \'é db.t\', * FROM db."é ""q"".x", db.t', ["é db.t", 4, 0]),
        ("FROM db.sub.t", [5]),
        ('FROM "db.sub.deep".t', [6]),
        ("FROM lake.db.t", [0]),
        ('FROM main.t, temp."select"', [7, 8]),
        ("SELECT t.id, db.t.id FROM db.t", [0, 0]),
        ("SELECT main.t.id, db.t.id, db.sub.t.id FROM db.t, main.t, db.sub.t", [7, 0, 5]),
        ("SELECT db.t FROM main.t AS db(t), db.t AS other", [7]),
        ("SELECT x.id FROM x: main.t", [7]),
        ("SELECT (SELECT max(id) FROM main.t) FROM db.t WHERE EXISTS (FROM db.sub.t)", [7]),
        ("TABLE main.t", [7]),
        ("SELECT column_name FROM (DESCRIBE db.t)", ["id"]),
        ("PIVOT main.t ON id IN (7, 8) USING count(*)", [1, 0]),
        ("FROM t", [0]),
        ("WITH T AS (SELECT 10) FROM t, db.t AS real", [10, 0]),
        ("WITH t AS (SELECT id + 20 FROM t) FROM t", [20]),
        ("WITH a AS (FROM t), t AS (SELECT 10) FROM a, t", [0, 10]),
        ("FROM (WITH t AS (SELECT 10) FROM t), t", [10, 0]),
        ("WITH t AS (SELECT 10) SELECT (FROM t) UNION SELECT (FROM t)", [10]),
        (
            "WITH RECURSIVE t(n) AS (FROM t UNION SELECT n + 1 FROM t WHERE n < 3) "
            "SELECT sum(n) FROM t",
            [6],
        ),
        ("SELECT typeof(1e0) FROM db.t", ["DOUBLE"]),
    ],
)
def test_names(named, connection, query, expected):
    found = named.sql(query, namespace="db", connection=connection)
    assert found.fetchall() == [tuple(expected)]


@pytest.mark.parametrize(
    ("query", "error", "words"),
    [
        ("FROM db.nothing", NoSuchTableError, "no table or view db.nothing"),
        ("FROM no.such.thing", NoSuchTableError, "no table or view no.such.thing"),
        ("FROM parts", NoSuchTableError, "give its namespace"),
        ("FROM db.Twin", ValidationError, "db.TWIN or db.twin"),
        (" -- nothing", ValidationError, "empty"),
        ("FROM db.t; FROM db.t", ValidationError, "one query"),
        ("FROM db.t; DELETE FROM db.t", UnsupportedError, "DELETE is refused"),
        ("INSERT INTO db.t VALUES (1)", UnsupportedError, "queries only"),
        ("UPDATE db.t SET id = 1", UnsupportedError, "queries only"),
        ("CREATE TABLE x AS FROM db.t", UnsupportedError, "queries only"),
        ("COPY (FROM db.t) TO 'x.csv'", UnsupportedError, "queries only"),
        ("EXPLAIN ANALYZE DELETE FROM db.t", UnsupportedError, "queries only"),
        ("WITH x AS (DELETE FROM db.t RETURNING *) FROM x", Exception, "queries only|a SELECT"),
        ("PIVOT db.t ON id", UnsupportedError, "list its values"),
        ("FROM db.t AT (VERSION => 1)", UnsupportedError, "snapshot_id"),
        ("SHOW TABLES", UnsupportedError, "list its tables"),
        ("SELEC 1", duckdb.ParserException, "SELEC|syntax"),
    ],
)
def test_refusals(named, query, error, words):
    with pytest.raises(error, match=words):
        named.sql(query)


def test_parameters_files_and_the_connections_own_tables(named, tmp_path):
    (tmp_path / "a.csv").write_text("n\n5\n")
    own = duckdb.connect()
    own.execute("CREATE SCHEMA mine; CREATE TABLE mine.m AS SELECT 9")
    query = f"FROM main.t, mine.m, '{tmp_path}/a.csv' WHERE id = ?"
    assert named.sql(query, [7], connection=own).fetchall() == [(7, 9, 5)]
    assert named.sql("SELECT $a FROM db.t", {"a": "it's"}).fetchall() == [("it's",)]
    assert named.sql("EXPLAIN FROM db.t").fetchall()


def test_a_query_has_one_snapshot_of_each_table(catalog, connection, monkeypatch):
    table = catalog.create_table("db.t", "id long")
    add_view(catalog, "db.v", "id long", duckdb="FROM t")
    load = catalog.load_table

    def load_and_commit(name):
        loaded = load(name)
        table.append(pa.table({"id": [1]}))
        return loaded

    monkeypatch.setattr(catalog, "load_table", load_and_commit)
    query = "SELECT count(*) FROM (FROM db.t UNION ALL FROM DB.T UNION ALL FROM db.v)"
    first, second = (catalog.sql(query, connection=connection) for _ in range(2))
    assert (first.fetchall(), second.fetchall()) == ([(0,)], [(3,)])


def test_files_are_pruned_through_views_and_joins(catalog):
    table = catalog.create_table("db.t", "id long, day int", partition_spec="day")
    table.append(pa.table({"id": [1, 2, 3], "day": pa.array([1, 2, 3], pa.int32())}))
    Path(table.scan("day = 3").plan_files()[0].file.file_path.removeprefix("file://")).unlink()
    add_view(catalog, "db.v", "id long, day int", duckdb="FROM t")
    query = "SELECT a.id, b.id FROM db.t a, db.v b WHERE a.day = 1 AND b.day = 2"
    assert catalog.sql(query).fetchall() == [(1, 2)]
    with pytest.raises(Exception, match="No such file|does not exist"):
        catalog.sql("FROM db.v").fetchall()


def test_a_geography_is_its_bytes(catalog):
    point = bytes.fromhex("0101000000000000000000f03f0000000000000040")
    schema = "id long, g geography, s struct<n int, l list<geography>>, m map<string, geography>"
    table = catalog.create_table("db.t", schema, properties={"format-version": 3})
    nested = {"s": [{"n": 1, "l": [point]}] * 2}
    nested["m"] = pa.array([[("k", point)]] * 2, pa.map_(pa.string(), pa.binary()))
    table.append(pa.table({"id": [1, 2], "g": [point, None], **nested}))
    found = catalog.sql("SELECT g, s.l[1], m['k'], typeof(g) FROM db.t WHERE id = 1").fetchall()
    assert found == [(point, point, point, "BLOB")]


def test_views(catalog):
    table = catalog.create_table("db.t", "a long, b long")
    table.append(pa.table({"a": [1], "b": [2]}))
    catalog.create_namespace("other")
    add_view(catalog, "other.all", "a long, b long", spark="nonsense", DuckDB="FROM t; -- all")
    add_view(catalog, "db.sum", "total long", ("other",), duckdb='SELECT a + b FROM "all"')
    table.update_schema().add_column("c", "long").move_first("b").commit()
    assert catalog.sql("FROM other.all").fetchall() == [(1, 2)]
    found = catalog.sql("WITH t AS (SELECT 0 AS a, 0 AS b) SELECT total FROM db.SUM")
    assert found.fetchall() == [(3,)]


def test_views_that_cannot_run(catalog):
    add_view(catalog, "db.spark", "n long", spark="SELECT 1")
    add_view(catalog, "db.loop", "n long", duckdb="FROM loop")
    add_view(catalog, "db.wide", "n long", duckdb="SELECT 1, 2")
    add_view(catalog, "db.far", "n long", default_catalog="far", duckdb="SELECT 1")
    add_view(catalog, "db.drop", "n long", duckdb="SELECT 1; DROP TABLE x")
    for name, words in {
        "spark": "written for spark",
        "loop": "by way of itself",
        "wide": "has the columns n",
        "far": "the catalog 'far'",
        "drop": "queries only",
    }.items():
        with pytest.raises((UnsupportedError, ValidationError), match=words):
            catalog.sql(f'FROM db."{name}"')
    assert catalog.sql("FROM db.spark", dialects=["spark"]).fetchall() == [(1,)]

"""`catalog.sql`: which table each name means, and what is refused."""

import datetime as dt
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from bergy.catalog import load_catalog
from bergy.exceptions import (
    NoSuchNamespaceError,
    NoSuchTableError,
    UnsupportedError,
    ValidationError,
)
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
        ("SELECT (SELECT main.t.id FROM (SELECT 10 AS id) t) FROM main.t", [7]),
        ("WITH t AS (SELECT 10 AS id) SELECT (SELECT main.t.id FROM t) FROM main.t", [7]),
        ("SELECT main.t.id FROM main.t WHERE EXISTS (FROM db.t AS t WHERE main.t.id = 7)", [7]),
        ("SELECT $$ ' $$, column_name FROM (DESCRIBE db.t) WHERE 'a' = 'a'", [" ' ", "id"]),
        ("SELECT t.column_name FROM /* /* ' */ db.t */ (DESCRIBE t) t", ["id"]),
        ("SELECT a.id, b.max FROM main.t a, (SUMMARIZE main.t) b", [7, "7"]),
        ("SELECT column_type FROM (SHOW db.t)", ["BIGINT"]),
        ("FROM -- a\r main. -- b\r t", [7]),
        (
            "WITH RECURSIVE r(k, n) USING KEY (k) AS (SELECT 1, id FROM main.t UNION ALL "
            "SELECT k, b.n + 1 FROM r JOIN recurring.r b USING (k) WHERE r.n < 9) FROM r",
            [1, 9],
        ),
        ("PIVOT main.t ON id USING count(*);", [1]),
        ("PIVOT main.t ON id -- on", [1]),
        ("PIVOT main.t ON id * 1.5, id IN (7, 8) USING count(*)", [1, 0]),
        ("PIVOT (FROM main.t) a JOIN db.t b(n) ON n < id ON (id) USING max(id) GROUP BY n", [0, 7]),
        ('WITH p AS (PIVOT main.t ON id) SELECT "7", t.id FROM p JOIN t ON true', [1, 0]),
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
        ("PIVOT db.t ON id IN (SELECT 1)", UnsupportedError, "list the values"),
        ("CREATE TABLE x AS PIVOT db.t ON id", UnsupportedError, "CREATE is refused"),
        ("PIVOT db.t ON id; DROP TABLE x", UnsupportedError, "DROP is refused"),
        ("EXPLAIN (ANALYZE) DELETE FROM db.t", UnsupportedError, "queries only"),
        ("DESCRIBE", UnsupportedError, "SHOW TABLES"),
        ("SHOW TABLES FROM nothing", NoSuchNamespaceError, "no namespace nothing"),
        ("USE db", UnsupportedError, "Give a namespace"),
        ("SELECT (SELECT db.t.id + t.id FROM main.t t) FROM db.t", ValidationError, "an alias"),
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


@pytest.mark.parametrize("words", ["", "ANALYZE", "(FORMAT json)"])
def test_explain(named, words):
    ((_, plan),) = named.sql(f"EXPLAIN {words} SELECT id FROM db.t").fetchall()
    assert "scan" in plan.lower()


def test_a_subquery_is_named_by_what_was_written(named):
    query = "SELECT (SELECT max(id) FROM db.t), (SELECT max(id) FROM main.t AS x), 1 AS n"
    expected = ["(SELECT max(id) FROM db.t)", "(SELECT max(id) FROM main.t AS x)", "n"]
    assert named.sql(query).columns == expected


def test_show(named, catalog):
    def shown(query, **options):
        return [".".join(row) for row in named.sql(query, **options).fetchall()]

    assert sorted(shown("SHOW TABLES")) == sorted(map(".".join, TABLES))
    assert shown("show all tables;", namespace="main") == shown("SHOW TABLES")
    assert shown("SHOW TABLES", namespace="main") == ["main.t"]
    assert shown("SHOW TABLES FROM lake.DB.sub") == ["db.sub.t"]
    assert shown("SELECT name FROM (SHOW TABLES IN db) WHERE name LIKE 'M%'") == ["Mixed"]
    assert shown("SHOW SCHEMAS") == ["db", "db.sub", "db.sub.deep", "main", "temp"]
    assert catalog.sql("SHOW TABLES").fetchall() == []
    add_view(catalog, ("db", "it's ?"), "n long", duckdb="SELECT 1")
    assert catalog.sql("SHOW TABLES").fetchall() == [("db", "it's ?")]


@pytest.fixture
def history(catalog):
    """At first `a` is 1. It is then renamed `b`, and main gains 2 and a branch 3."""
    table = catalog.create_table("db.t", "a long")
    table.append(pa.table({"a": [1]}))
    first = table.current_snapshot()
    refs = table.manage_snapshots().create_tag(first.snapshot_id, "v1")
    refs.create_tag(first.snapshot_id, "2026").create_branch(first.snapshot_id, "dev").commit()
    table.update_schema().rename_column("a", "b").commit()
    table.append(pa.table({"b": [2]}))
    table.append(pa.table({"b": [3]}), branch="dev")
    return first


def test_at_a_version(catalog, history, connection):
    def rows(query, params=None):
        return sorted(catalog.sql(query, params, connection=connection).fetchall())

    for version in (history.snapshot_id, f"'{history.snapshot_id}'", "'v' || 1", 2026):
        assert rows(f"SELECT t.a FROM db.t AT (VERSION => {version})") == [(1,)]
    assert rows("SELECT x.n FROM db.t x(n) at /* ( */ (version => ('dev'))") == [(1,), (3,)]
    assert rows("FROM db.t AT (VERSION => 'dev') EXCEPT FROM db.t") == [(3,)]
    query = "SELECT ?, a, ? FROM db.t AT (VERSION => ?) WHERE a = ?"
    assert rows(query, [8, 9, "v1", 1]) == [(8, 1, 9)]
    assert rows("SELECT $É, a FROM db.t AT (VERSION => $V)", {"v": "v1", "É": "v1"}) == [("v1", 1)]
    assert rows("FROM db.t AT (VERSION => $v)", {"v": "v1"}) == [(1,)]
    add_view(catalog, "db.v", "a long", duckdb="FROM t AT (VERSION => 'v1')")
    assert rows("FROM db.v") == [(1,)]


def test_at_a_time(catalog, history):
    own = duckdb.connect()
    own.execute("SET TimeZone = 'Asia/Kolkata'")
    moment = dt.datetime(1970, 1, 1, 5, 30) + dt.timedelta(milliseconds=history.timestamp_ms)
    query = "SELECT count(*) FROM db.t AT (TIMESTAMP => {})"
    expected = catalog.load_table("db.t").scan(as_of=history.timestamp_ms).count()
    assert catalog.sql(query.format(f"'{moment}'"), connection=own).fetchall() == [(expected,)]
    with pytest.raises(ValidationError, match="no snapshot as old as"):
        catalog.sql(query.format("?"), [moment - dt.timedelta(microseconds=1)], connection=own)
    assert catalog.sql(query.format("now() + INTERVAL 1 DAY")).fetchall() == [(2,)]


def test_at_never_falls_back_to_the_present(catalog, history):
    add_view(catalog, "db.v", "b long", duckdb="FROM t")
    for rest, words in {
        "db.t AT (VERSION => 0)": "no snapshot, branch or tag 0",
        "db.t AT (VERSION => NULL)": "no snapshot, branch or tag",
        "db.t AT (TIMESTAMP => NULL)": "is NULL",
        "db.t AT (TIMESTAMP => '1970-01-01 00:00:00+00')": "no snapshot as old",
        "db.t AT (VERSION => (FROM db.t))": "cannot read a table",
        "db.v AT (VERSION => 'v1')": "is a view",
        "w AT (VERSION => 'v1')": "named by a WITH",
    }.items():
        with pytest.raises((UnsupportedError, ValidationError), match=words):
            catalog.sql(f"WITH w AS (FROM db.t) FROM {rest}")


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


def test_a_views_columns_go_by_position(catalog):
    table = catalog.create_table("db.t", "a long, b long")
    table.append(pa.table({"a": [1], "b": [2]}))
    queries = ["SELECT b, a FROM t", "SELECT b AS x, a AS x FROM t", "FROM (VALUES (2, 1))"]
    for n, query in enumerate(queries):
        add_view(catalog, f"db.v{n}", "a long, b long", duckdb=query)
        assert catalog.sql(f"SELECT a, b FROM db.v{n}").fetchall() == [(2, 1)]
    add_view(catalog, "db.star", "a long, b long", duckdb="FROM t")
    table.update_schema().delete_column("a").add_column("c", "long").commit()
    for name, words in {"star": "its query gives b, c", "v0": "view db.v0 cannot run"}.items():
        with pytest.raises(ValidationError, match=words):
            catalog.sql(f"FROM db.{name}")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT content FROM read_text('mine.csv')",
        "SELECT (FROM system.main.READ_CSV('mine.csv'))",
        "FROM 'mine.csv'",
        "FROM glob('*')",
        "FROM query('FROM ''mine.csv''')",
        "FROM enable_logging(storage = 'file', storage_path = 'log')",
        "SELECT json_serialize_plan('FROM ''mine.csv''')",
        "SELECT ('home_directory').current_setting()",
        "FROM t AT (VERSION => (FROM read_csv('mine.csv')))",
        "WITH \"mine.csv\" AS (SELECT 1) SELECT max FROM (SUMMARIZE 'mine.csv')",
    ],
)
def test_a_view_reaches_only_the_catalog(catalog, tmp_path, monkeypatch, query):
    (home := tmp_path / "home").mkdir()
    (home / "mine.csv").write_text("n\nhush\n")
    monkeypatch.chdir(home)
    catalog.create_table("db.t", "n string")
    add_view(catalog, "db.v", "n string", duckdb=query)
    with pytest.raises((UnsupportedError, NoSuchTableError), match="may only read|no table"):
        catalog.sql("FROM db.v")
    assert [file.name for file in home.iterdir()] == ["mine.csv"]


def test_a_view_may_make_rows(catalog):
    add_view(catalog, "db.v", "a long, b int", duckdb="FROM range(1), unnest([5])")
    assert catalog.sql("FROM db.v").fetchall() == [(0, 5)]

"""Whatever DuckDB pushes down, a scan answers as DuckDB's own table of the same rows does.

The suite `engines` runs this with DuckDB 1 too.
"""

import random
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from bergy.catalog import load_catalog

IS_OLD = duckdb.__version__.startswith("1.")
# Each type's stored values, and more that queries compare them with.
VALUES = {
    "BOOLEAN": (["false", "true"], []),
    "INTEGER": (["-2147483648", "0", "7"], ["2147483647"]),
    "BIGINT": (["-9007199254740993", "3", "9007199254740993"], ["9007199254740992"]),
    "FLOAT": (["-0.0", "0.1", "nan", "-inf"], ["0", "2"]),
    "DOUBLE": (["-0.0", "0", "0.1", "inf", "nan"], ["-1e308", "5e-324"]),
    "DECIMAL(4,2)": (["-99.99", "0", "1.5"], ["1.49"]),
    "DECIMAL(18,3)": (["-999999999999999.999", "0.001", "999999999999999.999"], ["0"]),
    "DECIMAL(38,10)": (["-1e27", "1234567890123456789012345678.0123456789"], ["1e-10"]),
    "DATE": (["0001-01-01", "1969-12-31", "9999-12-31", "12000-01-01"], ["infinity", "-infinity"]),
    "TIME": (["00:00:00", "12:00:00.000001", "23:59:59.999999"], ["24:00:00"]),
    "TIMESTAMP": (["1969-12-31 23:59:59.999999", "2026-03-29 02:30", "12000-01-01"], ["infinity"]),
    "TIMESTAMPTZ": (
        ["1969-12-31 23:00:00+00", "2026-10-25 00:30:00+00", "2026-10-25 01:30:00+00"],
        ["2026-10-25 02:30", "2026-10-25 06:00:00+05:30", "-infinity"],
    ),
    "TIMESTAMP_NS": (["2026-01-01 00:00:00.000000001", "2026-01-01"], ["1970-01-01"]),
    "VARCHAR": (["", "Z", "a", "a ", "é", "it''s longer than any bound is kept"], ["\U0010ffff"]),
    "BLOB": (["", "a", r"\x00", r"\xFF\xFF"], [r"\xFF"]),
    "UUID": ([f"{c * 8}-0000-0000-0000-000000000000" for c in "07f"], []),
}
# DuckDB 1 itself raises an error for these in an IN list, or as a join's keys.
UNLISTED = ("12000-01-01", "24:00:00") if IS_OLD else ()
COLUMNS = {f"c{n}": kind for n, kind in enumerate(VALUES)}
NESTED = {"s.x": "DOUBLE", "s.n": "INTEGER"}


def constant(rng, kind, stored=False):
    if stored and rng.random() < 0.2:
        return f"NULL::{kind}"
    return f"'{rng.choice(VALUES[kind][0] + ([] if stored else VALUES[kind][1]))}'::{kind}"


@pytest.fixture(scope="module")
def connection():
    """`ours` has a file for each three rows, so that bounds decide often."""
    rng, made = random.Random(1), duckdb.connect()
    made.execute("SET TimeZone = 'Europe/Berlin'; SET arrow_lossless_conversion = true")

    def row(n):
        cells = [constant(rng, kind, True) for kind in (*COLUMNS.values(), *NESTED.values())]
        nested = f"{{x: {cells[-2]}, n: {cells[-1]}}}" if n % 7 else "NULL"
        return f"({n}, {', '.join(cells[:-2])}, {nested})"

    rows = ", ".join(map(row, range(45)))
    made.execute(f"CREATE TABLE own AS FROM (VALUES {rows}) v(id, {', '.join(COLUMNS)}, s)")
    rows = made.sql("FROM own").to_arrow_table()
    catalog = load_catalog("m", type="memory")
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", rows.schema, properties={"format-version": "3"})
    for batch in rows.to_batches(3):
        table.append(batch)
    return table.scan().to_duckdb("ours", made)


def is_listable(text):
    return not any(value in text for value in UNLISTED)


def condition(rng, depth=0):
    name, kind = rng.choice([*COLUMNS.items(), *NESTED.items()])
    one, other = constant(rng, kind), constant(rng, kind)
    shapes = [f"{name} {op} {one}" for op in ("=", "!=", "<", "<=", ">", ">=")]
    if is_listable(one + other):
        shapes += [f"{name} {no}IN ({one}, {other})" for no in ("", "NOT ")]
    shapes += [f"{name} IS {no}NULL" for no in ("", "NOT ")]
    shapes += [f"{name} BETWEEN {one} AND {other}", f"{name} IS DISTINCT FROM {one}"]
    if depth > 1 or rng.random() < 0.6:
        return rng.choice(shapes)
    left, right = rng.choice(shapes), condition(rng, depth + 1)
    return f"{rng.choice(['', 'NOT '])}(({left}) {rng.choice(['AND', 'OR'])} ({right}))"


def assert_agree(connection, query):
    found, expected = (
        sorted(connection.execute(query.replace("@", name)).fetchall(), key=repr)
        for name in ("ours", "own")
    )
    assert found == expected, query


def test_random_conditions(connection):
    rng = random.Random(2)
    for _ in range(500):
        assert_agree(connection, f"SELECT id FROM @ WHERE {condition(rng)}")


@pytest.mark.parametrize("name", COLUMNS)
def test_values_joins_and_groups(connection, name):
    """A join's filter is made from the other side's values, while the query runs."""
    assert_agree(connection, f"SELECT {name}::TEXT, id FROM @")
    assert_agree(connection, f"SELECT sum(id) FROM @ GROUP BY {name}")
    listable = "".join(f" AND {name}::TEXT NOT LIKE '{value}%'" for value in UNLISTED)
    keys = f"FROM own WHERE id < 6{listable}"
    assert_agree(connection, f"SELECT a.id, b.id FROM @ a JOIN ({keys}) b USING ({name})")


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMPTZ"])
def test_the_ends_of_time(catalog, kind):
    ends = ["0001-01-01 00:00:00+00", "9999-12-31 23:59:59.999999+00", "infinity", "-infinity"]
    values = ["1970-01-01", *ends, "12000-01-01", "0044-03-15 (BC)"]
    made = duckdb.connect()
    made.execute("SET TimeZone = 'America/New_York'")
    cells = f"SELECT unnest(range(14)) AS id, unnest({values * 2}::{kind}[]) AS d"
    made.execute(f"CREATE TABLE own AS SELECT *, {{d: d}} AS s FROM ({cells})")
    rows = made.sql("FROM own").to_arrow_table()
    table = catalog.create_table("db.t", rows.schema)
    for batch in rows.to_batches(2):
        table.append(batch)
    table.scan().to_duckdb("ours", made)
    lists = [(one, other) for one in ends for other in values[:5] if one != other]
    lists += [("1970-01-01", "infinity"), tuple(values[5:])]
    tests = [f"IN {each}" for each in lists]
    tests += [f"{op} '{value}'" for value in values for op in ("=", "<", ">=")]
    for test in tests:
        assert_agree(made, f"SELECT id FROM @ WHERE d {test} AND id > 1")
        assert_agree(made, f"SELECT id FROM @ WHERE s.d {test} AND s.d IS NOT NULL")
    keys = "SELECT d FROM own WHERE id IN (0, 3, 4)"
    assert_agree(made, f"SELECT id FROM @ JOIN ({keys}) USING (d)")


@pytest.mark.parametrize(
    "test",
    [
        "d IN ('2026-01-01', '2026-01-05')",
        "m IN (1.5, 7.5)",
        "d < '2026-01-02' AND e IN ('infinity', '2026-01-01') AND e < '12000-01-01'",
    ],
)
def test_lists_skip_files(catalog, test):
    table = catalog.create_table("db.t", "d date, e date, m decimal(19,2)")
    for n in (1, 3):
        day = f"DATE '2026-01-0{n}'"
        table.append(duckdb.sql(f"SELECT {day} AS d, {day} AS e, {n}.5 AS m"))
    (task,) = table.scan("m > 3").plan_files()
    Path(task.file.file_path.removeprefix("file://")).unlink()
    found = table.scan().to_duckdb("t").sql(f"SELECT m FROM t WHERE {test}")
    assert found.fetchall() == [(1.5,)]


def test_columns_of_awkward_names(catalog):
    names = ["b", "B", "a.b", "_x", 'it\'s "so"']
    rows = pa.table({name: [n, n + 10] for n, name in enumerate(names)})
    table = catalog.create_table("db.t", rows.schema)
    table.append(rows)
    relation = table.scan().to_duckdb_relation()
    for n, name in enumerate(relation.columns):
        name = '"' + name.replace('"', '""') + '"'
        for test in (f"{name} = {n}", f"{name} < 9 AND {name} IN ({n}, 7, {n + 10})"):
            assert relation.filter(test).project(f"{name}, b").fetchall() == [(n, 0)]


def test_a_name_can_be_given_again(catalog):
    connection = duckdb.connect()
    for n, kind in enumerate(["long", "double", "double", "long"]):
        table = catalog.create_table(f"db.t{n}", f"x {kind}")
        table.append(pa.table({"x": [n]}))
        assert table.scan().to_duckdb("t", connection).sql("FROM t").fetchall() == [(n,)]


def test_rows_that_are_no_scan(catalog):
    table = catalog.create_table("db.t", "id long, x double")
    table.append(pa.table({"id": [1, 2], "x": [float("nan"), 1.0]}))
    for rows in (table.scan().plan_files()[0], table.scan().changes()):
        assert rows.to_duckdb("t").sql("SELECT id FROM t WHERE x > 5").fetchall() == [(1,)]
        assert rows.to_duckdb_relation().filter("x > 5").project("id").fetchall() == [(1,)]


def test_either_side_of_a_join_is_pruned(catalog):
    connection = duckdb.connect()
    for name, count in (("small", 3), ("large", 300)):
        table = catalog.create_table(f"db.{name}", "id long, part long", partition_spec="part")
        table.append(pa.table({"id": range(count), "part": [n % 3 for n in range(count)]}))
        (task,) = table.scan("part = 2").plan_files()
        Path(task.file.file_path.removeprefix("file://")).unlink()
        table.scan().to_duckdb(name, connection)
    query = "SELECT id FROM small JOIN large USING (id) WHERE small.part < 2 AND large.part = 1"
    assert connection.sql(query).fetchall() == [(1,)]
    with pytest.raises(Exception, match="No such file|does not exist"):
        connection.sql("FROM small").fetchall()


@pytest.mark.skipif(IS_OLD, reason="DuckDB 1 takes no row count")
def test_duckdb_knows_the_row_count_but_does_not_rely_on_it(catalog):
    table = catalog.create_table("db.t", "id long")
    table.append(pa.table({"id": range(777)}))
    table.row_delta(deletes=pa.table({"id": [5]}), join_cols=["id"])
    for scan in (table.scan(), table.scan("id >= 0")):
        relation = scan.to_duckdb_relation()
        assert "777 rows" in relation.explain()
        assert relation.count("*").fetchall() == [(776,)]

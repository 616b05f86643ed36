"""Polars and DuckDB give the rows that they would of the same data in memory, and skip files."""

import datetime as dt
import math
import random
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from values import assert_same_rows

from bergy.catalog import load_catalog

VALUES = {
    "n": ([-(2**53) - 1, 0, 3, 2**53 + 1], pa.int64()),
    "x": ([-0.0, 0.1, 2.5, math.inf, math.nan], pa.float64()),
    "f": ([0.1, 2.5, math.nan], pa.float32()),
    "s": (["", "a", "ab", "é"], pa.string()),
    "b": ([False, True], pa.bool_()),
    "d": ([dt.date(1969, 12, 31), dt.date(2026, 1, 1)], pa.date32()),
    "t": ([dt.datetime(1969, 12, 31, 23), dt.datetime(2026, 1, 1, 0, 0, 0, 1)], pa.timestamp("us")),
    "m": ([Decimal("-0.01"), Decimal("1.50")], pa.decimal128(9, 2)),
}
OPERATORS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


@pytest.fixture(scope="module")
def scan():
    """Of a file for each two rows, so that bounds decide often."""
    rng = random.Random(1)
    rows = pa.table(
        {
            name: pa.array([rng.choice([*values, None]) for _ in range(60)], kind)
            for name, (values, kind) in VALUES.items()
        }
    )
    catalog = load_catalog("m", type="memory")
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", rows.schema)
    for batch in rows.to_batches(2):
        table.append(batch)
    return table.scan()


def in_sql(value, name):
    kinds = {
        "n": "BIGINT",
        "x": "DOUBLE",
        "f": "FLOAT",
        "s": "TEXT",
        "b": "BOOL",
        "d": "DATE",
        "t": "TIMESTAMP",
        "m": "DECIMAL(9,2)",
    }
    return f"'{value}'::{kinds[name]}"


def predicate(rng, depth=0):
    """The same condition for Polars and in SQL."""
    name = rng.choice(list(VALUES))
    column = pl.col(name)
    one, other = rng.choices(VALUES[name][0], k=2)
    shape = rng.randrange(9 if depth < 3 else 6)
    if shape < 3:
        operator = rng.choice(list(OPERATORS))
        return getattr(column, OPERATORS[operator])(one), f"{name} {operator} {in_sql(one, name)}"
    if shape == 3:
        return column.is_null(), f"{name} IS NULL"
    if shape == 4:
        members = pl.Series(pa.array([one, other], VALUES[name][1])).implode()
        return column.is_in(members), f"{name} IN ({in_sql(one, name)}, {in_sql(other, name)})"
    if shape == 5:
        return rng.choice(
            [
                (pl.col("s").str.starts_with("a"), "s LIKE 'a%'"),
                (pl.col("n") % 2 == 0, "n % 2 = 0"),
                (pl.col("n").is_between(0, 3, "left"), "n BETWEEN 0 AND 2"),
                (pl.col("n") > 2.5, "n > 2.5"),
                (pl.col("b"), "b"),
            ]
        )
    (left, left_sql), (right, right_sql) = predicate(rng, depth + 1), predicate(rng, depth + 1)
    return [
        (~left, f"NOT ({left_sql})"),
        (left & right, f"({left_sql}) AND ({right_sql})"),
        (left | right, f"({left_sql}) OR ({right_sql})"),
    ][shape - 6]


def test_polars_agrees_with_itself(scan):
    rng, lazy, whole = random.Random(2), scan.to_lazy_polars(), scan.to_polars()
    for _ in range(300):
        condition, columns = predicate(rng)[0], rng.sample(list(VALUES), 2)
        found = lazy.filter(condition).select(columns).collect()
        assert_same_rows(
            found.to_arrow(), whole.filter(condition).select(columns).to_arrow(), condition, True
        )


def test_duckdb_agrees_with_its_own_table(scan):
    rng, connection = random.Random(3), scan.to_duckdb("ours")
    connection.from_arrow(scan.to_arrow()).create("own")
    for _ in range(300):
        condition, columns = predicate(rng)[1], ", ".join(rng.sample(list(VALUES), 2))
        found, expected = (
            connection.sql(f"SELECT {columns} FROM {name} WHERE {condition}").to_arrow_table()
            for name in ("ours", "own")
        )
        assert_same_rows(found, expected, condition)


@pytest.mark.parametrize("limit", [None, 7])
def test_limits_and_filters_keep_their_order(scan, limit):
    scan = scan.update(limit=limit)
    for query in (
        lambda frame: frame.head(9).filter(pl.col("n") > 0),
        lambda frame: frame.filter(pl.col("n") > 0).head(3),
        lambda frame: frame.head(5).select("s"),
        lambda frame: frame.select(pl.len()),
    ):
        expected = query(scan.to_polars().lazy()).collect().to_arrow()
        assert_same_rows(query(scan.to_lazy_polars()).collect().to_arrow(), expected, ordered=True)
    relation = scan.to_duckdb_relation()
    assert relation.count("*").fetchall() == relation.count("*").fetchall() == [(limit or 60,)]


@pytest.fixture
def holed(catalog):
    """A table whose file of ids from 10 is gone, so that reading it fails."""
    table = catalog.create_table("db.t", "id long, s string, at date")
    for first in (0, 10):
        table.append(
            pa.table(
                {
                    "id": [first, first + 1],
                    "s": [f"{first}"] * 2,
                    "at": [dt.date(2026, 1, 1 + first)] * 2,
                }
            )
        )
    Path(table.scan("id = 10").plan_files()[0].file.file_path.removeprefix("file://")).unlink()
    return table


def test_polars_pushes_its_predicate(holed):
    for condition in (
        pl.col("id") < 5,
        pl.col("s").is_in(["0", "7"]),
        ~(pl.col("at") > dt.date(2026, 1, 2)) & (pl.col("id") % 7 < 2),
    ):
        assert holed.to_polars().filter(condition).collect()["id"].to_list() == [0, 1]
    with pytest.raises(Exception, match="No such file|does not exist"):
        holed.to_polars().collect()


def test_scan_iceberg_says_what_to_call(holed):
    with pytest.raises(TypeError, match=r"call table.to_polars\(\)"):
        pl.scan_iceberg(holed)
    assert str(holed) == repr(holed)


def test_duckdb_pushes_its_predicate(holed):
    connection = holed.scan().to_duckdb("t", duckdb.connect())
    for condition in ("id < 5", "s = '0'", "\"at\" < DATE '2026-01-02' AND id % 7 < 2"):
        assert connection.sql(f"SELECT id FROM t WHERE {condition}").fetchall() == [(0,), (1,)]
    with pytest.raises(Exception, match="No such file|does not exist"):
        connection.sql("SELECT * FROM t").fetchall()


def test_only_the_chosen_columns_are_read(catalog):
    """The other column cannot be read: it is required, and its file has a null."""
    table = catalog.create_table("db.t", "id long, bad long")
    table.append(pa.table({"id": [1, 2], "bad": [1, None]}))
    table.update_schema(allow_incompatible_changes=True).update_column(
        "bad", required=True
    ).commit()
    with pytest.raises(ValueError, match="holds a null"):
        table.scan().to_arrow()
    assert table.to_polars().select("id").collect()["id"].to_list() == [1, 2]
    assert table.scan().to_duckdb_relation().sum("id").fetchall() == [(3,)]
    assert table.scan().to_dask()["id"].sum().compute() == 3

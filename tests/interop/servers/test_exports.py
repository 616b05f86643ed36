"""The exports of Spark, PostgreSQL and MariaDB give the same rows, or name the flag they need."""

import random
import runpy
from contextlib import closing
from pathlib import Path

import psycopg2
import pymysql
import pytest

from bergy.files import read_files
from servers.kit import catalogs
from servers.kit.process import HOST

EXPORTS = runpy.run_path(str(Path(__file__).parents[2] / "python/exports.py"))
SCHEMA = EXPORTS["SCHEMA"]
COLUMNS = ", ".join(f"{name} {kind}" for name, kind in SCHEMA.items())
SQL_COLUMNS = "id bigint, amount double precision, day date, note text, code text"
INSERT = "INSERT INTO export VALUES (%s, %s, %s, %s, %s)"
LOGIN = {"host": HOST, "user": "tester", "password": catalogs.PASSWORD}
RFC = {"quote": '"', "escape": "none"}
SPARK = {"quote": '"', "escape": "\\"}
DUMP = {"quote": "none", "escape": "\\"}
BARE = {"no-header": True}
COMMAS = "FIELDS TERMINATED BY ','"


def tables(count):
    return [EXPORTS["random_table"](random.Random(seed)) for seed in range(count)]


def check(path, rows, truth, **given):
    for schema in (None, COLUMNS):

        def load(flags, schema=schema):
            options = {name.replace("-", "_"): value for name, value in flags.items()}
            return read_files(path, schema=schema, **given | options).to_arrow()

        table, flags = EXPORTS["follow_refusals"](load, truth)
        found = table.rename_columns(list(SCHEMA)).sort_by("id").to_pylist()
        assert found == rows, (path, flags)


@pytest.mark.parametrize(
    ("options", "truth"),
    [
        ({}, SPARK | BARE),
        ({"header": True}, SPARK),
        ({"header": True, "sep": "\t", "compression": "gzip"}, SPARK),
        ({"header": True, "escape": '"'}, RFC),
    ],
    ids=["default", "header", "tabs", "rfc"],
)
def test_spark_csv(spark_session, tmp_path, options, truth):
    """One job writes each table to a folder of its own."""
    rows = [(seed, *row.values()) for seed, table in enumerate(tables(60)) for row in table]
    frame = spark_session.createDataFrame(rows, f"seed int, {COLUMNS}")
    frame.coalesce(1).write.partitionBy("seed").csv(str(tmp_path / "out"), **options)
    for seed, table in enumerate(tables(60)):
        check((tmp_path / f"out/seed={seed}").rename(tmp_path / str(seed)), table, truth)


@pytest.mark.parametrize("kind", ["parquet", "json", "csv"])
def test_spark_partitioned_folder(spark_session, tmp_path, kind):
    rows = [
        {"id": 1, "city": "São Paulo/SP", "year": 2024},
        {"id": 2, "city": "a=b%20: c", "year": None},
        {"id": 3, "city": None, "year": 2025},
    ]
    frame = spark_session.createDataFrame(rows, "id long, city string, year long")
    frame.write.format(kind).option("header", True).partitionBy("city", "year").save(
        str(tmp_path / "out")
    )
    assert read_files(tmp_path / "out").to_arrow().sort_by("id").to_pylist() == rows


@pytest.mark.parametrize(
    ("options", "truth"),
    [
        ("FORMAT text", DUMP | BARE),
        ("FORMAT csv", RFC | BARE),
        ("FORMAT csv, HEADER", RFC),
        ("FORMAT csv, HEADER, DELIMITER E'\\t'", RFC),
        ("FORMAT csv, HEADER, FORCE_QUOTE *, ESCAPE '\\'", SPARK),
    ],
    ids=["text", "csv", "header", "tabs", "escapes"],
)
def test_postgres_copy(start, tmp_path, options, truth):
    port = start(catalogs.postgres)
    with closing(psycopg2.connect(port=port, dbname="postgres", **LOGIN)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE export ({SQL_COLUMNS})")
        for seed, rows in enumerate(tables(200)):
            cursor.execute("DELETE FROM export")
            cursor.executemany(INSERT, [tuple(row.values()) for row in rows])
            with (path := tmp_path / f"{seed}.txt").open("wb") as file:
                cursor.copy_expert(f"COPY export TO STDOUT ({options})", file)
            check(path, rows, truth)


@pytest.mark.parametrize(
    ("fields", "truth"),
    [
        ("", DUMP | BARE),
        (COMMAS, DUMP | BARE),
        ("FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"'", SPARK | BARE),
    ],
    ids=["default", "commas", "enclosed"],
)
def test_mariadb_outfile(start, tmp_path, fields, truth):
    port = start(catalogs.mariadb)
    with closing(pymysql.connect(port=port, database="lake", **LOGIN)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE export ({SQL_COLUMNS}) CHARACTER SET utf8mb4")
        for seed, rows in enumerate(tables(200)):
            cursor.execute("DELETE FROM export")
            cursor.executemany(INSERT, [tuple(row.values()) for row in rows])
            path = tmp_path / f"{seed}.txt"
            cursor.execute(f"SELECT * FROM export INTO OUTFILE '{path}' {fields}")
            # Between commas, a value such as "a" is byte for byte what others write for a.
            check(path, rows, truth, quote="none" if fields == COMMAS else None)

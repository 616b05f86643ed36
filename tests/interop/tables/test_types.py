"""Every type and transform, in both directions."""

import math
from datetime import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from model import assert_same, orders
from tables.case import versions
from tables.columns import COLUMNS, FLAT, SPECS, load_columns, sql, text


def copy_in_spark(t):
    """Spark writes every row again, under other ids."""
    others = ", ".join(name for name in t.rows[0] if name != "id")
    t.spark.run(f"INSERT INTO {t} SELECT id + 10, {others} FROM {t}")
    t.rows += [{**row, "id": row["id"] + 10} for row in t.rows]


def check_lookups(t, names):
    """Each side finds values by pruning with what the other recorded."""
    lookups = [(name, t.rows[i][name]) for n, name in enumerate(names) for i in (n % 2, n % 2 + 2)]
    lookups = [(name, v) for name, v in lookups if not isinstance(v, float) or math.isfinite(v)]
    expected, queries = [], []
    for n, (name, value) in enumerate(lookups):
        ids = [{"id": row["id"]} for row in t.rows if row[name] == value]
        where = f"{name} = {text(value)}"
        assert_same(t.bergy.query("scan", t, "--select", "id", "--where", where), ids, where)
        # Java compares UUIDs as signed, so it skips what holds both signs, its own files too.
        if name == "u":
            continue
        queries.append(f"SELECT {n} AS n, id FROM {t} WHERE {name} = {sql(value)}")
        expected += [{"n": n, **row} for row in ids]
    assert_same(t.spark.query(" UNION ALL ".join(queries)), expected)


def check_every_type(t):
    t.check(["bergy", "spark", "go"])
    # PyIceberg reads a null list of structs as an empty one.
    t.check(["pyiceberg"], rows=[{**row, "ls": row["ls"] or []} for row in t.rows])


def test_every_type(t):
    load_columns(t, COLUMNS, "--sort-by", "s desc, i")
    check_every_type(t)
    copy_in_spark(t)
    t.check(["bergy"])
    check_lookups(t, [name for name, *_ in FLAT])


@versions(2)
@pytest.mark.parametrize("codec", ["uncompressed", "snappy", "gzip", "lz4"])
def test_codecs(t, codec):
    load_columns(t, COLUMNS, properties={"write.parquet.compression-codec": codec})
    check_every_type(t)
    copy_in_spark(t)
    t.check(["bergy"])


@versions(2)
def test_every_type_in_avro_files_of_spark(t):
    load_columns(t, COLUMNS)
    t.bergy.run("properties", "set", t, "write.format.default=avro")
    copy_in_spark(t)
    t.check(["bergy"])


@pytest.mark.parametrize("spec", SPECS)
def test_partitioned_by(t, spec):
    names, fields = zip(*SPECS[spec], strict=True)
    columns = [column for column in FLAT if column[0] in names]
    load_columns(t, columns, "--partition-by", ", ".join(fields))
    t.check()
    copy_in_spark(t)
    t.check(["bergy"])
    # Each file of Spark's shares its partition with one of ours.
    counts = t.spark.query(f"SELECT file_count, record_count FROM {t}.partitions")
    assert {row["file_count"] for row in counts} == {2}
    check_lookups(t, names)


@versions(2)
def test_partitioned_by_fixed_bytes(t):
    """Java 1.12 puts a length before such a value, against Avro's spec, so it cannot read ours."""
    columns = [column for column in FLAT if column[0] == "fx"]
    t.peers.go.append(t.name, load_columns(t, columns, "--partition-by", "fx"))
    t.rows *= 2
    t.check(["bergy", "pyiceberg", "go"])
    t.spark.run(f"INSERT INTO {t} VALUES (10, X'616263'), (11, NULL)")
    found = t.bergy.query("scan", t, "--where", "fx = X'616263'")
    assert_same(found, [{"id": i, "fx": b"abc"} for i in (2, 2, 10)])


def test_sorted_pages_and_bloom_filters(t):
    """Files of many row groups and pages, from which each side skips by the other's statistics."""
    properties = {
        "write.parquet.row-group-size-bytes": 20000,
        "write.parquet.page-row-limit": 200,
        "write.parquet.bloom-filter-enabled.column.note": "true",
    }
    t.create("--sort-by", "region desc nulls first, id", properties=properties)
    t.append(orders(i * 7 % 6000 for i in range(6000)))
    (task,) = t.peers.pyiceberg.load(t.name).scan().plan_files()
    file = pq.ParquetFile(task.file.file_path.removeprefix("file://"))
    assert file.num_row_groups > 1
    assert file.read()["id"].to_pylist() == [
        i for first in (2, 1, 0) for i in range(first, 6000, 3)
    ]
    t.spark.run(f"INSERT INTO {t} SELECT id + 6000, region, note || '!' FROM {t}")
    t.rows += [{**row, "id": row["id"] + 6000, "note": row["note"] + "!"} for row in t.rows]
    where = "id BETWEEN 5990 AND 6010 OR note IN ('first 3001', 'first 4000!')"
    expected = [row for row in t.rows if 5990 <= row["id"] <= 6010 or row["id"] in (3001, 10000)]
    assert_same(t.spark.query(f"SELECT * FROM {t} WHERE {where}"), expected)
    assert_same(t.bergy.query("scan", t, "--where", where), expected)


def check_in_java(t, name, expected):
    """For the types that Spark lacks: the Java library's own reader, and its values as text."""
    records = t.spark.iceberg.data.IcebergGenerics.read(t.spark.java_table(t)).build()
    cells = {record.getField("id"): record.getField(name) for record in records.iterator()}
    assert [cells[i] and cells[i].toString() for i in sorted(cells)] == [*expected, None]


def test_time(t):
    times = [time(0), time(23, 59, 59, 999999), time(12, 30, 1), time(0, 0, 0, 1)]
    load_columns(t, [("tm", "time", pa.time64("us"), times)], "--partition-by", "bucket(7, tm), tm")
    t.check(["bergy", "pyiceberg", "go"])
    check_in_java(t, "tm", ["00:00", "23:59:59.999999", "12:30:01", "00:00:00.000001"])


@versions(3)
@pytest.mark.parametrize("zone", ["", "Z"])
def test_nanoseconds(t, zone):
    kind = "timestamptz_ns" if zone else "timestamp_ns"
    column = ("ns", kind, pa.timestamp("ns", "UTC" if zone else None), [-1, 1, 10**18 + 1, 1001])
    rows = load_columns(t, [column], "--partition-by", "hour(ns), bucket(7, ns)")
    t.check(["bergy", "pyiceberg", "go"])
    texts = ["1969-12-31T23:59:59.999999999", "1970-01-01T00:00:00.000000001"]
    texts += ["2001-09-09T01:46:40.000000001", "1970-01-01T00:00:00.000001001"]
    check_in_java(t, "ns", [moment + zone for moment in texts])
    t.peers.go.append(t.name, rows)
    t.rows *= 2
    t.check(["bergy"])


@versions(3)
def test_unknown(t):
    t.create(columns="id long not null, nothing unknown, note string")
    t.append([{"id": i, "nothing": None, "note": "a"} for i in range(3)])
    t.exchange()

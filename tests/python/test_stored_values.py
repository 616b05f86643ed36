"""What an append stores for awkward values, read back by fastavro and PyIceberg."""

import datetime as dt
import math
import struct
from decimal import Decimal

import forge
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from values import append, assert_same_rows, properties, scan


def load(bergy, values, *flags, kind=None, **options):
    return append(bergy, "db.t", pa.table({"x": pa.array(values, kind)}), *flags, **options)


def partitions(bergy):
    return [tuple(file["partition"].values()) for file in forge.files(bergy)]


def bounds(file):
    return [forge.by_id(file[side]).get(1) for side in ("lower_bounds", "upper_bounds")]


LAST_OF_1969 = pa.array([-1], pa.timestamp("us"))
PARTS = pa.struct({"metadata": pa.binary(), "value": pa.binary()})
CENT = pa.array([Decimal("-0.01")], pa.decimal128(9, 2))


@pytest.mark.parametrize(
    ("term", "column", "stored"),
    [
        *((f"{unit}(x)", LAST_OF_1969, -1) for unit in ("year", "month", "day", "hour")),
        ("day(x)", pa.array([dt.datetime.fromisoformat("2024-01-01T01:00+02:00")]), 19722),
        ("day(x)", pa.array([1700000000000], pa.timestamp("ms")), 19675),
        ("bucket(2147483647, x)", pa.array([34], pa.int32()), 2017239379),
        ("bucket(16, x)", pa.array([Decimal("14.20")]), 3),
        ("bucket(16, x)", pa.array([Decimal("-1.28")]), 13),
        ("bucket(16, x)", pa.array(["é"]), 7),
        ("truncate(10, x)", pa.array([-1]), -10),
        ("truncate(50, x)", CENT, b"\xff\xff\xff\xce"),
        ("truncate(2, x)", pa.array(["héllo"]), "hé"),
        ("truncate(2, x)", pa.array(["héllo".encode()]), b"h\xc3"),
        ("x", CENT, b"\xff\xff\xff\xff"),
        ("x", pa.array([0.1]), 0.1),
    ],
)
def test_partition_values(bergy, monkeypatch, term, column, stored):
    monkeypatch.setenv("TZ", "XYZ-13")
    load(bergy, column, "--partition-by", term)
    assert partitions(bergy) == [(stored,)]


def test_a_truncation_below_the_smallest_integer_is_refused(bergy):
    done = load(bergy, [-(2**63)], "--partition-by", "truncate(10, x)", status=1)
    assert "-9223372036854775808 does not fit" in done.stderr


@pytest.mark.parametrize(
    ("values", "count"),
    [([None, "null", "", "null"], 3), ([math.nan, -math.nan, 0.0, -0.0], 3), ([False, None], 2)],
)
def test_partitions_go_by_value_and_not_by_text(bergy, values, count):
    load(bergy, values, "--partition-by", "x")
    assert len(partitions(bergy)) == count
    assert_same_rows(scan(bergy, "db.t"), [(value,) for value in values])


@pytest.mark.parametrize(
    ("values", "lower", "upper"),
    [
        ([0.0, -0.0, math.nan], struct.pack("<d", -0.0), struct.pack("<d", 0.0)),
        (["abcz"], b"abc", b"abd"),
        (["ab\ud7ffz"], "ab\ud7ff".encode(), "ab\ue000".encode()),
        (["a\U0010ffff\U0010ffffz"], "a\U0010ffff\U0010ffff".encode(), b"b"),
        ([b"\xff" * 4], b"\xff" * 3, None),
        (["", "z", "é"], b"", "é".encode()),
        ([Decimal("-1.28"), Decimal("1.28")], b"\x80", b"\x00\x80"),
    ],
)
def test_bounds(bergy, values, lower, upper):
    load(bergy, values, *properties({"write.metadata.metrics.default": "truncate(3)"}))
    assert bounds(*forge.files(bergy)) == [lower, upper]


def test_summaries_are_whole_and_count_nulls(bergy):
    load(bergy, [None, "x" * 20], "--partition-by", "x")
    [summary] = forge.manifests(bergy)[0]["partitions"]
    assert summary["contains_null"]
    assert summary["lower_bound"] == summary["upper_bound"] == b"x" * 20


def test_names_that_avro_forbids(bergy):
    rows = pa.table({"a.b": [1], "my col": [2], "1st": [3]})
    append(bergy, "db.t", rows, "--partition-by", '"a.b", "my col", "1st"')
    assert forge.files(bergy)[0]["partition"] == {"a_x2Eb": 1, "my_x20col": 2, "_1st": 3}
    table = bergy.pyiceberg().load_table("db.t")
    assert [field.name for field in table.spec().fields] == rows.column_names
    assert table.scan().to_arrow().to_pylist() == rows.to_pylist()
    table.append(rows)
    assert bergy.rows("db.t", "--where", '"a.b" = 1 AND "my col" = 2') == rows.to_pylist() * 2


def test_a_variant_may_come_as_its_two_parts(bergy):
    flags = ["--schema", "x variant"]
    for value in (None, b"\x0c"):
        done = load(
            bergy, [None, {"metadata": b"\1\0\0", "value": value}], *flags, kind=PARTS, status=1
        )
        assert "row 2: column 'x'" in done.stderr
    load(bergy, [None, {"metadata": b"\1\0\0", "value": b"\x0c\7"}], *flags)
    assert bergy.rows("db.t") == [{"x": None}, {"x": 7}]


def test_literals_are_exact(bergy):
    big = 9007199254740993
    instants = pa.array([123456700, 123456000], pa.timestamp("ns"))
    rows = pa.table({"i": pa.array([2, None], pa.int32()), "l": [big, big - 1], "t": instants})
    append(bergy, "db.t", rows, "--format-version", 3)
    for where in ("i < 2147483648", f"l = {big}", "t = '1970-01-01T00:00:00.1234567'"):
        assert bergy.rows("db.t", "--select", "l", "--where", where) == [{"l": big}]
    assert bergy.count("db.t", "--where", "i IN (1, 4294967298)") == 0
    assert "IS NULL" in bergy.fails("scan", "db.t", "--where", "i = NULL", status=None)


def test_nanoseconds_are_refused_or_floored_on_request(bergy):
    column = pa.array([-1], pa.timestamp("ns"))
    assert "column 'x'" in load(bergy, column, status=1).stderr
    load(bergy, column, "--truncate-timestamps", "--partition-by", "day(x)")
    assert scan(bergy, "db.t")["x"].cast(pa.int64()).to_pylist() == [-1]
    assert partitions(bergy) == [(-1,)]


def test_small_and_unsigned_integers_are_stored_plain(bergy):
    kinds = {"a": pa.uint8(), "b": pa.int16(), "c": pa.uint32()}
    rows = pa.table({"a": [255], "b": [-1], "c": [2**32 - 1]}, pa.schema(kinds))
    append(bergy, "db.t", rows)
    stored = pq.ParquetFile(forge.local(forge.files(bergy)[0]["file_path"])).read()
    assert stored.schema.types == [pa.int32(), pa.int32(), pa.int64()]
    assert_same_rows(stored, rows)
    append(bergy, "db.t", pa.table({"a": pa.nulls(1), "c": pa.array([2**63 - 1], pa.uint64())}))
    assert bergy.rows("db.t", "--where", "a IS NULL") == [{"a": None, "b": None, "c": 2**63 - 1}]
    done = append(bergy, "db.t", pa.table({"c": pa.array([2**63], pa.uint64())}), status=1)
    assert str(2**63) in done.stderr

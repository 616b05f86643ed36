"""ORC that Java wrote: Iceberg's tables, and the plain files of Spark and Hive."""

import json
import shutil
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from uuid import uuid4

import pytest
from model import assert_same, orders, rows_of, without
from py4j.java_gateway import get_field, set_field
from tables.case import MERGE, Case, modes, versions
from tables.columns import COLUMNS, FLAT, load_columns, sql, text

ORC = {"write.format.default": "orc", **modes(MERGE)}


def formats(t, files="files"):
    return {row["file_format"] for row in t.spark.query(f"SELECT file_format FROM {t}.{files}")}


def create_from(t, rows, properties=None):
    writer = rows.writeTo(t.name).using("iceberg")
    for key, value in (ORC | (properties or {})).items():
        writer = writer.tableProperty(key, str(value))
    writer.create()


def answers(rows, filters):
    """The rows, with a column for each filter. Spark tests every row, and so skips none wrongly."""
    return rows.selectExpr("*", *(f"{where} AS f{n}" for n, where in enumerate(filters))).toArrow()


def check_filters(t, expected, filters):
    for n, where in enumerate(filters):
        ids = expected["id"].filter(expected[f"f{n}"]).to_pylist()
        found = t.bergy.query("scan", t, "--select", "id", "--where", where)
        assert sorted(row["id"] for row in found) == sorted(ids), where


def write_in_java(t, rows, key=None):
    """Commits a data file of an unpartitioned table, or equality deletes on the columns `key`."""
    iceberg, table = t.spark.iceberg, t.spark.java_table(t)
    schema = table.schema().select(key) if key else table.schema()
    builder = iceberg.data.GenericFileWriterFactory.Builder(table)
    if key:
        gateway = t.spark.session.sparkContext._gateway
        ids = gateway.new_array(gateway.jvm.int, len(key))
        for n, name in enumerate(key):
            ids[n] = schema.findField(name).fieldId()
        builder.equalityFieldIds(ids).equalityDeleteRowSchema(schema)
    output = table.io().newOutputFile(f"{table.location()}/data/{uuid4()}.orc")
    make = builder.build().newEqualityDeleteWriter if key else builder.build().newDataWriter
    writer = make(
        iceberg.encryption.EncryptedFiles.plainAsEncryptedOutput(output), table.spec(), None
    )
    for row in rows:
        record = iceberg.data.GenericRecord.create(schema)
        for name, value in row.items():
            record.setField(name, value)
        writer.write(record)
    writer.close()
    if key:
        table.newRowDelta().addDeletes(writer.toDeleteFile()).commit()
    else:
        table.newAppend().appendFile(writer.toDataFile()).commit()


@versions(1, 3)
def test_every_type_in_orc(t):
    """Spark copies our rows into ORC, where the last second before 1970 becomes the first after."""
    load_columns(t, COLUMNS, properties=ORC)
    others = ", ".join(name for name, *_ in COLUMNS)
    t.spark.run(f"INSERT INTO {t} SELECT id + 10, {others} FROM {t}")
    assert formats(t) == {"PARQUET", "ORC"}
    late = datetime(1970, 1, 1, 0, 0, 0, 999999)
    copies = [{**row, "id": row["id"] + 10} for row in t.rows]
    copies[0] |= {"ts": late, "tz": late.replace(tzinfo=copies[0]["tz"].tzinfo)}
    t.rows += copies
    t.check(["bergy", "spark"])
    cells = [(name, values[i]) for name, _, _, values in FLAT for i in (1, 3)]
    cells = [(name, value) for name, value in cells if name not in ("f", "d") or abs(value) < 2]
    expected = answers(t.spark.session.table(t.name), [f"{n} = {sql(v)}" for n, v in cells])
    check_filters(t, expected, [f"{name} = {text(value)}" for name, value in cells])
    t.bergy.run("verify", t, "--deep")
    t.bergy.run("compact", "run", t)
    assert formats(t) == {"PARQUET"}
    t.check(["bergy", "spark"])


@versions(3)
def test_types_that_spark_lacks(t):
    columns = "id int, tm time, ns timestamp_ns, nz timestamptz_ns, nothing unknown"
    t.create(columns=columns, properties=ORC)
    java = t.spark.session._jvm.java.time
    moments = ["2001-09-09T01:46:40.000000001", "1969-12-31T23:59:58.999999999"]
    rows = [
        {
            "id": n,
            "tm": java.LocalTime.parse("23:59:59.999999"),
            "ns": java.LocalDateTime.parse(moment),
            "nz": java.OffsetDateTime.parse(f"{moment}Z"),
        }
        for n, moment in enumerate(moments)
    ]
    write_in_java(t, rows)
    assert next(t.folder().glob("data/*.orc")).read_bytes().startswith(b"ORC")
    t.rows = [
        {"id": n, "tm": time.max, "ns": nanos, "nz": nanos, "nothing": None}
        for n, nanos in enumerate([10**18 + 1, -(10**9) - 1])
    ]
    t.check(["bergy"])
    for moment, row in zip(moments, t.rows, strict=True):
        assert_same(t.bergy.query("scan", t, "--where", f"ns = '{moment}'"), [row])


@versions(3)
def test_variants(t):
    t.create(columns="id int, v variant", properties=ORC)
    variants = t.spark.iceberg.variants
    metadata = variants.Variants.emptyMetadata()
    cells = [variants.Variant.of(metadata, variants.Variants.of(value)) for value in ("é", True)]
    # Java finishes the file, but then cannot make its metrics.
    with pytest.raises(Exception, match="Variant is not supported"):
        write_in_java(t, [{"id": n, "v": cell} for n, cell in enumerate([None, *cells])])
    t.bergy.run("add-files", t, f"{t.spark.java_table(t).location()}/data")
    expected = [{"id": n, "v": value} for n, value in enumerate([None, "é", True])]
    lines = t.bergy.run("scan", t, "--format", "jsonl").splitlines()
    assert list(map(json.loads, lines)) == expected
    t.bergy.run("compact", "run", t)
    found = t.spark.query(f"SELECT id, to_json(v) AS v FROM {t}")
    assert_same([{**row, "v": json.loads(row["v"] or "null")} for row in found], expected)


@versions(2, 3)
def test_deletes_and_then_our_changes(t):
    t.create_in_spark(properties=ORC | {"write.delete.granularity": "partition"})
    t.insert_in_spark(orders(range(9)))
    t.insert_in_spark(orders(range(9, 18)))
    t.delete_in_spark(0, 4, 9)
    write_in_java(
        t,
        [{"region": row["region"], "note": row["note"]} for row in orders([5, 10])],
        ["region", "note"],
    )
    t.rows = without(t.rows, [5, 10])
    assert formats(t, "delete_files") == ({"ORC"} if t.version == 2 else {"ORC", "PUFFIN"})
    t.check(["bergy", "spark"])
    t.bergy.run("verify", t, "--deep")

    copy = Case(t.peers, f"{t}_copy", t.version)
    t.bergy.run("copy", t, copy)
    t.bergy.run("verify", copy, "--deep")
    copy.check(["bergy", "spark"], rows=t.rows)

    t.delete(1, 11)
    t.append(orders([20]))
    t.check(["bergy", "spark"])
    t.bergy.run("maintain", t, "--yes")
    t.check(["bergy", "spark"])
    t.bergy.run("compact", "run", t)
    assert formats(t) == {"PARQUET"}
    t.bergy.run("verify", t, "--deep")
    t.exchange(["spark"])


@versions(2)
def test_a_moved_table_with_position_deletes(t, tmp_path):
    t.create_in_spark("PARTITIONED BY (region)", properties=ORC)
    t.insert_in_spark(orders(range(9)))
    t.delete_in_spark(0, 3, 4)
    assert formats(t) == {"ORC"}
    name = Path(t.peers.pyiceberg.load(t.name).metadata_location).name
    shutil.move(t.folder(), tmp_path / "moved")
    moved = Case(t.peers, f"{t}_there", t.version)
    t.bergy.run("register", moved, tmp_path / "moved/metadata" / name)
    t.bergy.run("relocate", moved)
    t.bergy.run("verify", moved, "--deep")
    assert formats(moved, "delete_files") == {"PARQUET"}
    moved.check(["bergy", "spark"], rows=t.rows)


@versions(3)
def test_evolved_schema_and_lineage(t):
    columns = "id int, a float, d decimal(5,2), s struct<x: int, y: string>, old string, p string"
    t.create_in_spark("PARTITIONED BY (p)", columns, ORC)
    t.spark.run(
        f"INSERT INTO {t} SELECT id, id / 4, id / 8,"
        " if(id = 2, NULL, named_struct('x', id, 'y', 'y')), 'gone', string(id % 2) FROM range(6)"
    )
    for change in (
        "RENAME COLUMN a TO b",
        "RENAME COLUMN s.x TO z",
        "ALTER COLUMN d FIRST",
        "ALTER COLUMN s.y FIRST",
        "ALTER COLUMN id TYPE bigint",
        "ALTER COLUMN b TYPE double",
        "ALTER COLUMN d TYPE decimal(30,2)",
        "DROP COLUMN old",
        "ADD COLUMNS (old int, s.x string)",
    ):
        t.spark.run(f"ALTER TABLE {t} {change}")
    t.spark.run(f"UPDATE {t} SET old = 7 WHERE id IN (1, 2)")
    t.spark.run(f"INSERT INTO {t} (id, p) VALUES (10, '0')")
    everything = "id, b, d, s, old, p, _row_id, _last_updated_sequence_number"
    placed = t.spark.run(f"SELECT {everything}, _file, _pos FROM {t}")
    found = t.bergy.query("scan", t, "--select", f"{everything}, _file, _pos")
    assert_same(found, rows_of(placed.toArrow()))
    filters = ["b > 0.5", "d = 0.5", "s.z <= 3", "old IS NULL", "s.x IS NULL", "_row_id > 2"]
    check_filters(t, answers(placed, filters), filters)
    before = t.spark.query(f"SELECT {everything} FROM {t}")
    t.bergy.run("alter", t, "add-column", "added", "string", "--default", "new")
    expected = [{**row, "added": "new"} for row in before]
    assert_same(t.bergy.query("scan", t, "--select", f"{everything}, added"), expected)
    t.bergy.run("compact", "run", t)
    assert_same(t.spark.query(f"SELECT {everything}, added FROM {t}"), expected)


# Columns that rise with the id, so that statistics tell row groups apart, and nulls in stretches.
MANY = """
    SELECT id, tinyint(id DIV 200 - 100) AS tiny, id BETWEEN 12000 AND 21000 AS flag,
      if(id % 7 = 0 OR id BETWEEN 9000 AND 21000, NULL,
         id * 3 + if(id % 97 = 0, 1e12, 0)::long) AS n,
      if(id % 10000 = 0 AND id > 0, double('nan'), id / 4 - 500) AS x,
      cast(id / 100 - 50 AS decimal(9, 2)) AS price, cast(id * 1000000007 AS decimal(30, 4)) AS big,
      date_from_unix_date(int(id) - 15000) AS day,
      timestamp_micros((id - 15000) * 2000001) AS ts,
      if(id % 5 = 0, NULL, 'word ' || id DIV 1000) AS word, 'é' || lpad(id, 6, '0') AS label,
      if(id % 3 = 0, NULL,
         named_struct('a', nullif(id, 20002), 'b', array_repeat(string(id), int(id % 4)))) AS s,
      map(id % 3, if(id % 2 = 0, NULL, binary(string(id)))) AS m
    FROM range(24000)
"""
FILTERS = [
    "id IN (0, 999, 1000, 10000, 19999, 20001, 23999) OR id BETWEEN 10990 AND 11010",
    "tiny = -1 OR flag = true AND id < 12003",
    "flag = false AND n IS NULL",
    "n > 1000000000000 OR n = 63003",
    "x > 2100 AND x < 2101",
    "price <= -49.99 OR price = 150.00 OR big = 23999000167993",
    "day = '1970-01-01' OR day > '1994-08-20'",
    "ts = '1969-12-31 23:59:57.999999' OR ts >= '1970-01-01 04:59:58.008999'",
    "word = 'word 19' AND label NOT LIKE 'é0191%'",
    "s.a BETWEEN 19998 AND 20004 OR s.a IS NULL AND id > 19990 AND id < 20010",
]


SMALL_PARTS = {
    "orc.stripe.row.count": 10_000,
    "orc.row.index.stride": 1000,
    "orc.compress.size": 4096,
}


def without_zone(rows):
    """Spark's timestamps as the clocks that an ORC file has for them."""
    return rows.withColumn("ts", rows.ts.cast("timestamp_ntz"))


@pytest.fixture(scope="module")
def many(peers):
    return answers(without_zone(peers.spark.run(MANY)), FILTERS)


def check_many(t, expected):
    """The first filter has the reader find its place in every column, again and again."""
    check_filters(t, expected, FILTERS)
    found = t.bergy.query("scan", t, "--where", FILTERS[0])
    assert_same(found, rows_of(expected.filter(expected["f0"]).select(list(found[0]))))


@versions(2)
def test_filters_over_stripes_and_row_groups(t):
    create_from(t, without_zone(t.spark.run(MANY)), SMALL_PARTS)
    t.spark.run(f"DELETE FROM {t} WHERE id BETWEEN 2000 AND 4500 OR id % 1001 = 0")
    work = json.loads(t.bergy.run("explain", t, "--where", "id = 15000", "--json"))
    assert work["row_groups_read"] == 1 < work["row_groups_skipped"]
    check_many(t, answers(t.spark.session.table(t.name), FILTERS))


@versions(2)
@pytest.mark.parametrize(
    ("codec", "orc_version"),
    [("none", "0.11"), ("zlib", "0.11"), ("snappy", "0.12"), ("lz4", "0.12"), ("zstd", "0.12")],
)
def test_plain_files(t, many, tmp_path, codec, orc_version):
    options = {"compression": codec, "orc.write.format": orc_version, **SMALL_PARTS}
    t.spark.run(MANY).write.mode("append").options(**options).orc(str(tmp_path))
    t.bergy.run("add-files", t, tmp_path, "--create")
    check_many(t, many)


@versions(2)
def test_hives_folders(t, tmp_path):
    moment = "timestamp_micros(1700000000123456 + id * 1000001)"
    rows = t.spark.run(
        f"SELECT id, smallint(id) AS small, {moment} AS ts, array(named_struct('x', id)) AS items,"
        " elt(int(id % 3) + 1, 'eu', 'a/é =', NULL) AS region, 2020 + id % 2 AS year FROM range(12)"
    )
    rows.write.partitionBy("region", "year").orc(str(tmp_path / "hive"))
    t.rows = rows_of(without_zone(rows).toArrow())
    loaded = Case(t.peers, f"{t}_loaded", t.version)
    t.bergy.run("append", loaded, tmp_path / "hive", "--create")
    loaded.check(["bergy", "spark"], rows=t.rows)
    t.bergy.run("add-files", t, tmp_path / "hive", "--create")
    t.check(["bergy", "spark"])
    # Spark answers this from the files' bounds.
    moments = [row["ts"] for row in t.rows]
    ends = t.spark.query(f"SELECT min(ts) AS first, max(ts) AS last FROM {t}")
    assert ends == [{"first": min(moments), "last": max(moments)}]
    t.bergy.run("compact", "run", t)
    shutil.rmtree(tmp_path / "hive")
    t.check(["bergy", "spark"])


@contextmanager
def in_zone(spark, name):
    """As on a machine whose clock shows that zone."""
    zones = spark.session._jvm.java.util.TimeZone
    zones.setDefault(zones.getTimeZone(name))
    spark.session.conf.set("spark.sql.session.timeZone", name)
    try:
        yield
    finally:
        zones.setDefault(zones.getTimeZone("UTC"))
        spark.session.conf.set("spark.sql.session.timeZone", "UTC")


def write_clocks(t, folder, zone, years):
    """Writes moments all through the years, and gives what the zone's clocks showed at each."""
    starts = ", ".join(f"TIMESTAMP '{year:04}-01-02 00:00:00.123456'" for year in years)
    with in_zone(t.spark, zone):
        rows = t.spark.run(
            f"SELECT '{zone}' AS zone, start + make_dt_interval(0, int(id) * 121) AS ts,"
            f" date(ts) AS day FROM range(72), (SELECT explode(array({starts})) AS start)"
        )
        rows.write.mode("append").orc(str(folder))
        written = t.spark.session.read.orc(str(folder)).where(f"zone = '{zone}'")
        return rows_of(without_zone(written).toArrow())


ZONES = ["America/Los_Angeles", "Europe/Dublin", "Australia/Lord_Howe", "GMT+05:45", "IST"]


@versions(2)
def test_zones_of_writers(t, tmp_path):
    for zone in ZONES:
        t.rows += write_clocks(t, tmp_path, zone, [1600, 1899, 1900, 1969, 2021, 2038, 2500, 9998])
    t.bergy.run("add-files", t, tmp_path, "--create")
    t.check(["bergy", "spark"])
    ends = t.spark.query(f"SELECT max(ts) AS last FROM {t}")
    assert ends == [{"last": max(row["ts"] for row in t.rows)}]


@versions(2)
def test_days_before_1582(t, tmp_path):
    for zone in ("UTC", "Asia/Kolkata"):
        t.rows += write_clocks(t, tmp_path, zone, [1, 200, 1000, 1500, 1582])
    with pytest.raises(AssertionError, match="Julian"):
        t.bergy.run("add-files", t, tmp_path, "--create")
    t.bergy.run("append", t, tmp_path, "--create")
    t.check(["bergy", "spark"])
    # In a table's own files Java converts no day.
    twin = Case(t.peers, f"{t}_twin", t.version)
    create_from(twin, t.spark.session.table(t.name))
    twin.check(["bergy", "spark"], rows=t.rows)


@versions(2)
def test_timestamps_without_a_zone_of_spark(t, tmp_path):
    """Spark stores them as numbers, which the readers of a table would not take for timestamps."""
    rows = t.spark.run("SELECT TIMESTAMP_NTZ '1500-01-02 03:04:05.678901' AS ts, array(ts) AS list")
    rows.write.mode("append").orc(str(tmp_path))
    with pytest.raises(AssertionError, match="append the file"):
        t.bergy.run("add-files", t, tmp_path, "--create")
    t.bergy.run("append", t, tmp_path, "--create")
    t.check(["bergy", "spark"], rows=rows_of(rows.toArrow()))


@versions(2)
@pytest.mark.parametrize("dictionary", ["0", "1"])
def test_padded_characters_of_hive(t, tmp_path, dictionary):
    """The spaces that fill a char are no part of its value. Those that end a varchar are."""
    java = t.spark.session._jvm.org.apache
    settings = java.hadoop.conf.Configuration()
    settings.set("orc.dictionary.key.threshold", dictionary)
    schema = java.orc.TypeDescription.fromString("struct<c:char(4),v:varchar(4)>")
    options = java.orc.OrcFile.writerOptions(settings).setSchema(schema)
    writer = java.orc.OrcFile.createWriter(java.hadoop.fs.Path(str(tmp_path / "000000_0")), options)
    batch, words = schema.createRowBatch(), ["é ", "", " a b", "full", "é"]
    for column in get_field(batch, "cols"):
        for n, word in enumerate(words):
            column.setVal(n, word.encode())
    set_field(batch, "size", len(words))
    writer.addRowBatch(batch)
    writer.close()
    t.rows = [{"c": word.rstrip(), "v": word} for word in words]
    t.bergy.run("add-files", t, tmp_path, "--create")
    t.check(["spark", "bergy"])
    assert_same(t.bergy.query("scan", t, "--where", "c = 'é'"), [t.rows[0], t.rows[4]])


@versions(2)
def test_an_import_refuses_what_spark_could_not_read(t, tmp_path):
    rows = t.spark.run("SELECT 1S AS small, TIMESTAMP '2020-01-02' AS ts, X'61' AS bytes")
    rows.write.mode("append").orc(str(tmp_path))
    columns = {"small": "int", "ts": "timestamp", "bytes": "binary"}
    for name, kind, advice in (
        ("small", "long", "; append the file"),
        ("bytes", "string", "; append the file"),
        ("ts", "timestamptz", "\n"),
    ):
        schema = ", ".join(map(" ".join, (columns | {name: kind}).items()))
        flags = (tmp_path, "--create", "--schema", schema)
        with pytest.raises(AssertionError, match=f"column {name}: .* as {kind}{advice}"):
            t.bergy.run("add-files", t, *flags)
        if "append" in advice:
            t.bergy.run("append", f"{t}_{name}", *flags)

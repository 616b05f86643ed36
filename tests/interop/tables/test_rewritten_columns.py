"""Spark and PyIceberg read a table before and after bergy has rewritten a column."""

import pytest
from model import assert_same
from tables.case import COPY, MERGE, modes, versions

READERS = ("bergy", "spark", "pyiceberg")
LINEAGE = "id, _row_id, _last_updated_sequence_number"


def with_numbers(rows):
    return [{**row, "code": int(row["code"])} for row in rows]


def start(t, partition_by, mode):
    flags = ("--partition-by", partition_by) if partition_by else ()
    t.create(*flags, "--sort-by", "code", columns="id long, code string", properties=modes(mode))
    t.append([{"id": i, "code": str(10 + i % 3)} for i in range(9)])
    t.delete(4)
    t.bergy.run("tag", "create", t, "before")


@pytest.mark.parametrize(
    ("version", "partition_by", "mode"),
    [(1, "id", COPY), (2, "", MERGE), (2, "bucket(4, code)", COPY), (3, "code", COPY)],
)
def test_others_read_both_types(t, partition_by, mode):
    start(t, partition_by, mode)
    old, before = t.rows, t.head()
    ids = t.version >= 3 and t.spark.query(f"SELECT id, _row_id FROM {t}")

    t.bergy.run("alter", t, "set-type", "code", "long", "--rewrite")
    t.rows = with_numbers(old)
    t.check(READERS)
    t.check(READERS, ref="before", rows=old)
    assert_same(
        t.spark.query(f"SELECT * FROM {t} WHERE code = 11"),
        [row for row in t.rows if row["code"] == 11],
    )
    assert_same(
        t.spark.query(f"SELECT * FROM {t} VERSION AS OF {before} WHERE code = '11'"),
        [row for row in old if row["code"] == "11"],
    )
    if ids:
        assert_same(t.spark.query(f"SELECT id, _row_id FROM {t}"), ids)
        lineage = t.spark.query(f"SELECT {LINEAGE} FROM {t}")
        assert_same(t.bergy.query("scan", t, "--select", LINEAGE), lineage)
    t.spark.run(f"INSERT INTO {t} VALUES (20, 30)")
    t.spark.run(f"DELETE FROM {t} WHERE id = 0")
    t.check(READERS, rows=[*t.rows[1:], {"id": 20, "code": 30}])
    assert t.spark.query(f"SELECT file_path FROM {t}.files")

    t.bergy.run("rollback", t, "--snapshot", before)
    t.check(READERS, rows=old)
    t.spark.run(f"INSERT INTO {t} VALUES (21, 'x')")
    t.check(READERS, rows=[*old, {"id": 21, "code": "x"}])


@versions(3)
def test_spark_deletes_by_position_once_the_old_spec_is_gone(t):
    start(t, "code", MERGE)
    t.bergy.run("alter", t, "set-type", "code", "long", "--rewrite")
    t.check(READERS, ref="before")
    t.rows = with_numbers(t.rows)
    t.bergy.run("tag", "delete", t, "before")
    t.append([{"id": 20, "code": 30}])
    t.spark.run(
        f"CALL system.expire_snapshots('{t}', older_than => TIMESTAMP '2999-01-01 00:00:00', "
        "clean_expired_metadata => true)"
    )
    t.delete_in_spark(0)
    t.check(READERS)

"""Schemas, specs, sort orders and formats that change, by our hand and by Spark's."""

import pytest
from model import assert_same, orders
from tables.case import COPY, MERGE, both_modes, modes, versions

BEFORE = "id int not null, a string, b string, gone int, ratio float, at struct<x int, y int>"


def start_narrow(t):
    t.create("--partition-by", "bucket(4, id)", columns=BEFORE)
    old = {"a": "a", "b": "b", "gone": 1, "ratio": 0.5, "at": {"x": 1, "y": 2}}
    t.write("append", [{"id": i, **old} for i in range(6)])


def finish_wide(t):
    """The table has had the changes that both tests below make."""
    old = {"a": "b", "b": "a", "ratio": 0.5, "at": {"east": 1, "z": None}, "gone": None}
    t.rows = [{"id": i, **old} for i in range(6)]
    t.append([{"id": 2**40, **old, "at": {"east": 2**41, "z": "up"}, "gone": "back"}])
    assert t.spark.run(f"SELECT * FROM {t}").schema.simpleString() == (
        "struct<id:bigint,a:string,b:string,ratio:double,at:struct<east:bigint,z:string>,"
        "gone:string>"
    )
    # The old files' bounds are ints, and `gone` is not the column that they know.
    where = "id = 3 AND at.east < 5000000000 AND gone IS NULL"
    assert_same(t.spark.query(f"SELECT * FROM {t} WHERE {where}"), [t.rows[3]])
    assert_same(t.bergy.query("scan", t, "--where", where), [t.rows[3]])
    t.exchange()


def test_schema_changed_by_us(t):
    start_narrow(t)
    for change in [
        "rename-column a c",
        "rename-column b a",
        "rename-column c b",
        "move-column a --after id",
        "drop-column gone",
        "add-column gone string",
        "set-type id long",
        "set-type ratio double",
        "set-type at.x long",
        "rename-column at.x east",
        "drop-column at.y",
        "add-column at.z string",
    ]:
        t.bergy.run("alter", t, *change.split())
    finish_wide(t)


def test_schema_changed_by_spark(t):
    start_narrow(t)
    for change in [
        "RENAME COLUMN a TO c",
        "RENAME COLUMN b TO a",
        "RENAME COLUMN c TO b",
        "ALTER COLUMN a AFTER id",
        "DROP COLUMN gone",
        "ADD COLUMN gone string",
        "ALTER COLUMN id TYPE bigint",
        "ALTER COLUMN ratio TYPE double",
        "ALTER COLUMN at.x TYPE bigint",
        "RENAME COLUMN at.x TO east",
        "DROP COLUMN at.y",
        "ADD COLUMN at.z string",
    ]:
        t.spark.run(f"ALTER TABLE {t} {change}")
    finish_wide(t)


def test_union_by_name(t):
    t.start()
    newer = [{**row, "size": 7} for row in orders([20, 21])]
    t.write("append", newer, "--evolve")
    t.rows = [{**row, "size": None} for row in t.rows] + newer
    t.exchange()


def test_nullability_comment_and_identifier(t):
    t.start()
    t.bergy.run("alter", t, "set-required", "note")
    t.bergy.run("alter", t, "set-optional", "id")
    t.bergy.run("alter", t, "set-doc", "note", "what it is")
    t.bergy.run("alter", t, "set-identifier", "note")
    schema = t.spark.java_table(t).schema()
    assert schema.findField("id").isOptional()
    assert schema.findField("note").toString() == "3: note: required string (what it is)"
    assert schema.identifierFieldNames().toString() == "[note]"
    t.write("upsert", [{**t.rows[0], "id": 50}])
    t.rows[0] = {**t.rows[0], "id": 50}
    t.exchange()


@versions(3)
def test_defaults(t):
    t.start()
    t.bergy.run("alter", t, "add-column", "size", "int", "--default", "7", "--required")
    t.bergy.run("alter", t, "add-column", "unit", "string", "--default", "kg")
    t.bergy.run("alter", t, "set-default", "size", "8")
    t.rows = [{**row, "size": 7, "unit": "kg"} for row in t.rows]
    t.write("append", orders([20]))
    t.spark.run(f"INSERT INTO {t} (id, region, note) VALUES (21, 'eu', 'first 21')")
    t.rows += [{**row, "size": 8, "unit": "kg"} for row in orders([20, 21])]
    t.append([{**row, "size": 9, "unit": None} for row in orders([22])])
    assert_same(t.spark.query(f"SELECT * FROM {t} WHERE size = 8"), t.rows[18:20])
    t.delete(0)
    t.exchange()


@both_modes
def test_partitioning_changed_in_turns(t, mode):
    """Deletes then reach the files of every spec."""
    t.start(mode)
    t.bergy.run("alter", t, "add-partition", "truncate(10, id)")
    t.append(orders(range(18, 27)))
    t.bergy.run("alter", t, "drop-partition", "region")
    t.bergy.run("alter", t, "rename-partition", "id_trunc_10", "tens")
    t.insert_in_spark(orders(range(27, 36)))
    t.spark.run(f"ALTER TABLE {t} ADD PARTITION FIELD bucket(2, id)")
    t.append(orders(range(36, 45)))
    t.delete(0, 21, 31, 41)
    assert {row["_spec_id"] for row in t.spark.query(f"SELECT _spec_id FROM {t}")} == {0, 1, 3, 4}
    pruned = t.spark.query(f"SELECT * FROM {t} WHERE region = 'eu' AND id >= 15")
    assert_same(pruned, orders(i for i in range(15, 45, 3) if i != 21))
    t.exchange()


def test_sort_order_changed_in_turns(t):
    t.create()
    t.bergy.run("alter", t, "sort-by", "id desc")
    t.append(orders([1, 3, 2]))
    t.insert_in_spark(orders([11, 13, 12]))
    t.spark.run(f"ALTER TABLE {t} WRITE ORDERED BY region NULLS LAST, id")
    t.append(orders([23, 22, 24, 21]))
    in_files = t.spark.query(f"SELECT id FROM {t} ORDER BY id DIV 10, _pos")
    assert [row["id"] for row in in_files] == [3, 2, 1, 13, 12, 11, 21, 24, 22, 23]


@versions(1)
@pytest.mark.parametrize("upgrader", ["bergy", "spark"])
def test_upgrades(t, upgrader):
    """Format 3 inherits files of format 1 and position deletes, which vectors then absorb."""
    t.start(COPY)
    for version in (2, 3):
        if upgrader == "bergy":
            t.bergy.run("upgrade", t, version)
        else:
            t.spark.run(f"ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '{version}')")
        t.bergy.run("properties", "set", t, *(f"{k}={v}" for k, v in modes(MERGE).items()))
        t.delete(*{2: (0, 1), 3: (3, 5)}[version])
        t.append(orders([10 * version]))
        assert t.metadata().format_version == version
        t.check()
        t.delete_in_spark(*{2: (2, 9), 3: (4, 12)}[version])
        t.check(["bergy"])

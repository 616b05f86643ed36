"""Tables as old, odd or newer writers leave them are read right, or refused by name."""

import datetime as dt
import gzip
import json
import math
import shutil
import struct
import uuid
from decimal import Decimal

import fastavro
import forge
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.transforms import HourTransform
from pyiceberg.types import DoubleType, LongType
from values import append, assert_same_rows, properties, scan


def load(bergy, values, *flags, kind=None, first_id=0):
    ids = range(first_id, first_id + len(values))
    append(bergy, "db.t", pa.table({"id": ids, "x": pa.array(values, kind)}), *flags)


def ids(bergy, where="true", *flags):
    """The ids of the matching rows, on which a count and a scan without pruning must agree."""
    found = [
        sorted(row["id"] for row in bergy.rows("db.t", "--where", where, *flags, *extra))
        for extra in ([], ["--no-pruning"])
    ]
    assert found[0] == found[1]
    assert bergy.count("db.t", "--where", where, *flags) == len(found[0])
    return found[0]


def files_read(bergy, where):
    return bergy.json("explain", "db.t", "--where", where)["files_read"]


def theirs(bergy):
    return bergy.pyiceberg().load_table("db.t")


def test_a_missing_count_is_unknown(bergy):
    load(bergy, [1.0, None, math.nan])
    forge.edit_files(bergy, null_value_counts={1: 0}, nan_value_counts=None)
    assert ids(bergy, "x IS NULL") == [1]
    assert ids(bergy, "x IS NOT NULL") == [0, 2]
    assert ids(bergy, "x IS NAN") == ids(bergy, "x != 1") == ids(bergy, "NOT (x < 5)") == [2]
    assert ids(bergy, "x < 5") == ids(bergy, "x IS NOT NAN") == [0]
    nan = {2: struct.pack("<d", math.nan)}
    forge.edit_files(bergy, lower_bounds=nan, upper_bounds=nan)
    assert ids(bergy, "x = 1") == [0]


@pytest.mark.parametrize("flags", [[], ["--partition-by", "x"]])
def test_old_files_are_widened_after_a_promotion(bergy, flags):
    rows = pa.table({"id": [0, 1], "x": pa.array([-1, 3], pa.int32())})
    append(bergy, "db.t", rows.append_column("f", pa.array([0.1, 2], pa.float32())), *flags)
    with theirs(bergy).update_schema() as schema:
        schema.update_column("x", LongType()).update_column("f", DoubleType())
    assert ids(bergy, "x < 2147483648") == [0, 1]
    assert ids(bergy, "x = -1") == ids(bergy, "f > 0.1 AND f < 1") == [0]
    assert ids(bergy, "x = 4294967299") == ids(bergy, "f = 0.1") == []
    assert files_read(bergy, "x > 3") == files_read(bergy, "f > 2") == 0


def test_a_dates_bounds_are_scaled_once_it_is_a_timestamp(bergy):
    load(bergy, [dt.date(2024, 1, 1), dt.date(1969, 12, 31)], "--format-version", 3)
    forge.edit_metadata(bergy, lambda m: m["schemas"][0]["fields"][1].update(type="timestamp"))
    assert ids(bergy, "x = '2024-01-01T00:00:00'") == [0]
    assert ids(bergy, "x < '1969-12-31T00:00:01'") == [1]


def test_an_ints_bounds_may_have_eight_bytes(bergy):
    load(bergy, [-2, 3], kind=pa.int32())
    assert forge.by_id(forge.files(bergy)[0]["lower_bounds"])[2] == struct.pack("<i", -2)
    forge.edit_files(
        bergy, lower_bounds={2: struct.pack("<q", -2)}, upper_bounds={2: struct.pack("<q", 3)}
    )
    assert ids(bergy, "x = -2") == [0]
    assert files_read(bergy, "x > 3") == 0


def test_uuid_bounds_in_javas_signed_order(bergy):
    low, high = uuid.UUID(int=1), uuid.UUID(int=2**127)
    load(bergy, [low.bytes, high.bytes], kind=pa.uuid())
    forge.edit_files(bergy, lower_bounds={2: high.bytes}, upper_bounds={2: low.bytes})
    assert ids(bergy, f"x = '{low}'") == ids(bergy, f"x < '{high}'") == [0]
    assert ids(bergy, f"x = '{high}'") == [1]


def test_an_absent_column_is_its_default(bergy):
    load(bergy, [1], "--format-version", 3)

    def add_columns(metadata):
        column = {"type": "int", "required": False}
        metadata["schemas"][0]["fields"] += [
            {"id": 3, "name": "c", "initial-default": 7, **column},
            {"id": 4, "name": "d", **column},
        ]
        metadata["last-column-id"] = 4

    forge.edit_metadata(bergy, add_columns)
    assert ids(bergy, "c = 7") == ids(bergy, "d IS NULL") == [0]
    assert ids(bergy, "c IS NULL") == ids(bergy, "d != 7") == []


def test_old_java_put_days_before_1970_one_partition_too_high(bergy):
    load(bergy, [dt.datetime(1969, 12, 31, 10)], "--partition-by", "day(x)")
    forge.edit_files(bergy, partition={"x_day": 0})
    zero = {"lower_bound": bytes(4), "upper_bound": bytes(4)}
    forge.edit_avro(forge.manifest_list(bergy), lambda m: m["partitions"][0].update(zero))
    for where in ("x = '1969-12-31T10:00:00'", "x < '1969-12-31T11:00:00'", "x < '1970-01-01'"):
        assert ids(bergy, where) == [0]
    assert ids(bergy, "x >= '1970-01-01'") == []


def test_each_manifest_is_judged_by_its_own_spec(bergy):
    noon = dt.datetime(2024, 1, 2, 12)
    counts = properties({"write.metadata.metrics.default": "counts"})
    load(bergy, [noon], "--partition-by", "day(x)", *counts)
    with theirs(bergy).update_spec() as spec:
        spec.remove_field("x_day").add_field("x", HourTransform(), "x_hour")
    load(bergy, [noon, noon.replace(hour=20)], first_id=1)
    assert ids(bergy, "x = '2024-01-02T12:00'") == ids(bergy, "x < '2024-01-02T12:01'") == [0, 1]
    assert ids(bergy, "x != '2024-01-02T13:00'") == [0, 1, 2]
    assert files_read(bergy, "x = '2024-01-02T05:00'") == 1


@pytest.mark.parametrize("transform", ["void", "zorder[2]"])
def test_void_and_unknown_transforms_prune_nothing(bergy, transform):
    load(bergy, [1], "--partition-by", "void(x)")
    forge.edit_metadata(
        bergy, lambda m: m["partition-specs"][0]["fields"][0].update(transform=transform)
    )
    assert ids(bergy, "x = 1") == ids(bergy, "x IS NOT NULL") == [0]
    if transform != "void":
        assert "zorder" in bergy.fails("append", "db.t", "input.parquet")


def test_counts_under_their_old_names_or_null_lose_no_manifest(bergy):
    def rename(schema):
        for field in schema["fields"]:
            field["name"] = field["name"].replace("_files_count", "_data_files_count")

    def move(record):
        record.update(
            {k.replace("_files_count", "_data_files_count"): v for k, v in record.items()}
        )

    def forget(record):
        record.update(dict.fromkeys(key for key in record if key.endswith("_count")))

    load(bergy, [0], "--format-version", 1)
    forge.edit_avro(forge.manifest_list(bergy), move, rename)
    load(bergy, [1], first_id=1)
    forge.edit_avro(forge.manifest_list(bergy), forget)
    assert ids(bergy) == [0, 1]
    load(bergy, [2], first_id=2)
    assert ids(bergy) == [0, 1, 2]


def test_merged_entries_keep_their_numbers_even_zero(bergy):
    load(bergy, [0], "--format-version", 1)
    theirs(bergy).transaction().upgrade_table_version(2).commit_transaction()
    load(bergy, [1], first_id=1)
    bergy("properties", "set", "db.t", "commit.manifest.min-count-to-merge=2")
    load(bergy, [2], first_id=2)
    [manifest] = forge.manifests(bergy)
    assert manifest["min_sequence_number"] == 0
    kept = {
        (e["sequence_number"], e["snapshot_id"]) for e in forge.entries(bergy) if not e["status"]
    }
    assert kept == {(i, s.snapshot_id) for i, s in enumerate(theirs(bergy).history()[:2])}
    assert ids(bergy) == [0, 1, 2]


def test_a_deleted_entry_cancels_no_other(bergy):
    load(bergy, [0])
    [first] = forge.files(bergy)
    load(bergy, [1], first_id=1)

    def mark(entry):
        if entry["data_file"] != first:
            entry.update(status=2, data_file=first, sequence_number=1, file_sequence_number=1)

    forge.edit_entries(bergy, mark)
    assert ids(bergy) == [0]


def test_summaries_keep_their_place_when_a_source_is_dropped(bergy):
    rows = pa.table({"id": [0], "q": [7], "p": [2]})
    append(bergy, "db.t", rows, "--partition-by", "q, p")
    theirs(bergy).update_spec().remove_field("q").commit()

    def drop(metadata):
        old = metadata["schemas"][0]
        metadata["schemas"].append({**old, "schema-id": 1, "fields": old["fields"][::2]})
        metadata["current-schema-id"] = 1

    forge.edit_metadata(bergy, drop)
    bergy("properties", "set", "db.t", "commit.manifest.min-count-to-merge=2")
    assert ids(bergy, "p = 2") == [0]
    append(bergy, "db.t", pa.table({"id": [1], "p": [7]}))
    assert (ids(bergy, "p = 2"), ids(bergy, "p = 7")) == ([0], [1])


def test_the_least_of_format_1_under_either_gzip_name(bergy):
    load(bergy, [1, 2], "--format-version", 1, "--partition-by", "x")
    full = forge.metadata(bergy)
    keys = ["format-version", "location", "last-updated-ms", "last-column-id", "schema"]
    least = {key: full[key] for key in keys}
    least["partition-spec"] = [{"name": "x", "transform": "identity", "source-id": 2}]
    paths = [manifest["manifest_path"] for manifest in forge.manifests(bergy)]
    least["snapshots"] = [
        {"snapshot-id": 3051729675574597004, "timestamp-ms": 1, "manifests": paths}
    ]
    for name, current, count in [
        ("v1.gz.metadata.json", 3051729675574597004, 1),
        ("v1.metadata.json.gz", -1, 0),
    ]:
        content = json.dumps({**least, "current-snapshot-id": current})
        (bergy.folder / name).write_bytes(gzip.compress(content.encode()))
        assert bergy.count(f"./{name}", "--where", "x = 2") == count
    assert bergy.count(f"./{name}", "--snapshot", 3051729675574597004) == 2


def test_time_travel_follows_a_rollback(bergy):
    load(bergy, [0])
    load(bergy, [1], first_id=1)
    a, b = (entry.snapshot_id for entry in theirs(bergy).history())
    theirs(bergy).manage_snapshots().set_current_snapshot(a).commit()
    times = [entry.timestamp_ms for entry in theirs(bergy).history()]
    assert [ids(bergy, "true", "--as-of", time) for time in times] == [[0], [0, 1], [0]]
    assert ids(bergy, "true", "--snapshot", b) == [0, 1]
    assert "snapshot" in bergy.fails("scan", "db.t", "--as-of", times[0] - 1)


def test_a_tag_has_its_own_schema_and_a_branch_the_current_one(bergy):
    load(bergy, [5])
    snapshot = theirs(bergy).current_snapshot().snapshot_id
    theirs(bergy).manage_snapshots().create_tag(snapshot, "v1").commit()
    theirs(bergy).manage_snapshots().create_branch(snapshot, "work").commit()
    theirs(bergy).update_schema().delete_column("x").commit()
    theirs(bergy).update_schema().add_column("x", LongType()).commit()
    for flags in (["--snapshot", snapshot], ["--ref", "v1"]):
        assert ids(bergy, "x = 5", *flags) == [0]
    for flags in ([], ["--ref", "main"], ["--ref", "work"]):
        assert ids(bergy, "x IS NULL", *flags) == [0]


def test_values_follow_their_ids_when_names_are_swapped(bergy):
    append(bergy, "db.t", pa.table({"id": [0], "a": [1], "b": [2]}))
    for old, new in [("a", "c"), ("b", "a"), ("c", "b")]:
        theirs(bergy).update_schema().rename_column(old, new).commit()
    assert bergy.rows("db.t", "--where", "a = 2") == [{"id": 0, "b": 1, "a": 2}]


def test_an_imported_file_has_no_ids_and_no_partition_column(bergy):
    append(bergy, "db.t", pa.table({"id": [0], "p": [0], "x": [1]}), "--partition-by", "p")
    bare = pa.table({"old": [4, 5], "id": [0, 1]})
    forge.replace_data_file(bergy, lambda path: pq.write_table(bare, path), record_count=2)
    assert "name-mapping" in bergy.fails("scan", "db.t")
    mapping = [{"field-id": 1, "names": ["id"]}, {"field-id": 3, "names": ["x", "old"]}]
    bergy("properties", "set", "db.t", f"schema.name-mapping.default={json.dumps(mapping)}")
    assert bergy.rows("db.t", "--where", "p = 0 AND x = 5") == [{"id": 1, "p": 0, "x": 5}]
    assert ids(bergy, "p IS NULL OR x IS NULL") == []


def test_a_null_struct_stays_null_when_its_only_selected_child_is_new(bergy):
    load(bergy, [None, {"a": None}, {"a": 1}])
    theirs(bergy).update_schema().add_column(("x", "b"), LongType()).commit()
    assert [row["x"] for row in bergy.rows("db.t", "--select", "x.b")] == [None, *[{"b": None}] * 2]
    assert ids(bergy, "x IS NULL") == [0]


def field(name, field_id, kind):
    return {"name": name, "field-id": field_id, "type": ["null", kind]}


def record(name, *fields):
    return {"type": "record", "name": name, "fields": list(fields)}


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_nested_avro_data(bergy, codec):
    price = {"type": "fixed", "name": "d", "size": 4, "logicalType": "decimal"}
    point = record("point", field("x", 9, "double"), field("y", 10, "string"))
    pair = record(
        "pair", {"name": "key", "field-id": 13, "type": "int"}, field("value", 14, "long")
    )
    day = {"type": "int", "logicalType": "date"}
    schema = record(
        "row",
        field("id", 1, "long"),
        field("s", 2, record("s", field("p", 6, price | {"precision": 9, "scale": 2}))),
        field("l", 3, {"type": "array", "element-id": 8, "items": ["null", point]}),
        field("m", 4, {"type": "map", "key-id": 11, "value-id": 12, "values": ["null", day]}),
        field("k", 5, {"type": "array", "logicalType": "map", "items": pair}),
    )
    columns = (
        "id long, s struct<p decimal(9,2), later int>, l list<struct<x double, y string>>, "
        "m map<string, date>, k map<int, long>"
    )
    append(bergy, "db.t", pa.table({"id": [0]}), "--schema", columns)
    points = [None, {"x": -0.0, "y": "é"}, {"x": None, "y": None}]
    rows = [
        (0, None, None, None, None),
        (1, {"p": None, "later": None}, [], [], []),
        (2, {"p": Decimal("-0.01"), "later": None}, points, [("a", -1), ("", None)], [(3, None)]),
    ] * 3000
    records = [
        {
            "id": i,
            "s": s,
            "l": items,
            "m": None if m is None else dict(m),
            "k": k and [{"key": key, "value": value} for key, value in k],
        }
        for i, s, items, m, k in rows
    ]

    def write(path):
        with open(path, "wb") as file:
            fastavro.writer(file, schema, records, codec=codec)

    forge.replace_data_file(bergy, write, file_format="AVRO", record_count=len(rows))
    assert_same_rows(scan(bergy, "db.t"), rows, ordered=True)
    assert_same_rows(scan(bergy, "db.t", "--where", "s.p < 0"), rows[2::3])


def test_a_file_that_is_not_of_its_recorded_format_is_refused(bergy):
    load(bergy, [1])
    forge.edit_files(bergy, file_format="ORC")
    assert "not an ORC file" in bergy.fails("scan", "db.t")


def test_a_later_format_is_refused(bergy):
    load(bergy, [1])
    forge.edit_metadata(bergy, lambda metadata: metadata.update({"format-version": 4}))
    for command in (["scan", "db.t"], ["append", "db.t", "input.parquet"]):
        assert "format" in (message := bergy.fails(*command)) and " 4" in message


def test_an_encrypted_table_is_refused(bergy):
    load(bergy, [1], "--format-version", 3)
    forge.edit_metadata(bergy, lambda m: m["properties"].update({"encryption.key-id": "k"}))
    for command in (["scan", "db.t"], ["append", "db.t", "input.parquet"]):
        assert "encrypt" in bergy.fails(*command).replace(str(bergy.folder), "")


def test_manifests_without_field_ids_are_read_by_name(bergy, bergy_in, tmp_path_factory):
    def strip(node):
        for child in list(node.values() if isinstance(node, dict) else node):
            if isinstance(child, dict | list):
                strip(child)
        if isinstance(node, dict) and node.pop("field-id", None) in (504, 505, 506):
            node["name"] = old_name(node["name"])

    def old_name(name):
        return name.replace("_files_count", "_data_files_count")

    def edit(manifest):
        path = forge.local(manifest["manifest_path"])
        forge.edit_avro(path, change_schema=strip)
        manifest["manifest_length"] = path.stat().st_size
        manifest.update({old_name(name): value for name, value in manifest.items()})

    load(
        bergy, ["a", "a", "b"], "--partition-by", "x", "--property=write.delete.mode=merge-on-read"
    )
    bergy("delete", "db.t", "--where", "id = 0")
    bergy("expire-snapshots", "db.t", "--older-than", "0s", "--yes")
    forge.edit_avro(forge.manifest_list(bergy), edit, strip)
    assert ids(bergy) == [1, 2] and ids(bergy, "x = 'a'") == [1]
    assert files_read(bergy, "x = 'b'") == files_read(bergy, "id = 2") == 1
    assert {m["added_data_files_count"] for m in bergy.csv("inspect", "db.t", "manifests")} == {
        "0",
        "2",
    }
    copy = bergy_in(tmp_path_factory.mktemp("copy"))
    bergy("copy", "db.t", "db.t", "--to-local", copy.folder)
    shutil.rmtree(bergy.folder / "warehouse")
    load(copy, ["c"], first_id=3)
    copy("verify", "db.t", "--deep")
    assert ids(copy) == [1, 2, 3]

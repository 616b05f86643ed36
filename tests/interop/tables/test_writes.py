"""Each way to change rows: the peers read ours, write on top, and we read theirs."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from model import assert_same, merged, orders, without
from peers.spark import values
from tables.case import COPY, MERGE, arrow, both_modes, modes, versions

# PyIceberg refuses to plan a table that has equality deletes.
EQUALITY_READERS = ("spark", "go")


def test_overwrite_everything(t):
    t.start()
    t.rows = orders(range(15, 21), "second")
    t.write("overwrite", t.rows)
    t.exchange()


@both_modes
def test_overwrite_by_filter(t, mode):
    t.start(mode)
    newer = orders([14, 30], "second")
    t.write("overwrite", newer, "--where", "id >= 14")
    t.rows = without(t.rows, range(14, 18)) + newer
    t.exchange()


def test_overwrite_the_partitions_of_the_input(t):
    t.start()
    newer = orders([30, 32], "second")
    t.write("overwrite", newer, "--dynamic")
    t.rows = [row for row in t.rows if row["region"] not in ("eu", None)] + newer
    t.exchange()


def test_delete_whole_files(t):
    t.start()
    t.bergy.run("delete", t, "--where", "region != 'eu'")
    t.rows = [row for row in t.rows if row["region"] in ("eu", None)]
    assert t.summary()["added-data-files"] is None
    t.exchange()


@both_modes
def test_delete_in_turns_with_spark(t, mode):
    """All deletes fall on the same files, so each side must take over the other's vectors."""
    t.create("--partition-by", "region", properties=modes(mode))
    t.append(orders(range(24)))
    t.delete(0, 4, 5)
    t.delete(3)
    added = {2: "added-position-delete-files", 3: "added-dvs"}
    assert t.summary()["added-data-files" if mode == COPY else added[t.version]] == "1"
    t.check()
    t.delete_in_spark(6, 7, 8)
    t.check(["bergy"])
    t.delete(9, 11)
    t.check()


@both_modes
def test_upsert_in_turns_with_spark(t, mode):
    t.start(mode)
    # Row 4 moves to another partition.
    newer = [*orders([0, 11, 20], "second"), {"id": 4, "region": "eu", "note": None}]
    t.write("upsert", newer, "--on", "id")
    t.rows = merged(t.rows, newer)
    t.check()
    newer = orders([0, 3, 21], "third")
    t.spark.run(
        f"MERGE INTO {t} t USING {values(newer)} ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )
    t.rows = merged(t.rows, newer)
    t.check(["bergy"])
    newer = orders([3, 6, 22], "fourth")
    t.write("upsert", newer, "--on", "id")
    t.rows = merged(t.rows, newer)
    t.check()


@versions(2, 3)
@pytest.mark.parametrize("key", [["id"], ["region", "id"]], ids="-".join)
def test_equality_deletes(t, key):
    t.start(MERGE)
    newer = orders([2, 20], "second")
    with t.load().transaction() as transaction:
        transaction.row_delta(arrow(newer), arrow(orders([0, 2, 13])).select(key), key)
    t.rows = without(t.rows, [0, 2, 13]) + newer
    t.append(orders([0], "third"))
    assert int(t.summary()["total-equality-deletes"]) > 0
    t.exchange(EQUALITY_READERS)


@versions(2, 3)
def test_equality_deletes_of_iceberg_go(t):
    t.create()
    t.append(orders(range(9)))
    t.peers.go.delete_keys(t.name, pa.table({"region": ["eu", None]}))
    t.rows = [row for row in t.rows if row["region"] not in ("eu", None)]
    t.append(orders([9, 11]))
    t.check(["bergy"])
    t.delete(4)
    t.check(["bergy", *EQUALITY_READERS])


def plain_file(path, rows):
    """A Parquet file without field ids."""
    pq.write_table(arrow(rows), path)
    return path


def test_add_files(t, tmp_path):
    t.start()
    parts = [orders([30, 33]), orders([31, 34]), orders([32])]
    paths = [plain_file(tmp_path / f"{i}.parquet", rows) for i, rows in enumerate(parts)]
    t.bergy.run("add-files", t, *paths)
    t.rows += [row for rows in parts for row in rows]
    pruned = t.spark.query(f"SELECT * FROM {t} WHERE region = 'eu' AND id > 30")
    assert_same(pruned, orders([33]))
    t.exchange()


def test_files_that_spark_added(t, tmp_path):
    """Spark leaves the partition's column out of the files."""
    t.create_in_spark("PARTITIONED BY (region)")
    t.rows = orders([0, 3, 6])
    (tmp_path / "region=eu").mkdir()
    pq.write_table(arrow(t.rows).drop_columns("region"), tmp_path / "region=eu" / "a.parquet")
    t.spark.run(f"CALL system.add_files('{t}', '`parquet`.`{tmp_path}`')")
    t.check(["bergy"])
    t.delete(3)
    t.check()


def test_replace_files(t, tmp_path):
    t.start()
    tasks = t.peers.pyiceberg.load(t.name).scan("region = 'eu'").plan_files()
    newer = orders([30, 33], "second")
    path = plain_file(tmp_path / "a.parquet", newer)
    with t.load().transaction() as transaction:
        transaction.replace_files([task.file.file_path for task in tasks], [str(path)])
    t.rows = [row for row in t.rows if row["region"] != "eu"] + newer
    t.exchange()


@both_modes
def test_transaction_of_many_steps(t, mode):
    t.start(mode)
    commits = len(t.metadata().metadata_log)
    newer = orders([1, 20, 25], "second")
    with t.load().transaction() as transaction:
        transaction.append(arrow(orders(range(18, 24))))
        transaction.delete("id IN (4, 19, 23)")
        transaction.upsert(arrow(newer), join_cols=["id"])
        transaction.set_properties(owner="sales")
    t.rows = merged(without(t.rows + orders(range(18, 24)), [4, 19, 23]), newer)
    assert len(t.metadata().metadata_log) == commits + 1
    assert t.spark.java_table(t).properties()["owner"] == "sales"
    t.exchange()


def test_merged_manifests(t):
    """Deletes must still reach just the older files, once those share a manifest with newer."""
    t.start(MERGE if t.version > 1 else COPY, {"commit.manifest.min-count-to-merge": 2})
    t.insert_in_spark(orders([18, 19]))
    t.delete(0, 10)
    t.append(orders([0, 20], "second"))
    t.delete(1)
    t.append(orders([21]))
    table = t.spark.java_table(t)
    assert len(table.currentSnapshot().dataManifests(table.io())) == 1
    t.exchange()


def test_object_storage_layout(t, tmp_path):
    data, metadata = str(tmp_path / "data"), str(tmp_path / "metadata")
    properties = {
        "write.object-storage.enabled": "true",
        "write.data.path": data,
        "write.metadata.path": metadata,
        "write.metadata.compression-codec": "gzip",
    }
    t.start(properties=properties)
    table = t.spark.java_table(t)
    assert table.currentSnapshot().manifestListLocation().startswith(metadata)
    for file in table.currentSnapshot().addedDataFiles(table.io()):
        name = file.location().rpartition("/")[2]
        in_java = table.locationProvider().newDataLocation(table.spec(), file.partition(), name)
        assert file.location() == in_java
    t.exchange()


@pytest.mark.parametrize(
    ("peer", "version", "mode"),
    # PyIceberg writes neither format 3 nor delete files.
    [("pyiceberg", 1, COPY), ("pyiceberg", 2, COPY)]
    + [("go", 1, COPY), ("go", 2, COPY), ("go", 2, MERGE), ("go", 3, COPY), ("go", 3, MERGE)],
)
def test_writes_in_turns_with(t, peer, mode):
    t.start(mode)
    t.delete(0)
    writer = getattr(t.peers, peer)
    writer.append(t.name, arrow(orders(range(18, 27))))
    writer.delete(t.name, [3, 10, 20])
    t.rows = without(t.rows + orders(range(18, 27)), [3, 10, 20])
    t.check(["bergy"])
    t.delete(13, 18, 23)
    t.append(orders([30]))
    t.check(["bergy", peer])


@pytest.mark.parametrize("mode", [COPY, MERGE])
@versions(2, 3)
def test_avro_data_and_delete_files_of_spark(t, mode):
    properties = {"write.format.default": "avro", **modes(MERGE)}
    t.create_in_spark("PARTITIONED BY (region)", properties=properties)
    t.insert_in_spark(orders(range(18)))
    t.delete_in_spark(0, 4, 5)
    formats = t.spark.query(f"SELECT DISTINCT file_format FROM {t}.files")
    assert {row["file_format"] for row in formats} - {"PUFFIN"} == {"AVRO"}
    t.check(["bergy"])
    t.bergy.run("properties", "set", t, f"write.delete.mode={mode}")
    t.delete(3, 8)
    t.check(["bergy", "spark"])

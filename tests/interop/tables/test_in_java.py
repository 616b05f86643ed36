"""What the Java library makes of our commits, beyond their rows."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from model import assert_same, merged, orders
from peers.spark import values
from tables.case import MERGE, Case, both_modes, modes, versions

COUNTED = ("added-", "deleted-", "removed-", "total-", "changed-", "replace-")


def counts(t):
    """Each snapshot's operation and summary, but for sizes."""
    snapshots = t.spark.query(f"SELECT operation, summary FROM {t}.snapshots ORDER BY committed_at")
    return [
        (
            row["operation"],
            {k: v for k, v in row["summary"].items() if k.startswith(COUNTED) and "size" not in k},
        )
        for row in snapshots
    ]


@both_modes
def test_summaries_are_those_of_spark(t, mode):
    """The same steps on two tables."""
    twin = Case(t.peers, f"{t}_twin", t.version)
    twin.create_in_spark("PARTITIONED BY (region)", properties=modes(mode))
    twin.insert_in_spark(orders(range(9)))
    twin.insert_in_spark(orders(range(9, 18)))
    t.start(mode)
    for ids in ((0, 1), (5,)):
        t.delete(*ids)
        twin.delete_in_spark(*ids)
    t.bergy.run("delete", t, "--where", "region = 'eu'")
    t.spark.run(f"DELETE FROM {twin} WHERE region = 'eu'")
    t.write("overwrite", orders([31]), "--dynamic")
    t.spark.run(f"SELECT * FROM {values(orders([31]))}").writeTo(twin.name).overwritePartitions()
    for step, (ours, theirs) in enumerate(zip(counts(t), counts(twin), strict=True)):
        assert ours == theirs, step


def files_in(t):
    """But for Hadoop's checksums and the record of whose they are."""
    found = (path for path in t.folder().rglob("*") if path.parent.name != "_bergy")
    return {str(path) for path in found if path.is_file() and path.name[0] != "."}


def reachable(t):
    lists = (
        f"file_path FROM {t}.all_files",
        f"path FROM {t}.all_manifests",
        f"manifest_list FROM {t}.snapshots",
        f"file FROM {t}.metadata_log_entries",
    )
    rows = t.spark.query(" UNION ALL ".join(f"SELECT {paths}" for paths in lists))
    return {row["file_path"].removeprefix("file://") for row in rows}


@both_modes
def test_spark_maintains_our_table(t, mode):
    t.start(mode)
    t.delete(0, 4)
    t.delete(3)
    t.write("upsert", orders([9, 20], "second"), "--on", "id")
    t.rows = merged(t.rows, orders([9, 20], "second"))
    t.append(orders([21]))
    assert files_in(t) == reachable(t)
    # This expiry deletes the file of each entry that we marked as deleted, even a shared one.
    table = t.spark.java_table(t)
    table.expireSnapshots().expireOlderThan(2**62).commit()
    assert len(t.metadata().snapshots) == 1
    assert files_in(t) == reachable(t)
    t.check(["bergy", "spark"])
    everything = f"'{t}', options => map('rewrite-all', 'true')"
    calls = [f"rewrite_position_delete_files({everything})"] if mode == MERGE else []
    for call in (*calls, f"rewrite_manifests('{t}')", f"rewrite_data_files({everything})"):
        t.spark.run(f"CALL system.{call}")
        t.delete(t.rows[0]["id"])
        t.check(["bergy", "spark"])


@versions(2, 3)
def test_statistics_files_outlive_our_commits(t):
    t.start()
    t.spark.run(f"CALL system.compute_table_stats('{t}')")
    t.spark.run(f"CALL system.compute_partition_stats('{t}')")
    before = t.metadata()
    assert before.statistics and before.partition_statistics
    t.delete(0)
    after = t.metadata()
    assert after.statistics == before.statistics
    assert after.partition_statistics == before.partition_statistics
    # This starts from the earlier file, and adds what our commit changed.
    t.spark.run(f"CALL system.compute_partition_stats('{t}')")
    t.exchange()


@both_modes
def test_spark_sees_its_conflicts_with_us(t, mode):
    t.start(mode)

    def overwrite(read_at, number):
        writer = t.spark.run(f"SELECT * FROM {values(orders([number]))}").writeTo(t.name)
        options = {"isolation-level": "serializable", "validate-from-snapshot-id": read_at}
        writer.options(**options).overwritePartitions()

    for change in (lambda: t.append(orders([21])), lambda: t.delete(3)):
        read_at = t.head()
        change()
        with pytest.raises(Exception, match="Found (new )?conflicting"):
            overwrite(read_at, 30)
    overwrite(read_at, 32)
    t.rows = [row for row in t.rows if row["region"]] + orders([32])
    t.check(["bergy"])


@versions(2, 3)
def test_many_deleted_rows(t):
    """Enough for each kind of Roaring container, and for delete files of several pages."""
    t.create(columns="id long not null, odd boolean", properties=modes(MERGE))
    ids = pa.array(range(300_000))
    t.bergy.write("append", t, pa.table({"id": ids, "odd": pc.bit_wise_and(ids, 1).cast("bool")}))
    ours = "id BETWEEN 10 AND 140000 OR (id < 220000 AND odd = true) OR id = 299999"
    theirs = "id BETWEEN 230000 AND 240000 OR id % 3 = 0"
    kept = {i for i in range(299_999) if not (10 <= i <= 140_000 or (i < 220_000 and i % 2))}
    t.bergy.run("delete", t, "--where", ours)
    totals = t.spark.query(f"SELECT count(*) AS n, sum(id) AS total FROM {t}")
    assert totals == [{"n": len(kept), "total": sum(kept)}]
    for reader in (t.peers.pyiceberg, t.peers.go):
        assert sorted(row["id"] for row in reader.read(t.name)) == sorted(kept)
    t.spark.run(f"DELETE FROM {t} WHERE {theirs}")
    kept = {i for i in kept if not (230_000 <= i <= 240_000 or i % 3 == 0)}
    assert [row["id"] for row in t.bergy.read(t)] == sorted(kept)


@versions(2)
def test_vectors_absorb_a_delete_file_of_several_data_files(t):
    t.start(MERGE, {"write.delete.granularity": "partition"})
    t.delete_in_spark(0, 9)
    assert t.summary()["added-delete-files"] == "1"
    t.delete(1, 10)
    t.check()
    t.bergy.run("upgrade", t, 3)
    t.delete(3, 4)
    t.check()
    t.delete_in_spark(12, 13)
    t.check(["bergy"])


def test_table_created_with_its_rows_and_replaced_by_spark(t):
    t.rows = orders(range(6))
    t.write(
        "append", t.rows, "--create", "--partition-by=bucket(2, id)", "--format-version", t.version
    )
    assert not t.metadata().metadata_log
    t.exchange()
    before, head = t.rows, t.head()
    t.spark.run(f"REPLACE TABLE {t} USING iceberg PARTITIONED BY (n) AS SELECT 'a' AS n, 1L AS id")
    t.rows = [{"n": "a", "id": 1}]
    t.append([{"n": "b", "id": 2}])
    t.check(["bergy", "spark"])
    assert_same(t.bergy.query("scan", t, "--snapshot", head), before)

"""Others read what we have maintained, and we maintain what Spark wrote."""

import datetime as dt
import json

from model import assert_same, orders, without
from tables.case import MERGE, arrow, both_modes, modes, versions

NOW = ("--older-than", "0s", "--yes")
LINEAGE = "id, _row_id, _last_updated_sequence_number"


def run(t, *args):
    return json.loads(t.bergy.run(*args, t, "--json"))


def clean_up(t):
    """Afterwards the Java library finds no orphan, and we find no fault."""
    assert run(t, "expire-snapshots", *NOW)["files_deleted"] > 0
    # Hadoop keeps a checksum beside each local file.
    orphans = run(t, "clean-orphan-files", *NOW, "--dry-run")["files"]
    assert all(name.endswith(".crc") for name in orphans)
    run(t, "clean-orphan-files", *NOW)
    actions = t.spark.iceberg.spark.actions.SparkActions.get()
    soon = int(dt.datetime.now(dt.UTC).timestamp() * 1000) + 60_000
    found = actions.deleteOrphanFiles(t.spark.java_table(t)).olderThan(soon).execute()
    assert list(found.orphanFileLocations()) == []
    run(t, "verify", "--deep")


@both_modes
def test_we_maintain_what_spark_wrote(t, mode):
    granularity = {"write.delete.granularity": "partition"}
    t.create_in_spark("PARTITIONED BY (region)", properties=modes(mode) | granularity)
    t.insert_in_spark(orders(range(9)))
    t.insert_in_spark(orders(range(9, 18)))
    t.delete_in_spark(0, 1, 9)
    t.delete_in_spark(3, 12)
    lineage = t.spark.query(f"SELECT {LINEAGE} FROM {t}") if t.version == 3 else None
    run(t, "verify", "--deep")
    assert run(t, "rewrite-deletes")["commits"] == (t.version == 2 and mode == MERGE)
    assert run(t, "rewrite-manifests")["commits"] == 1
    t.check(["bergy", "spark"])
    t.spark.run(f"ALTER TABLE {t} REPLACE PARTITION FIELD region WITH bucket(2, id)")
    assert run(t, "compact", "run", "--strategy=zorder", "--sort-by=id,note")["files_after"] == 2
    assert t.summary()["total-delete-files"] == "0"
    clean_up(t)
    if lineage:
        assert_same(t.spark.query(f"SELECT {LINEAGE} FROM {t}"), lineage)
    t.exchange()


@versions(2, 3)
def test_keys_become_positions_that_all_can_read(t):
    t.start(MERGE)
    t.delete(0)
    t.load().row_delta(deletes=arrow(orders([3, 4, 17])), join_cols=["id"])
    t.rows = without(t.rows, [3, 4, 17])
    assert run(t, "rewrite-deletes")["files_before"] == 2
    assert t.summary()["total-equality-deletes"] == "0"
    t.exchange()


@versions(2, 3)
def test_a_compaction_races_with_spark(t):
    t.start(MERGE)
    plan = t.load().maintenance.plan_compaction(rewrite_all=True)
    t.delete_in_spark(4)
    t.delete_in_spark(7, 9)
    assert plan.run().files_after == 3
    assert t.summary()["added-position-deletes"] == "3"
    t.check()
    plan = t.load().maintenance.plan_compaction(rewrite_all=True)
    t.insert_in_spark(orders([20]))
    t.load().row_delta(deletes=arrow(orders([5])), join_cols=["id"])
    t.rows = without(t.rows, [5])
    assert plan.run().files_after == 3
    t.check(["bergy", "spark"])
    t.spark.run(f"CALL system.rewrite_data_files('{t}', options => map('rewrite-all', 'true'))")
    t.spark.run(f"CALL system.rewrite_manifests('{t}')")
    clean_up(t)
    t.check(["bergy", "spark"])


@both_modes
def test_a_write_follows_its_rows_through_sparks_compaction(t, mode):
    t.start(mode)
    changed = [{**row, "note": "changed"} for row in orders([4, 13])]
    with t.load().transaction() as steps:
        steps.upsert(arrow(changed), ["id"])
        steps.delete("id = 5")
        t.spark.run(
            f"CALL system.rewrite_data_files('{t}', strategy => 'sort', sort_order => 'id DESC',"
            " options => map('rewrite-all', 'true'))"
        )
        assert t.summary()["deleted-data-files"] == "6"
    t.rows = without(t.rows, [4, 13, 5]) + changed
    t.exchange()

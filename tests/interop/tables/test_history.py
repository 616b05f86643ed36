"""Branches, tags, moving them, and reading what lies between two snapshots."""

import pytest
from model import assert_same, orders, without
from peers.spark import values
from tables.case import MERGE, both_modes

DAY_MS = 86_400_000


@both_modes
def test_branches_and_tags(t, mode):
    t.start(mode)
    tagged = t.rows
    t.bergy.run("tag", "create", t, "v1", "--max-ref-age", "7d")
    t.bergy.run("branch", "create", t, "audit", "--min-snapshots", 3)
    t.write("append", orders([20, 21]), "--branch", "audit")
    t.bergy.run("delete", t, "--where", "id = 0", "--branch", "audit")
    t.spark.run(f"DELETE FROM {t}.branch_audit WHERE id = 3")
    t.delete(6)
    t.check(ref="audit", rows=without(tagged, [0, 3]) + orders([20, 21]))
    t.check(ref="v1", rows=tagged)
    t.check(["bergy", "spark"])
    refs = t.spark.java_table(t).refs()
    assert (refs["v1"].maxRefAgeMs(), refs["audit"].minSnapshotsToKeep()) == (7 * DAY_MS, 3)


def test_fast_forward(t):
    t.start()
    t.spark.run(f"ALTER TABLE {t} CREATE BRANCH audit")
    t.spark.run(f"INSERT INTO {t}.branch_audit SELECT * FROM {values(orders([20]))}")
    t.write("append", orders([21]), "--branch", "audit")
    t.bergy.run("fast-forward", t, "main", "audit")
    t.bergy.run("branch", "delete", t, "audit")
    assert list(t.spark.java_table(t).refs()) == ["main"]
    t.rows += orders([20, 21])
    t.exchange()


def test_rollback_and_time_travel(t):
    t.start()
    kept, first = t.rows, t.head()
    t.delete(0, 1)
    undone, second = t.rows, t.metadata().current_snapshot()
    t.bergy.run("rollback", t, "--snapshot", first)
    t.rows = kept
    t.exchange()
    at = second.timestamp_ms
    assert_same(t.spark.query(f"SELECT * FROM {t} TIMESTAMP AS OF timestamp_millis({at})"), undone)
    t.spark.run(f"CALL system.set_current_snapshot('{t}', {second.snapshot_id})")
    assert_same(t.bergy.read(t), undone)
    assert_same(t.bergy.query("scan", t, "--snapshot", first), kept)


def test_cherry_pick(t):
    """Spark stages a write for audit, and we publish it; then the reverse with a branch."""
    t.start(properties={"write.wap.enabled": "true"})
    t.spark.run("SET spark.wap.id = job-1")
    try:
        t.insert_in_spark(orders([20, 21]))
    finally:
        t.spark.run("RESET spark.wap.id")
    staged = t.metadata().snapshots[-1].snapshot_id
    t.write("append", orders([22]), "--branch", "side")
    t.append(orders([23]))
    t.bergy.run("cherry-pick", t, "--snapshot", staged)
    t.check()
    with pytest.raises(Exception, match="Duplicate request to cherry pick wap id"):
        t.spark.run(f"CALL system.cherrypick_snapshot('{t}', {staged})")
    side = t.metadata().refs["side"].snapshot_id
    t.spark.run(f"CALL system.cherrypick_snapshot('{t}', {side})")
    t.rows += orders([22])
    t.check(["bergy"])


def test_incremental_scan(t):
    t.start()
    first = t.head()
    t.append(orders([20, 21]))
    t.delete(0, 20)
    t.insert_in_spark(orders([22]))
    last = t.head()
    t.append(orders([23]))
    reader = t.spark.session.read.option("start-snapshot-id", first).option("end-snapshot-id", last)
    assert_same(reader.table(t.name).toArrow().to_pylist(), orders([20, 21, 22]), "spark")
    ours = t.bergy.query("scan", t, "--appended-after", first, "--snapshot", last)
    assert_same(ours, orders([20, 21, 22]), "bergy")


@both_modes
def test_changes(t, mode):
    t.start(mode)
    first, heads, expected = t.head(), [], []

    def record(deleted, inserted):
        commit = {"_change_ordinal": len(heads), "_commit_snapshot_id": t.head()}
        heads.append(t.head())
        expected.extend({**row, "_change_type": "DELETE", **commit} for row in deleted)
        expected.extend({**row, "_change_type": "INSERT", **commit} for row in inserted)

    t.delete(0, 10)
    record(orders([0, 10]), [])
    t.spark.run(f"UPDATE {t} SET note = 'second 3' WHERE id = 3")
    record(orders([3]), orders([3], "second"))
    t.spark.run(f"CALL system.rewrite_data_files('{t}', options => map('rewrite-all', 'true'))")
    t.write("upsert", orders([6, 20], "third"), "--on", "id")
    record(orders([6]), orders([6, 20], "third"))
    assert_same(t.bergy.query("changes", t, "--from", first), expected, "bergy")
    if mode == MERGE:
        return  # Spark's changelog refuses delete files.
    t.spark.run(
        f"CALL system.create_changelog_view('{t}', changelog_view => 'feed', "
        f"options => map('start-snapshot-id', '{first}'))"
    )
    assert_same(t.spark.query("SELECT * FROM feed"), expected, "spark")

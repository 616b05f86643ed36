"""Spark reads what bergy has reverted and picked, and bergy reverts what Spark has written."""

from model import assert_same, orders, without
from peers.spark import values
from tables.case import both_modes

LINEAGE = "id, _row_id, _last_updated_sequence_number"


def row_ids(t):
    """By the column `id`, as Spark reads them."""
    if t.version < 3:
        return None
    theirs = t.spark.query(f"SELECT {LINEAGE} FROM {t}")
    assert_same(t.bergy.query("scan", t, "--select", LINEAGE), theirs)
    return {row["id"]: row["_row_id"] for row in theirs}


@both_modes
def test_bergy_reverts_the_writes_of_spark(t, mode):
    t.start(mode)
    ids = row_ids(t)
    written = []
    for statement in (
        f"DELETE FROM {t} WHERE id IN (1, 4)",
        f"UPDATE {t} SET note = 'wrong' WHERE id IN (2, 10)",
        f"MERGE INTO {t} t USING (SELECT * FROM {values(orders([3, 30], 'wrong'))}) s "
        "ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
        f"INSERT INTO {t} SELECT * FROM {values(orders([31, 32]))}",
    ):
        t.spark.run(statement)
        written.append(t.head())
    t.bergy.run("revert", t, "--snapshot", written.pop(0))
    t.spark.run(f"CALL system.rewrite_data_files('{t}', options => map('rewrite-all', 'true'))")
    t.delete_in_spark(5)
    for snapshot_id in written:
        t.bergy.run("revert", t, "--snapshot", snapshot_id)
    assert row_ids(t) == (ids and {i: row_id for i, row_id in ids.items() if i != 5})
    t.exchange()


@both_modes
def test_an_upsert_is_picked_and_reverted_across_compactions(t, mode):
    t.start(mode)
    ids, before, fixes = row_ids(t), t.rows, orders([2, 7], "second")
    t.write("upsert", fixes, "--on", "id", "--branch", "audit")
    t.bergy.run("compact", "run", t, "--rewrite-all")
    t.bergy.run("cherry-pick", t, "--snapshot", t.metadata().refs["audit"].snapshot_id)
    t.check(rows=without(before, (2, 7)) + fixes)
    assert row_ids(t) == ids
    picked = t.head()
    t.bergy.run("compact", "run", t, "--rewrite-all")
    t.bergy.run("revert", t, "--snapshot", picked)
    t.check()
    assert row_ids(t) == ids

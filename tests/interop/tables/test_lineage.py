"""Row lineage: both sides give a row the same id, and keep it through the other's rewrites."""

import pytest
from model import assert_same, orders
from tables.case import COPY, MERGE, modes, versions

COLUMNS = "id, _row_id, _last_updated_sequence_number"


def check_lineage(t, row_ids, sequence_numbers):
    """Both are dicts by the column `id`."""
    expected = [
        {"id": i, "_row_id": row_ids[i], "_last_updated_sequence_number": sequence_numbers[i]}
        for i in row_ids
    ]
    assert_same(t.bergy.query("scan", t, "--select", COLUMNS), expected, "bergy")
    assert_same(t.spark.query(f"SELECT {COLUMNS} FROM {t}"), expected, "spark")


@versions(3)
@pytest.mark.parametrize("mode", [COPY, MERGE])
def test_row_ids_survive_changes(t, mode):
    t.create(properties=modes(mode))
    t.append(orders(range(5)))
    t.insert_in_spark(orders(range(5, 10)))
    t.append(orders(range(10, 15)))
    t.delete(1, 6)
    t.write("upsert", orders([2, 7], "second"), "--on", "id")
    row_ids = {i: i for i in range(15) if i not in (1, 6)}
    sequence_numbers = {i: i // 5 + 1 for i in row_ids} | {2: 5, 7: 5}
    check_lineage(t, row_ids, sequence_numbers)
    t.spark.run(f"UPDATE {t} SET note = 'third' WHERE id IN (2, 3, 11)")
    t.delete(4, 12)
    del row_ids[4], row_ids[12]
    row_ids[20] = t.metadata().next_row_id
    assert row_ids[20] >= 15
    t.append(orders([20]))
    check_lineage(t, row_ids, sequence_numbers | {2: 6, 3: 6, 11: 6, 20: 8})


@versions(1, 2)
def test_first_commit_after_an_upgrade_numbers_old_rows(t):
    t.start()
    t.bergy.run("upgrade", t, 3)
    t.append(orders([20, 21]))
    before = t.spark.query(f"SELECT {COLUMNS} FROM {t}")
    assert sorted(row["_row_id"] for row in before) == list(range(20))
    assert_same(t.bergy.query("scan", t, "--select", COLUMNS), before)
    t.delete(0, 10)
    kept = [row for row in before if row["id"] not in (0, 10)]
    assert_same(t.spark.query(f"SELECT {COLUMNS} FROM {t}"), kept)


@versions(2, 3)
def test_metadata_columns(t):
    t.start(MERGE)
    t.delete(0, 4)
    columns = "id, _file, _pos, _spec_id, _partition"
    theirs = t.spark.query(f"SELECT {columns} FROM {t}")
    positions = {row["id"]: row["id"] % 9 // 3 for row in t.rows}
    assert {row["id"]: row["_pos"] for row in theirs} == positions
    assert_same(t.bergy.query("scan", t, "--select", columns), theirs)

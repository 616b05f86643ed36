"""MERGE and UPDATE: bergy and Spark run the same statements on twin tables, and race on one."""

from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pyarrow as pa
import pytest
from model import assert_same, orders
from peers.spark import values
from py4j.protocol import Py4JJavaError
from tables.case import COPY, MERGE, Case, modes

LINEAGE = "id, _row_id, _last_updated_sequence_number"

OPERATIONS = {1: "D", 2: "U", 3: "U", 4: "move", 6: "X", 9: "U", 30: "U", 31: "D", 32: "move"}
CHANGES = [
    {**row, "region": "far", "op": OPERATIONS[row["id"]]} for row in orders(OPERATIONS, "second")
]
CLAUSES = [
    "MATCHED AND s.op = 'D' THEN DELETE",
    "MATCHED AND s.op = 'U' AND t.id != 9 THEN UPDATE SET note = t.note || ', ' || s.note",
    "MATCHED AND s.op = 'move' THEN UPDATE SET *",
    "NOT MATCHED AND s.op = 'U' THEN INSERT (id, region, note) VALUES (s.id * 2, NULL, s.op)",
    "NOT MATCHED AND s.op != 'D' THEN INSERT *",
    "NOT MATCHED BY SOURCE AND t.id > 15 THEN DELETE",
    "NOT MATCHED BY SOURCE AND t.region IS NULL THEN UPDATE SET note = upper(t.note)",
]
ASSIGNMENTS, FILTER = "region = note, note = coalesce(region, 'none')", "id % 5 = 2 AND id < 18"


def merge_in_spark(t, rows, clauses):
    whens = " ".join(f"WHEN {clause}" for clause in clauses)
    t.spark.run(f"MERGE INTO {t} t USING (SELECT * FROM {values(rows)}) s ON t.id = s.id {whens}")


def lineage(t):
    """By the column `id`: the row's id and its sequence number, on which both readers agree."""
    theirs = t.spark.query(f"SELECT {LINEAGE} FROM {t}")
    assert_same(t.bergy.query("scan", t, "--select", LINEAGE), theirs)
    assert len({row["_row_id"] for row in theirs}) == len(theirs)
    return {row["id"]: (row["_row_id"], row["_last_updated_sequence_number"]) for row in theirs}


def fates(before, after):
    """For each row: whether it has kept its id, and when it was last updated."""
    return {i: (before.get(i, [None])[0] == after[i][0], after[i][1]) for i in after}


def start_in_spark(t, mode):
    t.create_in_spark("PARTITIONED BY (region)", properties=modes(mode))
    t.insert_in_spark(orders(range(18)))
    t.delete_in_spark(0, 8)
    t.spark.run(f"UPDATE {t} SET note = 'changed' WHERE id IN (3, 5)")


def start_in_bergy(t, mode):
    t.start(mode)
    t.delete(0, 8)


@pytest.mark.parametrize(
    ("version", "mode", "start"),
    [
        (2, COPY, start_in_bergy),
        (2, MERGE, start_in_spark),
        (3, COPY, start_in_spark),
        (3, MERGE, start_in_bergy),
        (3, MERGE, start_in_spark),
    ],
)
def test_a_statement_does_what_it_does_in_spark(t, mode, start):
    twin = Case(t.peers, f"{t}_twin", t.version)
    start(t, mode)
    start(twin, mode)
    before = [lineage(each) for each in (t, twin)] if t.version > 2 else None

    t.write("merge", CHANGES, "--on", "id", *(f"--when={clause}" for clause in CLAUSES))
    t.bergy.run("update", t, ASSIGNMENTS, "--where", FILTER)
    merge_in_spark(twin, CHANGES, CLAUSES)
    t.spark.run(f"UPDATE {twin} SET {ASSIGNMENTS} WHERE {FILTER}")

    t.rows = t.spark.read(twin)
    assert {row["id"] for row in t.rows} == {*range(2, 16), 32, 60} - {8}
    t.check()
    assert ("added-delete-files" in t.summary().additional_properties) == (mode == MERGE)
    if before:
        ours = fates(before[0], lineage(t))
        assert ours == fates(before[1], lineage(twin))
        assert {i for i, (has_kept_id, _) in ours.items() if not has_kept_id} == {32, 60}


def is_conflict(error):
    cause = error.java_exception.toString()
    return "ValidationException" in cause or "CommitFailedException" in cause


@pytest.mark.parametrize(("version", "mode"), [(2, COPY), (2, MERGE), (3, MERGE)])
def test_no_increment_is_lost_in_a_race_with_spark(t, mode):
    from bergy.exceptions import CommitFailedException

    keys, increment = [{"id": i} for i in range(4)], {"n": "t.n + 1"}
    t.create(columns="id long, n long", properties=modes(mode))
    t.append([{**key, "n": 0} for key in keys])
    theirs = [
        partial(t.spark.run, f"UPDATE {t} SET n = n + 1"),
        partial(merge_in_spark, t, keys, ["MATCHED THEN UPDATE SET n = t.n + 1"]),
    ]
    ours = [
        lambda table: (
            table.merge(pa.Table.from_pylist(keys), "id").when_matched_update(increment).execute()
        ),
        lambda table: table.update(increment),
    ]

    # A transaction that Spark overtakes is refused, and a lone statement starts again.
    for their_step, our_step in zip(theirs, ours, strict=True):
        table, transaction = t.load(), t.load().transaction()
        our_step(transaction)
        their_step()
        with pytest.raises(CommitFailedException):
            transaction.commit_transaction()
        our_step(table)
    total = 4

    # We keep committing while Spark's statement runs, which must then fail or count our commits.
    with ThreadPoolExecutor(1) as pool:
        for their_step, our_step in zip(theirs, ours, strict=True):
            running = pool.submit(their_step)
            for _ in range(8):
                our_step(t.load())
                total += 1
                if wait([running], timeout=0.05).done:
                    break
            error = running.exception()
            assert error is None or (isinstance(error, Py4JJavaError) and is_conflict(error)), error
            total += error is None
    t.check(["bergy", "spark"], rows=[{**key, "n": total} for key in keys])

"""`table.writer()`. The C tests cover failed commits, cancelling and back-pressure."""

import datetime as dt
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

from bergy.exceptions import BergyError, NoSuchTableError, ValidationError
from bergy.types import LongType, StringType

NEVER = dt.timedelta(hours=1)


@pytest.fixture
def table(catalog):
    return catalog.create_table("db.t", pa.schema([("id", pa.int32())]))


def ids(*values):
    return pa.table({"id": list(values)})


def column(table, name="id"):
    return table.scan().to_arrow()[name].to_pylist()


def test_threads_share_commits_and_keep_their_order(table, bergy):
    def work(thread):
        return [writer.append(ids(thread * 100 + i)) for i in range(10)]

    with table.writer() as writer, ThreadPoolExecutor(16) as pool:
        reports = list(pool.map(work, range(16)))
    order = [snapshot.snapshot_id for snapshot in table.snapshots()]
    assert len(order) < 160
    for own in reports:
        places = [order.index(report.snapshot_id) for report in own]
        assert places == sorted(set(places))
        assert {report.rows_inserted for report in own} == {1}
    read = bergy.pyiceberg().load_table("db.t").scan().to_arrow()["id"].to_pylist()
    assert sorted(read) == [thread * 100 + i for thread in range(16) for i in range(10)]


def test_a_ticket_is_a_future(table):
    with table.writer(commit_every=NEVER, snapshot_properties={"by": "me"}) as writer:
        good, bad = writer.submit(ids(1)), writer.submit(pa.table({"other": [2]}))
        with pytest.raises(TimeoutError):
            good.result(timeout=0.01)
        assert not good.done()
        with pytest.raises(ValidationError, match="other"):
            writer.flush()
    assert good.done()
    assert good.result(0).snapshot_id == table.current_snapshot().snapshot_id
    assert table.current_snapshot().summary["by"] == "me"
    with pytest.raises(ValidationError, match="other"):
        bad.result()
    assert column(table) == [1]


def test_a_dropped_tickets_failure_is_raised_at_the_end(table):
    writer = table.writer(commit_every=NEVER)
    writer.submit(ids(1 << 40))
    writer.submit(ids(1))
    with pytest.raises(ValidationError, match="nobody waited"):
        writer.close()
    assert column(table) == [1]


def test_a_held_tickets_failure_is_raised_unless_it_was_asked_for(table):
    writer = table.writer()
    tickets = [writer.submit(ids(value)) for value in ("x", 1, "y", "z")]
    with pytest.raises(ValidationError):
        tickets[2].result()
    with pytest.raises(ValidationError, match="2 of the writes"):
        writer.close()
    del tickets
    writer.close()
    assert column(table) == [1]


def test_a_flush_leaves_a_failure_to_the_append_that_waits_for_it(table):
    with table.writer(commit_every=NEVER) as writer, ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(writer.append, ids("x")) for _ in range(40)]
        while not all(call.done() for call in calls):
            writer.flush()
    assert {type(call.exception()) for call in calls} == {ValidationError}


@pytest.mark.parametrize(
    ("span", "error"),
    [("5s", TypeError), (True, TypeError), (-1, ValueError), (float("nan"), ValueError)],
)
def test_a_wrong_time_is_named(table, span, error):
    with pytest.raises(error, match="commit_every"):
        table.writer(commit_every=span)


def test_the_callers_memory_may_change_once_it_is_submitted(table):
    values = np.array([1, 2], np.int32)
    with table.writer(commit_every=NEVER) as writer:
        writer.submit(pa.table({"id": values}))
        values[:] = 0
    assert column(table) == [1, 2]


def test_a_fault_that_shows_only_in_writing_fails_one_caller(catalog):
    schema = pa.schema([("at", pa.timestamp("us"))])
    table = catalog.create_table("db.t", schema)
    table.update_spec().add_field("at", "hour").commit()
    times = [0, 1, 2**63 - 1, 3, 4]
    with table.writer(commit_every=NEVER) as writer:
        tickets = [writer.submit(pa.table([[time]], schema=schema)) for time in times]
        with pytest.raises(BergyError, match="1 of the writes"):
            writer.flush()
    with pytest.raises(BergyError, match="hour"):
        tickets.pop(2).result()
    assert [ticket.result().rows_inserted for ticket in tickets] == [1] * 4
    assert sorted(table.scan().to_arrow()["at"].cast("int64").to_pylist()) == [0, 1, 3, 4]


def test_a_large_input_is_streamed_after_what_came_before(table):
    batches = (ids(*range(start, start + 1000)) for start in range(1, 20001, 1000))
    with table.writer(commit_every=NEVER, max_pending_bytes=200_000) as writer:
        small, large = writer.submit(ids(0)), writer.submit(batches)
        assert (small.done(), large.done(), large.result().rows_inserted) == (True, True, 20000)
    assert [s.summary["added-records"] for s in table.snapshots()] == ["1", "20000"]
    assert sorted(column(table)) == list(range(20001))


def test_it_outlives_changes_of_the_schema_and_its_own_snapshots(table, catalog):
    other = catalog.load_table("db.t")
    with table.writer(commit_every=NEVER) as writer:
        writer.submit(ids(1))
        writer.flush()
        writer.submit(ids(2))
        other.refresh().overwrite(ids(3))
        other.maintenance.expire_snapshots().older_than(dt.datetime.now(dt.UTC)).commit()
        update = other.update_schema().update_column("id", LongType())
        update.add_column("note", StringType()).commit()
        writer.submit(pa.table({"id": [1 << 40], "note": ["new"]}))
    rows = sorted(zip(column(table), column(table, "note"), strict=True))
    assert rows == [(2, None), (3, None), (1 << 40, "new")]


def test_a_later_batch_can_give_an_unknown_column_its_type(catalog):
    nulls = pa.table({"id": [1], "note": pa.nulls(1)})
    table = catalog.create_table("db.t", nulls.schema, properties={"format-version": "3"})
    with table.writer(commit_every=NEVER) as writer:
        writer.submit(nulls)
        writer.submit(pa.table({"id": [2], "note": ["a"]}))
    assert column(table, "note") == [None, "a"]


def test_it_never_writes_to_a_table_that_took_the_name(table, catalog):
    with table.writer() as writer:
        catalog.drop_table("db.t")
        successor = catalog.create_table("db.t", table.schema())
        with pytest.raises(NoSuchTableError):
            writer.append(ids(1))
    assert successor.refresh().current_snapshot() is None


def test_a_tag_is_refused_at_once(table):
    table.manage_snapshots().create_tag(table.append(ids(1)).snapshot_id, "v1").commit()
    with pytest.raises(ValidationError, match="v1"):
        table.writer(branch="v1")


def test_the_end_of_the_program_commits_and_a_forked_child_does_not(table, tmp_path):
    code = """
import os, sys, pyarrow as pa
from bergy.catalog import load_catalog
writer = load_catalog().load_table("db.t").writer(commit_every=3600)
writer.submit(pa.table({"id": [1]}))
if os.fork() == 0:
    try: writer.submit(pa.table({"id": [2]}))
    except ValueError as error: print(error)
    sys.exit()
os.wait()
"""
    argv = [sys.executable, "-Wignore", "-c", code]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    assert "before a fork" in done.stdout
    assert column(table.refresh()) == [1]

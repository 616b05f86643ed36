"""An interrupt never hides a commit that landed.

Python runs a signal's handler when a native call returns, and the call's result is then lost. These
tests raise from each such return in turn.
"""

import datetime as dt
import sys
from itertools import count

import pyarrow as pa
import pytest

from bergy import _core
from bergy.types import StringType

ROWS = pa.table({"id": [1, 2]})
NATIVE = {id(value) for value in vars(_core).values()}


def is_interrupted(work, at):
    returns = count()

    def profile(frame, event, function):
        if event == "c_return" and id(function) in NATIVE and next(returns) == at:
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


def in_a_transaction(table):
    with table.transaction() as steps:
        steps.append(ROWS)
        steps.set_properties(a="b")


def among_transactions(table):
    steps = table.transaction()
    steps.append(ROWS)
    table.catalog.commit_transactions([steps])


def maintain(table):
    table.set_properties({"history.expire.max-snapshot-age-ms": "1"})
    table.maintenance.run()


def through_a_writer(table):
    with table.writer() as writer:
        writer.append(ROWS)


CHANGES = {
    "append": lambda table: table.append(ROWS),
    "upsert": lambda table: table.upsert(pa.table({"id": [7]}), ["id"]),
    "delete": lambda table: table.delete("id = 1"),
    "transaction": in_a_transaction,
    "schema": lambda table: table.update_schema().add_column("note", StringType()).commit(),
    "tag": lambda t: t.manage_snapshots().create_tag(t.snapshots()[0].snapshot_id, "v").commit(),
    "expiry": lambda t: (
        t.maintenance.expire_snapshots().older_than(dt.datetime.now(dt.UTC)).commit()
    ),
    "statistics": lambda table: table.compute_statistics(),
    "compaction": lambda table: table.maintenance.compact(rewrite_all=True),
    "manifests": lambda table: table.maintenance.rewrite_manifests(),
    "maintain": maintain,
    "commit_transactions": among_transactions,
    "writer": through_a_writer,
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_table_shows_what_the_catalog_has(catalog, name):
    landed = 0
    for at in count():
        table = catalog.create_table(f"db.t{at}", ROWS.schema)
        with table.transaction() as steps:
            steps.append(ROWS)
            steps.append(ROWS)
        before = table.metadata._file
        if not is_interrupted(lambda table=table: CHANGES[name](table), at):
            break
        assert table.metadata_location == catalog.load_table(table.name()).metadata_location
        landed += table.metadata_location != before
    assert landed > 0


def test_the_interrupt_says_so_and_a_second_commit_repeats_nothing(catalog, monkeypatch):
    def commit_and_interrupt(handle, commit=_core.transaction_commit):
        commit(handle)
        raise KeyboardInterrupt

    table = catalog.create_table("db.t", ROWS.schema)
    steps = table.transaction()
    steps.append(ROWS)
    monkeypatch.setattr(_core, "transaction_commit", commit_and_interrupt)
    with pytest.raises(KeyboardInterrupt, match="already landed"):
        steps.commit_transaction()
    assert steps.commit_transaction().scan().count() == 2


def test_a_view_shows_what_the_catalog_has(bergy, catalog):
    bergy("view", "create", "db.v", "--sql", "SELECT 1 AS id", "--schema", "id int")
    view = catalog.load_view("db.v")
    assert is_interrupted(lambda: view.set_properties(a="b"), 0)
    assert view.properties["a"] == "b"

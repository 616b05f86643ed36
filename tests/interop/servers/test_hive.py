"""The metastore's locks."""

import pytest
from hive_metastore.ttypes import (
    GetTableRequest,
    LockComponent,
    LockLevel,
    LockRequest,
    LockType,
    ShowLocksRequest,
    UnlockRequest,
)
from pyiceberg.catalog.hive import _HiveClient

from bergy import exceptions as ex
from bergy.view.metadata import ViewVersion
from servers.kit.process import until
from servers.kit.relay import LOSE_ANSWER, PASS, Relay
from servers.kit.rows import arrow, assert_holds, create, files_of


@pytest.fixture(params=["hive2", "hive4"])
def hive(request, connect):
    return connect(request.param)


def locks_on(hive, ns):
    with _HiveClient(hive.settings()["uri"]) as client:
        return client.show_locks(ShowLocksRequest(ns, "t")).locks


def release_locks(hive, ns):
    for lock in locks_on(hive, ns):
        with _HiveClient(hive.settings()["uri"]) as client:
            client.unlock(UnlockRequest(lock.lockid))


def test_hive_waits_for_the_lock_and_leaves_none(hive, ns):
    table = create(hive.again(**{"iceberg.hive.lock-timeout-ms": "300"}), f"{ns}.t")
    with _HiveClient(hive.settings()["uri"]) as client:
        part = LockComponent(LockType.EXCLUSIVE, LockLevel.TABLE, ns, "t")
        client.lock(LockRequest([part], user="other", hostname="here"))
    before = files_of(hive)
    with pytest.raises(ex.StorageError, match="held it for too long"):
        table.append(arrow([1]))
    assert files_of(hive) == before
    assert [lock.user for lock in locks_on(hive, ns)] == ["other"]
    release_locks(hive, ns)
    with Relay(hive.port) as relay:
        relay.judge = lambda data: LOSE_ANSWER if b"\0\0\0\x04lock" in data else PASS
        hive.again(relay.port).load_table(f"{ns}.t").append(arrow([2]))
    assert locks_on(hive, ns) == []
    assert_holds(table.refresh(), [2])


def test_a_hive_lock_that_is_lost_before_the_change_is_a_plain_failure(hive, ns):
    with Relay(hive.port) as relay:
        table = create(hive.again(relay.port), f"{ns}.t")
        relay.judge = lambda data: (b"heartbeat" in data and release_locks(hive, ns)) or PASS
        with pytest.raises(ex.StorageError, match="lock on the table was lost"):
            table.append(arrow([1]))
    assert_holds(hive.catalog.load_table(f"{ns}.t"), [])


def test_a_hive_lock_that_is_lost_during_the_change_is_an_unknown_outcome(hive, ns):
    """Another writer takes the lock, and overwrites the change from what it read before."""
    with Relay(hive.port) as relay:
        table = create(hive.again(relay.port), f"{ns}.t")
        with _HiveClient(hive.settings()["uri"]) as client:
            old = hive_table(client, ns)
        has_altered = []

        def judge(data):
            if b"heartbeat" in data and has_altered:
                release_locks(hive, ns)
                with _HiveClient(hive.settings()["uri"]) as client:
                    client.alter_table(ns, "t", old)
            has_altered.extend([True] * (b"alter_table" in data))
            return PASS

        relay.judge = judge
        with pytest.raises(ex.CommitStateUnknownException, match="lock on the table was lost"):
            table.append(arrow([1]))


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize("verdict", [PASS, LOSE_ANSWER], ids=["answered", "unanswered"])
def test_a_change_that_lands_without_its_lock_is_no_success(hive, ns, verdict, kind):
    """It may have overwritten the commit of a writer that had the lock meanwhile."""
    with Relay(hive.port) as relay:
        catalog = hive.again(relay.port)
        if kind == "view":
            version = ViewVersion(representations=[{"sql": "select 1", "dialect": "spark"}])
            subject = catalog.create_view(f"{ns}.t", "n int", version)
        else:
            subject = create(catalog, f"{ns}.t")

        def judge(data):
            if b"alter_table" not in data:
                return PASS
            release_locks(hive, ns)
            return verdict

        relay.judge = judge
        with pytest.raises(ex.CommitStateUnknownException, match="lost during the change"):
            subject.set_properties(mine="yes") if kind == "view" else subject.append(arrow([1]))
        if kind == "view":
            assert subject.refresh().properties["mine"] == "yes"
        else:
            assert_holds(subject.refresh(), [1])


def test_hive_can_be_told_to_read_all_new_tables(hive, ns):
    create(hive.again(**{"iceberg.engine.hive.enabled": "true"}), f"{ns}.t")
    with _HiveClient(hive.settings()["uri"]) as client:
        assert "storage_handler" in hive_table(client, ns).parameters


def test_hive_forgets_a_property_that_is_removed(hive, ns):
    settings = {"external.table.purge": "true", "engine.hive.enabled": "true"}
    table = create(hive.catalog, f"{ns}.t", properties=settings)
    with _HiveClient(hive.settings()["uri"]) as client:
        keys = {*settings, "storage_handler"}
        assert keys <= set(hive_table(client, ns).parameters)
        with table.transaction() as transaction:
            transaction.remove_properties(*settings)
        assert not keys & set(hive_table(client, ns).parameters)


def hive_table(client, ns):
    return client.get_table_req(GetTableRequest(ns, "t")).table


def test_hive_heartbeats_go_on_during_a_slow_change(hive, ns):
    beats, seen_while_altering = [], []

    def judge(data):
        beats.extend([True] * (b"heartbeat" in data))
        if b"alter_table" in data:
            count = len(beats)
            seen_while_altering.append(until(lambda: len(beats) > count + 1, "heartbeats", 20))
        return PASS

    with Relay(hive.port) as relay:
        catalog = hive.again(relay.port, **{"iceberg.hive.lock-heartbeat-interval-ms": "20"})
        relay.judge = judge
        create(catalog, f"{ns}.t").append(arrow([1]))
    assert seen_while_altering == [True]


def test_without_locks_the_server_compares(hive, ns):
    rival = create(hive.catalog, f"{ns}.t", properties={"engine.hive.lock-enabled": "false"})
    calls = []

    def judge(data):
        calls.append(data)
        if b"alter_table" in data and not rival.snapshots():
            rival.append(arrow([1]))
        return PASS

    with Relay(hive.port) as relay:
        relay.judge = judge
        table = hive.again(relay.port).load_table(f"{ns}.t")
        table.append(arrow([2]))
        assert_holds(table, [1, 2])
        table.remove_properties("engine.hive.lock-enabled")
        assert not any(b"heartbeat" in data for data in calls)
        table.append(arrow([3]))
        assert any(b"heartbeat" in data for data in calls)

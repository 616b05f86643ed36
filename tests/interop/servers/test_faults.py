"""A commit whose request or answer goes astray is never lost, never doubled, and harms no file."""

import itertools
import random
import time

import pytest

from bergy import exceptions as ex
from servers.kit.process import HOST
from servers.kit.relay import LOSE_ANSWER, LOSE_REQUEST, PASS, STALL, Relay
from servers.kit.rows import arrow, assert_holds, create, files_of
from servers.kit.web import Proxy, Reply

IMPATIENT = {
    **{f"{name}.retry.min-wait-ms": "1" for name in ("rest", "glue")},
    **{f"{name}.request-timeout": "2" for name in ("rest", "glue")},
}
COMMIT_MARKS = {
    "postgres": b"COMMIT\0",
    "mariadb": b"\x03COMMIT",
    "odbc": b"COMMIT\0",
    "hive2": b"alter_table",
    "hive4": b"alter_table",
}


def is_commit(request):
    target = request.headers.get("X-Amz-Target", "")
    return target.endswith("UpdateTable") or (not target and request.method == "POST")


@pytest.fixture(params=["rest", "glue"])
def at(request, connect):
    return connect(request.param)


@pytest.fixture
def proxy(at):
    with Proxy(f"http://{HOST}:{at.port}") as proxy:
        yield proxy


def spoil(fault, send):
    if fault == "late":
        time.sleep(4)
    elif fault == "cut":
        return Reply(200, b'{"metadata": {}}', cut_at=5)
    elif fault == "twice":
        return send()
    return Reply(fault) if isinstance(fault, int) else None


@pytest.mark.parametrize("fault", ["drop", "late", "cut", "twice", 429, 500, 502, 503, 504])
def test_a_commit_that_landed_is_found(fault, at, proxy, ns):
    table = create(at.again(proxy.server_port, **IMPATIENT), f"{ns}.t")
    commits = itertools.count()
    proxy.meddle = lambda request, send: (
        send() and spoil(fault, send) if is_commit(request) and next(commits) == 0 else send()
    )
    table.append(arrow([1]))
    assert_holds(at.catalog.load_table(f"{ns}.t"), [1])
    assert next(commits) == (2 if fault == 429 else 1)


@pytest.mark.parametrize("fault", ["drop", 500, 503])
def test_a_commit_that_may_yet_land_keeps_its_files(fault, at, proxy, ns):
    table = create(at.again(proxy.server_port, **IMPATIENT), f"{ns}.t")
    held = []
    proxy.meddle = lambda request, send: (
        held.append(send) or spoil(fault, send) if is_commit(request) else send()
    )
    with pytest.raises(ex.CommitStateUnknownException):
        table.append(arrow([1]))
    assert_holds(at.catalog.load_table(f"{ns}.t"), [])
    (late,) = held
    assert late().status == 200
    assert_holds(at.catalog.load_table(f"{ns}.t"), [1])


@pytest.mark.parametrize("fault", ["twice", 429])
def test_a_commit_that_met_itself_keeps_its_files_when_nothing_answers(fault, at, proxy, ns):
    table = create(at.again(proxy.server_port, **IMPATIENT), f"{ns}.t")

    def meddle(request, send):
        if is_commit(request):
            proxy.meddle = lambda *_: Reply(429)
            return send() and spoil(fault, send)
        return send()

    proxy.meddle = meddle
    with pytest.raises(ex.CommitStateUnknownException):
        table.append(arrow([1]))
    assert_holds(at.catalog.load_table(f"{ns}.t"), [1])


def test_a_lost_answer_to_a_creation_is_not_a_refusal(connect, ns):
    at = connect("rest")
    with Proxy(f"http://{HOST}:{at.port}") as proxy:
        catalog = at.again(proxy.server_port, **IMPATIENT)
        proxy.meddle = lambda request, send: send() and None if is_commit(request) else send()
        with pytest.raises(ex.CommitStateUnknownException):
            create(catalog, f"{ns}.t")
    assert at.catalog.table_exists(f"{ns}.t")


def test_a_bad_network_neither_loses_nor_doubles(at, proxy, ns):
    generator = random.Random(3)
    patient = {f"{name}.retry.num-retries": "20" for name in ("rest", "glue")}
    table = create(at.again(proxy.server_port, **IMPATIENT, **patient), f"{ns}.t")

    def meddle(request, send):
        fault = generator.choice([None] * 8 + ["drop", "cut", "twice", 429, 500, 503])
        if fault is not None and generator.random() < 0.5:
            send()
        return send() if fault is None else spoil(fault, send)

    proxy.meddle = meddle
    acknowledged = []
    for number in range(25):
        try:
            table.append(arrow([number]))
            acknowledged.append(number)
        except ex.CommitStateUnknownException:
            pass
    assert len(acknowledged) > 12
    assert_holds(at.catalog.load_table(f"{ns}.t"), acknowledged)


@pytest.mark.parametrize("name", COMMIT_MARKS)
def test_a_lost_connection_at_the_commit(name, connect, ns):
    at = connect(name)
    with Relay(at.port) as relay:
        table = create(at.again(relay.port), f"{ns}.t")
        relay.judge = lambda data: LOSE_ANSWER if COMMIT_MARKS[name] in data else PASS
        table.append(arrow([1]))
        before = files_of(at)
        relay.judge = lambda data: LOSE_REQUEST if COMMIT_MARKS[name] in data else PASS
        with pytest.raises(ex.CommitStateUnknownException):
            table.append(arrow([2]))
        # A data file, a manifest, its list and the metadata.
        assert len(files_of(at) - before) == 4
        relay.judge = lambda data: PASS
        table.append(arrow([3]))
    assert_holds(at.catalog.load_table(f"{ns}.t"), [1, 3])


@pytest.mark.parametrize("name", ["postgres", "mariadb", "hive2"])
def test_a_server_that_falls_silent_times_out(name, connect):
    at = connect(name)
    with Relay(at.port) as relay:
        limits = {"bergy.sql.timeout-ms": "1000", "bergy.hive.timeout-ms": "300"}
        catalog = at.again(relay.port, **limits)
        relay.judge = lambda data: STALL
        with pytest.raises(ex.StorageError):
            catalog.list_namespaces()

"""The server inside a Python program."""

import os
import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest
from pyiceberg.catalog import load_catalog as load_pyiceberg
from serving import Caller

from bergy.catalog import load_catalog
from bergy.exceptions import BergyError

ROWS = pa.table({"id": [1, 2]})


def test_a_test_can_serve_a_catalog_in_memory(tmp_path):
    catalog, seen = load_catalog("t", type="memory", warehouse=str(tmp_path)), []
    with catalog.serve(log=seen.append) as server:
        theirs = load_pyiceberg("lake", type="rest", uri=server.uri)
        theirs.create_namespace("db")
        theirs.create_table("db.t", ROWS.schema).append(ROWS)
        assert catalog.load_table("db.t").scan().to_arrow() == ROWS
    assert [(event.operation, event.subject, event.status) for event in seen] == [
        ("createNamespace", "db", 200),
        ("createTable", "db.t", 200),
        ("updateTable", "db.t", 200),
    ]
    server.stop()
    with pytest.raises(ConnectionError):
        Caller(server.uri)("GET", "/health")


def test_clients_are_made_listed_and_revoked(catalog):
    secret = catalog.add_client("etl", read=["a", ("b", "c.d")], admin="*")
    (client,) = catalog.list_clients()
    assert (client.name, client.read, client.admin) == ("etl", [("a",), ("b", "c.d")], [()])
    with catalog.serve() as server:
        caller = Caller(server.uri, secret)
        assert caller("GET", "/v1/config").status == 200
        catalog.revoke_client("etl")
        assert caller("GET", "/v1/config").status == 401
    assert catalog.list_clients() == []


def test_wrong_options_are_refused(catalog):
    with pytest.raises(TypeError, match="readonly"):
        catalog.serve(readonly=True)
    with catalog.serve() as first, pytest.raises(BergyError, match="in use"):
        catalog.serve(first.uri.removeprefix("http://"))


def test_a_forked_child_commits_after_the_parents_server_has_stopped(catalog, bergy, tmp_path):
    """In WAL mode, a connection that crossed the fork would make the child lose its commits."""
    catalog.create_namespace("a")
    with closing(sqlite3.connect(tmp_path / "iceberg_catalog.db")) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
    waiting, signal = os.pipe()
    with catalog.serve():
        catalog.create_namespace("b")
        if (child := os.fork()) == 0:
            try:
                os.read(waiting, 1)
                for name in "cd":
                    catalog.create_namespace(name)
                    bergy("list")
            finally:
                os._exit(0)
    os.write(signal, b"x")
    os.waitpid(child, 0)
    os.close(waiting)
    os.close(signal)
    assert catalog.list_namespaces() == [(name,) for name in "abcd"]

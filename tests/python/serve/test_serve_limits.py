"""What one client may cost, and how the server ends."""

import json
import signal
import socket
import threading
from contextlib import ExitStack, suppress
from http.client import HTTPException
from urllib.parse import urlsplit

from serving import eventually, path_of, serving, set_properties

MAX_BODY_BYTES = 16 << 20
MAX_CONNECTIONS = 512


def connect(server):
    address = urlsplit(server.uri)
    return socket.create_connection((address.hostname, address.port), timeout=60)


def head(path, *lines):
    return "\r\n".join([f"POST {path} HTTP/1.1", "Host: localhost", *lines, "", ""]).encode()


def status_of(link):
    return int(link.makefile("rb").readline().split()[1])


def metric(server, name):
    lines = server("GET", "/metrics").text.splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"bergy_{name} "))


def test_a_large_body_is_refused_by_its_head_alone(server):
    with connect(server) as link:
        link.sendall(head("/v1/namespaces", f"Content-Length: {MAX_BODY_BYTES + 1}"))
        assert status_of(link) == 413
    body = json.dumps({"namespace": ["large"]}).encode()
    assert server("POST", "/v1/namespaces", body.ljust(MAX_BODY_BYTES)).status == 200


def test_a_large_body_in_chunks_is_refused_too(server):
    with connect(server) as link:
        link.sendall(head("/v1/namespaces", "Transfer-Encoding: chunked"))
        for _ in range(17):
            link.sendall(b"100000\r\n" + b" " * (1 << 20) + b"\r\n")
        link.sendall(b"0\r\n\r\n")
        assert status_of(link) == 413


def test_a_long_head_and_a_deep_body_are_refused(server):
    with connect(server) as link:
        link.sendall(head("/v1/namespaces", "X-Long: " + "x" * 32700))
        assert status_of(link) == 431
    assert server("POST", "/v1/namespaces", b"[" * 100_000).status == 400


def test_a_body_of_very_many_small_values_is_refused(server):
    body = b'{"namespace":["many"],"more":[%b0]}'
    assert server("POST", "/v1/namespaces", body % (b"0," * 2_000_000)).status == 413
    assert server("POST", "/v1/namespaces", body % (b"0," * 1_000_000)).status == 200


def test_slow_clients_are_cut_and_others_are_served(server):
    starts = [
        b"",
        b"GET /v1/config HTTP/1.1\r\nX: ",
        head("/v1/namespaces", "Content-Length: 9999"),
    ]
    with ExitStack() as stack:
        links = [stack.enter_context(connect(server)) for _ in starts]
        for link, start in zip(links, starts, strict=True):
            link.sendall(start)

        def drip():
            for link in links[1:]:
                with suppress(OSError):
                    link.sendall(b" ")
            return metric(server, "connections_cut_total") == len(links)

        eventually(drip)


def test_idle_connections_make_room_and_busy_ones_are_limited(server):
    with ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS + 8):
            stack.enter_context(connect(server))
        assert server("GET", "/v1/config").status == 200
        assert metric(server, "connections_cut_total") > 0
    eventually(lambda: metric(server, "connections") < 8)
    with ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS):
            link = stack.enter_context(connect(server))
            link.sendall(head("/v1/namespaces", "Content-Length: 9", "Expect: 100-continue"))
            assert status_of(link) == 100
        refused = server("GET", "/v1/config")
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    eventually(lambda: server("GET", "/v1/config").status == 200)


def test_sigterm_finishes_a_request_that_has_begun(server, catalog):
    body = json.dumps({"namespace": ["late"]}).encode()

    def is_closed():
        try:
            return server("GET", "/health").status == 503
        except (OSError, HTTPException):
            return True

    with connect(server) as idle, connect(server) as link:
        link.sendall(head("/v1/namespaces", f"Content-Length: {len(body)}", "Expect: 100-continue"))
        assert status_of(link) == 100
        server.process.terminate()
        eventually(is_closed)
        link.sendall(body)
        assert status_of(link) == 200
        assert server.process.wait(timeout=60) == 0
        assert idle.recv(1) == b""
    assert catalog.namespace_exists("late")


def test_a_server_that_is_killed_under_load_loses_no_acknowledged_commit(bergy, catalog):
    catalog.create_namespace("db")
    names = [f"db.t{number % 3}" for number in range(6)]
    for name in set(names):
        catalog.create_table(name, "id long")
    acknowledged = [0] * len(names)

    def commit_for_ever(server, number):
        with suppress(OSError, HTTPException):
            while True:
                change = set_properties(**{f"k{number}": str(acknowledged[number] + 1)})
                acknowledged[number] += server.commit(names[number], change).status == 200

    for round in range(1, 6):
        with serving(bergy, status=-signal.SIGKILL) as server:
            threads = [
                threading.Thread(target=commit_for_ever, args=(server, n))
                for n in range(len(names))
            ]
            for thread in threads:
                thread.start()
            eventually(lambda goal=round * 5: min(acknowledged) >= goal)
            server.process.kill()
            for thread in threads:
                thread.join()
        for number, name in enumerate(names):
            stored = int(catalog.load_table(name).properties[f"k{number}"])
            assert stored - acknowledged[number] in (0, 1)
    with serving(bergy) as server:
        assert server("GET", path_of(names[0])).status == 200

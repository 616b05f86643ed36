"""A TCP proxy that can lose a request, or its answer."""

import select
import socket
import threading
from contextlib import suppress

from servers.kit.process import HOST

PASS, LOSE_REQUEST, LOSE_ANSWER, STALL = range(4)


class Relay:
    """`judge(data)` sees what a client sends, and gives one of the four verdicts.

    Requests for which `takes_turns(data)` holds reach the server one at a time.
    """

    def __init__(self, upstream_port):
        self.upstream = (HOST, upstream_port)
        self.judge = lambda data: PASS
        self.edit = lambda data: data
        self.takes_turns = lambda data: False
        self.turn = threading.Lock()
        self.listener = socket.create_server((HOST, 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        verdict = PASS
        with suppress(OSError), client, socket.create_connection(self.upstream) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 20)
                # H2 writes in pieces, and would wait 40 ms for each to be acknowledged.
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                if source is client and data and verdict == PASS:
                    verdict = self.judge(data)
                if not data or verdict == (LOSE_REQUEST if source is client else LOSE_ANSWER):
                    return
                if source is client and self.takes_turns(data):
                    with self.turn:
                        server.sendall(self.edit(data))
                        select.select([server], [], [])
                elif verdict != STALL:
                    (server if source is client else client).sendall(self.edit(data))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

"""An HTTP server in this process: a mock, or a proxy that goes wrong on request."""

import http.client
import json
import socket
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from servers.kit.process import HOST

HOP_HEADERS = {"connection", "content-length", "transfer-encoding", "keep-alive"}


@dataclass
class Request:
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None  # The connection ends after so many bytes of the body.

    def __post_init__(self):
        if not isinstance(self.body, bytes):
            text = self.body if isinstance(self.body, str) else json.dumps(self.body)
            self.body = text.encode()

    @property
    def json(self):
        return json.loads(self.body)


def error(status, kind, message="it failed"):
    """As a REST catalog words it."""
    return Reply(status, {"error": {"message": message, "type": kind, "code": status}})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.seen.append(request)
        reply = self.server.answer(request)
        self.close_connection = reply is None or reply.cut_at is not None
        if reply is not None:
            self.send_response_only(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: reply.cut_at])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve  # noqa: N815

    def log_message(self, *_):
        pass


class Web(ThreadingHTTPServer):
    """`answer` turns a Request into a Reply, or into None to hang up. It may be replaced."""

    request_queue_size = 256
    block_on_close = False

    def __init__(self, answer, tls=None):
        super().__init__((HOST, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer, self.seen = answer, []
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of many tests."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def forward(url, request):
    """Passes a request on, with the Host that it was signed for."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.connect()
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        target = request.target.removeprefix(url)
        connection.putrequest(request.method, target, skip_host=True, skip_accept_encoding=True)
        for name, value in request.headers.items():
            if name.lower() not in HOP_HEADERS:
                connection.putheader(name, value)
        connection.putheader("Content-Length", len(request.body))
        connection.endheaders(request.body)
        answer = connection.getresponse()
        dropped = HOP_HEADERS - ({"content-length"} if request.method == "HEAD" else set())
        headers = {k.title(): v for k, v in answer.getheaders() if k.lower() not in dropped}
        return Reply(answer.status, answer.read(), headers)
    finally:
        connection.close()


class Proxy(Web):
    """`meddle(request, send)` answers in the server's place, and calls `send()` to ask it."""

    def __init__(self, upstream):
        self.meddle = lambda request, send: send()
        super().__init__(lambda request: self.meddle(request, lambda: forward(upstream, request)))

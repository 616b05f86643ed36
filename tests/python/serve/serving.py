"""`bergy serve` as a process on loopback, and plain HTTP to it."""

import json
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote, urlsplit

from bergy.catalog import load_catalog

SCHEMA = {
    "type": "struct",
    "fields": [
        {"id": 1, "name": "id", "type": "long", "required": False},
        {"id": 2, "name": "note", "type": "string", "required": False},
    ],
}
VIEW_VERSION = {
    "version-id": 1,
    "schema-id": 0,
    "timestamp-ms": 1,
    "summary": {},
    "default-namespace": ["db"],
    "representations": [{"type": "sql", "dialect": "spark", "sql": "SELECT 1"}],
}


def space_path(*levels):
    return "/v1/namespaces/" + "%1F".join(quote(level, safe="") for level in levels)


def path_of(name, kind="tables"):
    *levels, last = name.split(".") if isinstance(name, str) else name
    return f"{space_path(*levels)}/{kind}/{quote(last, safe='')}"


def identifier(name):
    *levels, last = name.split(".")
    return {"namespace": levels, "name": last}


def set_properties(**properties):
    return {"action": "set-properties", "updates": properties}


@dataclass
class Caller:
    uri: str
    token: str | None = None

    def holding(self, token):
        return replace(self, token=token)

    def connect(self):
        return HTTPConnection(urlsplit(self.uri).netloc, timeout=60)

    def __call__(self, method, path, body=None, headers=None):
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        with closing(self.connect()) as link:
            link.request(method, path, data, sent | (headers or {}))
            response = link.getresponse()
            text = response.read().decode()
        is_json = text and response.headers["Content-Type"] == "application/json"
        answer = json.loads(text) if is_json else None
        error = answer.get("error") if answer and response.status >= 400 else None
        return SimpleNamespace(
            status=response.status, headers=response.headers, text=text, json=answer, error=error
        )

    def ok(self, *args, **options):
        answer = self(*args, **options)
        assert answer.status in (200, 204), answer.text
        return answer.json

    def create_namespace(self, name, **properties):
        body = {"namespace": name.split("."), "properties": properties}
        return self("POST", "/v1/namespaces", body)

    def create_table(self, name, **members):
        *levels, last = name.split(".") if isinstance(name, str) else name
        body = {"name": last, "schema": SCHEMA, **members}
        return self("POST", f"{space_path(*levels)}/tables", body)

    def create_view(self, name, **members):
        *levels, last = name.split(".")
        body = {"name": last, "schema": SCHEMA, "view-version": VIEW_VERSION, "properties": {}}
        return self("POST", f"{space_path(*levels)}/views", body | members)

    def commit(self, name, *updates, requirements=(), headers=None):
        body = {"requirements": list(requirements), "updates": list(updates)}
        return self("POST", path_of(name), body, headers)

    def metadata(self, name):
        return self.ok("GET", path_of(name))["metadata"]


def local_catalog(folder):
    """The embedded catalog of that folder, as another program would open it."""
    settings = {"uri": f"sqlite:///{folder}/iceberg_catalog.db"}
    return load_catalog("default", **settings, warehouse=f"file://{folder}/warehouse")


@contextmanager
def serving(bergy, *flags, listen="127.0.0.1:0", status=0):
    """Gives a caller with no token. The server must end well, so a sanitizer's report fails."""
    with tempfile.NamedTemporaryFile() as log:
        arguments = ("serve", "--listen", listen, "--json", *flags)
        with bergy.start(*arguments, stdout=subprocess.PIPE, stderr=log) as process:
            try:
                line = process.stdout.readline()
                assert line, Path(log.name).read_text()
                caller = Caller(json.loads(line)["uri"])
                caller.process, caller.log = process, Path(log.name)
                yield caller
            finally:
                process.terminate()
                process.wait(timeout=60)
        assert process.returncode == status, Path(log.name).read_text()


def events(server):
    return [json.loads(line) for line in server.log.read_text().splitlines()]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result

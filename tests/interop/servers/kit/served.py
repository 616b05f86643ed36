"""`bergy serve`, on the catalog that some properties name."""

import json
import os
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bergy.catalog import load_catalog
from servers.kit.process import HOST, free_port, running


@dataclass
class Served:
    port: int
    pid: int
    log: Path
    catalog: object  # The same catalog, reached without the server.

    @property
    def uri(self):
        return f"http://{HOST}:{self.port}"

    def get(self, path, secret=""):
        request = urllib.request.Request(
            self.uri + path, headers={"Authorization": f"Bearer {secret}"}
        )
        with urllib.request.urlopen(request) as answer:
            return answer.read().decode()

    def events(self):
        lines = map(json.loads, self.log.read_text().splitlines())
        return [line for line in lines if "operation" in line]


def embedded(folder):
    return {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": f"file://{folder}/warehouse"}


@contextmanager
def serving(folder, properties, *flags, name="default"):
    port = free_port()
    command = [os.environ["BERGY_COMMAND"], "--catalog", name]
    for key, value in properties.items():
        command += ["--set", f"{key}={value}"]
    command += ["serve", "--listen", f"{HOST}:{port}", "--json", *flags]
    folder.mkdir(exist_ok=True)
    with running(command, port, folder) as child:
        yield Served(port, child.pid, folder / "server.log", load_catalog(name, **properties))
    assert child.returncode == 0


@contextmanager
def on_disk(folder):
    """Tests put tables into their own folders, which lie beside this one."""
    with serving(folder, embedded(folder), "--allow-location", folder.parent) as served:
        yield served.port

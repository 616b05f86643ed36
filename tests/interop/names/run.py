"""Runs the tests that count in two processes, which can reach one REST catalog and nothing else."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from peers import CACHE

from bergy.catalog import load_catalog

from .prepare import prepare

RELEASE = CACHE / "pyiceberg-source"
# Of about equal length. Those of the second share a server, on which they use the same names.
PARTS = (["tests", "--ignore=tests/integration"], ["tests/integration"])


def environment(folder: Path, closed_port: int) -> dict[str, str]:
    """The example tables are at `s3://bucket`. A request for them meets a proxy that refuses."""
    proxy = f"http://127.0.0.1:{closed_port}"
    paths = [str(Path(__file__).parents[1]), os.environ["PYTHONPATH"]]
    return {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": os.pathsep.join(paths),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "HOME": str(folder),
        "NAMES_RELEASE": str(RELEASE),
        "NAMES_ON_PYICEBERG": os.environ.get("NAMES_ON_PYICEBERG", ""),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": proxy,
        "http_proxy": proxy,
        "https_proxy": proxy,
        "no_proxy": "127.0.0.1",
    }


def start(folder: Path, index: int, arguments: list[str], env: dict[str, str]) -> subprocess.Popen:
    plugins = ["-p", "names.plugin", "-p", "pytest_lazy_fixtures.plugin", "-p", "no:cacheprovider"]
    options = ["-q", "--tb=line", "--disable-warnings", f"--basetemp={folder / f'tmp{index}'}"]
    with open(folder / f"{index}.log", "w") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", *plugins, *options, *arguments],
            cwd=folder,
            env={**env, "NAMES_RESULTS": str(folder / f"{index}.json")},
            stdout=log,
            stderr=log,
        )


def run(folder: Path, parts=PARTS) -> dict[str, str | None]:
    """Gives each test's failure, or None if it passed."""
    catalog = load_catalog(local=folder / "served")
    catalog.create_namespace("default")
    with ExitStack() as stack:
        server = stack.enter_context(catalog.serve())
        # Bound, so that nobody else has the port, but not listening.
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        prepare(RELEASE, folder, server.uri, catalog.properties["warehouse"])
        env = environment(folder, closed.getsockname()[1])
        runs = [stack.enter_context(start(folder, *part, env)) for part in enumerate(parts)]
        results = {}
        for index, process in enumerate(runs):
            assert process.wait() in (0, 1), (folder / f"{index}.log").read_text()
            results |= json.loads((folder / f"{index}.json").read_text())
    return results

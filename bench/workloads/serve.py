"""`bergy serve` beside Java's reference server, each on SQLite and a local disk."""

import atexit
import json
import os
import socket
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from uuid import uuid4

from frame import COMMAND, ROOT, Bench, Case, Faster, Workload, empty
from measure import peak_mib

HOST = "127.0.0.1"
CLIENTS = 8
SNAPSHOTS = 100
LOADS = 10_000
COMMITS = 1_600
WRITERS = 4
APPENDS = 800
WARM_UP_SECONDS = 40
TABLES = "/v1/namespaces/db/tables"
COLUMNS = [{"id": n, "name": f"c{n}", "type": "long", "required": False} for n in range(1, 17)]
# It ends wrk after so many answers, or with a failure at the first that is wrong.
COUNTING_SCRIPT = """
left = %d
function response(status)
  left = left - 1
  if status ~= 200 or left == 0 then os.exit(status == 200 and 0 or 1) end
end
function done() os.exit(1) end
"""


def java_class_path() -> str:
    cache = Path(os.environ["BERGY_INTEROP_CACHE"])
    folders = [cache / "rest-jars", *cache.glob("interop-venv/lib/*/site-packages/pyspark/jars")]
    return os.pathsep.join(f"{folder}/*" for folder in folders)


def java_classes(bench: Bench) -> Path:
    source = ROOT / "tests/interop/servers/java/RestServer.java"
    compiler = ["javac", "-proc:none", "-cp", java_class_path(), "-d"]
    return bench.dataset("rest-server", lambda out: subprocess.check_call([*compiler, out, source]))


def command(name: str, bench: Bench, port: int, folder: Path) -> list[str | Path]:
    if name == "bergy":
        return [COMMAND, "serve", "--local", folder, "--listen", f"{HOST}:{port}"]
    # The default, Hadoop's FileIO, is several times slower. This one does not sync its files.
    plain = "-Dio-impl=org.apache.iceberg.TestTables$LocalFileIO"
    path = f"{java_classes(bench)}{os.pathsep}{java_class_path()}"
    return ["java", plain, "-cp", path, "RestServer", str(port), folder]


class Client:
    def __init__(self, port: int) -> None:
        self.link = HTTPConnection(HOST, port, timeout=60)

    def __call__(self, method: str, path: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        self.link.request(method, path, data, {"Content-Type": "application/json"})
        answer = self.link.getresponse()
        text = answer.read()
        if answer.status != 200:
            raise SystemExit(f"{method} {path}: {answer.status} {text[:300]!r}")
        return text

    def create(self, name: str) -> str:
        """Gives the table's location."""
        made = self("POST", TABLES, {"name": name, "schema": {"type": "struct", "fields": COLUMNS}})
        return str(json.loads(made)["metadata"]["location"])

    def commit(self, name: str, *updates: dict[str, Any]) -> None:
        self("POST", f"{TABLES}/{name}", {"requirements": [], "updates": updates})

    def metadata(self, name: str) -> Any:
        return json.loads(self("GET", f"{TABLES}/{name}"))["metadata"]


class Server:
    """It has given its first answer when it is made."""

    def __init__(self, name: str, bench: Bench, *flags: str) -> None:
        with socket.create_server((HOST, 0)) as free:
            self.port = free.getsockname()[1]
        argv = command(name, bench, self.port, empty(bench.scratch / str(self.port)))
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen([*argv, *flags], stdout=quiet, stderr=quiet)
        atexit.register(self.stop)
        while not self.answers():
            time.sleep(0.0005)

    def answers(self) -> bool:
        if self.process.poll() is not None:
            raise SystemExit(f"the server ended with status {self.process.returncode}")
        try:
            return b"namespaces" in Client(self.port)("GET", "/v1/namespaces")
        except ConnectionError:
            return False

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def warm(name: str, bench: Bench, run: Callable[[], object]) -> None:
    until = time.monotonic() + (bench.scaled(WARM_UP_SECONDS) if name == "java" else 0)
    while time.monotonic() < until:
        run()


def with_namespace(name: str, bench: Bench) -> tuple[Server, Client]:
    server = Server(name, bench)
    client = Client(server.port)
    client("POST", "/v1/namespaces", {"namespace": ["db"]})
    return server, client


def add_snapshot(client: Client, location: str, number: int) -> None:
    """Neither server reads a manifest list for a commit or a load, so there is none."""
    counts = {"data-files": 1, "records": 1000, "files-size": 50_000}
    summary = {f"{kind}-{key}": str(n) for key, n in counts.items() for kind in ("added", "total")}
    snapshot = {
        "snapshot-id": number,
        **({"parent-snapshot-id": number - 1} if number > 1 else {}),
        "sequence-number": number,
        "timestamp-ms": int(time.time() * 1000),
        "manifest-list": f"{location}/metadata/snap-{number:040}.avro",
        "summary": {"operation": "append", **summary},
    }
    head = {"ref-name": "main", "type": "branch", "snapshot-id": number}
    client.commit(
        "t",
        {"action": "add-snapshot", "snapshot": snapshot},
        {"action": "set-snapshot-ref", **head},
    )


def loads(name: str, bench: Bench) -> Case:
    server, client = with_namespace(name, bench)
    location = client.create("t")
    for number in range(1, SNAPSHOTS + 1):
        add_snapshot(client, location, number)
    script = bench.scratch / "count.lua"
    script.write_text(COUNTING_SCRIPT % bench.scaled(LOADS))
    url = f"http://{HOST}:{server.port}{TABLES}/t"
    argv: list[str | Path] = ["wrk", "-t1", f"-c{CLIENTS}", "-d120s", "-s", script, url]
    run = partial(subprocess.run, argv, check=True, capture_output=True)
    warm(name, bench, run)

    def describe(_: object) -> dict[str, Any]:
        return {"answer": len(Client(server.port).metadata("t")["snapshots"])}

    return Case(run, describe, process=server.process.pid)


def commits(name: str, bench: Bench) -> Case:
    server, _ = with_namespace(name, bench)
    clients = {f"t{number}": Client(server.port) for number in range(CLIENTS)}
    for table, client in clients.items():
        client.create(table)

    def count(table: str) -> None:
        for number in range(1, bench.scaled(COMMITS // CLIENTS) + 1):
            clients[table].commit(
                table, {"action": "set-properties", "updates": {"n": str(number)}}
            )

    def run() -> None:
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(count, clients))

    def describe(_: object) -> dict[str, Any]:
        return {
            "answer": [each.metadata(table)["properties"]["n"] for table, each in clients.items()]
        }

    warm(name, bench, run)
    return Case(run, describe, process=server.process.pid)


def appends(flags: tuple[str, ...], bench: Bench) -> Case:
    """Each run fills new tables. With a round each second, upkeep works on them all the time."""
    import pyarrow as pa

    from bergy.catalog import load_catalog

    server = Server("bergy", bench, *flags)
    catalog = load_catalog("served", type="rest", uri=f"http://{HOST}:{server.port}")
    catalog.create_namespace("db")
    rows = pa.table({column["name"]: range(1000) for column in COLUMNS})
    tables: list[Any] = []

    def renew() -> None:
        while tables:
            catalog.drop_table(tables.pop().name())
        tables.extend(
            catalog.create_table(f"db.{uuid4().hex}", rows.schema) for _ in range(WRITERS)
        )

    def fill(table: Any) -> None:
        for _ in range(bench.scaled(APPENDS // WRITERS)):
            table.append(rows)

    def run() -> None:
        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(fill, tables))

    def describe(_: object) -> dict[str, Any]:
        files = sum(len(list(table.refresh().scan().plan_files())) for table in tables)
        if flags and bench.scale >= 1 and files >= APPENDS:
            raise SystemExit("upkeep compacted nothing")
        return {"answer": [table.scan().count() for table in tables]}

    renew()
    return Case(run, describe, renew, process=server.process.pid)


def first_answer(name: str, bench: Bench) -> Case:
    started: list[Server] = []

    def stop_last() -> None:
        while started:
            started.pop().stop()

    def describe(_: object) -> dict[str, Any]:
        pid = started[0].process.pid
        return {"answer": started[0].answers(), "peak_mib": peak_mib(pid)}

    return Case(lambda: started.append(Server(name, bench)), describe, stop_last)


def workload(name: str, title: str, case: Callable[[str, Bench], Case], *goals: Faster) -> Workload:
    return Workload(
        name, title, java_classes, {peer: partial(case, peer) for peer in ("bergy", "java")}, goals
    )


WORKLOADS = [
    workload(
        "serve_loads",
        f"{LOADS:,} loads of a table with {SNAPSHOTS} snapshots, from {CLIENTS} clients",
        loads,
        Faster(5),
        Faster(20, figure="peak_mib"),
    ),
    workload(
        "serve_commits",
        f"{COMMITS:,} commits to {CLIENTS} tables, from {CLIENTS} clients",
        commits,
        Faster(1),
        Faster(20, figure="peak_mib"),
    ),
    Workload(
        "serve_upkeep",
        f"{APPENDS} appends to {WRITERS} tables, through a server that maintains them",
        lambda _: None,
        {
            "bergy": partial(appends, ("--maintain", "--maintain-every", "1s")),
            "untended": partial(appends, ()),
        },
        [Faster(0.95, than="untended")],
    ),
    workload("serve_start", "A new server, until its first answer", first_answer, Faster(50)),
]

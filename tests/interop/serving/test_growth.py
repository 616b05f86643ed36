"""A million requests, of every sort and on ever new connections, do not grow the server."""

import itertools
import json
import re
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from servers.kit.process import HOST
from servers.kit.rows import arrow, create
from servers.kit.served import embedded, serving

REQUESTS = 1_000_000
CLIENTS = 2
TENTHS = 10
SPACE = "/v1/namespaces/db"


def one_connection(table, number):
    """A hundred requests, each with the status that it should get."""
    change = {"updates": [{"action": "set-properties", "updates": {"k": str(number)}}]}
    yield "POST", table, json.dumps(change), 200
    yield "POST", f"{table}/plan", "{}", 200
    yield "GET", f"/table?in=db&name={table.rpartition('/')[2]}", None, 200
    yield "GET", "/metrics", None, 200
    for step in range(12):
        yield from [("GET", table, None, 200)] * 3
        yield "HEAD", table, None, 204
        yield "GET", f"{SPACE}/tables", None, 200
        yield "GET", f"{SPACE}/tables/none{number}-{step}", None, 404
        yield "GET", f"/none{number}-{step}", None, 404
        yield "POST", f"{table}/plan", "{", 400


def ask(port, secret, client, numbers):
    count = 0
    for number in numbers:
        with closing(HTTPConnection(HOST, port, timeout=60)) as link:
            for method, path, body, status in one_connection(f"{SPACE}/tables/t{client}", number):
                link.request(method, path, body, {"Authorization": f"Bearer {secret}"})
                answer = link.getresponse()
                text = answer.read()
                assert answer.status == status, text
                count += 1
    return count


def usage(pid):
    kib = int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
    return kib / 1024, len(list(Path(f"/proc/{pid}/fd").iterdir()))


def test_a_million_requests_do_not_grow_it(tmp_path):
    with (
        serving(tmp_path, embedded(tmp_path), "--maintain") as server,
        ProcessPoolExecutor(CLIENTS) as pool,
    ):
        server.catalog.create_namespace("db")
        for client in range(CLIENTS):
            create(server.catalog, f"db.t{client}").append(arrow(range(9)))
        secret = server.catalog.add_client("c", write="db")
        share, count, usages = REQUESTS // 100 // CLIENTS // TENTHS, 0, []
        for start in itertools.islice(itertools.count(0, share), TENTHS):
            numbers = range(start, start + share)
            jobs = [
                pool.submit(ask, server.port, secret, client, numbers) for client in range(CLIENTS)
            ]
            count += sum(job.result() for job in jobs)
            usages.append(usage(server.pid))
    print(
        "\nMiB and open files, by tenth:", " ".join(f"{mib:.1f}/{files}" for mib, files in usages)
    )
    assert count == REQUESTS
    (early_mib, early_files), (late_mib, late_files) = usages[1], usages[-1]
    assert late_mib < 1.25 * early_mib
    assert late_files < early_files + 8

"""Sixteen processes change one table at once, and each acknowledged commit is there just once."""

import json
import subprocess
import sys
from collections import Counter

import pytest

WRITERS = 16
PYICEBERG_WRITERS = 4

# Each writer owns a range of ids, and all upsert the shared row 0. It prints what was acknowledged.
WRITER = """
import importlib, json, random, sys, time, warnings
import pyarrow as pa

package, number, folder = sys.argv[1], int(sys.argv[2]), sys.argv[3]
warnings.simplefilter("ignore")
errors = importlib.import_module(package + ".exceptions")
catalog = importlib.import_module(package + ".catalog").load_catalog(
    "default", type="sql", uri=f"sqlite:///{folder}/iceberg_catalog.db?timeout=100"
)
first = number * 10 + 10
steps = [
    ("append", [first, first + 1, first + 2]),
    ("delete", [first]),
    ("upsert", [0, first + 1, first + 3]),
    ("append", [first + 4]),
]
print(flush=True)
sys.stdin.read()
for step, (verb, ids) in enumerate(steps):
    name = f"{number}.{step}"
    rows = pa.table({"id": ids, "by": [name] * len(ids)})
    given = {"append": [rows], "delete": [f"id = {ids[0]}"], "upsert": [rows, ["id"]]}[verb]
    while True:
        try:
            getattr(catalog.load_table("db.t"), verb)(*given, snapshot_properties={"by": name})
            break
        except (errors.CommitFailedException, errors.ValidationException):
            time.sleep(random.random())
    print(json.dumps([name, verb, ids]), flush=True)
"""


# PyIceberg cannot write format 3.
@pytest.mark.parametrize(
    ("version", "mode", "foreign"),
    [(2, "copy-on-write", PYICEBERG_WRITERS), (3, "merge-on-read", 0)],
)
def test_every_acknowledged_commit_is_there_once(catalog, tmp_path, version, mode, foreign):
    properties = {"format-version": version, "write.delete.mode": mode, "write.merge.mode": mode}
    table = catalog.create_table("db.t", "id long, by string", properties=properties)
    packages = ["pyiceberg"] * foreign + ["bergy"] * (WRITERS - foreign)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, package, str(number), tmp_path], **pipes)
        for number, package in enumerate(packages)
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    acknowledged = {
        name: (verb, ids)
        for writer in writers
        for name, verb, ids in map(json.loads, writer.stdout)
    }
    assert [writer.wait() for writer in writers] == [0] * WRITERS
    assert len(acknowledged) == 4 * WRITERS

    # PyIceberg's upsert is several snapshots, one after the other.
    names = [snapshot.summary["by"] for snapshot in table.refresh().snapshots()]
    commits = [
        name
        for name, before in zip(names, [None, *names], strict=False)
        if name != before or int(name.split(".")[0]) >= foreign
    ]
    assert Counter(commits) == Counter(acknowledged.keys())
    expected = {}
    for name in commits:
        verb, ids = acknowledged[name]
        expected = {key: by for key, by in expected.items() if key not in ids}
        expected |= dict.fromkeys(ids if verb != "delete" else [], name)
    found = table.scan().to_arrow().to_pylist()
    assert sorted((row["id"], row["by"]) for row in found) == sorted(expected.items())

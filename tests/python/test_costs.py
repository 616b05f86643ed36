"""Cost stays in step with the work. It is counted in bytes read and memory held, never in time."""

import random
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from lakes import MERGE_ON_READ, catalog_in

import bergy

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="it counts through /proc")


def new_table(folder, schema="id long, v long", **options):
    catalog = catalog_in(folder)
    catalog.create_namespace("db")
    return catalog.create_table("db.t", schema, **options)


def reads_of(action):
    """The process's calls to read, and the bytes that they gave."""

    def so_far():
        counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
        return np.array([int(counts["syscr"]), int(counts["rchar"])])

    before = so_far()
    action()
    return so_far() - before


def tuples(rows):
    return list(zip(*(column.to_pylist() for column in rows.columns), strict=True))


def random_history(folder, seed):
    """Mostly upserts by key, under two specs and three sets of key columns."""
    rng = random.Random(seed)
    properties = {"format-version": str(2 + seed % 2), **MERGE_ON_READ}
    table = new_table(folder, "id long, name string, part int", properties=properties)
    schema = pa.schema({"id": pa.int64(), "name": pa.string(), "part": pa.int32()})

    def some_rows(count):
        choices = [None, *range(40)], [None, "a", "b", "c", "d" * 40], range(3)
        return pa.table([rng.choices(values, k=count) for values in choices], schema=schema)

    table.append(some_rows(300))
    for step in range(30):
        rows, kind = some_rows(rng.randint(1, 30)), rng.random()
        if step == 12:
            table.update_spec().add_identity("part").commit()
        key = rng.choice(
            [["id", "part"], ["part", "id", "name"], ["id", "part"] if step >= 12 else ["id"]]
        )
        if kind < 0.7:
            table.row_delta(rows if kind < 0.6 else None, rows.slice(0, 6).select(key), key)
        elif kind < 0.8:
            table.append(rows)
        elif kind < 0.95:
            table.delete(f"id = {rng.randrange(40)}")
        else:
            table.maintenance.compact()
    return table.refresh()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_changes_over_a_line_of_upserts_are_those_of_each_snapshot(tmp_path, seed):
    table = random_history(tmp_path, seed)
    for where in "true", "id < 20 and name != 'b'":
        before, parent, one_by_one = Counter(), None, []
        for snapshot in table.snapshots():
            scan = table.scan(where, snapshot_id=snapshot.snapshot_id)
            after = Counter(tuples(scan.to_arrow()))
            changes = tuples(scan.changes(parent).to_arrow())
            for kind, expected in ("DELETE", before - after), ("INSERT", after - before):
                assert Counter(row[:3] for row in changes if row[3] == kind) == expected
            one_by_one += [row[:4] + row[5:] for row in changes]
            before, parent = after, snapshot.snapshot_id
        for budget in None, 1, 400_000:
            with bergy.resources(memory_budget_bytes=budget):
                at_once = tuples(table.scan(where).changes().to_arrow())
            assert [row[:4] + row[5:] for row in at_once] == one_by_one


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4, 6))
def test_keys_past_the_budget_give_the_same_rows_in_the_same_order(tmp_path, seed):
    table = random_history(tmp_path, seed)
    for where in "true", "id < 20 and name != 'b'":
        expected = table.scan(where).to_arrow()
        for budget in 1, 8000, 30_000:
            with bergy.resources(memory_budget_bytes=budget):
                assert table.scan(where).to_arrow() == expected


@needs_proc
def test_changes_read_each_delete_file_once(tmp_path):
    table, rng, calls = new_table(tmp_path), random.Random(1), {}
    table.append(pa.table({"id": range(1000), "v": [0] * 1000}))
    for count in range(1, 121):
        rows = pa.table({"id": rng.sample(range(1000), 5), "v": [count] * 5})
        table.row_delta(rows, rows.select(["id"]), ["id"])
        if count in (30, 120):
            calls[count] = reads_of(table.scan().changes().to_arrow)[0]
    assert calls[120] < 6 * calls[30], calls


@needs_proc
def test_equal_rows_are_cancelled_in_two_passes(tmp_path):
    table, count = new_table(tmp_path), 200_000
    table.append(pa.table({"id": [1] * count + [2], "v": [1] * (count + 1)}))
    first = table.current_snapshot().snapshot_id
    table.delete("id = 2")
    with bergy.resources(memory_budget_bytes=MIB):
        changes = table.scan().changes(first)
        assert changes.to_arrow()["id"].to_pylist() == [2]
        assert reads_of(changes.to_arrow)[1] < 3 * 2 * count * 34  # The bytes of a spilled row.


def test_long_keys_are_compared_a_slice_at_a_time(tmp_path):
    table = new_table(tmp_path, "id string")
    ids = [f"{n}{'x' * 20_000}" for n in range(1500)]
    table.append(pa.table({"id": ids}))
    table.row_delta(None, pa.table({"id": ids[3:]}), ["id"])
    with bergy.resources(memory_budget_bytes=1):
        assert table.scan().to_arrow()["id"].to_pylist() == ids[:3]
        assert table.scan().changes().to_arrow()["id"].to_pylist() == ids + ids[3:]


@needs_proc
@pytest.mark.parametrize(
    "command",
    ["scan db.t --count", "changes db.t --count", "compact run db.t", "rewrite-deletes db.t"],
)
def test_keys_stay_within_the_budget(tmp_path, command):
    table, count = new_table(tmp_path, "id long"), 4_000_000
    table.append(pa.table({"id": np.arange(0, count, 20)}))
    for start in range(2):
        table.row_delta(None, pa.table({"id": np.arange(40 + start, count, 2)}), ["id"])
    # A child of this process would start with its peak. The sanitizers would add their own.
    launcher = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    launcher += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    argv = [ROOT / "build/bergy", "--local", tmp_path, "--memory=64MiB", "--threads=2"]
    output = subprocess.check_output([sys.executable, "-c", launcher, *argv, *command.split()])
    assert int(output.split()[-1]) << 10 < 100 * MIB
    assert table.refresh().scan().to_arrow()["id"].to_pylist() == [0, 20]


def crowded_catalog(tmp_path):
    new_table(tmp_path)
    with closing(sqlite3.connect(tmp_path / "iceberg_catalog.db")) as database, database:
        database.executemany(
            "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "
            "metadata_location) VALUES (?, 'db', ?, ?)",
            [
                (name, f"t{n}", f"/t{n}/metadata/0.metadata.json")
                for n in range(20_000)
                for name in ("default", "other")
            ],
        )
    return catalog_in(tmp_path)


@needs_proc
def test_creating_a_table_does_not_read_the_rows_of_the_others(tmp_path):
    catalog = crowded_catalog(tmp_path)
    assert reads_of(lambda: catalog.create_table("db.new", "id long"))[1] < MIB // 4


@needs_proc
def test_nor_does_looking_for_the_children_of_a_namespace(tmp_path):
    catalog = crowded_catalog(tmp_path)
    assert reads_of(lambda: catalog.create_namespace("empty"))[1] < MIB // 4
    assert reads_of(lambda: catalog.list_namespaces("empty"))[1] < MIB // 4


@needs_proc
@pytest.mark.parametrize("has_predecessor", [False, True])
def test_the_search_for_orphans_reads_few_of_the_old_metadata_files(tmp_path, has_predecessor):
    keeping = {
        "write.metadata.delete-after-commit.enabled": "false",
        "write.metadata.previous-versions-max": "20",
        "padding": "x" * 100_000,
    }

    def fill(table):
        for number in range(60):
            table.transaction().set_properties(number=str(number)).commit_transaction()
        return table

    table = fill(new_table(tmp_path, properties=keeping))
    if has_predecessor:
        table.catalog.drop_table("db.t")
        table = fill(
            table.catalog.create_table("db.u", "id long", table.location(), properties=keeping)
        )
    assert reads_of(lambda: table.maintenance.remove_orphan_files(dry_run=True))[1] < 12 * 100_000

"""Writes that start again, are made once, or are tied to a snapshot; and refs in place of ids."""

import json
import subprocess

import pytest

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def write(bergy, name, text):
    (bergy.folder / name).write_text(text)
    return name


def load(bergy, rows, *flags):
    return bergy.json("append", "db.t", write(bergy, "in.csv", f"id,v\n{rows}\n"), *flags)


def rows(bergy, *flags):
    return sorted((row["id"], row["v"]) for row in bergy.rows("db.t", *flags))


def data_files(bergy):
    return set(bergy.folder.rglob("*.parquet"))


def race(bergy, commands):
    started = [bergy.start(*command, "--json", **PIPES) for command in commands]
    ended = [process.communicate(timeout=120) for process in started]
    assert [process.returncode for process in started] == [0] * len(started), ended
    return [json.loads(out) for out, _ in ended]


def overtaken(bergy, command, rival):
    """Runs `rival` after the command has loaded its table, and before it has read its pipe."""
    process = bergy.start(*command, "-", "--input-format", "csv", "--json", **PIPES)
    # This is more than a pipe holds, so the command has begun to read by the time it is written.
    process.stdin.write(b"id,v\n" + b"".join(b"%d,9\n" % n for n in range(1, 30_000)))
    process.stdin.flush()
    rival()
    out, err = process.communicate(timeout=120)
    return process.returncode, out.decode(), err.decode()


def test_eight_writers_of_one_file_all_succeed(bergy):
    load(bergy, "\n".join(f"{n},0" for n in range(8)), "--create")
    upserts = [
        ("upsert", "db.t", write(bergy, f"{n}.csv", f"id,v\n{n},1\nbad,1\n"), "--on", "id")
        + ("--rejects", f"bad{n}.csv")
        for n in range(4)
    ]
    race(bergy, upserts + [("delete", "db.t", "--where", f"id = {n}") for n in range(4, 8)])
    assert rows(bergy) == [(n, 1) for n in range(4)]
    assert [len((bergy.folder / f"bad{n}.csv").read_text().splitlines()) for n in range(4)] == [
        2
    ] * 4


def test_a_pipe_cannot_start_again(bergy):
    load(bergy, "1,0", "--create")
    status, _, err = overtaken(bergy, ("upsert", "db.t", "--on", "id"), lambda: load(bergy, "2,0"))
    assert status == 3 and "cannot be read twice" in err
    assert rows(bergy) == [(1, 0), (2, 0)]


def test_a_dry_delete_counts_and_leaves_nothing(bergy):
    load(bergy, "1,0\n2,0", "--create")
    before = set(bergy.folder.rglob("*.avro")) | data_files(bergy)
    command = ("delete", "db.t", "--where", "id = 1", "--dry-run", "--once", "k")
    assert "would delete 1 row" in bergy(*command).stdout
    report = bergy.json(*command)
    assert (report["rows_deleted"], report["snapshot_id"], report["dry_run"]) == (1, None, True)
    assert set(bergy.folder.rglob("*.avro")) | data_files(bergy) == before
    assert rows(bergy) == [(1, 0), (2, 0)]


def test_a_repeat_reads_nothing_and_a_rollback_frees_its_key(bergy):
    key = 'día "1", {x}\n%s'
    load(bergy, "1,0", "--create")
    bergy("tag", "create", "db.t", "before")
    first = load(bergy, "2,0", "--once", key)
    again = bergy.json("append", "db.t", "missing.csv", "--once", key)
    assert (first["is_repeat"], again["is_repeat"]) == (False, True)
    assert (again["snapshot_id"], again["rows_inserted"]) == (first["snapshot_id"], 0)
    assert "bergy.once" not in bergy("describe", "db.t").stdout
    bergy("rollback", "db.t", "--snapshot", "before")
    assert not load(bergy, "3,0", "--once", key)["is_repeat"]
    assert rows(bergy) == [(1, 0), (3, 0)]
    assert "1 to 1024 bytes" in bergy.fails("append", "db.t", "in.csv", "--once", "")


def test_one_of_several_racers_creates_and_loads(bergy):
    command = ("append", "db.t", write(bergy, "a.csv", "id,v\n1,0\n"), "--create", "--once", "k")
    reports = race(bergy, [command] * 6)
    assert sorted(report["is_repeat"] for report in reports) == [False] + [True] * 5
    assert len({report["snapshot_id"] for report in reports}) == 1
    assert rows(bergy) == [(1, 0)] and len(data_files(bergy)) == 1


@pytest.mark.parametrize("flag", ["--create", "--evolve"])
def test_a_pipe_that_loses_to_its_own_key_is_a_repeat(bergy, flag):
    if flag == "--evolve":
        bergy("append", "db.t", write(bergy, "a.csv", "id\n0\n"), "--create")
    command = ("append", "db.t", flag, "--once", "k")
    status, out, err = overtaken(bergy, command, lambda: load(bergy, "1,0", *command[2:]))
    assert status == 0 and json.loads(out)["is_repeat"], err
    assert bergy.count("db.t") == len(data_files(bergy)) == 1 + (flag == "--evolve")


@pytest.mark.parametrize("version", [1, 2])
def test_keys_outlive_another_engines_expiry_but_not_its_rollback(bergy, version):
    load(bergy, "1,0", "--create", "--format-version", version, "--once", "kept")
    load(bergy, "2,0")
    head = load(bergy, "3,0")["snapshot_id"]
    load(bergy, "4,0", "--once", "undone")
    table = bergy.pyiceberg().load_table("db.t")
    table.manage_snapshots().rollback_to_snapshot(head).commit()
    others = [one.snapshot_id for one in table.snapshots() if one.snapshot_id != head]
    table.maintenance.expire_snapshots().by_ids(others).commit()
    assert load(bergy, "9,0", "--once", "kept")["is_repeat"]
    assert not load(bergy, "5,0", "--once", "undone")["is_repeat"]
    assert rows(bergy) == [(1, 0), (2, 0), (3, 0), (5, 0)]


def test_a_copy_has_the_keys(bergy):
    load(bergy, "1,0", "--create", "--once", "k")
    load(bergy, "2,0")
    for name, flags in [("db.whole", ()), ("db.state", ("--ref", "main"))]:
        bergy("copy", "db.t", name, *flags)
        assert bergy.json("append", name, "in.csv", "--once", "k")["is_repeat"], name


def test_an_overwrite_is_tied_to_what_was_read(bergy):
    read = load(bergy, "1,0", "--create")["snapshot_id"]
    other = load(bergy, "5,0", "--branch", "audit")["snapshot_id"]
    command = ("overwrite", "db.t", write(bergy, "new.csv", "id,v\n1,1\n"), "--if-unchanged-since")
    assert "cannot tell" in bergy.fails(*command, other)
    bergy(*command, read)
    assert "has changed the rows" in bergy.fails(*command, read, status=3)
    tied = ("overwrite", "db.t", "--where", "id = 1", "--if-unchanged-since", "main")
    assert overtaken(bergy, tied, lambda: load(bergy, "2,0"))[0] == 3
    assert rows(bergy) == [(1, 1), (2, 0)]


def test_a_ref_stands_for_its_snapshot(bergy):
    load(bergy, "1,0", "--create")
    bergy("tag", "create", "db.t", "2026", "--snapshot", "main")
    load(bergy, "2,0", "--branch", "audit")
    load(bergy, "3,0")
    assert rows(bergy, "--snapshot", "2026") == [(1, 0)]
    assert rows(bergy, "--appended-after", "2026") == [(3, 0)]
    changes = bergy.csv("changes", "db.t", "--from", "2026", "--to", "audit", "--format", "csv")
    assert [row["id"] for row in changes] == ["2"]
    bergy("cherry-pick", "db.t", "--snapshot", "audit")
    assert rows(bergy) == [(1, 0), (2, 0), (3, 0)]
    assert "audit" in bergy.fails("scan", "db.t", "--snapshot", "audot", status=2)

"""With `--maintain`, a compaction that lands while a client writes does not fail that write."""

import random
from collections import Counter

import fastavro
import pyarrow as pa
import pytest
from forge import edit_avro, local, read_avro
from pyiceberg.catalog import load_catalog as load_pyiceberg
from serving import Caller, identifier, serving

REBASED = "bergy.rebased-from-snapshot-id"
# The tests compact at a moment of their own choice.
UNTENDED = {"bergy.maintain.enabled": "false"}


def rows(ids, note="old"):
    return pa.table(
        {"id": list(ids), "part": [i % 2 for i in ids], "note": [note] * len(ids)},
        pa.schema([("id", pa.int64()), ("part", pa.int64()), ("note", pa.string())]),
    )


def content(arrow):
    return Counter(tuple(row.values()) for row in arrow.to_pylist())


@pytest.fixture
def server(bergy):
    with serving(bergy, "--maintain") as caller:
        caller.create_namespace("db")
        yield caller


def create(catalog, name, version=2, mode="merge-on-read", **options):
    modes = {f"write.{verb}.mode": mode for verb in ("delete", "update", "merge")}
    properties = {"format-version": str(version), **modes, **UNTENDED}
    table = catalog.create_table(name, rows([]).schema, properties=properties, **options)
    for first in range(0, 40, 10):
        table.append(rows(range(first, first + 12)))  # Some rows are there twice.
    return table


def prepare(server: Caller, table, write):
    """Gives the commit that `write` would send, and the rows that it means the table to have."""
    name = ".".join(table.name())
    before = server.metadata(name)
    write(table)
    meant = content(table.refresh().scan().to_arrow())
    known = {snapshot["snapshot-id"] for snapshot in before["snapshots"]}
    made = [s for s in server.metadata(name)["snapshots"] if s["snapshot-id"] not in known]
    base = before["current-snapshot-id"]
    remove = {"action": "remove-snapshots", "snapshot-ids": [s["snapshot-id"] for s in made]}
    assert server.commit(name, move_main(base), remove).status == 200
    updates = [{"action": "add-snapshot", "snapshot": snapshot} for snapshot in made]
    return {
        "identifier": identifier(name),
        "requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": base}],
        "updates": [*updates, move_main(made[-1]["snapshot-id"])],
    }, meant


def move_main(snapshot_id):
    ref = {"ref-name": "main", "type": "branch", "snapshot-id": snapshot_id}
    return {"action": "set-snapshot-ref", **ref}


def send(server, *changes):
    return server("POST", "/v1/transactions/commit", {"table-changes": changes})


def compact(table):
    table.refresh().maintenance.compact(rewrite_all=True)
    assert table.refresh().current_snapshot().summary.operation.value == "replace"
    return table.current_snapshot().snapshot_id


def write_at_random(table, rng):
    """Updates come first: one that changes the rows of the same commit has a test of its own."""
    taken = rng.sample(range(42), 9)
    steps = [
        lambda: table.update({"note": "'new'"}, row_filter=f"id IN {tuple(taken[:3])}"),
        lambda: table.append(rows(range(100, 105), "new")),
        lambda: table.delete(f"id IN {(*taken[2:6], 101)}"),
        lambda: table.delete(f"id >= {taken[6]} AND id < {taken[6] + 12}"),
    ]
    for index in sorted(rng.sample(range(len(steps)), rng.randint(1, 3))):
        steps[index]()


def row_ids(table):
    found = table.scan(selected_fields=("id", "_row_id")).to_arrow().to_pylist()
    return {row["_row_id"]: row["id"] for row in found}


@pytest.mark.parametrize(
    ("version", "mode"),
    [(1, "copy-on-write"), *((v, m) for v in (2, 3) for m in ("copy-on-write", "merge-on-read"))],
)
def test_the_table_gets_the_rows_that_the_writer_meant(server, catalog, version, mode):
    for seed in range(5):
        rng = random.Random(f"{version} {mode} {seed}")
        spec = {"partition_spec": "part"} if seed % 2 else {}
        table = create(catalog, f"db.t{seed}", version, mode, **spec)
        table.delete("id IN (5, 25)")
        ids_before = row_ids(table) if version == 3 else {}
        change, meant = prepare(server, table, lambda t, rng=rng: write_at_random(t, rng))
        compaction = compact(table)
        answer = send(server, change)
        assert answer.status == 204, answer.text
        assert content(table.refresh().scan().to_arrow()) == meant
        first = table.snapshot_by_id(change["updates"][0]["snapshot"]["snapshot-id"])
        assert first.parent_snapshot_id == compaction
        assert first.summary[REBASED] == str(change["requirements"][0]["snapshot-id"])
        if version == 3:
            ids = row_ids(table)
            assert len(ids) == meant.total()
            assert all(ids_before.get(row_id) == i for row_id, i in ids.items() if i < 100)
        else:
            theirs = load_pyiceberg("lake", type="rest", uri=server.uri).load_table(table.name())
            assert content(theirs.scan().to_arrow()) == meant


def test_pyiceberg_needs_no_second_try(server, catalog):
    table = create(catalog, "db.t", mode="copy-on-write")
    table.transaction().set_properties({"commit.retry.num-retries": "0"}).commit_transaction()
    theirs = load_pyiceberg("lake", type="rest", uri=server.uri).load_table("db.t")
    with theirs.transaction() as transaction:
        transaction.overwrite(rows([3], "new"), "id < 11", snapshot_properties={"job": "nightly"})
        compact(table)
    kept = [i for first in range(0, 40, 10) for i in range(first, first + 12) if i >= 11]
    assert content(theirs.scan().to_arrow()) == content(rows(kept)) + content(rows([3], "new"))
    summary = table.refresh().current_snapshot().summary
    assert (summary["job"], summary["total-records"]) == ("nightly", str(len(kept) + 1))
    assert REBASED in summary.additional_properties


def refused(server, table, change):
    held = content(table.refresh().scan().to_arrow())
    answer = send(server, change)
    assert (answer.status, answer.error["type"]) == (409, "CommitFailedException")
    assert content(table.refresh().scan().to_arrow()) == held
    return answer.error["message"]


def append_one(table):
    table.append(rows([100]))


def test_other_writes_and_other_requirements_still_conflict(server, catalog):
    table = create(catalog, "db.t")
    change, _ = prepare(server, table, append_one)
    compact(table)
    schema = {"type": "assert-current-schema-id", "current-schema-id": 7}
    refused(server, table, change | {"requirements": [*change["requirements"], schema]})
    more = {"action": "set-properties", "updates": {"a": "b"}}
    refused(server, table, change | {"updates": [*change["updates"], more]})
    table.delete("id = 1")
    compact(table)
    refused(server, table, change)


def test_an_upgrade_in_between_conflicts(server, catalog):
    table = create(catalog, "db.t")
    change, _ = prepare(server, table, lambda table: table.delete("id = 1"))
    compact(table)
    table.transaction().upgrade_table_version(3).commit_transaction()
    assert send(server, change).status in (400, 409)
    assert table.refresh().current_snapshot().summary.operation.value == "replace"


@pytest.mark.parametrize("parts", [[1], [0], [1, 0], [0, 1]])
def test_each_delete_must_be_listed_under_the_partition_of_its_rows(server, catalog, parts):
    table = create(catalog, "db.t", partition_spec="part")
    table.update_spec().add_identity("note").commit()
    change, meant = prepare(server, table, lambda table: table.delete("id = 1"))
    snapshot = change["updates"][0]["snapshot"]
    snapshot["sequence-number"] += 1
    listing = local(snapshot["manifest-list"])
    (path,) = (local(m["manifest_path"]) for m in read_avro(listing)[2] if m["content"] == 1)
    header, schema, (entry,) = read_avro(path)
    files = [{**entry["data_file"], "partition": {"part": part}} for part in parts]
    with path.open("wb") as out:
        fastavro.writer(out, schema, [{**entry, "data_file": f} for f in files], metadata=header)
    facts = {"manifest_length": path.stat().st_size, "added_files_count": len(parts)}
    edit_avro(listing, lambda manifest: manifest.update(facts if manifest["content"] else {}))
    answer = send(server, change)
    if parts == [1]:
        assert content(table.refresh().scan().to_arrow()) == meant
    else:
        assert answer.status == 400 and "under another partition" in answer.text


def test_a_clients_own_compaction_conflicts(server, catalog):
    table = create(catalog, "db.t")
    change, _ = prepare(server, table, compact)
    compact(table)
    refused(server, table, change)


def test_row_ids_that_a_commit_gave_and_copied_are_not_doubled(server, catalog):
    def write(table):
        table.append(rows(range(100, 300)))
        table.update({"note": "'new'"}, row_filter="id = 299")

    table = create(catalog, "db.t", 3)
    change, _ = prepare(server, table, write)
    compact(table)
    assert "could not be rebased" in refused(server, table, change)


def test_a_commit_to_two_tables_lands_whole(server, catalog):
    tables = [create(catalog, name) for name in ("db.a", "db.b")]
    changes, meant = zip(*(prepare(server, table, append_one) for table in tables), strict=True)
    compact(tables[0])
    tables[1].refresh().delete("id = 1")
    assert send(server, *changes).status == 409
    assert tables[0].refresh().current_snapshot().summary.operation.value == "replace"
    other = {"identifier": identifier("db.b"), "requirements": [], "updates": []}
    assert send(server, changes[0], other).status == 204
    assert content(tables[0].refresh().scan().to_arrow()) == meant[0]


def test_a_server_that_maintains_nothing_rebases_nothing(bergy, catalog):
    with serving(bergy) as server:
        server.create_namespace("db")
        table = create(catalog, "db.t")
        change, _ = prepare(server, table, append_one)
        compact(table)
        refused(server, table, change)

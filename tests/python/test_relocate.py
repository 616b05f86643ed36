"""A copied or moved table gets paths of its own: on request, or with its first write."""

import json
import random
import shutil
import signal
import subprocess
import time

import forge
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lakes import (
    assert_stands_alone,
    catalog_in,
    contents,
    hadoop_in,
    history,
    ids,
    make_table,
    paths_in,
    rows,
)

from bergy.exceptions import CommitFailedException


@pytest.fixture
def old(tmp_path):
    return tmp_path / "old"


@pytest.fixture
def new(tmp_path):
    return tmp_path / "a place with a longer name"


def copied(old, new, version=2, open_catalog=catalog_in):
    """The original, and its copy."""
    original = make_table(open_catalog(old), version)
    shutil.copytree(old, new)
    return original, open_catalog(new).load_table("db.t")


@pytest.mark.parametrize("open_catalog", [catalog_in, hadoop_in])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_relocating_keeps_the_history_and_changes_no_file(old, new, version, open_catalog):
    original, copy = copied(old, new, version, open_catalog)
    expected, before = history(original), contents(old)
    copy.relocate()
    assert contents(old) == before
    shutil.rmtree(old)
    after = contents(new)
    changed = {
        path.name for path in before if path.suffix != ".note" and after[path] != before[path]
    }
    assert changed <= {"version-hint.text"}
    assert not [
        p for p in after.keys() - before if p.suffix == ".parquet" and "deletes" not in p.name
    ]
    table = open_catalog(new).load_table("db.t")
    assert history(table) == expected
    assert_stands_alone(table, new)
    assert table.relocate().metadata_location == copy.metadata_location


WRITES = {
    "append": lambda table: table.append(rows(200)),
    "delete": lambda table: table.delete("id in (3, 37)"),
    "upsert": lambda table: table.upsert(pa.table({"id": [4], "part": ["x"]}), join_cols=["id"]),
    "compact": lambda table: table.maintenance.compact(rewrite_all=True),
    "rewrite manifests": lambda table: table.maintenance.rewrite_manifests(),
    "cherry-pick": lambda table: (
        table.manage_snapshots().cherry_pick(table.refs()["side"].snapshot_id).commit()
    ),
    "set a property": lambda table: table.transaction().set_properties(a="b").commit_transaction(),
    "raw commit": lambda table: table.catalog.commit_table(
        table, [], [{"action": "set-properties", "updates": {"a": "b"}}]
    ),
}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("write", WRITES)
def test_the_first_write_relocates_in_the_same_commit(old, new, write, version):
    original, copy = copied(old, new, version)
    before = contents(old)
    WRITES[write](copy)
    assert contents(old) == before
    WRITES[write](original)
    assert len(list(new.rglob("*.metadata.json"))) == len(list(old.rglob("*.metadata.json")))
    expected = ids(original.refresh())
    shutil.rmtree(old)
    assert ids(copy.refresh()) == expected
    assert_stands_alone(copy, new)


def test_a_write_leaves_no_file_with_the_old_paths(old, new):
    _, copy = copied(old, new)
    before = contents(new)
    copy.delete("id = 3")
    needed = {forge.local(path).name for path in paths_in(copy)}
    made = {path.name for path in contents(new).keys() - before if "_bergy" not in path.parts}
    assert made - needed == {forge.local(copy.metadata_location).name}


def test_a_failed_write_changes_nothing(old, new):
    original, copy = copied(old, new)
    oldest = forge.local(original.snapshots()[0].manifest_list).relative_to(old)
    damaged = sorted(new.rglob("*-deletes.parquet"))[0]
    for path in new / oldest, damaged:
        whole = path.read_bytes()
        path.write_bytes(whole[:-9])
        before = contents(new)
        with pytest.raises(Exception, match="cannot relocate the table"):
            copy.append(rows(200))
        assert contents(new) == before
        path.write_bytes(whole)


@pytest.mark.parametrize("open_catalog", [catalog_in, hadoop_in])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_that_another_relocation_overtakes(old, new, write, open_catalog):
    original, copy = copied(old, new, 2, open_catalog)
    open_catalog(new).load_table("db.t").relocate()
    try:
        WRITES[write](copy)
        WRITES[write](original)
    except CommitFailedException:
        assert write not in ("append", "set a property", "raw commit")
    expected = ids(original.refresh())
    shutil.rmtree(old)
    assert ids(copy.refresh()) == expected
    assert_stands_alone(copy, new)


def test_appends_that_race_for_the_first_write(old, new, bergy_in):
    original, copy = copied(old, new)
    pq.write_table(rows(200), new / "in.parquet")
    runs = [bergy_in(new).start("append", "db.t", "in.parquet", "--quiet") for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert ids(copy.refresh()) == sorted([*ids(original), *list(range(200, 230)) * 4])
    assert_stands_alone(copy, new)


def test_a_table_that_was_upgraded_twice(old, new):
    table = make_table(catalog_in(old), 1, **{"write.delete.mode": "copy-on-write"})
    for version in 2, 3:
        with table.transaction() as change:
            change.upgrade_table_version(version)
            change.set_properties({"write.delete.mode": "merge-on-read"})
        table.append(rows(version * 100))
        table.delete(f"id in ({version * 3}, {version * 100 + 1})")
    expected = history(table)
    old.rename(new)
    moved = catalog_in(new).load_table("db.t").relocate()
    assert history(moved) == expected
    assert_stands_alone(moved, new)


def test_deletes_of_several_files_are_sorted_anew_and_keep_repeats(bergy_in, tmp_path):
    """The imported file stays where it is, and the table moves from before it to after it."""
    old, outside, new = (tmp_path / name for name in "amz")
    catalog = catalog_in(old)
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", "id long, part string")
    table.transaction().set_properties({"write.delete.mode": "merge-on-read"}).commit_transaction()
    table.refresh().append(rows(0))
    outside.mkdir()
    pq.write_table(rows(100), outside / "in.parquet")
    table.add_files([f"file://{outside}/in.parquet"])
    table.delete("id = 1")
    own, imported = sorted(task.file.file_path for task in table.scan().plan_files())
    [path] = old.rglob("*-deletes.parquet")
    deletes = {"file_path": [own, own, own, imported], "pos": [1, 5, 5, 2]}
    pq.write_table(pa.table(deletes, schema=pq.read_schema(path)), path)

    def describe(entry):
        counts = dict.fromkeys(("column_sizes", "value_counts", "lower_bounds", "upper_bounds"))
        facts = {"record_count": 4, "file_size_in_bytes": path.stat().st_size}
        entry["data_file"].update(counts, **facts, referenced_data_file=None, split_offsets=None)

    def measure(manifest):
        if manifest["content"] == 1:
            forge.edit_avro(forge.local(manifest["manifest_path"]), describe)
            size = forge.local(manifest["manifest_path"]).stat().st_size
            manifest.update(manifest_length=size, added_rows_count=4)

    forge.edit_avro(forge.manifest_list(bergy_in(old)), measure)
    old.rename(new)
    moved = catalog_in(new).load_table("db.t").relocate()
    assert ids(moved) == sorted({*range(30), *range(100, 130)} - {1, 5, 102})
    assert [path for path in paths_in(moved) if str(new) not in path] == [imported]


def test_what_we_do_not_know_survives(old, new, bergy_in):
    table = make_table(catalog_in(old), 2)
    statistics = old / "warehouse/db/t/metadata/a.stats"
    statistics.write_bytes(b"four")

    def add_keys(metadata):
        metadata["x-table"] = metadata["snapshots"][0]["x-snapshot"] = [1.5, {"a": None}]
        metadata["partition-statistics"] = [
            {
                "snapshot-id": table.current_snapshot().snapshot_id,
                "statistics-path": f"file://{statistics}",
                "file-size-in-bytes": 4,
                "x-file": 1,
            }
        ]

    forge.edit_metadata(bergy_in(old), add_keys)
    forge.edit_avro(
        forge.manifest_list(bergy_in(old)),
        lambda manifest: manifest.update(extra="kept"),
        lambda schema: schema["fields"].insert(0, {"name": "extra", "type": "string"}),
    )
    old.rename(new)
    bergy = bergy_in(new)
    bergy("relocate")
    metadata = forge.metadata(bergy)
    assert metadata["x-table"] == metadata["snapshots"][0]["x-snapshot"] == [1.5, {"a": None}]
    assert metadata["partition-statistics"][0]["x-file"] == 1
    assert {manifest["extra"] for manifest in forge.manifests(bergy)} == {"kept"}
    assert_stands_alone(catalog_in(new).load_table("db.t"), new)


def test_the_command_goes_on_after_a_table_that_fails(old, new, bergy_in):
    catalog = catalog_in(old)
    broken = make_table(catalog, 2, "db.broken")
    for name in "db.t", "db.deep.u":
        make_table(catalog, 2, name)
    forge.local(broken.snapshots()[0].manifest_list).unlink()
    old.rename(new)
    bergy, before = bergy_in(new), contents(new)
    assert len(bergy.json("relocate", "--dry-run")) == 3
    assert contents(new) == before

    done = bergy("relocate", "--json", status=1)
    errors = {each["table"]: each["error"] for each in json.loads(done.stdout)}
    assert "snap-" in errors.pop("db.broken") and errors == {"db.t": None, "db.deep.u": None}
    assert "1 table could not be relocated" in done.stderr
    assert bergy.pyiceberg().load_table("db.deep.u").scan().to_arrow().num_rows > 0
    assert bergy("relocate", "db.t").stdout == "Nothing needs relocating\n"
    assert catalog_in(new).relocate(dry_run=True) == [("db", "broken")]


@pytest.mark.parametrize("flags", [["--local"], ["--type", "hadoop", "--warehouse"]])
def test_a_mistyped_folder_is_an_error(bergy, flags):
    assert "there is no catalog at" in bergy.fails(*flags, "typo", "relocate")
    assert not (bergy.folder / "typo").exists()
    bergy(*flags, "right", "create", "table", "db.t", "--schema", "id long")
    assert bergy(*flags, "right", "relocate").stdout == "Nothing needs relocating\n"


def test_lake_definitions_are_relocated(old, new, bergy_in):
    table = make_table(catalog_in(old), 2)
    source = ("--format-property", f"metadata_location={table.metadata_location}")
    bergy_in(old)("lake", "create", "db.seen", "--external", *source)
    expected = len(ids(table))
    old.rename(new)
    bergy = bergy_in(new)
    assert {each["table"].partition(".")[0] for each in bergy.json("relocate")} == {
        "db",
        "bergy_lake",
    }
    assert bergy.json("relocate") == []
    assert bergy.count("db.seen") == expected


def test_a_signal_at_any_moment(old, new, bergy_in):
    expected, before = history(make_table(catalog_in(old), 2)), contents(old)
    bergy, moments, seconds = bergy_in(new), random.Random(14), None
    for _ in range(12):
        shutil.copytree(old, new)
        start = time.monotonic()
        with bergy.start("relocate", stdout=subprocess.DEVNULL) as run:
            if seconds is not None:
                time.sleep(moments.uniform(0, seconds))
                run.send_signal(signal.SIGKILL)
        seconds = seconds or time.monotonic() - start
        assert history(catalog_in(new).load_table("db.t")) == expected
        bergy("relocate")
        assert_stands_alone(catalog_in(new).load_table("db.t"), new)
        shutil.rmtree(new)
    assert contents(old) == before

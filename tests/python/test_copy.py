"""`bergy copy`: a table goes elsewhere whole, stands alone there, and can be kept up to date."""

import json
import os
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
    MERGE_ON_READ,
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

import bergy as package
from bergy.exceptions import BergyError
from bergy.table import StaticTable

LOG_LENGTH = "write.metadata.previous-versions-max"


@pytest.fixture
def old(tmp_path):
    return tmp_path / "old"


@pytest.fixture
def new(tmp_path):
    return tmp_path / "elsewhere"


@pytest.fixture
def table(old):
    return make_table(catalog_in(old), 2)


def with_namespace(catalog):
    catalog.create_namespace_if_not_exists("db")
    return catalog


@pytest.fixture
def target(new):
    return with_namespace(catalog_in(new))


def data_files(folder):
    return sorted(p for p in folder.rglob("*.parquet") if "-deletes" not in p.name)


@pytest.mark.parametrize("open_catalog", [catalog_in, hadoop_in])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_copy_has_the_history_and_follows_it(old, new, version, open_catalog):
    table = make_table(catalog_in(old), version, comment="kept")
    target, before = with_namespace(open_catalog(new)), contents(old)
    first = table.copy_to(target, "db.t")
    assert contents(old) == before
    assert history(first.table) == history(table) and first.table.properties["comment"] == "kept"
    assert first.table.metadata.table_uuid != table.metadata.table_uuid
    assert (first.files_sent, first.files_present) == (len(data_files(old)), 0)

    sent = contents(new)
    assert table.copy_to(target, "db.t").was_current and contents(new) == sent

    known, manifests = data_files(old), len(list(old.rglob("*.avro")))
    table.update_schema().add_column("note", "string", doc="a comment").commit()
    table.append(rows(200))
    table.delete("id in (3, 37, 201)")
    table.manage_snapshots().remove_tag("early").commit()
    second = table.copy_to(target, "db.t")
    assert second.files_sent == len(data_files(old)) - len(known) and not second.was_current
    added = [path for path in contents(new).keys() - sent if path.suffix == ".avro"]
    assert len(added) == len(list(old.rglob("*.avro"))) - manifests
    assert second.table.metadata.table_uuid == first.table.metadata.table_uuid

    expected = history(table)
    shutil.rmtree(old)
    copy = open_catalog(new).load_table("db.t")
    assert history(copy) == expected
    assert_stands_alone(copy, new)
    copy.append(rows(300))
    assert_stands_alone(copy, new)


def test_files_that_lie_elsewhere_come_along_and_are_the_copys_own(old, new, target, tmp_path):
    outside = tmp_path / "outside"
    table = make_table(catalog_in(old), 2, **{"write.data.path": f"file://{outside}/data"})
    table.update_spec().remove_field("part").commit()
    for folder, first in ("a", 200), ("b", 300):
        (outside / folder).mkdir()
        pq.write_table(rows(first), outside / folder / "same name.parquet")
        table.add_files([str(outside / folder / "same name.parquet")])
    table.delete("id in (201, 302)")
    expected, copy = history(table), table.copy_to(target, "db.t").table
    shutil.rmtree(old)
    shutil.rmtree(outside)
    assert history(copy) == expected and "write.data.path" not in copy.properties
    assert_stands_alone(copy, new)
    target.purge_table("db.t")
    assert contents(new) == {}


def import_anew(bergy, table, data):
    """Puts other rows at the path of the imported file, if there is one. Gives their size."""
    path = bergy.folder / "today.parquet"
    if path.exists():
        bergy("remove-files", "db.t", path)
    pq.write_table(data, path, compression="none")
    table.refresh().add_files([str(path)])
    return path.stat().st_size


@pytest.mark.parametrize("ref", [None, "main"])
@pytest.mark.parametrize("version", [1, 2])
def test_another_file_at_the_path_of_an_import_is_sent(old, new, target, bergy_in, version, ref):
    bergy, table = bergy_in(old), make_table(catalog_in(old), version)
    table.update_spec().remove_field("part").commit()
    sizes = set()
    for first in 200, 300, 400:
        sizes.add(import_anew(bergy, table, rows(first)))
        table.delete(f"id = {first + 1}" if version > 1 else "id = 0")
        if first == 400:
            bergy("expire-snapshots", "db.t", "--older-than", "0s", "--yes")
        before = {path: data for path, data in contents(new).items() if path.suffix != ".note"}
        copy = table.refresh().copy_to(target, "db.t", ref=ref).table
        assert ids(copy) == ids(table) and first in ids(copy)
        assert all(data == (new / path).read_bytes() for path, data in before.items())
        bergy("rewrite-manifests", "db.t")
        assert table.refresh().copy_to(target, "db.t", ref=ref).files_sent == 0
    assert len(sizes) == 1


def test_a_snapshot_whose_import_was_replaced_stops_the_copy(old, target, bergy_in):
    table = with_namespace(catalog_in(old)).create_table("db.t", "id long, part string")
    import_anew(bergy_in(old), table, rows(0))
    expected = history(table.copy_to(target, "db.t").table)
    import_anew(bergy_in(old), table, rows(100, 50))
    with pytest.raises(BergyError, match=r"today\.parquet is damaged"):
        table.copy_to(target, "db.t")
    assert history(target.load_table("db.t")) == expected


@pytest.mark.parametrize("how", ["by name", "by folder", "relocated meanwhile"])
def test_a_source_that_was_moved(old, new, table, target, tmp_path, how):
    if how == "relocated meanwhile":
        table.copy_to(target, "db.t")
    moved = old.rename(tmp_path / "moved")
    source, before = catalog_in(moved).load_table("db.t"), contents(moved)
    if how == "by folder":
        with pytest.warns(UserWarning, match="newest version"):
            source = StaticTable.from_metadata(moved / "warehouse/db/t")
    if how == "relocated meanwhile":
        source.delete("id = 3")
        before = contents(moved)
    done = source.copy_to(target, "db.t")
    assert (done.files_sent == 0) == (how == "relocated meanwhile")
    assert contents(moved) == before and history(done.table) == history(source)
    assert_stands_alone(done.table, new)


def test_a_copy_that_was_moved_is_still_brought_up_to_date(new, table, target, tmp_path):
    table.copy_to(target, "db.t")
    moved = new.rename(tmp_path / "moved")
    table.delete("id = 3")
    done = table.copy_to(catalog_in(moved), "db.t")
    assert done.files_sent == 0 and history(done.table) == history(table)
    assert_stands_alone(done.table, moved)


def test_new_deletes_find_their_rows_after_the_source_changes_its_location(old, new, table, target):
    table.copy_to(target, "db.t")
    table.catalog.commit_table(table, [], [{"action": "set-location", "location": f"{old}/other"}])
    table.refresh().delete("id in (3, 37)")
    copy = table.copy_to(target, "db.t").table
    assert history(copy) == history(table)
    assert_stands_alone(copy, new)


@pytest.mark.parametrize(
    "lost", ["*-m0.avro", "snap-*.avro", "*-deletes.parquet", "00*[0-9a-f].parquet"]
)
@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 100)])
def test_copying_again_mends_a_copy(new, table, target, lost, damage):
    table.copy_to(target, "db.t")
    damage(next(new.rglob(lost)))
    done = table.copy_to(target, "db.t")
    assert not done.was_current and history(done.table) == history(table)
    assert_stands_alone(done.table, new)


@pytest.mark.parametrize("ref", ["main", "side", "early"])
def test_one_state(old, new, target, ref):
    table = make_table(catalog_in(old), 3)
    table.update_schema().add_column("day", "date").commit()
    table.update_spec().add_identity("day").commit()
    copy = table.copy_to(target, "db.t", ref=ref).table
    assert copy.scan().to_arrow().equals(table.scan(ref=ref).to_arrow())
    assert (len(copy.snapshots()), len(copy.history()), list(copy.refs())) == (1, 1, ["main"])
    assert len(data_files(new)) == len(table.scan(ref=ref).plan_files()) < len(data_files(old))
    assert table.copy_to(target, "db.t", ref=ref).was_current
    assert_stands_alone(copy, new)
    with pytest.raises(BergyError, match=f"is a copy of the ref {ref}"):
        table.copy_to(target, "db.t")


OWN_COMMITS = {
    "rows": lambda copy: copy.append(rows(900)),
    "a column": lambda copy: copy.update_schema().add_column("x", "int").commit(),
    "a property": lambda copy: copy.transaction().set_properties(a="b").commit_transaction(),
    "a ref": lambda copy: copy.manage_snapshots().remove_tag("early").commit(),
}


@pytest.mark.parametrize("change", OWN_COMMITS)
def test_a_copy_with_commits_of_its_own_is_left_alone(new, table, target, change):
    OWN_COMMITS[change](table.copy_to(target, "db.t").table)
    table.append(rows(200))
    before = contents(new)
    with pytest.raises(BergyError, match="has commits of its own"):
        table.copy_to(target, "db.t")
    assert contents(new) == before


def test_a_copy_logs_its_versions_with_their_own_times(table, target):
    first = table.copy_to(target, "db.t").table
    table.append(rows(200))
    second = table.copy_to(target, "db.t").table
    before, after = (
        json.loads(forge.local(copy.metadata_location).read_text()) for copy in (first, second)
    )
    assert after["metadata-log"] == [
        {"metadata-file": first.metadata_location, "timestamp-ms": before["last-updated-ms"]}
    ]


def test_a_copy_is_not_taken_back_to_an_older_or_another_past(old, table, target, tmp_path):
    shutil.copytree(old, tmp_path / "twin")
    twin = catalog_in(tmp_path / "twin").load_table("db.t")
    table.append(rows(200))
    table.copy_to(target, "db.t")
    for _ in range(2):
        with pytest.raises(BergyError, match="never had"):
            twin.copy_to(target, "db.t")
        twin.append(rows(300))


@pytest.mark.parametrize("ref", [None, "main"])
@pytest.mark.parametrize("change", ["rows", "a property"])
@pytest.mark.parametrize(("version", "logged"), [(1, 100), (2, 100), (2, 1)])
def test_a_restored_source_does_not_undo_its_backup(old, new, target, version, logged, change, ref):
    table = make_table(catalog_in(old), version, **{LOG_LENGTH: str(logged)})
    saved = shutil.copytree(old, old.with_name("saved"))
    table.append(rows(200))
    table.copy_to(target, "db.t", ref=ref)
    shutil.rmtree(old)
    restored, before = catalog_in(saved.rename(old)).load_table("db.t"), contents(new)
    for commit in change, "a column":
        OWN_COMMITS[commit](restored)
        with pytest.raises(BergyError, match="never had"):
            restored.refresh().copy_to(target, "db.t", ref=ref)
    assert contents(new) == before


@pytest.mark.parametrize("ref", [None, "main"])
@pytest.mark.parametrize("logged", [1, 100])
def test_copies_of_copies_follow_a_rollback_and_an_expiry(old, target, bergy_in, logged, ref):
    table = make_table(catalog_in(old), 2, **{LOG_LENGTH: str(logged)})
    earlier = table.current_snapshot().parent_snapshot_id
    for change in (
        lambda: table.append(rows(200)),
        lambda: table.manage_snapshots().rollback_to_snapshot(earlier).commit(),
        lambda: bergy_in(old)("expire-snapshots", "db.t", "--older-than", "0s", "--yes"),
        lambda: bergy_in(old).pyiceberg().load_table("db.t").append(rows(300)),
    ):
        change()
        first = table.refresh().copy_to(target, "db.t").table
        assert ids(first.copy_to(target, "db.u", ref=ref).table) == ids(table)


def test_a_scratch_copy_of_the_folder_does_not_take_the_backup_over(old, table, target, tmp_path):
    table.copy_to(target, "db.t")
    scratch = catalog_in(shutil.copytree(old, tmp_path / "scratch")).load_table("db.t")
    scratch.delete("id > 0")
    with pytest.raises(BergyError, match="is a copy of the table at"):
        scratch.copy_to(target, "db.t")
    assert history(target.load_table("db.t")) == history(table)


def test_a_moved_source_keeps_its_backup_when_its_old_folder_is_used_again(old, table, target):
    table.copy_to(target, "db.t")
    moved = catalog_in(old.rename(old.with_name("moved"))).load_table("db.t")
    make_table(catalog_in(old), 2)
    moved.append(rows(200))
    assert history(moved.copy_to(target, "db.t").table) == history(moved)


def test_names_and_places_that_are_taken(old, new, table, target, tmp_path):
    make_table(target, 2, "db.other")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").touch()
    before = contents(tmp_path)
    for catalog, name, location, message in [
        (target, "db.other", None, "is no copy of this one"),
        (table.catalog, "db.t", None, "is no copy of this one"),
        (target, "db.t", tmp_path / "notes", "holds other files"),
        (target, "db.t", table.location(), "holds other files"),
        (target, "db.t", old / "warehouse/db/t/in", "lies in the folder of a table"),
        (target, "db.t", new / "warehouse/db/other/in", "lies in the folder of a table"),
    ]:
        with pytest.raises(BergyError, match=message):
            table.copy_to(catalog, name, location=location)
    assert contents(tmp_path) == before

    target.rename_table("db.other", "db.renamed")
    copy = table.copy_to(target, "db.other").table
    assert copy.location().startswith(f"file://{new}/warehouse/db/other-")


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data + b"PAR1"])
def test_a_file_of_the_wrong_size_is_not_copied(old, table, target, damage):
    path = data_files(old)[0]
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    with pytest.raises(BergyError, match=f"{path.name} is damaged"):
        table.copy_to(target, "db.t")
    assert not target.table_exists("db.t")
    path.write_bytes(whole)
    assert history(table.copy_to(target, "db.t").table) == history(table)


def test_position_deletes_that_hold_their_rows(old, new, target, bergy_in):
    """The spec lets the column be left out, but then no metric may describe it."""
    catalog = with_namespace(catalog_in(old))
    table = catalog.create_table("db.t", "id long, part string", properties=MERGE_ON_READ)
    table.append(rows(0))
    table.delete("id = 7")
    [path] = old.rglob("*-deletes.parquet")
    inner = pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "1"})
    row = pa.field("row", pa.struct([inner]), False, {"PARQUET:field_id": "2147483544"})
    pq.write_table(pq.read_table(path).append_column(row, pa.array([{"id": 7}], row.type)), path)

    def describe(entry):
        if (record := entry["data_file"])["content"] == 1:
            record.update(file_size_in_bytes=path.stat().st_size, split_offsets=None)
            for bounds in "lower_bounds", "upper_bounds":
                record[bounds].append({"key": 1, "value": (7).to_bytes(8, "little")})

    # Only the latest snapshot's list gets the lengths of the forged manifests.
    bergy_in(old)("expire-snapshots", "db.t", "--older-than", "0s", "--yes")
    forge.edit_entries(bergy_in(old), describe)
    assert ids(table.refresh().copy_to(target, "db.t").table) == [n for n in range(30) if n != 7]
    [record] = (file for file in forge.files(bergy_in(new)) if file["content"] == 1)
    assert pq.read_schema(forge.local(record["file_path"])).names == ["file_path", "pos"]
    assert 1 not in forge.by_id(record["lower_bounds"]) | forge.by_id(record["upper_bounds"])


def test_progress_and_going_on_after_a_stop(old, new, table, target):
    seen = []

    def stop_at_the_end(progress):
        seen.append(progress)
        if 0 < progress.bytes == progress.total_bytes and len(data_files(new)) > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), package.resources(progress=stop_at_the_end):
        table.copy_to(target, "db.t")
    assert seen[-1].total_bytes == sum(path.stat().st_size for path in data_files(old))
    assert not target.table_exists("db.t")
    sent = len(data_files(new))
    done = table.copy_to(target, "db.t")
    assert done.files_present == sent > 0 and history(done.table) == history(table)


def test_the_command(old, new, table, bergy_in):
    bergy, before = bergy_in(old), contents(old)
    copy = ("copy", "db.t", "kept.deep.t", "--to-local", new)
    planned = bergy.json(*copy, "--dry-run")
    assert not new.exists()
    done = bergy.json(*copy)
    assert done == planned | {"dry_run": False, "location": f"file://{new}/warehouse/kept.deep/t"}
    assert done["bytes_sent"] == sum(path.stat().st_size for path in data_files(old))
    assert bergy(*copy).stdout == "kept.deep.t is up to date\n"
    assert contents(old) == before
    theirs = bergy_in(new).pyiceberg().load_table("kept.deep.t")
    assert sorted(theirs.scan().to_arrow()["id"].to_pylist()) == ids(table)

    (old / "config.yaml").write_text(f"catalog:\n  far: {{type: hadoop, warehouse: {new}/far}}\n")
    bergy("copy", "warehouse/db/t", "a.t", "--to-catalog", "far", "--config", "config.yaml")
    assert ids(hadoop_in(new / "far").load_table("a.t")) == ids(table)
    assert (
        "Copied db.t to db.u: 1 snapshot" in bergy("copy", "db.t", "db.u", "--ref", "side").stdout
    )
    assert "did you mean" in bergy.fails("copy", "db.t", "db.v", "--ref", "sidr")


@pytest.mark.parametrize("open_catalog", [catalog_in, hadoop_in])
def test_a_signal_at_any_moment(old, new, table, bergy_in, open_catalog):
    """Each run goes on from what the last one left. From the sixth on, a copy is being updated."""
    noise = random.Random(0)
    kind = (
        "type: hadoop"
        if open_catalog is hadoop_in
        else f"uri: 'sqlite:///{new}/iceberg_catalog.db'"
    )
    warehouse = new if open_catalog is hadoop_in else new / "warehouse"
    (old / "config.yaml").write_text(
        f"catalog:\n  default: {{{kind}, warehouse: 'file://{warehouse}'}}\n"
    )
    copy = ("copy", "warehouse/db/t", "db.t", "--to-catalog", "default", "--config", "config.yaml")
    bergy, copied = bergy_in(old), None

    def grow():
        parts = [f"q{n % 20}" for n in range(20_000)]
        table.append(pa.table({"id": [noise.getrandbits(60) for _ in parts], "part": parts}))

    grow()
    with_namespace(open_catalog(new))
    start = time.monotonic()
    bergy(*copy[:2], "db.timed", *copy[3:])
    seconds = time.monotonic() - start
    for _ in range(3):
        before, expected = contents(old), history(table)
        for moment in sorted(noise.uniform(0, seconds) for _ in range(5)):
            with bergy.start(*copy, stdout=subprocess.DEVNULL) as run:
                time.sleep(moment)
                run.send_signal(signal.SIGKILL)
            target = open_catalog(new)
            found = history(target.load_table("db.t")) if target.table_exists("db.t") else None
            assert found in (copied, expected)
        location = bergy.json(*copy)["location"]
        assert contents(old) == before and location == f"file://{warehouse}/db/t"
        assert not list(forge.local(location).rglob(".arriving-*"))
        assert_stands_alone(open_catalog(new).load_table("db.t"), new)
        copied = expected
        grow()


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("how", ["copy", "relocate"])
def test_changes_and_cleanup_work_afterwards(old, new, bergy_in, how, version):
    expected = ids(make_table(catalog_in(old), version))
    changes = bergy_in(old).csv("changes", "db.t")
    if how == "copy":
        bergy_in(old)("copy", "db.t", "db.t", "--to-local", new)
    else:
        shutil.copytree(old, new)
        bergy_in(new)("relocate")
    shutil.rmtree(old)
    assert bergy_in(new).csv("changes", "db.t") == changes and len(changes) > len(expected)

    table = catalog_in(new).load_table("db.t")
    table.manage_snapshots().remove_tag("early").remove_branch("side").commit()
    bergy_in(new)("expire-snapshots", "db.t", "--older-than", "0s", "--yes")
    for path in new.rglob("*"):
        os.utime(path, (1e9, 1e9))
    table.maintenance.remove_orphan_files()
    assert ids(table.refresh()) == expected
    assert_stands_alone(table, new)
    needed = {forge.local(path) for path in paths_in(table)}
    assert {p for p in new.rglob("*") if p.suffix in (".avro", ".parquet", ".puffin")} <= needed


def test_an_empty_table(old, target):
    table = with_namespace(catalog_in(old)).create_table("db.t", "id long, part string")
    for name, ref in ("db.all", None), ("db.main", "main"):
        assert table.copy_to(target, name, ref=ref).table.schema() == table.schema()
    table.append(rows(0))
    for name, ref in ("db.all", None), ("db.main", "main"):
        assert ids(table.copy_to(target, name, ref=ref).table) == list(range(30))

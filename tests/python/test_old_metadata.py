"""Old metadata files are freed, and nothing that still reads one breaks."""

import pickle
import shutil
import threading
from datetime import timedelta

import forge
import pytest
from lakes import catalog_in, hadoop_in, ids
from sharing import forget_records, home, make, register, rows

from bergy.table import StaticTable

PRUNES = "write.metadata.delete-after-commit.enabled"
SHORT_LOG = {"write.metadata.previous-versions-max": "2"}


def versions(table):
    return sorted(path.name for path in home(table).glob("metadata/*.metadata.json"))


def logged(table):
    table.refresh()
    files = table.inspect.metadata_log_entries()["file"].to_pylist()
    return sorted(forge.local(file).name for file in files)


def write(table, count):
    for value in range(2, 2 + count):
        table.append(rows(value))
    return table


def expire_all(table):
    return table.maintenance.expire_snapshots().older_than(timedelta(0)).commit()


def expire_none(table):
    return table.maintenance.expire_snapshots().commit()


def older_table(catalog):
    """As release 0.1 and other engines make them."""
    table = make(catalog, properties=SHORT_LOG)
    table.transaction().remove_properties(PRUNES).commit_transaction()
    return table.refresh()


def pin(catalog, table, name="db.pinned"):
    source = {"metadata_location": table.metadata_location}
    return catalog.lake.create(name, kind="external", format_properties=source)


def test_a_new_table_keeps_only_the_files_in_its_log(tmp_path):
    table = write(make(catalog_in(tmp_path)), 105)
    assert versions(table) == logged(table) and len(versions(table)) == 101
    assert len(list(home(table).glob("_bergy/*"))) == 2


@pytest.mark.parametrize("is_older", [False, True])
def test_a_large_expiry_frees_the_logged_files_of_the_expired_snapshots(tmp_path, is_older):
    table = make(catalog_in(tmp_path))
    if is_older:
        table.transaction().remove_properties(PRUNES).commit_transaction()
    expire_all(write(table.refresh(), 40))
    assert versions(table) == logged(table) and len(versions(table)) <= 3
    assert ids(table) == list(range(1, 42))
    assert not table.maintenance.remove_orphan_files(dry_run=True).deleted_files


@pytest.mark.parametrize("expire", [expire_all, expire_none])
@pytest.mark.parametrize("has_record", [False, True])
def test_expiry_frees_the_files_of_an_older_table(tmp_path, expire, has_record):
    table = write(older_table(catalog_in(tmp_path)), 8)
    if not has_record:
        forget_records(tmp_path)
    mine = home(table) / "metadata/00001-backup.metadata.json"
    shutil.copy(home(table) / "metadata" / versions(table)[1], mine)
    assert len(versions(table)) == 12
    expire(table)
    assert versions(table) == sorted([mine.name, *logged(table)])


@pytest.mark.parametrize("how", ["told", "hadoop", "shared", "no gc"])
def test_some_tables_keep_them_all(tmp_path, how):
    catalog = hadoop_in(tmp_path) if how == "hadoop" else catalog_in(tmp_path)
    properties = SHORT_LOG | ({PRUNES: "false"} if how == "told" else {})
    table = make(
        catalog, properties=properties | ({"gc.enabled": "false"} if how == "no gc" else {})
    )
    twin = register(catalog, "db.twin", table.metadata_location) if how == "shared" else None
    write(table, 25)
    if twin:
        expire_none(table)
        assert ids(catalog.load_table("db.twin")) == [1]
    elif how != "no gc":
        expire_all(table)
    assert len(versions(table)) == 27 + (how in ("told", "hadoop"))
    assert (PRUNES in table.properties) == (how != "hadoop")


def test_a_copied_folder_prunes_its_own_files(tmp_path):
    original = write(make(catalog_in(tmp_path / "one"), properties=SHORT_LOG), 3)
    before = versions(original)
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    copy = write(catalog_in(tmp_path / "two").load_table("db.a"), 25)
    expire_all(copy)
    assert versions(copy) == logged(copy) and versions(original) == before


def test_a_pickled_scan_outlives_its_metadata_file_but_not_its_snapshot(tmp_path):
    table = make(catalog_in(tmp_path), properties=SHORT_LOG)
    pickled, file = pickle.dumps((table, table.scan())), forge.local(table.metadata_location)
    write(table, 4)
    assert not file.exists()
    old, scan = pickle.loads(pickled)
    assert scan.to_arrow()["id"].to_pylist() == [1]
    old.append(rows(6))
    assert ids(old) == [1, 2, 3, 4, 5, 6]
    expire_all(table)
    with pytest.raises(FileNotFoundError, match="and so is its snapshot"):
        pickle.loads(pickled)


def test_a_pinned_table_outlives_its_metadata_file(tmp_path):
    table = make(catalog_in(tmp_path / "source"), properties=SHORT_LOG)
    catalog = catalog_in(tmp_path / "reader")
    catalog.create_namespace("db")
    pinned = pin(catalog, table)
    write(table, 4)
    assert not forge.local(pinned.metadata_location).exists()
    assert ids(catalog.load_table("db.pinned")) == [1]
    catalog.lake.refresh("db.pinned")
    write(table, 4)
    assert ids(catalog.load_table("db.pinned")) == [1, 2, 3, 4, 5]
    assert len(list(tmp_path.rglob("*.copy"))) == 1
    expire_all(table)
    with pytest.raises(FileNotFoundError, match="db.pinned"):
        catalog.load_table("db.pinned")
    catalog.lake.drop("db.pinned")
    assert not list(tmp_path.rglob("*.copy"))


def test_it_does_so_in_a_moved_catalog(tmp_path):
    catalog = catalog_in(tmp_path / "one")
    table = make(catalog, properties=SHORT_LOG)
    pin(catalog, table)
    write(table, 4)
    shutil.move(tmp_path / "one", tmp_path / "two")
    assert ids(catalog_in(tmp_path / "two").load_table("db.pinned")) == [1]


def test_expiry_keeps_the_file_of_a_pinned_table_that_has_no_copy(tmp_path):
    catalog = catalog_in(tmp_path)
    table = older_table(catalog)
    pinned = forge.local(pin(catalog, table).metadata_location)
    next(tmp_path.rglob("*.copy")).unlink()
    expire_none(write(table, 6))
    assert versions(table) == sorted([pinned.name, *logged(table)])
    assert ids(catalog.load_table("db.pinned")) == [1]


@pytest.mark.filterwarnings("ignore:reading")
def test_writers_and_readers_see_no_error_beside_pruning_and_two_expiries(tmp_path):
    table = make(catalog_in(tmp_path), properties={"write.metadata.previous-versions-max": "1"})
    done, errors = threading.Event(), []

    def repeat(action, count):
        own = catalog_in(tmp_path).load_table("db.a")
        try:
            for _ in range(count):
                if not done.is_set():
                    action(own)
        except Exception as error:
            errors.append(error)

    def read_folder(own):
        try:
            StaticTable.from_metadata(own.location())
        except ValueError as error:
            assert "only the table's catalog knows" in str(error)

    writers = [
        threading.Thread(target=repeat, args=(lambda t: t.refresh().append(rows(2)), 40))
        for _ in range(2)
    ]
    others = [
        threading.Thread(target=repeat, args=(action, 10_000))
        for action in (expire_none, expire_none, read_folder)
    ]
    for thread in writers + others:
        thread.start()
    for thread in writers:
        thread.join()
    done.set()
    for thread in others:
        thread.join()
    assert not errors
    assert ids(table.refresh()) == [1] + [2] * 80

"""A cleanup and a commit that want the same file at the same time: one of them gives way."""

import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import product
from pathlib import Path
from uuid import uuid4

import forge
import pytest
from lakes import catalog_in, ids
from sharing import NOW, age, data_of, home, make, rows

from bergy import resources


def unreached_file(table):
    [file] = data_of(table)
    table.overwrite(rows(2))
    return file


def expire_through(table, delete):
    table.maintenance.expire_snapshots().older_than(NOW).commit(delete_func=delete)


def remove_orphans_through(table, delete):
    table.maintenance.expire_snapshots().older_than(NOW).keep_files().commit()
    table.maintenance.remove_orphan_files(NOW, delete_func=delete)


def purge_through(table, delete):
    table.catalog.purge_table(table.name(), delete_func=delete)


@pytest.mark.parametrize(
    ("clean", "name"),
    [
        *product([expire_through, remove_orphans_through], ["db.a", "db.b"]),
        (purge_through, "db.b"),
    ],
)
@pytest.mark.parametrize("has_data_path", [False, True])
def test_a_file_is_not_added_just_before_a_cleanup_deletes_it(tmp_path, clean, name, has_data_path):
    catalog = catalog_in(tmp_path)
    folder = tmp_path / ("warehouse/db/a/own" if clean is remove_orphans_through else "data")
    table = make(catalog, properties={"write.data.path": str(folder)} if has_data_path else {})
    make(catalog, "db.b", 2)
    file, refusals = unreached_file(table), []

    def delete(location):
        if forge.local(location) == file:
            with pytest.raises(FileNotFoundError, match="is deleting") as refusal:
                catalog.load_table(name).add_files([location])
            refusals.append(refusal)
        forge.local(location).unlink()

    clean(table, delete)
    assert len(refusals) == 1 and ids(catalog.load_table(name)) == [2]
    assert [note for note in tmp_path.rglob("*.note") if "head" not in note.name] == []


@pytest.mark.parametrize("clean", [expire_through, remove_orphans_through])
def test_a_cleanup_spares_what_a_commit_is_adding_until_that_lapses(tmp_path, clean):
    table = make(catalog_in(tmp_path))
    file = unreached_file(table)
    note = home(table) / "_bergy" / f"adding-{uuid4()}.note"
    note.write_text(f"{file.name}/")
    clean(table, lambda location: forge.local(location).unlink())
    assert file.exists()
    age(tmp_path)
    table.maintenance.remove_orphan_files()
    assert not file.exists() and not note.exists()


@pytest.mark.parametrize("by_record", [False, True])
def test_a_commit_that_waits_for_its_catalog_keeps_its_file(tmp_path, by_record):
    table = make(catalog_in(tmp_path))
    [task] = table.scan().plan_files()
    file = unreached_file(table)
    table.maintenance.expire_snapshots().older_than(NOW).keep_files().commit()
    age(tmp_path)
    writer = catalog_in(tmp_path).load_table("db.a")
    versions = set(home(table).glob("metadata/*.json"))
    with ThreadPoolExecutor() as pool:
        with closing(sqlite3.connect(tmp_path / "iceberg_catalog.db")) as lock:
            lock.execute("BEGIN IMMEDIATE")
            adding = (
                pool.submit(writer.replace_files, [], [task.file])
                if by_record
                else pool.submit(writer.add_files, [str(file)])
            )
            while not adding.done() and set(home(table).glob("metadata/*.json")) == versions:
                time.sleep(0.01)
            [note] = home(table).glob("_bergy/adding-*")
            assert file.name in note.read_text().split("/")
            table.maintenance.remove_orphan_files()
        adding.result()
    assert ids(table.refresh()) == [1, 2] and not note.exists()


def test_a_write_does_not_commit_files_that_are_about_to_be_removed(tmp_path):
    table = make(catalog_in(tmp_path))
    transaction, outcomes = table.transaction(), []
    transaction.append(rows(2))
    age(tmp_path)

    def delete(location):
        if not outcomes:
            outcomes.append(pytest.raises(FileNotFoundError, transaction.commit_transaction))
        forge.local(location).unlink(missing_ok=True)

    table.maintenance.remove_orphan_files(delete_func=delete)
    assert "is deleting" in str(outcomes[0].value) and ids(table.refresh()) == [1]


def test_a_write_whose_manifest_has_gone_does_not_commit(tmp_path):
    table = make(catalog_in(tmp_path))
    before, transaction = set(home(table).glob("metadata/*-m0.avro")), table.transaction()
    transaction.append(rows(2))
    [manifest] = set(home(table).glob("metadata/*-m0.avro")) - before
    manifest.unlink()
    with pytest.raises(FileNotFoundError, match="is gone"):
        transaction.commit_transaction()


def test_a_metadata_file_that_is_still_being_written_is_no_orphan(tmp_path):
    table = make(catalog_in(tmp_path))
    begun = home(table) / "metadata" / f"00002-{uuid4()}.metadata.json"
    begun.touch()
    age(tmp_path)
    assert table.maintenance.remove_orphan_files().deleted_files == []
    table.append(rows(2))
    assert table.maintenance.remove_orphan_files().deleted_files == [f"file://{begun}"]


def test_every_acknowledged_append_survives_orphan_removal_with_no_wait(tmp_path):
    table, acknowledged = make(catalog_in(tmp_path)), [1]

    def write():
        writer = catalog_in(tmp_path).load_table("db.a")
        for value in range(2, 60):
            with suppress(FileNotFoundError):
                writer.append(rows(value))
                acknowledged.append(value)

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        while not writing.done():
            table.maintenance.remove_orphan_files(NOW)
        writing.result()
    assert ids(table.refresh()) == acknowledged


def interrupted_backup(top):
    """A later run has sent the second file, days ago, and has not committed."""
    table, backups = make(catalog_in(top / "one")), catalog_in(top / "two")
    backups.create_namespace("db")
    backup = table.copy_to(backups, "db.a").table
    [first] = data_of(table)
    table.append(rows(2))
    [second] = set(data_of(table)) - {first}
    sent = Path(shutil.copy(second, home(backup) / "data"))
    age(top / "two")
    return table, backup, sent


def test_a_copy_does_not_resume_with_files_that_are_about_to_be_removed(tmp_path):
    table, backup, sent = interrupted_backup(tmp_path)

    def delete(location):
        with pytest.raises(FileNotFoundError, match="is deleting"):
            table.copy_to(backup.catalog, "db.a")
        forge.local(location).unlink()

    assert backup.maintenance.remove_orphan_files(delete_func=delete).deleted_files
    assert not sent.exists() and ids(backup.refresh()) == [1]
    assert ids(table.copy_to(backup.catalog, "db.a").table) == [1, 2]


def test_nor_with_files_that_were_removed_while_it_ran(tmp_path):
    table, backup, sent = interrupted_backup(tmp_path)
    table.append(rows(3))

    def progress(state):
        if state.bytes > 0:
            sent.unlink(missing_ok=True)

    with pytest.raises(FileNotFoundError, match="copy again"), resources(progress=progress):
        table.copy_to(backup.catalog, "db.a")
    assert not sent.exists() and ids(backup.refresh()) == [1]
    assert ids(table.copy_to(backup.catalog, "db.a").table) == [1, 2, 3]

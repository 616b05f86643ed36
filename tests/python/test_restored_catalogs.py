"""Commits that a catalog does not have are told from old ones, and from those that never landed."""

import re
import shutil

import forge
import pytest
from lakes import catalog_in, ids
from sharing import (
    PRUNING,
    age,
    catalog_restored_and_pruned_a_little,
    catalog_restored_by_one_commit,
    catalog_restored_long_ago,
    data_of,
    expiry,
    forget_records,
    home,
    make,
    orphans,
    purge,
    pyiceberg_in,
    rows,
)

from bergy.table import StaticTable


def test_a_commit_that_the_catalog_forgot_is_no_orphan_until_it_is_given_up(tmp_path):
    table = make(catalog_in(tmp_path / "one"))
    shutil.copy(tmp_path / "one/iceberg_catalog.db", tmp_path / "backup.db")
    table.append(rows(2))
    forgotten = StaticTable.from_metadata(table.metadata_location)
    shutil.copy(tmp_path / "backup.db", tmp_path / "one/iceberg_catalog.db")
    table = catalog_in(tmp_path / "one").load_table("db.a")
    age(tmp_path)
    for value in 3, 4:
        for delete in (table.maintenance.remove_orphan_files, lambda: purge(table)):
            with pytest.raises(ValueError, match=f"{forgotten.metadata_location} shows commits"):
                delete()
        table.append(rows(value))
    assert ids(forgotten.refresh()) == [1, 2]
    table.maintenance.claim()
    assert len(table.maintenance.remove_orphan_files().deleted_files) == 4
    assert heads(table) == [table.metadata_location]


def test_so_is_one_whose_metadata_lies_outside_the_folder(tmp_path):
    elsewhere = {"write.metadata.path": str(tmp_path / "metadata")}
    sharing = catalog_restored_by_one_commit(tmp_path, properties=elsewhere)
    with pytest.raises(ValueError, match="shows commits"):
        orphans(sharing.table)
    assert sharing.other() == [1, 2]
    sharing.end()
    orphans(sharing.table)
    assert list(home(sharing.table).glob("data/*")) == data_of(sharing.table)


def test_the_refusal_names_the_last_forgotten_commit_to_read_or_register(bergy, tmp_path):
    table = catalog_restored_long_ago(tmp_path).table
    message = bergy.fails("--local", "one", "clean-orphan-files", "db.a", "--yes")
    [file] = re.findall(r"file:\S+json", message)
    bergy("scan", file, "--where", "id > 1", "-o", "forgotten.parquet")
    bergy("--local", "one", "append", "db.a", "forgotten.parquet")
    bergy("--local", "one", "claim", "db.a", "--yes")
    bergy("--local", "one", "clean-orphan-files", "db.a", "--yes", "--older-than", "0s")
    assert ids(table.refresh()) == [0, 1, 1, 2, 2, 3, 3]
    assert not forge.local(file).exists()


def test_without_notes_they_show_by_their_sequence_numbers_after_pruning(tmp_path):
    table = catalog_restored_and_pruned_a_little(tmp_path, version="2").table
    for value in range(6):
        table.append(rows(value))
    forget_records(tmp_path)
    with pytest.raises(ValueError, match="shows commits"):
        expiry(table)


def heads(table):
    return [note.read_text() for note in home(table).glob("_bergy/head-*")]


@pytest.mark.parametrize(
    "properties", [{**PRUNING, "write.metadata.delete-after-commit.enabled": "false"}, PRUNING]
)
def test_a_head_that_another_engine_has_passed_keeps_nothing(tmp_path, properties):
    table = make(catalog_in(tmp_path), properties=properties)
    assert heads(table) == [table.metadata_location]
    theirs = pyiceberg_in(tmp_path).load_table("db.a")
    for value in range(5):
        theirs.overwrite(rows(value))
    orphans(table)
    assert list(home(table).glob("data/*")) == data_of(table)
    assert heads(table) == [table.refresh().metadata_location]


def test_a_commit_that_never_landed_is_an_orphan_once_it_is_overtaken(tmp_path):
    catalog_restored_by_one_commit(tmp_path)
    table = catalog_in(tmp_path / "one").load_table("db.a")
    for note in home(table).glob("_bergy/head-*"):
        note.unlink()
    age(tmp_path)
    assert len(table.maintenance.remove_orphan_files().deleted_files) == 4

"""Folders that are copied or moved while they hold what another party uses."""

import shutil
from datetime import timedelta

import pytest
from lakes import catalog_in, contents, ids
from sharing import borrower, data_of, home, make, register, rows

from bergy.table import StaticTable

DATABASE = "iceberg_catalog.db"


def remove_orphans(table):
    table.maintenance.remove_orphan_files(older_than=timedelta(0))


def test_a_copy_keeps_its_table_when_it_registers_the_original_too(tmp_path):
    original = make(catalog_in(tmp_path / "one"))
    catalog = catalog_in(shutil.copytree(tmp_path / "one", tmp_path / "two"))
    assert home(register(catalog, "db.b", original.metadata_location)) == home(original)
    before = contents(tmp_path / "one")
    catalog.load_table("db.a").append(rows(2))
    assert contents(tmp_path / "one") == before


@pytest.mark.parametrize(("drops", "name"), [(False, "db.b"), (True, "db.b"), (True, "db.a")])
def test_a_copy_that_registered_the_original_keeps_it_when_moved(tmp_path, drops, name):
    original = make(catalog_in(tmp_path / "one"))
    catalog = catalog_in(shutil.copytree(tmp_path / "one", tmp_path / "two"))
    if drops:
        catalog.drop_table("db.a")
    register(catalog, name, original.metadata_location)
    catalog = catalog_in((tmp_path / "two").rename(tmp_path / "three"))
    assert home(catalog.load_table(name)) == home(original)
    if not drops:
        own = catalog.load_table("db.a")
        own.append(rows(2))
        remove_orphans(own)
        assert (ids(own), ids(catalog.load_table(name))) == ([1, 2], [1])


def test_a_copy_keeps_its_table_when_a_stranger_registers_the_original(tmp_path):
    original = make(catalog_in(tmp_path / "one"))
    copy = shutil.copytree(tmp_path / "one", tmp_path / "two")
    register(catalog_in(tmp_path / "other"), "db.a", original.metadata_location)
    assert home(catalog_in(copy).load_table("db.a")).is_relative_to(copy)


def test_a_forgotten_relocation_keeps_its_manifests(tmp_path):
    make(catalog_in(tmp_path / "one"))
    folder = (tmp_path / "one").rename(tmp_path / "two")
    shutil.copy(folder / DATABASE, tmp_path / "backup.db")
    table = catalog_in(folder).load_table("db.a")
    first = table.current_snapshot().snapshot_id
    table.append(rows(2))
    shutil.copy(tmp_path / "backup.db", folder / DATABASE)
    with pytest.raises(ValueError, match="shows commits"):
        remove_orphans(catalog_in(folder).load_table("db.a"))
    # Without its note it could be a commit that is about to land.
    [head] = folder.rglob("head-*.note")
    head.unlink()
    remove_orphans(catalog_in(folder).load_table("db.a"))
    forgotten = StaticTable.from_metadata(table.metadata_location)
    assert forgotten.scan(snapshot_id=first).to_arrow()["id"].to_pylist() == [1]


def test_a_dropped_table_keeps_its_files_after_a_move(tmp_path):
    catalog = catalog_in(tmp_path / "one")
    old = make(catalog)
    catalog.drop_table("db.a")
    make(catalog, first=2, location=old.location())
    table = catalog_in((tmp_path / "one").rename(tmp_path / "two")).load_table("db.a")
    table.append(rows(3))
    remove_orphans(table)
    name = old.metadata_location.rsplit("/", 1)[1]
    assert ids(StaticTable.from_metadata(str(home(table) / "metadata" / name))) == [1]


def test_a_purged_copy_keeps_no_record_of_the_originals_loans(tmp_path):
    borrower(catalog_in(tmp_path / "other"), data_of(make(catalog_in(tmp_path / "one"))))
    catalog_in(shutil.copytree(tmp_path / "one", tmp_path / "two")).purge_table("db.a")
    assert contents(tmp_path / "two/warehouse") == {}


def test_a_copy_imports_from_its_original_once_it_is_relocated(tmp_path):
    original = make(catalog_in(tmp_path / "one"))
    copy = catalog_in(shutil.copytree(tmp_path / "one", tmp_path / "two")).load_table("db.a")
    original.overwrite(rows(2))
    files = [str(file) for file in data_of(original)]
    with pytest.raises(FileNotFoundError, match=r"table\.relocate\(\)"):
        copy.add_files(files)
    copy.append(rows(3))
    copy.add_files(files)
    assert ids(copy) == [1, 2, 3]

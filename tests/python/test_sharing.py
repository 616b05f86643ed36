"""Every kind of sharing against every deleter: the other party loses nothing, and once the sharing
has ended, cleanup cleans."""

import os
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import forge
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lakes import catalog_in, contents, hadoop_in, ids

from bergy.exceptions import NamespaceAlreadyExistsError
from bergy.table import StaticTable

NOW = timedelta(0)
PRUNING = {
    "write.metadata.delete-after-commit.enabled": "true",
    "write.metadata.previous-versions-max": "1",
}


def rows(*values):
    return pa.table({"id": pa.array(values, pa.int64())})


def make(catalog, name="db.a", first=1, **options):
    try:
        catalog.create_namespace("db")
    except NamespaceAlreadyExistsError:
        pass
    table = catalog.create_table(name, "id long", **options)
    table.append(rows(first))
    return table


def register(catalog, name, location):
    catalog.create_namespace_if_not_exists("db")
    return catalog.register_table(name, str(location))


def pyiceberg_in(folder):
    from pyiceberg.catalog.sql import SqlCatalog

    Path(folder).mkdir(exist_ok=True)
    uri = f"sqlite:///{folder}/iceberg_catalog.db"
    catalog = SqlCatalog("default", uri=uri, warehouse=f"file://{folder}/warehouse")
    catalog.create_namespace_if_not_exists("db")
    return catalog


def home(table):
    return forge.local(table.location())


def data_of(table):
    return [forge.local(task.file.file_path) for task in table.scan().plan_files()]


def forget_records(folder):
    """Release 0.1 and other engines write none."""
    for record in list(Path(folder).rglob("_bergy")):
        shutil.rmtree(record)


def rows_in(table):
    return lambda: ids(table.refresh())


def bytes_of(*paths):
    return lambda: [path.read_bytes() for path in paths]


@dataclass
class Sharing:
    table: object  # The one that cleans up.
    other: Callable  # Reads what the other party has.
    end: Callable | None = None  # Ends the sharing, if it stops any cleanup.


def copied_folder(top):
    original = make(catalog_in(top / "one"))
    shutil.copytree(top / "one", top / "two")
    table = catalog_in(top / "two").load_table("db.a")
    return Sharing(table, lambda: (contents(top / "one"), ids(original.refresh())))


def copy_of_a_folder(top):
    table = make(catalog_in(top / "one"))
    shutil.copytree(top / "one", top / "two")
    return Sharing(table, rows_in(catalog_in(top / "two").load_table("db.a")))


def copied_into_itself(top):
    original = make(catalog_in(top / "one"))
    shutil.copytree(top / "one", top / "staged")
    (top / "staged").rename(top / "one/backup")
    table = catalog_in(top / "one/backup").load_table("db.a")
    return Sharing(table, lambda: (contents(top / "one/warehouse"), ids(original.refresh())))


def copied_hadoop_warehouse(top):
    make(hadoop_in(top / "one"))
    shutil.copytree(top / "one", top / "two")
    return Sharing(hadoop_in(top / "two").load_table("db.a"), lambda: contents(top / "one"))


def copied_without_its_data_path(top):
    original = make(catalog_in(top / "one"), properties={"write.data.path": str(top / "data")})
    shutil.copytree(top / "one", top / "two")
    return Sharing(catalog_in(top / "two").load_table("db.a"), rows_in(original))


def registered_backup(top):
    original = make(catalog_in(top / "one"))
    shutil.copytree(home(original), top / "backup")
    table = register(catalog_in(top / "one"), "db.b", top / "backup")
    return Sharing(table, lambda: contents(home(original)))


def backup_inside_the_folder(top):
    table = make(catalog_in(top / "one"))
    shutil.copytree(home(table), top / "backup")
    backup = (top / "backup").rename(home(table) / "backup")
    return Sharing(table, lambda: contents(backup))


def second_name(top):
    catalog = catalog_in(top / "one")
    table = make(catalog)
    other = register(catalog, "db.b", table.metadata_location)
    return Sharing(table, rows_in(other), lambda: catalog.drop_table("db.b"))


def second_name_by_another_engine(top):
    table = make(catalog_in(top / "one"))
    theirs = pyiceberg_in(top / "one")
    theirs.register_table("db.b", table.metadata_location)
    other = catalog_in(top / "one").load_table("db.b")
    return Sharing(table, rows_in(other), lambda: theirs.drop_table("db.b"))


def second_catalog(top):
    table = make(catalog_in(top / "one"))
    other = register(catalog_in(top / "two"), "db.b", table.metadata_location)
    return Sharing(table, rows_in(other), lambda: catalog_in(top / "two").drop_table("db.b"))


def migration(top):
    old = make(catalog_in(top / "one"))
    table = register(catalog_in(top / "two"), "db.a", old.metadata_location)
    return Sharing(table, rows_in(old), lambda: pyiceberg_in(top / "one").drop_table("db.a"))


def migration_from_an_unknown_catalog(top):
    old = make(catalog_in(top / "one"), location=str(top / "elsewhere"))
    forget_records(top)
    table = register(catalog_in(top / "two"), "db.a", old.metadata_location)
    return Sharing(table, rows_in(old), table.maintenance.claim)


def migration_from_hadoop(top):
    old = make(hadoop_in(top / "one"))
    table = register(catalog_in(top / "two"), "db.a", old.metadata_location)
    return Sharing(table, rows_in(old), table.maintenance.claim)


def second_catalog_by_another_engine(top):
    table = make(catalog_in(top / "one"))
    other = pyiceberg_in(top / "two").register_table("db.b", table.metadata_location)
    other.append(rows(2))
    other.append(rows(3))
    return Sharing(table, rows_in(other), table.maintenance.claim)


def catalog_copied_without_the_table(top):
    original = make(catalog_in(top / "one"), location=str(top / "elsewhere"))
    make(catalog_in(top / "one"), "db.inside")
    shutil.copytree(top / "one", top / "two")
    return Sharing(
        catalog_in(top / "two").load_table("db.a"),
        lambda: (contents(top / "elsewhere"), ids(original.refresh())),
        lambda: catalog_in(top / "one").drop_table("db.a"),
    )


def catalog_restored(top, **options):
    table = make(catalog_in(top / "one"), **options)
    shutil.copy(top / "one/iceberg_catalog.db", top / "backup.db")
    table.append(rows(2))
    table.append(rows(3))
    latest = table.metadata_location
    shutil.copy(top / "backup.db", top / "one/iceberg_catalog.db")
    table = catalog_in(top / "one").load_table("db.a")
    return Sharing(table, lambda: ids(StaticTable.from_metadata(latest)), table.maintenance.claim)


def catalog_restored_long_ago(top):
    sharing = catalog_restored(top)
    short_log = {"write.metadata.previous-versions-max": "1"}
    sharing.table.transaction().set_properties(short_log).commit_transaction()
    for value in range(4):
        sharing.table.append(rows(value))
    return sharing


def catalog_restored_and_pruned_a_little(top):
    """Format 1 has no sequence numbers, and the log starts just after the restored file."""
    pruning = {**PRUNING, "write.metadata.previous-versions-max": "3", "format-version": "1"}
    sharing = catalog_restored(top, properties=pruning)
    sharing.table.append(rows(4))
    sharing.table.append(rows(5))
    return sharing


def catalog_restored_and_pruned(top):
    """Only the last forgotten commit has a snapshot, and our own files of that time are gone."""
    table = make(catalog_in(top / "one"), properties=PRUNING)
    shutil.copy(top / "one/iceberg_catalog.db", top / "backup.db")
    keeping = {"write.metadata.delete-after-commit.enabled": "false"}
    table.transaction().set_properties(keeping).commit_transaction()
    table.refresh().append(rows(2))
    latest = table.metadata_location
    shutil.copy(top / "backup.db", top / "one/iceberg_catalog.db")
    table = catalog_in(top / "one").load_table("db.a")
    for value in range(4):
        table.append(rows(value))
    return Sharing(table, lambda: ids(StaticTable.from_metadata(latest)), table.maintenance.claim)


def catalog_restored_by_one_commit(top, **options):
    table = make(catalog_in(top / "one"), **options)
    shutil.copy(top / "one/iceberg_catalog.db", top / "backup.db")
    table.append(rows(2))
    latest = table.metadata_location
    shutil.copy(top / "backup.db", top / "one/iceberg_catalog.db")
    table = catalog_in(top / "one").load_table("db.a")
    for value in range(4):
        table.append(rows(value))
    return Sharing(table, lambda: ids(StaticTable.from_metadata(latest)), table.maintenance.claim)


def pruned_format_1_restored_by_one_commit(top):
    return catalog_restored_by_one_commit(top, properties={**PRUNING, "format-version": "1"})


def restored_to_before_a_change_of_location(top):
    table = make(catalog_in(top / "one"))
    shutil.copy(top / "one/iceberg_catalog.db", top / "backup.db")
    table.update_location(str(top / "new"))
    table.refresh().append(rows(2))
    latest = table.metadata_location
    shutil.copy(top / "backup.db", top / "one/iceberg_catalog.db")
    table = catalog_in(top / "one").load_table("db.a")
    return Sharing(table, lambda: ids(StaticTable.from_metadata(latest)), table.maintenance.claim)


def restored_and_then_moved(top):
    catalog_restored_by_one_commit(top)
    table = catalog_in((top / "one").rename(top / "two")).load_table("db.a")
    return Sharing(table, bytes_of(*forgotten_data(table)), table.maintenance.claim)


def forgotten_data(table):
    [file] = set(home(table).glob("data/*")) - {
        home(table) / "data" / f.name for f in data_of(table)
    }
    return [file]


def borrower(catalog, files):
    catalog.create_namespace_if_not_exists("db")
    table = catalog.create_table("db.b", "id long")
    table.add_files([str(file) for file in files])
    return table


def remove_and_claim(folder, table):
    with pytest.raises(ValueError, match="still uses"):
        table.maintenance.claim()
    shutil.rmtree(folder)
    table.maintenance.claim()


def lent_files(top):
    table = make(catalog_in(top / "one"))
    other = borrower(catalog_in(top / "two"), data_of(table))
    return Sharing(table, rows_in(other), lambda: catalog_in(top / "two").purge_table("db.b"))


def lent_by_record(top):
    catalog = catalog_in(top / "one")
    table, other = make(catalog), make(catalog, "db.b", 2)
    other.replace_files([], [task.file for task in table.scan().plan_files()])

    def rewrite_and_expire():
        other.maintenance.compact(rewrite_all=True)
        other.maintenance.expire_snapshots().older_than(NOW).commit()

    return Sharing(table, rows_in(other), rewrite_and_expire)


def lent_through_a_link(top):
    table = make(catalog_in(top / "one"))
    (top / "link.parquet").symlink_to(*data_of(table))
    other = borrower(catalog_in(top / "one"), [top / "link.parquet"])
    return Sharing(table, rows_in(other), lambda: remove_and_claim(home(other), table))


def lent_from_a_data_path(top):
    table = make(catalog_in(top / "one"), properties={"write.data.path": str(top / "data")})
    other = borrower(catalog_in(top / "one"), data_of(table))
    return Sharing(table, rows_in(other), lambda: catalog_in(top / "one").purge_table("db.b"))


def lent_in_a_moved_folder(top):
    borrower(catalog_in(top / "one"), data_of(make(catalog_in(top / "one"))))
    catalog = catalog_in((top / "one").rename(top / "two"))
    other = catalog.load_table("db.b")
    return Sharing(catalog.load_table("db.a"), rows_in(other), lambda: catalog.purge_table("db.b"))


def lent_to_a_copy_of_the_borrower(top):
    table = make(catalog_in(top / "one"))
    borrower(catalog_in(top / "two"), data_of(table))
    other = catalog_in(shutil.copytree(top / "two", top / "three")).load_table("db.b")
    other.append(rows(2))
    catalog_in(top / "two").purge_table("db.b")
    return Sharing(table, rows_in(other), lambda: catalog_in(top / "three").purge_table("db.b"))


def data_path_left_to_a_copy(top):
    table = make(catalog_in(top / "one"), properties={"write.data.path": str(top / "data")})
    other = catalog_in(shutil.copytree(top / "one", top / "two")).load_table("db.a")
    other.append(rows(2))
    return Sharing(table, rows_in(other), lambda: remove_and_claim(top / "two", table))


def lent_to_a_registered_backup(top):
    catalog = catalog_in(top / "one")
    table = make(catalog)
    shutil.copytree(home(borrower(catalog, data_of(table))), top / "backup")
    other = register(catalog, "db.c", top / "backup")
    catalog.purge_table("db.b")
    return Sharing(table, rows_in(other), lambda: catalog.purge_table("db.c"))


def borrowed_files(top):
    other = make(catalog_in(top / "one"))
    return Sharing(borrower(catalog_in(top / "one"), data_of(other)), rows_in(other))


def borrowed_in_a_common_data_path(top):
    catalog, common = catalog_in(top / "one"), {"write.data.path": str(top / "data")}
    other, table = make(catalog, properties=common), make(catalog, "db.b", 2, properties=common)
    table.add_files(list(map(str, data_of(other))))
    return Sharing(table, rows_in(other))


def users_folder(top):
    (top / "project/data").mkdir(parents=True)
    files = [top / "project" / name for name in ("notes.txt", "data/raw.csv", "data/a.parquet")]
    for file in files:
        pq.write_table(rows(7), file)
    table = make(catalog_in(top / "project"), location=str(top / "project"))
    table.add_files([str(files[-1])])
    return Sharing(table, bytes_of(*files))


def folder_of_files_named_like_ours(top):
    (top / "lake/data").mkdir(parents=True)
    names = "data/0-{}.parquet", "data/{}.pdf", "{}.parquet", "20260101-{}.csv"
    files = [top / "lake" / name.format(uuid4()) for name in names]
    for file in files:
        pq.write_table(rows(7), file)
    catalog = catalog_in(top / "one")
    catalog.create_namespace("db")
    with catalog.create_table_transaction("db.a", "id long", location=str(top / "lake")) as first:
        first.append(rows(1))
    return Sharing(catalog.load_table("db.a"), bytes_of(*files))


def files_put_there_later(top):
    table = make(catalog_in(top / "one"))
    names = "export.parquet", "data/notes.txt", "data/staged.parquet", "data/README", "data/a.avro"
    names += ("metadata/keep.parquet",)
    files = [home(table) / name for name in names]
    for file in files:
        pq.write_table(rows(7), file)
    files += shutil.copytree(home(table) / "data", home(table) / "data.bak").iterdir()
    return Sharing(table, bytes_of(*files))


def data_folder_is_a_link(top):
    other = make(catalog_in(top / "one"))
    (home(other) / "data").rename(top / "disk")
    (home(other) / "data").symlink_to(top / "disk")
    shutil.copytree(top / "one", top / "two", symlinks=True)
    return Sharing(catalog_in(top / "two").load_table("db.a"), rows_in(other))


def table_in_a_subfolder(top):
    catalog = catalog_in(top / "one")
    table = make(catalog)
    other = make(catalog, "db.b", 2, location=str(home(table) / "data/inner"))
    return Sharing(table, rows_in(other))


def dropped_table_in_the_folder(top):
    catalog = catalog_in(top / "one")
    old = make(catalog)
    catalog.drop_table("db.a")
    table = make(catalog, first=2, location=old.location())
    return Sharing(table, lambda: ids(StaticTable.from_metadata(old.metadata_location)))


def hadoop_table_made_again(top):
    catalog, dropped = hadoop_in(top / "one"), []
    for first in 1, 2:
        dropped += data_of(make(catalog, first=first))
        catalog.drop_table("db.a")
    return Sharing(make(catalog, first=3), bytes_of(*dropped))


KINDS = [
    copied_folder,
    copy_of_a_folder,
    copied_into_itself,
    copied_hadoop_warehouse,
    copied_without_its_data_path,
    registered_backup,
    backup_inside_the_folder,
    second_name,
    second_name_by_another_engine,
    second_catalog,
    migration,
    migration_from_an_unknown_catalog,
    migration_from_hadoop,
    second_catalog_by_another_engine,
    catalog_copied_without_the_table,
    catalog_restored,
    lent_files,
    lent_by_record,
    lent_through_a_link,
    lent_from_a_data_path,
    lent_in_a_moved_folder,
    lent_to_a_copy_of_the_borrower,
    data_path_left_to_a_copy,
    lent_to_a_registered_backup,
    folder_of_files_named_like_ours,
    catalog_restored_long_ago,
    catalog_restored_and_pruned_a_little,
    catalog_restored_and_pruned,
    catalog_restored_by_one_commit,
    pruned_format_1_restored_by_one_commit,
    restored_and_then_moved,
    restored_to_before_a_change_of_location,
    borrowed_files,
    borrowed_in_a_common_data_path,
    users_folder,
    files_put_there_later,
    data_folder_is_a_link,
    table_in_a_subfolder,
    dropped_table_in_the_folder,
    hadoop_table_made_again,
]
# These leave their trace in the folder, or no trace is needed.
WITHOUT_A_RECORD = [
    copied_folder,
    copied_into_itself,
    copied_hadoop_warehouse,
    copied_without_its_data_path,
    registered_backup,
    second_name,
    migration,
    catalog_restored,
    catalog_restored_long_ago,
    catalog_restored_and_pruned_a_little,
    users_folder,
    files_put_there_later,
    table_in_a_subfolder,
    dropped_table_in_the_folder,
    hadoop_table_made_again,
]


def age(folder):
    for path in Path(folder).rglob("*"):
        os.utime(path, (path.lstat().st_mtime - 4 * 86_400,) * 2, follow_symlinks=False)


def expiry(table, **options):
    """Each deleter gives what should be gone afterwards, or raises."""
    table.refresh().overwrite(rows(8))
    garbage = [forge.local(table.current_snapshot().manifest_list)]
    table.overwrite(rows(9))
    expiring = table.maintenance.expire_snapshots().older_than(NOW)
    expiring.commit(**options)
    return garbage


def orphans(table):
    # A file with the very time of the record may have come before the table, and is spared.
    time.sleep(0.02)
    table.refresh().overwrite(rows(8))
    garbage = [forge.local(table.current_snapshot().manifest_list)]
    table.overwrite(rows(9))
    table.maintenance.expire_snapshots().older_than(NOW).keep_files().commit()
    age(home(table))
    table.maintenance.remove_orphan_files()
    return garbage


def purge(table, **options):
    garbage = [forge.local(table.refresh().metadata_location)]
    table.catalog.purge_table(table.name(), **options)
    return garbage


def pruning(table):
    table.refresh().transaction().set_properties(PRUNING).commit_transaction()
    garbage = [forge.local(table.refresh().metadata_location)]
    for value in range(3):
        table.append(rows(value))
    return [] if garbage[0].name.startswith("v") else garbage


def purge_anywhere(table):
    return purge(table, outside_locations=True)


DELETERS = [expiry, orphans, purge, pruning]


def check(sharing, delete):
    before = sharing.other()
    try:
        garbage = delete(sharing.table)
    except ValueError as refusal:
        assert sharing.end, refusal
        assert any(way in str(refusal).lower() for way in ("drop", "bergy claim")), (
            "it names no way out"
        )
        garbage = None
    assert sharing.other() == before
    if garbage is None or any(path.exists() for path in garbage):
        assert sharing.end, f"{garbage} stayed"
        sharing.end()
        garbage = delete(sharing.table)
    assert [path for path in garbage if path.exists()] == []


@pytest.mark.parametrize("delete", DELETERS)
@pytest.mark.parametrize("kind", KINDS)
def test_no_deleter_harms_another_party(tmp_path, kind, delete):
    check(kind(tmp_path), delete)


@pytest.mark.parametrize("delete", DELETERS)
@pytest.mark.parametrize("kind", WITHOUT_A_RECORD)
def test_nor_where_the_tables_have_no_record(tmp_path, kind, delete):
    sharing = kind(tmp_path)
    forget_records(tmp_path)
    check(sharing, delete)


@pytest.mark.parametrize("delete", DELETERS)
def test_nor_through_a_copy_of_a_catalog_of_such_tables(tmp_path, delete):
    sharing = catalog_copied_without_the_table(tmp_path)
    forget_records(tmp_path)
    sharing.other = rows_in(catalog_in(tmp_path / "one").load_table("db.a"))
    check(sharing, delete)


@pytest.mark.parametrize("kind", [copied_folder, lent_files, borrowed_files])
def test_nor_when_allowed_outside_its_folders(tmp_path, kind):
    check(kind(tmp_path), purge_anywhere)


@pytest.mark.parametrize("delete", DELETERS)
@pytest.mark.parametrize("maker", [catalog_in, pyiceberg_in])
def test_a_table_alone_is_cleaned_with_no_ceremony(tmp_path, maker, delete):
    table = maker(tmp_path / "one")
    table.create_namespace_if_not_exists("db")
    table.create_table("db.old", rows().schema).append(rows(1))
    table.rename_table("db.old", "db.a")
    garbage = delete(catalog_in(tmp_path / "one").load_table("db.a"))
    assert garbage and not any(path.exists() for path in garbage)


def test_a_lent_file_goes_once_nobody_needs_it(tmp_path):
    sharing = lent_by_record(tmp_path)
    [lent] = data_of(sharing.table)
    orphans(sharing.table)
    assert lent.exists()
    sharing.end()
    orphans(sharing.table)
    assert not lent.exists()


@pytest.mark.parametrize("values", [[2], [2, 3, 4]])
@pytest.mark.parametrize("folder", ["one", "two"])
def test_what_a_dropped_twin_committed_stays_until_it_is_claimed(tmp_path, folder, values):
    table = make(catalog_in(tmp_path / "one"))
    twin = register(catalog_in(tmp_path / folder), "db.b", table.metadata_location)
    for value in values:
        twin.append(rows(value))
    catalog_in(tmp_path / folder).drop_table("db.b")
    for delete in expiry, orphans:
        assert not any(path.exists() for path in delete(table))
    assert ids(StaticTable.from_metadata(twin.metadata_location)) == [1, *values]
    table.maintenance.claim()
    orphans(table)
    assert list(home(table).glob("data/*")) == data_of(table)


def test_two_catalogs_that_commit_to_a_table_with_no_record_share_it(tmp_path):
    original = make(catalog_in(tmp_path / "one"), location=str(tmp_path / "elsewhere"))
    forget_records(tmp_path)
    original.append(rows(2))
    copy = catalog_in(shutil.copytree(tmp_path / "one", tmp_path / "two")).load_table("db.a")
    for delete in purge, expiry:
        with pytest.raises(ValueError, match="one/iceberg_catalog.db"):
            delete(copy)
    with pytest.raises(ValueError, match="two/iceberg_catalog.db"):
        purge(original)
    assert ids(original.refresh()) == [1, 2]


def test_a_hadoop_table_is_not_dropped_from_under_its_new_catalog(tmp_path):
    table = migration_from_hadoop(tmp_path).table
    with pytest.raises(ValueError, match="first commit anything to it there"):
        hadoop_in(tmp_path / "one").drop_table("db.a")
    table.transaction().set_properties({"moved": "yes"}).commit_transaction()
    hadoop_in(tmp_path / "one").drop_table("db.a")
    assert ids(table.refresh()) == [1]
    assert not any(path.exists() for path in expiry(table))


def test_an_export_replaces_no_other_tables_file(bergy, tmp_path):
    make(catalog_in(tmp_path))
    other = make(catalog_in(tmp_path), "db.b", 2)
    for file in forge.local(other.metadata_location), *data_of(other):
        assert "was not replaced" in bergy.fails("scan", "db.a", "-o", file)
    assert ids(other.refresh()) == [2]


def test_a_refusal_names_the_other_party(bergy, tmp_path):
    second_catalog(tmp_path)
    message = bergy.fails("--local", "one", "drop", "table", "db.a", "--purge", "--yes")
    assert f"'db.b' in the catalog {tmp_path}/two/iceberg_catalog.db" in message
    assert "drop it there first" in bergy.fails("--local", "one", "claim", "db.a", "--yes")
    shutil.rmtree(tmp_path / "two")
    assert "bergy claim db.a" in bergy.fails("--local", "one", "clean-orphan-files", "db.a", "-y")
    assert "--yes" in bergy.fails("--local", "one", "claim", "db.a", status=2)
    bergy("--local", "one", "claim", "db.a", "--yes")
    bergy("--local", "one", "drop", "table", "db.a", "--purge", "--yes")


def test_a_dropped_table_is_registered_again_as_its_own(tmp_path):
    catalog = catalog_in(tmp_path / "one")
    location = make(catalog, location=str(tmp_path / "elsewhere")).metadata_location
    forget_records(tmp_path)
    catalog.drop_table("db.a")
    purge(register(catalog_in(tmp_path / "two"), "db.b", location))
    assert contents(tmp_path / "elsewhere") == {}


def test_a_registration_that_fails_leaves_no_trace(tmp_path):
    table = make(catalog_in(tmp_path / "one"))
    make(catalog_in(tmp_path / "two"))
    before = contents(home(table))
    with pytest.raises(Exception, match="already exists"):
        register(catalog_in(tmp_path / "two"), "db.a", table.metadata_location)
    assert contents(home(table)) == before


def test_a_damaged_record_stands_for_an_unknown_owner(tmp_path):
    table = make(catalog_in(tmp_path))
    [party] = home(table).glob("_bergy/*.json")
    party.write_text(party.read_text()[:20])
    with pytest.raises(ValueError, match="bergy claim"):
        purge(table)


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize("key", ["write.data.path", "write.metadata.path"])
def test_a_path_inside_another_table_is_refused(tmp_path, key, is_recorded):
    catalog = catalog_in(tmp_path)
    table, other = make(catalog), make(catalog, "db.b")
    if not is_recorded:
        forget_records(tmp_path)
    (tmp_path / "link").symlink_to(home(table))
    for inside in home(table) / "data", tmp_path / "link/data":
        with pytest.raises(ValueError, match="lies in the folder of another table"):
            catalog.create_table("db.c", "id long", properties={key: str(inside)})
        with pytest.raises(ValueError, match="lies in the folder of another table"):
            other.transaction().set_properties({key: str(inside)}).commit_transaction()
    table.transaction().set_properties({key: str(home(table) / "own")}).commit_transaction()
    assert [path.exists() for path in purge(table.refresh())] == [False]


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


def heads(table):
    return [note.read_text() for note in home(table).glob("_bergy/head-*")]


@pytest.mark.parametrize("properties", [{"write.metadata.previous-versions-max": "1"}, PRUNING])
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


def test_an_orphan_under_another_name_goes_only_if_nothing_can_be_read_from_it(tmp_path):
    table = make(catalog_in(tmp_path))
    [live] = data_of(table)
    whole = live.read_bytes()
    staying = {"backup.parquet": whole, "000000_0": whole, "secret.parquet": b"PARE...PARE"}
    going = {"part-1.parquet": whole[:-20], "empty": b"", f"00001-0-{uuid4()}.parquet": whole}
    for name, content in (staying | going).items():
        live.with_name(name).write_bytes(content)
    age(tmp_path)
    report = table.maintenance.remove_orphan_files()
    assert {path.name for path in live.parent.iterdir()} == {live.name, *staying}
    assert report.files_spared == len(staying)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"PAR1")])
@pytest.mark.parametrize("delete", ["expire-snapshots", "clean-orphan-files"])
def test_nothing_goes_from_a_table_that_is_not_whole(bergy, tmp_path, damage, delete):
    table = make(catalog_in(tmp_path))
    table.overwrite(rows(2))
    (home(table) / "data/stray").touch()
    damage(*data_of(table))
    before = contents(tmp_path)
    assert "is damaged" in bergy.fails(delete, "db.a", "--older-than", "0s", "--yes")
    assert contents(tmp_path) == before

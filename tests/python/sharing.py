"""The ways in which tables come to have files in common, and the cleanups that could harm them."""

import os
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
    short_log = {**PRUNING, "write.metadata.delete-after-commit.enabled": "false"}
    sharing.table.transaction().set_properties(short_log).commit_transaction()
    for value in range(4):
        sharing.table.append(rows(value))
    return sharing


def catalog_restored_and_pruned_a_little(top, version="1"):
    """Format 1 has no sequence numbers, and the log starts just after the restored file."""
    pruning = {**PRUNING, "write.metadata.previous-versions-max": "3", "format-version": version}
    sharing = catalog_restored(top, properties=pruning)
    sharing.table.append(rows(4))
    sharing.table.append(rows(5))
    return sharing


def restore_and_write_on(top, table):
    latest = table.metadata_location
    shutil.copy(top / "backup.db", top / "one/iceberg_catalog.db")
    table = catalog_in(top / "one").load_table("db.a")
    for value in range(4):
        table.append(rows(value))
    return Sharing(table, lambda: ids(StaticTable.from_metadata(latest)), table.maintenance.claim)


def catalog_restored_and_pruned(top):
    """Only the last forgotten commit has a snapshot, and our own files of that time are gone."""
    table = make(catalog_in(top / "one"), properties=PRUNING)
    shutil.copy(top / "one/iceberg_catalog.db", top / "backup.db")
    keeping = {"write.metadata.delete-after-commit.enabled": "false"}
    table.transaction().set_properties(keeping).commit_transaction()
    table.refresh().append(rows(2))
    return restore_and_write_on(top, table)


def catalog_restored_by_one_commit(top, **options):
    table = make(catalog_in(top / "one"), **options)
    shutil.copy(top / "one/iceberg_catalog.db", top / "backup.db")
    table.append(rows(2))
    return restore_and_write_on(top, table)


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

"""A folder is a whole lakehouse: all that it holds comes along when it is copied or moved."""

import pickle
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lakes import catalog_in, contents, hadoop_in, ids, make_table
from test_release import RELEASES, STORED, rows

from bergy.table import StaticTable


def add(bergy, table, *values, flags=()):
    bergy("append", table, "-", "--create", *flags, input="\n".join(map(str, ("id", *values))))


def ids_of(bergy, table):
    return sorted(row["id"] for row in bergy.rows(table))


def everything(folder):
    return contents(folder), (folder / "iceberg_catalog.db").read_bytes()


@pytest.fixture
def one(bergy_in, tmp_path):
    (tmp_path / "one").mkdir()
    return bergy_in(tmp_path / "one")


@pytest.fixture(params=["copied", "moved"])
def transfer(request, one, bergy_in, tmp_path):
    """Gives the command in the new folder, and checks in the end that the old one was let be."""
    before = []

    def run():
        if request.param == "copied":
            before.append(everything(one.folder))
            return bergy_in(shutil.copytree(one.folder, tmp_path / "two"))
        return bergy_in(one.folder.rename(tmp_path / "two"))

    yield run
    assert [everything(one.folder)] == before if before else not one.folder.exists()


def test_reading_changes_nothing(one, transfer):
    add(one, "db.t", 1, 2)
    two = transfer()
    before = everything(two.folder)
    assert ids_of(two, "db.t") == ids_of(two, "warehouse/db/t") == [1, 2]
    assert two.json("describe", "db.t")["location"] == f"file://{two.folder}/warehouse/db/t"
    for line in "verify --deep", "compact analyze", "expire-snapshots --dry-run", "log":
        two(*line.split(), "db.t")
    assert everything(two.folder) == before


def test_files_go_by_their_new_paths(one, transfer):
    add(one, "db.t", 1)
    two = transfer()
    [file] = two.json("files", "db.t")
    assert file["path"].startswith(f"file://{two.folder}/")
    two("remove-files", "db.t", file["path"].removeprefix("file://"))
    assert ids_of(two, "db.t") == []


def test_imported_files_come_along_only_if_they_were_taken(one, transfer, tmp_path):
    files = [one.folder / "inside.parquet", tmp_path / "outside.parquet"]
    for value, file in enumerate(files):
        pq.write_table(pa.table({"id": [value]}), file)
    one("add-files", "db.t", *files, "--create")
    two = transfer()
    add(two, "db.t", 2)
    paths = {file["path"] for file in two.json("files", "db.t")}
    assert {f"file://{two.folder}/inside.parquet", f"file://{files[1]}"} < paths
    assert ids_of(two, "db.t") == [0, 1, 2]


@pytest.mark.parametrize(("given", "added"), [("in/a.parquet", [3]), ("in", [3, 4])])
def test_a_copy_does_not_import_its_own_file_for_the_originals(one, bergy_in, given, added):
    add(one, "db.t", 1)
    (one.folder / "in").mkdir()
    pq.write_table(pa.table({"id": [2]}), one.folder / "in/a.parquet")
    two = bergy_in(shutil.copytree(one.folder, one.folder.with_name("two")))
    for name, value in ("a", 3), ("b", 4):
        pq.write_table(pa.table({"id": [value]}), one.folder / f"in/{name}.parquet")
    assert "bergy relocate" in two.fails("add-files", "db.t", one.folder / given)
    two("relocate")
    two("add-files", "db.t", one.folder / given)
    assert ids_of(two, "db.t") == [1, *added]


def test_imported_files_that_were_left_behind_are_still_found(one, bergy_in, tmp_path):
    pq.write_table(pa.table({"id": [1]}), one.folder / "export.parquet")
    one("add-files", "db.t", "export.parquet", "--create")
    (tmp_path / "two").mkdir()
    for name in "iceberg_catalog.db", "warehouse":
        (one.folder / name).rename(tmp_path / "two" / name)
    two = bergy_in(tmp_path / "two")
    add(two, "db.t", 2)
    assert ids_of(two, "db.t") == [1, 2]


@pytest.mark.parametrize("key", ["write.data.path", "write.metadata.path"])
def test_a_tables_other_folders_come_along(one, transfer, key):
    add(one, "db.t", 1, flags=["--property", f"{key}={one.folder}/apart/db/t"])
    two = transfer()
    two("overwrite", "db.t", "-", input="id\n2\n")
    assert two.json("expire-snapshots", "db.t", "--older-than=0s", "-y")["files_spared"] == 0
    assert ids_of(two, "db.t") == [2]
    assert len(list(two.folder.rglob("*.parquet"))) == 1


@pytest.mark.parametrize("relocates", [False, True])
def test_new_tables_of_a_namespace_go_in_the_new_folder(one, transfer, relocates):
    one("create", "namespace", "db", "--property", f"location={one.folder}/warehouse/own")
    add(one, "db.t", 1)
    two = transfer()
    if relocates:
        assert {done["table"] for done in two.json("relocate")} == {"db", "db.t"}
        assert (
            two.pyiceberg()
            .load_namespace_properties("db")["location"]
            .endswith("two/warehouse/own")
        )
    add(two, "db.new", 2)
    assert list(two.folder.glob("warehouse/own/new/data/*"))


def test_a_view_changes_in_the_new_folder(one, transfer):
    one("view", "create", "db.v", "--schema", "id long", "--sql", "SELECT 1")
    one("view", "create", "db.w", "--schema", "id long", "--sql", "SELECT 1")
    two = transfer()
    two("view", "replace", "db.v", "--schema", "id long", "--sql", "SELECT 2")
    assert two.json("view", "show", "db.v")["sql"] == {"spark": "SELECT 2"}
    assert [done["table"] for done in two.json("relocate")] == ["db.w"]
    assert two.json("relocate") == []


@pytest.mark.parametrize("relocates", [False, True])
def test_lake_definitions_lead_to_the_tables_in_the_new_folder(one, transfer, relocates):
    add(one, "db.t", 1)
    source = ("--format-property", "metadata_location=warehouse/db/t")
    one("lake", "create", "db.external", "--external", *source)
    remote = ("--remote", "db.t", "--format-property", "uri=sqlite:///iceberg_catalog.db")
    one("lake", "create", "db.federated", "--federated", *remote)
    two = transfer()
    if relocates:
        two("relocate")
    add(two, "db.federated", 2)
    assert ids_of(two, "db.external") == [1]
    two("lake", "refresh", "db.external")
    assert ids_of(two, "db.external") == ids_of(two, "db.t") == [1, 2]


@pytest.mark.parametrize("open_catalog", [catalog_in, hadoop_in])
def test_what_goes_to_another_process_reads_the_new_folder(tmp_path, open_catalog):
    expected = ids(make_table(open_catalog(tmp_path / "one"), 2))
    table = open_catalog((tmp_path / "one").rename(tmp_path / "two")).load_table("db.t")
    assert ids(pickle.loads(pickle.dumps(table))) == expected
    assert (
        ids(pickle.loads(pickle.dumps(StaticTable.from_metadata(table.metadata_location))))
        == expected
    )
    assert sorted(table.scan().to_dask()["id"].compute(scheduler="processes")) == expected
    assert sorted(table.to_polars().collect()["id"]) == expected


@pytest.mark.parametrize("warehouse", ["warehouse", "file://./warehouse"])
def test_relative_locations_follow_the_catalog(one, tmp_path, monkeypatch, warehouse):
    from pyiceberg.catalog.sql import SqlCatalog

    monkeypatch.chdir(one.folder)
    theirs = SqlCatalog("default", uri="sqlite:///iceberg_catalog.db", warehouse=warehouse)
    theirs.create_namespace("db")
    theirs.create_table("db.t", pa.schema({"id": pa.int64()})).append(pa.table({"id": [1]}))
    before = everything(one.folder)
    copy = ("--local", shutil.copytree(one.folder, tmp_path / "two"))
    one(*copy, "append", "db.t", "-", input="id\n2\n")
    assert one.count("db.t", *copy) == 2
    one(*copy, "drop", "table", "db.t", "--purge", "--yes")
    assert everything(one.folder) == before


@pytest.mark.parametrize("version", [2, 3])
def test_a_purge_takes_what_a_relocation_replaced(tmp_path, version):
    make_table(catalog_in(tmp_path / "one"), version)
    catalog = catalog_in((tmp_path / "one").rename(tmp_path / "two"))
    catalog.load_table("db.t").delete("id = 3")
    catalog.purge_table("db.t")
    assert contents(tmp_path / "two") == {}


def test_a_table_kept_elsewhere_stays_there_beside_its_backup(one, tmp_path):
    add(one, "db.t", 1, flags=["--location", tmp_path / "disk/db/t"])
    backup = shutil.copytree(tmp_path / "disk/db/t", one.folder / "warehouse/db/t")
    before = contents(backup)
    add(one, "db.t", 2)
    assert contents(backup) == before and len(list(tmp_path.glob("disk/db/t/data/*"))) == 2


def test_a_metadata_file_alone_reads_the_table_and_commits_nothing(one, tmp_path):
    add(one, "db.t", 1)
    [file] = one.folder.glob("warehouse/db/t/metadata/*.json")
    (tmp_path / "half/metadata").mkdir(parents=True)
    shutil.copy(file, tmp_path / "half/metadata")
    one("register", "db.half", tmp_path / "half")
    assert ids_of(one, "db.half") == [1]
    assert "without its other files" in one.fails("append", "db.half", "-", input="id\n2\n")
    one.fails("drop", "table", "db.half", "--purge", "--yes")
    assert ids_of(one, "db.t") == [1]


@pytest.mark.parametrize("recorded", ["", "file:", "file://"])
@pytest.mark.parametrize("given", ["", "file:", "file://"])
def test_the_flag_takes_a_path_however_it_is_spelt(one, tmp_path, recorded, given):
    table = one.pyiceberg()
    table.create_namespace("db")
    data = pa.table({"id": [1]})
    table = table.create_table("db.t", data.schema, location=f"{recorded}{tmp_path}/old")
    table.append(data)
    (tmp_path / "old").rename(tmp_path / "new")
    file = shutil.copy(next(tmp_path.glob("new/metadata/00001-*")), tmp_path)
    assert one.rows(file, "--relocate", f"{given}{tmp_path}/old={tmp_path}/new") == [{"id": 1}]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_a_release_wrote_works_in_any_folder(bergy, release):
    shutil.copytree(release, bergy.folder / "lake")
    local = ("--local", "lake")
    assert {table: rows(bergy, table, *local) for table in STORED} == STORED
    bergy(*local, "relocate")
    for table in "db.v1", "db.v2", "db.v3":
        bergy(*local, "verify", table, "--deep")
        bergy(*local, "expire-snapshots", table, "--older-than", "0s", "--yes")
    assert {table: rows(bergy, table, *local) for table in STORED} == STORED
    assert [path.name for path in Path(bergy.folder).iterdir()] == ["lake"]

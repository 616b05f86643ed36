"""A commit adds only files that are there, that fit the table, and that it does not have."""

import forge
import pyarrow as pa
import pytest
from lakes import catalog_in, ids
from sharing import NOW, data_of, expiry, make, rows


@pytest.fixture
def table(tmp_path):
    return make(catalog_in(tmp_path))


def test_a_file_that_an_expiry_deletes_meanwhile(table):
    [file] = [task.file for task in table.scan().plan_files()]
    table.overwrite(rows(2))
    by_path = table.transaction()
    by_path.add_files([file.file_path])
    table.maintenance.expire_snapshots().older_than(NOW).commit()
    with pytest.raises(FileNotFoundError, match="a file that it adds is gone"):
        by_path.commit_transaction()
    with pytest.raises(FileNotFoundError, match="a file that it adds is gone"):
        table.replace_files([], [file])
    assert ids(table.refresh()) == [2]


@pytest.mark.parametrize(
    "write", [lambda t: t.append(rows(2)), lambda t: t.delete("id = 1")], ids=["append", "delete"]
)
def test_a_write_whose_files_were_taken_for_orphans(table, write):
    transaction = table.transaction()
    write(transaction)
    assert table.maintenance.remove_orphan_files(NOW).deleted_files
    with pytest.raises(FileNotFoundError, match="a file that it adds is gone"):
        transaction.commit_transaction()
    assert ids(table.refresh()) == [1]


def test_a_record_of_another_table_must_fit(tmp_path):
    catalog = catalog_in(tmp_path)
    catalog.create_namespace("db")
    source = catalog.create_table("db.a", "id long, v long", partition_spec="v")
    source.append(pa.table({"id": [1], "v": [100]}))
    records = [task.file for task in source.scan().plan_files()]
    with pytest.raises(ValueError, match="field id"):
        catalog.create_table("db.b", "v long, id long", partition_spec="v").replace_files(
            [], records
        )
    fitting = catalog.create_table("db.c", "id long, v long", partition_spec="id")
    fitting.replace_files([], records)
    assert fitting.scan("id = 1").to_arrow().to_pylist() == [{"id": 1, "v": 100}]


@pytest.mark.parametrize("has_the_link", [False, True])
def test_a_link_is_its_target(table, tmp_path, has_the_link):
    [target] = data_of(table)
    link = tmp_path / "another-name.parquet"
    link.symlink_to(target)
    if has_the_link:
        table.replace_files([f"file://{target}"], [])
        table.add_files([str(link)])
        table.maintenance.expire_snapshots().older_than(NOW).commit()
    with pytest.raises(Exception, match="already in the table"):
        table.add_files([str(target if has_the_link else link)])
    assert ids(table.refresh()) == [1]


def test_a_record_from_before_a_relocation_names_the_copys_file(table, tmp_path):
    copy = catalog_in(tmp_path.rename(tmp_path.with_name(tmp_path.name + "-moved")))
    table = copy.load_table("db.a")
    [file] = [task.file for task in table.scan().plan_files()]
    table.delete("id = 1")
    table.replace_files([], [file])
    assert ids(table) == [1] and all(forge.local(str(path)).exists() for path in data_of(table))
    assert expiry(table)

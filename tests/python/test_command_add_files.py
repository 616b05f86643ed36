"""Taking in Parquet files as they are."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def ids(bergy, *args, table="s.orders"):
    return sorted(row["id"] for row in bergy.rows(table, *args))


def test_added_files_are_found_from_any_folder(bergy, bergy_in, tmp_path_factory):
    pq.write_table(pa.table({"id": [7, 8]}), bergy.folder / "old.parquet")
    bergy("add-files", "s.orders", "old.parquet", "--create")
    assert "old.parquet" in bergy.fails("add-files", "s.orders", "old.parquet")
    elsewhere = bergy_in(tmp_path_factory.mktemp("elsewhere"))
    assert ids(elsewhere, "--local", bergy.folder) == [7, 8]


def test_a_file_is_added_once_however_it_is_spelt(bergy):
    (bergy.folder / "in").mkdir()
    for name in ("in/a.parquet", "in/b.parquet", "a.parquet"):
        pq.write_table(pa.table({"id": [7]}), bergy.folder / name)
    bergy("add-files", "s.orders", "in/a.parquet", "--create")
    for path in ("in//a", "in/./a", "in/../in/a", f"file:{bergy.folder}/in/../in/a"):
        assert "already in" in bergy.fails("add-files", "s.orders", f"{path}.parquet")
    assert "named twice" in bergy.fails("add-files", "s.orders", "in/b.parquet", "in/./b.parquet")
    bergy("add-files", "s.orders", "a.parquet")
    assert ids(bergy) == [7, 7]


def test_a_table_outlives_the_folder_that_it_was_made_from(bergy, bergy_in):
    (bergy.folder / "passing").mkdir()
    pq.write_table(pa.table({"id": [7]}), bergy.folder / "old.parquet")
    passing = bergy_in(bergy.folder / "passing")
    passing("--local", "../lake", "append", "s.orders", "../old.parquet", "--create")
    passing("--local", passing.folder / "../lake", "add-files", "s.orders", "../old.parquet")
    passing.folder.rmdir()
    assert ids(bergy, "--local", "lake") == [7, 7]


def test_a_time_that_no_day_has_is_refused_and_found(bergy):
    times = pa.array([90_000_000_000]).view(pa.time64("us"))
    pq.write_table(pa.table({"t": times}), bergy.folder / "bad.parquet")
    assert "no time of day" in bergy.fails("append", "s.t", "bad.parquet", "--create")
    assert "no time of day" in bergy.fails("add-files", "s.t", "bad.parquet", "--create")
    pq.write_table(
        pa.table({"t": pa.array([9 * 10**9]).view(times.type)}), bergy.folder / "a.parquet"
    )
    bergy("add-files", "s.t", "a.parquet", "--create")
    (bergy.folder / "bad.parquet").replace(bergy.folder / "a.parquet")
    assert "no time of day" in bergy("verify", "s.t", "--deep", status=1).stdout


def write(bergy, name, **columns):
    path = bergy.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return name


def create(bergy, columns, *flags):
    bergy("create", "namespace", "s")
    bergy("create", "table", "s.orders", "--schema", columns, *flags)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("timestamp", pa.array([1_700_000_000_000_000_001], pa.timestamp("ns"))),
        ("long", pa.array([2**63], pa.uint64())),
        ("string", pa.array([b"\xff"])),
    ],
)
def test_a_value_that_scans_would_fail_on_is_refused(bergy, kind, values):
    create(bergy, f"v {kind}")
    assert "cannot add" in bergy.fails("add-files", "s.orders", write(bergy, "a.parquet", v=values))


def test_a_folders_value_serves_every_partition_field_of_its_column(bergy):
    create(bergy, "id long, old string", "--partition-by", "bucket(4, old), old")
    bergy("alter", "s.orders", "rename-column", "old", "p")
    bergy("add-files", "s.orders", write(bergy, "in/OLD=x%2Fy/a.parquet", id=[1]))
    assert ids(bergy, "--where", "p = 'x/y'") == [1]


def test_a_folders_value_is_not_lost(bergy):
    create(bergy, "id long, p date", "--partition-by", "day(p)")
    name = write(bergy, "in/p=2024-01-01/a.parquet", id=[1])
    assert "would be lost" in bergy.fails("add-files", "s.orders", name)


def test_an_export_does_not_feed_a_column_that_was_dropped(bergy):
    bergy("append", "s.orders", "-", "--create", input="id,v\n1,2\n")
    bergy("scan", "s.orders", "-o", "export.parquet")
    bergy("alter", "s.orders", "drop-column", "v")
    bergy("alter", "s.orders", "add-column", "v", "long")
    assert "an earlier column" in bergy.fails("add-files", "s.orders", "export.parquet")


def test_a_link_is_its_target(bergy):
    create(bergy, "id long")
    target = bergy.folder / write(bergy, "warehouse/s/orders/raw.parquet", id=[1])
    (bergy.folder / "latest.parquet").symlink_to(target)
    (bergy.folder / "link").symlink_to(bergy.folder)
    bergy("add-files", "s.orders", "latest.parquet")
    assert "already in" in bergy.fails("add-files", "s.orders", "link/latest.parquet")
    bergy("clean-orphan-files", "s.orders", "--older-than", "0s", "--yes")
    assert ids(bergy) == [1]

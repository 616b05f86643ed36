"""Sketches and partition totals. tests/interop/tables/test_statistics.py compares with Spark's."""

import datetime as dt
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.exceptions import ValidationError
from bergy.types import LongType, StringType


def rows(start, stop):
    ids = pa.array(range(start, stop), pa.int32())
    return pa.table({"id": ids, "kind": [[None, "b", "a"][i % 3] for i in range(start, stop)]})


@pytest.fixture
def table(catalog):
    made = catalog.create_table("db.t", rows(0, 3).schema)
    made.update_spec().add_identity("kind").commit()
    made.append(rows(0, 90))
    return made


def path(file):
    return Path(file["statistics-path"].removeprefix("file://"))


def test_small_counts_are_exact_and_done_once(table, bergy):
    assert table.compute_statistics()[1:] == (2, 0, 90, 3, 2)
    assert table.distinct_counts() == {"id": 90, "kind": 2}
    before = table.metadata_location
    assert table.compute_statistics().files_written == 0
    assert table.metadata_location == before
    [file] = bergy.pyiceberg().load_table("db.t").metadata.statistics
    stored = path(table.metadata.statistics[0]).read_bytes()
    assert stored[-file.file_footer_size_in_bytes :].startswith(b'PFA1{"blobs"')
    assert table.maintenance.verify(deep=True).faults == []


def test_after_appends_and_compactions_only_new_rows_are_read(table):
    table.append(rows(0, 30000))
    table.compute_statistics()
    table.append(rows(20000, 50000))
    table.maintenance.compact(rewrite_all=True)
    table.append(rows(50000, 50010))
    report = table.compute_statistics()
    assert (report.columns_merged, report.rows_read) == (2, 30010)
    merged = table.distinct_counts()
    assert merged == {"id": pytest.approx(50010, rel=0.05), "kind": 2}
    assert table.compute_statistics(from_scratch=True).rows_read == 60100
    assert table.distinct_counts() == merged


def promote(table):
    table.update_schema().update_column("id", LongType()).commit()


def damage(table):
    path(table.metadata.statistics[0]).write_bytes(b"PFA1 junk")


@pytest.mark.parametrize(
    ("change", "merged", "expected"),
    [
        (lambda table: table.delete("id >= 50"), 0, {"id": 50}),
        (promote, 1, {"id": 90}),
        (lambda t: t.update_schema().add_column("new", StringType()).commit(), 2, {"new": 0}),
        (lambda table: path(table.metadata.statistics[0]).unlink(), 0, {"id": 90}),
        (damage, 0, {"id": 90}),
    ],
)
def test_a_sketch_that_no_longer_holds_is_made_again(table, change, merged, expected):
    table.compute_statistics()
    change(table)
    table.append(rows(0, 10))
    assert table.compute_statistics().columns_merged == merged
    assert expected.items() <= table.distinct_counts().items()


def test_chosen_columns_add_to_those_that_are_there(catalog):
    data = pa.table({"id": [1, 2, 3], "at": [{"x": 1}, {"x": 1}, None], "tags": [[1], [], []]})
    table = catalog.create_table("db.t", data.schema)
    assert table.compute_statistics().snapshot_id is None
    table.append(data)
    table.compute_statistics(columns=["at.x", "at.x"])
    assert table.compute_statistics().columns == 1
    assert table.distinct_counts() == {"at.x": 1, "id": 3}
    with pytest.raises(ValidationError, match="can have no sketch"):
        table.compute_statistics(columns="tags")
    with pytest.raises(ValidationError, match="no partitions"):
        table.compute_statistics(partitions=True)


def test_partitions_come_in_order_with_nulls_first(table):
    table.compute_statistics(partitions=True)
    assert table.metadata.statistics == []
    totals = pq.read_table(path(table.metadata.partition_statistics[0])).to_pylist()
    found = [(row["partition"]["kind"], row["data_record_count"]) for row in totals]
    assert found == [(None, 30), ("a", 30), ("b", 30)]


def test_cleanups_take_only_the_files_that_no_snapshot_has(table):
    def compute(**options):
        table.append(rows(0, 1))
        id = table.compute_statistics(**options).snapshot_id
        listed = table.metadata.statistics + table.metadata.partition_statistics
        return [path(file) for file in listed if file["snapshot-id"] == id]

    def exist(*groups):
        return [{file.exists() for file in group} for group in groups]

    expired, dropped, current = compute(), compute(), compute(drop_earlier=True)
    assert len(table.metadata.statistics) == len(table.metadata.partition_statistics) == 2
    table.maintenance.remove_orphan_files(dt.timedelta(0))
    assert exist(expired, current) == [{True}, {True}]
    table.maintenance.expire_snapshots().older_than(dt.datetime.now(dt.UTC)).commit()
    assert exist(expired, current) == [{False}, {True}]
    table.maintenance.remove_orphan_files(dt.timedelta(0))
    assert exist(dropped, current) == [{False}, {True}]

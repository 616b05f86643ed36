"""Our metadata tables against Spark's and PyIceberg's, on a table that we and Spark wrote."""

import datetime

from model import assert_same, orders, rows_of
from tables.case import COPY, MERGE

IN_PYICEBERG = [
    *("snapshots", "history", "refs", "metadata_log_entries", "partitions"),
    *("manifests", "all_manifests", "entries"),
    *("files", "data_files", "delete_files", "all_files", "all_data_files", "all_delete_files"),
]
KINDS = [*IN_PYICEBERG, "all_entries", "position_deletes"]
ONLY_IN_SPARK = ("first_row_id", "referenced_data_file", "content_offset", "content_size_in_bytes")


def fill(t):
    t.start(MERGE if t.version > 1 else COPY)
    t.delete(0, 4)
    t.bergy.run("tag", "create", t, "v1", "--max-ref-age", "7d")
    t.insert_in_spark(orders([20, 21]))
    t.delete_in_spark(3, 8)
    t.write("append", orders([30]), "--branch", "side")
    t.bergy.run("alter", t, "add-partition", "truncate(10, id)")
    t.write("upsert", orders([9, 22], "second"), "--on", "id")


def plain(value):
    """Without the differences that mean nothing: a time zone, and no metrics against empty ones."""
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()} or None
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value


def from_spark(row):
    """With PyIceberg's columns, which are ours."""
    if "data_file" in row:
        file = {key: value for key, value in row["data_file"].items() if key != "spec_id"}
        return {**row, "data_file": from_spark(file)}
    for summary in row.get("partition_summaries", []):
        summary.update({key: None for key, value in summary.items() if value == "null"})
    dropped = ONLY_IN_SPARK if "file_format" in row else ()
    return {key: value for key, value in row.items() if key not in dropped}


def test_against_spark(t):
    fill(t)
    for kind in KINDS:
        ours = t.bergy.query("inspect", t, kind)
        assert ours or (t.version == 1 and "delete" in kind)
        # Spark cannot give in Arrow a null `row` that has a required field.
        columns = "* EXCEPT (row), NULL AS row" if kind == "position_deletes" else "*"
        theirs = map(from_spark, t.spark.query(f"SELECT {columns} FROM {t}.{kind}"))
        assert_same(map(plain, ours), map(plain, theirs), kind)


def test_against_pyiceberg(t):
    fill(t)
    inspect = t.peers.pyiceberg.load(t.name).inspect
    for kind in IN_PYICEBERG:
        # PyIceberg fails on the entry of a deletion vector, whoever wrote it.
        if kind != "entries" or t.version < 3:
            theirs = rows_of(getattr(inspect, kind)())
            assert_same(map(plain, t.bergy.query("inspect", t, kind)), map(plain, theirs), kind)

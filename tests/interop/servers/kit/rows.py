"""A small table's rows."""

from pathlib import Path

import pyarrow as pa
from model import ARROW, COLUMNS, assert_same, orders, rows_of

QUICK_RETRIES = {
    "commit.retry.num-retries": "50",
    "commit.retry.min-wait-ms": "2",
    "commit.retry.max-wait-ms": "50",
    "commit.status-check.min-wait-ms": "1",
}


def arrow(ids):
    return pa.Table.from_pylist(orders(ids), ARROW)


def create(catalog, name, **options):
    properties = {**QUICK_RETRIES, **options.pop("properties", {})}
    return catalog.create_table(name, COLUMNS, properties=properties, **options)


def assert_holds(table, ids, **scan):
    assert_same(rows_of(table.scan(**scan).to_arrow()), orders(ids))


def files_of(at):
    return set(Path(at.settings()["warehouse"].removeprefix("file://")).rglob("*.*"))

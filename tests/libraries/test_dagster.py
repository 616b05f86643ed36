"""dagster-iceberg's I/O managers."""

from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest
from dagster import DailyPartitionsDefinition, StaticPartitionsDefinition, asset, materialize
from dagster_iceberg.config import IcebergCatalogConfig
from dagster_iceberg.io_manager.arrow import PyArrowIcebergIOManager
from dagster_iceberg.io_manager.pandas import PandasIcebergIOManager

from bergy.catalog import load_catalog


@pytest.fixture
def run(settings):
    """Materializes assets, and gives the table of the last."""

    def materialized(*assets, manager=PyArrowIcebergIOManager, **options):
        config = IcebergCatalogConfig(properties=settings)
        resources = {"io_manager": manager(name="lake", config=config, namespace="db")}
        assert materialize(assets, resources=resources, **options).success
        return load_catalog("lake", **settings).load_table(("db", assets[-1].key.path[-1]))

    return materialized


@pytest.mark.parametrize(
    "manager, kind, make",
    [
        (PyArrowIcebergIOManager, pa.Table, pa.table),
        (PandasIcebergIOManager, pd.DataFrame, pd.DataFrame),
    ],
)
def test_one_asset_reads_another(run, read, manager, kind, make):
    @asset
    def people() -> kind:
        return make({"id": [1, 2], "name": ["ann", "bo"]})

    @asset
    def first(people: kind) -> kind:
        return people[:1]

    for _ in range(2):
        table = run(people, first, manager=manager)
    assert read(table, "id", "name") == [(1, "ann")]
    assert table.current_snapshot().summary["created-by"] == "dagster"


def test_a_daily_partition_replaces_only_its_own_rows(run, read):
    days = DailyPartitionsDefinition(start_date="2026-01-01", end_date="2026-02-01")
    numbers = iter(range(9))

    @asset(partitions_def=days, metadata={"partition_expr": "at"})
    def events(context) -> pa.Table:
        at = datetime.fromisoformat(f"{context.partition_key}T12:00")
        return pa.table({"at": [at], "number": [next(numbers)]})

    @asset(partitions_def=days, metadata={"partition_expr": "at"})
    def copied(events: pa.Table) -> pa.Table:
        return events

    for day in ("2026-01-01", "2026-01-02", "2026-01-01"):
        table = run(events, copied, partition_key=day)
    assert read(table, "at", "number") == [("2026-01-01 12:00:00", 2), ("2026-01-02 12:00:00", 1)]
    assert [str(field.transform) for field in table.spec().fields] == ["day"]


def test_static_partitions(run, read):
    @asset(
        partitions_def=StaticPartitionsDefinition(["eu", "us"]),
        metadata={"partition_expr": "region"},
    )
    def sales(context) -> pa.Table:
        return pa.table({"region": [context.partition_key]})

    for region in ("eu", "us", "eu"):
        table = run(sales, partition_key=region)
    assert read(table, "region") == [("eu",), ("us",)]


def test_a_schema_is_updated_and_rows_are_upserted(run, read):
    batches = iter([{"id": [1, 2], "old": [0, 0]}, {"id": [2, 3], "name": ["bo", "cy"]}])
    how = {
        "schema_update_mode": "update",
        "write_mode": "upsert",
        "upsert_options": {"join_cols": ["id"]},
        "table_properties": {"owner": "me"},
    }

    @asset(metadata=how)
    def people() -> pa.Table:
        return pa.table(next(batches))

    run(people)
    table = run(people)
    assert (table.schema().column_names, table.properties["owner"]) == (["id", "name"], "me")
    assert read(table, "id", "name") == [(1, None), (2, "bo"), (3, "cy")]

"""dlt's filesystem destination, with its default catalog in memory and with a lasting one."""

from datetime import UTC, datetime

import dlt
import pytest
from dlt.common.libs.pyiceberg import get_iceberg_tables
from dlt.destinations import filesystem
from dlt.destinations.adapters import iceberg_adapter, iceberg_partition

AT = datetime(2026, 1, 31, 9, 30, tzinfo=UTC)
ROWS = [{"id": 1, "name": "ann", "at": AT}, {"id": 2, "name": "bo", "at": AT.replace(month=3)}]


@pytest.fixture(params=["memory", "sqlite"])
def pipeline(request, tmp_path, settings, monkeypatch):
    if request.param == "sqlite":
        for key, value in {"type": "sql", **settings}.items():
            monkeypatch.setenv(f"PYICEBERG_CATALOG__DEFAULT__{key.upper()}", value)
    destination = filesystem(f"file://{tmp_path}/bucket")
    return dlt.pipeline("p", str(tmp_path / "work"), destination=destination, dataset_name="shop")


def load(pipeline, rows, **options):
    pipeline.run(rows, table_name="people", table_format="iceberg", **options)
    return get_iceberg_tables(pipeline)["people"]


def test_loads_append_evolve_and_replace(pipeline, read):
    load(pipeline, ROWS)
    table = load(pipeline, [{"id": 3, "age": 40}])
    assert read(table, "id", "name", "age") == [(1, "ann", None), (2, "bo", None), (3, None, 40)]
    table = load(pipeline, ROWS[:1], write_disposition="replace")
    assert read(table, "id", "at") == [(1, str(AT))]


def test_a_merge_upserts_by_the_key(pipeline, read):
    how = {"write_disposition": {"disposition": "merge", "strategy": "upsert"}, "primary_key": "id"}
    load(pipeline, ROWS, **how)
    table = load(pipeline, [{"id": 2, "name": "bob"}, {"id": 3, "name": "cy"}], **how)
    assert read(table, "id", "name") == [(1, "ann"), (2, "bob"), (3, "cy")]


def test_nested_rows_get_tables_of_their_own(pipeline, read):
    load(pipeline, [{"id": 1, "tags": ["a", "b"]}])
    assert read(get_iceberg_tables(pipeline)["people__tags"], "value") == [("a",), ("b",)]


def test_tables_are_partitioned(pipeline, read):
    people = dlt.resource(ROWS, name="people")
    layout = ["name", iceberg_partition.month("at"), iceberg_partition.bucket(4, "id")]
    table = load(pipeline, iceberg_adapter(people, partition=layout))
    assert [field.name for field in table.spec().fields] == ["name", "at_month", "id_bucket_4"]
    partitions = sorted(task.file.partition[:2] for task in table.scan().plan_files())
    assert partitions == [("ann", 672), ("bo", 674)]
    assert read(table, "id") == [(1,), (2,)]


def test_a_refresh_drops_the_table_and_makes_it_again(pipeline, read):
    load(pipeline, ROWS)
    table = load(pipeline, [{"id": 7}], refresh="drop_resources")
    assert "name" not in table.schema().column_names and read(table, "id") == [(7,)]

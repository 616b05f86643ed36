"""Each script runs under PyIceberg and under bergy, and both must yield the same."""

import datetime as dt
import uuid
from decimal import Decimal
from importlib import import_module

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from values import rows_of

SCRIPTS = []


def script(function):
    SCRIPTS.append(function)
    return function


class Library:
    """Finds a name in any of the modules that scripts import from."""

    MODULES = (
        "catalog exceptions expressions expressions.parser partitioning schema table "
        "table.snapshots table.sorting transforms types io.pyarrow"
    ).split()

    def __init__(self, package, folder):
        self.modules = [import_module(f"{package}.{name}") for name in self.MODULES]
        self.folder = folder
        folder.mkdir()
        self.catalog = self.load_catalog(
            "test", type="sql", uri=f"sqlite:///{folder}/c.db", warehouse=f"file://{folder}"
        )
        self.catalog.create_namespace("db")

    def __getattr__(self, name):
        return next(getattr(module, name) for module in self.modules if hasattr(module, name))

    def orders(self, *ranges):
        table = self.catalog.create_table("db.orders", schema=orders([]).schema)
        for ids in ranges:
            table.append(orders(ids))
        return table

    def raises(self, name, function, *arguments, **options):
        with pytest.raises(ValueError if name == "ValueError" else getattr(self, name)):
            function(*arguments, **options)
        return name


def orders(ids, note="first"):
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "region": pa.array([("eu", "us", None)[i % 3] for i in ids], pa.string()),
            "total": pa.array([i * 1.5 for i in ids], pa.float64()),
            "at": pa.array(
                [dt.datetime(2026, 1, 1) + dt.timedelta(days=9 * i) for i in ids],
                pa.timestamp("us"),
            ),
            "note": pa.array([f"{note} {i}" for i in ids], pa.string()),
        }
    )


def rows(source):
    table = source if isinstance(source, pa.Table) else source.to_arrow()
    return table.column_names, sorted(map(repr, rows_of(table)))


@script
def namespaces(lib):
    catalog = lib.catalog
    catalog.create_namespace("sales", {"owner": "eu", "old": "1"})
    catalog.create_namespace(("sales", "2026"))
    catalog.create_namespace_if_not_exists("sales")
    yield sorted(catalog.list_namespaces()), catalog.list_namespaces("sales")
    summary = catalog.update_namespace_properties("sales", {"old", "absent"}, {"owner": "us"})
    yield summary.removed, summary.updated, summary.missing
    yield catalog.load_namespace_properties("sales"), catalog.name
    yield lib.raises("NamespaceAlreadyExistsError", catalog.create_namespace, "sales")
    yield lib.raises("NoSuchNamespaceError", catalog.list_tables, "absent")
    catalog.drop_namespace("sales.2026")
    yield catalog.namespace_exists("sales.2026")


@script
def names_of_tables(lib):
    catalog, table = lib.catalog, lib.orders(range(3))
    yield table.name(), catalog.list_tables("db"), catalog.table_exists("db.orders")
    yield lib.raises("TableAlreadyExistsError", catalog.create_table, "db.orders", table.schema())
    yield lib.raises("NamespaceNotEmptyError", catalog.drop_namespace, "db")
    yield catalog.create_table_if_not_exists("db.orders", table.schema()) == table
    yield catalog.rename_table("db.orders", "db.old").name()
    yield lib.raises("NoSuchTableError", catalog.load_table, "db.orders")
    catalog.drop_table("db.old")
    yield rows(catalog.register_table("db.again", table.metadata_location).scan())
    yield rows(lib.StaticTable.from_metadata(table.metadata_location).scan())


@script
def schemas_and_types(lib):
    field = lib.NestedField
    address = lib.StructType(field(20, "city", lib.StringType(), required=True))
    schema = lib.Schema(
        field(1, "id", lib.LongType(), required=True, doc="the key"),
        field(field_id=2, name="price", field_type=lib.DecimalType(9, 2)),
        field(3, "tags", lib.ListType(10, lib.StringType(), element_required=False)),
        field(4, "scores", lib.MapType(11, lib.StringType(), 12, lib.DoubleType())),
        field(5, "address", address),
        field(6, "code", lib.FixedType(3)),
        field(7, "at", lib.TimestamptzType()),
        identifier_field_ids=[1],
    )
    yield str(schema), schema.model_dump_json(), len(schema), schema.highest_field_id
    yield sorted(schema.column_names), schema.identifier_field_names()
    yield str(schema.find_field("ADDRESS.city", case_sensitive=False)), str(schema.find_type(3))
    yield str(schema.select("id", "address.city")), schema.find_column_name(20)
    yield lib.Schema.model_validate_json(schema.model_dump_json()) == schema
    spec = lib.PartitionSpec(
        lib.PartitionField(source_id=7, field_id=1000, transform=lib.DayTransform(), name="day"),
        lib.PartitionField(source_id=1, field_id=1001, transform=lib.BucketTransform(4), name="b"),
    )
    order = lib.SortOrder(lib.SortField(source_id=2, transform=lib.IdentityTransform()))
    table = lib.catalog.create_table(
        "db.t", schema, partition_spec=spec, sort_order=order, properties={"owner": "eu"}
    )
    yield str(table.schema()), str(table.spec()), str(table.sort_order())
    yield table.properties["owner"], table.format_version, table.current_snapshot()
    yield str(table.spec().partition_type(table.schema())), table.schema().as_arrow().names


@script
def filters(lib):
    table = lib.orders(range(10), range(10, 20))
    for condition in (
        "id >= 15 AND region IS NOT NULL",
        "note LIKE 'first 1%' OR total < 2",
        lib.And(lib.GreaterThanOrEqual("id", 3), lib.In("region", ["eu", "fr"])),
        lib.Or(lib.IsNull("region"), lib.EqualTo("total", 1.5), lib.LessThan("id", 1)),
        lib.Not(lib.LessThanOrEqual("at", "2026-03-01T00:00:00")),
        lib.GreaterThan("at", dt.datetime(2026, 5, 1)) & ~lib.StartsWith("note", "first 19"),
        lib.NotIn("id", {1, 2}),
        lib.parse("id IN (4, 14)"),
        lib.AlwaysFalse(),
    ):
        yield rows(table.scan(row_filter=condition)), table.scan(condition).count()
    yield lib.raises("ValueError", lambda: table.scan("absent = 1").to_arrow())


@script
def scans(lib):
    table = lib.orders(range(4), range(4, 8))
    first = table.history()[0].snapshot_id
    yield rows(table.scan(selected_fields=("note", "id")))
    yield rows(table.scan("ID > 5", ("Note",), case_sensitive=False))
    yield rows(table.scan(snapshot_id=first)), len(table.scan(limit=5).to_arrow())
    yield (
        rows(table.scan().filter("id > 2").select("id")),
        str(table.scan(selected_fields=("id",)).projection()),
    )
    yield [task.file.record_count for task in table.scan("id > 5").plan_files()]
    yield rows(table.scan().to_arrow_batch_reader().read_all())
    yield table.scan("id < 2").to_pandas().to_dict("list")
    yield table.scan("id < 2").to_polars().to_dicts()
    yield table.scan().to_duckdb("t").sql("SELECT sum(id) FROM t WHERE region = 'eu'").fetchall()


@script
def every_primitive(lib):
    values = {
        "b": pa.array([True, None]),
        "i": pa.array([-1, None], pa.int16()),
        "f": pa.array([0.5, None], pa.float32()),
        "d": pa.array([Decimal("1.25"), None]),
        "day": pa.array([dt.date(1969, 12, 31), None]),
        "time": pa.array([dt.time(1, 2, 3), None]),
        "tz": pa.array([0, None], pa.timestamp("ms", "UTC")),
        "bytes": pa.array([b"\0", None]),
        "u": pa.array([uuid.UUID(int=7).bytes, None], pa.uuid()),
        "list": pa.array([[1, None], None]),
    }
    table = lib.catalog.create_table("db.t", pa.table(values).schema)
    table.append(pa.table(values))
    yield str(table.schema()), rows(table.scan())


@script
def writes(lib):
    table = lib.orders(range(9))
    table.delete("id < 2")
    table.overwrite(orders([7, 20], "second"), overwrite_filter=lib.GreaterThan("id", 6))
    yield rows(table.scan())
    result = table.upsert(orders([3, 30], "third"), join_cols=["id"])
    yield result.rows_updated, result.rows_inserted, rows(table.scan())
    table.append(orders([40]), snapshot_properties={"job": "7"})
    summary = table.current_snapshot().summary
    yield (
        summary.operation.value,
        summary["job"],
        summary["added-records"],
        summary["total-records"],
    )
    pq.write_table(orders([50]), lib.folder / "a.parquet")
    table.add_files([f"file://{lib.folder}/a.parquet"])
    yield rows(table.scan("id > 35"))
    yield lib.raises("ValueError", table.add_files, [f"file://{lib.folder}/a.parquet"])
    yield lib.raises("ValueError", table.append, pa.table({"other": [1]}))
    table.overwrite(orders([1]))
    yield rows(table.scan())


@script
def partitions(lib):
    table = lib.orders()
    table.update_spec().add_identity("region").commit()
    table.append(orders(range(9)))
    table.dynamic_partition_overwrite(orders([30], "second"))
    yield rows(table.scan()), rows(table.inspect.partitions().select(["partition", "record_count"]))
    with table.update_spec() as update:
        update.remove_field("region")
        update.add_field("at", lib.MonthTransform(), "month")
        update.add_field("id", lib.TruncateTransform(10))
    table.append(orders([31, 32]))
    yield str(table.spec()), sorted(table.specs()), rows(table.scan("id > 30"))
    table.update_sort_order().desc("total", lib.IdentityTransform()).commit()
    yield str(table.sort_order())


@script
def transactions(lib):
    with lib.catalog.create_table_transaction("db.t", orders([]).schema) as transaction:
        transaction.append(orders([1, 2]))
        yield lib.catalog.table_exists("db.t")
    table = lib.catalog.load_table("db.t")
    with table.transaction() as transaction:
        transaction.set_properties(owner="eu", old="1")
        transaction.delete("id = 1")
        transaction.append(orders([3]))
    table.transaction().remove_properties("old").commit_transaction()
    yield table.properties.get("owner"), "old" in table.properties, rows(table.scan())
    with pytest.raises(KeyError), table.transaction() as transaction:
        transaction.append(orders([4]))
        raise KeyError
    yield rows(table.refresh().scan())
    stale = lib.catalog.load_table("db.t")
    table.update_schema().add_column("a", lib.LongType()).commit()
    yield lib.raises(
        "CommitFailedException", stale.update_schema().add_column("b", lib.LongType()).commit
    )


@script
def evolution(lib):
    table = lib.orders(range(2))
    with table.update_schema() as update:
        update.add_column("n", lib.IntegerType(), doc="a count")
        update.add_column("address", lib.StructType(lib.NestedField(1, "city", lib.StringType())))
        update.rename_column("note", "remark")
        update.delete_column("total")
    with table.update_schema() as update:
        update.add_column(("address", "zip"), lib.StringType())
        update.update_column("n", lib.LongType())
        update.move_first("remark")
        update.move_after("region", "n")
    yield str(table.schema()), rows(table.scan()), sorted(table.schemas())
    table.update_schema().union_by_name(
        pa.schema([("id", pa.int64()), ("new", pa.bool_())])
    ).commit()
    yield str(table.schema())
    yield lib.raises(
        "ValidationError",
        lambda: table.update_schema().update_column("id", lib.StringType()).commit(),
    )


@script
def history(lib):
    table = lib.orders([1], [2], [3])
    first, second, third = (entry.snapshot_id for entry in table.history())
    with table.manage_snapshots() as manage:
        manage.create_tag(first, "v1", max_ref_age_ms=1000)
        manage.create_branch(second, "audit", min_snapshots_to_keep=2)
    yield table.refs()["v1"].max_ref_age_ms, table.refs()["audit"].min_snapshots_to_keep
    table.append(orders([4]), branch="audit")
    yield rows(table.scan().use_ref("v1")), rows(table.scan().use_ref("audit"))
    yield (
        table.snapshot_by_name("v1").snapshot_id == first,
        table.snapshot_by_id(third).parent_snapshot_id == second,
    )
    yield [
        one.sequence_number for one in lib.ancestors_of(table.current_snapshot(), table.metadata)
    ]
    table.manage_snapshots().remove_tag("v1").rollback_to_snapshot(second).commit()
    yield sorted(table.refs()), rows(table.scan())


@script
def metadata_tables(lib):
    inspect = lib.orders(range(3), range(3, 5)).inspect
    for kind in (
        "snapshots entries refs partitions manifests metadata_log_entries history files data_files "
        "delete_files all_manifests all_files all_data_files all_delete_files"
    ).split():
        found = getattr(inspect, kind)()
        yield kind, found.column_names, len(found)
    yield rows(inspect.files().select(["content", "file_format", "record_count", "upper_bounds"]))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("steps", SCRIPTS, ids=lambda steps: steps.__name__)
def test_both_agree(steps, tmp_path):
    theirs, ours = (list(steps(Library(name, tmp_path / name))) for name in ("pyiceberg", "bergy"))
    assert theirs
    for expected, found in zip(theirs, ours, strict=True):
        assert found == expected

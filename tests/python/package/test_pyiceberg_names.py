"""The names that programs know from PyIceberg, checked against PyIceberg where it has an answer."""

import copy
import gc
import pickle
import random
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pydantic
import pyiceberg.catalog
import pyiceberg.table
import pyiceberg.transforms
import pyiceberg.types
import pytest

from bergy.catalog import load_catalog
from bergy.catalog.rest import RestCatalog
from bergy.catalog.sql import SqlCatalog
from bergy.exceptions import CommitFailedException, TableAlreadyExistsError, ValidationError
from bergy.expressions import (
    BooleanExpression,
    EqualTo,
    GreaterThan,
    In,
    IsNaN,
    IsNull,
    LessThan,
    LessThanOrEqual,
    Not,
    StartsWith,
)
from bergy.expressions.literals import literal
from bergy.io import FileIO
from bergy.manifest import ManifestEntryStatus
from bergy.partitioning import PartitionField, PartitionSpec
from bergy.schema import Schema
from bergy.table import StaticTable, TableProperties
from bergy.table.sorting import SortField, SortOrder
from bergy.table.statistics import BlobMetadata, StatisticsFile
from bergy.transforms import Transform, parse_transform
from bergy.types import (
    DecimalType,
    GeographyType,
    GeometryType,
    IcebergType,
    NestedField,
    StructType,
)

ROWS = pa.table(
    {
        "id": [1, 2, 3],
        "name": ["ann", None, ""],
        "score": [1.5, float("nan"), None],
        "day": [date(2026, 1, 31), date(1969, 12, 31), date(2026, 1, 1)],
        "price": pa.array([Decimal("-1.28"), Decimal("0.05"), None], pa.decimal128(9, 2)),
    }
)
FILE_FACTS = """file_path record_count column_sizes value_counts null_value_counts nan_value_counts
    lower_bounds upper_bounds split_offsets equality_ids sort_order_id""".split()


@pytest.fixture
def table(catalog):
    made = catalog.create_table(
        "db.t", ROWS, partition_spec="month(day), truncate(10, price), name"
    )
    made.append(ROWS)
    return made


def theirs(table):
    return pyiceberg.table.StaticTable.from_metadata(table.metadata_location)


def facts(file):
    found = {name: getattr(file, name) for name in FILE_FACTS}
    found |= {name: dict(value) for name, value in found.items() if hasattr(value, "items")}
    found = {name: None if value == {} else value for name, value in found.items()}
    return found, [file.partition[index] for index in range(len(file.partition))]


def test_a_scans_files_have_their_partitions_and_metrics(table):
    ours, wanted = (
        {task.file.file_path: facts(task.file) for task in each.scan().plan_files()}
        for each in (table, theirs(table))
    )
    assert len(ours) == 3 and ours == wanted
    [task] = table.scan("id = 1").plan_files()
    assert task.file.lower_bounds[2] == b"ann"
    assert pickle.loads(pickle.dumps(task)).file.partition == (672, Decimal("-1.30"), "ann")


def test_an_incremental_scan_has_the_metrics_of_files_that_are_gone(table):
    wanted = {task.file.file_path: facts(task.file) for task in theirs(table).scan().plan_files()}
    table.delete("id < 3")
    table.delete()
    tasks = table.incremental_append_scan().plan_files()
    assert {task.file.file_path: facts(task.file) for task in tasks} == wanted


def test_a_scan_tells_its_snapshots(table):
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_branch(first, "side").commit()
    table.update_schema().add_column("later", "int").commit()
    second = table.append(ROWS.slice(0, 1)).snapshot_id
    side = table.scan().use_ref("side")
    assert side.snapshot_id == first and side.update(ref="main").snapshot_id == second
    assert side.to_arrow().shape == (3, 6)
    scan = table.incremental_append_scan(from_snapshot_id_exclusive="side")
    assert (scan.from_snapshot_id, scan.to_snapshot_id, scan.count()) == (first, None, 1)
    assert scan.update(from_snapshot_inclusive=True).count() == 4
    assert scan.update(from_snapshot_id=None, to_snapshot_id=first).count() == 3
    assert scan.update(appended_after=second).from_snapshot_id == second


def test_an_incremental_scan_does_not_start_with_a_snapshot_that_was_rolled_back(table):
    first = table.current_snapshot().snapshot_id
    undone = table.append(ROWS).snapshot_id
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    table.append(ROWS)
    for start in (undone, 456):
        with pytest.raises(ValueError, match="is not in the history"):
            table.incremental_append_scan().from_snapshot_id_inclusive(start).to_arrow()


def test_a_scan_does_not_show_its_options(table):
    assert "hush" not in repr(table.scan(options={"s3.secret-access-key": "hush"}))


def test_a_copy_of_a_snapshot_has_its_manifests(table):
    snapshot = table.current_snapshot()
    assert copy.deepcopy(snapshot).manifests() == snapshot.manifests()


def test_schemas_and_transforms_can_be_fields_of_a_pydantic_model(table):
    class Settings(pydantic.BaseModel):
        columns: Schema
        by: Transform

    settings = Settings(columns=table.schema(), by="bucket[4]")
    assert settings.by is parse_transform("bucket[4]")
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


def test_shapes_print_as_in_pyiceberg_and_are_stored_as_in_the_spec(catalog):
    plane, sphere = GeometryType("EPSG:2056"), GeographyType("EPSG:4269")
    assert str(plane) == str(pyiceberg.types.GeometryType("EPSG:2056"))
    assert str(sphere) == str(pyiceberg.types.GeographyType("EPSG:4269"))
    table = catalog.create_table("db.t", f"a {plane}", properties={"format-version": 3})
    table.update_schema().add_column("b", sphere).add_column("c", str(sphere)).commit()
    stored = ["geometry(EPSG:2056)", *["geography(EPSG:4269, spherical)"] * 2]
    assert [field["type"] for field in table.schema().model_dump()["fields"]] == stored
    assert table.inspect.schema()["type"].to_pylist() == stored


def test_a_catalog_and_a_table_that_pyiceberg_has_made(tmp_path):
    settings = {"uri": f"sqlite:///{tmp_path}/all.db", "warehouse": f"file://{tmp_path}"}
    maker = pyiceberg.catalog.load_catalog("c", **settings)
    maker.create_namespace("db")
    retries = {"commit.retry.num-retries": "-1", "commit.retry.min-wait-ms": "-100"}
    maker.create_table("db.t", pa.schema({"id": pa.int64()}), properties=retries)
    catalog = load_catalog("c", **settings)
    assert catalog.load_namespace_properties("db") == maker.load_namespace_properties("db")
    assert catalog.load_table("db.t").append(ROWS.select(["id"])).rows_inserted == 3


def test_manifests_and_their_entries(table):
    table.delete("id = 2")
    table.append(ROWS.slice(0, 1))

    def listed(each, snapshot_id):
        return [
            (
                [getattr(manifest, name) for name in sorted(type(ours[0]).__annotations__)],
                [
                    (entry.status, entry.snapshot_id, entry.sequence_number, facts(entry.data_file))
                    for entry in manifest.fetch_manifest_entry(each.io, discard_deleted=False)
                ],
            )
            for manifest in each.snapshot_by_id(snapshot_id).manifests(each.io)
        ]

    ours = table.snapshots()[1].manifests()
    for snapshot in table.snapshots():
        assert listed(table, snapshot.snapshot_id) == listed(theirs(table), snapshot.snapshot_id)
    statuses = [entry.status for one in ours for entry in one.fetch_manifest_entry()]
    assert statuses == [ManifestEntryStatus.EXISTING] * 2


def test_a_copied_tables_manifests_name_the_copys_files(table, tmp_path):
    shutil.copytree(tmp_path / "warehouse/db/t", tmp_path / "copy")
    name = table.metadata_location.rpartition("/")[2]
    [manifest] = (
        StaticTable.from_metadata(tmp_path / "copy/metadata" / name).snapshots()[0].manifests()
    )
    paths = [entry.data_file.file_path for entry in manifest.fetch_manifest_entry()]
    assert len(paths) == 3 and all("/copy/" in path for path in [manifest.manifest_path, *paths])


def test_metadata_pickles_without_secrets(tmp_path):
    catalog = load_catalog(local=tmp_path, **{"s3.secret-access-key": "hush"})
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", ROWS)
    table.append(ROWS)
    saved = pickle.dumps((table.metadata, table.current_snapshot()))
    metadata, snapshot = pickle.loads(saved)
    assert b"hush" not in saved
    assert (metadata, metadata.location) == (table.metadata, table.location())
    assert snapshot == metadata.current_snapshot() == table.current_snapshot()
    with pytest.raises(ValueError, match="has no table to read from"):
        metadata.current_snapshot().manifests()


def draw(kind, rng):
    micros = rng.randrange(-(2**54), 2**54)
    return {
        "int": rng.randrange(-(2**30), 2**30),
        "long": micros,
        "decimal(20, 3)": Decimal(f"{micros}e-3"),
        "date": rng.randrange(-100_000, 100_000),
        "time": micros % 86_400_000_000,
        "timestamp": micros,
        "timestamptz": micros,
        "string": "".join(rng.choices("aé💰 ", k=rng.randrange(7))),
        "binary": rng.randbytes(rng.randrange(7)),
        "uuid": UUID(int=rng.getrandbits(128)),
    }[kind]


@pytest.mark.parametrize("name", ["bucket[7]", "truncate[3]", "year", "month", "day", "hour"])
def test_transforms_agree_with_pyiceberg(name):
    rng = random.Random(name)
    ours, wanted = parse_transform(name), pyiceberg.transforms.parse_transform(name)
    kinds = "int;long;decimal(20, 3);date;time;timestamp;timestamptz;string;binary;uuid"
    for text in kinds.split(";"):
        kind = IcebergType.model_validate(text)
        their_kind = pyiceberg.types.NestedField(1, "x", text).field_type
        assert ours.can_transform(kind) == wanted.can_transform(their_kind)
        if not ours.can_transform(kind):
            with pytest.raises(ValidationError, match="takes no value of type"):
                ours.transform(kind)
            continue
        values = [None, *(draw(text, rng) for _ in range(50))]
        results = list(map(ours.transform(kind), values))
        assert results == list(map(wanted.transform(their_kind), values))
        spelt = [ours.to_human_string(kind, result) for result in results]
        assert spelt == [wanted.to_human_string(their_kind, result) for result in results]
        array = pa.array(values, Schema(NestedField(1, "x", kind)).as_arrow().field(0).type)
        chunks = pa.chunked_array([array[:20], array[20:]])
        assert ours.pyarrow_transform(kind)(chunks).to_pylist() == results
        assert len(ours.pyarrow_transform(kind)(array[:0])) == 0


def test_transforms_take_pythons_values_and_refuse_what_does_not_fit():
    def apply(name, kind, value):
        return parse_transform(name).transform(IcebergType.model_validate(kind))(value)

    assert apply("hour", "timestamptz", datetime(1970, 1, 2, 1, 30, tzinfo=UTC)) == 25
    assert apply("bucket[100]", "time", time(22, 31, 8)) == 59
    wide = Decimal("9" * 36 + ".99")
    assert parse_transform("truncate[10]").transform(DecimalType(38, 2))(wide) == Decimal(
        "9" * 36 + ".90"
    )
    for arguments in [
        ("truncate[10]", "int", -(2**31)),
        ("bucket[4]", "int", 2**31),
        ("bucket[4]", "decimal(9, 2)", Decimal("1.234")),
        ("bucket[4]", "uuid", b"short"),
        ("bucket[0]", "int", 1),
        ("zorder", "int", 1),
    ]:
        with pytest.raises(ValueError):
            apply(*arguments)


@pytest.mark.parametrize(
    ("kind", "value", "array"),
    [
        ("long", 1, pa.array([1], pa.uint64())),
        ("string", "1", pa.array([1])),
        ("string", "1", pa.array(["1"], pa.string_view())),
        ("string", None, pa.array([None])),
        ("date", date(2026, 1, 31), pa.array(["2026-01-31"])),
        ("date", date(2026, 1, 31), pa.array([datetime(2026, 1, 31)])),
        ("timestamp", datetime(2026, 1, 31), pa.array([date(2026, 1, 31)])),
    ],
)
def test_an_array_is_transformed_as_the_type_that_was_named(kind, value, array):
    bucket = parse_transform("bucket[1000]")
    wanted = pyiceberg.transforms.BucketTransform(1000).transform(
        pyiceberg.types.NestedField(1, "x", kind).field_type
    )
    found = bucket.pyarrow_transform(IcebergType.model_validate(kind))(array)
    assert found.to_pylist() == [wanted(value)]


def test_an_unknown_transform_spells_its_values():
    assert parse_transform("zorder").to_human_string(DecimalType(9, 2), 5) == "5"


def test_files_are_written_and_read_through_a_file_io(tmp_path):
    output = FileIO().new_output(tmp_path / "new/rows.parquet")
    rows = pa.table({"noise": [random.Random(1).randbytes(3 << 20)]})
    assert not output.exists()
    with output.create() as stream:
        pq.write_table(rows, stream)
    assert pq.read_table(tmp_path / "new/rows.parquet") == rows
    with output.to_input_file().open() as stream:
        assert pq.read_table(stream) == rows
        stream.seek(-4, 2)
        assert (stream.read(), stream.read(), stream.tell()) == (b"PAR1", b"", len(output))
    FileIO().delete(output)
    for call in (output.to_input_file().open, lambda: FileIO().delete(output)):
        with pytest.raises(FileNotFoundError):
            call()


def test_a_write_that_fails_leaves_what_was_there(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    old, new = (FileIO().new_output(tmp_path / name) for name in ("old", "new"))
    with pytest.raises(FileExistsError):
        old.create()
    for output in (old, new):
        with pytest.raises(KeyError), output.create(overwrite=True) as stream:
            stream.write(bytes(2 << 20))
            raise KeyError
        with pytest.warns(RuntimeWarning, match="was not written, since its stream was never"):
            output.create(overwrite=True).write(b"never closed")
            gc.collect()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"old": b"old"}
    with old.create(overwrite=True) as stream:
        stream.write(b"whole")
    assert (tmp_path / "old").read_bytes() == b"whole"


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    (tmp_path / "keys").touch(0o600)
    with FileIO().new_output(tmp_path / "keys").create(overwrite=True) as stream:
        stream.write(b"hush")
    assert (tmp_path / "keys").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_spares_the_file_that_has_replaced_it(tmp_path):
    output = FileIO().new_output(tmp_path / "file")
    with pytest.raises(KeyError), output.create():
        with output.create(overwrite=True) as retry:
            retry.write(b"whole")
        raise KeyError
    assert (tmp_path / "file").read_bytes() == b"whole"


def test_a_folder_in_a_files_place_is_a_file_exists_error(tmp_path):
    with pytest.raises(FileExistsError):
        FileIO().new_output(tmp_path).create()


@pytest.mark.parametrize("hashed", [False, True])
def test_the_location_provider_tells_where_files_go(catalog, hashed):
    table = catalog.create_table(
        "db.t", ROWS, properties={TableProperties.OBJECT_STORE_ENABLED: hashed}
    )
    table.append(ROWS)
    [task] = table.scan().plan_files()
    provider = table.location_provider()
    for location, locate in [
        (task.file.file_path, provider.new_data_location),
        (table.metadata_location, provider.new_metadata_location),
    ]:
        assert locate(location.rpartition("/")[2]) == location


def test_statistics_are_recorded_as_pyiceberg_reads_them(table):
    snapshot_id = table.current_snapshot().snapshot_id
    blob = BlobMetadata("apache-datasketches-theta-v1", snapshot_id, 1, [1], {"ndv": "3"})
    file = StatisticsFile(snapshot_id, f"{table.location()}/metadata/s.puffin", 100, 50, [blob])
    table.update_statistics().set_statistics(file).commit()
    assert table.metadata.statistics == [file] and table.distinct_counts() == {"id": 3}
    assert table.metadata.statistics[0].blob_metadata[0].properties == {"ndv": "3"}
    assert theirs(table).metadata.statistics[0].model_dump_json() == file.model_dump_json()
    table.update_statistics().remove_statistics(snapshot_id).commit()
    assert theirs(table).metadata.statistics == []


def test_a_new_tables_schema_may_repeat_an_id(catalog):
    schema = Schema(
        NestedField(1, "at", "timestamp", required=True),
        NestedField(2, "symbol", "string"),
        NestedField(4, "ask", "double"),
        NestedField(5, "details", StructType(NestedField(4, "created_by", "string"))),
    )
    spec, order = PartitionSpec(PartitionField(1, 1000, "day", "day")), SortOrder(SortField(2))
    table = catalog.create_table("db.bids", schema, partition_spec=spec, sort_order=order)
    assert [table.schema().find_field(name).field_id for name in schema.column_names] == [
        1,
        2,
        3,
        5,
        4,
    ]
    assert (table.spec().fields[0].source_id, table.sort_order().fields[0].source_id) == (1, 2)
    with pytest.raises(ValueError, match="'ask' and 'details.created_by' both have it"):
        catalog.create_table("db.unclear", schema, sort_order=SortOrder(SortField(4)))
    with pytest.raises(ValueError):
        catalog.create_table("db.kept", schema, keep_field_ids=True)
    assert catalog.list_tables("db") == [("db", "bids")]


def test_a_bad_schema_edit_raises_at_its_call_and_leaves_the_rest(table):
    with table.update_schema() as update:
        update.add_column("extra", "int").rename_column("id", "score")
        with pytest.raises(ValueError, match="nope"):
            update.delete_column("nope")
        with pytest.raises(ValueError, match="cannot become"):
            update.update_column("extra", "string", doc="lost")
        with pytest.raises(ValueError, match="nope"):
            update.set_identifier_fields("id", "nope")
        update.rename_column("score", "id").update_column("extra", "long")
    assert table.schema().column_names == ["score", "name", "id", "day", "price", "extra"]
    assert str(table.schema().find_field("extra")) == "6: extra: optional long"


def test_a_struct_may_be_added_empty_but_not_left_so(table):
    table.update_schema().add_column("more", StructType()).commit()
    table.update_schema().add_column(("more", "x"), "int").commit()
    assert table.append(ROWS).rows_inserted == 3
    for change in (
        lambda update: update.delete_column("more.x"),
        lambda update: update.union_by_name(pa.schema({"other": pa.struct([])})),
    ):
        with pytest.raises(ValueError, match="would be left with no field"):
            change(table.update_schema()).commit()


def test_an_inverted_filter_matches_what_its_negation_does(table):
    tests = [IsNull("name"), IsNaN("score"), EqualTo("score", 1.5), GreaterThan("score", 1)]
    tests += [GreaterThan("score", " 1e0"), LessThan("score", "inf"), LessThan("name", "a")]
    tests += [LessThan("score", float("inf")), GreaterThan("day", date(2026, 1, 1))]
    tests += [In("id", [1, 3]), In("id", []), StartsWith("name", "a")]
    joined = [one & other for one in tests for other in tests]
    for each in [*tests, *joined, *(Not(one) | tests[2] for one in joined)]:
        again = BooleanExpression.model_validate_json(each.model_dump_json())
        found = [
            sorted(table.scan(one, pruning=False).to_arrow()["id"].to_pylist())
            for one in (Not(each), ~each, ~again)
        ]
        assert found[0] == found[1] == found[2], each


def test_a_comparison_is_turned_around_unless_it_could_meet_a_nan():
    assert type(~GreaterThan("day", "2026-01-31")) is LessThanOrEqual
    assert type(~GreaterThan("score", "-1.5")) is type(~GreaterThan("score", 1)) is Not


def test_nan_is_no_literal_but_an_update_takes_it(table):
    with pytest.raises(ValueError, match="use IsNaN"):
        literal(float("nan"))
    table.update({"score": float("nan")}, "id = 1")
    assert table.scan(IsNaN("score")).count() == 2


def test_an_infinite_literal_has_valid_json():
    assert LessThan("x", float("-inf")).model_dump_json().endswith('"value":"-Infinity"}')


def test_a_filter_that_deletes_nothing_warns(table, recwarn):
    table.delete("id = 1", once="key")
    table.delete("id = 1", once="key")
    table.overwrite(ROWS, "id = 2")
    table.delete()
    table.overwrite(ROWS)
    assert not recwarn.list
    for write in (lambda: table.delete("id = 9"), lambda: table.overwrite(ROWS, "id = 9")):
        with pytest.warns(UserWarning, match="no row matched") as caught:
            write()
        assert caught[0].filename == __file__


def test_a_projection_reads_no_file_and_keeps_only_a_whole_key(catalog, tmp_path):
    table = catalog.create_table(
        "db.t", "a int not null, b int not null, c int, primary key (a, b)"
    )
    table.append(pa.table({"a": [1], "b": [2]}))
    for path in tmp_path.rglob("*.avro"):
        path.unlink()
    assert table.scan().select("a", "b").projection().identifier_field_ids == [1, 2]
    assert table.scan().select("a", "c").projection().identifier_field_ids == []


def test_losing_the_race_to_create_a_table_is_both_errors(catalog):
    transaction = catalog.create_table_transaction("db.t", ROWS)
    catalog.create_table("db.t", ROWS)
    with pytest.raises(TableAlreadyExistsError) as caught:
        transaction.commit_transaction()
    assert isinstance(caught.value, CommitFailedException)


def test_destroy_tables_empties_one_catalog_and_keeps_the_files(tmp_path):
    settings = {"uri": f"sqlite:///{tmp_path}/all.db", "warehouse": str(tmp_path / "warehouse")}
    one, other = load_catalog("one", **settings), load_catalog("other", **settings)
    assert isinstance(one, SqlCatalog) and not isinstance(one, RestCatalog)
    for catalog in (one, other):
        catalog.create_namespace("a.b")
        catalog.create_table("a.b.t", ROWS).append(ROWS)
    location = one.load_table("a.b.t").metadata_location
    one.destroy_tables()
    assert (one.list_namespaces(), other.list_tables("a.b")) == ([], [("a", "b", "t")])
    assert StaticTable.from_metadata(location).scan().count() == 3
    with other.serve() as server:
        served = load_catalog("served", uri=server.uri)
        assert isinstance(served, RestCatalog)
        with pytest.raises(NotImplementedError):
            served.destroy_tables()


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_the_alias_gives_bergys_own_modules():
    done = python(
        """import bergy, importlib.util
bergy.install_as_pyiceberg()
bergy.install_as_pyiceberg()
import pyiceberg.table.update.schema, bergy.table.update.schema
from pyiceberg import __version__, expressions
assert pyiceberg.table.update.schema is bergy.table.update.schema
assert expressions is bergy.expressions and expressions.__spec__.name == "bergy.expressions"
assert __version__ == "0.12.0" != bergy.__version__
import pyiceberg.avro"""
    )
    assert "bergy stands in for PyIceberg here, and has no 'pyiceberg.avro'" in done.stderr


def test_polars_reads_through_the_alias_or_says_what_to_call(table, tmp_path):
    table.set_properties({"write.delete.mode": "merge-on-read"})
    table.append(pa.concat_tables([ROWS.slice(0, 1), ROWS.slice(0, 1).set_column(0, "id", [[4]])]))
    done = python(
        f"""import bergy
bergy.install_as_pyiceberg()
import polars as pl
from pyiceberg.catalog import load_catalog
table = load_catalog(local={str(tmp_path)!r}).load_table("db.t")
print(pl.scan_iceberg(table).select(pl.len()).collect().item())
table.transaction().upgrade_table_version(3).commit_transaction()
table.delete("id = 4")
pl.scan_iceberg(table).collect()"""
    )
    assert done.stdout == "5\n" and "call to_lazy_polars()" in done.stderr


def test_the_alias_is_refused_once_pyiceberg_is_in_use():
    done = python("import pyiceberg, bergy; bergy.install_as_pyiceberg()")
    assert "RuntimeError: PyIceberg has been imported already" in done.stderr

"""ORC files that pyarrow wrote: loaded, imported, filtered, changed and compacted."""

import datetime as dt
import json
import random
import shutil
import zlib
import zoneinfo
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import orc
from random_tables import primitives, random_kind, random_rows
from test_random_tables import SEEDS, check_scans
from values import assert_same_rows, plain, read_parquet, scan

UNWRITABLE = ("time", "uuid", "fixed[3]", "fixed[20]")
KINDS = [kind for kind in primitives(3) if kind.text not in UNWRITABLE]
EPOCH = dt.datetime(1970, 1, 1)
START_OF_2015 = dt.datetime(2015, 1, 1)


def write(bergy, table, name="rows.orc", **options):
    path = bergy.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    orc.write_table(table, path, **options)
    return path


def forge(path, old, new):
    """Changes bytes of a file that is not compressed."""
    data = path.read_bytes()
    assert old in data and len(old) == len(new)
    path.write_bytes(data.replace(old, new))


def random_options(rng):
    return {
        "file_version": rng.choice(["0.11", "0.12", "0.12"]),
        "compression": rng.choice(["uncompressed", "zlib", "snappy", "lz4", "zstd"]),
        "compression_strategy": rng.choice(["speed", "compression"]),
        "dictionary_key_size_threshold": rng.choice([0.0, 1.0]),
        "row_index_stride": rng.choice([7, 100, 1000, 10_000]),
        "batch_size": rng.choice([100, 1024]),
        "stripe_size": rng.choice([1024, 2**26]),
    }


def is_storable(value):
    """ORC cannot tell the last second before 1970 from the first one after it."""
    return not -(10**9) + 10**6 <= value < 0


def storable(kind):
    if not pa.types.is_timestamp(kind.arrow):
        return kind
    scale = 1 if kind.arrow.unit == "ns" else 1000

    def make(rng):
        value = kind.make(rng)
        return value if is_storable(value * scale) else 1

    return type(kind)(kind.text, kind.arrow, make)


def has_struct_in_struct(kind):
    inner = [kind.field(index).type for index in range(kind.num_fields)]
    is_one = pa.types.is_struct(kind) and any(map(pa.types.is_struct, inner))
    return is_one or any(map(has_struct_in_struct, inner))


def writable_kind(rng):
    """Under a null, pyarrow stores too many values for a struct in a struct, and misreads them."""
    kind = random_kind(rng, list(map(storable, KINDS)))
    return writable_kind(rng) if has_struct_in_struct(kind.arrow) else kind


@pytest.mark.parametrize("seed", SEEDS)
def test_random_files(bergy, seed):
    rng = random.Random(f"orc {seed}")
    columns = {f"c{i}": writable_kind(rng) for i in range(rng.randint(3, 7))}
    table = random_rows(rng, columns, rng.choice([1, 300, 2500]))
    path = write(bergy, table, **random_options(rng))
    schema = ", ".join(["id long", *(f"{name} {kind.text}" for name, kind in columns.items())])
    flags = ["--create", "--schema", schema, "--format-version", 3]
    bergy("append", "db.loaded", path, *flags)
    assert_same_rows(scan(bergy, "db.loaded"), table, "loaded", ordered=True)
    bergy("add-files", "db.t", path, *flags)
    check_scans(bergy, rng, table, [], filter_count=5)
    bergy("verify", "db.t", "--deep")


def integers(rng, count):
    """Stretches that call for each kind of run, and for every width."""
    values = []
    while len(values) < count:
        most, length = 2 ** rng.randrange(63), rng.choice([2, 5, 40, 600])
        start, step = rng.randint(-most, most) // 2, rng.randint(-9, 9)
        small = [rng.randrange(1 + most // 2**20) for _ in range(length)]
        values += rng.choice(
            [
                [start + step * n for n in range(length)],
                [rng.randint(-most, most) for _ in range(length)],
                sorted(small, reverse=step < 0),
                [start + (rng.randrange(most) // 2 if rng.random() < 0.03 else n) for n in small],
            ]
        )
    return values[:count]


@pytest.mark.parametrize("version", ["0.11", "0.12"])
@pytest.mark.parametrize("compression", ["uncompressed", "zlib"])
def test_many_runs_chunks_and_row_groups(bergy, version, compression):
    rng, count = random.Random(version + compression), 90_000
    numbers = integers(rng, count)
    table = pa.table(
        {
            "id": range(count),
            "n": numbers,
            "tiny": pa.array([n % 256 - 128 for n in numbers], pa.int8()),
            "flag": [None if n % 5 == 0 else n % 3 == 0 for n in numbers],
            "text": [None if n % 7 == 0 else f"é{n}" for n in numbers],
            "price": pa.array(
                [Decimal(n * 10**9).scaleb(-2) for n in numbers], pa.decimal128(38, 2)
            ),
            "items": [[n / 2] * (n % 3) for n in numbers],
        }
    )
    options = {"file_version": version, "compression": compression, "row_index_stride": 3001}
    path = write(bergy, table, compression_strategy="compression", **options)
    bergy("add-files", "db.t", path, "--create")
    assert_same_rows(scan(bergy, "db.t"), orc.read_table(path), ordered=True)
    wanted = sorted(rng.sample(range(count), 12))
    where = f"id IN ({', '.join(map(str, wanted))})"
    for extra in ([], ["--no-pruning"]):
        assert_same_rows(scan(bergy, "db.t", "--where", where, *extra), table.take(wanted))


def test_statistics_skip_stripes_and_row_groups(bergy):
    rng, count = random.Random(0), 400_000
    table = pa.table({"id": range(count), "noise": [rng.random() for _ in range(count)]})
    bergy("add-files", "db.t", write(bergy, table, "a.orc", stripe_size=2**18), "--create")
    bergy("add-files", "db.whole", write(bergy, table, "b.orc"), "--create")
    striped = bergy.json("explain", "db.t", "--where", "id = 250000")
    assert striped["rows"] == striped["row_groups_read"] == 1 < striped["row_groups_skipped"]
    whole = bergy.json("explain", "db.whole", "--where", "id = 250000")
    assert whole["rows"] == whole["row_groups_read"] == 1 and whole["row_groups_skipped"] == 0
    assert whole["bytes_read"] * 10 < whole["bytes_skipped"]


def test_a_first_nan_or_a_zero_byte_hides_no_row(bergy):
    """The writer's bounds then leave out the values that follow."""
    table = pa.table(
        {"x": [1.0, 2.0, float("nan"), 9.0], "s": ["a\0b", "a\0b", "a\0a", "a\0c"], "id": range(4)}
    )
    bergy("add-files", "db.t", write(bergy, table, row_index_stride=2), "--create")
    for where, row in (("x > 5", 3), (r"s = E'a\x00a'", 2), (r"s = E'a\x00c'", 3)):
        assert scan(bergy, "db.t", "--where", where)["id"].to_pylist() == [row]


def test_a_value_that_was_counted_under_a_null_matches_nothing(bergy):
    kind = pa.struct({"b": pa.struct({"c": pa.int64()})})
    bergy(
        "add-files",
        "db.t",
        write(bergy, pa.table({"a": pa.array([{"b": None}], kind)})),
        "--create",
    )
    assert bergy.count("db.t", "--where", "a.b.c IS NOT NULL") == 0
    assert bergy.count("db.t", "--where", "a.b.c IS NULL") == 1


def test_a_hive_folder_moves_over_in_two_commands(bergy):
    for region, ids in (("eu", [1, 2]), ("us", [3])):
        write(bergy, pa.table({"id": ids}), f"hive/region={region}/000000_0", compression="zlib")
    (bergy.folder / "hive/_SUCCESS").touch()
    expected = [(1, "eu"), (2, "eu"), (3, "us")]
    bergy("append", "db.loaded", "hive", "--create")
    assert_same_rows(scan(bergy, "db.loaded"), expected)
    bergy("add-files", "db.t", "hive", "--create")
    assert_same_rows(scan(bergy, "db.t"), expected)
    bergy("compact", "run", "db.t")
    shutil.rmtree(bergy.folder / "hive")
    assert_same_rows(scan(bergy, "db.t"), expected)


def test_only_a_full_compaction_rewrites_files_of_a_good_size(bergy):
    path = write(bergy, pa.table({"id": random.Random(0).sample(range(10**9), 5000)}))
    properties = [f"write.target-file-size-bytes={path.stat().st_size}", "write.format.default=orc"]
    bergy("add-files", "db.t", path, "--create", *(f"--property={pair}" for pair in properties))
    assert bergy.json("compact", "analyze", "db.t", "--tiered") == []
    assert [group["reason"] for group in bergy.json("compact", "analyze", "db.t")] == ["ORC files"]
    bergy("compact", "run", "db.t")
    assert {file["format"] for file in bergy.json("files", "db.t")} == {"parquet"}
    assert_same_rows(scan(bergy, "db.t"), orc.read_table(path))


def test_hives_numbered_columns_are_named_or_refused(bergy):
    path = write(bergy, pa.table({"_col0": [1], "_col1": ["a"]}))
    bergy("create", "namespace", "db")
    bergy("create", "table", "db.t", "--schema", "id long, name string")
    assert "list them in --columns" in bergy.fails("append", "db.t", path)
    bergy("append", "db.t", path, "--columns", "_col0 as id, _col1 as name")
    assert "schema.name-mapping.default" in bergy.fails("add-files", "db.t", path)

    def map_names(*names):
        fields = [{"field-id": n + 1, "names": [name]} for n, name in enumerate(names)]
        bergy("properties", "set", "db.t", f"schema.name-mapping.default={json.dumps(fields)}")

    map_names("_col0", "_col1")
    bergy("add-files", "db.t", path)
    assert_same_rows(scan(bergy, "db.t"), [(1, "a")] * 2)
    # As another engine's import leaves it. A compaction would write nothing but nulls.
    map_names("id", "name")
    assert "_col0" in bergy.fails("compact", "run", "db.t")


def test_a_footer_cannot_claim_memory_for_what_the_file_lacks(bergy):
    empty_struct, empty_stripe = b"\x22\x02\x08\x0c", b"\x1a\x00"
    for footer, words in (
        (empty_struct * 1_000_001, "more than 1,000,000 types"),
        (empty_struct + empty_stripe * 1_000_000, "more stripes than the file has bytes"),
    ):
        chunk = zlib.compress(footer)[2:-4]
        stored = (2 * len(chunk)).to_bytes(3, "little") + chunk
        length = bytes([len(stored) & 127 | 128, len(stored) >> 7])
        # The footer's length, zlib, chunks of 4 MiB, and the magic.
        postscript = b"\x08" + length + b"\x10\x01\x18\x80\x80\x80\x02\x82\xf4\x03\x03ORC"
        (bergy.folder / "a.orc").write_bytes(
            b"ORC" + stored + postscript + bytes([len(postscript)])
        )
        assert words in bergy.fails("append", "db.t", "a.orc", "--create")


def with_id(name, kind, field_id):
    return pa.field(name, kind, metadata={"iceberg.id": str(field_id)})


@pytest.mark.parametrize("version", [2, 3])
def test_field_ids_outlast_changes_of_schema_and_rows(bergy, version):
    inner = pa.struct([with_id("x", pa.float32(), 9), with_id("y", pa.string(), 8)])
    schema = pa.schema([with_id("id", pa.int32(), 7), with_id("s", inner, 5)])
    rows = [{"id": n, "s": {"x": n / 2, "y": f"y{n}"} if n % 3 else None} for n in range(3000)]
    path = write(bergy, pa.Table.from_pylist(rows, schema), row_index_stride=500)
    flags = ["--format-version", version, "--property", "write.delete.mode=merge-on-read"]
    bergy("add-files", "db.t", path, "--create", *flags)
    for change in (
        ["rename-column", "id", "key"],
        ["set-type", "key", "long"],
        ["set-type", "s.x", "double"],
        ["drop-column", "s.y"],
        ["add-column", "s.y", "string"],
    ):
        bergy("alter", "db.t", *change)
    bergy("delete", "db.t", "--where", "key < 1200 OR key = 2000")
    kept = [n for n in range(1200, 3000) if n != 2000]
    expected = [(n, {"x": n / 2, "y": None} if n % 3 else None, n) for n in kept]
    assert_same_rows(scan(bergy, "db.t", "--select", "key,s,_pos"), expected, ordered=True)


def instants(rng, zone):
    """Moments around the changes of daylight saving, and far from today."""
    years = [1850, 1925, 1970, 2007, 2015, 2037, 2038, 2100, 2437, 2440, 9998]
    found = []
    for year in years:
        hours = [dt.datetime(year, 1, 1, 1) + dt.timedelta(hours=n) for n in range(0, 8760, 12)]
        offsets = [zone.fromutc(hour.replace(tzinfo=zone)).utcoffset() for hour in hours]
        changes = [hours[n] for n in range(len(hours) - 1) if offsets[n] != offsets[n + 1]]
        found += rng.sample(hours, 3)
        found += [hour + dt.timedelta(minutes=n) for hour in changes for n in range(0, 720, 15)]
    return found


@pytest.mark.parametrize(
    "name",
    [
        "America/Los_Angeles",
        "Europe/Dublin",
        "Australia/Lord_Howe",
        "America/Nuuk",
        "Africa/Casablanca",
        "Asia/Kolkata",
        "Etc/GMT+8",
    ],
)
def test_timestamps_show_the_writers_clock(bergy, name):
    """The file counts from 2015 in its zone, so renaming the zone moves its instants."""
    zone, source = zoneinfo.ZoneInfo(name), f"/usr/share/zoneinfo/{name}"
    shift = START_OF_2015.replace(tzinfo=zone).utcoffset()
    moments = instants(random.Random(name), zone)
    path = write(bergy, pa.table({"t": pa.array([m + shift for m in moments], pa.timestamp("us"))}))
    forge(path, b"GMT", b"ZZZ")
    message = bergy.fails("append", "db.t", path, "--create")
    assert "time zone 'ZZZ'" in message and "TZDIR" in message
    shutil.copy(source, bergy.folder / "ZZZ")
    clocks = [zone.fromutc(moment.replace(tzinfo=zone)).replace(tzinfo=None) for moment in moments]
    env = {"TZDIR": str(bergy.folder)}
    bergy("append", "db.t", path, "--create", env=env)
    assert scan(bergy, "db.t")["t"].to_pylist() == clocks


def test_a_zones_name_leads_to_no_other_file(bergy):
    path = write(bergy, pa.table({"t": [EPOCH]}))
    forge(path, b"GMT", b"./Z")
    shutil.copy("/usr/share/zoneinfo/UTC", bergy.folder / "Z")
    env = {"TZDIR": str(bergy.folder)}
    assert "time zone" in bergy.fails("append", "db.t", path, "--create", env=env)


def test_nanoseconds_are_kept_or_refused(bergy):
    table = pa.table({"t": pa.array([10**18 + 1, -(10**18) - 1], pa.timestamp("ns"))})
    path = write(bergy, table)
    for command in ("append", "add-files"):
        assert "nanosecond" in bergy.fails(command, "db.old", path, "--create")
        bergy(command, f"db.{command[:2]}", path, "--create", "--format-version", 3)
        assert plain(scan(bergy, f"db.{command[:2]}")["t"]) == plain(table["t"])


def test_julian_days_are_converted_by_a_load_and_refused_by_an_import(bergy):
    """The day before 15 October 1582 was the 4th, and the calendars agree in the third century."""
    stored = [dt.date(1582, 10, 15), dt.date(1582, 10, 14), dt.date(250, 1, 1), dt.date(1, 1, 1)]
    meant = [stored[0], dt.date(1582, 10, 4), stored[2], dt.date(1, 1, 3)]
    noon = [dt.datetime.combine(day, dt.time(12)) for day in stored]
    path = write(bergy, pa.table({"day": stored, "noon": noon}))
    # The footer's writer becomes Java's, which then also means the old calendar.
    forge(path, b"\x48\x01", b"\x48\x00")
    bergy("append", "db.t", path, "--create")
    rows = scan(bergy, "db.t")
    assert (
        rows["day"].to_pylist() == [moment.date() for moment in rows["noon"].to_pylist()] == meant
    )
    assert "Julian" in bergy.fails("add-files", "db.added", path, "--create")


def test_long_values_come_in_shorter_batches(bergy):
    table = pa.table({"id": range(900), "text": [f"{n % 3}" * 100_000 for n in range(900)]})
    path = write(bergy, table, compression="zstd", dictionary_key_size_threshold=1.0)
    bergy("add-files", "db.t", path, "--create")
    bergy("scan", "db.t", "--where", "id > 0", "-o", "out.parquet")
    assert read_parquet(bergy.folder / "out.parquet").equals(table[1:])


def test_what_no_table_can_hold_is_refused(bergy):
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1]), pa.array(["a"])])
    events = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"]
    for table, words in (
        (pa.table({"id": [1], "either": union}), "column either: it is a union"),
        (pa.table(dict.fromkeys(events, [0])), "transactional Hive table"),
    ):
        for command in ("append", "add-files"):
            assert words in bergy.fails(command, "db.t", write(bergy, table), "--create")


def test_a_file_is_known_by_its_bytes(bergy):
    (bergy.folder / "people").write_text("ORCID,name\n1,Ada\n")
    bergy("append", "db.people", "people", "--create")
    path = write(bergy, pa.table({"ORCID": [2], "name": ["Bo"]}), "part.csv")
    bergy("append", "db.people", path)
    bergy("append", "db.people", "-", input=path.read_bytes())
    assert_same_rows(scan(bergy, "db.people"), [(1, "Ada"), (2, "Bo"), (2, "Bo")])
    path.write_bytes(path.read_bytes()[:-9])
    assert "cut short" in bergy.fails("append", "db.people", path)
    assert "not written" in bergy.fails("scan", "db.people", "-o", "out.orc")

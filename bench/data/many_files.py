"""A table of very many files, of which only the manifests exist. PyIceberg writes them."""

import datetime as dt
import io
import itertools
import random
import uuid
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import fastavro
from pyiceberg.conversions import to_bytes
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestFile,
    write_manifest,
    write_manifest_list,
)
from pyiceberg.table import StaticTable, Table
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
from pyiceberg.transforms import DayTransform
from pyiceberg.typedef import Record

from data.lineitem_rows import (
    EPOCH,
    FIRST_ORDER_DAY,
    LINEITEM_SCHEMA,
    SEED,
    SHIP_INSTRUCTIONS,
    SHIP_MODES,
    WORDS,
)
from data.tables import create_table, local_path, metadata_location

FILES_PER_MANIFEST = 1_000
FILES_PER_DAY = 100
ORDER_KEYS_PER_FILE = 1_000_000
AVRO_SYNC_BYTES = 16


def column_bounds(rng: random.Random, file_number: int, day: int) -> list[tuple[Any, Any]]:
    """Invent (lower, upper) for each column; order keys never overlap."""

    def money(low: int, high: int) -> Decimal:
        return Decimal(rng.randint(low, high)).scaleb(-2)

    def comment(initial: str) -> str:
        return (initial + " ".join(rng.choices(WORDS, k=6)))[:16]

    first_key = file_number * ORDER_KEYS_PER_FILE
    last_key = first_key + ORDER_KEYS_PER_FILE - 1
    return [
        (first_key + rng.randrange(100), last_key - rng.randrange(100)),
        (rng.randint(1, 50), rng.randint(199_950, 200_000)),
        (rng.randint(1, 5), rng.randint(9_995, 10_000)),
        (1, 7),
        (Decimal("1.00"), Decimal("50.00")),
        (money(90_000, 99_999), money(10_000_000, 10_495_000)),
        (Decimal("0.00"), Decimal("0.10")),
        (Decimal("0.00"), Decimal("0.08")),
        ("A", "R"),
        ("F", "O"),
        (day, day),
        (day - rng.randint(85, 91), day + rng.randint(83, 89)),
        (day + 1, day + 30),
        (SHIP_INSTRUCTIONS[0], SHIP_INSTRUCTIONS[-1]),
        (SHIP_MODES[0], SHIP_MODES[-1]),
        (comment(" "), comment("z")),
    ]


def synthetic_data_files(table: Table, count: int) -> Iterator[DataFile]:
    """Yield entries with full statistics for data files that do not exist."""
    rng = random.Random(SEED)
    fields = table.schema().fields
    for file_number in range(count):
        day = FIRST_ORDER_DAY + file_number // FILES_PER_DAY
        directory = f"{table.location()}/data/ship_day={EPOCH + dt.timedelta(day)}"
        file_id = uuid.UUID(int=rng.getrandbits(128), version=4)
        rows = rng.randint(900_000, 1_000_000)
        sizes = {f.field_id: rng.randint(100_000, 4_000_000) for f in fields}
        bounds = list(zip(fields, column_bounds(rng, file_number, day), strict=True))
        yield DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=f"{directory}/00000-0-{file_id}.parquet",
            file_format=FileFormat.PARQUET,
            partition=Record(day),
            record_count=rows,
            file_size_in_bytes=sum(sizes.values()),
            column_sizes=sizes,
            value_counts=dict.fromkeys(sizes, rows),
            null_value_counts=dict.fromkeys(sizes, 0),
            nan_value_counts={},
            lower_bounds={f.field_id: to_bytes(f.field_type, b[0]) for f, b in bounds},
            upper_bounds={f.field_id: to_bytes(f.field_type, b[1]) for f, b in bounds},
            split_offsets=[4],
        )


def write_block(out: BinaryIO, header: bytes, records: int, raw: bytes) -> None:
    fastavro.schemaless_writer(out, "long", records)
    fastavro.schemaless_writer(out, "bytes", zlib.compress(raw, wbits=-zlib.MAX_WBITS))
    out.write(header[-AVRO_SYNC_BYTES:])


def merge_avro_blocks(path: Path, block_bytes: int) -> None:
    """Rewrite a deflated Avro file with blocks of about `block_bytes`."""
    original = path.read_bytes()
    blocks = list(fastavro.block_reader(io.BytesIO(original)))
    header = original[: blocks[0].offset]
    pending = bytearray()
    pending_records = 0
    with path.open("wb") as out:
        out.write(header)
        for block in blocks:
            pending += block.bytes_.getvalue()
            pending_records += block.num_records
            if len(pending) >= block_bytes or block is blocks[-1]:
                write_block(out, header, pending_records, bytes(pending))
                pending.clear()
                pending_records = 0


def commit_manifests(table: Table, snapshot_id: int, manifests: list[ManifestFile]) -> None:
    """Make `manifests` the first snapshot of an empty table."""
    location = f"{table.location()}/metadata/snap-{snapshot_id}.avro"
    with write_manifest_list(
        format_version=2,
        output_file=table.io.new_output(location),
        snapshot_id=snapshot_id,
        parent_snapshot_id=None,
        sequence_number=1,
        avro_compression="deflate",
    ) as writer:
        writer.add_manifests(manifests)
    snapshot = Snapshot(
        snapshot_id=snapshot_id,
        sequence_number=1,
        manifest_list=location,
        summary=Summary(Operation.APPEND),
        schema_id=table.schema().schema_id,
    )
    updates = (
        AddSnapshotUpdate(snapshot=snapshot),
        SetSnapshotRefUpdate(ref_name="main", type="branch", snapshot_id=snapshot_id),
    )
    table.catalog.commit_table(table, (), updates)
    table.refresh()


def table_by_day(folder: Path) -> Table:
    table = create_table(folder, LINEITEM_SCHEMA)
    with table.update_spec() as spec:
        spec.add_field("l_shipdate", DayTransform(), "ship_day")
    return table


def build_many_files(folder: Path, manifest_count: int, avro_block_bytes: int | None) -> None:
    """Build manifests of 1,000 entries each, partitioned by day, with no data."""
    table = table_by_day(folder)
    snapshot_id = random.Random(SEED).getrandbits(63)
    data_files = synthetic_data_files(table, manifest_count * FILES_PER_MANIFEST)
    manifests = []
    for number in range(manifest_count):
        location = f"{table.location()}/metadata/m{number:03}.avro"
        with write_manifest(
            format_version=2,
            spec=table.spec(),
            schema=table.schema(),
            output_file=table.io.new_output(location),
            snapshot_id=snapshot_id,
            avro_compression="deflate",
        ) as writer:
            for _ in range(FILES_PER_MANIFEST):
                writer.add(
                    ManifestEntry.from_args(
                        status=ManifestEntryStatus.ADDED, data_file=next(data_files)
                    )
                )
        if avro_block_bytes is not None:
            merge_avro_blocks(local_path(location), avro_block_bytes)
        manifests.append(writer.to_manifest_file())
    commit_manifests(table, snapshot_id, manifests)


def deflated_blocks(path: Path) -> tuple[bytes, list[tuple[int, bytes]]]:
    """An Avro file's header, and each block's number of records and stored bytes."""
    original = path.read_bytes()
    stream = io.BytesIO(original)
    header = original[: next(iter(fastavro.block_reader(stream))).offset]
    blocks = []
    stream.seek(len(header))
    while stream.tell() < len(original):
        records = fastavro.schemaless_reader(stream, "long")
        blocks.append((records, fastavro.schemaless_reader(stream, "bytes")))
        stream.read(AVRO_SYNC_BYTES)
    return header, blocks


def copy_manifest(source: Path, target: Path, number: int) -> None:
    """The copy lists other files, whose names start with `number`, with the same statistics."""
    header, blocks = deflated_blocks(source)
    with target.open("wb") as out:
        out.write(header)
        for records, stored in blocks:
            raw = zlib.decompress(stored, -zlib.MAX_WBITS)
            write_block(out, header, records, raw.replace(b"/00000-0-", b"/%05d-0-" % number))


def build_copies(folder: Path, original: Path, copies: int) -> None:
    """Build a table with that many times the files of one that `build_many_files` made."""
    source = StaticTable.from_metadata(metadata_location(original))
    table = table_by_day(folder)
    snapshot = source.current_snapshot()

    def copy(job: tuple[int, ManifestFile]) -> ManifestFile:
        number, manifest = job
        path = local_path(manifest.manifest_path)
        target = local_path(table.location()) / "metadata" / f"{number}-{path.name}"
        copy_manifest(path, target, number)
        copied = deepcopy(manifest)
        copied[0], copied[1] = f"file://{target}", target.stat().st_size
        return copied

    with ThreadPoolExecutor() as pool:
        jobs = itertools.product(range(copies), snapshot.manifests(source.io))
        commit_manifests(table, snapshot.snapshot_id, list(pool.map(copy, jobs)))

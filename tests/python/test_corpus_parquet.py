"""Parquet files from other writers keep their values through an append and a scan."""

import csv
import json
from pathlib import Path

import pyarrow as pa
import pytest
from values import assert_same_rows, data_files, plain, read_parquet, rows_of, scan

INDEX = Path(__file__).resolve().parents[3] / "shared/corpus/parquet/index.json"
# Without the corpus one case remains, for the `corpus` fixture to skip or fail.
FILES = json.loads(INDEX.read_text()) if INDEX.exists() else [{"file": "absent"}]
VARIANTS = [entry for entry in FILES if "expected_variants" in entry]
SPARKS_INT96 = "data/int96_from_spark.parquet"
ORDINARY = [entry for entry in FILES if entry not in VARIANTS and entry["file"] != SPARKS_INT96]


def name(entry):
    return entry["file"]


def widened(field):
    """Only a decimal holds every unsigned long."""
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(widened, field.type)))
    return field.with_type(pa.decimal128(20)) if field.type == pa.uint64() else field


@pytest.mark.parametrize("entry", ORDINARY, ids=name)
def test_values_are_pyarrows(bergy, corpus, entry):
    path = corpus / "parquet" / entry["file"]
    expected = read_parquet(path)
    expected = expected.cast(pa.schema(map(widened, expected.schema)))
    bergy("append", "db.t", path, "--create", "--format-version", 3)
    actual = scan(bergy, "db.t")
    assert actual.column_names == expected.column_names
    assert len(actual) == entry["rows"]
    assert_same_rows(actual, expected, "scanned", ordered=True)
    stored = [row for file in data_files(bergy) for row in rows_of(read_parquet(file))]
    assert_same_rows(stored, expected, "stored", ordered=True)
    if "expected" in entry:
        with open(corpus / "parquet" / entry["expected"], newline="") as file:
            published = [tuple(row) for row in csv.reader(file)][1:]
        texts = [tuple("" if v is None else str(v) for v in row) for row in rows_of(actual)]
        assert_same_rows(texts, published, "published", ordered=True)


def test_int96_beyond_the_range_of_nanoseconds(bergy, corpus):
    bergy("append", "db.t", corpus / "parquet" / SPARKS_INT96, "--create")
    assert scan(bergy, "db.t")[0].cast(pa.int64()).to_pylist() == [
        1704141296123456,
        1704070800000000,
        253402225200000000,
        1735599600000000,
        None,
        9089380393200000000,
    ]


def unsigned(data, at, size):
    return int.from_bytes(data[at : at + size], "little")


def split_variant(data):
    """The keys in a variant's metadata, and the bytes after them."""
    size = (data[0] >> 6) + 1
    count = unsigned(data, 1, size)
    start = 1 + size * (count + 2)
    ends = [start + unsigned(data, 1 + size * (i + 1), size) for i in range(count + 1)]
    return [data[ends[i] : ends[i + 1]] for i in range(count)], data[ends[-1] :]


def decode_variant(keys, data):
    """A form that is the same for every encoding of one value. Primitives keep their type."""
    basic, header = data[0] & 3, data[0] >> 2
    if basic == 1:
        return 16, data[1 : 1 + header]
    if basic == 0:
        if header in (15, 16):
            return header, data[5 : 5 + unsigned(data, 1, 4)]
        sizes = [0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, None, None, 8, 8, 8, 16]
        return header, data[1 : 1 + sizes[header]]
    is_object = basic == 2
    offset_size, id_size = (header & 3) + 1, ((header >> 2 & 3) + 1) * is_object
    ids = 5 if header >> (4 if is_object else 2) & 1 else 2
    count = unsigned(data, 1, ids - 1)
    offsets = ids + count * id_size
    body = offsets + (count + 1) * offset_size
    starts = [body + unsigned(data, offsets + i * offset_size, offset_size) for i in range(count)]
    items = [decode_variant(keys, data[start:]) for start in starts]
    if not is_object:
        return items
    return {keys[unsigned(data, ids + i * id_size, id_size)]: v for i, v in enumerate(items)}


@pytest.mark.parametrize("entry", VARIANTS, ids=name)
def test_shredded_variants_are_the_published_ones(bergy, corpus, entry):
    folder = corpus / "parquet"
    bergy("append", "db.t", folder / entry["file"], "--create")
    actual = [
        row and decode_variant(split_variant(row["metadata"])[0], row["value"])
        for row in plain(scan(bergy, "db.t")["var"])
    ]
    assert actual == [
        file and decode_variant(*split_variant((folder / file).read_bytes()))
        for file in entry["expected_variants"]
    ]

"""The Parquet files that we write read the same in pyarrow and DuckDB, and tell the truth."""

import random

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from random_tables import list_of, map_of, primitives, random_rows, schema_text, struct_of
from values import append, assert_same_rows, data_files, plain, properties, read_parquet, storage

CODECS = ["zstd", "snappy", "gzip", "lz4", "brotli", "uncompressed"]
KINDS = {kind.text: kind for kind in primitives(2)}
FLAT = {f"c{i}": kind for i, kind in enumerate(KINDS.values())}
COLUMNS = {
    **FLAT,
    "deep": list_of(struct_of(KINDS["string"], list_of(KINDS["double"]))),
    "pairs": map_of(struct_of(KINDS["decimal(19,4)"], KINDS["date"])),
}


def write(bergy, settings):
    table = random_rows(random.Random(str(settings)), COLUMNS, 600)
    small = {"write.parquet.row-group-limit": 200, "write.parquet.page-row-limit": 30}
    append(bergy, "db.t", table, "--schema", schema_text(COLUMNS), *properties(small | settings))
    [path] = data_files(bergy)
    return table, path


def in_duckdb(path):
    with duckdb.connect(config={"threads": 1}) as engine:
        uuid = f"c{list(KINDS).index('uuid')}"
        as_bytes = f"from_hex(replace({uuid}::VARCHAR, '-', '')) AS {uuid}"
        return engine.sql(f"SELECT * REPLACE ({as_bytes}) FROM '{path}'").to_arrow_table()


@pytest.mark.parametrize("pages", ["v1", "v2"])
@pytest.mark.parametrize("codec", CODECS)
def test_every_codec_and_page_version(bergy, codec, pages):
    settings = {"write.parquet.compression-codec": codec, "write.parquet.page-version": pages}
    table, path = write(bergy, settings)
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        assert file.metadata.row_group(0).column(0).compression.lower().startswith(codec)
        assert_same_rows(file.read(), table, "pyarrow", ordered=True)
    assert_same_rows(in_duckdb(path), table, "DuckDB", ordered=True)


def test_polars_skips_our_checksums(bergy):
    table, path = write(bergy, {"write.parquet.bloom-filter-enabled.column.c1": "true"})
    assert pl.read_parquet(path, columns=["c1"])["c1"].to_list() == table["c1"].to_pylist()


def test_exported_files(bergy):
    table, _ = write(bergy, {})
    path = bergy.folder / "out.parquet"
    bergy("scan", "db.t", "-o", path)
    assert read_parquet(path).schema.types[: len(FLAT)] == table.schema.types[: len(FLAT)]
    assert_same_rows(read_parquet(path), table, "pyarrow", ordered=True)
    assert_same_rows(in_duckdb(path), table, "DuckDB", ordered=True)


def test_statistics_are_true_of_the_rows(bergy):
    _, path = write(bergy, {})
    file = pq.ParquetFile(path)
    assert file.num_row_groups == 3
    for group in range(3):
        for index, column in enumerate(file.read_row_group(group, ["id", *FLAT]).columns):
            chunk = file.metadata.row_group(group).column(index)
            stats, every = chunk.statistics, storage(column).to_pylist()
            values = [value for value in every if value is not None and value == value]
            assert stats.null_count == column.null_count
            assert chunk.has_offset_index
            if not stats.has_min_max:
                has_nan = len(values) + column.null_count < len(every)
                assert has_nan or not values, chunk.path_in_schema
                continue
            is_raw = pa.types.is_temporal(column.type) or column.type == pa.uuid()
            low, high = (stats.min_raw, stats.max_raw) if is_raw else (stats.min, stats.max)
            if column.type in (pa.string(), pa.binary()):
                assert low <= min(values) and max(values) <= high
            else:
                assert (low, high) == (min(values), max(values)), chunk.path_in_schema


def test_duckdb_finds_every_value_in_our_bloom_filters(bergy):
    names = ["i", "l", "d", "s"]
    evens = range(0, 60, 2)
    table = pa.table(
        [pa.array(evens, pa.int32()), evens, [*map(float, evens)], [*map(str, evens)]], names
    )
    blooms = {f"write.parquet.bloom-filter-enabled.column.{name}": "true" for name in names}
    append(bergy, "db.t", table, *properties({**blooms, "parquet.enable.dictionary": "false"}))
    [path] = data_files(bergy)
    probe = "SELECT bloom_filter_excludes FROM parquet_bloom_probe(?, ?, ?)"
    with duckdb.connect(config={"threads": 1}) as engine:
        for name in names:
            values = plain(table[name])
            for value in values:
                assert engine.execute(probe, [str(path), name, value]).fetchall() == [(False,)]
            absent = type(values[0])(31)
            assert engine.execute(probe, [str(path), name, absent]).fetchall() == [(True,)]

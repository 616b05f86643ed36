"""Any filter gives the same rows with pruning, without it, and in DuckDB.

BERGY_SEEDS, such as 100:600, chooses other seeds.
"""

import os
import random
import re

import duckdb
import pyarrow as pa
import pytest
from random_tables import (
    Filters,
    opaque_kinds,
    primitives,
    random_kind,
    random_rows,
    random_terms,
    schema_text,
)
from values import append, assert_same_rows, data_files, properties, read_parquet, rows_of, scan

SEEDS = range(*map(int, os.environ.get("BERGY_SEEDS", "0:12").split(":")))


def random_settings(rng, columns):
    settings = {
        "write.parquet.row-group-limit": rng.choice([7, 50, 1000]),
        "write.parquet.page-row-limit": rng.choice([1, 3, 16, 1000]),
        "write.parquet.page-version": rng.choice(["v1", "v2"]),
        "write.parquet.dict-size-bytes": rng.choice([16, 200, 2**20]),
        "write.parquet.compression-codec": rng.choice(["zstd", "snappy", "uncompressed"]),
        "write.metadata.metrics.default": rng.choice(
            ["full", "truncate(16)", "truncate(2)", "counts", "none"]
        ),
    }
    for name in rng.sample(list(columns), 2):
        settings[f"write.parquet.bloom-filter-enabled.column.{name}"] = "true"
    return {**settings, "write.parquet.bloom-filter-max-bytes": 1024}


def random_parts(rng, kinds, **more):
    columns = {f"c{i}": random_kind(rng, kinds) for i in range(rng.randint(3, 7))} | more
    sizes = [rng.choice([1, 20, 150]), rng.choice([5, 300]), 40]
    return columns, [random_rows(rng, columns, size, 1000 * i) for i, size in enumerate(sizes)]


def check_scans(bergy, rng, table, partition_terms, filter_count=10):
    assert_same_rows(scan(bergy, "db.t"), table, "all rows")
    sources = [name for name in table.column_names if any(name in t for t in partition_terms)]
    filters = Filters(rng, table, [name for name in sources if name != "id"])
    with duckdb.connect(config={"threads": 1}) as engine:
        engine.from_arrow(filters.flat).create("flat")
        for _ in range(filter_count):
            ours, theirs = filters.make()
            # In the select list, the test is computed for each row and never pushed down.
            matches = engine.sql(f"SELECT {theirs} FROM flat").fetchall()
            expected = table.filter(pa.array([match is True for (match,) in matches]))
            names = ["id", *rng.sample(table.column_names[1:], rng.randrange(3))]
            for extra in ([], ["--no-pruning"]):
                rows = scan(bergy, "db.t", "--where", ours, "--select", ",".join(names), *extra)
                assert_same_rows(rows, expected.select(names), f"{ours} {extra}")
            assert bergy.count("db.t", "--where", ours) == len(expected), ours
            limit = rng.randint(1, len(expected) + 1)
            first = scan(bergy, "db.t", "--where", ours, "--limit", limit, "--select", "id")
            assert first["id"].to_pylist() == rows["id"].to_pylist()[:limit], ours


@pytest.mark.parametrize("seed", SEEDS)
def test_our_tables(bergy, seed):
    rng = random.Random(seed)
    version = 1 + seed % 3
    more = {"opaque": random_kind(rng, opaque_kinds())} if version == 3 else {}
    columns, parts = random_parts(rng, primitives(version), **more)
    whole = [name for name in parts[0].column_names if not any(p[name].null_count for p in parts)]
    required = [name for name in whole if rng.random() < 0.7]
    partition_terms = random_terms(rng, columns)
    order = [term + rng.choice(["", " desc", " nulls last"]) for term in random_terms(rng, columns)]
    flags = ["--schema", schema_text(columns, required), "--format-version", version]
    flags += ["--partition-by", ", ".join(partition_terms)] if partition_terms else []
    flags += ["--sort-by", ", ".join(order)] if order else []
    bergy("create", "namespace", "db")
    bergy("create", "table", "db.t", *flags, *properties(random_settings(rng, columns)))
    table = parts[0].slice(0, 0)
    for part in parts:
        done = append(bergy, "db.t", part, status=None, row_group_size=rng.choice([13, 1000]))
        if done.returncode == 0:
            table = pa.concat_tables([table, part])
        else:
            assert re.search(r"truncate\[3\] of -\d+ does not fit its type", done.stderr)
    # A column of type unknown is not stored.
    names = [name for name in table.column_names if name != "opaque"]
    stored = [row for f in data_files(bergy) for row in rows_of(read_parquet(f).select(names))]
    assert_same_rows(stored, table.select(names), "the data files in pyarrow")
    check_scans(bergy, rng, table, partition_terms)
    strategy = ["--strategy", rng.choice(["sort", "zorder", "hilbert"]), "--sort-by"]
    arrangement = [*strategy, ", ".join([*order, "id desc"])] if seed % 4 else []
    bergy("compact", "run", "db.t", "--rewrite-all", *arrangement)
    assert_same_rows(scan(bergy, "db.t"), table, "compacted")
    bergy("verify", "db.t", "--deep")


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 12])
def test_tables_of_many_batches(bergy, seed):
    rng = random.Random(f"large {seed}")
    columns = {f"c{i}": random_kind(rng, primitives(3), 1) for i in range(3)}
    table = random_rows(rng, columns, 70_000)
    settings = random_settings(rng, columns)
    settings["write.parquet.row-group-limit"] = rng.choice([9000, 10**6])
    settings["write.parquet.page-row-limit"] = rng.choice([100, 777, 20_000])
    flags = ["--schema", schema_text(columns), "--format-version", 3, *properties(settings)]
    append(bergy, "db.t", table, *flags)
    check_scans(bergy, rng, table, [], filter_count=3)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_pyicebergs_tables(bergy, seed):
    rng = random.Random(f"pyiceberg {seed}")
    columns, parts = random_parts(rng, primitives(2))
    # PyIceberg cannot partition by these types, nor round a bound up from U+D7FF.
    unusable = ("float", "double", "uuid", "time")
    usable = {name: kind for name, kind in columns.items() if kind.text not in unusable}
    partition_terms = [t for t in random_terms(rng, usable) if not t.startswith("truncate")]
    flags = ["--schema", schema_text(columns), "--format-version", 1 + seed % 2]
    flags += ["--partition-by", ", ".join(partition_terms)] if partition_terms else []
    settings = {
        "write.parquet.row-group-limit": rng.choice([7, 50, 1000]),
        "write.parquet.page-size-bytes": rng.choice([64, 2**20]),
        "write.metadata.metrics.default": rng.choice(["full", "full", "counts"]),
    }
    bergy("create", "namespace", "db")
    bergy("create", "table", "db.t", *flags, *properties(settings))
    theirs = bergy.pyiceberg().load_table("db.t")
    for part in parts:
        theirs.append(part)
    # It also stores some null lists as empty ones, so its files are the truth and not its input.
    stored = [read_parquet(path).cast(parts[0].schema) for path in data_files(bergy)]
    check_scans(bergy, rng, pa.concat_tables(stored), partition_terms)


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("seed", SEEDS[:4])
def test_text_output_loads_back(bergy, seed, extension):
    rng = random.Random(seed)
    columns = {f"c{i}": random_kind(rng, primitives(3)) for i in range(6)}
    table = random_rows(rng, columns, 100)
    flags = ["--schema", schema_text(columns), "--format-version", 3]
    append(bergy, "db.t", table, *flags)
    bergy("scan", "db.t", "-o", f"rows.{extension}")
    bergy("append", "db.copy", f"rows.{extension}", "--create", *flags)
    assert_same_rows(scan(bergy, "db.copy"), table)

"""Deletes, keys, defaults and metrics of every type."""

import pyarrow as pa
import pytest
from model import assert_same, merged, without
from tables.case import COPY, MERGE, both_modes, modes, versions
from tables.columns import COLUMNS, FLAT, SPECS, load_columns, text

KEYS = [name for name, kind, *_ in FLAT if kind not in ("float", "double")]
READERS = ("bergy", "spark", "go")


@both_modes
def test_rewrites_keep_every_type(t, mode):
    rows = load_columns(t, COLUMNS, properties=modes(mode))
    t.delete(1)
    newer = rows.take([1, 3]).set_column(0, "id", pa.array([0, 7]))
    t.bergy.write("upsert", t, newer, "--on", "id")
    second = {name: cells[1] for name, _, _, cells in COLUMNS}
    t.rows = merged(t.rows, [{"id": 0, **second}, {**t.rows[2], "id": 7}])
    t.check(READERS)
    t.delete_in_spark(2)
    t.check(["bergy"])


@versions(2, 3)
@pytest.mark.parametrize("spec", SPECS)
def test_delete_files_in_partitions_by(t, spec):
    """A delete file applies only if both sides take its partition for that of the data file."""
    names, fields = zip(*SPECS[spec], strict=True)
    columns = [column for column in FLAT if column[0] in names]
    rows = load_columns(t, columns, "--partition-by", ", ".join(fields), properties=modes(MERGE))
    thrice = pa.concat_tables([rows] * 3).set_column(0, "id", pa.array(range(15)))
    t.bergy.write("overwrite", t, thrice, *([] if spec == "bucket" else ["--dynamic"]))
    t.rows = [{**t.rows[i % 5], "id": i} for i in range(15)]
    t.delete(*range(5))
    assert t.summary()["added-delete-files"] == "5"
    t.check(READERS)
    t.delete_in_spark(*range(5, 10))
    t.check(["bergy"])


@versions(2)
@pytest.mark.parametrize("key", KEYS)
def test_equality_deletes_on(t, key):
    """Two values go, one of them null."""
    rows = load_columns(t, [c for c in COLUMNS if c[0] == key])
    with t.load().transaction() as transaction:
        transaction.row_delta(None, rows.take([2, 4]).select([key]), [key])
    t.rows = without(t.rows, [0, 2, 4] if key == "b" else [2, 4])
    t.check(["bergy", "spark"])


@versions(2)
def test_equality_deletes_on_a_nested_key(t):
    """Java would take a null struct and a null in a struct for two keys, so neither is written."""
    rows = load_columns(t, [c for c in COLUMNS if c[0] == "st"]).select(["st"])
    for null in (0, 4):
        with pytest.raises(NotImplementedError, match="null inside an optional struct"):
            t.load().row_delta(None, rows.take([1, null]), ["st.x"])
    t.load().row_delta(None, rows.take([2]), ["st.x"])
    t.rows = without(t.rows, [2])
    t.check(["bergy", "spark"])


@versions(3)
def test_defaults_of_every_type(t):
    t.create(columns="id long not null, at struct<x int>", properties=modes(COPY))
    t.write("append", [{"id": i, "at": {"x": 1} if i else None} for i in range(3)])
    defaults = {name: cells[1] for name, _, _, cells in FLAT}
    for name, kind, _, (_, cell, *_) in FLAT:
        value = cell.hex() if isinstance(cell, bytes) else text(cell).strip("'")
        t.bergy.run("alter", t, "add-column", name, kind, "--default", value)
    t.bergy.run("alter", t, "add-column", "at.y", "int", "--default=5")
    t.rows = [{"id": i, "at": {"x": 1, "y": 5} if i else None, **defaults} for i in range(3)]
    t.check(["bergy", "spark"])
    t.delete(1)
    t.check(["bergy", "spark"])


@versions(2)
@pytest.mark.parametrize("mode", ["truncate(16)", "truncate(2)", "full", "counts"])
def test_metrics_are_those_of_java(t, mode):
    """Spark writes the same rows into a second file."""
    load_columns(t, FLAT, properties={"write.metadata.metrics.default": mode})
    t.spark.run(f"INSERT INTO {t} SELECT * FROM {t}")
    kinds = "value_counts, null_value_counts, nan_value_counts, lower_bounds, upper_bounds"
    first, second = t.spark.query(f"SELECT {kinds} FROM {t}.files")
    for kind, metrics in first.items():
        assert_same((metrics or {}).items(), (second[kind] or {}).items(), kind)


@both_modes
def test_names_that_avro_forbids(t, mode):
    columns = 'id long not null, "1st col" string, "é-x" int, "a.b" string'
    t.create(
        "--partition-by", '"1st col", bucket(2, "é-x")', columns=columns, properties=modes(mode)
    )
    t.append([{"id": i, "1st col": "ab"[i % 2], "é-x": 7, "a.b": str(i)} for i in range(8)])
    t.delete(0)
    t.check()
    t.delete_in_spark(1, 2)
    t.check(["bergy"])

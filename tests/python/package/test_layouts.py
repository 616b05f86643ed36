"""Each Arrow layout gives the same rows, in arrays that pyarrow finds valid."""

import pickle
import random
from decimal import Decimal
from functools import partial

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from random_tables import Kind, primitives, random_kind, random_rows
from values import assert_same_rows

from bergy.types import StringType


def word(rng):
    """Around the twelve bytes that a view holds, and at times far more."""
    return "".join(rng.choices("abé€", k=rng.choice([0, 1, 3, 4, 5, 6, 11, 12, 13, 14, 90])))


def amount(digits, rng):
    most = 10**digits - 1
    return Decimal(rng.choice([-most, most, rng.randint(-most, most)])).scaleb(-2)


KINDS = [
    Kind("string", pa.string(), word),
    Kind("string", pa.string(), lambda rng: word(rng)[:3]),
    Kind("binary", pa.binary(), lambda rng: word(rng).encode()),
    primitives(2)[1],
    *(
        Kind(f"decimal({digits},2)", pa.decimal128(digits, 2), partial(amount, digits))
        for digits in (3, 18, 19)
    ),
]
NARROW = [("dictionaries", "decimal64"), ("_loose_dictionaries", "views"), ("decimal64", "large")]


def valid(rows):
    rows.validate(full=True)
    return rows


@pytest.mark.parametrize("seed", range(24))
def test_random_tables(catalog, seed):
    rng = random.Random(seed)
    rows = random_rows(rng, {f"c{i}": random_kind(rng, KINDS) for i in range(6)}, 3000)
    settings = {
        "write.parquet.page-row-limit": rng.choice([7, 300, 20_000]),
        "write.parquet.dict-size-bytes": rng.choice([16, 200, 2**20]),
    }
    table = catalog.create_table("db.t", rows.schema, properties=settings)
    table.append(rows)
    gone = sorted(rng.sample(range(len(rows)), rng.choice([1, 200, 2990])))
    table.row_delta(deletes=pa.table({"id": gone}), join_cols=["id"])
    first, limit = rng.randrange(100), rng.choice([None, None, 5])
    kept = rows.take(sorted(set(range(first, len(rows))) - set(gone))[:limit])
    for layout in ("default", "large", "views", NARROW[seed % 3]):
        batch_rows = rng.choice([None, 2, 1000])
        scan = table.scan(f"id >= {first}", limit=limit, layout=layout, batch_rows=batch_rows)
        assert_same_rows(valid(scan.to_arrow()), kept, layout, ordered=True)
        assert_same_rows(valid(scan.to_arrow_batch_reader().read_all()), kept, layout, ordered=True)


@pytest.mark.parametrize("dictionary_bytes", [16, 2**20])
def test_narrow_columns(catalog, dictionary_bytes):
    notes = [None if n % 11 == 0 else f"note {n % 7}" for n in range(3000)]
    schema = "note string, price decimal(18,2), wide decimal(19,2), inner struct<s: string>"
    settings = {"write.parquet.dict-size-bytes": dictionary_bytes, "format-version": 3}
    table = catalog.create_table("db.t", schema, properties=settings)
    table.append(pa.table({"note": notes, "price": [Decimal("-1.25")] * 3000}))
    table.update_schema().add_column("added", StringType(), default_value="x").commit()
    scan = table.scan(layout=("dictionaries", "decimal64"))
    (task,) = pickle.loads(pickle.dumps(scan.plan_files()))
    coded, inner = pa.dictionary(pa.int32(), pa.string()), pa.struct({"s": pa.string()})
    for source in (scan, task, scan.update(limit=2999), scan.filter("length(note) > 0")):
        rows = valid(source.to_arrow())
        assert rows.schema.types == [coded, pa.decimal64(18, 2), pa.decimal128(19, 2), inner, coded]
        for name, count in (("note", 7), ("added", 1)):
            assert {len(chunk.dictionary) for chunk in rows[name].chunks} == {count}
    table.overwrite(scan)
    assert table.scan().to_arrow()["note"].to_pylist() == notes
    assert scan.to_pandas()["note"].dtype == "category"


@pytest.mark.parametrize("other", ["default", "large", "views"])
@pytest.mark.parametrize("a, b", [("a", "b"), (b"a", b"b")])
def test_a_value_that_a_file_repeats_is_one_group(catalog, other, a, b):
    rows = pa.table({"n": [1, 2, 3, 4], "key": [a, b, None, a]})
    plain = {"write.parquet.dict-size-bytes": 1}
    table = catalog.create_table("db.t", rows.schema, properties=plain)
    table.append(rows)
    scan = table.scan(layout=("dictionaries", other))
    assert len(scan.to_arrow().group_by("key").aggregate([])) == 3
    in_dask = scan.to_dask().compute(scheduler="sync")
    for frame in (scan.to_pandas(), scan.plan_files()[0].to_pandas(), in_dask):
        assert frame.groupby("key", observed=True)["n"].sum().to_dict() == {a: 5, b: 2}


def test_dask_makes_no_group_of_a_value_that_the_filter_left_out(catalog):
    table = catalog.create_table("db.t", "n long, key string")
    table.append(pa.table({"n": range(300), "key": ["a", "b", "c"] * 100}))
    frame = table.scan("key != 'b'", layout="dictionaries").to_dask().compute(scheduler="sync")
    assert frame.groupby("key").size().to_dict() == {"a": 100, "c": 100}


@pytest.mark.parametrize("stored", [10**15, -(10**15), 2**63 - 1, -(2**63)])
def test_a_stored_decimal_that_does_not_fit_is_refused(catalog, tmp_path, stored):
    """pyarrow writes what an array holds, without a look at its precision."""
    prices = pa.array([10**15 - 1, stored, 1 - 10**15]).view(pa.decimal64(15, 2))
    plain = {"store_decimal_as_integer": True, "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"price": prices}), tmp_path / "a.parquet", **plain)
    table = catalog.create_table("db.t", "price decimal(15,2)")
    table.add_files([str(tmp_path / "a.parquet")], check_rows=False)
    with pytest.raises(ValueError, match="does not fit"):
        table.scan(layout="decimal64").to_arrow()


def test_views_of_what_no_file_stores(catalog):
    long = "more than twelve bytes"
    rows = pa.table({"id": [1, 2], "note": [long, None]})
    table = catalog.create_table("db.t", rows.schema, properties={"format-version": "3"})
    table.append(rows)
    table.update_schema().add_column("added", StringType(), default_value=long).commit()
    read = valid(table.scan(selected_fields=("*", "_file"), layout="views").to_arrow())
    assert read.schema.types[1:] == [pa.string_view()] * 3
    assert read["added"].to_pylist() == [long, long]
    assert set(read["_file"].to_pylist()) == {table.scan().plan_files()[0].file.file_path}


def test_views_compare_equal_in_polars_and_can_be_appended(catalog):
    """Polars compares short views as whole words, so their padding must be zeros."""
    rows = pa.table({"note": [f"{n}" * (n % 9) for n in range(5000)]})
    table = catalog.create_table("db.t", rows.schema)
    table.append(rows)
    assert table.scan().to_polars().equals(pl.DataFrame(rows))
    table.append(table.scan(layout="views"))
    assert_same_rows(table.scan().to_arrow(), pa.concat_tables([rows, rows]))


def test_an_unknown_layout_is_refused(catalog):
    table = catalog.create_table("db.t", pa.schema({"id": pa.int64()}))
    with pytest.raises(ValueError, match="'wide' is none of"):
        table.scan(layout="wide")
    with pytest.raises(ValueError, match="both large and views"):
        table.scan(layout=("views", "large"))


def test_the_first_bad_column_is_named_when_threads_check_them(catalog):
    def with_bad_row(row):
        return pa.array([b"\xff" if n == row else b"ok" for n in range(50_000)]).view(pa.string())

    rows = pa.table({"a": with_bad_row(None), "b": with_bad_row(49_000), "c": with_bad_row(3)})
    table = catalog.create_table("db.t", rows.schema)
    with pytest.raises(ValueError, match="row 49001: column 'b': a string is not valid UTF-8"):
        table.append(rows)

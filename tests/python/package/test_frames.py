"""What was saved is what loads: values, dtypes and the index, for every version."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from bergy._frames import fit, layout, versions
from bergy.catalog import load_catalog
from bergy.exceptions import CommitFailedException

pytestmark = pytest.mark.filterwarnings("error:the table property")

NOW = pd.Timestamp("2026-03-29 01:30:00.123456789")


class Store:
    def __init__(self, catalog=None):
        self.catalog = catalog or load_catalog("m", type="memory")
        self.catalog.create_namespace_if_not_exists("db")

    def save(self, frame, mode="overwrite", **options):
        columns = layout.columns_of(frame)
        self.table = self.catalog.create_table_if_not_exists("db.t", fit.schema_of(columns))
        with self.table.transaction() as transaction:
            versions.save(transaction, columns, mode, **options)
        return self.table.current_snapshot().snapshot_id

    def load(self, table_type="pandas", **choice):
        return versions.load(self.table.refresh().scan(**choice), table_type)

    def types(self):
        return [str(field.field_type) for field in self.table.schema().fields]


def assert_same(found, expected):
    assert_frame_equal(found, expected, check_exact=True, check_column_type=False)


def with_gaps(values):
    return st.none() | values


def integers(dtype):
    limits = np.iinfo(dtype.lower())
    return st.integers(limits.min, limits.max)


def counts_as(dtype, limit=2**62):
    """Times, from their counts."""
    plain = dtype.split(",")[0].rstrip("]") + "]"

    def build(counts):
        values = pd.Series(np.array(["NaT" if count is None else count for count in counts], plain))
        return values if plain == dtype else values.dt.tz_localize("UTC").astype(dtype)

    return with_gaps(st.integers(-limit, limit)), build


def typed(values, dtype):
    return values, lambda items: pd.Series(items, dtype=dtype)


WHOLE = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
MASKED = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
TEXT = with_gaps(st.text(max_size=5))
KINDS = [
    *(typed(integers(dtype), dtype) for dtype in WHOLE),
    *(typed(with_gaps(integers(dtype)), dtype) for dtype in MASKED),
    *(typed(st.floats(width=bits), f"float{bits}") for bits in (32, 64)),
    typed(with_gaps(st.floats(allow_nan=False)), "Float64"),
    typed(st.booleans(), bool),
    typed(with_gaps(st.booleans()), "boolean"),
    *(typed(TEXT, dtype) for dtype in ("str", "string[python]", object)),
    typed(with_gaps(st.sampled_from("abc")), "category"),
    typed(with_gaps(st.sampled_from([3, 1])), pd.CategoricalDtype([3, 2, 1], ordered=True)),
    *(
        typed(with_gaps(values), object)
        for values in (
            st.binary(max_size=3),
            st.dates(),
            st.booleans(),
            integers("int64"),
            st.decimals(-99, 99, places=2),
        )
    ),
    typed(with_gaps(st.lists(integers("int64"), max_size=2)), object),
    typed(with_gaps(integers("uint64")), pd.ArrowDtype(pa.uint64())),
    counts_as("datetime64[ns]"),
    counts_as("datetime64[s]", 2**32),
    counts_as("datetime64[us, Asia/Kolkata]", 2**50),
    counts_as("datetime64[ns, America/New_York]", 2**60),
    *(counts_as(f"timedelta64[{unit}]") for unit in ("s", "us", "ns")),
]


@st.composite
def frames(draw):
    rows = draw(st.integers(0, 4))
    columns = {}
    for name in draw(
        st.lists(st.sampled_from(["a", "A", "b c", "d.e", "é"]), min_size=1, unique=True)
    ):
        values, build = draw(st.sampled_from(KINDS))
        columns[name] = build(draw(st.lists(values, min_size=rows, max_size=rows)))
    frame = pd.DataFrame(columns)
    return frame.set_index(frame.columns[0]) if draw(st.booleans()) and len(columns) > 1 else frame


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(st.lists(frames(), min_size=1, max_size=3))
def test_every_version_of_random_frames(saved):
    store = Store()
    snapshots = [store.save(frame) for frame in saved]
    assert_same(store.load(), saved[-1])
    for snapshot_id, frame in zip(snapshots, saved, strict=True):
        assert_same(store.load(snapshot_id=snapshot_id), frame)


ODD_FRAMES = {
    "intervals": pd.DataFrame(
        {"bins": pd.cut([1, 5, 9], [0, 3, 6, 7]), "spans": pd.interval_range(0, 3)}
    ),
    "periods": pd.DataFrame({"month": pd.PeriodIndex(["2026-01", None], freq="M")}),
    "half floats": pd.DataFrame({"h": np.array([0.1, np.nan], "float16")}),
    "fixed offset": pd.DataFrame({"at": [NOW.tz_localize(dt.timezone(dt.timedelta(hours=-3)))]}),
    "objects": pd.DataFrame(
        {
            "at": [NOW, None],
            "u": [uuid.UUID(int=1), None],
            "t": [dt.time(1), None],
            "s": ["a", np.nan],
            "big": [2**64 - 1, 0],
            "d": [{"k": 1}, {"k": None}],
            "wait": [dt.timedelta(1), None],
        },
        dtype=object,
    ),
    "numbered columns": pd.DataFrame([[1, 2]]),
    "objects as index": pd.DataFrame({"v": [1, 2]}, pd.Index([None, ""], object, name="k")),
    "two levels": pd.DataFrame({"a": ["x", "y"], "b": [1, 2], "v": [0.5, 1.5]}).set_index(
        ["b", "a"]
    ),
    "index repeats a column": pd.DataFrame({"a": [5, 6]}).set_index("a", drop=False),
    "unnamed times as index": pd.DataFrame(
        {"v": [1, 2, 3]}, pd.date_range("2026-01-01", periods=3)
    ),
}


@pytest.mark.parametrize("name", ODD_FRAMES)
def test_odd_frames(name):
    store = Store()
    store.save(ODD_FRAMES[name])
    assert_same(store.load(), ODD_FRAMES[name])


def test_the_table_is_an_ordinary_one(catalog, bergy):
    store = Store(catalog)
    frame = pd.DataFrame(
        {
            "big": np.array([2**64 - 1, 0], "uint64"),
            "none": None,
            "at": NOW.floor("us").as_unit("ns"),
            "wait": pd.Timedelta(1500, "ms"),
            "n": [5, 6],
        }
    )
    store.save(frame[frame.n > 4].iloc[[0]].set_axis([7]))
    assert store.types() == ["decimal(20, 0)", "string", "timestamp", "decimal(28, 9)", "long"]
    assert store.table.format_version == 2
    [row] = bergy.pyiceberg().load_table("db.t").scan().to_arrow().to_pylist()
    assert list(row.values()) == [2**64 - 1, None, NOW.floor("us"), Decimal("1.5"), 5]
    store.save(pd.DataFrame({"at": [NOW]}))
    assert (store.table.format_version, store.types()) == (3, ["timestamp_ns"])


@pytest.mark.parametrize(
    ("old", "new", "stored"),
    [
        (pd.Series([1], dtype="int32"), pd.Series([2**40]), "long"),
        (pd.Series([1]), pd.Series([2], dtype="int8"), "long"),
        (pd.Series([1]), pd.Series([2.5]), "double"),
        (pd.Series([2.0]), pd.Series([1]), "double"),
        (pd.Series([1], dtype="uint8"), pd.Series([2**64 - 1], dtype="uint64"), "decimal(20, 0)"),
        (pd.Series([NOW.floor("s")]), pd.Series([NOW]), "timestamp_ns"),
        (pd.Series([Decimal("10.5")]), pd.Series([Decimal("0.25")]), "decimal(4, 2)"),
        (
            pd.Series([pd.Timedelta(1, "D").as_unit("s")]),
            pd.Series([pd.Timedelta(1, "ns")]),
            "decimal(28, 9)",
        ),
    ],
)
def test_an_append_widens_and_changes_no_value(old, new, stored):
    store, first, second = (
        Store(),
        pd.DataFrame({"v": old, "k": 0}),
        pd.DataFrame({"v": new, "k": 1}),
    )
    snapshot_id = store.save(first)
    store.save(second, "append")
    assert store.types() == [stored, "long"] and len(store.table.history()) == 2
    assert_same(store.load(), pd.concat([first, second], ignore_index=True))
    assert_same(store.load(snapshot_id=snapshot_id), first)


def test_an_append_adds_columns_and_drops_none():
    store = Store()
    store.save(
        pd.DataFrame(
            {"k": [0], "n": [2**53 + 1], "later": None, "c": pd.Categorical(["b"]), "s": ["01"]}
        )
    )
    store.save(
        pd.DataFrame(
            {"k": [1], "later": [7], "c": pd.Categorical(["a"]), "s": np.nan, "new": [True]}
        ),
        "append",
    )
    expected = {
        "k": [0, 1],
        "n": pd.array([2**53 + 1, None]),
        "later": pd.array([None, 7]),
        "c": pd.Categorical(["b", "a"]),
        "s": ["01", None],
        "new": [None, True],
    }
    assert_same(store.load(), pd.DataFrame(expected))


def test_a_widening_that_would_change_a_value_commits_nothing():
    store, frame = Store(), pd.DataFrame({"v": [2**53 + 1]})
    store.save(frame)
    with pytest.raises(ValueError, match="9007199254740993"):
        store.save(pd.DataFrame({"v": [0.5]}), "append")
    assert_same(store.load(), frame)


def test_a_widening_takes_no_values_from_a_branch_or_a_racing_writer():
    store = Store()
    first = store.save(pd.DataFrame({"v": [5]}))
    store.table.manage_snapshots().create_branch(first, "audit").commit()
    for mode in ("append", "overwrite"):
        with pytest.raises(ValueError, match="branch 'audit' would lose"):
            store.save(pd.DataFrame({"v": [0.5]}), mode)
    store.table.manage_snapshots().remove_branch("audit").commit()
    racing = store.catalog.load_table("db.t").transaction()
    racing.append(pa.table({"v": [7]}))
    store.save(pd.DataFrame({"v": [0.5]}), "append")
    with pytest.raises(CommitFailedException, match="'v' has meanwhile been replaced"):
        racing.commit_transaction()


def test_hints_outlive_the_snapshots_that_had_them():
    store = Store()
    frame = pd.DataFrame({"id": [1], "took": [pd.Timedelta(1, "s")]}).set_index("id")
    first = store.save(frame)
    store.table.maintenance.compact(rewrite_all=True)
    store.table.maintenance.expire_snapshots().by_id(first).commit()
    assert_same(store.load(), frame)


def test_times_with_and_without_a_zone_do_not_share_a_column():
    times = [dt.datetime(2026, 1, 1), dt.datetime(2026, 1, 1, tzinfo=dt.UTC)]
    with pytest.raises(ValueError, match="mixes times"):
        Store().save(pd.DataFrame({"v": pd.Series(times, dtype=object)}))


def test_an_upsert_goes_by_the_named_index():
    store = Store()
    store.save(pd.DataFrame({"id": [1, 2], "v": ["a", "b"]}).set_index("id"))
    store.save(pd.DataFrame({"id": [2, 3], "v": ["B", "C"]}).set_index("id"), "upsert")
    assert store.load().sort_index()["v"].to_dict() == {1: "a", 2: "B", 3: "C"}


def test_hints_outlive_other_writers_and_yield_to_their_values():
    store = Store()
    store.save(
        pd.DataFrame(
            {
                "small": np.array([1], "int8"),
                "fits": np.array([1], "int8"),
                "f": np.array([1], "float16"),
            }
        )
    )
    store.table.update_schema().rename_column("fits", "renamed").commit()
    store.table.append(
        pa.table({"small": [1000], "renamed": [2], "f": pa.array([0.1], pa.float32())})
    )
    assert store.load().dtypes.astype(str).tolist() == ["int32", "int8", "float32"]
    assert sorted(store.load(selected_fields=["small"])["small"]) == [1, 1000]


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (pd.DataFrame({"v": ["a", b"b"]}), "'v'.*mixes bytes and str"),
        (pd.DataFrame({"v": [1j]}), "'v' cannot be stored"),
        (pd.DataFrame([[1, 2]], columns=["v", "v"]), "two columns are named 'v'"),
        (pd.DataFrame({("a", "b"): [1]}), "neither text nor an integer"),
    ],
)
def test_what_cannot_be_stored_is_named(frame, words):
    with pytest.raises(ValueError, match=words):
        Store().save(frame)


def test_polars_and_arrow_frames_keep_their_types():
    frame = pl.DataFrame(
        {
            "u": pl.Series([2**64 - 1], dtype=pl.UInt64),
            "i": pl.Series([1], dtype=pl.Int8),
            "s": ["a"],
            "c": pl.Series(["x"], dtype=pl.Categorical),
            "l": [[1]],
            "wait": [dt.timedelta(1)],
        }
    )
    store = Store()
    store.save(frame)
    assert store.load("polars").to_dicts() == frame.to_dicts()
    assert store.load("polars").schema == frame.schema
    store.save(frame.to_arrow())
    assert store.load("arrow").equals(frame.to_arrow())

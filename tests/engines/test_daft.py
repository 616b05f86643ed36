"""Daft gives the rows that it would of the same data in memory, and skips files."""

import datetime as dt
import math
import random
from decimal import Decimal
from pathlib import Path

import daft
import pyarrow as pa
import pytest
from daft import col

VALUES = {
    "n": [-(2**53) - 1, 0, 3, 2**53 + 1],
    "x": [-0.0, 0.1, math.inf, math.nan],
    "s": ["", "a", "é"],
    "b": [False, True],
    "d": [dt.date(1969, 12, 31), dt.date(2026, 1, 1)],
    "t": [dt.datetime(1969, 12, 31, 23), dt.datetime(2026, 1, 1, 0, 0, 0, 1)],
    "z": [dt.datetime(2026, 1, 1, hour, tzinfo=dt.UTC) for hour in (0, 1)],
    "m": [Decimal("-0.01"), Decimal("1.50")],
}


def condition(rng, depth=0):
    name = rng.choice(list(VALUES))
    column, one = col(name), rng.choice(VALUES[name])
    if depth < 2 and rng.random() < 0.4:
        left, right = condition(rng, depth + 1), condition(rng, depth + 1)
        return rng.choice([~left, left & right, left | right])
    shapes = [column == one, column != one, column < one, column >= one, daft.lit(one) < column]
    return rng.choice([*shapes, column.is_null(), col("n").is_in([0, 3]), col("n") > 2.5])


def test_daft_agrees_with_itself(catalog):
    rng = random.Random(1)
    columns = {name: rng.choices([*values, None], k=40) for name, values in VALUES.items()}
    rows = pa.table({"id": range(40), **columns})
    table = catalog.create_table("db.t", rows.schema)
    for batch in rows.to_batches(2):
        table.append(batch)
    frames = table.scan().to_daft(), daft.from_arrow(rows)
    for _ in range(200):
        test = condition(rng)
        ours, own = (sorted(each.where(test).select("id").to_pydict()["id"]) for each in frames)
        assert ours == own, test
    assert frames[0].count_rows() == 40
    assert len(frames[0].where(col("id") > 30).limit(3).to_arrow()) == 3
    assert table.scan(limit=5).to_daft(1).count_rows() == 5
    assert table.scan("id < 0").to_daft().to_arrow().schema.names == rows.schema.names


def test_files_are_skipped_and_deletes_applied(catalog):
    table = catalog.create_table("db.t", "id long, l list<string>")
    table.append(pa.table({"id": [0, 1], "l": [["a"], ["b", None]]}))
    table.append(pa.table({"id": [10]}))
    Path(table.scan("id = 10").plan_files()[0].file.file_path.removeprefix("file://")).unlink()
    table.row_delta(deletes=pa.table({"id": [0]}), join_cols=["id"])
    frame = table.scan().to_daft()
    for test in (col("id") < 5, col("id").is_in([0, 1]), col("id").between(0, 3)):
        assert frame.where(test).to_pylist() == [{"id": 1, "l": ["b", None]}]
    with pytest.raises(Exception, match="No such file|does not exist"):
        frame.collect()

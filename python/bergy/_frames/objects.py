"""Columns of Python objects, which Arrow has to guess a type for."""

import datetime as dt
from numbers import Real
from typing import Any

from bergy._arrow import need

pa = need("pyarrow")


def check_alike(values: Any) -> None:
    """pyarrow would turn text beside bytes into bytes, and a time beside a date into a date.

    It would also drop the zone of a time beside one that has none. `values` has no nulls.
    """
    kinds = set(map(type, values))
    arrays = (kind for kind in kinds if hasattr(kind, "__array__") and hasattr(kind, "__len__"))
    families = (
        (Real,),
        (list, tuple, *arrays),
        (str,),
        (bytes, bytearray, memoryview),
        (dt.datetime,),
    )
    if len(kinds) > 1 and not any(
        all(issubclass(kind, family) for kind in kinds) for family in families
    ):
        raise ValueError(f"it mixes {' and '.join(sorted(kind.__name__ for kind in kinds))}")
    if any(issubclass(kind, dt.datetime) for kind in kinds) and (
        len({value.tzinfo is None for value in values}) > 1
    ):
        raise ValueError("it mixes times that have a zone with times that have none")


def check_pandas(frame: Any, rows: Any) -> None:
    """Looks at those columns of objects in `frame` whose values may have changed in `rows`."""
    for label, values in frame.items():
        kind = rows.schema.field(str(label)).type
        if values.dtype == object and (pa.types.is_temporal(kind) or pa.types.is_binary(kind)):
            try:
                check_alike(values.dropna())
            except ValueError as error:
                raise ValueError(f"column '{label}' cannot be stored: {error}") from None


def from_polars(frame: Any, names: list[str]) -> Any:
    """Polars exports the objects' addresses, so the columns in `names` go through Python."""
    rows = pa.table(frame.with_columns(need("polars").lit(None).alias(name) for name in names))
    for name in names:
        items = frame[name].to_list()
        try:
            check_alike([item for item in items if item is not None])
            rows = rows.set_column(frame.columns.index(name), name, pa.array(items))
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise ValueError(f"column '{name}' cannot be stored: {error}") from error
    return rows

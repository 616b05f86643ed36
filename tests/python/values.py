"""Arrow data as plain Python values, so that two readers can be compared exactly.

Dates are days, times and timestamps are nanoseconds, a struct is a dict, and a map is a list of
pairs. Rows are compared by their `repr`, which tells the zeros apart and takes NaN for NaN.
"""

import uuid
from collections import Counter
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def storage(array):
    """One array of a type that every compute function takes."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if isinstance(array, pa.ExtensionArray):
        return storage(array.storage)
    if pa.types.is_dictionary(array.type):
        return storage(array.dictionary_decode())
    if pa.types.is_temporal(array.type):
        return array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
    return array


def plain(array):
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in plain(chunk)]
    unit = getattr(array.type, "unit", None)
    array = storage(array)
    if unit:
        return [None if v is None else v * NANOS[unit] for v in array.to_pylist()]
    if pa.types.is_struct(array.type):
        children = {field.name: plain(array.field(i)) for i, field in enumerate(array.type)}
        values = [{name: c[i] for name, c in children.items()} for i in range(len(array))]
    elif pa.types.is_nested(array.type):
        items, ends = plain(array.values), array.offsets.to_pylist()
        if pa.types.is_map(array.type):
            items = [tuple(item.values()) for item in items]
        values = [items[ends[i] : ends[i + 1]] for i in range(len(array))]
    else:
        return array.to_pylist()
    return [v if ok else None for v, ok in zip(values, array.is_valid().to_pylist(), strict=True)]


def rows_of(table):
    return list(zip(*map(plain, table.columns), strict=True))


def assert_same_rows(actual, expected, context="", ordered=False):
    """Takes tables or lists of rows. Shows only the first difference: rows can be many."""
    ours, theirs = (
        [repr(row) for row in (rows_of(side) if isinstance(side, pa.Table) else side)]
        for side in (actual, expected)
    )
    extra, missing = Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)
    if extra or missing:
        raise AssertionError(
            f"{context}: {extra.total()} rows too many and {missing.total()} missing\n"
            f"extra:   {min(extra, default='')[:1500]}\nmissing: {min(missing, default='')[:1500]}"
        )
    if ordered and ours != theirs:
        raise AssertionError(f"{context}: the rows are in another order")


def read_parquet(path):
    """Unlike `read_table`, takes no columns from the folder's name."""
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)


def scan(bergy, table, *args):
    """The command's rows, by way of a Parquet file."""
    path = bergy.folder / "scanned.parquet"
    bergy("scan", table, *args, "-o", path)
    return read_parquet(path)


def append(bergy, name, table, *args, status=0, **write_options):
    path = bergy.folder / "input.parquet"
    pq.write_table(table, path, **write_options)
    return bergy("append", name, path, "--create", *args, status=status)


def properties(settings):
    return [part for key, value in settings.items() for part in ("--property", f"{key}={value}")]


def data_files(bergy):
    return sorted((bergy.folder / "warehouse").rglob("*.parquet"))


def leaves(table):
    """The columns that a filter can compare, by their quoted paths."""

    def walk(path, array):
        if pa.types.is_struct(array.type):
            for field, child in zip(array.type, array.flatten(), strict=True):
                yield from walk(f'{path}."{field.name}"', child)
        elif not pa.types.is_nested(getattr(array.type, "storage_type", array.type)):
            yield path, array

    pairs = zip(table.column_names, table.columns, strict=True)
    return dict(leaf for name, column in pairs for leaf in walk(f'"{name}"', column))


def literal(value, kind):
    """Spells a plain value of an Arrow type for a filter."""
    if pa.types.is_date(kind):
        return f"'{np.datetime64(value, 'D')}'"
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        text = f"{np.datetime64(value // 10**9, 's')}.{value % 10**9:09}"
        return f"'{text[11:] if pa.types.is_time(kind) else text}'"
    if kind == pa.uuid():
        return f"'{uuid.UUID(bytes=value)}'"
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    if isinstance(value, str):
        escaped = value.replace("\\", "\\\\").replace("'", "\\'").replace("\0", "\\x00")
        return f"E'{escaped}'"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return repr(value).replace("inf", "Infinity")

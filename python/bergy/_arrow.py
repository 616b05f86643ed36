"""Rows on their way in, and the optional packages. All data crosses as Arrow PyCapsules."""

import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain
from typing import Any

from bergy import _core
from bergy.exceptions import NotInstalledError


def need(name: str) -> Any:
    """Imports an optional package."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        package = name.partition(".")[0]
        if error.name != package:
            raise
        raise NotInstalledError(
            f"this needs {package}: pip install {package}", name=package
        ) from None


def is_instance(value: Any, module: str, name: str) -> bool:
    """Tests for a class of an optional package, without importing that."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


class Capsule:
    """Offers a stream capsule, once, to whatever speaks the protocol."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def is_dask(value: Any) -> bool:
    return is_instance(value, "dask.dataframe", "DataFrame")


def _from_pandas(frame: Any) -> Any:
    """The index's named levels become columns. An unnamed one only numbers the rows."""
    if named := [name for name in frame.index.names if name is not None]:
        frame = frame.reset_index(named)
    if any(dtype.name == "geometry" for dtype in frame.dtypes):
        from bergy._frames.geo import from_frame

        return from_frame(frame)
    return need("pyarrow").Table.from_pandas(frame, preserve_index=False)


def _batches(parts: Iterable[Any]) -> Iterator[Any]:
    pyarrow = need("pyarrow")
    for part in parts:
        if isinstance(part, pyarrow.RecordBatch):
            yield part
        else:
            table = (
                _from_pandas(part)
                if is_instance(part, "pandas", "DataFrame")
                else pyarrow.table(part)
            )
            yield from table.to_batches() or [pyarrow.RecordBatch.from_pylist([], table.schema)]


def _arrays(schema: Any, batches: Iterable[Any]) -> Iterator[object]:
    for batch in batches:
        # The library reads every array by the one schema, so another would be misread memory.
        if not batch.schema.equals(schema):
            raise ValueError(f"a batch has the schema\n{batch.schema}\nbut the first had\n{schema}")
        yield batch.__arrow_c_array__()[1]


def _pulled(schema: Any, batches: Iterable[Any]) -> object:
    """Through an iterator, unlike through a stream, an exception reaches the caller as it is."""
    return schema.__arrow_c_schema__(), _arrays(schema, batches)


def rows(source: Any) -> object:
    """Gives the native module's form of a frame, a stream, or an iterable of frames."""
    if is_instance(source, "pandas", "DataFrame"):
        source = _from_pandas(source)
    elif is_instance(source, "polars", "LazyFrame"):
        source = source.collect_batches()
    elif is_dask(source):
        source = (partition.compute() for partition in source.partitions)
    if is_instance(source, "pyarrow", "RecordBatchReader"):
        return _pulled(source.schema, source)
    if hasattr(source, "__arrow_c_stream__"):
        return source.__arrow_c_stream__()
    if hasattr(source, "__arrow_c_array__"):
        schema, array = source.__arrow_c_array__()
        return schema, [array]
    if isinstance(source, Iterator | list | tuple):
        batches = _batches(source)
        first = next(batches, None)
        if first is None:
            raise ValueError("there are no batches, so the rows have no schema")
        return _pulled(first.schema, chain([first], batches))
    raise ValueError(
        f"expected rows from pyarrow, pandas, Polars, DuckDB or anything else with "
        f"__arrow_c_stream__, but got a {type(source).__name__}"
    )


def schema_capsule(source: Any) -> object:
    """Takes an Arrow schema, or rows, which are not read."""
    if is_dask(source):
        source = source._meta
    if is_instance(source, "pandas", "DataFrame"):
        source = _from_pandas(source)
    elif is_instance(source, "polars", "LazyFrame"):
        source = source.clear().collect()
    for candidate in (source, getattr(source, "schema", None)):
        if candidate is not None and hasattr(candidate, "__arrow_c_schema__"):
            return candidate.__arrow_c_schema__()
    if hasattr(source, "__arrow_c_stream__"):
        return _core.stream_schema(source.__arrow_c_stream__())
    raise ValueError(f"expected a Schema or an Arrow schema, but got a {type(source).__name__}")

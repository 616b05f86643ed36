"""A scan as DuckDB 1 reads it. It pushes columns and predicates only into a pyarrow dataset."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from bergy import _core
from bergy._engines.duckdb_schema import declared, holds
from bergy._engines.pushdown import Logic, Predicate, Scan, Test, narrowed, with_columns
from bergy._optional import need

pa = need("pyarrow")
ds = need("pyarrow.dataset")

_COMPARISONS = {
    "equal": "=",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
# DuckDB leaves its filters to pyarrow, which takes NaN for unordered, and has no test of the rest.
_UNLIKE = "float double uuid fixed geometry geography timestamp_ns timestamptz_ns unknown".split()
_LOGIC = {"and_kleene": "and", "or_kleene": "or", "invert": "not"}


def _test(column: str, op: str, values: Any, schema: Any) -> Predicate:
    own = schema.field(column).type
    same = values.type == own or (pa.types.is_integer(values.type) and pa.types.is_integer(own))
    return Test(column, op, values.to_pylist()) if same else None


def _call(name: str, arguments: list[Any], options: Any, schema: Any) -> Predicate:
    """An argument is a column's name, an array of one value, or a predicate."""
    match arguments:
        case [str(column), pa.Array() as value] if name in _COMPARISONS:
            return _test(column, _COMPARISONS[name], value, schema)
        case [str(column)] if name == "is_valid":
            return Test(column, "is not null")
        case [str(column)] if name == "is_null":
            return (
                Test(column, "is null")
                if options is None or not options["nan_is_null"].as_py()
                else None
            )
        case [str(column)] if name == "is_in":
            return _test(column, "in", options["value_set"].values, schema)
        case _ if name in _LOGIC:
            terms = [term if isinstance(term, Test | Logic) else None for term in arguments]
            return Logic(_LOGIC[name], terms)
    return None


def _node(key: str, value: str, rest: Iterator[tuple[str, str]], values: Any, schema: Any) -> Any:
    if key == "field_ref":
        return value
    if key == "literal":
        return values.column(int(value))
    if key == "nested_field_ref":
        for _ in range(int(value)):
            next(rest)
        return None
    if key != "call":
        raise KeyError(key)
    arguments, options = [], None
    while (entry := next(rest))[0] != "end":
        if entry[0] == "options":
            options = values.column(int(entry[1]))[0]
        else:
            arguments.append(_node(*entry, rest, values, schema))
    return _call(value, arguments, options, schema)


def _read(expression: Any, schema: Any) -> Predicate:
    """pyarrow shows an expression's parts only in its pickle: a batch of the literals, with the
    tree in prefix order as the schema's metadata."""
    try:
        values = pa.ipc.open_file(expression.__reduce__()[1][0]).get_batch(0)
        texts = _core.schema_metadata(values.schema.__arrow_c_schema__())
        entries = zip(texts[::2], texts[1::2], strict=True)
        found = _node(*next(entries), entries, values, schema)
    except (pa.ArrowException, LookupError, StopIteration, TypeError, OverflowError):
        return None
    return found if isinstance(found, Test | Logic) else None


def _names_in(expression: Any, schema: Any) -> list[str]:
    """The columns that an expression may use: its text has each one's name."""
    text = str(expression)
    return [name for name in schema.names if name in text or not name.isidentifier()]


class ScanDataset(ds.Dataset):  # type: ignore[misc,name-defined]
    """Only `schema` and `scanner` work, and they are all that DuckDB calls."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan.update(layout="default")
        self._schema = pa.schema(declared(self._scan, scan.projection().fields))

    @property
    def schema(self) -> Any:
        return self._schema

    def scanner(self, columns: Sequence[str] | None = None, filter: Any = None, **_: Any) -> Any:
        scan = self._scan
        needed = list(self._schema.names if columns is None else columns)
        if filter is not None:
            scan = narrowed(scan, partial(_read, filter, self._schema))
            needed += _names_in(filter, self._schema)
        reader = pa.RecordBatchReader.from_stream(with_columns(scan, list(dict.fromkeys(needed))))
        return ds.Scanner.from_batches(reader, columns=columns, filter=filter)


def unlike_columns(scan: Scan) -> list[bool]:
    """For each column, whether pyarrow would filter it otherwise than DuckDB."""
    return [holds(field.field_type, _UNLIKE) for field in scan.projection().fields]

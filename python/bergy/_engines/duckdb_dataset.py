"""A scan as DuckDB 1 reads it. It pushes columns and predicates only into a pyarrow dataset."""

import datetime as dt
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from bergy import _core
from bergy._engines.duckdb_schema import declared, holds
from bergy._engines.pushdown import Logic, Predicate, Scan, Test, narrowed, with_columns
from bergy._optional import need

pa = need("pyarrow")
pc = need("pyarrow.compute")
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
_NUMBERS = (pa.types.is_integer, pa.types.is_decimal)


class _Call(NamedTuple):
    """An argument is a column's path, an array of one value, or a call."""

    name: str
    arguments: list[Any]
    options: Any


def _node(key: str, value: str, rest: Iterator[tuple[str, str]], values: Any) -> Any:
    if key == "field_ref":
        return [value]
    if key == "literal":
        return values.column(int(value))
    if key == "nested_field_ref":
        return [next(rest)[1] for _ in range(int(value))]
    if key != "call":
        raise KeyError(key)
    arguments, options = [], None
    while (entry := next(rest))[0] != "end":
        if entry[0] == "options":
            options = values.column(int(entry[1]))[0]
        else:
            arguments.append(_node(*entry, rest, values))
    return _Call(value, arguments, options)


def _tree(expression: Any) -> Any:
    """pyarrow shows an expression's parts only in its pickle: a batch of the literals, with the
    tree in prefix order as the schema's metadata."""
    try:
        values = pa.ipc.open_file(expression.__reduce__()[1][0]).get_batch(0)
        texts = _core.schema_metadata(values.schema.__arrow_c_schema__())
        entries = zip(texts[::2], texts[1::2], strict=True)
        return _node(*next(entries), entries, values)
    except (pa.ArrowException, LookupError, StopIteration, TypeError, RecursionError):
        return None


def _exact(values: Any, own: Any) -> list[Any] | None:
    """As Python's values, if they suit a column of the type `own` and Python can hold them."""
    is_alike = (is_a(values.type) and is_a(own) for is_a in _NUMBERS)
    if values.type != own and not any(is_alike):
        return None
    try:
        found: list[Any] = values.to_pylist()
    except (OverflowError, ValueError):
        return None
    # 24:00 comes back as 00:00.
    return None if pa.types.is_time(own) and pa.array(found, own) != values else found


def _members(call: _Call, schema: Any) -> list[Any] | None:
    """An IN list, unless it is in doubt.

    DuckDB passes the list through Python, where its infinities become the first and last day.
    """
    match call.arguments:
        case [[column]]:
            found = _exact(call.options["value_set"].values, schema.field(column).type)
            years = {value.year for value in found or () if isinstance(value, dt.date)}
            return None if years & {dt.MINYEAR, dt.MAXYEAR} else found
    return None


def _predicate(node: Any, schema: Any) -> Predicate:
    match node:
        case _Call(name, [[column], pa.Array() as value]) if name in _COMPARISONS:
            values = _exact(value, schema.field(column).type)
            return Test(column, _COMPARISONS[name], values) if values else None
        case _Call("is_valid", [[column]]):
            return Test(column, "is not null")
        case _Call("is_null", [[column]], options) if not _takes_nan(options):
            return Test(column, "is null")
        case _Call("is_in", [[column]]) if members := _members(node, schema):
            return Test(column, "in", members)
        case _Call(name, terms) if name in _LOGIC:
            return Logic(_LOGIC[name], [_predicate(term, schema) for term in terms])
    return None


def _takes_nan(options: Any) -> bool:
    return options is not None and bool(options["nan_is_null"].as_py())


def _has_list(node: Any) -> bool:
    return isinstance(node, _Call) and (node.name == "is_in" or any(map(_has_list, node.arguments)))


def _without_lists(node: Any) -> Any:
    """The expression, with each IN taken as true.

    To DuckDB an IN list is a hint, which it tests again. It relies on us for the other tests.
    """
    match node:
        case _Call("is_in"):
            return pc.scalar(True)
        case _Call("is_null", [column], options):
            return _without_lists(column).is_null(nan_is_null=_takes_nan(options))
        case _Call(name, arguments):
            return getattr(pc, name)(*map(_without_lists, arguments))
    return pc.field(*node) if isinstance(node, list) else pc.scalar(node[0])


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
            tree = _tree(filter)
            scan = narrowed(scan, partial(_predicate, tree, self._schema))
            filter = _without_lists(tree) if _has_list(tree) else filter
            needed += _names_in(filter, self._schema)
        reader = pa.RecordBatchReader.from_stream(with_columns(scan, list(dict.fromkeys(needed))))
        return ds.Scanner.from_batches(reader, columns=columns, filter=filter)


def unlike_columns(scan: Scan) -> list[bool]:
    """For each column, whether pyarrow would filter it otherwise than DuckDB."""
    return [holds(field.field_type, _UNLIKE) for field in scan.projection().fields]

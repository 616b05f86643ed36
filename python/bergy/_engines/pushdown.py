"""Turning an engine's predicate into a filter that prunes.

The filter may match more rows than the predicate, and never fewer. The engine's own code then
applies the whole predicate, so what is not understood here only costs time.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias, runtime_checkable

from bergy import _core
from bergy import expressions as e
from bergy.exceptions import ValidationError
from bergy.schema import Schema


@runtime_checkable
class Scan(Protocol):
    """What the engines use of a `DataScan`, which imports them."""

    selected_fields: Sequence[str]
    limit: int | None
    case_sensitive: bool

    def update(self, **overrides: Any) -> Self: ...
    def filter(self, expr: e.Filter) -> Self: ...
    def projection(self) -> Schema: ...
    def __arrow_c_schema__(self) -> object: ...
    def _plan(self) -> "_core.Handle": ...
    def _narrowest(self) -> Self: ...
    def _size(self) -> tuple[int, int]: ...
    def _stream(self) -> object: ...
    def _batches(self) -> Iterator[object]: ...


@dataclass(frozen=True)
class Test:
    """`op` is a key of _TESTS. The values must have the column's own type."""

    column: str
    op: str
    values: Sequence[Any] = ()


@dataclass(frozen=True)
class Logic:
    op: str
    """One of `and`, `or` and `not`."""
    terms: Sequence["Predicate"]


Predicate: TypeAlias = Test | Logic | None
"""None is whatever was not understood."""

MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

_Maker: TypeAlias = Callable[..., e.BooleanExpression]
COMPARISONS: dict[str, _Maker] = {
    "=": e.EqualTo,
    "!=": e.NotEqualTo,
    "<": e.LessThan,
    "<=": e.LessThanOrEqual,
    ">": e.GreaterThan,
    ">=": e.GreaterThanOrEqual,
}
_TESTS: dict[str, _Maker] = {
    **COMPARISONS,
    "starts with": e.StartsWith,
    "is null": e.IsNull,
    "is not null": e.NotNull,
    "in": lambda column, *values: e.In(column, values),
}

# Python has no exact value for a nanosecond timestamp, and engines order UUIDs in their own ways.
_COMPARED = (
    "boolean int long float double decimal date time timestamp timestamptz string binary".split()
)


def _test(test: Test, negated: bool, schema: Schema) -> e.BooleanExpression:
    field = schema.as_struct().field_by_name(test.column)
    if field is None or field.name.startswith("_") or any(value is None for value in test.values):
        return e.ALWAYS_TRUE
    if test.values and field.field_type.kind not in _COMPARED:
        return e.ALWAYS_TRUE
    try:
        made = _TESTS[test.op](test.column, *test.values)
        made.check(schema)
    except (ValidationError, TypeError):
        return e.ALWAYS_TRUE
    made = ~made if negated else made
    # Engines disagree on where NaN sorts, and on whether a null is outside a set.
    if field.field_type.kind in ("float", "double"):
        made |= e.IsNaN(test.column)
    return made | e.IsNull(test.column) if negated and test.op == "in" else made


def _filter(predicate: Predicate, negated: bool, schema: Schema) -> e.BooleanExpression:
    match predicate:
        case Test():
            return _test(predicate, negated, schema)
        case Logic("not", [term]):
            return _filter(term, not negated, schema)
        case Logic(op, terms):
            join = e.And if (op == "and") != negated else e.Or
            return join(*(_filter(term, negated, schema) for term in terms))
    return e.ALWAYS_TRUE


def narrowed(scan: Scan, read_predicate: Callable[[], Predicate]) -> Scan:
    """The scan, without rows that the predicate surely rejects."""
    if scan.limit is not None:
        # The limit applies before the predicate, so a filter would change which rows come.
        return scan
    try:
        return scan.filter(_filter(read_predicate(), False, scan.projection()))
    except (RecursionError, ValidationError):
        # The predicate is nested too deep.
        return scan


def can_select(scan: Scan, names: Sequence[str]) -> bool:
    """Whether the scan can be narrowed to these columns.

    It cannot if one is nested and the scan may have selected only some of its fields, since
    selecting that column by name would bring back all of them.
    """
    if "*" in scan.selected_fields:
        return True
    schema = scan.projection()
    return not any(schema.find_type(name).children() for name in names)


def with_columns(scan: Scan, names: Sequence[str]) -> Scan:
    """The scan, with at least these of its top-level columns."""
    names = names or [scan.projection().fields[0].name]
    return scan.update(selected_fields=names) if can_select(scan, names) else scan

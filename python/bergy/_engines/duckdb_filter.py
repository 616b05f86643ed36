"""A predicate of DuckDB 2 as a filter that passes exactly the same rows.

DuckDB does not test again what a source has accepted, so whatever is in doubt is declined.
"""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from duckdb._sources.nodes import Binary, Col, In, Lit, Node, Postfix, Unary, exact_value

from bergy import expressions as e
from bergy._engines.pushdown import COMPARISONS
from bergy.exceptions import ValidationError
from bergy.schema import Schema

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
# Ids from here on are those of metadata columns, which no filter can test.
_RESERVED_IDS = 2**31 - 201

# What DuckDB calls each kind whose values Python holds exactly.
_TYPES = {
    "boolean": ("BOOLEAN",),
    "int": ("TINYINT", "SMALLINT", "INTEGER"),
    "long": ("BIGINT",),
    "float": ("FLOAT",),
    "double": ("DOUBLE",),
    "decimal": ("DECIMAL",),
    "date": ("DATE",),
    "time": ("TIME",),
    "timestamp": ("TIMESTAMP", "TIMESTAMP_MS", "TIMESTAMP_S"),
    "timestamptz": ("TIMESTAMP WITH TIME ZONE",),
    "string": ("VARCHAR",),
    "binary": ("BLOB",),
}
# DuckDB gives these for its infinities, too.
_ENDS = (dt.date.min, dt.date.max, dt.datetime.min, dt.datetime.max)


class _Inexact(Exception):
    pass


def _column(column: Col, schema: Schema) -> tuple[str, str]:
    """Its name and its kind."""
    name = ".".join(column.parts)
    field = schema.find_field(name)
    if field.field_id >= _RESERVED_IDS or field.name != column.parts[-1]:
        raise _Inexact
    return name, field.field_type.kind


def _value(constant: Node, kind: str) -> Any:
    if not isinstance(constant, Lit) or not exact_value(constant) or constant.value in _ENDS:
        raise _Inexact
    if constant.type.partition("(")[0] not in _TYPES.get(kind, ()):
        raise _Inexact
    value: Any = constant.value
    return _EPOCH + dt.timedelta(microseconds=value) if kind == "timestamptz" else value


def _comparison(column: Col, op: str, constant: Node, schema: Schema) -> e.BooleanExpression:
    name, kind = _column(column, schema)
    made = COMPARISONS[op](name, _value(constant, kind))
    # To DuckDB, NaN is the greatest number.
    return made | e.IsNaN(name) if op[0] == ">" and kind in ("float", "double") else made


def _membership(column: Col, constants: Sequence[Node], schema: Schema) -> e.BooleanExpression:
    name, kind = _column(column, schema)
    return e.In(name, [_value(constant, kind) for constant in constants])


def _filter(node: Node, schema: Schema) -> e.BooleanExpression:
    """Both sides treat nulls by SQL's three-valued logic."""
    match node:
        case Binary(op="AND"):
            return _filter(node.left, schema) & _filter(node.right, schema)
        case Binary(op="OR"):
            return _filter(node.left, schema) | _filter(node.right, schema)
        case Unary(op="NOT"):
            return ~_filter(node.operand, schema)
        case Binary(left=Col() as column) if node.op in COMPARISONS:
            return _comparison(column, node.op, node.right, schema)
        case In(operand=Col() as column):
            return _membership(column, node.values, schema)
        case Postfix(op="IS NULL", operand=Col() as column):
            return e.IsNull(_column(column, schema)[0])
        case Postfix(op="IS NOT NULL", operand=Col() as column):
            return e.NotNull(_column(column, schema)[0])
    raise _Inexact


def exact_filter(node: Node, schema: Schema, case_sensitive: bool) -> e.BooleanExpression | None:
    """None if there is no such filter."""
    try:
        made = _filter(node, schema)
        made.check(schema, case_sensitive)
    except (_Inexact, ValidationError, ValueError, OverflowError, RecursionError):
        return None
    return made

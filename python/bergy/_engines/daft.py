"""A scan as a source of Daft, which applies its whole filter and its limit again."""

import datetime as dt
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from bergy._engines.parts import Part, parts_of, read_part
from bergy._engines.pushdown import MIRRORED, Logic, Predicate, Scan, Test, narrowed, with_columns
from bergy._optional import need
from bergy.io import FileIO
from bergy.schema import Schema

daft = need("daft")
source = need("daft.io.source")
recordbatch = need("daft.recordbatch")
expressions = need("daft.expressions")

_COMPARISONS = {
    "equal": "=",
    "not_equal": "!=",
    "less_than": "<",
    "less_than_or_equal": "<=",
    "greater_than": ">",
    "greater_than_or_equal": ">=",
}
# The kinds of column that Daft compares with such a constant without converting either.
_KINDS: dict[type, tuple[str, ...]] = {
    bool: ("boolean",),
    int: ("int", "long"),
    float: ("double",),
    str: ("string",),
    dt.date: ("date",),
    dt.datetime: ("timestamp", "timestamptz"),
}


class _Parts(expressions.ExpressionVisitor):  # type: ignore[misc,name-defined]
    """Gives an expression's top node, as its name and its arguments."""

    def visit_col(self, name: str) -> tuple[str, Any]:
        return "column", name

    def visit_lit(self, value: Any) -> tuple[str, Any]:
        return "constant", value

    def visit_function(self, name: str, args: list[Any]) -> tuple[str, Any]:
        return name, args

    def _other(self, *_: Any) -> tuple[str, Any]:
        return "other", None

    visit_alias = visit_cast = visit_coalesce = _other


def _test(column: Any, op: str, constants: list[Any], schema: Schema) -> Predicate:
    what, name = _Parts().visit(column)
    field = schema.as_struct().field_by_name(name) if what == "column" else None
    values = [_Parts().visit(constant) for constant in constants]
    fits = field is not None and all(
        kind == "constant" and field.field_type.kind in _KINDS.get(type(value), ())
        for kind, value in values
    )
    return Test(name, op, [value for _, value in values]) if fits else None


def _read(expression: Any, schema: Schema) -> Predicate:
    match _Parts().visit(expression):
        case "and" | "or" | "not" as op, terms:
            return Logic(op, [_read(term, schema) for term in terms])
        case "is_null", [column]:
            return _test(column, "is null", [], schema)
        case "not_null", [column]:
            return _test(column, "is not null", [], schema)
        case "is_in", [column, list(members)] if members:
            return _test(column, "in", members, schema)
        case "between", [column, low, high]:
            sides = _test(column, ">=", [low], schema), _test(column, "<=", [high], schema)
            return Logic("and", sides)
        case name, [left, right] if name in _COMPARISONS:
            op = _COMPARISONS[name]
            return _test(left, op, [right], schema) or _test(right, MIRRORED[op], [left], schema)
    return None


def _schema_of(scan: Scan) -> Any:
    return daft.Schema.from_pyarrow_schema(need("pyarrow").schema(scan))


class _Task(source.DataSourceTask):  # type: ignore[misc,name-defined]
    def __init__(self, text: str, schema: Any, io: FileIO) -> None:
        self._text, self._schema, self._io = text, schema, io

    @property
    def schema(self) -> Any:
        return self._schema

    async def read(self) -> AsyncIterator[Any]:
        for table in read_part(self._text, self._io):
            yield recordbatch.RecordBatch.from_arrow_table(table)


class _Planned(source.DataSource):  # type: ignore[misc,name-defined]
    """Parts that are already chosen, so that later steps narrow nothing."""

    def __init__(self, parts: list[Part], schema: Any, io: FileIO) -> None:
        self._parts, self._schema, self._io = parts, schema, io

    @property
    def name(self) -> str:
        return "bergy"

    @property
    def schema(self) -> Any:
        return self._schema

    async def get_tasks(self, pushdowns: Any) -> AsyncIterator[_Task]:
        for part in self._parts:
            yield _Task(part.text, self._schema, self._io)


class IcebergSource(_Planned):
    def __init__(self, scan: Scan, io: FileIO, partition_bytes: int) -> None:
        super().__init__([], _schema_of(scan), io)
        self._scan, self._partition_bytes = scan, partition_bytes

    def _parts_of(self, scan: Scan) -> list[Part]:
        return parts_of(scan._plan(), self._partition_bytes, scan.limit is not None)

    async def get_tasks(self, pushdowns: Any) -> AsyncIterator[_Task]:
        scan = self._scan
        if pushdowns.filters is not None:
            scan = narrowed(scan, partial(_read, pushdowns.filters, scan.projection()))
        if pushdowns.columns is not None:
            scan = with_columns(
                scan, [*pushdowns.columns, *pushdowns.filter_required_column_names()]
            )
        schema = _schema_of(scan)
        for part in self._parts_of(scan):
            yield _Task(part.text, schema, self._io)

    def __reduce__(self) -> tuple[Any, ...]:
        """The scan holds its catalog's settings, so it stays in this process."""
        self._parts = self._parts or self._parts_of(self._scan)
        return _Planned, (self._parts, self._schema, self._io)

"""The Arrow schema that DuckDB is told.

It refuses a whole table for one geography, and as a geometry that would get answers for a plane.
So a geography is declared as plain binary, which is its WKB.
"""

from collections.abc import Sequence
from typing import Any

from bergy._arrow import Capsule
from bergy._engines.pushdown import Scan
from bergy._optional import need
from bergy.types import IcebergType, NestedField


def holds(kind: IcebergType, kinds: list[str]) -> bool:
    """Whether it is of one of the kinds, or has such a field at any depth."""
    return kind.kind in kinds or any(holds(each.field_type, kinds) for each in kind.children())


def _field(field: Any, kind: IcebergType) -> Any:
    pa = need("pyarrow")
    if not holds(kind, ["geography"]):
        return field
    if kind.kind == "geography":
        return pa.field(field.name, getattr(field.type, "storage_type", field.type))
    own = field.type.field(0).type if kind.kind == "map" else field.type
    inner = [_field(own.field(n), each.field_type) for n, each in enumerate(kind.children())]
    if kind.kind == "struct":
        return field.with_type(pa.struct(inner))
    return field.with_type(pa.map_(*inner) if kind.kind == "map" else pa.list_(*inner))


def _schema(schema: Any, fields: Sequence[NestedField]) -> Any:
    return need("pyarrow").schema(map(_field, schema, (field.field_type for field in fields)))


def _have_geography(fields: Sequence[NestedField]) -> bool:
    return any(holds(field.field_type, ["geography"]) for field in fields)


def declared(scan: Scan, fields: Sequence[NestedField]) -> Any:
    """An object with `__arrow_c_schema__`. `fields` are the scan's columns."""
    return _schema(need("pyarrow").schema(scan), fields) if _have_geography(fields) else scan


def declared_stream(stream: object, fields: Sequence[NestedField]) -> object:
    """The stream of these columns, with such a schema."""
    if not _have_geography(fields):
        return stream
    reader = need("pyarrow").RecordBatchReader.from_stream(Capsule(stream))
    return reader.cast(_schema(reader.schema, fields)).__arrow_c_stream__()

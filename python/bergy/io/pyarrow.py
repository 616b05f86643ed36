"""PyIceberg's names for converting schemas, and for its storage."""

from typing import TYPE_CHECKING, Any

from bergy._mapping import NameMapping, with_mapped_ids
from bergy._optional import need
from bergy.io import FileIO
from bergy.schema import Schema

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["PyArrowFileIO", "pyarrow_to_schema", "schema_to_pyarrow"]

PyArrowFileIO = FileIO

_FIELD_ID = b"PARQUET:field_id"


def schema_to_pyarrow(schema: Schema, *, include_field_ids: bool = True) -> "pa.Schema":
    """As `Schema.as_arrow`. The ids go into each field's `PARQUET:field_id`."""
    arrow = schema.as_arrow()
    return arrow if include_field_ids else need("pyarrow").schema(map(_without_id, arrow))


def _without_id(field: Any) -> Any:
    pa, kind = need("pyarrow"), field.type
    if pa.types.is_map(kind):
        kind = pa.map_(_without_id(kind.key_field), _without_id(kind.item_field))
    elif pa.types.is_list(kind):
        kind = pa.list_(_without_id(kind.value_field))
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_without_id, kind))
    metadata = {key: text for key, text in (field.metadata or {}).items() if key != _FIELD_ID}
    return pa.field(field.name, kind, field.nullable, metadata or None)


def pyarrow_to_schema(
    schema: Any, name_mapping: NameMapping | None = None, *, format_version: int = 2
) -> Schema:
    """Unless all fields have ids, they get those of `name_mapping`, or else new ones."""
    converted = Schema.from_arrow(schema, format_version)
    if name_mapping is None or all(_FIELD_ID in (one.metadata or ()) for one in schema):
        return converted
    return Schema(*with_mapped_ids(converted.fields, name_mapping.root))

"""PyIceberg's names for converting schemas, and for its storage."""

from typing import TYPE_CHECKING, Any

from bergy._mapping import NameMapping, with_mapped_ids
from bergy.io import FileIO
from bergy.schema import Schema

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["PyArrowFileIO", "pyarrow_to_schema", "schema_to_pyarrow"]

PyArrowFileIO = FileIO


def schema_to_pyarrow(schema: Schema) -> "pa.Schema":
    """As `Schema.as_arrow`."""
    return schema.as_arrow()


def pyarrow_to_schema(
    schema: Any, name_mapping: NameMapping | None = None, *, format_version: int = 2
) -> Schema:
    """Unless all fields have ids, they get those of `name_mapping`, or else new ones."""
    converted = Schema.from_arrow(schema, format_version)
    if name_mapping is None or all(b"PARQUET:field_id" in (one.metadata or ()) for one in schema):
        return converted
    return Schema(*with_mapped_ids(converted.fields, name_mapping.root))

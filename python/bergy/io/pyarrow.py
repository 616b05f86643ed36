"""PyIceberg's names for converting schemas."""

from typing import Any

from bergy.schema import Schema

__all__ = ["pyarrow_to_schema", "schema_to_pyarrow"]


def schema_to_pyarrow(schema: Schema) -> Any:
    return schema.as_arrow()


def pyarrow_to_schema(schema: Any, *, format_version: int = 2) -> Schema:
    """Fields are given ids unless all have them."""
    return Schema.from_arrow(schema, format_version)

"""Name mappings, which give field ids to the columns of files that have none."""

from bergy._mapping import MappedField, NameMapping, with_mapped_ids
from bergy.schema import Schema

__all__ = [
    "MappedField",
    "NameMapping",
    "apply_name_mapping",
    "create_mapping_from_schema",
    "parse_mapping_from_json",
]


def parse_mapping_from_json(mapping: str) -> NameMapping:
    """Reads the value of the table property `schema.name-mapping.default`."""
    return NameMapping.model_validate_json(mapping)


def create_mapping_from_schema(schema: Schema) -> NameMapping:
    """Maps each field's name to its id."""
    return schema.name_mapping


def apply_name_mapping(schema_without_ids: Schema, name_mapping: NameMapping) -> Schema:
    """Gives each field the id that its name maps to. Raises ValueError for one that has none."""
    return Schema(*with_mapped_ids(schema_without_ids.fields, name_mapping.root))

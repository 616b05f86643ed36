"""Name mappings, which give field ids to the columns of files that have none."""

from collections.abc import Mapping

from bergy._mapping import MappedField, NameMapping, mapped, with_mapped_ids
from bergy.schema import Schema
from bergy.types import NestedField

__all__ = [
    "MappedField",
    "NameMapping",
    "apply_name_mapping",
    "create_mapping_from_schema",
    "parse_mapping_from_json",
    "update_mapping",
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


def update_mapping(
    mapping: NameMapping, updates: Mapping[int, NestedField], adds: Mapping[int, list[NestedField]]
) -> NameMapping:
    """Adds the names of renamed fields, by id, and of new ones, by their parent's id or -1.

    A name goes to the field that has it now. A table's own mapping needs no such call: it follows
    the schema, and leaves a name with the field that old files mean by it.
    """

    def updated(fields: list[MappedField], parent_id: int | None) -> list[MappedField]:
        added = mapped(adds.get(parent_id or 0, ()))
        ids = (one.field_id for one in fields)
        renamed = {key: updates[key].name for key in ids if key is not None and key in updates}
        taken = {*renamed.values(), *(one.names[0] for one in added)}
        result = []
        for field in fields:
            own = [renamed[field.field_id or 0]] if field.field_id in renamed else []
            kept = [name for name in field.names if name not in taken or name in own]
            if names := list(dict.fromkeys(kept + own)):
                inner = updated(field.fields, field.field_id)
                result.append(MappedField(field.field_id, names, inner))
        return result + added

    return NameMapping(updated(mapping.root, -1))

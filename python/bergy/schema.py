"""A table's columns."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, Self

from bergy import _arrow, _core
from bergy._mapping import NameMapping, mapped
from bergy._model import Model, with_fields_first
from bergy._notebook import html_table
from bergy._optional import need
from bergy.exceptions import ValidationError
from bergy.types import IcebergType, NestedField, StructType, nested_type, rebuilt

if TYPE_CHECKING:
    import pyarrow

__all__ = ["INITIAL_SCHEMA_ID", "Schema"]

INITIAL_SCHEMA_ID = 0


def _walk(fields: Iterable[NestedField], prefix: str = "") -> Iterator[tuple[str, NestedField]]:
    for field in fields:
        yield from _walk(field.field_type.children(), f"{prefix}{field.name}.")
        yield prefix + field.name, field


class Schema(Model):
    """Columns, each with an id. The identifier fields together identify a row."""

    fields: tuple[NestedField, ...]
    schema_id: int
    identifier_field_ids: list[int]

    def __init__(
        self,
        *columns: NestedField,
        fields: Iterable[NestedField] = (),
        schema_id: int = 0,
        identifier_field_ids: Iterable[int] = (),
    ) -> None:
        self._set(fields=tuple(map(_as_field, (*columns, *fields))), schema_id=schema_id)
        self._set(identifier_field_ids=list(identifier_field_ids))
        for name, times in Counter(name for name, _ in _walk(self.fields)).most_common(1):
            if times > 1:
                raise ValidationError(f"two columns have the full name '{name}'")
        if self.identifier_field_ids and not self._repeated_ids():
            _core.schema_parse(self._json)  # It refuses a field that cannot identify a row.

    @classmethod
    def _unchecked(cls, fields: Iterable[NestedField], schema_id: int, keys: list[int]) -> Self:
        """For a stored schema, which another writer may have given ambiguous names."""
        schema = object.__new__(cls)
        schema._set(fields=tuple(fields), schema_id=schema_id, identifier_field_ids=keys)
        return schema

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads columns such as `id long not null, tags list<string>, primary key (id)`."""
        return cls.model_validate_json(_core.schema_parse(text))

    @classmethod
    def from_arrow(cls, source: Any, format_version: int = 0) -> Self:
        """Takes an Arrow schema, or a frame. Nanosecond timestamps stay so from format 3."""
        return cls.model_validate_json(
            _core.schema_from_arrow(_arrow.schema_capsule(source), format_version)
        )

    @classmethod
    def _from_native(cls, parts: "_core._Parts | str") -> Self:
        """A schema comes as JSON only if one of its defaults is no value of its column's type."""
        if isinstance(parts, str):
            return cls.model_validate_json(parts)
        schema_id, (_, columns), keys = parts
        return cls._unchecked(map(_native_field, columns), schema_id, keys)

    def __arrow_c_schema__(self) -> object:
        return _core.schema_to_arrow(self._json)

    def as_arrow(self) -> "pyarrow.Schema":
        """The schema as pyarrow's, with the ids in `PARQUET:field_id`."""
        return need("pyarrow").schema(self)

    def as_struct(self) -> StructType:
        """The columns as the fields of a struct."""
        return StructType(*self.fields)

    @cached_property
    def _json(self) -> str:
        return self.model_dump_json()

    @cached_property
    def _by_id(self) -> dict[int, tuple[str, NestedField]]:
        return {field.field_id: (name, field) for name, field in _walk(self.fields)}

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: field.field_id for name, field in _walk(self.fields)}

    @property
    def columns(self) -> tuple[NestedField, ...]:
        """The fields at the top."""
        return self.fields

    @property
    def column_names(self) -> list[str]:
        """The dotted names of the fields at every depth."""
        return list(self._by_name)

    @property
    def field_ids(self) -> set[int]:
        """The ids of the fields at every depth."""
        return set(self._by_id)

    @property
    def highest_field_id(self) -> int:
        """The highest id at any depth, or 0 if there is no field."""
        return max(self._by_id, default=0)

    @property
    def name_mapping(self) -> NameMapping:
        """Maps each field's name to its id."""
        return NameMapping(mapped(self.fields))

    def check_format_version_compatibility(self, format_version: int) -> None:
        """Raises ValueError if a field's type needs a later format."""
        for name, field in self._by_id.values():
            if (needed := field.field_type.minimum_format_version()) > format_version:
                raise ValueError(f"'{name}' is a {field.field_type}, which needs format {needed}")

    def _repeated_ids(self) -> set[int]:
        uses = Counter(field.field_id for _, field in _walk(self.fields))
        return {field_id for field_id, times in uses.items() if times > 1}

    def _with_distinct_ids(self, sources: Iterable[int]) -> "Schema":
        """For a new table, which numbers its fields anew, so that an id may have been repeated.

        `sources` are the ids that its spec and its order name, which must be of one field each.
        """
        if not (repeated := self._repeated_ids()):
            return self
        if unclear := repeated & {*sources, *self.identifier_field_ids}:
            names = [name for name, field in _walk(self.fields) if field.field_id == min(unclear)]
            raise ValueError(
                f"the id {min(unclear)} is used as a key, to partition or to sort, "
                f"but '{names[0]}' and '{names[1]}' both have it"
            )
        unused = count(self.highest_field_id + 1)

        def distinct(field: NestedField) -> NestedField:
            field_id = next(unused) if field.field_id in repeated else field.field_id
            return rebuilt(field, field_id, list(map(distinct, field.field_type.children())))

        return Schema(*map(distinct, self.fields), identifier_field_ids=self.identifier_field_ids)

    def _find_id(self, name: str, case_sensitive: bool) -> int | None:
        if name in self._by_name:
            return self._by_name[name]
        return _core.schema_find(self._json, name, not case_sensitive)

    def find_field(self, name_or_id: str | int, case_sensitive: bool = True) -> NestedField:
        """Finds a field by its dotted name or its id. Raises ValueError if there is none."""
        found = (
            self._find_id(name_or_id, case_sensitive) if isinstance(name_or_id, str) else name_or_id
        )
        if found not in self._by_id:
            raise ValueError(f"the schema has no field {name_or_id!r}")
        return self._by_id[found][1]

    def find_type(self, name_or_id: str | int, case_sensitive: bool = True) -> IcebergType:
        """The type of the field that `find_field` gives."""
        return self.find_field(name_or_id, case_sensitive).field_type

    def find_column_name(self, column_id: int) -> str | None:
        """The dotted name of the field with this id, if there is one."""
        return self._by_id[column_id][0] if column_id in self._by_id else None

    def identifier_field_names(self) -> set[str]:
        """The dotted names of the fields that together identify a row."""
        return {self._by_id[field_id][0] for field_id in self.identifier_field_ids}

    def select(self, *names: str, case_sensitive: bool = True) -> "Schema":
        """Keeps these fields, in the schema's order, and the structs on the way to them."""
        kept = {self.find_field(name, case_sensitive).field_id for name in names}
        keys = [key for key in self.identifier_field_ids if key in kept]
        return Schema._unchecked(_prune(self.fields, kept), self.schema_id, keys)

    @classmethod
    def model_validate(cls, data: Any) -> Self:
        given = {key.replace("-", "_"): value for key, value in data.items()}
        keys = list(given.get("identifier_field_ids", ()))
        fields = map(_as_field, given.get("fields", ()))
        return cls._unchecked(fields, given.get("schema_id", 0), keys)

    def _key(self) -> tuple[Any, ...]:
        return (self.fields, frozenset(self.identifier_field_ids))

    def _arguments(self) -> list[str]:
        return with_fields_first(self)

    def _html_rows(self, fields: Iterable[NestedField], prefix: str) -> Iterator[tuple[str, ...]]:
        for field in fields:
            inner, name = field.field_type.children(), prefix + field.name
            is_key = field.field_id in self.identifier_field_ids
            role = "identifier" if is_key else "required" if field.required else ""
            kind = field.field_type.kind if inner else field.field_type._text()
            yield str(field.field_id), name, kind, role, field.doc or ""
            yield from self._html_rows(inner, f"{name}.")

    def _repr_html_(self) -> str:
        return html_table(self._html_rows(self.fields, ""), ("id", "column", "type", "", "comment"))

    def __len__(self) -> int:
        return len(self.fields)

    def __str__(self) -> str:
        return "table {\n" + "".join(f"  {field}\n" for field in self.fields) + "}"

    def model_dump(self) -> dict[str, Any]:
        return {"type": "struct", **self._members()}


def _as_field(field: Any) -> NestedField:
    return field if isinstance(field, NestedField) else NestedField.model_validate(field)


def _native_field(parts: "_core._Parts") -> NestedField:
    field_id, name, kind, required, doc, *defaults = parts
    is_nested = isinstance(kind, tuple)
    if is_nested or kind == "variant":
        defaults = [text and json.loads(text) for text in defaults]
    if is_nested:
        kind = nested_type(kind[0], list(map(_native_field, kind[1])))
    return NestedField(field_id, name, kind, required, doc, *defaults)


def _prune(fields: Iterable[NestedField], kept: set[int]) -> Iterator[NestedField]:
    for field in fields:
        inner = field.field_type
        if field.field_id in kept:
            yield field
        elif any(below.field_id in kept for _, below in _walk(inner.children())):
            if inner.is_struct:
                inner = StructType(*_prune(inner.children(), kept))
            yield NestedField(field.field_id, field.name, inner, field.required, field.doc)


def schema_json(schema: Any, format_version: int = 0) -> str:
    """Takes a Schema, columns as text, or whatever has an Arrow schema."""
    if isinstance(schema, Schema):
        return schema._json
    if isinstance(schema, str):
        return _core.schema_parse(schema)
    return _core.schema_from_arrow(_arrow.schema_capsule(schema), format_version)

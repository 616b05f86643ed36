"""How a table's rows are divided among its files."""

from collections.abc import Callable, Iterable
from typing import Any, Self
from urllib.parse import quote_plus

from bergy._model import Model, with_fields_first
from bergy.exceptions import ValidationError
from bergy.schema import Schema
from bergy.transforms import Transform, UnknownTransform, VoidTransform, parse_transform
from bergy.types import NestedField, StructType, UnknownType

__all__ = [
    "PARTITION_FIELD_ID_START",
    "PartitionField",
    "PartitionSpec",
    "UNPARTITIONED_PARTITION_SPEC",
]

PARTITION_FIELD_ID_START = 1000


class PartitionField(Model):
    """A transform of the column `source_id`, by whose results files are divided."""

    source_id: int
    field_id: int
    transform: Transform[Any, Any]
    name: str

    def __init__(
        self, source_id: int, field_id: int, transform: Transform[Any, Any] | str, name: str
    ) -> None:
        self._set(
            source_id=source_id, field_id=field_id, transform=parse_transform(transform), name=name
        )

    @classmethod
    def model_validate(cls, data: Any) -> Self:
        return data if isinstance(data, cls) else super().model_validate(with_source_id(data))

    def __str__(self) -> str:
        return f"{self.field_id}: {self.name}: {self.transform}({self.source_id})"


def with_source_id(data: dict[str, Any]) -> dict[str, Any]:
    """Format 3 may list a transform's sources, of which these classes show the first."""
    return {"source-id": data["source-ids"][0], **data} if "source-ids" in data else data


def bracketed(fields: Iterable[object]) -> str:
    lines = "".join(f"\n  {field}" for field in fields)
    return f"[{lines}\n]" if lines else "[]"


def check_source(transform: Transform[Any, Any], source_id: int, schema: Schema) -> None:
    if isinstance(transform, VoidTransform):
        return
    if source_id not in schema._by_id:
        raise ValidationError(f"the schema has no field {source_id} for the transform {transform}")
    name, source = schema._by_id[source_id]
    if not isinstance(transform, UnknownTransform) and not transform.can_transform(
        source.field_type
    ):
        raise ValidationError(f"{transform} does not take '{name}', which is a {source.field_type}")


def _result_field(field: PartitionField, schema: Schema) -> NestedField:
    if field.source_id not in schema._by_id:
        return NestedField(field.field_id, field.name, UnknownType())
    source = schema.find_field(field.source_id)
    kind = field.transform.result_type(source.field_type)
    return NestedField(field.field_id, field.name, kind, source.required)


class PartitionSpec(Model):
    """The fields that a table is partitioned by. It has none if the table is not."""

    spec_id: int
    fields: tuple[PartitionField, ...]

    def __init__(
        self, *members: PartitionField, fields: Iterable[PartitionField] = (), spec_id: int = 0
    ) -> None:
        self._set(
            spec_id=spec_id, fields=tuple(map(PartitionField.model_validate, (*members, *fields)))
        )

    def is_unpartitioned(self) -> bool:
        """Whether it has no fields but void ones."""
        return all(field.transform == VoidTransform() for field in self.fields)

    @property
    def last_assigned_field_id(self) -> int:
        """The highest of its fields' ids, or 999 if it has none."""
        return max((field.field_id for field in self.fields), default=PARTITION_FIELD_ID_START - 1)

    def fields_by_source_id(self, field_id: int) -> list[PartitionField]:
        """The fields that are made from this column."""
        return [field for field in self.fields if field.source_id == field_id]

    def compatible_with(self, other: "PartitionSpec") -> bool:
        """Whether the two differ only in their ids."""
        ours, theirs = (
            [(field.source_id, field.transform, field.name) for field in spec.fields]
            for spec in (self, other)
        )
        return ours == theirs

    def partition_type(self, schema: Schema) -> StructType:
        """A field for each of the spec's. One whose column is gone has the type `unknown`."""
        return StructType(*(_result_field(field, schema) for field in self.fields))

    def partition_to_path(self, data: Iterable[Any], schema: Schema) -> str:
        """Spells a partition as folders, such as `ts_day=2024-01-31/region=eu`."""
        folders = []
        for field, value in zip(self.fields, data, strict=True):
            if field.source_id in schema._by_id:
                value = field.transform.to_human_string(schema.find_type(field.source_id), value)
            text = "null" if value is None else str(value)
            folders.append(f"{quote_plus(field.name)}={quote_plus(text)}")
        return "/".join(folders)

    def check_compatible(self, schema: Schema) -> None:
        """Raises ValidationError unless each field has a column that its transform takes."""
        for field in self.fields:
            check_source(field.transform, field.source_id, schema)

    def _arguments(self) -> list[str]:
        return with_fields_first(self)

    def __str__(self) -> str:
        return bracketed(self.fields)


UNPARTITIONED_PARTITION_SPEC = PartitionSpec()


class _PartitionNameGenerator:
    """PyIceberg's names for partition fields. It is private there too, but dlt imports it."""

    def __getattr__(self, kind: str) -> Callable[..., str]:
        suffixes = {"identity": [], "truncate": ["trunc"], "void": ["null"]}

        def name(field_id: int, source_name: str, source_id: int, *parameter: int) -> str:
            return "_".join([source_name, *suffixes.get(kind, [kind]), *map(str, parameter)])

        return name

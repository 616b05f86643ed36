"""How a table's rows are divided among its files."""

from collections.abc import Iterable
from typing import Any

from bergy._model import Model
from bergy.schema import Schema
from bergy.transforms import Transform, VoidTransform, parse_transform
from bergy.types import NestedField, StructType

__all__ = [
    "PARTITION_FIELD_ID_START",
    "PartitionField",
    "PartitionSpec",
    "UNPARTITIONED_PARTITION_SPEC",
]

PARTITION_FIELD_ID_START = 1000


class PartitionField(Model):
    source_id: int
    field_id: int
    transform: Transform
    name: str

    def __init__(
        self, source_id: int, field_id: int, transform: Transform | str, name: str
    ) -> None:
        self._set(
            source_id=source_id, field_id=field_id, transform=parse_transform(transform), name=name
        )

    @classmethod
    def model_validate(cls, data: Any) -> Any:
        return data if isinstance(data, cls) else super().model_validate(with_source_id(data))

    def __str__(self) -> str:
        return f"{self.field_id}: {self.name}: {self.transform}({self.source_id})"


def with_source_id(data: dict[str, Any]) -> dict[str, Any]:
    """Format 3 may list a transform's sources, of which these classes show the first."""
    return {"source-id": data["source-ids"][0], **data} if "source-ids" in data else data


def bracketed(fields: Iterable[object]) -> str:
    lines = "".join(f"\n  {field}" for field in fields)
    return f"[{lines}\n]" if lines else "[]"


class PartitionSpec(Model):
    spec_id: int
    fields: tuple[PartitionField, ...]

    def __init__(
        self, *members: PartitionField, fields: Iterable[PartitionField] = (), spec_id: int = 0
    ) -> None:
        self._set(
            spec_id=spec_id, fields=tuple(map(PartitionField.model_validate, (*members, *fields)))
        )

    def is_unpartitioned(self) -> bool:
        return all(field.transform == VoidTransform() for field in self.fields)

    @property
    def last_assigned_field_id(self) -> int:
        return max((field.field_id for field in self.fields), default=PARTITION_FIELD_ID_START - 1)

    def fields_by_source_id(self, field_id: int) -> list[PartitionField]:
        return [field for field in self.fields if field.source_id == field_id]

    def compatible_with(self, other: "PartitionSpec") -> bool:
        """Whether the two differ only in their ids."""
        ours, theirs = (
            [(field.source_id, field.transform, field.name) for field in spec.fields]
            for spec in (self, other)
        )
        return ours == theirs

    def partition_type(self, schema: Schema) -> StructType:
        sources = ((field, schema.find_field(field.source_id)) for field in self.fields)
        return StructType(
            fields=(
                NestedField(
                    field.field_id,
                    field.name,
                    field.transform.result_type(source.field_type),
                    source.required,
                )
                for field, source in sources
            )
        )

    def __str__(self) -> str:
        return bracketed(self.fields)


UNPARTITIONED_PARTITION_SPEC = PartitionSpec()

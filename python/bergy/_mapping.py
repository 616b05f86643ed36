"""The classes of a name mapping. `bergy.table.name_mapping` has their public names."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

from bergy._model import Model
from bergy.types import NestedField, rebuilt


class MappedField(Model):
    """The names that a field has in files. One without an id is in no schema."""

    names: list[str]
    field_id: int | None
    fields: list["MappedField"]

    def __init__(
        self,
        field_id: int | None = None,
        names: Iterable[str] = (),
        fields: Iterable[Any] | None = None,
    ) -> None:
        self._set(names=list(names), field_id=field_id, fields=_fields(fields or ()))

    def model_dump(self) -> dict[str, Any]:
        return {key: item for key, item in self._members().items() if key != "fields" or item}

    def __str__(self) -> str:
        inner = " " + ", ".join(map(str, self.fields)) if self.fields else ""
        field_id = "?" if self.field_id is None else self.field_id
        return f"([{', '.join(self.names)}] -> {field_id}{inner})"


def _fields(given: Iterable[Any]) -> list[MappedField]:
    return [
        one if isinstance(one, MappedField) else MappedField.model_validate(one) for one in given
    ]


class NameMapping(Model):
    """A mapped field for each column."""

    root: list[MappedField]

    def __init__(self, root: Iterable[Any]) -> None:
        self._set(root=_fields(root))

    def __iter__(self) -> Iterator[MappedField]:
        return iter(self.root)

    def __len__(self) -> int:
        return len(self.root)

    def model_dump(self) -> list[Any]:
        return [field.model_dump() for field in self.root]

    @classmethod
    def model_validate(cls, data: Any) -> Self:
        return cls(data)

    def __str__(self) -> str:
        return "[" + "".join(f"\n  {field}" for field in self.root) + "\n]" if self.root else "[]"


def mapped(fields: Iterable[NestedField]) -> list[MappedField]:
    return [
        MappedField(field.field_id, [field.name], mapped(field.field_type.children()))
        for field in fields
    ]


def with_mapped_ids(fields: Iterable[NestedField], known: list[MappedField]) -> list[NestedField]:
    by_name = {name: one for one in known for name in one.names}
    result = []
    for field in fields:
        found = by_name.get(field.name)
        if found is None or found.field_id is None:
            raise ValueError(f"the name mapping has no id for '{field.name}'")
        inner = with_mapped_ids(field.field_type.children(), found.fields)
        result.append(rebuilt(field, found.field_id, inner))
    return result

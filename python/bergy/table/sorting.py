"""The order of the rows within a table's files."""

from collections.abc import Iterable
from enum import Enum
from typing import Any, Self

from bergy._model import Model, with_fields_first
from bergy.partitioning import bracketed, check_source, with_source_id
from bergy.schema import Schema
from bergy.transforms import IdentityTransform, Transform, parse_transform

__all__ = [
    "INITIAL_SORT_ORDER_ID",
    "NullOrder",
    "SortDirection",
    "SortField",
    "SortOrder",
    "UNSORTED_SORT_ORDER",
]

INITIAL_SORT_ORDER_ID = 1


class _Keyword(Enum):
    def __str__(self) -> str:
        return self.name.replace("_", " ")

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class SortDirection(_Keyword):
    """Ascending or descending."""

    ASC = "asc"
    DESC = "desc"


class NullOrder(_Keyword):
    """Where nulls are sorted to."""

    NULLS_FIRST = "nulls-first"
    NULLS_LAST = "nulls-last"


class SortField(Model):
    """A transform of the column `source_id`. By default, nulls count as the least values."""

    source_id: int
    transform: Transform[Any, Any]
    direction: SortDirection
    null_order: NullOrder

    def __init__(
        self,
        source_id: int,
        transform: Transform[Any, Any] | str | None = None,
        direction: SortDirection | str | None = None,
        null_order: NullOrder | str | None = None,
    ) -> None:
        direction = SortDirection(direction or "asc")
        usual = NullOrder.NULLS_FIRST if direction is SortDirection.ASC else NullOrder.NULLS_LAST
        self._set(source_id=source_id, transform=parse_transform(transform or "identity"))
        self._set(direction=direction, null_order=NullOrder(null_order or usual))

    @classmethod
    def model_validate(cls, data: Any) -> Self:
        return data if isinstance(data, cls) else super().model_validate(with_source_id(data))

    def __str__(self) -> str:
        plain = self.transform == IdentityTransform()
        source = self.source_id if plain else f"{self.transform}({self.source_id})"
        return f"{source} {self.direction} {self.null_order}"


class SortOrder(Model):
    """The fields that a file's rows are sorted by, the weightiest first."""

    order_id: int
    fields: tuple[SortField, ...]

    def __init__(
        self, *members: SortField, fields: Iterable[SortField] = (), order_id: int = 1
    ) -> None:
        self._set(
            order_id=order_id, fields=tuple(map(SortField.model_validate, (*members, *fields)))
        )

    @property
    def is_unsorted(self) -> bool:
        """Whether it has no fields."""
        return not self.fields

    def check_compatible(self, schema: Schema) -> None:
        """Raises ValidationError unless each field has a column that its transform takes."""
        for field in self.fields:
            check_source(field.transform, field.source_id, schema)

    def _arguments(self) -> list[str]:
        return with_fields_first(self)

    def __str__(self) -> str:
        return bracketed(self.fields)


UNSORTED_SORT_ORDER = SortOrder(order_id=0)

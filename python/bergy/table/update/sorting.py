"""Changing how the files written from now on are sorted."""

from typing import Any, Self

from bergy import _core
from bergy.table.sorting import NullOrder
from bergy.table.update import PendingUpdate, Target, metadata_of
from bergy.transforms import Transform, term

__all__ = ["UpdateSortOrder"]


class UpdateSortOrder(PendingUpdate):
    """Replaces the sort order. With no field, the table becomes unsorted."""

    def __init__(self, target: Target, case_sensitive: bool = True) -> None:
        super().__init__(target)
        self._case_sensitive = case_sensitive

    def _step(self, transaction: "_core.Handle") -> None:
        schema = metadata_of(transaction).schema()
        terms = []
        for column, transform, order in self._pending:
            source_id = schema.find_field(column, self._case_sensitive).field_id
            terms.append(f"{term(transform, schema.find_column_name(source_id) or column)} {order}")
        _core.set_sort_order(transaction, ", ".join(terms))

    def commit(self) -> None:
        self._target._apply(self._step)

    def asc(
        self,
        source_column_name: str,
        transform: Transform[Any, Any] | str = "identity",
        null_order: NullOrder = NullOrder.NULLS_LAST,
    ) -> Self:
        """Adds a field to sort by, from the least value."""
        return self._add((source_column_name, transform, f"asc {null_order}"))

    def desc(
        self,
        source_column_name: str,
        transform: Transform[Any, Any] | str = "identity",
        null_order: NullOrder = NullOrder.NULLS_LAST,
    ) -> Self:
        """Adds a field to sort by, from the greatest value."""
        return self._add((source_column_name, transform, f"desc {null_order}"))

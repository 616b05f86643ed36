"""Changing how the files written from now on are partitioned."""

from collections.abc import Iterable
from typing import Any, Self

from bergy import _core
from bergy.table.update import PendingUpdate, Target
from bergy.transforms import Transform, quoted, term

__all__ = ["UpdateSpec"]

# bergy_spec_action.
_ADD, _DROP, _RENAME = range(1, 4)


class UpdateSpec(PendingUpdate):
    """Gathers changes of the partition spec. Files that are there keep their partitions."""

    def __init__(self, target: Target, case_sensitive: bool = True) -> None:
        super().__init__(target)
        self._options = {"ignore_case": not case_sensitive}

    def _step(self, transaction: "_core.Handle") -> None:
        _core.update_spec(transaction, self._pending, self._options)

    def add_field(
        self,
        source_column_name: str,
        transform: Transform[Any, Any] | str,
        partition_field_name: str | None = None,
    ) -> Self:
        """Partitions by a transform of a column. The default name is such as `ts_day`."""
        return self._add((_ADD, term(transform, source_column_name), partition_field_name))

    def add_identity(self, source_column_name: str) -> Self:
        """Partitions by a column's own values."""
        return self.add_field(source_column_name, "identity")

    def add_cell(self, source_column_name: str, level: int, extent: Iterable[float] = ()) -> Self:
        """Partitions by a grid of 2^level by 2^level cells, which a new column holds."""
        arguments = [quoted(source_column_name), str(level), *(str(float(side)) for side in extent)]
        return self._add((_ADD, f"cell({', '.join(arguments)})", None))

    def remove_field(self, name: str) -> Self:
        """Stops partitioning by a field."""
        return self._add((_DROP, name, None))

    def rename_field(self, name: str, new_name: str) -> Self:
        """Gives a partition field another name."""
        return self._add((_RENAME, name, new_name))

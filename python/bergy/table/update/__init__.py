"""Changes that are gathered first and then applied as one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

from bergy import _core
from bergy._notebook import shown_as_table
from bergy.exceptions import UnsupportedError
from bergy.table.metadata import TableMetadata
from bergy.typedef import Properties, as_properties

__all__ = ["ChangeReport"]

T = TypeVar("T")


class Target(ABC):
    """What a change is made to: a table, which commits it, or a transaction, which adds a step."""

    @abstractmethod
    def _apply(self, step: Callable[..., T], *arguments: Any) -> T:
        """Calls `step` with the native transaction and `arguments`."""

    @abstractmethod
    def _base(self) -> TableMetadata:
        """The table that a step would start from now."""


def metadata_of(transaction: "_core.Handle") -> TableMetadata:
    """The table after the transaction's steps so far."""
    return TableMetadata(_core.transaction_table(transaction))


class _ChangeCounts(NamedTuple):
    snapshot_id: int | None
    rows_inserted: int
    rows_updated: int
    rows_deleted: int
    files_added: int
    files_removed: int
    bytes_added: int
    files_with_unmarked_shapes: int


@shown_as_table
class ChangeReport(_ChangeCounts):
    """What a write did. `snapshot_id` is None if it made no snapshot.

    `is_repeat`, which is no item of the tuple, says that it did nothing because its `once` key had
    been used. `snapshot_id` is then that of the first write, or None if that has expired.
    """

    is_repeat: bool = False

    @classmethod
    def _from_native(cls, native: tuple[int, ...]) -> Self:
        snapshot_id, *counts, is_repeat = native
        report = cls(None if snapshot_id == -1 else snapshot_id, *counts)
        report.is_repeat = bool(is_repeat)
        return report

    def __repr__(self) -> str:
        text = super().__repr__()
        return f"{text[:-1]}, is_repeat=True)" if self.is_repeat else text


def earlier_write(table: "_core.Handle", branch: str, once: str | None) -> ChangeReport | None:
    """The report of a repeat, if the table has the key."""
    if once is None:
        return None
    report = ChangeReport._from_native(_core.table_find_once(table, branch, once))
    return report if report.is_repeat else None


def change_options(
    snapshot_properties: Properties, branch: str | None, **rest: Any
) -> dict[str, Any]:
    if branch is None:
        raise UnsupportedError("a write needs a branch: to stage one, write to a new branch")
    return {"snapshot_properties": as_properties(snapshot_properties), "branch": branch, **rest}


class PendingUpdate(ABC):
    """Applied by `commit()`, or at the end of a `with` block that raises nothing."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._pending: list[Any] = []

    def _add(self, item: Any) -> Self:
        self._pending.append(item)
        return self

    @abstractmethod
    def _step(self, transaction: "_core.Handle") -> None:
        """Makes `_pending` part of the transaction."""

    def commit(self) -> None:
        """Applies the changes: on a table as one commit, and in a transaction as one step."""
        if self._pending:
            self._target._apply(self._step)
            self._pending = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if raised is None:
            self.commit()

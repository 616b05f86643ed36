"""Several changes as one commit."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from bergy import _core
from bergy.io import FileIO
from bergy.table.changes import Changes
from bergy.table.metadata import TableMetadata
from bergy.table.scan import DataScan
from bergy.table.update import T, metadata_of

if TYPE_CHECKING:
    from bergy.table import Table

__all__ = ["CreateTableTransaction", "Transaction"]


class Transaction(Changes):
    """Commits at the end of a `with` block, or, if that raises, removes the files that it wrote.

    Each step sees those before it. Only one thread at a time may use it.
    """

    def __init__(self, table: "Table") -> None:
        self._table = table
        self._handle: _core.Handle | None = None

    def _begin(self) -> "_core.Handle":
        if self._handle is None:
            self._handle = _core.transaction_begin(self._table.metadata._handle)
        return self._handle

    def _apply(self, step: Callable[..., T], *arguments: Any) -> T:
        return step(self._begin(), *arguments)

    def _storage(self) -> FileIO:
        return self._table.io

    @property
    def table_metadata(self) -> TableMetadata:
        """The table after the steps so far."""
        return metadata_of(self._begin())

    def scan(self, *arguments: Any, **options: Any) -> DataScan:
        """As `Table.scan`, of the rows after the steps so far."""
        return self._table._at(self.table_metadata).scan(*arguments, **options)

    def commit_transaction(self) -> "Table":
        """Commits, and brings the table up to date. Further steps begin another transaction.

        After a failure it takes no more steps, so that none lands without those before it.
        """
        if self._handle is None:
            return self._table
        return self._ended(_core.transaction_commit(self._handle))

    def _ended(self, result: "_core.Handle") -> "Table":
        self._table.metadata = TableMetadata(result)
        self._handle = None
        return self._table

    def abort(self) -> None:
        """Drops the steps so far, and removes the files that they wrote."""
        if self._handle is not None:
            _core.transaction_abort(self._handle)
            self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if raised is None:
            self.commit_transaction()
        else:
            self.abort()


class CreateTableTransaction(Transaction):
    """The table appears, with all that the steps put in it, at the commit."""

    def __init__(self, table: "Table", handle: "_core.Handle") -> None:
        super().__init__(table)
        self._handle = handle

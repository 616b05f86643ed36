"""Several changes as one commit."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, Unpack

from bergy import _core
from bergy.io import FileIO
from bergy.table.changes import Changes
from bergy.table.cleanup import CleanupReport, ExpireSnapshots
from bergy.table.compaction import RewriteReport
from bergy.table.maintenance import CompactionOptions, compaction_arguments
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

    was_repeat: bool = False
    """The commit did nothing, since another writer had meanwhile used all its `once` keys."""

    def __init__(self, table: "Table", *, no_retries: bool = False) -> None:
        self._table = table
        self._no_retries = no_retries
        self._handle: _core.Handle | None = None
        # Once a step has expired snapshots: whether their files are kept, and how to delete them.
        self._cleanup: tuple[bool, _core._CleanupOptions] | None = None

    def _begin(self) -> "_core.Handle":
        if self._handle is None:
            self._handle = _core.transaction_begin(self._table.metadata._handle, self._no_retries)
        return self._handle

    def _apply(self, step: Callable[..., T], *arguments: Any) -> T:
        return step(self._begin(), *arguments)

    def _base(self) -> TableMetadata:
        return self.table_metadata

    def _storage(self) -> FileIO:
        return self._table.io

    @property
    def table_metadata(self) -> TableMetadata:
        """The table after the steps so far."""
        return metadata_of(self._begin())

    def scan(self, *arguments: Any, **options: Any) -> DataScan:
        """As `Table.scan`, of the rows after the steps so far."""
        return self._table._at(self.table_metadata).scan(*arguments, **options)

    def compact(self, **options: Unpack[CompactionOptions]) -> RewriteReport:
        """As `table.maintenance.compact`, of the files after the steps so far."""
        report = self._apply(_core.transaction_compact, compaction_arguments(options))
        return RewriteReport._from_native(report)

    def rewrite_deletes(self, *, branch: str | None = None) -> RewriteReport:
        """As `table.maintenance.rewrite_deletes`, of the files after the steps so far."""
        return RewriteReport._from_native(self._apply(_core.transaction_rewrite_deletes, branch))

    def rewrite_manifests(
        self, *, branch: str | None = None, target_bytes: int | None = None
    ) -> RewriteReport:
        """As `table.maintenance.rewrite_manifests`, after the steps so far."""
        report = self._apply(_core.transaction_rewrite_manifests, branch, target_bytes)
        return RewriteReport._from_native(report)

    def expire_snapshots(self) -> ExpireSnapshots:
        """Its `commit()` adds the step. Files are deleted after the transaction's commit."""
        return _ExpiryStep(self)

    def commit_transaction(self) -> "Table":
        """Commits, and brings the table up to date. Further steps begin another transaction.

        After a failure it takes no more steps, so that none lands without those before it.
        """
        if (handle := self._handle) is not None:
            commit_all([self], lambda: _core.transaction_commit(handle))
        return self._table

    def _show_if_landed(self) -> bool:
        """If the commit has landed, brings the table up to date. It may be cut short and rerun."""
        handle = self._handle
        if handle is None or (table := _core.transaction_landed(handle)) is None:
            return False
        self._table.metadata = TableMetadata(table)
        self.was_repeat = _core.transaction_was_repeat(handle)
        self._handle = self._cleanup = None
        return True

    def abort(self) -> None:
        """Drops the steps so far, and removes the files that they wrote."""
        if self._handle is not None:
            _core.transaction_abort(self._handle)
            self._handle = self._cleanup = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if raised is None:
            self.commit_transaction()
        else:
            self.abort()


class _ExpiryStep(ExpireSnapshots):
    def __init__(self, transaction: Transaction) -> None:
        super().__init__(transaction._table)
        self._transaction = transaction

    def _expire(self, policy: "_core._Expiry", arguments: "_core._CleanupOptions") -> CleanupReport:
        transaction, cleanup = self._transaction, (self._keeps_files, arguments)
        is_dry_run, *_ = arguments
        if is_dry_run:
            raise ValueError("a step has no dry run: use table.maintenance.expire_snapshots()")
        # One deletion follows the commit, and it cannot tell which step freed a file.
        if transaction._cleanup not in (None, cleanup):
            raise ValueError("the expiries of one transaction must agree on how to treat files")
        snapshots, refs = transaction._apply(_core.transaction_expire_snapshots, policy)
        if snapshots > 0:
            transaction._cleanup = cleanup
        return CleanupReport([], 0, 0, snapshots, refs)


def commit_all(transactions: list[Transaction], commit: Callable[[], None]) -> None:
    """Calls `commit`, brings the tables up to date, and deletes what their expiries have freed.

    A signal's handler may raise at any moment, and most likely just as the commit returns. The
    tables then show the commit all the same.
    """
    deletions = [
        (each._begin(), each._cleanup[1])
        for each in transactions
        if each._cleanup is not None and not each._cleanup[0]
    ]
    try:
        commit()
        for transaction in transactions:
            transaction._show_if_landed()
    except BaseException as interrupt:
        if sum(transaction._show_if_landed() for transaction in transactions):
            interrupt.add_note("bergy: the commit had already landed, so do not repeat it")
        raise
    for handle, arguments in deletions:
        try:
            _core.transaction_delete_expired_files(handle, arguments)
        # To raise would invite the caller to repeat a commit that has landed.
        except Exception as failure:
            message = f"the commit succeeded, but expired files remain as orphans: {failure}"
            warnings.warn(message, stacklevel=3)


class CreateTableTransaction(Transaction):
    """The table appears, with all that the steps put in it, at the commit."""

    def __init__(self, table: "Table", handle: "_core.Handle") -> None:
        super().__init__(table)
        self._handle = handle

"""Tables. Their metadata is in `describe`, their changes in `changes`, and reading in `scan`."""

import os
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from bergy import _arrow, _core
from bergy._notebook import shown_as_table
from bergy.exceptions import BergyError, CommitFailedException, NoSuchTableError
from bergy.expressions import ALWAYS_TRUE, Filter
from bergy.io import FileIO
from bergy.manifest import DataFile, WrittenFiles, files_of
from bergy.table.changes import Changes, UpsertResult, truncates
from bergy.table.inspect import InspectTable
from bergy.table.landing import adopt
from bergy.table.maintenance import MaintenanceTable
from bergy.table.metadata import TableMetadata
from bergy.table.properties import TableProperties
from bergy.table.refs import MAIN_BRANCH
from bergy.table.scan import DataScan, IncrementalAppendScan, Layout
from bergy.table.statistics import Analyzed
from bergy.table.task import FileScanTask
from bergy.table.transaction import CreateTableTransaction, Transaction
from bergy.table.update import ChangeReport, T, change_options, earlier_write
from bergy.table.writer import SharedWriter, Ticket, milliseconds
from bergy.typedef import EMPTY_DICT, Identifier, Location, Properties

if TYPE_CHECKING:
    import polars

    from bergy.catalog import Catalog

__all__ = [
    "ALWAYS_TRUE",
    "ChangeReport",
    "CopyReport",
    "CreateTableTransaction",
    "DataScan",
    "FileScanTask",
    "IncrementalAppendScan",
    "SharedWriter",
    "StaticTable",
    "Table",
    "TableProperties",
    "Ticket",
    "Transaction",
    "UpsertResult",
]


# Unless the table sets `commit.retry.num-retries`. It is what the command allows.
_RESTARTS = 20


class Table(Analyzed, Changes):
    """Shows the table as it was loaded, or as its own last commit or `refresh()` left it."""

    # Since it was loaded or refreshed. The input of a write may then derive from its rows.
    _was_read = False

    def __init__(self, handle: "_core.Handle", catalog: "Catalog | None") -> None:
        self.metadata = TableMetadata(handle)
        self.catalog = catalog

    def _base(self) -> TableMetadata:
        return self.metadata

    def _storage(self) -> FileIO:
        return self.io

    def _at(self, metadata: TableMetadata) -> Self:
        """A copy, which this one's later commits do not move."""
        self._was_read = True
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), metadata=metadata)
        return copy

    @property
    def metadata_location(self) -> str:
        # Other engines read the rows by way of it.
        self._was_read = True
        return super().metadata_location

    def _latest(self) -> TableMetadata:
        return TableMetadata(_core.table_refresh(self.metadata._handle))

    def refresh(self) -> Self:
        """Moves this object to the table as it is now."""
        self.metadata, self._was_read = self._latest(), False
        return self

    def copy_to(
        self,
        catalog: "Catalog",
        identifier: str | Identifier,
        *,
        location: Location | None = None,
        ref: str | None = None,
        dry_run: bool = False,
    ) -> "CopyReport":
        """Copies the table as this object has it, or with `ref` one state of it.

        Called again, it goes on where it stopped, or sends what is new. See docs/copying.md.
        """
        handle, counts = _core.table_copy(
            self.metadata._handle,
            catalog._handle,
            catalog.identifier_to_tuple(identifier),
            None if location is None else os.fspath(location),
            ref,
            dry_run,
        )
        return CopyReport(None if handle is None else Table(handle, catalog), *counts)

    def relocate(self) -> Self:
        """Makes the paths in a copied or moved table its own, as its first write would."""
        adopt(self, lambda: (_core.table_relocate(self.metadata._handle), None))
        return self

    def transaction(self, *, no_retries: bool = False) -> Transaction:
        """With `no_retries`, the commit is sent once, and fails if it loses a race."""
        return Transaction(self, no_retries=no_retries)

    def writer(
        self,
        *,
        commit_every: float | timedelta | None = None,
        commit_rows: int | None = None,
        commit_bytes: int | None = None,
        max_pending_bytes: int | None = None,
        branch: str = MAIN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
        truncate_timestamps: bool = False,
    ) -> SharedWriter:
        """Opens a writer that commits the rows of many threads together.

        By default it commits at once when it is idle, and gathers what comes during a commit. Rows
        wait for others for `commit_every` seconds, or until one of the two sizes is reached.
        """
        options = change_options(
            snapshot_properties, branch, truncate_timestamps=truncates(truncate_timestamps)
        )
        every_ms = milliseconds("commit_every", commit_every)
        # The library takes 0 for its default, with which a size would make rows wait.
        sizes = (None, None) if every_ms == 0 else (commit_rows, commit_bytes)
        limits = every_ms, *sizes, max_pending_bytes
        return SharedWriter(self, _core.writer_open(self.metadata._handle, *limits, options))

    def _apply(self, step: Callable[..., T], *arguments: Any) -> T:
        with self.transaction() as transaction:
            return transaction._apply(step, *arguments)

    def _apply_write(
        self,
        run: Callable[["_core.Handle"], tuple[int, ...]],
        branch: str,
        once: str | None,
        may_restart: bool,
    ) -> ChangeReport:
        """Commits one write. After a conflict it may start again, on the latest table.

        It never does once this object has been read from: the input may have been computed from
        rows that the other writer has changed, and that change would be lost.
        """
        start = self.metadata
        may_restart = may_restart and not self._was_read
        if once is not None and (repeat := self._find_repeat(branch, once)):
            return repeat
        restarts = count()
        while True:
            try:
                return self._commit_write(start, run, branch, once)
            except CommitFailedException:
                if once is not None and (repeat := self._find_repeat(branch, once)):
                    return repeat
                if not may_restart or not _core.table_wait_to_restart(
                    start._handle, _RESTARTS, next(restarts)
                ):
                    raise
            start = self._latest()

    def _find_repeat(self, branch: str, once: str) -> ChangeReport | None:
        """If the latest table has the key, moves this object to it, as a commit would."""
        if self.catalog is None:
            return None
        latest = self._latest()
        if repeat := earlier_write(latest._handle, branch, once):
            self.metadata = latest
        return repeat

    def _commit_write(
        self,
        start: TableMetadata,
        run: Callable[["_core.Handle"], tuple[int, ...]],
        branch: str,
        once: str | None,
    ) -> ChangeReport:
        with self.transaction() as transaction:
            transaction._handle = _core.transaction_begin(start._handle, False)
            report = ChangeReport._from_native(transaction._apply(run))
        if transaction.was_repeat:
            return earlier_write(self.metadata._handle, branch, once) or report
        return report

    @property
    def inspect(self) -> InspectTable:
        """The metadata tables, such as `inspect.files()`."""
        return InspectTable(self)

    @property
    def maintenance(self) -> MaintenanceTable:
        """Compaction, expiry, the removal of orphans, and checks."""
        return MaintenanceTable(self)

    def scan(
        self,
        row_filter: Filter = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        case_sensitive: bool = True,
        snapshot_id: int | str | None = None,
        options: Properties = EMPTY_DICT,
        limit: int | None = None,
        *,
        ref: str | None = None,
        as_of: datetime | int | None = None,
        batch_rows: int | None = None,
        layout: Layout = "default",
        pruning: bool = True,
    ) -> DataScan:
        """Chooses rows, and reads none yet.

        Give at most one of `snapshot_id`, `ref` and `as_of`, which is a time or milliseconds.
        A branch or tag as `snapshot_id` stands for the snapshot that it is at.
        The `layout` "large" gives strings and lists 64-bit offsets, and "views" gives strings and
        binaries as Arrow's views. Without `pruning`, every row is tested and no statistic is
        trusted.
        """
        return DataScan(
            self._at(self.metadata),
            row_filter=row_filter,
            selected_fields=selected_fields,
            case_sensitive=case_sensitive,
            snapshot_id=snapshot_id,
            options=dict(options),
            limit=limit,
            ref=ref,
            as_of=as_of,
            batch_rows=batch_rows,
            layout=layout,
            pruning=pruning,
        )

    def incremental_append_scan(
        self,
        *,
        from_snapshot_id_exclusive: int | str | None = None,
        to_snapshot_id_inclusive: int | str | None = None,
        **choice: Any,
    ) -> IncrementalAppendScan:
        """The rows that appends added, by default from the start. The rest is as for `scan`."""
        scan = self.scan(snapshot_id=to_snapshot_id_inclusive, **choice)
        return IncrementalAppendScan(**vars(scan)).from_snapshot_id_exclusive(
            from_snapshot_id_exclusive
        )

    def to_polars(self) -> "polars.LazyFrame":
        """A `polars.LazyFrame`."""
        frame: polars.LazyFrame = self.scan().to_lazy_polars()
        return frame

    def write_data_files(self, df: Any, *, truncate_timestamps: bool = False) -> list[DataFile]:
        """Writes the table's files and commits nothing; see `update_snapshot`."""
        table = self.metadata._handle
        options = {"truncate_timestamps": truncates(truncate_timestamps)}
        return files_of(
            WrittenFiles(_core.data_files_write(table, _arrow.rows(df), options), table)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy shows the same version. The pickle holds the secrets that reach it."""
        if self.metadata_location is None:
            raise TypeError("a transaction's view of a table cannot be pickled: commit it first")
        if self.catalog is None:
            return StaticTable._open, (self.metadata_location, self.io)
        # Commits may prune the metadata file before the pickle is read.
        saved = zlib.compress(_core.table_metadata_json(self.metadata._handle).encode(), level=1)
        return _load_version, (self.catalog, self.name(), self.metadata_location, saved)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return False
        return (self.name(), self.metadata_location) == (other.name(), other.metadata_location)


@shown_as_table
class CopyReport(NamedTuple):
    """As `bergy_copy_report`. After a dry run there is no `table`."""

    table: Table | None
    snapshots: int
    files_sent: int
    bytes_sent: int
    files_present: int
    was_current: bool


def _load_version(
    catalog: "Catalog", name: Identifier, metadata_location: str, saved: bytes | None = None
) -> Table:
    json = zlib.decompress(saved).decode() if saved else None
    latest = catalog.load_table(name).metadata._handle
    table = Table(_core.table_at_version(latest, metadata_location, json), catalog)
    # The object that was pickled may have been read from.
    table._was_read = True
    return table


def _open_folder(folder: str, io: FileIO) -> "_core.Handle":
    """Opens a table's folder at the version that the default catalog has, if it has the table.

    The folder's newest version may be that of a commit which never landed.
    """
    try:
        catalog = _core.catalog_open(None, {}, None, None, False)
        return _core.open_folder(catalog, folder, io._handle)
    except NoSuchTableError:
        doubt = "the default catalog does not have the table"
    except BergyError as error:
        doubt = f"the default catalog could not be asked ({error})"
    handle = _core.table_open(io._handle, folder)
    newest = Table(handle, None).metadata_location or ""
    # A Hadoop table's folder is its catalog.
    if not re.search(r"/v\d+\.[^/]*$", newest):
        warnings.warn(f"reading {newest}, the folder's newest version: {doubt}", stacklevel=3)
    return handle


class StaticTable(Table):
    """A read-only table without a catalog."""

    _folder: str | None = None

    @classmethod
    def from_metadata(
        cls,
        metadata_location: Location,
        properties: Properties = EMPTY_DICT,
        *,
        relocate: Mapping[str, Location] = EMPTY_DICT,
    ) -> Self:
        """Opens a metadata file or a table's folder. See FileIO for the other arguments.

        Of a folder, it takes the version that the default catalog has, or else warns of its choice.
        """
        location, io = os.fspath(metadata_location), FileIO(properties, relocate)
        if location.endswith((".json", ".json.gz")):
            return cls._open(location, io)
        table = cls(_open_folder(location, io), None)
        table.io, table._folder = io, location
        return table

    def refresh(self) -> Self:
        if self._folder is None:
            return super().refresh()
        latest = TableMetadata(_open_folder(self._folder, self.io))
        if latest.table_uuid != self.metadata.table_uuid:
            raise NoSuchTableError(f"{self._folder} now holds another table")
        self.metadata = latest
        return self

    @classmethod
    def _open(cls, location: str, io: FileIO) -> Self:
        table = cls(_core.table_open(io._handle, location), None)
        table.io = io
        return table

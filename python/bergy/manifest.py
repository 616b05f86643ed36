"""The records that a table keeps of its files."""

from enum import IntEnum, StrEnum
from functools import cached_property, lru_cache
from threading import Lock
from typing import Any, NamedTuple, Protocol, Self

from bergy import _core
from bergy._stored import from_native
from bergy.io import FileIO
from bergy.typedef import Record

__all__ = [
    "DataFile",
    "DataFileContent",
    "FileFormat",
    "ManifestContent",
    "ManifestEntry",
    "ManifestEntryStatus",
    "ManifestFile",
]

_SIZES, _VALUES, _NULLS, _NANS, _LOWER, _UPPER = range(1, 7)
_PARENT = 2  # Among the parts of a snapshot.


class DataFileContent(IntEnum):
    """What a file holds."""

    DATA = 0
    POSITION_DELETES = 1
    EQUALITY_DELETES = 2


class ManifestContent(IntEnum):
    """Which files a manifest lists."""

    DATA = 0
    DELETES = 1


class ManifestEntryStatus(IntEnum):
    """A deleted entry is only a record of history: its file is not in the snapshot."""

    EXISTING = 0
    ADDED = 1
    DELETED = 2


class FileFormat(StrEnum):
    """The format of a data file or a delete file."""

    AVRO = "AVRO"
    PARQUET = "PARQUET"
    ORC = "ORC"
    PUFFIN = "PUFFIN"


class FileOwner(Protocol):
    """What lends records, and pickles for them."""

    _table: "_core.Handle"

    def _handles(self) -> list["_core.Handle"]: ...


def _known(number: int) -> int | None:
    return None if number == -1 else number


class DataFile:
    """A data file or a delete file.

    Its metrics are by field id, and None where nothing is recorded. A scan does not keep metrics,
    so the first look at those of its files reads the snapshot's manifests again.
    """

    file_path: str
    content: DataFileContent
    file_format: FileFormat
    record_count: int
    file_size_in_bytes: int
    spec_id: int
    sequence_number: int

    def __init__(self, handle: "_core.Handle", owner: FileOwner, position: int) -> None:
        self._handle = handle
        self._owner = owner
        self._position = position
        self.file_path, content, file_format, *numbers = _core.data_file_describe(handle)
        self.record_count, self.file_size_in_bytes, self.spec_id, self.sequence_number = numbers
        self.content = DataFileContent(content)
        self.file_format = FileFormat(file_format.upper())

    @property
    def partition_path(self) -> str:
        """Such as `ts_day=2024-01-31/region=eu`."""
        return _core.data_file_partition_text(self._handle, self._owner._table)

    @property
    def partition(self) -> Record:
        """A value for each field of the spec `spec_id`, as its transform gives it."""
        values = _core.data_file_partition(self._handle, self._owner._table)
        return Record(*map(from_native, values))

    @cached_property
    def _whole(self) -> "_core.Handle":
        """The record with its metrics."""
        snapshot = getattr(self._owner, "_snapshot", None)
        if snapshot is None:
            return self._handle
        return _records_of(*snapshot()).find(self.file_path) or self._handle

    def _metric(self, which: int) -> dict[int, Any] | None:
        columns = _core.data_file_metrics(self._whole)
        return {one[0]: one[which] for one in columns if one[which] not in (-1, None)} or None

    @property
    def column_sizes(self) -> dict[int, int] | None:
        """The bytes that each column takes in the file."""
        return self._metric(_SIZES)

    @property
    def value_counts(self) -> dict[int, int] | None:
        """Each column's values, with the nulls and the NaNs."""
        return self._metric(_VALUES)

    @property
    def null_value_counts(self) -> dict[int, int] | None:
        """Each column's nulls."""
        return self._metric(_NULLS)

    @property
    def nan_value_counts(self) -> dict[int, int] | None:
        """The NaNs of each column of floats or doubles."""
        return self._metric(_NANS)

    @property
    def lower_bounds(self) -> dict[int, bytes] | None:
        """In the table spec's binary form. `Table.inspect.files()` has them as values."""
        return self._metric(_LOWER)

    @property
    def upper_bounds(self) -> dict[int, bytes] | None:
        """As `lower_bounds`."""
        return self._metric(_UPPER)

    @property
    def split_offsets(self) -> list[int] | None:
        """Where the file's row groups start."""
        return _core.data_file_details(self._handle)[0] or None

    @property
    def equality_ids(self) -> list[int] | None:
        """The ids of the columns that equality deletes compare."""
        return _core.data_file_details(self._handle)[1] or None

    @property
    def sort_order_id(self) -> int | None:
        """The order that the file's rows are in."""
        return _known(_core.data_file_details(self._handle)[2])

    @property
    def first_row_id(self) -> int | None:
        """The `_row_id` of the file's first row, from format 3."""
        return _known(_core.data_file_details(self._handle)[3])

    def __reduce__(self) -> tuple[Any, ...]:
        return _file_at, (self._owner, self._position)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DataFile) and self.file_path == other.file_path

    def __hash__(self) -> int:
        return hash(self.file_path)

    def __repr__(self) -> str:
        return f"DataFile({self.file_path!r}, record_count={self.record_count})"


def files_of(owner: FileOwner) -> list[DataFile]:
    return [DataFile(handle, owner, position) for position, handle in enumerate(owner._handles())]


def _file_at(owner: FileOwner, position: int) -> DataFile:
    return DataFile(owner._handles()[position], owner, position)


class WrittenFiles:
    """The records of one write, which is in no snapshot yet."""

    def __init__(self, handle: "_core.Handle", table: "_core.Handle") -> None:
        self._handle = handle
        self._table = table
        self._records = _core.data_files_list(handle)

    def _handles(self) -> list["_core.Handle"]:
        return self._records

    @classmethod
    def _load(cls, files: str, table: str) -> Self:
        layout = _core.table_import(table, None)
        return cls(_core.data_files_import(files, layout), layout)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._load, (_core.data_files_export(self._handle), _core.table_export(self._table))


class ManifestEntry(NamedTuple):
    """`snapshot_id` is the snapshot that added the file, or else deleted it."""

    status: ManifestEntryStatus
    snapshot_id: int
    sequence_number: int | None
    file_sequence_number: int | None
    data_file: DataFile


class ManifestFile:
    """One manifest, as a snapshot's list records it. A count that an old list lacks is None."""

    manifest_path: str
    manifest_length: int
    partition_spec_id: int
    content: ManifestContent
    sequence_number: int
    min_sequence_number: int
    added_snapshot_id: int
    added_files_count: int | None
    existing_files_count: int | None
    deleted_files_count: int | None
    added_rows_count: int | None
    existing_rows_count: int | None
    deleted_rows_count: int | None

    def __init__(
        self, handle: "_core.Handle", table: "_core.Handle", index: int, parts: "_core._Parts"
    ) -> None:
        self._handle = handle
        self._table = table
        self._index = index
        vars(self).update(zip(ManifestFile.__annotations__, map(_known, parts), strict=True))
        self.content = ManifestContent(self.content)

    def has_added_files(self) -> bool:
        """Whether it may have entries of the status `ADDED`."""
        return self.added_files_count != 0

    def has_existing_files(self) -> bool:
        """Whether it may have entries of the status `EXISTING`."""
        return self.existing_files_count != 0

    def fetch_manifest_entry(
        self, io: FileIO | None = None, discard_deleted: bool = True
    ) -> list[ManifestEntry]:
        """Reads its entries. It needs no `io`, and uses its table's storage."""
        entries = []
        for status, snapshot_id, number, handle in _core.manifests_read(self._handle, self._index):
            if status != ManifestEntryStatus.DELETED or not discard_deleted:
                file = DataFile(handle, _Listed(self._table, handle), 0)
                numbers = _known(file.sequence_number), _known(number)
                entries.append(
                    ManifestEntry(ManifestEntryStatus(status), snapshot_id, *numbers, file)
                )
        return entries

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ManifestFile) and self.manifest_path == other.manifest_path

    def __hash__(self) -> int:
        return hash(self.manifest_path)

    def __repr__(self) -> str:
        return f"ManifestFile({self.manifest_path!r})"


class _Listed:
    """The owner of a file that a manifest has listed."""

    def __init__(self, table: "_core.Handle", file: "_core.Handle") -> None:
        self._table = table
        self._file = file

    def _handles(self) -> list["_core.Handle"]:
        return [self._file]

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a manifest's entry cannot be pickled: take the file from `plan_files()`")


def manifests_of(table: "_core.Handle", snapshot_id: int) -> list[ManifestFile]:
    handle, manifests = _core.table_manifests(table, snapshot_id)
    return [ManifestFile(handle, table, index, parts) for index, parts in enumerate(manifests)]


class _Records:
    """A snapshot's files with their metrics, read only as far as they are asked for.

    Its ancestors' follow, since an incremental scan has files that were removed later.
    """

    def __init__(self, table: "_core.Handle", snapshot_id: int) -> None:
        self._table = table
        self._next_snapshot_id: int | None = snapshot_id
        self._unread: list[ManifestFile] = []
        self._listed: set[ManifestFile] = set()
        self._files: dict[str, _core.Handle] = {}
        self._lock = Lock()

    def find(self, path: str) -> "_core.Handle | None":
        with self._lock:
            while path not in self._files and (self._unread or self._list_more()):
                for entry in self._unread[-1].fetch_manifest_entry():
                    self._files.setdefault(entry.data_file.file_path, entry.data_file._handle)
                self._unread.pop()
            return self._files.get(path)

    def _list_more(self) -> bool:
        """A pickled task of a transaction's view has no snapshots to read."""
        while not self._unread and self._next_snapshot_id is not None:
            snapshot = _core.table_find_snapshot(self._table, self._next_snapshot_id)
            if snapshot is None:
                return False
            listed = manifests_of(self._table, self._next_snapshot_id)
            self._unread = [one for one in reversed(listed) if one not in self._listed]
            self._listed.update(listed)
            self._next_snapshot_id = snapshot[_PARENT]
        return bool(self._unread)


# A loop over the files of a plan, or of a few, asks for the same snapshots each time.
_records_of = lru_cache(maxsize=4)(_Records)

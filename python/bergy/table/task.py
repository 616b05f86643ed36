"""The pieces of a scan, which other threads and processes can read."""

from functools import lru_cache
from typing import Any, Self

from bergy import _core
from bergy._rows import RowSource
from bergy.io import FileIO
from bergy.manifest import DataFile, files_of

__all__ = ["FileScanTask"]

_Items = tuple[tuple[str, str], ...]


# The tasks of a plan then share one reading of its manifests.
@lru_cache(maxsize=1)
def _table_at(location: str, properties: _Items, relocate: _Items) -> "_core.Handle":
    return _core.table_open(_core.io_new(dict(properties), dict(relocate)), location)


class FileScanTask(RowSource):
    """A data file, or a part of one. Reading it applies the scan's columns, filter and deletes.

    Its pickle holds no secret, and needs no catalog.
    """

    # Of one that was pickled: the metadata file and the snapshot that it was planned from.
    _planned_from: tuple[str, int] | None = None

    def __init__(self, plan: "_core.Handle", index: int, table: "_core.Handle", io: FileIO) -> None:
        self._plan = plan
        self._index = index
        self._table = table
        self._io = io

    def _snapshot(self) -> tuple["_core.Handle", int]:
        """The table and the snapshot whose manifests have the files' metrics."""
        if self._planned_from is None:
            return self._table, _core.plan_snapshot_id(self._plan)
        location, snapshot_id = self._planned_from
        settings = tuple(self._io.properties.items()), tuple(self._io.relocate.items())
        return _table_at(location, *settings), snapshot_id

    def _handles(self) -> list["_core.Handle"]:
        return _core.plan_task_files(self._plan, self._index)

    @property
    def file(self) -> DataFile:
        """The data file."""
        return DataFile(self._handles()[0], self, 0)

    @property
    def delete_files(self) -> set[DataFile]:
        """The delete files that may apply to the file's rows."""
        return set(files_of(self)[1:])

    @property
    def length(self) -> int:
        """The bytes of the file that it covers."""
        return _core.plan_task_bytes(self._plan, self._index)

    def _stream(self) -> object:
        return _core.plan_read(self._plan, [self._index])

    @classmethod
    def _load(cls, plan: str, table: str, io: FileIO) -> Self:
        return cls(
            _core.plan_import(plan, io._handle), 0, _core.table_import(table, io._handle), io
        )

    def __reduce__(self) -> tuple[Any, ...]:
        texts = _core.plan_export(self._plan, [self._index]), _core.table_export(self._table)
        location = _core.table_describe(self._table)["_file"]
        source = self._planned_from or (location and (location, _core.plan_snapshot_id(self._plan)))
        return self._load, (*texts, self._io.without_secrets()), {"_planned_from": source or None}

    def __repr__(self) -> str:
        return f"FileScanTask({self.file!r}, delete_files={self.delete_files or '{}'})"

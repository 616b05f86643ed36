"""The pieces of a scan, which other threads and processes can read."""

from typing import Any, Self

from bergy import _core
from bergy._rows import RowSource
from bergy.io import FileIO
from bergy.manifest import DataFile, files_of

__all__ = ["FileScanTask"]


class FileScanTask(RowSource):
    """A data file, or a part of one. Reading it applies the scan's columns, filter and deletes.

    Its pickle holds no secret, and needs no catalog.
    """

    def __init__(self, plan: "_core.Handle", index: int, table: "_core.Handle", io: FileIO) -> None:
        self._plan = plan
        self._index = index
        self._table = table
        self._io = io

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
        return self._load, (*texts, self._io.without_secrets())

    def __repr__(self) -> str:
        return f"FileScanTask({self.file!r}, delete_files={self.delete_files or '{}'})"

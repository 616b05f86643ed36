"""A table's storage, as another process is to reach it."""

import time
import uuid
import warnings
from functools import lru_cache
from typing import Any

from bergy import _core
from bergy.exceptions import UnsupportedError
from bergy.io import FileIO
from bergy.typedef import EMPTY_DICT, Properties

_GRANTS_KEPT = 16
# The tasks of one job share a grant, and a frame that is computed later gets a new one.
_REUSE_SECONDS = 60

_Items = tuple[tuple[str, str], ...]


class _Received(FileIO):
    """On a worker. A scheduler may pickle it again, to pass it on."""

    def __init__(self, grant: str, properties: _Items, relocate: _Items) -> None:
        self._open(dict(properties), dict(relocate))
        self._handle = _core.io_import_grant(grant, self._handle)
        self._arguments = grant, properties, relocate

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, self._arguments


@lru_cache(_GRANTS_KEPT)
def _receive(grant: str, properties: _Items, relocate: _Items) -> FileIO:
    """A process's tasks share connections, and the credentials that one of them has renewed."""
    return _Received(grant, properties, relocate)


class _Granted(FileIO):
    """In this process, the table's own storage. Its pickle holds only what the catalog grants."""

    def __init__(self, io: FileIO, plain: FileIO, grant: str) -> None:
        self._handle, self.properties, self.relocate = io._handle, plain.properties, plain.relocate
        self._grant, self._granted_at = grant, time.time()
        self._name = uuid.uuid4().hex

    def __dask_tokenize__(self) -> str:
        """Dask would otherwise name its tasks by the pickle, which changes."""
        return self._name

    def __reduce__(self) -> tuple[Any, ...]:
        if time.time() - self._granted_at >= _REUSE_SECONDS:
            self._grant = _core.io_export_grant(self._handle) or self._grant
            self._granted_at = time.time()
        return _receive, (self._grant, tuple(self.properties.items()), tuple(self.relocate.items()))


def for_workers(io: FileIO, storage_options: Properties = EMPTY_DICT) -> FileIO:
    """Its only secrets are those of `storage_options`, or else of a catalog's grant."""
    plain = io.without_secrets(storage_options)
    try:
        grant = None if storage_options else _core.io_export_grant(io._handle)
    except UnsupportedError as error:
        warnings.warn(f"workers need credentials of their own, since {error}", stacklevel=4)
        return plain
    return plain if grant is None else _Granted(io, plain, grant)

"""A table's storage, as another process is to reach it."""

import warnings
from functools import cached_property, lru_cache
from typing import Any

from bergy import _core
from bergy.exceptions import BergyError
from bergy.io import FileIO
from bergy.typedef import EMPTY_DICT, Identifier, Properties

_TABLES_KEPT = 16


@lru_cache(_TABLES_KEPT)
def _granted(settings: tuple[tuple[str, str], ...], name: Identifier) -> "_core.Handle":
    """A process asks once for all its tasks. The handle renews its own credentials."""
    catalog = _core.catalog_open("worker", dict(settings), None, None, True)
    return _core.table_io(_core.load_table(catalog, name))[0]


class GrantedIO(FileIO):
    """Asks the catalog for the table's credentials or signing, where it is first used.

    That is not where it is unpickled, which a scheduler does too.
    """

    def __init__(self, own: FileIO, settings: dict[str, str], name: Identifier) -> None:
        self.properties, self.relocate = own.properties, own.relocate
        self._own, self._settings, self._name = own, settings, name

    @cached_property
    def _handle(self) -> "_core.Handle":  # type: ignore[override]
        try:
            return _granted(tuple(sorted(self._settings.items())), self._name)
        except BergyError as error:
            # The table may be only staged, or the catalog out of this machine's reach.
            warnings.warn(f"a worker goes on with its own credentials: {error}", stacklevel=2)
            return self._own._handle

    def __reduce__(self) -> tuple[Any, ...]:
        return GrantedIO, (self._own, self._settings, self._name)


def for_workers(io: FileIO, storage_options: Properties = EMPTY_DICT) -> FileIO:
    """It has no secret but those of `storage_options`, unless there are none and a catalog grants
    the access. Then it has that catalog's settings, by which a worker asks for its own."""
    own = io.without_secrets(storage_options)
    grantor = None if storage_options else _core.io_grantor(io._handle)
    return own if grantor is None else GrantedIO(own, *grantor)

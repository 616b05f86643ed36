"""`table.writer()`, which commits the rows of many threads together. See docs/streaming.md."""

import math
import os
import time
import weakref
from collections.abc import Callable
from datetime import timedelta
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

from bergy import _arrow, _core
from bergy.table.landing import catch_up, follow
from bergy.table.update import ChangeReport

if TYPE_CHECKING:
    from bergy.table import Table

__all__ = ["SharedWriter", "Ticket"]

# A wait returns to Python this often, so that signals are handled.
_SLICE_MS = 100


def _seconds(name: str, span: object) -> float:
    if isinstance(span, timedelta):
        return span.total_seconds()
    if isinstance(span, bool) or not isinstance(span, Real):
        raise TypeError(f"{name} is a number of seconds or a timedelta, not {span!r}")
    return float(span)


def milliseconds(name: str, span: float | timedelta | None) -> int | None:
    """Of the argument `name`, which is a length of time or a number of seconds."""
    if span is None:
        return None
    seconds = _seconds(name, span)
    if not 0 <= seconds < math.inf:
        raise ValueError(f"{name} must be finite and not negative, but is {span}")
    return math.ceil(seconds * 1000)


class Ticket:
    """Tells what became of the rows of one `submit`. Its methods are those of a future."""

    def __init__(self, handle: "_core.Handle") -> None:
        self._handle = handle

    def done(self) -> bool:
        """Whether the rows have been committed or have failed."""
        return _core.ticket_is_done(self._handle, 0)

    def result(self, timeout: float | None = None) -> ChangeReport:
        """Waits until the rows are durable, or raises their failure.

        After a `TimeoutError` or an interrupt the rows stay on their way: ask again.
        """
        if timeout is not None:
            end = time.monotonic() + _seconds("timeout", timeout)
            while not self.done():
                left_ms = math.ceil((end - time.monotonic()) * 1000)
                if left_ms <= 0:
                    raise TimeoutError("the rows are not committed yet")
                _core.ticket_is_done(self._handle, min(left_ms, _SLICE_MS))
        return ChangeReport._from_native(_core.ticket_wait(self._handle))


def _close_forgotten(handle: "_core.Handle", process: int) -> None:
    if process == os.getpid():
        _core.writer_close(handle)


class SharedWriter:
    """Any number of threads may use it. Each call's rows are appended whole or not at all.

    It closes at the end of a `with` block, even one that raises, and when the program ends.
    """

    def __init__(self, table: "Table", handle: "_core.Handle") -> None:
        self._table = table
        self._handle = handle
        self._finalizer = weakref.finalize(self, _close_forgotten, handle, os.getpid())

    def append(self, df: Any) -> ChangeReport:
        """Returns when the rows are durable. Only `rows_inserted` is of these rows alone."""
        rows = _arrow.rows(df)
        report = follow(self._table, lambda: _core.writer_append(self._handle, rows))
        return ChangeReport._from_native(report)

    def submit(self, df: Any) -> Ticket:
        """Returns when the writer has a copy of the rows, which waits only if it is full."""
        return Ticket(_core.writer_submit(self._handle, _arrow.rows(df)))

    def flush(self) -> None:
        """Commits now, waits, and brings the table object up to date.

        It raises, once, the failures that no `append` or `Ticket.result` has raised or waits for.
        """
        self._finish(_core.writer_flush)

    def close(self) -> None:
        """Refuses further rows, and flushes."""
        self._finish(_core.writer_close)
        self._finalizer.detach()

    def _finish(self, wait: Callable[["_core.Handle"], None]) -> None:
        def run() -> None:
            wait(self._handle)
            catch_up(self._table)

        follow(self._table, run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""Keeping a table object from hiding a commit of its own that an exception has cut short."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from bergy import _core
from bergy.exceptions import BergyError
from bergy.table.describe import Described
from bergy.table.metadata import TableMetadata

T = TypeVar("T")


def catch_up(table: Described) -> None:
    """Moves the object to the latest table, if that can be loaded."""
    with suppress(BergyError):
        table.metadata = TableMetadata(_core.table_refresh(table.metadata._handle))


def follow(table: Described, work: Callable[[], T]) -> T:
    """Runs work that may commit before it ends, and that itself moves the object on success.

    A signal's handler can raise at any moment, and such work may commit more than once. So after
    any exception the catalog is asked. A transaction does better: see `commit_all`.
    """
    try:
        return work()
    except BaseException:
        catch_up(table)
        raise


def adopt(table: Described, work: Callable[[], tuple["_core.Handle", T]]) -> T:
    """As `follow`, for a native call that gives the table afterwards, and a report."""

    def run() -> T:
        handle, report = work()
        table.metadata = TableMetadata(handle)
        return report

    return follow(table, run)

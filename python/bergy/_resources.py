"""The threads, memory and progress callback that calls into the library use."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from bergy._notebook import ProgressBar, has_kernel


class Progress(NamedTuple):
    """How far an operation has come. A total is 0 where it is not known."""

    rows: int
    total_rows: int
    bytes: int
    total_bytes: int


_Settings = tuple[int | None, int | None, Callable[[int, int, int, int], object] | None]
_settings: ContextVar[_Settings] = ContextVar("bergy.resources", default=(None, None, None))


def _with_bar() -> _Settings:
    threads, budget, tell = _settings.get()
    return threads, budget, tell or ProgressBar.for_this_thread()


# The native module calls this at each entry.
current = _with_bar if has_kernel() else _settings.get


@contextmanager
def resources(
    threads: int | None = None,
    memory_budget_bytes: int | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Iterator[None]:
    """Applies to the work that this thread or task starts within the block.

    What is not given stays as in the enclosing block. If `progress` raises, the work stops. In a
    notebook, it takes the place of the bar that long calls show.
    """
    outer_threads, outer_budget, tell = _settings.get()
    if progress is not None:

        def tell(*counts: int) -> object:
            return progress(Progress(*counts))

    token = _settings.set((threads or outer_threads, memory_budget_bytes or outer_budget, tell))
    try:
        yield
    finally:
        _settings.reset(token)

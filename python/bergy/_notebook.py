"""How values and long calls look in a notebook."""

import os
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

_MAX_ITEMS = 10
# A call that ends sooner shows nothing.
_QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.25

Report = TypeVar("Report", bound=type[tuple[Any, ...]])


def _row(tag: str, cells: Iterable[str]) -> str:
    from html import escape

    inner = "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"


def html_table(
    rows: Iterable[Iterable[str]], header: Iterable[str] | None = None, title: str = ""
) -> str:
    """Every cell is plain text. The classes keep Jupyter from taking `$` for the start of math."""
    from html import escape

    name = f'<caption style="text-align: left"><strong>{escape(title)}</strong></caption>'
    caption = name if title else ""
    head = "" if header is None else _row("th", header)
    body = "".join(_row("td", cells) for cells in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{head}{body}</table>'


def size_text(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.{0 if unit == 'bytes' else 1}f} {unit}"
        size /= 1024
    return f"{size:,.1f} TiB"


def _cell(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) and not name.endswith("_id"):
        return size_text(value) if "bytes" in name else f"{value:,}"
    if hasattr(value, "_asdict"):
        parts = value._asdict().items()
        return ", ".join(f"{_label(key)}: {_cell(key, part)}" for key, part in parts if part)
    if isinstance(value, tuple):
        return ("." if name == "table" else ", ").join(map(str, value))
    return value._title() if hasattr(value, "_title") else str(value)


def _label(name: str) -> str:
    return name.replace("_", " ")


def _report_rows(name: str, value: Any) -> list[tuple[str, str]]:
    if isinstance(value, Mapping):
        return [(key, _cell(key, item)) for key, item in value.items()]
    if not isinstance(value, list):
        return [(_label(name), "none" if value is None else _cell(name, value))]
    rows = [
        (_label(name), f"{len(value):,}"),
        *(("", _cell("", one)) for one in value[:_MAX_ITEMS]),
    ]
    return [*rows, ("", f"and {len(value) - _MAX_ITEMS:,} more")] if value[_MAX_ITEMS:] else rows


def _report_html(report: Any) -> str:
    members = report._asdict() | getattr(report, "__dict__", {})
    rows = (row for name, value in members.items() for row in _report_rows(name, value))
    return html_table(rows, title=type(report).__name__)


def shown_as_table(report: Report) -> Report:
    """Has a named tuple print in a notebook with a row for each member."""
    report._repr_html_ = _report_html  # type: ignore[attr-defined]
    return report


def has_kernel() -> bool:
    """Whether this process runs a notebook's cells. A terminal's IPython has no kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class ProgressBar:
    """The progress callback of one call. The bar goes when the call, or its stream, lets go."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._due: float | None = None
        self._display: Any = None

    @classmethod
    def for_this_thread(cls) -> "ProgressBar | None":
        """A pool of threads would fill the cell with bars."""
        return cls() if threading.current_thread() is threading.main_thread() else None

    def __call__(self, rows: int, total_rows: int, size: int, total_size: int) -> None:
        now = time.monotonic()
        if self._due is None:
            self._due = now + _QUIET_SECONDS
        if now < self._due:
            return
        self._due = now + _REDRAW_SECONDS
        done, total = (rows, total_rows) if total_rows else (size, total_size)
        amount = f' value="{done}" max="{total}"' if total else ""
        parts = [f"{rows:,} of {total_rows:,} rows" if total_rows else f"{rows:,} rows"]
        parts += [size_text(size)] if size else []
        self._draw(f"<progress{amount}></progress> {', '.join(parts)}")

    def _draw(self, html: str) -> None:
        # What a callback raises stops the work, which a bar is not worth.
        with suppress(Exception):
            if self._process != os.getpid():
                return
            if self._display is None:
                show = sys.modules["IPython.display"].display
                self._display = show({"text/html": html}, raw=True, display_id=True)
            else:
                self._display.update({"text/html": html}, raw=True)

    def __del__(self) -> None:
        if self._display is not None:
            self._draw("")

"""Notices about the catalog and storage settings, and the table properties, that a caller gave."""

import warnings
from collections.abc import Iterable

from bergy import _core


def warn_of_unknown(keys: Iterable[str], stacklevel: int, of_table: bool = False) -> None:
    """`stacklevel` counts from the function that calls this one."""
    for key in keys:
        if notice := _core.setting_notice(key, of_table):
            warnings.warn(notice, stacklevel=stacklevel + 1)

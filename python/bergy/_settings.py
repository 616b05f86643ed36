"""Notices about the catalog and storage settings that a caller gave."""

import warnings
from collections.abc import Iterable

from bergy import _core


def warn_of_unknown(keys: Iterable[str], stacklevel: int) -> None:
    """`stacklevel` counts from the function that calls this one."""
    for key in keys:
        if notice := _core.setting_notice(key):
            warnings.warn(notice, stacklevel=stacklevel + 1)

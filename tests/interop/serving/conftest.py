"""The slower tests of `bergy serve`, which `make serving` runs."""

from servers.conftest import sealed, start  # noqa: F401

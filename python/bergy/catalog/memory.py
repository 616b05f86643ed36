"""A catalog that lasts as long as its object."""

from bergy.catalog import Catalog

__all__ = ["InMemoryCatalog"]


class InMemoryCatalog(Catalog):
    """A catalog whose `type` is `memory`. Its tables' files go to its `warehouse`."""

    _type = "memory"

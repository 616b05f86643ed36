"""A catalog that lasts as long as its object."""

from bergy.catalog import Catalog

__all__ = ["InMemoryCatalog"]


class InMemoryCatalog(Catalog):
    _type = "memory"

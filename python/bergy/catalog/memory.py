"""A catalog that lasts as long as its object."""

from bergy.catalog import Catalog


class InMemoryCatalog(Catalog):
    _type = "memory"

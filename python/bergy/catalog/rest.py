"""A catalog behind the Iceberg REST protocol."""

from bergy.catalog import Catalog

__all__ = ["RestCatalog"]


class RestCatalog(Catalog):
    """A catalog whose `type` is `rest`."""

    _type = "rest"

"""A catalog behind the Iceberg REST protocol."""

from bergy.catalog import Catalog


class RestCatalog(Catalog):
    _type = "rest"

"""A catalog in a SQL database."""

from bergy.catalog import Catalog

__all__ = ["SqlCatalog"]


class SqlCatalog(Catalog):
    _type = "sql"

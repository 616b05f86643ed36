"""A catalog in a SQL database."""

from bergy.catalog import Catalog


class SqlCatalog(Catalog):
    _type = "sql"

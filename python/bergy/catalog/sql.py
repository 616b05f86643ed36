"""A catalog in a SQL database."""

from bergy.catalog import Catalog

__all__ = ["SqlCatalog"]


class SqlCatalog(Catalog):
    """A catalog whose `type` is `sql`. Its `uri` names the database."""

    _type = "sql"

"""A catalog in a SQL database."""

from bergy.catalog import Catalog

__all__ = ["SqlCatalog"]


class SqlCatalog(Catalog):
    _type = "sql"

    def create_tables(self) -> None:
        """Does nothing more: the catalog makes its tables in the database when it needs them."""

"""A Hive metastore."""

from bergy.catalog import Catalog

__all__ = ["HiveCatalog"]


class HiveCatalog(Catalog):
    _type = "hive"

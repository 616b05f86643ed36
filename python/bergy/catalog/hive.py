"""A Hive metastore."""

from bergy.catalog import Catalog


class HiveCatalog(Catalog):
    _type = "hive"

"""A Hive metastore."""

from bergy.catalog import Catalog

__all__ = ["HiveCatalog"]


class HiveCatalog(Catalog):
    """A catalog whose `type` is `hive`."""

    _type = "hive"

"""A catalog that is only a folder of tables."""

from bergy.catalog import Catalog


class HadoopCatalog(Catalog):
    _type = "hadoop"

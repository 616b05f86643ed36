"""A catalog that is only a folder of tables."""

from bergy.catalog import Catalog

__all__ = ["HadoopCatalog"]


class HadoopCatalog(Catalog):
    """A catalog whose `type` is `hadoop`."""

    _type = "hadoop"

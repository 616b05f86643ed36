"""The AWS Glue Data Catalog."""

from bergy.catalog import Catalog

__all__ = ["GlueCatalog"]


class GlueCatalog(Catalog):
    """A catalog whose `type` is `glue`."""

    _type = "glue"

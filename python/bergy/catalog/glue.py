"""The AWS Glue Data Catalog."""

from bergy.catalog import Catalog

__all__ = ["GlueCatalog"]


class GlueCatalog(Catalog):
    _type = "glue"

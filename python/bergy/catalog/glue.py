"""The AWS Glue Data Catalog."""

from bergy.catalog import Catalog


class GlueCatalog(Catalog):
    _type = "glue"

"""PyIceberg."""

from model import rows_of
from pyiceberg.catalog import load_catalog
from pyiceberg.expressions import In


class PyIceberg:
    def __init__(self, catalog, properties):
        self.catalog = load_catalog(catalog, **properties)

    def load(self, table):
        return self.catalog.load_table(table)

    def read(self, table, ref=None):
        scan = self.load(table).scan()
        return rows_of((scan.use_ref(ref) if ref else scan).to_arrow())

    def append(self, table, rows):
        self.load(table).append(rows)

    def delete(self, table, ids):
        self.load(table).delete(In("id", ids))

"""A table under test, with the rows that it should hold."""

from pathlib import Path

import pyarrow as pa
import pytest
from model import ARROW, COLUMNS, SPARK_COLUMNS, assert_same, orders, without
from peers.spark import values

CATALOG = "shared"
COPY, MERGE = "copy-on-write", "merge-on-read"


def versions(*numbers):
    """Runs a test on these formats only."""
    return pytest.mark.parametrize("version", numbers, ids="v{}".format)


# Format 1 has no delete files.
both_modes = pytest.mark.parametrize(
    ("version", "mode"), [(1, COPY), (2, COPY), (2, MERGE), (3, COPY), (3, MERGE)]
)


def modes(mode):
    return {f"write.{operation}.mode": mode for operation in ("delete", "update", "merge")}


def arrow(rows):
    """Rows with the usual columns as an Arrow table."""
    return pa.Table.from_pylist(rows, ARROW)


class Case:
    """`rows` is the model of the main branch. No reader's answer ever goes into it."""

    def __init__(self, peers, name, version):
        self.peers = peers
        self.bergy = peers.bergy
        self.spark = peers.spark
        self.name = name
        self.version = version
        self.rows = []

    def __str__(self):
        return self.name

    def create(self, *flags, columns=COLUMNS, properties=None):
        pairs = [f"--property={key}={value}" for key, value in (properties or {}).items()]
        flags = ("--schema", columns, "--format-version", self.version, *flags, *pairs)
        self.bergy.run("create", "table", self, *flags)
        # In a `file:` URI, iceberg-go wrongly decodes the escapes of partition values.
        table = self.spark.java_table(self)
        table.updateLocation().setLocation(table.location().removeprefix("file://")).commit()

    def create_in_spark(self, clauses="", columns=SPARK_COLUMNS, properties=None):
        properties = {"format-version": self.version, **(properties or {})}
        pairs = ", ".join(f"'{key}'='{value}'" for key, value in properties.items())
        self.spark.run(
            f"CREATE TABLE {self} ({columns}) USING iceberg {clauses} TBLPROPERTIES ({pairs})"
        )

    def start(self, mode=COPY, properties=None):
        """Creates the table with ids 0 to 17, in two files for each of three regions."""
        self.create("--partition-by", "region", properties={**modes(mode), **(properties or {})})
        self.append(orders(range(9)))
        self.append(orders(range(9, 18)))

    def write(self, verb, rows, *flags):
        self.bergy.write(verb, self, pa.Table.from_pylist(rows), *flags)

    def append(self, rows):
        self.write("append", rows)
        self.rows = self.rows + rows

    def delete(self, *ids):
        self.bergy.run("delete", self, "--where", f"id IN ({', '.join(map(str, ids))})")
        self.rows = without(self.rows, ids)

    def insert_in_spark(self, rows):
        self.spark.run(f"INSERT INTO {self} SELECT * FROM {values(rows)}")
        self.rows = self.rows + rows

    def delete_in_spark(self, *ids):
        self.spark.run(f"DELETE FROM {self} WHERE id IN ({', '.join(map(str, ids))})")
        self.rows = without(self.rows, ids)

    def load(self):
        """The table in bergy's Python package, for what the command lacks."""
        from bergy.catalog import load_catalog

        return load_catalog(CATALOG, **self.peers.properties).load_table(self.name)

    def metadata(self):
        """As PyIceberg parses it."""
        return self.peers.pyiceberg.load(self.name).metadata

    def folder(self):
        return Path(self.metadata().location.removeprefix("file://"))

    def head(self):
        return self.metadata().current_snapshot_id

    def summary(self):
        return self.metadata().current_snapshot().summary

    def check(self, readers=("bergy", "spark", "pyiceberg", "go"), ref=None, rows=None):
        for reader in readers:
            actual = getattr(self.peers, reader).read(self.name, ref)
            assert_same(actual, self.rows if rows is None else rows, reader)

    def exchange(self, readers=("spark", "pyiceberg", "go")):
        """All read the model's rows; Spark deletes one and adds one; and we read that."""
        self.check(("bergy", *readers))
        ids = [row["id"] for row in self.rows]
        self.delete_in_spark(ids[len(ids) // 2])
        self.insert_in_spark([{**self.rows[-1], "id": max(ids) + 1000}])
        self.check(["bergy"])

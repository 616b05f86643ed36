"""Spark with Iceberg's runtime, and through its JVM the Java library."""

import os

from model import rows_of
from pyspark.sql import SparkSession

from peers import CACHE

SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.session.timeZone": "UTC",
}
# With tiny tables, all that prepares for large ones only costs time.
TINY_SETTINGS = {
    "spark.sql.shuffle.partitions": "1",
    "spark.default.parallelism": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
JVM = "-Duser.timezone=UTC"
TINY_JVM = f"{JVM} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms1g"


def start_session(folder, for_tiny_tables=True):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
    os.environ.pop("SPARK_HOME", None)
    jars = sorted(map(str, CACHE.glob("spark-jars/*/*.jar")))
    return SparkSession.builder.config(
        map={
            **SETTINGS,
            **(TINY_SETTINGS if for_tiny_tables else {"spark.master": "local[*]"}),
            "spark.driver.extraClassPath": os.pathsep.join(jars),
            "spark.driver.extraJavaOptions": TINY_JVM if for_tiny_tables else JVM,
            "spark.local.dir": str(folder),
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
        }
    ).getOrCreate()


class Spark:
    """One Iceberg catalog in the shared session, with the Java library's catalog properties."""

    def __init__(self, session, catalog, properties):
        self.session = session
        self.catalog = catalog
        self.iceberg = session._jvm.org.apache.iceberg
        prefix = f"spark.sql.catalog.{catalog}"
        session.conf.set(prefix, "org.apache.iceberg.spark.SparkCatalog")
        for key, value in {"cache-enabled": "false", **properties}.items():
            session.conf.set(f"{prefix}.{key}", value)

    def run(self, statement):
        """Runs a command, and gives what Spark answers."""
        self.session.catalog.setCurrentCatalog(self.catalog)
        return self.session.sql(statement)

    def query(self, statement):
        return rows_of(self.run(statement).toArrow())

    def read(self, table, ref=None):
        return self.query(f"SELECT * FROM {table}" + (f" VERSION AS OF '{ref}'" if ref else ""))

    def java_table(self, table):
        name = f"{self.catalog}.{table}"
        return self.iceberg.spark.Spark3Util.loadIcebergTable(self.session._jsparkSession, name)


def literal(value):
    if isinstance(value, dict):
        pairs = (f"'{name}', {literal(item)}" for name, item in value.items())
        return f"named_struct({', '.join(pairs)})"
    return "NULL" if value is None else repr(value)


def values(rows):
    """Rows of numbers, plain strings and structs as a table expression named `s`."""
    tuples = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
    return f"(SELECT * FROM VALUES {tuples} AS v({', '.join(rows[0])})) AS s"

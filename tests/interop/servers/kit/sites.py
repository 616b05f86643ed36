"""Each catalog as the tests know it: its server, its properties, and what it can do."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from servers.kit import catalogs, served
from servers.kit.process import HOST

LOGIN = f"tester:{quote(catalogs.PASSWORD, safe='')}@{HOST}"
JDBC_LOGIN = {"jdbc.user": "tester", "jdbc.password": catalogs.PASSWORD}
GLUE_KEYS = {"glue.region": "eu-west-1", "glue.access-key-id": "a", "glue.secret-access-key": "b"}


@dataclass(frozen=True)
class Site:
    server: object  # From kit.catalogs, or None.
    settings: object  # From the server's port, or a proxy's, to catalog properties.
    spark: object = None  # The same for Spark, if it can connect.
    has_pyiceberg: bool = False
    has_views: bool = True
    nests: bool = True
    takes_any_name: bool = True
    is_folder: bool = False
    commits_several: bool = True
    takes_lake_definitions: bool = True


def odbc(scheme, port, database, extra=""):
    driver = next(Path("/usr/lib").glob("*/odbc/psqlodbcw.so"))
    text = f"Driver={driver};Server={HOST};Port={port};Database={database};{extra}"
    text += f"UID=tester;PWD={catalogs.PASSWORD};SSLmode=disable"
    return {"uri": f"{scheme}:///?odbc_connect={quote(text, safe='')}"}


def h2_as(scheme, mode):
    extra = f"UseServerSidePrepare=1;ConnSettings=SET MODE {mode};"
    return Site(catalogs.h2, lambda port: odbc(scheme, port, mode, extra))


def hive(server, has_spark):
    def settings(port):
        return {"uri": f"thrift://{HOST}:{port}"}

    def spark(port):
        return {"type": "hive", **settings(port)}

    return Site(
        server,
        settings,
        spark if has_spark else None,
        has_pyiceberg=True,
        nests=False,
        takes_any_name=False,
        commits_several=False,
    )


def jdbc(scheme, database):
    def settings(port):
        uri = f"jdbc:{scheme}://{HOST}:{port}/{database}"
        return {"type": "jdbc", "uri": uri, "jdbc.schema-version": "V1", **JDBC_LOGIN}

    return settings


SITES = {
    "memory": Site(None, lambda _: {"type": "memory"}),
    "sqlite": Site(None, lambda _: {}),
    "hadoop": Site(
        None,
        lambda _: {"type": "hadoop"},
        lambda _: {"type": "hadoop"},
        has_views=False,
        takes_any_name=False,
        commits_several=False,
        is_folder=True,
    ),
    "rest": Site(
        catalogs.rest,
        lambda port: {"uri": f"http://{HOST}:{port}"},
        lambda port: {"type": "rest", "uri": f"http://{HOST}:{port}"},
        has_pyiceberg=True,
    ),
    "served": Site(
        served.on_disk,
        lambda port: {"uri": f"http://{HOST}:{port}"},
        lambda port: {"type": "rest", "uri": f"http://{HOST}:{port}"},
        has_pyiceberg=True,
        takes_lake_definitions=False,
    ),
    "postgres": Site(
        catalogs.postgres,
        lambda port: {"uri": f"postgresql+psycopg2://{LOGIN}:{port}/postgres"},
        jdbc("postgresql", "postgres"),
        has_pyiceberg=True,
    ),
    "mariadb": Site(
        catalogs.mariadb,
        lambda port: {"type": "sql", "uri": f"mysql+pymysql://{LOGIN}:{port}/lake"},
        jdbc("mariadb", "lake"),
        has_pyiceberg=True,
    ),
    "odbc": Site(
        catalogs.postgres,
        lambda port: odbc("postgresql+pyodbc", port, "postgres"),
        jdbc("postgresql", "postgres"),
    ),
    "mssql": h2_as("mssql+pyodbc", "MSSQLServer"),
    "oracle": h2_as("oracle", "Oracle"),
    "glue": Site(
        catalogs.glue,
        lambda port: {"type": "glue", "glue.endpoint": f"http://{HOST}:{port}", **GLUE_KEYS},
        has_pyiceberg=True,
        has_views=False,
        nests=False,
        takes_any_name=False,
        commits_several=False,
    ),
    "hive2": hive(catalogs.hive2, has_spark=True),
    # Spark's client is Hive 2.3's, which asks for the `get_table` that 4.0.1 dropped.
    "hive4": hive(catalogs.hive4, has_spark=False),
}

"""The catalogs' servers. Each gives the port that it listens on."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2
import pyspark
from peers import CACHE

from servers.kit.process import HOST, free_port, running, until
from servers.kit.relay import Relay
from servers.kit.web import Proxy, Reply

JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC"]
SOURCES = Path(__file__).parents[1] / "java"
SPARK_JARS = Path(pyspark.__file__).parent / "jars"
PASSWORD = "p@ss/word"


def class_path(*folders):
    return ["-cp", os.pathsep.join(f"{folder}/*" for folder in folders)]


@contextmanager
def rest(folder):
    port = free_port()
    command = [*JAVA, *class_path(CACHE / "rest-jars", SPARK_JARS), SOURCES / "RestServer.java"]
    with running([*command, port, folder], port, folder):
        yield port


@contextmanager
def postgres(_):
    """It refuses to run as root, and its own user cannot enter pytest's folders."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    port = free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, **user)
        setup = [programs / "initdb", "-N", "-U", "tester", "--pwfile=password", "-E", "UTF8"]
        setup += ["--locale=C", "-A", "scram-sha-256", "data"]
        subprocess.run(setup, cwd=folder, check=True, capture_output=True, **user)
        command = [programs / "postgres", "-D", "data", "-F", "-h", HOST, "-p", port, "-k", ""]
        with running(command, port, folder, stop=signal.SIGINT, **user):
            ready = [programs / "pg_isready", "-q", "-h", HOST, "-p", str(port)]
            until(lambda: subprocess.run(ready, check=False).returncode == 0, "PostgreSQL")
            yield port


def hive_settings(folder, database):
    return [
        f"-Djavax.jdo.option.ConnectionURL={database}",
        f"-Dhive.metastore.warehouse.dir=file://{folder}/warehouse",
        "-Dhive.metastore.schema.verification=false",
    ]


@contextmanager
def hive2(folder):
    port = free_port()
    command = [*JAVA, *class_path(SPARK_JARS, CACHE / "hive-jars")]
    command += hive_settings(folder, "jdbc:derby:memory:metastore;create=true")
    command += ["-Ddatanucleus.schema.autoCreateAll=true", SOURCES / "Hive2Server.java", port]
    with running(command, port, folder):
        yield port


@contextmanager
def hive4(folder):
    """On PostgreSQL, because on Derby it deadlocks when writers race."""
    port, home = free_port(), CACHE / "hive4"
    # Spark has the Hadoop that this leaves out, and an older Hive that must stay out.
    shared = [
        jar for jar in SPARK_JARS.iterdir() if not jar.name.startswith(("hive-", "datanucleus-"))
    ]
    path = os.pathsep.join(map(str, [home / "lib/*", *shared, CACHE / "hive-jars/*"]))
    script = next(home.glob("**/hive-schema-4.0.0.postgres.sql"))
    with postgres(folder) as database:
        login = {"user": "tester", "password": PASSWORD, "dbname": "postgres"}
        with closing(psycopg2.connect(host=HOST, port=database, **login)) as connection, connection:
            connection.cursor().execute(script.read_text())
        command = [*JAVA, "-cp", path]
        command += hive_settings(folder, f"jdbc:postgresql://{HOST}:{database}/postgres")
        for name, value in {
            "DriverName": "org.postgresql.Driver",
            "UserName": "tester",
            "Password": PASSWORD,
        }.items():
            command.append(f"-Djavax.jdo.option.Connection{name}={value}")
        command.append(
            "-Dmetastore.expression.proxy=org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy"
        )
        with running([*command, SOURCES / "Hive4Server.java", port], port, folder):
            yield port


@contextmanager
def mariadb(folder):
    port = free_port()
    common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
    common += ["--user=root"] if os.geteuid() == 0 else []
    subprocess.run(
        ["mariadb-install-db", *common, "--skip-test-db"], check=True, capture_output=True
    )
    (folder / "setup.sql").write_text(
        f"CREATE DATABASE lake;\nGRANT ALL ON *.* TO tester@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n"
    )
    command = ["/usr/sbin/mariadbd", *common, f"--bind-address={HOST}", f"--port={port}"]
    command += ["--socket=socket", f"--init-file={folder}/setup.sql", "--skip-name-resolve"]
    with running([*command, "--innodb-flush-log-at-trx-commit=0"], port, folder):
        yield port


def for_h2(data):
    """Rewords, at the same length, what the driver itself says and H2 does not know."""
    for own, known in (
        (b"SET extra_float_digits", b"SET @extra"),
        (b"SET DateStyle", b"SET @style"),
        (b"set client_encoding to", b"set @encoding ="),
        (b"show transaction_isolation", b"select 'read committed'"),
        # This alone is ours: a setting of SQL Server's that H2 lacks.
        (b"SET NOCOUNT OFF", b"SET @count = 1"),
        # H2 has two more states for a table that is absent.
        (b"C42S03\0", b"C42S02\0"),
        (b"C42S04\0", b"C42S02\0"),
    ):
        data = data.replace(own, known.ljust(len(own)))
    return data


def sets_mode_of_h2(data):
    """The mode is the whole database's. A login sets PostgreSQL's, and fails if that changes."""
    is_login = data.startswith(b"p") and PASSWORD.encode() in data
    return is_login or b"SET MODE" in data


@contextmanager
def h2(folder):
    """It speaks PostgreSQL's protocol, so that driver carries our statements to it unchanged."""
    port = free_port()
    command = [*JAVA, *class_path(CACHE / "h2-jars"), f"-Dh2.bindAddress={HOST}"]
    command += ["org.h2.tools.Server", "-pg", "-pgPort", port, "-ifNotExists", "-baseDir", folder]
    with running(command, port, folder), Relay(port) as relay:
        relay.edit = for_h2
        relay.takes_turns = sets_mode_of_h2
        yield relay.port


class GlueVersions:
    """Refuses an update from a stale version, as Glue does and moto does not."""

    def __init__(self):
        self.lock = threading.Lock()
        self.versions = {}

    def __call__(self, request, send):
        action = request.headers.get("X-Amz-Target", "").removeprefix("AWSGlue.")
        if action not in ("GetTable", "UpdateTable"):
            return send()
        body = request.json
        key = body["DatabaseName"], body.get("Name") or body["TableInput"]["Name"]
        with self.lock:
            version = str(self.versions.setdefault(key, 0))
            if action == "UpdateTable" and body.get("VersionId", version) != version:
                return Reply(400, {"__type": "ConcurrentModificationException", "Message": "stale"})
            reply = send()
            if reply.status == 200 and action == "GetTable":
                return Reply(200, {"Table": {**reply.json["Table"], "VersionId": version}})
            self.versions[key] += reply.status == 200
            return reply


@contextmanager
def glue(folder):
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", port]
    with running(command, port, folder), Proxy(f"http://{HOST}:{port}") as proxy:
        proxy.meddle = GlueVersions()
        yield proxy.server_port

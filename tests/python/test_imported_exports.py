"""An export does not replace a file that another table has imported."""

import json
import os
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from test_command_cleanup import add, files_in, ids

from bergy.catalog import load_catalog
from bergy.exceptions import BergyError, ValidationError
from bergy.files import write_file

HADOOP = ("--type", "hadoop", "--warehouse", "lake")
EXPORT = ("scan", "db.a", "-o", "x.parquet")


@pytest.fixture
def catalog(bergy):
    """`db.b` has imported an export of `db.a`, which has changed since."""
    add(bergy, "db.a", 1)
    bergy(*EXPORT)
    bergy("add-files", "db.b", "x.parquet", "--create")
    bergy("overwrite", "db.a", "-", input="id\n2\n")
    return load_catalog(local=bergy.folder)


def test_the_second_night_is_refused_and_writes_nothing(bergy, catalog):
    (bergy.folder / "link.parquet").symlink_to("x.parquet")
    before = files_in(bergy.folder)
    for name in ("x.parquet", "link.parquet"):
        assert "rows of 'db.b'" in bergy.fails("scan", "db.a", "-o", name)
        with pytest.raises(ValidationError, match=r"rows of 'db\.b'"):
            write_file(catalog.load_table("db.a").scan(), bergy.folder / name)
    assert (files_in(bergy.folder), ids(bergy, "db.b")) == (before, [1])
    for _ in range(2):
        bergy("scan", "db.a", "-o", "y.parquet")


def test_the_file_is_free_once_its_last_snapshot_has_expired(bergy, catalog):
    bergy("overwrite", "db.b", "-", input="id\n3\n")
    assert "'db.b'" in bergy.fails(*EXPORT)
    bergy("expire-snapshots", "db.b", "--yes", "--older-than", "2999-01-01T00:00Z")
    assert (bergy.folder / "x.parquet").exists()
    bergy(*EXPORT)


@pytest.mark.parametrize("flags", [(), HADOOP], ids=["sql", "hadoop"])
def test_an_importer_is_found_in_any_namespace_and_by_any_file_name(bergy, flags):
    export = (*flags, "scan", "db.a", "--format", "parquet", "-o", "x.bin")
    bergy(*flags, "append", "db.a", "-", "--create", input="id\n1\n")
    bergy(*export)
    bergy(*export)
    bergy(*flags, "append", "far.away.b", "-", "--create", input="id\n2\n")
    bergy(*flags, "add-files", "far.away.b", "x.bin")
    assert "'far.away.b'" in bergy.fails(*export)


def test_a_loan_tells_of_an_importer_in_another_catalog(bergy, bergy_in, tmp_path_factory):
    other = bergy_in(tmp_path_factory.mktemp("other"))
    add(bergy, "db.a", 1)
    lent, free = (bergy.folder / "warehouse/db/a" / name for name in ("x.parquet", "y.parquet"))
    for file in (lent, free):
        bergy("scan", "db.a", "-o", file)
    other("add-files", "db.b", lent, "--create")
    assert f"'db.b' in the catalog {other.folder}" in bergy.fails("scan", "db.a", "-o", lent)
    bergy("scan", "db.a", "-o", free)


def test_an_importer_is_found_in_a_folder_that_was_moved(
    bergy, catalog, bergy_in, tmp_path_factory
):
    outside = tmp_path_factory.mktemp("outside")
    bergy("scan", "db.a", "-o", outside / "y.parquet")
    bergy("add-files", "db.b", outside / "y.parquet")
    moved = bergy_in(shutil.move(bergy.folder, outside / "moved"))
    assert "'db.b'" in moved.fails("scan", "db.a", "-o", outside / "y.parquet")


@pytest.mark.parametrize("damaged", ["*.metadata.json", "snap-*.avro", "*-m0.avro"])
def test_a_broken_table_neither_stops_an_export_nor_hides_an_importer(bergy, catalog, damaged):
    for name in ("aa", "z"):
        add(bergy, f"db.{name}", 5)
        for file in (bergy.folder / "warehouse/db" / name).rglob(damaged):
            file.unlink()
            file.write_text("{") if name == "z" else file.symlink_to(file)
    for _ in range(2):
        bergy("scan", "db.a", "-o", "y.parquet")
    assert "'db.b'" in bergy.fails(*EXPORT)


def backdate(table, hours):
    """Moves each commit so far into the past."""
    path = Path(table.metadata_location.removeprefix("file://"))
    metadata = json.loads(path.read_text())
    for entry in (*metadata["snapshots"], *metadata["snapshot-log"], *metadata["metadata-log"]):
        entry["timestamp-ms"] -= hours * 3_600_000
    path.write_text(json.dumps(metadata))


def test_only_what_was_committed_since_the_file_was_written_is_read(bergy, catalog):
    """The import looks older than the file, so to find it would show that it was read."""
    backdate(catalog.load_table("db.b"), hours=2)
    bergy("append", "db.b", "-", input="id\n3\n")
    for hours, status in ((3, 1), (1, 0)):
        os.utime(bergy.folder / "x.parquet", (time.time() - hours * 3600,) * 2)
        bergy(*EXPORT, status=status)


def test_an_import_is_found_after_older_commits(bergy, catalog):
    backdate(catalog.load_table("db.b"), hours=2)
    bergy("scan", "db.a", "-o", "y.parquet")
    bergy("add-files", "db.b", "y.parquet")
    bergy("append", "db.b", "-", input="id\n3\n")
    assert "'db.b'" in bergy.fails("scan", "db.a", "-o", "y.parquet")


class RestCatalog(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0].removeprefix("/v1/")
        self.server.seen.append(path)
        if path == "config":
            body = {"defaults": {}, "overrides": {}}
        elif path == "namespaces":
            body = {"namespaces": [] if "parent=" in self.path else [["db"]]}
        elif path == "namespaces/db/tables":
            body = {"identifiers": [{"namespace": ["db"], "name": n} for n in self.server.tables]}
        else:
            body = self.server.tables.get(path.rpartition("/")[2], {})
        data = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(catalog):
    """The same tables behind a REST catalog, and then 2,000 that cannot be loaded."""
    with ThreadingHTTPServer(("127.0.0.1", 0), RestCatalog) as made:
        made.seen, made.tables = [], {}
        for name in "ab":
            location = catalog.load_table(f"db.{name}").metadata_location
            metadata = json.loads(Path(location.removeprefix("file://")).read_text())
            made.tables[name] = {"metadata-location": location, "metadata": metadata}
        made.tables |= {f"t{i}": {} for i in range(2000)}
        made.flags = ("--type", "rest", "--uri", f"http://127.0.0.1:{made.server_port}")
        threading.Thread(target=made.serve_forever, daemon=True).start()
        yield made
        made.shutdown()


def test_a_server_is_asked_a_bounded_number_of_times(bergy, server):
    assert "'db.b'" in bergy.fails(*server.flags, *EXPORT)
    for name, least, most in (("y.parquet", 100, 105), ("y.csv", 1, 5)):
        bergy(*server.flags, "scan", "db.a", "-o", name)
        server.seen.clear()
        bergy(*server.flags, "scan", "db.a", "-o", name)
        assert least <= len(server.seen) <= most


def test_no_store_is_asked_about_a_local_file(bergy, server):
    with closing(sqlite3.connect(bergy.folder / "iceberg_catalog.db")) as database, database:
        database.execute(
            "UPDATE iceberg_tables SET metadata_location = ? WHERE table_name = 'b'",
            ["s3://lake/b/metadata/v1.metadata.json"],
        )
    store = {
        "s3.endpoint": f"http://127.0.0.1:{server.server_port}",
        "s3.region": "us-east-1",
        "s3.access-key-id": "test",
        "s3.secret-access-key": "test",
    }
    catalog = load_catalog(local=bergy.folder, **store)
    write_file(catalog.load_table("db.a").scan(), bergy.folder / "x.parquet")
    assert server.seen == []
    with pytest.raises(BergyError):
        catalog.load_table("db.b")
    assert server.seen != []

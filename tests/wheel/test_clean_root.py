"""The installed wheel does the main job, and then each job that needs a library of its own."""

import json
import shutil
import ssl
import urllib.request
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from conftest import EMULATOR, run
from servers.kit.process import HOST, free_port, running

ORDERS = "id,day,total\n1,2026-01-30,120\n2,2026-01-31,80\n3,2026-02-01,42\n"
# Where each family keeps its bundle, and whether it has the same under OpenSSL's hashes.
SYSTEMS = {
    "debian": ("ssl/certs/ca-certificates.crt", True),
    "alpine": ("ssl/certs/ca-certificates.crt", False),
    "red-hat": ("pki/tls/certs/ca-bundle.crt", False),
    "fedora": ("pki/ca-trust/extracted/pem/tls-ca-bundle.pem", False),
    "suse": ("ssl/ca-bundle.pem", True),
}
# Python's own OpenSSL, SQLite and zlib are loaded first, and are used again afterwards.
IN_PYTHON = """
import hashlib, sqlite3, ssl, zlib
from bergy.catalog import load_catalog
from bergy.files import read_files

table = load_catalog().load_table("db.orders")
table.append(read_files("more.csv"))
ssl.create_default_context(), hashlib.sha256(b""), sqlite3.connect(":memory:")
print(table.scan("total > 80").count())
"""


def trust(root, authority, system="debian"):
    bundle, is_hashed = SYSTEMS[system]
    (root.etc / bundle).parent.mkdir(parents=True)
    shutil.copy(authority, root.etc / bundle)
    if is_hashed:
        (root.etc / "ssl/certs").mkdir(exist_ok=True)
        shutil.copy(authority, root.etc / "ssl/certs")
        run("openssl", "rehash", root.etc / "ssl/certs")


def main_job(root):
    (root.folder / "orders.csv").write_text(ORDERS)
    (root.folder / "fixes.csv").write_text("id,day,total\n2,2026-01-31,85\n4,2026-02-02,7\n")
    (root.folder / "more.csv").write_text("id,day,total\n5,2026-02-03,500\n")
    root.bergy("append", "db.orders", "orders.csv", "--create", "--partition-by", "month(day)")
    root.bergy("upsert", "db.orders", "fixes.csv", "--on", "id")
    root.bergy("delete", "db.orders", "--where", "id = 3")
    assert root.python(IN_PYTHON) == "3\n"
    root.bergy("maintain", "db", "--yes")
    root.bergy("scan", "db.orders", "-o", "out.parquet")
    rows = pq.read_table(root.folder / "out.parquet").sort_by("id").to_pydict()
    assert (rows["id"], rows["total"]) == ([1, 2, 4, 5], [120, 85, 7, 500])


def test_the_main_job_on_disk(root):
    main_job(root)


def test_the_main_job_on_s3_over_tls(root, s3, keys):
    settings, bucket = s3
    root.env |= settings
    trust(root, keys / "authority.pem")
    main_job(root)
    assert list(bucket.rglob("*.parquet"))


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_systems_authorities_are_trusted_and_no_others(root, s3, keys, system):
    root.env |= s3[0]
    create = ("create", "table", f"db.{system.replace('-', '_')}", "--schema", "id int")
    root.bergy("create", "namespace", "db")
    assert "ssl.cabundle" in root.fails(*create)
    trust(root, keys / "stranger.pem", system)
    assert "ssl.cabundle" in root.fails(*create)
    for folder in root.etc.iterdir():
        shutil.rmtree(folder)
    trust(root, keys / "authority.pem", system)
    root.bergy(*create)


def test_a_bundle_may_be_named(root, s3, keys):
    shutil.copy(keys / "authority.pem", root.folder)
    root.env |= s3[0] | {"SSL_CERT_FILE": "authority.pem"}
    (root.folder / "orders.csv").write_text(ORDERS)
    root.bergy("append", "db.named", "orders.csv", "--create")


@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "lz4", "brotli"])
def test_each_codec_is_read_and_written(root, codec):
    rows = pa.table({"id": range(5000), "text": [f"row {i}" for i in range(5000)]})
    pq.write_table(rows, root.folder / "in.parquet", compression=codec)
    (root.folder / ".bergy.yaml").write_text(
        "catalog: {default: {uri: 'sqlite:///catalog.db', warehouse: warehouse, "
        f"table-default.write.parquet.compression-codec: {codec}}}}}"
    )
    root.bergy("append", "db.t", "in.parquet", "--create")
    [written] = root.folder.glob("warehouse/**/*.parquet")
    assert pq.read_metadata(written).row_group(0).column(1).compression.lower().startswith(codec)
    assert pq.read_table(written).to_pydict() == rows.to_pydict()


def test_archives_workbooks_and_old_encodings(root):
    for name, method in ("a.zip", zipfile.ZIP_DEFLATED), ("b.zip", zipfile.ZIP_BZIP2):
        with zipfile.ZipFile(root.folder / name, "w", method) as archive:
            archive.writestr("in.csv", f"name\n{name}\n")
        root.bergy("append", "db.t", name, "--create")
    with xlsxwriter.Workbook(root.folder / "c.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["name", "sheet"])
    root.bergy("append", "db.t", "c.xlsx")
    (root.folder / "d.csv").write_text("name\nZürich\n", encoding="cp1252")
    root.bergy("append", "db.t", "d.csv", "--encoding", "cp1252")
    assert sorted(root.bergy("scan", "db.t").split()) == [
        "Zürich",
        "a.zip",
        "b.zip",
        "name",
        "sheet",
    ]


def test_an_exact_spatial_filter(root):
    (root.folder / "in.csv").write_text("id,g\n1,POINT (1 1)\n2,POINT (9 9)\n")
    root.bergy("append", "db.t", "in.csv", "--create")
    inside = "st_within(g, 'POLYGON ((0 0, 10 0, 0 10, 0 0))')"
    assert root.bergy("scan", "db.t", "--select", "id", "--where", inside) == "id\n1\n"


def test_sql_is_handed_over_and_asks_for_duckdb(root):
    assert (root.top / "opt/python/bin/bergy-sql").exists()
    if not EMULATOR:  # Under qemu, no program can start another.
        assert "pip install duckdb" in root.fails("sql", "select 1")


def test_a_postgresql_catalog_over_tls(root, postgres, keys):
    shutil.copy(keys / "authority.pem", root.folder)
    uri = f"postgresql://tester:secret@{HOST}:{postgres}/postgres"
    root.env["BERGY_CATALOG__DEFAULT__URI"] = f"{uri}?sslmode=verify-full&sslrootcert=authority.pem"
    root.env["BERGY_CATALOG__DEFAULT__WAREHOUSE"] = "/work/warehouse"
    main_job(root)
    assert not list(root.folder.glob("*.db"))


def test_serving_over_tls(root, keys):
    (root.folder / "orders.csv").write_text(ORDERS)
    root.bergy("append", "db.orders", "orders.csv", "--create")
    shutil.copytree(keys, root.folder / "keys")
    trust(root, keys / "authority.pem")
    port = free_port()
    tls = ("--tls-cert", "keys/public.crt", "--tls-key", "keys/private.key")
    context = ssl.create_default_context(cafile=keys / "authority.pem")
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    uri = f"https://{HOST}:{port}"
    with running(root.command("serve", "--listen", f"{HOST}:{port}", *tls), port, root.folder):
        with opener.open(f"{uri}/v1/namespaces") as answer:
            assert json.load(answer)["namespaces"] == [["db"]]
        assert root.bergy("scan", "db.orders", "--count", "--uri", uri) == "3\n"


@pytest.mark.parametrize(
    ("uri", "package"),
    [("mysql://u@{}/db", "libmariadb3"), ("mssql://u@{}/db?driver=Any", "libodbc2")],
)
def test_a_library_that_is_not_carried_is_named(root, uri, package):
    address = uri.format(f"{HOST}:{free_port()}")
    assert f"install the package {package}" in root.fails("list", "--uri", address)


@pytest.mark.parametrize(
    ("option", "program"),
    [
        ("--user", ".local/bin/bergy"),
        ("--target=a [*] b", "a [*] b/bin/bergy"),
        ("--prefix=prefix", "prefix/bin/bergy"),
    ],
)
def test_the_command_finds_its_package(root, wheel, option, program):
    root.install(wheel, option, "--ignore-installed")
    (root.folder / "link").symlink_to(program)
    assert root.run("./link", "--version") == f"bergy {wheel.name.split('-')[1]}\n"
    shutil.copy(root.folder / program, root.folder / "copy")
    with pytest.raises(AssertionError, match="link to it and do not copy it"):
        root.run("./copy", "--version")

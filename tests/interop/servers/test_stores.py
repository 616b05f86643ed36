"""What every object store must do, also when the way to it is bad."""

import datetime
import itertools
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from model import assert_same, orders
from peers.command import Bergy

from bergy import exceptions as ex
from bergy.catalog import load_catalog
from bergy.files import read_files, write_file
from bergy.io import FileIO
from servers.kit.rows import arrow, assert_holds, create
from servers.kit.stores import BUCKET
from servers.kit.web import Proxy, Reply

MIB = 1 << 20
SERVICES = ("s3", "gcs", "adls")
FAST = {f"{service}.retry.min-wait-ms": "1" for service in SERVICES}
SMALL_PARTS = {f"{service}.multipart.part-size-bytes": 5 * MIB for service in SERVICES}


def catalog_on(store, ns, url=None, **extra):
    settings = {"type": "memory", **store.settings(url or store.url), **FAST, **extra}
    catalog = load_catalog(ns, warehouse=f"{store.root}/{ns}", **settings)
    catalog.create_namespace_if_not_exists("db")
    return catalog


def noise(mebibytes):
    """Rows that do not compress."""
    generator = random.Random(1)
    return pa.table({"b": [generator.randbytes(MIB // 8) for _ in range(8 * mebibytes)]})


def remove_orphans(table):
    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=5)
    return table.maintenance.remove_orphan_files(older_than=soon)


@pytest.fixture
def proxy(store):
    with Proxy(store.url) as proxy:
        yield proxy


def test_locations_are_literal(store, ns):
    table = catalog_on(store, ns).create_table("db.t", "p string", partition_spec="p")
    given = ["a/b c", "x+y%2F=&?#é"]
    table.append(pa.table({"p": given}))
    folders = sorted(key.split("/")[-2] for key in store.keys(f"{ns}/db/t/data/"))
    assert folders == ["p=a%2Fb+c", "p=x%2By%252F%3D%26%3F%23%C3%A9"]
    assert sorted(table.scan().to_arrow()["p"].to_pylist()) == given
    before = store.keys(ns + "/")
    remove_orphans(table)
    assert store.keys(ns + "/") == before


def test_folders_and_patterns_are_loaded(store, ns):
    io, root = FileIO(store.settings(store.url)), f"{store.root}/{ns}"
    for number, name in enumerate(["k=a/x.csv", "k=a/y.parquet", "k=b/z.csv", "_tmp/x.csv"]):
        write_file(pa.table({"n": [number]}), f"{root}/{name}", io=io)

    def rows(location):
        return [tuple(row.values()) for row in read_files(location, io=io).to_arrow().to_pylist()]

    assert rows(root) == [(0, "a"), (1, "a"), (2, "b")]
    assert rows(f"{root}/*/*.csv") == [(0, "a"), (2, "b")]
    assert rows(f"{root}/**/?.parquet") == [(1, "a")]


def test_a_large_file_goes_in_parts_and_comes_in_ranges(store, proxy, ns):
    io = FileIO({**store.settings(proxy.url), **SMALL_PARTS})
    rows, location = noise(17), f"{store.root}/{ns}/large.parquet"
    write_file(rows, location, io=io)
    sizes = sorted((len(seen.body) for seen in proxy.seen), reverse=True)
    assert sizes[:3] == [5 * MIB] * 3
    assert MIB < sizes[3] < 5 * MIB
    proxy.seen.clear()
    assert pa.table(read_files(location, io=io))["b"].to_pylist() == rows["b"].to_pylist()
    assert all("Range" in seen.headers for seen in proxy.seen if "large" in seen.path)


def test_a_failed_upload_leaves_nothing(store, proxy, ns):
    parts = itertools.count()
    proxy.meddle = lambda request, send: (
        Reply(400) if len(request.body) > MIB and next(parts) == 1 else send()
    )
    io = FileIO({**store.settings(proxy.url), **SMALL_PARTS})
    with pytest.raises(ex.StorageError, match="HTTP 400"):
        write_file(noise(11), f"{store.root}/{ns}/large.parquet", io=io)
    assert store.keys(ns + "/") == []
    if store.root.startswith("s3"):
        pending = store.client.list_multipart_uploads(Bucket=BUCKET, Prefix=f"{ns}/large.parquet")
        assert "Uploads" not in pending


def test_listings_page_and_deletes_go_in_bulk(store, proxy, ns):
    table = create(catalog_on(store, ns, proxy.url), "db.t")
    table.append(arrow([1]))
    store.put(f"{ns}/db/t_v2/data/neighbour", b"x")
    kept = store.keys(ns + "/")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.put(f"{ns}/db/t/data/<{n}> &+.tmp", b"x"), range(1005)))
    proxy.seen.clear()
    remove_orphans(table)
    assert store.keys(ns + "/") == kept
    if store.root.startswith("s3"):
        counts = [seen.body.count(b"<Key>") for seen in proxy.seen if "delete" in seen.query]
        assert (sum(counts), max(counts)) == (1005, 1000)


def test_a_key_that_a_bulk_delete_kept_is_an_error(s3, ns):
    failure = "<DeleteResult><Error><Key>{}</Key><Code>AccessDenied</Code></Error></DeleteResult>"
    with Proxy(s3.url) as proxy:
        table = create(catalog_on(s3, ns, proxy.url), "db.t")
        for name in "ab":
            s3.put(f"{ns}/db/t/data/{name}.tmp", b"x")
        proxy.meddle = lambda request, send: (
            Reply(200, failure.format(f"{ns}/db/t/data/b.tmp"))
            if "delete" in request.query
            else send()
        )
        with pytest.raises(ex.StorageError, match=r"data/b\.tmp: AccessDenied"):
            remove_orphans(table)


def test_what_is_absent_is_named(store, ns):
    table = create(catalog_on(store, ns), "db.t")
    with pytest.raises(ex.NotFoundError, match=f"{ns}/nothing.metadata.json"):
        table.catalog.register_table("db.u", f"{store.root}/{ns}/nothing.metadata.json")
    store.put(f"{ns}/empty.metadata.json", b"")
    with pytest.raises(ex.CorruptError):
        table.catalog.register_table("db.u", f"{store.root}/{ns}/empty.metadata.json")


@pytest.mark.parametrize("marker", ["in", "in/"])
def test_the_marker_of_a_folder_is_not_an_empty_file(store, proxy, ns, marker):
    """Not every server here can store one."""
    store.put(f"{ns}/in/a.jsonl", b'{"id": 1}\n')

    def meddle(request, send):
        path = request.path.replace("%2F", "/")
        return Reply(200, b"") if path.endswith(f"{ns}/{marker}") else send()

    proxy.meddle = meddle
    io = FileIO(store.settings(proxy.url))
    rows = read_files(f"{store.root}/{ns}/{marker}", io=io)
    assert pa.table(rows).to_pylist() == [{"id": 1}]


def flaky(seed):
    """Spoils a third of the requests, before or after the store has seen them."""
    generator = random.Random(seed)

    def meddle(request, send):
        fault = generator.choice([None] * 12 + ["drop", "cut", "cut", 429, 500, 503])
        # This server appends a repeated chunk, where GCS passes over it.
        is_chunk = "upload_id" in request.query
        if fault is None:
            return send()
        if fault == "cut" and request.method == "GET":
            reply = send()
            reply.cut_at = len(reply.body) // 2
            return reply
        if generator.random() < 0.5 and not is_chunk:
            send()
        return Reply(fault) if isinstance(fault, int) else None

    return meddle


def test_a_bad_network_loses_nothing(store, proxy, ns):
    proxy.meddle = flaky(1)
    patient = {f"{service}.retry.num-retries": 20 for service in SERVICES}
    catalog = catalog_on(store, ns, proxy.url, type="hadoop", **patient, **SMALL_PARTS)
    table = create(catalog, "db.t", partition_spec="region")
    for first in range(0, 12, 3):
        table.append(arrow(range(first, first + 3)))
    assert_holds(catalog.load_table("db.t"), range(12))
    assert len(table.snapshots()) == 4
    large = catalog.create_table("db.large", "b binary")
    large.append(noise(11))
    assert large.scan().to_arrow()["b"].to_pylist() == noise(11)["b"].to_pylist()


def test_a_broken_download_resumes_where_it_ended(s3, ns):
    location = f"{s3.root}/{ns}/rows.parquet"
    write_file(noise(3), location, io=FileIO(s3.properties))

    def cut(request, send):
        reply = send()
        reply.cut_at = 300_000
        return reply

    with Proxy(s3.url) as proxy:
        proxy.meddle = cut
        rows = pa.table(read_files(location, io=FileIO(s3.settings(proxy.url))))
    assert rows["b"].to_pylist() == noise(3)["b"].to_pylist()
    ranges = [seen.headers["Range"] for seen in proxy.seen if "Range" in seen.headers]
    spans = [tuple(map(int, re.findall(r"\d+", text))) for text in ranges]
    assert any(
        after == (first + 300_000, last) for (first, last), after in itertools.pairwise(spans)
    )


def test_a_hadoop_catalog_needs_only_the_store(store, ns):
    catalog = catalog_on(store, ns, type="hadoop")
    create(catalog, "db.t")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: catalog.load_table("db.t").append(arrow([n])), range(6)))
    assert (catalog.list_namespaces(), catalog.list_tables("db")) == ([("db",)], [("db", "t")])
    assert_holds(catalog.load_table("db.t"), range(6))
    catalog.purge_table("db.t")
    catalog.drop_namespace("db")
    assert store.keys(ns + "/") == []


def test_the_command(store, ns, tmp_path):
    flags = [text for pair in store.properties.items() for text in ("--set", "=".join(pair))]
    bergy = Bergy(tmp_path, "--warehouse", f"{store.root}/{ns}", *flags)
    bergy.write("append", "db.t", arrow(range(4)), "--create", "--format-version", 3)
    bergy.write("append", "db.t", arrow([4]))
    bergy.run("properties", "set", "db.t", "write.delete.mode=merge-on-read")
    bergy.run("delete", "db.t", "--where", "id = 0")
    assert_same(bergy.read("db.t"), orders([1, 2, 3, 4]))
    bergy.run("compact", "run", "db.t")
    bergy.run("expire-snapshots", "db.t", "--older-than", "0s", "--yes")
    bergy.run("verify", "db.t", "--deep")
    assert_same(bergy.read(f"{store.root}/{ns}/db/t"), orders([1, 2, 3, 4]))
    bergy.run("drop", "table", "db.t", "--purge", "--yes")
    assert store.keys(ns + "/") == []


def test_a_store_that_ignores_the_condition_is_refused(s3, ns):
    with Proxy(s3.url) as proxy:
        catalog = catalog_on(s3, ns, proxy.url, type="hadoop")
        proxy.meddle = lambda request, send: Reply() if request.method == "PUT" else send()
        with pytest.raises(ex.UnsupportedError, match="two writers could lose"):
            create(catalog, "db.t")


def test_a_scan_makes_few_requests(s3, ns):
    generator = random.Random(1)
    rows = pa.table({f"c{n}": [generator.random() for _ in range(20_000)] for n in range(12)})
    with Proxy(s3.url) as proxy:
        table = catalog_on(s3, ns, proxy.url).create_table("db.t", rows.schema)
        table.append(rows)
        assert table.scan().to_arrow().to_pydict() == rows.to_pydict()
        proxy.seen.clear()
        report = table.scan().explain()
    # The manifest list, the manifest, the end of the file, and the rest of it.
    assert report.requests == len(proxy.seen) == 4
    assert 12 * 20_000 * 7 < report.bytes_fetched < 12 * 20_000 * 11


def test_a_write_fetches_each_manifest_once(s3, ns):
    """It plans, makes its snapshot, and after another's commit does both again."""
    with Proxy(s3.url) as proxy:
        catalog = catalog_on(s3, ns, proxy.url)
        table = create(catalog, "db.t", properties={"write.delete.mode": "merge-on-read"})
        for start in range(0, 12, 3):
            table.append(arrow(range(start, start + 3)))
        catalog.load_table("db.t").maintenance.compact(rewrite_all=True, row_filter="id < 6")
        old = {manifest["path"] for manifest in table.inspect.manifests().to_pylist()}
        proxy.seen.clear()
        table.delete("id = 1")
        fetched = [f"s3:/{request.path}" for request in proxy.seen if request.method == "GET"]
        assert sorted(path for path in fetched if path in old) == sorted(old)
        assert_holds(table, [0, *range(2, 12)])


def test_an_export_replaces_no_object_of_the_table(s3, ns, tmp_path):
    catalog = load_catalog(local=tmp_path, warehouse=f"{s3.root}/{ns}", **s3.properties)
    catalog.create_namespace("db")
    table = create(catalog, "db.t")
    table.append(arrow([1]))
    live = table.scan().plan_files()[0].file.file_path
    for spelling in (live, live.replace("s3:", "s3a:")):
        with pytest.raises(ex.ValidationError, match="a file of the table"):
            write_file(table.scan("id = 9"), spelling, io=table.io)
    assert_holds(table, [1])
    assert [write_file(table.scan(), f"{s3.root}/{ns}/o.csv", io=table.io) for _ in "12"] == [1, 1]

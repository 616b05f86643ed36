"""What the credentials and signatures of `bergy serve` open on a real store, and what not."""

import boto3
import pytest
import requests
from botocore.exceptions import ClientError

from bergy.catalog import load_catalog
from servers.kit.rows import arrow, assert_holds, create
from servers.kit.served import embedded, serving
from servers.kit.stores import BUCKET, S3_SECRET

TABLE = "/v1/namespaces/db/tables/t"


@pytest.fixture
def served(s3, tmp_path, ns):
    """`db.t` is the table in question. The name of `db.t2`'s folder starts with that of its own."""
    properties = embedded(tmp_path) | {"warehouse": f"{s3.root}/{ns}", **s3.properties}
    with serving(tmp_path, properties) as server:
        server.catalog.create_namespace("db")
        for name in ("t", "t2"):
            create(server.catalog, f"db.{name}", location=f"{s3.root}/{ns}/db/{name}")
            s3.put(f"{ns}/db/{name}/data/x", b"rows")
        yield server
    assert S3_SECRET not in server.log.read_text()


def ask(served, secret, path, body=None):
    headers = {"Authorization": f"Bearer {secret}"}
    answer = requests.request(
        "POST" if body else "GET", served.uri + path, json=body, headers=headers
    )
    assert S3_SECRET not in answer.text
    return answer


def vended_client(served, secret):
    config = ask(served, secret, TABLE).json()["storage-credentials"][0]["config"]
    return boto3.client(
        "s3",
        endpoint_url=config["s3.endpoint"],
        region_name=config["s3.region"],
        aws_access_key_id=config["s3.access-key-id"],
        aws_secret_access_key=config["s3.secret-access-key"],
        aws_session_token=config["s3.session-token"],
    )


def succeeds(call, **arguments):
    try:
        call(Bucket=BUCKET, **arguments)
    except ClientError as error:
        assert error.response["Error"]["Code"] == "AccessDenied"  # noqa: PT017
        return False
    return True


@pytest.mark.parametrize("right", ["read", "write"])
def test_credentials_open_one_table(served, ns, right):
    client = vended_client(served, served.catalog.add_client("c", **{right: "db"}))
    own, other = f"{ns}/db/t", f"{ns}/db/t2"
    assert succeeds(client.get_object, Key=f"{own}/data/x")
    assert succeeds(client.list_objects_v2, Prefix=f"{own}/")
    assert succeeds(client.put_object, Key=f"{own}/data/y") == (right == "write")
    assert succeeds(client.delete_object, Key=f"{own}/data/x") == (right == "write")
    assert not succeeds(client.put_object, Key=f"{own}/metadata/00009-a.metadata.json")
    for call in (client.get_object, client.put_object, client.delete_object):
        assert not succeeds(call, Key=f"{other}/data/x")
    assert not succeeds(client.list_objects_v2, Prefix=own)
    assert not succeeds(
        client.copy_object, Key=f"{own}/data/z", CopySource=f"{BUCKET}/{other}/data/x"
    )


def sign(served, secret, method, url, headers=None, body=None):
    request = {"method": method, "uri": url, "region": "us-east-1", "headers": headers or {}}
    return ask(served, secret, f"{TABLE}/sign", request | ({"body": body} if body else {}))


def test_the_store_takes_a_signed_request(served, s3, ns):
    secret = served.catalog.add_client("c", read="db")
    signed = sign(served, secret, "GET", f"{s3.url}/{BUCKET}/{ns}/db/t/data/x").json()
    headers = {name: values[0] for name, values in signed["headers"].items()}
    assert requests.get(signed["uri"], headers=headers).content == b"rows"
    assert requests.get(signed["uri"].replace("/t/", "/t2/"), headers=headers).status_code == 403


def test_nothing_outside_the_table_is_signed(served, s3, ns):
    writer = served.catalog.add_client("writer", write="db")
    reader = served.catalog.add_client("reader", read="db")
    bucket = f"{s3.url}/{BUCKET}"
    own = f"{bucket}/{ns}/db/t"

    def deletion(*tables):
        keys = "".join(f"<Object><Key>{ns}/db/{name}/data/x</Key></Object>" for name in tables)
        return "POST", f"{bucket}?delete", None, f"<Delete>{keys}</Delete>"

    for request in [("PUT", f"{own}/data/y"), ("DELETE", f"{own}/data/x"), deletion("t")]:
        assert sign(served, writer, *request).status_code == 200, request
        assert sign(served, reader, *request).status_code == 403, request
    for request in [
        ("GET", f"{own}2/data/x"),
        ("GET", f"{own}/../t2/data/x"),
        ("GET", f"{own}/%2E%2E/t2/data/x"),
        ("GET", f"{own}%2F..%2Ft2/data/x"),
        ("GET", f"{s3.url}/other/{ns}/db/t/data/x"),
        ("GET", f"http://store.invalid/{BUCKET}/{ns}/db/t/data/x"),
        ("GET", f"{s3.url.replace('//', f'//{BUCKET}.')}/{ns}/db/t/data/x"),
        ("GET", bucket),
        ("GET", f"{bucket}?list-type=2&prefix={ns}/db/t"),
        ("GET", f"{bucket}?prefix={ns}/db/t/&prefix={ns}/"),
        ("GET", f"{bucket}?policy&prefix={ns}/db/t/"),
        ("PUT", f"{own}/data/x?acl"),
        ("PUT", f"{own}/data/y", {"x-amz-acl": ["public-read"]}),
        ("PUT", f"{own}/data/y", {"X-Amz-Copy-Source": [f"{BUCKET}/{ns}/db/t2/data/x"]}),
        ("PUT", f"{own}/metadata/00009-a.metadata.json"),
        ("DELETE", bucket),
        deletion("t", "t2"),
    ]:
        assert sign(served, writer, *request).status_code == 403, request


@pytest.mark.parametrize("delegation", ["vended-credentials", "remote-signing"])
def test_bergy_needs_no_keys(served, delegation):
    secret = served.catalog.add_client("c", write="db")
    header = {"header.X-Iceberg-Access-Delegation": delegation}
    table = create(load_catalog("lake", uri=served.uri, credential=f"c:{secret}", **header), "db.u")
    table.append(arrow(range(4)))
    table.delete("id = 0")
    assert_holds(table, [1, 2, 3])
    assert_holds(served.catalog.load_table("db.u"), [1, 2, 3])

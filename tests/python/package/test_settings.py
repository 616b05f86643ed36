"""Settings that decide where data goes, who we act as, and how it is protected, against mocks."""

import base64
import hashlib
import json
import os
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest

from bergy import exceptions as ex
from bergy.catalog import load_catalog
from bergy.files import write_file
from bergy.io import FileIO

sys.path.append(str(Path(__file__).resolve().parents[2] / "interop"))
from servers.kit.web import Reply, Web

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

KEYS = {"client.access-key-id": "given", "client.secret-access-key": "x", "client.region": "r"}
PROFILE_KEYS = "aws_access_key_id=filed\naws_secret_access_key=x\n"
SSE = "x-amz-server-side-encryption"


def answer(request):
    """As little of S3, STS, Glue, GCS and Azure as an upload or a listing needs."""
    if b"Action=AssumeRole" in request.body:
        result, role = request.form["Action"] + "Result", request.form["RoleArn"]
        keys = f"<AccessKeyId>{role}</AccessKeyId><SecretAccessKey>x</SecretAccessKey>"
        return Reply(200, f"<R><{result}><Credentials>{keys}</Credentials></{result}></R>")
    if "uploads" in request.query:
        root = "InitiateMultipartUploadResult"
        return Reply(200, f"<{root}><UploadId>1</UploadId></{root}>")
    if "uploadId" in request.query:
        return Reply(200, "<CompleteMultipartUploadResult/>", {"ETag": "e"})
    return Reply(200, {"DatabaseList": [{"Name": "in_glue"}]})


@pytest.fixture
def web(monkeypatch):
    """It is also the proxy for TLS, and tunnels nothing, so no request can leave the machine."""
    with Web(answer) as server:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("https_proxy", server.url)
        yield server


@pytest.fixture
def aws_config(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    return (tmp_path / "config").write_text


def put(web, location, settings, rows=None):
    """Returns the last request of the upload."""
    write_file(rows or pa.table({"n": [1]}), location, io=FileIO(settings))
    return web.seen[-1]


def put_s3(web, settings, rows=None):
    return put(web, "s3://b/f.csv", {"s3.endpoint": web.url, **KEYS, **settings}, rows)


def signer(request):
    return request.headers["Authorization"].partition("Credential=")[2].partition("/")[0]


@pytest.mark.parametrize(
    "choice",
    [
        {"catalog-impl": "org.apache.iceberg.aws.glue.GlueCatalog"},
        {"py-catalog-impl": "pyiceberg.catalog.glue.GlueCatalog"},
        {"catalog-impl": "org.apache.iceberg.aws.glue.GlueCatalog", "type": "GLUE"},
    ],
)
def test_a_class_chooses_the_catalog(web, choice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    catalog = load_catalog(**choice, **KEYS, **{"glue.endpoint": web.url})
    assert catalog.list_namespaces() == [("in_glue",)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["catalog-impl=org.apache.iceberg.nessie.NessieCatalog"], "catalog-impl names org."),
        (["py-catalog-impl=acme.Catalog", "uri=sqlite:///c.db"], "py-catalog-impl names acme."),
        (["catalog-impl=org.apache.iceberg.hive.HiveCatalog", "type=sql"], "but the type is sql"),
        (["sql.dialect=postgres", "type=sql", "uri=dbname=lake"], "sql.dialect is postgres"),
        (["uri=jdbc:postgresql://127.0.0.1:1/d", "jdbc.socketFactory=a.B"], "'socketFactory'"),
    ],
)
def test_no_other_catalog_stands_in_for_the_one_that_was_meant(bergy, settings, message):
    flags = [word for setting in settings for word in ("--set", setting)]
    assert message in bergy.fails("create", "namespace", "db", *flags, status=None)
    assert list(bergy.folder.iterdir()) == []


def test_a_drivers_option_is_passed_over_at_its_default():
    with pytest.raises(ex.StorageError, match="cannot connect"):
        load_catalog(
            "c", uri="jdbc:mysql://127.0.0.1:1/d?integratedSecurity=false"
        ).list_namespaces()


def test_unique_table_locations(tmp_path):
    catalog = load_catalog(local=tmp_path, **{"unique-table-location": "true"})
    catalog.create_namespace("db")
    assert len(Path(catalog.create_table("db.t", "n int").location()).name) == len("t-") + 36


@pytest.mark.parametrize(
    ("settings", "algorithm", "key"),
    [
        ({}, None, None),
        ({"s3.server-side-encryption": "AES256"}, "AES256", None),
        ({"s3.server-side-encryption": "aws:kms", "s3.sse-kms-key-id": "k"}, "aws:kms", "k"),
        ({"s3.sse-kms-key-id": "k"}, "aws:kms", "k"),
        ({"s3.sse.type": "dsse-kms", "s3.sse-kms-key-id": "k"}, "aws:kms:dsse", "k"),
        ({"s3.sse.type": "kms", "s3.sse.key": "k", "s3.sse-kms-key-id": "k"}, "aws:kms", "k"),
    ],
)
def test_s3_encrypts_by_either_spelling(web, settings, algorithm, key):
    headers = put_s3(web, settings).headers
    assert (headers[SSE], headers[f"{SSE}-aws-kms-key-id"]) == (algorithm, key)


@pytest.mark.parametrize(
    "settings",
    [
        {"s3.server-side-encryption": "rot13"},
        {"s3.server-side-encryption": "aws:kms", "s3.sse.type": "none"},
        {"s3.sse-kms-key-id": "k", "s3.server-side-encryption": "AES256"},
        {"s3.sse-kms-key-id": "k", "s3.sse.type": "kms", "s3.sse.key": "another"},
        {"s3.sse.key": "k"},
        {"s3.access-points.b": "arn:aws:s3:r:1:accesspoint/a"},
    ],
)
def test_s3_refuses_what_it_would_not_use(web, settings):
    with pytest.raises((ex.ValidationError, ex.UnsupportedError), match=next(iter(settings))):
        put_s3(web, settings)
    assert web.seen == []


def test_s3_tags_and_digests_go_with_small_and_large_files(web):
    settings = {"s3.write.tags.team": "a&b=c d", "s3.write.tags.tier": "1"}
    settings |= {"s3.checksum-enabled": "true", "s3.multipart.part-size-bytes": str(5 << 20)}
    put_s3(web, settings)
    put_s3(web, settings, pa.table({"text": ["x" * (1 << 20)] * 6}))
    small, begin, *parts, _ = web.seen
    for request in (small, begin):
        assert request.headers["x-amz-tagging"] == "team=a%26b%3Dc%20d&tier=1"
    assert len(parts) == 2
    for request in (small, *parts):
        assert (
            base64.b64decode(request.headers["Content-MD5"]) == hashlib.md5(request.body).digest()
        )


def test_an_access_points_alias_stands_for_its_bucket(web):
    assert put_s3(web, {"s3.access-points.b": "a-s3alias"}).path == "/a-s3alias/f.csv"
    assert put_s3(web, {"s3.access-points.other": "arn:x"}).path == "/b/f.csv"


def test_a_profiles_endpoints_count_after_the_environments(web, aws_config, monkeypatch):
    def first_segment(settings=KEYS):
        return put(web, "s3://b/f.csv", settings).path.split("/")[1]

    profile = f"[profile lake]\ns3 =\n  addressing_style = path\nendpoint_url = {web.url}/all\n"
    services = f"services = ours\n[services ours]\ns3 =\n  endpoint_url = {web.url}/s3\n"
    services += f"glue =\n  endpoint_url = {web.url}/glue\nsts =\n  endpoint_url = {web.url}/sts\n"
    aws_config(profile)
    assert first_segment({**KEYS, "aws-profile": "lake"}) == "all"
    monkeypatch.setenv("AWS_PROFILE", "lake")
    aws_config(profile + services)
    assert first_segment() == "s3"
    role = {"client.assume-role.arn": "role", "client.assume-role.tags.team": "a"}
    load_catalog("c", type="glue", **KEYS, **role).list_namespaces()
    sts, glue = web.seen[-2:]
    assert (sts.path, glue.path, signer(glue)) == ("/sts", "/glue", "role")
    assert (sts.form["Tags.member.1.Key"], sts.form["Tags.member.1.Value"]) == ("team", "a")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"{web.url}/variable")
    assert first_segment() == "variable"
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"{web.url}/own-variable")
    assert first_segment() == "own-variable"
    assert first_segment({**KEYS, "s3.endpoint": f"{web.url}/given"}) == "given"


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        ("services = gone", "services = gone"),
        ("use_fips_endpoint = true", "use_fips_endpoint"),
        # With its endpoint ignored, the profile asks for AWS's own.
        ("{url}\nignore_configured_endpoint_urls = true\nuse_fips_endpoint = true", "use_fips"),
        ("{url}\nlogin_session = arn", "uses login_session"),
        ("{url}\nrole_arn = r\nmfa_serial = m\nsource_profile = default\n" + PROFILE_KEYS, "mfa_"),
    ],
)
def test_what_a_profile_asks_in_vain_is_refused(web, aws_config, profile, message):
    aws_config("[default]\n" + profile.format(url=f"endpoint_url = {web.url}"))
    with pytest.raises((ex.ValidationError, ex.UnsupportedError), match=message):
        put(web, "s3://b/f.csv", {})
    assert web.seen == []


@pytest.mark.parametrize(
    ("profile", "settings", "expected"),
    [
        (PROFILE_KEYS, {}, "web"),
        (PROFILE_KEYS, {"s3.profile-name": "default"}, "filed"),
        (PROFILE_KEYS + "role_arn=own\nsource_profile=default\n", {}, "own"),
        (PROFILE_KEYS, KEYS, "given"),
    ],
)
def test_web_identity_has_botocores_place(web, profile, settings, expected, tmp_path, monkeypatch):
    (tmp_path / "credentials").write_text("[default]\n" + profile)
    (tmp_path / "token").write_text("identity")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    monkeypatch.setenv("AWS_ROLE_ARN", "web")
    monkeypatch.setenv("AWS_ENDPOINT_URL", web.url)
    assert signer(put(web, "s3://b/f.csv", settings)) == expected


@pytest.mark.parametrize("in_environment", [False, True])
def test_a_connection_string_serves_only_its_own_account(web, in_environment, monkeypatch):
    text = f"AccountName=a;SharedAccessSignature=sig=of-a;BlobEndpoint={web.url}/of-a"
    settings = {"adls.sas-token.b": "sig=of-b"}
    if in_environment:
        monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", text)
    else:
        settings["adls.connection-string"] = text
    with pytest.raises(ex.ValidationError, match="set adls.endpoint"):
        put(web, "abfss://box@b.dfs.localhost/f.csv", settings)
    assert web.seen == []
    for location in ("abfss://box@a.dfs.localhost/f.csv", "abfss://box/f.csv"):
        assert put(web, location, settings).target == "/of-a/box/f.csv?sig=of-a"
    settings["adls.blob-storage-authority"] = web.url.removeprefix("http://")
    settings["adls.blob-storage-scheme"] = "http"
    assert put(web, "abfss://box@b.dfs.localhost/f.csv", settings).target == "/b/box/f.csv?sig=of-b"


def test_gcs_acts_as_the_service_account_or_not_at_all(web):
    def issue(request):
        if request.path == "/token":
            return Reply(200, {"access_token": "mine"})
        if request.path == "/v1/projects/-/serviceAccounts/robot%40p:generateAccessToken":
            return Reply(200, {"accessToken": "robots", "expireTime": "2999-01-01T00:00:00Z"})
        return Reply(403 if "generateAccessToken" in request.path else 200, {})

    web.answer = issue
    key = dict.fromkeys(("client_id", "client_secret", "refresh_token"), "x")
    key |= {"type": "authorized_user", "token_uri": f"{web.url}/token"}
    settings = {"gcs.service.host": web.url, "bergy.iam.endpoint": web.url}
    settings |= {"gcs.jsonkey": json.dumps(key), "gcs.impersonate.service-account": "robot@p"}
    settings |= {"gcs.impersonate.delegates": "a@p, b@p", "gcs.impersonate.lifetime-seconds": "600"}
    assert put(web, "gs://b/f.csv", settings).headers["Authorization"] == "Bearer robots"
    assert web.seen[1].headers["Authorization"] == "Bearer mine"
    assert web.seen[1].json == {
        "delegates": ["projects/-/serviceAccounts/a@p", "projects/-/serviceAccounts/b@p"],
        "scope": ["https://www.googleapis.com/auth/cloud-platform"],
        "lifetime": "600s",
    }
    with pytest.raises(ex.StorageError, match="cannot act as stranger"):
        put(web, "gs://b/f.csv", {**settings, "gcs.impersonate.service-account": "stranger"})
    assert "generateAccessToken" in web.seen[-1].path


def test_a_requester_pays_on_gcs(web):
    settings = {"gcs.service.host": web.url, "gcs.no-auth": "true", "gcs.project-id": "ours"}
    assert "x-goog-user-project" not in put(web, "gs://b/f.csv", settings).headers
    settings["gcs.requester-pays"] = "true"
    assert put(web, "gs://b/f.csv", settings).headers["x-goog-user-project"] == "ours"


def first_mysql_packet(offers_tls, options):
    """What the client answers to a server's greeting: its name, or a request for TLS."""
    flags = 0x200 | 0x8000 | 0x80000 | (0x800 if offers_tls else 0)
    greeting = b"\x0a8.0.0\0" + b"\1\0\0\0" + b"s" * 8 + b"\0"
    greeting += struct.pack("<HBHHB", flags & 0xFFFF, 45, 2, flags >> 16, 21) + bytes(10)
    greeting += b"s" * 12 + b"\0mysql_native_password\0"

    def serve(listener):
        with listener.accept()[0] as client, client.makefile("rb") as stream:
            listener.close()
            client.sendall(struct.pack("<I", len(greeting)) + greeting)
            return stream.read(int.from_bytes(stream.read(4)[:3], "little"))

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(20)
        uri = f"mysql://tester:x@127.0.0.1:{listener.getsockname()[1]}/d{options}"
        packet = pool.submit(serve, listener)
        with pytest.raises(ex.StorageError):
            load_catalog("c", uri=uri).list_namespaces()
        return packet.result()


@pytest.mark.parametrize(
    ("offers_tls", "options", "is_plain"),
    [
        (True, "", False),
        (True, "?sslMode=PREFERRED", False),
        (True, "?sslMode=DISABLED", True),
        (True, "?useSSL=false", True),
        (True, "?ssl_disabled=true", True),
        (False, "", True),
    ],
)
def test_mysql_uses_tls_where_it_is_offered(offers_tls, options, is_plain):
    packet = first_mysql_packet(offers_tls, options)
    assert (b"tester" in packet, packet[1] & 0x08 == 0) == (is_plain, is_plain)


# Keys that Nessie, Lakekeeper and Polaris send, with one that nobody knows.
FROM_SERVERS = {
    "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
    "py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO",
    "rest-metrics-reporting-enabled": "false",
    "nessie.is-nessie-catalog": "true",
    "default-base-location": "s3://b",
    "s3.use-arn-region-enabled": "true",
    "s3.remote-signing-enabled": "false",
    "s3.signer": "S3V4RestSigner",
    "expiration-time": "0",
    "region": "r",
    "s3.of-the-future": "true",
}


@pytest.fixture
def serve_table(web, catalog):
    """Makes `web` a REST catalog of one table, and its S3."""
    location = catalog.create_table("db.t", "n int").metadata_location
    table = {"metadata": json.loads(Path(location.removeprefix("file://")).read_text())}

    def serve(place, settings):
        given = {"defaults": {}, "overrides": {}, "config": {}, "vended": {}}
        given[place] = {"s3.endpoint": web.url, **KEYS, **settings}
        vended = [{"prefix": "s3://b", "config": given.pop("vended")}]
        body = {**table, **given, "metadata-location": location, "storage-credentials": vended}
        web.answer = lambda request: Reply(404 if "bergy" in request.path else 200, body)
        return load_catalog("c", uri=web.url)

    return serve


@pytest.mark.parametrize("place", ["defaults", "overrides", "config", "vended"])
def test_a_servers_keys_are_judged_alike_but_without_notices(web, serve_table, place, bergy):
    def upload(settings):
        io = serve_table(place, settings).load_table("db.t").io
        write_file(pa.table({"n": [1]}), "s3://b/f.csv", io=io)
        return web.seen[-1]

    assert upload({**FROM_SERVERS, "s3.sse-kms-key-id": "k"}).headers[SSE] == "aws:kms"
    assert "warning" not in bergy("schema", "db.t", "--uri", web.url).stderr
    with pytest.raises(ex.UnsupportedError, match="s3.access-grants.enabled"):
        upload({"s3.access-grants.enabled": "true"})
    assert web.seen[-1].method == "GET"


@pytest.mark.parametrize("place", ["overrides", "config"])
def test_a_server_cannot_ask_for_a_token_exchange_in_vain(serve_table, place):
    with pytest.raises(ex.UnsupportedError, match="token-type:jwt"):
        serve_table(place, {"urn:ietf:params:oauth:token-type:jwt": "t"}).load_table("db.t")


def test_a_servers_defaults_for_new_tables_count(web, serve_table):
    serve_table("defaults", {"table-default.owner": "us"}).create_table("db.t", "n int")
    assert next(r for r in web.seen if r.method == "POST").json["properties"]["owner"] == "us"


@pytest.mark.parametrize(("delegate", "sends_token"), [("oauth2", True), ("none", False)])
def test_a_signature_goes_with_the_authentication_that_is_named(web, delegate, sends_token):
    settings = {"rest.auth.type": "sigv4", "rest.auth.sigv4.delegate-auth-type": delegate}
    load_catalog("c", uri=web.url, token="hush", **KEYS, **settings)
    assert (signer(web.seen[0]), "hush" in str(web.seen[0].headers)) == ("given", sends_token)

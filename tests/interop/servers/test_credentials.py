"""Finding credentials, and keeping them safe. Every source is a file or a mock on loopback."""

import base64
import datetime
import ipaddress
import json
import ssl
import time

import pyarrow as pa
import pytest
from azure.storage.blob import ContainerSasPermissions, generate_container_sas
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from bergy import exceptions as ex
from bergy.catalog import load_catalog
from bergy.files import read_files, write_file
from bergy.io import FileIO
from servers.kit import stores
from servers.kit.process import HOST, free_port
from servers.kit.stores import BUCKET, S3_KEY, S3_SECRET
from servers.kit.web import Proxy, Reply, Web

ROWS = pa.table({"n": [1, 2, 3]})
KEYS = {"AccessKeyId": S3_KEY, "SecretAccessKey": S3_SECRET}
CONFIG = {"defaults": {}, "overrides": {}}


def round_trip(store, ns, properties):
    io, location = FileIO(properties), f"{store.root}/{ns}/a=1.parquet"
    write_file(ROWS, location, io=io)
    assert pa.table(read_files(location, io=io)).to_pydict() == ROWS.to_pydict()


def sts_answer(result):
    keys = "".join(f"<{name}>{value}</{name}>" for name, value in KEYS.items())
    return Reply(200, f"<R><{result}><Credentials>{keys}</Credentials></{result}></R>")


def from_environment(env, *_):
    env("AWS_ACCESS_KEY_ID", S3_KEY)
    env("AWS_SECRET_ACCESS_KEY", S3_SECRET)


def from_profile(env, folder, _):
    text = f"\ufeff[lake]\r\naws_access_key_id = {S3_KEY}\r\n# ours\r\n"
    text += f"aws_secret_access_key = {S3_SECRET}\r\n[default]\naws_access_key_id=no\n"
    (folder / "credentials").write_text(text)
    env("AWS_SHARED_CREDENTIALS_FILE", str(folder / "credentials"))
    env("AWS_PROFILE", "lake")


def from_process(env, folder, _):
    (folder / "keys").write_text(json.dumps({"Version": 1, **KEYS}))
    (folder / "config").write_text(f"[default]\ncredential_process = cat '{folder}/keys'\n")
    env("AWS_CONFIG_FILE", str(folder / "config"))


def from_assumed_role(env, folder, web):
    text = "[default]\nrole_arn=arn:role\nsource_profile=base\n"
    text += "[profile base]\naws_access_key_id=caller\naws_secret_access_key=x\n"
    (folder / "config").write_text(text)
    env("AWS_CONFIG_FILE", str(folder / "config"))
    env("AWS_ENDPOINT_URL_STS", web.url)
    web.answer = lambda request: (
        sts_answer("AssumeRoleResult")
        if request.form["RoleArn"] == "arn:role" and "=caller/" in request.headers["Authorization"]
        else Reply(403)
    )


def from_web_identity(env, folder, web):
    (folder / "token").write_text("identity\n")
    env("AWS_WEB_IDENTITY_TOKEN_FILE", str(folder / "token"))
    env("AWS_ROLE_ARN", "arn:role")
    env("AWS_ENDPOINT_URL_STS", web.url)
    web.answer = lambda request: (
        sts_answer("AssumeRoleWithWebIdentityResult")
        if request.form["WebIdentityToken"] == "identity"
        else Reply(403)
    )


def from_container(env, _, web):
    env("AWS_CONTAINER_CREDENTIALS_FULL_URI", web.url + "/keys")
    env("AWS_CONTAINER_AUTHORIZATION_TOKEN", "pod")
    web.answer = lambda request: Reply(
        200 if request.headers["Authorization"] == "pod" else 403, KEYS
    )


def from_instance(env, _, web):
    env("AWS_EC2_METADATA_SERVICE_ENDPOINT", web.url)
    env("AWS_EC2_METADATA_DISABLED", "false")

    def answer(request):
        if request.method == "PUT":
            return Reply(200, "session")
        if request.headers["X-aws-ec2-metadata-token"] != "session":
            return Reply(401)
        return Reply(200, KEYS if request.path.endswith("/worker") else "worker")

    web.answer = answer


@pytest.mark.parametrize(
    "source",
    [
        from_environment,
        from_profile,
        from_process,
        from_assumed_role,
        from_web_identity,
        from_container,
        from_instance,
    ],
)
def test_the_aws_chain(source, s3, ns, monkeypatch, tmp_path):
    settings = {"s3.endpoint": s3.url}
    with pytest.raises(ex.StorageError, match="found no AWS credentials"):
        round_trip(s3, ns, settings)
    with Web(None) as web:
        source(monkeypatch.setenv, tmp_path, web)
        round_trip(s3, ns, settings)


def test_a_wrong_secret_is_refused_and_not_repeated(s3, ns):
    with pytest.raises(ex.ForbiddenError, match="403 SignatureDoesNotMatch") as raised:
        round_trip(s3, ns, {**s3.properties, "s3.secret-access-key": "hush-hush"})
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["s3a", "s3n"])
def test_hadoops_schemes(scheme, s3, ns):
    write_file(ROWS, f"{scheme}://{BUCKET}/{ns}/f.parquet", io=FileIO(s3.properties))
    assert s3.keys(ns + "/") == [f"{ns}/f.parquet"]


def test_a_bucket_in_another_region_is_found(s3, ns):
    moved = Reply(301, headers={"x-amz-bucket-region": "us-east-1"})
    with Proxy(s3.url) as proxy:
        proxy.meddle = lambda request, send: (
            send() if "/us-east-1/" in request.headers["Authorization"] else moved
        )
        round_trip(s3, ns, {**s3.settings(proxy.url), "s3.region": "eu-west-1"})


def test_a_proxy_is_used(s3, ns):
    with Proxy(s3.url) as proxy:
        round_trip(s3, ns, {**s3.properties, "s3.proxy-uri": proxy.url})
    assert {seen.method for seen in proxy.seen if seen.target.startswith(s3.url)} == {"GET", "PUT"}


def test_azure_keys_and_signatures(start, ns):
    azure = start(stores.azurite)
    endpoint = {"adls.endpoint": f"{azure.url}/{stores.AZURE_ACCOUNT}"}
    signature = generate_container_sas(
        stores.AZURE_ACCOUNT,
        BUCKET,
        stores.AZURE_KEY,
        permission=ContainerSasPermissions(read=True, write=True, list=True),
        expiry=datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=1),
    )
    host = azure.root.partition("@")[2]
    round_trip(azure, ns, {**endpoint, f"adls.sas-token.{host}": signature})
    round_trip(azure, ns, {**endpoint, "adls.account-key": stores.AZURE_KEY})
    for wrong in ({"adls.account-key": "d3Jvbmc="}, {"adls.sas-token": signature + "x"}):
        with pytest.raises(ex.StorageError, match="HTTP 403"):
            round_trip(azure, ns, {**endpoint, **wrong})


def test_azure_tokens(monkeypatch):
    def answer(request):
        if request.path == "/tenant/oauth2/v2.0/token" and request.form["client_secret"] == "s":
            return Reply(200, {"access_token": "issued", "expires_in": 3600})
        return Reply(201)

    application = {"adls.tenant-id": "tenant", "adls.client-id": "c", "adls.client-secret": "s"}
    with Web(answer) as web:
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", web.url)
        for settings, token in (({"adls.token": "given"}, "given"), (application, "issued")):
            io = FileIO({"adls.endpoint": web.url, **settings})
            write_file(ROWS, "wasbs://box@me.blob.core.windows.net/f.csv", io=io)
            assert web.seen[-1].path == "/box/f.csv"
            assert web.seen[-1].headers["Authorization"] == f"Bearer {token}"


def test_a_location_cannot_lead_a_token_elsewhere():
    with pytest.raises(ex.ValidationError, match="is not Azure's"):
        write_file(ROWS, "abfss://box@me.dfs.localhost/f.csv", io=FileIO({"adls.token": "t"}))


@pytest.fixture(scope="module")
def private_key():
    return rsa.generate_private_key(65537, 2048)


def pem_of(key):
    kind = serialization.PrivateFormat.PKCS8
    return key.private_bytes(serialization.Encoding.PEM, kind, serialization.NoEncryption())


def test_a_google_service_account(start, ns, private_key, tmp_path):
    def issue(request):
        signed, _, signature = request.form["assertion"].rpartition(".")
        decode = lambda text: base64.urlsafe_b64decode(text + "==")  # noqa: E731
        private_key.public_key().verify(
            decode(signature), signed.encode(), padding.PKCS1v15(), hashes.SHA256()
        )
        claims = json.loads(decode(signed.partition(".")[2]))
        return Reply(200, {"access_token": f"for-{claims['iss']}", "expires_in": 3600})

    gcs = start(stores.fake_gcs)
    with Web(issue) as issuer, Proxy(gcs.url) as proxy:
        key = {"type": "service_account", "client_email": "robot", "token_uri": issuer.url}
        path = tmp_path / "key.json"
        path.write_text(json.dumps({**key, "private_key": pem_of(private_key).decode()}))
        round_trip(gcs, ns, {"gcs.service.host": proxy.url, "gcs.keypath": str(path)})
    assert len(issuer.seen) == 1
    assert {seen.headers["Authorization"] for seen in proxy.seen} == {"Bearer for-robot"}


def test_tls_is_verified_unless_turned_off(private_key, tmp_path):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))])
    builder = x509.CertificateBuilder(name, name, private_key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, False).sign(private_key, hashes.SHA256())
    path = tmp_path / "server.pem"
    path.write_bytes(certificate.public_bytes(serialization.Encoding.PEM) + pem_of(private_key))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with Web(lambda _: Reply(200, CONFIG), context) as web:
        with pytest.raises(ex.StorageError, match="certificate"):
            load_catalog("c", uri=web.url, token="t")
        assert web.seen == []
        load_catalog("c", uri=web.url, **{"ssl.cabundle": str(path)})
        load_catalog("c", uri=web.url, **{"ssl.verify": "false"})
        assert len(web.seen) == 2


def test_credentials_follow_no_redirect_to_another_server():
    with Web(lambda _: Reply(200, CONFIG)) as other:
        away = Reply(307, headers={"Location": f"{other.url}/v1/config"})
        with Web(lambda _: away) as web, pytest.raises(ex.StorageError, match="do not follow"):
            load_catalog("c", uri=web.url, token="t")
        assert other.seen == []


def test_a_silent_server_times_out():
    settings = {"rest.request-timeout": "1", "rest.retry.num-retries": "0"}
    with Web(lambda _: time.sleep(30)) as web, pytest.raises(ex.StorageError, match="timed out"):
        load_catalog("c", uri=web.url, **settings)


@pytest.mark.parametrize("uri", ["postgresql://u:hush@{}/d", "mysql://u:hush@{}/d", "thrift://{}"])
def test_a_server_that_is_down_is_named_without_the_password(uri):
    with pytest.raises(ex.StorageError, match="connect") as raised:
        load_catalog("c", uri=uri.format(f"{HOST}:{free_port()}")).list_namespaces()
    assert "hush" not in str(raised.value)

"""The object stores. Each gives a Store, with another client's view of its files."""

import json
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import quote

import boto3
from azure.storage.blob import BlobServiceClient
from peers import CACHE

from servers.kit.process import HOST, free_port, running, until

BUCKET = "lake"
S3_KEY, S3_SECRET = "tester", "s3-secret-of-the-tests"
AZURE_ACCOUNT, AZURE_KEY = "tester", "YXp1cmUta2V5LW9mLXRoZS10ZXN0cw=="


@dataclass
class Store:
    root: str
    url: str
    settings: object  # From the server's URL, or a proxy's, to storage properties.
    keys: object  # From a prefix to the keys under it.
    put: object
    client: object = None

    @property
    def properties(self):
        return self.settings(self.url)


def s3_client(url, service="s3"):
    keys = {"aws_access_key_id": S3_KEY, "aws_secret_access_key": S3_SECRET}
    return boto3.client(service, endpoint_url=url, region_name="us-east-1", **keys)


def s3_settings(url):
    return {
        "s3.endpoint": url,
        "s3.access-key-id": S3_KEY,
        "s3.secret-access-key": S3_SECRET,
        "s3.region": "us-east-1",
    }


@contextmanager
def minio(folder):
    port = free_port()
    url = f"http://{HOST}:{port}"
    env = {
        "MINIO_ROOT_USER": S3_KEY,
        "MINIO_ROOT_PASSWORD": S3_SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    command = [CACHE / "minio/bin/minio", "server", "--address", f"{HOST}:{port}", "data"]
    with running(command, port, folder, env):
        client = s3_client(url)

        def has_bucket():
            try:
                return client.create_bucket(Bucket=BUCKET)
            except client.exceptions.ClientError:
                return None

        def keys(prefix):
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
            return [item["Key"] for page in pages for item in page.get("Contents", [])]

        def put(key, data):
            client.put_object(Bucket=BUCKET, Key=key, Body=data)

        until(has_bucket, "MinIO")
        yield Store(f"s3://{BUCKET}", url, s3_settings, keys, put, client)


def azure_settings(url):
    text = (
        f"DefaultEndpointsProtocol=http;AccountName={AZURE_ACCOUNT};AccountKey={AZURE_KEY};"
        f"BlobEndpoint={url}/{AZURE_ACCOUNT};"
    )
    return {"adls.connection-string": text}


@contextmanager
def azurite(folder):
    port = free_port()
    url = f"http://{HOST}:{port}"
    command = [CACHE / "azurite/node_modules/.bin/azurite-blob", "--blobHost", HOST]
    command += ["--blobPort", port, "--inMemoryPersistence", "--silent", "--disableTelemetry"]
    command += ["--skipApiVersionCheck"]
    with running(command, port, folder, {"AZURITE_ACCOUNTS": f"{AZURE_ACCOUNT}:{AZURE_KEY}"}):
        text = azure_settings(url)["adls.connection-string"]
        client = BlobServiceClient.from_connection_string(text).create_container(BUCKET)
        yield Store(
            f"abfss://{BUCKET}@{AZURE_ACCOUNT}.dfs.core.windows.net",
            url,
            azure_settings,
            lambda prefix: list(client.list_blob_names(name_starts_with=prefix)),
            client.upload_blob,
            client,
        )


def gcs_settings(url):
    token = {"gcs.oauth2.token": "gcs-token", "gcs.oauth2.token-expires-at": "4000000000000"}
    return {"gcs.service.host": url, **token}


@contextmanager
def fake_gcs(folder):
    port = free_port()
    url = f"http://{HOST}:{port}"
    command = [CACHE / "fake-gcs/fake-gcs-server", "-scheme", "http", "-host", HOST, "-port", port]
    command += ["-backend", "memory", "-external-url", url, "-log-level", "error"]

    def ask(path, data=None, kind="application/json"):
        with urllib.request.urlopen(
            urllib.request.Request(url + path, data, {"Content-Type": kind})
        ) as answer:
            return json.load(answer)

    def keys(prefix):
        listing = ask(f"/storage/v1/b/{BUCKET}/o?maxResults=100000&prefix={quote(prefix)}")
        return [item["name"] for item in listing.get("items", [])]

    def put(key, data):
        path = f"/upload/storage/v1/b/{BUCKET}/o?uploadType=media&name={quote(key)}"
        ask(path, data, "application/octet-stream")

    with running(command, port, folder):
        ask("/storage/v1/b", json.dumps({"name": BUCKET}).encode())
        yield Store(f"gs://{BUCKET}", url, gcs_settings, keys, put)

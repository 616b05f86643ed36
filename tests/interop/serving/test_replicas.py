"""Two servers on one PostgreSQL, as behind a load balancer."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from servers.kit import catalogs
from servers.kit.rows import arrow, assert_holds, create
from servers.kit.served import embedded, serving
from servers.kit.sites import SITES

from bergy.catalog import load_catalog

TABLE = "/v1/namespaces/db/tables/t"


@pytest.fixture
def pair(start, tmp_path):
    properties = embedded(tmp_path) | SITES["postgres"].settings(start(catalogs.postgres))
    upkeep = "--maintain", "--maintain-every", "200ms"
    with (
        serving(tmp_path / "a", properties, *upkeep, name=tmp_path.name) as first,
        serving(tmp_path / "b", properties, *upkeep, name=tmp_path.name) as second,
    ):
        first.catalog.create_namespace("db")
        create(first.catalog, "db.t")
        yield first, second


def test_writers_through_both_lose_nothing(pair):
    def write(number):
        table = load_catalog("lake", uri=pair[number % 2].uri).load_table("db.t")
        for id in range(number * 25, number * 25 + 25):
            table.append(arrow([id]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    for server in pair:
        assert_holds(load_catalog("lake", uri=server.uri).load_table("db.t"), range(100))
        assert [event for event in server.events() if event["status"] >= 500] == []


def test_tokens_keys_and_revocations_hold_on_both(pair):
    first, second = pair
    secret = first.catalog.add_client("etl", write="db")
    form = {"grant_type": "client_credentials", "client_id": "etl", "client_secret": secret}
    token = requests.post(f"{first.uri}/v1/oauth/tokens", form).json()["access_token"]
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": str(uuid.uuid4())}
    assert requests.delete(second.uri + TABLE, headers=headers).status_code == 204
    create(first.catalog, "db.t")
    assert requests.delete(first.uri + TABLE, headers=headers).status_code == 204
    assert first.catalog.table_exists("db.t")
    first.catalog.revoke_client("etl")
    assert [requests.get(each.uri + TABLE, headers=headers).status_code for each in pair] == [
        401,
        401,
    ]

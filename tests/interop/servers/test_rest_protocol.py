"""The REST client against mocks, for what the reference server does not exercise."""

import itertools
import json
import time
from pathlib import Path

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from bergy import exceptions as ex
from bergy.catalog import load_catalog
from bergy.table import StaticTable
from servers.kit.rows import arrow, assert_holds, create
from servers.kit.web import Reply, Web, error

EMPTY = Reply(200, {"namespaces": []})


def serving(answer, **config):
    whole = {"defaults": {}, "overrides": {}, **config}
    return Web(lambda request: Reply(200, whole) if "/config" in request.path else answer(request))


def connect(web, **settings):
    return load_catalog("c", uri=web.url, **{"rest.retry.min-wait-ms": "1", **settings})


def test_settings_merge_as_defaults_then_ours_then_overrides():
    defaults = {"header.A": "default", "header.B": "default", "prefix": "catalogs/main"}
    with serving(lambda _: EMPTY, defaults=defaults, overrides={"header.C": "override"}) as web:
        connect(web, warehouse="a b", **{"header.B": "ours", "header.C": "ours"}).list_namespaces()
    config, listing = web.seen
    assert config.target == "/v1/config?warehouse=a%20b"
    assert listing.path == "/v1/catalogs/main/namespaces"
    assert [listing.headers[name] for name in "ABC"] == ["default", "ours", "override"]


@pytest.mark.parametrize(
    ("config", "joint"), [({}, "%1F"), ({"namespace-separator": "%2E"}, "%2E")]
)
def test_names_are_encoded_once(config, joint):
    def answer(request):
        return error(404, "NoSuchTableException") if "/tables/" in request.path else EMPTY

    with serving(answer, overrides=config) as web:
        catalog = connect(web)
        assert not catalog.table_exists(("a", "b c", "x/y"))
        catalog.list_namespaces(("a", "b c"))
    assert web.seen[1].path == f"/v1/namespaces/a{joint}b%20c/tables/x%2Fy"
    assert web.seen[-1].target.endswith(f"&parent=a{joint}b%20c")


def test_a_listing_ends_only_without_a_token():
    pages = {
        "": {"namespaces": [["a"]], "next-page-token": "x+ &=/"},
        "x+ &=/": {"namespaces": [], "next-page-token": "last"},
        "last": {"namespaces": [["b"]], "next-page-token": None},
    }
    with serving(lambda request: Reply(200, pages[request.query["pageToken"]])) as web:
        assert connect(web).list_namespaces() == [("a",), ("b",)]
        pages["last"]["next-page-token"] = "last"
        with pytest.raises(ex.StorageError, match="same page"):
            connect(web).list_namespaces()


def test_only_advertised_routes_are_asked():
    with serving(lambda _: EMPTY, endpoints=["GET /v1/{prefix}/namespaces"]) as web:
        catalog = connect(web)
        with pytest.raises(ex.UnsupportedError, match="does not offer POST"):
            catalog.create_namespace("a")
        assert not catalog.view_exists("a.v")
        assert len(web.seen) == 1


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (error(403, "ForbiddenException", "not for you"), ex.ForbiddenError, "denied.*not for you"),
        (error(400, "BadRequestException", "odd name"), ex.ValidationError, "odd name"),
        (error(404, "NotFoundException", "file is gone"), ex.StorageError, "file is gone"),
        (Reply(200, "<html>"), ex.StorageError, "malformed"),
        (Reply(200, {"metadata": 1}), ex.StorageError, "malformed"),
    ],
)
def test_errors_are_in_the_servers_words(reply, kind, words):
    with serving(lambda _: reply) as web, pytest.raises(kind, match=words):
        connect(web).load_table("a.t")


class Issuer:
    """Takes only the latest of the tokens that it has issued."""

    def __init__(self, refusal=401, **extra):
        self.numbers, self.valid = itertools.count(), None
        self.refusal, self.extra, self.is_up = refusal, extra, True

    def __call__(self, request):
        if request.path == "/v1/oauth/tokens":
            expected = {"client_id": "me", "client_secret": "a:b", "scope": "catalog"}
            if not self.is_up or request.form != {"grant_type": "client_credentials", **expected}:
                return Reply(401, {"error": "invalid_client"})
            self.valid = f"token{next(self.numbers)}"
            return Reply(200, {"access_token": self.valid, **self.extra})
        if request.headers["Authorization"] != f"Bearer {self.valid}":
            return error(self.refusal, "NotAuthorizedException")
        return Reply(200, {"defaults": {}, "overrides": {}})


@pytest.mark.parametrize("refusal", [401, 419])
def test_a_refused_token_is_replaced(refusal):
    issuer = Issuer(refusal)
    with Web(issuer) as web:
        catalog = connect(web, credential="me:a:b", **{"rest.client.max-retries": "0"})
        catalog.list_namespaces()
        assert issuer.valid == "token0"
        issuer.valid = None
        catalog.create_namespace("a")
        assert issuer.valid == "token1"
        issuer.valid, issuer.is_up = None, False
        with pytest.raises(ex.ForbiddenError, match=r"authentication failed.*invalid_client"):
            catalog.table_exists("a.t")


def test_a_token_is_replaced_before_it_expires():
    issuer = Issuer(expires_in=1)
    with Web(issuer) as web:
        catalog = connect(web, credential="me:a:b")
        time.sleep(0.6)
        web.seen.clear()
        catalog.list_namespaces()
    assert [seen.path for seen in web.seen] == ["/v1/oauth/tokens", "/v1/namespaces"]


def test_a_server_that_refuses_every_token_is_not_asked_for_ever():
    def answer(request):
        is_token = request.path.endswith("tokens")
        return (
            Reply(200, {"access_token": "t"}) if is_token else error(401, "NotAuthorizedException")
        )

    with Web(answer) as web, pytest.raises(ex.StorageError, match="authentication failed"):
        connect(web, credential="secret")
    assert len(web.seen) == 6


def test_a_bearer_token_and_a_password():
    basic = {"rest.auth.basic.username": "me", "rest.auth.basic.password": "pw"}
    with serving(None) as web:
        connect(web, token="abc")
        connect(web, **{"rest.auth.type": "basic", **basic})
    assert [seen.headers["Authorization"] for seen in web.seen] == ["Bearer abc", "Basic bWU6cHc="]


def test_signatures_are_those_of_botocore():
    settings = {"rest.sigv4-enabled": "true", "rest.signing-region": "eu-west-1"}
    settings |= {"rest.signing-name": "glue", "rest.access-key-id": "id"}
    settings |= {"rest.secret-access-key": "secret", "rest.session-token": "session"}
    with serving(lambda _: EMPTY, overrides={"prefix": "catalogs/a%3Ab"}) as web:
        catalog = connect(web, warehouse="a:b/c d", **settings)
        catalog.create_namespace("é")
        catalog.list_tables(("a", "b=c"))
    for seen in web.seen:
        claimed = seen.headers["Authorization"]
        names = claimed.partition("SignedHeaders=")[2].partition(",")[0].split(";")
        headers = {name: seen.headers[name] for name in names if name != "x-amz-content-sha256"}
        request = AWSRequest(seen.method, web.url + seen.target, headers, seen.body)
        request.headers["x-amz-content-sha256"] = seen.headers["x-amz-content-sha256"]
        request.context["timestamp"] = seen.headers["X-Amz-Date"]
        signer = SigV4Auth(Credentials("id", "secret", "session"), "glue", "eu-west-1")
        text = signer.string_to_sign(request, signer.canonical_request(request))
        assert claimed.endswith(f"Signature={signer.signature(text, request)}")
        assert "x-amz-security-token" in names


def test_a_folder_costs_one_question_and_no_listing(tmp_path, monkeypatch):
    local = load_catalog(local=tmp_path)
    local.create_namespace("db")
    table = create(local, "db.t")
    first = table.metadata_location
    table.append(arrow([1]))
    metadata = json.loads(Path(first.removeprefix("file://")).read_text())
    with serving(lambda _: Reply(200, {"metadata-location": first, "metadata": metadata})) as web:
        monkeypatch.setenv("BERGY_CATALOG__DEFAULT__URI", web.url)
        assert StaticTable.from_metadata(table.location()).metadata_location == first
        web.answer = lambda request: (
            Reply(200, {}) if "/config" in request.path else error(404, "NoSuchTableException")
        )
        with pytest.warns(UserWarning, match="does not have the table"):
            assert_holds(StaticTable.from_metadata(table.location()), [1])
    assert [seen.path for seen in web.seen] == ["/v1/config", "/v1/namespaces/db/tables/t"] * 2

"""What reaches the workers of a cluster, from a mock of a REST catalog and of its store."""

import itertools
import json
import pickle
import sys
from pathlib import Path

import pytest

from bergy import exceptions as ex
from bergy._engines import storage
from bergy.catalog import load_catalog

sys.path.append(str(Path(__file__).resolve().parents[2] / "interop"))
from servers.kit.web import Reply, Web, error

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# No worker may see a value with "hush" in it, unless its test says so.
UNRELATED = {
    "jdbc.password": "hush-database",
    "s3.access-key-id": "hush-id",
    "s3.secret-access-key": "hush-key",
    "glue.secret-access-key": "hush-glue",
    "gcs.jsonkey": "hush-google",
    "header.X-Api-Key": "hush-header",
}
OAUTH = {"credential": "me:hush-client"}
TOKEN = {"token": "hush-token"}
BASIC = {
    "rest.auth.type": "basic",
    "rest.auth.basic.username": "me",
    "rest.auth.basic.password": "hush-password",
}


class Lake:
    """Everything that it has handed out is good until `expire` is called."""

    def __init__(self, web, metadata):
        self.web, self.metadata, self.numbers, self.live = web, metadata, itertools.count(), set()
        self.signs, self.token_life, self.config = False, {"expires_in": 3600}, {}
        web.answer = self.answer

    def expire(self, kind=""):
        self.live = {one for one in self.live if not one.startswith(kind)}

    def new(self, kind):
        self.live.add(made := f"{kind}-{next(self.numbers)}")
        return made

    def vended(self):
        keys = {"s3.access-key-id": "id", "s3.secret-access-key": "x"}
        config = {**keys, "s3.session-token": self.new("session")}
        return {"storage-credentials": [{"prefix": "s3://b/", "config": config}]}

    def answer(self, request):
        if request.path.startswith("/b/"):
            return Reply(200 if request.headers["X-Amz-Security-Token"] in self.live else 403)
        if request.path == "/v1/oauth/tokens":
            return Reply(200, {"access_token": self.new("access"), **self.token_life})
        proof = request.headers.get("Authorization", "")
        if proof.removeprefix("Bearer ") not in {*self.live, "hush-token"} and "Basic" not in proof:
            return error(401, "NotAuthorizedException")
        if request.path.endswith("/sign"):
            headers = {"X-Amz-Security-Token": [self.new("session")]}
            return Reply(200, {"uri": request.json["uri"], "headers": headers})
        if request.path == "/v1/config":
            return Reply(200, {"defaults": {}, "overrides": {"prefix": "p"}})
        assert request.path == "/v1/p/namespaces/db/tables/t"
        config = {"s3.endpoint": self.web.url, "s3.region": "r", **self.config}
        config["s3.remote-signing-enabled"] = str(self.signs).lower()
        table = {"metadata-location": "s3://b/t/1.metadata.json", "metadata": self.metadata}
        return Reply(200, {**table, "config": config, **({} if self.signs else self.vended())})

    def for_workers(self, login, uri=None):
        catalog = load_catalog("lake", uri=uri or self.web.url, **login, **UNRELATED)
        return storage.for_workers(catalog.load_table("db.t").io)


@pytest.fixture
def lake(catalog):
    location = catalog.create_table("db.t", "id long").metadata_location
    with Web(None) as web:
        yield Lake(web, json.loads(Path(location.removeprefix("file://")).read_text()))


def work(sent):
    with pickle.loads(sent).new_output("s3://b/t/f").create(overwrite=True) as file:
        file.write(b"x")


@pytest.mark.parametrize("signs", [False, True])
@pytest.mark.parametrize("login", [OAUTH, TOKEN])
def test_workers_get_only_what_expires(lake, login, signs):
    lake.signs = signs
    sent = pickle.dumps(lake.for_workers(login, lake.web.url.replace("//", "//me:hush@")))
    assert b"hush" not in sent
    work(pickle.dumps(pickle.loads(sent)))
    lake.expire()
    with pytest.raises(OSError, match="grant has run out.*set bergy.share-login=true"):
        work(sent)


def test_workers_renew_their_keys_while_their_token_lasts(lake):
    sent = pickle.dumps(lake.for_workers(OAUTH))
    lake.expire("session")
    work(sent)


@pytest.mark.parametrize("login", [TOKEN, BASIC])
def test_keys_alone_need_no_catalog(lake, login):
    sent = pickle.dumps(lake.for_workers(login))
    lake.web.seen.clear()
    work(sent)
    assert all(request.path == "/b/t/f" for request in lake.web.seen)
    assert b"hush" not in sent and b"access-0" not in sent


def test_a_frame_that_is_computed_later_gets_a_new_grant(lake, monkeypatch):
    io = lake.for_workers(OAUTH)
    lake.expire()
    monkeypatch.setattr(storage, "_REUSE_SECONDS", -sys.maxsize)
    work(pickle.dumps(io))


def test_the_tables_own_token_goes_in_place_of_the_catalogs(lake):
    lake.signs, lake.config = True, {"token": lake.new("table")}
    sent = pickle.dumps(lake.for_workers(OAUTH))
    assert b"table-0" in sent and b"access-" not in sent and b"hush" not in sent
    work(sent)


@pytest.mark.parametrize("login", [OAUTH, TOKEN, BASIC])
def test_a_login_that_may_last_for_ever_is_not_sent_for_signing(lake, login):
    lake.signs, lake.token_life = True, {}
    with pytest.warns(UserWarning, match="credentials of their own.*bergy.share-login=true"):
        sent = pickle.dumps(lake.for_workers(login))
    assert b"hush" not in sent and b"access-" not in sent


@pytest.mark.parametrize("signs", [False, True])
@pytest.mark.parametrize("login", [OAUTH, TOKEN, BASIC])
def test_the_login_is_shared_on_request_and_nothing_else(lake, login, signs):
    lake.signs = signs
    sent = pickle.dumps(lake.for_workers({**login, "bergy.share-login": "true"}))
    assert [key for key, value in UNRELATED.items() if value.encode() in sent] == [
        "header.X-Api-Key"
    ]
    lake.expire()
    work(sent)


def test_a_refused_login_fails_here_and_not_on_a_worker(lake):
    table = load_catalog("lake", uri=lake.web.url, **OAUTH).load_table("db.t")
    lake.web.answer = lambda _: Reply(401, {"error": "invalid_client"})
    with pytest.raises(ex.BergyError, match="cannot get a token"):
        storage.for_workers(table.io)

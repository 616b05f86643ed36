"""Who may ask what."""

import base64
import json
import re
import ssl
import subprocess
import urllib.request
from urllib.parse import urlencode

import pytest
from pyiceberg.catalog import load_catalog as load_pyiceberg
from serving import (
    SCHEMA,
    VIEW_VERSION,
    events,
    identifier,
    local_catalog,
    path_of,
    serving,
    set_properties,
    space_path,
)

# Each caller may do all that those before it may. The last two have no right in `db`.
RIGHTS = {
    "reader": ["--read", "db"],
    "writer": ["--write", "db"],
    "admin": ["--admin", "db"],
    "owner": ["--admin", "*"],
    "neighbour": ["--admin", "dbx", "--admin", "other"],
    "revoked": ["--admin", "*"],
}
LADDER = ["neighbour", "reader", "writer", "admin", "owner"]
STRANGERS = ["nobody", "wrong", "revoked"]
SPACE, TABLE, VIEW = space_path("db", "x"), path_of("db.x.t"), path_of("db.x.v", "views")
CHANGE = {"requirements": [], "updates": [set_properties(k="v")]}
NEW_VIEW = {"name": "w", "schema": SCHEMA, "view-version": VIEW_VERSION, "properties": {}}
SIGN = {
    "region": "us-east-1",
    "uri": "https://s3.amazonaws.com/b/k",
    "method": "GET",
    "headers": {},
}


def renaming(source, destination):
    return {"source": identifier(source), "destination": identifier(destination)}


# The least caller that may, the request, and its status then.
ROUTES = {
    "getConfig": ("neighbour", "GET", "/v1/config", None, 200),
    "metrics": ("neighbour", "GET", "/metrics", None, 200),
    "listNamespaces": ("reader", "GET", "/v1/namespaces?parent=db", None, 200),
    "createNamespace": ("admin", "POST", "/v1/namespaces", {"namespace": ["db", "new"]}, 200),
    "loadNamespaceMetadata": ("reader", "GET", SPACE, None, 200),
    "namespaceExists": ("reader", "HEAD", SPACE, None, 204),
    "dropNamespace": ("admin", "DELETE", space_path("db", "empty"), None, 204),
    "updateProperties": ("admin", "POST", f"{SPACE}/properties", {"updates": {"k": "v"}}, 200),
    "listTables": ("reader", "GET", f"{SPACE}/tables", None, 200),
    "createTable": ("writer", "POST", f"{SPACE}/tables", {"name": "u", "schema": SCHEMA}, 200),
    "registerTable": (
        "owner",
        "POST",
        f"{SPACE}/register",
        {"name": "u", "metadata-location": "TABLE"},
        200,
    ),
    "loadTable": ("reader", "GET", TABLE, None, 200),
    "updateTable": ("writer", "POST", TABLE, CHANGE, 200),
    "tableExists": ("reader", "HEAD", TABLE, None, 204),
    "dropTable": ("writer", "DELETE", f"{TABLE}?purgeRequested=true", None, 204),
    "renameTable": ("writer", "POST", "/v1/tables/rename", renaming("db.x.t", "db.x.u"), 204),
    "commitTransaction": (
        "writer",
        "POST",
        "/v1/transactions/commit",
        {"table-changes": [{"identifier": identifier("db.x.t"), **CHANGE}]},
        204,
    ),
    "reportMetrics": ("reader", "POST", f"{TABLE}/metrics", {"report-type": "scan-report"}, 204),
    "loadCredentials": ("reader", "GET", f"{TABLE}/credentials", None, 200),
    "findTwin": ("reader", "GET", f"{TABLE}/bergy-twin", None, 200),
    "signRequest": ("reader", "POST", f"{path_of('db.x.none')}/sign", SIGN, 404),
    "planTableScan": ("reader", "POST", f"{TABLE}/plan", {}, 200),
    "fetchPlanningResult": ("reader", "GET", f"{TABLE}/plan/x", None, 404),
    "cancelPlanning": ("reader", "DELETE", f"{TABLE}/plan/x", None, 204),
    "fetchScanTasks": ("reader", "POST", f"{TABLE}/tasks", {"plan-task": "x"}, 404),
    "listViews": ("reader", "GET", f"{SPACE}/views", None, 200),
    "createView": ("writer", "POST", f"{SPACE}/views", NEW_VIEW, 200),
    "registerView": (
        "owner",
        "POST",
        f"{SPACE}/register-view",
        {"name": "w", "metadata-location": "VIEW"},
        200,
    ),
    "loadView": ("reader", "GET", VIEW, None, 200),
    "replaceView": ("writer", "POST", VIEW, CHANGE, 200),
    "viewExists": ("reader", "HEAD", VIEW, None, 204),
    "dropView": ("writer", "DELETE", VIEW, None, 204),
    "renameView": ("writer", "POST", "/v1/views/rename", renaming("db.x.v", "db.x.w"), 204),
    "catalogPage": ("reader", "GET", "/?in=db%1Fx", None, 200),
    "tablePage": ("reader", "GET", "/table?in=db%1Fx&name=t", None, 200),
    "reportPage": ("reader", "GET", "/report?in=db%1Fx&name=t", None, 200),
    "viewPage": ("reader", "GET", "/view?in=db%1Fx&name=v", None, 200),
}
OPEN_TO_ALL = {"getToken", "health"}


@pytest.fixture(scope="module")
def guarded(bergy_in, tmp_path_factory):
    bergy = bergy_in(tmp_path_factory.mktemp("guarded"))
    secrets = {
        name: bergy("client", "add", name, *flags).stdout.strip() for name, flags in RIGHTS.items()
    }
    with serving(bergy) as server:
        server.secrets = secrets | {"nobody": None, "wrong": secrets["owner"][:-1] + "x"}
        server.of = lambda name: server.holding(server.secrets[name])
        server.bergy = bergy
        for name in "db", "dbx", "db.x", "other", "other.deep", "hidden":
            assert server.of("revoked").create_namespace(name, k="v").status == 200
        bergy("client", "revoke", "revoked")
        yield server


def reset(owner):
    """Gives the locations of the table's and the view's metadata."""
    for name in "t", "u":
        owner("DELETE", path_of(f"db.x.{name}"))
    for name in "v", "w":
        owner("DELETE", path_of(f"db.x.{name}", "views"))
    owner("DELETE", space_path("db", "new"))
    owner.create_namespace("db.empty")
    made = {"TABLE": owner.create_table("db.x.t"), "VIEW": owner.create_view("db.x.v")}
    return {kind: answer.json["metadata-location"] for kind, answer in made.items()}


def test_the_table_has_every_route(root):
    source = (root / "src/serve/routes.c").read_text()
    assert set(re.findall(r'"(\w+)",\s+BG_NEEDS', source)) == ROUTES.keys() | OPEN_TO_ALL


@pytest.mark.parametrize("operation", ROUTES)
def test_each_route_as_each_caller(guarded, operation):
    least, method, path, body, status = ROUTES[operation]
    database = guarded.bergy.folder / "iceberg_catalog.db"

    def ask(caller, locations):
        given = body and {key: locations.get(str(value), value) for key, value in body.items()}
        return guarded.of(caller)(method, path, given).status

    locations = reset(guarded.of("owner"))
    before = database.read_bytes()
    for caller in STRANGERS:
        assert ask(caller, locations) == 401, caller
    for caller in LADDER[: LADDER.index(least)]:
        assert ask(caller, locations) == 403, caller
    assert database.read_bytes() == before
    for caller in LADDER[LADDER.index(least) :]:
        assert ask(caller, locations) == status, caller
        locations = reset(guarded.of("owner")) if method not in ("GET", "HEAD") else locations


def test_a_read_only_server_refuses_every_change(guarded):
    reset(guarded.of("owner"))
    with serving(guarded.bergy, "--read-only") as server:
        for operation, (least, method, path, body, status) in ROUTES.items():
            expected = 403 if LADDER.index(least) > LADDER.index("reader") else status
            assert (
                server.holding(guarded.secrets["owner"])(method, path, body).status == expected
            ), operation


def test_a_change_across_namespaces_needs_both(guarded):
    reset(guarded.of("owner"))
    guarded.of("owner").create_table("other.t")
    writer = guarded.of("writer")
    for names in ("db.x.t", "other.u"), ("other.t", "db.x.u"):
        assert writer("POST", "/v1/tables/rename", renaming(*names)).status == 403
    changes = [{"identifier": identifier(name), **CHANGE} for name in ("db.x.t", "other.t")]
    assert writer("POST", "/v1/transactions/commit", {"table-changes": changes}).status == 403
    assert "k" not in writer.metadata("db.x.t")["properties"]


def test_nothing_tells_of_what_a_caller_may_not_read(guarded):
    guarded.of("owner").create_table("hidden.plans")
    deep = guarded.holding(
        guarded.bergy("client", "add", "deep", "--read", "other.deep").stdout.strip()
    )
    page = deep.ok("GET", "/v1/namespaces?pageSize=1&pageToken=")
    assert page == {"namespaces": [["other"]], "next-page-token": None}
    assert deep.ok("GET", space_path("other"))["properties"] == {}
    assert deep("GET", f"{space_path('other')}/tables").status == 403
    there, absent = (deep("GET", path_of(name)) for name in ("hidden.plans", "hidden.none"))
    assert (there.status, there.text) == (403, absent.text)
    assert "hidden" not in deep("GET", space_path("hiddem")).text
    for path in "/", "/?q=a", "/metrics":
        assert not re.search("hidden|plans", deep("GET", path).text)


def test_the_stores_of_clients_and_definitions_are_hidden_even_from_the_owner(guarded):
    owner = guarded.of("owner")
    assert ["bergy_lake"] not in owner.ok("GET", "/v1/namespaces")["namespaces"]
    assert owner("GET", space_path("bergy_lake")).status == 404
    assert (
        owner("POST", f"{space_path('bergy_lake')}/properties", {"updates": {"k": "v"}}).status
        == 404
    )
    assert owner("DELETE", space_path("bergy_lake")).status == 404
    assert owner.create_namespace("bergy_lake").status == 400
    assert owner.create_table("bergy_lake.def__db__t").status in (400, 404)


def token_for(server, headers=None, **form):
    return server("POST", "/v1/oauth/tokens", urlencode(form).encode(), headers)


def basic(name, secret):
    return {"Authorization": "Basic " + base64.b64encode(f"{name}:{secret}".encode()).decode()}


def test_a_final_token_gives_no_other(guarded):
    secret = guarded.bergy("client", "add", "driver", "--read", "db").stdout.strip()
    asked = {"grant_type": "client_credentials", "client_secret": secret, "bergy_final": "true"}
    token = token_for(guarded, **asked).json["access_token"]
    assert guarded.holding(token)("GET", "/v1/config").status == 200
    exchange = "urn:ietf:params:oauth:grant-type:token-exchange"
    assert token_for(guarded, grant_type=exchange, subject_token=token).status == 400
    assert token_for(guarded, grant_type="client_credentials", client_secret=token).status == 400
    assert guarded.holding(token.removesuffix("_final"))("GET", "/v1/config").status == 401


def test_oauth_tokens_work_on_every_server_until_the_client_is_revoked(guarded):
    secret = guarded.bergy("client", "add", "brief", "--read", "db").stdout.strip()
    theirs = load_pyiceberg(
        "lake",
        type="rest",
        uri=guarded.uri,
        credential=f"brief:{secret}",
        **{"oauth2-server-uri": f"{guarded.uri}/v1/oauth/tokens"},
    )
    assert theirs.list_namespaces() == [("db",)]
    first = token_for(guarded, basic("brief", secret), grant_type="client_credentials").json
    exchange = "urn:ietf:params:oauth:grant-type:token-exchange"
    token = token_for(guarded, grant_type=exchange, subject_token=first["access_token"]).json[
        "access_token"
    ]
    assert secret.removeprefix("bergy_") not in token
    with serving(guarded.bergy) as other:
        assert other.holding(token)("GET", "/v1/config").status == 200
        prolonged = token[:-78] + "1" + token[-77:]  # The third digit of its expiry was a zero.
        assert other.holding(prolonged)("GET", "/v1/config").status == 401
        guarded.bergy("client", "revoke", "brief")
        assert other.holding(token)("GET", "/v1/config").status == 401
    assert token_for(guarded, grant_type=exchange, subject_token=token).status == 401


def test_the_token_endpoint_has_oauths_errors(guarded):
    form = {"grant_type": "client_credentials", "client_secret": guarded.secrets["reader"]}
    assert token_for(guarded, **form, client_id="reader").status == 200
    assert token_for(guarded, **form, client_id="owner").json["error"] == "invalid_client"
    assert token_for(guarded, grant_type="password").json["error"] == "unsupported_grant_type"


def test_a_password_opens_the_pages_alone(guarded):
    password = basic("owner", guarded.secrets["owner"])
    assert guarded("GET", "/").headers["WWW-Authenticate"].startswith("Basic")
    assert guarded("GET", "/", headers=password).status == 200
    assert guarded("GET", "/v1/config", headers=password).status == 401


def test_no_secret_is_stored_or_logged_and_the_log_says_who(guarded):
    reset(guarded.of("owner"))
    guarded.of("writer").commit("db.x.t", set_properties(password="hunter2"))
    guarded.of("wrong").commit("db.x.t")
    landed, refused = ({**event, "time": None} for event in events(guarded)[-2:])
    assert landed == {
        "time": None,
        "client": "writer",
        "address": "127.0.0.1",
        "operation": "updateTable",
        "subject": "db.x.t",
        "message": "set-properties",
        "status": 200,
    }
    assert (refused["client"], refused["status"]) == (None, 401)
    kept = guarded.log.read_bytes() + (guarded.bergy.folder / "iceberg_catalog.db").read_bytes()
    assert not any(secret[6:-1].encode() in kept for secret in guarded.secrets.values() if secret)
    stored = re.search(rb"bergy\.client\.owner([0-9a-f]{64})", kept)[1].decode()
    for guess in stored, f"bergy_{stored}":
        assert guarded.holding(guess)("GET", "/v1/config").status == 401


def test_the_first_client_closes_a_running_server_for_good(server, bergy):
    bergy("client", "add", "etl", "--write", "db")
    assert server("GET", "/v1/config").status == 401
    assert [row["right"] for row in bergy.json("client", "list")] == ["write"]
    assert "already exists" in bergy.fails("client", "add", "ETL", "--read", "db")
    bergy("client", "revoke", "etl")
    assert server("GET", "/v1/config").status == 401
    assert server("GET", "/health").status == 200
    assert "no client" in bergy.fails("client", "revoke", "etl")
    assert "whole catalog" in bergy.fails("client", "add", "etl", "--read", "", status=2)


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "rebound.example:8181"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_pages_of_other_sites_are_refused(tmp_path, headers, status):
    with local_catalog(tmp_path).serve() as server:
        request = urllib.request.Request(f"{server.uri}/v1/namespaces", headers=headers)
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.HTTPHandler())
        with opener.open(request) as answer:
            assert answer.status == status


def test_it_does_not_start_where_others_could_reach_it_unprotected(bergy):
    """Each is refused before any socket is opened."""
    assert "bergy client add" in bergy.fails("serve", "--listen", "0.0.0.0:0")
    assert "bergy client add" in bergy.fails("serve", "--listen", "127.0.0.1:0", "--behind-proxy")
    bergy("client", "add", "etl", "--read", "db")
    assert "--tls-cert" in bergy.fails("serve", "--listen", "0.0.0.0:0")
    assert "--tls-cert" in bergy.fails("serve", "--listen", "[::]:0")
    assert "HOST:PORT" in bergy.fails("serve", "--listen", "8181")


def test_behind_a_proxy_any_host_will_do(bergy):
    secret = bergy("client", "add", "etl", "--read", "db").stdout.strip()
    with serving(bergy, "--behind-proxy") as server:
        assert (
            server.holding(secret)("GET", "/v1/config", headers={"Host": "lake.example"}).status
            == 200
        )
        assert "another port" in bergy.fails(
            "serve", "--listen", server.uri.removeprefix("http://")
        )


def test_tls(bergy, tmp_path):
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    command = ["openssl", "req", "-x509", *key, *subject, "-out", "cert.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
    )
    with serving(bergy, "--tls-cert", "cert.pem", "--tls-key", "key.pem") as server:
        assert server.uri.startswith("https://")
        with opener.open(f"{server.uri}/v1/config") as answer:
            assert "endpoints" in json.load(answer)
    swapped = ["--listen", "127.0.0.1:0", "--tls-cert", "key.pem", "--tls-key", "cert.pem"]
    assert "PEM" in bergy.fails("serve", *swapped)


def test_a_writer_is_told_that_its_namespace_exists(guarded):
    assert guarded.of("writer").create_namespace("db").status == 409
    assert guarded.of("writer").create_namespace("hidden").status == 403


def test_a_right_is_no_pattern_and_no_list(bergy):
    for text in "sales.*", "a,b":
        assert "repeat the flag" in bergy.fails("client", "add", "c", "--read", text, status=2)

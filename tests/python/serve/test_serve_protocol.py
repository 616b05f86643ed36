"""The REST protocol on the wire, for what Apache's compatibility kit does not try."""

import json
import os
import shutil
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.catalog import load_catalog as load_pyiceberg
from serving import (
    SCHEMA,
    Caller,
    events,
    identifier,
    local_catalog,
    path_of,
    serving,
    set_properties,
    space_path,
)

from bergy.catalog import load_catalog

ROWS = pa.table({"id": [1, 2, 3], "note": ["a", None, "c"]})


def local_path(location):
    return Path(location.removeprefix("file://"))


def test_it_answers_in_an_empty_folder_and_makes_nothing(bergy, tmp_path):
    with serving(bergy) as server:
        config = server.ok("GET", "/v1/config?warehouse=anything")
        assert "POST /v1/{prefix}/transactions/commit" in config["endpoints"]
        assert config["idempotency-key-lifetime"] == "PT10M"
        assert server.ok("GET", "/v1/namespaces")["namespaces"] == []
        assert server.ok("GET", "/health") == {"status": "ok"}
    assert list(tmp_path.iterdir()) == []


def test_pyiceberg_and_the_command_see_each_others_commits_at_once(server, bergy):
    theirs = load_pyiceberg("lake", type="rest", uri=server.uri)
    theirs.create_table("db.t", ROWS.schema).append(ROWS)
    bergy("append", "db.t", "-", input="id,note\n4,d\n")
    table = theirs.load_table("db.t")
    table.delete("id = 1")
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == [2, 3, 4]
    assert bergy.count("db.t") == 3


@pytest.mark.parametrize("name", ["a b", "a+b", "a/b", "a%2Fb", "..", "é☃", "a?b#c", "a.b", "*"])
def test_a_name_may_hold_anything(server, tmp_path, name):
    space = name.replace(".", "-")
    assert server("POST", "/v1/namespaces", {"namespace": ["db", space]}).status == 200
    made = server.create_table(("db", space, name)).json
    assert server.metadata(("db", space, name)) == made["metadata"]
    listed = server.ok("GET", f"{space_path('db', space)}/tables")["identifiers"]
    assert listed == [{"namespace": ["db", space], "name": name}]
    assert local_path(made["metadata"]["location"]).parent.parent == tmp_path / "warehouse"


def test_a_plus_is_a_space_only_from_the_java_library(server):
    uuids = {name: server.create_table(("db", name)).json["metadata"] for name in ("a b", "a+b")}
    java = {"X-Client-Version": "Apache Iceberg 1.10.0 (commit 2114bf6)"}
    path = "/v1/namespaces/db/tables/a+b"
    assert server.ok("GET", path)["metadata"] == uuids["a+b"]
    assert server.ok("GET", path, headers=java)["metadata"] == uuids["a b"]


def test_each_failure_has_the_specs_type_and_code(server):
    server.create_table("db.t")
    server.create_view("db.v")
    stale = {"type": "assert-current-schema-id", "current-schema-id": 7}
    both = {"updates": {"k": "v"}, "removals": ["k"]}
    for answer, code, kind in [
        (server("GET", space_path("none")), 404, "NoSuchNamespaceException"),
        (server.create_table("none.t"), 404, "NoSuchNamespaceException"),
        (server("GET", path_of("db.v")), 404, "NoSuchTableException"),
        (server("GET", path_of("db.t", "views")), 404, "NoSuchViewException"),
        (server("GET", f"{path_of('db.t')}/plan/x"), 404, "NoSuchPlanIdException"),
        (
            server("POST", f"{path_of('db.t')}/tasks", {"plan-task": "x"}),
            404,
            "NoSuchPlanTaskException",
        ),
        (server.create_namespace("db"), 409, "AlreadyExistsException"),
        (server.create_table("db.v"), 409, "AlreadyExistsException"),
        (server("DELETE", space_path("db")), 409, "NamespaceNotEmptyException"),
        (server.commit("db.t", requirements=[stale]), 409, "CommitFailedException"),
        (server.commit("db.t", requirements=[{"type": "new"}]), 400, "BadRequestException"),
        (server.commit("db.t", {"action": "new"}), 400, "BadRequestException"),
        (server("POST", path_of("db.t"), b"{"), 400, "BadRequestException"),
        (server("POST", path_of("db.t"), []), 400, "BadRequestException"),
        (server("GET", "/v1/namespaces/%FF"), 400, "BadRequestException"),
        (
            server("POST", f"{space_path('db')}/properties", both),
            422,
            "UnprocessableEntityException",
        ),
        (server("PUT", space_path("db"), {}), 405, "UnsupportedOperationException"),
        (server("GET", "/v2/config"), 404, "NotFoundException"),
    ]:
        assert (answer.status, answer.error["code"], answer.error["type"]) == (code, code, kind)


def test_pages_give_each_name_once(server):
    names = [f"t{number}" for number in range(7)]
    for name in names:
        server.create_table(f"db.{name}")
    seen, token = [], ""
    while token is not None:
        page = server.ok("GET", f"{space_path('db')}/tables?pageSize=3&pageToken={token}")
        assert 1 <= len(page["identifiers"]) <= 3
        seen += [item["name"] for item in page["identifiers"]]
        token = page["next-page-token"]
    assert seen == names
    assert server.ok("GET", f"{space_path('db')}/tables?pageSize=3")["next-page-token"] is None
    assert server("GET", f"{space_path('db')}/tables?pageSize=0").status == 400


def test_an_etag_holds_until_anyone_commits(server, catalog):
    path, tag = path_of("db.t"), server.create_table("db.t").headers["ETag"]
    assert server("GET", path, headers={"If-None-Match": tag}).status == 304
    assert server("GET", f"{path}?snapshots=refs", headers={"If-None-Match": tag}).status == 200
    catalog.load_table("db.t").append(ROWS)
    assert server("GET", path, headers={"If-None-Match": tag}).status == 200
    tag = server.commit("db.t", set_properties(k="v")).headers["ETag"]
    assert server("GET", path, headers={"If-None-Match": tag}).status == 304


def test_refs_mode_leaves_out_the_other_snapshots(server, catalog):
    table = catalog.create_table("db.t", ROWS.schema)
    table.append(ROWS)
    table.append(ROWS)
    metadata = server.ok("GET", f"{path_of('db.t')}?snapshots=refs")["metadata"]
    assert [each["snapshot-id"] for each in metadata["snapshots"]] == [
        metadata["current-snapshot-id"]
    ]
    assert len(server.metadata("db.t")["snapshots"]) == 2


def test_a_metadata_file_that_is_lost_or_damaged_is_noticed(server):
    file = local_path(server.create_table("db.t").json["metadata-location"])
    server.metadata("db.t")
    file.rename(file.with_name("away"))
    assert server("GET", path_of("db.t")).error["type"] == "NotFoundException"
    file.with_name("away").rename(file)
    server.metadata("db.t")
    file.write_text("{")
    assert server("GET", path_of("db.t")).status == 500


def test_a_restored_database_is_noticed(server, tmp_path):
    database, backup = tmp_path / "iceberg_catalog.db", tmp_path / "backup.db"
    shutil.copy(database, backup)
    server.create_table("db.t")
    os.replace(backup, database)
    assert server("GET", path_of("db.t")).status == 404


def test_a_staged_table_has_its_folder_and_exists_only_once_committed(server):
    staged = server.create_table("db.t", **{"stage-create": True}).json
    assert "metadata-location" not in staged
    assert (local_path(staged["metadata"]["location"]) / "metadata").is_dir()
    assert server("HEAD", path_of("db.t")).status == 404
    theirs = load_pyiceberg("lake", type="rest", uri=server.uri)
    with theirs.create_table_transaction("db.t", ROWS.schema) as transaction:
        transaction.append(ROWS)
    assert theirs.load_table("db.t").scan().to_arrow().num_rows == 3


def test_a_commit_of_several_tables_is_all_or_nothing(server):
    server.create_table("db.a")
    server.create_table("db.b")

    def commit(value, schema_id):
        holds = {"type": "assert-current-schema-id", "current-schema-id": schema_id}
        changes = [
            {
                "identifier": identifier(name),
                "requirements": needs,
                "updates": [set_properties(k=value)],
            }
            for name, needs in (("db.a", []), ("db.b", [holds]))
        ]
        return server("POST", "/v1/transactions/commit", {"table-changes": changes})

    assert commit("first", 0).status == 204
    assert "db.b" in commit("second", 1).error["message"]
    assert {server.metadata(name)["properties"]["k"] for name in ("db.a", "db.b")} == {"first"}


def test_racing_commits_all_land(server):
    server.create_table("db.t")
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(
            lambda n: server.commit("db.t", set_properties(**{f"k{n}": "v"})), range(40)
        )
        assert {answer.status for answer in answers} == {200}
    assert {f"k{n}" for n in range(40)} <= server.metadata("db.t")["properties"].keys()


def test_a_repeated_key_changes_nothing_even_on_another_server(server, bergy):
    server.create_table("db.t")
    key = {"Idempotency-Key": str(uuid.uuid4())}
    assert server.commit("db.t", set_properties(k="first"), headers=key).status == 200
    server.commit("db.t", set_properties(k="second"))
    with serving(bergy) as other:
        again = other.commit("db.t", set_properties(k="first"), headers=key)
        assert again.json["metadata"]["properties"]["k"] == "second"
        assert other.commit("db.t", set_properties(k="third"), headers=key).status >= 422
    assert server.commit("db.t", headers={"Idempotency-Key": "x"}).status == 400


def test_a_repeated_key_gets_the_first_outcome(server):
    drop, refused = ({"Idempotency-Key": str(uuid.uuid4())} for _ in range(2))
    assert server("DELETE", path_of("db.t"), headers=refused).status == 404
    server.create_table("db.t")
    assert (
        server("DELETE", path_of("db.t"), headers=refused).error["type"] == "NoSuchTableException"
    )
    assert server("DELETE", path_of("db.t"), headers=drop).status == 204
    server.create_table("db.t")
    assert server("DELETE", path_of("db.t"), headers=drop).status == 204
    assert server("HEAD", path_of("db.t")).status == 204


def test_a_key_whose_server_died_is_never_run_again(server, tmp_path):
    server.create_table("db.t")
    key = {"Idempotency-Key": str(uuid.uuid4())}
    server.commit("db.t", set_properties(k="first"), headers=key)
    server.commit("db.t", set_properties(k="second"))
    (answer,) = tmp_path.glob("warehouse/bergy_lake/_server/requests/*+answer")
    answer.unlink()
    assert server.commit("db.t", set_properties(k="first"), headers=key).status == 503
    # After some minutes, the first request cannot still be running.
    (claim,) = answer.parent.iterdir()
    claim.write_text(json.dumps(json.loads(claim.read_text()) | {"time-ms": 1}))
    again = server.commit("db.t", set_properties(k="first"), headers=key)
    assert again.error["type"] == "CommitStateUnknownException"
    assert server.metadata("db.t")["properties"]["k"] == "second"


def test_register_can_go_back_to_an_earlier_file(server):
    first = server.create_table("db.t").json["metadata-location"]
    server.commit("db.t", set_properties(k="v"))
    path, body = f"{space_path('db')}/register", {"name": "t", "metadata-location": first}
    assert server("POST", path, body).status == 409
    assert server.ok("POST", path, body | {"overwrite": True})["metadata-location"] == first
    assert "k" not in server.metadata("db.t")["properties"]


def test_a_purge_deletes_only_files_that_are_the_tables_alone(server, catalog):
    tables = [catalog.create_table(f"db.{name}", ROWS.schema) for name in ("sole", "shared")]
    for table in tables:
        table.append(ROWS)
    twin = catalog.register_table("db.twin", tables[1].metadata_location)
    sole, shared = (
        server("DELETE", f"{path_of(name)}?purgeRequested=True")
        for name in ("db.sole", "db.shared")
    )
    assert (sole.status, shared.status) == (204, 204)
    assert not any(file.is_file() for file in local_path(tables[0].location()).rglob("*"))
    assert "kept" in shared.headers["Warning"] and "another name" in events(server)[-1]["message"]
    assert twin.scan().to_arrow().num_rows == 3
    assert catalog.list_tables("db") == [("db", "twin")]


def test_bergy_as_a_client_shares_the_servers_record(server, catalog, bergy):
    """With a record of its own, each side would take the other for a second owner."""
    table = load_catalog("lake", uri=server.uri).create_table("db.t", ROWS.schema)
    table.append(ROWS)
    table.overwrite(ROWS)
    bergy(
        "expire-snapshots",
        "db.t",
        "--retain-last",
        "1",
        "--older-than",
        "0s",
        "--yes",
        "--uri",
        server.uri,
    )
    folder = local_path(table.location())
    assert len(list(folder.glob("data/*"))) == 1
    assert catalog.purge_table("db.t").deleted_files


def test_bergy_as_a_client_spares_the_files_of_a_twin(server, catalog, bergy, tmp_path):
    """Another program registers the table again in the database, and writes no record."""
    table = catalog.create_table("db.t", ROWS.schema)
    table.append(ROWS)
    theirs = load_pyiceberg("default", uri=f"sqlite:///{tmp_path}/iceberg_catalog.db")
    twin = theirs.register_table("db.twin", table.metadata_location)
    table.overwrite(ROWS)
    flags = "--retain-last", "1", "--older-than", "0s", "--yes", "--uri", server.uri
    assert "db.twin" in bergy("expire-snapshots", "db.t", *flags, status=1).stderr
    assert twin.scan().to_arrow().num_rows == 3


def test_lake_tables_are_served_as_what_they_are(server, catalog, bergy, tmp_path):
    source = catalog.create_table("db.source", ROWS.schema)
    source.append(ROWS)
    file = {"metadata_location": source.metadata_location}
    database = {"uri": f"sqlite:///{tmp_path}/iceberg_catalog.db"}
    catalog.lake.create("db.pinned", kind="external", format_properties=file)
    catalog.lake.create("db.far", kind="federated", format_properties=database, remote="db.source")
    source.append(ROWS)
    theirs = load_pyiceberg("lake", type="rest", uri=server.uri)
    assert theirs.list_namespaces() == [("db",)]
    assert sorted(name for _, name in theirs.list_tables("db")) == ["far", "pinned", "source"]
    theirs.load_table("db.far").append(ROWS)
    assert theirs.load_table("db.pinned").scan().to_arrow().num_rows == 3
    assert server.commit("db.pinned", set_properties(k="v")).status == 403
    for name in "db.pinned", "db.far":
        assert server.metadata(name)["properties"]["gc.enabled"] == "false"
        assert server("DELETE", f"{path_of(name)}?purgeRequested=true").status == 204
    assert bergy.count("db.source") == 9
    assert "gc.enabled" not in server.metadata("db.source")["properties"]


def test_a_copied_folder_is_served_from_its_own_files(bergy_in, tmp_path):
    original = local_catalog(tmp_path / "original")
    original.create_namespace("db")
    original.create_table("db.t", ROWS.schema).append(ROWS)
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    with serving(bergy_in(tmp_path / "copy"), "--read-only") as server:
        assert "relocate" in server("GET", path_of("db.t")).error["message"]
    with serving(bergy_in(tmp_path / "copy")) as server:
        assert [event["operation"] for event in events(server)] == ["relocate"]
        table = load_pyiceberg("lake", type="rest", uri=server.uri).load_table("db.t")
        (task,) = table.scan().plan_files()
        assert local_path(task.file.file_path).is_relative_to(tmp_path / "copy")
        assert "Warning" not in server("DELETE", f"{path_of('db.t')}?purgeRequested=true").headers
        assert not local_path(task.file.file_path).exists()
    assert original.load_table("db.t").scan().to_arrow().num_rows == 3


def test_a_hadoop_catalog_is_served_too(bergy, tmp_path):
    with serving(bergy, "--type", "hadoop", "--warehouse", tmp_path / "hadoop") as server:
        theirs = load_pyiceberg("lake", type="rest", uri=server.uri)
        theirs.create_namespace("db")
        theirs.create_table("db.t", ROWS.schema).append(ROWS)
        assert theirs.load_table("db.t").scan().to_arrow().num_rows == 3
        assert theirs.list_views("db") == []


def test_reports_and_requests_are_counted(server):
    server.create_table("db.t")
    report = {"report-type": "scan-report", "metrics": {"result-data-files": {"value": 5}}}
    assert server("POST", f"{path_of('db.t')}/metrics", report).status == 204
    assert server("POST", f"{path_of('db.none')}/metrics", report).status == 404
    lines = server("GET", "/metrics").text.splitlines()
    assert "bergy_scan_report_files_total 5" in lines
    assert 'bergy_requests_total{operation="reportMetrics",code="4xx"} 1' in lines
    assert 'bergy_request_seconds_bucket{operation="createTable",le="+Inf"} 1' in lines


def test_python_serves_a_catalog_in_memory(tmp_path):
    catalog, seen = load_catalog("test", type="memory", warehouse=str(tmp_path)), []
    secret = catalog.add_client("etl", admin="*", read=["a.b", ("c",)])
    with catalog.serve(log=seen.append) as server:
        caller = Caller(server.uri, secret)
        assert caller.create_namespace("db").status == 200
        assert (
            caller("POST", f"{space_path('db')}/tables", {"name": "t", "schema": SCHEMA}).status
            == 200
        )
    assert [(event.client, event.operation, event.subject) for event in seen] == [
        ("etl", "createNamespace", "db"),
        ("etl", "createTable", "db.t"),
    ]
    (client,) = catalog.list_clients()
    assert (client.name, client.read, client.admin) == ("etl", [("a", "b"), ("c",)], [()])
    assert abs(client.created_ms - time.time() * 1000) < 600_000
    with pytest.raises(ConnectionRefusedError):
        caller("GET", "/health")


def test_a_new_table_may_get_its_spec_before_its_schema_is_current(server, tmp_path):
    """That is DuckDB's order."""
    field = {"source-id": 1, "field-id": 1000, "name": "id", "transform": "identity"}
    made = server.commit(
        "db.t",
        {"action": "add-schema", "schema": SCHEMA},
        {"action": "add-spec", "spec": {"spec-id": 0, "fields": [field]}},
        {"action": "set-default-spec", "spec-id": 0},
        {"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}},
        {"action": "set-default-sort-order", "sort-order-id": 0},
        {"action": "set-location", "location": f"file://{tmp_path}/warehouse/db/t"},
        {"action": "set-current-schema", "schema-id": 0},
        requirements=[{"type": "assert-create"}],
    )
    assert made.json["metadata"]["partition-specs"] == [{"spec-id": 0, "fields": [field]}]


def test_only_a_snapshot_with_no_parent_may_have_an_old_sequence_number(server):
    """Java's client sends such a one when it replaces a table."""
    location = server.create_table("db.t").json["metadata"]["location"]

    def add(id, number, **more):
        snapshot = {
            "snapshot-id": id,
            "sequence-number": number,
            "timestamp-ms": time.time_ns() // 10**6,
        }
        snapshot |= {"manifest-list": f"{location}/{id}.avro", "summary": {"operation": "append"}}
        return server.commit("db.t", {"action": "add-snapshot", "snapshot": snapshot | more}).status

    child = {"parent-snapshot-id": 1}
    assert [add(1, 1), add(2, 2, **child), add(3, 2, **child), add(4, 1)] == [200, 200, 409, 200]
    assert server.metadata("db.t")["last-sequence-number"] == 2


def test_changes_that_share_a_sync_succeed_and_fail_each_alone(server, catalog):
    """All threads race for each name, so refusals are undone in the midst of others' changes."""
    for number in range(8):
        server.create_table(f"db.t{number}")

    def race(thread):
        won = []
        for step in range(20):
            if server.create_namespace(f"n{step}", by=str(thread)).status == 200:
                won.append((f"n{step}", str(thread)))
            assert server.commit(f"db.t{thread}", set_properties(step=str(step))).status == 200
        return won

    with ThreadPoolExecutor(8) as pool:
        winners = sorted(pair for won in pool.map(race, range(8)) for pair in won)
    names = sorted(f"n{step}" for step in range(20))
    assert winners == [(name, catalog.load_namespace_properties(name)["by"]) for name in names]
    assert {catalog.load_table(f"db.t{number}").properties["step"] for number in range(8)} == {"19"}


def test_names_too_long_for_a_folder_get_folders_of_their_own(server):
    long = "продажи" * 9
    assert server.create_namespace(long).status == 200
    made = [server.create_table((long, long + end)).json["metadata"]["location"] for end in "ab"]
    server.ok("DELETE", path_of((long, long + "a")))
    made.append(server.create_table((long, long + "a")).json["metadata"]["location"])
    assert len(set(made)) == 3

"""Every way out of the warehouse, and into a table that the caller has no right to.

The client `mine` may write the namespace `mine`. The table `theirs.t` and the table outside the
warehouse hold a word that must reach it by no way, and their files must stay as they are.
"""

import json
import shutil
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog import load_catalog as load_pyiceberg
from serving import (
    SCHEMA,
    events,
    eventually,
    identifier,
    local_catalog,
    path_of,
    serving,
    set_properties,
    space_path,
)

WORD = "classified"
ROWS = pa.table({"id": [1], "note": [WORD]})
PLAIN = pa.table({"id": [2], "note": ["plain"]})
FOLDER_KEYS = [
    "write.data.path",
    "write.metadata.path",
    "write.object-storage.path",
    "write.folder-storage.path",
    "bergy.earlier-folder.a",
]
NUMBERS = count()


def local_path(location):
    return Path(location.removeprefix("file://"))


def contents(*folders):
    files = (file for folder in folders for file in folder.rglob("*"))
    return {
        file: file.is_file() and file.read_bytes() for file in files if "_bergy" not in file.parts
    }


@pytest.fixture(scope="module")
def lake(bergy_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fenced")
    (folder / "lake").mkdir()
    bergy, catalog = bergy_in(folder / "lake"), local_catalog(folder / "lake")
    outer = local_catalog(folder / "outside")
    tables = {}
    for kind, home in ("theirs", catalog), ("outside", outer):
        home.create_namespace("theirs")
        tables[kind] = home.create_table(
            "theirs.t", ROWS.schema, properties={"k": WORD, "bergy.maintain.enabled": "false"}
        )
        tables[kind].append(ROWS)
    catalog.create_namespace("mine")
    catalog.create_table(
        "mine.renamed", ROWS.schema, location=f"{folder}/lake/warehouse/mine/deep/renamed"
    )
    catalog.rename_table("mine.renamed", "theirs.renamed")
    (folder / "lake/warehouse/mine/out").symlink_to(folder / "outside")
    (folder / "lake/warehouse/mine/across").symlink_to(folder / "lake/warehouse/theirs")
    secrets = [catalog.add_client("mine", admin="mine"), catalog.add_client("owner", admin="*")]
    with serving(
        bergy, "--allow-location", folder / "allowed", "--maintain", "--maintain-every", "1s"
    ) as server:
        mine, owner = map(server.holding, secrets)
        yield SimpleNamespace(
            folder=folder, catalog=catalog, server=server, mine=mine, owner=owner, tables=tables
        )


@pytest.fixture(autouse=True)
def _untouched(lake):
    folders = lake.folder / "outside", lake.folder / "lake/warehouse/theirs"
    before = contents(*folders)
    yield
    assert contents(*folders) == before


@pytest.fixture
def name():
    return f"mine.t{next(NUMBERS)}"


OUTSIDE = [
    "{top}/outside/new",
    "file://{top}/outside/new",
    "file:{top}/outside/new",
    "FILE://localhost{top}/outside/new",
    "{warehouse}/mine/../../../outside/new",
    "{warehouse}/mine/out/new",
    "{warehouse}/mine/out/../outside/new",
    "{warehouse}-next/new",
    "{warehouse}",
    "{warehouse}/.",
    "{top}",
    "/",
    "warehouse/mine/relative",
    "{warehouse}/bergy_lake/_server",
    "{warehouse}//./bergy_lake/def__mine__t",
    "s3://bucket/new",
    "memory://new",
]
OTHERS = [
    "{warehouse}/theirs/t",
    "{warehouse}/theirs/t/data",
    "{warehouse}/theirs/new",
    "{warehouse}/theirs",
    "{warehouse}/future",
    "{warehouse}/mine",
    "{warehouse}/mine/across/t",
    "{warehouse}/mine/deep",
    "{warehouse}/mine/deep/renamed",
    "{warehouse}/mine/deep/renamed/a=1/b",
    "{top}/allowed/new",
]


def ways_to_place(caller, name, folder):
    """Each request by which a folder can be named, by what it tries."""
    creation = [
        {"action": "add-schema", "schema": SCHEMA},
        {"action": "set-current-schema", "schema-id": -1},
        {"action": "set-location", "location": folder},
    ]
    move = {"action": "set-location", "location": folder}
    several = {"table-changes": [{"identifier": identifier(name), "updates": [move]}]}
    view = path_of(f"{name}v", "views")
    yield "create", caller.create_table(f"{name}n", location=folder)
    yield "stage", caller.create_table(f"{name}n", location=folder, **{"stage-create": True})
    yield (
        "assert-create",
        caller.commit(f"{name}n", *creation, requirements=[{"type": "assert-create"}]),
    )
    yield "credentials", caller("GET", f"{path_of(name + 'n')}/credentials?staged={folder}")
    yield "set-location", caller.commit(name, move)
    yield "transaction", caller("POST", "/v1/transactions/commit", several)
    yield "view", caller.create_view(f"{name}n", location=folder)
    yield (
        "view property",
        caller.create_view(f"{name}n", properties={"write.metadata.path": folder}),
    )
    yield "view set-location", caller("POST", view, {"updates": [move]})
    yield (
        "view set-properties",
        caller("POST", view, {"updates": [set_properties(**{"write.metadata.path": folder})]}),
    )
    for key in FOLDER_KEYS:
        yield f"create with {key}", caller.create_table(f"{name}n", properties={key: folder})
        yield key, caller.commit(name, set_properties(**{key: folder}))


@pytest.mark.parametrize(
    "who, pattern",
    [*(("owner", each) for each in OUTSIDE), *(("mine", each) for each in OUTSIDE + OTHERS)],
)
def test_no_request_can_name_the_folder(lake, name, who, pattern):
    caller = getattr(lake, who)
    folder = pattern.format(top=lake.folder, warehouse=lake.folder / "lake/warehouse")
    before = caller.create_table(name).json["metadata"]
    caller.create_view(f"{name}v")
    for way, answer in ways_to_place(caller, name, folder):
        assert answer.status in (400, 403), way
    assert caller.metadata(name) == before
    if pattern in OUTSIDE or "/mine" not in pattern:
        assert caller.create_namespace(f"{name}s", location=folder).status == 403
        changed = caller(
            "POST", f"{space_path('mine')}/properties", {"updates": {"location": folder}}
        )
        assert changed.status == 403


def test_the_folders_that_are_allowed_can_be_used(lake, name):
    home = lake.folder / "lake/warehouse/mine"
    made = lake.mine.create_table(
        name, location=f"{home}/chosen", properties={"write.data.path": f"{home}/chosen-data"}
    )
    assert made.status == 200
    assert (
        lake.mine.commit(
            name, set_properties(**{"write.metadata.path": f"{home}/chosen-more"})
        ).status
        == 200
    )
    assert (
        lake.mine.commit(name, {"action": "set-location", "location": f"{home}/moved"}).status
        == 200
    )
    assert lake.mine.commit(name, set_properties(k="v")).status == 200
    assert lake.owner.create_table(f"{name}a", location=f"{lake.folder}/allowed/a").status == 200
    assert lake.mine.commit(f"{name}a", set_properties(k="v")).status == 200


def test_a_table_keeps_the_folders_that_it_has_left(lake, name):
    home = lake.folder / "lake/warehouse/mine"
    first = lake.mine.create_table(name).json["metadata"]["location"]
    for count_, update in enumerate(
        [
            set_properties(**{"write.data.path": f"{home}/{name}-data"}),
            {"action": "remove-properties", "removals": ["write.data.path"]},
            {"action": "set-location", "location": f"{home}/{name}-second"},
            {"action": "set-location", "location": first},
            set_properties(**{"write.metadata.path": f"{first}/more"}),
        ]
    ):
        lake_as_pyiceberg(lake).load_table(name).append(PLAIN)
        assert lake.mine.commit(name, update).status == 200
        page = lake.mine("GET", f"/table?in=mine&name={name.split('.')[1]}")
        assert page.text.count(">plain<") == count_ + 1
    lake_as_pyiceberg(lake).rename_table(name, f"{name}r")
    assert len(lake.mine.ok("POST", f"{path_of(name + 'r')}/plan", {})["file-scan-tasks"]) == 5


def test_a_table_named_metadata_takes_no_other_folder(lake, name):
    assert lake.mine.create_table("mine.metadata").status == 200
    assert lake.mine.create_table(name, **{"stage-create": True}).status == 200


def test_a_view_in_a_folder_named_metadata_does_not_own_the_one_above(lake, name):
    deep = lake.folder / "lake/warehouse/mine/deep"
    made = lake.mine.create_view(name, properties={"write.metadata.path": f"{deep}/metadata"})
    assert made.status == 200
    update = set_properties(**{"write.metadata.path": f"{deep}/renamed/metadata"})
    assert lake.mine("POST", path_of(name, "views"), {"updates": [update]}).status == 403


def test_a_registered_file_must_lie_inside_and_point_inside(lake, name):
    outside = lake.tables["outside"].metadata_location
    inside = lake.folder / "lake/warehouse/mine/planted.metadata.json"
    shutil.copy(local_path(outside), inside)
    link = inside.with_name("link.metadata.json")
    link.symlink_to(local_path(outside))
    for route in "register", "register-view":
        for location in outside, str(link), "/etc/passwd", "/no/such/file":
            answer = lake.owner(
                "POST",
                f"{space_path('mine')}/{route}",
                {"name": "r", "metadata-location": location},
            )
            assert (answer.status, WORD in answer.text) == (403, False), (route, location)
    answer = lake.owner(
        "POST", f"{space_path('mine')}/register", {"name": "r", "metadata-location": str(inside)}
    )
    assert answer.status == 403
    theirs = {"name": "r", "metadata-location": lake.tables["theirs"].metadata_location}
    assert lake.mine("POST", f"{space_path('mine')}/register", theirs).status == 403


def assert_nothing_shows(lake, name, victim):
    """Has the server do all that it can with the table, and last purge it."""
    last = name.split(".")[1]
    victim_file = local_path(next(iter(victim.scan().plan_files())).file.file_path).name
    answers = [
        lake.mine("GET", f"/table?in=mine&name={last}"),
        lake.mine("GET", f"/report?in=mine&name={last}"),
        lake.mine("POST", f"{path_of(name)}/plan", {"stats-fields": ["note"]}),
        lake.mine("GET", path_of(name)),
        lake.mine.commit(name, set_properties(j="v")),
        lake.mine("DELETE", f"{path_of(name)}?purgeRequested=true"),
    ]
    for answer in answers:
        assert WORD not in answer.text and WORD.encode().hex() not in answer.text.lower()
    return victim_file, answers


@pytest.mark.parametrize("victim", ["theirs", "outside"])
def test_a_snapshot_cannot_name_anothers_manifests(lake, name, victim):
    lake.mine.create_table(name)
    snapshot = json.loads(lake.tables[victim].current_snapshot().model_dump_json())
    head = {"ref-name": "main", "type": "branch", "snapshot-id": snapshot["snapshot-id"]}
    updates = [
        {"action": "add-snapshot", "snapshot": snapshot},
        {"action": "set-snapshot-ref", **head},
    ]
    assert [each.commit(name, *updates).status for each in (lake.mine, lake.owner)] == [403, 403]
    # A list in the table's own folder can still name the other's manifests.
    own = local_path(lake.mine.metadata(name)["location"]) / "metadata/list.avro"
    shutil.copy(local_path(snapshot["manifest-list"]), own)
    snapshot["manifest-list"] = f"file://{own}"
    assert lake.mine.commit(name, *updates).status == 200
    file, answers = assert_nothing_shows(lake, name, lake.tables[victim])
    assert answers[2].status == 403
    assert not any(file in answer.text for answer in answers)


def data_files(table):
    return [local_path(task.file.file_path) for task in table.scan().plan_files()]


@pytest.mark.parametrize("victim", ["theirs", "outside"])
@pytest.mark.parametrize("by", ["path", "link"])
def test_a_data_file_cannot_be_anothers(lake, name, victim, by):
    """Compaction would copy the other table's rows into this one."""
    (target,) = data_files(lake.tables[victim])
    # With bounds, the client itself would write the word into its manifest.
    properties = {"bergy.maintain.enabled": "false", "write.metadata.metrics.default": "counts"}
    table = lake.catalog.create_table(name, ROWS.schema, properties=properties)
    if by == "link":
        link = local_path(table.location()) / "data" / "link.parquet"
        link.parent.mkdir()
        link.symlink_to(target)
        target = link
    theirs = lake_as_pyiceberg(lake).load_table(name)
    theirs.add_files([f"file://{target}"])
    table = lake.catalog.load_table(name)
    for _ in range(12):
        table.append(PLAIN)
    lake.mine.commit(name, set_properties(**{"bergy.maintain.enabled": "true"}))
    failure = eventually(
        lambda: [
            event
            for event in events(lake.server)
            if event["operation"] == "maintain" and event["subject"] == name
        ]
    )
    assert "outside" in failure[0]["message"]
    own = [file for file in data_files(lake.catalog.load_table(name)) if file != target]
    assert all(WORD not in pq.read_table(file)["note"].to_pylist() for file in own)
    assert_nothing_shows(lake, name, lake.tables[victim])


def lake_as_pyiceberg(lake):
    return load_pyiceberg("lake", type="rest", uri=lake.server.uri, token=lake.mine.token)


@pytest.mark.parametrize("victim", ["theirs", "outside"])
@pytest.mark.parametrize("by", ["link", "location", "data path", "folder link"])
def test_a_metadata_file_that_is_changed_on_the_disk_opens_no_way(lake, name, victim, by):
    made = lake.mine.create_table(name).json
    file, target = local_path(made["metadata-location"]), lake.tables[victim]
    snapshot = json.loads(target.current_snapshot().model_dump_json())
    metadata = made["metadata"] | {
        "table-uuid": str(target.metadata.table_uuid),
        "last-sequence-number": 1,
        "snapshots": [snapshot],
        "current-snapshot-id": snapshot["snapshot-id"],
    }
    file.unlink()
    if by == "link":
        file.symlink_to(local_path(target.metadata_location))
    elif by == "location":
        moved = {
            "location": target.location(),
            "properties": {"write.metadata.path": str(file.parent)},
        }
        file.write_text(json.dumps(metadata | moved))
    elif by == "data path":
        file.write_text(
            json.dumps(metadata | {"properties": {"write.data.path": target.location()}})
        )
    else:
        link = file.parent.parent / "elsewhere"
        link.symlink_to(local_path(target.location()))
        file.write_text(
            json.dumps(metadata | {"properties": {"write.metadata.path": f"{link}/metadata"}})
        )
    victim_file, answers = assert_nothing_shows(lake, name, target)
    assert not any(victim_file in answer.text for answer in answers)


def test_what_the_catalog_has_outside_is_not_served(lake, name):
    outside = lake.tables["outside"]
    source = {"metadata_location": outside.metadata_location}
    lake.catalog.lake.create(f"{name}e", kind="external", format_properties=source)
    database = {"uri": f"sqlite:///{lake.folder}/outside/iceberg_catalog.db"}
    lake.catalog.lake.create(
        f"{name}f", kind="federated", format_properties=database, remote="theirs.t"
    )
    lake.catalog.create_table(
        f"{name}p", ROWS.schema, location=f"{lake.folder}/apart", properties={"k": WORD}
    )
    for each in f"{name}e", f"{name}f", f"{name}p":
        answer = lake.owner("GET", path_of(each))
        assert answer.status == 403 and "--allow-location" in answer.error["message"]
        assert_nothing_shows(lake, each, outside)
    assert list((lake.folder / "apart").glob("metadata/*.json"))


def test_a_client_cannot_define_a_lake_table(lake, name):
    definition = {
        "bergy.lake.kind": "external",
        "bergy.lake.format.metadata_location": lake.tables["theirs"].metadata_location,
    }
    lake.owner.create_table(name, properties=definition)
    renaming = {"source": identifier(name), "destination": identifier("bergy_lake.def__mine__x")}
    assert lake.owner("POST", "/v1/tables/rename", renaming).status == 400
    assert lake.mine("GET", path_of("mine.x")).status == 404
    assert_nothing_shows(lake, name, lake.tables["theirs"])

"""Scans that the server plans."""

import random
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg.catalog import load_catalog as load_pyiceberg
from serving import local_catalog, path_of, serving

from bergy.catalog import load_catalog

NAN = float("nan")
COLUMNS = "n long, x double, s string, d date, t timestamp, m decimal(9,2), b binary"
# One file for each row.
ROWS = [
    (1, -0.0, "apple", date(2026, 1, 1), datetime(2026, 1, 1), Decimal("1.50"), b"\x01"),
    (2, 2.5, "pear", date(2026, 1, 2), datetime(2026, 1, 2), Decimal("2.50"), b"\x02"),
    (3, NAN, "plum", date(2026, 1, 3), datetime(2026, 1, 3), Decimal("3.50"), b"\xff"),
    (None,) * 7,
]
PLAN = f"{path_of('db.t')}/plan"


def leaf(kind, term, **more):
    return {"type": kind, "term": term, **more}


def negated(child):
    return {"type": "not", "child": child}


@pytest.fixture(scope="module")
def planner(bergy_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    catalog = local_catalog(folder)
    catalog.create_namespace("db")
    table, files = catalog.create_table("db.t", COLUMNS), []
    schema = table.scan().to_arrow().schema
    for row in ROWS:
        table.append(pa.Table.from_pylist([dict(zip(schema.names, row, strict=True))], schema))
        files += [
            task.file.file_path
            for task in table.scan().plan_files()
            if task.file.file_path not in files
        ]
    with serving(bergy_in(folder)) as server:
        server.table = table
        server.rows_for = lambda **asked: sorted(
            files.index(task["data-file"]["file-path"])
            for task in server.ok("POST", PLAN, asked)["file-scan-tasks"]
        )
        yield server


@pytest.mark.parametrize(
    "predicate, rows",
    [
        (True, [0, 1, 2, 3]),
        ({"type": "false"}, []),
        (leaf("eq", "n", value=2), [1]),
        (leaf("in", "s", values=["apple", "plum"]), [0, 2]),
        (leaf("starts-with", "s", value="p"), [1, 2]),
        (leaf("gt", "d", value="2026-01-02"), [2]),
        (leaf("gt", "d", value=20455), [2]),
        (leaf("lt-eq", "t", value="2026-01-02T00:00:00"), [0, 1]),
        (leaf("eq", "m", value="2.50"), [1]),
        (leaf("eq", "b", value="FF"), [2]),
        (leaf("is-null", "s"), [3]),
        (negated(leaf("is-null", "s")), [0, 1, 2]),
        (
            {
                "type": "gt",
                "left": {"type": "reference", "id": 1},
                "right": {"type": "literal", "value": 2},
            },
            [2],
        ),
        ({"type": "or", "left": leaf("eq", "n", value=1), "right": leaf("is-nan", "x")}, [0, 2]),
        # Where engines disagree on nulls, NaNs and zeros, the file stays.
        (leaf("not-eq", "n", value=2), [0, 2, 3]),
        (negated(leaf("lt", "n", value=3)), [2, 3]),
        (leaf("gt", "x", value=100), [2]),
        (leaf("lt", "x", value=0), [0, 1, 2, 3]),
        # What cannot be judged keeps every file, also under a negation.
        (
            leaf("eq", {"type": "transform", "transform": "bucket[4]", "term": "n"}, value=9),
            [0, 1, 2, 3],
        ),
        (negated(leaf("eq", "n", value="two")), [0, 1, 2, 3]),
        (
            negated(
                {
                    "type": "and",
                    "left": leaf("lt", "n", value=9),
                    "right": leaf("eq", "n", value=1.5),
                }
            ),
            [0, 1, 2, 3],
        ),
    ],
)
def test_a_filter_keeps_each_file_that_any_engine_would_match(planner, predicate, rows):
    assert planner.rows_for(filter=predicate) == rows


def test_a_literal_that_a_float_cannot_hold_keeps_the_file(server, catalog):
    """As a double, the stored 0.1 is greater than the literal."""
    catalog.create_table("db.t", "x float").append(pa.table({"x": pa.array([0.1], pa.float32())}))
    for value, count in (0.1, 1), (0.5, 0):
        plan = server.ok("POST", PLAN, {"filter": leaf("gt", "x", value=value)})
        assert len(plan["file-scan-tasks"]) == count


def test_snapshots_names_and_metrics(planner):
    ids = [snapshot.snapshot_id for snapshot in planner.table.snapshots()]
    assert planner.rows_for(**{"snapshot-id": ids[1]}) == [0, 1]
    assert planner.rows_for(**{"start-snapshot-id": ids[0], "end-snapshot-id": ids[2]}) == [1, 2]
    assert planner.rows_for(filter=leaf("eq", "N", value=2), **{"case-sensitive": False}) == [1]
    plan = planner.ok("POST", PLAN, {"filter": leaf("eq", "n", value=2), "stats-fields": ["s"]})
    (task,) = plan["file-scan-tasks"]
    assert task["residual-filter"] == leaf("eq", "n", value=2)
    assert task["data-file"]["lower-bounds"] == {"keys": [3], "values": [b"pear".hex().upper()]}
    for wrong in (
        {"filter": leaf("eq", "N", value=2)},
        {"filter": leaf("near", "n")},
        {"snapshot-id": 5},
        {"start-snapshot-id": ids[0]},
    ):
        assert planner("POST", PLAN, wrong).status == 400


@pytest.mark.parametrize("version", [2, 3])
def test_clients_read_the_same_rows_by_the_servers_plans(server, catalog, version):
    properties = {"format-version": str(version), "write.delete.mode": "merge-on-read"}
    table = catalog.create_table(
        "db.t", "n long, k long", partition_spec="k", properties=properties
    )
    chance = random.Random(version)
    for start in range(0, 400, 100):
        table.append(
            pa.table(
                {
                    "n": range(start, start + 100),
                    "k": [chance.choice([0, 1, 2, None]) for _ in range(100)],
                }
            )
        )
        table.delete(f"n in ({start + 5}, {chance.randrange(start + 100)})")
    mode = {"uri": server.uri, "scan-planning-mode": "server"}
    clients = [load_catalog("lake", **mode), load_pyiceberg("lake", type="rest", **mode)]
    # PyIceberg cannot read a plan in which a partition's value is null.
    for condition, readers in [
        ("true", clients[:1]),
        ("k is null or n < 20", clients[:1]),
        ("k is not null", clients),
        ("n >= 150 and k = 1", clients),
        ("k in (0, 2)", clients),
    ]:
        expected = sorted(table.scan(condition).to_arrow()["n"].to_pylist())
        for client in readers:
            rows = client.load_table("db.t").scan(condition).to_arrow()
            assert sorted(rows["n"].to_pylist()) == expected
    assert 'operation="planTableScan",code="2xx"} 8' in server("GET", "/metrics").text


def test_another_server_can_give_a_plans_next_page(server, catalog, bergy):
    table = catalog.create_table("db.t", "n long", partition_spec="n")
    table.append(pa.table({"n": range(60)}))
    # Each task repeats the filter, so a long one fills a page soon.
    page = server.ok("POST", PLAN, {"filter": leaf("in", "n", values=list(range(10, 40_000)))})
    table.append(pa.table({"n": range(60)}))
    pages = [page]
    with serving(bergy) as other:
        while "plan-tasks" in page:
            (token,) = page["plan-tasks"]
            pages.append(page := other.ok("POST", f"{path_of('db.t')}/tasks", {"plan-task": token}))
    assert len(pages) == 3
    path = f"{PLAN}/{pages[0]['plan-id']}"
    assert server.ok("GET", path)["file-scan-tasks"] == pages[0]["file-scan-tasks"]
    assert [server(method, path).status for method in ("DELETE", "GET")] == [204, 404]
    partitions = [
        task["data-file"]["partition"] for page in pages for task in page["file-scan-tasks"]
    ]
    assert sorted(partitions) == [[number] for number in range(10, 60)]

"""`bergy serve --maintain`."""

import pyarrow as pa
from pyiceberg.catalog import load_catalog as load_pyiceberg
from serving import events, eventually, serving

ROW = pa.table({"id": [1]})
FORGETFUL = {"history.expire.max-snapshot-age-ms": "1", "history.expire.min-snapshots-to-keep": "1"}


def file_count(catalog, name):
    return len(list(catalog.load_table(name).scan().plan_files()))


def test_it_tends_old_tables_and_those_that_change(bergy, catalog):
    catalog.create_namespace("db")
    for name, properties in ("old", {}), ("off", {"bergy.maintain.enabled": "false"}):
        table = catalog.create_table(f"db.{name}", ROW.schema, properties=properties)
        for _ in range(12):
            table.append(ROW)
    secret = catalog.add_client("etl", write="db")
    with serving(bergy, "--maintain", "--maintain-every", "1s") as server:
        eventually(lambda: file_count(catalog, "db.old") == 1)
        theirs = load_pyiceberg("lake", type="rest", uri=server.uri, token=secret)
        with theirs.create_table_transaction(
            "db.new", ROW.schema, properties=FORGETFUL
        ) as transaction:
            for _ in range(12):
                transaction.append(ROW)
        done = eventually(
            lambda: [
                e
                for e in events(server)
                if (e["operation"], e["subject"]) == ("maintain", "db.new")
            ]
        )
        assert (done[0]["status"], done[0]["client"]) == (200, None)
        table = theirs.load_table("db.new")
        assert (table.scan().to_arrow().num_rows, len(list(table.scan().plan_files()))) == (12, 1)
        assert len(table.snapshots()) < 12
        assert (
            "bergy_maintenance_files_rewritten_total 24"
            in server.holding(secret)("GET", "/metrics").text
        )
    assert file_count(catalog, "db.off") == 12
    with serving(bergy) as server:
        assert done[0]["message"] in server.holding(secret)("GET", "/table?in=db&name=new").text


def test_flags_that_contradict_each_other(bergy):
    assert "--maintain" in bergy.fails("serve", "--read-only", "--maintain", status=2)
    assert "--maintain" in bergy.fails("serve", "--maintain-every", "5s", status=2)

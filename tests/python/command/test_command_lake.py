"""`bergy lake`, and the other commands on what it defines."""

import re
from datetime import datetime

import pyarrow.parquet as pq
import pytest

COLUMNS = "id int8 not null, code char(3), at timestamp(3), tags list<varchar>"
CSV = "id,code,at\n1,abc,2024-01-31 12:30:45.120\n2,d,1969-12-31T23:59:59.999\n"


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def where(*pairs):
    return [word for pair in pairs for word in ("--format-property", pair)]


@pytest.fixture
def away(bergy_in, tmp_path):
    """Another catalog, whose table `db.t` has two snapshots and a branch."""
    (tmp_path / "away").mkdir()
    (tmp_path / "rows.csv").write_text(CSV)
    other = bergy_in(tmp_path / "away")
    other("append", "db.t", "../rows.csv", "--create")
    other("append", "db.t", "../rows.csv")
    other("branch", "create", "db.t", "b")
    other("properties", "set", "db.t", "a=1")
    return other


def test_managed(bergy, tmp_path):
    bergy("lake", "create", "db.m", "--schema", COLUMNS)
    bergy("append", "db.m", "-", input=CSV)
    bergy("append", "db.m", "-", "--evolve", input='{"id":3,"at":"2030-01-01","tags":["a"]}\n')
    assert re.search(rf"managed\n.*{re.escape(COLUMNS)}", bergy("lake", "describe", "db.m").stdout)
    assert bergy.rows("db.m", "--where", "at < '2024-02-01'", "--select", "at") == [
        {"at": "2024-01-31T12:30:45.120"},
        {"at": "1969-12-31T23:59:59.999"},
    ]
    for name in ("out.parquet", "out.csv"):
        bergy("scan", "db.m", "--where", "id = 1", "--select", "id,at", "-o", name)
        bergy("append", "db.m", name)
    assert bergy.count("db.m", "--where", "at = '2024-01-31T12:30:45.12'") == 4
    at = pq.read_table(tmp_path / "out.parquet")["at"].to_pylist()
    assert at == [datetime(2024, 1, 31, 12, 30, 45, 120000)]
    for rows, words in (
        ("id,code\n1,abcd\n", '"abcd" does not fit the type char(3)'),
        ("id,at\n1,2024-01-01 00:00:00.0001\n", "more digits than the type timestamp(3)"),
        ("id,at\n1,1700000000000\n", "is a number"),
        ('{"id":1,"at":1700000000000}\n', "is a number"),
        ('{"id":1,"code":"abcd"}\n', "char(3)"),
    ):
        assert words in bergy.fails("append", "db.m", "-", input=rows)
    bergy("compact", "run", "db.m")
    bergy("verify", "db.m")
    assert bergy.count("db.m", "--where", "at > '2024-01-01'") == 5
    assert "--yes" in bergy("lake", "drop", "db.m", status=None).stderr
    bergy("lake", "drop", "db.m", "--yes")
    assert files_under(tmp_path / "warehouse") == {}


def test_altering_declared_types(bergy):
    bergy("lake", "create", "db.m", "--schema", "a char(2), b int2, c time(3), d int8")
    bergy("alter", "db.m", "rename-column", "c", "clock")
    bergy("alter", "db.m", "add-column", "e", "list<timestamptz(0)>")
    bergy("alter", "db.m", "set-type", "a", "varchar(5)")
    bergy("alter", "db.m", "set-type", "b", "int4")
    for column, kind in (
        ("a", "char(4)"),
        ("clock", "time(4)"),
        ("clock", "int8"),
        ("d", "timetz"),
    ):
        assert "more room" in bergy.fails("alter", "db.m", "set-type", column, kind)
    types = [column["type"] for column in bergy.json("lake", "describe", "db.m")["columns"]]
    assert types == ["varchar(5)", "int4", "time(3)", "int8", "list<timestamptz(0)>"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "needs a schema"),
        (["--schema", "a int4", *where("a=b")], "no format properties"),
        (["--external"], "needs the format property 'metadata_location'"),
        (["--external", *where("metadata_location=x", "other=1")], "no format property 'other'"),
        (["--external", *where("metadata_location=x", "schema_on_read=true")], "schema is needed"),
        (["--external", *where("metadata_location=x"), "--schema", "a int4"], "only with"),
        (["--external", "--sort-by", "a"], "only a managed table"),
        (["--federated"], "needs format properties"),
        (["--federated", *where("catalog=a", "uri=b.db")], "goes with no other"),
    ],
)
def test_wrong_definitions(bergy, arguments, words):
    assert words in bergy.fails("lake", "create", "db.t", *arguments)
    assert bergy.json("list") == []


def test_nothing_changes_an_external_source(bergy, away, tmp_path):
    snapshot = away.csv("inspect", "db.t", "snapshots")[0]["snapshot_id"]
    away("scan", "db.t", "-o", "../rows.parquet")
    before = files_under(away.folder)
    bergy("lake", "create", "db.x", "--external", *where("metadata_location=away/warehouse/db/t"))
    assert bergy.rows("db.x") == away.rows("db.t")
    for command in (
        "append db.x rows.csv",
        "append db.x rows.csv --create --evolve",
        "overwrite db.x rows.csv",
        "upsert db.x rows.csv --on id",
        "delete db.x --where id=1",
        "add-files db.x rows.parquet",
        "alter db.x add-column n int",
        "alter db.x rename-column id n",
        "alter db.x drop-column code",
        "alter db.x add-partition id",
        "alter db.x sort-by id",
        "upgrade db.x 3",
        "properties set db.x a=b",
        "properties remove db.x a",
        "branch create db.x c",
        "branch delete db.x b",
        "tag create db.x c",
        f"rollback db.x --snapshot {snapshot}",
        "fast-forward db.x main b",
        f"cherry-pick db.x --snapshot {snapshot}",
        "compact run db.x",
        "rewrite-manifests db.x",
        "expire-snapshots db.x --older-than 0s --yes",
        "clean-orphan-files db.x --yes",
        "drop table db.x --purge --yes",
    ):
        assert "is external" in bergy.fails(*command.split()), command

    theirs = bergy.pyiceberg()
    assert not theirs.table_exists("db.x")
    bergy("lake", "create", "db.y", "--external", *where("metadata_location=away/warehouse/db/t"))
    theirs.purge_table("bergy_lake.def__db__y")
    [copy_unknown_to_them] = files_under(tmp_path / "warehouse/bergy_lake/def__db__y")
    copy_unknown_to_them.unlink()
    bergy("rename", "db.x", "db.z")
    assert bergy.json("lake", "list") == [{"name": "db.z", "kind": "external"}]
    bergy("lake", "refresh", "db.z")
    bergy("lake", "drop", "db.z", "--dry-run")
    bergy("lake", "drop", "db.z", "--yes")
    assert bergy.json("list", "db") == []
    assert files_under(tmp_path / "warehouse") == {}
    assert files_under(away.folder) == before


def test_federated_from_any_folder(bergy, bergy_in, away, tmp_path):
    uri = "uri=sqlite:///away/iceberg_catalog.db"
    bergy("lake", "create", "db.f", "--federated", *where(uri), "--remote", "db.t")
    bergy("delete", "db.f", "--where", "id = 1")
    bergy("expire-snapshots", "db.f", "--older-than", "0s", "--yes")
    away("append", "db.t", "../rows.csv")
    assert away.count("db.t") == bergy_in(away.folder).count("db.f", "--local", tmp_path) == 4
    assert "cannot be purged" in bergy.fails("drop", "table", "db.f", "--purge", "--yes")
    assert "register" not in bergy("drop", "table", "db.f", "--yes").stderr
    assert away.count("db.t") == 4


def test_a_configured_catalog_keeps_its_secrets(bergy, away, tmp_path):
    config = tmp_path.parent / f"{tmp_path.name}.yaml"
    config.write_text(
        f"catalog:\n  prod:\n    uri: {away.folder}/iceberg_catalog.db\n    token: hunter2\n"
    )
    away("--config", config, "--catalog", "prod", "register", "db.p", "warehouse/db/t")
    bergy("--config", config, "lake", "create", "db.p", "--federated", *where("catalog=prod"))
    assert bergy.count("db.p", "--config", config) == 4
    shown = bergy.json("--config", config, "lake", "describe", "db.p")
    assert (shown["format_properties"], shown["remote"]) == ({"catalog": "prod"}, "db.p")
    assert not any(b"hunter2" in data for data in files_under(tmp_path).values())
    unconfigured = bergy("lake", "describe", "db.p", status=1)
    assert "federated" in unconfigured.stdout
    assert "cannot open catalog 'prod'" in unconfigured.stderr

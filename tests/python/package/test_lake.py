"""External and federated tables through the package."""

import pickle
from datetime import datetime

import pyarrow as pa
import pytest

from bergy import exceptions as ex
from bergy.catalog import load_catalog

ROWS = pa.table(
    {
        "ID": [1, 2, 3, 4],
        "amount": ["7", "30", "200", None],
        "seen": [datetime(2024, 1, day) for day in (1, 2, 3, 4)],
        "place": [{"zip": n, "extra": "x"} for n in (10, 20, 30, 70000)],
        "ignored": [1.5] * 4,
    }
)
ON_READ = "id int2, amount int4, seen timestamp(0), place struct<zip int2, absent date>, new text"


def local(folder):
    catalog = load_catalog(local=folder)
    catalog.create_namespace("db")
    return catalog


@pytest.fixture
def home(tmp_path):
    return local(tmp_path / "home")


@pytest.fixture
def away(tmp_path):
    return local(tmp_path / "away")


@pytest.fixture
def source(away):
    table = away.create_table("db.t", ROWS.schema)
    table.append(ROWS[:2])
    table.append(ROWS[2:])
    return table


def external(home, source, schema=None, name="db.x"):
    where = {"metadata_location": source.metadata_location, "schema_on_read": schema is not None}
    return home.lake.create(name, schema, kind="external", format_properties=where)


def federated(home, away, remote, name="db.f"):
    where = {"uri": away.properties["uri"]}
    return home.lake.create(name, kind="federated", format_properties=where, remote=remote)


def ids(scan):
    return sorted(scan.update(selected_fields=["id"]).to_arrow()["id"].to_pylist())


def test_schema_on_read(home, source):
    external(home, source, ON_READ)
    table = home.load_table("db.x")
    assert table.scan("id = 1").to_arrow().to_pylist() == [
        {
            "id": 1,
            "amount": 7,
            "seen": datetime(2024, 1, 1),
            "place": {"zip": 10, "absent": None},
            "new": None,
        }
    ]
    assert ids(table.scan("amount > 25")) == [2, 3]  # As text, "7" would pass and "200" not.
    assert ids(table.scan("amount > 25 and id < 3 or seen >= '2024-01-04'")) == [2, 4]
    assert ids(table.scan("not amount = 7")) == [2, 3]
    assert ids(table.scan("place.zip = 20")) == [2]
    assert ids(table.scan("amount > id * 10 and _pos = 1")) == [2]
    mixed = table.scan("amount * _pos > 0", ["id"]).to_arrow()
    assert mixed.to_pylist() == [{"id": 2}]
    assert table.scan("new is null").count() == 4
    assert table.scan("new = 'a'").count() == 0
    assert table.scan("amount > 25", limit=1).count() == 1
    assert ids(table.scan("amount > 25 and id < 3", limit=1)) == [2]
    assert len(table.scan("id > 2").plan_files()) == 1
    assert table.scan("id = 2", ["new", "_pos"]).to_arrow().to_pylist() == [
        {"new": None, "_pos": 1}
    ]
    first = source.snapshots()[0].snapshot_id
    assert ids(table.scan(snapshot_id=first)) == [1, 2]
    changes = table.scan("amount > 25", ["amount"]).changes(first).to_arrow()
    assert (changes["amount"].to_pylist(), changes.num_columns) == ([200], 4)
    tasks = pickle.loads(pickle.dumps(table.scan("amount > 25", ["seen"]).plan_files()))
    assert sorted(row["seen"].day for t in tasks for row in t.to_arrow().to_pylist()) == [2, 3]
    assert ids(pickle.loads(pickle.dumps(table)).scan("amount < 25")) == [1]
    with pytest.raises(ex.ValidationError, match=r"place.zip.*70000 does not fit"):
        table.scan().to_arrow()
    with pytest.raises(ex.ValidationError, match="ignored"):
        table.scan("ignored > 1").count()


@pytest.mark.parametrize(
    ("schema", "words"),
    [("absent int4 not null", "lacks column 'absent'"), ("seen int8", "cannot be converted")],
)
def test_a_read_schema_that_cannot_work(home, source, schema, words):
    with pytest.raises(ex.ValidationError, match=words):
        external(home, source, schema)
    assert home.list_tables("db") == []


def test_refresh(home, away, source):
    table = external(home, source)
    pinned = source.metadata_location
    source.append(ROWS)
    assert table.refresh().scan().count() == 4
    assert home.lake.refresh("db.x").metadata_location == source.metadata_location
    assert table.refresh().scan().count() == 8
    assert home.lake.refresh("db.x", pinned).scan().count() == 4
    stranger = away.create_table("db.other", ROWS.schema)
    with pytest.raises(ex.ValidationError, match="another table's"):
        home.lake.refresh("db.x", stranger.metadata_location)
    assert home.load_table("db.x").metadata_location == pinned
    federated(home, away, "db.t")
    with pytest.raises(ex.ValidationError, match="only an external one"):
        home.lake.refresh("db.f")


def test_names_are_shared_with_ordinary_tables(home, source):
    external(home, source)
    home.create_table("db.plain", ROWS.schema)
    assert home.table_exists("db.x")
    assert sorted(home.list_tables("db")) == [("db", "plain"), ("db", "x")]
    assert home.list_namespaces() == [("db",)]
    assert home.lake.list("db") == {("db", "x"): "external"}
    for take in (
        lambda: home.create_table("db.x", ROWS.schema),
        lambda: home.create_table_transaction("db.x", ROWS.schema),
        lambda: home.register_table("db.x", source.metadata_location),
        lambda: home.rename_table("db.plain", "db.x"),
        lambda: home.rename_table("db.x", "db.plain"),
        lambda: home.lake.create("db.x", "a int4"),
        lambda: external(home, source),
        lambda: external(home, source, name="db.plain"),
    ):
        with pytest.raises(ex.TableAlreadyExistsError):
            take()
    with pytest.raises(ex.NoSuchTableError, match="ordinary"):
        home.lake.drop("db.plain")
    home.drop_table("db.plain")
    odd = ("db", "X_é.__y")
    assert home.rename_table("db.x", odd).name() == odd
    assert home.list_tables("db") == [odd]
    with pytest.raises(ex.NamespaceNotEmptyError):
        home.drop_namespace("db")
    home.drop_table(odd)
    home.drop_namespace("db")
    with pytest.raises(ex.NoSuchNamespaceError):
        external(home, source)


def test_a_federated_handle_keeps_its_own_name(home, away, source):
    home.create_table("db.t", ROWS.schema)
    table = federated(home, away, "db.t")
    table.append(ROWS)
    assert table.name() == table.refresh().name() == ("db", "f")
    assert pickle.loads(pickle.dumps(table)).scan().count() == source.refresh().scan().count() == 8
    with pytest.raises(ex.UnsupportedError, match="cannot be purged"):
        home.purge_table("db.f")
    home.lake.drop("db.f")
    assert (home.table_exists("db.f"), source.refresh().scan().count()) == (False, 8)


def test_federating_an_external_table_keeps_it_read_only(home, away, source):
    external(away, source, ON_READ)
    table = federated(home, away, "db.x")
    assert ids(table.refresh().scan("amount > 25")) == [2, 3]
    for write in (table.append, table.write_data_files):
        with pytest.raises(ex.UnsupportedError, match="read-only"):
            write(ROWS)


def test_a_circle(home, away, source):
    with pytest.raises(ex.NoSuchTableError, match="circle"):
        federated(home, home, "db.f")
    federated(home, away, "db.t")
    federated(away, home, "db.f", name="db.back")
    away.drop_table("db.t")
    with pytest.raises(ex.BergyError, match=r"federated table 'db.f': there is no table 'db.t'"):
        home.load_table("db.f")
    with pytest.raises(ex.ValidationError, match="form a circle"):
        away.rename_table("db.back", "db.t")
    with pytest.raises(ex.ValidationError, match="form a circle"):
        home.load_table("db.f")
    home.lake.drop("db.f")


@pytest.mark.parametrize(
    "secret",
    [
        {"credential": "id:hunter2"},
        {"token": "hunter2"},
        {"s3.secret-access-key": "hunter2"},
        {"auth.basic.password": "hunter2"},
        {"adls.account-key": "hunter2"},
        {"header.X-Anything": "hunter2"},
        {"uri": "http://hunter2@127.0.0.1:1"},
        {"uri": "postgresql://me:hunter2@127.0.0.1:1/db"},
        {"uri": "jdbc:mysql://127.0.0.1:1/db?user=me&password=hunter2"},
    ],
)
def test_secrets_are_refused(home, away, source, secret):
    where = {"uri": away.properties["uri"], **secret}
    with pytest.raises(ex.ValidationError, match="may hold a secret") as caught:
        home.lake.create("db.t", kind="federated", format_properties=where)
    assert "hunter2" not in str(caught.value)
    assert not home.table_exists("db.t")

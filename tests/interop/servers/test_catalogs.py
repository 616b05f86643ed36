"""What every catalog must do."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg2
import pytest
from model import ARROW, COLUMNS, assert_same, orders
from peers.command import Bergy

from bergy import exceptions as ex
from bergy.view import View
from bergy.view.metadata import SQLViewRepresentation, ViewVersion
from servers.kit import catalogs
from servers.kit.process import HOST
from servers.kit.rows import arrow, assert_holds, create
from servers.kit.sites import SITES


def on(condition):
    names = [name for name, site in SITES.items() if condition(site)]
    return pytest.mark.parametrize("at", names, indirect=True)


@pytest.fixture
def at(request, connect):
    return connect(request.param)


everywhere = on(lambda site: True)


@everywhere
def test_namespaces(at, ns):
    catalog = at.catalog
    assert (ns,) in catalog.list_namespaces()
    assert catalog.list_namespaces(ns) == catalog.list_tables(ns) == []
    with pytest.raises(ex.NamespaceAlreadyExistsError):
        catalog.create_namespace(ns)
    catalog.drop_namespace(ns)
    assert not catalog.namespace_exists(ns)
    for call in (catalog.drop_namespace, catalog.list_tables, catalog.load_namespace_properties):
        with pytest.raises(ex.NoSuchNamespaceError, match=ns):
            call(ns)
    with pytest.raises(ex.NoSuchNamespaceError):
        create(catalog, f"{ns}.t")


@on(lambda site: not site.is_folder)
def test_namespace_properties(at, ns):
    given = {"team": "é 'data' ?", "comment": "first", "gone": "x"}
    at.catalog.create_namespace(f"{ns}p", given)
    is_fixed = at.name == "hive2"
    with pytest.raises(ex.UnsupportedError, match="comment") if is_fixed else nullcontext():
        at.catalog.update_namespace_properties(
            f"{ns}p", ["gone"], {"comment": "second", "new": "1"}
        )
    found = at.catalog.load_namespace_properties(f"{ns}p")
    found.pop("location", None)
    assert found == {"team": "é 'data' ?", "comment": "first" if is_fixed else "second", "new": "1"}


@on(lambda site: site.takes_any_name)
def test_an_empty_property_survives(at, ns):
    """Oracle stores '' as NULL."""
    at.catalog.update_namespace_properties(ns, updates={"empty": ""})
    assert at.catalog.load_namespace_properties(ns)["empty"] == ""


@pytest.mark.parametrize(
    ("at", "mode"), [("oracle", "Oracle"), ("mssql", "MSSQLServer")], indirect=["at"]
)
def test_h2_is_in_the_dialects_mode(at, mode, ns):
    at.catalog.update_namespace_properties(ns, updates={"empty": ""})
    login = {"user": "tester", "password": catalogs.PASSWORD, "sslmode": "disable"}
    with closing(psycopg2.connect(host=HOST, port=at.port, dbname=mode, **login)) as connection:
        cursor = connection.cursor()
        cursor.execute(
            "SELECT property_value FROM iceberg_namespace_properties "
            f"WHERE namespace = '{ns}' AND property_key = 'empty'"
        )
        assert cursor.fetchall() == [(None if mode == "Oracle" else "",)]


@everywhere
def test_nested_namespaces(at, ns):
    if not at.site.nests:
        with pytest.raises(ex.UnsupportedError, match="one level"):
            at.catalog.create_namespace((ns, "a"))
        assert not at.catalog.table_exists((ns, "a", "t"))
        return
    for name in ("a_b", "axb", "ab", "a"):
        at.catalog.create_namespace((ns, name))
    at.catalog.create_namespace((ns, "axb", "c"))
    create(at.catalog, (ns, "axb", "c", "t")).append(arrow([1]))
    assert sorted(at.catalog.list_namespaces(ns)) == [(ns, n) for n in ("a", "a_b", "ab", "axb")]
    assert at.catalog.list_namespaces((ns, "a_b")) == at.catalog.list_namespaces((ns, "a")) == []
    assert at.catalog.list_namespaces((ns, "axb")) == [(ns, "axb", "c")]
    assert at.catalog.list_tables((ns, "axb")) == []
    assert_holds(at.catalog.load_table((ns, "axb", "c", "t")), [1])


@on(lambda site: site.takes_any_name)
def test_names_are_data(at, ns):
    names = ["x/y", "a b+c", "it's; --", "100%", "zürich?"]
    for number, name in enumerate(names):
        create(at.catalog, (ns, name)).append(arrow([number]))
    assert sorted(at.catalog.list_tables(ns)) == sorted((ns, name) for name in names)
    for number, name in enumerate(names):
        assert_holds(at.catalog.load_table((ns, name)), [number])


@everywhere
def test_a_tables_life(at, ns):
    catalog, name = at.catalog, f"{ns}.orders"
    table = create(catalog, name, partition_spec="region", sort_order="id desc")
    table.append(arrow(range(9)))
    table.delete("id < 3")
    with table.update_schema() as update:
        update.add_column("extra", "list<struct<a int>>", doc="é" * 300)
    with table.update_schema() as update:
        update.move_first("extra")
    with table.update_schema() as update:
        update.delete_column("extra")
    with table.update_spec() as update:
        update.add_identity("id")
    with table.update_spec() as update:
        update.remove_field("id")
    assert catalog.list_tables(ns) == [(ns, "orders")]
    assert_holds(catalog.load_table(name), range(3, 9))
    with pytest.raises(ex.TableAlreadyExistsError):
        create(catalog, name)
    with pytest.raises(ex.NamespaceNotEmptyError):
        catalog.drop_namespace(ns)
    with pytest.raises(ex.NoSuchTableError, match=f"did you mean '{ns}.orders'"):
        catalog.load_table(f"{ns}.ordrs")
    paths = table.inspect.files()["file_path"].to_pylist()
    catalog.drop_table(name)
    assert not catalog.table_exists(name)
    assert catalog.list_tables(ns) == catalog.list_namespaces(ns) == []
    assert all(os.path.exists(path.removeprefix("file:")) for path in paths)
    with pytest.raises(ex.NoSuchTableError):
        catalog.drop_table(name)


@everywhere
def test_a_table_made_again_is_another_table(at, ns):
    old = create(at.catalog, f"{ns}.t")
    at.catalog.drop_table(f"{ns}.t")
    create(at.catalog, f"{ns}.t").append(arrow([1]))
    with pytest.raises(ex.NoSuchTableError, match="dropped and made again"):
        old.append(arrow([2]))
    assert_holds(at.catalog.load_table(f"{ns}.t"), [1])


@everywhere
def test_a_staged_table_appears_whole(at, ns):
    with at.catalog.create_table_transaction(
        f"{ns}.t", COLUMNS, partition_spec="bucket(2, id)", properties={"format-version": "3"}
    ) as transaction:
        transaction.append(arrow(range(5)))
        assert not at.catalog.table_exists(f"{ns}.t")
    table = at.catalog.load_table(f"{ns}.t")
    assert table.format_version == 3
    assert_holds(table, range(5))


@on(lambda site: not site.is_folder)
def test_rename_and_register(at, ns):
    catalog = at.catalog
    create(catalog, f"{ns}.a").append(arrow([1]))
    create(catalog, f"{ns}.taken")
    catalog.create_namespace(f"{ns}b")
    with pytest.raises(ex.TableAlreadyExistsError):
        catalog.rename_table(f"{ns}.a", f"{ns}.taken")
    with pytest.raises(ex.NoSuchNamespaceError):
        catalog.rename_table(f"{ns}.a", f"{ns}absent.a")
    table = catalog.rename_table(f"{ns}.a", f"{ns}b.b")
    table.append(arrow([2]))
    assert catalog.list_tables(ns) == [(ns, "taken")]
    catalog.drop_table(f"{ns}b.b")
    catalog.register_table(f"{ns}.back", table.metadata_location).append(arrow([3]))
    assert_holds(catalog.load_table(f"{ns}.back"), [1, 2, 3])
    with pytest.raises(ex.TableAlreadyExistsError):
        catalog.register_table(f"{ns}.taken", table.metadata_location)


@everywhere
def test_racing_writers_lose_no_row(at, ns):
    create(at.catalog, f"{ns}.t")

    def write(first):
        table = at.catalog.load_table(f"{ns}.t")
        for number in range(first, 12, 4):
            table.append(arrow([number]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    table = at.catalog.load_table(f"{ns}.t")
    assert len(table.snapshots()) == 12
    assert_holds(table, range(12))


@everywhere
def test_a_real_conflict_changes_nothing(at, ns):
    table = create(at.catalog, f"{ns}.t")
    table.append(arrow([1, 2]))
    transaction = at.catalog.load_table(f"{ns}.t").transaction()
    transaction.delete("id = 1")
    table.delete("id = 2")
    with pytest.raises(ex.CommitFailedException):
        transaction.commit_transaction()
    assert_holds(at.catalog.load_table(f"{ns}.t"), [1])


@everywhere
def test_maintenance(at, ns):
    table = create(at.catalog, f"{ns}.t")
    for number in range(5):
        table.append(arrow([number]))
    table.maintenance.compact(rewrite_all=True)
    table.maintenance.expire_snapshots().older_than(datetime.now(UTC) + timedelta(1)).commit()
    table = at.catalog.load_table(f"{ns}.t")
    assert (len(table.snapshots()), table.maintenance.verify(deep=True).faults) == (1, [])
    assert len(list(Path(table.location().removeprefix("file:")).rglob("*.parquet"))) == 1
    assert_holds(table, range(5))
    at.catalog.purge_table(f"{ns}.t")
    assert not os.path.exists(table.metadata_location.removeprefix("file:"))


def version(sql):
    return ViewVersion(representations=[SQLViewRepresentation(sql=sql, dialect="spark")])


@everywhere
def test_views(at, ns):
    catalog, name = at.catalog, f"{ns}.v"
    if not at.site.has_views:
        with pytest.raises(ex.UnsupportedError):
            catalog.create_view(name, ARROW, version("select 1"))
        return
    create(catalog, f"{ns}.t")
    view = catalog.create_view(name, ARROW, version("select 1"), properties={"comment": "c"})
    view.replace("id long", version("select 2"))
    assert (catalog.list_views(ns), catalog.list_tables(ns)) == ([(ns, "v")], [(ns, "t")])
    for create_taken in (
        lambda: create(catalog, name),
        lambda: catalog.create_view(f"{ns}.t", ARROW, version("select 3")),
    ):
        with pytest.raises(ex.AlreadyExistsError):
            create_taken()
    with pytest.raises(ex.NoSuchTableError):
        catalog.drop_table(name)
    with pytest.raises(ex.NoSuchViewError):
        catalog.drop_view(f"{ns}.t")
    renamed = catalog.rename_view(name, f"{ns}.w")
    for each in (renamed, View.from_metadata(renamed.metadata_location)):
        assert each.sql_for("spark").sql == "select 2"
        assert (len(each.versions), len(each.schemas())) == (2, 2)
        assert each.properties["comment"] == "c"
    catalog.drop_view(f"{ns}.w")
    assert catalog.list_views(ns) == []


@on(lambda site: site is not SITES["memory"])
def test_the_command(at, ns, tmp_path):
    flags = [text for pair in at.settings().items() for text in ("--set", "=".join(pair))]
    bergy = Bergy(tmp_path, "--catalog", ns, *flags)
    bergy.write("append", f"{ns}c.t", arrow(range(4)), "--create")
    bergy.run("delete", f"{ns}c.t", "--where", "id = 0")
    assert_same(bergy.read(f"{ns}c.t"), orders([1, 2, 3]))
    assert f"{ns}c.t" in json.dumps(json.loads(bergy.run("list", f"{ns}c", "--json")))


@on(lambda site: site.commits_several)
def test_several_tables_commit_together(at, ns):
    def begin():
        transactions = [at.catalog.load_table(f"{ns}.{name}").transaction() for name in "ab"]
        transactions[0].append(arrow([len(first.refresh().snapshots()) + 10]))
        transactions[1].delete("id = 1")
        return transactions

    first, second = create(at.catalog, f"{ns}.a"), create(at.catalog, f"{ns}.b")
    second.append(arrow([1, 2, 3]))
    transactions = begin()
    second.delete("id = 2")
    with pytest.raises(ex.CommitFailedException, match=f"table '{ns}.b'"):
        at.catalog.commit_transactions(transactions)
    assert_holds(first.refresh(), [])

    transactions = begin()
    first.append(arrow([5]))
    results = at.catalog.commit_transactions(transactions)
    assert_holds(results[0], [5, 10])
    assert_holds(results[1], [3])

    # A table that is only read must still be as it was read.
    transactions = begin()
    results = at.catalog.commit_transactions(transactions)
    assert_holds(results[0], [5, 10, 12])
    assert results[1].metadata_location == second.refresh().metadata_location


@pytest.mark.parametrize("at", ["sqlite", "postgres", "mariadb", "odbc"], indirect=True)
def test_writers_that_race_for_two_tables_keep_them_level(at, ns):
    tables = [create(at.catalog, f"{ns}.{name}") for name in "ab"]

    def write(writer):
        catalog = at.again()
        for number in range(writer * 5, writer * 5 + 5):
            names = "ab" if writer % 2 else "ba"
            transactions = [catalog.load_table(f"{ns}.{name}").transaction() for name in names]
            for transaction in transactions:
                transaction.append(arrow([number]))
            catalog.commit_transactions(transactions)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    orders_of_commits = [table.refresh().scan().to_arrow()["id"].to_pylist() for table in tables]
    assert orders_of_commits[0] == orders_of_commits[1]
    assert_holds(tables[0], list(range(20)))


@on(lambda site: True)
def test_one_of_the_writers_that_race_with_a_key_lands(at, ns):
    table = create(at.catalog, f"{ns}.t")

    def write(_):
        own = at.catalog.load_table(f"{ns}.t")
        return sum(not own.append(arrow([n]), once=f"load {n}").is_repeat for n in range(3))

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(write, range(4))) == 3
    assert_holds(table.refresh(), [0, 1, 2])


@on(lambda site: not site.commits_several)
def test_other_catalogs_refuse_several_tables(at, ns):
    transactions = [at.catalog.create_table_transaction(f"{ns}.{name}", "id long") for name in "ab"]
    with pytest.raises(ex.UnsupportedError, match="several tables"):
        at.catalog.commit_transactions(transactions)
    assert at.catalog.list_tables(ns) == []

"""Lake definitions in every catalog, and federation to and from REST."""

from datetime import datetime

import pyarrow as pa
import pytest

from bergy import exceptions as ex
from bergy.catalog import load_catalog
from servers.kit.sites import SITES
from servers.kit.web import Reply, Web, error

COLUMNS = {"id": "int8", "at": "timestamp(3)", "m": "map<char(2), list<int2>>", "t": "timetz"}
SCHEMA = ", ".join(map(" ".join, COLUMNS.items()))
AT = datetime(2024, 1, 31, 12, 30, 45, 120000)
ROWS = pa.table({"id": [1, 2], "at": [AT, None]})


@pytest.fixture
def away(tmp_path):
    catalog = load_catalog(local=tmp_path / "away")
    catalog.create_namespace("db")
    catalog.create_table("db.t", ROWS.schema).append(ROWS)
    return catalog


@pytest.mark.parametrize(
    "site", [name for name, site in SITES.items() if site.takes_lake_definitions]
)
def test_the_three_kinds(connect, ns, away, site):
    at = connect(site)
    lake, source = at.catalog.lake, away.load_table("db.t")
    names = [(ns, "m"), (ns, "_Ext-1.é"), (ns, "f")]
    lake.create(names[0], SCHEMA).append(ROWS)
    pinned = {"metadata_location": source.metadata_location, "schema_on_read": True}
    lake.create(names[1], SCHEMA, kind="external", format_properties=pinned)
    remote = {"uri": away.properties["uri"]}
    lake.create(names[2], kind="federated", format_properties=remote, remote="db.t").append(ROWS)

    catalog = at.catalog if site == "memory" else at.again()
    kinds = {name[1].lower(): kind for name, kind in catalog.lake.list(ns).items()}
    assert kinds == {"m": "managed", "_ext-1.é": "external", "f": "federated"}
    assert [catalog.lake.describe(name).columns for name in names[:2]] == [COLUMNS, COLUMNS]
    counts = [catalog.load_table(name).scan(f"at = '{AT}'").count() for name in names]
    assert counts == [1, 1, 2]
    lake.refresh(names[1])
    assert catalog.load_table(names[1]).scan().count() == 4
    with pytest.raises(ex.TableAlreadyExistsError):
        catalog.create_table(names[2], ROWS.schema)
    for name in names:
        with pytest.raises(ex.NamespaceNotEmptyError):
            catalog.drop_namespace(ns)
        catalog.lake.drop(name)
    assert catalog.list_tables(ns) == []
    assert source.refresh().scan().to_arrow().num_rows == 4


def test_federation_to_rest(connect, ns, away, monkeypatch):
    from pyiceberg.catalog import load_catalog as load_theirs

    rest = connect("rest")
    rest.catalog.lake.create((ns, "t"), SCHEMA).append(ROWS)
    settings = rest.settings()
    for key, value in settings.items():
        spelt = key.upper().replace(".", "__").replace("-", "_")
        monkeypatch.setenv(f"BERGY_CATALOG__PROD__{spelt}", value)
    inline = {"type": "rest", "uri": settings["uri"]}
    for name, where in (("db.inline", inline), ("db.named", {"catalog": "prod"})):
        away.lake.create(name, kind="federated", format_properties=where, remote=(ns, "t"))
        away.load_table(name).append(ROWS)
    table = away.load_table("db.named")
    table.delete("at is null")
    assert table.scan().to_arrow()["at"].to_pylist() == [AT] * 3
    theirs = load_theirs("theirs", **inline).load_table((ns, "t"))
    assert theirs.scan().to_arrow()["at"].to_pylist() == [1706704245120] * 3
    away.lake.drop("db.named")
    assert rest.catalog.load_table((ns, "t")).scan().count() == 3


def test_what_definitions_cost_ordinary_tables(away):
    table = away.load_table("db.t")
    loaded = {"metadata-location": table.metadata_location, "metadata": table.metadata.model_dump()}
    reserved = [error(403, "ForbiddenException")]

    def answer(request):
        if "/config" in request.path:
            return Reply(200, {"defaults": {}, "overrides": {}})
        if "bergy_lake" in request.path:
            return reserved[0]
        return (
            Reply(200, loaded)
            if request.path.endswith("/t")
            else error(404, "NoSuchTableException")
        )

    with Web(answer) as web:
        catalog = load_catalog("c", uri=web.url, **{"rest.retry.min-wait-ms": "1"})
        catalog.load_table("db.t")
        assert [seen.path for seen in web.seen[1:]] == ["/v1/namespaces/db/tables/t"]
        assert not catalog.table_exists("db.absent")
        reserved[0] = error(500, "RuntimeException", "out of order")
        with pytest.raises(ex.StorageError, match="out of order"):
            catalog.table_exists("db.absent")

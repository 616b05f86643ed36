"""What Glue keeps of a table, and its version ids."""

import itertools

import boto3
import pytest

from bergy import exceptions as ex
from servers.kit.process import HOST
from servers.kit.rows import arrow, assert_holds, create
from servers.kit.web import Proxy


def test_glue_keeps_columns_current_and_parameters_as_they_were(connect, ns):
    at = connect("glue")
    glue = boto3.client(
        "glue",
        "eu-west-1",
        endpoint_url=f"http://{HOST}:{at.port}",
        aws_access_key_id="a",
        aws_secret_access_key="b",
    )
    table = create(at.catalog, f"{ns}.t")
    parameters = glue.get_table(DatabaseName=ns, Name="t")["Table"]["Parameters"]
    edited = {"Name": "t", "Description": "d", "Parameters": {**parameters, "team": "x"}}
    edited["Parameters"]["table_type"] = "iceberg"
    glue.update_table(DatabaseName=ns, TableInput=edited)
    glue.create_table(DatabaseName=ns, TableInput={"Name": "plain"})
    with table.update_schema() as update:
        update.delete_column("note")
        update.add_column("m", "map<string, struct<a decimal(9,2), b list<timestamptz>>>")
    found = glue.get_table(DatabaseName=ns, Name="t")["Table"]
    assert (found["Description"], found["Parameters"]["team"]) == ("d", "x")
    assert [(c["Name"], c["Type"]) for c in found["StorageDescriptor"]["Columns"]] == [
        ("id", "bigint"),
        ("region", "string"),
        ("m", "map<string,struct<a:decimal(9,2),b:array<timestamp>>>"),
    ]
    at.catalog.drop_table(f"{ns}.t")
    assert at.catalog.list_tables(ns) == []
    with pytest.raises(ex.NoSuchTableError, match="not an Iceberg table"):
        at.catalog.drop_table(f"{ns}.plain")
    with pytest.raises(ex.NamespaceNotEmptyError, match="plain"):
        at.catalog.drop_namespace(ns)


@pytest.mark.parametrize("action", ["append", "rename"])
def test_glue_loses_no_commit_that_comes_after_its_read(action, connect, ns):
    at = connect("glue")
    rival = create(at.catalog, f"{ns}.t")
    commits = itertools.count()

    def meddle(request, send):
        if request.headers["X-Amz-Target"].endswith("UpdateTable") and next(commits) == 0:
            rival.append(arrow([1]))
        return send()

    with Proxy(f"http://{HOST}:{at.port}") as proxy:
        proxy.meddle = meddle
        catalog = at.again(proxy.server_port)
        if action == "append":
            catalog.load_table(f"{ns}.t").append(arrow([2]))
        else:
            with pytest.raises(ex.CommitFailedException):
                catalog.rename_table(f"{ns}.t", f"{ns}.u")
    assert at.catalog.list_tables(ns) == [(ns, "t")]
    assert_holds(rival.refresh(), [1, 2] if action == "append" else [1])

"""How values print in a notebook. tests/libraries has the progress bar, in a real kernel."""

import subprocess
import sys
from html.parser import HTMLParser

import pyarrow as pa
import pytest

from bergy.schema import Schema
from bergy.types import NestedField, StructType

NASTY = '<script>alert("$x$")</script>&amp;'


class Page(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.rows, self.tags, self.title = [], set(), ""
        self.feed(value._repr_html_())
        assert self.tags <= {"table", "caption", "strong", "tr", "th", "td"}

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "table":
            assert "mathjax_ignore" in dict(attributes)["class"]
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_data(self, data):
        if self.lasttag == "strong":
            self.title += data
        else:
            self.rows[-1][-1] += data


@pytest.fixture
def table(catalog):
    return catalog.create_table(("db", NASTY), "id long not null, primary key (id)")


def test_a_schema_has_a_row_for_each_field_at_any_depth():
    inner = StructType(NestedField(3, NASTY, "string", doc=NASTY))
    schema = Schema(
        NestedField(1, "id", "long", True), NestedField(2, "to", inner), identifier_field_ids=[1]
    )
    assert Page(schema).rows[1:] == [
        ["1", "id", "long", "identifier", ""],
        ["2", "to", "struct", "", ""],
        ["3", f"to.{NASTY}", "string", "", NASTY],
    ]


def test_a_table_and_its_snapshots(table):
    for number in range(25):
        table.append(pa.table({"id": [number]}), snapshot_properties={NASTY: NASTY})
    latest = table.current_snapshot()
    assert Page(table).title == f"db.{NASTY}"
    assert [NASTY, NASTY] in Page(latest).rows and ["total-records", "25"] in Page(latest).rows
    listed = Page(table.snapshots())
    assert (listed.title, len(listed.rows)) == ("The last 20 of 25 snapshots", 21)
    assert listed.rows[-1][0] == str(latest.snapshot_id) and listed.rows[-1][2:] == [
        "append",
        "1",
        "",
    ]


def test_results(table, catalog):
    appended = table.append(pa.table({"id": range(1500)}), once="key")
    assert ["rows inserted", "1,500"] in Page(appended).rows
    assert ["snapshot id", str(appended.snapshot_id)] in Page(appended).rows
    assert ["is repeat", "yes"] in Page(table.append(None, once="key")).rows
    for number in range(12):
        assert ["rows updated", "1"] in Page(table.upsert(pa.table({"id": [number]}))).rows
    merged = table.merge(pa.table({"id": [1]})).when_matched_delete().execute()
    assert ["clause rows", "1"] in Page(merged).rows
    assert ["table", f"db.{NASTY}"] in Page(table.maintenance.run(dry_run=True)).rows
    assert ["table", "db.copy"] in Page(table.copy_to(catalog, "db.copy")).rows
    assert ["faults", "0"] in Page(table.maintenance.verify()).rows
    expiry = table.maintenance.expire_snapshots().by_ids(
        one.snapshot_id for one in table.snapshots()[:-1]
    )
    report = expiry.commit()
    assert ["", f"and {len(report.deleted_files) - 10} more"] in Page(report).rows


def test_public_functions_have_docstrings_and_return_types(root):
    check = subprocess.run(
        [sys.executable, root / "tools/check_docstrings.py"], capture_output=True, text=True
    )
    assert check.returncode == 0, check.stdout + check.stderr

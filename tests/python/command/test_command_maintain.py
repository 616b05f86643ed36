"""`bergy maintain`: which tables it takes, what it prints, and how it exits."""

import pytest
from sharing import rows

from bergy.catalog import load_catalog

TABLES = ["a.busy", "a.off", "a.quiet", "a.sub.busy", "b.busy"]


@pytest.fixture
def catalog(bergy):
    made = load_catalog(local=bergy.folder)
    for name in ("a", "a.sub", "b"):
        made.create_namespace(name)
    for name in reversed(TABLES):
        properties = {"bergy.maintain.enabled": str(name != "a.off").lower()}
        table = made.create_table(name, "id long", properties=properties)
        for i in range(1 if name == "a.quiet" else 5):
            table.append(rows(i))
    return made


def lines(done):
    return dict(line.split(": ", 1) for line in done.stdout.splitlines())


def versions(catalog):
    return [catalog.load_table(name).metadata_location for name in TABLES]


def test_a_whole_catalog(bergy, catalog):
    bergy("view", "create", "a.view", "--sql", "SELECT 1", "--schema", "id long")
    source = f"metadata_location={catalog.load_table('a.off').metadata_location}"
    bergy("lake", "create", "b.seen", "--external", "--format-property", source)
    before = versions(catalog)
    assert "--yes" in bergy.fails("maintain", status=2)
    assert lines(bergy("maintain", "--dry-run"))["a.busy"].startswith("would compact 5 data files")
    assert versions(catalog) == before

    said = lines(bergy("maintain", "--yes"))
    assert list(said) == [*TABLES, "b.seen"]
    assert [name for name in said if said[name].startswith("compacted 5 data files")] == [
        name for name in TABLES if name.endswith("busy")
    ]
    assert said["a.quiet"] == "nothing is due"
    assert said["a.off"] == "passed over: bergy.maintain.enabled is false"
    assert said["b.seen"] == "passed over: it is an external or federated table"
    assert lines(bergy("maintain", "b.seen", "a.view", "--yes")) == {
        "a.view": "passed over: it is a view",
        "b.seen": said["b.seen"],
    }
    after = versions(catalog)
    bergy("maintain", "--yes")
    assert versions(catalog) == after


def test_each_table_of_the_names_is_taken_once(bergy, catalog):
    reports = bergy.json("maintain", "a.sub.busy", "a", "a.sub", "--yes", "--time-limit", "1h")
    assert sorted(report["table"] for report in reports) == TABLES[:4]
    [nested] = [report for report in reports if report["table"] == "a.sub.busy"]
    compaction = nested["jobs"]["compaction"]
    assert (nested["outcome"], nested["dry_run"]) == ("done", False)
    assert [compaction[key] for key in ("commits", "files_before", "files_after")] == [1, 5, 1]
    assert len(catalog.load_table("b.busy").snapshots()) == 5


def test_it_goes_on_after_a_failure(bergy, catalog):
    [metadata] = bergy.folder.glob("warehouse/a/busy/metadata/00005-*")
    metadata.write_text("{")
    bergy("properties", "set", "a.off", "bergy.maintain.enabled=perhaps")
    done = bergy("maintain", "a", "b.bussy", "c", "--yes", status=1)
    said = lines(done)
    failed = [name for name in said if said[name].startswith("failed: ")]
    assert sorted(failed) == ["a.busy", "a.off", "b.bussy", "c"]
    assert "did you mean" in said["b.bussy"] and "bergy.maintain.enabled" in said["a.off"]
    assert said["a.sub.busy"].startswith("compacted") and "3 more failed" in done.stderr
    outcomes = [report["outcome"] for report in bergy.json("maintain", "--yes", status=1)]
    assert outcomes == ["failed", "failed", "not-due", "not-due", "done"]


def test_mistakes_are_refused(bergy):
    assert "there is no catalog at" in bergy.fails("maintain", "--yes")
    bergy("create", "namespace", "a")
    assert bergy.json("maintain", "--yes") == []
    assert "empty" in bergy.fails("maintain", "", "--yes", status=2)
    assert "--time-limit" in bergy.fails("maintain", "--yes", "--time-limit", "0s", status=2)


def test_tiered_compaction_leaves_a_larger_file(bergy, catalog):
    catalog.load_table("a.busy").append(rows(*range(6)))
    [advice] = bergy.json("describe", "a.busy")["advice"]
    assert advice["command"] == "bergy compact run a.busy --tiered"
    assert bergy.json("compact", "analyze", "a.busy")[0]["files"] == 6
    assert bergy.json("compact", "run", "a.busy", "--tiered")["files_before"] == 5


MISTAKES = {
    "bergy.maintain.expire-snapshots.enabled": "bergy.maintain.expiry.enabled",
    "bergy.maintain.expiration.enabled": "bergy.maintain.expiry.enabled",
    "bergy.maintain.compact.enabled": "bergy.maintain.compaction.enabled",
    "bergy.maintain.expiry": "bergy.maintain.expiry.enabled",
    "bergy.maintain": "bergy.maintain.enabled",
    "bergy.maintenance.enabled": "bergy.maintain.enabled",
    "bergi.maintain.enabled": "bergy.maintain.enabled",
    "history.expire.max-snapshot-age": "history.expire.max-snapshot-age-ms",
    "gc.enable": "gc.enabled",
}
NO_HISTORY = "history.expire.max-snapshot-age-ms=0"


def test_a_mistyped_key_costs_no_history(bergy, catalog):
    first = catalog.load_table("a.busy").snapshots()[0].snapshot_id
    for key, meant in MISTAKES.items():
        warning = bergy("properties", "set", "a.busy", f"{key}=false", NO_HISTORY).stderr
        said = bergy("maintain", "a.busy", "--yes", status=1).stdout
        for text in (warning, said):
            assert f"{key} is unknown" in text and f"did you mean {meant}?" in text
        table = catalog.load_table("a.busy")
        assert table.snapshots()[0].snapshot_id == first
        table.transaction().remove_properties(key).commit_transaction()
    assert "bergy.x is unknown" in bergy("properties", "set", "a.busy", "bergy.x=1").stderr
    assert "expired" in bergy("maintain", "a.busy", "--yes").stdout


def test_a_property_of_a_namespace_is_not_ignored(bergy, catalog):
    warning = bergy("properties", "set", "a", "bergy.maintain.enabled=false").stderr
    assert "works only on a table" in warning
    said = lines(bergy("maintain", "--yes", status=1))
    for name in ("a.busy", "a.sub.busy"):
        assert said[name].startswith("failed: the namespace a has the property bergy.maintain.en")
    assert said["b.busy"].startswith("compacted")


def test_a_backup_can_still_be_brought_up_to_date(bergy, catalog):
    bergy("copy", "a.busy", "b.backup")
    assert "passed over: it is a copy" in bergy("maintain", "b.backup", "--yes").stdout
    catalog.load_table("a.busy").append(rows(5))
    bergy("copy", "a.busy", "b.backup")
    catalog.load_table("b.backup").append(rows(6))
    assert "compacted 7 data files" in bergy("maintain", "b.backup", "--yes").stdout


def test_describe_and_the_report_say_why_they_have_no_advice(bergy, catalog):
    assert "over: bergy.maintain.enabled is false" in bergy("describe", "a.off").stdout
    bergy("properties", "set", "a.busy", "bergy.maintain.sort-by=<nope>")
    page = bergy.folder / "page.html"
    for name, cause in (
        ("a.off", "enabled is false"),
        ("a.busy", "sort-by is &#39;&#60;nope&#62;"),
    ):
        bergy("report", name, "--output", str(page))
        assert cause in page.read_text() and "No maintenance is due" not in page.read_text()

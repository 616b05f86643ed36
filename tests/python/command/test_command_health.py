"""`verify` names each fault, and `report` and `describe` show what is due."""

import re
import shlex
import struct
from html.parser import HTMLParser

import forge
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from values import append, data_files

from bergy.catalog import load_catalog


@pytest.fixture
def history(bergy):
    """The ids of two snapshots, with a file each."""
    for x in (1.5, 2.5):
        rows = pa.table({"id": range(100), "x": [None, *[x] * 99], "part": [int(x)] * 100})
        append(bergy, "db.t", rows, "--partition-by", "part")
    return [snapshot["snapshot_id"] for snapshot in bergy.json("snapshots", "db.t")]


def newest_file(bergy):
    return forge.local(forge.files(bergy)[0]["file_path"])


def newest_manifest(bergy):
    return forge.local(forge.manifests(bergy)[0]["manifest_path"])


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[60] ^= 1
    path.write_bytes(content)


def edit_newest(bergy, change_entry=None, **listed):
    """Changes the newest manifest and its record in the newest list, and nothing else."""
    path = newest_manifest(bergy)
    forge.edit_avro(path, change_entry)

    def edit(manifest):
        if forge.local(manifest["manifest_path"]) == path:
            manifest.update(manifest_length=path.stat().st_size, **listed)

    forge.edit_avro(forge.manifest_list(bergy), edit)


def edit_newest_file(bergy, **fields):
    edit_newest(bergy, lambda entry: entry["data_file"].update(fields))


def repeat_the_first_file(bergy):
    older = forge.files(bergy)[1]
    same = {key: older[key] for key in ("file_path", "file_size_in_bytes")}
    edit_newest_file(bergy, **same)


SHALLOW = {
    "the file is missing": lambda bergy: newest_file(bergy).unlink(),
    "its size is 4 bytes": lambda bergy: newest_file(bergy).write_bytes(b"PAR1"),
    "-m0.avro: the file is missing": lambda bergy: newest_manifest(bergy).unlink(),
    "snap-": lambda bergy: forge.manifest_list(bergy).write_bytes(b"junk"),
    "100 added rows, but its list says 7": lambda bergy: edit_newest(bergy, added_rows_count=7),
    "above its snapshot's": lambda bergy: edit_newest(bergy, sequence_number=9),
    "sequence numbers of": lambda bergy: edit_newest(bergy, lambda e: e.update(sequence_number=5)),
    "outside its list's bounds": lambda bergy: edit_newest_file(bergy, partition={"part": 3}),
    "live twice": repeat_the_first_file,
}
DEEP = {
    "checksum": lambda bergy: flip_a_bit(newest_file(bergy)),
    "column 'id' of row 51 lies outside the file's bounds": lambda bergy: edit_newest_file(
        bergy, upper_bounds=[{"key": 1, "value": struct.pack("<q", 50)}]
    ),
    "column 'x': it has 1 nulls, but its entry says 0": lambda bergy: edit_newest_file(
        bergy, null_value_counts=[{"key": 2, "value": 0}]
    ),
}


@pytest.mark.parametrize("words", [*SHALLOW, *DEEP])
def test_a_fault_is_named_with_the_newest_sound_snapshot(bergy, history, words):
    (SHALLOW | DEEP)[words](bergy)
    if words in DEEP:
        bergy("verify", "db.t")
    text = bergy("verify", "db.t", *["--deep"][: words in DEEP], status=1).stdout
    assert words in text and f"snapshot {history[1]}: " in text
    assert text.endswith(f"the newest sound snapshot is {history[0]}\n")
    bergy("verify", "db.t", "--deep", "--snapshot", history[0])


def test_deep_verification_reads_the_footers_of_puffin_files(bergy):
    on_read = ("--format-version", "3", "--property", "write.delete.mode=merge-on-read")
    append(bergy, "db.t", pa.table({"id": [1, 2]}), *on_read)
    bergy("delete", "db.t", "--where", "id = 1")
    [vector] = bergy.folder.rglob("*.puffin")
    statistics = vector.with_name("table.stats")
    statistics.write_bytes(vector.read_bytes())

    def add_statistics(metadata):
        sizes = {"file-size-in-bytes": vector.stat().st_size, "file-footer-size-in-bytes": 1}
        file = {"statistics-path": str(statistics), "blob-metadata": [], **sizes}
        metadata["statistics"] = [{"snapshot-id": metadata["current-snapshot-id"], **file}]

    forge.edit_metadata(bergy, add_statistics)
    bergy("verify", "db.t", "--deep")
    vector.write_bytes(vector.read_bytes().replace(b'"offset":4', b'"offset":5'))
    statistics.write_bytes(statistics.read_bytes()[:-1] + b"?")
    bergy("verify", "db.t")
    faults = bergy.json("verify", "db.t", "--deep", status=1)["faults"]
    assert [forge.local(fault["location"]) for fault in faults] == [vector, statistics]


def test_every_fault_is_named_once(bergy, history):
    paths = data_files(bergy)
    for path in paths:
        path.unlink()
    found = bergy.json("verify", "db.t", status=1)
    assert [forge.local(fault["location"]) for fault in found["faults"]] == paths
    assert [fault["snapshot_id"] for fault in found["faults"]] == history
    assert found["newest_sound_snapshot_id"] is None


def test_a_wrong_summary_is_a_fault_that_harms_no_row(bergy, history):
    forge.edit_metadata(
        bergy, lambda m: m["snapshots"][1]["summary"].update({"total-records": "9"})
    )
    found = bergy.json("verify", "db.t", status=1)
    assert "total-records is 9, but the manifests add up to 200" in found["faults"][0]["message"]
    assert found["newest_sound_snapshot_id"] == history[1]


def test_compaction_stops_at_a_file_with_other_rows_than_its_entry(bergy, history):
    edit_newest_file(bergy, record_count=99)
    assert "manifests say 99" in bergy.fails("compact", "run", "db.t", "--rewrite-all")
    assert len(data_files(bergy)) == 2


def test_the_advice_can_be_run_and_then_ends(bergy):
    name = 'db."it\'s"'
    settings = ["--property", "write.delete.mode=merge-on-read", "--partition-by", "part"]
    for i in range(22):
        rows = "".join(f"{i * 10 + j},{min(i, 6)}\n" for j in range(10))
        bergy("append", name, "-", "--create", *settings, input=f"id,part\n{rows}")
    for i in range(2):
        bergy("delete", name, "--where", f"id = {i}")
    bergy("properties", "set", name, "history.expire.max-snapshot-age-ms=1")
    advice = [shlex.split(item["command"])[1:] for item in bergy.json("describe", name)["advice"]]
    assert [words[0] for words in advice] == [
        "compact",
        "rewrite-deletes",
        "rewrite-manifests",
        "expire-snapshots",
    ]
    assert "16 files of" in bergy("describe", name).stdout
    for words in advice:
        bergy(*words, *["--yes"][: words[0] == "expire-snapshots"])
    assert bergy("describe", name).stdout.endswith("No maintenance is due.\n")
    assert bergy.count(name) == 218


def test_a_damaged_table_is_still_described(bergy, history):
    forge.manifest_list(bergy).unlink()
    assert bergy.json("describe", "db.t")["advice"] is None


def on_read(bergy, version):
    catalog = load_catalog(local=bergy.folder)
    catalog.create_namespace("db")
    settings = {"write.delete.mode": "merge-on-read", "format-version": version}
    return catalog.create_table("db.t", "id long", properties=settings)


@pytest.mark.parametrize("version", ["2", "3"])
def test_rows_are_counted_after_deletes(bergy, version):
    table = on_read(bergy, version)
    assert bergy.json("describe", "db.t")["rows"] == 0
    table.append(pa.table({"id": range(777)}))
    table.delete("id < 10")
    table.append(pa.table({"id": [5, 800]}))
    # Some of these keys are deleted already, and one matches nothing.
    table.row_delta(None, pa.table({"id": [*range(5, 15), 5000]}), ["id"])
    table.maintenance.rewrite_manifests()
    table.delete("id < 17")
    expected = [761, 763, 763, 769, 767, 777]
    log = bergy.json("log", "db.t")
    assert [(row["rows"], row["rows_exact"]) for row in log] == [(n, True) for n in expected]
    assert [count.rows for count in table.maintenance.row_counts()] == expected
    later = table.maintenance.row_counts(snapshot_id=log[3]["snapshot_id"], limit=2)
    assert [count.rows for count in later] == [769, 767]
    described = bergy.json("describe", "db.t")
    assert [described[key] for key in ("rows", "rows_exact", "records")] == [761, True, 779]
    assert "<b>761</b>rows" in table.maintenance.report()
    assert "rows: at most 779" in repr(table)


def test_rows_that_are_not_counted_are_marked(bergy):
    table = on_read(bergy, "2")
    bergy("alter", "db.t", "add-partition", "truncate(190, id)")
    table.refresh().append(pa.table({"id": range(1900)}))
    with table.transaction() as steps:
        for i in range(100):
            steps.delete(f"id in {tuple(range(i, 1900, 190))}")
    log = bergy.json("log", "db.t")
    assert [row["rows"] for row in log] == list(range(900, 1901, 10))
    exact = [row["rows_exact"] for row in log[:-1]]
    assert exact == sorted(exact, reverse=True) and exact[0] and not exact[-1]

    for path in bergy.folder.rglob("*-deletes.parquet"):
        path.unlink()
    assert re.search(r"^rows +about 900$", bergy("describe", "db.t").stdout, re.M)
    assert "<b>≈ 900</b>rows" in table.maintenance.report()
    assert "rows: about 900" in repr(table)
    table.row_delta(None, pa.table({"id": [500]}), ["id"])
    assert table.maintenance.row_counts(limit=1)[0][1:] == (None, False)


def test_metadata_is_counted(bergy, history):
    described = bergy.json("describe", "db.t")
    kinds = {"metadata_files": "*.json", "manifest_lists": "snap-*", "manifests": "*-m0.avro"}
    figures = []
    for kind, pattern in kinds.items():
        sizes = [path.stat().st_size for path in bergy.folder.rglob(f"metadata/{pattern}")]
        assert (described[kind], described[f"{kind}_size"]) == (len(sizes), sum(sizes))
        figures += [len(sizes), sum(sizes)]
    table = load_catalog(local=bergy.folder).load_table("db.t")
    assert list(table.maintenance.metadata_size()) == figures
    assert "Manifest lists2" in Page(table.maintenance.report()).text


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_names_and_properties_stay_text(bergy):
    hostile = "<img src=x onerror=a>&amp;"
    name = f'db."{hostile}"'
    rows = pa.table({hostile: [hostile, "plain"]})
    append(
        bergy,
        name,
        rows,
        "--partition-by",
        f'"{hostile}"',
        "--property",
        f"</td><script>={hostile}",
    )
    bergy("properties", "set", name, "s3.secret-access-key=hunter2")
    bergy("tag", "create", name, hostile)
    bergy("report", name, "-o", "report.html")
    page = Page((bergy.folder / "report.html").read_text())
    assert not {"img", "script", "link"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes
    assert page.text.count(hostile) >= 6 and "hunter2" not in page.text
    for heading in ("Worth running", "Growth", "File sizes", "Partitions", "Snapshots"):
        assert heading in page.text


def test_an_empty_table_needs_nothing(bergy):
    bergy("create", "table", "db.t", "--schema", "id long")
    for line in ("compact run", "rewrite-deletes", "rewrite-manifests"):
        assert bergy.json(*line.split(), "db.t")["commits"] == 0
    assert bergy.json("verify", "db.t", "--deep")["faults"] == []
    assert "No maintenance is due." in Page(bergy("report", "db.t").stdout).text


@pytest.mark.parametrize("names_its_target", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("file://", "hdfs://node:8020", "another scheme or host"), ("/data/", "/x/", "no such data")],
)
def test_position_deletes_that_match_no_data_file(bergy, old, new, cause, names_its_target):
    append(bergy, "db.t", pa.table({"id": [1, 2]}), "--property=write.delete.mode=merge-on-read")
    bergy("delete", "db.t", "--where", "id = 1")
    bergy("expire-snapshots", "db.t", "--older-than", "0s", "--yes")
    [deletes] = [file for file in forge.files(bergy) if file["content"] == 1]
    path = forge.local(deletes["file_path"])
    rows = pq.read_table(path)
    target = rows["file_path"][0].as_py().replace(old, new)
    pq.write_table(rows.set_column(0, rows.field(0), [[target]]), path)

    def edit(entry):
        if entry["data_file"]["content"] == 1:
            entry["data_file"].update(
                file_size_in_bytes=path.stat().st_size,
                referenced_data_file=target if names_its_target else None,
                lower_bounds=None,
                upper_bounds=None,
            )

    forge.edit_entries(bergy, edit)
    assert bergy.count("db.t") == 2
    said = bergy("verify", "db.t", status=1).stdout
    assert cause in said and path.name in said

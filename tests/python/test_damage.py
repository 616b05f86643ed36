"""A file that is not what its record says is an error, and no rewrite makes it permanent."""

import struct

import fastavro
import forge
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from values import append, properties, scan

from bergy.catalog import load_catalog
from bergy.exceptions import CorruptError

ON_READ = properties({"write.delete.mode": "merge-on-read"})
IDS = list(range(10))
ROWS = {"id": IDS, "x": [i / 2 for i in IDS], "s": [f"s{i}" for i in IDS], "n": [None, *IDS[1:]]}


def table_of(bergy):
    return load_catalog(local=bergy.folder).load_table("db.t")


def file_of(bergy, content=0):
    [file] = [file for file in forge.files(bergy) if file["content"] == content]
    return forge.local(file["file_path"])


def replace(path, rows=slice(None), **columns):
    """Puts another writer's file, with the same field ids, in the place of ours."""
    old = pq.read_table(path)
    pq.write_table(pa.table(old.to_pydict() | columns, old.schema)[rows], path)


def make_foreign(bergy, content=0, **fields):
    """As if another engine had written the manifests."""

    def change(entry):
        if entry["data_file"]["content"] == content:
            entry["data_file"].update(fields)

    forge.edit_entries(bergy, change)


def delete_keys(bergy, *ids):
    table_of(bergy).row_delta(deletes=pa.table({"id": ids}), join_cols=["id"])


@pytest.fixture
def data(bergy):
    append(bergy, "db.t", pa.table(ROWS))
    return file_of(bergy)


def test_a_file_of_ours_must_keep_its_size_through_later_commits(bergy, data):
    append(bergy, "db.t", pa.table(ROWS))
    bergy("rewrite-manifests", "db.t")
    replace(data, id=IDS[::-1])
    assert f"{data}: its size is" in bergy.fails("scan", "db.t")


@pytest.mark.parametrize("size", [100, 100_000])
def test_wrong_sizes_of_other_writers_read_also_from_our_manifests(bergy, data, size):
    make_foreign(bergy, file_size_in_bytes=size)
    forge.edit_avro(forge.manifest_list(bergy), lambda m: m.update(manifest_length=size))
    assert len(scan(bergy, "db.t")) == 10
    append(bergy, "db.t", pa.table(ROWS))
    assert len(scan(bergy, "db.t")) == 20
    bergy("rewrite-manifests", "db.t")
    assert len(scan(bergy, "db.t")) == 20


@pytest.mark.parametrize("recorded", [9, 11])
def test_a_data_file_has_as_many_rows_as_its_entry(bergy, data, recorded):
    make_foreign(bergy, record_count=recorded)
    for flags in ([], ["--where", "id = 3"]):
        assert f"10 rows, but the manifests say {recorded}" in bergy.fails("scan", "db.t", *flags)
    bergy("remove-files", "db.t", f"file://{data}")
    bergy("add-files", "db.t", data)
    assert bergy.count("db.t") == len(scan(bergy, "db.t")) == 10


def test_an_avro_data_file_that_was_cut_between_blocks(bergy):
    append(bergy, "db.t", pa.table({"id": [0]}))
    fields = [{"name": "id", "type": "long", "field-id": 1}]

    def write(path):
        with open(path, "wb") as file:
            schema = {"type": "record", "name": "r", "fields": fields}
            fastavro.writer(file, schema, [{"id": i} for i in IDS], sync_interval=1)

    forge.replace_data_file(bergy, write, file_format="AVRO", record_count=10)
    assert len(scan(bergy, "db.t")) == 10
    content = file_of(bergy).read_bytes()
    file_of(bergy).write_bytes(content[: content.rindex(content[-16:], 0, -16) + 16])
    assert "9 rows, but the manifests say 10" in bergy.fails("scan", "db.t")


@pytest.mark.parametrize("version", [2, 3])
def test_position_deletes_are_as_many_as_their_entry_says(bergy, version):
    append(bergy, "db.t", pa.table(ROWS), "--format-version", version, *ON_READ)
    bergy("delete", "db.t", "--where", "id < 2")
    make_foreign(bergy, 1, record_count=3)
    assert "2 positions, but the manifests say 3" in bergy.fails("scan", "db.t")


def test_equality_deletes_may_be_understated_but_not_lost(bergy, data):
    delete_keys(bergy, 1, 2)
    make_foreign(bergy, 2, record_count=1)
    assert len(scan(bergy, "db.t")) == 8
    replace(file_of(bergy, 2), slice(0))
    assert "0 rows, but the manifests say 1" in bergy.fails("scan", "db.t")


def test_a_manifest_in_the_place_of_another(bergy, data):
    bergy("append", "db.t", "-", input="id\n77\n")
    new, old = (forge.local(m["manifest_path"]) for m in forge.manifests(bergy))
    old.write_bytes(new.read_bytes())
    assert f"{old}: its size is" in bergy.fails("scan", "db.t")


def test_the_counts_of_another_writers_list_prove_damage_only_with_its_length(bergy, data):
    forge.edit_avro(forge.manifest_list(bergy), lambda m: m.update(existing_files_count=4))
    assert len(scan(bergy, "db.t")) == 10
    forge.edit_avro(forge.manifest_list(bergy), lambda m: m.update(manifest_length=9999))
    assert "after 1 of 5 entries" in bergy.fails("scan", "db.t")


def compact_in_a_worker(bergy):
    plan = table_of(bergy).maintenance.plan_compaction(rewrite_all=True)
    [task] = plan.tasks()
    with pytest.raises(CorruptError) as failure:
        task.rewrite()
    return str(failure.value)


COMPACT = ("compact", "run", "db.t", "--rewrite-all")
REWRITES = {
    "compact": lambda bergy: bergy.fails(*COMPACT),
    "zorder": lambda bergy: bergy.fails(*COMPACT, "--strategy", "zorder", "--sort-by", "id,x"),
    "worker": compact_in_a_worker,
    "delete": lambda bergy: bergy.fails("delete", "db.t", "--where", "id = 3"),
    "overwrite": lambda bergy: bergy.fails(
        "overwrite", "db.t", "-", "--where", "id = 3", input="id\n3\n"
    ),
    "upsert": lambda bergy: bergy.fails(
        "upsert", "db.t", "-", "--on", "id", "--missing-as-null", input="id\n3\n"
    ),
}
DAMAGE = {
    "nulls, but its entry says 0": {"s": [None] * 10},
    "'id' lies outside": {"id": [*IDS[:9], 10]},
    "'x' lies outside": {"x": [-1.0] * 10},
    "'s' lies outside": {"s": ["t"] * 10},
    "NaNs, but its entry says 0": {"x": [float("nan")] * 10},
    "10 values that are not null": {"n": [1] * 10},
}


@pytest.mark.parametrize(
    ("rewrite", "words"),
    [("compact", words) for words in DAMAGE] + [(name, [*DAMAGE][0]) for name in [*REWRITES][1:]],
)
def test_a_rewrite_stops_at_rows_that_belie_their_metrics(bergy, data, rewrite, words):
    make_foreign(bergy)
    replace(data, **DAMAGE[words])
    before = forge.metadata_path(bergy)
    message = REWRITES[rewrite](bergy)
    assert words in message and str(data) in message
    assert forge.metadata_path(bergy) == before
    assert list(data.parent.iterdir()) == [data]


@pytest.mark.parametrize("command", [COMPACT, ("rewrite-deletes", "db.t")], ids=lambda c: c[0])
@pytest.mark.parametrize(("content", "ids"), [(0, [*IDS[:9], 50]), (2, [1, 60])])
def test_a_rewrite_checks_both_sides_of_an_equality_delete(bergy, data, command, content, ids):
    delete_keys(bergy, 1, 50)
    make_foreign(bergy)
    replace(file_of(bergy, content), id=ids)
    message = bergy.fails(*command)
    assert "'id' lies outside" in message and str(file_of(bergy, content)) in message


def test_a_rewrite_checks_position_deletes(bergy):
    append(bergy, "db.t", pa.table(ROWS), *ON_READ)
    bergy("delete", "db.t", "--where", "id = 2")
    make_foreign(bergy, 1, upper_bounds=[{"key": 2147483545, "value": struct.pack("<q", 1)}])
    assert "'pos' lies outside" in bergy.fails(*COMPACT)


def test_manifests_are_not_rewritten_against_their_lists_bounds(bergy):
    for _ in range(2):
        append(bergy, "db.t", pa.table({"id": [1]}), "--partition-by", "id")
    make_foreign(bergy, partition={"id": 2})
    assert "outside its list's bounds" in bergy.fails("rewrite-manifests", "db.t")


def test_verification_compares_a_puffin_footer_with_the_entry(bergy):
    append(bergy, "db.t", pa.table(ROWS), "--format-version", 3, *ON_READ)
    bergy("delete", "db.t", "--where", "id = 2")
    vector = file_of(bergy, 1)
    vector.write_bytes(vector.read_bytes().replace(b".parquet", b".parqueu"))
    assert len(scan(bergy, "db.t")) == 9
    assert "footer" in bergy("verify", "db.t", "--deep", status=1).stdout

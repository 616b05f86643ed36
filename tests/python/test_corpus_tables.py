"""Tables that other engines wrote give the rows that are known to be in them."""

import json
import random
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from values import assert_same_rows, leaves, literal, plain, read_parquet, scan, storage

INDEX = Path(__file__).resolve().parents[3] / "shared/corpus/tables/index.json"
# Without the corpus one case remains, for the `corpus` fixture to skip or fail.
TABLES = json.loads(INDEX.read_text()) if INDEX.exists() else [{"name": "absent"}]
OPERATORS = {
    "=": pc.equal,
    "!=": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
}
MANY_ROWS = 20_000
# Their metadata was edited after it was written, and no longer agrees with the manifests.
WRONG_SUMMARIES = {
    "pyiceberg_eq_delete_extra_column",
    "pyiceberg_v1_upgraded_to_v3",
    "spark_v3_default_on_partition_column",
    "trino_v3_variant",
}


@pytest.fixture(params=TABLES, ids=lambda entry: entry["name"])
def entry(request, corpus):
    entry = request.param
    folder = corpus / "tables" / entry["name"]
    flags = [f"--relocate={prefix}={folder}" for prefix in entry["path_prefixes"]]
    return {
        **entry,
        "by_file": [folder / entry["metadata"], *flags],
        "by_folder": [folder, *flags],
        "answer": read_parquet(corpus / "tables" / entry["expected"]),
    }


def assert_same_table(actual, expected, context):
    assert actual.column_names == expected.column_names
    if len(expected) < MANY_ROWS:
        assert_same_rows(actual, expected, context)
    else:
        keys = [(name, "ascending") for name in expected.column_names]
        assert actual.cast(expected.schema).sort_by(keys).equals(expected.sort_by(keys)), context


def test_rows(bergy, corpus, entry):
    for source in (entry["by_file"], [*entry["by_file"], "--no-pruning"], entry["by_folder"]):
        assert_same_table(scan(bergy, *source), entry["answer"], source)
        assert bergy.count(*source) == entry["rows"]
    if "expected_lineage" in entry:
        lineage = read_parquet(corpus / "tables" / entry["expected_lineage"])
        rows = scan(bergy, *entry["by_file"], "--select", ",".join(lineage.column_names))
        assert_same_table(rows, lineage, "lineage")


def test_verification_and_report(bergy, corpus, entry):
    found = bergy.json("verify", *entry["by_file"], "--deep", status=None)
    expected = {"the summary"} if entry["name"] in WRONG_SUMMARIES else set()
    if {"file_size_in_bytes wrong", "manifest_length wrong"} & set(entry["oddities"]):
        expected.add("its size is")
    assert {fault["message"][:11] for fault in found["faults"]} == expected
    assert bergy("report", *entry["by_file"]).stdout.endswith("</html>\n")


def filters_from(rng, path, array):
    """Pairs of a filter and pyarrow's verdict on each row."""
    values = storage(array)
    negated = rng.random() < 0.5
    yield f"{path} IS {'NOT ' * negated}NULL", values.is_valid() if negated else values.is_null()
    for operator in ("=", rng.choice(list(OPERATORS)[1:])) if len(array) else ():
        row = rng.randrange(len(array))
        [value] = plain(array.slice(row, 1))
        if value is not None and value == value:
            text = f"{path} {operator} {literal(value, array.type)}"
            yield text, OPERATORS[operator](values, values[row])


def test_filters(bergy, entry):
    rng = random.Random(entry["name"])
    answer = entry["answer"]
    schema = scan(bergy, *entry["by_file"], "--limit", 0).schema
    # The answers hold a UUID as bare bytes, and a variant as a struct, whose parts have no name.
    variants = {f.name for f in answer.schema if "struct<metadata: binary" in str(f.type)}
    uuids = {f'"{field.name}"' for field in schema if field.type == pa.uuid()}
    for path, array in leaves(answer.drop_columns(list(variants))).items():
        if path in uuids:
            array = pa.ExtensionArray.from_storage(pa.uuid(), storage(array))
        for text, verdicts in filters_from(rng, path, array):
            expected = answer.filter(verdicts)
            assert bergy.count(*entry["by_file"], "--where", text) == len(expected), text
            if len(expected) < 1000:
                assert_same_table(scan(bergy, *entry["by_file"], "--where", text), expected, text)
                assert bergy.count(*entry["by_file"], "--where", text, "--no-pruning") == len(
                    expected
                ), text


@pytest.fixture
def sealed(bergy):
    """The command, with a stand-in for S3, where many originals lay. Nothing may ask for them."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def refuse(self):
            asked.append(self.requestline)
            self.send_error(403)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = refuse

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        endpoint = f"--set=s3.endpoint=http://127.0.0.1:{server.server_port}"
        argv = bergy.argv
        bergy.argv = lambda *args: argv(*args, endpoint)
        yield bergy
        server.shutdown()
    assert asked == []


def assert_as_the_original(bergy, entry, folder):
    assert_same_table(scan(bergy, "db.t"), entry["answer"], "db.t")
    files = bergy.csv("inspect", "db.t", "all_files", "--select", "file_path")
    assert all(file["file_path"].startswith(f"file://{folder}/") for file in files)
    ours, theirs = (bergy("verify", *table, status=None) for table in (["db.t"], entry["by_file"]))
    assert ours.returncode <= theirs.returncode, ours.stdout


def test_a_copy(sealed, entry):
    sealed("copy", entry["by_file"][0], "db.t", *entry["by_file"][1:], "--to-local", ".")
    assert_as_the_original(sealed, entry, sealed.folder / "warehouse/db/t")


def test_a_relocation(sealed, corpus, entry):
    moved = shutil.copytree(corpus / "tables" / entry["name"], sealed.folder / "moved")
    sealed("register", "db.t", moved / entry["metadata"])
    assert len(sealed.json("relocate")) == 1
    assert_as_the_original(sealed, entry, moved)

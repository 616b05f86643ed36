"""Variants that we write unshredded, and Spark either way."""

import json

import pyarrow.parquet as pq
import pytest
from model import assert_same
from tables.case import versions

DOCUMENTS = [
    {"n": 1, "kind": "a", "tags": ["x", "y"], "at": {"lat": 1.5, "é": None}},
    {"n": 2**40, "kind": "b" * 100, "tags": [], "at": {"lat": -2.5}},
    {"n": "n/a", "kind": None, "tags": ["z", 1, {"deep": True}], "extra": False},
    {"n": 4, "kind": "d", "at": 7},
    [1, "two"],
    "text",
]


def check_documents(t, documents):
    """Both sides give the JSON, which is parsed here."""
    expected = [{"id": i, "v": document} for i, document in enumerate(documents)]
    ours = t.bergy.run("scan", t, "--format", "jsonl").splitlines()
    assert_same(map(json.loads, ours), expected, "bergy")
    theirs = t.spark.query(f"SELECT id, to_json(v) AS v FROM {t}")
    assert_same([{**row, "v": row["v"] and json.loads(row["v"])} for row in theirs], expected)


@versions(3)
@pytest.mark.parametrize("shredded", ["false", "true"])
def test_variant(t, shredded):
    # Spark shreds a column only if its values are all of one kind.
    documents = [*(DOCUMENTS[:4] if shredded == "true" else DOCUMENTS), None]
    t.create(columns="id long not null, v variant")
    lines = "".join(json.dumps({"id": i, "v": v}) + "\n" for i, v in enumerate(documents))
    t.bergy.run("append", t, "-", "--input-format", "jsonl", stdin=lines.encode())
    t.bergy.run("properties", "set", t, f"write.parquet.shred-variants={shredded}")
    t.spark.run(f"INSERT INTO {t} SELECT id + {len(documents)}, v FROM {t}")
    table = t.spark.java_table(t)
    (file,) = table.currentSnapshot().addedDataFiles(table.io())
    layout = str(pq.read_metadata(file.location().removeprefix("file://")).schema)
    assert ("typed_value" in layout) == (shredded == "true")
    check_documents(t, documents * 2)
    # The delete rewrites Spark's file.
    t.bergy.run("delete", t, "--where", f"id = {2 * len(documents) - 1}")
    check_documents(t, documents + documents[:-1])


TYPED = {
    "CAST(12.50 AS decimal(4,2))": 12.5,
    "DATE '1969-12-31'": "1969-12-31",
    "TIMESTAMP_NTZ '2024-02-29 12:30:15.123456'": "2024-02-29T12:30:15.123456",
    "TIMESTAMP '2024-02-29 12:30:15.123456'": "2024-02-29T12:30:15.123456+00:00",
    "X'00ff'": "AP8=",
    "float(0.5)": 0.5,
    "array(1, NULL)": [1, None],
}


@versions(3)
def test_types_that_json_lacks_survive_our_rewrite(t):
    t.create(columns="id long not null, v variant, at struct<v variant>")
    cells = [f"CAST({cell} AS variant)" for cell in (*TYPED, "NULL")]
    rows = ", ".join(f"({i}, {v}, named_struct('v', {v}))" for i, v in enumerate(cells))
    t.spark.run(f"INSERT INTO {t} VALUES {rows}")
    query = f"SELECT id, schema_of_variant(v), to_json(v), to_json(at.v) FROM {t}"
    before = t.spark.query(f"{query} WHERE id < {len(TYPED)}")
    t.delete(len(TYPED))
    assert_same(t.spark.query(query), before)
    ours = map(json.loads, t.bergy.run("scan", t, "--format", "jsonl").splitlines())
    assert_same(ours, [{"id": i, "v": v, "at": {"v": v}} for i, v in enumerate(TYPED.values())])

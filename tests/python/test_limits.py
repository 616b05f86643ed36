"""Inputs that pass a limit of docs/limits.md, each refused by a process that has 1 GiB."""

import gzip
import json
import os
import resource
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import forge
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
DEEP = 100_000


def refusal(folder, *argv):
    """Runs the optimised build: the sanitizers reserve more addresses than the cap allows."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))

    env = {**os.environ, "PYTHONPATH": str(ROOT / "build/python")}
    done = subprocess.run(
        argv, cwd=folder, env=env, preexec_fn=cap, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1, done.stderr[-2000:]
    return done.stderr


def command_refusal(folder, *args):
    return refusal(folder, ROOT / "build/bergy", "--threads=2", *args)


def varint(number):
    number <<= 1
    return bytes(number >> n & 0x7F | 0x80 for n in range(0, 63, 7)) + b"\0"


def avro_file(schema, block, codec="null", size=None):
    pairs = {"avro.schema": schema, "avro.codec": codec}
    texts = b"".join(varint(len(text)) + text.encode() for pair in pairs.items() for text in pair)
    sync = bytes(16)
    head = b"Obj\1" + varint(2) + texts + b"\0" + sync
    return head + varint(1) + varint(size or len(block)) + block + sync


def gzip_bomb(start, mib):
    return gzip.compress(start) + gzip.compress(b" " * MIB) * mib


def deflate_bomb(mib):
    packer = zlib.compressobj(wbits=-15)
    piece = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    return piece * mib + packer.flush()


def parquet_file(footer, size=None):
    return b"PAR1" + footer + struct.pack("<I", size or len(footer)) + b"PAR1"


def deep_parquet(depth):
    kind = pa.int8()
    for _ in range(depth):
        kind = pa.struct([("a", kind)])
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table([pa.nulls(1, kind)], ["a"]), sink, store_schema=False)
    return sink.getvalue().to_pybytes()


COLLECTIONS = b'{"type":"GeometryCollection","geometries":[' * 99 + b"]}" * 99
FILES = {
    "bomb.csv.gz": (lambda: gzip_bomb(b'a\n1\n"', 4096), "longer than the limit of 256 MiB"),
    "bomb.jsonl.gz": (lambda: gzip_bomb(b'{"a":1}\n{"a":"', 4096), "longer than the limit"),
    "wide.csv": (lambda: b"a," * 100_001 + b"\n", "100000 columns"),
    "arrays.jsonl": (lambda: b'{"a":' + b"[" * DEEP + b"]" * DEEP + b"}", "nested"),
    "shape.geojson": (lambda: b'{"type":"Feature","geometry":' + COLLECTIONS + b"}", "nested"),
    "length.parquet": (lambda: parquet_file(b"\0", 0xFFFFFFF0), "footer"),
    "count.parquet": (lambda: parquet_file(b"\x29\xfc\xff\xff\xff\xff\x07"), "footer"),
    "thrift.parquet": (lambda: parquet_file(b"\xfc" * DEEP + bytes(DEEP + 1)), "footer"),
    "groups.parquet": (lambda: deep_parquet(250), "deep"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_to_append(tmp_path, name):
    make, words = FILES[name]
    (tmp_path / name).write_bytes(make())
    message = command_refusal(tmp_path, "append", "db.t", name, "--create")
    assert name in message and words in message


def with_many_schemas(bergy):
    metadata = forge.metadata(bergy)
    metadata["schemas"] = [{**metadata["schemas"][0], "schema-id": n} for n in range(20_001)]
    return json.dumps(metadata).encode()


def list_schema(bergy):
    return json.dumps(forge.read_avro(forge.manifest_list(bergy))[1])


def doubling_types(bergy):
    """A few kilobytes that name 2^40 types."""
    fields = [{"name": "f0", "type": {"type": "record", "name": "t0", "fields": []}}]
    for n in range(1, 40):
        pair = [{"name": name, "type": f"t{n - 1}"} for name in "ab"]
        fields.append(
            {"name": f"f{n}", "type": {"type": "record", "name": f"t{n}", "fields": pair}}
        )
    return avro_file(json.dumps({"type": "record", "name": "r", "fields": fields}), b"\0")


STORED = {
    "metadata bomb": (forge.metadata_path, lambda _: gzip_bomb(b"{", 4096), "decompresses to more"),
    "deep metadata": (forge.metadata_path, lambda _: b'{"a":' * DEEP, "nested"),
    "many schemas": (forge.metadata_path, with_many_schemas, "20000"),
    "block bomb": (
        forge.manifest_list,
        lambda bergy: avro_file(list_schema(bergy), deflate_bomb(4096), "deflate"),
        "decompresses to more",
    ),
    "long block": (
        forge.manifest_list,
        lambda bergy: avro_file(list_schema(bergy), b"", size=1 << 50),
        "block",
    ),
    "long header": (forge.manifest_list, lambda _: b"Obj\1\2" + varint(1 << 50), "header"),
    "many types": (forge.manifest_list, doubling_types, "1000000"),
}


@pytest.mark.parametrize("case", STORED)
def test_a_file_of_a_table(bergy, case):
    find, make, words = STORED[case]
    bergy("append", "db.t", "-", "--create", input="a\n1\n")
    path = find(bergy)
    path.write_bytes(make(bergy))
    message = command_refusal(bergy.folder, "scan", "db.t")
    assert path.name in message and words in message


CALLS = {
    "table.scan('(' * N + 'a = 1' + ')' * N).count()": "200",
    "table.scan('NOT (a = 2 OR ' * N + 'a = 1' + ')' * N).count()": "200",
    "catalog.create_table('db.u', 'a ' + 'list<' * N + 'int' + '>' * N)": "100",
    "catalog.create_table('db.u', '{\"fields\":[' * N)": "nested",
    "catalog.load_table('a.' * N + 'b')": "64",
    "catalog.commit_table(table, [], [{'removals': deep}])": "nested",
}


@pytest.mark.parametrize("call", CALLS)
def test_an_argument(tmp_path, call):
    script = f"""
from bergy.catalog import load_catalog
N, deep = {DEEP}, []
for _ in range(450): deep = [deep]
catalog = load_catalog(type="memory")
catalog.create_namespace("db")
table = catalog.create_table("db.t", "a int")
{call}"""
    last_line = refusal(tmp_path, sys.executable, "-c", script).splitlines()[-1]
    assert last_line.startswith("bergy.exceptions.LimitError") and CALLS[call] in last_line


def test_a_shape(tmp_path):
    shape = "GEOMETRYCOLLECTION (" * DEEP + "POINT (1 2)" + ")" * DEEP
    (tmp_path / "a.csv").write_text(f'g\nPOINT (1 2)\n"{shape}"\n')
    message = command_refusal(tmp_path, "append", "db.t", "a.csv", "--create", "--geometry", "g")
    assert "more than 64 deep" in message


@pytest.mark.parametrize(
    "text", ["a: " + "[" * DEEP + "]" * DEEP, "#" * 2 * MIB], ids=["deep", "long"]
)
def test_a_configuration_file(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    message = command_refusal(tmp_path, "list", "--config", "c.yaml")
    assert "c.yaml" in message and ("nested" in message or "the limit is 1048576" in message)

"""iceberg-go, through the program in ../gopeer."""

import json
import os
import subprocess

import pyarrow as pa
from model import rows_of

from peers import CACHE


def stream(rows):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return sink.getvalue().to_pybytes()


class Go:
    def __init__(self, catalog, database, credential=""):
        self.command = [CACHE / "gopeer", catalog, database]
        self.credential = credential

    def run(self, *args, stdin=b""):
        env = {**os.environ, "GOPEER_CREDENTIAL": self.credential}
        argv = [*self.command, *args]
        done = subprocess.run(argv, input=stdin, env=env, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def create(self, table, schema):
        self.run(table, "create", stdin=stream(schema.empty_table()))

    def read(self, table, ref=None):
        out = self.run(table, "scan", *([ref] if ref else []))
        return rows_of(pa.ipc.open_stream(out).read_all())

    def append(self, table, rows):
        self.run(table, "append", stdin=stream(rows))

    def delete(self, table, ids):
        self.run(table, "delete", json.dumps({"type": "in", "term": "id", "values": list(ids)}))

    def delete_keys(self, table, keys):
        self.run(table, "delete-keys", stdin=stream(keys))

"""Writes the queries of DuckDB's `tpch` extension to a file, as a JSON list."""

import json
import sys
from pathlib import Path

import duckdb

if __name__ == "__main__":
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    (extension,) = Path(duckdb.__file__).parents[1].glob("*/*/*/tpch.duckdb_extension")
    connection.load_extension(str(extension))
    rows = connection.sql("SELECT query FROM tpch_queries() ORDER BY query_nr").fetchall()
    Path(sys.argv[1]).write_text(json.dumps([query for (query,) in rows]))

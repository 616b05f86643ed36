"""DuckDB's Iceberg extension, answering those of ../served.py's requests that read rows."""

import json
import sys
from pathlib import Path
from typing import Any

import duckdb

connection = duckdb.connect(config={"autoinstall_known_extensions": False})
held: list[Any] = []


def select(request: dict[str, Any], ending: str = "") -> Any:
    source = f"iceberg_scan('{request['path'].removeprefix('file://')}')"
    columns = ", ".join(request["columns"])
    return connection.execute(f"SELECT {columns} FROM {source} WHERE {request['where']} {ending}")


def save(path: str) -> None:
    import pyarrow as pa

    with pa.ipc.new_stream(path, held[0].schema) as writer:
        writer.write_table(held[0])


def answer(request: dict[str, Any]) -> Any:
    match request["action"]:
        case "scan":
            return held.append(select(request).to_arrow_table())
        case "first":
            return len(select(request, "LIMIT 1").fetchone())
        case "save":
            return save(request["path"])
        case "drop":
            return held.clear()
    raise ValueError(f"no such action: {request}")


if __name__ == "__main__":
    for extension in sorted(Path(duckdb.__file__).parents[1].glob("*/*/*/*.duckdb_extension")):
        connection.load_extension(str(extension))
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)

"""A table with a rich history, and ways to tell that another place holds the same one."""

import json
from pathlib import Path

import forge
import pyarrow as pa
import pyarrow.parquet as pq

from bergy.catalog import load_catalog

MERGE_ON_READ = {f"write.{what}.mode": "merge-on-read" for what in ("delete", "update", "merge")}


def catalog_in(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    uri, warehouse = f"sqlite:///{folder}/iceberg_catalog.db", f"file://{folder}/warehouse"
    return load_catalog("default", type="sql", uri=uri, warehouse=warehouse)


def hadoop_in(folder):
    return load_catalog("default", type="hadoop", warehouse=str(folder))


def rows(first, count=30):
    ids = range(first, first + count)
    return pa.table({"id": ids, "part": [f"p{n % 3}" for n in ids]})


def make_table(catalog, version, name="db.t", **properties):
    """With two specs, a tag, a branch and, where the format has them, deletes on top of deletes."""
    catalog.create_namespace_if_not_exists(name.rpartition(".")[0])
    properties |= {"format-version": str(version), **(MERGE_ON_READ if version > 1 else {})}
    table = catalog.create_table(name, "id long, part string", properties=properties)
    table.append(rows(0))
    table.update_spec().add_identity("part").commit()
    table.append(rows(30))
    table.delete("id in (1, 31, 32)")
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "early").commit()
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "side").commit()
    table.append(rows(100), branch="side")
    table.delete("id in (2, 34)")
    table.overwrite(rows(60, 3), overwrite_filter="part = 'p2'")
    return table


def ids(table, **choice):
    return sorted(table.scan(**choice).to_arrow()["id"].to_pylist())


def history(table):
    """All that a reader can tell, but for paths and sizes."""

    def rows_of(snapshot):
        lineage = ("_row_id", "_last_updated_sequence_number") * (table.format_version > 2)
        scan = table.scan(snapshot_id=snapshot.snapshot_id, selected_fields=("*", *lineage))
        return sorted(map(repr, scan.to_arrow().to_pylist()))

    snapshots = {
        s.snapshot_id: (s.parent_snapshot_id, s.sequence_number, s.timestamp_ms, rows_of(s))
        for s in table.snapshots()
    }
    return snapshots, table.refs(), table.history(), table.schemas(), table.specs()


def contents(folder):
    """Every file with its bytes, but for the catalog's database."""
    found = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".db")
    return {path.relative_to(folder): path.read_bytes() for path in found}


def puffin_footer(path):
    data = path.read_bytes()
    return json.loads(data[-12 - int.from_bytes(data[-12:-8], "little") : -12])


def paths_in_deletes(record):
    """Also checks that the file is in order, and agrees with its record."""
    path = forge.local(record["file_path"])
    if record["file_format"] == "PUFFIN":
        [blob] = [
            b for b in puffin_footer(path)["blobs"] if b["offset"] == record["content_offset"]
        ]
        assert blob["properties"]["referenced-data-file"] == record["referenced_data_file"]
        return {record["referenced_data_file"]}
    deletes = [(row["file_path"], row["pos"]) for row in pq.read_table(path).to_pylist()]
    assert deletes == sorted(deletes) and len(deletes) == record["record_count"]
    for bounds, row in ("lower_bounds", deletes[0]), ("upper_bounds", deletes[-1]):
        assert {"key": 2147483546, "value": row[0].encode()} in record[bounds]
    return {path for path, _ in deletes}


def paths_in(table):
    """Every path that the table names, by other readers than ours. Sizes must be true."""
    metadata = json.loads(forge.local(table.metadata_location).read_text())
    found = {metadata["location"], *(e["metadata-file"] for e in metadata["metadata-log"])}
    for key in "statistics", "partition-statistics":
        found |= {file["statistics-path"] for file in metadata[key]}
    for snapshot in metadata["snapshots"]:
        found.add(snapshot["manifest-list"])
        for manifest in forge.read_avro(forge.local(snapshot["manifest-list"]))[2]:
            path = forge.local(manifest["manifest_path"])
            found.add(manifest["manifest_path"])
            assert path.stat().st_size == manifest["manifest_length"]
            for entry in forge.read_avro(path)[2]:
                record = entry["data_file"]
                found |= {record["file_path"], record.get("referenced_data_file")} - {None}
                if entry["status"] != 2:
                    size = forge.local(record["file_path"]).stat().st_size
                    assert size == record["file_size_in_bytes"]
                    found |= paths_in_deletes(record) if record.get("content") == 1 else set()
    return found


def assert_stands_alone(table, folder):
    assert [path for path in paths_in(table) if not forge.local(path).is_relative_to(folder)] == []
    faults = table.maintenance.verify(deep=True).faults
    assert not faults, faults

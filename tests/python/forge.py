"""Rewrites the files of the table `db.t`, to look as other writers leave them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import fastavro


def local(location):
    return Path(location.removeprefix("file://"))


def metadata_path(bergy):
    with closing(sqlite3.connect(bergy.folder / "iceberg_catalog.db")) as catalog:
        [(location,)] = catalog.execute("SELECT metadata_location FROM iceberg_tables")
    return local(location)


def metadata(bergy):
    return json.loads(metadata_path(bergy).read_text())


def edit_metadata(bergy, change):
    content = metadata(bergy)
    change(content)
    metadata_path(bergy).write_text(json.dumps(content))


def without_logical_types(schema):
    """So that values come and go as they are stored."""
    if isinstance(schema, list):
        return [without_logical_types(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: without_logical_types(v) for key, v in schema.items() if key != "logicalType"}


def read_avro(path):
    """The header's keys, the schema, and the records with their values as stored."""
    with open(path, "rb") as file:
        blocks = fastavro.block_reader(file)
        schema = json.loads(blocks.metadata["avro.schema"])
        bare = fastavro.parse_schema(without_logical_types(schema))
        records = [
            fastavro.schemaless_reader(block.bytes_, bare)
            for block in blocks
            for _ in range(block.num_records)
        ]
    header = {key: v for key, v in blocks.metadata.items() if not key.startswith("avro.")}
    return header, schema, records


def edit_avro(path, change_record=None, change_schema=None):
    header, schema, records = read_avro(path)
    for record in records if change_record else ():
        change_record(record)
    if change_schema:
        change_schema(schema)
    with open(path, "wb") as file:
        fastavro.writer(file, schema, records, metadata=header)


def manifest_list(bergy):
    content = metadata(bergy)
    [snapshot] = [
        s for s in content["snapshots"] if s["snapshot-id"] == content["current-snapshot-id"]
    ]
    return local(snapshot["manifest-list"])


def manifests(bergy):
    return read_avro(manifest_list(bergy))[2]


def entries(bergy):
    return [e for m in manifests(bergy) for e in read_avro(local(m["manifest_path"]))[2]]


def files(bergy):
    return [entry["data_file"] for entry in entries(bergy)]


def edit_entries(bergy, change):
    def edit(manifest):
        path = local(manifest["manifest_path"])
        edit_avro(path, change)
        manifest["manifest_length"] = path.stat().st_size

    edit_avro(manifest_list(bergy), edit)


def edit_files(bergy, **fields):
    """Sets fields of every data file's record. A dict stands for a map by field id."""
    maps = {
        name: [{"key": key, "value": value} for key, value in given.items()]
        for name, given in fields.items()
        if isinstance(given, dict) and name != "partition"
    }
    edit_entries(bergy, lambda entry: entry["data_file"].update(fields | maps))


def replace_data_file(bergy, write, **fields):
    """Lets `write` replace the only data file, which is then left without metrics."""
    [file] = files(bergy)
    path = local(file["file_path"])
    write(path)
    metrics = ["value_counts", "null_value_counts", "lower_bounds", "upper_bounds", "split_offsets"]
    edit_files(bergy, **dict.fromkeys(metrics), file_size_in_bytes=path.stat().st_size, **fields)


def by_id(pairs):
    return {pair["key"]: pair["value"] for pair in pairs or ()}

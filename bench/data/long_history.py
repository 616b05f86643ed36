"""A table of very many snapshots."""

import itertools
import json
import random
import uuid
from pathlib import Path
from typing import Any

from data.lineitem_rows import LINEITEM_SCHEMA, SEED, lineitem_rows
from data.tables import create_table, local_path


def build_long_history(folder: Path, count: int) -> None:
    """Build `count` snapshots; only the newest has a manifest list on disk."""
    table = create_table(folder, LINEITEM_SCHEMA)
    table.append(lineitem_rows(100))
    metadata = json.loads(local_path(table.metadata_location).read_bytes())
    (newest,) = metadata["snapshots"]
    rng = random.Random(SEED)
    snapshots: list[dict[str, Any]] = []
    for number in range(1, count):
        snapshot_id = rng.getrandbits(63)
        commit_id = uuid.UUID(int=rng.getrandbits(128), version=4)
        list_name = f"snap-{snapshot_id}-0-{commit_id}.avro"
        snapshots.append(
            newest
            | {
                "snapshot-id": snapshot_id,
                "sequence-number": number,
                "timestamp-ms": newest["timestamp-ms"] - (count - number) * 60_000,
                "manifest-list": f"{table.location()}/metadata/{list_name}",
            }
        )
    snapshots.append(newest | {"sequence-number": count})
    for parent, child in itertools.pairwise(snapshots):
        child["parent-snapshot-id"] = parent["snapshot-id"]
    metadata["snapshots"] = snapshots
    metadata["last-sequence-number"] = count
    metadata["snapshot-log"] = [
        {key: snapshot[key] for key in ("snapshot-id", "timestamp-ms")} for snapshot in snapshots
    ]
    location = f"{table.location()}/metadata/{count:05}-history.metadata.json"
    local_path(location).write_text(json.dumps(metadata, separators=(",", ":")))
    table.catalog.drop_table(table.name())
    table.catalog.register_table(table.name(), location)

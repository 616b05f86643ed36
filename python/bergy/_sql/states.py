"""The state of a table that an AT clause asks for."""

from collections.abc import Callable
from typing import Any

from bergy._sql.syntax import At
from bergy.exceptions import ValidationError
from bergy.table import DataScan, Table


def _at_version(table: Table, version: Any) -> DataScan | None:
    """A number is an id, and a string a ref, unless the table has only the other."""
    text = str(version)
    ids = {str(snapshot.snapshot_id) for snapshot in table.snapshots()}
    if text in table.metadata.refs and (isinstance(version, str) or text not in ids):
        return table.scan(ref=text)
    return table.scan(snapshot_id=int(text)) if text in ids else None


def scan_at(table: Table, at: At, evaluate: Callable[[str], Any]) -> DataScan:
    """`evaluate` gives the value of an expression."""
    title = ".".join(table.name())
    if at.unit == "version":
        version = evaluate(at.expression)
        if version is None or (scan := _at_version(table, version)) is None:
            raise ValidationError(f"{title} has no snapshot, branch or tag {version!r}")
        return scan
    moment = f"CAST({at.expression} AS TIMESTAMPTZ)"
    microseconds, text = evaluate(f"(epoch_us({moment}), {moment}::VARCHAR)")
    if microseconds is None:
        raise ValidationError(f"the time for {title} is {text or 'NULL'}")
    if (snapshot := table.snapshot_as_of_timestamp(microseconds // 1000)) is None:
        raise ValidationError(f"{title} has no snapshot as old as {text}")
    return table.scan(snapshot_id=snapshot.snapshot_id)

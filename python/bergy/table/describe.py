"""What a table's metadata says, as methods of the table and as text for people."""

from datetime import UTC, datetime
from functools import cached_property

from bergy import _core
from bergy._mapping import NameMapping
from bergy.io import FileIO
from bergy.partitioning import PartitionSpec
from bergy.schema import Schema
from bergy.table.locations import LocationProvider, load_location_provider
from bergy.table.metadata import TableMetadata
from bergy.table.refs import SnapshotRef
from bergy.table.snapshots import Snapshot, SnapshotLogEntry
from bergy.table.sorting import SortOrder
from bergy.typedef import Identifier


class Described:
    """The part of a `Table` that its scans and maintenance need, so they need not import it."""

    metadata: TableMetadata

    @cached_property
    def io(self) -> FileIO:
        return FileIO._of_table(self.metadata._handle)

    def name(self) -> Identifier:
        return self.metadata._name or ("static-table", self.metadata_location)

    @property
    def metadata_location(self) -> str:
        return self.metadata._file

    @property
    def format_version(self) -> int:
        return self.metadata.format_version

    @property
    def properties(self) -> dict[str, str]:
        return self.metadata.properties

    @property
    def last_sequence_number(self) -> int:
        return self.metadata.last_sequence_number

    def location(self) -> str:
        return self.metadata.location

    def last_partition_id(self) -> int:
        return self.metadata.last_partition_id

    def schema(self) -> Schema:
        return self.metadata.schema()

    def schemas(self) -> dict[int, Schema]:
        return {schema.schema_id: schema for schema in self.metadata.schemas}

    def spec(self) -> PartitionSpec:
        return self.metadata.spec()

    def specs(self) -> dict[int, PartitionSpec]:
        return self.metadata.specs()

    def sort_order(self) -> SortOrder:
        return self.metadata.sort_order()

    def sort_orders(self) -> dict[int, SortOrder]:
        return {order.order_id: order for order in self.metadata.sort_orders}

    def current_snapshot(self) -> Snapshot | None:
        return self.metadata.current_snapshot()

    def snapshots(self) -> list[Snapshot]:
        return self.metadata.snapshots

    def snapshot_by_id(self, snapshot_id: int) -> Snapshot | None:
        return self.metadata.snapshot_by_id(snapshot_id)

    def snapshot_by_name(self, name: str) -> Snapshot | None:
        return self.metadata.snapshot_by_name(name)

    def snapshot_as_of_timestamp(
        self, timestamp_ms: int, inclusive: bool = True
    ) -> Snapshot | None:
        return self.metadata.snapshot_as_of_timestamp(timestamp_ms, inclusive)

    def history(self) -> list[SnapshotLogEntry]:
        return self.metadata.snapshot_log

    def refs(self) -> dict[str, SnapshotRef]:
        return self.metadata.refs

    def name_mapping(self) -> NameMapping | None:
        """The mapping for files without field ids, if the table has one."""
        return self.metadata.name_mapping()

    def location_provider(self) -> LocationProvider:
        """Tells where new files go."""
        return load_location_provider(self.location(), self.properties)

    def _facts(self) -> dict[str, str]:
        """Read from the metadata alone, so that showing a table touches no storage."""
        snapshot = self.current_snapshot()
        facts = {
            "location": self.location(),
            "format": str(self.format_version),
            "partition by": _core.table_partition_by(self.metadata._handle),
            "sort by": _core.table_sort_by(self.metadata._handle),
            "snapshot": "none",
        }
        if snapshot is not None:
            made = datetime.fromtimestamp(snapshot.timestamp_ms // 1000, UTC)
            facts["snapshot"] = f"{snapshot.snapshot_id}, of {made:%Y-%m-%d %H:%M:%S} UTC"
            facts["rows"] = _rows_after_deletes(snapshot)
            for label, key in (
                ("records", "total-records"),
                ("data files", "total-data-files"),
                ("delete files", "total-delete-files"),
            ):
                facts[label] = snapshot._note(key) or ""
        return {label: text for label, text in facts.items() if text}

    def _title(self) -> str:
        return ".".join(self.metadata._name) or self.location().rstrip("/").rpartition("/")[2]

    def __repr__(self) -> str:
        columns = ",\n".join(f"  {field}" for field in self.schema().fields)
        facts = "".join(f"\n{label}: {text}" for label, text in self._facts().items())
        return f"{self._title()}(\n{columns}\n){facts}"

    def _repr_html_(self) -> str:
        columns = (
            (
                str(field.field_id),
                field.name,
                str(field.field_type),
                "required" * field.required,
                field.doc or "",
            )
            for field in self.schema().fields
        )
        return (
            f"<strong>{_escape(self._title())}</strong>"
            f"<table>{''.join(_html_row('td', fact) for fact in self._facts().items())}</table>"
            f"<table>{_html_row('th', ('id', 'column', 'type', '', 'comment'))}"
            f"{''.join(_html_row('td', column) for column in columns)}</table>"
        )


def _rows_after_deletes(snapshot: Snapshot) -> str:
    """Empty where the records are the rows. Otherwise a summary gives no exact count."""
    records, files, positions, keys = (
        snapshot._note(f"total-{kind}") or ""
        for kind in ("records", "delete-files", "position-deletes", "equality-deletes")
    )
    if files in ("", "0") or not records.isdecimal():
        return ""
    if keys == "0" and positions.isdecimal() and int(positions) <= int(records):
        return f"about {int(records) - int(positions)}; scan().count() is exact"
    return f"at most {records}; scan().count() is exact"


def _escape(text: str) -> str:
    from html import escape

    return escape(text)


def _html_row(tag: str, cells: tuple[str, ...]) -> str:
    inner = "".join(f'<{tag} style="text-align: left">{_escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"

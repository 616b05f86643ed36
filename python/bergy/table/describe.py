"""What a table's metadata says, as methods of the table and as text for people."""

import sys
from functools import cached_property

from bergy import _core
from bergy._mapping import NameMapping
from bergy._notebook import html_table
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
        """The table's storage, with whatever its catalog granted for it."""
        return FileIO._of_table(self.metadata._handle)

    def name(self) -> Identifier:
        """The parts of its name in the catalog."""
        return self.metadata._name or ("static-table", self.metadata_location)

    @property
    def metadata_location(self) -> str:
        """The metadata file of this version."""
        return self.metadata._file

    @property
    def format_version(self) -> int:
        """The table's format: 1, 2 or 3."""
        return self.metadata.format_version

    @property
    def properties(self) -> dict[str, str]:
        """The table's properties. Change them with `set_properties`."""
        return self.metadata.properties

    @property
    def last_sequence_number(self) -> int:
        """The highest sequence number that a snapshot has had."""
        return self.metadata.last_sequence_number

    def location(self) -> str:
        """The table's folder."""
        return self.metadata.location

    def last_partition_id(self) -> int:
        """The highest id that a partition field has had."""
        return self.metadata.last_partition_id

    def schema(self) -> Schema:
        """The current schema."""
        return self.metadata.schema()

    def schemas(self) -> dict[int, Schema]:
        """Every schema that the table keeps, by id."""
        return {schema.schema_id: schema for schema in self.metadata.schemas}

    def spec(self) -> PartitionSpec:
        """The partition spec of new files."""
        return self.metadata.spec()

    def specs(self) -> dict[int, PartitionSpec]:
        """Every partition spec that the table keeps, by id."""
        return self.metadata.specs()

    def sort_order(self) -> SortOrder:
        """The order that new files are sorted by."""
        return self.metadata.sort_order()

    def sort_orders(self) -> dict[int, SortOrder]:
        """Every sort order that the table keeps, by id."""
        return {order.order_id: order for order in self.metadata.sort_orders}

    def current_snapshot(self) -> Snapshot | None:
        """The head of `main`, or None if the table has never had rows."""
        return self.metadata.current_snapshot()

    def snapshots(self) -> list[Snapshot]:
        """Every snapshot that is kept, oldest first."""
        return self.metadata.snapshots

    def snapshot_by_id(self, snapshot_id: int) -> Snapshot | None:
        """The snapshot with this id, if it is kept."""
        return self.metadata.snapshot_by_id(snapshot_id)

    def snapshot_by_name(self, name: str) -> Snapshot | None:
        """The snapshot that a branch or tag is at, if there is one of that name."""
        return self.metadata.snapshot_by_name(name)

    def snapshot_as_of_timestamp(
        self, timestamp_ms: int, inclusive: bool = True
    ) -> Snapshot | None:
        """The snapshot that was current then, if it is kept."""
        return self.metadata.snapshot_as_of_timestamp(timestamp_ms, inclusive)

    def history(self) -> list[SnapshotLogEntry]:
        """The snapshots that have been current, oldest first."""
        return self.metadata.snapshot_log

    def refs(self) -> dict[str, SnapshotRef]:
        """The branches and tags, by name."""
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
            facts["snapshot"] = f"{snapshot.snapshot_id}, of {snapshot._time_text()}"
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

    def __str__(self) -> str:
        # Polars takes the text of whatever is not PyIceberg's own table for a path.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("polars.io.iceberg"):
            raise TypeError("Polars reads only PyIceberg's own tables: call table.to_polars()")
        return repr(self)

    def __repr__(self) -> str:
        columns = ",\n".join(f"  {field}" for field in self.schema().fields)
        facts = "".join(f"\n{label}: {text}" for label, text in self._facts().items())
        return f"{self._title()}(\n{columns}\n){facts}"

    def _repr_html_(self) -> str:
        facts = html_table(self._facts().items(), title=self._title())
        return facts + self.schema()._repr_html_()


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

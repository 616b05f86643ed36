"""The metadata tables."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from bergy import _core
from bergy._optional import need
from bergy._rows import Rows
from bergy.expressions import ALWAYS_TRUE, Filter, as_expression
from bergy.typedef import as_tuple

if TYPE_CHECKING:
    import pyarrow

    from bergy.table import Table

__all__ = ["InspectTable"]


class InspectTable:
    """Each method but `scan` gives a whole `pyarrow.Table`."""

    def __init__(self, tbl: "Table") -> None:
        self.tbl = tbl

    def scan(
        self,
        kind: str,
        where: Filter = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        *,
        row_filter: Filter = ALWAYS_TRUE,
        **choice: Any,
    ) -> Rows:
        """Streams the metadata table `kind`.

        `where` and `selected_fields` name its own columns. `row_filter` names the table's, and
        leaves out the files that have no bearing on those rows. The rest is as for `Table.scan`.
        """
        scan = self.tbl.scan(where, **choice)
        options = {**scan._options(), "columns": as_tuple(selected_fields)}
        rows = as_expression(row_filter)
        pruning = None if rows == ALWAYS_TRUE else rows._handle
        return Rows(
            lambda: _core.table_inspect(scan.table_metadata._handle, kind, pruning, options),
            scan._origin(),
        )

    def schema(self) -> "pyarrow.Table":
        """The table's current columns, nested ones included, a row for each."""
        schema = self.tbl.schema()
        fields = sorted((field_id, *found) for field_id, found in schema._by_id.items())
        pa = need("pyarrow")
        return pa.table(
            {
                "id": pa.array([field_id for field_id, _, _ in fields], pa.int32()),
                "name": [name for _, name, _ in fields],
                "type": [field.field_type._text() for *_, field in fields],
                "required": [field.required for *_, field in fields],
                "doc": pa.array([field.doc for *_, field in fields], pa.string()),
            }
        )

    def partitions(
        self,
        snapshot_id: int | str | None = None,
        row_filter: Filter = ALWAYS_TRUE,
        case_sensitive: bool = True,
    ) -> "pyarrow.Table":
        """A row for each partition, with the counts of its rows and files."""
        return self.scan(
            "partitions",
            row_filter=row_filter,
            snapshot_id=snapshot_id,
            case_sensitive=case_sensitive,
        ).to_arrow()

    def entries(self, snapshot_id: int | str | None = None) -> "pyarrow.Table":
        """A row for each entry of the snapshot's manifests."""
        return self.scan("entries", snapshot_id=snapshot_id).to_arrow()

    def files(self, snapshot_id: int | str | None = None) -> "pyarrow.Table":
        """A row for each data file and delete file of the snapshot."""
        return self.scan("files", snapshot_id=snapshot_id).to_arrow()

    def data_files(self, snapshot_id: int | str | None = None) -> "pyarrow.Table":
        """A row for each data file of the snapshot, with its metrics."""
        return self.scan("data_files", snapshot_id=snapshot_id).to_arrow()

    def delete_files(self, snapshot_id: int | str | None = None) -> "pyarrow.Table":
        """A row for each delete file of the snapshot."""
        return self.scan("delete_files", snapshot_id=snapshot_id).to_arrow()

    def position_deletes(self, snapshot_id: int | str | None = None) -> "pyarrow.Table":
        """A row for each position that the snapshot's delete files name."""
        return self.scan("position_deletes", snapshot_id=snapshot_id).to_arrow()

    def manifests(self, snapshot_id: int | str | None = None) -> "pyarrow.Table":
        """A row for each manifest of the snapshot."""
        return self.scan("manifests", snapshot_id=snapshot_id).to_arrow()

    def snapshots(self) -> "pyarrow.Table":
        """A row for each snapshot that is kept."""
        return self.scan("snapshots").to_arrow()

    def history(self) -> "pyarrow.Table":
        """A row for each time that a snapshot became current."""
        return self.scan("history").to_arrow()

    def refs(self) -> "pyarrow.Table":
        """A row for each branch and tag."""
        return self.scan("refs").to_arrow()

    def metadata_log_entries(self) -> "pyarrow.Table":
        """A row for each metadata file in the table's log."""
        return self.scan("metadata_log_entries").to_arrow()

    def all_manifests(self) -> "pyarrow.Table":
        """As `manifests`, of every snapshot."""
        return self.scan("all_manifests").to_arrow()

    def all_entries(self) -> "pyarrow.Table":
        """As `entries`, of every snapshot."""
        return self.scan("all_entries").to_arrow()

    def all_files(self) -> "pyarrow.Table":
        """As `files`, of every snapshot."""
        return self.scan("all_files").to_arrow()

    def all_data_files(self) -> "pyarrow.Table":
        """As `data_files`, of every snapshot."""
        return self.scan("all_data_files").to_arrow()

    def all_delete_files(self) -> "pyarrow.Table":
        """As `delete_files`, of every snapshot."""
        return self.scan("all_delete_files").to_arrow()

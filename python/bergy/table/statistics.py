"""Statistics for the planners of query engines. See docs/statistics.md."""

from collections.abc import Iterable
from typing import NamedTuple

from bergy import _core
from bergy._notebook import shown_as_table
from bergy.table.describe import Described
from bergy.table.landing import adopt
from bergy.table.statistics_files import BlobMetadata, PartitionStatisticsFile, StatisticsFile
from bergy.typedef import as_tuple

__all__ = ["BlobMetadata", "PartitionStatisticsFile", "StatisticsFile", "StatisticsReport"]


@shown_as_table
class StatisticsReport(NamedTuple):
    """As `bergy_statistics_report`. `snapshot_id` is None for a table that has no snapshot."""

    snapshot_id: int | None
    columns: int
    columns_merged: int
    rows_read: int
    partitions: int
    files_written: int


class Analyzed(Described):
    def compute_statistics(
        self,
        *,
        distinct_values: bool = False,
        partitions: bool = False,
        columns: str | Iterable[str] = (),
        snapshot_id: int | str | None = None,
        from_scratch: bool = False,
        drop_earlier: bool = False,
    ) -> StatisticsReport:
        """Computes and commits what the snapshot lacks: the kinds that are named, or else both.

        The options are as in `bergy_statistics_options`.
        """
        at = 0 if snapshot_id is None else self.metadata._id_of(snapshot_id)
        options = distinct_values, partitions, as_tuple(columns), at, from_scratch, drop_earlier
        handle = self.metadata._handle
        described, *counts = adopt(self, lambda: _core.compute_statistics(handle, *options))
        return StatisticsReport(None if described == -1 else described, *counts)

    def distinct_counts(self) -> dict[str, int]:
        """Each column's estimate, if the current snapshot has sketches. It reads no file."""
        schema = self.schema()
        return {
            name: int(blob["properties"]["ndv"])
            for file in self.metadata.statistics
            if file["snapshot-id"] == self.metadata.current_snapshot_id
            for blob in file["blob-metadata"]
            if len(blob["fields"]) == 1 and "ndv" in blob.get("properties", {})
            if (name := schema.find_column_name(blob["fields"][0])) is not None
        }

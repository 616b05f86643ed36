"""Recording statistics files that another program has written."""

import json
from typing import Self

from bergy import _core
from bergy.table.statistics_files import StatisticsFile
from bergy.table.update import PendingUpdate

__all__ = ["UpdateStatistics"]


class UpdateStatistics(PendingUpdate):
    """`Table.compute_statistics` writes such files itself."""

    def _step(self, transaction: "_core.Handle") -> None:
        _core.transaction_update(transaction, json.dumps(self._pending))

    def set_statistics(self, statistics_file: StatisticsFile) -> Self:
        """Records the file for its snapshot, in place of any other."""
        return self._add({"action": "set-statistics", "statistics": statistics_file})

    def remove_statistics(self, snapshot_id: int) -> Self:
        """Forgets the snapshot's file, and does not delete it."""
        return self._add({"action": "remove-statistics", "snapshot-id": snapshot_id})

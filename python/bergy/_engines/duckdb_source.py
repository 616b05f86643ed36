"""A scan as a source of DuckDB 2, which takes its row count, and its stream with no copy."""

from collections.abc import Sequence
from functools import cached_property

from duckdb._sources import ArrowScanSource
from duckdb._sources.nodes import Node

from bergy import _core
from bergy._engines.duckdb_filter import exact_filter
from bergy._engines.duckdb_schema import declared, declared_stream
from bergy._engines.pushdown import Scan, can_select
from bergy.exceptions import UnsupportedError
from bergy.expressions import BooleanExpression


class _Query:
    """The query that DuckDB is planning: it asks each source for its rows, then offers predicates,
    and then reads. Queries on other threads disturb this, which costs only time."""

    most_rows = 0
    is_bound = True


class ScanSource(ArrowScanSource):
    schema_is_stable = True

    def __init__(self, scan: Scan) -> None:
        self._scan = scan._narrowest()
        self._schema = scan.projection()
        super().__init__(self._scan)

    def __arrow_c_schema__(self) -> object:
        return declared(self._scan, self._schema.fields).__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """DuckDB's public calls take only an object that has this."""
        return self._scan._stream()

    @cached_property
    def _size(self) -> tuple[int, int]:
        return self._scan._size()

    @staticmethod
    def forget_query() -> None:
        _Query.is_bound = True

    def rows(self) -> int:
        """An estimate, by which DuckDB orders joins."""
        rows = self._size[1]
        _Query.most_rows = rows if _Query.is_bound else max(rows, _Query.most_rows)
        _Query.is_bound = False
        return rows

    def _filter(self, predicate: Node) -> BooleanExpression | None:
        return exact_filter(predicate, self._schema, self._scan.case_sensitive)

    def accepts(self, predicate: Node) -> bool:
        """DuckDB orders joins as if an accepted predicate passed every row.

        That does no harm on a query's largest table, which the others are joined to in any case.
        The filter of a smaller one is left to DuckDB, unless it saves reading a file.
        """
        _Query.is_bound = True
        # A scan's limit applies before the predicate.
        if self._scan.limit is not None or (made := self._filter(predicate)) is None:
            return False
        files, rows = self._size
        return (
            rows >= _Query.most_rows
            or _core.plan_task_count(self._scan.filter(made)._plan()) < files
        )

    def stream(self, columns: Sequence[int] | None, filters: Sequence[Node]) -> tuple[object, bool]:
        _Query.is_bound = True
        scan = self._scan
        for predicate in filters:
            if (made := self._filter(predicate)) is None:
                raise UnsupportedError(
                    f"DuckDB left {predicate.fragment()} to a scan that declined"
                )
            scan = scan.filter(made)
        fields = [self._schema.fields[index] for index in columns or ()]
        names = [field.name for field in fields]
        if not names or "*" in names or len(set(names)) < len(names) or not can_select(scan, names):
            return declared_stream(scan._stream(), self._schema.fields), False
        plan = _core.plan_select(scan._plan(), names)
        return declared_stream(_core.plan_read(plan, None), fields), True

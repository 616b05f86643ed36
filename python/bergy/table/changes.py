"""The changes that a table and a transaction both take."""

import json
import os
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

from bergy import _arrow, _core
from bergy._notebook import shown_as_table
from bergy._optional import is_instance
from bergy._settings import warn_of_unknown
from bergy.expressions import ALWAYS_TRUE, BooleanExpression, Filter, as_expression
from bergy.files import FileRows
from bergy.io import FileIO
from bergy.manifest import DataFile
from bergy.table.merge import Clause, TableMerger, assignments, changes_unmatched, key_of
from bergy.table.refs import MAIN_BRANCH
from bergy.table.update import ChangeReport, Target, change_options, earlier_write, metadata_of
from bergy.table.update.schema import Path, UpdateSchema, dotted, type_text
from bergy.table.update.snapshot import ManageSnapshots, UpdateSnapshot
from bergy.table.update.sorting import UpdateSortOrder
from bergy.table.update.spec import UpdateSpec
from bergy.table.update.statistics import UpdateStatistics
from bergy.typedef import EMPTY_DICT, Location, Properties, as_properties, as_tuple
from bergy.types import IcebergType

__all__ = ["UpsertResult"]

_DOWNCAST_VARIABLE = "PYICEBERG_DOWNCAST_NS_TIMESTAMP_TO_US_ON_WRITE"


class _UpsertCounts(NamedTuple):
    rows_updated: int = 0
    rows_inserted: int = 0


@shown_as_table
class UpsertResult(_UpsertCounts):
    """`snapshot_id` and `is_repeat` are as in a `ChangeReport`, and are no items of the tuple."""

    snapshot_id: int | None = None
    is_repeat: bool = False


def can_read_again(df: Any) -> bool:
    """Whether the rows are in memory. A stream gives them once, and a query may give others."""
    frames = [
        ("pyarrow", "Table"),
        ("pyarrow", "RecordBatch"),
        ("pandas", "DataFrame"),
        ("polars", "DataFrame"),
    ]
    if isinstance(df, FileRows):
        return df._can_read_again()
    return df is None or any(is_instance(df, *kind) for kind in frames)


def truncates(asked: bool) -> bool:
    return asked or os.environ.get(_DOWNCAST_VARIABLE, "").lower() in ("true", "1", "yes")


def _warn_if_unmatched(report: ChangeReport, row_filter: Filter) -> ChangeReport:
    """A filter that removes nothing may be mistyped."""
    if (
        report.rows_deleted == 0
        and not report.is_repeat
        and as_expression(row_filter) != ALWAYS_TRUE
    ):
        warnings.warn("no row matched the filter, so none was deleted", stacklevel=3)
    return report


def _rows(df: Any, replaces: bool = False) -> object:
    """Files are opened later, by `_reading_files`."""
    return df if isinstance(df, FileRows) else _arrow.rows(df, replaces)


def _reading_files(
    step: Callable[..., tuple[int, ...]], options: dict[str, Any]
) -> Callable[..., tuple[int, ...]]:
    """Has the step take files by the schema that its transaction has by then."""

    def run(transaction: "_core.Handle", files: FileRows, *rest: Any) -> tuple[int, ...]:
        rows = files._stream_for(
            _core.transaction_table(transaction),
            truncate_timestamps=options["truncate_timestamps"],
            widen_schema=options.get("evolve", False),
            mark_missing=step in (_core.transaction_upsert, _core.transaction_merge),
            latest_by=options.get("latest_by", ()),
            replaces_rows=step is _core.transaction_overwrite,
            **({"merge": rest[0]} if step is _core.transaction_merge else {}),
        )
        return step(transaction, rows, *rest)

    return run


class Changes(Target):
    """On a table each of these is a commit, and in a transaction a step.

    `df` is a frame or a stream from pyarrow, pandas, Polars or DuckDB, a scan, anything else with
    `__arrow_c_stream__`, or an iterator of frames. Its columns are matched by name. A Dask
    frame is appended or overwritten by its workers, and for other writes streams through here.
    `truncate_timestamps` drops the digits that a column cannot hold, which is otherwise an error.

    A write does nothing, and does not read `df`, if one with the same `once` key has been made.
    It fails with a conflict if any rows have changed since the snapshot `if_unchanged_since`.
    """

    def _write(
        self,
        step: Callable[..., tuple[int, ...]],
        arguments: Callable[[], list[Any]],
        snapshot_properties: Properties,
        branch: str | None,
        truncate_timestamps: bool = False,
        case_sensitive: bool = True,
        *,
        once: str | None,
        if_unchanged_since: int | str | None,
        may_restart: bool = False,
        **rest: Any,
    ) -> ChangeReport:
        """Every write of rows goes through here. `arguments` opens the input, once for each try.

        Give `may_restart` if the input can be read again, and the write may follow one that it
        conflicts with. The table then decides: see `Table._apply_write`.
        """
        rest.update(
            truncate_timestamps=truncates(truncate_timestamps), ignore_case=not case_sensitive
        )
        options = change_options(snapshot_properties, branch, once=once, **rest)

        def run(transaction: "_core.Handle") -> tuple[int, ...]:
            if earlier_write(_core.transaction_table(transaction), options["branch"], once):
                # This step has no input. It lets the commit check that the key is still there.
                return _core.transaction_swap_files(transaction, (), None, (), (), options)
            if if_unchanged_since is not None:
                options["if_unchanged_since"] = metadata_of(transaction)._id_of(if_unchanged_since)
            given = arguments()
            if given and isinstance(given[0], FileRows):
                return _reading_files(step, options)(transaction, *given, options)
            return step(transaction, *given, options)

        may_restart = may_restart and if_unchanged_since is None
        report = self._apply_write(run, options["branch"], once, may_restart)
        if report.files_with_unmarked_shapes:
            warnings.warn(
                "the shapes of some files lack Parquet's geometry type, so other engines may not "
                "read them as geometry; `append` would write them with it",
                stacklevel=3,
            )
        return report

    def _apply_write(
        self,
        run: Callable[["_core.Handle"], tuple[int, ...]],
        branch: str,
        once: str | None,
        may_restart: bool,
    ) -> ChangeReport:
        return ChangeReport._from_native(self._apply(run))

    def append(
        self,
        df: Any,
        snapshot_properties: Properties = EMPTY_DICT,
        branch: str | None = MAIN_BRANCH,
        *,
        truncate_timestamps: bool = False,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Adds the rows of `df`, in one snapshot."""
        if _arrow.is_dask(df):
            return self._write_by_dask(
                df,
                None,
                snapshot_properties,
                branch,
                truncate_timestamps,
                once=once,
                if_unchanged_since=if_unchanged_since,
            )
        return self._write(
            _core.transaction_append,
            lambda: [_rows(df)],
            snapshot_properties,
            branch,
            truncate_timestamps,
            once=once,
            if_unchanged_since=if_unchanged_since,
            may_restart=can_read_again(df),
        )

    def _write_by_dask(
        self, df: Any, replaced: BooleanExpression | None, *options: Any, **guards: Any
    ) -> ChangeReport:
        from bergy._engines.dask import write_frame

        # The files are new, so the table cannot have them already.
        return self._write(
            write_frame,
            lambda: [df, self._storage(), replaced],
            *options,
            no_duplicate_check=True,
            **guards,
        )

    @abstractmethod
    def _storage(self) -> FileIO:
        """What reaches the table's files."""

    def overwrite(
        self,
        df: Any,
        overwrite_filter: Filter = ALWAYS_TRUE,
        snapshot_properties: Properties = EMPTY_DICT,
        case_sensitive: bool = True,
        branch: str | None = MAIN_BRANCH,
        *,
        truncate_timestamps: bool = False,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Deletes the rows that match and adds `df`, in one snapshot."""
        if _arrow.is_dask(df):
            return self._write_by_dask(
                df,
                as_expression(overwrite_filter),
                snapshot_properties,
                branch,
                truncate_timestamps,
                case_sensitive,
                once=once,
                if_unchanged_since=if_unchanged_since,
            )
        matching = (
            None if overwrite_filter is ALWAYS_TRUE else as_expression(overwrite_filter)._handle
        )
        report = self._write(
            _core.transaction_overwrite,
            lambda: [_rows(df, replaces=True), matching],
            snapshot_properties,
            branch,
            truncate_timestamps,
            case_sensitive,
            once=once,
            if_unchanged_since=if_unchanged_since,
        )
        return _warn_if_unmatched(report, overwrite_filter)

    def dynamic_partition_overwrite(
        self,
        df: Any,
        snapshot_properties: Properties = EMPTY_DICT,
        branch: str | None = MAIN_BRANCH,
        *,
        truncate_timestamps: bool = False,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Replaces each partition that `df` has rows for. Buckets are refused."""
        return self._write(
            _core.transaction_overwrite_partitions,
            lambda: [_rows(df)],
            snapshot_properties,
            branch,
            truncate_timestamps,
            once=once,
            if_unchanged_since=if_unchanged_since,
        )

    def delete(
        self,
        delete_filter: Filter = ALWAYS_TRUE,
        snapshot_properties: Properties = EMPTY_DICT,
        case_sensitive: bool = True,
        branch: str | None = MAIN_BRANCH,
        *,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Removes exactly the rows that a scan with this filter returns, and warns if none."""
        report = self._write(
            _core.transaction_delete,
            lambda: [as_expression(delete_filter)._handle],
            snapshot_properties,
            branch,
            case_sensitive=case_sensitive,
            once=once,
            if_unchanged_since=if_unchanged_since,
            may_restart=True,
        )
        return _warn_if_unmatched(report, delete_filter)

    def upsert(
        self,
        df: Any,
        join_cols: Iterable[str] | None = None,
        when_matched_update_all: bool = True,
        when_not_matched_insert_all: bool = True,
        case_sensitive: bool = True,
        branch: str | None = MAIN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
        *,
        latest_by: str | Iterable[str] | None = None,
        evolve: bool = False,
        truncate_timestamps: bool = False,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> UpsertResult:
        """Updates the rows whose key is in `df`, and adds the others.

        The key is `join_cols`, or else the schema's identifier fields. An updated row keeps its
        values in the columns that `df` lacks. `latest_by` and `evolve` are as for `merge`.
        """
        key = as_tuple(join_cols or ())
        report = self._write(
            _core.transaction_upsert,
            lambda: [_rows(df), key],
            snapshot_properties,
            branch,
            truncate_timestamps,
            case_sensitive,
            no_updates=not when_matched_update_all,
            no_inserts=not when_not_matched_insert_all,
            latest_by=as_tuple(latest_by or ()),
            evolve=evolve,
            once=once,
            if_unchanged_since=if_unchanged_since,
            may_restart=can_read_again(df),
        )
        result = UpsertResult(report.rows_updated, report.rows_inserted)
        result.snapshot_id, result.is_repeat = report.snapshot_id, report.is_repeat
        return result

    def merge(
        self,
        source: Any,
        on: str | Iterable[str] | None = None,
        *,
        predicate: str | None = None,
        latest_by: str | Iterable[str] | None = None,
        evolve: bool = False,
        source_alias: str = "s",
        target_alias: str = "t",
        case_sensitive: bool = True,
        branch: str | None = MAIN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
        truncate_timestamps: bool = False,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> TableMerger:
        """Starts a MERGE of `source`, which is as `df` elsewhere. Add clauses, then `execute()`.

        `on` is the key: column names, or equalities such as `t.id = s.order_id`, or else the
        identifier fields. `predicate` is delta-rs's name for it.
        Of the rows of `source` with one key, `latest_by` keeps the one that is greatest in those
        columns. `evolve` first adds the new columns that the clauses write.
        """
        if on is not None and predicate is not None:
            raise TypeError("give either on or predicate")
        key, order = key_of(on or predicate), as_tuple(latest_by or ())

        def run(clauses: list[Clause], counts: list[int]) -> ChangeReport:
            def arguments() -> list[Any]:
                counts.clear()
                rows = _rows(source, replaces=changes_unmatched(clauses))
                return [rows, (*key, clauses, target_alias, source_alias), counts]

            return self._write(
                _core.transaction_merge,
                arguments,
                snapshot_properties,
                branch,
                truncate_timestamps,
                case_sensitive,
                latest_by=order,
                evolve=evolve,
                once=once,
                if_unchanged_since=if_unchanged_since,
                may_restart=can_read_again(source),
            )

        return TableMerger(run)

    def update(
        self,
        updates: Mapping[str, Any],
        row_filter: Filter = ALWAYS_TRUE,
        *,
        case_sensitive: bool = True,
        branch: str | None = MAIN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Sets columns of the rows that match, as in `update({"total": "total * 1.1"})`.

        Text is an expression. Anything else, and text in `literal(...)`, is the value itself.
        """
        arguments = [assignments(updates), as_expression(row_filter)._handle]
        return self._write(
            _core.transaction_update_rows,
            lambda: arguments,
            snapshot_properties,
            branch,
            case_sensitive=case_sensitive,
            once=once,
            if_unchanged_since=if_unchanged_since,
            may_restart=True,
        )

    def row_delta(
        self,
        df: Any = None,
        deletes: Any = None,
        join_cols: Iterable[str] | None = None,
        snapshot_properties: Properties = EMPTY_DICT,
        branch: str | None = MAIN_BRANCH,
        *,
        truncate_timestamps: bool = False,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Without reading the table, deletes the rows whose key is in `deletes`, and adds `df`."""
        key = as_tuple(join_cols or ())
        return self._write(
            _core.transaction_row_delta,
            lambda: [*(None if one is None else _arrow.rows(one) for one in (df, deletes)), key],
            snapshot_properties,
            branch,
            truncate_timestamps,
            once=once,
            if_unchanged_since=if_unchanged_since,
            may_restart=can_read_again(df) and can_read_again(deletes),
        )

    def add_files(
        self,
        file_paths: Location | Iterable[Location],
        snapshot_properties: Properties = EMPTY_DICT,
        check_duplicate_files: bool = True,
        branch: str | None = MAIN_BRANCH,
        *,
        check_rows: bool = True,
        drop_leading_zeros: bool = False,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Adds Parquet or ORC files, or folders of them, which stay where they are.

        Each is read once, to see that a scan can. Without `check_rows` its footer is trusted.
        `drop_leading_zeros` lets a folder such as `month=01` give a number.
        """
        paths = [os.fspath(path) for path in as_tuple(file_paths)]
        return self._write(
            _core.transaction_swap_files,
            lambda: [(), None, paths, ()],
            snapshot_properties,
            branch,
            no_duplicate_check=not check_duplicate_files,
            no_row_check=not check_rows,
            drop_leading_zeros=drop_leading_zeros,
            once=once,
            if_unchanged_since=if_unchanged_since,
            may_restart=True,
        )

    def replace_files(
        self,
        remove: Iterable[DataFile | str],
        add: Iterable[DataFile | Location],
        snapshot_properties: Properties = EMPTY_DICT,
        branch: str | None = MAIN_BRANCH,
        *,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Swaps data files in one snapshot. Each is a path or a record."""
        removed = [
            file.file_path if isinstance(file, DataFile) else file for file in as_tuple(remove)
        ]
        added = as_tuple(add)
        paths = [os.fspath(file) for file in added if not isinstance(file, DataFile)]
        records = [file._handle for file in added if isinstance(file, DataFile)]
        return self._write(
            _core.transaction_swap_files,
            lambda: [removed, None, paths, records],
            snapshot_properties,
            branch,
            once=once,
            if_unchanged_since=if_unchanged_since,
        )

    def revert(
        self,
        snapshot_id: int | str,
        snapshot_properties: Properties = EMPTY_DICT,
        branch: str | None = MAIN_BRANCH,
        *,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Undoes one snapshot, named by its id or a ref, and keeps those after it.

        Raises `CommitFailedException` if a later commit has changed the same rows.
        """

        def step(transaction: "_core.Handle", options: dict[str, Any]) -> tuple[int, ...]:
            return _core.revert(transaction, metadata_of(transaction)._id_of(snapshot_id), options)

        return self._write(
            step,
            list,
            snapshot_properties,
            branch,
            once=once,
            if_unchanged_since=if_unchanged_since,
        )

    def update_snapshot(
        self, snapshot_properties: Properties = EMPTY_DICT, branch: str | None = MAIN_BRANCH
    ) -> UpdateSnapshot:
        """Starts a snapshot that adds or removes whole data files."""
        return UpdateSnapshot(self, change_options(snapshot_properties, branch))

    def manage_snapshots(self) -> ManageSnapshots:
        """Starts a change of branches and tags."""
        return ManageSnapshots(self)

    def update_schema(
        self, allow_incompatible_changes: bool = False, case_sensitive: bool = True
    ) -> UpdateSchema:
        """Starts a change of columns."""
        return UpdateSchema(self, allow_incompatible_changes, case_sensitive)

    def rewrite_column(
        self,
        path: Path,
        field_type: IcebergType | str,
        using: str | None = None,
        snapshot_properties: Properties = EMPTY_DICT,
        case_sensitive: bool = True,
        *,
        drop_leading_zeros: bool = False,
        truncate_timestamps: bool = False,
        once: str | None = None,
        if_unchanged_since: int | str | None = None,
    ) -> ChangeReport:
        """Gives a column any other type, by writing the rows of every branch again.

        `using` is an expression for the new values, such as "round(price * 100)". A value that the
        type cannot hold exactly is an error. Earlier snapshots keep the old column. A promotion
        with no `using` rewrites nothing. The report is about the main branch.
        """
        return self._write(
            _core.rewrite_column,
            lambda: [dotted(path), type_text(field_type), using],
            snapshot_properties,
            MAIN_BRANCH,
            truncate_timestamps,
            case_sensitive,
            once=once,
            if_unchanged_since=if_unchanged_since,
            may_restart=True,
            drop_leading_zeros=drop_leading_zeros,
        )

    def update_spec(self, case_sensitive: bool = True) -> UpdateSpec:
        """Starts a change of the partition spec, for the files written from now on."""
        return UpdateSpec(self, case_sensitive)

    def update_sort_order(self, case_sensitive: bool = True) -> UpdateSortOrder:
        """Starts a new sort order, for the files written from now on."""
        return UpdateSortOrder(self, case_sensitive)

    def update_statistics(self) -> UpdateStatistics:
        """Starts a change of the statistics files that the table records."""
        return UpdateStatistics(self)

    def cluster_by(self, column: str | None) -> Self:
        """Orders the rows of new files along a Hilbert curve through a column of shapes."""
        self._apply(_core.set_cluster_by, column)
        return self

    def upgrade_table_version(self, format_version: int) -> Self:
        """Moves the table to a later format version. There is no way back."""
        self._apply(_core.upgrade, format_version)
        return self

    def set_properties(self, properties: Properties = EMPTY_DICT, **kwargs: Any) -> Self:
        """Sets table properties, from a mapping or from keywords."""
        updates = as_properties({**properties, **kwargs})
        warn_of_unknown(updates, stacklevel=2, of_table=True)
        self._apply(_core.transaction_set_properties, updates, ())
        return self

    def remove_properties(self, *removals: str) -> Self:
        """Removes these table properties."""
        self._apply(_core.transaction_set_properties, {}, removals)
        return self

    def update_location(self, location: Location) -> Self:
        """New files go there. None is moved."""
        return self.apply_updates([{"action": "set-location", "location": os.fspath(location)}])

    def apply_updates(self, updates: Iterable[Mapping[str, Any]]) -> Self:
        """Takes the REST catalog spec's updates, as its JSON has them."""
        self._apply(_core.transaction_update, json.dumps(list(updates)))
        return self

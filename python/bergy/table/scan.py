"""Reading a table's rows."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, cast, get_args

from bergy import _core
from bergy._arrow import Capsule
from bergy._notebook import shown_as_table
from bergy._optional import need
from bergy._rows import Rows, RowSource
from bergy._values import milliseconds
from bergy.expressions import ALWAYS_TRUE, And, BooleanExpression, Filter, as_expression
from bergy.io import FileIO
from bergy.schema import Schema
from bergy.table.describe import Described
from bergy.table.metadata import TableMetadata
from bergy.table.refs import SnapshotRefType
from bergy.table.snapshots import Snapshot, ancestors_of
from bergy.table.task import FileScanTask
from bergy.typedef import EMPTY_DICT, Properties, as_tuple

if TYPE_CHECKING:
    import daft  # type: ignore[import-not-found,unused-ignore]
    import dask.dataframe
    import polars
    import pyarrow
    import ray.data  # type: ignore[import-not-found,unused-ignore]

__all__ = ["DataScan", "IncrementalAppendScan", "Layout", "ScanReport"]

NO_SNAPSHOT = -1
_PARTITION_BYTES = 64 << 20
LayoutName = Literal["default", "large", "views", "dictionaries", "decimal64"]
Layout = LayoutName | Sequence[LayoutName]
# Such a dictionary may hold a value twice. DuckDB allows for that, but pyarrow and pandas do not.
_LOOSE_DICTIONARIES: Any = "_loose_dictionaries"
# As in bergy_layout.
_LAYOUTS = dict(zip((*get_args(LayoutName), _LOOSE_DICTIONARIES), (0, 1, 2, 4, 16, 8), strict=True))


def _layout_number(layout: Layout) -> int:
    names = set(as_tuple(layout))
    if unknown := names - _LAYOUTS.keys():
        raise ValueError(f"the layout {unknown.pop()!r} is none of {get_args(LayoutName)}")
    if {"large", "views"} <= names:
        raise ValueError("a layout cannot be both large and views")
    return sum(_LAYOUTS[name] for name in names)


@shown_as_table
class ScanReport(NamedTuple):
    """What a scan read, against what it could skip."""

    manifests_read: int
    manifests_skipped: int
    files_read: int
    files_skipped: int
    delete_files: int
    row_groups_read: int
    row_groups_skipped: int
    bytes_read: int
    bytes_skipped: int
    rows: int
    requests: int
    bytes_fetched: int


class DataScan(RowSource):
    """A choice of rows from the table as it was when the scan was made. `update` gives another."""

    # Not a dataclass, whose module takes a fifth of the time to import the package.
    row_filter: BooleanExpression = ALWAYS_TRUE
    selected_fields: Sequence[str] = ("*",)
    case_sensitive: bool = True
    options: Properties = EMPTY_DICT
    limit: int | None = None
    ref: str | None = None
    as_of: datetime | int | None = None
    appended_after: int | None = None
    batch_rows: int | None = None
    layout: Layout = "default"
    pruning: bool = True
    # The snapshot that was chosen by its id, and not by way of `ref` or `as_of`.
    _snapshot_id: int | None = None

    def __init__(self, _table: Described, **choice: Any) -> None:
        if "snapshot_id" in choice:
            choice["_snapshot_id"] = choice.pop("snapshot_id")
        if unknown := choice.keys() - {*DataScan.__annotations__, *type(self).__annotations__}:
            raise TypeError(f"a scan has no '{min(unknown)}'")
        self._table = _table
        vars(self).update(choice)
        _layout_number(self.layout)
        if isinstance(self._snapshot_id, str):
            self._snapshot_id = self._id_of(self._snapshot_id)
        self.row_filter = as_expression(self.row_filter)
        self.selected_fields = as_tuple(self.selected_fields)

    def __repr__(self) -> str:
        # PyIceberg's programs pass storage keys in `options`.
        chosen = (
            f"{name.lstrip('_')}={value!r}"
            for name, value in vars(self).items()
            if name not in ("_table", "options") and value != getattr(type(self), name)
        )
        return f"{type(self).__name__}({', '.join((self._table._title(), *chosen))})"

    @property
    def table_metadata(self) -> TableMetadata:
        """The table as it was when the scan was made."""
        return self._table.metadata

    @property
    def snapshot_id(self) -> int | None:
        """The snapshot that was chosen by its id, or by a branch or tag."""
        ref = None if self.ref is None else self.table_metadata.refs.get(self.ref)
        return self._snapshot_id if ref is None else ref.snapshot_id

    def _id_of(self, snapshot: int | str | None) -> int:
        return 0 if snapshot is None else self.table_metadata._id_of(snapshot)

    def update(self, **overrides: Any) -> Self:
        """Another scan, with these of its attributes replaced."""
        return type(self)(**vars(self) | overrides)

    def select(self, *field_names: str) -> Self:
        """Narrows the columns to those that are also named here."""
        if "*" not in self.selected_fields:
            field_names = tuple(name for name in field_names if name in self.selected_fields)
        return self.update(selected_fields=field_names)

    def filter(self, expr: Filter) -> Self:
        """Narrows the rows to those that also match."""
        return self.update(row_filter=And(self.row_filter, expr))

    def with_case_sensitive(self, case_sensitive: bool = True) -> Self:
        """Sets whether the names of columns must have their exact case."""
        return self.update(case_sensitive=case_sensitive)

    def use_ref(self, name: str) -> Self:
        """Reads this branch or tag."""
        if name not in self.table_metadata.refs:
            raise ValueError(f"the table has no branch or tag '{name}'")
        if self._snapshot_id is not None or self.as_of is not None:
            raise ValueError(f"cannot read '{name}': the scan already has a snapshot")
        return self.update(ref=name)

    def snapshot(self) -> Snapshot | None:
        """The snapshot that is read, or None if the table has none."""
        metadata = self.table_metadata
        if self.snapshot_id is not None:
            return metadata.snapshot_by_id(self.snapshot_id)
        if self.as_of is not None:
            return metadata.snapshot_as_of_timestamp(milliseconds(self.as_of))
        return metadata.current_snapshot() if self.ref is None else None

    def projection(self) -> Schema:
        """The schema of the rows."""
        return Schema._from_native(_core.plan_schema(self.update(row_filter="false")._plan()))

    def __arrow_c_schema__(self) -> object:
        return _core.stream_schema(self.update(row_filter="false")._stream())

    def plan_files(self, *, split_bytes: int | None = None) -> list[FileScanTask]:
        """One task for each file; with `split_bytes`, larger files are cut between row groups."""
        plan = self._with_a_column()._plan()
        if split_bytes is not None:
            plan = _core.plan_split(plan, split_bytes)
        table, io = self.table_metadata._handle, self._table.io
        return [
            FileScanTask(plan, index, table, io) for index in range(_core.plan_task_count(plan))
        ]

    def _with_a_column(self) -> Self:
        """Files and counts need none, and Polars selects none to count rows."""
        return self if self.selected_fields else self.update(selected_fields="_pos")

    def _origin(self) -> "_core.Handle":
        return self.table_metadata._handle

    def oldest_first(self) -> Rows:
        """The rows in the order in which their files were committed, from format 2."""

        def start() -> object:
            tasks = self.plan_files()
            order = sorted(range(len(tasks)), key=lambda index: tasks[index].file.sequence_number)
            return _core.plan_read(tasks[0]._plan, order) if tasks else self._stream()

        return Rows(start, self._origin())

    def count(self) -> int:
        """Counts from metadata alone where that proves the answer."""
        return _core.plan_count(self._with_a_column()._plan())

    def explain(self) -> ScanReport:
        """Runs the scan, drops its rows, and reports."""
        return ScanReport(*_core.plan_explain(self._plan()))

    def changes(self, from_snapshot_id: int | str | None = None) -> Rows:
        """The rows deleted and inserted after that snapshot, up to and including the scan's own.

        `_change_type`, `_change_ordinal` and `_commit_snapshot_id` follow the chosen columns.
        """
        handle = self.table_metadata._handle
        return Rows(
            lambda: _core.table_changes(handle, self._id_of(from_snapshot_id), self._options()),
            handle,
        )

    def to_arrow(self, dictionary_columns: Iterable[str] = ()) -> "pyarrow.Table":
        """All rows, in memory. `dictionary_columns` come dictionary-encoded."""
        if dictionary_columns:
            return super().to_arrow(dictionary_columns)
        # pyarrow.table would import pandas, to see whether this is one of its frames.
        return need("pyarrow").RecordBatchReader.from_stream(self._read_all()).read_all()

    def to_polars(self) -> "polars.DataFrame":
        """All rows, in memory."""
        rows = self.update(layout="views")._read_all()
        return cast("polars.DataFrame", need("polars").DataFrame(rows))

    def to_lazy_polars(self) -> "polars.LazyFrame":
        """A `polars.LazyFrame`, whose columns, filter and limit are pushed down to the scan."""
        from bergy._engines.polars import lazy_frame

        return cast("polars.LazyFrame", lazy_frame(self))

    def to_dask(
        self, partition_bytes: int = _PARTITION_BYTES, storage_options: Properties = EMPTY_DICT
    ) -> "dask.dataframe.DataFrame":
        """A Dask frame, in partitions of about `partition_bytes` of stored data.

        Workers use the credentials in `storage_options`. Without any they ask the catalog, if that
        grants access to the table, and otherwise find their own.
        """
        from bergy._engines.dask import read_frame

        io = self._for_workers(partition_bytes, storage_options)
        return cast("dask.dataframe.DataFrame", read_frame(self, self._plan(), io, partition_bytes))

    def to_ray(
        self, partition_bytes: int = _PARTITION_BYTES, storage_options: Properties = EMPTY_DICT
    ) -> "ray.data.Dataset":
        """A Ray dataset, which is read when it is used. The arguments are as for `to_dask`."""
        from bergy._engines.parts import parts_of
        from bergy._engines.ray import read_dataset

        io = self._for_workers(partition_bytes, storage_options)
        parts = parts_of(self._plan(), partition_bytes, self.limit is not None)
        return read_dataset(parts, need("pyarrow").schema(self), io)

    def to_daft(
        self, partition_bytes: int = _PARTITION_BYTES, storage_options: Properties = EMPTY_DICT
    ) -> "daft.DataFrame":
        """A Daft frame, whose columns and filter are pushed down to the scan.

        The arguments are as for `to_dask`.
        """
        from bergy._engines.daft import IcebergSource

        io = self._for_workers(partition_bytes, storage_options)
        return IcebergSource(self, io, partition_bytes).read()

    def _for_workers(self, partition_bytes: int, storage_options: Properties) -> FileIO:
        from bergy._engines.storage import for_workers

        if partition_bytes <= 0:
            raise ValueError("partition_bytes must be above 0")
        return for_workers(self._table.io, storage_options)

    def _narrowest(self) -> Self:
        """In the layout that is quickest to make, and that DuckDB computes on as it is."""
        return self.update(layout=(_LOOSE_DICTIONARIES, "decimal64"))

    def _size(self) -> tuple[int, int]:
        """Its files, and their rows before any is filtered or deleted."""
        snapshot = self.snapshot()
        summary = (snapshot and snapshot.summary) or EMPTY_DICT
        totals = [summary.get(key) or "" for key in ("total-data-files", "total-records")]
        is_whole = self.row_filter == ALWAYS_TRUE and self.appended_after is None
        if is_whole and all(total.isdecimal() for total in totals):
            files, rows = map(int, totals)
        else:
            tasks = self.plan_files()
            files, rows = len(tasks), sum(task.file.record_count for task in tasks)
        return files, rows if self.limit is None else min(rows, self.limit)

    def _read_all(self) -> Capsule:
        return Capsule(_core.plan_read_all(self._plan()))

    def _stream(self) -> object:
        return _core.plan_read(self._plan(), None)

    def _plan(self) -> "_core.Handle":
        return _core.table_plan(self.table_metadata._handle, self._options())

    def _schema(self) -> Schema:
        """The schema that the names in the scan belong to."""
        metadata = self.table_metadata
        ref = metadata.refs.get(self.ref) if self.ref is not None else None
        is_tag = ref is not None and ref.snapshot_ref_type is SnapshotRefType.TAG
        is_past = is_tag or self._snapshot_id is not None or self.as_of is not None
        snapshot = self.snapshot() if is_past else None
        return (snapshot and metadata.schema_by_id(snapshot.schema_id)) or metadata.schema()

    def _columns(self) -> Sequence[str]:
        """In the table's order, as in PyIceberg, and then the metadata columns."""
        if not self.selected_fields:
            raise ValueError("the scan selects no column")
        if len(self.selected_fields) == 1:
            return self.selected_fields
        schema = self._schema()
        positions: dict[int | None, int] = {
            key: position for position, key in enumerate(schema._by_id)
        }

        def position(name: str) -> int:
            return (
                -1
                if name == "*"
                else positions.get(schema._find_id(name, self.case_sensitive), len(positions))
            )

        return sorted(dict.fromkeys(self.selected_fields), key=position)

    def _options(self) -> dict[str, Any]:
        return {
            "columns": self._columns(),
            "filter": self.row_filter._handle,
            "limit": self.limit,
            "ignore_case": not self.case_sensitive,
            "snapshot_id": self._id_of(self._snapshot_id),
            # To the library 0 is no time at all, and 1 is as early.
            "as_of_ms": 0 if self.as_of is None else max(milliseconds(self.as_of), 1),
            "ref": self.ref,
            "appended_after": self.appended_after or 0,
            "layout": _layout_number(self.layout),
            "no_pruning": not self.pruning,
            "batch_rows": self.batch_rows,
        }


class IncrementalAppendScan(DataScan):
    """The rows that appends added between two snapshots."""

    from_snapshot_id: int | None = None
    from_snapshot_inclusive: bool = False

    @property
    def to_snapshot_id(self) -> int | None:
        """The last snapshot that is read. None stands for the current one."""
        return self.snapshot_id

    def update(self, **overrides: Any) -> Self:
        """Another scan, with these of its attributes replaced."""
        if "to_snapshot_id" in overrides:
            overrides["snapshot_id"] = overrides.pop("to_snapshot_id")
        if "appended_after" in overrides:
            start = overrides["appended_after"]
            overrides["from_snapshot_id"] = None if start == NO_SNAPSHOT else start
            overrides["from_snapshot_inclusive"] = False
        moved = super().update(**overrides)
        if overrides.keys() & {"from_snapshot_id", "from_snapshot_inclusive"}:
            moved._resolve_start()
        return moved

    def _resolve_start(self) -> None:
        """Sets `appended_after`, which is how the library takes the start."""
        after = self.from_snapshot_id = self._id_of(self.from_snapshot_id) or None
        if self.from_snapshot_inclusive and (first := self.table_metadata.snapshot_by_id(after)):
            after = first.parent_snapshot_id
        self.appended_after = after or NO_SNAPSHOT

    def _options(self) -> dict[str, Any]:
        # The library sees only the start's parent, which a rolled-back snapshot shares with others.
        if self.from_snapshot_inclusive and self.from_snapshot_id is not None:
            history = ancestors_of(self.snapshot(), self.table_metadata)
            if self.from_snapshot_id not in (one.snapshot_id for one in history):
                raise ValueError(
                    f"the snapshot {self.from_snapshot_id} is not in the history of the scan's last"
                )
        return super()._options()

    def from_snapshot_id_exclusive(self, from_snapshot_id: int | str | None) -> Self:
        """Starts after this snapshot, or with None at the table's start."""
        return self.update(from_snapshot_id=from_snapshot_id, from_snapshot_inclusive=False)

    def from_snapshot_id_inclusive(self, from_snapshot_id: int | str) -> Self:
        """Starts with this snapshot."""
        return self.update(from_snapshot_id=from_snapshot_id, from_snapshot_inclusive=True)

    def to_snapshot_id_inclusive(self, to_snapshot_id: int | str) -> Self:
        """Ends with this snapshot."""
        return self.update(snapshot_id=to_snapshot_id)

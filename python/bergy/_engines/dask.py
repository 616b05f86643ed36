"""Reading and writing through Dask."""

from collections.abc import Sequence
from typing import Any

from bergy import _core, resources
from bergy._arrow import Capsule
from bergy._engines.parts import add_parts, parts_of, write_part
from bergy._engines.pushdown import Scan, can_select
from bergy._engines.storage import for_workers
from bergy._frames.plain import to_steady_frame
from bergy._optional import need
from bergy.expressions import BooleanExpression
from bergy.io import FileIO

dask = need("dask")
dd = need("dask.dataframe")


def _read_partition(
    text: str, io: FileIO, narrows: bool, columns: Sequence[str] | None = None
) -> Any:
    # Dask runs a task on every core already.
    with resources(threads=1):
        plan = _core.plan_import(text, io._handle)
        if columns and narrows:
            plan = _core.plan_select(plan, columns)
        rows = need("pyarrow").table(Capsule(_core.plan_read_all(plan)))
    return to_steady_frame(rows if columns is None else rows.select(columns))


def read_frame(scan: Scan, files: "_core.Handle", io: FileIO, partition_bytes: int) -> Any:
    """`files` is the scan's plan, and `io` is what the workers get."""
    parts = parts_of(files, partition_bytes, scan.limit is not None)
    schema = need("pyarrow").schema(scan)
    return dd.from_map(
        _read_partition,
        [part.text for part in parts],
        args=[io, can_select(scan, schema.names)],
        meta=to_steady_frame(schema.empty_table()),
        label="read-iceberg",
        enforce_metadata=False,
    )


def write_frame(
    transaction: "_core.Handle",
    frame: Any,
    io: FileIO,
    replaced: BooleanExpression | None,
    options: dict[str, Any],
) -> tuple[int, ...]:
    """Has the workers write the frame's files, and adds those to the transaction."""
    table = _core.transaction_table(transaction)
    matching = None if replaced is None else replaced._handle
    _core.table_check_filter(table, matching or _core.expr_and(), options["ignore_case"])
    shared = (
        dask.delayed(_core.table_export(table)),
        for_workers(io),
        options["truncate_timestamps"],
    )
    write = dask.delayed(write_part, pure=False)
    results = dask.compute(*(write(partition, *shared) for partition in frame.to_delayed()))
    return add_parts(transaction, results, replaced, options)

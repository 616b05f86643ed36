"""Sharing a read or a write among workers, which get exported text and no table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bergy import _arrow, _core, resources
from bergy._optional import need
from bergy._rows import Rows
from bergy.expressions import BooleanExpression
from bergy.io import FileIO

# Files are cut finer than parts, so that the pieces can be grouped evenly.
_PIECES_PER_PART = 8


def even_groups(sizes: Sequence[int], target: int) -> Iterator[list[int]]:
    """Runs of indexes, each about an equal share of the total, and near `target`."""
    total = sum(sizes)
    count = max(1, -(-total // target))
    group: list[int] = []
    share = passed = 0
    for index, size in enumerate(sizes):
        # A task belongs to the share in which its middle lies.
        own = min(count - 1, (2 * passed + size) * count // (2 * total or 1))
        if own != share and group:
            yield group
            group = []
        group.append(index)
        share, passed = own, passed + size
    yield group


class Part(NamedTuple):
    """Some tasks of a plan, exported, and the bytes of the files that they cover."""

    text: str
    stored_bytes: int


def parts_of(files: "_core.Handle", part_bytes: int, has_limit: bool) -> list[Part]:
    """At least one, even of a plan with no files."""
    plan = _core.plan_split(files, -(-part_bytes // _PIECES_PER_PART))
    sizes = [_core.plan_task_bytes(plan, task) for task in range(_core.plan_task_count(plan))]
    # A limit counts over all tasks, so they stay together.
    groups = [list(range(len(sizes)))] if has_limit else even_groups(sizes, part_bytes)
    return [
        Part(_core.plan_export(plan, group), sum(sizes[task] for task in group)) for group in groups
    ]


def read_part(text: str, io: FileIO) -> Iterator[Any]:
    """As pyarrow tables, one at a time. There is at least one."""
    # The engine runs a task on every core already.
    with resources(threads=1):
        plan = _core.plan_import(text, io._handle)
        reader = Rows(lambda: _core.plan_read(plan, None)).to_arrow_batch_reader()
    is_empty = True
    for batch in reader:
        is_empty = False
        yield need("pyarrow").Table.from_batches([batch])
    if is_empty:
        yield reader.schema.empty_table()


def write_part(rows: Any, layout: str, io: FileIO, truncate_timestamps: bool) -> str:
    """A task that runs twice writes files of other names, and only one result is committed."""
    with resources(threads=1):
        table = _core.table_import(layout, io._handle)
        options = {"truncate_timestamps": truncate_timestamps}
        return _core.data_files_export(_core.data_files_write(table, _arrow.rows(rows), options))


def add_parts(
    transaction: "_core.Handle",
    results: Iterable[str],
    replaced: BooleanExpression | None,
    options: dict[str, Any],
) -> tuple[int, ...]:
    """Adds what `write_part` gave to the transaction, in place of the rows that match."""
    table = _core.transaction_table(transaction)
    files = [
        file
        for text in results
        for file in _core.data_files_list(_core.data_files_import(text, table))
    ]
    matching = None if replaced is None else replaced._handle
    return _core.transaction_swap_files(transaction, (), matching, (), files, options)

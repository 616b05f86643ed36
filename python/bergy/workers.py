"""Jobs for the workers of a Dask or a Ray cluster. See docs/clusters.md."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar, Unpack

from bergy import _core
from bergy._engines.parts import add_parts
from bergy._engines.storage import for_workers
from bergy._optional import need
from bergy.catalog import Catalog
from bergy.expressions import Filter, as_expression
from bergy.io import FileIO
from bergy.table import CopyReport, Table
from bergy.table.changes import truncates
from bergy.table.compaction import RewriteReport
from bergy.table.maintenance import CompactionOptions
from bergy.table.refs import MAIN_BRANCH
from bergy.typedef import EMPTY_DICT, Identifier, Location, Properties

if TYPE_CHECKING:
    from ray.data import Datasink  # type: ignore[import-not-found,unused-ignore]

__all__ = ["Engine", "compact", "copy", "ray_sink"]

Engine = Literal["dask", "ray"]
T = TypeVar("T")


def _call(job: Callable[[], T]) -> T:
    return job()


def _runner(engine: Engine) -> Callable[[Sequence[Callable[[], T]]], list[T]]:
    """What runs jobs on the engine's current cluster, and gives their results in order."""
    if engine == "dask":
        dask = need("dask")
        delayed = dask.delayed(_call, pure=False)
        return lambda jobs: list(dask.compute(*map(delayed, jobs)))
    if engine == "ray":
        ray = need("ray")
        remote = ray.remote(_call)
        return lambda jobs: list(ray.get([remote.remote(job) for job in jobs]))
    raise ValueError(f"the engine is 'dask' or 'ray', not {engine!r}")


def compact(
    table: Table,
    engine: Engine,
    *,
    storage_options: Properties = EMPTY_DICT,
    **options: Unpack[CompactionOptions],
) -> RewriteReport:
    """As `table.maintenance.compact`, with a task for each group of files, and one commit."""
    run: Callable[[Sequence[Callable[[], str]]], list[str]] = _runner(engine)
    plan = table.refresh().maintenance.plan_compaction(**options)
    io = for_workers(table.io, storage_options)
    return plan.commit(run([replace(task, io=io).rewrite for task in plan.tasks()]))


def _send(task: str, source: FileIO, target: FileIO) -> None:
    _core.copy_task_run(task, source._handle, target._handle)


def copy(
    table: Table,
    catalog: Catalog,
    identifier: str | Identifier,
    engine: Engine,
    *,
    tasks: int = 16,
    location: Location | None = None,
    ref: str | None = None,
    storage_options: Properties = EMPTY_DICT,
    target_storage_options: Properties | None = None,
) -> CopyReport:
    """As `table.copy_to`, with the files shared among at most so many tasks.

    `storage_options` serve both tables' files, unless the copy's have `target_storage_options`.
    """
    if tasks < 1:
        raise ValueError("tasks must be above 0")
    run: Callable[[Sequence[Callable[[], None]]], list[None]] = _runner(engine)
    for_target = storage_options if target_storage_options is None else target_storage_options

    def run_tasks(texts: list[str], handle: "_core.Handle", properties: dict[str, str]) -> None:
        storage = object.__new__(FileIO)
        storage._handle, storage.properties, storage.relocate = handle, properties, {}
        ends = for_workers(table.io, storage_options), for_workers(storage, for_target)
        run([partial(_send, text, *ends) for text in texts])

    folder = None if location is None else os.fspath(location)
    where = catalog._handle, catalog.identifier_to_tuple(identifier), folder, ref
    made, counts = _core.table_copy(table.metadata._handle, *where, False, run_tasks, tasks)
    return CopyReport(None if made is None else Table(made, catalog), *counts)


def ray_sink(
    table: Table,
    *,
    overwrite_filter: Filter | None = None,
    snapshot_properties: Properties = EMPTY_DICT,
    branch: str = MAIN_BRANCH,
    truncate_timestamps: bool = False,
    once: str | None = None,
    if_unchanged_since: int | str | None = None,
    storage_options: Properties = EMPTY_DICT,
) -> "Datasink[list[str]]":
    """For `Dataset.write_datasink`: Ray's workers write the files, and this process commits once.

    It appends, or with `overwrite_filter` replaces the rows that match, as `table.overwrite` does.
    """
    from bergy._engines.ray import IcebergSink

    replaced = None if overwrite_filter is None else as_expression(overwrite_filter)
    if replaced is not None:
        _core.table_check_filter(table.metadata._handle, replaced._handle, False)

    def commit(results: list[str]) -> None:
        # The files are new, so the table cannot have them already.
        table._write(
            add_parts,
            lambda: [results, replaced],
            snapshot_properties,
            branch,
            truncate_timestamps,
            once=once,
            if_unchanged_since=if_unchanged_since,
            no_duplicate_check=True,
        )

    layout, io = _core.table_export(table.metadata._handle), for_workers(table.io, storage_options)
    return IcebergSink(layout, io, truncates(truncate_timestamps), commit)

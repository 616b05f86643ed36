"""A MERGE of inserts, partial updates and deletes into TPC-H's `lineitem`.

Each tool writes the table itself, in six appends. Every run starts from that version again.
"""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from answers import describe_rows
from data.tables import NAME, connection, create_table, library
from data.tpch import tpch_lineitem
from frame import COMMAND, Bench, Case, Faster, Under, Workload, empty
from measure import run_program

KEY = ["l_orderkey", "l_linenumber"]
UPDATED = ["l_quantity", "l_linestatus"]
NEW_KEYS = 10**10
MODES = {
    "copy-on-write": {},
    "vectors": {"format-version": "3", "write.merge.mode": "merge-on-read"},
}
SMALL_BUDGET_MIB = 96


def parts(bench: Bench) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    for path in tpch_lineitem(bench):
        rows = pq.read_table(path)
        # Not every peer takes strings as views.
        plain = [f.with_type(pa.string()) if f.type == pa.string_view() else f for f in rows.schema]
        yield rows.cast(pa.schema(plain))


def changes_file(bench: Bench) -> Path:
    """1% of the rows, from all over the table. A third each is to insert, update and delete."""

    def build(folder: Path) -> None:
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc
        import pyarrow.parquet as pq

        random = np.random.default_rng(1)
        table = pa.concat_tables(parts(bench))
        rows = table.take(random.choice(len(table), len(table) // 100, replace=False))
        ops = np.resize(np.array(["I", "U", "D"]), len(rows))
        values = {
            "l_orderkey": pc.add(rows["l_orderkey"], pa.array((ops == "I") * NEW_KEYS)),
            "l_quantity": rows["l_quantity"].take(random.permutation(len(rows))),
            "l_linestatus": pa.array(["X"] * len(rows)),
        }
        for name, column in values.items():
            index = rows.schema.get_field_index(name)
            rows = rows.set_column(index, rows.field(index), column)
        pq.write_table(rows.append_column("op", pa.array(ops)), folder / "changes.parquet")

    return bench.dataset("tpch_changes", build) / "changes.parquet"


def changes(bench: Bench) -> Any:
    import pyarrow.parquet as pq

    return pq.read_table(changes_file(bench))


def with_clauses(merger: Any) -> Any:
    """bergy and delta-rs have the same names."""
    return (
        merger.when_matched_delete("s.op = 'D'")
        .when_matched_update({name: f"s.{name}" for name in UPDATED})
        .when_not_matched_insert_all(except_cols=["op"])
        .execute()
    )


def iceberg_table(mode: str, bench: Bench) -> Path:
    def build(folder: Path) -> None:
        table = None
        for rows in parts(bench):
            table = table or create_table(folder, rows.schema, by="bergy", properties=MODES[mode])
            table.append(rows)

    return bench.dataset(f"tpch_iceberg_{mode}", build)


def restorer(original: Path, bench: Bench) -> Callable[[], Path]:
    """Gives a function that makes the scratch folder a copy of the dataset."""
    return lambda: shutil.copytree(original, empty(bench.scratch), dirs_exist_ok=True)


def fresh_iceberg(mode: str, bench: Bench) -> Any:
    """Iceberg's paths are absolute, so the table is copied by bergy."""
    load = library("bergy", "catalog").load_catalog
    original = load("default", **connection(iceberg_table(mode, bench))).load_table(NAME)
    target = load("default", **connection(empty(bench.scratch)))
    target.create_namespace("bench")
    original.copy_to(target, NAME)
    return target.load_table(NAME)


def bergy(mode: str, bench: Bench) -> Case:
    rows = changes(bench)
    tables = [None]

    def reset() -> None:
        tables[0] = None
        tables[0] = fresh_iceberg(mode, bench)

    def describe(_: object) -> dict[str, Any]:
        return describe_rows(tables[0].scan().to_arrow_batch_reader())

    return Case(lambda: with_clauses(tables[0].merge(rows, KEY)), describe, reset, runs=3)


def delta_table(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        from deltalake import write_deltalake

        for rows in parts(bench):
            write_deltalake(folder, rows, mode="append")

    return bench.dataset("tpch_delta", build)


def delta(bench: Bench) -> Case:
    from deltalake import DeltaTable

    rows = changes(bench)
    on = " and ".join(f"t.{name} = s.{name}" for name in KEY)

    def run() -> Any:
        table = DeltaTable(bench.scratch)
        with_clauses(table.merge(rows, on, source_alias="s", target_alias="t"))
        return table

    def describe(table: Any) -> dict[str, Any]:
        return describe_rows(table.to_pyarrow_table())

    return Case(run, describe, restorer(delta_table(bench), bench), runs=3)


def lance_table(bench: Bench) -> Path:
    def build(folder: Path) -> None:
        import lance

        for index, rows in enumerate(parts(bench)):
            lance.write_dataset(rows, folder, mode="append" if index else "create")

    return bench.dataset("tpch_lance", build)


def lance_merges(write_mode: str, bench: Bench) -> Case:
    """One of Lance's merges cannot both update and delete, so it makes three commits.

    It is told which rows are new, and appends those without a look at the table.
    """
    import lance
    import pyarrow.compute as pc

    rows = changes(bench)
    new, updated, deleted = (rows.filter(pc.field("op") == op).drop_columns("op") for op in "IUD")

    def run() -> Any:
        table = lance.dataset(bench.scratch)
        table.merge_insert(KEY).when_matched_delete().execute(deleted.select(KEY))
        update = table.merge_insert(KEY).when_matched_update_all().write_mode(write_mode)
        update.execute(updated.select(KEY + UPDATED))
        table.insert(new)
        return table

    def describe(table: Any) -> dict[str, Any]:
        return describe_rows(table.to_table())

    return Case(run, describe, restorer(lance_table(bench), bench), runs=3)


def large_input(mode: str, bench: Bench) -> Case:
    """The command merges all of `lineitem` into itself. As Arrow that is ten times the budget."""
    argv = [COMMAND, "--local", str(bench.scratch), f"--memory={SMALL_BUDGET_MIB}MiB"]
    argv += ["merge", NAME, *map(str, tpch_lineitem(bench)), "--on", ",".join(KEY)]
    argv += ["--when", "matched then update set *", "--when", "not matched then insert *"]
    tables = [None]

    def reset() -> None:
        tables[0] = None
        tables[0] = fresh_iceberg(mode, bench)

    def describe(done: tuple[str, float]) -> dict[str, Any]:
        rows = tables[0].refresh().scan().to_arrow_batch_reader()
        return describe_rows(rows) | {"peak_mib": done[1]}

    return Case(lambda: run_program(argv), describe, reset, runs=1)


def prepare(*builders: Callable[[Bench], object]) -> Callable[[Bench], object]:
    return lambda bench: [build(bench) for build in builders]


COPYING, VECTORS = (partial(iceberg_table, mode) for mode in MODES)

WORKLOADS = [
    Workload(
        "merge",
        "MERGE of 1% of the rows, copy-on-write",
        prepare(changes_file, COPYING, delta_table),
        {"bergy": partial(bergy, "copy-on-write"), "delta": delta},
        [Faster(5, "delta"), Faster(3, "delta", figure="peak_mib")],
    ),
    Workload(
        "merge_vectors",
        "The same with deletion vectors",
        prepare(changes_file, VECTORS, lance_table),
        {
            "bergy": partial(bergy, "vectors"),
            "lance_rows": partial(lance_merges, "rewrite_rows"),
            "lance_columns": partial(lance_merges, "rewrite_columns"),
        },
        [Faster(4)],
    ),
    Workload(
        "merge_large",
        f"MERGE of six million rows within {SMALL_BUDGET_MIB} MiB",
        prepare(COPYING, VECTORS),
        {
            "bergy": partial(large_input, "copy-on-write"),
            "bergy_vectors": partial(large_input, "vectors"),
        },
        [Under(SMALL_BUDGET_MIB), Under(SMALL_BUDGET_MIB, case="bergy_vectors")],
    ),
]

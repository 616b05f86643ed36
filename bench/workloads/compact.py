"""Compacting many small files into one."""

import json
from pathlib import Path
from typing import Any

import served
from data.shapes import with_field_ids
from data.tables import NAME, connection, create_table, library
from frame import COMMAND, Bench, Case, Faster, Workload
from measure import peak_mib, run_program

from workloads.write import ZSTD_1

FILES = 2_000
ROWS_PER_FILE = 1_000


def small_files(bench: Bench) -> Path:
    """Parquet files with field ids, in no table."""

    def build(folder: Path) -> None:
        import pyarrow.parquet as pq
        from data.lineitem_rows import lineitem_rows

        rows = lineitem_rows(bench.scaled(FILES) * ROWS_PER_FILE)
        rows = rows.cast(with_field_ids(rows.schema))
        for start in range(0, len(rows), ROWS_PER_FILE):
            pq.write_table(
                rows.slice(start, ROWS_PER_FILE),
                folder / f"{start:09}.parquet",
                compression="zstd",
                store_decimal_as_integer=True,
            )

    return bench.dataset("small_files", build)


def make_table(bench: Bench) -> None:
    """In a folder that stays, since Spark keeps its catalog's database open."""
    from data.lineitem_rows import LINEITEM_SCHEMA

    if (bench.scratch / "iceberg_catalog.db").exists():
        catalog = library("bergy", "catalog").load_catalog("default", **connection(bench.scratch))
        catalog.purge_table(NAME)
        table = catalog.create_table(NAME, schema=LINEITEM_SCHEMA, properties=ZSTD_1)
    else:
        table = create_table(bench.scratch, LINEITEM_SCHEMA, "bergy", properties=ZSTD_1)
    table.add_files([str(small_files(bench))])


def outcome(bench: Bench, peak: float) -> dict[str, Any]:
    """PyIceberg reads what each has left."""
    import pyarrow.compute as pc

    catalog = library("pyiceberg", "catalog").load_catalog("default", **connection(bench.scratch))
    scan = catalog.load_table(NAME).scan(selected_fields=("l_orderkey", "l_quantity"))
    rows = scan.to_arrow()
    sizes = [task.file.file_size_in_bytes for task in scan.plan_files()]
    answer = [len(sizes), len(rows), *(str(pc.sum(column)) for column in rows.columns)]
    return {"answer": json.dumps(answer), "output_bytes": sum(sizes), "peak_mib": peak}


def in_a_program(bench: Bench, argv: list[str | Path], given: str = "") -> Case:
    return Case(
        lambda: run_program(argv, given),
        lambda done: outcome(bench, done[1]),
        lambda: make_table(bench),
    )


def bergy(bench: Bench) -> Case:
    return in_a_program(bench, [COMMAND, "--local", bench.scratch, "compact", "run", NAME])


def iceberg_go(bench: Bench) -> Case:
    database = str(bench.scratch / "iceberg_catalog.db")
    requests = ({"action": "connect", "path": database}, {"action": "compact"})
    return in_a_program(bench, served.command("iceberg_go"), "\n".join(map(json.dumps, requests)))


def spark(bench: Bench) -> Case:
    """The session is started, and has compacted once, before the first timed run."""
    peer = library("peers", "spark")
    make_table(bench)
    session = peer.start_session(bench.scratch, for_tiny_tables=False)
    uri = f"jdbc:sqlite:{bench.scratch}/iceberg_catalog.db"
    properties = {"type": "jdbc", "uri": uri, "warehouse": str(bench.scratch / "warehouse")}
    catalog = peer.Spark(session, "default", properties)
    jvm = session._jvm.ProcessHandle.current().pid()
    return Case(
        lambda: catalog.run(f"CALL system.rewrite_data_files('{NAME}')").collect(),
        lambda _: outcome(bench, peak_mib(jvm)),
        lambda: make_table(bench),
        runs=3,
    )


WORKLOADS = [
    Workload(
        "compact",
        "Compact 2,000 small files",
        small_files,
        {"bergy": bergy, "spark": spark, "iceberg_go": iceberg_go},
        [Faster(5, "spark"), Faster(2, "iceberg_go"), Faster(10, "spark", figure="peak_mib")],
    )
]

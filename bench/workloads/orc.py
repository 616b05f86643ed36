"""Reading a table of ORC files: TPC-H's own `lineitem`, as pyarrow writes it."""

from functools import partial
from pathlib import Path

from answers import describe_rows
from data.tables import create_table
from data.tpch import tpch_lineitem
from frame import Bench, Case, Faster, Workload

from workloads.read import Query, iceberg


def orc_lineitem(bench: Bench) -> Path:
    """In zlib, which is Hive's and Iceberg's default, and with dictionaries, as Java makes them."""

    def build(folder: Path) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq
        from pyarrow import orc

        sources = tpch_lineitem(bench)
        table = create_table(folder, pq.read_schema(sources[0]), by="bergy")
        plain = pa.schema(field.remove_metadata() for field in table.schema().as_arrow())
        paths = [folder / source.with_suffix(".orc").name for source in sources]
        for source, path in zip(sources, paths, strict=True):
            rows = pq.read_table(source).cast(plain)
            orc.write_table(rows, path, compression="zlib", dictionary_key_size_threshold=0.8)
        table.add_files(list(map(str, paths)))

    return bench.dataset("orc_lineitem", build)


def pyarrow_orc(bench: Bench) -> Case:
    """As a dataset, which reads its files on all cores."""
    import pyarrow.dataset as ds

    files = sorted(map(str, orc_lineitem(bench).glob("*.orc")))
    return Case(lambda: ds.dataset(files, format="orc").to_table(), describe_rows)


WORKLOADS = [
    Workload(
        "scan_orc",
        "Full scan of ORC files",
        orc_lineitem,
        {"bergy": partial(iceberg, "bergy", Query(orc_lineitem)), "pyarrow_orc": pyarrow_orc},
        [Faster(1.5)],
    )
]

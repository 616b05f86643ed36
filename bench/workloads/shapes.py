"""Scanning and appending tables of other shapes than lineitem."""

from data import shapes
from frame import Faster, Workload

from workloads.read import Query, like_with_like, readers
from workloads.write import Load, writers

SHAPES = {
    "nested": ("lists and structs with many nulls", Load(shapes.nested)),
    "wide": ("500 columns", Load(shapes.wide)),
    "strings": ("long, unique strings", Load(shapes.long_strings)),
    "snappy": ("snappy files, as Spark writes", Load(shapes.spark_snappy)),
    "tiny": ("5,000 tiny files", Load(shapes.tiny_files, "l_shipdate")),
}

WORKLOADS = [
    Workload(
        f"scan_{name}",
        f"Scan of {title}",
        load.dataset,
        readers(Query(load.dataset)),
        like_with_like(1),
    )
    for name, (title, load) in SHAPES.items()
] + [
    Workload(f"append_{name}", f"Append of {title}", load.dataset, writers(load), [Faster(1)])
    for name, (title, load) in SHAPES.items()
]

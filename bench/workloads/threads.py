"""What a second thread gains."""

import os
from collections.abc import Callable
from functools import partial

from data.tables import lineitem
from frame import Bench, Case, Faster, Workload

from workloads import read, write


def on_cores(count: int, case: Callable[[Bench], Case], bench: Bench) -> Case:
    """bergy takes a thread for each core that it may use. Fewer cores leave it no hidden help."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])
    return case(bench)


def workload(name: str, case: Callable[[Bench], Case], floor: Callable[[Bench], Case]) -> Workload:
    """The floor shows how much the machine's second core can give."""
    cases = {
        "bergy": partial(on_cores, 2, case),
        "bergy_one": partial(on_cores, 1, case),
        "floor": partial(on_cores, 2, floor),
        "floor_one": partial(on_cores, 1, floor),
    }
    title = f"Two threads against one: {name}"
    return Workload(f"threads_{name}", title, lineitem, cases, [Faster(1.8, "bergy_one")])


WORKLOADS = [
    workload("scan", partial(read.iceberg, "bergy", read.SCAN), partial(read.floor, read.SCAN)),
    workload("append", partial(write.iceberg, "bergy", write.Load(lineitem)), write.floor),
]

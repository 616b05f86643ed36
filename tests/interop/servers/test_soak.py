"""Several programs write to one table all the time, while `bergy maintain` loops.

`make soak` sets BERGY_SOAK_COMMITS, and then also checks that the table's costs stay level.
"""

import multiprocessing
import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import mean, median

import pytest
from peers.spark import Spark

from bergy.catalog import load_catalog
from servers.kit import soak
from servers.kit.stores import BUCKET

IS_LONG = "BERGY_SOAK_COMMITS" in os.environ
COMMITS = int(os.environ.get("BERGY_SOAK_COMMITS", 200))
MAX_SECONDS = 120 + COMMITS * 0.15
MAX_GROWTH = 1.5
PROGRAMS = [soak.appender, soak.appender, soak.upserter, soak.upserter, soak.merger]
SPARK = len(PROGRAMS)
PROPERTIES = {
    **{f"write.{kind}.mode": "merge-on-read" for kind in ("delete", "update", "merge")},
    "history.expire.max-snapshot-age-ms": "1",
    "history.expire.min-snapshots-to-keep": "150" if IS_LONG else "100",
    "bergy.maintain.orphans.min-age-ms": "60000",
    "bergy.maintain.orphans.interval-ms": "20000",
}
# On a table this busy Java needs many quick tries.
FOR_SPARK = {
    "commit.retry.num-retries": "500",
    "commit.retry.min-wait-ms": "10",
    "commit.retry.max-wait-ms": "100",
}


class Lake:
    def __init__(self, folder, s3, name):
        self.folder, self.s3, self.name = folder, s3, name
        warehouse = f"s3://{BUCKET}/{name}" if s3 else f"file://{folder}/warehouse"
        self.settings = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": warehouse}
        self.settings |= s3.properties if s3 else {}
        self.catalog = load_catalog(name, **self.settings)

    def create(self, version, properties):
        self.catalog.create_namespace("db")
        properties = {**PROPERTIES, **properties, "format-version": str(version)}
        table = self.catalog.create_table(
            soak.NAME, soak.SCHEMA, partition_spec="zone", properties=properties
        )
        for number in range(SPARK + 1):
            zone = "spark" if number == SPARK else "shared"
            table.append(soak.rows_of(soak.first_rows(number), zone))

    def spark(self, session):
        uri = f"jdbc:sqlite:{self.folder}/catalog.db?busy_timeout=60000"
        settings = {**self.settings, "type": "jdbc", "uri": uri}
        if self.s3:
            settings["io-impl"] = "org.apache.iceberg.aws.s3.S3FileIO"
            settings |= {"s3.path-style-access": "true", "client.region": "us-east-1"}
        return Spark(session, self.name, settings)

    def command(self):
        flags = [f"--set={key}={value}" for key, value in self.settings.items()]
        return [os.environ["BERGY_COMMAND"], "--catalog", self.name, *flags]

    def scan(self):
        return self.catalog.load_table(soak.NAME).scan().to_arrow()

    def file_sizes(self):
        if self.s3:
            pages = self.s3.client.get_paginator("list_objects_v2")
            found = pages.paginate(Bucket=BUCKET, Prefix=f"{self.name}/").search("Contents[].Size")
            return list(found)
        folders = (root for root, _, _ in os.walk(self.folder / "warehouse"))
        files = (entry for root in folders for entry in os.scandir(root) if entry.is_file())
        return [size for entry in files if (size := size_of(entry)) is not None]


def size_of(entry):
    try:
        return entry.stat().st_size
    except FileNotFoundError:
        return None


def watch(lake, run):
    """Samples the table's costs until the writers have made enough commits."""
    samples, deadline = [], time.monotonic() + MAX_SECONDS
    while not run.stop.wait(3 if IS_LONG else 1) and run.commits.value < COMMITS:
        assert time.monotonic() < deadline, f"only {run.commits.value} commits in the time allowed"
        began = time.perf_counter()
        rows = lake.scan().num_rows
        sample = {"scan seconds": time.perf_counter() - began, "rows": rows}
        sizes = lake.file_sizes()
        samples.append((run.commits.value, {**sample, "files": len(sizes), "bytes": sum(sizes)}))
    return samples


def costs(tenth, samples, commits):
    def within(pairs):
        return [value for at, value in pairs if tenth - 1 <= at * 10 / COMMITS < tenth]

    taken = within(samples)
    return {
        "commit seconds": median(within(commits)),
        "scan seconds": median(sample["scan seconds"] for sample in taken),
        **{name: mean(sample[name] for sample in taken) for name in ("files", "bytes", "rows")},
    }


def assert_level(samples, commits):
    by_tenth = {tenth: costs(tenth, samples, commits) for tenth in range(1, 11)}
    ratios = {name: by_tenth[10][name] / early for name, early in by_tenth[2].items()}
    for name, ratio in ratios.items():
        tenths = " ".join(f"{figures[name]:.3g}" for figures in by_tenth.values())
        print(f"{name}, by tenth: {tenths}; the last over the second: {ratio:.2f}")
    assert 0.95 < ratios["rows"] < 1.05
    assert max(ratios.values()) <= MAX_GROWTH, ratios


def play(lake, spark, counts):
    """Runs all the programs. Gives the samples, and each writer's outcome."""
    context = multiprocessing.get_context("spawn")
    commits, spark_began = context.Value("i", 0), context.Value("i", -1)
    run = soak.Run(lake.name, lake.settings, commits, context.Event(), spark_began)
    results = context.Queue()
    writers = [
        context.Process(target=soak.write, args=(run, program, number, results), daemon=True)
        for number, program in enumerate(PROGRAMS)
    ]
    of_spark, chance = soak.Outcome(soak.first_rows(SPARK)), random.Random(SPARK)
    spark_steps = soak.spark_writer(run, spark, of_spark.model, chance, counts)
    if spark is not None:
        next(spark_steps)  # Its first statement takes as long as a short run.
    for writer in writers:
        writer.start()
    with ThreadPoolExecutor() as threads:
        if spark is not None:
            threads.submit(run.repeat, spark_steps, of_spark, chance, 1.5)
        upkeep = threads.submit(soak.maintain, run, lake.command(), counts)
        try:
            samples = watch(lake, run)
        finally:
            run.stop.set()
        outcomes = [results.get(timeout=120) for _ in writers]
        upkeep.result()
    return samples, [*outcomes, of_spark]


@pytest.mark.parametrize(
    "store, version, company", [("disk", 3, "spark"), ("minio", 2, "spark"), ("disk", 2, "alone")]
)
def test_a_busy_table_stays_right_and_level(
    store, version, company, request, spark_session, ns, tmp_path
):
    """Without Spark, the table keeps the default settings for retries."""
    lake = Lake(tmp_path, request.getfixturevalue("s3") if store == "minio" else None, ns)
    lake.create(version, FOR_SPARK if company == "spark" else {})
    spark, counts = lake.spark(spark_session), Counter()
    samples, outcomes = play(lake, spark if company == "spark" else None, counts)
    print(*(f"{name}: {number}" for name, number in sorted(counts.items())), sep="\n")

    for outcome in outcomes:
        assert outcome.error is None, outcome.error
    model = sorted(row for outcome in outcomes for row in outcome.model.items())
    for rows in lake.scan(), spark.run(f"SELECT id, qty FROM {soak.NAME}").toArrow():
        assert sorted(zip(rows["id"].to_pylist(), rows["qty"].to_pylist(), strict=True)) == model
    assert counts["compaction done"] > 0 and counts["expiry done"] > 0
    assert lake.catalog.load_table(soak.NAME).maintenance.verify().faults == []
    if IS_LONG:
        assert_level(samples, [commit for outcome in outcomes[:-1] for commit in outcome.commits])

"""Our statistics are Spark's, and the Java library reads and builds on them."""

import pyarrow.parquet as pq
import pytest
from model import orders
from tables.case import MERGE, arrow, versions

COLUMNS = {
    "i int": "id % 100",
    "l long": "id",
    "f float": "id % 7 / 3",
    "d double": "id % 9 / 7",
    "m decimal(20, 2)": "(id % 500 - 250) * 1.27",
    "b boolean": "id % 2 = 0",
    "s string": "repeat('é', id % 40)",
    "y binary": "cast(repeat('x', id % 40) AS binary)",
    "day date": "date_add(DATE'1969-12-01', cast(id % 60 AS int))",
    "at timestamp": "timestamp_micros(id % 1000)",
    "never string": "NULL",
    "one int": "1",
}


def insert(t, start, stop):
    values = ", ".join(f"CAST({value} AS {c.split(' ', 1)[1]})" for c, value in COLUMNS.items())
    t.spark.run(f"INSERT INTO {t} SELECT {values} FROM range({start}, {stop})")


def sketches(t):
    """For each column: its `ndv`, and the sketch as the Java libraries read it."""
    jvm, table = t.spark.session._jvm, t.spark.java_table(t)
    shaded = jvm.org.apache.iceberg.shaded.org.apache.datasketches
    [file] = [file for file in table.statisticsFiles() if file.snapshotId() == t.head()]
    builder = t.spark.iceberg.puffin.Puffin.read(table.io().newInputFile(file.path()))
    builder.withFileSize(file.fileSizeInBytes()).withFooterSize(file.fileFooterSizeInBytes())
    reader, found = builder.build(), {}
    blobs = reader.readAll(reader.fileMetadata().blobs()).iterator()
    while blobs.hasNext():
        pair = blobs.next()
        stored = t.spark.iceberg.util.ByteBuffers.toByteArray(pair.second())
        sketch = shaded.theta.CompactSketch.wrap(shaded.memory.Memory.wrap(stored))
        ndv = int(pair.first().properties()["ndv"])
        assert ndv == int(sketch.getEstimate())
        hashes = stored[len(stored) - 8 * sketch.getRetainedEntries() :]
        found[table.schema().findColumnName(pair.first().inputFields()[0])] = (ndv, hashes)
    return found


def assert_agree(ours, theirs):
    """Both keep the lowest hashes in order, but past 4,096 not the same number of them."""
    assert ours.keys() == theirs.keys()
    (our_ndv, our_hashes), (their_ndv, their_hashes) = ours.pop("l"), theirs["l"]
    assert our_ndv == pytest.approx(their_ndv, rel=0.02)
    assert our_hashes[: 8 * 3500] == their_hashes[: 8 * 3500]
    assert ours.items() <= theirs.items()


@versions(2)
def test_sketches_are_sparks(t):
    t.create_in_spark(columns=", ".join(COLUMNS))
    insert(t, 0, 10_000)
    t.load().compute_statistics()
    ours = sketches(t)
    t.spark.run(f"CALL system.compute_table_stats('{t}')")
    assert_agree(ours, sketches(t))

    insert(t, 5_000, 15_000)
    report = t.load().compute_statistics()
    assert (report.columns_merged, report.rows_read) == (len(COLUMNS), 10_000)
    merged = sketches(t)
    t.spark.session.conf.set("spark.sql.cbo.enabled", "true")
    try:
        plan = t.spark.run(f"SELECT i FROM {t}")._jdf.queryExecution().optimizedPlan()
        assert plan.stats().attributeStats().values().head().distinctCount().get() == 100
    finally:
        t.spark.session.conf.unset("spark.sql.cbo.enabled")
    t.spark.run(f"CALL system.compute_table_stats('{t}')")
    assert_agree(merged, sketches(t))


def totals(t):
    [file] = [file for file in t.metadata().partition_statistics if file.snapshot_id == t.head()]
    return pq.read_table(file.statistics_path.removeprefix("file:"))


def sparks_totals(t, from_scratch):
    update = t.spark.java_table(t).updatePartitionStatistics()
    for file in t.metadata().partition_statistics:
        if from_scratch or file.snapshot_id == t.head():
            update.removePartitionStatistics(file.snapshot_id)
    update.commit()
    t.spark.run(f"CALL system.compute_partition_stats('{t}')")
    return totals(t)


@versions(2, 3)
def test_partition_totals_are_sparks(t):
    t.start(MERGE)
    t.delete(0, 3)
    table = t.load()
    table.row_delta(deletes=arrow(orders([4])), join_cols=["id"])
    table.update_spec().add_field("id", "bucket[2]").commit()
    t.append(orders(range(20, 30)))
    table.compute_statistics(partitions=True)
    t.append(orders(range(30, 33)))
    table.compute_statistics(partitions=True)
    ours = totals(t)
    # The first builds on our earlier file, and so shows that Java reads it.
    for from_scratch in (False, True):
        theirs = sparks_totals(t, from_scratch)
        assert ours.schema == theirs.schema
        assert ours["partition"].to_pylist() == theirs["partition"].to_pylist()
        assert sorted(ours.to_pylist(), key=repr) == sorted(theirs.to_pylist(), key=repr)

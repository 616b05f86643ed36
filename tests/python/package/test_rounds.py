"""`table.maintenance.run` and `catalog.maintain`: what is due, and what it costs over time."""

import math
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pyarrow as pa
import pytest
from lakes import hadoop_in
from sharing import data_of, home

import bergy
from bergy.catalog import load_catalog

ON_READ = {f"write.{kind}.mode": "merge-on-read" for kind in ("delete", "merge", "update")}
NO_HISTORY = {"history.expire.max-snapshot-age-ms": "0"}
DAY = 86400


@pytest.fixture
def in_memory():
    """A catalog for the tests of many commits, which would wait for the disk."""
    made = load_catalog("m", type="memory")
    made.create_namespace("db")
    return made


def data_files(table):
    return {task.file.file_path: task.file.file_size_in_bytes for task in table.scan().plan_files()}


def rows(ids, value=0):
    ids = pa.array(ids, pa.int64())
    return pa.table({"id": ids, "value": pa.array([value] * len(ids), pa.int64())})


def contents(table):
    found = table.refresh().scan().to_arrow()
    return sorted(zip(found["id"].to_pylist(), found["value"].to_pylist(), strict=True))


def create(catalog, properties=None, name="db.t", appends=0, **options):
    table = catalog.create_table(
        name, "id long, value long", properties=properties or {}, **options
    )
    for i in range(appends):
        table.append(rows([i]))
    return table


def change(table, properties):
    table.refresh().transaction().set_properties(properties).commit_transaction()


def run(table):
    """A snapshot of this very millisecond is too young even for a retention of zero."""
    time.sleep(0.002)
    return table.maintenance.run()


def done(report):
    return [name for name, job in report.jobs.items() if job.outcome == "done"]


def check_settled(table):
    before = table.metadata_location
    assert table.maintenance.run().summary == "nothing is due"
    assert table.metadata_location == before and table.maintenance.advice() == []


def rows_rewritten(table):
    summaries = [snapshot.summary for snapshot in table.snapshots()]
    return sum(int(each.get("added-records") or 0) for each in summaries if is_rewrite(each))


def is_rewrite(summary):
    return summary.operation.value == "replace"


def plant_orphan(table, age_seconds):
    path = home(table) / "data" / f"00000-0-{uuid4()}.parquet"
    path.write_bytes(data_of(table)[0].read_bytes())
    set_age(path, age_seconds)
    return path


def set_age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


SORTED = {"bergy.maintain.sort-by": "id"}
FULL_FILES = {"write.target-file-size-bytes": "16000"}


@pytest.mark.parametrize(
    ("properties", "batch_rows"),
    [
        ({}, 10),
        ({"format-version": "1", **SORTED}, 10),
        ({"format-version": "3", **SORTED}, 10),
        (FULL_FILES, 400),
        ({**SORTED, **FULL_FILES}, 400),
        ({**SORTED, **FULL_FILES, "write.metadata.metrics.default": "none"}, 400),
    ],
)
def test_a_row_is_rewritten_only_a_few_times(in_memory, properties, batch_rows):
    table, rounds, chance = create(in_memory, properties), 64, random.Random(1)
    expected = []
    for _ in range(rounds):
        batch = [chance.getrandbits(62) for _ in range(batch_rows)]
        table.append(rows(batch))
        expected += [(each, 0) for each in batch]
        table.maintenance.run()
        check_settled(table)
    # Joining all the files at every fourth round would write each row 8 times.
    assert 0 < rows_rewritten(table) <= len(expected) * math.log2(rounds) * 0.75
    small = [size for size in data_files(table).values() if size < 5000]
    assert len(small) <= math.log2(rounds) + 4 and len(data_files(table)) < rounds / 2
    assert contents(table) == sorted(expected)


@pytest.mark.parametrize("version", ["2", "3"])
@pytest.mark.parametrize("by_key", [False, True])
def test_a_large_file_stays_while_few_of_its_rows_are_deleted(in_memory, version, by_key):
    table = create(in_memory, {"format-version": version, **ON_READ})
    table.append(rows(range(200)))
    [large] = data_files(table)
    # Many keys, which all hit the same few rows.
    for turn in range(12):
        batch = rows([turn % 3, *range(1000, 1010)], turn)
        if by_key:
            table.row_delta(batch, batch.select(["id"]), ["id"])
        else:
            table.upsert(batch, ["id"])
    before = contents(table)
    table.maintenance.run()
    check_settled(table)
    assert large in data_files(table) and len(data_files(table)) <= 4
    assert all(len(task.delete_files) <= 1 for task in table.scan().plan_files())
    assert table.current_snapshot().summary["total-equality-deletes"] == "0"
    assert contents(table) == before

    gone = rows(range(3, 80)).select(["id"])
    table.row_delta(None, gone, ["id"]) if by_key else table.delete("id >= 3 AND id < 80")
    assert "compaction" in done(table.maintenance.run())
    check_settled(table)
    assert large not in data_files(table)
    assert contents(table) == [row for row in before if not 3 <= row[0] < 80]


@pytest.mark.parametrize("seed", range(6))
def test_random_writes_settle_in_one_round(in_memory, seed):
    chance, model = random.Random(seed), {}
    properties = {
        "format-version": str(2 + seed % 2),
        "write.delete.granularity": chance.choice(["file", "partition"]),
        **(ON_READ if seed % 3 else {}),
        **(SORTED if seed > 3 else {}),
    }
    table = create(in_memory, properties, partition_spec="bucket(2, id)")
    for turn in range(1, 41):
        ids = chance.sample(range(300), chance.choice([1, 5, 60]))
        batch, kind = rows(ids, turn), chance.randrange(3)
        if kind == 0:
            table.upsert(batch, ["id"])
        elif kind == 1:
            table.row_delta(batch, batch.select(["id"]), ["id"])
        else:
            table.delete(f"id IN ({', '.join(map(str, ids))})")
        model = {key: value for key, value in model.items() if key not in ids}
        model |= dict.fromkeys(ids if kind < 2 else [], turn)
        if chance.random() < 0.2:
            table.maintenance.run()
            check_settled(table)
    assert contents(table) == sorted(model.items())


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize("order", [{}, SORTED])
@pytest.mark.parametrize("target", [500, 40_000])
def test_files_that_miss_their_target_size_are_not_rewritten_for_ever(
    in_memory, version, order, target
):
    """No file can be as small as the one target, and these rows compress far below the other."""
    sizes = {"write.target-file-size-bytes": str(target), "format-version": version}
    table = create(in_memory, {**sizes, **order})
    for _ in range(8):
        table.append(rows([i % 7 for i in range(target // 4)]))
        table.maintenance.run()
        check_settled(table)
    assert rows_rewritten(table) <= table.scan().count() * 4


def test_files_are_joined_again_when_the_target_grows(in_memory):
    table = create(in_memory, FULL_FILES)
    table.append(rows(range(20_000)))
    table.maintenance.compact(rewrite_all=True)
    assert len(data_files(table)) >= 5
    change(table, {"write.target-file-size-bytes": str(512 << 20)})
    table.maintenance.run()
    assert len(data_files(table)) == 1


def test_old_partitions_stay_as_they_are(catalog):
    table = create(catalog, appends=6, partition_spec="id")
    with table.update_spec() as update:
        update.remove_field("id")
    check_settled(table)


@pytest.mark.parametrize("strategy", ["sort", "zorder"])
def test_the_properties_choose_the_order_of_rows(catalog, strategy):
    order = {"bergy.maintain.strategy": strategy, "bergy.maintain.sort-by": "id desc"}
    table = create(catalog, order)
    table.append(rows([1, 9]))
    table.append(rows([2, 8]))
    [advice] = table.maintenance.advice()
    assert (
        advice.command
        == f"bergy compact run db.t --strategy {strategy} --sort-by 'id desc' --tiered"
    )
    assert done(table.maintenance.run()) == ["compaction"]
    assert table.scan().to_arrow()["id"].to_pylist() == [9, 8, 2, 1]


JOBS = ["compaction", "deletes", "manifests", "expiry", "orphans"]


def neglected(catalog):
    """A table in which every job is due."""
    table = create(catalog, {**NO_HISTORY, **ON_READ}, partition_spec="value")
    with table.transaction() as steps:
        for i in range(27):
            steps.append(rows(range(i * 10, i * 10 + 10), min(i, 22)))
        steps.delete("id = 0")
        steps.delete("id = 1")
    plant_orphan(table, 4 * DAY)
    return table


@pytest.mark.parametrize("turned_off", [None, *JOBS])
def test_each_job_runs_unless_it_is_turned_off(catalog, turned_off):
    table = neglected(catalog)
    change(table, {f"bergy.maintain.{turned_off}.enabled": "false"} if turned_off else {"a": "b"})
    files, before = set(home(table).rglob("*")), contents(table)
    expected = [job for job in JOBS if job != turned_off]
    assert done(table.maintenance.run(dry_run=True)) == expected
    assert set(home(table).rglob("*")) == files
    assert done(run(table)) == expected
    assert contents(table) == before and table.maintenance.verify(deep=True).faults == []


def test_a_failed_job_does_not_stop_the_others(catalog):
    table = neglected(catalog)
    change(table, {"bergy.maintain.sort-by": "nothing"})
    [report] = catalog.maintain("db.t")
    assert report.outcome == "failed" and done(report) == JOBS[1:]
    assert "bergy.maintain.sort-by" in report.jobs["compaction"].message
    with pytest.raises(ValueError, match=r"compaction of db\.t: .*nothing"):
        table.maintenance.run()


def test_a_damaged_table_keeps_its_history(catalog):
    table = create(catalog, NO_HISTORY, appends=5)
    path = data_of(table)[0]
    path.write_bytes(bytes(path.stat().st_size))
    [report] = catalog.maintain()
    assert report.jobs["compaction"].outcome == "failed"
    assert report.jobs["expiry"].message == "the table is damaged"
    assert len(table.refresh().snapshots()) == 5


@pytest.mark.parametrize("cause", ["gc.enabled is false", "another name too"])
def test_cleanup_passes_over_files_that_others_may_use(catalog, tmp_path, cause):
    table = create(catalog, NO_HISTORY, appends=5)
    orphan = plant_orphan(table, 4 * DAY)
    if cause.startswith("gc"):
        change(table, {"gc.enabled": "false"})
    else:
        (tmp_path / "other").mkdir()
        other = load_catalog(local=tmp_path / "other")
        other.create_namespace("db")
        other.register_table("db.t", table.metadata_location)
    report = run(table)
    assert done(report) == ["compaction"] and report.outcome == "done"
    assert "expiry, orphans passed over: " in report.summary and cause in report.summary
    assert orphan.exists() and len(table.snapshots()) == 6
    assert table.maintenance.advice() == []


def test_metadata_files_that_commits_left_are_freed(catalog):
    table = create(catalog, {"write.metadata.previous-versions-max": "2"})
    pruning = "write.metadata.delete-after-commit.enabled"
    table.transaction().remove_properties(pruning).commit_transaction()
    for i in range(4):
        table.append(rows([i]))
    [advice] = table.maintenance.advice()
    assert advice.reason.startswith("Deleting 3 old metadata files")
    assert run(table).summary.startswith("deleted 3 old metadata files")
    assert table.maintenance.metadata_size().metadata_files == 3
    check_settled(table)


def test_the_numbered_files_of_a_former_hadoop_table_make_no_expiry_due(catalog, tmp_path):
    hadoop = hadoop_in(tmp_path / "hadoop")
    hadoop.create_namespace_if_not_exists("db")
    first = create(hadoop, {"write.metadata.previous-versions-max": "1"}, appends=2)
    table = catalog.register_table("db.t", first.metadata_location)
    table.maintenance.claim()
    for value in "ab":
        change(table, {"k": value})
    check_settled(table.refresh())
    assert len(list(home(table).glob("metadata/v*.metadata.json"))) == 3


def test_statistics_are_kept_for_a_table_that_asks(catalog):
    asked = {"bergy.maintain.statistics.distinct-values": "true", **NO_HISTORY}
    table = create(catalog, asked, appends=5)
    assert "bergy statistics db.t" in [advice.command for advice in table.maintenance.advice()]
    assert "would update the statistics" in table.maintenance.run(dry_run=True).summary
    assert done(run(table)) == ["compaction", "statistics", "expiry"]
    [statistics] = table.metadata.statistics
    assert statistics["snapshot-id"] == table.current_snapshot().snapshot_id
    check_settled(table)


def test_orphans_are_searched_for_once_a_day(catalog):
    table = create(catalog, appends=1)
    old, young = plant_orphan(table, 4 * DAY), plant_orphan(table, 2 * DAY)
    assert run(table).jobs["orphans"].files_deleted == 1
    assert not old.exists() and young.exists()
    set_age(young, 4 * DAY)
    [note] = home(table).glob("_bergy/searched-*")
    set_age(note, 0.9 * DAY)
    check_settled(table)
    set_age(note, 1.1 * DAY)
    assert done(run(table)) == ["orphans"] and not young.exists()

    recent = plant_orphan(table, 90)
    change(table, {"bergy.maintain.orphans.min-age-ms": "60000"})
    check_settled(table)
    change(table, {"bergy.maintain.orphans.interval-ms": "0"})
    assert done(run(table)) == ["orphans"] and not recent.exists()
    catalog.purge_table("db.t")
    assert not note.exists()


def test_work_that_runs_out_of_time_is_put_off(catalog):
    tables = [create(catalog, name=f"db.t{i}", appends=5) for i in range(3)]
    files = [set(home(table).rglob("*")) for table in tables]

    def stall_the_rewrite(progress):
        if progress.total_bytes > 0:
            time.sleep(0.5)

    with bergy.resources(progress=stall_the_rewrite):
        reports = catalog.maintain(time_limit=0.5)
    assert [(each.table[1], each.outcome) for each in reports] == [
        (f"t{i}", "put-off") for i in range(3)
    ]
    assert [set(home(table).rglob("*")) for table in tables] == files
    assert [each.outcome for each in catalog.maintain(time_limit=600)] == ["done"] * 3


def test_an_expiry_that_has_committed_outlasts_the_time_limit(catalog):
    table = create(catalog, NO_HISTORY, appends=3)
    stalls = [0.5]

    def stall_the_deletion(progress):
        if progress.total_bytes > 0 and stalls:
            time.sleep(stalls.pop())

    with bergy.resources(progress=stall_the_deletion):
        [report] = catalog.maintain(time_limit=0.5)
    assert stalls == [] and done(report) == ["expiry"]
    assert len(list(home(table).glob("metadata/snap-*"))) == 1


def test_a_scan_says_that_its_snapshot_has_expired(catalog):
    old = create(catalog, NO_HISTORY, appends=5)
    source = {"metadata_location": old.metadata_location}
    catalog.lake.create("db.seen", kind="external", format_properties=source)
    table = catalog.load_table("db.t")
    run(table)
    with pytest.raises(FileNotFoundError, match="has expired, so refresh"):
        old.scan().to_arrow()
    with pytest.raises(FileNotFoundError, match=r"may have expired in the source .*refresh"):
        catalog.load_table("db.seen").scan().to_arrow()
    next(home(table).glob("metadata/snap-*")).unlink()
    with pytest.raises(FileNotFoundError, match=r"^cannot read the manifest list"):
        table.scan().to_arrow()


@pytest.mark.parametrize(("appends", "finder"), [(5, "compaction"), (2, "expiry")])
def test_only_the_job_that_misses_a_file_fails(catalog, appends, finder):
    table = create(catalog, NO_HISTORY, appends=appends)
    data_of(table)[0].unlink()
    [report] = catalog.maintain()
    assert [name for name, job in report.jobs.items() if job.outcome == "failed"] == [finder]
    assert report.jobs["orphans"].outcome == "passed-over"
    assert len(table.refresh().snapshots()) == appends


@pytest.mark.parametrize(
    ("key", "value", "job"),
    [("statistics.columns", "nope", "statistics"), ("strategy", "zorder", "compaction")],
)
def test_a_wrong_value_is_traced_to_its_property(catalog, key, value, job):
    create(catalog, {f"bergy.maintain.{key}": value, **NO_HISTORY}, appends=3)
    [report] = catalog.maintain()
    assert f"bergy.maintain.{key} is '{value}'" in report.jobs[job].message
    assert done(report) == ["expiry"]


def test_turning_statistics_on_asks_for_both_kinds(catalog):
    asked = {"bergy.maintain.statistics.enabled": "true"}
    table = create(catalog, asked, appends=1, partition_spec="value")
    assert run(table).jobs["statistics"].files_after == 2
    check_settled(table)


def test_losing_to_another_maintainer_is_no_failure(catalog):
    table = create(catalog, NO_HISTORY, appends=5)
    rivals = [catalog.load_table("db.t")]

    def overtake(progress):
        if progress.total_bytes > 0 and rivals:
            run(rivals.pop())

    with bergy.resources(progress=overtake):
        report = table.maintenance.run()
    assert report.jobs["compaction"].outcome == report.outcome == "put-off"
    assert contents(table) == [(i, 0) for i in range(5)]
    assert list(home(table).glob("data/*.parquet")) == data_of(table)


def test_maintainers_beside_each_other_and_a_writer(catalog):
    table = create(catalog, {"history.expire.max-snapshot-age-ms": "100"})

    def write():
        for i in range(60):
            table.refresh().append(rows([i]))

    def maintain():
        reports = []
        while not writing.done():
            reports += catalog.maintain()
        return reports

    with ThreadPoolExecutor(3) as pool:
        writing = pool.submit(write)
        reports = [
            each for job in [pool.submit(maintain) for _ in range(2)] for each in job.result()
        ]
    writing.result()
    assert [each.summary for each in reports if each.outcome == "failed"] == []
    assert any("compaction" in done(each) for each in reports)
    assert contents(table) == [(i, 0) for i in range(60)]
    assert table.maintenance.verify().faults == []


def test_a_hadoop_catalog(tmp_path):
    catalog = hadoop_in(tmp_path)
    catalog.create_namespace_if_not_exists("db")
    table = create(catalog, NO_HISTORY, appends=5)
    time.sleep(0.002)
    [report] = catalog.maintain()
    assert report.table == ("db", "t") and done(report) == ["compaction", "expiry"]
    check_settled(table.refresh())

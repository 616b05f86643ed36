"""`table.maintenance`: its calls, its workers, and its races with other writers."""

import datetime as dt
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import dask
import pyarrow as pa
import pytest
from test_dask import client  # noqa: F401

from bergy.exceptions import CommitFailedException, UnsupportedError
from bergy.table import StaticTable

NOW = dt.timedelta(0)


def rows(ids, value=0):
    ids = list(ids)
    return pa.table({"id": ids, "part": [i % 3 for i in ids], "value": [value] * len(ids)})


def values(table):
    found = table.scan().to_arrow()
    return sorted(zip(found["id"].to_pylist(), found["value"].to_pylist(), strict=True))


def create(catalog, properties=None):
    return catalog.create_table(
        "db.t", rows([0]).schema, partition_spec="part", properties=properties or {}
    )


@pytest.fixture
def table(catalog):
    """Five files in each of three partitions."""
    made = create(catalog, {"format-version": "3"})
    for start in range(0, 30, 6):
        made.append(rows(range(start, start + 6)))
    return made


def test_the_round_of_maintenance(catalog, table, tmp_path):
    upkeep = table.maintenance
    before = values(table)
    assert [advice.command for advice in upkeep.advice()] == ["bergy compact run db.t --tiered"]
    assert upkeep.rewrite_manifests().files_before == 5
    assert upkeep.rewrite_deletes().snapshot_id is None
    done = upkeep.compact(strategy="zorder", sort_by="id, value", row_filter="part < 2")
    assert (done.files_before, done.files_after) == (10, 2)
    assert done.snapshot_id == table.current_snapshot().snapshot_id
    assert upkeep.expire_snapshots().by_ids([]).commit().snapshots_expired == 0
    upkeep.expire_snapshots().by_id(table.snapshots()[0].snapshot_id).commit()
    expired = (
        upkeep.expire_snapshots().older_than(dt.datetime.now(dt.UTC) + dt.timedelta(1)).commit()
    )
    assert sum(name.endswith(".parquet") for name in expired.deleted_files) == 10
    assert len(table.snapshots()) == 1 and values(table) == before
    assert upkeep.verify(deep=True)[:2] == ([], done.snapshot_id)
    assert upkeep.report(tmp_path / "page.html") == (tmp_path / "page.html").read_text()
    catalog.purge_table("db.t")
    assert not [path for path in (tmp_path / "warehouse").rglob("*") if path.is_file()]


def test_a_callback_deletes_in_place_of_the_storage(table, tmp_path):
    stray = tmp_path / "warehouse/db/t/stray"
    stray.touch()
    os.utime(stray, (1, 1))
    clean, asked = table.maintenance.remove_orphan_files, []
    assert clean(delete_func=asked.append).deleted_files == asked == [f"file://{stray}"]
    with pytest.raises(ZeroDivisionError):
        clean(delete_func=lambda _: 1 / 0)
    with pytest.raises(TypeError, match="dryrun"):
        clean(dryrun=True)
    assert clean(dry_run=True, delete_func=os.abort).deleted_files == asked and stray.exists()
    assert clean(max_concurrency=8).deleted_files == asked and not stray.exists()


def test_a_column_becomes_required_after_a_null_key_was_deleted(catalog):
    table = catalog.create_table("db.keys", "id long, k long")
    table.append(pa.table({"id": [1, 2], "k": [1, 2]}))
    table.row_delta(None, pa.table({"k": [2, None]}), ["k"])
    table.update_schema().update_column("k", required=True).commit()
    assert table.scan().to_arrow().to_pylist() == [{"id": 1, "k": 1}]
    assert not table.maintenance.verify(deep=True).faults


def test_a_read_only_table_can_only_be_looked_over(table):
    upkeep = StaticTable.from_metadata(table.metadata_location).maintenance
    plan = upkeep.plan_compaction()
    assert len(plan.groups) == 3 and upkeep.verify().files == 15
    changes = (upkeep.rewrite_deletes, upkeep.rewrite_manifests, upkeep.remove_orphan_files)
    for call in (plan.run, plan.tasks, upkeep.expire_snapshots().commit, *changes):
        with pytest.raises(UnsupportedError, match="read-only"):
            call()


@pytest.mark.usefixtures("client")
def test_dask_workers_take_a_group_each(table):
    lineage = table.scan(selected_fields=("id", "_row_id", "_last_updated_sequence_number"))
    before = lineage.to_arrow().sort_by("id")
    plan = table.maintenance.plan_compaction(sort_by="id desc")
    results = dask.compute(*(dask.delayed(task.rewrite)() for task in plan.tasks()))
    assert plan.commit(results).files_after == 3
    assert table.scan(selected_fields=before.column_names).to_arrow().sort_by("id").equals(before)
    assert table.scan("part = 0").to_arrow()["id"].to_pylist() == list(range(27, -1, -3))


def write_at_random(table, seed, compactions):
    """Each writer has ids of its own, so it knows what they must come to."""
    rng = random.Random(seed)
    own, model = range(seed * 100, seed * 100 + 30), {}
    for step in range(1, 200):
        if step > 25 and len(compactions) >= 5:
            break
        # The pauses grow, so that even a slow machine's compactions find a gap.
        time.sleep(rng.random() * (0.01 if step <= 25 else (step / 60) ** 2))
        chosen, kind = rng.sample(own[step % 3 :: 3], 4), rng.randrange(4)
        with suppress(CommitFailedException):
            if kind == 0:
                table.refresh().delete(f"id IN ({', '.join(map(str, chosen))})")
                model = {i: value for i, value in model.items() if i not in chosen}
                continue
            if kind == 1:
                chosen = [i for i in chosen if i not in model] or [1000 * step + seed]
                table.refresh().append(rows(chosen, step))
            elif kind == 2:
                table.refresh().upsert(rows(chosen, step), ["id"])
            else:
                table.refresh().row_delta(rows(chosen, step), rows(chosen), ["id"])
            model |= dict.fromkeys(chosen, step)
    return model


def maintain_until(table, stop, compactions):
    while not stop.is_set():
        with suppress(CommitFailedException):
            if table.maintenance.compact(min_input_files=2, max_commits=3).commits:
                compactions.append(table.current_snapshot())
            table.maintenance.rewrite_deletes()
            table.maintenance.rewrite_manifests()
            table.maintenance.expire_snapshots().older_than(NOW).retain_last(40).commit()


@pytest.mark.parametrize(
    ("version", "mode"), [("2", "copy-on-write"), ("2", "merge-on-read"), ("3", "merge-on-read")]
)
def test_racing_with_writers_loses_no_row_and_brings_none_back(catalog, version, mode):
    modes = {"write.delete.mode": mode, "write.merge.mode": mode}
    quick = {"commit.retry.min-wait-ms": "1", "commit.retry.max-wait-ms": "20"}
    table = create(catalog, {"format-version": version, **modes, **quick})
    stop, compactions = threading.Event(), []
    with ThreadPoolExecutor(4) as pool:
        maintainer = pool.submit(maintain_until, catalog.load_table("db.t"), stop, compactions)
        try:
            tables = [catalog.load_table("db.t") for _ in range(3)]
            models = list(pool.map(write_at_random, tables, range(3), [compactions] * 3))
        finally:
            stop.set()
    maintainer.result()
    assert len(compactions) >= 5
    assert values(table.refresh()) == sorted(item for model in models for item in model.items())
    assert table.maintenance.verify(deep=True).faults == []

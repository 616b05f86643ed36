"""The programs of the soak test. Each has its own ids, and keeps a model of their rows."""

import json
import random
import subprocess
import time
import traceback
from dataclasses import dataclass, field
from itertools import count

import pyarrow as pa

from bergy.catalog import load_catalog

NAME = "db.t"
SCHEMA = pa.schema({"zone": pa.string(), "id": pa.int64(), "qty": pa.int64(), "note": pa.string()})
SPAN = 10**9  # Of each writer's ids.
KEYS = 20_000  # How many of those a writer has at the start, and about how many it keeps.
BATCH = 10
SPARK_LAG = 40
PAUSE_SECONDS = 0.12  # Between a writer's commits, on average.


def rows_of(model, zone="shared"):
    notes = [f"row {key} has {qty}" for key, qty in model.items()]
    return pa.table([[zone] * len(model), list(model), list(model.values()), notes], SCHEMA)


def first_rows(number):
    return dict.fromkeys(range(number * SPAN, number * SPAN + KEYS), 0)


def commit(table, write):
    """In a transaction, so that a conflict is seen, and not hidden by starting again."""
    with table.transaction() as transaction:
        write(transaction)


def appender(table, model, chance):
    """Keeps a window of rows: at every twentieth commit it deletes the oldest."""
    start, end = min(model), max(model) + 1
    for step in count(1):
        if step % 20:
            batch = dict.fromkeys(range(end, end + BATCH), step)
            commit(table, lambda steps, batch=batch: steps.append(rows_of(batch)))
            model.update(batch)
            end += BATCH
        else:
            old = f"id >= {start} and id < {end - KEYS}"
            commit(table, lambda steps, old=old: steps.delete(old))
            for key in range(start, end - KEYS):
                del model[key]
            start = end - KEYS
        yield


def upserter(table, model, chance):
    keys = list(model)
    for step in count(1):
        batch = dict.fromkeys(chance.sample(keys, BATCH), step)
        commit(table, lambda steps, batch=batch: steps.upsert(rows_of(batch), ["id"]))
        model.update(batch)
        yield


def apply_merge(model, batch):
    """A merge adds to a row, so one that lands twice shows. A quantity of 0 deletes the row."""
    for key, qty in batch.items():
        if qty == 0 and key in model:
            del model[key]
        else:
            model[key] = model.get(key, 0) + qty


def draw_merge(keys, chance):
    return {key: chance.randrange(20) for key in chance.sample(keys, BATCH)}


def merger(table, model, chance):
    def merge(steps, batch):
        steps.merge(rows_of(batch), on="id").when_matched_delete("s.qty = 0").when_matched_update(
            {"qty": "t.qty + s.qty"}
        ).when_not_matched_insert_all().execute()

    keys = list(model)
    while True:
        batch = draw_merge(keys, chance)
        commit(table, lambda steps, batch=batch: merge(steps, batch))
        apply_merge(model, batch)
        yield


@dataclass
class Outcome:
    model: dict
    commits: list = field(default_factory=list)  # Each one's number in the run, and its seconds.
    error: str | None = None


@dataclass
class Run:
    """What the processes share."""

    catalog: str
    settings: dict
    commits: object  # A counter.
    stop: object  # An event.
    spark_began: object  # What the counter was when Spark's statement began; -1 between them.

    def wait_for_spark(self):
        """Java takes no turns, and each of its tries checks all the commits since it began.

        At this rate of commits it would never land, so the others pause once it is far behind.
        """
        while 0 <= self.spark_began.value < self.commits.value - SPARK_LAG:
            if self.stop.wait(0.02):
                return

    def repeat(self, steps, outcome, chance, pause_seconds):
        try:
            while not self.stop.wait(chance.uniform(0, 2 * pause_seconds)):
                self.wait_for_spark()
                began = time.perf_counter()
                next(steps)
                with self.commits.get_lock():
                    self.commits.value += 1
                    outcome.commits.append((self.commits.value, time.perf_counter() - began))
        except Exception:
            outcome.error = traceback.format_exc()
            self.stop.set()
        return outcome


def write(run, program, number, results):
    """One table object serves for the whole run, and is never refreshed."""
    table = load_catalog(run.catalog, **run.settings).load_table(NAME)
    outcome, chance = Outcome(first_rows(number)), random.Random(number)
    results.put(run.repeat(program(table, outcome.model, chance), outcome, chance, PAUSE_SECONDS))


def spark_writer(run, spark, model, chance, counts):
    """Inserts and merges in a partition of its own.

    Java refuses a merge whose files a compaction has replaced, and nothing that bergy does can
    change that. Such a merge is only counted.
    """
    keys = list(model)
    while True:
        absent = [key for key in keys if key not in model]
        inserts = bool(absent) and chance.random() < 0.5
        batch = dict.fromkeys(absent[:BATCH], 1) if inserts else draw_merge(keys, chance)
        tuples = ", ".join(f"('spark', {key}L, {qty}L, 'from Spark')" for key, qty in batch.items())
        statement = (
            f"INSERT INTO {NAME} VALUES {tuples}"
            if inserts
            else f"""MERGE INTO {NAME} t
            USING (SELECT * FROM VALUES {tuples} AS v(zone, id, qty, note)) s
            ON t.zone = 'spark' AND t.id = s.id
            WHEN MATCHED AND s.qty = 0 THEN DELETE
            WHEN MATCHED THEN UPDATE SET qty = t.qty + s.qty
            WHEN NOT MATCHED THEN INSERT *"""
        )
        run.spark_began.value = run.commits.value
        try:
            spark.run(statement)
            apply_merge(model, batch)
            counts["Spark's inserts" if inserts else "Spark's merges"] += 1
        except Exception as failure:
            if inserts or "ValidationException" not in str(failure):
                raise
            counts["Spark's merges that Java refused"] += 1
            continue
        finally:
            run.spark_began.value = -1
        yield


def maintain(run, command, counts):
    """Runs the command over and over, as an eager cron would, and counts how its jobs end."""
    try:
        while not run.stop.wait(1):
            done = subprocess.run([*command, "maintain", "--yes", "--json"], capture_output=True)
            assert done.returncode == 0, done.stdout + done.stderr
            for job, report in json.loads(done.stdout)[0]["jobs"].items():
                counts[f"{job} {report['outcome']}"] += 1
                if report["outcome"] == "put-off":
                    print(job, report["message"])
    finally:
        run.stop.set()

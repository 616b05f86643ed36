"""A time that could be local or UTC never decides what is lost."""

import pickle
import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from test_command_cleanup import add, files_in, ids

from bergy import expressions as e
from bergy.catalog import load_catalog
from bergy.exceptions import ValidationError

TOKYO = {"TZ": "JST-9"}


class NoOffset(tzinfo):
    def utcoffset(self, _):
        return None


@pytest.fixture
def table(bergy):
    add(bergy, "db.t", 1)
    bergy("overwrite", "db.t", "-", input="id\n2\n")
    return load_catalog(local=bergy.folder).load_table("db.t")


def test_python_refuses_every_time_without_a_zone(table):
    upkeep = table.maintenance
    naive = (datetime(2999, 1, 1), datetime(2999, 1, 1, tzinfo=NoOffset()), pd.Timestamp("2200"))
    for moment in (*naive, pd.NaT, np.datetime64("2200"), date(2999, 1, 1), "2999-01-01T00:00"):
        for call in (upkeep.expire_snapshots().older_than, upkeep.remove_orphan_files):
            with pytest.raises(ValueError, match="zone"):
                call(moment)
        with pytest.raises((ValueError, TypeError)):
            table.manage_snapshots().rollback_to_timestamp(moment).commit()
    assert len(table.refresh().snapshots()) == 2
    for hours, expired in ((-6, 0), (1, 1)):
        moment = pd.Timestamp.now("Asia/Tokyo") + timedelta(hours=hours)
        assert upkeep.expire_snapshots().older_than(moment).commit().snapshots_expired == expired


@pytest.mark.parametrize(
    "command",
    [
        ("expire-snapshots", "db.t", "--yes", "--older-than"),
        ("clean-orphan-files", "db.t", "--yes", "--older-than"),
        ("rollback", "db.t", "--as-of"),
    ],
)
def test_the_command_wants_an_offset_where_local_time_is_not_utc(command, bergy, table):
    before = files_in(bergy.folder)
    for moment in ("2999-01-01", "2999-01-01 00:00", "2999-01-01T00:00:00.0"):
        message = bergy.fails(*command, moment, status=2, env=TOKYO)
        assert "2999-01-01T00:00:00+0900 for local time, or 2999-01-01T00:00:00.000Z" in message
    assert (files_in(bergy.folder), ids(bergy, "db.t")) == (before, [2])
    for spelling in re.findall(r"2999\S+", message):
        bergy(*command, spelling, env=TOKYO)
    bergy(*command, "2999-01-01", env={"TZ": "UTC0"})


def test_the_advised_local_spelling_keeps_what_is_younger(bergy, table):
    six_hours_ago = f"{datetime.now(UTC) + timedelta(hours=9 - 6):%FT%T}+0900"
    bergy("expire-snapshots", "db.t", "--yes", "--older-than", six_hours_ago, env=TOKYO)
    assert len(table.refresh().snapshots()) == 2


NOON = datetime(2026, 1, 31, 12)
NAIVE = (
    NOON,
    NOON.replace(tzinfo=NoOffset()),
    pd.Timestamp(NOON),
    pd.Timestamp(NOON) + pd.Timedelta(1, "ns"),
    np.datetime64(NOON, "h"),
    np.datetime64(NOON, "ns") + 1,
    pa.scalar(NOON),
    pa.scalar(NOON, pa.timestamp("ns")),
)


@pytest.fixture
def events(tmp_path):
    """Each row's times are `id` o'clock, in UTC."""
    times = [NOON.replace(hour=hour) for hour in (2, 11, 13)]
    zoned = pa.array(times, pa.timestamp("us", "UTC"))
    rows = pa.table(
        {
            "id": [2, 11, 13],
            "ts": zoned,
            "ns": pa.array(times, pa.timestamp("ns", "UTC")),
            "trip": pa.StructArray.from_arrays([zoned], ["start"]),
            "wall": pa.array(times, pa.timestamp("us")),
        }
    )
    catalog = load_catalog(local=tmp_path)
    catalog.create_namespace("db")
    table = catalog.create_table("db.events", rows.schema, properties={"format-version": "3"})
    table.append(rows)
    return table


def hours(table, matching="true"):
    return sorted(table.refresh().scan(matching).to_arrow()["id"].to_pylist())


@pytest.mark.parametrize("column", ["ts", "ns", "trip.start"])
def test_no_filter_removes_rows_by_a_time_without_a_zone(events, column):
    rows = events.scan().to_arrow()
    aware = NOON.replace(tzinfo=UTC)
    removals = (events.delete, lambda matching: events.overwrite(rows, matching))
    for moment in NAIVE:
        before = e.LessThan(column, moment)
        assert hours(events, before) == [2, 11]
        for matching in (
            before,
            pickle.loads(pickle.dumps(before)),
            e.In(column, [aware, moment]),
            e.NotIn(column, [moment, aware]),
            e.GreaterThanOrEqual(column, aware) & e.LessThanOrEqual(column, moment),
            ~(e.EqualTo("id", 13) | ~before),
        ):
            for remove in removals:
                with pytest.raises(ValidationError, match=rf"'{column}'.* datetime.now\(UTC\)"):
                    remove(matching)
    assert (hours(events), len(events.snapshots())) == ([2, 11, 13], 1)


def test_nor_does_that_of_an_overwrite_by_dask(events):
    frame = dd.from_pandas(pd.DataFrame({"id": [1]}), npartitions=1)
    with pytest.raises(ValidationError, match="needs a time zone"):
        events.overwrite(frame, e.LessThan("ts", NOON))
    assert hours(events) == [2, 11, 13]
    events.overwrite(frame, e.LessThan("ts", NOON.replace(tzinfo=UTC)))
    assert hours(events) == [1, 13]


@pytest.mark.parametrize(
    ("column", "moment", "left"),
    [
        *(("wall", moment, [13]) for moment in NAIVE),
        ("wall", NOON.replace(tzinfo=UTC), [13]),
        ("ts", NOON.replace(tzinfo=timezone(timedelta(hours=9))), [11, 13]),
        ("ts", pa.scalar(NOON, pa.timestamp("us", "Asia/Tokyo")), [13]),
        ("ns", pd.Timestamp("2026-01-31 11:00:00.000000001", tz="Asia/Tokyo"), [11, 13]),
        ("ts", pd.Timestamp(np.datetime64(NOON), tz="UTC"), [13]),
        ("ts", NOON.isoformat(), [13]),
        ("ts", date(2026, 2, 1), []),
    ],
)
def test_a_time_with_one_meaning_removes_its_rows(events, column, moment, left):
    events.delete(e.LessThan(column, moment))
    assert hours(events) == left


def test_text_and_the_keys_of_an_upsert_need_no_zone(events):
    events.delete("ts BETWEEN TIMESTAMP '2026-01-31T10:00:00' AND '2026-01-31T12:00:00'")
    changed = events.scan("id = 2").to_arrow().set_column(0, "id", pa.array([3]))
    events.upsert(changed, join_cols=["ts"])
    assert hours(events) == [3, 13]


@pytest.mark.parametrize("moment", [np.datetime64("NaT", "s"), np.datetime64(1, "ps")])
def test_a_datetime64_is_never_rounded(moment):
    with pytest.raises(TypeError, match="cannot compare"):
        e.LessThan("ts", moment)

"""A time that could be local or UTC never decides what is lost."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

import numpy as np
import pandas as pd
import pytest
from test_command_cleanup import add, files_in, ids

from bergy.catalog import load_catalog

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

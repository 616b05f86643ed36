"""Writes that start again, are made once, or are tied to a snapshot; and refs in place of ids."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pyarrow as pa
import pytest

from bergy.exceptions import CommitFailedException


def frame(*ids, v=0):
    return pa.table({"id": pa.array(ids, pa.int64()), "v": pa.array([v] * len(ids), pa.int64())})


def rows(catalog):
    found = catalog.load_table("db.t").scan().to_arrow().to_pylist()
    return sorted((row["id"], row["v"]) for row in found)


def never_read():
    raise AssertionError("the input was read")
    yield


@pytest.fixture
def table(catalog):
    table = catalog.create_table("db.t", "id long, v long")
    table.append(frame(1, 2))
    return table


def in_threads(catalog, write):
    tables = [catalog.load_table("db.t") for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(write, tables, range(8)))


def test_eight_upserts_all_succeed(catalog, table):
    in_threads(catalog, lambda table, n: table.upsert(frame(1, 10 + n, v=1), ["id"]))
    assert rows(catalog) == [(1, 1), (2, 0)] + [(10 + n, 1) for n in range(8)]


def test_what_may_lose_an_update_never_starts_again(catalog, table):
    reader, stream, overwriter, deleter = (catalog.load_table("db.t") for _ in range(4))
    read = reader.scan().to_arrow()
    table.upsert(frame(1, v=5), ["id"])
    for write in (
        lambda: reader.upsert(read, ["id"]),
        lambda: stream.upsert(frame(1).to_reader(), ["id"]),
        lambda: overwriter.overwrite(frame(1)),
    ):
        with pytest.raises(CommitFailedException):
            write()
    assert deleter.delete("id = 2").rows_deleted == 1
    assert rows(catalog) == [(1, 5)]


def test_a_repeat_reads_nothing(catalog, table):
    stale = catalog.load_table("db.t")
    first = table.upsert(frame(3), ["id"], once="k")
    assert first == (0, 1) and not first.is_repeat
    again = stale.append(never_read(), once="k")
    assert again.is_repeat and again.snapshot_id == first.snapshot_id
    table.append(frame(4))
    table.maintenance.expire_snapshots().older_than(timedelta(0)).commit()
    with table.transaction() as transaction:
        assert transaction.overwrite(never_read(), once="k").is_repeat
        assert transaction.delete(once="k").snapshot_id is None
    assert rows(catalog) == [(1, 0), (2, 0), (3, 0), (4, 0)]


def test_one_of_eight_loads_lands(catalog, table, tmp_path):
    reports = in_threads(catalog, lambda table, _: table.append(frame(3).to_reader(), once="k"))
    assert sorted(report.is_repeat for report in reports) == [False] + [True] * 7
    assert rows(catalog) == [(1, 0), (2, 0), (3, 0)]
    assert len(list(tmp_path.rglob("*.parquet"))) == 2


def test_a_transaction_tells_that_it_was_overtaken(catalog, table):
    with table.transaction() as transaction:
        transaction.append(frame(9), once="k")
        catalog.load_table("db.t").append(frame(3), once="k")
    assert transaction.was_repeat
    assert rows(catalog) == [(1, 0), (2, 0), (3, 0)]


def test_a_stale_object_does_not_skip_a_load_that_was_undone(catalog, table):
    table.manage_snapshots().create_tag("main", "before").commit()
    table.append(frame(3), once="k")
    catalog.load_table("db.t").manage_snapshots().rollback_to_snapshot("before").commit()
    assert not table.append(frame(4), once="k").is_repeat
    assert rows(catalog) == [(1, 0), (2, 0), (4, 0)]


def test_a_tied_write_and_refs(catalog, table):
    table.manage_snapshots().create_tag(None, "read").commit()
    table.overwrite(frame(1, v=1), if_unchanged_since="read")
    with pytest.raises(CommitFailedException, match="has changed the rows"):
        table.overwrite(frame(1, v=2), if_unchanged_since="read")
    assert rows(catalog) == [(1, 1)]
    assert table.scan(snapshot_id="read").count() == 2
    assert table.scan().changes("read").to_arrow().num_rows == 3

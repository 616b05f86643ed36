"""Revert and cherry-pick, against a plain model and in the cases that it does not draw."""

import math
import os
import random
from collections import Counter
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.catalog import load_catalog
from bergy.exceptions import CommitFailedException

SEEDS = int(os.environ.get("BERGY_UNDO_SEEDS", "10"))
ON_READ = {f"write.{kind}.mode": "merge-on-read" for kind in ("delete", "merge")}
LAYOUTS = [(1, {}), (2, {}), (2, ON_READ), (3, {}), (3, ON_READ)]
SCHEMA = pa.schema(
    [
        pa.field("id", pa.int64(), nullable=False),
        ("v", pa.int64()),
        ("part", pa.string()),
        ("score", pa.float64()),
        ("tags", pa.list_(pa.struct([("x", pa.float64())]))),
    ]
)


def frame(rows):
    """A row of the model is (id, v), and its other values follow from those."""
    odd = [math.nan, None, -0.0, 1.5]
    return pa.Table.from_pylist(
        [
            {
                "id": i,
                "v": v,
                "part": [None, "a", "b"][v % 3],
                "score": odd[v % 4],
                "tags": [{"x": x} for x in odd[: v % 5]] if v % 7 else None,
            }
            for i, v in rows
        ],
        SCHEMA,
    )


def create(catalog, version=2, properties=None, has_key=False):
    properties = {"format-version": str(version), **(properties or {})}
    table = catalog.create_table("db.t", SCHEMA, properties=properties)
    if has_key:
        table.update_schema().set_identifier_fields("id").commit()
    return table


def rows_of(table):
    found = table.scan(selected_fields=SCHEMA.names).to_arrow().to_pylist()
    rows = [(row["id"], row["v"]) for row in found]
    assert repr(found) == repr(frame(rows).to_pylist())
    return Counter(rows)


def head(table, branch="main"):
    return table.refs()[branch].snapshot_id


class History:
    """Does random writes to a table, and keeps the rows of each of its snapshots."""

    def __init__(self, seed):
        catalog = load_catalog("model", type="memory")
        catalog.create_namespace("db")
        self.random = random.Random(seed)
        self.version, properties = LAYOUTS[seed % len(LAYOUTS)]
        self.has_key = seed % 2 == 0
        self.table = create(catalog, self.version, properties, self.has_key)
        self.values = count()
        first = [(i, next(self.values)) for i in range(0, 30, 2)]
        self.rows = {None: Counter(), self.table.append(frame(first)).snapshot_id: Counter(first)}

    def at(self, branch):
        return self.rows[head(self.table, branch)]

    def parent(self, snapshot_id):
        return self.table.snapshot_by_id(snapshot_id).parent_snapshot_id

    def write(self, branch):
        table, old = self.table, self.at(branch)
        ids = set(self.random.sample(range(30), self.random.randint(1, 3)))
        new = [(i, next(self.values)) for i in sorted(ids)]
        hit = Counter({row: n for row, n in old.items() if row[0] in ids})
        where = f"id IN ({', '.join(map(str, ids))})"
        kind = self.random.choice(["append", "delete", "upsert", "delta", "overwrite", "rewrite"])
        if kind == "append":
            taken = {row[0] for row in old}
            copies = self.random.sample(sorted(old), min(2, len(old)))
            new = [row for row in new if row[0] not in taken] if self.has_key else new + copies
            hit = Counter()
            table.append(frame(new), branch=branch)
        elif kind == "delete":
            new = []
            table.delete(where, branch=branch)
        elif kind == "upsert" and hit.total() == len({row[0] for row in hit}):
            table.upsert(frame(new), ["id"], branch=branch)
        elif kind == "delta" and self.version > 1:
            table.row_delta(frame(new), frame(new), ["id"], branch=branch)
        elif kind == "rewrite":
            return self.rewrite(branch)
        else:
            table.overwrite(frame(new), where, branch=branch)
        self.rows[head(table, branch)] = old - hit + Counter(new)

    def rewrite(self, branch):
        old = self.at(branch)
        kind = self.random.randrange(5)
        with self.table.transaction() as steps:
            if kind == 0 and not self.table.spec().fields:
                steps.update_spec().add_identity("part").commit()
            elif kind == 1:
                steps.rewrite_manifests(branch=branch)
            elif kind == 2 and self.version > 1:
                steps.rewrite_deletes(branch=branch)
            else:
                steps.compact(rewrite_all=True, branch=branch)
        self.rows[head(self.table, branch)] = old

    def check(self, action, base, result, may_refuse=False):
        """`action` should do to main what turns `base` into `result`. Returns whether it did."""
        now, deletes, inserts = self.at("main"), base - result, result - base
        identity = (lambda row: row[0]) if self.has_key else (lambda row: row)
        collides = set(map(identity, inserts)) & set(map(identity, now - base))
        must_refuse = deletes - now or collides
        try:
            action()
        except CommitFailedException:
            assert must_refuse or may_refuse or deletes & (base - now)
            assert rows_of(self.table.refresh()) == now
            return False
        assert not must_refuse
        self.rows[head(self.table)] = now - deletes + inserts
        assert rows_of(self.table) == self.at("main")
        if self.version == 3:
            ids = self.table.scan(selected_fields=["_row_id"]).to_arrow()[0].to_pylist()
            assert len(set(ids)) == len(ids)
        return True


@pytest.mark.parametrize("seed", range(SEEDS))
def test_reverts_agree_with_a_model(seed):
    history = History(seed)
    table, tried, successes = history.table, set(), 0
    for _ in range(6):
        history.write("main")
        history.write("main")
        source = history.random.choice([i for i in history.rows if i and i not in tried][-5:])
        tried.add(source)
        successes += history.check(
            lambda source=source: table.revert(source),
            history.rows[source],
            history.rows[history.parent(source)],
        )
    assert successes > 0


@pytest.mark.parametrize("seed", range(SEEDS))
def test_picks_agree_with_a_model(seed):
    history = History(seed)
    table, start = history.table, head(history.table)
    table.manage_snapshots().create_branch(start, "audit").commit()
    for _ in range(5):
        history.write("audit")
    staged = [i for i in history.rows if i not in (None, start)]
    table.maintenance.compact(rewrite_all=True)
    history.rows[head(table)] = history.rows[start]
    only_rewrites, has_gained = seed % 4 < 2, False
    for source in staged:
        before = history.at("main")
        (history.rewrite if only_rewrites else history.write)("main")
        has_gained |= bool(history.at("main") - before)
        base, result = history.rows[history.parent(source)], history.rows[source]
        if table.snapshot_by_id(source).summary.operation.value == "append":
            # An append is picked whatever the branch holds.
            base, result = history.at("main"), history.at("main") + (result - base)
        is_picked = history.check(
            lambda source=source: table.manage_snapshots().cherry_pick(source).commit(),
            base,
            result,
            may_refuse=has_gained and not history.has_key and bool(result - base),
        )
        assert is_picked or not only_rewrites
    assert rows_of(table) == history.at("audit") or not only_rewrites


def test_a_key_that_was_inserted_again_is_the_same_row(catalog):
    table = create(catalog, has_key=True)
    table.append(frame([(1, 1), (2, 2)]))
    deleted = table.delete("id = 1").snapshot_id
    again = table.append(frame([(1, 500)])).snapshot_id
    with pytest.raises(CommitFailedException, match=f"{again} has since .* same key: id = 1$"):
        table.revert(deleted)


def test_of_equal_rows_the_one_with_the_same_id_is_deleted(catalog):
    def lineage():
        return sorted(
            map(repr, table.scan(selected_fields=["*", "_row_id"]).to_arrow().to_pylist())
        )

    table = create(catalog, 3)
    table.append(frame([(1, 1), (2, 2)]))
    table.append(frame([(1, 1)]))
    before = lineage()
    again = table.append(frame([(1, 1), (2, 2)])).snapshot_id
    table.maintenance.compact(rewrite_all=True)
    table.revert(again)
    assert lineage() == before


def test_a_row_that_an_overwrite_wrote_unchanged_may_change_later(catalog):
    table = create(catalog, 3)
    table.append(frame([(1, 1), (2, 2)]))
    bad = table.overwrite(frame([(1, 1), (2, 20)])).snapshot_id
    table.upsert(frame([(1, 10)]), ["id"])
    table.revert(bad)
    assert rows_of(table) == Counter([(1, 10), (2, 2)])


def test_without_a_key_an_upsert_is_not_picked_over_new_rows(catalog):
    table = create(catalog)
    table.append(frame([(1, 1)]))
    table.upsert(frame([(1, 2), (7, 3)]), ["id"], branch="audit")
    table.append(frame([(7, 4)]))
    with pytest.raises(CommitFailedException, match="no identifier fields"):
        table.manage_snapshots().cherry_pick(head(table, "audit")).commit()


def test_untouched_files_are_dropped_without_being_read(catalog, tmp_path):
    table = create(catalog)
    table.append(frame([(1, 1)]))
    pq.write_table(frame([(2, 2)]), tmp_path / "bad.parquet")
    added = table.add_files(tmp_path / "bad.parquet").snapshot_id
    table.append(frame([(3, 3)]))
    (tmp_path / "bad.parquet").unlink()
    report = table.revert(added, {"why": "wrong file"})
    assert (report.rows_deleted, report.files_removed, report.files_added) == (1, 1, 0)
    assert rows_of(table) == Counter([(1, 1), (3, 3)])
    summary = table.current_snapshot().summary
    assert (summary["reverted-snapshot-id"], summary["why"]) == (str(added), "wrong file")


def test_files_that_cannot_hold_the_rows_are_not_read(catalog):
    table = create(catalog)
    table.append(frame([(100, 100)]))
    (far,) = table.scan().plan_files()
    table.append(frame([(1, 1), (2, 2), (3, 3)]))
    table.upsert(frame([(1, 10)]), ["id"])
    updated = head(table)
    table.delete("id = 2")
    os.remove(far.file.file_path.removeprefix("file://"))
    table.revert(updated)
    assert sorted(table.scan("id < 100").to_arrow()["v"].to_pylist()) == [1, 3]


def test_a_file_that_was_added_twice_does_not_lose_both_copies(catalog, tmp_path):
    table = create(catalog)
    pq.write_table(frame([(1, 1)]), tmp_path / "a.parquet")
    table.add_files(tmp_path / "a.parquet")
    again = table.add_files(tmp_path / "a.parquet", check_duplicate_files=False).snapshot_id
    with pytest.raises(ValueError, match="more than once"):
        table.revert(again)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_rows_come_back_in_the_columns_of_today(catalog, version):
    schema = pa.schema([("a", pa.int32()), ("b", pa.string()), ("c", pa.string())])
    table = catalog.create_table("db.t", schema, properties={"format-version": str(version)})
    table.append(pa.table({"a": [1, 2, 3], "b": ["x", None, "z"], "c": ["p", "q", "r"]}, schema))
    fits, has_null = (table.delete(f"a = {a}").snapshot_id for a in (1, 2))
    with table.update_schema() as update:
        update.update_column("a", "long").rename_column("a", "n").delete_column("c")
        update.add_column("d", "int").update_column("b", required=True)
    table.upgrade_table_version(3)
    table.revert(fits)
    assert table.scan().to_arrow().sort_by("n").to_pydict() == {
        "n": [1, 3],
        "b": ["x", "z"],
        "d": [None, None],
    }
    with pytest.raises(ValueError, match=r"'b'.*required"):
        table.revert(has_null)


def test_what_expiry_hides_is_refused(catalog):
    table = create(catalog)
    first = table.append(frame([(1, 1), (2, 2)])).snapshot_id
    deleted = table.delete("id = 1").snapshot_id
    between, appended = (table.append(frame([(i, i)])).snapshot_id for i in (3, 4))
    table.maintenance.expire_snapshots().by_id(first).commit()
    with pytest.raises(ValueError, match="the snapshot before it has expired"):
        table.revert(deleted)
    table.maintenance.expire_snapshots().by_id(between).commit()
    with pytest.raises(ValueError, match=f"snapshot {between} has expired"):
        table.revert(deleted)
    table.maintenance.compact(rewrite_all=True)
    table.revert(appended)
    assert rows_of(table) == Counter([(2, 2), (3, 3)])


def test_a_bad_load_is_replaced_in_one_commit(catalog):
    table = create(catalog, 3)
    table.append(frame([(1, 1)]))
    bad = table.append(frame([(2, 2)])).snapshot_id
    with table.transaction() as steps:
        steps.revert(bad)
        steps.append(frame([(2, 20), (3, 30)]))
        steps.revert(steps.delete("id = 3").snapshot_id)
    assert rows_of(table) == Counter([(1, 1), (2, 20), (3, 30)])


def test_the_command(catalog, bergy, tmp_path):
    table = create(catalog)
    table.append(frame([(1, 1), (2, 2)]))
    table.upsert(frame([(1, 10), (3, 30)]), ["id"], branch="audit")
    revert = ("revert", "db.t", "--snapshot", head(table, "audit"), "--branch", "audit")
    files = sorted(tmp_path.glob("warehouse/db/t/*/*.*"))
    assert "would add 1 row, would delete 2 rows" in bergy(*revert, "--dry-run").stdout
    assert sorted(tmp_path.glob("warehouse/db/t/*/*.*")) == files
    assert "not in the known history" in bergy(*revert[:4], status=None).stderr
    result = bergy.json(*revert, "--snapshot-property", "why=typo")
    assert (result["rows_inserted"], result["rows_deleted"]) == (1, 2)
    assert table.refresh().snapshot_by_id(int(result["snapshot_id"])).summary["why"] == "typo"
    assert sorted(row["v"] for row in bergy.rows("db.t", "--ref", "audit")) == [1, 2]
    assert "reverted it already" in bergy(*revert, status=None).stderr
    assert "needs --snapshot" in bergy.fails("revert", "db.t", status=2)

"""Random MERGEs and UPDATEs leave the rows that DuckDB's leave, or both fail and change nothing.

BERGY_MERGE_SEEDS=100:2000 runs those seeds in place of the usual few.
"""

import json
import os
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from random_expressions import COLUMNS, NESTED_FIELDS, Expression, Expressions, fill, random_rows

from bergy import resources
from bergy.catalog import load_catalog
from bergy.exceptions import ValidationError
from bergy.types import DoubleType, LongType

SEEDS = range(*map(int, os.environ.get("BERGY_MERGE_SEEDS", "0:10").split(":")))
STATEMENTS = 6
FAILED = "failed"
MATCHED, NOT_MATCHED, BY_SOURCE = "MATCHED", "NOT MATCHED", "NOT MATCHED BY SOURCE"
ALIASES = {MATCHED: ("t", "s"), NOT_MATCHED: ("s",), BY_SOURCE: ("t",)}
IS_OF_KIND = {
    MATCHED: "t.paired AND s.paired",
    NOT_MATCHED: "NOT s.paired",
    BY_SOURCE: "NOT t.paired",
}
NAMES = ["id", *COLUMNS]
KEYS = ["id"] * 8 + ["i", "l", "f", "d", "m", "w", "s", "b", "dt", "tz", "st.a"]
ORDERS = ["i", "l", "m", "u", "b", "ts", "st.x"]
PARTITIONS = ["b", "d", "l", "bucket(3, id)", "truncate(1, s)", "month(dt)", "day(tz)", "st.a"]


@dataclass
class Clause:
    """An update or an insert with no `values` is one with `*`."""

    when: str
    then: str
    condition: Expression | None = None
    values: dict = field(default_factory=dict)
    left_out: tuple = ()

    def text(self, condition, values):
        return f"{self.when}{f' AND {condition}' if condition else ''} THEN {self.action(values)}"

    def our_text(self):
        return self.text(self.condition and self.condition.bergy, self.our_values())

    def action(self, values):
        if self.then == "DELETE":
            return self.then
        if not values:
            exceptions = f" EXCEPT ({', '.join(self.left_out)})" if self.left_out else ""
            return ("UPDATE SET *" if self.then == "UPDATE" else "INSERT *") + exceptions
        if self.then == "UPDATE":
            return f"UPDATE SET {assignments(values)}"
        return f"INSERT ({', '.join(values)}) VALUES ({', '.join(values.values())})"

    def our_values(self):
        return {name: value.bergy for name, value in self.values.items()}

    def their_values(self, given=None):
        """DuckDB sets only whole columns, and its `*` needs them all."""
        values = {name: value.duckdb for name, value in self.values.items()}
        if not values and self.then != "DELETE":
            values = {n: f"s.{n}" for n in NAMES if n in given.names and n not in self.left_out}
            if "st" in values and given.field("st").type.num_fields == 1:
                values["st"] = f"CASE WHEN s.st IS NOT NULL THEN {self.struct('s.st.a', None)} END"
        parts = [values.pop(name, None) for name in NESTED_FIELDS]
        values |= {"st": self.struct(*parts)} if any(parts) else {}
        # Setting a list makes DuckDB write the row anew. In place, it keeps a zero's old sign.
        return {"li": "t.li"} | values if self.then == "UPDATE" else values

    def struct(self, a, x):
        old = ("t.st.a", "t.st.x") if self.then == "UPDATE" else ("NULL", "NULL")
        return f"struct_pack(a := CAST({a or old[0]} AS bigint), x := CAST({x or old[1]} AS text))"

    def add_to(self, merger):
        method = f"when_{self.when}_{self.then}".lower().replace(" ", "_")
        predicate = self.condition and self.condition.bergy
        if self.then == "DELETE":
            getattr(merger, method)(predicate)
        elif self.values:
            getattr(merger, method)(self.our_values(), predicate)
        else:
            getattr(merger, f"{method}_all")(predicate, self.left_out)


def assignments(values):
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def random_values(rng, expressions):
    names = rng.sample([*COLUMNS, *NESTED_FIELDS], rng.randint(1, 3))
    like = {"st.a": "l", "st.x": "s"}
    return {
        name: expressions.value_for(like.get(name, name), rng.choice([0, 0, 1, 2]))
        for name in names
        if not (name in NESTED_FIELDS and "st" in names)
    }


def random_clause(rng, when, is_last):
    expressions = Expressions(rng, ALIASES[when])
    then = "INSERT" if when == NOT_MATCHED else rng.choice(["UPDATE", "UPDATE", "DELETE"])
    clause = Clause(when, then)
    if not is_last or rng.random() < (0.85 if when == BY_SOURCE else 0.4):
        clause.condition = expressions.condition(rng.randrange(3))
    if then != "DELETE" and (when == BY_SOURCE or rng.random() < 0.55):
        clause.values = random_values(rng, expressions)
        clause.values |= {"id": fill("s.id")} if then == "INSERT" and rng.random() < 0.9 else {}
    elif then != "DELETE":
        clause.left_out = tuple(rng.sample(list(COLUMNS), rng.choice([0, 0, 2])))
    return clause


def random_clauses(rng):
    """The kinds are interleaved, since only the order within a kind counts."""
    whens = rng.choices(list(ALIASES), [3, 2, 1], k=rng.randint(1, 5))
    return [random_clause(rng, when, when not in whens[i + 1 :]) for i, when in enumerate(whens)]


def replaced(rows, **columns):
    return pa.table({name: columns.get(name, rows[name]) for name in rows.column_names})


class Update:
    def __init__(self, rng):
        expressions = Expressions(rng, ("t",))
        self.clause = Clause(BY_SOURCE, "UPDATE", values=random_values(rng, expressions))
        self.filter = expressions.condition(rng.randrange(3))
        self.arguments = [assignments(self.clause.our_values()), "--where", self.filter.bergy]

    def in_duckdb(self, duck):
        values = assignments(self.clause.their_values())
        (count,) = duck.execute(f"UPDATE t SET {values} WHERE {self.filter.duckdb}").fetchone()
        return 0, count, 0

    def in_python(self, table):
        return table.update(self.clause.our_values(), self.filter.bergy)

    def as_command(self, name, folder):
        return ["update", name, *self.arguments]


class Merge:
    def __init__(self, rng, is_cramped):
        self.clauses = random_clauses(rng)
        self.key = {name: f"s.{name}" for name in rng.sample(KEYS, rng.choice([1, 1, 1, 2]))}
        self.is_key_computed = "id" in self.key and rng.random() < 0.2
        self.key |= {"id": "s.id // 2 + 1"} if self.is_key_computed else {}
        self.on = " AND ".join(f"t.{name} = {value}" for name, value in self.key.items())
        is_unique = "id" in self.key and not self.is_key_computed
        self.latest_by = rng.sample(ORDERS, rng.choice([0, 0, 1] if is_unique else [0, 1, 1, 2]))
        if is_cramped:
            # A merge sets aside only what a clause reads.
            self.clauses.insert(0, Clause(MATCHED, "DELETE", fill("s.padding IS NULL")))
        self.arguments = [
            "--on=" + (self.on if self.is_key_computed else ",".join(self.key)),
            *(f"--latest-by={name}" for name in self.latest_by),
            *(f"--when={clause.our_text()}" for clause in self.clauses),
        ]
        self.rows = self.random_input(rng, is_cramped)

    def random_input(self, rng, is_cramped):
        """It may lack the columns that nothing names, and has the others in any order."""
        count = rng.randint(1, 24)
        ids = rng.choices(range(40), k=count) if self.latest_by else rng.sample(range(40), count)
        ids[0] = rng.choice([ids[0], ids[0], ids[-1], None])
        rows = replaced(random_rows(rng, count), id=pa.array(ids, rng.choice(["int32", "int64"])))
        text = " ".join([*self.arguments, *self.key.values(), *(f"s.{n}" for n in self.latest_by)])
        named = {"id", *re.findall(r"\bs\.(\w+)", text)}
        if "st" not in named and rng.random() < 0.4:
            rows = replaced(rows, st=rows["st"].cast(pa.struct([("a", pa.int64())])))
        if is_cramped:
            rows = rows.append_column("padding", [["x" * rng.choice([9_000, 70_000])] * count])
        share = rng.choice([1, 0.7, 0.2])
        names = [name for name in rows.column_names if name in named or rng.random() < share]
        return rows.select(rng.sample(names, len(names)))

    def load_input(self, duck):
        """Of the rows with one key the greatest stays, or the last of those. A null is no key."""
        duck.register("given", self.rows.append_column("number", [range(len(self.rows))]))
        order = "".join(f"s.{name} DESC NULLS LAST, " for name in self.latest_by)
        keys = self.key.values()
        window = f"row_number() OVER (PARTITION BY {', '.join(keys)} ORDER BY {order} number DESC)"
        nulls = " OR ".join(f"({key}) IS NULL" for key in keys)
        latest = f"QUALIFY {window} = 1 OR {nulls}" if self.latest_by else ""
        duck.execute(
            f"CREATE OR REPLACE TABLE s AS SELECT *, FALSE AS paired FROM given s {latest}"
        )

    def takes(self, clause):
        """A condition that holds for just the rows that take the clause."""
        peers = [other for other in self.clauses if other.when == clause.when]
        peers = peers[: [other is clause for other in peers].index(True) + 1]
        cases = (f"WHEN {(c.condition or fill('TRUE')).duckdb} THEN {c is clause}" for c in peers)
        return f"CASE WHEN {IS_OF_KIND[clause.when]} THEN CASE {' '.join(cases)} END END"

    def their_text(self, clause):
        """DuckDB works out values for other rows too, and fails on them. We do not."""
        takes, values = self.takes(clause), clause.their_values(self.rows.schema)
        return clause.text(takes, {n: f"CASE WHEN {takes} THEN {v} END" for n, v in values.items()})

    def changes_a_row_twice(self, duck):
        takers = [self.takes(clause) for clause in self.clauses if clause.when == MATCHED]
        changes = " + ".join(["0", *(f"count_if(({takes}) IS TRUE)" for takes in takers)])
        query = f"SELECT 1 FROM t JOIN s ON {self.on} GROUP BY t.rowid HAVING {changes} > 1"
        return duck.execute(query).fetchall()

    def in_duckdb(self, duck):
        self.load_input(duck)
        duck.execute(f"UPDATE t SET paired = EXISTS (FROM s WHERE {self.on})")
        duck.execute(f"UPDATE s SET paired = EXISTS (FROM t WHERE {self.on})")
        if self.changes_a_row_twice(duck):
            return FAILED
        clauses = " WHEN ".join(map(self.their_text, self.clauses))
        statement = f"MERGE INTO t USING s ON {self.on} WHEN {clauses}"
        actions = Counter(duck.execute(f"{statement} RETURNING merge_action").fetchall())
        return tuple(actions[action,] for action in ("INSERT", "UPDATE", "DELETE"))

    def in_python(self, table):
        on = self.on if self.is_key_computed else list(self.key)
        batches = pa.Table.from_batches(self.rows.to_batches(max_chunksize=7))
        merger = table.merge(batches, on, latest_by=self.latest_by)
        for clause in self.clauses:
            clause.add_to(merger)
        return merger.execute()

    def as_command(self, name, folder):
        pq.write_table(self.rows, folder / "input.parquet")
        return ["merge", name, "input.parquet", *self.arguments]


def random_properties(rng):
    modes = ["copy-on-write", "merge-on-read"]
    return {f"write.{kind}.mode": rng.choice(modes) for kind in ("delete", "update", "merge")} | {
        "format-version": rng.choice("12233"),
        "write.parquet.row-group-limit": rng.choice(["3", "1000"]),
        "write.metadata.metrics.default": rng.choice(["full", "truncate(1)", "none"]),
    }


def append_and_evolve(rng, catalog, name, rows, **options):
    """Writes `rows` when `l` and `d` are narrower, `u` has another name, and `m` is still to come.

    Returns the table, and the rows as it now has them.
    """
    old = replaced(rows, l=rows["i"], d=rows["f"]).drop_columns("m").rename_columns({"u": "was"})
    table = catalog.create_table(name, old.schema.set(0, rows.schema.field("id")), **options)
    table.append(old)
    with table.update_schema() as update:
        update.update_column("l", LongType()).update_column("d", DoubleType())
        update.rename_column("was", "u").add_column("m", "decimal(10, 2)")
    if rng.random() < 0.5:
        table.update_spec().add_identity("u").commit()
    now = replaced(rows, l=rows["i"], d=rows["f"], m=pa.nulls(len(rows)))
    return table, now.cast(rows.schema)


def random_table(rng, catalog, name):
    """Returns one with several files and some deletes, and the rows that it should have."""
    rows = random_rows(rng, 30)
    rows = rows.cast(rows.schema.set(0, pa.field("id", pa.int64(), rng.random() < 0.7)))
    options = {"properties": random_properties(rng)}
    if terms := rng.sample(PARTITIONS, rng.choice([0, 0, 1, 1, 2])):
        options["partition_spec"] = ", ".join(terms)
    if rng.random() < 0.3:
        options["sort_order"] = rng.choice(["id desc", "d, s", "st.x"])
    if rng.random() < 0.5:
        table, first = append_and_evolve(rng, catalog, name, rows[:10], **options)
    else:
        table, first = catalog.create_table(name, rows.schema, **options), rows[:10]
        table.append(first)
    table.append(rows[10:20])
    table.append(rows[20:])
    gone = rng.sample(range(30), rng.choice([0, 3, 6]))
    if gone:
        table.delete(f"id IN {tuple(gone[:3])}")
    if gone[3:] and table.format_version > 1:
        table.row_delta(deletes=pa.table({"id": gone[3:]}), join_cols=["id"])
    elif gone[3:]:
        table.delete(f"id IN {tuple(gone[3:])}")
    return table, pa.concat_tables([first, rows[10:]]).filter([i not in gone for i in range(30)])


class Twins:
    """The same rows in one of our tables and in DuckDB's table `t`."""

    def __init__(self, rng, command, duck, name):
        self.rng, self.command, self.duck, self.name = rng, command, duck, name
        self.table, rows = random_table(rng, load_catalog(local=command.folder), name)
        duck.register("given", rows)
        duck.execute("CREATE OR REPLACE TABLE t AS SELECT *, FALSE AS paired FROM given")
        if not rows.schema.field("id").nullable:
            duck.execute("ALTER TABLE t ALTER id SET NOT NULL")

    def theirs(self, statement):
        try:
            return statement.in_duckdb(self.duck)
        except (
            duckdb.DataError,
            duckdb.InvalidInputException,
            duckdb.ConstraintException,
        ) as error:
            print("DuckDB:", error)
            return FAILED

    def by_command(self, statement, budget):
        arguments = statement.as_command(self.name, self.command.folder)
        done = self.command(*arguments, "--json", f"--memory={budget}", status=None)
        print(done.stderr)
        assert done.returncode in (0, 1)
        self.table.refresh()
        return json.loads(done.stdout) if done.returncode == 0 else FAILED

    def by_python(self, statement, budget):
        try:
            with resources(memory_budget_bytes=budget):
                return statement.in_python(self.table)._asdict()
        except ValidationError as error:
            print("bergy:", error)
            return FAILED

    def ours(self, statement, budget):
        run = self.by_command if self.rng.random() < 0.15 else self.by_python
        report = run(statement, budget)
        kinds = ("inserted", "updated", "deleted")
        return FAILED if report == FAILED else tuple(report[f"rows_{kind}"] for kind in kinds)

    def rows_of(self, relation):
        """As text, in which the two zeros differ and all NaNs are alike."""
        texts = ", ".join(f"replace(CAST({name} AS text), '-nan', 'nan')" for name in NAMES)
        return Counter(self.duck.execute(f"SELECT {texts} FROM {relation}").fetchall())

    def play(self):
        """Runs one statement on both, and gives its counts."""
        is_cramped = self.rng.random() < 0.3
        statement = Update(self.rng) if self.rng.random() < 0.25 else Merge(self.rng, is_cramped)
        print(self.name, *statement.arguments, sep="\n  ")
        before = self.table.metadata_location
        counts = self.ours(statement, 4096 if is_cramped else 1 << 28)
        assert counts == self.theirs(statement)
        assert (self.table.metadata_location == before) == (counts in (FAILED, (0, 0, 0)))
        self.duck.register("found", self.table.scan().to_arrow())
        ours, theirs = self.rows_of("found"), self.rows_of("t")
        assert list(ours - theirs) == list(theirs - ours)
        return counts


def test_random_statements_agree_with_duckdb(bergy):
    load_catalog(local=bergy.folder).create_namespace("db")
    duck = duckdb.connect(config={"threads": 1})
    # Its optimizer drops some failing parts, and moves others out of their CASE.
    duck.execute("SET TimeZone = 'UTC'; PRAGMA disable_optimizer")
    outcomes = []
    for seed in SEEDS:
        twins = Twins(random.Random(seed), bergy, duck, f"db.seed_{seed}")
        outcomes += [twins.play() for _ in range(STATEMENTS)]
    done = [counts for counts in outcomes if counts != FAILED]
    assert sum(map(any, done)) > len(outcomes) / 2
    assert len(done) < len(outcomes)
    assert all(sum(counts) > len(SEEDS) for counts in zip(*done, strict=True))

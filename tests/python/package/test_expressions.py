"""Random expressions give what DuckDB gives. BERGY_EXPRESSION_SEEDS=500 runs many more."""

import os
import random

import duckdb
import pytest
from random_expressions import SCALAR_KINDS, Expressions, random_rows

from bergy.exceptions import ValidationError

ROWS = 12
FAILED = "failed"


class Pair:
    """The same rows in a table of three files, and in DuckDB."""

    def __init__(self, catalog, rows):
        catalog.create_namespace_if_not_exists("db")
        self.table = catalog.create_table("db.random", rows.schema)
        for start in range(0, ROWS, 4):
            self.table.append(rows.slice(start, 4))
        self.duck = duckdb.connect(config={"threads": 1})
        # Its optimizer drops some failing parts, and moves others out of their CASE.
        self.duck.execute("SET TimeZone = 'UTC'; PRAGMA disable_optimizer")
        self.duck.register("given", rows)
        self.duck.execute("CREATE TABLE t AS FROM given")

    def scan(self, condition):
        try:
            found = self.table.scan(condition, selected_fields=("id",)).to_arrow()
        except ValidationError:
            return FAILED
        return sorted(found["id"].to_pylist())

    def select(self, value, ids):
        try:
            query = f"SELECT CAST({value} AS varchar) FROM t WHERE id IN {tuple(ids)} ORDER BY id"
            return [text for (text,) in self.duck.execute(query).fetchall()]
        except (duckdb.DataError, duckdb.InvalidInputException):
            return FAILED

    def check(self, value, kind, ids):
        """Where DuckDB fails, bergy must too, and the rows are tried one by one."""
        # A float has more than one shortest text, so those are compared as numbers.
        shown = "double" if kind == "real" else "varchar"
        texts = self.select(f"CAST({value.duckdb} AS {shown})", ids)
        chosen = f"id IN ({', '.join(map(str, ids))})"
        ours = f"CAST({value.bergy} AS {shown})"
        if texts == FAILED:
            assert self.scan(f"{chosen} AND {ours} = '1'") == FAILED, (value.bergy, ids)
            for row in ids if len(ids) > 1 else ():
                self.check(value, kind, [row])
            return
        wanted = dict(zip(ids, texts, strict=True))
        spelt = {None: "NULL", "-nan": "'nan'"}
        cases = " ".join(f"WHEN {row} THEN {spelt.get(v, repr(v))}" for row, v in wanted.items())
        differing = self.scan(f"{chosen} AND {ours} IS DISTINCT FROM CASE id {cases} END::{shown}")
        assert differing == [], (value.bergy, wanted)
        for prefix, answer in [("", "true"), ("NOT", "false")] if kind == "bool" else ():
            matching = [row for row in ids if wanted[row] == answer]
            assert self.scan(f"{chosen} AND {prefix} {value.bergy}") == matching, value.bergy


@pytest.mark.parametrize("seed", range(int(os.environ.get("BERGY_EXPRESSION_SEEDS", "4"))))
def test_random_expressions_agree_with_duckdb(catalog, seed):
    rng = random.Random(seed)
    pair = Pair(catalog, random_rows(rng, ROWS))
    expressions = Expressions(rng)
    for _ in range(60):
        kind = rng.choice([*SCALAR_KINDS, "bool", "bool"])
        pair.check(expressions.value(kind, rng.randint(1, 3)), kind, range(ROWS))

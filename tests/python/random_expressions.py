"""Random rows, and random expressions over them that are spelt for both bergy and DuckDB.

The two texts differ only where docs/expressions.md says that the languages do. An expression that
fails on a row in one, as by an overflow, fails on that row in the other.
"""

import datetime
import math
import re
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

DAYS = [datetime.date(*day) for day in [(2024, 1, 31), (2024, 2, 29), (1969, 12, 31), (2021, 1, 3)]]
TIMES = [datetime.time(), datetime.time(23, 59, 59, 999999), datetime.time(9, 30, 0, 500000)]
MOMENTS = [datetime.datetime.combine(day, time) for day in DAYS for time in TIMES]
TEXTS = ["", "a", "Ab", " a b ", "aXbXa", "Éßж", "a%", "a_b", "12", "-2.5", "true", "2024-02-29"]
REALS = [0.0, -0.0, 0.5, 1.5, -2.5, 7.0, 0.1, 1234.5678, 3e38, math.inf, -math.inf, math.nan]


def decimals(texts):
    return [Decimal(text) for text in texts.split()]


# For each column: its kind of expression, its Arrow type, and the values that it draws from.
COLUMNS = {
    "i": ("int", pa.int32(), [0, 1, -1, 2, -3, 7, 100, 2**31 - 1, -(2**31)]),
    "l": ("int", pa.int64(), [0, 1, -1, 3, -7, 12, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "f": ("real", pa.float32(), REALS),
    "d": ("real", pa.float64(), [*REALS, 1e308, 1e-7, 2.0**63]),
    "m": ("decimal", pa.decimal128(10, 2), decimals("0 1 -0.05 2.50 -12.35 99999999.99")),
    "n": ("decimal", pa.decimal128(18, 4), decimals("0 7 0.5 -1.2345 99999999999999.9999")),
    "w": ("decimal", pa.decimal128(38, 6), decimals(f"0 -1.5 0.000001 {'9' * 32}.5")),
    "s": ("text", pa.string(), TEXTS),
    "u": ("text", pa.string(), TEXTS),
    "b": ("bool", pa.bool_(), [True, False]),
    "dt": ("date", pa.date32(), DAYS),
    "ts": ("moment", pa.timestamp("us"), MOMENTS),
    "tz": ("moment", pa.timestamp("us", "UTC"), MOMENTS),
    "st": (
        "struct",
        pa.struct([("a", pa.int64()), ("x", pa.string())]),
        [{"a": a, "x": x} for a in (None, 0, 5) for x in (None, "a")],
    ),
    "li": ("list", pa.list_(pa.float64()), [[], [None], [1.0], [1.0, math.nan], [0.0], [-0.0]]),
}
NESTED_FIELDS = {"st.a": "int", "st.x": "text"}
SCALAR_KINDS = ["int", "decimal", "real", "text", "bool", "date", "moment"]

LITERALS = {
    "int": ["0", "1", "2", "3", "(-1)", "(-7)", "100", "2147483647", "3000000000"],
    "decimal": ["0.0", "0.5", "1.1", "(-2.50)", "0.001", "12345.678"],
    "real": ["0e0", "1.5e0", "(-2e0)", "1e300", "CAST('nan' AS double)", "CAST(0.5 AS float)"],
    "text": [f"'{text}'" for text in TEXTS],
    "bool": ["(TRUE)", "(FALSE)"],
    "date": ["DATE '2024-02-29'", "DATE '1970-01-01'"],
    "moment": [
        "TIMESTAMP '2024-01-31 09:30:00.5'",
        "CAST('2024-02-29 01:00:00+01' AS timestamptz)",
    ],
}
FAMILIES = {
    "number": ["int", "decimal", "real"],
    "exact": ["int", "decimal"],
    "time": ["date", "moment"],
    "any": SCALAR_KINDS,
}
WORDS = {
    "small": ["0", "1", "2", "3", "-1", "-2", "9"],
    "op": ["+", "-", "*"],
    "sign": ["+", "-"],
    "cast": ["CAST", "TRY_CAST"],
    "not": ["", "NOT"],
    "unit": ["year", "quarter", "month", "week", "day", "hour", "minute", "second"],
    "digits": ["5, 2", "10, 0", "18, 6", "38, 10", "3, 3"],
    "written": ["'2024-02-29'", "' 2023-02-28 23:00:00.25 '", "'2023-02-29'", "'soon'"],
    "spelt": ["0.1", "100", "1e15", "1e16", "1e-4", "1e-5", "'nan'", "'-inf'"],
    "pattern": ["'a%'", "'%a'", "'%b%'", "'a%b%a'", "'%'", "'a_b'", "'É%'", "''"],
}

# Each name in braces is a kind, a family of kinds or a list of words. A pair has DuckDB's text too.
FORMS = {
    "int": [
        "({int} {op} {int})",
        "({int} // {int})",
        "({int} % {int})",
        "(- {int})",
        "abs({int})",
        "round({int}, {small})",
        "length({text})",
        "{unit}({time})",
        "extract(dow FROM {time})::bigint",
        "extract(doy FROM {time})::bigint",
        "({date} - {date})",
        "{cast}({number} AS int)",
        "{cast}({number} AS bigint)",
        "{cast}({text} AS int)",
        "({bool})::int",
    ],
    "decimal": [
        "({decimal} {op} {exact})",
        "({int} {op} {decimal})",
        "(- {decimal})",
        "abs({decimal})",
        "round({decimal}, {small})",
        "floor({decimal})",
        "ceil({decimal})",
        "{cast}({number} AS decimal({digits}))",
        "{cast}({text} AS decimal({digits}))",
    ],
    "real": [
        "({real} {op} {number})",
        "({number} / {number})",
        "({decimal} // {number})",
        "({real} % {number})",
        "CAST({decimal} % {exact} AS double)",
        "(- {real})",
        "abs({real})",
        "round({real})",
        "round({real}, {small})",
        "floor({real})",
        "ceil({int})",
        "{cast}({number} AS double)",
        "{cast}({number} AS float)",
        "{cast}({text} AS double)",
        "extract(epoch FROM {date})",
    ],
    "text": [
        "({text} || {text})",
        "({text} || {exact})",
        "concat({text}, {time}, {bool})",
        "CAST({spelt}::double AS varchar)",
        "lower({text})",
        "upper({text})",
        "trim({text})",
        "ltrim({text}, {text})",
        "rtrim({text}, {text})",
        "replace({text}, {text}, {text})",
        "substring({text}, {small})",
        "substring({text}, {small}, {small})",
        "left({text}, {small})",
        "right({text}, {small})",
    ],
    "bool": [
        "(NOT {bool})",
        "({any} IS {not} NULL)",
        "({bool} IS {not} TRUE)",
        "({number} IS {not} DISTINCT FROM {number})",
        "({text} IS {not} DISTINCT FROM {text})",
        "({struct} IS {not} DISTINCT FROM {struct})",
        "({list} IS {not} DISTINCT FROM {list})",
        "isnan({real})",
        "contains({text}, {text})",
        "starts_with({text}, {text})",
        "ends_with({text}, {text})",
        (
            "({text} {not} LIKE {pattern})",
            "({text} {not} LIKE replace({pattern}, '_', '!_') ESCAPE '!')",
        ),
        ("({text} ILIKE {text})", "({text} ILIKE replace({text}, '_', '!_') ESCAPE '!')"),
        "{cast}({text} AS boolean)",
    ],
    "date": ["({date} {sign} ({small}))", "CAST({moment} AS date)", "{cast}({written} AS date)"],
    "moment": [
        "({time} {sign} INTERVAL ({small}) {unit})",
        "({time} {sign} INTERVAL '1 month 2 hours')",
        "date_trunc('{unit}', {time})",
        "CAST({time} AS timestamptz)",
        "{cast}({written} AS timestamp)",
    ],
}


def random_rows(rng, count):
    """A column `id` that counts from 0, and COLUMNS, with a null in about every sixth place."""
    columns = {"id": pa.array(range(count), pa.int64())}
    for name, (_, arrow_type, values) in COLUMNS.items():
        drawn = [None if rng.random() < 0.17 else rng.choice(values) for _ in range(count)]
        columns[name] = pa.array(drawn, arrow_type)
    return pa.table(columns)


@dataclass(frozen=True)
class Expression:
    bergy: str
    duckdb: str


def fill(form, *parts):
    """Puts expressions or plain words in place of each {} or {0}."""
    ours, theirs = form if isinstance(form, tuple) else (form, form)
    parts = [Expression(part, part) if isinstance(part, str) else part for part in parts]
    return Expression(
        ours.format(*(part.bergy for part in parts)),
        theirs.format(*(part.duckdb for part in parts)),
    )


def fill_eagerly(form, *parts):
    """DuckDB may pass over the operands beside a null, and so over their failures. Not so here."""
    made = fill(form, *parts)
    operands = [part.duckdb for part in parts if isinstance(part, Expression)]
    if len(operands) < 2 or not any(" " in text or "(" in text for text in operands):
        return made
    forced = f"CASE WHEN hash({', '.join(operands)}) IS NOT NULL THEN {made.duckdb} END"
    return Expression(made.bergy, forced)


class Expressions:
    """With `aliases`, such as ("t", "s"), each column is qualified by one of them."""

    def __init__(self, rng, aliases=()):
        self.rng = rng
        self.aliases = aliases

    def condition(self, depth=2):
        return self.value("bool", depth)

    def value_for(self, column, depth=2):
        """A value that can be assigned to one of COLUMNS, though it may not fit."""
        kind = COLUMNS[column][0]
        family = next((name for name in ("number", "time") if kind in FAMILIES[name]), kind)
        return self.value(self.rng.choice([kind, family]), depth)

    def value(self, kind, depth=2):
        kind = self.rng.choice(FAMILIES.get(kind, [kind]))
        draw = self.rng.random()
        if depth == 0 or draw < 0.1:
            return self._leaf(kind)
        if kind not in FORMS or draw < 0.25:
            return self._choice(kind, depth - 1)
        if kind == "bool" and draw < 0.55:
            return self._comparison(depth - 1)
        if kind == "bool" and draw < 0.7:
            return self._logic(depth)
        return self._form(self.rng.choice(FORMS[kind]), depth - 1)

    def _leaf(self, kind, but=()):
        kind = self.rng.choice(FAMILIES.get(kind, [kind]))
        if kind in LITERALS and self.rng.random() < 0.3:
            return fill(self.rng.choice(LITERALS[kind]))
        kinds = {name: column[0] for name, column in COLUMNS.items()} | NESTED_FIELDS
        name = self.rng.choice([name for name in kinds if kinds[name] == kind and name not in but])
        return fill(f"{self.rng.choice(self.aliases)}.{name}" if self.aliases else name)

    def _form(self, form, depth):
        texts = form if isinstance(form, tuple) else (form, form)
        names = re.findall(r"{(\w+)}", texts[0])
        parts = [self.rng.choice(WORDS[n]) if n in WORDS else self.value(n, depth) for n in names]
        return fill_eagerly(tuple(re.sub(r"{\w+}", "{}", text) for text in texts), *parts)

    def _choice(self, kind, depth):
        first = self.value(kind, depth)
        narrower = {"decimal": "exact", "real": "number", "moment": "time"}.get(kind, kind)
        second = self.value(narrower, depth)
        forms = ["coalesce({0}, {1})", "CASE WHEN {2} THEN {0} ELSE {1} END"]
        forms += ["CASE WHEN {2} THEN {0} END", "CASE {3} WHEN 1 THEN {0} WHEN 0 THEN {1} END"]
        if kind in SCALAR_KINDS:
            forms += ["least({0}, {1})", "greatest({0}, {1})"]
        if kind in ("int", "text", "date") and self.rng.random() < 0.2:
            return fill_eagerly("nullif({}, {})", first, second)
        return fill(self.rng.choice(forms), first, second, self.condition(depth), self._leaf("int"))

    def _compare(self, family, left, right):
        op = self.rng.choice(["=", "!=", "<", "<=", ">", ">="])
        plain = f"({{0}} {op} {{1}})"
        if family != "number":
            return fill_eagerly(plain, left, right)
        has_nan = f"{plain} IS NOT NULL AND (isnan({{0}}) OR isnan({{1}}))"
        theirs = f"CASE WHEN {has_nan} THEN {op == '!='} ELSE {plain} END"
        return fill_eagerly((plain, theirs), left, right)

    def _comparison(self, depth):
        family = self.rng.choice(["number", "number", "exact", "text", "time", "bool"])
        return self._compare(family, self.value(family, depth), self.value(family, depth))

    def _logic(self, depth):
        """Its terms never fail, since the two differ in which terms they can pass over."""
        family = self.rng.choice(["number", "exact", "text", "time"])
        a, b, c = (self._leaf(family, but=["w"]) for _ in range(3))
        if depth > 0:
            terms = [self._logic(self.rng.randrange(depth)) for _ in range(2)]
            return fill(self.rng.choice(["({} AND {})", "({} OR {})", "(NOT {} OR {})"]), *terms)
        if family == "number" or self.rng.random() < 0.3:
            return self._compare(family, a, b)
        forms = ["({} {} IN ({}, {}))", "({} {} IN ({}, NULL, {}))", "({} {} BETWEEN {} AND {})"]
        return fill(self.rng.choice(forms), a, self.rng.choice(WORDS["not"]), b, c)

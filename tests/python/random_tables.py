"""Seeded schemas, rows, layouts and filters, rich in the values at which pruning goes wrong."""

import math
import struct
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
from values import leaves, literal, plain, storage

DAY = 86_400 * 10**6
FIRST_DAY, LAST_DAY = -719_162, 2_932_896
STRINGS = ["", "a", "ab", "abc", "abd", "null", "é", "héllo", "z", "a/b c", "it's", "a\0b", "%"]
STRINGS += ["\ud7ff" * 17, "\U0010ffff" * 20, "日本語" * 9, "x" * 16, "x" * 17, "x" * 300 + "y"]
BYTES = [b"", b"\0", b"\0\0", b"\x7f", b"\x80", b"\xff", b"\xff" * 17, b"a" * 80, b"a" * 80 + b"b"]
FLOATS = [math.nan, math.nan, 0.0, -0.0, math.inf, -math.inf, 1.0, -1.5, 0.1, 1e-45, 3.4e38]
TIME_TRANSFORMS = ["year", "month", "day"]


def integer(rng, low, high, unit=1):
    """An extreme, a neighbour of a multiple of `unit`, or anything."""
    near = rng.randint(-40, 40) * unit + rng.randint(-1, 1)
    return min(high, max(low, rng.choice([low, high, -1, 0, near, near, rng.randint(low, high)])))


def real(rng, code):
    value = rng.choice([rng.choice(FLOATS), rng.uniform(-9, 9)])
    return struct.unpack(code, struct.pack(code, value))[0]


def text(rng):
    return rng.choice(STRINGS) + "".join(rng.choices("abé😀", k=rng.choice([0, 0, 1, 3])))


def octets(rng, size):
    return rng.choice([bytes([rng.choice([0, 0x7F, 0x80, 0xFF])]) * size, rng.randbytes(size)])


def micros(rng):
    return integer(rng, FIRST_DAY * DAY, (LAST_DAY + 1) * DAY - 1, rng.choice([DAY, DAY // 24]))


def nanos(rng):
    return integer(rng, 1 - 2**63, 2**63 - 1, DAY * 1000)


@dataclass
class Kind:
    """A type: as `--schema` spells it, in Arrow, and a maker of its values."""

    text: str
    arrow: pa.DataType
    make: object
    transforms: tuple = ()


def decimal(precision, scale):
    most = 10**precision - 1
    return Kind(
        f"decimal({precision},{scale})",
        pa.decimal128(precision, scale),
        lambda rng: Decimal(f"{integer(rng, -most, most, 128)}e-{scale}"),
        ("identity", "bucket"),
    )


def primitives(format_version):
    hashed = ("identity", "bucket")
    cut, dated = (*hashed, "truncate"), (*hashed, *TIME_TRANSFORMS)
    timed = (*dated, "hour")
    kinds = [
        Kind("boolean", pa.bool_(), lambda rng: rng.random() < 0.5, ("identity",)),
        Kind("int", pa.int32(), lambda rng: integer(rng, -(2**31), 2**31 - 1), cut),
        Kind("long", pa.int64(), lambda rng: integer(rng, -(2**63), 2**63 - 1), cut),
        Kind("float", pa.float32(), lambda rng: real(rng, "f"), ("identity",)),
        Kind("double", pa.float64(), lambda rng: real(rng, "d"), ("identity",)),
        Kind("date", pa.date32(), lambda rng: integer(rng, FIRST_DAY, LAST_DAY, 31), dated),
        Kind("time", pa.time64("us"), lambda rng: integer(rng, 0, DAY - 1), hashed),
        Kind("timestamp", pa.timestamp("us"), micros, timed),
        Kind("timestamptz", pa.timestamp("us", "UTC"), micros, timed),
        Kind("string", pa.string(), text, cut),
        Kind("binary", pa.binary(), lambda rng: rng.choice([*BYTES, rng.randbytes(3)]), cut),
        Kind("uuid", pa.uuid(), lambda rng: octets(rng, 16), hashed),
        Kind("fixed[3]", pa.binary(3), lambda rng: octets(rng, 3), hashed),
        Kind("fixed[20]", pa.binary(20), lambda rng: octets(rng, 20), hashed),
        *(decimal(*size) for size in [(9, 2), (18, 0), (19, 4), (38, 10)]),
    ]
    for kind in kinds[-4:]:
        kind.transforms = cut
    if format_version == 3:
        kinds.append(Kind("timestamp_ns", pa.timestamp("ns"), nanos, timed))
        kinds.append(Kind("timestamptz_ns", pa.timestamp("ns", "UTC"), nanos, timed))
    return kinds


def opaque_kinds():
    """The types of format 3 that a filter cannot compare."""

    def point(rng):
        return struct.pack("<BIdd", 1, 1, rng.uniform(-180, 180), rng.uniform(-90, 90))

    def variant(rng):
        return {"metadata": b"\1\0\0", "value": rng.choice([b"\0", b"\4", b"\x0c\7", b"\5a"])}

    return [
        Kind("geometry", pa.binary(), point),
        Kind("geography", pa.binary(), point),
        Kind("variant", pa.struct({"metadata": pa.binary(), "value": pa.binary()}), variant),
        Kind("unknown", pa.null(), lambda rng: None),
    ]


def maybe(rng, kind):
    return None if rng.random() < 0.2 else kind.make(rng)


def list_of(item):
    return Kind(
        f"list<{item.text}>",
        pa.list_(item.arrow),
        lambda rng: [maybe(rng, item) for _ in range(rng.randrange(4))],
    )


def map_of(item):
    return Kind(
        f"map<string, {item.text}>",
        pa.map_(pa.string(), item.arrow),
        lambda rng: [(key, maybe(rng, item)) for key in rng.sample(STRINGS, rng.randrange(3))],
    )


def struct_of(*members):
    fields = {f"f{i}": kind for i, kind in enumerate(members)}
    return Kind(
        f"struct<{', '.join(f'{name} {kind.text}' for name, kind in fields.items())}>",
        pa.struct([(name, kind.arrow) for name, kind in fields.items()]),
        lambda rng: {name: maybe(rng, kind) for name, kind in fields.items()},
    )


def random_kind(rng, kinds, depth=3):
    if depth == 0 or rng.random() < 0.65:
        return rng.choice(kinds)
    inner = [random_kind(rng, kinds, depth - 1) for _ in range(rng.randint(1, 3))]
    return rng.choice([struct_of(*inner), struct_of(*inner), list_of(inner[0]), map_of(inner[0])])


def bare(kind):
    """The type without its UUID extensions, which pyarrow cannot build inside others."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, bare(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, bare(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(bare(kind.value_type))
    return getattr(kind, "storage_type", kind)


def random_column(rng, kind, count):
    """Runs of few values, so that pages and files differ in their bounds and null counts."""
    pool = [kind.make(rng) for _ in range(rng.choice([1, 3, 8, 30]))]
    pool += [None] * rng.choice([0, 1, len(pool)])
    longest = rng.choice([1, 5, 40])
    values = []
    while len(values) < count:
        values += [rng.choice(pool)] * rng.randint(1, longest)
    array = pa.array(values[:count], bare(kind.arrow))
    return array if array.type == kind.arrow else array.view(kind.arrow)


def random_rows(rng, columns, count, first_id=0):
    arrays = {name: random_column(rng, kind, count) for name, kind in columns.items()}
    return pa.table({"id": pa.array(range(first_id, first_id + count), pa.int64()), **arrays})


def schema_text(columns, required=()):
    texts = {"id": "long"} | {name: kind.text for name, kind in columns.items()}
    return ", ".join(f"{n} {text}{' not null' * (n in required)}" for n, text in texts.items())


def term(rng, name, transform):
    if transform in ("bucket", "truncate"):
        return f"{transform}({rng.choice([1, 2, 3, 16])}, {name})"
    return name if transform == "identity" else f"{transform}({name})"


def random_terms(rng, columns):
    names = [name for name, kind in columns.items() if kind.transforms]
    chosen = rng.sample(names, min(len(names), rng.randrange(3)))
    return [term(rng, name, rng.choice(columns[name].transforms)) for name in chosen]


class Filters:
    """Makes each filter twice: in our syntax, and in DuckDB's for the table `flat`."""

    def __init__(self, rng, table, favourites=()):
        self.rng = rng
        self.leaves = leaves(table.select([n for n in table.column_names if n != "opaque"]))
        for name, column in zip(table.column_names, table.columns, strict=True):
            self.leaves.setdefault(f'"{name}"', column)
        self.paths = list(self.leaves) + [f'"{name}"' for name in favourites] * 3
        self.aliases = {path: f"c{i}" for i, path in enumerate(self.leaves)}
        self.flat = pa.table({self.aliases[path]: self.flatten(path) for path in self.leaves})

    def is_comparable(self, path):
        return path != '"opaque"' and not pa.types.is_nested(self.leaves[path].type)

    def flatten(self, path):
        array = storage(self.leaves[path])
        return array if self.is_comparable(path) else pc.if_else(array.is_valid(), True, None)

    def make(self, depth=2):
        if depth == 0 or self.rng.random() < 0.45:
            return self.test(self.rng.choice(self.paths))
        word = self.rng.choice(["AND", "OR", "NOT"])
        if word == "NOT":
            return tuple(f"NOT ({side})" for side in self.make(depth - 1))
        pairs = zip(self.make(depth - 1), self.make(depth - 1), strict=True)
        return tuple(f"({left}) {word} ({right})" for left, right in pairs)

    def test(self, path):
        rng, array, alias = self.rng, self.leaves[path], self.aliases[path]
        kind = array.type
        pairs = zip(plain(array), storage(array).to_pylist(), strict=True)
        known = [(ours, theirs) for ours, theirs in pairs if ours is not None and ours == ours]
        negation = rng.choice(["", "NOT "])
        if not known or not self.is_comparable(path) or rng.random() < 0.12:
            return f"{path} IS {negation}NULL", f"{alias} IS {negation}NULL"
        if pa.types.is_floating(kind) and rng.random() < 0.25:
            return f"{path} IS {negation}NAN", f"{negation}isnan({alias})"
        if pa.types.is_string(kind) and rng.random() < 0.35:
            prefix = rng.choice(known)[0][: rng.choice([0, 1, 2, 3, 17, 70])]
            return (
                f"{path} {negation}STARTS WITH {literal(prefix, kind)}",
                f"{negation}starts_with({alias}, {duckdb_literal(prefix, kind)})",
            )
        operator = rng.choice(["=", "=", "!=", "<", "<=", ">", ">=", "IN", "NOT IN"])
        if pa.types.is_boolean(kind):
            operator = rng.choice(["=", "!="])
        picked = rng.choices(known, k=rng.choice([2, 3, 20]) if "IN" in operator else 1)
        picked = [neighbour(rng, pair, kind) if rng.random() < 0.3 else pair for pair in picked]
        shape = "({})" if "IN" in operator else "{}"
        ours = shape.format(", ".join(literal(value, kind) for value, _ in picked))
        theirs = shape.format(", ".join(duckdb_literal(value, kind) for _, value in picked))
        theirs = f"{alias} {operator} {theirs}"
        if pa.types.is_floating(kind):
            # DuckDB sorts NaN above every number.
            theirs = (
                f"CASE WHEN isnan({alias}) THEN {operator in ('!=', 'NOT IN')} ELSE {theirs} END"
            )
        return f"{path} {operator} {ours}", theirs


def neighbour(rng, pair, kind):
    """A value close to one in the table, and likely not in it: plain, and as stored."""
    ours, stored = pair
    if isinstance(stored, str) or kind == pa.binary():
        return (rng.choice([stored[:-1], stored[:2], stored + stored[-1:]]),) * 2
    if type(stored) is int and stored != 0:
        nearer = stored - 1 if stored > 0 else stored + 1
        return ours // stored * nearer, nearer
    return (-stored,) * 2 if isinstance(stored, float) else pair


def duckdb_literal(value, kind):
    if isinstance(value, str):
        return f"decode(from_hex('{value.encode().hex()}'))"
    if isinstance(value, bytes):
        return f"from_hex('{value.hex()}')"
    if isinstance(value, Decimal):
        return f"'{value:f}'::DECIMAL({kind.precision},{kind.scale})"
    return f"'{value!r}'::DOUBLE" if isinstance(value, float) else repr(value)

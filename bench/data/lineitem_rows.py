"""Seeded rows with the distributions of TPC-H's lineitem."""

import datetime as dt

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

SEED = 20240229

EPOCH = dt.date(1970, 1, 1)
FIRST_ORDER_DAY = (dt.date(1992, 1, 1) - EPOCH).days
LAST_ORDER_DAY = (dt.date(1998, 8, 2) - EPOCH).days
CURRENT_DAY = (dt.date(1995, 6, 17) - EPOCH).days

MONEY = pa.decimal128(15, 2)
LINEITEM_SCHEMA = pa.schema(
    [
        ("l_orderkey", pa.int64()),
        ("l_partkey", pa.int64()),
        ("l_suppkey", pa.int64()),
        ("l_linenumber", pa.int32()),
        ("l_quantity", MONEY),
        ("l_extendedprice", MONEY),
        ("l_discount", MONEY),
        ("l_tax", MONEY),
        ("l_returnflag", pa.string()),
        ("l_linestatus", pa.string()),
        ("l_shipdate", pa.date32()),
        ("l_commitdate", pa.date32()),
        ("l_receiptdate", pa.date32()),
        ("l_shipinstruct", pa.string()),
        ("l_shipmode", pa.string()),
        ("l_comment", pa.string()),
    ]
)
SHIP_INSTRUCTIONS = ["COLLECT COD", "DELIVER IN PERSON", "NONE", "TAKE BACK RETURN"]
SHIP_MODES = ["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"]
VOCABULARY = """
    the regular final ironic even bold carefully furiously slyly quickly blithely
    packages requests accounts deposits express special pending unusual silent
    fluffily foxes ideas theodolites pinto beans instructions dependencies excuses
    platelets asymptotes courts dolphins sleep wake are cajole haggle nag use boost
    affix detect integrate about above according to across after against along
    alongside of among around at atop before behind beneath beside besides between
    beyond by despite during except for from inside instead into near on outside
    over past since through throughout toward under until up upon without with
    within multipliers sauternes warthogs frets dinos attainments somas patterns
    forges braids frays warhorses dugouts notornis epitaphs pearls tithes waters
    orbits gifts sheaves depths sentiments decoys realms pains grouches escapades
    maintain nod was lose sublate solve thrash promise engage hinder print breach
    eat grow impress mold poach serve run dazzle snooze doze unwind kindle play hang
    believe doubt furious sly careful blithe quick fluffy slow quiet ruthless thin
    close dogged daring brave stealthy permanent enticing idle busy sometimes always
    never slowly quietly ruthlessly thinly closely doggedly daringly bravely
"""
WORDS = VOCABULARY.split()


def money_array(cents: NDArray[np.int64]) -> pa.Array:
    """Turn non-negative unscaled values into decimal(15, 2)."""
    halves = np.zeros((len(cents), 2), dtype="<i8")
    halves[:, 0] = cents
    return pa.Array.from_buffers(MONEY, len(cents), [None, pa.py_buffer(halves)])


def comment_array(rng: np.random.Generator, rows: int) -> pa.Array:
    """Cut a stream of Zipf-distributed words into pieces of 10 to 43 bytes."""
    offsets = np.zeros(rows + 1, dtype=np.int32)
    np.cumsum(rng.integers(10, 44, rows), out=offsets[1:])
    text_bytes = int(offsets[-1])
    weights = 1 / (np.arange(len(WORDS)) + 5)
    words = pa.array([f"{word} " for word in WORDS])
    shortest = min(map(len, WORDS)) + 1
    picks = rng.choice(len(WORDS), text_bytes // shortest + 1, p=weights / weights.sum())
    text = words.take(picks).buffers()[2].slice(0, text_bytes)
    return pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), text)


def lineitem_rows(rows: int, seed: int = SEED) -> pa.Table:
    """Generate rows with TPC-H lineitem's distributions, ordered by order key."""
    rng = np.random.default_rng(seed)
    lines_per_order = rng.integers(1, 8, rows)
    order = np.repeat(np.arange(rows), lines_per_order)[:rows]
    first_row_of_order = np.cumsum(lines_per_order) - lines_per_order
    order_day = rng.integers(FIRST_ORDER_DAY, LAST_ORDER_DAY + 1, rows)[order]
    ship_day = order_day + rng.integers(1, 122, rows)
    commit_day = order_day + rng.integers(30, 91, rows)
    receipt_day = ship_day + rng.integers(1, 31, rows)
    part_key = rng.integers(1, 200_001, rows)
    quantity = rng.integers(1, 51, rows)
    unit_cents = 90_000 + part_key // 10 % 20_001 + 100 * (part_key % 1_000)
    return_flag = np.where(receipt_day > CURRENT_DAY, 2, rng.integers(0, 2, rows))
    columns = [
        order // 8 * 32 + order % 8 + 1,  # TPC-H uses 8 of every 32 keys.
        part_key,
        rng.integers(1, 10_001, rows),
        (np.arange(rows) - first_row_of_order[order] + 1).astype(np.int32),
        money_array(quantity * 100),
        money_array(quantity * unit_cents),
        money_array(rng.integers(0, 11, rows)),
        money_array(rng.integers(0, 9, rows)),
        pa.array(["A", "R", "N"]).take(return_flag),
        pa.array(["F", "O"]).take((ship_day > CURRENT_DAY).astype(np.int8)),
        ship_day.astype(np.int32),
        commit_day.astype(np.int32),
        receipt_day.astype(np.int32),
        pa.array(SHIP_INSTRUCTIONS).take(rng.integers(0, len(SHIP_INSTRUCTIONS), rows)),
        pa.array(SHIP_MODES).take(rng.integers(0, len(SHIP_MODES), rows)),
        comment_array(rng, rows),
    ]
    return pa.Table.from_arrays(columns, schema=LINEITEM_SCHEMA)

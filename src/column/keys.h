/*
 * A set of row keys over several columns, numbered 0, 1, 2… in the order that they arrive.
 *
 * Keys are equal when bg_value_compare finds every pair of values equal: null equals null, NaN
 * equals NaN, and the two zeros differ. Lists and maps are equal entry by entry, in stored order.
 * Batches may differ by a promotion of int, float or decimal, and in their other columns.
 */
#ifndef BG_KEYS_H
#define BG_KEYS_H

#include "base/keyset.h"
#include "column/column.h"

#define BG_NO_KEY UINT32_MAX

/* Set the first two members and zero the rest. Many threads may probe a set that none changes. */
struct bg_keys {
    /* Borrowed. Fields at any depth of structs; with none, the key is every column of the batch. */
    const int32_t *field_ids;
    size_t field_count;

    struct bg_keyset set;
    struct bg_buf hashes; /* uint64_t, one for each key: what `filter` is made from. */
    struct bg_buf filter; /* A bloom filter, which settles most absent rows without a search. */
};

BG_INLINE size_t bg_keys_count(const struct bg_keys *keys)
{
    return keys->set.count;
}

BG_INLINE size_t bg_keys_memory_bytes(const struct bg_keys *keys)
{
    return keys->set.slots.len + keys->set.ends.len + keys->set.bytes.len + keys->hashes.len +
           keys->filter.len;
}

/* A bloom filter is a power of two of 64-bit words. A key sets these bits in this one of them. */
BG_INLINE uint64_t *bg_bloom_word(const struct bg_buf *filter, uint64_t hash)
{
    return BG_BUF_ITEMS(filter, uint64_t) + (hash >> 32 & (BG_BUF_COUNT(filter, uint64_t) - 1));
}

BG_INLINE uint64_t bg_bloom_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash & 63) | UINT64_C(1) << (hash >> 6 & 63) |
           UINT64_C(1) << (hash >> 12 & 63);
}

/* Sizes `out`, and writes a uint64_t for each row, which rows that are equal as keys share. */
BG_NODISCARD bergy_status bg_keys_hash(const struct bg_column *batch, struct bg_buf *out,
                                       bergy_error *err);

/*
 * Adds every row's key. `numbers`, unless NULL, gets one for each row: a row brought a new key if
 * its number is the count so far. After a failure the set can only be disposed of. Here and below,
 * a batch that lacks a key field is BERGY_INVALID.
 */
BG_NODISCARD bergy_status bg_keys_add(struct bg_keys *keys, const struct bg_column *batch,
                                      uint32_t *numbers, bergy_error *err);

/* Gives each row's key number, or BG_NO_KEY. */
BG_NODISCARD bergy_status bg_keys_find(const struct bg_keys *keys, const struct bg_column *batch,
                                       uint32_t *numbers, bergy_error *err);

/* Writes a bit for each row, in whole 64-bit words: whether its key is in the set. */
BG_NODISCARD bergy_status bg_keys_match(const struct bg_keys *keys, const struct bg_column *batch,
                                        uint8_t *found, bergy_error *err);

/*
 * Appends bytes that are equal exactly for values that are equal as keys. They tell their own end.
 */
void bg_key_spell(struct bg_buf *key, const struct bg_column *column, size_t row);

/* Forgets the keys, and keeps the fields. */
void bg_keys_dispose(struct bg_keys *keys);

#endif

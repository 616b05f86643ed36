/* Indexes for large IN sets, so that a row costs the same however many values there are. */
#ifndef BG_SET_H
#define BG_SET_H

#include "base/keyset.h"
#include "schema/value.h"

/* Up to here, one pass over a column for each value is quicker than an index. */
#define BG_SMALL_SET 8

struct bg_set_index {
    /* Integers that lie close together: a bit for each from `first` to `first + span`. */
    const uint8_t *bits;
    int64_t first;
    uint64_t span;
    /* Otherwise the bytes of each value's member of bg_value. The buffers are the arena's. */
    struct bg_keyset keys;
};

/* `values` are sorted and distinct, and a zero is positive. NULL when memory is short. */
const struct bg_set_index *bg_set_index_new(const struct bg_type *type,
                                            const struct bg_value *values, size_t count,
                                            struct bg_arena *arena);

#endif

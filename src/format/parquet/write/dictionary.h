/* A column chunk's dictionary: it gives each distinct value a code, in order of arrival. */
#ifndef BG_PARQUET_WRITE_DICTIONARY_H
#define BG_PARQUET_WRITE_DICTIONARY_H

#include "format/parquet/write/stats.h"

/* Set `max_bytes` and zero the rest. */
struct pqw_dictionary {
    size_t max_bytes;
    size_t expected_count; /* A hint: how many entries it is likely to reach. */
    size_t count;
    struct bg_buf plain; /* The entries, as the dictionary page holds them. */
    /* It passed `max_bytes`, or its values collide. The last call's codes are then unusable. */
    bool is_full;

    struct bg_buf slots; /* uint32_t: a code plus one, or 0. */
    struct bg_buf keys;  /* For strings: what is compared, for each code. */
    /* Integers in a narrow range index `slots` by their distance from `base`, with no hash. */
    bool is_direct;
    uint64_t base;
    int64_t min, max;
    bool is_growing_fast;
};

/* Fills codes[start, end). For integers, `stats` must have the values' bounds. */
BG_NODISCARD bergy_status pqw_dictionary_encode(struct pqw_dictionary *dictionary,
                                                const struct pqw_leaf *leaf,
                                                const struct pqw_values *values,
                                                const struct pqw_stats *stats, size_t start,
                                                size_t end, uint32_t *codes, bergy_error *err);

/* Keeps the first `count` entries, which take `bytes`, and frees what encoding more would need. */
void pqw_dictionary_close(struct pqw_dictionary *dictionary, size_t count, size_t bytes);

size_t pqw_dictionary_memory_bytes(const struct pqw_dictionary *dictionary);
void pqw_dictionary_dispose(struct pqw_dictionary *dictionary);

#endif

/*
 * Bringing together the records that have the same key, within a share of the memory budget. Keys
 * are compared whole, never by hash.
 */
#ifndef BG_SCAN_BUCKETS_H
#define BG_SCAN_BUCKETS_H

#include "base/error.h"
#include "base/str.h"
#include "bergy/common.h"

struct bg_buckets;

/* The first two members mean what the caller likes. */
struct bg_keyed_record {
    uint64_t number;
    uint32_t tag : 31;
    uint32_t is_probe : 1; /* It is visited only if a record that is none has brought its key. */
    uint32_t key_len;      /* Set by bg_buckets_add. */
};

/* `value` belongs to the record's key, and starts at 0. */
typedef bergy_status bg_record_visitor(void *context, struct bg_keyed_record record, int64_t *value,
                                       bergy_error *err);

/* Each pass meets the records of one key in the order that they were added. */
struct bg_bucket_passes {
    bg_record_visitor *first;  /* It may meet records again, with their values back at 0. */
    bg_record_visitor *second; /* May be NULL. It meets each once, after the first has met all. */
    bool may_skip_zeros;       /* The second has nothing to do for a key whose value is 0. */
    void *context;
    const bergy_runtime *runtime; /* May be NULL. Its callback can cancel. */
};

/* The records take up to `share_bytes` before they spill, and the keys being compared as much. */
BG_NODISCARD bergy_status bg_buckets_new(size_t share_bytes, struct bg_buckets **out,
                                         bergy_error *err);
BG_NODISCARD bergy_status bg_buckets_add(struct bg_buckets *buckets, struct bg_keyed_record record,
                                         struct bg_str key, bergy_error *err);
BG_NODISCARD bergy_status bg_buckets_visit(struct bg_buckets *buckets,
                                           const struct bg_bucket_passes *passes, bergy_error *err);

/* Accepts NULL. */
void bg_buckets_free(struct bg_buckets *buckets);

#endif

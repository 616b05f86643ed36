/* What a scan asks of a data file, in any format. */
#ifndef BG_FORMAT_READ_H
#define BG_FORMAT_READ_H

#include <stdatomic.h>

#include "bergy/arrow.h"
#include "column/source.h"
#include "expr/filter.h"
#include "schema/name_mapping.h"

/* A value for a field that the file does not store under its id: an identity partition value. */
struct bg_constant {
    int32_t field_id;
    struct bg_value value;
};

/* What pruning saved. Readers on many threads add to one of these. */
struct bg_read_counts {
    atomic_uint_fast64_t files_read;
    atomic_uint_fast64_t row_groups_read, row_groups_skipped;
    atomic_uint_fast64_t bytes_read, bytes_skipped;
};

/* Everything here is borrowed, and must outlive the readers that were given it. */
struct bg_read_request {
    /*
     * The struct to return, matched by id at every depth, with promotion. It may have no fields.
     * A field that the file lacks takes its constant, else the column that the name mapping finds,
     * else its initial default, else null. The top-level field BG_ID_POS takes the row's position.
     */
    const struct bg_type *projection;
    /* Only rows that match are returned. NULL matches all. */
    const struct bg_filter *filter;
    /* A struct that has every field which the filter tests, whether projected or not. */
    const struct bg_type *filter_fields;
    const struct bg_constant *constants;
    size_t constant_count;
    const struct bg_name_mapping *name_mapping; /* May be NULL. */
    /* If set, clears in `keep` the bit of each deleted row from position `first` on. Any thread. */
    void (*mask_deleted)(const void *context, uint64_t first, size_t count, uint8_t *keep);
    /* If set, likewise for rows that match, given as a batch of the struct `key_fields`. */
    bergy_status (*mask_keys)(const void *context, const struct bg_column *keys, uint8_t *keep,
                              bergy_error *err);
    const struct bg_type *key_fields;
    const void *mask_context;
    size_t batch_rows; /* The most in a batch; 0 for BG_BATCH_ROWS. Long values shorten batches. */
    size_t threads;    /* How many may decode one batch's columns; 0 is 1. */
    bool no_pruning;   /* Test every row and trust no statistic, to check pruning against. */
    /* Columns may come already in this layout: see column/views.h and column/narrow.h. */
    bergy_layout layout;
    /*
     * Fail on a value that a table would read as another, such as a timestamp whose nanoseconds
     * would be dropped. A scan must allow those.
     */
    bool is_import;
    struct bg_read_counts *counts; /* May be NULL. */
};

/* The field's constant, or NULL. */
const struct bg_value *bg_find_constant(const struct bg_constant *constants, size_t count,
                                        int32_t field_id);

/*
 * Whether a struct holds one of the constants. If so it is not null, even in a file that lacks it.
 */
bool bg_holds_constant(const struct bg_type *type, const struct bg_constant *constants,
                       size_t count);

/* The part of the struct `fields` that the filter tests. NULL when memory is short. */
const struct bg_type *bg_tested_fields(const struct bg_type *fields, const struct bg_filter *filter,
                                       struct bg_arena *arena);

/* For a file without ids where there is no name mapping: every column would read as null. */
BG_NODISCARD bergy_status bg_fail_unmapped(const bergy_field *field, bergy_error *err);

#endif

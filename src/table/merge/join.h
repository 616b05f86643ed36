/* Pairing the rows of a merge's input with the table's by their key, within the memory budget. */
#ifndef BG_TABLE_MERGE_JOIN_H
#define BG_TABLE_MERGE_JOIN_H

#include "table/merge/input.h"

/* What it means if two rows of the input have the same key. */
enum bg_repeats {
    BG_REPEATS_ALLOWED,
    BG_REPEATS_REFUSED,
    BG_REPEATS_LATEST /* Only the one with the greatest BG_INPUT_ORDER counts, or the last of those.
                       */
};

/* It outlives the join. */
struct bg_join_setup {
    const struct bg_key *key;
    const struct bg_type *input_type, *found_type;
    const bergy_runtime *runtime;
    enum bg_repeats repeats;
    bool joins_zeros;   /* The two zeros of a float are one key. */
    bool is_one_to_one; /* A key of the input that the table has twice is an error. */
    bool needs_pairs;   /* Otherwise a row of the table is paired with just one of its matches. */

    void *context;
    /* Gives `sink` the table's rows. It is called once. */
    bergy_status (*read_table)(void *context, struct bg_sink sink, bergy_error *err);
    /* Row i of one batch matches row i of the other. */
    bergy_status (*matched)(void *context, const struct bg_column *found,
                            const struct bg_column *input, bergy_error *err);
    bergy_status (*not_matched)(void *context, const struct bg_column *input, bergy_error *err);
};

struct bg_join;

BG_NODISCARD bergy_status bg_join_new(const struct bg_join_setup *setup, struct bg_join **out,
                                      bergy_error *err);

/* Takes a keyed batch of the input. In a key, null equals null and NaN equals NaN. */
BG_NODISCARD bergy_status bg_join_add(struct bg_join *join, const struct bg_column *input,
                                      bergy_error *err);

/* Reads the table, unless there was no input, and reports every row of the input. */
BG_NODISCARD bergy_status bg_join_finish(struct bg_join *join, bergy_error *err);

void bg_join_free(struct bg_join *join);

#endif

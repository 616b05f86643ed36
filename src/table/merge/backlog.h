/*
 * The rows of a merge's input, which wait here while the join works on their keys alone. They come
 * back in the input's order, so that inserted rows stay as well clustered as they came.
 */
#ifndef BG_TABLE_MERGE_BACKLOG_H
#define BG_TABLE_MERGE_BACKLOG_H

#include "encoding/roaring.h"
#include "table/merge/input.h"
#include "write/grouper.h"

/* Start zeroed. Both stores have a partition for each block: some rows that follow each other. */
struct bg_backlog {
    uint64_t budget_bytes;
    struct bg_store rows;
    struct bg_buf block_ends; /* uint64_t: the number of each block's last row. */
    size_t last_block_bytes;
    struct bg_store matches;   /* Rows of the table, each with the number of a row of the input. */
    struct bg_grouper grouper; /* For the matches. */
    struct bg_roaring unmatched;
};

/* `found` is NULL for rows without a match. Otherwise row i of one matches row i of the other. */
typedef bergy_status (*bg_backlog_visitor)(void *context, const struct bg_column *found,
                                           const struct bg_column *input, bergy_error *err);

BG_NODISCARD bergy_status bg_backlog_init(struct bg_backlog *backlog,
                                          const struct bg_type *input_type,
                                          const struct bg_type *found_type,
                                          const bergy_runtime *runtime, struct bg_arena *arena,
                                          bergy_error *err);

/* Takes the next batch of the input, which is not empty. */
BG_NODISCARD bergy_status bg_backlog_add(struct bg_backlog *backlog, const struct bg_column *input,
                                         bergy_error *err);

/* These take what the join says of some rows, in any order. Of `keyed` they read the numbers. */
BG_NODISCARD bergy_status bg_backlog_match(struct bg_backlog *backlog,
                                           const struct bg_column *found,
                                           const struct bg_column *keyed, bergy_error *err);
BG_NODISCARD bergy_status bg_backlog_no_match(struct bg_backlog *backlog,
                                              const struct bg_column *keyed, bergy_error *err);

/* Gives back the rows of which something was said. */
BG_NODISCARD bergy_status bg_backlog_visit(struct bg_backlog *backlog, bg_backlog_visitor visit,
                                           void *context, bergy_error *err);

void bg_backlog_dispose(struct bg_backlog *backlog);

#endif

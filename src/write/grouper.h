/* Bringing together the rows of a batch that have the same partition number. */
#ifndef BG_WRITE_GROUPER_H
#define BG_WRITE_GROUPER_H

#include "write/store.h"

/* Set `threads` and zero the rest. */
struct bg_grouper {
    size_t threads;
    struct bg_buf numbers; /* The caller puts a uint32_t here for each row of the next batch. */

    struct bg_buf positions, order, spans;
    struct bg_column grouped;
};

/* A batch in which each partition's rows lie together, in the order that they had. */
struct bg_groups {
    const struct bg_column *batch;
    const struct bg_span *spans; /* By partition number. */
    size_t span_count;
};

/*
 * The result lasts until the next call, and may be `batch` itself. Every batch must have the same
 * type, which outlives the grouper.
 */
BG_NODISCARD bergy_status bg_group_rows(struct bg_grouper *grouper, const struct bg_column *batch,
                                        size_t partition_count, struct bg_groups *out,
                                        bergy_error *err);

void bg_grouper_dispose(struct bg_grouper *grouper);

#endif

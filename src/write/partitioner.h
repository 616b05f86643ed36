/* Grouping rows by typed partition tuple (table spec, "Partitioning"). One thread at a time. */
#ifndef BG_WRITE_PARTITIONER_H
#define BG_WRITE_PARTITIONER_H

#include "column/keys.h"
#include "schema/spec.h"
#include "write/grouper.h"

/* Set `spec` and the grouper's threads, and zero the rest. Partitions are numbered as they first
 * appear. */
struct bg_partitioner {
    const struct bg_spec *spec;
    struct bg_grouper grouper;

    struct bg_keys keys;
    struct bg_buf tuples; /* const struct bg_value *, in `arena`. */
    struct bg_arena arena;
};

/* As bg_group_rows. `batch` has rows, and the spec's sources. */
BG_NODISCARD bergy_status bg_partitioner_group(struct bg_partitioner *partitioner,
                                               const struct bg_column *batch, struct bg_groups *out,
                                               bergy_error *err);

BG_INLINE size_t bg_partitioner_count(const struct bg_partitioner *partitioner)
{
    return BG_BUF_COUNT(&partitioner->tuples, const struct bg_value *);
}

BG_INLINE const struct bg_value *bg_partitioner_tuple(const struct bg_partitioner *partitioner,
                                                      size_t partition)
{
    return BG_BUF_ITEMS(&partitioner->tuples, const struct bg_value *)[partition];
}

/* Frees all but the tuples, once no more rows will come. */
void bg_partitioner_trim(struct bg_partitioner *partitioner);
void bg_partitioner_dispose(struct bg_partitioner *partitioner);

#endif

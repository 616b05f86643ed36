/* The row group in the making: a chunk for each leaf, encoded on several threads. */
#ifndef BG_PARQUET_WRITE_ROW_GROUP_H
#define BG_PARQUET_WRITE_ROW_GROUP_H

#include "format/parquet/write/chunk.h"
#include "format/parquet/writer.h"

struct pq_scratch {
    size_t threads;
    struct bg_buf tasks;
    struct pqw_workspace workspaces[];
};

/* Set `settings` and zero the rest. */
struct pqw_row_group {
    const struct pq_settings *settings;
    struct pqw_chunk *chunks; /* NULL until the first round. */
    struct bg_arena arena;    /* For the bounds of pages. */
    size_t rows;
    /* Dictionaries count uncompressed in both, until the group is finished. */
    size_t stored_bytes, uncompressed_bytes;
    size_t memory_bytes;
};

BG_NODISCARD bergy_status pqw_row_group_encode(struct pqw_row_group *group,
                                               const struct pqw_round *round,
                                               struct pq_scratch *scratch, bergy_error *err);

/* Finishes each chunk. The group must have rows. */
BG_NODISCARD bergy_status pqw_row_group_finish(struct pqw_row_group *group,
                                               struct pq_scratch *scratch, bergy_error *err);

/* Frees everything, and leaves the group ready for more rows. */
void pqw_row_group_clear(struct pqw_row_group *group);

#endif

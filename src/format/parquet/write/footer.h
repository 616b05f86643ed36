/* The end of a file: the page indexes and the footer, gathered as row groups finish. */
#ifndef BG_PARQUET_WRITE_FOOTER_H
#define BG_PARQUET_WRITE_FOOTER_H

#include "format/parquet/write/chunk.h"

/* Start zeroed. */
struct pqw_footer {
    struct bg_buf groups; /* struct pqw_group_record */
    struct bg_buf chunks; /* Where each chunk's part of the next three ends. */
    struct bg_buf column_metadata, column_indexes, offset_indexes;
};

struct pqw_group_record {
    int64_t offset, rows;
    int64_t stored_bytes, uncompressed_bytes;
};

/*
 * Records a row group that will be stored at `offset`: its finished chunks in order, and then their
 * bloom filters, each after its checksums. `arena` is only for scratch.
 */
BG_NODISCARD bergy_status pqw_footer_add_group(struct pqw_footer *footer,
                                               const struct pq_settings *settings,
                                               const struct pqw_chunk *chunks, size_t rows,
                                               uint64_t offset, struct bg_arena *arena,
                                               bergy_error *err);

/* Appends all that follows the last row group, which ends at `offset`. */
BG_NODISCARD bergy_status pqw_footer_write(const struct pqw_footer *footer,
                                           const struct pq_settings *settings,
                                           bergy_properties key_values, uint64_t offset,
                                           struct bg_buf *out, bergy_error *err);

void pqw_footer_dispose(struct pqw_footer *footer);

#endif

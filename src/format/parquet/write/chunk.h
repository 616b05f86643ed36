/* A column chunk in the making: one leaf's pages in the current row group. */
#ifndef BG_PARQUET_WRITE_CHUNK_H
#define BG_PARQUET_WRITE_CHUNK_H

#include "format/parquet/write/forecast.h"
#include "format/parquet/write/page.h"

/* Rows of a batch that are encoded together. No page outlasts its round. */
struct pqw_round {
    const struct bg_column *batch;
    size_t start, end;
    size_t expected_rows; /* How many the row group is likely to reach. */
    bool is_last;         /* Of its row group. */
};

enum pqw_mode {
    PQW_ON_TRIAL, /* It has a dictionary, and too few values yet to judge it by. */
    PQW_CODED,
    PQW_PLAIN
};

struct pqw_chunk {
    const struct pq_settings *settings;
    const struct pqw_leaf *leaf;
    enum pqw_mode mode;
    struct pqw_dictionary dictionary;
    struct pqw_sample sample;
    struct pqw_page dictionary_page; /* Has bytes once the chunk is finished, if it needs one. */
    struct bg_buf bloom;             /* The bits; once the chunk is finished, as stored. */

    struct bg_buf pages; /* struct pqw_page */
    /* The pages that pqw_chunk_tally has seen, and their sums. */
    size_t tallied_pages, coded_pages;
    size_t stored_bytes, uncompressed_bytes;
    struct pqw_totals totals;
};

void pqw_chunk_init(struct pqw_chunk *chunk, const struct pq_settings *settings,
                    const struct pqw_leaf *leaf);
void pqw_chunk_dispose(struct pqw_chunk *chunk);

BG_INLINE struct pqw_page *pqw_chunk_pages(const struct pqw_chunk *chunk)
{
    return BG_BUF_ITEMS(&chunk->pages, struct pqw_page);
}

BG_INLINE size_t pqw_chunk_page_count(const struct pqw_chunk *chunk)
{
    return BG_BUF_COUNT(&chunk->pages, struct pqw_page);
}

/* A round takes three steps. The first cuts its rows into pages, which have no bytes yet. */
BG_NODISCARD bergy_status pqw_chunk_plan(struct pqw_chunk *chunk, const struct pqw_round *round,
                                         bergy_error *err);

/* If so, the round's pages may be encoded at the same time. Otherwise they go in order. */
bool pqw_chunk_pages_are_independent(const struct pqw_chunk *chunk);

BG_NODISCARD bergy_status pqw_chunk_encode(struct pqw_chunk *chunk, const struct pqw_round *round,
                                           struct pqw_page *page, struct pqw_workspace *workspace,
                                           bergy_error *err);

/* Adds up the round's pages, and moves their bounds from the batch to `arena`, shortened. */
BG_NODISCARD bergy_status pqw_chunk_tally(struct pqw_chunk *chunk, struct bg_arena *arena,
                                          bergy_error *err);

/* After the last round: makes the dictionary page and the bloom filter. */
BG_NODISCARD bergy_status pqw_chunk_finish(struct pqw_chunk *chunk, struct pqw_workspace *workspace,
                                           bergy_error *err);

#endif

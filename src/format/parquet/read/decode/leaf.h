/*
 * A reader of one column chunk, which only moves forward. It is lazy: a page is decompressed when a
 * row in it is wanted, and the dictionary when a page uses it. Rows count from the group's first.
 */
#ifndef BG_PARQUET_READ_DECODE_LEAF_H
#define BG_PARQUET_READ_DECODE_LEAF_H

#include "expr/filter.h"
#include "format/parquet/read/decode/pages.h"
#include "format/parquet/read/decode/values.h"

/* The rows that one step reads. */
struct pqr_rows {
    uint64_t first;
    size_t count;
    size_t picked;         /* How many of them are wanted. */
    const uint32_t *picks; /* Their indices from `first`; NULL for all. */
    const uint8_t *keep;   /* The same as a bitmap. */
    size_t byte_limit;     /* For one column's values. */
};

/* An offset index: where each data page starts. A last entry marks the chunk's end. */
struct pqr_locations {
    size_t count;
    struct pqr_location {
        uint64_t offset, first_row;
    } * pages;
};

enum pqr_leaf_mode {
    PQ_FLAT,       /* The levels only say which values are null, and are kept as a bitmap. */
    PQ_NESTED,     /* The levels are kept, to build the structs and lists above. */
    PQ_LEVELS_ONLY /* And the values are not wanted. */
};

/* A position in the loaded page. It can be copied, to read from there again. */
struct pqr_position {
    uint64_t row; /* The rows that have begun before it. */
    size_t entry; /* Among the levels. */
    struct pqr_values values;
};

struct pqr_leaf {
    const struct pqr_conversion *conversion;
    const struct pqr_node *node;
    const struct pqr_chunk *chunk;
    enum pqr_leaf_mode mode;
    uint64_t row_count;
    struct pqr_pages pages;
    struct pqr_locations locations; /* May be empty. */
    uint64_t next_offset;
    int64_t entries_passed;
    bool has_dictionary, makes_views, is_narrow;
    struct pqr_dictionary dictionary;

    /* The current page. */
    struct pqr_page_header header;
    uint64_t page_end_row; /* Not known in a repeated column. */
    bool is_loaded, has_nulls;
    size_t entry_count;
    uint8_t last_definition;
    struct bg_buf body, plain, validity, repetitions, definitions;
    struct pqr_position at;

    /* If set, a filter on this column alone, and what the current page's header says of it. */
    const struct bg_filter *test;
    enum bg_match verdict;
};

/* `leaf` starts zeroed, and must be disposed of also after a failure. */
BG_NODISCARD bergy_status pqr_leaf_init(struct pqr_leaf *leaf, const struct bg_parquet_file *file,
                                        size_t group, const struct pqr_conversion *conversion,
                                        enum pqr_leaf_mode mode, size_t siblings, bergy_error *err);
void pqr_leaf_dispose(struct pqr_leaf *leaf);
void pqr_leaf_rewind(struct pqr_leaf *leaf);

/* Says that the rows from `row` on will be skipped, so that their pages are not read ahead. */
void pqr_leaf_set_horizon(struct pqr_leaf *leaf, uint64_t row);

/* Only between pages, since it moves the window. */
BG_NODISCARD bergy_status pqr_leaf_load_dictionary(struct pqr_leaf *leaf,
                                                   struct pqr_scratch *scratch, bergy_error *err);

/* Moves a column that is not repeated to the header of the page that holds the row. */
BG_NODISCARD bergy_status pqr_leaf_find_page(struct pqr_leaf *leaf, uint64_t row, bergy_error *err);

/* Moves to the row's first entry, in a loaded page. */
BG_NODISCARD bergy_status pqr_leaf_seek(struct pqr_leaf *leaf, uint64_t row,
                                        struct pqr_scratch *scratch, bergy_error *err);

/* Whether the next entry, if any, begins a row. Loads a page if only that can tell. */
BG_NODISCARD bergy_status pqr_leaf_at_row_start(struct pqr_leaf *leaf, struct pqr_scratch *scratch,
                                                bool *out, bergy_error *err);

/* Counts the page's next entries that come before `row`, up to a block, and the rows they begin. */
size_t pqr_leaf_entries_before(const struct pqr_leaf *leaf, uint64_t row, size_t *rows);

/* Counts the values, which is to say not the nulls, among the page's next entries. */
size_t pqr_leaf_count_values(const struct pqr_leaf *leaf, size_t entries);

#endif

/* The input of a merge: its rows, fitted to the table and cut down to what the clauses need. */
#ifndef BG_TABLE_MERGE_INPUT_H
#define BG_TABLE_MERGE_INPUT_H

#include "table/merge/clause.h"
#include "table/rows/key.h"
#include "write/batches.h"

/* The children of a batch of the input. Those that a merge has no use for are all null. */
enum {
    BG_INPUT_KEY,    /* In the key's flat type. */
    BG_INPUT_ORDER,  /* Bytes that are greater for a later row. */
    BG_INPUT_NUMBER, /* The row's, from 1. */
    BG_INPUT_GIVEN,  /* What `*` takes, in the table's types. */
    BG_INPUT_OWN,    /* What expressions read, in the input's own types. */
    BG_INPUT_MISSING /* The set of the table's fields that the row has no value for. */
};

/* A keyed batch has only the first of those children, which are all that a join needs. */
#define BG_KEYED_CHILDREN (BG_INPUT_NUMBER + 1)

/* Start zeroed. */
struct bg_merge_input {
    struct bg_edit *edit;
    struct bg_source *source;
    const bergy_schema *schema;              /* Its columns, with ids of their own. */
    const struct bg_type *type, *keyed_type; /* Of its batches. */
    struct bg_key key;
    const struct bg_formula **key_values; /* For each key column; NULL for one of the same name. */
    struct bg_sort_order latest_by;
    const struct bg_type *pairing; /* Its columns that those two read. */
    uint8_t *never_given; /* The set of the table's fields that every row so far has missed. */

    /* The input's columns that go into a batch's children, and the casts of the first two. */
    const struct bg_type *key_from, *given_from;
    struct bg_caster *key_caster, *given_caster;
    const bergy_field *missing_column;
    uint64_t rows;
};

/* Takes over `rows`, and evolves the table for them if the edit's options ask for that. */
BG_NODISCARD bergy_status bg_merge_input_open(struct bg_merge_input *input, struct bg_edit *edit,
                                              struct ArrowArrayStream *rows,
                                              const bergy_merge *merge, bergy_error *err);

/* Decides what to keep of each row, and completes the clauses that take all columns. */
BG_NODISCARD bergy_status bg_merge_input_plan(struct bg_merge_input *input,
                                              const bergy_merge *merge,
                                              const struct bg_names *names,
                                              struct bg_clause *clauses, bergy_error *err);

/* Gives `sink` all the rows, in batches that are small beside the memory budget. */
BG_NODISCARD bergy_status bg_merge_input_read(struct bg_merge_input *input, struct bg_sink sink,
                                              bergy_error *err);

/* Afterwards, fails if the clause reads a column that no row had, and so has only seen nulls. */
BG_NODISCARD bergy_status bg_merge_input_check_read(const struct bg_merge_input *input,
                                                    const struct bg_clause *clause,
                                                    bergy_error *err);

void bg_merge_input_close(struct bg_merge_input *input);

/* The number of one row of a batch. */
static inline size_t bg_input_row_number(const struct bg_column *batch, size_t row)
{
    return BG_BUF_ITEMS(&batch->children[BG_INPUT_NUMBER].values, uint64_t)[row];
}

#endif

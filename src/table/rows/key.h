/* The key columns of a merge or a row delta. */
#ifndef BG_TABLE_ROWS_KEY_H
#define BG_TABLE_ROWS_KEY_H

#include "table/rows/edit.h"

/* It lives in the change's arena. */
struct bg_key {
    const int32_t *ids;
    size_t count;
    const struct bg_type *type; /* The table's struct, with these fields alone. */
    /* The same fields side by side, in the key's order, optional and with their dotted names. */
    const struct bg_type *flat;
};

/* With no names, the schema's identifier fields. */
BG_NODISCARD bergy_status bg_key_resolve(struct bg_edit *edit, const char *const *names,
                                         size_t name_count, struct bg_key *out, bergy_error *err);

/* Ends the message with the key of one row of a `flat` batch, and returns BERGY_INVALID. */
bergy_status bg_key_name_row(const struct bg_column *keys, size_t row, bergy_error *err);

/* Takes over a stream, also on failure, and gives its key's columns alone. */
BG_NODISCARD bergy_status bg_key_open_rows(const struct bg_key *key, const struct bg_edit *edit,
                                           struct ArrowArrayStream *rows, struct bg_source **out,
                                           bergy_error *err);

/* What one key column has held so far. Start zeroed. */
struct bg_key_values {
    bool has_null, has_value;
    struct bg_keyset distinct; /* Encoded; it stops growing once there are too many to list. */
    struct bg_buf lowest, highest;
};

BG_NODISCARD bergy_status bg_key_values_add(struct bg_key_values *values,
                                            const struct bg_column *column, bergy_error *err);

/* A filter that every one of those values passes. NULL when memory is short. */
const struct bg_filter *bg_key_values_filter(const struct bg_key_values *values,
                                             const bergy_field *field, struct bg_arena *arena);
void bg_key_values_dispose(struct bg_key_values *values);

#endif

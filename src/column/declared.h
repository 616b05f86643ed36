/* Columns of declared SQL types. */
#ifndef BG_COLUMN_DECLARED_H
#define BG_COLUMN_DECLARED_H

#include "column/source.h"

/* BERGY_INVALID, quoting it, for a value that the declared type refuses. Its row is `*bad_row`. */
BG_NODISCARD bergy_status bg_column_check_declared(const struct bg_column *column, size_t *bad_row,
                                                   bergy_error *err);

/* For a counted time: its Arrow format, and its values in that format's unit and width. */
const char *bg_counted_time_format(const struct bg_type *type);
BG_NODISCARD bergy_status bg_counted_time_export(struct bg_column *column, bergy_error *err);

/*
 * The type with Iceberg's own times in place of counted ones, for a file that has no table to say
 * what its numbers mean. It is `type` itself if that has none, and NULL when memory is short.
 */
const struct bg_type *bg_type_with_plain_times(const struct bg_type *type, struct bg_arena *arena);

#endif

/* Fitting rows from elsewhere to a table's schema, by name, losing nothing silently. */
#ifndef BG_CAST_H
#define BG_CAST_H

#include "column/source.h"

struct bg_cast_options {
    const char *origin;       /* The file that errors name; may be NULL. Copied. */
    bool truncate_timestamps; /* Floor nanoseconds that the column cannot hold, and do not fail. */
    bool drop_other_columns;  /* Pass over those that the target lacks, and do not fail. */
    bool validates; /* The input is a file that nothing has checked: see column/validate.h. */
    bool omits_row; /* The caller says which row an error is about. */
};

/*
 * Takes over `source`, also on failure, and borrows `target`. Columns match by name, ignoring case
 * where no exact match exists; a missing one takes its write default, or null. A column that the
 * target lacks, or whose type cannot be converted, fails here. A value that does not fit, or a null
 * in a required column, fails when its batch is read, naming origin, row, column and value.
 */
BG_NODISCARD bergy_status bg_source_cast(struct bg_source *source, const struct bg_type *target,
                                         const struct bg_cast_options *options,
                                         struct bg_source **out, bergy_error *err);

#endif

/* Fitting rows from elsewhere to a table's schema, by name, losing nothing silently. */
#ifndef BG_CAST_H
#define BG_CAST_H

#include "column/source.h"

struct bg_cast_options {
    const char *origin;       /* The file that errors name; may be NULL. Copied. */
    bool truncate_timestamps; /* Floor nanoseconds that the column cannot hold, and do not fail. */
    bool drop_other_columns;  /* Pass over columns that the target lacks, and do not fail. */
    bool refuses_codes;       /* Fail on the text that bg_cast_check_code does. */
    bool omits_row;           /* The caller says which row an error is about. */
    /* A required field that the input lacks is null, unless it lies in a list or a map. */
    bool may_lack_required;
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

/* The same for one batch after another. It borrows `target`. */
struct bg_caster;

BG_NODISCARD bergy_status bg_caster_new(const struct bg_type *from, const struct bg_type *target,
                                        const struct bg_cast_options *options,
                                        struct bg_caster **out, bergy_error *err);

/* Replaces the batch, or after a failure disposes of it. */
BG_NODISCARD bergy_status bg_caster_apply(struct bg_caster *self, struct bg_column *batch,
                                          bergy_error *err);

/* Appends the dotted name of each field that the input lacks, with a NUL after it. */
void bg_caster_list_lacking(const struct bg_caster *self, struct bg_buf *names);

void bg_caster_free(struct bg_caster *self);

/* BERGY_INVALID if `to` is a number and the text is a code, such as 007 or +41446681800. */
BG_NODISCARD bergy_status bg_cast_check_code(struct bg_str text, const struct bg_type *to,
                                             bergy_error *err);

/* The first field of `wanted`, at any depth, that `given` has no field for; NULL if none. */
const bergy_field *bg_cast_find_lacking(const struct bg_type *wanted, const struct bg_type *given);

#endif

/* Reading a file that has types of its own, as Parquet does, into the type of a load. */
#ifndef BG_LOAD_TYPED_H
#define BG_LOAD_TYPED_H

#include "column/source.h"
#include "load/choice.h"
#include "load/text/options.h"

/* The struct of the columns that `choice`, which may be NULL, takes from a file's. */
BG_NODISCARD bergy_status bg_typed_columns(const struct bg_type *type,
                                           const struct bg_choice *choice, struct bg_arena *arena,
                                           const struct bg_type **out, bergy_error *err);

/*
 * Takes over `rows`, which are from bg_parquet_source, also on failure, and borrows the rest. Rows
 * that do not fit `type` are counted or rejected, as those of a text are.
 */
BG_NODISCARD bergy_status bg_typed_source(struct bg_source *rows, const char *location,
                                          const struct bg_type *type,
                                          const struct bg_text_options *options,
                                          struct bg_source **out, bergy_error *err);

#endif

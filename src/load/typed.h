/* Reading a file that has types of its own, as Parquet and ORC do, into the type of a load. */
#ifndef BG_LOAD_TYPED_H
#define BG_LOAD_TYPED_H

#include "column/source.h"
#include "load/choice.h"
#include "load/kinds.h"
#include "load/text/options.h"

/* The struct of the columns that `choice`, which may be NULL, takes from a file's. */
BG_NODISCARD bergy_status bg_typed_columns(const struct bg_type *type,
                                           const struct bg_choice *choice, struct bg_arena *arena,
                                           const struct bg_type **out, bergy_error *err);

/* The rows of a file of such a format, in its own types. Takes over `input`, also on failure. */
BG_NODISCARD bergy_status bg_typed_open(enum bg_file_kind format, struct bg_input *input,
                                        size_t threads, struct bg_source **out, bergy_error *err);

/*
 * Takes over `rows`, which are from bg_typed_open, also on failure, and borrows the rest. Rows that
 * do not fit `type` are counted or rejected, as those of a text are.
 */
BG_NODISCARD bergy_status bg_typed_source(enum bg_file_kind format, struct bg_source *rows,
                                          const char *location, const struct bg_type *type,
                                          const struct bg_text_options *options,
                                          struct bg_source **out, bergy_error *err);

#endif

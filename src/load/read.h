/* Reading files one after another as a single stream. */
#ifndef BG_LOAD_READ_H
#define BG_LOAD_READ_H

#include "base/keyset.h"
#include "bergy/files.h"

/*
 * As bergy_files_read, with options that have been copied. It takes over `derived`: the columns
 * that the input of an upsert may lack.
 */
BG_NODISCARD bergy_status bg_load_read(const char *const *locations, size_t count,
                                       const bergy_files_read_options *given,
                                       struct bg_keyset *derived, struct ArrowArrayStream *out,
                                       bergy_error *err);

#endif

/* One type for all the rows of a load, from a first pass over its files. */
#ifndef BG_LOAD_INFER_H
#define BG_LOAD_INFER_H

#include "load/load.h"

/*
 * Starts from the schema that is given, if any. The result lives as long as the load. `*total_rows`
 * is 0 unless every file states its number of rows.
 */
BG_NODISCARD bergy_status bg_load_infer(struct bg_load *load, const bergy_files_read_options *given,
                                        const bergy_runtime *runtime, const struct bg_type **out,
                                        uint64_t *total_rows, bergy_error *err);

#endif

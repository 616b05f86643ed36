/* Describing a Parquet file that something else wrote, so that a table can take it as it is. */
#ifndef BG_IMPORT_H
#define BG_IMPORT_H

#include "format/metrics_mode.h"
#include "metadata/data_file.h"
#include "metadata/table_metadata.h"

/* Threads may share it. */
struct bg_import {
    bergy_io *io;
    const struct bg_metadata *table;
    const struct bg_name_mapping *mapping; /* For files without field ids. */
    const struct bg_metrics_modes *modes;
};

struct bg_import_notes {
    bool needs_mapping;
    bool has_unmarked_shapes; /* Their column lacks Parquet's logical type. */
};

/*
 * Fills a record in `arena`, under the table's current spec.
 * BERGY_INVALID if its columns do not fit the table or its rows span partitions.
 */
BG_NODISCARD bergy_status bg_import_file(const struct bg_import *import, const char *location,
                                         struct bg_arena *arena, struct bg_data_file *out,
                                         struct bg_import_notes *notes, bergy_error *err);

#endif

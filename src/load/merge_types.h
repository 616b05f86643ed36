/*
 * The types in which files are read for a merge. A column that `*` takes has the table's type. Any
 * other must only suit the expressions that read it. Parquet keeps its own types there. Text has
 * none, so it goes by its use: inferring one could turn `1.10` into `1.1` on its way to a string.
 */
#ifndef BG_LOAD_MERGE_TYPES_H
#define BG_LOAD_MERGE_TYPES_H

#include "bergy/files.h"
#include "load/plan.h"
#include "load/text/profile.h"
#include "schema/schema.h"

/* What the files were found to hold. */
struct bg_input_seen {
    const struct bg_type *type;
    const struct bg_profile *profile; /* NULL for Parquet. */
};

/*
 * `*type` has the schema's columns and then the input's others, and is changed as the options'
 * `merge` and `latest_by` need. The result may borrow from the findings and the schema.
 */
BG_NODISCARD bergy_status bg_type_for_merge(const struct bg_type **type,
                                            struct bg_input_seen findings,
                                            const bergy_files_read_options *options,
                                            struct bg_load_plan *plan, struct bg_arena *arena,
                                            bergy_error *err);

#endif

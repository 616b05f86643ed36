/*
 * Choosing a scan's columns, the table's and the metadata ones (table spec, "Reserved Field IDs").
 */
#ifndef BG_SCAN_READ_COLUMNS_H
#define BG_SCAN_READ_COLUMNS_H

#include "compute/compute.h"
#include "metadata/table_metadata.h"
#include "schema/metadata_columns.h"

/* The struct to read when only the number of rows matters. */
extern const struct bg_type bg_no_columns;

/* The fields of all the table's specs in one struct, by id. NULL when memory is short. */
const struct bg_type *bg_unified_partition_type(const struct bg_metadata *metadata,
                                                struct bg_arena *arena);

/* The struct of those of `ids` that are metadata columns. NULL when memory is short. */
const struct bg_type *bg_metadata_columns_among(const struct bg_metadata *metadata,
                                                const int32_t *ids, size_t count,
                                                struct bg_arena *arena);

/* What an expression over the table's rows can name: the schema's columns, and the metadata ones.
 */
BG_NODISCARD bergy_status bg_table_names(const struct bg_metadata *metadata,
                                         const bergy_schema *schema, bool ignore_case,
                                         struct bg_arena *arena, struct bg_names *out,
                                         bergy_error *err);

/* bg_filter_bind, with those names. */
BG_NODISCARD bergy_status bg_table_filter_bind(const struct bg_metadata *metadata,
                                               const bergy_schema *schema, const bergy_expr *expr,
                                               bool ignore_case, struct bg_arena *arena,
                                               const struct bg_filter **out, bergy_error *err);

/* The struct of the named columns, as bergy_scan_options describes them. */
BG_NODISCARD bergy_status bg_select_columns(const struct bg_metadata *metadata,
                                            const bergy_schema *schema, const char *const *names,
                                            size_t count, bool ignore_case, struct bg_arena *arena,
                                            const struct bg_type **out, bergy_error *err);

/*
 * Adds to the struct `type` the fields of the struct `more` that it lacks, after its own, at every
 * depth of structs. NULL when memory is short or an argument is NULL.
 */
const struct bg_type *bg_struct_union(const struct bg_type *type, const struct bg_type *more,
                                      struct bg_arena *arena);

/* Likewise, adds metadata columns. */
const struct bg_type *bg_struct_with_metadata(const struct bg_type *type, const int32_t *ids,
                                              size_t count, struct bg_arena *arena);

/* Adds the fields with these ids, taking any that `schema` has dropped from the table's others. */
BG_NODISCARD bergy_status bg_struct_with_keys(const struct bg_metadata *metadata,
                                              const bergy_schema *schema, const int32_t *ids,
                                              size_t count, struct bg_arena *arena,
                                              const struct bg_type **type, bergy_error *err);

#endif

/* Name mappings: field ids for files that have none (table spec, "Column Projection"). */
#ifndef BG_NAME_MAPPING_H
#define BG_NAME_MAPPING_H

#include "base/name_index.h"
#include "schema/type.h"

#define BG_NAME_MAPPING_PROPERTY "schema.name-mapping.default"

/* Hive once kept the names of an ORC file's columns only in its metastore. */
#define BG_HIVES_FIRST_COLUMN "_col0"
#define BG_HIVES_NAMES "an old Hive file calls its columns _col0, _col1 and so on"
#define BG_MAP_HIVES_NAMES                                                                         \
    "add each of those to its column's names in the table's " BG_NAME_MAPPING_PROPERTY

/* A mapped field. The root has only children. */
struct bg_name_mapping {
    int32_t field_id; /* May be BG_NO_FIELD_ID. */
    size_t name_count;
    const char *const *names;
    size_t child_count;
    const struct bg_name_mapping *children;
    struct bg_name_index by_name; /* The children. */
};

BG_NODISCARD bergy_status bg_name_mapping_parse(const char *text, struct bg_arena *arena,
                                                const struct bg_name_mapping **out,
                                                bergy_error *err);
void bg_name_mapping_format(struct bg_buf *out, const struct bg_name_mapping *mapping);

/*
 * Maps the names in `type` that `previous`, which may be NULL, has not given to another field: a
 * name that moved would take that field's values in old files with it. Borrows from both. NULL when
 * memory is short.
 */
const struct bg_name_mapping *bg_name_mapping_update(const struct bg_name_mapping *previous,
                                                     const struct bg_type *type,
                                                     struct bg_arena *arena);

/* The child that goes by `name`, or NULL. Accepts a NULL `mapping`. */
const struct bg_name_mapping *bg_name_mapping_child(const struct bg_name_mapping *mapping,
                                                    struct bg_str name);

#endif

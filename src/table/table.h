/* The table handle. */
#ifndef BG_TABLE_H
#define BG_TABLE_H

#include "bergy/data_file.h"
#include "catalog/catalog.h"
#include "metadata/data_file.h"

/* The name by which a table that is kept elsewhere was reached. */
struct bg_alias {
    bergy_catalog *catalog;
    bergy_identifier name;
    bool is_federated;
    const bergy_schema *read_schema; /* NULL for the table's own. */
    /* Looks the name up again. */
    bergy_status (*load)(bergy_catalog *catalog, bergy_identifier name, bergy_table **out,
                         bergy_error *err);
};

struct bergy_table {
    struct bg_ref ref;
    struct bg_arena arena;
    bergy_catalog *catalog; /* NULL if it is read-only. */
    bergy_identifier name;
    const char *opened_from; /* The file or folder, if it was opened without a catalog. */
    struct bg_table_state state;
    const struct bg_alias *alias; /* May be NULL. Users see its catalog, name and schema. */
    bool is_sealed;               /* Not even loose data files may be written for it. */
};

/* Makes a handle with no state yet, so that nothing is left to fail once a commit has landed. */
BG_NODISCARD bergy_status bg_table_new(bergy_catalog *catalog, bergy_identifier name,
                                       bergy_table **out, bergy_error *err);

/* As bg_table_new, for another version of `table`. */
BG_NODISCARD bergy_status bg_table_new_version(const bergy_table *table, bergy_table **out,
                                               bergy_error *err);

/* Copies the alias into a handle that nobody else has yet, in place of any that it had. */
BG_NODISCARD bergy_status bg_table_set_alias(bergy_table *table, const struct bg_alias *alias,
                                             bergy_error *err);

static inline bergy_identifier bg_table_shown_name(const bergy_table *table)
{
    return table->alias != NULL ? table->alias->name : table->name;
}

static inline const bergy_schema *bg_table_read_schema(const bergy_table *table)
{
    return table->alias != NULL ? table->alias->read_schema : NULL;
}

/* Loads a table as bg_catalog_find does, and follows no lake definition. */
BG_NODISCARD bergy_status bg_table_find(bergy_catalog *catalog, bergy_identifier name,
                                        bergy_table **out, bergy_error *err);

/* Loads the latest table, and tells whether it lacks the snapshot. False if it cannot be loaded. */
bool bg_table_has_expired(const bergy_table *table, int64_t snapshot_id);

/* Refuses a table that has no catalog, or is encrypted. */
BG_NODISCARD bergy_status bg_table_check_writable(const bergy_table *table, bergy_error *err);

/* Hands a new handle to a caller that may have passed NULL for it. */
static inline void bg_table_give(bergy_table **table, bergy_table **out)
{
    if (out != NULL) {
        *out = *table;
        *table = NULL;
    }
}

/* The public types of these records are the internal structs under another name. */
static inline const bergy_snapshot *bg_snapshot_handle(const struct bg_snapshot *snapshot)
{
    return (const bergy_snapshot *)snapshot;
}

static inline const bergy_data_file *bg_data_file_handle(const struct bg_data_file *file)
{
    return (const bergy_data_file *)file;
}

static inline const struct bg_data_file *bg_data_file_of(const bergy_data_file *handle)
{
    return (const struct bg_data_file *)handle;
}

#endif

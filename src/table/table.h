/* The table handle. */
#ifndef BG_TABLE_H
#define BG_TABLE_H

#include "bergy/data_file.h"
#include "catalog/catalog.h"
#include "metadata/data_file.h"

struct bergy_table {
    struct bg_ref ref;
    struct bg_arena arena;
    bergy_catalog *catalog; /* NULL if it is read-only. */
    bergy_identifier name;
    const char *opened_from; /* The file or folder, if it was opened without a catalog. */
    struct bg_table_state state;
};

/* Makes a handle with no state yet, so that nothing is left to fail once a commit has landed. */
BG_NODISCARD bergy_status bg_table_new(bergy_catalog *catalog, bergy_identifier name,
                                       bergy_table **out, bergy_error *err);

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

/* The public names of these records are opaque aliases. */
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

/* What the layers above need of a catalog besides bergy/catalog.h: a table's metadata, by name. */
#ifndef BG_CATALOG_H
#define BG_CATALOG_H

#include "bergy/sys/catalog.h"
#include "catalog/identifier.h"
#include "catalog/site.h"
#include "catalog/wrapper.h"
#include "metadata/update/update.h"

/* A table at one moment, and the storage that reaches its files. Both are owned. */
struct bg_table_state {
    struct bg_metadata *metadata;
    bergy_io *io;
};

static inline struct bg_table_state bg_table_state_retain(const struct bg_table_state *state)
{
    return (struct bg_table_state){ bg_metadata_retain(state->metadata),
                                    bergy_io_retain(state->io) };
}

/* Accepts a zeroed state, which is what a failed call leaves. */
void bg_table_state_dispose(struct bg_table_state *state);

/*
 * `known` is NULL, or what the caller last saw of the table. It is reused if it is still current,
 * and if the name has since gone to another table, by UUID, that is BERGY_NO_SUCH_TABLE.
 */
BG_NODISCARD bergy_status bg_catalog_load(bergy_catalog *catalog, bergy_identifier name,
                                          const struct bg_metadata *known,
                                          struct bg_table_state *out, bergy_error *err);

/*
 * As bg_catalog_load, but a missing table costs no search for a similar name. The second call makes
 * that search, and adds its result to the message.
 */
BG_NODISCARD bergy_status bg_catalog_find(bergy_catalog *catalog, bergy_identifier name,
                                          struct bg_table_state *out, bergy_error *err);
void bg_catalog_suggest_table(bergy_catalog *catalog, bergy_identifier name, bergy_error *err);

/* Appends the location of the table's metadata file, without reading that. */
BG_NODISCARD bergy_status bg_catalog_find_file(bergy_catalog *catalog, bergy_identifier name,
                                               struct bg_buf *out, bergy_error *err);

/* As bergy_catalog_open_folder. The state's storage is `io`. */
BG_NODISCARD bergy_status bg_catalog_find_by_folder(bergy_catalog *catalog, const char *folder,
                                                    bergy_io *io, struct bg_table_state *out,
                                                    bergy_error *err);

/* Whether the catalog plans the scans of a table that has this storage. */
bool bg_catalog_plans_scans(const bergy_io *io);

/* As the back end's `plan_scan`. `*out` is the storage to read with, and is owned. */
BG_NODISCARD bergy_status bg_catalog_plan_scan(bergy_catalog *catalog, bergy_identifier name,
                                               bergy_io *io, const char *request,
                                               bergy_tasks_visitor visit, void *context,
                                               bergy_io **out, bergy_error *err);

/* Gives a name to an existing metadata file. BERGY_EXISTS if the name is taken. */
BG_NODISCARD bergy_status bg_catalog_register(bergy_catalog *catalog, bergy_identifier name,
                                              const char *metadata_location,
                                              struct bg_table_state *out, bergy_error *err);

/*
 * Points the name of `old` at another metadata file, in one step. BERGY_CONFLICT if `old` is no
 * longer current. BERGY_UNSUPPORTED unless the catalog keeps a pointer for each table.
 */
BG_NODISCARD bergy_status bg_catalog_register_over(bergy_catalog *catalog, bergy_identifier name,
                                                   const struct bg_table_state *old,
                                                   const char *metadata_location,
                                                   struct bg_table_state *out, bergy_error *err);

/* As bg_catalog_register, for a file that the caller has just written, so that no other catalog has
 * it. */
BG_NODISCARD bergy_status bg_catalog_register_new(bergy_catalog *catalog, bergy_identifier name,
                                                  const char *metadata_location,
                                                  struct bg_table_state *out, bergy_error *err);

/*
 * Prepares a new table and writes nothing: appends the updates that create it to `updates`, and
 * gives the state that they lead to. Commit them, with any that follow, under the requirements that
 * bg_require_for_updates gives for no base. Fails at once if the name is taken or the namespace is
 * absent.
 *
 * The catalog's `table-default.*` and `table-override.*` properties are applied. A NULL location
 * becomes `<warehouse>/<namespace>/<table>`, or a folder under the namespace's `location`, with a
 * UUID added if that holds any file.
 */
BG_NODISCARD bergy_status bg_catalog_stage_create(bergy_catalog *catalog, bergy_identifier name,
                                                  const struct bg_table_definition *table,
                                                  struct bg_updates *updates,
                                                  struct bg_table_state *out, bergy_error *err);

/*
 * Fills the empty `out` with the folder under which new tables go in a namespace that has these
 * properties. It stays empty if there is none.
 */
BG_NODISCARD bergy_status bg_catalog_namespace_home(bergy_catalog *catalog, bergy_identifier space,
                                                    bergy_properties properties, struct bg_buf *out,
                                                    bergy_error *err);

/* Makes the table at once. Not every server can stage one. */
BG_NODISCARD bergy_status bg_catalog_create(bergy_catalog *catalog, bergy_identifier name,
                                            const struct bg_table_definition *table,
                                            struct bg_table_state *out, bergy_error *err);
bool bg_catalog_creates_tables(const bergy_catalog *catalog);

/* Only removes the name. bergy_catalog_drop_table also notes that in the table's record. */
BG_NODISCARD bergy_status bg_catalog_drop_table(bergy_catalog *catalog, bergy_identifier name,
                                                bergy_error *err);

static inline bool bg_is_missing(bergy_status status)
{
    return status == BERGY_NO_SUCH_TABLE || status == BERGY_NO_SUCH_NAMESPACE;
}

/* Whether it is a SQL catalog, whose rows bg_sql_visit_tables can search. */
bool bg_catalog_is_sql(const bergy_catalog *catalog);

/* Whether the catalog ignores the case of names, and stores them in lower case. */
bool bg_catalog_folds_names(const bergy_catalog *catalog);

/*
 * Opens the SQLite database at a location, only to read it, with the name and storage of `like`.
 * `*out` is NULL if there is no such file.
 */
BG_NODISCARD bergy_status bg_catalog_peek(const bergy_catalog *like, const char *database,
                                          bergy_catalog **out, bergy_error *err);

/* NULL for a NULL catalog. */
const struct bg_site *bg_catalog_site(const bergy_catalog *catalog);

/* The configuration file that the catalog was told to read before the usual ones, or NULL. */
const char *bg_catalog_config_file(const bergy_catalog *catalog);

#endif

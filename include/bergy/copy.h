/** Tables in other places: copying one, and folders that were copied or moved (docs/copying.md). */
#ifndef BERGY_COPY_H
#define BERGY_COPY_H

#include "bergy/table.h"

BERGY_BEGIN_DECLS

/** Zero or NULL selects the default, as does NULL for the whole. */
typedef struct bergy_copy_options {
    uint64_t struct_size;
    const char *location; /**< Of the copy. Default: where the catalog puts a new table. */
    const char *ref;      /**< Copy only the state of this branch or tag, as `main`. */
    uint64_t dry_run;     /**< Only count what would be sent. */
    const bergy_runtime *runtime;
    /**
     * To have other processes send the files. If any are missing, this is called once, on the
     * caller's thread, with at most `max_tasks` texts for bergy_copy_task_run(), and with the
     * storage of the copy's folder. It returns BERGY_OK once all have ended, and any other status
     * ends the call. What the tasks have left unsent, the call sends itself.
     */
    bergy_status (*run_tasks)(void *context, const char *const *tasks, size_t task_count,
                              bergy_io *target, bergy_error *err);
    void *context;
    uint64_t max_tasks; /**< Default: 16. */
} bergy_copy_options;

/**
 * Start from BERGY_INIT. It counts only the files that are sent unchanged, and not those that hold
 * paths and are rewritten, such as manifests.
 */
typedef struct bergy_copy_report {
    uint64_t struct_size;
    uint64_t snapshots; /**< How many the copy has. */
    uint64_t files_sent, bytes_sent;
    uint64_t files_present; /**< An earlier run had sent them. */
    uint64_t was_current;   /**< Not zero if the copy existed, and lacked nothing. */
} bergy_copy_report;

/**
 * Copies a table, as the handle has it, to a name in any catalog. The source may be read-only, and
 * is never written to. The copy has a UUID of its own, needs no file of the source, and appears
 * only when it is whole. Called again, it goes on where it stopped, or sends what is new.
 *
 * @param report May be NULL.
 * @param out    May be NULL. Owned: the copy, or NULL after a dry run.
 * @return BERGY_EXISTS if the name is another table's, or the location holds other files.
 *         BERGY_INVALID if the copy has commits of its own. BERGY_CORRUPT for a damaged source.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_copy(const bergy_table *table,
                                                        bergy_catalog *catalog,
                                                        bergy_identifier name,
                                                        const bergy_copy_options *options,
                                                        bergy_copy_report *report,
                                                        bergy_table **out, bergy_error *err);

/**
 * Sends the files of one task of bergy_copy_options.run_tasks. It needs no catalog, and may be
 * repeated. `source` and `target` reach the two tables' files, and NULL is the local disk.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_copy_task_run(const char *task, bergy_io *source,
                                                           bergy_io *target,
                                                           const bergy_runtime *runtime,
                                                           bergy_error *err);

/** What became of one table. Its texts last for the call that it is passed to. */
typedef struct bergy_relocation {
    uint64_t struct_size;
    bergy_identifier name;
    const char *from, *to;      /**< Its location, as it was recorded and as it is. May be NULL. */
    uint64_t files_written;     /**< Manifest lists, manifests and delete files. */
    const bergy_error *failure; /**< NULL unless the table could not be relocated. */
} bergy_relocation;

/** Zero or NULL selects the default, as does NULL for the whole. */
typedef struct bergy_relocate_options {
    uint64_t struct_size;
    uint64_t dry_run; /**< Change nothing, but visit the tables that need relocating. */
    /**
     * Called on the caller's thread for each table that needed relocating, or that failed. Its
     * `err` is never NULL, and any status but BERGY_OK ends the call.
     */
    bergy_status (*visit)(void *context, const bergy_relocation *relocation, bergy_error *err);
    void *context;
    const bergy_runtime *runtime;
} bergy_relocate_options;

/**
 * Makes the paths in a copied or moved table its own, in one commit, as its first write would. No
 * data file is rewritten, and no file is changed or deleted. Any other table is left alone.
 *
 * @param out May be NULL. Owned: the table as it then is.
 * @return BERGY_UNSUPPORTED for a copy in a catalog whose server writes the metadata.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_relocate(const bergy_table *table,
                                                            const bergy_relocate_options *options,
                                                            bergy_table **out, bergy_error *err);

/**
 * As bergy_table_relocate(), for every table of the catalog, and for its views, lake definitions
 * and namespaces. It goes on after a table that fails, and then returns the first failure.
 *
 * @return BERGY_NOT_FOUND if a SQLite catalog has no file, or a Hadoop warehouse none in it.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_relocate(bergy_catalog *catalog,
                                                              const bergy_relocate_options *options,
                                                              bergy_error *err);

BERGY_END_DECLS

#endif

/** Tables in other places: folders that were copied or moved. See docs/copying.md. */
#ifndef BERGY_COPY_H
#define BERGY_COPY_H

#include "bergy/table.h"

BERGY_BEGIN_DECLS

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
    uint64_t dry_run; /**< Only tell `visit` what needs it. */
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
 * The same for every table of the catalog, and for its views, lake definitions and namespaces. It
 * goes on after a table that fails, and then returns the first failure.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_relocate(bergy_catalog *catalog,
                                                              const bergy_relocate_options *options,
                                                              bergy_error *err);

BERGY_END_DECLS

#endif

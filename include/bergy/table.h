/**
 * Tables: creating and opening them, and what their metadata says.
 *
 * A `bergy_table` is a table at one moment. It never changes, and threads may share it: a commit or
 * a refresh gives a new handle. Every `out` table is owned, for bergy_table_release(), and is NULL
 * after a failure. What the getters lend lasts as long as the handle.
 */
#ifndef BERGY_TABLE_H
#define BERGY_TABLE_H

#include "bergy/catalog.h"
#include "bergy/schema.h"

BERGY_BEGIN_DECLS

typedef struct bergy_table bergy_table;
typedef struct bergy_snapshot bergy_snapshot;

/** The id of no snapshot. */
#define BERGY_NO_SNAPSHOT INT64_C(-1)

/** A new table. Only `schema` is needed. Nothing here is kept. */
typedef struct bergy_table_definition {
    uint64_t struct_size;
    /** Its fields get new ids, from 1, unless `keep_field_ids` is set. */
    const bergy_schema *schema;
    /**
     * Such as `day(ts), bucket(16, id) as shard, region, cell(geometry, 4)`, or the table spec's
     * JSON.
     */
    const char *partition_by;
    /** Such as `region, day(ts) desc nulls first`, or the table spec's JSON. */
    const char *sort_by;
    /** Default: a folder of its own in the catalog's warehouse. */
    const char *location;
    bergy_properties properties;
    /** Default: 2, or 3 if the schema needs it. */
    int64_t format_version;
    /** A geometry or geography column, to order rows by along a Hilbert curve. */
    const char *cluster_by;
    /**
     * Keep the field ids of `schema`. That is needed to add files that have those ids: see
     * bergy_schema_for_files().
     */
    uint64_t keep_field_ids;
} bergy_table_definition;

/**
 * Creates an empty table. BERGY_EXISTS if the name is taken. To add the first rows too, see
 * bergy_transaction_create().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_create_table(
    bergy_catalog *catalog, bergy_identifier name, const bergy_table_definition *definition,
    bergy_table **out, bergy_error *err);

BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_load_table(bergy_catalog *catalog,
                                                                bergy_identifier name,
                                                                bergy_table **out,
                                                                bergy_error *err);

/**
 * Gives a name to an existing metadata file, or to the current one of a table's folder. While the
 * table has another name too, neither deletes any file: see docs/ownership.md.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_register_table(bergy_catalog *catalog,
                                                                    bergy_identifier name,
                                                                    const char *location,
                                                                    bergy_table **out,
                                                                    bergy_error *err);

/**
 * Opens a read-only table from a metadata file or a table's folder, without a catalog.
 *
 * @param io Retained. NULL is the local disk.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_open(bergy_io *io, const char *location,
                                                        bergy_table **out, bergy_error *err);

/**
 * Opens a table's folder, read-only, at the version that the catalog has now, which a refresh
 * keeps. The folder alone cannot tell: its newest version may be of a commit that never landed.
 *
 * The name that the folder suggests is tried first. Every table is looked at only in a SQLite
 * catalog, or for a folder in the catalog's warehouse.
 *
 * @param io The storage that reaches the folder, which is retained. NULL is the catalog's.
 * @return BERGY_NO_SUCH_TABLE if no table was found that has its metadata there.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_open_folder(bergy_catalog *catalog,
                                                                 const char *folder, bergy_io *io,
                                                                 bergy_table **out,
                                                                 bergy_error *err);

/** Gives the table as it is now. BERGY_NO_SUCH_TABLE if its name has gone to another table. */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_refresh(const bergy_table *table,
                                                           bergy_table **out, bergy_error *err);

/**
 * Gives the table as another of its metadata files has it, in the same catalog: the way to carry a
 * handle to another process. BERGY_NO_SUCH_TABLE if the file is another table's.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_at_version(const bergy_table *table,
                                                              const char *metadata_location,
                                                              bergy_table **out, bergy_error *err);

/**
 * The same for a version whose file may have been pruned since. `json` is what
 * bergy_table_metadata_json() gave for it, and stands in while `table` still has its snapshot.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_at_saved_version(const bergy_table *table,
                                                                    const char *metadata_location,
                                                                    const char *json,
                                                                    bergy_table **out,
                                                                    bergy_error *err);

/**
 * Commits the REST catalog spec's updates, if its requirements hold, with no retry. That it is
 * still the same table is always required.
 *
 * @param requirements A JSON array, or NULL.
 * @param updates      A JSON array.
 * @param out          May be NULL.
 * @return BERGY_CONFLICT if a requirement fails; BERGY_COMMIT_UNKNOWN if the reply was lost.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_commit(const bergy_table *table,
                                                          const char *requirements,
                                                          const char *updates, bergy_table **out,
                                                          bergy_error *err);

/** Adds a reference, and returns `table`. */
BERGY_API bergy_table *bergy_table_retain(const bergy_table *table);

/** Drops one reference. */
BERGY_API void bergy_table_release(bergy_table *table);

/**
 * These three lend. A table that was opened without a catalog has a NULL catalog, and a name of no
 * parts.
 */
BERGY_API bergy_catalog *bergy_table_catalog(const bergy_table *table);
BERGY_API bergy_identifier bergy_table_name(const bergy_table *table);
BERGY_API bergy_io *bergy_table_io(const bergy_table *table);

BERGY_API int32_t bergy_table_format_version(const bergy_table *table);
BERGY_API const char *bergy_table_location(const bergy_table *table);
BERGY_API int64_t bergy_table_last_updated_ms(const bergy_table *table);
BERGY_API bergy_properties bergy_table_properties(const bergy_table *table);

/** The last numbers that the table has given out. */
BERGY_API int64_t bergy_table_last_sequence_number(const bergy_table *table);
BERGY_API int32_t bergy_table_last_column_id(const bergy_table *table);
BERGY_API int32_t bergy_table_last_partition_id(const bergy_table *table);

/** The `_row_id` that the next new row gets; -1 before format 3. */
BERGY_API int64_t bergy_table_next_row_id(const bergy_table *table);

/** NULL for a format 1 table that has none. */
BERGY_API const char *bergy_table_uuid(const bergy_table *table);

/** NULL for a transaction's view, which no file holds. */
BERGY_API const char *bergy_table_metadata_location(const bergy_table *table);

/** Gives all of the metadata as the table spec's JSON, for bergy_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_metadata_json(const bergy_table *table,
                                                                 char **out, bergy_error *err);

/**
 * Gives the location at which a table with these properties would put a new data file, for
 * bergy_free(). `name` may start with the folders of a partition.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_data_location(const char *table_location,
                                                           bergy_properties properties,
                                                           const char *name, char **out,
                                                           bergy_error *err);

/** The same for the folder of its new metadata files, with a slash at the end. */
BERGY_API BERGY_NODISCARD bergy_status bergy_metadata_folder(const char *table_location,
                                                             bergy_properties properties,
                                                             char **out, bergy_error *err);

/** The current schema, or the one that an external table is read through. */
BERGY_API const bergy_schema *bergy_table_schema(const bergy_table *table);

/**
 * The current schema, also of an external table. Its field ids are those that specs, sort orders
 * and files use.
 */
BERGY_API const bergy_schema *bergy_table_stored_schema(const bergy_table *table);

/** Every schema that the table has had, counting from 0; NULL past the last. */
BERGY_API const bergy_schema *bergy_table_schema_at(const bergy_table *table, size_t index);

/** These give text as in bergy_table_definition, empty for none, for bergy_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_partition_by(const bergy_table *table,
                                                                char **out, bergy_error *err);
BERGY_API BERGY_NODISCARD bergy_status bergy_table_sort_by(const bergy_table *table, char **out,
                                                           bergy_error *err);

/** The head of the main branch; NULL for a table that has never had rows. */
BERGY_API const bergy_snapshot *bergy_table_current_snapshot(const bergy_table *table);

/** Every snapshot that is kept, oldest first, counting from 0; NULL past the last. */
BERGY_API const bergy_snapshot *bergy_table_snapshot_at(const bergy_table *table, size_t index);

/** NULL if there is no such snapshot. */
BERGY_API const bergy_snapshot *bergy_table_find_snapshot(const bergy_table *table, int64_t id);

BERGY_API int64_t bergy_snapshot_id(const bergy_snapshot *snapshot);
BERGY_API int64_t bergy_snapshot_sequence_number(const bergy_snapshot *snapshot);
BERGY_API int64_t bergy_snapshot_timestamp_ms(const bergy_snapshot *snapshot);

/** BERGY_NO_SNAPSHOT if it has none. The parent may have expired. */
BERGY_API int64_t bergy_snapshot_parent_id(const bergy_snapshot *snapshot);

/** `operation`, counts such as `added-records`, and whatever the writer added. */
BERGY_API bergy_properties bergy_snapshot_summary(const bergy_snapshot *snapshot);

/** NULL if the snapshot lists its manifests itself, as format 1 may. */
BERGY_API const char *bergy_snapshot_manifest_list(const bergy_snapshot *snapshot);

/** Each is -1 if it is not recorded. The last two came with format 3. */
BERGY_API int32_t bergy_snapshot_schema_id(const bergy_snapshot *snapshot);
BERGY_API int64_t bergy_snapshot_first_row_id(const bergy_snapshot *snapshot);
BERGY_API int64_t bergy_snapshot_added_rows(const bergy_snapshot *snapshot);

/** What became the table's current state at one time. */
typedef struct bergy_log_entry {
    uint64_t struct_size;
    int64_t timestamp_ms;
    int64_t snapshot_id;           /**< In the snapshot log; otherwise BERGY_NO_SNAPSHOT. */
    const char *metadata_location; /**< In the metadata log; otherwise NULL. */
} bergy_log_entry;

/**
 * The snapshots that have been current, and the table's earlier metadata files, oldest first. Each
 * fills `out`, which starts from BERGY_INIT, counting from 0. It returns false past the last entry.
 */
BERGY_API bool bergy_table_snapshot_log_at(const bergy_table *table, size_t index,
                                           bergy_log_entry *out);
BERGY_API bool bergy_table_metadata_log_at(const bergy_table *table, size_t index,
                                           bergy_log_entry *out);

/** A branch or a tag. A retention setting of 0 is not set. */
typedef struct bergy_ref {
    uint64_t struct_size;
    const char *name;
    int64_t snapshot_id;
    uint64_t is_tag;
    int64_t max_ref_age_ms;
    int64_t max_snapshot_age_ms;   /**< For a branch only. */
    int64_t min_snapshots_to_keep; /**< For a branch only. */
} bergy_ref;

/** Fills `out`, which starts from BERGY_INIT, counting from 0. Returns false past the last ref. */
BERGY_API bool bergy_table_ref_at(const bergy_table *table, size_t index, bergy_ref *out);

/** The same by name. Returns false if there is no such ref. */
BERGY_API bool bergy_table_find_ref(const bergy_table *table, const char *name, bergy_ref *out);

BERGY_END_DECLS

#endif

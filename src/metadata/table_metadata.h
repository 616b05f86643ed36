/*
 * Table metadata (table spec, "Table Metadata" and Appendix C), formats 1 to 3.
 *
 * A `bg_metadata` never changes once it is handed out, and threads may share it. Everything that it
 * points to lasts until its last reference goes. Each `json` is the value as it was read, through
 * which keys that we do not know are written back. To change metadata, see update/update.h.
 */
#ifndef BG_TABLE_METADATA_H
#define BG_TABLE_METADATA_H

#include "base/keyset.h"
#include "base/ref.h"
#include "io/move.h"
#include "schema/format_version.h"
#include "schema/name_mapping.h"
#include "schema/spec.h"

#define BG_MAX_METADATA_BYTES BG_GIB /* After decompression. */
#define BG_MAX_TABLE_VERSIONS 20000  /* Of schemas, of specs and of sort orders, each. */
#define BG_NO_SNAPSHOT INT64_C(-1)
#define BG_MAIN_BRANCH "main"

struct bg_snapshot {
    int64_t id;
    int64_t parent_id;       /* BG_NO_SNAPSHOT if it has none. The parent may have expired. */
    int64_t sequence_number; /* 0 from format 1. */
    int64_t timestamp_ms;
    int64_t first_row_id; /* -1 before format 3, as is `added_rows`. */
    int64_t added_rows;
    int32_t schema_id;            /* -1 if not recorded. */
    const char *operation;        /* NULL if not recorded. */
    bergy_properties summary;     /* As stored, so with "operation". */
    const char *manifest_list;    /* NULL if format 1 names the manifests here instead. */
    const char *const *manifests; /* Used only where there is no list. */
    size_t manifest_count;
    const char *key_id; /* NULL unless the manifest list is encrypted. */
    const struct bg_json *json;
};

/* A branch or a tag. A retention setting that is not set is 0. */
struct bg_snapshot_ref {
    const char *name;
    int64_t snapshot_id;
    bool is_tag;
    int32_t min_snapshots_to_keep;
    int64_t max_snapshot_age_ms;
    int64_t max_ref_age_ms;
    const struct bg_json *json; /* May be NULL. */
};

struct bg_snapshot_log_entry {
    int64_t timestamp_ms;
    int64_t snapshot_id;
    const struct bg_json *json; /* May be NULL. */
};

struct bg_metadata_log_entry {
    int64_t timestamp_ms;
    const char *location;
    const struct bg_json *json; /* May be NULL. */
};

/* A file of table or partition statistics. */
struct bg_statistics_file {
    int64_t snapshot_id;
    const char *location;
    int64_t size_bytes;
    const struct bg_json *json;
};

struct bg_encryption_key {
    const char *id;
    const struct bg_json *json;
};

/*
 * What a commit's updates have done so far, which its later updates may refer to. An id is -1 for
 * none.
 */
struct bg_commit_so_far {
    int32_t added_schema_id, added_spec_id, added_order_id;
    bool has_removed_snapshots;
};

#define BG_NO_COMMIT_YET ((struct bg_commit_so_far){ -1, -1, -1, false })

/*
 * A version that updates have made borrows its values from the version before it, its `base`. Only
 * its lists of snapshots, refs, statistics and logs are its own. Those are freed with its last
 * reference. Its other values stay for as long as a later version borrows them. So a long
 * transaction keeps only one list of snapshots, and what its earlier steps have borrowed stays
 * valid.
 */
struct bg_metadata {
    struct bg_ref ref;
    /* One for each version that borrows from it, and one while it has any reference. */
    atomic_size_t keepers;
    struct bg_metadata *base;
    struct bg_ref *lender;         /* Keeps the values of the updates that made it. May be NULL. */
    struct bg_arena arena;         /* What later versions may borrow. */
    struct bg_arena history;       /* Its own lists. */
    struct bg_keyset snapshot_ids; /* Numbered as `snapshots` is. */
    const char *file_location;     /* NULL for metadata that no file holds yet. */

    /* The next version starts with a copy of everything from here on. */
    int32_t format_version;
    const char *uuid;     /* Format 1 may lack it: NULL. */
    const char *location; /* With no slash at its end. */
    int64_t last_sequence_number;
    int64_t last_updated_ms;
    int64_t next_row_id; /* 0 before format 3. */
    int32_t last_column_id;
    int32_t last_partition_id;
    bergy_properties properties;
    bool is_encrypted;
    /*
     * NULL unless the table is a copy, whose files are not where its metadata file says. `location`
     * and the properties that name folders have then been corrected, but all other paths are still
     * the old ones.
     */
    const struct bg_move *move;

    /* The current ones. Only `snapshot` may be NULL. */
    const bergy_schema *schema;
    const struct bg_spec *spec;
    const struct bg_type *partition_type;
    const struct bg_sort_order *sort_order;
    const struct bg_snapshot *snapshot;

    /*
     * Lists, in the file's order. Lists that share a count are parallel. A `_json` list may hold
     * NULLs.
     */
    size_t schema_count;
    const bergy_schema **schemas;
    const struct bg_json **schema_json;
    size_t spec_count;
    struct bg_spec *specs;
    const struct bg_type **partition_types;
    const struct bg_json **spec_json;
    size_t sort_order_count;
    struct bg_sort_order *sort_orders;
    const struct bg_json **sort_order_json;
    size_t snapshot_count;
    struct bg_snapshot *snapshots;
    size_t ref_count; /* "main" is among them whenever there is a current snapshot. */
    struct bg_snapshot_ref *refs;
    size_t snapshot_log_count;
    struct bg_snapshot_log_entry *snapshot_log;
    size_t metadata_log_count;
    struct bg_metadata_log_entry *metadata_log;
    size_t statistics_count;
    struct bg_statistics_file *statistics;
    size_t partition_statistics_count;
    struct bg_statistics_file *partition_statistics;
    size_t encryption_key_count;
    struct bg_encryption_key *encryption_keys;

    /* The rest is for this folder alone. */
    int32_t schema_id, spec_id, sort_order_id;
    const struct bg_json *json;
    const struct bg_name_mapping *name_mapping;
    const char *name_mapping_fault;
    struct bg_commit_so_far commit;
};

/*
 * Parses a file's bytes, plain or gzipped. `file_location` is copied, and may be NULL.
 * BERGY_UNSUPPORTED for a later format, BERGY_CORRUPT for anything that breaks the spec.
 */
BG_NODISCARD bergy_status bg_metadata_parse(struct bg_str bytes, const char *file_location,
                                            struct bg_metadata **out, bergy_error *err);
BG_NODISCARD bergy_status bg_metadata_read(bergy_io *io, const char *file_location,
                                           struct bg_metadata **out, bergy_error *err);

/* Appends the text of its file. */
void bg_metadata_to_json(struct bg_buf *out, const struct bg_metadata *metadata);

/* The same with only the snapshots that refs name. */
void bg_metadata_heads_to_json(struct bg_buf *out, const struct bg_metadata *metadata);

/* Both accept NULL. */
struct bg_metadata *bg_metadata_retain(const struct bg_metadata *metadata);
void bg_metadata_release(struct bg_metadata *metadata);

/* Each of these returns NULL for an id or name that is absent. */
const bergy_schema *bg_metadata_schema(const struct bg_metadata *metadata, int32_t schema_id);
const struct bg_spec *bg_metadata_spec(const struct bg_metadata *metadata, int32_t spec_id);
const struct bg_type *bg_metadata_partition_type(const struct bg_metadata *metadata,
                                                 int32_t spec_id);
const struct bg_sort_order *bg_metadata_sort_order(const struct bg_metadata *metadata,
                                                   int32_t order_id);
const struct bg_snapshot *bg_metadata_snapshot(const struct bg_metadata *metadata,
                                               int64_t snapshot_id);
const struct bg_snapshot_ref *bg_metadata_ref(const struct bg_metadata *metadata, const char *name);

/* A count in the snapshot's summary: `if_absent` without that key, and -1 if it is no count. */
int64_t bg_summary_count(const struct bg_snapshot *snapshot, const char *key, int64_t if_absent);

/* These explain an absence, as BERGY_NOT_FOUND; a ref gets the nearest name. */
BG_NODISCARD bergy_status bg_metadata_find_snapshot(const struct bg_metadata *metadata,
                                                    int64_t snapshot_id,
                                                    const struct bg_snapshot **out,
                                                    bergy_error *err);
BG_NODISCARD bergy_status bg_metadata_find_ref(const struct bg_metadata *metadata, const char *name,
                                               const struct bg_snapshot_ref **out,
                                               bergy_error *err);

/* The snapshot that was current at that time, by the snapshot log. */
BG_NODISCARD bergy_status bg_metadata_snapshot_as_of(const struct bg_metadata *metadata,
                                                     int64_t timestamp_ms,
                                                     const struct bg_snapshot **out,
                                                     bergy_error *err);

/* The schema that was current when the snapshot was made, or failing that today's. */
const bergy_schema *bg_metadata_snapshot_schema(const struct bg_metadata *metadata,
                                                const struct bg_snapshot *snapshot);

/* NULL at the start of what history is left. A walk always ends: circles are refused on loading. */
const struct bg_snapshot *bg_metadata_parent(const struct bg_metadata *metadata,
                                             const struct bg_snapshot *snapshot);

/* A snapshot is its own ancestor, and an expired one counts if its child names it. */
bool bg_metadata_is_ancestor(const struct bg_metadata *metadata, int64_t ancestor_id,
                             int64_t snapshot_id);

/* A random, positive id that no snapshot has. */
int64_t bg_metadata_new_snapshot_id(const struct bg_metadata *metadata);

/* NULL if the table has none; BERGY_CORRUPT if its property is malformed. */
BG_NODISCARD bergy_status bg_metadata_name_mapping(const struct bg_metadata *metadata,
                                                   const struct bg_name_mapping **out,
                                                   bergy_error *err);

/* Appends the folder for new metadata and manifests, by `write.metadata.path`, with its slash. */
void bg_metadata_append_folder(struct bg_buf *out, const struct bg_metadata *metadata);

#endif

/*
 * The one way that table metadata changes: the REST catalog spec's TableUpdate, as typed values.
 *
 * Adding to a list returns no status. If memory is short the list remembers it, and an update that
 * is not well formed is kept as BG_FAULTY_UPDATE. Both are reported when the list is applied.
 */
#ifndef BG_METADATA_UPDATE_UPDATE_H
#define BG_METADATA_UPDATE_UPDATE_H

#include "metadata/table_metadata.h"

/* In place of the id of a schema, spec or order: the one that the same commit added last. */
#define BG_LAST_ADDED (-1)

/* Beside each stands the member of bg_update that holds its value. */
enum bg_action {
    /* These change only the table's history. */
    BG_ADD_SNAPSHOT,                /* snapshot: set its absent numbers to -1 */
    BG_REMOVE_SNAPSHOTS,            /* ids */
    BG_SET_REF,                     /* ref */
    BG_REMOVE_REF,                  /* text: the name */
    BG_SET_STATISTICS,              /* statistics */
    BG_REMOVE_STATISTICS,           /* id: the snapshot's */
    BG_SET_PARTITION_STATISTICS,    /* statistics */
    BG_REMOVE_PARTITION_STATISTICS, /* id: the snapshot's */
    /* These can change how its rows are read and written. */
    BG_ASSIGN_UUID,            /* text */
    BG_UPGRADE_FORMAT_VERSION, /* id: the version */
    BG_ADD_SCHEMA,             /* schema, whose own id is ignored, as is a spec's and an order's */
    BG_SET_CURRENT_SCHEMA,     /* id */
    BG_REMOVE_SCHEMAS,         /* ids */
    BG_ADD_SPEC,               /* spec */
    BG_SET_DEFAULT_SPEC,       /* id */
    BG_REMOVE_SPECS,           /* ids */
    BG_ADD_SORT_ORDER,         /* sort_order */
    BG_SET_DEFAULT_SORT_ORDER, /* id */
    BG_SET_LOCATION,           /* text */
    BG_SET_PROPERTIES,         /* properties */
    BG_REMOVE_PROPERTIES,      /* keys */
    BG_ADD_ENCRYPTION_KEY,     /* encryption_key */
    BG_REMOVE_ENCRYPTION_KEY,  /* text: the key's id */
    /* fault. A server is still sent it, since it may know an action that we do not. */
    BG_FAULTY_UPDATE
};

struct bg_update {
    enum bg_action action;
    union {
        int64_t id;
        const char *text;
        struct {
            const int64_t *items;
            size_t count;
        } ids;
        struct {
            const char *const *items;
            size_t count;
        } keys;
        bergy_properties properties;
        const bergy_schema *schema;
        const struct bg_spec *spec;
        const struct bg_sort_order *sort_order;
        const struct bg_snapshot *snapshot;
        const struct bg_snapshot_ref *ref;
        const struct bg_statistics_file *statistics;
        const struct bg_encryption_key *encryption_key;
        struct {
            bergy_status status;
            const char *message;
        } fault;
    };
    /* The list fills in the rest. */
    int32_t last_column_id;     /* What older clients send with a schema, or 0. */
    const struct bg_json *json; /* What a server is sent, with any keys that we do not know. */
    bool root_may_be_late;      /* See bg_updates_admit_late_roots. */
    struct bg_ref *owner;       /* Keeps alive all that the update points to. */
};

/* A zeroed list is empty. Copying updates from list to list copies none of their values. */
struct bg_updates {
    struct bg_buf items; /* struct bg_update */
};

BG_INLINE size_t bg_updates_count(const struct bg_updates *list)
{
    return BG_BUF_COUNT(&list->items, struct bg_update);
}

BG_INLINE const struct bg_update *bg_updates_at(const struct bg_updates *list, size_t index)
{
    return BG_BUF_ITEMS(&list->items, const struct bg_update) + index;
}

/* Adds a copy of the update and of all that it points to. */
void bg_updates_add(struct bg_updates *list, struct bg_update update);

/* Adds the updates of a JSON array, whose brackets may be left out. BERGY_INVALID if it is none. */
BG_NODISCARD bergy_status bg_updates_add_json(struct bg_updates *list, struct bg_str text,
                                              bergy_error *err);

void bg_updates_extend(struct bg_updates *list, const struct bg_updates *more);
bool bg_updates_have(const struct bg_updates *list, enum bg_action action);

/*
 * Lets a new snapshot with no parent have a sequence number that the table has already reached.
 * Java's client counts on that when it replaces a table beside another writer, and does not retry.
 */
void bg_updates_admit_late_roots(struct bg_updates *list);

/* Keeps the first `count`, and forgets that memory was short. */
void bg_updates_truncate(struct bg_updates *list, size_t count);
void bg_updates_dispose(struct bg_updates *list);

/* Appends the JSON array for a server. `base` is the table as we last saw it, or NULL. */
void bg_updates_to_json(struct bg_buf *out, const char *key, const struct bg_updates *list,
                        const struct bg_metadata *base);

/* Each adds the value, or finds its equal, and makes it the current one. */
void bg_update_schema(struct bg_updates *list, const bergy_schema *schema);
void bg_update_spec(struct bg_updates *list, const struct bg_spec *spec);
void bg_update_sort_order(struct bg_updates *list, const struct bg_sort_order *order);

/* Moves or creates a branch, keeping the retention settings that it has in `metadata`. */
void bg_update_move_branch(struct bg_updates *list, const struct bg_metadata *metadata,
                           const char *name, int64_t snapshot_id);

void bg_update_set_properties(struct bg_updates *list, bergy_properties properties);
void bg_update_remove_properties(struct bg_updates *list, const char *const *keys, size_t count);

struct bg_table_definition {
    const bergy_schema *schema;             /* Its ids are kept: see bg_schema_renumber. */
    const struct bg_spec *spec;             /* NULL for unpartitioned. */
    const struct bg_sort_order *sort_order; /* NULL for unsorted. */
    bergy_properties properties;
    const char *location;
    /*
     * 0: the property `format-version`, which is never stored; else 2, or 3 if the types need it.
     */
    int32_t format_version;
    const char *uuid;   /* NULL for a new one. */
    bool needs_its_ids; /* Even where a server that stages the table proposes others. */
};

/* Adds the updates that create a table. */
BG_NODISCARD bergy_status bg_update_create(struct bg_updates *list,
                                           const struct bg_table_definition *table,
                                           bergy_error *err);

/*
 * Applies one commit's updates to `base`, which is NULL to create a table. The result has no file,
 * and shares its values with the base and the updates. If nothing changes it is `base`, retained.
 *
 * BERGY_INVALID for an update that is malformed or breaks a rule. BERGY_CONFLICT for one that
 * another commit may have overtaken: a snapshot whose sequence number or first row id is taken, or
 * the removal of a snapshot that a ref still names when the list ends.
 */
BG_NODISCARD bergy_status bg_updates_apply(const struct bg_metadata *base,
                                           const struct bg_updates *updates,
                                           struct bg_metadata **out, bergy_error *err);

/*
 * Applies more updates of the same commit to `so_far`, which is what its earlier updates made of
 * `base`. The result is the same as if all were applied at once, so each log gets only one entry.
 */
BG_NODISCARD bergy_status bg_updates_apply_more(const struct bg_metadata *base,
                                                const struct bg_metadata *so_far,
                                                const struct bg_updates *updates,
                                                struct bg_metadata **out, bergy_error *err);

/* As a commit that changes nothing else would leave it: with a new time, and its file logged. */
BG_NODISCARD bergy_status bg_metadata_next_version(const struct bg_metadata *base,
                                                   struct bg_metadata **out, bergy_error *err);

#endif

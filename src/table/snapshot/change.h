/*
 * One snapshot's worth of change: files added, files removed, and conditions to check. Every write
 * is described this way, so that one producer can make its snapshot on any head, again and again.
 */
#ifndef BG_TABLE_SNAPSHOT_CHANGE_H
#define BG_TABLE_SNAPSHOT_CHANGE_H

#include "expr/filter.h"
#include "metadata/manifest_list.h"
#include "metadata/table_metadata.h"

/* What is done when other commits have changed the files that a change removes or targets. */
enum bg_rebase_kind {
    BG_REBASE_NEVER,      /* It is about those very files, so that is a conflict. */
    BG_REBASE_ROWS,       /* It is about rows, which are looked for where they are now. */
    BG_REBASE_COMPACTION, /* The others' deletes are carried over to its new files. */
    BG_REBASE_DELETES,    /* It rewrites deletes, and the others' are merged in. */
    BG_REBASE_MANIFESTS   /* It rewrites manifests, and takes in the others' changes to them. */
};

/* Start zeroed. What it points to lives in its arena, or in metadata that the transaction keeps. */
struct bg_change {
    struct bg_arena arena;
    const char *branch;
    const char *operation; /* NULL to name it after what is added and removed. */
    bergy_properties properties;
    const char *once; /* Its key, or NULL. A change that has one is idle only if it is a repeat. */
    /* Any change to the branch's rows after this snapshot is a conflict; or 0. */
    int64_t unchanged_since;

    /* Lists of `const struct bg_data_file *`. */
    struct bg_buf added;
    struct bg_buf imported; /* Those of `added` that were not written for this table. */
    struct bg_buf removed;  /* Each must be live. A data file takes its own deletes with it. */
    struct bg_buf targets; /* The data files that added position deletes name; each must be live. */

    /*
     * Selects the rows that were read to decide the change; NULL for all. It covers every file
     * listed above but the added ones, unless the change has followed its rows to other files.
     */
    const struct bg_filter *scope;
    bool has_followed_rows;
    const bergy_schema *scope_schema;
    /* If not empty, narrows the scope to these keys of bg_data_file_partition_key, of this spec. */
    struct bg_keyset partitions;
    int32_t partitions_spec_id;

    enum bg_rebase_kind rebase;
    bool merges_on_read; /* It deletes rows by position, and not by rewriting their files. */

    bool refuses_new_rows; /* Serializable: data that others add within the scope is a conflict. */
    /* Others' deletes in the files that it removes or targets are a conflict, even if it adds none.
     */
    bool refuses_new_deletes;
    bool refuses_duplicates; /* An added file may be live already, which is an error. */
    /*
     * The added files carry the sequence number that was read, so newer equality deletes still
     * reach their rows and are no conflict.
     */
    bool keeps_sequence_number;
    /* Rows move between partitions, and so in and out of the scope of their equality deletes. */
    bool moves_rows;
    /* Also removes the delete files that afterwards apply to no data file. Needs a NULL scope. */
    bool drops_dead_deletes;
    /* It replaces every file, since the parent holds another version of a column. */
    bool replaces_column;
    /* The snapshot whose files are added again, which must not expire meanwhile; or 0. */
    int64_t source_snapshot_id;
    /*
     * The manifests to replace, as keys of bg_manifest_identity. The parent must have them, and
     * `added_manifests` holds their entries.
     */
    struct bg_keyset replaced_manifests;

    /*
     * It found nothing to do, so it makes no snapshot. What it read must still hold at the commit.
     */
    bool is_idle;

    /* Set when the snapshot is first made. The manifests of added files serve every attempt. */
    int64_t snapshot_id;
    int64_t first_parent_id;
    /*
     * If it descends from snapshots of the same transaction, the branch of the earliest. Otherwise
     * its own branch.
     */
    const char *root_branch;
    struct bg_manifest_list added_manifests;
    bool has_added_manifests; /* Cleared when `added` changes. */
    /* The snapshot whose files it removes and targets, if it can be rebased. Only its list is set.
     */
    struct bg_snapshot basis;
    /* `struct bg_metadata *`, retained: files that a rebase has listed borrow their types. */
    struct bg_buf tables;
};

/* A view of one of the lists. */
struct bg_change_files {
    const struct bg_data_file *const *items;
    size_t count;
};

BG_INLINE struct bg_change_files bg_change_files_of(const struct bg_buf *list)
{
    return (struct bg_change_files){ BG_BUF_ITEMS(list, const struct bg_data_file *const),
                                     BG_BUF_COUNT(list, const struct bg_data_file *) };
}

/* A filter that every file which the change removes or targets passes, or NULL. */
BG_INLINE const struct bg_filter *bg_change_file_scope(const struct bg_change *change)
{
    return change->has_followed_rows ? NULL : change->scope;
}

/* Whether it only adds files, and would add the same ones whatever the table held. */
BG_INLINE bool bg_change_is_blind(const struct bg_change *change)
{
    return change->removed.len == 0 && change->targets.len == 0 && !change->refuses_new_rows;
}

/* Whether it depends on the rows that it takes out of their files being still there. */
bool bg_change_needs_rows(const struct bg_change *change);

/* Notes the snapshot, which may be NULL, as the change's basis. */
BG_NODISCARD bergy_status bg_change_set_basis(struct bg_change *change,
                                              const struct bg_snapshot *snapshot, bergy_error *err);

/* Puts a copy of `file` on one of the change's lists. Only added files keep their metrics. */
BG_NODISCARD bergy_status bg_change_list(struct bg_change *change, struct bg_buf *list,
                                         const struct bg_data_file *file, bergy_error *err);

/* How many files of a list hold data, and not deletes. */
size_t bg_change_files_data_count(struct bg_change_files list);

/*
 * Appends what tells one manifest entry from another. Vectors share a path, and differ by offset.
 */
void bg_data_file_identity(struct bg_buf *out, const struct bg_data_file *file);

/*
 * The same for a manifest. One with other row ids or another sequence number counts as a different
 * manifest.
 */
void bg_manifest_identity(struct bg_buf *out, const struct bg_manifest *manifest);

void bg_change_dispose(struct bg_change *change);

#endif

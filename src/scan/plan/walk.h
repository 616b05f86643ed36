/* Finding manifest entries: in parallel, in order, and skipping what a filter rules out. */
#ifndef BG_SCAN_PLAN_WALK_H
#define BG_SCAN_PLAN_WALK_H

#include "expr/project.h"
#include "metadata/manifest_list.h"
#include "metadata/table_metadata.h"

struct bg_walk {
    bergy_io *io;
    struct bg_kept_inputs *kept; /* May be NULL. */
    const struct bg_metadata *metadata;
    const bergy_runtime *runtime; /* Resolved. */
    /* Leaves out files that can neither hold nor delete a matching row. May be NULL. */
    const struct bg_filter *filter;
    const bergy_schema *schema; /* What the filter was bound to. */
    /* If set, only entries that it accepts are found. Called from any thread. */
    bool (*wants)(const void *context, const struct bg_manifest *manifest,
                  const struct bg_manifest_entry *entry);
    const void *context;
    /*
     * Keep each delete file that may apply to a kept data file, for reading rows that do not match.
     */
    bool with_all_deletes;
    bool with_deleted;     /* Also the entries of status BG_ENTRY_DELETED. */
    bool with_metrics;     /* Keep the columns' metrics, which take most of the memory. */
    bool checks_summaries; /* Refuse an entry that its list's partition summaries leave out. */
};

/* A position-delete file whose bounds show a single target gets it as `referenced_data_file`. */
struct bg_found {
    struct bg_manifest_entry entry;
    const struct bg_filter *residual; /* What is left to test on a data file's rows. */
    size_t manifest_index;
    struct bg_found *next;
};

struct bg_walk_counts {
    uint64_t manifests_read, manifests_skipped;
    uint64_t files_skipped, bytes_skipped; /* Data files. */
};

struct bg_findings {
    struct bg_found *first; /* By manifest, then by entry. */
    size_t count;
    struct bg_walk_counts counts;
};

/* What is found lives in `arena`, and borrows from the metadata and the filter. */
BG_NODISCARD bergy_status bg_walk_manifests(const struct bg_walk *walk,
                                            struct bg_manifest_list manifests,
                                            struct bg_arena *arena, struct bg_findings *out,
                                            bergy_error *err);

/*
 * The walk's two tests, for callers that stream entries themselves. `projection` is the filter's,
 * through the manifest's spec.
 */
bool bg_walk_opens(const struct bg_projection *projection, const struct bg_manifest *manifest,
                   const struct bg_type *partition_type);
bool bg_walk_keeps(const struct bg_walk *walk, const struct bg_projection *projection,
                   const struct bg_data_file *file);

/* The one path that the bounds of that column allow a position delete file, or an empty text. */
struct bg_str bg_delete_bounded_target(const struct bg_data_file *file, int32_t path_id);

#endif

/*
 * The one way that view metadata changes. A change is first planned against the view as it is, and
 * then written either as the next metadata file or as the REST catalog spec's ViewUpdate list, so
 * that every catalog keeps the same rules.
 */
#ifndef BG_VIEW_CHANGE_H
#define BG_VIEW_CHANGE_H

#include "metadata/view_metadata.h"

/* Zero in any field leaves that part alone. */
struct bg_view_change {
    const bergy_view_version *version; /* To make current. Its ids and its time are ignored. */
    const int32_t *version_id;         /* Or one that the view has. */
    bergy_properties properties;
    const char *const *removals;
    size_t removal_count;
    const char *location;
};

/* It borrows from the change, the base and the arena. */
struct bg_view_plan {
    const struct bg_view_change *change;
    const struct bg_view_metadata *base; /* NULL for a new view. */
    bergy_view_version version;          /* The current one afterwards. */
    bergy_schema schema;                 /* Its schema, with its id. */
    bool adds_schema, adds_version, moves_version, changes_nothing;
    bergy_properties properties;
    const char *location; /* NULL where a server is to choose it. */
    int64_t versions_to_keep;
    int64_t now_ms;
};

/* BERGY_INVALID for a change that breaks a rule, BERGY_NOT_FOUND for a version that is absent. */
BG_NODISCARD bergy_status bg_view_plan(const struct bg_view_metadata *base,
                                       const struct bg_view_change *change, struct bg_arena *arena,
                                       struct bg_view_plan *out, bergy_error *err);

/* These append the next metadata file, a list of updates, and a CreateViewRequest. */
void bg_view_plan_to_metadata(struct bg_buf *out, const struct bg_view_plan *plan);
void bg_view_plan_to_updates(struct bg_buf *out, const struct bg_view_plan *plan);
void bg_view_plan_to_request(struct bg_buf *out, const struct bg_view_plan *plan, const char *name);

#endif

/*
 * Deciding what expires, by the spec's steps. As in the Java library, a young snapshot stays even
 * if no ref leads to it.
 */
#include "maintain/cleanup/retention.h"

#include <inttypes.h>

#include "base/properties.h"

#define DEFAULT_SNAPSHOT_AGE_MS (INT64_C(5) * 24 * 3600 * 1000)

struct policy {
    int64_t now_ms;
    int64_t oldest_snapshot_ms;
    int64_t min_snapshots;
    int64_t max_ref_age_ms;
};

/* iceberg-go knows these properties without their prefix. */
static bergy_status read_setting(bergy_properties properties, const char *key, int64_t min,
                                 int64_t *value, bergy_error *err)
{
    const char *name = bergy_properties_get(properties, key) != NULL ? key : strrchr(key, '.') + 1;
    return bg_property_int(properties, name, min, INT64_MAX, value, err);
}

static bergy_status read_policy(bergy_properties properties, const bergy_expiry_options *options,
                                int64_t now_ms, struct policy *out, bergy_error *err)
{
    int64_t age_ms = DEFAULT_SNAPSHOT_AGE_MS;
    bergy_status rc;

    *out = (struct policy){ .now_ms = now_ms, .min_snapshots = 1, .max_ref_age_ms = INT64_MAX };
    BG_TRY(read_setting(properties, "history.expire.max-snapshot-age-ms", 0, &age_ms, err));
    BG_TRY(read_setting(properties, "history.expire.min-snapshots-to-keep", 1, &out->min_snapshots,
                        err));
    BG_TRY(read_setting(properties, "history.expire.max-ref-age-ms", 1, &out->max_ref_age_ms, err));
    out->oldest_snapshot_ms =
        options->older_than_ms != 0 ? options->older_than_ms : now_ms - age_ms;
    if (options->retain_last > 0) {
        out->min_snapshots = (int64_t)BG_MIN(options->retain_last, INT64_MAX);
    }
done:
    return rc;
}

static bool keeps_ref(const struct policy *policy, const struct bg_snapshot_ref *ref,
                      const struct bg_snapshot *head)
{
    int64_t max_age_ms = ref->max_ref_age_ms > 0 ? ref->max_ref_age_ms : policy->max_ref_age_ms;
    return strcmp(ref->name, BG_MAIN_BRANCH) == 0 || head == NULL ||
           head->timestamp_ms >= policy->now_ms - max_age_ms;
}

/* What the refs that have been followed so far did at one snapshot. */
struct mark {
    bool is_reached;
    bool is_followed;  /* A branch has gone on to its ancestors. */
    bool keeps_on;     /* One did so while it was still keeping them, */
    int64_t oldest_ms; /* at least back to this time. */
};

/*
 * Marks what a ref keeps, and all that it can reach. It stops where an earlier branch has done all
 * that is left to do, since many branches share most of their past.
 */
static void follow_ref(const struct bg_metadata *metadata, const struct policy *policy,
                       const struct bg_snapshot_ref *ref, bool *keeps, struct mark *marks)
{
    int64_t oldest_ms = ref->max_snapshot_age_ms > 0 ? policy->now_ms - ref->max_snapshot_age_ms
                                                     : policy->oldest_snapshot_ms;
    int64_t owed =
        ref->min_snapshots_to_keep > 0 ? ref->min_snapshots_to_keep : policy->min_snapshots;
    const struct bg_snapshot *at = bg_metadata_snapshot(metadata, ref->snapshot_id);

    for (bool is_keeping = true; at != NULL; owed--) {
        size_t index = (size_t)(at - metadata->snapshots);
        struct mark *mark = &marks[index];
        is_keeping &= owed > 0 || at->timestamp_ms >= oldest_ms;
        keeps[index] |= is_keeping;
        mark->is_reached = true;
        bool is_covered = mark->keeps_on && mark->oldest_ms <= oldest_ms;
        if (ref->is_tag || (is_keeping ? owed <= 1 && is_covered : mark->is_followed)) {
            return;
        }
        mark->is_followed = true;
        if (is_keeping && !is_covered) {
            mark->keeps_on = true;
            mark->oldest_ms = oldest_ms;
        }
        at = bg_metadata_parent(metadata, at);
    }
}

static bergy_status expire_by_id(const struct bg_metadata *metadata, int64_t id,
                                 struct bg_retention *retention, bergy_error *err)
{
    const struct bg_snapshot *snapshot = NULL;
    bergy_status rc;

    BG_TRY(bg_metadata_find_snapshot(metadata, id, &snapshot, err));
    for (size_t i = 0; i < metadata->ref_count; i++) {
        const struct bg_snapshot_ref *ref = &metadata->refs[i];
        if (retention->keeps_ref[i] && ref->snapshot_id == id) {
            return bg_fail(err, BERGY_INVALID,
                           "snapshot %" PRId64 " cannot expire while %s '%s' is at it", id,
                           ref->is_tag ? "tag" : "branch", ref->name);
        }
    }
    retention->keeps_snapshot[snapshot - metadata->snapshots] = false;
done:
    return rc;
}

bergy_status bg_retention_decide(const struct bg_metadata *metadata,
                                 const bergy_expiry_options *options, int64_t now_ms,
                                 struct bg_arena *arena, struct bg_retention *out, bergy_error *err)
{
    bool by_id_alone =
        options->snapshot_id_count > 0 && options->older_than_ms == 0 && options->retain_last == 0;
    struct mark *marks = BG_ARENA_ARRAY(arena, struct mark, metadata->snapshot_count);
    struct policy policy;
    bergy_status rc;

    out->keeps_ref = BG_ARENA_ARRAY(arena, bool, metadata->ref_count);
    out->keeps_snapshot = BG_ARENA_ARRAY(arena, bool, metadata->snapshot_count);
    if (marks == NULL || out->keeps_ref == NULL || out->keeps_snapshot == NULL) {
        return bg_no_memory(err);
    }
    BG_TRY(read_policy(metadata->properties, options, now_ms, &policy, err));
    for (size_t i = 0; i < metadata->ref_count; i++) {
        const struct bg_snapshot_ref *ref = &metadata->refs[i];
        out->keeps_ref[i] =
            by_id_alone ||
            keeps_ref(&policy, ref, bg_metadata_snapshot(metadata, ref->snapshot_id));
        if (out->keeps_ref[i]) {
            follow_ref(metadata, &policy, ref, out->keeps_snapshot, marks);
        }
    }
    for (size_t i = 0; i < metadata->snapshot_count; i++) {
        bool is_young = metadata->snapshots[i].timestamp_ms >= policy.oldest_snapshot_ms;
        out->keeps_snapshot[i] |= by_id_alone || (is_young && !marks[i].is_reached);
    }
    for (size_t i = 0; i < options->snapshot_id_count; i++) {
        BG_TRY(expire_by_id(metadata, options->snapshot_ids[i], out, err));
    }
done:
    return rc;
}

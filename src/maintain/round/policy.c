/* Reading the properties `bergy.maintain.*`. */
#include "maintain/round/policy.h"

#include <stdio.h>

#include "base/properties.h"
#include "write/spatial.h"

#define PREFIX "bergy.maintain."
#define DAY_MS (INT64_C(24) * 3600 * 1000)

/* Joining small files is cut into groups of this size, so that an interruption loses little. */
#define PACKING_GROUP_BYTES (4 * BG_GIB)
#define PACKING_GROUP_FILES 8

static const char *const strategies[] = { "binpack", "sort", "zorder", "hilbert" };

const char *bg_job_name(enum bg_job_kind job)
{
    static const char *const names[BG_JOB_COUNT] = { "compaction", "deletes", "manifests",
                                                     "statistics", "expiry",  "orphans" };
    return names[job];
}

const char *bg_strategy_name(uint64_t strategy)
{
    return strategies[strategy];
}

bergy_status bg_policy_excuse(const bergy_table *table, const char **out, bergy_error *err)
{
    bool is_on = true;

    if (table->alias != NULL) {
        *out = BG_KEPT_ELSEWHERE;
        return BERGY_OK;
    }
    bergy_status rc =
        bg_property_bool(table->state.metadata->properties, PREFIX "enabled", &is_on, err);
    *out = is_on ? NULL : PREFIX "enabled is false";
    return rc;
}

bergy_status bg_policy_allows(const struct bg_metadata *metadata, enum bg_job_kind job, bool *out,
                              bergy_error *err)
{
    char key[64];

    (void)snprintf(key, sizeof key, PREFIX "%s.enabled", bg_job_name(job));
    *out = true;
    return bg_property_bool(metadata->properties, key, out, err);
}

/* A table that declares an order for its rows is kept in it. */
static bergy_strategy usual_strategy(const struct bg_metadata *metadata, const char *sort_by)
{
    if (sort_by[0] != '\0' || metadata->sort_order->field_count > 0) {
        return BERGY_STRATEGY_SORT;
    }
    return bg_cluster_field(metadata) != NULL ? BERGY_STRATEGY_HILBERT : BERGY_STRATEGY_BIN_PACK;
}

static bergy_status read_strategy(const struct bg_metadata *metadata, bergy_compaction_options *out,
                                  bergy_error *err)
{
    out->sort_by = bg_property_text(metadata->properties, PREFIX "sort-by", "");
    const char *name = bg_property_text(metadata->properties, PREFIX "strategy",
                                        strategies[usual_strategy(metadata, out->sort_by)]);

    for (out->strategy = 0; out->strategy < BG_COUNT(strategies); out->strategy++) {
        if (bg_str_is_fold(bg_str_c(name), strategies[out->strategy])) {
            return BERGY_OK;
        }
    }
    return bg_fail(err, BERGY_INVALID,
                   PREFIX "strategy must be binpack, sort, zorder or hilbert, not '%s'", name);
}

bergy_status bg_policy_compaction(const struct bg_metadata *metadata, bergy_compaction_options *out,
                                  bergy_error *err)
{
    int64_t target = 0;
    bergy_status rc;

    out->tiered = true;
    BG_TRY(read_strategy(metadata, out, err));
    BG_TRY(bg_property_int(metadata->properties, "write.target-file-size-bytes", 1, INT64_MAX,
                           &target, err));
    if (out->strategy == BERGY_STRATEGY_BIN_PACK) {
        uint64_t bytes = (uint64_t)BG_MIN(target, INT64_MAX / PACKING_GROUP_FILES);
        out->max_group_bytes = BG_MAX(bytes * PACKING_GROUP_FILES, PACKING_GROUP_BYTES);
    }
done:
    return rc;
}

bergy_status bg_policy_orphans(const struct bg_metadata *metadata, struct bg_orphan_policy *out,
                               bergy_error *err)
{
    bergy_status rc;

    out->min_age_ms = 3 * DAY_MS;
    BG_TRY(bg_property_int(metadata->properties, PREFIX "orphans.min-age-ms", 0, INT64_MAX,
                           &out->min_age_ms, err));
    out->interval_ms = BG_MIN(out->min_age_ms, DAY_MS);
    BG_TRY(bg_property_int(metadata->properties, PREFIX "orphans.interval-ms", 0, INT64_MAX,
                           &out->interval_ms, err));
done:
    return rc;
}

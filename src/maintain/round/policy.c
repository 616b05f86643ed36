/* Reading the properties `bergy.maintain.*`. */
#include "maintain/round/policy.h"

#include <stdio.h>

#include "base/properties.h"
#include "catalog/identifier.h"
#include "io/property_keys.h"
#include "table/copy_stamp.h"
#include "write/spatial.h"

#define PREFIX "bergy.maintain."
#define FAMILY "bergy.maint" /* It takes in bergy.maintenance too. */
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
    const struct bg_metadata *metadata = table->state.metadata;
    bool is_on = true;
    bool follows = false;
    bergy_status rc;

    *out = NULL;
    if (table->alias != NULL) {
        *out = BG_KEPT_ELSEWHERE;
        return BERGY_OK;
    }
    BG_TRY(bg_copy_follows_source(metadata, &follows, err));
    if (follows) {
        *out = "it is a copy that follows its source, and a commit would end that";
        return BERGY_OK;
    }
    BG_TRY(bg_property_bool(metadata->properties, PREFIX "enabled", &is_on, err));
    *out = is_on ? NULL : PREFIX "enabled is false";
    BG_TRY(is_on ? bg_check_key_family(metadata->properties, FAMILY, err) : BERGY_OK);
done:
    return rc;
}

static bergy_status check_namespace(bergy_catalog *catalog, bergy_identifier name, bergy_error *err)
{
    bergy_properties *properties = NULL;
    bergy_status rc = bergy_catalog_namespace_properties(catalog, name, &properties, err);

    for (size_t i = 0; rc == BERGY_OK && i < properties->count; i++) {
        if (bg_key_is_in(properties->items[i].key, FAMILY)) {
            rc = bg_fail(err, BERGY_INVALID,
                         "the namespace %s has the property %s, which works only on a table: move "
                         "it to the tables",
                         bg_identifier_label(name).text, properties->items[i].key);
        }
    }
    bergy_free(properties);
    return rc == BERGY_UNSUPPORTED || rc == BERGY_DENIED || bg_is_missing(rc) ? BERGY_OK : rc;
}

bergy_status bg_policy_check_namespaces(const bergy_table *table, bergy_error *err)
{
    bergy_identifier name = table->name;
    bergy_status rc = BERGY_OK;

    while (name.count > 1 && rc == BERGY_OK) {
        name.count--;
        rc = check_namespace(table->catalog, name, err);
    }
    return rc;
}

bergy_status bg_policy_allows(const struct bg_metadata *metadata, enum bg_job_kind job, bool *out,
                              bergy_error *err)
{
    char key[64];
    bergy_status rc;

    (void)snprintf(key, sizeof key, PREFIX "%s.enabled", bg_job_name(job));
    *out = true;
    BG_TRY(bg_property_bool(metadata->properties, key, out, err));
    if (*out && job == BG_JOB_EXPIRY) {
        BG_TRY(bg_check_key_family(metadata->properties, "history.expire.", err));
    }
    if (*out && job >= BG_JOB_EXPIRY) {
        BG_TRY(bg_check_key_family(metadata->properties, "gc.", err));
    }
done:
    return rc;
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

void bg_policy_name_order(const struct bg_metadata *metadata, bergy_error *err)
{
    const char *sort_by = bg_property_text(metadata->properties, PREFIX "sort-by", "");
    const char *strategy = bg_property_text(metadata->properties, PREFIX "strategy", "");

    if (strategy[0] != '\0') {
        bg_error_append(err, " (" PREFIX "strategy is '%s', and " PREFIX "sort-by is '%s')",
                        strategy, sort_by);
    } else if (sort_by[0] != '\0') {
        bg_error_append(err, " (" PREFIX "sort-by is '%s')", sort_by);
    }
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

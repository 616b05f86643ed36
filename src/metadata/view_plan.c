/* The rules for changing a view (view spec, "Versions"), with the Java library's properties. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/properties.h"
#include "base/utf8.h"
#include "metadata/table_metadata.h"
#include "metadata/view_change.h"

#define HISTORY_SIZE "version.history.num-entries"
#define DEFAULT_HISTORY_SIZE 10
#define DROP_DIALECT "replace.drop-dialect.allowed"

static bool is_text(const char *text)
{
    return text != NULL && bg_utf8_is_valid(bg_str_c(text));
}

static bool same_text(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

/* Each key is in each list once. */
static bool same_properties(bergy_properties a, bergy_properties b)
{
    bool same = a.count == b.count;

    for (size_t i = 0; same && i < a.count; i++) {
        same = same_text(a.items[i].value, bergy_properties_get(b, a.items[i].key));
    }
    return same;
}

static bool same_version(const bergy_view_version *a, const bergy_view_version *b)
{
    bool same = a->schema_id == b->schema_id && a->query_count == b->query_count &&
                a->default_namespace.count == b->default_namespace.count &&
                same_text(a->default_catalog, b->default_catalog) &&
                same_properties(a->summary, b->summary);

    for (size_t i = 0; same && i < a->query_count; i++) {
        same = same_text(a->queries[i].dialect, b->queries[i].dialect) &&
               same_text(a->queries[i].sql, b->queries[i].sql);
    }
    for (size_t i = 0; same && i < a->default_namespace.count; i++) {
        same = same_text(a->default_namespace.parts[i], b->default_namespace.parts[i]);
    }
    return same;
}

static bergy_status merge_text(bergy_properties base, bergy_properties given,
                               struct bg_arena *arena, bergy_properties *out, bergy_error *err)
{
    bergy_status rc = bg_properties_merge(base, given, arena, out, err);
    return rc == BERGY_OK ? bg_properties_check_utf8(*out, err) : rc;
}

static bergy_status check_definition(const bergy_view_version *version, bergy_error *err)
{
    if (version->schema == NULL || version->query_count == 0) {
        return bg_fail(err, BERGY_INVALID, "a view needs a schema and a query");
    }
    if (version->default_catalog != NULL && !is_text(version->default_catalog)) {
        return bg_fail(err, BERGY_INVALID, "the default catalog's name is not UTF-8");
    }
    for (size_t i = 0; i < version->query_count; i++) {
        bergy_view_query query = version->queries[i];
        bergy_view_version earlier = { .queries = version->queries, .query_count = i };
        if (!is_text(query.dialect) || !is_text(query.sql) || query.dialect[0] == '\0' ||
            bg_str_trim(bg_str_c(query.sql)).len == 0) {
            return bg_fail(err, BERGY_INVALID, "a view's query needs a dialect and SQL, in UTF-8");
        }
        if (bergy_view_version_sql(&earlier, query.dialect) != NULL) {
            return bg_fail(err, BERGY_INVALID, "there are two queries in the dialect '%s'",
                           query.dialect);
        }
    }
    return BERGY_OK;
}

static bergy_status place_schema(struct bg_view_plan *plan, bergy_error *err)
{
    size_t count = plan->base != NULL ? plan->base->schema_count : 0;
    int64_t next = 0;

    for (size_t i = 0; i < count; i++) {
        const bergy_schema *known = plan->base->schemas[i];
        if (bg_schema_same(known, plan->version.schema)) {
            plan->version.schema_id = known->id;
            return BERGY_OK;
        }
        next = BG_MAX(next, (int64_t)known->id + 1);
    }
    if (next > INT32_MAX || count >= BG_MAX_TABLE_VERSIONS) {
        return bg_fail(err, BERGY_LIMIT, "the view has no room for another schema");
    }
    plan->version.schema_id = (int32_t)next;
    plan->adds_schema = true;
    return BERGY_OK;
}

static bergy_status place_version(struct bg_view_plan *plan, bergy_error *err)
{
    int64_t next = 1;

    for (size_t i = 0; plan->base != NULL && i < plan->base->version_count; i++) {
        const bergy_view_version *known = &plan->base->versions[i];
        if (same_version(known, &plan->version)) {
            bool is_current = same_version(plan->base->version, known);
            plan->version = is_current ? *plan->base->version : *known;
            return BERGY_OK;
        }
        next = BG_MAX(next, (int64_t)known->id + 1);
    }
    if (next > INT32_MAX) {
        return bg_fail(err, BERGY_LIMIT, "the view has no room for another version");
    }
    plan->version.id = (int32_t)next;
    plan->version.timestamp_ms = plan->now_ms;
    plan->adds_version = true;
    return BERGY_OK;
}

static bergy_status find_version(struct bg_view_plan *plan, int32_t id, bergy_error *err)
{
    for (size_t i = 0; i < plan->base->version_count; i++) {
        if (plan->base->versions[i].id == id && plan->base->versions[i].schema != NULL) {
            plan->version = plan->base->versions[i];
            return BERGY_OK;
        }
    }
    return bg_fail(err, BERGY_NOT_FOUND, "the view has no version %" PRId32, id);
}

static bergy_status choose_version(struct bg_view_plan *plan, struct bg_arena *arena,
                                   bergy_error *err)
{
    const struct bg_view_change *change = plan->change;
    bergy_status rc;

    if (change->version == NULL && plan->base != NULL) {
        return find_version(
            plan, change->version_id != NULL ? *change->version_id : plan->base->version->id, err);
    }
    plan->version = change->version != NULL ? *change->version : (bergy_view_version){ 0 };
    BG_TRY(check_definition(&plan->version, err));
    BG_TRY(merge_text((bergy_properties){ 0 }, plan->version.summary, arena, &plan->version.summary,
                      err));
    BG_TRY(place_schema(plan, err));
    BG_TRY(place_version(plan, err));
done:
    return rc;
}

static bergy_status choose_properties(struct bg_view_plan *plan, struct bg_arena *arena,
                                      bergy_error *err)
{
    const struct bg_view_change *change = plan->change;
    bergy_properties before = plan->base != NULL ? plan->base->properties : (bergy_properties){ 0 };
    bergy_properties all = { 0 };
    bergy_status rc;

    BG_TRY(merge_text(before, change->properties, arena, &all, err));
    BG_TRY(bg_properties_check_removals(change->properties, change->removals, change->removal_count,
                                        err));
    bergy_property *kept = (bergy_property *)all.items;
    plan->properties.items = kept;
    for (size_t i = 0; i < all.count; i++) {
        bool is_removed = false;
        for (size_t r = 0; r < change->removal_count; r++) {
            is_removed |= strcmp(change->removals[r], all.items[i].key) == 0;
        }
        if (!is_removed) {
            kept[plan->properties.count++] = all.items[i];
        }
    }
    BG_TRY(bg_property_int(plan->properties, HISTORY_SIZE, 1, INT32_MAX, &plan->versions_to_keep,
                           err));
done:
    return rc;
}

/* An engine whose dialect went missing would fail on the view, or guess at another's SQL. */
static bergy_status check_dialects(const struct bg_view_plan *plan, bergy_error *err)
{
    bool may_drop = false;
    bergy_status rc = bg_property_bool(plan->properties, DROP_DIALECT, &may_drop, err);

    if (rc != BERGY_OK || may_drop || plan->base == NULL) {
        return rc;
    }
    for (size_t i = 0; i < plan->base->version->query_count; i++) {
        const char *dialect = plan->base->version->queries[i].dialect;
        if (bergy_view_version_sql(&plan->version, dialect) == NULL) {
            return bg_fail(err, BERGY_INVALID,
                           "the view would lose its query in the dialect '%s': give one, or set "
                           "its property " DROP_DIALECT " to true",
                           dialect);
        }
    }
    return BERGY_OK;
}

bergy_status bg_view_plan(const struct bg_view_metadata *base, const struct bg_view_change *change,
                          struct bg_arena *arena, struct bg_view_plan *out, bergy_error *err)
{
    bergy_status rc;

    *out = (struct bg_view_plan){ .change = change,
                                  .base = base,
                                  .location = change->location,
                                  .versions_to_keep = DEFAULT_HISTORY_SIZE,
                                  .now_ms = bg_now_ms() };
    BG_TRY(choose_version(out, arena, err));
    BG_TRY(choose_properties(out, arena, err));
    BG_TRY(check_dialects(out, err));
    out->schema = *out->version.schema;
    out->schema.id = out->version.schema_id;
    out->moves_version = base == NULL || base->version->id != out->version.id;
    if (base != NULL) {
        out->location = change->location != NULL ? change->location : base->location;
        out->changes_nothing = !out->moves_version && same_text(out->location, base->location) &&
                               same_properties(out->properties, base->properties);
    }
done:
    return rc;
}

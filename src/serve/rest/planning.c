/* From the request's members to a snapshot, a schema and a filter, and on to the planner. */
#include "serve/rest/planning.h"

#include "base/alloc.h"
#include "metadata/metadata_parts.h"
#include "scan/plan/history.h"
#include "serve/rest/predicate.h"
#include "serve/tables.h"

struct scan {
    int64_t snapshot_id, start_id, end_id; /* 0 where absent. */
    bool uses_snapshot_schema, is_case_sensitive;
};

static bergy_status read_scan(const struct bg_json *asked, struct scan *out, bergy_error *err)
{
    bergy_status rc;

    *out = (struct scan){ .is_case_sensitive = true };
    BG_TRY_ASKED(bg_json_get_i64(asked, "snapshot-id", BG_OPTIONAL, &out->snapshot_id, err));
    BG_TRY_ASKED(bg_json_get_i64(asked, "start-snapshot-id", BG_OPTIONAL, &out->start_id, err));
    BG_TRY_ASKED(bg_json_get_i64(asked, "end-snapshot-id", BG_OPTIONAL, &out->end_id, err));
    BG_TRY_ASKED(bg_json_get_bool(asked, "use-snapshot-schema", BG_OPTIONAL,
                                  &out->uses_snapshot_schema, err));
    BG_TRY_ASKED(
        bg_json_get_bool(asked, "case-sensitive", BG_OPTIONAL, &out->is_case_sensitive, err));
    if ((out->start_id != 0) != (out->end_id != 0) || (out->end_id != 0 && out->snapshot_id != 0)) {
        rc = bg_fail(err, BERGY_INVALID,
                     "give either snapshot-id, or both start-snapshot-id and end-snapshot-id");
    }
done:
    return rc;
}

static bergy_status read_fields(struct bg_served_plan *served, const char *key, bool ignore_case,
                                struct bg_keyset *out, bergy_error *err)
{
    const struct bg_json *list = NULL;
    const char *const *names = NULL;
    size_t count = 0;
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_kind(served->asked, key, BG_OPTIONAL, BG_JSON_ARRAY, &list, err));
    BG_TRY_ASKED(bg_texts_from_json(list, key, &served->arena, &names, &count, err));
    for (size_t i = 0; i < count; i++) {
        const bergy_field *field = NULL;
        BG_TRY(bg_schema_lookup(served->plan->plan->schema, names[i], ignore_case, &field, err));
        BG_TRY(bg_keyset_add(out, bg_str_of(&field->id, sizeof field->id), NULL, err));
    }
done:
    return rc;
}

static bergy_status bind_request(struct bg_served_plan *served, const struct scan *scan,
                                 bergy_error *err)
{
    const struct bg_json *predicate = bg_json_get(served->asked, "filter");
    struct bg_plan *plan = served->plan->plan;
    bergy_expr *filter = NULL;
    bergy_status rc;

    if (scan->uses_snapshot_schema && plan->snapshot != NULL) {
        plan->schema = bg_metadata_snapshot_schema(plan->metadata, plan->snapshot);
    }
    BG_TRY(predicate != NULL ? bg_predicate_to_expr(predicate, plan->schema,
                                                    !scan->is_case_sensitive, &filter, err)
                             : BERGY_OK);
    BG_TRY(bg_history_bind(plan->metadata, plan->schema, filter, false, &plan->arena, &plan->filter,
                           err));
    BG_TRY(read_fields(served, "stats-fields", !scan->is_case_sensitive, &served->fields, err));
    plan->with_metrics = served->fields.count > 0;
    /* The client's rows pass its own filter, which may keep some that ours would not. */
    plan->with_all_deletes = true;
done:
    bergy_expr_release(filter);
    return rc;
}

static bergy_status fill(struct bg_served_plan *served, const bergy_table *table, int64_t head_id,
                         bergy_error *err)
{
    const struct bg_metadata *metadata = table->state.metadata;
    bergy_scan_options options;
    struct scan scan;
    bergy_status rc;

    BG_TRY(read_scan(served->asked, &scan, err));
    BG_TRY(bg_scan_prepare(table, NULL, false, &options, &served->plan, err));
    struct bg_plan *plan = served->plan->plan;
    int64_t id =
        scan.snapshot_id != 0 ? scan.snapshot_id : (scan.end_id != 0 ? scan.end_id : head_id);
    BG_TRY(id != 0 ? bg_metadata_find_snapshot(metadata, id, &plan->snapshot, err) : BERGY_OK);
    BG_TRY(bind_request(served, &scan, err));
    rc = scan.start_id != 0
             ? bg_plan_fill_appended(plan, scan.start_id, &served->plan->runtime, err)
             : bg_plan_fill(plan, &served->plan->runtime, err);
    rc = scan.start_id == 0 ? bg_error_recast(err, rc, BERGY_NOT_FOUND, BERGY_IO) : rc;
done:
    return rc;
}

static void destroy(struct bg_ref *ref)
{
    struct bg_served_plan *served = (struct bg_served_plan *)ref;

    bergy_plan_free(served->plan);
    bg_keyset_dispose(&served->fields);
    bg_arena_dispose(&served->arena);
    bg_free(served);
}

bergy_status bg_served_plan_new(struct bg_request *request, const struct bg_json *asked,
                                int64_t head_id, struct bg_served_plan **out, bergy_error *err)
{
    struct bg_served_plan *served = BG_NEW(struct bg_served_plan);
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    if (served == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&served->ref, destroy);
    served->asked = bg_json_copy(asked, &served->arena);
    BG_TRY(bg_allocated(served->asked, err));
    BG_TRY(bg_request_table(request, request->name, BERGY_RIGHT_READ, &table, err));
    BG_TRY(fill(served, table, head_id, err));
    *out = (struct bg_served_plan *)bg_ref_retain(&served->ref);
done:
    bergy_table_release(table);
    bg_ref_release(&served->ref);
    return rc;
}

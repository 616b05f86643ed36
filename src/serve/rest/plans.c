/*
 * Scan planning. A plan is always complete when its first answer is given. A large one comes in
 * pages, each of which names the next. Such a plan task holds the whole request, so any server of
 * the catalog can take it: the plan that is kept here only saves making it again.
 */
#include "base/clock.h"
#include "encoding/base64.h"
#include "serve/rest/handlers.h"
#include "serve/rest/planning.h"
#include "serve/rest/tasks.h"

#define PLAN_LIFE_MS 120000

/* A plan is its caller's, and its table's. NULL if memory is short. */
static const char *key_of(struct bg_request *request, const char *id)
{
    struct bg_buf key = { 0 };

    bg_buf_printf(&key, "%s %zu %s ", bg_caller_name(&request->caller), strlen(id), id);
    bg_identifier_format(&key, request->name);
    return bg_arena_take(&request->arena, &key);
}

static bergy_status find(struct bg_request *request, const char *id, struct bg_served_plan **out,
                         bergy_error *err)
{
    const char *key = key_of(request, id);

    *out = key != NULL
               ? (struct bg_served_plan *)bg_cache_get(&request->serve->plans, bg_str_c(key))
               : NULL;
    return bg_allocated(key, err);
}

static void keep(struct bg_request *request, const char *id, struct bg_served_plan *served)
{
    const struct bg_plan *plan = served->plan->plan;
    const char *key = key_of(request, id);
    size_t bytes =
        served->arena.total_bytes + plan->arena.total_bytes + plan->metadata->arena.total_bytes;

    if (key != NULL) {
        bg_cache_put(&request->serve->plans, bg_str_c(key), &served->ref, bytes, PLAN_LIFE_MS);
    }
}

static void put_plan_task(struct bg_buf *out, const char *id, const struct bg_served_plan *served,
                          size_t start)
{
    const struct bg_plan *plan = served->plan->plan;
    struct bg_buf json = { 0 };
    struct bg_buf text = { 0 };

    bg_json_begin_object(&json, NULL);
    bg_json_put_text(&json, "id", id);
    bg_json_put(&json, "request", served->asked);
    bg_json_put_int(&json, "snapshot", plan->snapshot->id);
    bg_json_put_int(&json, "start", (int64_t)start);
    bg_json_put_int(&json, "count", (int64_t)plan->task_count);
    bg_json_end_object(&json);
    bg_base64_encode(&text, bg_buf_view(&json));
    bg_json_begin_array(out, "plan-tasks");
    bg_json_put_str(out, NULL, bg_buf_view(&text));
    bg_json_end_array(out);
    bg_buf_dispose_into(&json, out);
    bg_buf_dispose_into(&text, out);
}

/* Ends the answer's object, which the caller has opened. Only a plan with more pages is kept. */
static bergy_status put_page(struct bg_request *request, const char *id,
                             struct bg_served_plan *served, size_t start, bergy_error *err)
{
    struct bg_buf *out = &request->answer.own;
    struct bg_task_page page = { served->plan->plan, bg_json_get(served->asked, "filter"),
                                 &served->fields, .start = start };
    bergy_status rc = bg_task_page_put(out, &page, err);

    if (rc == BERGY_OK && page.end < page.plan->task_count) {
        keep(request, id, served);
        put_plan_task(out, id, served, page.end);
    }
    bg_json_end_object(out);
    return rc;
}

static void begin_completed(struct bg_buf *out)
{
    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "status", "completed");
}

bergy_status bg_serve_plan(struct bg_request *request, bergy_error *err)
{
    struct bg_served_plan *served = NULL;
    char id[BG_UUID_TEXT_SIZE];
    bergy_status rc;

    BG_TRY(bg_served_plan_new(request, request->json, 0, &served, err));
    bg_uuid_new(id);
    begin_completed(&request->answer.own);
    bg_json_put_text(&request->answer.own, "plan-id", id);
    BG_TRY(put_page(request, id, served, 0, err));
done:
    bg_ref_release((struct bg_ref *)served);
    return rc;
}

bergy_status bg_serve_fetch_plan(struct bg_request *request, bergy_error *err)
{
    struct bg_served_plan *served = NULL;
    bergy_status rc;

    BG_TRY(bg_serve_exists(request, err));
    BG_TRY(find(request, request->plan_id, &served, err));
    if (served == NULL) {
        return bg_refuse(request, 404, "NoSuchPlanIdException", err, "the server has no such plan");
    }
    begin_completed(&request->answer.own);
    BG_TRY(put_page(request, request->plan_id, served, 0, err));
done:
    bg_ref_release((struct bg_ref *)served);
    return rc;
}

/* A plan that is not here may be another server's, or may have expired. Either way it is over. */
bergy_status bg_serve_cancel_plan(struct bg_request *request, bergy_error *err)
{
    const char *key = key_of(request, request->plan_id);
    bergy_status rc;

    BG_TRY(bg_allocated(key, err));
    BG_TRY(bg_serve_exists(request, err));
    bg_cache_remove(&request->serve->plans, bg_str_c(key));
done:
    return rc;
}

struct plan_task {
    const char *id;
    const struct bg_json *asked;
    int64_t snapshot_id, start, count;
};

static bergy_status read_plan_task(struct bg_request *request, const char *text,
                                   struct plan_task *out, bergy_error *err)
{
    const struct bg_json *json = NULL;
    struct bg_buf decoded = { 0 };
    bergy_status rc = bg_base64_decode(&decoded, bg_str_c(text)) ? BERGY_OK : BERGY_CORRUPT;

    BG_TRY(decoded.failure != BERGY_OK ? bg_buf_status(&decoded, err) : rc);
    BG_TRY(bg_json_parse(bg_buf_view(&decoded), &request->arena, &json, err));
    BG_TRY(bg_json_get_text(json, "id", BG_REQUIRED, &out->id, err));
    BG_TRY(bg_json_get_kind(json, "request", BG_REQUIRED, BG_JSON_OBJECT, &out->asked, err));
    BG_TRY(bg_json_get_i64(json, "snapshot", BG_REQUIRED, &out->snapshot_id, err));
    BG_TRY(bg_json_get_i64(json, "start", BG_REQUIRED, &out->start, err));
    BG_TRY(bg_json_get_i64(json, "count", BG_REQUIRED, &out->count, err));
    rc = out->start >= 0 && out->start < out->count ? BERGY_OK : BERGY_CORRUPT;
done:
    bg_buf_dispose(&decoded);
    return rc;
}

static bergy_status refuse_plan_task(struct bg_request *request, const char *why, bergy_error *err)
{
    return bg_refuse(request, 404, "NoSuchPlanTaskException", err, "%s", why);
}

bergy_status bg_serve_fetch_tasks(struct bg_request *request, bergy_error *err)
{
    struct bg_served_plan *served = NULL;
    struct plan_task task = { 0 };
    const char *text = "";
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_text(request->json, "plan-task", BG_REQUIRED, &text, err));
    BG_TRY(bg_serve_exists(request, err));
    rc = read_plan_task(request, text, &task, err);
    BG_TRY(rc == BERGY_CORRUPT ? refuse_plan_task(request, "the server gave no such plan task", err)
                               : rc);
    BG_TRY(find(request, task.id, &served, err));
    BG_TRY(served == NULL ? bg_served_plan_new(request, task.asked, task.snapshot_id, &served, err)
                          : BERGY_OK);
    if (served->plan->plan->task_count != (uint64_t)task.count) {
        BG_TRY(
            refuse_plan_task(request, "the table has changed too much: plan the scan again", err));
    }
    bg_json_begin_object(&request->answer.own, NULL);
    BG_TRY(put_page(request, task.id, served, (size_t)task.start, err));
done:
    bg_ref_release((struct bg_ref *)served);
    return rc;
}

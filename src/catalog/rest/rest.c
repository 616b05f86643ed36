/* The REST back end: each method is one route of the OpenAPI description. */
#include "base/hint.h"
#include "catalog/backends.h"
#include "catalog/identifier.h"
#include "catalog/purger.h"
#include "catalog/rest/access.h"
#include "catalog/rest/list.h"
#include "catalog/rest/plan.h"
#include "io/http/url.h"
#include "io/settings.h"

static bergy_status open_catalog(void **context, const char *name, bergy_properties properties,
                                 bergy_io *io, bergy_error *err)
{
    struct bg_rest *rest = NULL;
    bergy_status rc = bg_rest_open(properties, io, &rest, err);

    (void)name;
    *context = rest;
    return rc;
}

static void destroy(void *context)
{
    bg_ref_release(context);
}

bergy_properties bg_rest_properties(const void *context)
{
    return ((const struct bg_rest *)context)->properties;
}

bergy_status bg_rest_find_twin(void *context, bergy_identifier name, struct bg_arena *arena,
                               const char **out, bergy_error *err)
{
    struct bg_rest_call call = { .rest = context, .if_missing = BERGY_NO_SUCH_TABLE };
    bergy_status rc;

    *out = NULL;
    bg_rest_aim(&call, "GET" BG_REST_TABLE "/bergy-twin", name);
    BG_TRY(bg_rest_send(&call, err));
    const char *twin = bg_json_find_text(call.answer, "twin");
    if (twin != NULL) {
        *out = bg_arena_strdup(arena, twin);
        BG_TRY(bg_allocated(*out, err));
    }
done:
    return bg_rest_end(&call, rc, err);
}

static bergy_status run(struct bg_rest_call *call, bergy_error *err)
{
    return bg_rest_end(call, bg_rest_send(call, err), err);
}

static bergy_status create_namespace(void *context, bergy_identifier name,
                                     bergy_properties properties, bergy_error *err)
{
    struct bg_rest_call call = { .rest = context, .changes = true, .if_conflict = BERGY_EXISTS };

    bg_rest_aim(&call, "POST" BG_REST_NAMESPACES, name);
    bg_json_begin_object(&call.body, NULL);
    bg_namespace_to_json(&call.body, "namespace", name);
    bg_json_put_properties(&call.body, "properties", properties);
    bg_json_end_object(&call.body);
    return run(&call, err);
}

static bergy_status load_namespace(void *context, bergy_identifier name,
                                   bergy_property_visitor visit, void *visit_context,
                                   bergy_error *err)
{
    struct bg_rest_call call = { .rest = context, .if_missing = BERGY_NO_SUCH_NAMESPACE };
    bergy_properties properties = { 0 };
    bergy_status rc;

    bg_rest_aim(&call, "GET" BG_REST_NAMESPACE, name);
    BG_TRY(bg_rest_send(&call, err));
    BG_TRY(bg_json_get_properties(call.answer, "properties", &call.arena, &properties, err));
    for (size_t i = 0; i < properties.count; i++) {
        BG_TRY(visit(visit_context, properties.items[i], err));
    }
done:
    return bg_rest_end(&call, rc, err);
}

static bergy_status update_namespace(void *context, bergy_identifier name, bergy_properties updates,
                                     const char *const *removals, size_t removal_count,
                                     bergy_error *err)
{
    struct bg_rest_call call = { .rest = context, .if_missing = BERGY_NO_SUCH_NAMESPACE };

    bg_rest_aim(&call, "POST" BG_REST_NAMESPACE "/properties", name);
    bg_json_begin_object(&call.body, NULL);
    bg_json_put_properties(&call.body, "updates", updates);
    bg_json_begin_array(&call.body, "removals");
    for (size_t i = 0; i < removal_count; i++) {
        bg_json_put_text(&call.body, NULL, removals[i]);
    }
    bg_json_end_array(&call.body);
    bg_json_end_object(&call.body);
    return run(&call, err);
}

static bergy_status drop_namespace(void *context, bergy_identifier name, bergy_error *err)
{
    struct bg_rest_call call = { .rest = context,
                                 .changes = true,
                                 .if_missing = BERGY_NO_SUCH_NAMESPACE,
                                 .if_conflict = BERGY_NOT_EMPTY };

    bg_rest_aim(&call, "DELETE" BG_REST_NAMESPACE, name);
    return run(&call, err);
}

/* `name` has no parts unless the answer may grant access to a table's files. */
static bergy_status fill_reply(struct bg_rest_call *call, bergy_identifier name,
                               bergy_table_reply *reply, bergy_error *err)
{
    const struct bg_json *metadata = NULL;
    struct bg_buf text = { 0 };
    bergy_io *io = NULL;
    bergy_status rc;

    BG_TRY(bg_json_get_kind(call->answer, "metadata", BG_REQUIRED, BG_JSON_OBJECT, &metadata, err));
    bg_json_put(&text, NULL, metadata);
    BG_TRY(bg_buf_status(&text, err));
    if (name.count > 0) {
        BG_TRY(bg_rest_access(call->rest, call->rest->io, name, NULL, call->answer, &io, err));
    }
    bergy_table_reply_set(reply, bg_json_find_text(call->answer, "metadata-location"),
                          (const char *)text.data, text.len, io);
done:
    bergy_io_release(io);
    bg_buf_dispose(&text);
    /* The change has been made by now. */
    return call->changes && rc != BERGY_OK ? bg_error_recast(err, rc, rc, BERGY_COMMIT_UNKNOWN)
                                           : rc;
}

static bergy_status run_for_reply(struct bg_rest_call *call, bergy_identifier table,
                                  bergy_table_reply *reply, bergy_error *err)
{
    bergy_status rc = bg_rest_send(call, err);
    return bg_rest_end(call, rc == BERGY_OK ? fill_reply(call, table, reply, err) : rc, err);
}

static bergy_status load_table(void *context, bergy_identifier name, bergy_table_reply *reply,
                               bergy_error *err)
{
    struct bg_rest_call call = { .rest = context, .if_missing = BERGY_NO_SUCH_TABLE };

    bg_rest_aim(&call, "GET" BG_REST_TABLE, name);
    return run_for_reply(&call, name, reply, err);
}

static bergy_status load_view(void *context, bergy_identifier name, bergy_table_reply *reply,
                              bergy_error *err)
{
    struct bg_rest_call call = { .rest = context, .if_missing = BERGY_NO_SUCH_TABLE };

    bg_rest_aim(&call, "GET" BG_REST_VIEW, name);
    return run_for_reply(&call, (bergy_identifier){ 0 }, reply, err);
}

static struct bg_rest_call start_creation(void *context, const char *route, bergy_identifier name)
{
    struct bg_rest_call call = { .rest = context,
                                 .changes = true,
                                 .if_missing = BERGY_NO_SUCH_NAMESPACE,
                                 .if_conflict = BERGY_EXISTS };

    bg_rest_aim(&call, route, bg_identifier_parent(name));
    return call;
}

static bergy_status create_table(void *context, bergy_identifier name, const char *request,
                                 bergy_table_reply *reply, bergy_error *err)
{
    struct bg_rest_call call = start_creation(context, "POST" BG_REST_NAMESPACE "/tables", name);

    /*
     * Staging changes nothing. The search cannot match inside a string, where the quotes would be
     * escaped, nor a property, whose value is never a boolean.
     */
    call.changes = strstr(request, "\"stage-create\":true") == NULL;
    bg_buf_append_text(&call.body, request);
    return run_for_reply(&call, name, reply, err);
}

static bergy_status create_view(void *context, bergy_identifier name, const char *request,
                                bergy_table_reply *reply, bergy_error *err)
{
    struct bg_rest_call call = start_creation(context, "POST" BG_REST_NAMESPACE "/views", name);

    bg_buf_append_text(&call.body, request);
    return run_for_reply(&call, (bergy_identifier){ 0 }, reply, err);
}

static void put_registration(struct bg_buf *out, bergy_identifier name, const char *location)
{
    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "name", bg_identifier_last(name));
    bg_json_put_text(out, "metadata-location", location);
    bg_json_end_object(out);
}

static bergy_status register_table(void *context, bergy_identifier name, const char *location,
                                   bergy_table_reply *reply, bergy_error *err)
{
    struct bg_rest_call call = start_creation(context, "POST" BG_REST_NAMESPACE "/register", name);

    put_registration(&call.body, name, location);
    return run_for_reply(&call, name, reply, err);
}

static bergy_status register_view(void *context, bergy_identifier name, const char *location,
                                  bergy_table_reply *reply, bergy_error *err)
{
    struct bg_rest_call call =
        start_creation(context, "POST" BG_REST_NAMESPACE "/register-view", name);

    put_registration(&call.body, name, location);
    return run_for_reply(&call, (bergy_identifier){ 0 }, reply, err);
}

static struct bg_rest_call start_commit(void *context, const char *route, bergy_identifier name)
{
    struct bg_rest_call call = { .rest = context,
                                 .changes = true,
                                 .if_missing = BERGY_NO_SUCH_TABLE,
                                 .if_conflict = BERGY_CONFLICT };

    bg_rest_aim(&call, route, name);
    return call;
}

static void put_commit(struct bg_buf *out, bergy_identifier name, const char *requirements,
                       const char *updates)
{
    bg_json_begin_object(out, NULL);
    bg_identifier_to_json(out, "identifier", name);
    bg_buf_append_text(out, ",\"requirements\":");
    bg_buf_append_text(out, requirements);
    bg_buf_append_text(out, ",\"updates\":");
    bg_buf_append_text(out, updates);
    bg_json_end_object(out);
}

/*
 * A commit that was sent twice may conflict with itself. The caller can tell only if it added a
 * snapshot, by looking for its id. For any other commit the outcome is unknown.
 */
static bergy_status send_commit(struct bg_rest_call *call, bergy_error *err)
{
    bergy_status rc = bg_rest_send(call, err);
    bool is_traceable = strstr(bg_buf_text(&call->body), "\"action\":\"add-snapshot\"") != NULL;

    return call->was_resent && !is_traceable
               ? bg_error_recast(err, rc, BERGY_CONFLICT, BERGY_COMMIT_UNKNOWN)
               : rc;
}

static bergy_status finish_commit(struct bg_rest_call *call, bergy_table_reply *reply,
                                  bergy_error *err)
{
    bergy_status rc = send_commit(call, err);
    return bg_rest_end(
        call, rc == BERGY_OK ? fill_reply(call, (bergy_identifier){ 0 }, reply, err) : rc, err);
}

static bergy_status commit_table(void *context, bergy_identifier name, bergy_io *io,
                                 const char *requirements, const char *updates,
                                 bergy_table_reply *reply, bergy_error *err)
{
    struct bg_rest_call call = start_commit(context, "POST" BG_REST_TABLE, name);

    call.ticket.table_token = bg_rest_table_token(context, bergy_io_properties(io));
    put_commit(&call.body, name, requirements, updates);
    return finish_commit(&call, reply, err);
}

static bergy_status commit_view(void *context, bergy_identifier name, const char *requirements,
                                const char *updates, bergy_table_reply *reply, bergy_error *err)
{
    struct bg_rest_call call = start_commit(context, "POST" BG_REST_VIEW, name);

    put_commit(&call.body, name, requirements, updates);
    return finish_commit(&call, reply, err);
}

static bergy_status commit_tables(void *context, const char *request, bergy_error *err)
{
    struct bg_rest_call call =
        start_commit(context, "POST /v1/{prefix}/transactions/commit", (bergy_identifier){ 0 });

    bg_buf_append_text(&call.body, request);
    return bg_rest_end(&call, send_commit(&call, err), err);
}

static bergy_status move(void *context, const char *route, bergy_identifier from,
                         bergy_identifier to, bergy_error *err)
{
    struct bg_rest_call call = start_commit(context, route, from);

    call.if_conflict = BERGY_EXISTS;
    bg_json_begin_object(&call.body, NULL);
    bg_identifier_to_json(&call.body, "source", from);
    bg_identifier_to_json(&call.body, "destination", to);
    bg_json_end_object(&call.body);
    return run(&call, err);
}

static bergy_status rename_table(void *context, bergy_identifier from, bergy_identifier to,
                                 bergy_error *err)
{
    return move(context, "POST /v1/{prefix}/tables/rename", from, to, err);
}

static bergy_status rename_view(void *context, bergy_identifier from, bergy_identifier to,
                                bergy_error *err)
{
    return move(context, "POST /v1/{prefix}/views/rename", from, to, err);
}

/* Always says whether to purge, since some servers purge by default. */
static bergy_status delete_table(void *context, bergy_identifier name, bool purges,
                                 bergy_error *err)
{
    struct bg_rest_call call = start_commit(context, "DELETE" BG_REST_TABLE, name);

    bg_url_add_parameter(&call.url, "purgeRequested", purges ? "true" : "false");
    return run(&call, err);
}

static bergy_status drop_table(void *context, bergy_identifier name, bergy_error *err)
{
    bergy_status rc = delete_table(context, name, false, err);

    /* S3 Tables refuses to drop without purging. Only the user may choose to purge instead. */
    if (rc == BERGY_INVALID && strcasestr(err->message, "purge") != NULL) {
        bg_error_append(err, "; " BG_PURGE_ADVICE, bg_hint(BG_HINT_PURGE).text);
    }
    return rc;
}

static bergy_status purge_table(void *context, bergy_identifier name, bergy_error *err)
{
    return delete_table(context, name, true, err);
}

static bergy_status drop_view(void *context, bergy_identifier name, bergy_error *err)
{
    struct bg_rest_call call = start_commit(context, "DELETE" BG_REST_VIEW, name);
    return run(&call, err);
}

const bergy_catalog_backend bg_rest_backend = {
    .struct_size = sizeof(bergy_catalog_backend),
    .types = "rest",
    .schemes = "http https",
    .open = open_catalog,
    .destroy = destroy,
    .create_namespace = create_namespace,
    .load_namespace = load_namespace,
    .update_namespace = update_namespace,
    .drop_namespace = drop_namespace,
    .list_namespaces = bg_rest_list_namespaces,
    .list_tables = bg_rest_list_tables,
    .load_table = load_table,
    .commit_table = commit_table,
    .register_table = register_table,
    .rename_table = rename_table,
    .drop_table = drop_table,
    .list_views = bg_rest_list_views,
    .load_view = load_view,
    .rename_view = rename_view,
    .drop_view = drop_view,
    .create_view = create_view,
    .commit_view = commit_view,
    .register_view = register_view,
    .create_table = create_table,
    .commit_tables = commit_tables,
    .plan_scan = bg_rest_plan_scan,
    .purge_table = purge_table,
};

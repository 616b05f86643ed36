/*
 * Creating and changing views. Each attempt applies a list of updates to the view as it is then,
 * and either sends them to the back end or writes a file and swaps the pointer.
 */
#include "base/arguments.h"
#include "base/options.h"
#include "base/properties.h"
#include "catalog/lost_lock.h"
#include "catalog/metastore.h"
#include "catalog/retry.h"
#include "catalog/stage.h"
#include "catalog/view.h"
#include "io/io.h"
#include "io/location.h"
#include "metadata/view_change.h"

static void give(bergy_view *view, bergy_view **out)
{
    if (out != NULL) {
        *out = bergy_view_retain(view);
    }
    bergy_view_release(view);
}

static bool is_current(const bergy_view *next, bool *could_look)
{
    bergy_table_reply reply = { 0 };
    bergy_error ignored;
    bergy_status rc = BG_CALL(next->catalog, load_view, &ignored, next->name, &reply);
    bool found = rc == BERGY_OK && reply.location.data != NULL &&
                 strcmp((const char *)reply.location.data, next->file_location) == 0;

    *could_look = !bg_is_inconclusive(rc);
    bg_reply_dispose(&reply);
    return found;
}

static bergy_status swap(const bergy_view *base, const bergy_view *next, bergy_error *err)
{
    const bergy_view_version *version = next->metadata.version;
    const char *sql = bergy_view_version_sql(version, "hive");
    bergy_table_swap request = {
        .struct_size = sizeof request,
        .expected_location = base != NULL ? base->file_location : NULL,
        .metadata_location = next->file_location,
        .table_location = next->metadata.location,
        .schema = version->schema,
        .properties = next->metadata.properties,
        .uuid = next->metadata.uuid,
        .view_sql = sql == NULL && version->query_count > 0 ? version->queries[0].sql : sql,
        .old_properties = base != NULL ? base->metadata.properties : (bergy_properties){ 0 },
    };
    bergy_error cause;
    bergy_status rc = BG_CALL(next->catalog, swap_view, &cause, next->name, &request);

    return bg_catalog_explain(next->catalog, rc, &cause, BERGY_NAME_VIEW, next->name, err);
}

static bergy_status write_and_swap(bergy_catalog *catalog, bergy_identifier name,
                                   const bergy_view *base, const struct bg_view_draft *draft,
                                   bergy_view **out, bergy_error *err)
{
    const char *folder = bg_property_text(draft->properties, "write.metadata.path", "");
    struct bg_buf location = { 0 };
    struct bg_buf text = { 0 };
    bergy_view *next = NULL;
    bool gzip = true;
    bool could_look = false;
    bergy_error own;
    bergy_status rc;

    err = err != NULL ? err : &own;
    BG_TRY(bg_check_folder_properties(draft->properties, err));
    BG_TRY(bg_metastore_wants_gzip(draft->properties, &gzip, err));
    bg_buf_append_str(&location, bg_location_trim(folder[0] != '\0' ? folder : draft->location));
    bg_buf_append_text(&location, folder[0] != '\0' ? "/" : "/metadata/");
    bg_metastore_append_file_name(&location, base != NULL ? base->file_location : NULL, gzip);
    bg_view_draft_to_metadata(&text, draft);
    BG_TRY(bg_buf_status(&location, err));
    BG_TRY(bg_buf_status(&text, err));
    BG_TRY(
        bg_view_parse(catalog, name, (const char *)location.data, bg_buf_view(&text), &next, err));
    BG_TRY(
        bg_metastore_write_file(catalog->io, next->file_location, bg_buf_view(&text), gzip, err));
    rc = swap(base, next, err);
    /*
     * Even a plain refusal may hide a success: a request that was sent twice conflicts with itself.
     */
    if (rc == BERGY_OK || (!bg_commit_lost_its_lock(rc, err) && is_current(next, &could_look))) {
        *out = bergy_view_retain(next);
        rc = BERGY_OK;
    } else if (rc != BERGY_COMMIT_UNKNOWN && could_look) {
        bg_io_discard(catalog->io, next->file_location);
    }
done:
    bergy_view_release(next);
    bg_buf_dispose(&text);
    bg_buf_dispose(&location);
    return rc;
}

/* Ends a call that changed the view, and disposes of its reply. */
static bergy_status accept_reply(bergy_catalog *catalog, bergy_identifier name, bergy_status status,
                                 bergy_error *cause, bergy_table_reply *reply, bergy_view **out,
                                 bergy_error *err)
{
    bergy_status rc = bg_catalog_explain(catalog, status, cause, BERGY_NAME_VIEW, name, err);

    if (rc == BERGY_OK && bg_view_from_reply(catalog, name, reply, out, cause) != BERGY_OK) {
        rc = bg_fail_unreadable_result(cause, err);
    }
    bg_reply_dispose(reply);
    return rc;
}

static bergy_status send_updates(const bergy_view *base, struct bg_view_draft *draft,
                                 bergy_view **out, bergy_error *err)
{
    struct bg_buf requirements = { 0 };
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc;

    bg_json_begin_array(&requirements, NULL);
    bg_json_begin_object(&requirements, NULL);
    bg_json_put_text(&requirements, "type", "assert-view-uuid");
    bg_json_put_text(&requirements, "uuid", base->metadata.uuid);
    bg_json_end_object(&requirements);
    bg_json_end_array(&requirements);
    const char *texts[] = { bg_buf_text(&requirements), bg_buf_text(&draft->updates) };
    BG_TRY(bg_buf_status(&requirements, err));
    BG_TRY(bg_buf_status(&draft->updates, err));
    rc = BG_CALL(base->catalog, commit_view, &cause, base->name, texts[0], texts[1], &reply);
    rc = accept_reply(base->catalog, base->name, rc, &cause, &reply, out, err);
done:
    bg_buf_dispose(&requirements);
    return rc;
}

struct commit {
    bergy_catalog *catalog;
    bergy_identifier name;
    const bergy_view *known; /* If set, the name must still belong to this view. */
    const char *requirements, *updates;
    bool only_looks; /* Only find out whether the updates would change anything. */
    bergy_view *result;
};

static bergy_status attempt(void *context, bool *lost_swap, bergy_error *err)
{
    struct commit *commit = context;
    bergy_view **out = &commit->result;
    struct bg_view_draft draft = { 0 };
    bergy_view *base = NULL;
    bergy_status rc;

    *lost_swap = false;
    BG_TRY(commit->known != NULL
               ? bergy_view_refresh(commit->known, &base, err)
               : bergy_catalog_load_view(commit->catalog, commit->name, &base, err));
    BG_TRY(bg_view_check_requirements(&base->metadata, commit->requirements, err));
    BG_TRY(bg_view_apply(&base->metadata, commit->updates, &draft, err));
    if (draft.changes_nothing && base->moved_from == NULL) {
        *out = bergy_view_retain(base);
    } else if (commit->only_looks) {
        rc = BERGY_COMMIT_UNKNOWN;
    } else if (base->catalog->backend.commit_view != NULL) {
        rc = send_updates(base, &draft, out, err);
    } else {
        rc = write_and_swap(base->catalog, base->name, base, &draft, out, err);
    }
    *lost_swap = rc == BERGY_CONFLICT;
done:
    bg_view_draft_dispose(&draft);
    bergy_view_release(base);
    return rc;
}

static bergy_status commit_with_retries(struct commit *commit, bergy_view **out, bergy_error *err)
{
    bergy_error own;

    err = err != NULL ? err : &own;
    bergy_status rc =
        bg_retry_commit(&(struct bg_retry){ .attempt = attempt, .context = commit }, err);
    commit->only_looks = true;
    if (rc == BERGY_COMMIT_UNKNOWN && !bg_commit_lost_its_lock(rc, err) &&
        attempt(commit, &(bool){ false }, NULL) == BERGY_OK) {
        rc = BERGY_OK;
    }
    give(commit->result, out);
    return rc;
}

bergy_status bergy_catalog_commit_view(bergy_catalog *catalog, bergy_identifier name,
                                       const char *requirements, const char *updates,
                                       bergy_view **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_NAME(name), BG_MAYBE_OUT(out));
    struct commit commit = { catalog, name, .requirements = requirements, .updates = updates };

    give(NULL, out);
    return commit_with_retries(&commit, out, err);
}

static bergy_status change_view(const bergy_view *view, const struct bg_view_change *change,
                                bergy_view **out, bergy_error *err)
{
    struct bg_buf updates = { 0 };
    bergy_status rc;

    give(NULL, out);
    BG_TRY(bg_view_change_to_updates(&updates, change, err));
    rc = commit_with_retries(
        &(struct commit){ .known = view, .updates = (const char *)updates.data }, out, err);
done:
    bg_buf_dispose(&updates);
    return rc;
}

/* A definition in the library's own terms. */
struct request {
    bergy_view_version version;
    struct bg_view_change change;
};

static bergy_status read_definition(const bergy_view_definition *given, bergy_identifier name,
                                    struct request *out, bergy_error *err)
{
    bergy_view_definition definition;
    bergy_status rc;

    BG_TRY(bg_options_copy(given, &definition, sizeof definition, err));
    BG_TRY(BG_CHECK(BG_ARRAY(definition.queries, definition.query_count),
                    BG_NAME(definition.default_namespace), BG_PAIRS(definition.summary),
                    BG_PAIRS(definition.properties)));
    BG_TRY(bg_identifier_check(definition.default_namespace, 0, err));
    if (definition.default_namespace.count == 0 && name.count > 0) {
        definition.default_namespace = bg_identifier_parent(name);
    }
    out->version = (bergy_view_version){ .schema = definition.schema,
                                         .queries = definition.queries,
                                         .query_count = definition.query_count,
                                         .default_namespace = definition.default_namespace,
                                         .default_catalog = definition.default_catalog,
                                         .summary = definition.summary };
    out->change = (struct bg_view_change){ .version = &out->version,
                                           .properties = definition.properties,
                                           .location = definition.location };
done:
    return rc;
}

static bergy_status send_create(bergy_catalog *catalog, bergy_identifier name,
                                const struct bg_view_draft *draft, bergy_view **out,
                                bergy_error *err)
{
    struct bg_buf request = { 0 };
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc;

    BG_TRY(bg_catalog_check_new_name(catalog, BERGY_NAME_VIEW, name, err));
    bg_view_draft_to_request(&request, draft, bg_identifier_last(name));
    const char *text = bg_buf_text(&request);
    BG_TRY(bg_buf_status(&request, err));
    rc = BG_CALL(catalog, create_view, &cause, name, text, &reply);
    rc = accept_reply(catalog, name, rc, &cause, &reply, out, err);
done:
    bg_buf_dispose(&request);
    return rc;
}

bergy_status bg_view_create(bergy_catalog *catalog, bergy_identifier name,
                            struct bg_view_change change, bergy_view **out, bergy_error *err)
{
    struct bg_view_draft draft = { 0 };
    struct bg_buf updates = { 0 };
    bergy_view *result = NULL;
    bergy_status rc;

    BG_TRY(bg_catalog_layer_properties(catalog, BERGY_NAME_VIEW, &draft.arena, &change.properties,
                                       err));
    BG_TRY(bg_view_change_to_updates(&updates, &change, err));
    BG_TRY(bg_view_apply(NULL, (const char *)updates.data, &draft, err));
    if (catalog->backend.create_view != NULL || catalog->backend.swap_view == NULL) {
        BG_TRY(send_create(catalog, name, &draft, &result, err));
    } else {
        BG_TRY(bg_catalog_choose_location(catalog, BERGY_NAME_VIEW, name, &draft.arena,
                                          &draft.location, err));
        BG_TRY(write_and_swap(catalog, name, NULL, &draft, &result, err));
    }
done:
    give(result, out);
    bg_view_draft_dispose(&draft);
    bg_buf_dispose(&updates);
    return rc;
}

bergy_status bergy_catalog_create_view(bergy_catalog *catalog, bergy_identifier name,
                                       const bergy_view_definition *definition, bergy_view **out,
                                       bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_NAME(name), BG_ARG(definition), BG_MAYBE_OUT(out));
    struct request request;
    bergy_status rc;

    give(NULL, out);
    BG_TRY(bg_identifier_check(name, 1, err));
    BG_TRY(read_definition(definition, name, &request, err));
    BG_TRY(bg_view_create(catalog, name, request.change, out, err));
done:
    return rc;
}

bergy_status bergy_catalog_register_view(bergy_catalog *catalog, bergy_identifier name,
                                         const char *metadata_location, bergy_view **out,
                                         bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_NAME(name), BG_ARG(metadata_location), BG_MAYBE_OUT(out));
    struct bg_buf absolute = { 0 };
    bergy_table_reply reply = { 0 };
    bergy_view *result = NULL;
    bergy_error cause;
    bergy_status rc;

    BG_TRY(bg_catalog_check_new_name(catalog, BERGY_NAME_VIEW, name, err));
    BG_TRY(bg_location_absolute(metadata_location, &absolute, err));
    const char *location = bg_buf_text(&absolute);
    BG_TRY(bg_buf_status(&absolute, err));
    if (catalog->backend.register_view != NULL) {
        rc = BG_CALL(catalog, register_view, &cause, name, location, &reply);
        rc = accept_reply(catalog, name, rc, &cause, &reply, &result, err);
        goto done;
    }
    bergy_table_reply_set(&reply, location, NULL, 0, NULL);
    BG_TRY(bg_view_from_reply(catalog, name, &reply, &result, err));
    rc = swap(NULL, result, err);
    rc = rc == BERGY_COMMIT_UNKNOWN && is_current(result, &(bool){ false }) ? BERGY_OK : rc;
done:
    give(rc == BERGY_OK ? bergy_view_retain(result) : NULL, out);
    bergy_view_release(result);
    bg_reply_dispose(&reply);
    bg_buf_dispose(&absolute);
    return rc;
}

bergy_status bergy_view_replace(const bergy_view *view, const bergy_view_definition *definition,
                                bergy_view **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(view), BG_ARG(definition), BG_MAYBE_OUT(out));
    struct request request;
    bergy_status rc = read_definition(definition, view->name, &request, err);

    give(NULL, out);
    return rc == BERGY_OK ? change_view(view, &request.change, out, err) : rc;
}

bergy_status bergy_view_set_version(const bergy_view *view, int32_t version_id, bergy_view **out,
                                    bergy_error *err)
{
    BG_REQUIRE(BG_ARG(view), BG_MAYBE_OUT(out));
    return change_view(view, &(struct bg_view_change){ .version_id = &version_id }, out, err);
}

bergy_status bergy_view_update_properties(const bergy_view *view, bergy_properties updates,
                                          const char *const *removals, size_t removal_count,
                                          bergy_view **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(view), BG_PAIRS(updates), BG_LIST(removals, removal_count),
               BG_MAYBE_OUT(out));
    struct bg_view_change change = { .properties = updates,
                                     .removals = removals,
                                     .removal_count = removal_count };
    return change_view(view, &change, out, err);
}

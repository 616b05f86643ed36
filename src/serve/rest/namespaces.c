/* Creating, reading, changing and dropping namespaces. */
#include "catalog/catalog.h"
#include "metadata/metadata_parts.h"
#include "serve/guard/placement.h"
#include "serve/rest/handlers.h"

/* A namespace above the caller's own is there, but its properties are not for that caller. */
static bergy_status put_namespace(struct bg_request *request, bergy_error *err)
{
    struct bg_buf *out = &request->answer.own;
    bergy_properties *properties = NULL;
    bergy_status rc;

    BG_TRY(bergy_catalog_namespace_properties(request->serve->catalog, request->space, &properties,
                                              err));
    bool may_read = bg_caller_may(&request->caller, BERGY_RIGHT_READ, request->space);
    bg_json_begin_object(out, NULL);
    bg_namespace_to_json(out, "namespace", request->space);
    bg_json_put_properties(out, "properties", may_read ? *properties : (bergy_properties){ 0 });
    bg_json_end_object(out);
done:
    bergy_free(properties);
    return rc;
}

bergy_status bg_serve_load_namespace(struct bg_request *request, bergy_error *err)
{
    return bg_caller_sees(&request->caller, request->space)
               ? put_namespace(request, err)
               : bg_request_need(request, BERGY_RIGHT_READ, request->space, err);
}

bergy_status bg_serve_namespace_exists(struct bg_request *request, bergy_error *err)
{
    bergy_status rc = bg_serve_load_namespace(request, err);

    request->answer.own.len = 0;
    return rc;
}

bergy_status bg_serve_create_namespace(struct bg_request *request, bergy_error *err)
{
    bergy_properties properties = { 0 };
    bergy_status rc;

    BG_TRY(bg_request_read_space(request, request->json, "namespace", &request->space, err));
    request->name = request->space;
    rc = bg_request_need(request, BERGY_RIGHT_ADMIN, request->space, err);
    /* Jobs begin by creating their namespace unless it exists, and need no right to learn that. */
    if (rc != BERGY_OK && bg_caller_sees(&request->caller, request->space) &&
        put_namespace(request, &(bergy_error){ 0 }) == BERGY_OK) {
        return BERGY_EXISTS;
    }
    BG_TRY(rc);
    BG_TRY_ASKED(
        bg_json_get_properties(request->json, "properties", &request->arena, &properties, err));
    BG_TRY(bg_place_namespace(request, request->space, properties, err));
    BG_TRY(
        bergy_catalog_create_namespace(request->serve->catalog, request->space, properties, err));
    rc = put_namespace(request, err);
    rc = rc == BERGY_OK ? rc : bg_error_recast(err, rc, rc, BERGY_COMMIT_UNKNOWN);
done:
    return rc;
}

struct change {
    bergy_properties updates;
    const char *const *removals;
    size_t removal_count;
};

static bergy_status read_change(struct bg_request *request, struct change *out, bergy_error *err)
{
    const struct bg_json *removals = NULL;
    struct bg_keyset updated = { 0 };
    bergy_status rc;

    BG_TRY_ASKED(
        bg_json_get_properties(request->json, "updates", &request->arena, &out->updates, err));
    BG_TRY_ASKED(
        bg_json_get_kind(request->json, "removals", BG_OPTIONAL, BG_JSON_ARRAY, &removals, err));
    BG_TRY_ASKED(bg_texts_from_json(removals, "removals", &request->arena, &out->removals,
                                    &out->removal_count, err));
    for (size_t i = 0; i < out->updates.count; i++) {
        BG_TRY(bg_keyset_add(&updated, bg_str_c(out->updates.items[i].key), NULL, err));
    }
    for (size_t i = 0; i < out->removal_count; i++) {
        if (bg_keyset_has(&updated, bg_str_c(out->removals[i]))) {
            BG_TRY(bg_refuse(request, 422, "UnprocessableEntityException", err,
                             "the property '%s' is both updated and removed", out->removals[i]));
        }
    }
done:
    bg_keyset_dispose(&updated);
    return rc;
}

static void put_removals(struct bg_buf *out, const char *key, const struct change *change,
                         bergy_properties before, bool were_there)
{
    bg_json_begin_array(out, key);
    for (size_t i = 0; i < change->removal_count; i++) {
        if ((bergy_properties_get(before, change->removals[i]) != NULL) == were_there) {
            bg_json_put_text(out, NULL, change->removals[i]);
        }
    }
    bg_json_end_array(out);
}

bergy_status bg_serve_update_namespace(struct bg_request *request, bergy_error *err)
{
    bergy_catalog *catalog = request->serve->catalog;
    struct bg_buf *out = &request->answer.own;
    bergy_properties *before = NULL;
    struct change change = { 0 };
    bergy_status rc;

    BG_TRY(read_change(request, &change, err));
    BG_TRY(bergy_catalog_namespace_properties(catalog, request->space, &before, err));
    BG_TRY(bg_place_namespace(request, request->space, change.updates, err));
    BG_TRY(bergy_catalog_update_namespace(catalog, request->space, change.updates, change.removals,
                                          change.removal_count, err));
    bg_json_begin_object(out, NULL);
    bg_json_begin_array(out, "updated");
    for (size_t i = 0; i < change.updates.count; i++) {
        bg_json_put_text(out, NULL, change.updates.items[i].key);
    }
    bg_json_end_array(out);
    put_removals(out, "removed", &change, *before, true);
    put_removals(out, "missing", &change, *before, false);
    bg_json_end_object(out);
done:
    bergy_free(before);
    return rc;
}

bergy_status bg_serve_drop_namespace(struct bg_request *request, bergy_error *err)
{
    return bergy_catalog_drop_namespace(request->serve->catalog, request->space, err);
}

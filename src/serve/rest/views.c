/* Views. */
#include "serve/rest/views.h"

#include "catalog/view.h"
#include "io/location.h"
#include "serve/guard/placement.h"
#include "serve/rest/handlers.h"

/* Takes the view over. */
static void answer(struct bg_request *request, bergy_view *view)
{
    struct bg_buf *out = &request->answer.own;

    bg_json_begin_object(out, NULL);
    if (view->file_location != NULL) {
        bg_json_put_text(out, "metadata-location", view->file_location);
    }
    bg_json_put(out, "metadata", view->metadata.json);
    bg_json_put_properties(out, "config", (bergy_properties){ 0 });
    bg_json_end_object(out);
    bergy_view_release(view);
}

/*
 * Loads the view, and finds the folder that is its own: the one that its file really lies in, or
 * its location if the file lies in `metadata` there. On a disk the file may have been changed, or
 * made a link.
 */
static bergy_status load(struct bg_request *request, bergy_right right, bergy_view **out,
                         struct bg_folder_list *own, bergy_error *err)
{
    struct bg_served_folder file;
    struct bg_served_folder folder;
    bergy_status rc;

    BG_TRY(bergy_catalog_load_view(request->serve->catalog, request->name, out, err));
    if (bg_may_everywhere(request, right) || (*out)->file_location == NULL) {
        return BERGY_OK;
    }
    const char *parent = bg_location_parent((*out)->file_location, &request->arena);
    BG_TRY(bg_allocated(parent, err));
    const char *rest = bg_location_under(parent, (*out)->metadata.location);
    parent = rest != NULL && strcmp(rest, "/metadata") == 0 ? (*out)->metadata.location : parent;
    BG_TRY(bg_served_folder_of(parent, &request->arena, &folder, err));
    BG_TRY(bg_served_folder_of((*out)->file_location, &request->arena, &file, err));
    bg_folders_add(own, folder);
    BG_TRY(bg_buf_status(&own->items, err));
    if (!bg_folders_cover(own, file.place)) {
        rc = bg_fail(err, BERGY_DENIED, "the view's metadata lies outside its folder");
    }
done:
    return rc;
}

bergy_status bg_request_view(struct bg_request *request, bergy_view **out, bergy_error *err)
{
    struct bg_folder_list own = { 0 };
    bergy_status rc = load(request, BERGY_RIGHT_READ, out, &own, err);

    if (rc != BERGY_OK) {
        bergy_view_release(*out);
        *out = NULL;
    }
    bg_buf_dispose(&own.items);
    /* Engines try a name as a view, also in a catalog that can hold none. */
    return bg_error_recast(err, rc, BERGY_UNSUPPORTED, BERGY_NO_SUCH_TABLE);
}

bergy_status bg_serve_load_view(struct bg_request *request, bergy_error *err)
{
    bergy_view *view = NULL;
    bergy_status rc = bg_request_view(request, &view, err);

    if (rc == BERGY_OK) {
        answer(request, view);
    }
    return rc;
}

/* Spells a CreateViewRequest as updates, so that its version keeps what we do not know of it. */
static bergy_status read_creation(struct bg_request *request, const char **out, bergy_error *err)
{
    static const char *const replaced[] = { "schema-id", NULL };
    const struct bg_json *schema = NULL;
    const struct bg_json *version = NULL;
    struct bg_buf text = { 0 };
    bergy_status rc;

    BG_TRY_ASKED(
        bg_json_get_kind(request->json, "schema", BG_REQUIRED, BG_JSON_OBJECT, &schema, err));
    BG_TRY_ASKED(bg_json_get_kind(request->json, "view-version", BG_REQUIRED, BG_JSON_OBJECT,
                                  &version, err));
    bg_view_update_begin(&text, "add-schema");
    bg_json_put(&text, "schema", schema);
    bg_json_end_object(&text);
    bg_view_update_begin(&text, "add-view-version");
    bg_json_begin_object(&text, "view-version");
    bg_json_put_int(&text, "schema-id", BG_VIEW_LAST_ADDED);
    bg_json_put_other_members(&text, version, replaced);
    bg_json_end_object(&text);
    bg_json_end_object(&text);
    bg_view_update_begin(&text, "set-current-view-version");
    bg_json_put_int(&text, "view-version-id", BG_VIEW_LAST_ADDED);
    bg_json_end_object(&text);
    *out = bg_arena_take(&request->arena, &text);
    BG_TRY(bg_allocated(*out, err));
done:
    return rc;
}

bergy_status bg_serve_create_view(struct bg_request *request, bergy_error *err)
{
    struct bg_view_change change = { 0 };
    struct bg_folder_list folders = { 0 };
    bergy_view *view = NULL;
    bergy_status rc;

    BG_TRY(bg_request_take_name(request, err));
    BG_TRY(read_creation(request, &change.first, err));
    BG_TRY_ASKED(bg_json_get_text(request->json, "location", BG_OPTIONAL, &change.location, err));
    BG_TRY_ASKED(bg_json_get_properties(request->json, "properties", &request->arena,
                                        &change.properties, err));
    BG_TRY(bg_request_check_name_is_free(request, err));
    BG_TRY(bg_place_folder(request, request->name, change.location, &folders, err));
    BG_TRY(bg_place_properties(request, request->name, change.properties, &folders, err));
    BG_TRY(bg_view_create(request->serve->catalog, request->name, change, &view, err));
    answer(request, view);
done:
    bg_buf_dispose(&folders.items);
    return rc;
}

/* The file may be any view's, so registering takes the right to write them all. */
bergy_status bg_serve_register_view(struct bg_request *request, bergy_error *err)
{
    bergy_catalog *catalog = request->serve->catalog;
    struct bg_folder_list folders = { 0 };
    const char *location = "";
    bergy_view *found = NULL;
    bergy_view *view = NULL;
    bergy_status rc;

    BG_TRY(bg_request_take_name(request, err));
    BG_TRY(bg_request_need(request, BERGY_RIGHT_WRITE, (bergy_identifier){ 0 }, err));
    BG_TRY_ASKED(bg_json_get_text(request->json, "metadata-location", BG_REQUIRED, &location, err));
    BG_TRY(bg_place_folder(request, request->name, location, &folders, err));
    BG_TRY_ASKED(bergy_view_open(bergy_catalog_io(catalog), location, &found, err));
    BG_TRY(bg_place_folder(request, request->name, bergy_view_location(found), &folders, err));
    BG_TRY(
        bg_place_properties(request, request->name, bergy_view_properties(found), &folders, err));
    BG_TRY(bergy_catalog_register_view(catalog, request->name, location, &view, err));
    answer(request, view);
done:
    bergy_view_release(found);
    bg_buf_dispose(&folders.items);
    return rc;
}

bergy_status bg_serve_made_view_again(struct bg_request *request, bergy_error *err)
{
    bergy_status rc = bg_request_take_name(request, err);
    return rc == BERGY_OK ? bg_serve_load_view(request, err) : rc;
}

/* Judges the folders that one of the spec's ViewUpdates sets. */
static bergy_status place_update(struct bg_request *request, const struct bg_json *update,
                                 struct bg_folder_list *folders, bergy_error *err)
{
    bergy_properties properties = { 0 };
    const char *location = NULL;
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_text(update, "location", BG_OPTIONAL, &location, err));
    BG_TRY_ASKED(bg_json_get_properties(update, "updates", &request->arena, &properties, err));
    BG_TRY(bg_place_folder(request, request->name, location, folders, err));
    BG_TRY(bg_place_properties(request, request->name, properties, folders, err));
done:
    return rc;
}

bergy_status bg_serve_replace_view(struct bg_request *request, bergy_error *err)
{
    struct bg_folder_list folders = { 0 };
    bergy_catalog *catalog = NULL;
    bergy_view *before = NULL;
    bergy_view *view = NULL;
    const char *texts[2];
    bergy_status rc;

    BG_TRY(bg_request_member_text(request, request->json, "requirements", BG_OPTIONAL,
                                  BG_JSON_ARRAY, &texts[0], err));
    BG_TRY(bg_request_member_text(request, request->json, "updates", BG_REQUIRED, BG_JSON_ARRAY,
                                  &texts[1], err));
    BG_TRY(load(request, BERGY_RIGHT_WRITE, &before, &folders, err));
    BG_TRY(bg_view_check_requirements(&before->metadata, texts[0], err));
    const struct bg_json *updates = bg_json_get(request->json, "updates");
    for (size_t i = 0; i < updates->count; i++) {
        BG_TRY(place_update(request, &updates->items[i], &folders, err));
    }
    BG_TRY(bg_request_catalog(request, BERGY_RIGHT_WRITE, &folders, &catalog, err));
    BG_TRY(bergy_catalog_commit_view(catalog, request->name, texts[0], texts[1], &view, err));
    answer(request, view);
done:
    bergy_view_release(before);
    bergy_catalog_release(catalog);
    bg_buf_dispose(&folders.items);
    return rc;
}

bergy_status bg_serve_drop_view(struct bg_request *request, bergy_error *err)
{
    bergy_status rc = bergy_catalog_drop_view(request->serve->catalog, request->name, err);
    return bg_error_recast(err, rc, BERGY_UNSUPPORTED, BERGY_NO_SUCH_TABLE);
}

/* Creating, staging, registering, dropping and purging tables. */
#include "bergy/cleanup.h"
#include "bergy/commit.h"
#include "catalog/owner/parties.h"
#include "io/backends.h"
#include "io/location.h"
#include "serve/guard/placement.h"
#include "serve/rest/handlers.h"
#include "serve/rest/load.h"
#include "serve/s3/access.h"

static bergy_status read_definition(struct bg_request *request, bergy_table_definition *out,
                                    bergy_error *err)
{
    const struct bg_json *json = request->json;
    const struct bg_json *schema = NULL;
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_kind(json, "schema", BG_REQUIRED, BG_JSON_OBJECT, &schema, err));
    BG_TRY_ASKED(bg_schema_from_json(schema, &request->arena, &out->schema, err));
    BG_TRY(bg_request_member_text(request, json, "partition-spec", BG_OPTIONAL, BG_JSON_OBJECT,
                                  &out->partition_by, err));
    BG_TRY(bg_request_member_text(request, json, "write-order", BG_OPTIONAL, BG_JSON_OBJECT,
                                  &out->sort_by, err));
    BG_TRY_ASKED(bg_json_get_text(json, "location", BG_OPTIONAL, &out->location, err));
    BG_TRY_ASKED(
        bg_json_get_properties(json, "properties", &request->arena, &out->properties, err));
    out->location = out->location != NULL && out->location[0] != '\0' ? out->location : NULL;
done:
    return rc;
}

/* DuckDB writes a staged table's files without making their folders. */
static bergy_status make_folders(struct bg_request *request, const bergy_table *staged,
                                 bergy_error *err)
{
    struct bg_buf folder = { 0 };

    bg_metadata_append_folder(&folder, staged->state.metadata);
    const char *location = bg_arena_take(&request->arena, &folder);
    bergy_status rc = bg_allocated(location, err);
    BG_TRY(rc);
    if (bg_location_local_path(location) != NULL) {
        BG_TRY(bg_fence_check(&request->serve->roots->fence, location, BG_IO_CHANGES, err));
        BG_TRY(bg_local_make_parent(bg_location_local_path(location), err));
    }
done:
    return rc;
}

static bergy_status stage(struct bg_request *request, const bergy_table_definition *definition,
                          struct bg_folder_list *folders, bergy_error *err)
{
    struct bg_buf *out = &request->answer.own;
    bergy_table *staged = NULL;
    bergy_status rc;

    BG_TRY(bergy_catalog_stage_table(request->serve->catalog, request->name, definition, &staged,
                                     NULL, err));
    BG_TRY(bg_place_folder(request, request->name, bergy_table_location(staged), folders, err));
    BG_TRY(make_folders(request, staged, err));
    bg_served_table_put(out, staged, false);
    BG_TRY(bg_access_put(request, staged, folders, out, err));
    bg_json_end_object(out);
    bg_buf_append_text(&request->remarks, "staged");
done:
    bergy_table_release(staged);
    return rc;
}

static bergy_status answer_made(struct bg_request *request, const bergy_table *table,
                                bergy_error *err)
{
    struct bg_served_table *served = NULL;
    bergy_status rc = table->state.metadata->move == NULL
                          ? bg_served_table_of(request->serve, table, &served, err)
                          : bg_served_table_load(request->serve, request->name, &served, err);

    rc = rc == BERGY_OK ? bg_answer_loaded(request, served, err) : rc;
    bg_served_table_release(served);
    return bg_after_change(rc, err);
}

bergy_status bg_serve_create_table(struct bg_request *request, bergy_error *err)
{
    bergy_table_definition definition = { .struct_size = sizeof definition };
    struct bg_folder_list folders = { 0 };
    bergy_table *table = NULL;
    bool is_staged = false;
    bergy_status rc;

    BG_TRY(bg_request_take_name(request, err));
    BG_TRY(read_definition(request, &definition, err));
    BG_TRY_ASKED(bg_json_get_bool(request->json, "stage-create", BG_OPTIONAL, &is_staged, err));
    BG_TRY(bg_request_check_name_is_free(request, err));
    BG_TRY(bg_place_folder(request, request->name, definition.location, &folders, err));
    BG_TRY(bg_place_properties(request, request->name, definition.properties, &folders, err));
    if (is_staged) {
        BG_TRY(stage(request, &definition, &folders, err));
    } else {
        BG_TRY(bergy_catalog_create_table(request->serve->catalog, request->name, &definition,
                                          &table, err));
        BG_TRY(answer_made(request, table, err));
    }
done:
    bergy_table_release(table);
    bg_buf_dispose(&folders.items);
    return rc;
}

bergy_status bg_serve_made_table_again(struct bg_request *request, bergy_error *err)
{
    if (bg_json_is(bg_json_get(request->json, "stage-create"), BG_JSON_TRUE) &&
        request->route->handle == bg_serve_create_table) {
        return bg_serve_create_table(request, err);
    }
    bergy_status rc = bg_request_take_name(request, err);
    return rc == BERGY_OK ? bg_serve_load_table(request, err) : rc;
}

/* Reads the table at that location, and checks where it says that its files go. */
static bergy_status check_registered(struct bg_request *request, const char *location,
                                     bergy_table **out, bergy_error *err)
{
    struct bg_folder_list folders = { 0 };
    bergy_status rc;

    BG_TRY(bg_place_folder(request, request->name, location, &folders, err));
    BG_TRY_ASKED(bergy_table_open(bergy_catalog_io(request->serve->catalog), location, out, err));
    BG_TRY(bg_place_folder(request, request->name, bergy_table_location(*out), &folders, err));
    BG_TRY(
        bg_place_properties(request, request->name, bergy_table_properties(*out), &folders, err));
done:
    bg_buf_dispose(&folders.items);
    return rc;
}

/* Leaves `*out` NULL if there is no table to replace. */
static bergy_status register_over(struct bg_request *request, const char *file, bergy_table **out,
                                  bergy_error *err)
{
    bergy_catalog *catalog = request->serve->catalog;
    struct bg_table_state old = { 0 };
    bergy_status rc = bg_catalog_find(catalog, request->name, &old, err);

    if (rc == BERGY_NO_SUCH_TABLE) {
        return BERGY_OK;
    }
    BG_TRY(rc);
    BG_TRY(bg_table_new(catalog, request->name, out, err));
    BG_TRY(bg_catalog_register_over(catalog, request->name, &old, file, &(*out)->state, err));
done:
    bg_table_state_dispose(&old);
    return rc;
}

/* The file may be any table's, so registering takes the right to write them all. */
bergy_status bg_serve_register_table(struct bg_request *request, bergy_error *err)
{
    const char *location = "";
    bergy_table *found = NULL;
    bergy_table *table = NULL;
    bool overwrites = false;
    bergy_status rc;

    BG_TRY(bg_request_take_name(request, err));
    BG_TRY(bg_request_need(request, BERGY_RIGHT_WRITE, (bergy_identifier){ 0 }, err));
    BG_TRY_ASKED(bg_json_get_text(request->json, "metadata-location", BG_REQUIRED, &location, err));
    BG_TRY_ASKED(bg_json_get_bool(request->json, "overwrite", BG_OPTIONAL, &overwrites, err));
    BG_TRY(overwrites ? BERGY_OK : bg_request_check_name_is_free(request, err));
    BG_TRY(check_registered(request, location, &found, err));
    const char *file = bergy_table_metadata_location(found);
    BG_TRY(overwrites ? register_over(request, file, &table, err) : BERGY_OK);
    if (table == NULL) {
        BG_TRY(bergy_catalog_register_table(request->serve->catalog, request->name, file, &table,
                                            err));
    }
    bg_buf_append_text(&request->remarks, file);
    BG_TRY(answer_made(request, table, err));
done:
    bergy_table_release(table);
    bergy_table_release(found);
    return rc;
}

/* Our own route. bergy, as a client, asks it before it deletes any of a table's files. */
bergy_status bg_serve_find_twin(struct bg_request *request, bergy_error *err)
{
    struct bg_parties parties = { .catalog = request->serve->catalog, .name = request->name };
    struct bg_served_table *served = NULL;
    struct bg_buf *out = &request->answer.own;
    bergy_status rc;

    BG_TRY(bg_request_load(request, request->name, BERGY_RIGHT_READ, &served, err));
    parties.table = &served->table->state;
    BG_TRY(bg_parties_find(&parties, err));
    bg_json_begin_object(out, NULL);
    if (parties.other_table != NULL) {
        bool may_know = bg_may_everywhere(request, BERGY_RIGHT_READ);
        bg_json_put_text(out, "twin", may_know ? parties.other_table : "(hidden)");
    }
    bg_json_end_object(out);
done:
    bg_arena_dispose(&parties.arena);
    bg_served_table_release(served);
    return rc;
}

static const char *uuid_of(const bergy_table *table)
{
    return table->state.metadata->uuid != NULL ? table->state.metadata->uuid : "";
}

/* A purge may fail after it has dropped the table, and another may have taken the name since. */
static bergy_status drop_if_same(struct bg_request *request, const bergy_table *table,
                                 bergy_error *err)
{
    bergy_catalog *catalog = request->serve->catalog;
    bergy_table *now = NULL;
    bergy_status rc = bergy_catalog_load_table(catalog, request->name, &now, err);

    if (rc == BERGY_OK && strcmp(uuid_of(now), uuid_of(table)) == 0) {
        rc = bergy_catalog_drop_table(catalog, request->name, err);
    }
    bergy_table_release(now);
    return rc == BERGY_NO_SUCH_TABLE ? BERGY_OK : rc;
}

/*
 * Files are deleted only where that is proved safe. Where it is not, the table is dropped all the
 * same, as clients expect, and its files stay.
 */
static bergy_status purge(struct bg_request *request, bergy_error *err)
{
    bergy_cleanup_report report = BERGY_INIT(bergy_cleanup_report);
    bergy_cleanup_options options = { sizeof options, .report = &report };
    bergy_table *table = NULL;
    bergy_status rc = bg_request_table(request, request->name, BERGY_RIGHT_WRITE, &table, err);

    rc = rc == BERGY_OK ? bergy_table_purge(table, &options, err) : rc;
    if (rc == BERGY_OK) {
        bg_buf_printf(&request->remarks, "purged %llu files",
                      (unsigned long long)report.files_deleted);
    } else if (!bg_is_missing(rc) && rc != BERGY_IO && rc != BERGY_NO_MEMORY &&
               rc != BERGY_COMMIT_UNKNOWN) {
        bg_buf_printf(&request->remarks, "its files were kept: %s", err->message);
        bg_answer_add_header(request, "Warning",
                             "199 bergy \"the files were kept; see the server's log\"");
        rc = table != NULL ? drop_if_same(request, table, err)
                           : bergy_catalog_drop_table(request->serve->catalog, request->name, err);
    }
    bergy_table_release(table);
    return rc;
}

bergy_status bg_serve_drop_table(struct bg_request *request, bergy_error *err)
{
    const char *purges = "false";
    bergy_status rc;

    BG_TRY(bg_request_parameter(request, request->query, "purgeRequested", &purges, err));
    if (!bg_has_word("true false", bg_str_c(purges))) {
        return bg_fail(err, BERGY_INVALID, "purgeRequested must be true or false");
    }
    rc = bg_str_is_fold(bg_str_c(purges), "true") ? purge(request, err)
                                                  : bg_access_drop_table(request, err);
done:
    return rc;
}

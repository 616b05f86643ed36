/* Judging the folders that a request names. */
#include "serve/guard/placement.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/properties.h"
#include "catalog/owner/lending.h"
#include "catalog/owner/names.h"
#include "io/io.h"
#include "io/location.h"
#include "io/place.h"

#define MAX_FOLDERS 16

static bergy_status read_folder(struct bg_request *request, const char *location,
                                struct bg_served_folder *out, bergy_error *err)
{
    bergy_status rc = bg_served_folder_of(location, &request->arena, out, err);

    /* It would be found from the server's current folder, which means nothing to a client. */
    if (rc == BERGY_OK && bg_location_is_relative(location)) {
        return bg_fail(err, BERGY_DENIED, "cannot use %s: it is no URL and no absolute path",
                       location);
    }
    return rc == BERGY_OK ? bg_roots_check_folder(request->serve->roots, *out, err) : rc;
}

/* `out` is zeroed if the namespace has no folder. */
static bergy_status find_home(struct bg_request *request, bergy_identifier space,
                              bergy_properties properties, struct bg_served_folder *out,
                              bergy_error *err)
{
    struct bg_buf home = { 0 };
    bergy_status rc;

    *out = (struct bg_served_folder){ 0 };
    BG_TRY(bg_catalog_namespace_home(request->serve->catalog, space, properties, &home, err));
    const char *location = bg_buf_text(&home);
    BG_TRY(bg_buf_status(&home, err));
    BG_TRY(home.len > 0 ? bg_served_folder_of(location, &request->arena, out, err) : BERGY_OK);
done:
    bg_buf_dispose(&home);
    return rc;
}

static bergy_status fail_away_from_home(struct bg_served_folder folder,
                                        struct bg_served_folder home, bergy_error *err)
{
    return bg_fail(err, BERGY_DENIED,
                   "cannot use %s: without a right in the whole catalog, a folder must lie inside "
                   "its namespace's%s%s",
                   folder.location, home.location != NULL ? ", " : "",
                   home.location != NULL ? home.location : "");
}

static bergy_status check_at_home(struct bg_request *request, bergy_identifier space,
                                  struct bg_served_folder folder, bergy_error *err)
{
    bergy_properties *properties = NULL;
    struct bg_served_folder home;
    bergy_status rc;

    BG_TRY(bergy_catalog_namespace_properties(request->serve->catalog, space, &properties, err));
    BG_TRY(find_home(request, space, *properties, &home, err));
    if (home.location == NULL || folder.place.len <= home.place.len ||
        !bg_place_is_within(folder.place, home.place)) {
        rc = fail_away_from_home(folder, home, err);
    }
done:
    bergy_free(properties);
    return rc;
}

static bergy_status stop_at_table(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct bg_str location = bg_str_c(file->location);

    *(bool *)context =
        bg_is_metadata_name(location) ||
        (bg_is_record_file(file->location) && bg_str_ends_with(location, bg_str_c(".json")));
    return *(bool *)context ? bg_fail(err, BERGY_CANCELLED, "a table lies there") : BERGY_OK;
}

/* Other files may be there: a client that has staged a table writes before it commits. */
static bergy_status check_unshared(const struct bg_request *request, struct bg_served_folder folder,
                                   bergy_error *err)
{
    bergy_io *io = bergy_catalog_io(request->serve->catalog);
    struct bg_folder_search search = { io, .must_know = true, .skips_none = true };
    const char *host = NULL;
    bool holds_table = false;
    bergy_status rc;

    BG_TRY(bg_folder_find_table(&search, folder.location, true, &host, err));
    rc =
        host == NULL ? bg_io_list(io, folder.location, stop_at_table, &holds_table, err) : BERGY_OK;
    if (host != NULL || holds_table) {
        rc = bg_fail(err, BERGY_DENIED,
                     "cannot use %s: another table or view has its files in it or around it",
                     folder.location);
    }
done:
    bg_folder_search_dispose(&search);
    return rc;
}

bergy_status bg_place_folder(struct bg_request *request, bergy_identifier name,
                             const char *location, struct bg_folder_list *folders, bergy_error *err)
{
    struct bg_served_folder folder;
    bergy_status rc;

    if (location == NULL || location[0] == '\0') {
        return BERGY_OK;
    }
    if (bg_folder_count(folders) >= MAX_FOLDERS) {
        return bg_fail(err, BERGY_LIMIT, "one request can give a table %d folders at most",
                       MAX_FOLDERS);
    }
    BG_TRY(read_folder(request, location, &folder, err));
    if (!bg_may_everywhere(request, BERGY_RIGHT_WRITE) &&
        !bg_folders_cover(folders, folder.place)) {
        BG_TRY(check_at_home(request, bg_identifier_parent(name), folder, err));
        BG_TRY(check_unshared(request, folder, err));
    }
    bg_folders_add(folders, folder);
    BG_TRY(bg_buf_status(&folders->items, err));
done:
    return rc;
}

bergy_status bg_place_properties(struct bg_request *request, bergy_identifier name,
                                 bergy_properties properties, struct bg_folder_list *folders,
                                 bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    /* Each of a key's repeats is judged, whichever would count. */
    for (size_t i = 0; i < properties.count && rc == BERGY_OK; i++) {
        if (bg_key_names_folder(properties.items[i].key)) {
            rc = bg_place_folder(request, name, properties.items[i].value, folders, err);
        }
    }
    return rc;
}

/* The table's folder that the update replaces or takes away, or NULL. `index` counts its keys. */
static const char *folder_left(const struct bg_metadata *before, const struct bg_update *update,
                               size_t index)
{
    if (update->action == BG_SET_LOCATION) {
        return strcmp(update->text, before->location) != 0 ? before->location : NULL;
    }
    bool sets = update->action == BG_SET_PROPERTIES;
    const char *key = sets ? update->properties.items[index].key : update->keys.items[index];
    const char *old = bg_key_names_folder(key) && !bg_is_earlier_folder_key(key)
                          ? bg_property_text(before->properties, key, "")
                          : "";
    return old[0] != '\0' && (!sets || strcmp(old, update->properties.items[index].value) != 0)
               ? old
               : NULL;
}

bergy_status bg_keep_earlier_folders(struct bg_request *request, const struct bg_metadata *before,
                                     struct bg_updates *updates, bergy_error *err)
{
    size_t count = before->snapshot_count > 0 ? bg_updates_count(updates) : 0;

    for (size_t i = 0; i < count; i++) {
        struct bg_update update = *bg_updates_at(updates, i);
        size_t keys = update.action == BG_SET_PROPERTIES      ? update.properties.count
                      : update.action == BG_REMOVE_PROPERTIES ? update.keys.count
                                                              : update.action == BG_SET_LOCATION;
        for (size_t k = 0; k < keys; k++) {
            bergy_property kept = { NULL, folder_left(before, &update, k) };
            if (kept.value == NULL) {
                continue;
            }
            kept.key = bg_arena_printf(&request->arena, BG_EARLIER_FOLDER "%016" PRIx64,
                                       bg_xxh64(bg_str_c(kept.value)));
            if (kept.key == NULL) {
                return bg_no_memory(err);
            }
            bg_updates_add(updates,
                           (struct bg_update){ BG_SET_PROPERTIES, .properties = { &kept, 1 } });
        }
    }
    return BERGY_OK;
}

/* Elsewhere it is another table's orphan, as when a client of a copy has gone by the old location.
 */
static bergy_status check_manifest_list(struct bg_request *request, const char *location,
                                        const struct bg_folder_list *folders, bergy_error *err)
{
    struct bg_served_folder file;
    bergy_status rc = read_folder(request, location, &file, err);

    if (rc == BERGY_OK && bg_folder_count(folders) > 0 && !bg_folders_cover(folders, file.place)) {
        return bg_fail(err, BERGY_DENIED,
                       "the manifest list %s lies outside the table's own folders", location);
    }
    return rc;
}

bergy_status bg_place_updates(struct bg_request *request, bergy_identifier name,
                              const struct bg_updates *updates, struct bg_folder_list *folders,
                              bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < bg_updates_count(updates) && rc == BERGY_OK; i++) {
        const struct bg_update *update = bg_updates_at(updates, i);
        if (update->action == BG_SET_LOCATION) {
            rc = bg_place_folder(request, name, update->text, folders, err);
        } else if (update->action == BG_SET_PROPERTIES) {
            rc = bg_place_properties(request, name, update->properties, folders, err);
        }
    }
    for (size_t i = 0; i < bg_updates_count(updates) && rc == BERGY_OK; i++) {
        const struct bg_update *update = bg_updates_at(updates, i);
        if (update->action == BG_ADD_SNAPSHOT && update->snapshot->manifest_list != NULL) {
            rc = check_manifest_list(request, update->snapshot->manifest_list, folders, err);
        }
    }
    return rc;
}

static bergy_status check_home(struct bg_request *request, bergy_identifier space,
                               const char *location, bergy_error *err)
{
    struct bg_served_folder folder;
    struct bg_served_folder home;
    bergy_status rc;

    BG_TRY(read_folder(request, location, &folder, err));
    if (!bg_may_everywhere(request, BERGY_RIGHT_ADMIN)) {
        BG_TRY(find_home(request, space, (bergy_properties){ 0 }, &home, err));
        if (home.location == NULL || !bg_place_is_within(folder.place, home.place)) {
            rc = fail_away_from_home(folder, home, err);
        }
    }
done:
    return rc;
}

bergy_status bg_place_namespace(struct bg_request *request, bergy_identifier space,
                                bergy_properties properties, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    /* Some databases ignore the case of keys, and spaces at their ends. */
    for (size_t i = 0; i < properties.count && rc == BERGY_OK; i++) {
        bergy_property property = properties.items[i];
        if (bg_str_is_fold(bg_str_trim(bg_str_c(property.key)), "location") &&
            property.value[0] != '\0') {
            rc = check_home(request, space, property.value, err);
        }
    }
    return rc;
}

bergy_status bg_request_catalog(const struct bg_request *request, bergy_right right,
                                const struct bg_folder_list *folders, bergy_catalog **out,
                                bergy_error *err)
{
    if (bg_may_everywhere(request, right)) {
        *out = bergy_catalog_retain(request->serve->catalog);
        return BERGY_OK;
    }
    return bg_folders_confine(request->serve, folders, out, err);
}

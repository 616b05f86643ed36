/* Finding a table's own folders, and fencing them in. */
#include "serve/guard/folders.h"

#include "base/alloc.h"
#include "catalog/confine.h"
#include "catalog/owner/lending.h"
#include "io/location.h"
#include "io/place.h"

bool bg_key_names_folder(const char *key)
{
    static const char *const keys[] = { BG_FOLDER_PROPERTIES };
    bool is_found = bg_is_earlier_folder_key(key);

    for (size_t i = 0; i < BG_COUNT(keys); i++) {
        is_found |= strcmp(key, keys[i]) == 0;
    }
    return is_found;
}

bool bg_folders_cover(const struct bg_folder_list *list, struct bg_str place)
{
    for (size_t i = 0; i < bg_folder_count(list); i++) {
        if (bg_place_is_within(place, bg_folder_at(list, i).place)) {
            return true;
        }
    }
    return false;
}

void bg_folders_add(struct bg_folder_list *list, struct bg_served_folder folder)
{
    if (!bg_folders_cover(list, folder.place)) {
        bg_buf_append(&list->items, &folder, sizeof folder);
    }
}

/* The catalog, which no client can write, says where the metadata file is. */
static bool holds_metadata_file(const struct bg_metadata *metadata, const char *folder)
{
    const char *file = metadata->file_location;
    const char *rest = file != NULL ? bg_location_under(file, folder) : NULL;

    return rest != NULL && strncmp(rest, "/metadata/", 10) == 0 && strchr(rest + 10, '/') == NULL;
}

/*
 * Whether the folder's record names this table and no other. On a disk a client that writes the
 * table can also change its metadata file, so there that file alone proves nothing. On a store it
 * cannot, and a folder with no record counts as well.
 */
static bergy_status is_recorded_for(const bergy_table *table, const char *folder, bool knows_home,
                                    struct bg_arena *arena, bool *out, bergy_error *err)
{
    const struct bg_metadata *metadata = table->state.metadata;
    struct bg_name_label name = bg_identifier_label(table->name);
    bool holds_file = metadata->file_location != NULL &&
                      bg_location_under(metadata->file_location, folder) != NULL;
    struct bg_record record;
    bergy_status rc =
        bg_record_read(bg_io_without_move(table->state.io), folder, arena, &record, err);

    *out = bg_location_local_path(folder) == NULL;
    for (size_t i = 0; rc == BERGY_OK && i < record.count; i++) {
        const struct bg_party *party = &record.parties[i];
        if (party->role == BG_PARTY_BORROWER || party->role == BG_PARTY_FORMER) {
            continue;
        }
        if (metadata->uuid == NULL || !bg_str_is_fold(bg_str_c(party->uuid), metadata->uuid)) {
            *out = false;
            break;
        }
        *out |= strcmp(party->table, name.text) == 0 || holds_file ||
                (knows_home && strcmp(party->home, metadata->location) == 0);
    }
    return rc;
}

static bergy_status add_if_own(const struct bg_serve *serve, const bergy_table *table,
                               const char *location, bool knows_home, struct bg_arena *arena,
                               struct bg_folder_list *list, bergy_error *err)
{
    const struct bg_metadata *metadata = table->state.metadata;
    struct bg_served_folder folder;
    bool is_own = holds_metadata_file(metadata, location);
    bergy_status rc;

    BG_TRY(bg_served_folder_of(location, arena, &folder, err));
    BG_TRY(bg_roots_check_folder(serve->roots, folder, err));
    if (!is_own && !bg_folders_cover(list, folder.place)) {
        BG_TRY(is_recorded_for(table, folder.location, knows_home, arena, &is_own, err));
    }
    if (is_own) {
        bg_folders_add(list, folder);
    }
done:
    return rc == BERGY_DENIED ? BERGY_OK : rc;
}

bergy_status bg_folders_of_table(const struct bg_serve *serve, const bergy_table *table,
                                 struct bg_arena *arena, struct bg_folder_list *out,
                                 bergy_error *err)
{
    const struct bg_metadata *metadata = table->state.metadata;
    struct bg_served_folder file;
    bergy_status rc;

    BG_TRY(add_if_own(serve, table, metadata->location, false, arena, out, err));
    bool knows_home = bg_folder_count(out) > 0;
    for (size_t i = 0; i < metadata->properties.count; i++) {
        bergy_property property = metadata->properties.items[i];
        if (bg_key_names_folder(property.key) && property.value[0] != '\0') {
            BG_TRY(add_if_own(serve, table, property.value, knows_home, arena, out, err));
        }
    }
    BG_TRY(bg_buf_status(&out->items, err));
    /* The file may have been replaced by a link to another table's. */
    if (metadata->file_location != NULL) {
        BG_TRY(bg_served_folder_of(metadata->file_location, arena, &file, err));
        out->items.len = bg_folders_cover(out, file.place) ? out->items.len : 0;
    }
done:
    return rc;
}

static bergy_status rename_in_record(const bergy_table *table, const char *folder, const char *name,
                                     struct bg_arena *arena, bergy_error *err)
{
    bergy_io *io = bg_io_without_move(table->state.io);
    struct bg_name_label old = bg_identifier_label(table->name);
    struct bg_record record;
    bergy_status rc = bg_record_read(io, folder, arena, &record, err);

    for (size_t i = 0; rc == BERGY_OK && i < record.count; i++) {
        struct bg_party *party = &record.parties[i];
        if ((party->role == BG_PARTY_OWNER || party->role == BG_PARTY_WRITER) &&
            strcmp(party->table, old.text) == 0 &&
            strcmp(party->catalog, bg_site_recorded_address(bg_catalog_site(table->catalog))) ==
                0) {
            party->table = name;
            rc = bg_record_put(io, party, arena, err);
        }
    }
    return rc;
}

bergy_status bg_folders_rename(const bergy_table *table, const struct bg_folder_list *own,
                               bergy_identifier to, bergy_error *err)
{
    struct bg_name_label name = bg_identifier_label(to);
    struct bg_arena arena = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; table->alias == NULL && rc == BERGY_OK && i < bg_folder_count(own); i++) {
        rc = rename_in_record(table, bg_folder_at(own, i).location, name.text, &arena, err);
    }
    bg_arena_dispose(&arena);
    return rc;
}

struct table_fence {
    struct bg_fence fence;
    struct bg_arena arena;
    struct bg_folder_list folders;
    struct bg_roots *roots;
    pthread_mutex_t lock; /* For the search, which has the storage of the roots. */
    struct bg_folder_search search;
};

static bergy_status is_loose(struct table_fence *fence, struct bg_str place, bool *out,
                             bergy_error *err)
{
    struct bg_buf folder = { 0 };
    const char *host = NULL;

    bg_buf_append_str(&folder, bg_place_parent(place));
    const char *text = bg_buf_text(&folder);
    bergy_status rc = bg_buf_status(&folder, err);
    pthread_mutex_lock(&fence->lock);
    rc = rc == BERGY_OK ? bg_folder_find_table(&fence->search, text, true, &host, err) : rc;
    pthread_mutex_unlock(&fence->lock);
    *out = rc == BERGY_OK && host == NULL;
    bg_buf_dispose(&folder);
    return rc;
}

static bergy_status admit(struct bg_fence *base, struct bg_str place, enum bg_io_use use,
                          bergy_error *err)
{
    struct table_fence *fence = (struct table_fence *)base;
    bool may = bg_folders_cover(&fence->folders, place);
    bergy_status rc;

    BG_TRY(fence->roots->fence.admit(&fence->roots->fence, place, use, err));
    if (!may && use == BG_IO_READS && !bg_roots_in_warehouse(fence->roots, place)) {
        BG_TRY(is_loose(fence, place, &may, err));
    }
    rc = may ? BERGY_OK : bg_fail(err, BERGY_DENIED, "it lies outside the table's own folders");
done:
    return rc;
}

static void destroy(struct bg_ref *ref)
{
    struct table_fence *fence = (struct table_fence *)ref;

    bergy_io_release(fence->search.io);
    bg_folder_search_dispose(&fence->search);
    pthread_mutex_destroy(&fence->lock);
    bg_ref_release((struct bg_ref *)fence->roots);
    bg_buf_dispose(&fence->folders.items);
    bg_arena_dispose(&fence->arena);
    bg_free(fence);
}

bergy_status bg_folders_confine(const struct bg_serve *serve, const struct bg_folder_list *folders,
                                bergy_catalog **out, bergy_error *err)
{
    struct table_fence *fence = BG_NEW(struct table_fence);
    bergy_status rc;

    *out = NULL;
    if (fence == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&fence->fence.ref, destroy);
    pthread_mutex_init(&fence->lock, NULL);
    fence->fence.admit = admit;
    fence->roots = (struct bg_roots *)bg_ref_retain(&serve->roots->fence.ref);
    fence->search = (struct bg_folder_search){ bergy_io_retain(bergy_catalog_io(serve->catalog)),
                                               .must_know = true, .skips_none = true };
    BG_TRY(bg_buf_status(&folders->items, err));
    for (size_t i = 0; i < bg_folder_count(folders); i++) {
        struct bg_served_folder folder = { .place = bg_folder_at(folders, i).place };
        folder.place.data = bg_arena_copy(&fence->arena, folder.place.data, folder.place.len);
        BG_TRY(bg_allocated(folder.place.data, err));
        bg_folders_add(&fence->folders, folder);
    }
    BG_TRY(bg_buf_status(&fence->folders.items, err));
    BG_TRY(bg_catalog_confine(serve->catalog, &fence->fence, out, err));
done:
    bg_ref_release(&fence->fence.ref);
    return rc;
}

bergy_status bg_table_confine(const bergy_table *table, bergy_catalog *confined, bergy_table **out,
                              bergy_error *err)
{
    struct bg_fence *fence = bg_io_fence(bergy_catalog_io(confined));
    bergy_table *copy = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_table_new_version(table, &copy, err));
    bergy_catalog_release(copy->catalog);
    copy->catalog = table->alias == NULL ? bergy_catalog_retain(confined) : NULL;
    if (table->alias != NULL && table->catalog != NULL) {
        BG_TRY(bg_catalog_confine(table->catalog, fence, &copy->catalog, err));
    }
    copy->state.metadata = bg_metadata_retain(table->state.metadata);
    BG_TRY(bg_io_with_fence(table->state.io, fence, &copy->state.io, err));
    bg_table_give(&copy, out);
done:
    bergy_table_release(copy);
    return rc;
}

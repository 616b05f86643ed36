/*
 * Finding a row's metadata file after its catalog has moved. The file's name holds a UUID, so a
 * file with the same name, in folders of the same names, is a copy of it.
 */
#include "catalog/sql/moved.h"

#include <unistd.h>

#include "catalog/owner/record.h"
#include "io/location.h"
#include "io/place.h"

/* The fewest segments that may match: the table's folder, `metadata` and the file. */
#define MIN_SEGMENTS 3

static size_t count_segments(const char *path)
{
    size_t count = 0;
    for (; *path != '\0'; path++) {
        count += *path == '/';
    }
    return count;
}

/*
 * Looks under `folder` for another file whose path ends as `stored` does, trying the longest ending
 * first. Empties `out` if there is none.
 */
static void find_under(const char *folder, const char *stored, struct bg_buf *out)
{
    const char *own = bg_location_under(stored, folder);
    const char *path = own != NULL ? strchr(own + 1, '/') : bg_location_local_path(stored);

    for (; path != NULL && count_segments(path) >= MIN_SEGMENTS; path = strchr(path + 1, '/')) {
        out->len = 0;
        bg_buf_append_str(out, bg_location_trim(folder));
        bg_buf_append_text(out, path);
        if (access(bg_location_local_path(bg_buf_text(out)), F_OK) == 0) {
            return;
        }
    }
    out->len = 0;
}

/*
 * Resolves a relative path from the catalog's folder. PyIceberg stores a relative warehouse as it
 * is given, and from the current folder that might lead to the original.
 */
static void find_relative(const char *folder, const char *path, struct bg_buf *out)
{
    while (strncmp(path, "./", 2) == 0) {
        path += 2;
    }
    bg_buf_printf(out, "%s/%s", folder, path);
    out->len = access(bg_location_local_path(bg_buf_text(out)), F_OK) == 0 ? out->len : 0;
}

static bool is_at_home(const struct bg_site *site, const char *stored)
{
    return site->warehouse != NULL && bg_location_under(stored, site->warehouse) != NULL &&
           bg_location_under(site->warehouse, site->folder) != NULL &&
           access(bg_location_local_path(stored), F_OK) == 0;
}

/* A table's folder, and what its record says of our catalog and of the row's name. */
struct standing {
    const char *folder;
    struct bg_record record;
    bool is_known; /* As an owner, or as one that has dropped the table. */
    bool owns, owns_by_name;
};

static bergy_status read_standing(const struct bg_sql_catalog *catalog, const char *file,
                                  const char *name, struct bg_arena *arena, struct standing *out,
                                  bergy_error *err)
{
    const char *parent = bg_location_parent(file, arena);
    bergy_status rc;

    *out = (struct standing){ .folder = parent != NULL ? bg_location_parent(parent, arena) : NULL };
    BG_TRY(bg_allocated(out->folder, err));
    /* The original of a copy may be out of our reach, and is then no concern of ours. */
    rc = bg_record_read(catalog->io, out->folder, arena, &out->record, err);
    BG_TRY(rc == BERGY_NO_MEMORY ? rc : BERGY_OK);
    for (size_t i = 0; i < out->record.count; i++) {
        struct bg_party party = out->record.parties[i];
        bool is_owner = party.role == BG_PARTY_OWNER;
        bool is_us = false;
        BG_TRY(is_owner || party.role == BG_PARTY_FORMER
                   ? bg_party_follow(&party, catalog->io, out->folder, arena, &is_us, err)
                   : BERGY_OK);
        BG_TRY(is_us ? bg_same_place(catalog->io, party.catalog, catalog->site.address, &is_us, err)
                     : BERGY_OK);
        out->is_known |= is_us;
        out->owns |= is_us && is_owner;
        out->owns_by_name |= is_us && is_owner && strcmp(party.table, name) == 0;
    }
done:
    return rc;
}

/* Whether `original` has `name` in a catalog that cannot have been copied along to `copy`. */
static bergy_status is_registered_apart(bergy_io *io, const struct standing *original,
                                        const char *copy, const char *name, struct bg_arena *arena,
                                        bool *out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    *out = false;
    for (size_t i = 0; i < original->record.count && !*out; i++) {
        struct bg_party party = original->record.parties[i];
        bool came_along = true;
        BG_TRY(party.role == BG_PARTY_OWNER && strcmp(party.table, name) == 0
                   ? bg_party_follow(&party, io, copy, arena, &came_along, err)
                   : BERGY_OK);
        *out = !came_along;
    }
done:
    return rc;
}

/*
 * Whether the row really means `stored`, although `found` looks like its copy. That is so when
 * someone has put a backup of an outside table beside the catalog. A copied catalog that has also
 * registered its original owns both, and then the recorded name decides. It still does after that
 * catalog has moved, when the original's record has only its old address.
 */
static bergy_status is_kept_there(const struct bg_sql_catalog *catalog, const char *name,
                                  const char *stored, const char *found, struct bg_arena *arena,
                                  bool *out, bergy_error *err)
{
    struct standing there;
    struct standing here;
    bergy_status rc;

    *out = false;
    if (access(bg_location_local_path(stored), F_OK) != 0) {
        return BERGY_OK;
    }
    BG_TRY(read_standing(catalog, stored, name, arena, &there, err));
    BG_TRY(read_standing(catalog, found, name, arena, &here, err));
    if (there.owns) {
        *out = !here.owns || there.owns_by_name;
    } else if (here.is_known && !here.owns_by_name) {
        BG_TRY(is_registered_apart(catalog->io, &there, here.folder, name, arena, out, err));
    }
done:
    return rc;
}

bergy_status bg_sql_find_moved(const struct bg_sql_catalog *catalog, const char *space,
                               const char *table, const char *stored, struct bg_arena *arena,
                               const char **out, bergy_error *err)
{
    const char *path = stored != NULL ? bg_location_local_path(stored) : NULL;
    const char *folders[] = { catalog->site.folder, catalog->site.warehouse };
    struct bg_buf found = { 0 };
    bool stays = false;
    bergy_status rc;

    *out = stored;
    if (path == NULL || catalog->site.folder == NULL || is_at_home(&catalog->site, stored)) {
        return BERGY_OK;
    }
    if (path[0] != '/') {
        find_relative(catalog->site.folder, path, &found);
    }
    for (size_t i = 0; i < BG_COUNT(folders) && found.len == 0 && path[0] == '/'; i++) {
        if (folders[i] != NULL && bg_location_local_path(folders[i]) != NULL) {
            find_under(folders[i], stored, &found);
        }
    }
    const char *moved = bg_buf_text(&found);
    BG_TRY(bg_buf_status(&found, err));
    if (found.len == 0) {
        goto done;
    }
    BG_TRY(bg_same_place(catalog->io, stored, moved, &stays, err));
    const char *name = bg_arena_printf(arena, "%s.%s", space, table);
    BG_TRY(bg_allocated(name, err));
    BG_TRY(stays ? BERGY_OK : is_kept_there(catalog, name, stored, moved, arena, &stays, err));
    *out = stays ? stored : bg_arena_strdup(arena, moved);
    BG_TRY(bg_allocated(*out, err));
done:
    bg_buf_dispose(&found);
    return rc;
}

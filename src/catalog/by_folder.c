/* Finding the table of a catalog whose current metadata file lies in a given folder. */
#include "base/clock.h"
#include "catalog/copies.h"
#include "catalog/handle.h"
#include "io/http/url.h"
#include "io/location.h"
#include "io/place.h"
#include "metadata/locate.h"

struct search {
    bergy_catalog *catalog;
    struct bg_buf folder; /* The real place of the folder with the metadata files. */
    const char *uuid;     /* Of the newest version there; NULL if that cannot be told. */
    struct bg_arena arena;
    struct bg_table_state *found;
};

/* Removes the last segment from a place, and returns it. The result is empty at the root. */
static struct bg_str pop(struct bg_str *place)
{
    struct bg_str name = bg_place_name(bg_place_path(*place));
    place->len -= name.len > 0 ? name.len + 1 : 0;
    return name;
}

/* Goes by where the metadata file lies. In a copy, the table's `location` names another folder. */
static bergy_status lies_in_folder(const struct search *search, const struct bg_table_state *table,
                                   bool *out, bergy_error *err)
{
    struct bg_buf file = { 0 };
    bergy_status rc = bg_real_place_of(table->io, table->metadata->file_location, &file, err);
    struct bg_str place = bg_buf_view(&file);

    pop(&place);
    *out = rc == BERGY_OK && bg_str_equal(place, bg_buf_view(&search->folder));
    bg_buf_dispose(&file);
    return rc;
}

/* Gives BERGY_CANCELLED, which ends any listing, once the table is found. */
static bergy_status try_table(void *context, bergy_identifier name, bergy_error *err)
{
    struct search *search = context;
    struct bg_table_state table = { 0 };
    bool matches = false;
    bergy_status rc = bg_catalog_find(search->catalog, name, &table, err);

    /* A table that is gone, damaged or forbidden must not hide the one that is sought. */
    if (rc != BERGY_OK) {
        return rc == BERGY_IO || rc == BERGY_NO_MEMORY ? rc : BERGY_OK;
    }
    const struct bg_metadata *metadata = table.metadata;
    bool is_stranger = search->uuid != NULL && metadata->uuid != NULL &&
                       !bg_str_is_fold(bg_str_c(search->uuid), metadata->uuid);
    if (!is_stranger && metadata->file_location != NULL) {
        BG_TRY(lies_in_folder(search, &table, &matches, err));
    }
    if (matches) {
        *search->found = table;
        return bg_fail(err, BERGY_CANCELLED, "the table was found");
    }
done:
    bg_table_state_dispose(&table);
    return rc;
}

static bergy_status try_namespace(void *context, bergy_identifier name, bergy_error *err)
{
    bergy_catalog *catalog = ((struct search *)context)->catalog;
    bergy_status rc = BERGY_OK;

    if (name.count > 0) {
        rc = bergy_catalog_list_tables(catalog, name, try_table, context, err);
    }
    if (rc == BERGY_OK && name.count + 1 < BG_MAX_NAME_PARTS) {
        rc = bergy_catalog_list_namespaces(catalog, name, try_namespace, context, err);
    }
    return bg_is_missing(rc) || rc == BERGY_DENIED ? BERGY_OK : rc;
}

static const char *unescape(struct search *search, struct bg_str segment)
{
    struct bg_buf text = { 0 };
    bg_url_append_unescaped(&text, segment, true);
    return bg_arena_take(&search->arena, &text);
}

/* Folders are `<namespace>[.db]/<table>[-<uuid>]`, with dots between a namespace's levels. */
static bergy_status try_suggested_name(struct search *search, bergy_error *err)
{
    const char *parts[BG_MAX_NAME_PARTS];
    size_t count = 0;
    uint8_t uuid[16];
    struct bg_str place = bg_buf_view(&search->folder);

    pop(&place);
    struct bg_str table = pop(&place);
    struct bg_str levels = pop(&place);
    if (table.len > BG_UUID_TEXT_SIZE &&
        bg_uuid_parse(bg_str_from(table, table.len - BG_UUID_TEXT_SIZE + 1), uuid)) {
        table.len -= BG_UUID_TEXT_SIZE;
    }
    levels.len -= bg_str_ends_with(levels, bg_str_c(".db")) ? strlen(".db") : 0;
    while (levels.len > 0 && count + 1 < BG_COUNT(parts)) {
        const uint8_t *dot = memchr(levels.data, '.', levels.len);
        size_t len = dot != NULL ? (size_t)(dot - levels.data) : levels.len;
        parts[count++] = unescape(search, bg_str_of(levels.data, len));
        levels = bg_str_from(levels, BG_MIN(len + 1, levels.len));
    }
    parts[count++] = unescape(search, table);
    for (size_t i = 0; i < count; i++) {
        if (parts[i] == NULL) {
            return bg_no_memory(err);
        }
    }
    return try_table(search, (bergy_identifier){ parts, count }, err);
}

/*
 * Loads every table, to find one that was renamed or has a folder of its own choosing. That is
 * slow, so it is done only in a SQLite catalog, or for a folder inside the warehouse.
 */
static bergy_status try_every_table(struct search *search, bergy_error *err)
{
    bergy_catalog *catalog = search->catalog;
    struct bg_buf warehouse = { 0 };
    bool is_worth_it = catalog->site.folder != NULL;
    bergy_status rc = BERGY_OK;

    if (!is_worth_it && catalog->site.warehouse != NULL) {
        BG_TRY(bg_real_place_of(catalog->io, catalog->site.warehouse, &warehouse, err));
        is_worth_it = bg_place_is_within(bg_buf_view(&search->folder), bg_buf_view(&warehouse));
    }
    BG_TRY(is_worth_it ? try_namespace(search, (bergy_identifier){ 0 }, err) : BERGY_OK);
done:
    bg_buf_dispose(&warehouse);
    return rc;
}

/*
 * Finds the metadata folder, and the table's UUID if possible. Two files with the same version
 * number are no failure here, since the catalog knows which one is current.
 */
static bergy_status look_in_folder(struct search *search, bergy_io *io, const char *folder,
                                   struct bg_metadata **newest, bergy_error *err)
{
    struct bg_buf location = { 0 };
    bergy_status rc = bg_metadata_locate(io, folder, &location, err);

    if (rc == BERGY_OK) {
        rc = bg_metadata_read(io, bg_buf_text(&location), newest, err);
        rc = rc == BERGY_NOT_FOUND ? BERGY_OK : rc; /* Writers have pruned it meanwhile. */
    }
    BG_TRY(rc == BERGY_INVALID || rc == BERGY_CORRUPT ? BERGY_OK : rc);
    search->uuid = *newest != NULL ? (*newest)->uuid : NULL;
    if (location.len > 0) {
        location.len -= strlen(bg_location_name(bg_buf_text(&location)));
    } else {
        struct bg_str root = bg_location_trim(folder);
        bg_buf_append_str(&location, root);
        bg_buf_append_text(&location,
                           bg_str_is(bg_place_name(root), "metadata") ? "" : "/metadata");
    }
    BG_TRY(bg_buf_status(&location, err));
    BG_TRY(bg_real_place_of(io, bg_buf_text(&location), &search->folder, err));
done:
    bg_buf_dispose(&location);
    return rc;
}

bergy_status bg_catalog_find_by_folder(bergy_catalog *catalog, const char *folder, bergy_io *io,
                                       struct bg_table_state *out, bergy_error *err)
{
    struct search search = { .catalog = bg_catalog_inner(catalog), .found = out };
    struct bg_metadata *newest = NULL;
    bergy_status rc;

    *out = (struct bg_table_state){ 0 };
    BG_TRY(look_in_folder(&search, io, folder, &newest, err));
    rc = try_suggested_name(&search, err);
    rc = rc == BERGY_OK ? try_every_table(&search, err) : rc;
    if (out->metadata != NULL) {
        rc = bg_state_set_io(out, io, err);
    } else if (rc == BERGY_OK) {
        rc = bg_fail(err, BERGY_NO_SUCH_TABLE, "catalog '%s' knows no table in %s", catalog->name,
                     folder);
    }
done:
    if (rc != BERGY_OK) {
        bg_table_state_dispose(out);
    }
    bg_metadata_release(newest);
    bg_buf_dispose(&search.folder);
    bg_arena_dispose(&search.arena);
    return rc;
}

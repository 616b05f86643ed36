/*
 * Recognising a copied or moved table. Every writer puts a metadata file in the folder that the
 * file itself names, so a file that lies elsewhere was copied there. Comparing the two folders
 * gives the move: a file that names /old/t/metadata and lies in /new/t/metadata moved from /old/t
 * to /new/t.
 */
#include "catalog/copies.h"

#include "base/properties.h"
#include "catalog/sql/sqlite_uri.h"
#include "io/io.h"
#include "io/location.h"
#include "io/place.h"

/* What a lake definition puts before the settings of its source. */
#define SOURCE_PREFIX "bergy.lake.format."

struct search {
    struct bg_metadata *metadata;
    bergy_io *io;
    struct bg_arena *arena;
    const char *recorded, *actual; /* The metadata's folder: as stated, and as found. */
    struct bg_move move;
};

/* `text` without `ending`, or an empty text if it does not end so. NULL if memory is short. */
static const char *without_ending(const char *text, const char *ending, struct bg_arena *arena)
{
    bool fits = ending != NULL && bg_str_ends_with(bg_str_c(text), bg_str_c(ending));
    return bg_arena_copy(arena, text, fits ? strlen(text) - strlen(ending) : 0);
}

/*
 * Tries whether the table moved along with `folder`, the catalog's. It did if its path below that
 * folder is the end of its old path, as with /old/db/t and /new/db/t for the folder /new.
 */
static bergy_status move_with(struct search *search, const char *folder, bergy_error *err)
{
    struct bg_str to = bg_location_trim(folder);
    const char *from =
        without_ending(search->recorded, bg_location_under(search->actual, folder), search->arena);
    const char *rest = from != NULL && from[0] != '\0'
                           ? bg_location_under(search->metadata->location, from)
                           : NULL;

    if (rest == NULL) {
        return bg_allocated(from, err);
    }
    search->move.outer_from = from;
    search->move.outer_to = bg_arena_copy(search->arena, to.data, to.len);
    search->move.to =
        bg_arena_printf(search->arena, "%.*s%s", (int)to.len, (const char *)to.data, rest);
    return bg_allocated(search->move.outer_to != NULL ? search->move.to : NULL, err);
}

/*
 * Tries whether the table's folder moved by itself. Someone may have copied only the metadata file,
 * to read the table where it is, so the current manifest list must have come along too.
 */
static bergy_status move_alone(struct search *search, bergy_error *err)
{
    const struct bg_snapshot *head = search->metadata->snapshot;
    const char *location = search->metadata->location;
    const char *to = without_ending(search->actual, bg_location_under(search->recorded, location),
                                    search->arena);
    const char *list = head != NULL && head->manifest_list != NULL
                           ? bg_location_under(head->manifest_list, location)
                           : NULL;
    bool came_along = to != NULL && to[0] != '\0';
    bergy_status rc;

    BG_TRY(bg_allocated(to, err));
    if (came_along && list != NULL) {
        list = bg_arena_printf(search->arena, "%s%s", to, list);
        BG_TRY(bg_allocated(list, err));
        BG_TRY(bg_io_exists(search->io, list, &came_along, err));
    }
    search->move.to = came_along ? to : NULL;
done:
    return rc;
}

/* Leaves `move.to` NULL unless the table has moved. */
static bergy_status find_move(struct search *search, const struct bg_site *site, bergy_error *err)
{
    const char *folders[] = { site != NULL ? site->folder : NULL,
                              site != NULL ? site->warehouse : NULL };
    struct bg_buf text = { 0 };
    bool is_where_recorded = false;
    bergy_status rc;

    bg_metadata_append_folder(&text, search->metadata);
    text.len = bg_location_trim(bg_buf_text(&text)).len;
    search->recorded = bg_arena_take(search->arena, &text);
    BG_TRY(bg_allocated(search->recorded, err));
    BG_TRY(bg_location_absolute(search->metadata->file_location, &text, err));
    search->actual = bg_location_parent(bg_buf_text(&text), search->arena);
    BG_TRY(bg_buf_status(&text, err));
    BG_TRY(bg_allocated(search->actual, err));
    BG_TRY(bg_same_place(search->io, search->recorded, search->actual, &is_where_recorded, err));
    if (is_where_recorded || bg_io_relocates(search->io, search->metadata->location)) {
        goto done;
    }
    for (size_t i = 0; i < BG_COUNT(folders) && search->move.to == NULL; i++) {
        BG_TRY(folders[i] != NULL ? move_with(search, folders[i], err) : BERGY_OK);
    }
    BG_TRY(search->move.to == NULL ? move_alone(search, err) : BERGY_OK);
done:
    bg_buf_dispose(&text);
    return rc;
}

static bool is_folder_property(const char *key)
{
    static const char *const keys[] = { BG_FOLDER_PROPERTIES };
    bool found = false;
    for (size_t i = 0; i < BG_COUNT(keys); i++) {
        found |= strcmp(key, keys[i]) == 0;
    }
    return found;
}

/*
 * Moves a data or metadata path along with the table, even if that folder has no files yet and so
 * does not exist in the copy.
 */
static bool move_folder(const struct bg_move *move, const char *folder, struct bg_buf *out)
{
    struct bg_move outer = { move->outer_from, move->outer_to, NULL, NULL };
    return bg_move_apply(move, folder, out) ||
           (outer.from != NULL && bg_move_apply(&outer, folder, out));
}

/* Goes by the file's folder, since the source may have pruned the file itself. */
static bool move_pin(const struct bg_move *move, const char *file, struct bg_buf *out)
{
    struct bg_buf folder = { 0 };

    bg_buf_append_str(&folder, bg_place_parent(bg_str_c(file)));
    bool has_moved = bg_move_apply(move, bg_buf_text(&folder), out);
    bg_buf_append_text(out, has_moved ? file + folder.len : "");
    bg_buf_dispose_into(&folder, out);
    return has_moved;
}

/* Points a lake definition at the copy of its source, if the source was copied too. */
static bool move_source(const struct bg_move *move, bergy_property setting, struct bg_buf *out)
{
    struct bg_buf path = { 0 };
    struct bg_buf moved = { 0 };
    bool is_read_only = false;

    if (strcmp(setting.key, BG_LAKE_PIN_PROPERTY) == 0) {
        return move_pin(move, setting.value, out);
    }
    if (strcmp(setting.key, SOURCE_PREFIX "uri") != 0) {
        return bg_move_apply(move, setting.value, out);
    }
    bool has_moved = bg_sqlite_uri_accepts(setting.value) &&
                     bg_sqlite_uri_parse(setting.value, &path, &is_read_only, NULL) == BERGY_OK &&
                     bg_move_apply(move, bg_buf_text(&path), &moved);
    if (has_moved) {
        bg_sqlite_uri_format(out, bg_buf_text(&moved), is_read_only);
    }
    bg_buf_dispose_into(&path, out);
    bg_buf_dispose_into(&moved, out);
    return has_moved;
}

static bergy_status move_properties(struct bg_metadata *metadata, bergy_error *err)
{
    bergy_properties old = metadata->properties;
    struct bg_buf changes = { 0 };
    bergy_status rc = BERGY_OK;

    for (const bergy_property *item = old.items; item < old.items + old.count; item++) {
        bool is_folder = is_folder_property(item->key) && item->value[0] != '\0';
        bool is_source = bg_str_starts_with(bg_str_c(item->key), bg_str_c(SOURCE_PREFIX));
        bergy_property change = { NULL, "true" };
        struct bg_buf moved = { 0 };
        if (is_folder ? move_folder(metadata->move, item->value, &moved)
                      : is_source && move_source(metadata->move, *item, &moved)) {
            change = (bergy_property){ item->key, bg_arena_take(&metadata->arena, &moved) };
        } else if (is_folder) {
            change.key = BG_SHARED_FOLDERS_PROPERTY;
        }
        bg_buf_dispose_into(&moved, &changes);
        BG_TRY(bg_allocated(change.value, err));
        bg_buf_append(&changes, &change, change.key != NULL ? sizeof change : 0);
    }
    BG_TRY(bg_buf_status(&changes, err));
    rc = bg_properties_merge(old,
                             (bergy_properties){ BG_BUF_ITEMS(&changes, bergy_property),
                                                 BG_BUF_COUNT(&changes, bergy_property) },
                             &metadata->arena, &metadata->properties, err);
done:
    bg_buf_dispose(&changes);
    return rc;
}

bergy_status bg_state_set_io(struct bg_table_state *state, bergy_io *io, bergy_error *err)
{
    const struct bg_move *move = state->metadata->move;
    bergy_io *plain = bg_io_without_move(io);
    bergy_io *next = move == NULL ? bergy_io_retain(plain) : NULL;
    bergy_status rc = move != NULL ? bg_io_with_move(plain, move, &next, err) : BERGY_OK;

    bergy_io_release(state->io);
    state->io = next;
    return rc;
}

bergy_status bg_state_follow_move(struct bg_table_state *state, const struct bg_site *site,
                                  bergy_error *err)
{
    struct bg_metadata *metadata = state->metadata;
    struct search search = { .metadata = metadata,
                             .io = bg_io_without_move(state->io),
                             .arena = &metadata->arena,
                             .move = { .from = metadata->location } };
    bergy_status rc;

    BG_TRY(metadata->file_location != NULL ? find_move(&search, site, err) : BERGY_OK);
    if (search.move.to != NULL) {
        metadata->move = bg_move_copy(&search.move, &metadata->arena);
        BG_TRY(bg_allocated(metadata->move, err));
        metadata->location = search.move.to;
        BG_TRY(move_properties(metadata, err));
    }
    BG_TRY(bg_state_set_io(state, state->io, err));
done:
    return rc;
}

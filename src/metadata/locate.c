/* Finding a table's current metadata file, by its version hint or by listing its folder. */
#include "metadata/locate.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/number.h"
#include "io/io.h"
#include "io/location.h"

#define MAX_HINT_BYTES 4096
#define MAX_VERSION_DIGITS 18
#define MAX_READ_ATTEMPTS 10
#define MAX_EMPTY_LISTINGS 3
#define PAUSE_STEP_MS 10

/* The longer of two that end alike comes first. */
static const char *const SUFFIXES[] = { ".gz.metadata.json", ".metadata.json",
                                        ".metadata.json.gz" };

struct candidate {
    const char *location;
    int64_t version;
};

struct search {
    bergy_io *io;
    bool trusts_hint;
    const char *folder; /* With its slash. */
    struct bg_buf candidates;
    struct bg_arena arena;
};

/* Gives a metadata file's name without its suffix. False for any other file. */
static bool get_stem(const char *location, struct bg_str *out)
{
    *out = bg_str_c(bg_location_name(location));
    for (size_t i = 0; i < BG_COUNT(SUFFIXES); i++) {
        if (bg_str_ends_with(*out, bg_str_c(SUFFIXES[i]))) {
            out->len -= strlen(SUFFIXES[i]);
            return true;
        }
    }
    return false;
}

int64_t bg_metadata_file_version(const char *location)
{
    struct bg_str stem;
    size_t digits = 0;
    int64_t version = -1;

    /* A Hadoop writer's temporary file is named by a UUID, which may begin with digits only. */
    if (!get_stem(location, &stem) || bg_starts_with_uuid(bg_location_name(location))) {
        return -1;
    }
    stem = bg_str_from(stem, bg_str_starts_with(stem, bg_str_c("v")) ? 1 : 0);
    while (digits < stem.len && bg_is_digit(stem.data[digits])) {
        digits++;
    }
    bool numbered =
        digits <= MAX_VERSION_DIGITS && (digits == stem.len || stem.data[digits] == '-');
    return numbered && bg_parse_int(bg_str_of(stem.data, digits), &version) ? version : -1;
}

/* Sets `*out` if the folder has that file, and leaves it alone otherwise. */
static bergy_status try_name(struct search *search, const char *stem, const char *suffix,
                             const char **out, bergy_error *err)
{
    const char *location = bg_arena_printf(&search->arena, "%s%s%s", search->folder, stem, suffix);
    bool exists = false;
    bergy_status rc;

    BG_TRY(bg_allocated(location, err));
    BG_TRY(bg_io_exists(search->io, location, &exists, err));
    *out = exists ? location : *out;
done:
    return rc;
}

static bergy_status try_stem(struct search *search, const char *stem, const char **out,
                             bergy_error *err)
{
    const char *before = *out;
    bergy_status rc = bg_allocated(stem, err);

    for (size_t i = 0; rc == BERGY_OK && *out == before && i < BG_COUNT(SUFFIXES); i++) {
        rc = try_name(search, stem, SUFFIXES[i], out, err);
    }
    return rc;
}

/* The hint is written after the commit, so later versions may follow the one that it names. */
static bergy_status follow_versions(struct search *search, int64_t version, const char **out,
                                    bergy_error *err)
{
    for (;; version++) {
        const char *before = *out;
        const char *stem = bg_arena_printf(&search->arena, "v%" PRId64, version);
        bergy_status rc = try_stem(search, stem, out, err);
        if (rc != BERGY_OK || *out == before || version == INT64_MAX) {
            return rc;
        }
    }
}

/* A hint holds a number, or a file's name with or without its suffix. */
static bergy_status follow_text(struct search *search, struct bg_str text, const char **out,
                                bergy_error *err)
{
    const char *hint = bg_arena_copy(&search->arena, text.data, text.len);
    struct bg_str stem;
    int64_t version = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(hint, err));
    hint = bg_location_name(hint);
    if (bg_parse_int(text, &version)) {
        return follow_versions(search, version, out, err);
    }
    BG_TRY(get_stem(hint, &stem) ? try_name(search, hint, "", out, err)
                                 : try_stem(search, hint, out, err));
    if (*out != NULL && hint[0] == 'v' && bg_metadata_file_version(*out) >= 0) {
        BG_TRY(follow_versions(search, bg_metadata_file_version(*out) + 1, out, err));
    }
done:
    return rc;
}

static bergy_status follow_hint(struct search *search, const char **out, bergy_error *err)
{
    static const char bom[] = "\xEF\xBB\xBF";
    struct bg_buf bytes = { 0 };
    const char *location = NULL;
    bergy_status rc;

    BG_TRY(try_name(search, "version-hint", ".text", &location, err));
    if (location == NULL) {
        BG_TRY(try_name(search, "version-hint", ".txt", &location, err));
    }
    if (location == NULL) {
        goto done;
    }
    /* Writers replace the hint by deleting it first, and a listing can always stand in for it. */
    rc = bg_io_read_all(search->io, location, MAX_HINT_BYTES, &bytes, err);
    struct bg_str text = bg_buf_view(&bytes);
    text = bg_str_trim(bg_str_from(text, bg_str_starts_with(text, bg_str_c(bom)) ? 3 : 0));
    if (rc == BERGY_OK && text.len > 0 && text.len < 200) {
        BG_TRY(follow_text(search, text, out, err));
    }
    rc = rc == BERGY_NOT_FOUND || rc == BERGY_LIMIT ? BERGY_OK : rc;
done:
    bg_buf_dispose(&bytes);
    return rc;
}

static bergy_status add_candidate(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct search *search = context;
    const char *name = bg_location_name(file->location);
    struct bg_str stem;

    if (!get_stem(name, &stem) || name[0] == '.' ||
        (size_t)(name - file->location) != strlen(search->folder)) {
        return BERGY_OK;
    }
    struct candidate candidate = { bg_arena_strdup(&search->arena, file->location),
                                   bg_metadata_file_version(name) };
    bg_buf_append(&search->candidates, &candidate, sizeof candidate);
    return candidate.location != NULL ? bg_buf_status(&search->candidates, err) : bg_no_memory(err);
}

static bergy_status fail_ambiguous(const char *a, const char *b, bergy_error *err)
{
    return bg_fail(err, BERGY_INVALID,
                   "only the table's catalog knows whether %s or %s is current: open the table "
                   "there, or name one of the files",
                   a, bg_location_name(b));
}

/*
 * Compares the best file so far with a rival that its number cannot rule out. A later state of the
 * same table wins. So does another table that came later, since the folder was then used again
 * after a drop.
 */
static bergy_status challenge(struct search *search, const char *rival_location,
                              struct bg_metadata **best, bergy_error *err)
{
    struct bg_metadata *rival = NULL;
    bergy_status rc = bg_metadata_read(search->io, rival_location, &rival, err);

    /* What cannot be read was never committed, was made by hand, or has been pruned. */
    if (rc != BERGY_OK) {
        return rc == BERGY_CORRUPT || rc == BERGY_NOT_FOUND ? BERGY_OK : rc;
    }
    if (rival->last_updated_ms > (*best)->last_updated_ms) {
        if (rival->uuid != NULL && (*best)->uuid != NULL &&
            strcmp(rival->uuid, (*best)->uuid) != 0) {
            rc = fail_ambiguous((*best)->file_location, rival_location, err);
        }
        bg_metadata_release(*best);
        *best = bg_metadata_retain(rival);
    }
    bg_metadata_release(rival);
    return rc;
}

static bergy_status choose(struct search *search, const char **out, bergy_error *err)
{
    const struct candidate *all = BG_BUF_ITEMS(&search->candidates, struct candidate);
    size_t count = BG_BUF_COUNT(&search->candidates, struct candidate);
    const struct candidate *top = &all[0];
    struct bg_metadata *best = NULL;
    size_t firsts = 0;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < count; i++) {
        top = all[i].version > top->version ? &all[i] : top;
        firsts += all[i].version == 0;
    }
    for (const struct candidate *other = all; other < all + count; other++) {
        if (other != top && other->version == top->version && top->version >= 0) {
            BG_TRY(fail_ambiguous(top->location, other->location, err));
        }
        if (other != top && (other->version < 0 || (other->version == 0 && firsts > 1))) {
            if (best == NULL) {
                BG_TRY(bg_metadata_read(search->io, top->location, &best, err));
            }
            BG_TRY(challenge(search, other->location, &best, err));
        }
    }
    *out = bg_arena_strdup(&search->arena, best != NULL ? best->file_location : top->location);
    BG_TRY(bg_allocated(*out, err));
done:
    bg_metadata_release(best);
    return rc;
}

/*
 * Looks for files newer than the hinted one. A table that has moved to a catalog goes on under
 * other file names, and leaves its old hint behind.
 */
static bergy_status look_past_hint(struct search *search, const char *hinted, bergy_error *err)
{
    int64_t version = bg_metadata_file_version(hinted);
    bool has_later = false;
    bergy_status rc = bg_io_list(search->io, search->folder, add_candidate, search, err);

    for (size_t i = 0; i < BG_BUF_COUNT(&search->candidates, struct candidate); i++) {
        int64_t other = BG_BUF_ITEMS(&search->candidates, struct candidate)[i].version;
        has_later |= rc == BERGY_OK && version >= 0 && other > version;
    }
    search->candidates.len = has_later ? search->candidates.len : 0;
    /* For a reader that cannot list, the hint is all there is. */
    return rc == BERGY_DENIED || rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

static bergy_status search_folder(struct search *search, struct bg_str root, const char *below,
                                  const char **out, bergy_error *err)
{
    bergy_status rc;

    search->folder =
        bg_arena_printf(&search->arena, "%.*s%s", (int)root.len, (const char *)root.data, below);
    BG_TRY(bg_allocated(search->folder, err));
    BG_TRY(follow_hint(search, out, err));
    if (*out == NULL) {
        BG_TRY(bg_io_list(search->io, search->folder, add_candidate, search, err));
    } else if (!search->trusts_hint) {
        BG_TRY(look_past_hint(search, *out, err));
    }
    if (search->candidates.len > 0) {
        BG_TRY(choose(search, out, err));
    }
done:
    return rc;
}

static bergy_status locate(struct search search, const char *location, struct bg_buf *out,
                           bergy_error *err)
{
    struct bg_str root = bg_location_trim(location);
    const char *found = NULL;
    bool is_file = bg_str_ends_with(bg_str_c(location), bg_str_c(".json")) ||
                   bg_str_ends_with(bg_str_c(location), bg_str_c(".json.gz"));
    bergy_status rc = BERGY_OK;

    if (!is_file) {
        BG_TRY(search_folder(&search, root, "/metadata/", &found, err));
    }
    /*
     * The location itself is searched only if it is named `metadata`, since listing any other
     * folder could mean listing a whole disk.
     */
    if (!is_file && found == NULL &&
        (bg_str_ends_with(root, bg_str_c("/metadata")) || bg_str_is(root, "metadata"))) {
        BG_TRY(search_folder(&search, root, "/", &found, err));
    }
    if (!is_file && found == NULL) {
        BG_TRY(bg_fail(err, BERGY_NOT_FOUND,
                       "%s is not a table: it has no metadata/*.metadata.json", location));
    }
    bg_buf_append_text(out, is_file ? location : found);
    BG_TRY(bg_buf_status(out, err));
done:
    bg_buf_dispose(&search.candidates);
    bg_arena_dispose(&search.arena);
    return rc;
}

bergy_status bg_metadata_locate(bergy_io *io, const char *location, struct bg_buf *out,
                                bergy_error *err)
{
    return locate((struct search){ .io = io }, location, out, err);
}

bergy_status bg_metadata_read_current(bergy_io *io, const char *location, struct bg_metadata **out,
                                      bergy_error *err)
{
    struct bg_buf file = { 0 };
    int empty_listings = 0;
    bergy_status rc = BERGY_NOT_FOUND;

    *out = NULL;
    for (int64_t attempt = 0;
         attempt < MAX_READ_ATTEMPTS && (rc == BERGY_NOT_FOUND || rc == BERGY_CORRUPT); attempt++) {
        if (rc == BERGY_CORRUPT) {
            bg_sleep_ms(attempt * PAUSE_STEP_MS);
        }
        file.len = 0;
        rc = bg_metadata_locate(io, location, &file, err);
        /* A slow listing misses every file if the old ones go and the new ones come behind it. */
        if (rc == BERGY_NOT_FOUND && ++empty_listings < MAX_EMPTY_LISTINGS) {
            continue;
        }
        BG_TRY(rc);
        rc = bg_metadata_read(io, bg_buf_text(&file), out, err);
        if (bg_str_is(bg_buf_view(&file), location)) {
            break;
        }
    }
done:
    bg_buf_dispose(&file);
    return rc;
}

bergy_status bg_metadata_locate_by_hint(bergy_io *io, const char *location, struct bg_buf *out,
                                        bergy_error *err)
{
    return locate((struct search){ .io = io, .trusts_hint = true }, location, out, err);
}

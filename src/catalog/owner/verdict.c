/* Deciding from a folder's parties whether a table may delete or commit there. */
#include "catalog/owner/verdict.h"

#include "base/hint.h"
#include "base/properties.h"
#include "catalog/backends.h"
#include "catalog/copies.h"
#include "catalog/handle.h"
#include "catalog/owner/lending.h"
#include "catalog/owner/lifecycle.h"
#include "io/io.h"
#include "io/location.h"
#include "io/place.h"

static const char *const FOLDER_KEYS[] = { BG_FOLDER_PROPERTIES };

bergy_status bg_verdict_check_collects(const struct bg_metadata *metadata, bergy_error *err)
{
    bool collects = true;
    bergy_status rc = bg_property_bool(metadata->properties, "gc.enabled", &collects, err);

    return collects ? rc
                    : bg_fail(err, BERGY_INVALID,
                              "the table's gc.enabled is false, which says that other tables may "
                              "use its files, so nothing was deleted");
}

static bergy_status fail_shared(const struct bg_parties *parties, const struct bg_party *other,
                                bool is_present, bergy_error *err)
{
    bg_error_set(err, BERGY_INVALID,
                 "nothing was deleted, as the table's files have another name too: %s. Drop the "
                 "name that you no longer need, without purging",
                 bg_party_label(other).text);
    if (!is_present) {
        bg_error_append(err, "; or if that one is gone already, run %s",
                        bg_hint_text(BG_HINT_CLAIM, parties->name_text).text);
    }
    return BERGY_INVALID;
}

/*
 * Whether the metadata file lies outside the table's folders, as when that file alone was copied.
 * `twin` gets the location that it should have.
 */
static bergy_status has_stray_metadata(const struct bg_table_state *table, bool *out,
                                       struct bg_buf *twin, bergy_error *err)
{
    const struct bg_metadata *metadata = table->metadata;
    const char *file = metadata->file_location;
    bool is_same = true;
    bergy_status rc = BERGY_OK;

    if (file != NULL && bg_location_under(file, metadata->location) == NULL) {
        bg_metadata_append_folder(twin, metadata);
        bg_buf_append_text(twin, bg_location_name(file));
        BG_TRY(bg_same_place(table->io, file, bg_buf_text(twin), &is_same, err));
        BG_TRY(bg_buf_status(twin, err));
    }
done:
    *out = !is_same;
    return rc;
}

/* A table of release 0.1 or of another engine has no record, so we look around its folder. */
static bergy_status check_unrecorded(struct bg_parties *parties, bergy_error *err)
{
    const struct bg_metadata *metadata = parties->table->metadata;
    struct bg_buf twin = { 0 };
    struct bg_party neighbour;
    enum bg_standing standing;
    bool lies_apart = false;
    bergy_status rc;

    BG_TRY(bg_parties_ask_neighbour(parties, &neighbour, &standing, err));
    if (standing == BG_STANDS_PRESENT || parties->was_refused) {
        return fail_shared(parties, &neighbour, standing == BG_STANDS_PRESENT, err);
    }
    BG_TRY(has_stray_metadata(parties->table, &lies_apart, &twin, err));
    if (lies_apart) {
        rc = bg_fail(err, BERGY_INVALID,
                     "the table's metadata is at %s, outside its location: it may be a copy that "
                     "names another's files, so nothing was deleted; if not, run %s",
                     metadata->file_location, bg_hint_text(BG_HINT_CLAIM, parties->name_text).text);
    }
done:
    bg_buf_dispose(&twin);
    return rc;
}

static bergy_status check_sole(struct bg_parties *parties, bergy_error *err)
{
    const struct bg_party *present = bg_parties_first(parties, BG_PARTY_OWNER, BG_STANDS_PRESENT);
    const struct bg_party *unasked = bg_parties_first(parties, BG_PARTY_OWNER, BG_STANDS_UNASKED);

    if (parties->other_table != NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "the folder holds another table's metadata, or this one's under another "
                       "name, '%s'. Any file may be another table's, so nothing was deleted: drop "
                       "one of the two without purging, after %s if you need both",
                       parties->other_table, bg_hint(BG_HINT_COPY).text);
    }
    if (present != NULL || unasked != NULL) {
        return fail_shared(parties, present != NULL ? present : unasked, present != NULL, err);
    }
    return bg_parties_are_recorded(parties) ? BERGY_OK : check_unrecorded(parties, err);
}

static bergy_status note_loans(struct bg_parties *parties, const char *folder,
                               struct bg_verdict *out, bergy_error *err)
{
    if (out->is_for_pruning) {
        return BERGY_OK;
    }
    return bg_loans_read(bg_io_without_move(parties->table->io), folder,
                         parties->table->metadata->location, parties->claimed_ms, &out->lent,
                         &out->borrower, err);
}

static bergy_status find_folders(struct bg_parties *parties, struct bg_verdict *out,
                                 bergy_error *err)
{
    const struct bg_metadata *metadata = parties->table->metadata;
    bergy_io *io = parties->table->io;
    struct bg_buf place = { 0 };
    bool are_shared = false;
    bergy_status rc;

    BG_TRY(note_loans(parties, metadata->location, out, err));
    BG_TRY(bg_property_bool(metadata->properties, BG_SHARED_FOLDERS_PROPERTY, &are_shared, err));
    for (size_t i = 0; i < BG_COUNT(FOLDER_KEYS) && !are_shared; i++) {
        const char *folder = bg_property_text(metadata->properties, FOLDER_KEYS[i], "");
        if (bg_location_trim(folder).len > 0) {
            BG_TRY(bg_real_place_of(io, folder, &place, err));
        }
        if (place.len > out->location.len &&
            bg_place_is_within(bg_buf_view(&place), bg_buf_view(&out->location))) {
            BG_TRY(bg_keyset_add(&out->inner_folders, bg_buf_view(&place), NULL, err));
        } else if (place.len > 0 && !bg_verdict_covers(out, bg_buf_view(&place))) {
            BG_TRY(bg_keyset_add(&out->other_folders, bg_buf_view(&place), NULL, err));
            BG_TRY(note_loans(parties, folder, out, err));
        }
    }
done:
    bg_buf_dispose(&place);
    return rc;
}

static bergy_status decide(bergy_catalog *catalog, bergy_identifier name,
                           const struct bg_table_state *table, bool is_for_pruning,
                           struct bg_verdict *out, bergy_error *err)
{
    struct bg_parties parties = { .catalog = catalog, .name = name, .table = table };
    bergy_status rc;

    bg_verdict_dispose(out);
    out->is_for_pruning = is_for_pruning;
    BG_TRY(bg_verdict_check_collects(table->metadata, err));
    BG_TRY(bg_real_place_of(table->io, table->metadata->location, &out->location, err));
    BG_TRY(bg_parties_find(&parties, err));
    /* A server's clients share its record, but cannot search its database themselves. */
    if (catalog->site.record_keeper != NULL) {
        BG_TRY(bg_rest_find_twin(catalog->backend.context, name, &parties.arena,
                                 &parties.other_table, err));
    }
    BG_TRY(check_sole(&parties, err));
    BG_TRY(find_folders(&parties, out, err));
    out->start = parties.start;
    out->claimed_ms = parties.claimed_ms;
    out->recorded_ms = parties.recorded_ms;
    out->has_dropped_name = parties.has_dropped_name;
done:
    bg_arena_dispose(&parties.arena);
    return rc;
}

bergy_status bg_verdict_for_deletion(bergy_catalog *catalog, bergy_identifier name,
                                     const struct bg_table_state *table, struct bg_verdict *out,
                                     bergy_error *err)
{
    return decide(catalog, name, table, false, out, err);
}

bergy_status bg_verdict_for_pruning(bergy_catalog *catalog, bergy_identifier name,
                                    const struct bg_table_state *table, struct bg_verdict *out,
                                    bergy_error *err)
{
    return decide(catalog, name, table, true, out, err);
}

bool bg_verdict_covers(const struct bg_verdict *verdict, struct bg_str place)
{
    bool is_covered = bg_place_is_within(place, bg_buf_view(&verdict->location));
    for (size_t i = 0; i < verdict->other_folders.count; i++) {
        is_covered |= bg_place_is_within(place, bg_keyset_key(&verdict->other_folders, i));
    }
    return is_covered;
}

void bg_verdict_dispose(struct bg_verdict *verdict)
{
    bg_buf_dispose(&verdict->location);
    bg_keyset_dispose(&verdict->inner_folders);
    bg_keyset_dispose(&verdict->other_folders);
    bg_keyset_dispose(&verdict->lent);
    *verdict = (struct bg_verdict){ 0 };
}

/*
 * Keeps a copied SQLite catalog from committing to its original's table. A table outside the
 * catalog's folder is not copied along, so both catalogs point to it. If the table was made for the
 * original, the commit is refused. If nobody knows whose it is, each catalog that commits is
 * recorded, and they then share it.
 */
static bergy_status check_catalog_may_commit(struct bg_parties *parties, bergy_error *err)
{
    const char *folder = bg_catalog_site(parties->catalog)->folder;
    const char *location = parties->table->metadata->location;

    if (folder == NULL || bg_location_under(location, folder) != NULL ||
        parties->table->metadata->move != NULL) {
        return BERGY_OK;
    }
    bergy_status rc = bg_parties_read(parties, err);
    if (rc != BERGY_OK) {
        return rc == BERGY_DENIED ? BERGY_OK : rc;
    }
    if (bg_parties_first(parties, BG_PARTY_OWNER, BG_STANDS_FOR_US) != NULL ||
        bg_parties_first(parties, BG_PARTY_OWNER, BG_STANDS_UNASKED) != NULL) {
        return BERGY_OK;
    }
    const struct bg_party *owner = bg_parties_first(parties, BG_PARTY_OWNER, BG_STANDS_PRESENT);
    if (owner == NULL || owner->start == BG_START_UNKNOWN) {
        return bg_record_before_commit(parties, err);
    }
    return bg_fail(err, BERGY_INVALID,
                   "the table's folder %s belongs to %s, so nothing was committed: make a table of "
                   "your own with %s, or drop this one and register it to share the files",
                   location, bg_party_label(owner).text, bg_hint(BG_HINT_COPY).text);
}

static bergy_status check_not_half_copied(const struct bg_table_state *table, bergy_error *err)
{
    struct bg_buf original = { 0 };
    bool is_copy = false;
    bergy_status rc;

    BG_TRY(has_stray_metadata(table, &is_copy, &original, err));
    BG_TRY(is_copy ? bg_io_exists(table->io, bg_buf_text(&original), &is_copy, err) : BERGY_OK);
    if (is_copy) {
        rc = bg_fail(err, BERGY_INVALID,
                     "%s is a copy of the table at %s without its other files, so nothing was "
                     "committed: copy the whole folder, or use %s",
                     table->metadata->file_location, table->metadata->location,
                     bg_hint(BG_HINT_COPY).text);
    }
done:
    bg_buf_dispose(&original);
    return rc;
}

/*
 * Refuses a data or metadata path in another table's folder. That table would take our files for
 * orphans.
 */
static bergy_status check_new_folder(bergy_io *io, const struct bg_metadata *next, const char *key,
                                     bergy_error *err)
{
    const char *folder = bg_property_text(next->properties, key, "");
    struct bg_folder_search search = { .io = io };
    const char *host = NULL;
    bool is_ours = true;
    bergy_status rc;

    BG_TRY(bg_folder_find_table(&search, folder, false, &host, err));
    BG_TRY(host != NULL ? bg_same_place(io, host, next->location, &is_ours, err) : BERGY_OK);
    if (!is_ours) {
        rc = bg_fail(err, BERGY_INVALID,
                     "%s is '%s', which lies in the folder of another table, %s: choose a folder "
                     "outside it",
                     key, folder, host);
    }
done:
    bg_folder_search_dispose(&search);
    return rc;
}

bergy_status bg_verdict_for_commit(bergy_catalog *catalog, bergy_identifier name,
                                   const struct bg_table_state *table,
                                   const struct bg_metadata *next, bergy_error *err)
{
    struct bg_parties parties = { .catalog = catalog, .name = name, .table = table };
    const struct bg_metadata *base = table->metadata;
    bergy_status rc = BERGY_OK;

    if (base != NULL && strcmp(base->location, next->location) == 0) {
        BG_TRY(check_not_half_copied(table, err));
        BG_TRY(check_catalog_may_commit(&parties, err));
    }
    for (size_t i = 0; i < BG_COUNT(FOLDER_KEYS); i++) {
        const char *folder = bg_property_text(next->properties, FOLDER_KEYS[i], "");
        const char *old =
            base != NULL ? bg_property_text(base->properties, FOLDER_KEYS[i], "") : "";
        if (folder[0] != '\0' && strcmp(folder, old) != 0 &&
            bg_location_under(folder, next->location) == NULL) {
            BG_TRY(check_new_folder(bg_io_without_move(table->io), next, FOLDER_KEYS[i], err));
        }
    }
done:
    bg_arena_dispose(&parties.arena);
    return rc;
}

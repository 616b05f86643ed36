/*
 * Reading the metadata files in a table's folder that the table does not account for.
 *
 * A folder comes to hold more than its table when another writer reuses the name of one that was
 * renamed or dropped, or registers it twice, or when a catalog is restored from a backup.
 */
#include <stdlib.h>

#include "base/hint.h"
#include "base/options.h"
#include "catalog/owner/names.h"
#include "io/io.h"
#include "io/location.h"
#include "maintain/cleanup/folder.h"
#include "maintain/cleanup/past_versions.h"
#include "metadata/locate.h"

struct inquiry {
    struct bg_folder *folder;
    const struct bg_reach *reach;
    const struct bg_metadata *ours;
    const struct bg_verdict *verdict;
    struct bg_file_set versions;        /* The listed metadata files, by name. */
    struct bg_keyset numbers, repeated; /* Their version numbers, and those that occur twice. */
    struct bg_past_versions past;
    bool has_spared; /* Whether the last metadata file that was read had its files spared. */
};

static struct bg_str number_key(const int64_t *number)
{
    return bg_str_of(number, sizeof *number);
}

static bergy_status note_version(struct inquiry *inquiry, const struct bg_known_file *file,
                                 bergy_error *err)
{
    int64_t number = bg_metadata_file_version(file->location);
    bool is_repeated = bg_keyset_has(&inquiry->numbers, number_key(&number));
    bergy_status rc = bg_keyset_add(is_repeated ? &inquiry->repeated : &inquiry->numbers,
                                    number_key(&number), NULL, err);

    return rc == BERGY_OK ? bg_file_set_add(&inquiry->versions,
                                            bg_str_c(bg_location_name(file->location)), *file, err)
                          : rc;
}

/*
 * Whether a metadata file can go unread. Files that have left the log are many and large. If no
 * other file has its number, and the next number exists and has left the log too, then reading the
 * last file of that run tells as much.
 */
static bool is_plainly_old(const struct inquiry *inquiry, const char *location)
{
    int64_t number = bg_metadata_file_version(location);
    int64_t next = number + 1;
    return number >= 0 && next < inquiry->past.lowest_logged &&
           !bg_keyset_has(&inquiry->repeated, number_key(&number)) &&
           bg_keyset_has(&inquiry->numbers, number_key(&next));
}

static bool mentions(struct bg_str bytes, const char *text)
{
    return text != NULL && bytes.len > 0 &&
           memmem(bytes.data, bytes.len, text, strlen(text)) != NULL;
}

static bergy_status spare_file(const struct inquiry *inquiry, const struct bg_known_file *file,
                               bergy_error *err)
{
    struct bg_buf place = { 0 };
    bergy_status rc;

    BG_TRY(bg_place_of(inquiry->reach->rules, file->location, &place, err));
    BG_TRY(bg_file_set_add(&inquiry->folder->foreign, bg_buf_view(&place), *file, err));
done:
    bg_buf_dispose(&place);
    return rc;
}

/*
 * Judges a metadata file that cannot be parsed, as a writer that died leaves one. If its number
 * follows our current file's, it may still be being written, and is spared. Otherwise it is ours,
 * unless it holds another table's or view's UUID.
 */
static bergy_status judge_fragment(const struct inquiry *inquiry, const struct bg_known_file *file,
                                   struct bg_str bytes, bergy_error *err)
{
    const char *present = inquiry->ours->file_location;

    if (present != NULL &&
        bg_metadata_file_version(file->location) == bg_metadata_file_version(present) + 1) {
        return spare_file(inquiry, file, err);
    }
    if (mentions(bytes, inquiry->ours->uuid) || !mentions(bytes, "-uuid\"") ||
        file->modified_ms < inquiry->verdict->claimed_ms) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_INVALID,
                   "the folder also holds another table's metadata, %s, which cannot be read, so "
                   "nothing was deleted; if that table is gone, run %s on this one",
                   file->location, bg_hint(BG_HINT_CLAIM).text);
}

static const struct bg_metadata_log_entry *predecessor(const struct bg_metadata *metadata)
{
    size_t count = metadata->metadata_log_count;
    return count > 0 ? &metadata->metadata_log[count - 1] : NULL;
}

/*
 * Whether `other` directly follows our current version, and so may be a commit that is about to
 * land.
 */
static bool is_one_ahead(const struct bg_metadata *ours, const struct bg_metadata *other)
{
    const struct bg_metadata_log_entry *parent = predecessor(other);
    return parent != NULL && ours->file_location != NULL &&
           strcmp(bg_location_name(parent->location), bg_location_name(ours->file_location)) == 0;
}

/*
 * Whether `other` shows a commit that our catalog lacks. Two kinds of file have surely been
 * accepted by some catalog: a head, and the predecessor of any commit, even of one that lost its
 * race. Our catalog lacks such a file if it is not among our past versions, although those are
 * known back to its time, or if it has numbered its snapshots otherwise than we have.
 */
static bergy_status is_other_history(struct inquiry *inquiry, const struct bg_metadata *other,
                                     bool is_head, bool *out, bergy_error *err)
{
    struct bg_metadata_log_entry head = { .location = other->file_location,
                                          .timestamp_ms = other->last_updated_ms };
    const struct bg_metadata_log_entry *accepted = is_head ? &head : predecessor(other);
    struct bg_metadata *before = NULL;
    bool is_ours = true;
    bergy_status rc;

    *out = false;
    BG_TRY(accepted != NULL
               ? bg_past_versions_find(&inquiry->past, accepted->location, &is_ours, err)
               : BERGY_OK);
    *out = !is_ours && accepted->timestamp_ms > inquiry->past.since_ms;
    if (is_ours || *out) {
        return BERGY_OK;
    }
    BG_TRY(is_head ? BERGY_OK
                   : bg_past_versions_read(&inquiry->past,
                                           bg_str_c(bg_location_name(accepted->location)), &before,
                                           err));
    if (is_head || before != NULL) {
        BG_TRY(bg_versions_have_forked(inquiry->ours, is_head ? other : before, out, err));
    }
done:
    bg_metadata_release(before);
    return rc;
}

struct histories {
    const struct bg_metadata *ours, *other;
};

/*
 * Whether only `other` has the snapshot, or has it with another manifest list, as after a
 * relocation.
 */
static bool is_not_ours(const void *context, int64_t snapshot_id)
{
    const struct histories *both = context;
    const struct bg_snapshot *ours = bg_metadata_snapshot(both->ours, snapshot_id);
    const struct bg_snapshot *other = bg_metadata_snapshot(both->other, snapshot_id);

    return ours == NULL || (other != NULL && other->manifest_list != NULL &&
                            (ours->manifest_list == NULL ||
                             strcmp(ours->manifest_list, other->manifest_list) != 0));
}

/*
 * Spares the files of `other`: all of them with `is_whole`, and otherwise only those of the
 * snapshots that we lack.
 */
static bergy_status spare(struct inquiry *inquiry, const struct bg_known_file *file,
                          struct bg_metadata *other, bool is_whole, bergy_error *err)
{
    struct bg_file_set *foreign = &inquiry->folder->foreign;
    struct bg_reach reach = *inquiry->reach;
    struct histories both = { inquiry->ours, other };
    bergy_status rc;

    reach.counts = is_whole ? NULL : is_not_ours;
    reach.context = &both;
    BG_TRY(bg_reach_version(&reach, other, NULL, false, foreign, err));
    BG_TRY(spare_file(inquiry, file, err));
    inquiry->folder->foreign_metadata = bg_arena_strdup(&foreign->arena, file->location);
    BG_TRY(bg_allocated(inquiry->folder->foreign_metadata, err));
    inquiry->has_spared = true;
done:
    return rc;
}

static bergy_status judge(struct inquiry *inquiry, const struct bg_known_file *file, bool is_head,
                          struct bg_metadata *other, bergy_error *err)
{
    const char *uuid = inquiry->ours->uuid;
    bool is_apart = false;

    if (other->last_updated_ms <= inquiry->verdict->claimed_ms) {
        return BERGY_OK;
    }
    /*
     * Another table keeps its files. A dropped Hadoop table does not keep those in its log, since
     * the next table in the folder reuses their names.
     */
    if (other->uuid != NULL && (uuid == NULL || !bg_str_is_fold(bg_str_c(uuid), other->uuid))) {
        return spare(inquiry, file, other, !bg_is_dropped_file(bg_str_c(file->location)), err);
    }
    bergy_status rc = is_other_history(inquiry, other, is_head, &is_apart, err);
    /*
     * If the record shows a dropped name, the commits are taken for its own. They keep their files,
     * and do not stop the cleanup.
     */
    if (rc == BERGY_OK && is_apart && !inquiry->verdict->has_dropped_name) {
        return bg_fail(err, BERGY_INVALID,
                       "nothing was deleted, as %s shows commits that the table's catalog does not "
                       "know: it was restored, or the table has another name too. To keep them, "
                       "scan %s for their rows, or drop the table without purging and register "
                       "that. To give them up, run %s on the table",
                       file->location, is_head ? "this file" : "the last file of that history",
                       bg_hint(BG_HINT_CLAIM).text);
    }
    return rc == BERGY_OK && (is_apart || is_head || is_one_ahead(inquiry->ours, other))
               ? spare(inquiry, file, other, is_apart || is_head, err)
               : rc;
}

static bergy_status look_at(struct inquiry *inquiry, const struct bg_known_file *file, bool is_head,
                            bergy_error *err)
{
    struct bg_buf bytes = { 0 };
    struct bg_metadata *other = NULL;
    bergy_status rc;

    inquiry->has_spared = false;
    BG_TRY(bg_stay_alive(inquiry->reach->runtime, 0, err));
    rc = bg_io_read_all(inquiry->reach->rules->io, file->location, BG_MAX_METADATA_BYTES, &bytes,
                        err);
    /* Writers delete their old and their failed metadata files at any time. */
    if (rc != BERGY_OK) {
        rc = rc == BERGY_NOT_FOUND ? BERGY_OK : rc;
        goto done;
    }
    rc = bg_metadata_parse(bg_buf_view(&bytes), file->location, &other, err);
    if (rc != BERGY_NO_MEMORY) {
        rc = rc == BERGY_OK ? judge(inquiry, file, is_head, other, err)
                            : judge_fragment(inquiry, file, bg_buf_view(&bytes), err);
    }
done:
    bg_metadata_release(other);
    bg_buf_dispose(&bytes);
    return rc;
}

static bool is_our_concern(const struct inquiry *inquiry, struct bg_str place)
{
    return (bg_is_metadata_name(place) || bg_is_dropped_file(place)) &&
           !bg_folder_is_nested(inquiry->folder, place);
}

/*
 * A head is spent if it is one of our past versions, or if it spares no file. Our current one never
 * is.
 */
static bergy_status look_at_head(struct inquiry *inquiry, const struct bg_head *head,
                                 bergy_error *err)
{
    const char *present = inquiry->ours->file_location;
    struct bg_str name = bg_str_c(bg_location_name(head->file));
    size_t index = bg_keyset_find(&inquiry->versions.places, name);
    struct bg_known_file file = { head->file, BERGY_ROLE_METADATA, 0, 0 };
    bool is_ours = false;
    bergy_status rc;

    if (present == NULL || !bg_is_metadata_name(name) ||
        bg_str_is(name, bg_location_name(present))) {
        return BERGY_OK;
    }
    /* The folder may have moved since, and a metadata path may lie outside what was listed. */
    file = index != BG_KEY_ABSENT ? *bg_file_set_at(&inquiry->versions, index) : file;
    BG_TRY(bg_past_versions_find(&inquiry->past, head->file, &is_ours, err));
    BG_TRY(is_ours ? BERGY_OK : look_at(inquiry, &file, true, err));
    if (is_ours || !inquiry->has_spared) {
        bg_buf_append(&inquiry->folder->spent_heads, head, sizeof *head);
    }
done:
    return rc;
}

struct suspect {
    int64_t number;
    size_t index; /* In the listing. */
};

static int highest_first(const void *left, const void *right)
{
    const struct suspect *a = left;
    const struct suspect *b = right;

    if (a->number != b->number) {
        return a->number > b->number ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

/*
 * A file needs no reading if a log accounts for it: one of our own past, or that of a later file
 * which has been spared with all that it names.
 */
static bergy_status look_unless_known(struct inquiry *inquiry, size_t index, bergy_error *err)
{
    const struct bg_folder *folder = inquiry->folder;
    const struct bg_known_file *file = bg_file_set_at(&folder->listed, index);
    int64_t number = bg_metadata_file_version(file->location);
    bool is_known =
        bg_keyset_has(&folder->foreign.places, bg_keyset_key(&folder->listed.places, index));
    bergy_status rc = BERGY_OK;

    /* Going back through the logs takes one file in a hundred, which pays where many are in doubt.
     */
    if (!is_known && bg_keyset_has(&inquiry->repeated, number_key(&number)) && number >= 0) {
        BG_TRY(bg_past_versions_find(&inquiry->past, file->location, &is_known, err));
    }
    BG_TRY(is_known ? BERGY_OK : look_at(inquiry, file, false, err));
done:
    return rc;
}

static bergy_status look_at_unlogged(struct inquiry *inquiry, bergy_error *err)
{
    const struct bg_file_set *listed = &inquiry->folder->listed;
    struct bg_buf suspects = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < listed->places.count; i++) {
        const struct bg_known_file *file = bg_file_set_at(listed, i);
        if (file->role == BERGY_ROLE_METADATA &&
            !bg_past_versions_logs(&inquiry->past, file->location) &&
            !is_plainly_old(inquiry, file->location)) {
            struct suspect suspect = { bg_metadata_file_version(file->location), i };
            bg_buf_append(&suspects, &suspect, sizeof suspect);
        }
    }
    BG_TRY(bg_buf_status(&suspects, err));
    size_t count = BG_BUF_COUNT(&suspects, struct suspect);
    if (count > 0) {
        qsort(suspects.data, count, sizeof(struct suspect), highest_first);
    }
    for (size_t i = 0; i < count; i++) {
        BG_TRY(look_unless_known(inquiry, BG_BUF_ITEMS(&suspects, struct suspect)[i].index, err));
    }
done:
    bg_buf_dispose(&suspects);
    return rc;
}

bergy_status bg_folder_read_versions(struct bg_folder *folder, const struct bg_reach *reach,
                                     const struct bg_metadata *table,
                                     const struct bg_verdict *verdict, bergy_error *err)
{
    struct inquiry inquiry = {
        .folder = folder, .reach = reach, .ours = table, .verdict = verdict
    };
    const struct bg_file_set *listed = &folder->listed;
    bergy_status rc;

    BG_TRY(bg_past_versions_begin(&inquiry.past, reach->rules->io, &inquiry.versions, table, err));
    for (size_t i = 0; i < listed->places.count; i++) {
        if (is_our_concern(&inquiry, bg_keyset_key(&listed->places, i))) {
            bg_file_set_at(listed, i)->role = BERGY_ROLE_METADATA;
            BG_TRY(note_version(&inquiry, bg_file_set_at(listed, i), err));
        }
    }
    /* The heads come first, so that a refusal names the last of the forgotten commits. */
    for (size_t i = 0; i < BG_BUF_COUNT(&folder->heads.items, struct bg_head); i++) {
        BG_TRY(look_at_head(&inquiry, BG_BUF_ITEMS(&folder->heads.items, struct bg_head) + i, err));
    }
    BG_TRY(look_at_unlogged(&inquiry, err));
done:
    bg_past_versions_dispose(&inquiry.past);
    bg_file_set_dispose(&inquiry.versions);
    bg_keyset_dispose(&inquiry.numbers);
    bg_keyset_dispose(&inquiry.repeated);
    return rc;
}

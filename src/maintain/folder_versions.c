/*
 * Reading the metadata files in a table's folder that the table does not account for.
 *
 * A folder comes to hold more than its table when another writer reuses the name of one that was
 * renamed or dropped, or registers it twice, or when a catalog is restored from a backup.
 */
#include "base/options.h"
#include "catalog/copies.h"
#include "catalog/owner/names.h"
#include "io/io.h"
#include "io/location.h"
#include "maintain/folder.h"
#include "metadata/locate.h"

struct inquiry {
    struct bg_folder *folder;
    const struct bg_reach *reach;
    const struct bg_metadata *ours;
    const struct bg_verdict *verdict;
    struct bg_keyset logged;               /* The names of its present and logged metadata files. */
    int64_t oldest_logged;                 /* The lowest of their numbers. */
    struct bg_keyset sequence_numbers;     /* Of its snapshots. */
    struct bg_keyset predecessors, parted; /* See note_predecessor. */
    struct bg_keyset numbers, repeated;    /* Of the listed metadata files. */
};

static bool is_logged(const struct inquiry *inquiry, const char *location)
{
    return bg_keyset_has(&inquiry->logged, bg_str_c(bg_location_name(location)));
}

static bergy_status index_log(struct inquiry *inquiry, bergy_error *err)
{
    const struct bg_metadata *ours = inquiry->ours;
    bergy_status rc = BERGY_OK;

    inquiry->oldest_logged = INT64_MAX;
    for (size_t i = 0; i <= ours->metadata_log_count && rc == BERGY_OK; i++) {
        const char *file =
            i < ours->metadata_log_count ? ours->metadata_log[i].location : ours->file_location;
        if (file != NULL) {
            inquiry->oldest_logged = BG_MIN(inquiry->oldest_logged, bg_metadata_file_version(file));
            rc = bg_keyset_add(&inquiry->logged, bg_str_c(bg_location_name(file)), NULL, err);
        }
    }
    return rc;
}

static struct bg_str number_key(const int64_t *number)
{
    return bg_str_of(number, sizeof *number);
}

static bergy_status note_number(struct inquiry *inquiry, const char *location, bergy_error *err)
{
    int64_t number = bg_metadata_file_version(location);
    bool is_repeated = bg_keyset_has(&inquiry->numbers, number_key(&number));
    return bg_keyset_add(is_repeated ? &inquiry->repeated : &inquiry->numbers, number_key(&number),
                         NULL, err);
}

/*
 * Files that have left the log are many and large. One that is alone with its number and has a
 * successor outside the log tells nothing that the last of its run does not.
 */
static bool is_plainly_old(const struct inquiry *inquiry, const char *location)
{
    int64_t number = bg_metadata_file_version(location);
    int64_t next = number + 1;
    return number >= 0 && next < inquiry->oldest_logged &&
           !bg_keyset_has(&inquiry->repeated, number_key(&number)) &&
           bg_keyset_has(&inquiry->numbers, number_key(&next));
}

static bool mentions(struct bg_str bytes, const char *text)
{
    return text != NULL && bytes.len > 0 &&
           memmem(bytes.data, bytes.len, text, strlen(text)) != NULL;
}

/* A writer that died leaves part of a file, which is ours unless it names another table or view. */
static bergy_status judge_fragment(const struct inquiry *inquiry, const struct bg_known_file *file,
                                   struct bg_str bytes, bergy_error *err)
{
    if (mentions(bytes, inquiry->ours->uuid) || !mentions(bytes, "-uuid\"") ||
        file->modified_ms < inquiry->verdict->claimed_ms) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_INVALID,
                   "the folder also holds another table's metadata, %s, which cannot be read, so "
                   "nothing was deleted; if that table is gone, run 'bergy claim' on this one",
                   file->location);
}

static const struct bg_metadata_log_entry *predecessor(const struct bg_metadata *metadata)
{
    size_t count = metadata->metadata_log_count;
    return count > 0 ? &metadata->metadata_log[count - 1] : NULL;
}

/* A commit that is in flight or crashed looks like one that a restored catalog has forgotten. */
static bool is_one_ahead(const struct bg_metadata *ours, const struct bg_metadata *other)
{
    const struct bg_metadata_log_entry *parent = predecessor(other);
    return parent != NULL && ours->file_location != NULL &&
           strcmp(bg_location_name(parent->location), bg_location_name(ours->file_location)) == 0;
}

/* A table that leaves a Hadoop catalog may count from 0 again, so its v-files tell nothing. */
static bool log_covers_number(const struct inquiry *inquiry, const char *location)
{
    int64_t number = bg_metadata_file_version(location);
    return bg_location_name(location)[0] != 'v' && inquiry->oldest_logged >= 0 &&
           number >= inquiry->oldest_logged &&
           bg_keyset_has(&inquiry->repeated, number_key(&number));
}

/*
 * A commit that lost its race leaves a file whose predecessor is in our log. One whose predecessor
 * is not, though the log covers that time or number, was made on top of a commit we never had.
 */
static bool is_other_history(const struct inquiry *inquiry, const struct bg_metadata *other)
{
    const struct bg_metadata *ours = inquiry->ours;
    const struct bg_metadata_log_entry *parent = predecessor(other);
    int64_t known_since =
        ours->metadata_log_count > 0 ? ours->metadata_log[0].timestamp_ms : ours->last_updated_ms;

    return parent != NULL && ours->file_location != NULL && !is_logged(inquiry, parent->location) &&
           (parent->timestamp_ms > known_since || log_covers_number(inquiry, parent->location) ||
            (parent->timestamp_ms == known_since &&
             bg_metadata_file_version(parent->location) > inquiry->oldest_logged));
}

static bool was_never_ours(const struct inquiry *inquiry, const struct bg_snapshot *snapshot)
{
    return snapshot->sequence_number > 0 &&
           bg_metadata_snapshot(inquiry->ours, snapshot->id) == NULL &&
           (snapshot->sequence_number > inquiry->ours->last_sequence_number ||
            bg_keyset_has(&inquiry->sequence_numbers, number_key(&snapshot->sequence_number)));
}

/* Pruning takes the oldest first, so the winner of a race does not go before its predecessor. */
static bool could_have_lost_race(const struct inquiry *inquiry, const struct bg_metadata *other)
{
    int64_t number = bg_metadata_file_version(other->file_location);
    int64_t previous = number - 1;
    return !bg_keyset_has(&inquiry->numbers, number_key(&previous)) ||
           bg_keyset_has(&inquiry->repeated, number_key(&number));
}

/*
 * Where our own old files are pruned, the sequence numbers tell: it has a snapshot whose number we
 * gave to another or have not reached, and a lost race does not explain that. Expiry waits for this
 * look, so it cannot lose that evidence.
 */
static bool has_forked(const struct inquiry *inquiry, const struct bg_metadata *other)
{
    const struct bg_metadata_log_entry *parent = predecessor(other);
    bool found = false;

    for (size_t i = 0;
         parent != NULL && !is_logged(inquiry, parent->location) && i < other->snapshot_count;
         i++) {
        const struct bg_snapshot *snapshot = &other->snapshots[i];
        found |=
            was_never_ours(inquiry, snapshot) && (snapshot->timestamp_ms <= parent->timestamp_ms ||
                                                  !could_have_lost_race(inquiry, other));
    }
    return found;
}

/*
 * Commits that race have one predecessor. Two files of one number that have different ones are of
 * two histories, however old: `predecessors` has each number, and each with each such name.
 */
static bergy_status note_predecessor(struct inquiry *inquiry, const struct bg_metadata *other,
                                     bergy_error *err)
{
    const struct bg_metadata_log_entry *parent = predecessor(other);
    int64_t number = bg_metadata_file_version(other->file_location);
    struct bg_buf pair = { 0 };
    bergy_status rc;

    if (parent == NULL || number <= 0) {
        return BERGY_OK;
    }
    bg_buf_append_str(&pair, number_key(&number));
    bg_buf_append_text(&pair, bg_location_name(parent->location));
    BG_TRY(bg_buf_status(&pair, err));
    if (bg_keyset_has(&inquiry->predecessors, number_key(&number)) &&
        !bg_keyset_has(&inquiry->predecessors, bg_buf_view(&pair))) {
        BG_TRY(bg_keyset_add(&inquiry->parted, number_key(&number), NULL, err));
    }
    BG_TRY(bg_keyset_add(&inquiry->predecessors, number_key(&number), NULL, err));
    BG_TRY(bg_keyset_add(&inquiry->predecessors, bg_buf_view(&pair), NULL, err));
done:
    bg_buf_dispose(&pair);
    return rc;
}

static bool has_parted(const struct inquiry *inquiry, const char *location)
{
    int64_t number = bg_metadata_file_version(location);
    return number < inquiry->oldest_logged && bg_keyset_has(&inquiry->parted, number_key(&number));
}

struct histories {
    const struct bg_metadata *ours, *other;
};

/* A commit that relocates a table gives its old snapshots new manifests. */
static bool is_not_ours(const void *context, int64_t snapshot_id)
{
    const struct histories *both = context;
    const struct bg_snapshot *ours = bg_metadata_snapshot(both->ours, snapshot_id);
    const struct bg_snapshot *other = bg_metadata_snapshot(both->other, snapshot_id);

    return ours == NULL || (other != NULL && other->manifest_list != NULL &&
                            (ours->manifest_list == NULL ||
                             strcmp(ours->manifest_list, other->manifest_list) != 0));
}

/* The names in a dropped Hadoop table's log have gone to the next table in its folder. */
static bergy_status spare(struct inquiry *inquiry, struct bg_str place,
                          const struct bg_known_file *file, struct bg_metadata *other,
                          bool with_log, bergy_error *err)
{
    struct bg_reach reach = *inquiry->reach;
    struct bg_place_rules rules = *reach.rules;
    struct bg_table_state state = { other, bergy_io_retain(rules.io) };
    struct histories both = { inquiry->ours, other };
    bergy_status rc;

    /* It may name its files as they were before the folder was copied or moved. */
    BG_TRY(bg_state_follow_move(&state, NULL, err));
    rules.io = state.io;
    reach.rules = &rules;
    reach.forgives = true;
    reach.counts = with_log ? NULL : is_not_ours;
    reach.context = &both;
    BG_TRY(bg_reach_files(&reach, other, &inquiry->folder->foreign, err));
    BG_TRY(bg_file_set_add(&inquiry->folder->foreign, place, *file, err));
    inquiry->folder->foreign_metadata = file->location;
done:
    bergy_io_release(state.io);
    return rc;
}

static bergy_status judge(struct inquiry *inquiry, struct bg_str place,
                          const struct bg_known_file *file, struct bg_metadata *other,
                          bergy_error *err)
{
    const char *uuid = inquiry->ours->uuid;
    bool is_same_table =
        other->uuid == NULL || (uuid != NULL && bg_str_is_fold(bg_str_c(uuid), other->uuid));

    if (other->last_updated_ms <= inquiry->verdict->claimed_ms) {
        return BERGY_OK;
    }
    if (!is_same_table || is_one_ahead(inquiry->ours, other)) {
        return spare(inquiry, place, file, other, !is_same_table && !bg_is_dropped_file(place),
                     err);
    }
    bergy_status rc = note_predecessor(inquiry, other, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    const struct bg_metadata_log_entry *parent = predecessor(other);
    bool is_apart = is_other_history(inquiry, other) || has_parted(inquiry, file->location) ||
                    has_forked(inquiry, other);
    bool is_beside = parent != NULL && is_logged(inquiry, parent->location) &&
                     file->modified_ms <= inquiry->verdict->dropped_ms;

    /* A name that was dropped commits no more, and like any dropped table it keeps its files. */
    if (inquiry->verdict->dropped_ms > 0 && (is_apart || is_beside)) {
        return spare(inquiry, place, file, other, true, err);
    }
    return is_apart
               ? bg_fail(err, BERGY_INVALID,
                         "nothing was deleted, as %s shows commits that the table's catalog does "
                         "not know: it was restored, or the table has another name too. To keep "
                         "them, drop the table without purging and register the newest such file; "
                         "to give them up, run 'bergy claim' on it",
                         file->location)
               : BERGY_OK;
}

static bergy_status look_at(struct inquiry *inquiry, struct bg_str place,
                            const struct bg_known_file *file, bergy_error *err)
{
    struct bg_buf bytes = { 0 };
    struct bg_metadata *other = NULL;
    bergy_status rc;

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
        rc = rc == BERGY_OK ? judge(inquiry, place, file, other, err)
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

bergy_status bg_folder_read_versions(struct bg_folder *folder, const struct bg_reach *reach,
                                     const struct bg_metadata *table,
                                     const struct bg_verdict *verdict, bergy_error *err)
{
    struct inquiry inquiry = {
        .folder = folder, .reach = reach, .ours = table, .verdict = verdict
    };
    const struct bg_file_set *listed = &folder->listed;
    bergy_status rc;

    BG_TRY(index_log(&inquiry, err));
    for (size_t i = 0; i < table->snapshot_count; i++) {
        BG_TRY(bg_keyset_add(&inquiry.sequence_numbers,
                             number_key(&table->snapshots[i].sequence_number), NULL, err));
    }
    for (size_t i = 0; i < listed->places.count; i++) {
        if (is_our_concern(&inquiry, bg_keyset_key(&listed->places, i))) {
            BG_TRY(note_number(&inquiry, bg_file_set_at(listed, i)->location, err));
        }
    }
    for (size_t i = 0; i < listed->places.count; i++) {
        struct bg_str place = bg_keyset_key(&listed->places, i);
        struct bg_known_file *file = bg_file_set_at(listed, i);
        if (is_our_concern(&inquiry, place)) {
            bool is_known =
                is_logged(&inquiry, file->location) || is_plainly_old(&inquiry, file->location);
            file->role = BERGY_ROLE_METADATA;
            BG_TRY(is_known ? BERGY_OK : look_at(&inquiry, place, file, err));
        }
    }
    /* The first file of such a number was judged before the second was known. */
    for (size_t i = 0; i < listed->places.count && inquiry.parted.count > 0; i++) {
        struct bg_str place = bg_keyset_key(&listed->places, i);
        const struct bg_known_file *file = bg_file_set_at(listed, i);
        if (is_our_concern(&inquiry, place) && has_parted(&inquiry, file->location)) {
            BG_TRY(look_at(&inquiry, place, file, err));
        }
    }
done:
    bg_keyset_dispose(&inquiry.logged);
    bg_keyset_dispose(&inquiry.sequence_numbers);
    bg_keyset_dispose(&inquiry.predecessors);
    bg_keyset_dispose(&inquiry.parted);
    bg_keyset_dispose(&inquiry.numbers);
    bg_keyset_dispose(&inquiry.repeated);
    return rc;
}

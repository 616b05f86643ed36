/*
 * Judging whether a file may be deleted. A link counts as its target, so every comparison is of
 * real places.
 */
#include "maintain/cleanup/proof.h"

#include <inttypes.h>

#include "base/hint.h"
#include "base/options.h"
#include "base/pool.h"
#include "catalog/owner/names.h"
#include "io/io.h"

#define REQUESTS_IN_FLIGHT 16

struct presence_check {
    const struct bg_reach *reach;
    const struct bg_file_set *kept, *listed;
};

static bergy_status find_size(const struct presence_check *check, size_t index, uint64_t *out,
                              bergy_error *err)
{
    size_t listed =
        bg_keyset_find(&check->listed->places, bg_keyset_key(&check->kept->places, index));
    /* A file that seems too small may have been listed while it was still being written. */
    if (listed != BG_KEY_ABSENT && bg_file_set_at(check->listed, listed)->size_bytes >=
                                       bg_file_set_at(check->kept, index)->size_bytes) {
        *out = bg_file_set_at(check->listed, listed)->size_bytes;
        return BERGY_OK;
    }
    bergy_status rc =
        bg_io_size(check->reach->rules->io, bg_file_set_at(check->kept, index)->location, out, err);
    /* An imported file may lie where we cannot look. It counts as present. */
    return rc == BERGY_UNSUPPORTED || rc == BERGY_DENIED ? BERGY_OK : rc;
}

/*
 * Stops the cleanup of a damaged table. What looks like an orphan may be the lost file under
 * another name, and an old snapshot may be the only way to mend the table. Only a file that is
 * smaller than recorded is damaged, since some writers record too small a size.
 */
static bergy_status check_present(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct presence_check *check = context;
    const struct bg_known_file *file = bg_file_set_at(check->kept, index);
    uint64_t size_bytes = file->size_bytes;
    bergy_status rc;

    if (file->role != BERGY_ROLE_DATA && file->role != BERGY_ROLE_DELETES) {
        return BERGY_OK;
    }
    BG_TRY(index % 256 == 0 ? bg_stay_alive(check->reach->runtime, worker, err) : BERGY_OK);
    BG_TRY(find_size(check, index, &size_bytes, err));
    if (size_bytes < file->size_bytes) {
        rc = bg_fail(err, BERGY_CORRUPT, "%s has %" PRIu64 " bytes, and should have %" PRIu64,
                     file->location, size_bytes, file->size_bytes);
    }
done:
    if (rc == BERGY_NOT_FOUND || rc == BERGY_CORRUPT) {
        bg_error_prefix(err, "the table is damaged, so no file was deleted (see %s)",
                        bg_hint(BG_HINT_VERIFY).text);
    }
    return rc;
}

static bergy_status follow(struct bg_str place, struct bg_buf *out, bergy_error *err)
{
    out->len = 0;
    bg_buf_append_str(out, place);
    return bg_place_follow_links(out, err);
}

/*
 * Whether the place has another scheme or host than the table. A listed file may still be the same
 * one, under another spelling.
 */
static bool is_in_other_store(const struct bg_proof *proof, struct bg_str place)
{
    struct bg_str home = bg_buf_view(&proof->location);
    return !bg_str_starts_with(place, bg_str_of(home.data, home.len - bg_place_path(home).len));
}

bergy_status bg_proof_protect_more(struct bg_proof *proof, const struct bg_file_set *kept,
                                   bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < kept->places.count; i++) {
        struct bg_str place = bg_keyset_key(&kept->places, i);
        BG_TRY(follow(place, &proof->target, err));
        BG_TRY(bg_keyset_add(&proof->needed, bg_buf_view(&proof->target), NULL, err));
        if (is_in_other_store(proof, place)) {
            BG_TRY(bg_keyset_add(&proof->unseen_names, bg_place_name(place), NULL, err));
        }
    }
done:
    return rc;
}

static bool is_users_file(const struct bg_proof *proof, struct bg_str place)
{
    size_t len = proof->location.len;
    return bg_place_is_within(place, bg_buf_view(&proof->location)) && !bg_is_hidden(place, len) &&
           !bg_is_writers_name(place) && !bg_folder_is_nested(&proof->folder, place) &&
           !(bg_is_in_usual_folder(place, len) && bg_is_table_format(place));
}

/*
 * Whether the folder holds users' own files. If the record does not say how it began, its present
 * contents decide.
 */
static bool is_crowded(const struct bg_proof *proof, const struct bg_file_set *kept,
                       const struct bg_file_set *freed)
{
    const struct bg_keyset *listed = &proof->folder.listed.places;
    bool found = proof->verdict.start == BG_START_OCCUPIED;

    for (size_t i = 0; proof->verdict.start == BG_START_UNKNOWN && i < listed->count; i++) {
        struct bg_str place = bg_keyset_key(listed, i);
        found |= bg_file_set_at(&proof->folder.listed, i)->size_bytes > 0 &&
                 !bg_keyset_has(&kept->places, place) && !bg_keyset_has(&freed->places, place) &&
                 is_users_file(proof, place);
    }
    return found;
}

static bool is_spread(const struct bg_proof *proof, const struct bg_file_set *files)
{
    bool found = false;
    for (size_t i = 0;
         i < files->places.count && !found && proof->verdict.start == BG_START_UNKNOWN; i++) {
        struct bg_str place = bg_keyset_key(&files->places, i);
        found = bg_file_set_at(files, i)->role == BERGY_ROLE_DATA &&
                bg_place_is_within(place, bg_buf_view(&proof->location)) &&
                !bg_is_in_usual_folder(place, proof->location.len);
    }
    return found;
}

bergy_status bg_proof_protect(struct bg_proof *proof, const struct bg_reach *reach,
                              const struct bg_metadata *table, const struct bg_file_set *kept,
                              const struct bg_file_set *freed, bergy_error *err)
{
    struct presence_check check = { reach, kept, &proof->folder.listed };
    size_t threads = reach->runtime->threads;
    bergy_status rc;

    proof->lenders.io = bergy_io_retain(reach->rules->io);
    proof->lenders.must_know = true;
    BG_TRY(bg_place_of(reach->rules, table->location, &proof->location, err));
    BG_TRY(bg_parallel_for(kept->places.count,
                           bg_io_is_remote(reach->rules->io, table->location)
                               ? BG_MAX(threads, REQUESTS_IN_FLIGHT)
                               : threads,
                           check_present, &check, err));
    BG_TRY(bg_proof_protect_more(proof, kept, err));
    BG_TRY(bg_proof_protect_more(proof, &proof->folder.foreign, err));
    proof->is_crowded = is_crowded(proof, kept, freed);
    proof->is_spread = !proof->is_crowded && is_spread(proof, kept);
done:
    return rc;
}

/*
 * Sets `entry` to the real place of the folder's entry. For a link that is the link and not its
 * target, as only the link would be deleted.
 */
static bergy_status find_entry(struct bg_proof *proof, struct bg_str place, bergy_error *err)
{
    struct bg_str name = bg_place_name(place);
    bergy_status rc;

    if (bg_str_equal(place, bg_buf_view(&proof->target))) {
        proof->entry.len = 0;
        bg_buf_append_str(&proof->entry, place);
    } else {
        BG_TRY(follow(bg_place_parent(place), &proof->entry, err));
        bg_buf_append_byte(&proof->entry, '/');
        bg_buf_append_str(&proof->entry, name);
    }
    BG_TRY(bg_buf_status(&proof->entry, err));
done:
    return rc;
}

/*
 * Whether the file lies where writers put the table's: in `data`, `metadata` or a data path. If the
 * table's files are spread over its location, anywhere there counts.
 */
static bool lies_among_ours(const struct bg_proof *proof, struct bg_str place)
{
    bool found = proof->is_spread || bg_is_in_usual_folder(place, proof->location.len);
    for (size_t i = 0; i < proof->verdict.inner_folders.count; i++) {
        found |= bg_place_is_within(bg_buf_view(&proof->entry),
                                    bg_keyset_key(&proof->verdict.inner_folders, i));
    }
    return found;
}

/*
 * A file that was in the folder before the table is not the table's, unless the table has claimed
 * the folder.
 */
static bool was_there_before(const struct bg_proof *proof, const struct bg_known_file *file)
{
    return proof->verdict.start == BG_START_OCCUPIED && proof->verdict.claimed_ms == 0 &&
           file->modified_ms <= proof->verdict.recorded_ms;
}

/* A Parquet file that never got its footer, as when its writer died, can be read by nobody. */
static bergy_status is_unfinished(const struct bg_proof *proof, const char *location, bool *out,
                                  bergy_error *err)
{
    struct bg_input *input = NULL;
    bergy_status rc = bg_input_open(proof->lenders.io, location, &input, NULL);
    char end[4] = "";

    if (rc == BERGY_OK && bg_input_size(input) >= sizeof end) {
        rc = bg_input_read(input, bg_input_size(input) - sizeof end, end, sizeof end, NULL);
    }
    /* An encrypted one ends in PARE. */
    *out = rc == BERGY_OK && memcmp(end, "PAR", 3) != 0;
    bg_input_close(input);
    return rc == BERGY_NO_MEMORY ? bg_no_memory(err) : BERGY_OK;
}

/*
 * Whether an orphan was made for the table. It could be anyone's file, so its name must show that a
 * writer made it, unless it is empty or unreadable.
 */
static bergy_status is_own_orphan(const struct bg_proof *proof, struct bg_str place,
                                  const struct bg_known_file *file, enum bg_consent consent,
                                  bool *out, bergy_error *err)
{
    bool is_in_right_folder = consent != BG_NO_CONSENT || lies_among_ours(proof, place);

    if (proof->is_crowded) {
        *out = is_in_right_folder && bg_is_writers_name(place) && !was_there_before(proof, file);
        return BERGY_OK;
    }
    *out = (file->size_bytes == 0 && bg_is_table_format(place)) ||
           (is_in_right_folder && (bg_is_writers_name(place) || bg_is_among_metadata(place) ||
                                   bg_str_ends_with(place, bg_str_c(".tmp"))));
    return !*out && is_in_right_folder && bg_is_parquet_name(bg_str_c(file->location))
               ? is_unfinished(proof, file->location, out, err)
               : BERGY_OK;
}

/*
 * Whether a file that the table has had was written for it, and not imported. Only data files can
 * be imported.
 */
static bool was_made_for_table(const struct bg_proof *proof, struct bg_str place,
                               const struct bg_known_file *file)
{
    if (file->role != BERGY_ROLE_DATA || !proof->is_crowded ||
        !bg_place_is_within(place, bg_buf_view(&proof->location))) {
        return true;
    }
    return bg_is_writers_name(place) && lies_among_ours(proof, place);
}

static bergy_status find_lender(struct bg_proof *proof, const char **out, bergy_error *err)
{
    struct bg_str folder = bg_place_parent(bg_buf_view(&proof->entry));
    const char *text = bg_arena_copy(&proof->lenders.arena, folder.data, folder.len);
    return text != NULL ? bg_folder_find_table(&proof->lenders, text, true, out, err)
                        : bg_no_memory(err);
}

/*
 * The second test is for --equal-authorities and the like, which spell a place differently from the
 * verdict.
 */
static bool lies_in_own_folders(const struct bg_proof *proof, struct bg_str place)
{
    return bg_verdict_covers(&proof->verdict, bg_buf_view(&proof->entry)) ||
           (bg_place_is_within(place, bg_buf_view(&proof->location)) && proof->entry.data != NULL &&
            bg_str_equal(place, bg_buf_view(&proof->entry)));
}

bergy_status bg_proof_is_needed(struct bg_proof *proof, struct bg_str place, bool *out,
                                bergy_error *err)
{
    bergy_status rc = follow(place, &proof->target, err);
    struct bg_str target = bg_buf_view(&proof->target);

    *out = rc != BERGY_OK || bg_keyset_has(&proof->needed, target) ||
           bg_keyset_has(&proof->verdict.lent, target);
    return rc;
}

bergy_status bg_proof_judge(struct bg_proof *proof, struct bg_str place,
                            const struct bg_known_file *file, enum bg_consent consent,
                            enum bg_finding *out, bergy_error *err)
{
    const char *lender = NULL;
    bool is_needed = true;
    bergy_status rc = bg_proof_is_needed(proof, place, &is_needed, err);

    *out = is_needed ? BG_IN_USE : BG_NOT_PROVEN;
    if (is_needed || bg_folder_is_nested(&proof->folder, place) ||
        (!proof->trusts_prefixes && bg_keyset_has(&proof->unseen_names, bg_place_name(place)))) {
        return rc;
    }
    BG_TRY(find_entry(proof, place, err));
    if (lies_in_own_folders(proof, place)) {
        bool may_go = false;
        if (file->role == BERGY_ROLE_ORPHAN) {
            BG_TRY(is_own_orphan(proof, place, file, consent, &may_go, err));
        } else {
            may_go = consent == BG_ANYWHERE || was_made_for_table(proof, place, file);
        }
        *out = may_go ? BG_MAY_GO : BG_NOT_PROVEN;
    } else if (consent == BG_ANYWHERE) {
        BG_TRY(find_lender(proof, &lender, err));
        *out = lender == NULL ? BG_MAY_GO : BG_NOT_PROVEN;
    }
done:
    return rc;
}

void bg_proof_end_loans(struct bg_proof *proof, const struct bg_metadata *table,
                        const struct bg_file_set *freed)
{
    struct bg_keyset told = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < freed->places.count; i++) {
        struct bg_str place = bg_keyset_key(&freed->places, i);
        const char *lender = NULL;
        size_t count = told.count;
        if (bg_file_set_at(freed, i)->role != BERGY_ROLE_DATA) {
            continue;
        }
        BG_TRY(follow(place, &proof->entry, NULL));
        if (!bg_verdict_covers(&proof->verdict, bg_buf_view(&proof->entry)) ||
            bg_folder_is_nested(&proof->folder, place)) {
            BG_TRY(find_lender(proof, &lender, NULL));
        }
        BG_TRY(lender != NULL ? bg_keyset_add(&told, bg_str_c(lender), NULL, NULL) : BERGY_OK);
        if (told.count > count) {
            bg_loans_end(proof->lenders.io, lender, table->location, &proof->needed);
        }
    }
done:
    bg_keyset_dispose(&told);
}

void bg_proof_dispose(struct bg_proof *proof)
{
    bg_verdict_dispose(&proof->verdict);
    bg_folder_dispose(&proof->folder);
    bg_buf_dispose(&proof->location);
    bg_keyset_dispose(&proof->needed);
    bg_keyset_dispose(&proof->unseen_names);
    bergy_io_release(proof->lenders.io);
    bg_folder_search_dispose(&proof->lenders);
    bg_buf_dispose(&proof->entry);
    bg_buf_dispose(&proof->target);
    *proof = (struct bg_proof){ 0 };
}

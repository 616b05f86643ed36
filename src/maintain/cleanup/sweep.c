/* Setting a cleanup up, and deleting what it has chosen. */
#include "maintain/cleanup/sweep.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/options.h"
#include "base/pool.h"
#include "io/access.h"
#include "io/io.h"
#include "io/location.h"
#include "maintain/common.h"

/*
 * The files that are deleted between two calls of the callback: a few bulk deletes on an object
 * store.
 */
#define BATCH_FILES 8000

bergy_status bg_sweep_refresh(struct bg_sweep *sweep, bergy_error *err)
{
    bergy_table *latest = NULL;
    bergy_status rc;

    BG_TRY(bergy_table_refresh(sweep->table, &latest, err));
    bergy_table_release(sweep->table);
    sweep->table = latest;
    sweep->rules.io = latest->state.io;
    BG_TRY(bg_table_check_writable(latest, err));
done:
    return rc;
}

bergy_status bg_sweep_begin(struct bg_sweep *sweep, const bergy_table *table,
                            const bergy_cleanup_options *options,
                            const bergy_orphan_options *orphans, bergy_error *err)
{
    bergy_status rc;

    *sweep = (struct bg_sweep){ .table = bergy_table_retain(table),
                                .report = BERGY_INIT(bergy_cleanup_report) };
    if (orphans != NULL) {
        sweep->rules.equal_schemes = orphans->equal_schemes;
        sweep->rules.equal_authorities = orphans->equal_authorities;
    }
    BG_TRY(bg_options_copy(options, &sweep->options, sizeof sweep->options, err));
    BG_TRY(bg_runtime_resolve(sweep->options.runtime, &sweep->runtime, err));
    BG_TRY(bg_table_check_writable(table, err));
    BG_TRY(bg_sweep_refresh(sweep, err));
done:
    return rc;
}

bergy_status bg_sweep_end(struct bg_sweep *sweep, bergy_status status)
{
    if (sweep->options.report != NULL) {
        bg_report_copy(&sweep->report, sweep->options.report);
    }
    bg_intent_withdraw(&sweep->intent);
    bergy_table_release(sweep->table);
    bg_proof_dispose(&sweep->proof);
    bg_buf_dispose(&sweep->to_delete);
    return status;
}

static bergy_status ask_verdict(struct bg_sweep *sweep, bergy_error *err)
{
    const bergy_table *table = sweep->table;
    return bg_verdict_for_deletion(table->catalog, table->name, &table->state,
                                   &sweep->proof.verdict, err);
}

bergy_status bg_sweep_examine(struct bg_sweep *sweep, const char *folder, bergy_error *err)
{
    struct bg_proof *proof = &sweep->proof;
    struct bg_reach reach = bg_sweep_reach(sweep);
    bergy_status rc;

    bg_proof_dispose(proof);
    BG_TRY(ask_verdict(sweep, err));
    BG_TRY(folder != NULL ? bg_folder_list(&proof->folder, &reach, folder, err) : BERGY_OK);
    const char *location = sweep->table->state.metadata->location;
    rc = folder != location ? bg_folder_list(&proof->folder, &reach, location, err) : BERGY_OK;
    /*
     * A store that cannot list has no orphans to find, and is asked for each file that is needed.
     */
    BG_TRY(rc == BERGY_UNSUPPORTED && folder == NULL ? BERGY_OK : rc);
    BG_TRY(bg_heads_read(&sweep->table->state, &proof->folder.heads, err));
    BG_TRY(bg_sweep_refresh(sweep, err));
    BG_TRY(ask_verdict(sweep, err));
    BG_TRY(bg_folder_find_nested(&proof->folder, &reach, sweep->table->state.metadata, err));
    BG_TRY(bg_folder_read_versions(&proof->folder, &reach, sweep->table->state.metadata,
                                   &proof->verdict, err));
done:
    return rc;
}

bergy_status bg_sweep_offer(struct bg_sweep *sweep, struct bg_str place,
                            const struct bg_known_file *file, enum bg_consent consent,
                            enum bg_finding *out, bergy_error *err)
{
    enum bg_finding finding = BG_NOT_PROVEN;
    bergy_status rc =
        bg_proof_judge(&sweep->proof, place, file,
                       sweep->options.outside_locations ? BG_ANYWHERE : consent, &finding, err);

    if (rc == BERGY_OK && finding == BG_MAY_GO) {
        const struct bg_file_set *listed = &sweep->proof.folder.listed;
        size_t index = bg_keyset_find(&listed->places, place);
        struct bg_known_file to_delete = *file;
        /*
         * Metadata records no size for a manifest list or a metadata file, so the listing's is
         * used.
         */
        if (to_delete.size_bytes == 0 && index != BG_KEY_ABSENT &&
            bg_str_ends_with(bg_str_c(file->location), bg_place_name(place))) {
            to_delete.size_bytes = bg_file_set_at(listed, index)->size_bytes;
        }
        bg_buf_append(&sweep->to_delete, &to_delete, sizeof to_delete);
    } else {
        sweep->report.files_spared++;
    }
    if (out != NULL) {
        *out = finding;
    }
    return rc;
}

/*
 * Declares the files that a commit could be adding. Those are data files, which can be added again,
 * and orphans, which may belong to a commit that is under way.
 */
static bergy_status declare(struct bg_sweep *sweep, bergy_error *err)
{
    const struct bg_known_file *files = BG_BUF_ITEMS(&sweep->to_delete, struct bg_known_file);
    const struct bg_keyset *others = &sweep->proof.verdict.other_folders;
    bergy_io *io = bg_io_without_move(sweep->rules.io);
    struct bg_keyset names = { 0 };
    struct bg_buf folder = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_BUF_COUNT(&sweep->to_delete, struct bg_known_file); i++) {
        if (files[i].role == BERGY_ROLE_DATA || files[i].role == BERGY_ROLE_ORPHAN) {
            BG_TRY(bg_keyset_add(&names, bg_str_c(bg_location_name(files[i].location)), NULL, err));
        }
    }
    for (size_t i = 0; i <= others->count; i++) {
        folder.len = 0;
        bg_buf_append_str(&folder, i < others->count
                                       ? bg_keyset_key(others, i)
                                       : bg_str_c(sweep->table->state.metadata->location));
        const char *text = bg_buf_text(&folder);
        BG_TRY(bg_buf_status(&folder, err));
        BG_TRY(bg_intent_declare(&sweep->intent, io, text, BG_INTENT_DELETE, &names, err));
    }
done:
    bg_keyset_dispose(&names);
    bg_buf_dispose(&folder);
    return rc;
}

static bergy_status spare_newly_needed(struct bg_sweep *sweep, const struct bg_keyset *being_added,
                                       bergy_error *err)
{
    struct bg_known_file *files = BG_BUF_ITEMS(&sweep->to_delete, struct bg_known_file);
    struct bg_buf place = { 0 };
    size_t count = 0;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_BUF_COUNT(&sweep->to_delete, struct bg_known_file); i++) {
        bool is_needed = false;
        BG_TRY(bg_place_of(&sweep->rules, files[i].location, &place, err));
        BG_TRY(bg_proof_is_needed(&sweep->proof, bg_buf_view(&place), &is_needed, err));
        if (is_needed || bg_keyset_has(being_added, bg_place_name(bg_buf_view(&place)))) {
            sweep->report.files_spared++;
        } else {
            files[count++] = files[i];
        }
    }
    sweep->to_delete.len = count * sizeof *files;
done:
    bg_buf_dispose(&place);
    return rc;
}

/*
 * Protects what has been committed since `kept` was traced. Another expiry may delete a manifest of
 * the version that we have just loaded.
 */
static bergy_status protect_latest(struct bg_sweep *sweep, const struct bg_file_set *kept,
                                   bergy_error *err)
{
    struct bg_reach reach = bg_sweep_reach(sweep);
    struct bg_file_set more = { 0 };
    bergy_status rc = BERGY_NOT_FOUND;

    reach.besides = kept;
    for (int round = 0; rc == BERGY_NOT_FOUND && round < BG_MAINTAIN_ROUNDS; round++) {
        bg_file_set_dispose(&more);
        BG_TRY(bg_sweep_refresh(sweep, err));
        rc = bg_reach_files(&reach, sweep->table->state.metadata, &more, err);
    }
    BG_TRY(rc);
    BG_TRY(bg_proof_protect_more(&sweep->proof, &more, err));
done:
    bg_file_set_dispose(&more);
    return rc;
}

/*
 * Intents are read before the table is loaded. A commit withdraws its intent only after it has
 * landed, so its files show in one or the other.
 */
bergy_status bg_sweep_confirm(struct bg_sweep *sweep, const struct bg_file_set *kept,
                              bergy_error *err)
{
    struct bg_keyset being_added = { 0 };
    bergy_status rc = bg_buf_status(&sweep->to_delete, err);

    if (rc != BERGY_OK || sweep->options.dry_run) {
        return rc;
    }
    BG_TRY(declare(sweep, err));
    if (kept != NULL) {
        BG_TRY(bg_intents_read(bg_io_without_move(sweep->rules.io),
                               sweep->table->state.metadata->location, BG_INTENT_ADD, &being_added,
                               err));
        BG_TRY(protect_latest(sweep, kept, err));
    }
    BG_TRY(ask_verdict(sweep, err));
    BG_TRY(spare_newly_needed(sweep, &being_added, err));
done:
    bg_keyset_dispose(&being_added);
    return rc;
}

/*
 * A file is deleted before the file that names it, so that an interrupted purge can be registered
 * and repeated.
 */
static int compare_files(const void *left, const void *right)
{
    const struct bg_known_file *a = left;
    const struct bg_known_file *b = right;
    return a->role != b->role ? (int)a->role - (int)b->role : strcmp(a->location, b->location);
}

struct batch {
    bergy_io *io;
    const struct bg_known_file *files;
    bool *is_gone;
};

static bergy_status remove_one(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct batch *batch = context;
    (void)worker;
    bergy_status rc = bg_io_remove(batch->io, batch->files[index].location, err);
    batch->is_gone[index] = rc == BERGY_OK;
    return rc;
}

static bergy_status remove_stored(const struct bg_sweep *sweep, const struct bg_known_file *files,
                                  size_t count, bool *is_gone, bergy_error *err)
{
    size_t threads = BG_MIN(sweep->options.concurrency, BG_MAX_THREADS);
    struct batch batch = { sweep->rules.io, files, is_gone };
    if (threads > 0) {
        return bg_parallel_for(count, threads, remove_one, &batch, err);
    }
    const char **locations = bg_alloc(count, sizeof *locations);
    if (locations == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < count; i++) {
        locations[i] = files[i].location;
    }
    bergy_status rc = bg_io_remove_many(batch.io, locations, count, is_gone, err);
    bg_free(locations);
    return rc;
}

/*
 * Files that have gone are counted and visited, even if others in the batch could not be deleted.
 */
static bergy_status delete_batch(struct bg_sweep *sweep, const struct bg_known_file *files,
                                 size_t count, bergy_error *err)
{
    const bergy_cleanup_options *options = &sweep->options;
    bool is_gone[BATCH_FILES] = { 0 };
    bergy_status removal = BERGY_OK;
    bergy_status visits = BERGY_OK;

    if (!options->dry_run) {
        removal = options->remove != NULL ? options->remove(options->context, files->location, err)
                                          : remove_stored(sweep, files, count, is_gone, err);
    }
    for (size_t i = 0; i < count; i++) {
        bergy_error unheard;
        if (removal != BERGY_OK && !is_gone[i]) {
            continue;
        }
        if (options->remove == NULL && bg_io_only_tags(sweep->rules.io, files[i].location)) {
            sweep->report.files_left++;
            continue;
        }
        sweep->report.files_deleted++;
        sweep->report.bytes_deleted += files[i].size_bytes;
        if (options->visit != NULL && visits == BERGY_OK) {
            visits = options->visit(options->context, files[i].location, files[i].role,
                                    files[i].size_bytes, removal == BERGY_OK ? err : &unheard);
        }
    }
    return removal != BERGY_OK ? removal : visits;
}

bergy_status bg_sweep_delete(struct bg_sweep *sweep, bergy_error *err)
{
    struct bg_known_file *files = BG_BUF_ITEMS(&sweep->to_delete, struct bg_known_file);
    size_t count = BG_BUF_COUNT(&sweep->to_delete, struct bg_known_file);
    size_t most = sweep->options.remove != NULL ? 1 : BATCH_FILES;
    bergy_progress progress = { 0 };
    bergy_error failure = { .message = "a callback failed" };
    bergy_status rc;

    BG_TRY(bg_buf_status(&sweep->to_delete, &failure));
    if (count > 0) {
        qsort(files, count, sizeof *files, compare_files);
    }
    for (size_t i = 0; i < count; i++) {
        progress.total_bytes += files[i].size_bytes;
    }
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && end - start < most && files[end].role == files[start].role) {
            end++;
        }
        progress.bytes = sweep->report.bytes_deleted;
        BG_TRY(bg_runtime_report(&sweep->runtime, &progress, &failure));
        BG_TRY(delete_batch(sweep, files + start, end - start, &failure));
    }
    if (!sweep->options.dry_run) {
        bg_folder_tidy(&sweep->proof.folder, bg_io_without_move(sweep->rules.io));
    }
    return BERGY_OK;
done:
    failure.status = rc;
    if (!sweep->options.dry_run) {
        bg_error_prefix(&failure, "stopped after deleting %" PRIu64 " of %zu files",
                        sweep->report.files_deleted, count);
    }
    return bg_error_copy(err, &failure);
}

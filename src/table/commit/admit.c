/*
 * Admitting a commit. It must stay out of other tables' folders, record what it borrows from them,
 * and name no file that is gone.
 */
#include "table/commit/admit.h"

#include "base/invariant.h"
#include "base/pool.h"
#include "catalog/owner/lending.h"
#include "catalog/owner/verdict.h"
#include "io/io.h"
#include "io/location.h"
#include "io/place.h"

#define REQUESTS_IN_FLIGHT 16

struct new_files {
    bergy_io *io;
    struct bg_buf locations; /* const char * */
    struct bg_keyset names;  /* The names of those files, and of the targets of any links. */
};

static void expect(struct new_files *files, const char *location)
{
    bg_buf_append(&files->locations, (const void *)&location, sizeof location);
}

/* Takes one of a change's lists, or NULL. */
static void expect_files(struct new_files *files, const struct bg_buf *list)
{
    for (size_t i = 0; list != NULL && i < bg_change_files_of(list).count; i++) {
        expect(files, bg_change_files_of(list).items[i]->path);
    }
}

static bergy_status check_present(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct new_files *files = context;
    const char *location = BG_BUF_ITEMS(&files->locations, const char *)[index];
    bergy_status rc = bg_io_size(files->io, location, &(uint64_t){ 0 }, err);

    (void)worker;
    if (rc == BERGY_NOT_FOUND) {
        bg_error_set(err, rc, "nothing was committed, because a file that it adds is gone: %s",
                     location);
    }
    /* A writer need not be allowed to read. */
    return rc == BERGY_DENIED || rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

static bergy_status check_all_present(struct new_files *files, const char *folder, bergy_error *err)
{
    size_t threads = bg_io_is_remote(files->io, folder) ? REQUESTS_IN_FLIGHT : 1;
    size_t count = BG_BUF_COUNT(&files->locations, const char *);
    bergy_status rc = bg_buf_status(&files->locations, err);

    return rc == BERGY_OK ? bg_parallel_for(count, threads, check_present, files, err) : rc;
}

/*
 * Call it before checking that the files exist, so that no cleanup can delete one between that
 * check and the commit.
 */
static bergy_status declare(struct new_files *files, const char *folder, struct bg_intent *intent,
                            bergy_error *err)
{
    const char *const *locations = BG_BUF_ITEMS(&files->locations, const char *);
    bergy_status rc;

    bg_intent_withdraw(intent);
    BG_TRY(bg_buf_status(&files->locations, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&files->locations, const char *); i++) {
        BG_TRY(bg_keyset_add(&files->names, bg_str_c(bg_location_name(locations[i])), NULL, err));
    }
    BG_TRY(bg_intent_to_add(intent, files->io, folder, &files->names, err));
done:
    return rc;
}

static void dispose_files(struct new_files *files)
{
    bg_keyset_dispose(&files->names);
    bg_buf_dispose(&files->locations);
}

static void expect_manifest_lists(struct new_files *files, const struct bg_updates *updates)
{
    for (size_t i = 0; i < bg_updates_count(updates); i++) {
        const struct bg_update *update = bg_updates_at(updates, i);
        if (update->action == BG_ADD_SNAPSHOT && update->snapshot->manifest_list != NULL) {
            expect(files, update->snapshot->manifest_list);
        }
    }
}

bergy_status bg_admit_updates(const bergy_table *table, const struct bg_updates *updates,
                              struct bg_intent *intent, bergy_error *err)
{
    const struct bg_metadata *base = table->state.metadata;
    struct new_files files = { .io = table->state.io };
    struct bg_metadata *next = NULL;
    bergy_error fault;
    bergy_status rc = bg_updates_apply(base, updates, &next, &fault);
    const struct bg_metadata *after = next != NULL ? next : base;

    /*
     * Updates that do not fit our version may fit the catalog's, so only a new table's are refused
     * here.
     */
    if (rc == BERGY_NO_MEMORY || after == NULL) {
        return bg_error_copy(err, &fault);
    }
    BG_TRY(bg_verdict_for_commit(table->catalog, table->name, &table->state, after, err));
    if (intent != NULL) {
        expect_manifest_lists(&files, updates);
        BG_TRY(base != NULL ? declare(&files, base->location, intent, err) : BERGY_OK);
        BG_TRY(check_all_present(&files, after->location, err));
    }
done:
    dispose_files(&files);
    bg_metadata_release(next);
    return rc;
}

static bergy_status record_imports(const bergy_transaction *transaction, bergy_error *err)
{
    const bergy_table *origin = transaction->origin;
    struct bg_parties borrower = { .catalog = origin->catalog,
                                   .name = origin->name,
                                   .table = &bergy_transaction_table(transaction)->state };
    const struct bg_step *steps = BG_BUF_ITEMS(&transaction->steps, struct bg_step);
    struct new_files imports = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < BG_BUF_COUNT(&transaction->steps, struct bg_step); i++) {
        expect_files(&imports, steps[i].change != NULL ? &steps[i].change->imported : NULL);
    }
    BG_TRY(bg_buf_status(&imports.locations, err));
    if (imports.locations.len > 0) {
        BG_TRY(bg_loans_begin(&borrower, BG_BUF_ITEMS(&imports.locations, const char *),
                              BG_BUF_COUNT(&imports.locations, const char *), err));
    }
done:
    dispose_files(&imports);
    bg_arena_dispose(&borrower.arena);
    return rc;
}

bergy_status bg_admit_transaction(const bergy_transaction *transaction, bergy_error *err)
{
    const bergy_table *origin = transaction->origin;
    struct bg_table_state base = { (struct bg_metadata *)bg_transaction_base(transaction),
                                   origin->state.io };
    bergy_status rc = bg_verdict_for_commit(origin->catalog, origin->name, &base,
                                            bg_transaction_metadata(transaction), err);
    return rc == BERGY_OK ? record_imports(transaction, err) : rc;
}

/* Also notes the names of links' targets. Only an imported file can be a link. */
static bergy_status expect_change(struct new_files *files, const struct bg_change *change,
                                  bergy_error *err)
{
    struct bg_change_files imported = bg_change_files_of(&change->imported);
    struct bg_buf place = { 0 };
    bergy_status rc = BERGY_OK;

    expect_files(files, &change->added);
    for (size_t i = 0; i < imported.count; i++) {
        BG_TRY(bg_real_place_of(files->io, imported.items[i]->path, &place, err));
        BG_TRY(bg_keyset_add(&files->names, bg_place_name(bg_buf_view(&place)), NULL, err));
    }
done:
    bg_buf_dispose(&place);
    return rc;
}

/*
 * Expects the manifests and manifest lists that we wrote, which are in the ledger. Any other list
 * came in an update.
 */
static void expect_manifests(struct new_files *files, const struct bg_ledger *ledger)
{
    for (size_t i = 0; i < ledger->paths.count; i++) {
        const char *location = bg_ledger_used_metadata(ledger, i);
        if (location != NULL) {
            expect(files, location);
        }
    }
}

/*
 * Whether the ledger will keep every file that the attempt names: its manifest lists and its added
 * files.
 */
static bool is_spared_by_ledger(const bergy_transaction *transaction, const struct new_files *files)
{
    const char *const *locations = BG_BUF_ITEMS(&files->locations, const char *);
    bool is_spared = true;

    for (size_t i = 0; i < BG_BUF_COUNT(&files->locations, const char *); i++) {
        is_spared &= bg_ledger_will_keep(&transaction->ledger, locations[i]);
    }
    for (size_t i = 0; i < bg_updates_count(&transaction->updates); i++) {
        const struct bg_update *update = bg_updates_at(&transaction->updates, i);
        is_spared &= update->action != BG_ADD_SNAPSHOT || update->snapshot->manifest_list == NULL ||
                     bg_ledger_will_keep(&transaction->ledger, update->snapshot->manifest_list);
    }
    return is_spared;
}

bergy_status bg_admit_attempt(struct bg_commit *commit, bergy_error *err)
{
    struct new_files files = { .io = commit->base.io };
    const bergy_transaction *transaction = commit->transaction;
    const char *folder = transaction->origin->state.metadata->location;
    bergy_status rc = BERGY_OK;

    for (const struct bg_step *step = commit->steps; step < commit->steps + commit->step_count;
         step++) {
        BG_TRY(step->change != NULL ? expect_change(&files, step->change, err) : BERGY_OK);
        expect_manifest_lists(&files, &step->updates);
    }
    expect_manifests(&files, &transaction->ledger);
    BG_ASSERT(is_spared_by_ledger(transaction, &files));
    /* A table that is not there yet has no cleanup. */
    BG_TRY(transaction->creates
               ? BERGY_OK
               : declare(&files, commit->base.metadata->location, &commit->intent, err));
    BG_TRY(check_all_present(&files, folder, err));
done:
    dispose_files(&files);
    return rc;
}

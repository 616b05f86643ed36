/*
 * Rebasing a delete, an update or a merge. It has taken some rows out of their files: those that it
 * deletes by position, and all those of a file that it removes. What it adds stays right as long as
 * each of those rows is still in the table, so it takes them out of wherever they are now.
 */
#include "table/rebase/work.h"

#include "schema/schema.h"

/* A filter on a row's place may mean one of several equal rows, which a rewrite mixes up. */
static bergy_status check_scope(const struct bg_change *change, const char *path, bergy_error *err)
{
    struct bg_buf ids = { 0 };
    bergy_status rc;

    bg_filter_field_ids(change->scope, &ids);
    BG_TRY(bg_buf_status(&ids, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&ids, int32_t); i++) {
        int32_t id = BG_BUF_ITEMS(&ids, int32_t)[i];
        if (id == BG_ID_FILE || id == BG_ID_POS) {
            BG_TRY(
                bg_fail(err, BERGY_CONFLICT, "another commit has removed or rewritten %s", path));
        }
    }
done:
    bg_buf_dispose(&ids);
    return rc;
}

static bergy_status list_taken(struct bg_rebase *rebase, struct bg_delta_side *taken,
                               bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_load_positions(rebase, true, err));
    BG_TRY(bg_side_of_none(taken, rebase->before.plan, err));
    for (size_t i = 0; i < rebase->stale_count; i++) {
        const struct bg_stale_file *file = &rebase->stale[i];
        BG_TRY(file->now == NULL ? check_scope(&rebase->edit.change, file->before->file->path, err)
                                 : BERGY_OK);
        bg_side_open(taken, file->before, file->own != NULL ? &file->positions : NULL);
    }
    BG_TRY(bg_side_list(taken, rebase->edit.runtime, err));
done:
    return rc;
}

/*
 * Deals with the files that are still there, and takes their rows off `taken`. A row that another
 * commit has deleted too is a conflict, unless the change writes no rows.
 */
static bergy_status take_in_place(struct bg_rebase *rebase, struct bg_delta_side *taken,
                                  bool needs_rows, bergy_error *err)
{
    const struct bg_stale_file *end = rebase->stale + rebase->stale_count;
    struct bg_delta_side live = { 0 };
    bergy_status rc;

    BG_TRY(bg_side_of_none(&live, rebase->now.plan, err));
    for (const struct bg_stale_file *file = rebase->stale; file < end; file++) {
        if (file->now != NULL) {
            bg_side_open(&live, file->now, bg_side_rows(taken, file->before));
        }
    }
    BG_TRY(bg_side_list(&live, rebase->edit.runtime, err));
    for (const struct bg_stale_file *file = rebase->stale; file < end; file++) {
        if (file->now == NULL) {
            continue;
        }
        struct bg_roaring *wanted = bg_side_rows(taken, file->before);
        struct bg_roaring *found = bg_side_rows(&live, file->now);
        if (needs_rows && bg_roaring_cardinality(found) < bg_roaring_cardinality(wanted)) {
            BG_TRY(bg_fail(err, BERGY_CONFLICT,
                           "another commit has meanwhile deleted rows of %s that this one rewrites",
                           file->now->file->path));
        }
        bg_roaring_dispose(wanted);
        if (!bg_needs_new_vector(rebase, file)) {
            bg_roaring_dispose(found);
        }
    }
    BG_TRY(bg_take_rows(rebase, rebase->now.plan, live.rows, err));
done:
    bg_delta_side_dispose(&live);
    return rc;
}

/* The rows of a file that is gone can only be in files that have come since. */
static bergy_status follow_rows(struct bg_rebase *rebase, struct bg_delta_side *taken,
                                bergy_error *err)
{
    const struct bg_filter *filter = NULL;
    struct bg_file_index before = { 0 };
    struct bg_file_index now = { 0 };
    struct bg_delta_side successors = { 0 };
    bergy_status rc;

    BG_TRY(bg_rebase_filter(rebase, taken, &filter, err));
    BG_TRY(bg_index_snapshot(rebase, &rebase->edit.change.basis, rebase->schema, filter, &before,
                             err));
    BG_TRY(bg_index_snapshot(rebase, rebase->parent, rebase->schema, filter, &now, err));
    BG_TRY(bg_side_of_none(&successors, now.plan, err));
    for (size_t i = 0; i < now.plan->task_count; i++) {
        if (bg_index_task(&before, now.plan->tasks[i].file) == NULL) {
            successors.plan->tasks[i].only = NULL;
        }
    }
    BG_TRY(bg_take_same_rows(rebase, taken, &successors, err));
    rebase->edit.change.has_followed_rows = true;
done:
    bg_delta_side_dispose(&successors);
    bg_index_dispose(&now);
    bg_index_dispose(&before);
    return rc;
}

bergy_status bg_rebase_write(struct bg_rebase *rebase, bergy_error *err)
{
    struct bg_change *change = &rebase->edit.change;
    size_t data_count = bg_change_files_data_count(rebase->were_added);
    struct bg_delta_side taken = { 0 };
    bergy_status rc;

    BG_TRY(list_taken(rebase, &taken, err));
    BG_TRY(bg_unlist_stale(rebase, err));
    BG_TRY(take_in_place(rebase, &taken, bg_change_needs_rows(change), err));
    BG_TRY(bg_delta_has_rows(&taken) ? follow_rows(rebase, &taken, err) : BERGY_OK);
    /* Readers take the files that such an overwrite adds to be its input. */
    if (change->partitions.count > 0 &&
        bg_change_files_data_count(bg_change_files_of(&change->added)) > data_count) {
        BG_TRY(bg_fail(err, BERGY_CONFLICT,
                       "another commit has rewritten the partitions' files, with other rows"));
    }
    /* If others have deleted all its rows, it is still no append. */
    if (change->operation == NULL && change->added.len + change->removed.len == 0) {
        change->operation = "delete";
    }
done:
    bg_delta_side_dispose(&taken);
    return rc;
}

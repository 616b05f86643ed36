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

static const struct bg_roaring *taken_positions(const struct bg_stale_file *file)
{
    return file->own != NULL ? &file->own_positions : NULL;
}

static bergy_status refuse(const struct bg_stale_file *file, bergy_error *err)
{
    return bg_fail(err, BERGY_CONFLICT,
                   "another commit has meanwhile deleted rows of %s that this one changes",
                   file->now->file->path);
}

/* Leaves in `new_positions` those that the change takes too. */
static bergy_status intersect(struct bg_stale_file *file, bergy_error *err)
{
    struct bg_roaring theirs = file->new_positions;
    struct bg_roaring only_theirs = { 0 };
    bergy_status rc;

    file->new_positions = (struct bg_roaring){ 0 };
    BG_TRY(bg_roaring_difference(&theirs, &file->own_positions, &only_theirs, err));
    BG_TRY(bg_roaring_difference(&theirs, &only_theirs, &file->new_positions, err));
done:
    bg_roaring_dispose(&only_theirs);
    bg_roaring_dispose(&theirs);
    return rc;
}

/*
 * Fails if a row that the change takes from a file that is still there has been deleted. Only the
 * rows in doubt are read, before and now: usually there are none.
 */
static bergy_status check_in_place(struct bg_rebase *rebase, bergy_error *err)
{
    struct bg_stale_file *end = rebase->stale + rebase->stale_count;
    struct bg_delta_side before = { 0 };
    struct bg_delta_side now = { 0 };
    bergy_status rc;

    BG_TRY(bg_side_of_none(&before, rebase->before.plan, err));
    BG_TRY(bg_side_of_none(&now, rebase->now.plan, err));
    for (struct bg_stale_file *file = rebase->stale; file < end; file++) {
        BG_TRY(file->own != NULL ? intersect(file, err) : BERGY_OK);
        if (file->now != NULL) {
            bg_side_open(&before, file->before,
                         file->has_new_keys ? taken_positions(file) : &file->new_positions);
            bg_side_open(&now, file->now, bg_side_rows(&before, file->before));
        }
    }
    BG_TRY(bg_side_list(&before, rebase->edit.runtime, err));
    BG_TRY(bg_side_list(&now, rebase->edit.runtime, err));
    for (const struct bg_stale_file *file = rebase->stale; file < end; file++) {
        if (file->now != NULL && bg_roaring_cardinality(bg_side_rows(&now, file->now)) <
                                     bg_roaring_cardinality(bg_side_rows(&before, file->before))) {
            BG_TRY(refuse(file, err));
        }
    }
done:
    bg_delta_side_dispose(&now);
    bg_delta_side_dispose(&before);
    return rc;
}

static bergy_status list_moved(struct bg_rebase *rebase, struct bg_delta_side *moved,
                               bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_side_of_none(moved, rebase->before.plan, err));
    for (size_t i = 0; i < rebase->stale_count; i++) {
        const struct bg_stale_file *file = &rebase->stale[i];
        if (file->now == NULL) {
            BG_TRY(check_scope(&rebase->edit.change, file->before->file->path, err));
            bg_side_open(moved, file->before, taken_positions(file));
        }
    }
    BG_TRY(bg_side_list(moved, rebase->edit.runtime, err));
done:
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

    /* Two commits may delete the same row, as long as neither writes it again. */
    BG_TRY(bg_change_needs_rows(change) ? check_in_place(rebase, err) : BERGY_OK);
    BG_TRY(list_moved(rebase, &taken, err));
    BG_TRY(bg_unlist_stale(rebase, err));
    BG_TRY(bg_write_vectors_again(rebase, err));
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

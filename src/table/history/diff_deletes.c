/* Finding where a branch now stores the rows that a diff deletes, and deleting them there. */
#include "table/history/diff.h"

#include "scan/read/columns.h"
#include "table/rows/removal.h"

#define NO_TASK SIZE_MAX
#define SEVERAL_TASKS (SIZE_MAX - 1)

bergy_status bg_diff_plan_head(struct bg_diff *diff, bergy_error *err)
{
    bergy_status rc;

    bg_diff_forget_head(diff);
    BG_TRY(bg_edit_plan(diff->edit, diff->scope, &diff->plan, err));
    struct bg_plan *plan = diff->plan;
    diff->task_of_path = BG_ARENA_ARRAY(&plan->arena, size_t, plan->task_count);
    diff->found = BG_ARENA_ARRAY(&plan->arena, struct bg_roaring, plan->task_count);
    BG_TRY(bg_allocated(diff->task_of_path, err));
    BG_TRY(bg_allocated(diff->found, err));
    for (size_t i = 0; i < plan->task_count; i++) {
        size_t known = diff->paths.count;
        size_t number = 0;
        BG_TRY(bg_keyset_add(&diff->paths, bg_str_c(plan->tasks[i].file->path), &number, err));
        diff->task_of_path[number] = number == known ? i : SEVERAL_TASKS;
    }
done:
    return rc;
}

void bg_diff_forget_head(struct bg_diff *diff)
{
    for (size_t i = 0; diff->found != NULL && i < diff->plan->task_count; i++) {
        bg_roaring_dispose(&diff->found[i]);
    }
    bg_keyset_dispose(&diff->paths);
    bg_plan_release(diff->plan);
    diff->plan = NULL;
    diff->found = NULL;
}

/* The index of the head's task for a file, NO_TASK or SEVERAL_TASKS. */
static size_t task_at_head(const struct bg_diff *diff, struct bg_str path)
{
    size_t number = bg_keyset_find(&diff->paths, path);
    return number != BG_KEY_ABSENT ? diff->task_of_path[number] : NO_TASK;
}

static bergy_status remove_tasks(struct bg_diff *diff, const struct bg_buf *tasks,
                                 const struct bg_matcher *matcher, bergy_error *err)
{
    bergy_status rc = bg_buf_status(tasks, err);
    return rc == BERGY_OK && tasks->len > 0
               ? bg_edit_remove_rows(diff->edit, diff->plan, BG_BUF_ITEMS(tasks, struct bg_task),
                                     BG_BUF_COUNT(tasks, struct bg_task), matcher, err)
               : rc;
}

bergy_status bg_diff_drop_files(struct bg_diff *diff, bool *is_done, bergy_error *err)
{
    const struct bg_plan *wanted = diff->deletes->plan;
    struct bg_buf tasks = { 0 };

    *is_done = true;
    for (size_t i = 0; *is_done && i < wanted->task_count; i++) {
        size_t index = task_at_head(diff, bg_str_c(wanted->tasks[i].file->path));
        *is_done = bg_task_is_whole(&wanted->tasks[i]) && index < SEVERAL_TASKS &&
                   bg_task_is_whole(&diff->plan->tasks[index]);
        if (*is_done) {
            bg_buf_append(&tasks, &diff->plan->tasks[index], sizeof(struct bg_task));
        }
    }
    bergy_status rc = *is_done ? remove_tasks(diff, &tasks, NULL, err) : BERGY_OK;
    bg_buf_dispose(&tasks);
    return rc;
}

static bergy_status note_found(void *context, const struct bg_column *batch, size_t task,
                               bergy_error *err)
{
    struct bg_diff *diff = context;
    bergy_status rc = BERGY_OK;
    for (size_t row = 0; rc == BERGY_OK && row < batch->length; row++) {
        rc = bg_roaring_add(&diff->found[task], bg_delta_positions(batch)[row], err);
    }
    return rc;
}

/* Finds the rows that are still in their file, and live. */
static bergy_status find_in_place(struct bg_diff *diff, bergy_error *err)
{
    static const struct bg_roaring no_rows = { 0 };
    struct bg_delta_side *wanted = diff->deletes;
    struct bg_delta_side head;
    bergy_status rc;

    BG_TRY(bg_delta_side_init(&head, diff->plan, err));
    for (size_t i = 0; i < head.plan->task_count; i++) {
        head.plan->tasks[i].only = &no_rows;
        head.plan->tasks[i].residual = &bg_filter_true;
    }
    for (size_t i = 0; i < wanted->plan->task_count; i++) {
        size_t index = task_at_head(diff, bg_str_c(wanted->plan->tasks[i].file->path));
        if (index < SEVERAL_TASKS) {
            head.plan->tasks[index].only = &wanted->rows[i];
        }
    }
    BG_TRY(bg_delta_visit(&head, &bg_no_columns, diff->edit->runtime, note_found, diff, err));
    for (size_t i = 0; i < head.plan->task_count; i++) {
        const struct bg_roaring *rows = head.plan->tasks[i].only;
        BG_TRY(rows != &no_rows
                   ? bg_delta_take_out(wanted, (size_t)(rows - wanted->rows), &diff->found[i], err)
                   : BERGY_OK);
    }
done:
    bg_delta_side_dispose(&head);
    return rc;
}

/* Pairs the rows that are still wanted with rows of the head that are equal in these columns. */
static bergy_status find_by(struct bg_diff *diff, const struct bg_type *type, bergy_error *err)
{
    struct bg_delta_side head;
    bergy_status rc;

    BG_TRY(bg_delta_side_init(&head, diff->plan, err));
    for (size_t i = 0; i < head.plan->task_count; i++) {
        head.plan->tasks[i].excluded = &diff->found[i];
    }
    BG_TRY(bg_delta_cancel(diff->deletes, &head, type, diff->edit->runtime, err));
    for (size_t i = 0; i < head.plan->task_count; i++) {
        BG_TRY(bg_roaring_union(&diff->found[i], &head.paired[i], err));
    }
done:
    bg_delta_side_dispose(&head);
    return rc;
}

bergy_status bg_diff_find_same_rows(struct bg_diff *diff, bergy_error *err)
{
    bergy_status rc = find_in_place(diff, err);
    return rc == BERGY_OK && diff->values_and_id != NULL ? find_by(diff, diff->values_and_id, err)
                                                         : rc;
}

static bergy_status note_lost_ids(void *context, const struct bg_column *batch, size_t task,
                                  bergy_error *err)
{
    struct bg_diff *diff = context;
    bergy_status rc = BERGY_OK;

    (void)task;
    for (size_t row = 0; rc == BERGY_OK && row < batch->length; row++) {
        struct bg_value id = bg_column_value(&batch->children[0], row);
        rc = id.is_null || id.i < 0 ? BERGY_OK
                                    : bg_roaring_add(&diff->lost_ids, (uint64_t)id.i, err);
    }
    return rc;
}

bergy_status bg_diff_find_equal_rows(struct bg_diff *diff, bergy_error *err)
{
    bergy_status rc;

    if (diff->id != NULL) {
        BG_TRY(
            bg_delta_visit(diff->deletes, diff->id, diff->edit->runtime, note_lost_ids, diff, err));
    }
    BG_TRY(find_by(diff, diff->values, err));
done:
    return rc;
}

/* The rows of a batch are all from one file. */
static bergy_status match_found(void *context, const struct bg_column *batch, uint8_t *hits,
                                bergy_error *err)
{
    const struct bg_diff *diff = context;
    const uint64_t *positions = BG_BUF_ITEMS(&bg_column_find(batch, BG_ID_POS)->values, uint64_t);
    size_t task = task_at_head(diff, bg_column_str(bg_column_find(batch, BG_ID_FILE), 0));

    (void)err;
    BG_ASSERT(task < SEVERAL_TASKS);
    for (size_t row = 0; row < batch->length; row++) {
        bg_bit_put(hits, row, bg_roaring_contains(&diff->found[task], positions[row]));
    }
    return BERGY_OK;
}

bergy_status bg_diff_delete(struct bg_diff *diff, bergy_error *err)
{
    static const int32_t place[] = { BG_ID_FILE, BG_ID_POS };
    struct bg_matcher matcher = { bg_struct_with_metadata(&bg_no_columns, place, BG_COUNT(place),
                                                          diff->arena),
                                  match_found, diff };
    struct bg_buf whole = { 0 };
    struct bg_buf partial = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(matcher.type, err));
    for (size_t i = 0; i < diff->plan->task_count; i++) {
        struct bg_task task = diff->plan->tasks[i];
        uint64_t rows = bg_roaring_cardinality(&diff->found[i]);
        if (rows == 0) {
            continue;
        }
        if (task_at_head(diff, bg_str_c(task.file->path)) == SEVERAL_TASKS) {
            BG_TRY(bg_fail(err, BERGY_INVALID,
                           "the table lists %s more than once, so a row cannot be deleted from one "
                           "copy alone; compact the table first",
                           task.file->path));
        }
        task.residual = &bg_filter_true;
        bg_buf_append(rows == (uint64_t)task.file->metrics.record_count ? &whole : &partial, &task,
                      sizeof task);
    }
    BG_TRY(remove_tasks(diff, &whole, NULL, err));
    BG_TRY(remove_tasks(diff, &partial, &matcher, err));
done:
    bg_buf_dispose(&whole);
    bg_buf_dispose(&partial);
    return rc;
}

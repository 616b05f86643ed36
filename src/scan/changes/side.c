/* Making, reading and freeing the sides of a delta. */
#include "scan/changes/delta.h"

#include "scan/read/columns.h"

bergy_status bg_delta_plan_new(const struct bg_plan *scan, struct bg_plan **out, bergy_error *err)
{
    bergy_status rc = bg_plan_new(scan->io, scan->metadata, out, err);

    if (rc == BERGY_OK) {
        (*out)->schema = scan->schema;
        (*out)->filter = scan->filter;
        (*out)->no_pruning = scan->no_pruning;
    }
    return rc;
}

bergy_status bg_delta_side_init(struct bg_delta_side *side, const struct bg_plan *plan,
                                bergy_error *err)
{
    bergy_status rc;

    *side = (struct bg_delta_side){ 0 };
    BG_TRY(bg_plan_derive(plan, &side->plan, err));
    struct bg_arena *arena = &side->plan->arena;
    side->plan->tasks = bg_arena_copy(arena, plan->tasks, plan->task_count * sizeof *plan->tasks);
    side->rows = BG_ARENA_ARRAY(arena, struct bg_roaring, plan->task_count);
    side->paired = BG_ARENA_ARRAY(arena, struct bg_roaring, plan->task_count);
    BG_TRY(bg_allocated(side->plan->tasks, err));
    BG_TRY(bg_allocated(side->rows, err));
    BG_TRY(bg_allocated(side->paired, err));
done:
    return rc;
}

bergy_status bg_delta_take_out(struct bg_delta_side *side, size_t index,
                               const struct bg_roaring *positions, bergy_error *err)
{
    struct bg_roaring rest = { 0 };
    bergy_status rc = bg_roaring_difference(&side->rows[index], positions, &rest, err);
    bg_roaring_dispose(&side->rows[index]);
    side->rows[index] = rest;
    return rc;
}

bool bg_delta_has_rows(const struct bg_delta_side *side)
{
    bool found = false;
    for (size_t i = 0; i < side->plan->task_count; i++) {
        found |= bg_delta_is_open(&side->plan->tasks[i]);
    }
    return found;
}

bergy_status bg_delta_read(const struct bg_delta_side *side,
                           const struct bg_stream_options *options, struct bg_buf *indices,
                           struct bg_source **out, bergy_error *err)
{
    struct bg_buf tasks = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < side->plan->task_count; i++) {
        if (bg_delta_is_open(&side->plan->tasks[i])) {
            bg_buf_append(&tasks, &side->plan->tasks[i], sizeof(struct bg_task));
            if (indices != NULL) {
                bg_buf_append(indices, &i, sizeof i);
            }
        }
    }
    BG_TRY(bg_buf_status(&tasks, err));
    BG_TRY(indices != NULL ? bg_buf_status(indices, err) : BERGY_OK);
    BG_TRY(bg_stream_open(side->plan, BG_BUF_ITEMS(&tasks, struct bg_task),
                          BG_BUF_COUNT(&tasks, struct bg_task), options, out, err));
done:
    bg_buf_dispose(&tasks);
    return rc;
}

bergy_status bg_delta_visit(const struct bg_delta_side *side, const struct bg_type *type,
                            const bergy_runtime *runtime, bg_delta_visitor *visit, void *context,
                            bergy_error *err)
{
    struct bg_arena arena = { 0 };
    struct bg_stream_options options = {
        .type = bg_struct_with_metadata(type, &(int32_t){ BG_ID_POS }, 1, &arena),
        .runtime = runtime,
    };
    struct bg_buf indices = { 0 };
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(options.type, err));
    BG_TRY(bg_delta_read(side, &options, &indices, &source, err));
    BG_TRY(bg_source_next(source, &batch, err));
    while (indices.data != NULL && batch.length > 0) {
        size_t task = BG_BUF_ITEMS(&indices, size_t)[bg_stream_last_task(source)];
        BG_TRY(visit(context, &batch, task, err));
        BG_TRY(bg_source_next(source, &batch, err));
    }
done:
    bg_column_dispose(&batch);
    bg_source_close(source);
    bg_buf_dispose(&indices);
    bg_arena_dispose(&arena);
    return rc;
}

void bg_delta_side_dispose(struct bg_delta_side *side)
{
    for (size_t i = 0; side->rows != NULL && i < side->plan->task_count; i++) {
        bg_roaring_dispose(&side->rows[i]);
    }
    for (size_t i = 0; side->paired != NULL && i < side->plan->task_count; i++) {
        bg_roaring_dispose(&side->paired[i]);
    }
    bg_plan_release(side->plan);
    *side = (struct bg_delta_side){ 0 };
}

void bg_delta_dispose(struct bg_delta *delta)
{
    bg_delta_side_dispose(&delta->sides[BG_BEFORE]);
    bg_delta_side_dispose(&delta->sides[BG_AFTER]);
    bg_arena_dispose(&delta->arena);
    *delta = (struct bg_delta){ 0 };
}

/* The rows of a file that a snapshot kept, but whose deletes it changed. */
#include "scan/changes/delta.h"

#include "base/options.h"
#include "scan/deletes/cache.h"
#include "scan/read/columns.h"

/* Some of the kept files. */
struct pairs {
    struct bg_buf indices; /* size_t: their indices in the plans. */
    struct bg_buf tasks[BG_SIDE_COUNT];
};

static bergy_status choose_pairs(const struct bg_delta *delta, bool with_keys, struct pairs *pairs,
                                 bergy_error *err)
{
    const struct bg_task *before = delta->sides[BG_BEFORE].plan->tasks;
    const struct bg_task *after = delta->sides[BG_AFTER].plan->tasks;
    bergy_status rc;

    for (size_t i = 0; i < delta->kept_count; i++) {
        if ((bg_task_has_key_deletes(&before[i]) || bg_task_has_key_deletes(&after[i])) ==
            with_keys) {
            bg_buf_append(&pairs->indices, &i, sizeof i);
            bg_buf_append(&pairs->tasks[BG_BEFORE], &before[i], sizeof *before);
            bg_buf_append(&pairs->tasks[BG_AFTER], &after[i], sizeof *after);
        }
    }
    BG_TRY(bg_buf_status(&pairs->indices, err));
    BG_TRY(bg_buf_status(&pairs->tasks[BG_BEFORE], err));
    BG_TRY(bg_buf_status(&pairs->tasks[BG_AFTER], err));
done:
    return rc;
}

static void dispose_pairs(struct pairs *pairs)
{
    bg_buf_dispose(&pairs->indices);
    bg_buf_dispose(&pairs->tasks[BG_BEFORE]);
    bg_buf_dispose(&pairs->tasks[BG_AFTER]);
}

/* Position deletes alone are compared without opening the data files. */
static bergy_status compare_positions(struct bg_delta *delta, const struct pairs *pairs,
                                      const bergy_runtime *runtime, bergy_error *err)
{
    size_t count = BG_BUF_COUNT(&pairs->indices, size_t);
    struct bg_delete_cache *caches[BG_SIDE_COUNT] = { NULL };
    struct bg_roaring dead[BG_SIDE_COUNT] = { 0 };
    bergy_status rc;

    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        BG_TRY(bg_delete_cache_new(delta->sides[side].plan,
                                   BG_BUF_ITEMS(&pairs->tasks[side], struct bg_task), count,
                                   &caches[side], err));
    }
    for (size_t i = 0; i < count; i++) {
        size_t index = BG_BUF_ITEMS(&pairs->indices, size_t)[i];
        BG_TRY(bg_runtime_report(runtime, &(bergy_progress){ 0 }, err));
        for (int side = 0; side < BG_SIDE_COUNT; side++) {
            bg_roaring_dispose(&dead[side]);
            BG_TRY(bg_delete_cache_positions(caches[side],
                                             BG_BUF_ITEMS(&pairs->tasks[side], struct bg_task) + i,
                                             &dead[side], err));
        }
        for (int side = 0; side < BG_SIDE_COUNT; side++) {
            BG_TRY(bg_roaring_difference(&dead[!side], &dead[side], &delta->sides[side].rows[index],
                                         err));
        }
    }
done:
    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        bg_roaring_dispose(&dead[side]);
        bg_delete_cache_free(caches[side]);
    }
    return rc;
}

/* The live rows of some tasks, in order. */
struct survivors {
    struct bg_source *source;
    struct bg_column batch;
    size_t next_row;
    size_t task; /* SIZE_MAX at the end. */
    uint64_t position;
};

static bergy_status advance(struct survivors *self, bergy_error *err)
{
    if (self->next_row == self->batch.length) {
        bergy_status rc = bg_source_next(self->source, &self->batch, err);
        self->next_row = 0;
        if (self->batch.length == 0) {
            self->task = SIZE_MAX;
            return rc;
        }
        self->task = bg_stream_last_task(self->source);
    }
    self->position = BG_BUF_ITEMS(&self->batch.children[0].values, uint64_t)[self->next_row++];
    return BERGY_OK;
}

/* Equality deletes need the key columns, so both sides are scanned for positions, and merged. */
static bergy_status compare_survivors(struct bg_delta *delta, const struct pairs *pairs,
                                      const bergy_runtime *runtime, bergy_error *err)
{
    const bergy_field position = bg_metadata_column(BG_ID_POS);
    const struct bg_type type = {
        .kind = BERGY_KIND_STRUCT, .rep = BG_REP_STRUCT, .field_count = 1, .fields = &position
    };
    bergy_runtime half = *runtime;
    struct bg_stream_options options = { .type = &type, .runtime = &half };
    struct survivors sides[BG_SIDE_COUNT] = { 0 };
    struct survivors *before = &sides[BG_BEFORE];
    struct survivors *after = &sides[BG_AFTER];
    bergy_status rc;

    half.memory_budget_bytes = runtime->memory_budget_bytes / BG_SIDE_COUNT + 1;
    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        BG_TRY(bg_stream_open(
            delta->sides[side].plan, BG_BUF_ITEMS(&pairs->tasks[side], struct bg_task),
            BG_BUF_COUNT(&pairs->indices, size_t), &options, &sides[side].source, err));
        BG_TRY(advance(&sides[side], err));
    }
    while (before->task != SIZE_MAX || after->task != SIZE_MAX) {
        if (before->task == after->task && before->position == after->position) {
            BG_TRY(advance(before, err));
            BG_TRY(advance(after, err));
            continue;
        }
        bool is_gone = before->task != after->task ? before->task < after->task
                                                   : before->position < after->position;
        int side = is_gone ? BG_BEFORE : BG_AFTER;
        size_t index = BG_BUF_ITEMS(&pairs->indices, size_t)[sides[side].task];
        BG_TRY(bg_roaring_add(&delta->sides[side].rows[index], sides[side].position, err));
        BG_TRY(advance(&sides[side], err));
    }
done:
    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        bg_column_dispose(&sides[side].batch);
        bg_source_close(sides[side].source);
    }
    return rc;
}

bergy_status bg_delta_compare_deletes(struct bg_delta *delta, const bergy_runtime *runtime,
                                      bergy_error *err)
{
    struct pairs without_keys = { 0 };
    struct pairs with_keys = { 0 };
    bergy_status rc;

    BG_TRY(choose_pairs(delta, false, &without_keys, err));
    BG_TRY(choose_pairs(delta, true, &with_keys, err));
    BG_TRY(without_keys.indices.len > 0 ? compare_positions(delta, &without_keys, runtime, err)
                                        : BERGY_OK);
    BG_TRY(with_keys.indices.len > 0 ? compare_survivors(delta, &with_keys, runtime, err)
                                     : BERGY_OK);
    for (size_t i = 0; i < delta->kept_count; i++) {
        bg_delta_restrict(&delta->sides[BG_BEFORE], i);
        bg_delta_restrict(&delta->sides[BG_AFTER], i);
    }
done:
    dispose_pairs(&without_keys);
    dispose_pairs(&with_keys);
    return rc;
}

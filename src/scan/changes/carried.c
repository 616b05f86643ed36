/*
 * Cancelling the rows that a rewrite only carried over, which appear as both deleted and inserted.
 * Each row is encoded as bytes, and equal ones are counted: those before, less those after.
 */
#include "scan/changes/delta.h"

#include "column/keys.h"
#include "scan/buckets.h"

/* A record's number is the row's position. Its tag is the task's index times two, plus the side. */
struct tally {
    struct bg_delta_side *sides[BG_SIDE_COUNT];
    int dealt; /* The side that is being read. */
    struct bg_buckets *buckets;
    struct bg_buf key;
};

static bergy_status deal_batch(void *context, const struct bg_column *batch, size_t index,
                               bergy_error *err)
{
    struct tally *tally = context;
    const uint64_t *positions = bg_delta_positions(batch);
    struct bg_keyed_record record = { .tag = (index * BG_SIDE_COUNT + (size_t)tally->dealt) &
                                             INT32_MAX };
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; row < batch->length; row++) {
        tally->key.len = 0;
        for (size_t i = 0; i + 1 < batch->child_count; i++) {
            bg_key_spell(&tally->key, &batch->children[i], row);
        }
        BG_TRY(bg_buf_status(&tally->key, err));
        record.number = positions[row];
        BG_TRY(bg_buckets_add(tally->buckets, record, bg_buf_view(&tally->key), err));
    }
done:
    return rc;
}

static int64_t weight(struct bg_keyed_record record)
{
    return record.tag % BG_SIDE_COUNT == BG_BEFORE ? 1 : -1;
}

static bergy_status count_record(void *context, struct bg_keyed_record record, int64_t *excess,
                                 bergy_error *err)
{
    (void)context, (void)err;
    *excess += weight(record);
    return BERGY_OK;
}

static bergy_status keep_if_in_excess(void *context, struct bg_keyed_record record, int64_t *excess,
                                      bergy_error *err)
{
    struct bg_delta_side *side = ((struct tally *)context)->sides[record.tag % BG_SIDE_COUNT];
    size_t task = (size_t)record.tag / BG_SIDE_COUNT;

    if (*excess * weight(record) <= 0) {
        return side->paired != NULL ? bg_roaring_add(&side->paired[task], record.number, err)
                                    : BERGY_OK;
    }
    *excess -= weight(record);
    return bg_roaring_add(&side->rows[task], record.number, err);
}

bergy_status bg_delta_cancel(struct bg_delta_side *before, struct bg_delta_side *after,
                             const struct bg_type *type, const bergy_runtime *runtime,
                             bergy_error *err)
{
    struct tally tally = { .sides = { before, after } };
    struct bg_bucket_passes passes = { count_record, keep_if_in_excess,
                                       before->paired == NULL && after->paired == NULL, &tally,
                                       runtime };
    bergy_status rc;

    if (!bg_delta_has_rows(before) || !bg_delta_has_rows(after)) {
        return BERGY_OK;
    }
    BG_TRY(bg_buckets_new((size_t)(runtime->memory_budget_bytes / 4), &tally.buckets, err));
    for (tally.dealt = 0; tally.dealt < BG_SIDE_COUNT; tally.dealt++) {
        struct bg_delta_side *side = tally.sides[tally.dealt];
        BG_TRY(bg_delta_visit(side, type, runtime, deal_batch, &tally, err));
        for (size_t i = 0; i < side->plan->task_count; i++) {
            bg_roaring_dispose(&side->rows[i]);
            bg_delta_restrict(side, i);
        }
    }
    BG_TRY(bg_buckets_visit(tally.buckets, &passes, err));
done:
    bg_buckets_free(tally.buckets);
    bg_buf_dispose(&tally.key);
    return rc;
}

bergy_status bg_delta_find_common(const struct bg_plan *plan, const struct bg_plan *other,
                                  const struct bg_type *type, const bergy_runtime *runtime,
                                  struct bg_delta_side *out, bergy_error *err)
{
    struct bg_delta_side others = { 0 };
    bergy_status rc;

    BG_TRY(bg_delta_side_init(out, plan, err));
    BG_TRY(bg_delta_side_init(&others, other, err));
    BG_TRY(bg_delta_cancel(out, &others, type, runtime, err));
    struct bg_roaring *unpaired = out->rows;
    out->rows = out->paired;
    out->paired = unpaired;
    for (size_t i = 0; i < plan->task_count; i++) {
        bg_delta_restrict(out, i);
    }
done:
    bg_delta_side_dispose(&others);
    return rc;
}

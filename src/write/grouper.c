/* Grouping rows by a counting sort. */
#include "write/grouper.h"

/* Lists the spans, and leaves each partition's start in `positions`. */
static bergy_status count_rows(struct bg_grouper *grouper, size_t rows, size_t partitions,
                               bergy_error *err)
{
    const uint32_t *numbers = BG_BUF_ITEMS(&grouper->numbers, uint32_t);
    bergy_status rc;

    BG_TRY(bg_buf_resize(&grouper->positions, partitions * sizeof(uint32_t), err));
    uint32_t *positions = memset(grouper->positions.data, 0, grouper->positions.len);
    for (size_t row = 0; row < rows; row++) {
        positions[numbers[row]]++;
    }
    grouper->spans.len = 0;
    for (uint32_t i = 0, start = 0; i < partitions; i++) {
        struct bg_span span = { .partition = i, .start = start, .count = positions[i] };
        if (span.count > 0) {
            bg_buf_append(&grouper->spans, &span, sizeof span);
        }
        positions[i] = start;
        start += span.count;
    }
    rc = bg_buf_status(&grouper->spans, err);
done:
    return rc;
}

static bergy_status reorder_rows(struct bg_grouper *grouper, const struct bg_column *batch,
                                 bergy_error *err)
{
    const uint32_t *numbers = BG_BUF_ITEMS(&grouper->numbers, uint32_t);
    uint32_t *positions = BG_BUF_ITEMS(&grouper->positions, uint32_t);
    bergy_status rc;

    if (grouper->grouped.type == NULL) {
        BG_TRY(bg_column_init(&grouper->grouped, batch->type, err));
    }
    BG_TRY(bg_buf_resize(&grouper->order, batch->length * sizeof(uint32_t), err));
    uint32_t *order = BG_BUF_ITEMS(&grouper->order, uint32_t);
    for (size_t row = 0; row < batch->length; row++) {
        order[positions[numbers[row]]++] = (uint32_t)row;
    }
    rc = bg_batch_reorder(&grouper->grouped, batch, order, batch->length, grouper->threads, err);
done:
    return rc;
}

static bool is_ascending(const uint32_t *numbers, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (numbers[i] < numbers[i - 1]) {
            return false;
        }
    }
    return true;
}

bergy_status bg_group_rows(struct bg_grouper *grouper, const struct bg_column *batch,
                           size_t partition_count, struct bg_groups *out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(count_rows(grouper, batch->length, partition_count, err));
    *out = (struct bg_groups){ batch, BG_BUF_ITEMS(&grouper->spans, struct bg_span),
                               BG_BUF_COUNT(&grouper->spans, struct bg_span) };
    /* Rows of one partition, or of one after another, are grouped already. */
    if (!is_ascending(BG_BUF_ITEMS(&grouper->numbers, uint32_t), batch->length)) {
        out->batch = &grouper->grouped;
        rc = reorder_rows(grouper, batch, err);
    }
done:
    return rc;
}

void bg_grouper_dispose(struct bg_grouper *grouper)
{
    bg_buf_dispose(&grouper->numbers);
    bg_buf_dispose(&grouper->positions);
    bg_buf_dispose(&grouper->order);
    bg_buf_dispose(&grouper->spans);
    bg_column_dispose(&grouper->grouped);
}

/* The input is stored in blocks. Each is read back whole, and its matches are read past it. */
#include "table/merge/backlog.h"

#include "column/build.h"
#include "column/select.h"

/* What divides the memory budget, to give the share of each. */
#define ROWS_DIVISOR 16
#define MATCHES_DIVISOR 32
#define BLOCK_DIVISOR 32
#define GENERATION_DIVISOR 256
#define MAX_BLOCK_BYTES (16 * BG_MIB)

/* The children of a stored match. */
enum {
    FOUND,
    NUMBER
};

bergy_status bg_backlog_init(struct bg_backlog *backlog, const struct bg_type *input_type,
                             const struct bg_type *found_type, const bergy_runtime *runtime,
                             struct bg_arena *arena, bergy_error *err)
{
    const struct bg_type *parts[] = {
        [FOUND] = found_type, [NUMBER] = bg_type_of(BERGY_KIND_LONG)
    };
    size_t generation_bytes = (size_t)(runtime->memory_budget_bytes / GENERATION_DIVISOR);

    *backlog = (struct bg_backlog){
        .budget_bytes = runtime->memory_budget_bytes,
        .rows = { input_type, runtime->threads, generation_bytes },
        .matches = { bg_type_tuple(parts, BG_COUNT(parts), arena), runtime->threads,
                     generation_bytes },
        .grouper = { .threads = runtime->threads },
    };
    return bg_allocated(backlog->matches.type, err);
}

static size_t block_count(const struct bg_backlog *backlog)
{
    return BG_BUF_COUNT(&backlog->block_ends, uint64_t);
}

static size_t max_block_bytes(const struct bg_backlog *backlog)
{
    return (size_t)BG_MIN(backlog->budget_bytes / BLOCK_DIVISOR, MAX_BLOCK_BYTES);
}

bergy_status bg_backlog_add(struct bg_backlog *backlog, const struct bg_column *input,
                            bergy_error *err)
{
    uint64_t end = bg_input_row_number(input, input->length - 1);
    size_t bytes = bg_column_bytes(input);
    bergy_status rc;

    if (block_count(backlog) > 0 && backlog->last_block_bytes + bytes <= max_block_bytes(backlog)) {
        backlog->block_ends.len -= sizeof end;
        bytes += backlog->last_block_bytes;
    }
    struct bg_span span = { (uint32_t)block_count(backlog), 0, (uint32_t)input->length };
    backlog->last_block_bytes = bytes;
    bg_buf_append(&backlog->block_ends, &end, sizeof end);
    BG_TRY(bg_buf_status(&backlog->block_ends, err));
    BG_TRY(bg_store_add(&backlog->rows, input, &span, 1, err));
    rc = bg_store_shrink(&backlog->rows, (size_t)(backlog->budget_bytes / ROWS_DIVISOR), err);
done:
    return rc;
}

static uint32_t block_of(const struct bg_backlog *backlog, uint64_t number)
{
    const uint64_t *ends = BG_BUF_ITEMS(&backlog->block_ends, uint64_t);
    size_t low = 0;

    for (size_t count = block_count(backlog); count > 1; count -= count / 2) {
        low += ends[low + count / 2 - 1] < number ? count / 2 : 0;
    }
    return (uint32_t)low;
}

bergy_status bg_backlog_match(struct bg_backlog *backlog, const struct bg_column *found,
                              const struct bg_column *keyed, bergy_error *err)
{
    struct bg_buf *blocks = &backlog->grouper.numbers;
    struct bg_column matches = { 0 };
    struct bg_groups groups;
    bergy_status rc;

    BG_TRY(bg_column_init(&matches, backlog->matches.type, err));
    BG_TRY(bg_column_borrow_child(&matches, FOUND, found, err));
    BG_TRY(bg_column_borrow_child(&matches, NUMBER, &keyed->children[BG_INPUT_NUMBER], err));
    matches.length = found->length;
    BG_TRY(bg_buf_resize(blocks, matches.length * sizeof(uint32_t), err));
    for (size_t row = 0; row < matches.length; row++) {
        BG_BUF_ITEMS(blocks, uint32_t)[row] = block_of(backlog, bg_input_row_number(keyed, row));
    }
    BG_TRY(bg_group_rows(&backlog->grouper, &matches, block_count(backlog), &groups, err));
    BG_TRY(bg_store_add(&backlog->matches, groups.batch, groups.spans, groups.span_count, err));
    rc = bg_store_shrink(&backlog->matches, (size_t)(backlog->budget_bytes / MATCHES_DIVISOR), err);
done:
    bg_column_dispose(&matches);
    return rc;
}

bergy_status bg_backlog_no_match(struct bg_backlog *backlog, const struct bg_column *keyed,
                                 bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t row = 0; rc == BERGY_OK && row < keyed->length; row++) {
        rc = bg_roaring_add(&backlog->unmatched, bg_input_row_number(keyed, row), err);
    }
    return rc;
}

struct visit {
    struct bg_backlog *backlog;
    bg_backlog_visitor visit;
    void *context;
    size_t block;
    struct bg_column rows, matches; /* Of the block. */
    struct bg_column chosen;
    struct bg_buf scratch;
};

/* Gives the matches from `start` on, each beside its row of the input. */
static bergy_status give_pairs(struct visit *visit, const struct bg_column *matches, size_t start,
                               size_t count, bergy_error *err)
{
    const uint64_t *numbers = BG_BUF_ITEMS(&matches->children[NUMBER].values, uint64_t) + start;
    uint64_t first = bg_input_row_number(&visit->rows, 0);
    struct bg_column found = { 0 };
    bergy_status rc;

    BG_TRY(bg_buf_resize(&visit->scratch, count * sizeof(uint32_t), err));
    uint32_t *rows = BG_BUF_ITEMS(&visit->scratch, uint32_t);
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)(numbers[i] - first);
    }
    BG_TRY(bg_batch_reorder(&visit->chosen, &visit->rows, rows, count, visit->backlog->rows.threads,
                            err));
    BG_TRY(bg_column_slice(&matches->children[FOUND], start, count, &found, err));
    rc = visit->visit(visit->context, &found, &visit->chosen, err);
done:
    bg_column_dispose(&found);
    return rc;
}

/* A row may have many matches, so no more are paired at once than the block has rows. */
static bergy_status give_matches(void *context, const struct bg_column *matches, bergy_error *err)
{
    struct visit *visit = context;
    struct bg_grouper *sorter = &visit->backlog->grouper;
    const uint64_t *numbers = BG_BUF_ITEMS(&matches->children[NUMBER].values, uint64_t);
    uint64_t first = bg_input_row_number(&visit->rows, 0);
    size_t most = visit->rows.length;
    struct bg_groups sorted;
    bergy_status rc;

    BG_TRY(bg_buf_resize(&sorter->numbers, matches->length * sizeof(uint32_t), err));
    for (size_t i = 0; i < matches->length; i++) {
        BG_BUF_ITEMS(&sorter->numbers, uint32_t)[i] = (uint32_t)(numbers[i] - first);
    }
    BG_TRY(bg_group_rows(sorter, matches, most, &sorted, err));
    for (size_t start = 0; start < matches->length; start += most) {
        BG_TRY(give_pairs(visit, sorted.batch, start, BG_MIN(most, matches->length - start), err));
    }
done:
    return rc;
}

static bergy_status give_unmatched(struct visit *visit, bergy_error *err)
{
    size_t count = visit->rows.length;
    bergy_status rc;

    BG_TRY(bg_buf_resize(&visit->scratch, bg_bits_bytes(count), err));
    uint8_t *bits = memset(visit->scratch.data, 0xFF, visit->scratch.len);
    bg_roaring_mask(&visit->backlog->unmatched, bg_input_row_number(&visit->rows, 0), count, bits);
    bg_bits_invert(bits, count);
    bg_column_clear(&visit->chosen);
    BG_TRY(bg_column_filter(&visit->chosen, &visit->rows, bits, err));
    if (visit->chosen.length > 0) {
        rc = visit->visit(visit->context, NULL, &visit->chosen, err);
    }
done:
    return rc;
}

static bergy_status give_block(void *context, const struct bg_column *rows, bergy_error *err)
{
    struct visit *visit = context;
    const struct bg_backlog *backlog = visit->backlog;

    (void)rows;
    bergy_status rc = bg_store_read(&backlog->matches, visit->block, max_block_bytes(backlog),
                                    &visit->matches, (struct bg_sink){ give_matches, visit }, err);
    return rc == BERGY_OK ? give_unmatched(visit, err) : rc;
}

bergy_status bg_backlog_visit(struct bg_backlog *backlog, bg_backlog_visitor visitor, void *context,
                              bergy_error *err)
{
    struct visit visit = { backlog, visitor, .context = context };
    bergy_status rc = bg_column_init(&visit.chosen, backlog->rows.type, err);

    for (; rc == BERGY_OK && visit.block < block_count(backlog); visit.block++) {
        rc = bg_store_read(&backlog->rows, visit.block, SIZE_MAX, &visit.rows,
                           (struct bg_sink){ give_block, &visit }, err);
    }
    bg_column_dispose(&visit.rows);
    bg_column_dispose(&visit.matches);
    bg_column_dispose(&visit.chosen);
    bg_buf_dispose(&visit.scratch);
    return rc;
}

void bg_backlog_dispose(struct bg_backlog *backlog)
{
    bg_store_dispose(&backlog->rows);
    bg_buf_dispose(&backlog->block_ends);
    bg_store_dispose(&backlog->matches);
    bg_grouper_dispose(&backlog->grouper);
    bg_roaring_dispose(&backlog->unmatched);
    *backlog = (struct bg_backlog){ 0 };
}

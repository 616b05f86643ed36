/*
 * A hash join. The input's keys are held in memory, and the table's rows are probed against it.
 *
 * Input that outgrows its share of the budget is split by the hash of its keys, and set aside. The
 * table's rows that may match are then split alike, and each pair of parts is joined in the same
 * way. No split can divide the rows of one key, so the last level joins them a portion at a time.
 */
#include "table/merge/join.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/hint.h"
#include "base/options.h"
#include "column/build.h"
#include "column/keys.h"
#include "column/select.h"
#include "write/grouper.h"

/* The first split knows nothing of the input's size. A part is seldom much too large. */
#define FIRST_PART_BITS 6
#define LATER_PART_BITS 3
#define MAX_DEPTH 6
#define MIN_BUDGET_BYTES (4 * BG_KIB)
#define MAX_SHARE_BYTES (32 * BG_MIB) /* A larger hash table is slower than a split. */
#define BLOOM_BYTES_PER_KEY 2
#define NO_ROW UINT32_MAX

/* Shares of the budget, in 64ths. */
#define SHARE_HELD 6
#define SHARE_STORE 4
#define SHARE_BLOOM 4
#define SHARE_BATCH 1

/* The input that is in memory. */
struct held {
    struct bg_column rows;
    struct bg_keys keys;
    struct bg_buf key_by_row;   /* uint32_t */
    struct bg_buf row_by_key;   /* uint32_t: the last row that counts. */
    struct bg_buf earlier_rows; /* uint32_t, by row: the one before it with its key, or NO_ROW. */
    struct bg_buf is_matched;   /* A byte for each key. */
};

/* The rows of one side, by part. */
struct parts {
    struct bg_store store;
    struct bg_grouper grouper;
};

struct bg_join {
    const struct bg_join_setup *setup;
    /* Which part of which join this one is for. The first join has no parent. */
    const struct bg_join *parent;
    size_t part, depth;
    struct held held;
    uint64_t input_rows;
    bool is_split;
    struct parts input, table;
    struct bg_buf bloom; /* Of the input's keys. Only the first join has one. */
    struct bg_buf scratch;
};

static size_t share(const struct bg_join *join, size_t sixty_fourths)
{
    uint64_t budget = BG_MAX(join->setup->runtime->memory_budget_bytes, MIN_BUDGET_BYTES);
    return (size_t)BG_MIN(budget / 64 * sixty_fourths, MAX_SHARE_BYTES);
}

static unsigned part_bits(const struct bg_join *join)
{
    return join->depth == 0 ? FIRST_PART_BITS : LATER_PART_BITS;
}

static void init_parts(const struct bg_join *join, struct parts *parts, const struct bg_type *type)
{
    size_t threads = join->setup->runtime->threads;
    *parts = (struct parts){ .store = { type, threads,
                                        .generation_bytes = share(join, SHARE_STORE) / 8 },
                             .grouper = { .threads = threads } };
}

static void init_join(struct bg_join *join, const struct bg_join_setup *setup,
                      const struct bg_join *parent, size_t part)
{
    *join =
        (struct bg_join){ setup, parent, part, .depth = parent != NULL ? parent->depth + 1 : 0 };
    init_parts(join, &join->input, setup->input_type);
    init_parts(join, &join->table, setup->found_type);
}

static void dispose_held(struct held *held)
{
    bg_column_dispose(&held->rows);
    bg_keys_dispose(&held->keys);
    bg_buf_dispose(&held->key_by_row);
    bg_buf_dispose(&held->row_by_key);
    bg_buf_dispose(&held->earlier_rows);
    bg_buf_dispose(&held->is_matched);
    *held = (struct held){ 0 };
}

static void dispose_join(struct bg_join *join)
{
    dispose_held(&join->held);
    bg_store_dispose(&join->input.store);
    bg_grouper_dispose(&join->input.grouper);
    bg_store_dispose(&join->table.store);
    bg_grouper_dispose(&join->table.grouper);
    bg_buf_dispose(&join->bloom);
    bg_buf_dispose(&join->scratch);
}

/* Adding 0 turns -0 into 0, and changes no other value. */
static bergy_status join_zeros(struct bg_column *column, bergy_error *err)
{
    bergy_status rc = bg_buf_resize(&column->values, column->values.len, err);
    for (size_t row = 0; rc == BERGY_OK && row < column->length; row++) {
        if (column->type->rep == BG_REP_F32) {
            BG_BUF_ITEMS(&column->values, float)[row] += 0.0F;
        } else {
            BG_BUF_ITEMS(&column->values, double)[row] += 0.0;
        }
    }
    return rc;
}

/* Fills the zeroed `out` with the flat key columns of a batch of either side. */
static bergy_status find_keys(const struct bg_join *join, const struct bg_column *batch,
                              struct bg_column *out, bergy_error *err)
{
    const struct bg_key *key = join->setup->key;
    bergy_status rc;

    BG_TRY(bg_column_init(out, key->flat, err));
    out->length = batch->length;
    for (size_t i = 0; i < key->count; i++) {
        /* Both sides have their keys in their first child. */
        BG_TRY(bg_column_borrow_child(out, i, bg_column_find(batch->children, key->ids[i]), err));
        if (join->setup->joins_zeros && bg_type_is_float(out->children[i].type)) {
            BG_TRY(join_zeros(&out->children[i], err));
        }
    }
done:
    return rc;
}

static bool is_later(const struct bg_column *rows, size_t row, size_t than)
{
    const struct bg_column *order = &rows->children[BG_INPUT_ORDER];
    return bg_str_compare(bg_column_str(order, row), bg_column_str(order, than)) >= 0;
}

static bergy_status refuse_repeat(const struct bg_column *rows, size_t first, size_t second,
                                  bergy_error *err)
{
    bg_error_set(err, BERGY_INVALID, "rows %zu and %zu of the input have a duplicate key",
                 bg_input_row_number(rows, first), bg_input_row_number(rows, second));
    bergy_status rc = bg_key_name_row(&rows->children[BG_INPUT_KEY], second, err);
    bg_error_append(err, "; to take the latest, name the column that tells (%s)",
                    bg_hint(BG_HINT_LATEST_BY).text);
    return rc;
}

/* Enters the rows from `start` on, whose keys are numbered already. */
static bergy_status chain_rows(struct held *held, enum bg_repeats repeats, size_t start,
                               bergy_error *err)
{
    size_t known = BG_BUF_COUNT(&held->row_by_key, uint32_t);
    bergy_status rc;

    bg_buf_append_repeated(&held->row_by_key, 0xFF,
                           (bg_keys_count(&held->keys) - known) * sizeof(uint32_t));
    BG_TRY(bg_buf_status(&held->row_by_key, err));
    BG_TRY(bg_buf_resize(&held->earlier_rows, held->rows.length * sizeof(uint32_t), err));
    for (size_t row = start; row < held->rows.length; row++) {
        uint32_t key = BG_BUF_ITEMS(&held->key_by_row, uint32_t)[row];
        uint32_t *last = &BG_BUF_ITEMS(&held->row_by_key, uint32_t)[key];
        if (*last != NO_ROW && repeats == BG_REPEATS_REFUSED) {
            return refuse_repeat(&held->rows, *last, row, err);
        }
        BG_BUF_ITEMS(&held->earlier_rows, uint32_t)
        [row] = repeats == BG_REPEATS_LATEST ? NO_ROW : *last;
        if (*last == NO_ROW || repeats != BG_REPEATS_LATEST || is_later(&held->rows, row, *last)) {
            *last = (uint32_t)row;
        }
    }
done:
    return rc;
}

static bergy_status hold_rows(struct bg_join *join, const struct bg_column *input, bergy_error *err)
{
    struct held *held = &join->held;
    size_t start = held->rows.length;
    struct bg_column keys = { 0 };
    bergy_status rc;

    BG_TRY(held->rows.type == NULL ? bg_column_init(&held->rows, join->setup->input_type, err)
                                   : BERGY_OK);
    BG_TRY(bg_column_append_rows(&held->rows, input, 0, input->length, err));
    BG_TRY(bg_buf_resize(&held->key_by_row, held->rows.length * sizeof(uint32_t), err));
    BG_TRY(find_keys(join, input, &keys, err));
    BG_TRY(bg_keys_add(&held->keys, &keys, BG_BUF_ITEMS(&held->key_by_row, uint32_t) + start, err));
    rc = chain_rows(held, join->setup->repeats, start, err);
done:
    bg_column_dispose(&keys);
    return rc;
}

static size_t held_bytes(const struct held *held)
{
    return bg_column_bytes(&held->rows) + bg_keys_memory_bytes(&held->keys) + held->key_by_row.len +
           held->row_by_key.len + held->earlier_rows.len;
}

/* How many of the held rows make a batch. */
static size_t batch_rows(const struct bg_join *join)
{
    size_t row_bytes = bg_column_bytes(&join->held.rows) / join->held.rows.length + 1;
    return BG_MIN(share(join, SHARE_BATCH) / row_bytes + 1, BG_BATCH_ROWS);
}

/* Fills the zeroed `out` with the rows that a list of uint32_t names, and empties the list. */
static bergy_status take_listed(const struct bg_column *from, struct bg_buf *rows,
                                struct bg_column *out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_buf_status(rows, err));
    BG_TRY(bg_column_init(out, from->type, err));
    rc = bg_column_take(out, from, BG_BUF_ITEMS(rows, uint32_t), BG_BUF_COUNT(rows, uint32_t), err);
    rows->len = 0;
done:
    return rc;
}

/* Gives `sink` the held rows that count, in order, apart from those whose key was matched. */
static bergy_status give_held(const struct bg_join *join, const struct held *held, size_t max_rows,
                              struct bg_sink sink, bergy_error *err)
{
    bool all_count = join->setup->repeats != BG_REPEATS_LATEST;
    struct bg_column batch = { 0 };
    struct bg_buf rows = { 0 };
    bergy_status rc = BERGY_OK;

    for (uint32_t row = 0; row < held->rows.length; row++) {
        uint32_t key = BG_BUF_ITEMS(&held->key_by_row, uint32_t)[row];
        if ((held->is_matched.len == 0 || !held->is_matched.data[key]) &&
            (all_count || BG_BUF_ITEMS(&held->row_by_key, uint32_t)[key] == row)) {
            bg_buf_append(&rows, &row, sizeof row);
        }
        if (BG_BUF_COUNT(&rows, uint32_t) == max_rows || row + 1 == held->rows.length) {
            BG_TRY(take_listed(&held->rows, &rows, &batch, err));
            BG_TRY(batch.length > 0 ? sink.write(sink.context, &batch, err) : BERGY_OK);
            bg_column_dispose(&batch);
        }
    }
done:
    bg_column_dispose(&batch);
    bg_buf_dispose(&rows);
    return rc;
}

/* Matches that wait to be reported: lists of uint32_t. */
struct pairs {
    struct bg_buf found, input;
};

static bergy_status report_pairs(const struct bg_join *join, const struct bg_column *found,
                                 struct pairs *pairs, bergy_error *err)
{
    struct bg_column sides[2] = { { 0 }, { 0 } };
    bergy_status rc;

    BG_TRY(take_listed(found, &pairs->found, &sides[0], err));
    BG_TRY(take_listed(&join->held.rows, &pairs->input, &sides[1], err));
    if (sides[0].length > 0) {
        rc = join->setup->matched(join->setup->context, &sides[0], &sides[1], err);
    }
done:
    bg_column_dispose(&sides[0]);
    bg_column_dispose(&sides[1]);
    return rc;
}

static bergy_status refuse_twins(const struct bg_column *keys, size_t row, bergy_error *err)
{
    bg_error_set(err, BERGY_INVALID,
                 "one row of the input would replace several, so choose a key that tells them "
                 "apart, or delete them first; the table has this key twice");
    return bg_key_name_row(keys, row, err);
}

static bergy_status probe(void *context, const struct bg_column *found, bergy_error *err)
{
    struct bg_join *join = context;
    struct held *held = &join->held;
    const uint32_t *earlier = BG_BUF_ITEMS(&held->earlier_rows, uint32_t);
    size_t max_pairs = batch_rows(join);
    struct bg_column keys = { 0 };
    struct pairs pairs = { 0 };
    bergy_status rc;

    BG_TRY(find_keys(join, found, &keys, err));
    BG_TRY(bg_buf_resize(&join->scratch, found->length * sizeof(uint32_t), err));
    uint32_t *numbers = BG_BUF_ITEMS(&join->scratch, uint32_t);
    BG_TRY(bg_keys_find(&held->keys, &keys, numbers, err));
    for (uint32_t row = 0; row < found->length; row++) {
        if (numbers[row] == BG_NO_KEY) {
            continue;
        }
        bool is_twin = held->is_matched.data[numbers[row]] && join->setup->is_one_to_one;
        BG_TRY(is_twin ? refuse_twins(&keys, row, err) : BERGY_OK);
        held->is_matched.data[numbers[row]] = true;
        for (uint32_t match = BG_BUF_ITEMS(&held->row_by_key, uint32_t)[numbers[row]];
             match != NO_ROW; match = join->setup->needs_pairs ? earlier[match] : NO_ROW) {
            bg_buf_append(&pairs.found, &row, sizeof row);
            bg_buf_append(&pairs.input, &match, sizeof match);
            if (BG_BUF_COUNT(&pairs.found, uint32_t) == max_pairs) {
                BG_TRY(report_pairs(join, found, &pairs, err));
            }
        }
    }
    rc = report_pairs(join, found, &pairs, err);
done:
    bg_column_dispose(&keys);
    bg_buf_dispose(&pairs.found);
    bg_buf_dispose(&pairs.input);
    return rc;
}

static bergy_status read_part(const struct bg_join *join, const struct parts *parts, size_t part,
                              struct bg_sink sink, bergy_error *err)
{
    struct bg_column batch = { 0 };
    bergy_status rc =
        bg_store_read(&parts->store, part, share(join, SHARE_BATCH), &batch, sink, err);
    bg_column_dispose(&batch);
    return rc;
}

static bergy_status read_table(const struct bg_join *join, struct bg_sink sink, bergy_error *err)
{
    return join->parent != NULL ? read_part(join, &join->parent->table, join->part, sink, err)
                                : join->setup->read_table(join->setup->context, sink, err);
}

/* Joins the rows that are held, and lets go of them. */
static bergy_status join_held(struct bg_join *join, bergy_error *err)
{
    const struct bg_join_setup *setup = join->setup;
    struct held *held = &join->held;
    bergy_status rc;

    if (held->rows.length == 0) {
        return BERGY_OK;
    }
    bg_buf_append_repeated(&held->is_matched, false, bg_keys_count(&held->keys));
    BG_TRY(bg_buf_status(&held->is_matched, err));
    BG_TRY(read_table(join, (struct bg_sink){ probe, join }, err));
    BG_TRY(give_held(join, held, batch_rows(join),
                     (struct bg_sink){ setup->not_matched, setup->context }, err));
    rc = bg_runtime_report(setup->runtime, &(bergy_progress){ 0 }, err);
done:
    dispose_held(held);
    return rc;
}

/* Leaves a hash of each row's key in the scratch buffer. */
static bergy_status hash_keys(struct bg_join *join, const struct bg_column *batch, bergy_error *err)
{
    struct bg_column keys = { 0 };
    bergy_status rc = find_keys(join, batch, &keys, err);
    rc = rc == BERGY_OK ? bg_keys_hash(&keys, &join->scratch, err) : rc;
    bg_column_dispose(&keys);
    return rc;
}

/* The scratch buffer has the rows' hashes. Each level mixes them anew, to split them differently.
 */
static bergy_status store_rows(struct bg_join *join, struct parts *parts,
                               const struct bg_column *batch, bergy_error *err)
{
    const uint64_t *hashes = BG_BUF_ITEMS(&join->scratch, uint64_t);
    struct bg_groups groups;
    bergy_status rc;

    BG_TRY(bg_buf_resize(&parts->grouper.numbers, batch->length * sizeof(uint32_t), err));
    for (size_t row = 0; row < batch->length; row++) {
        BG_BUF_ITEMS(&parts->grouper.numbers, uint32_t)
        [row] = (uint32_t)(bg_hash_u64(hashes[row] + join->depth) >> (64 - part_bits(join)));
    }
    BG_TRY(bg_group_rows(&parts->grouper, batch, 1U << part_bits(join), &groups, err));
    BG_TRY(bg_store_add(&parts->store, groups.batch, groups.spans, groups.span_count, err));
    rc = bg_store_shrink(&parts->store, share(join, SHARE_STORE), err);
done:
    return rc;
}

static bergy_status store_input(void *context, const struct bg_column *input, bergy_error *err)
{
    struct bg_join *join = context;
    bergy_status rc = hash_keys(join, input, err);
    return rc == BERGY_OK ? store_rows(join, &join->input, input, err) : rc;
}

static bergy_status add_to_bloom(void *context, const struct bg_column *input, bergy_error *err)
{
    struct bg_join *join = context;
    bergy_status rc = input->length > 0 ? hash_keys(join, input, err) : BERGY_OK;
    for (size_t row = 0; rc == BERGY_OK && row < input->length; row++) {
        uint64_t hash = BG_BUF_ITEMS(&join->scratch, uint64_t)[row];
        *bg_bloom_word(&join->bloom, hash) |= bg_bloom_bits(hash);
    }
    return rc;
}

static bergy_status build_bloom(struct bg_join *join, bergy_error *err)
{
    size_t bytes = sizeof(uint64_t);
    while (bytes < join->input_rows * BLOOM_BYTES_PER_KEY &&
           bytes * 2 <= share(join, SHARE_BLOOM)) {
        bytes *= 2;
    }
    bg_buf_append_repeated(&join->bloom, 0, bytes);
    bergy_status rc = bg_buf_status(&join->bloom, err);
    for (size_t part = 0; rc == BERGY_OK && part < 1U << part_bits(join); part++) {
        rc = read_part(join, &join->input, part, (struct bg_sink){ add_to_bloom, join }, err);
    }
    return rc;
}

/* Sets aside only the rows that pass the bloom filter, since the table may be far the larger. */
static bergy_status store_table(void *context, const struct bg_column *found, bergy_error *err)
{
    struct bg_join *join = context;
    struct bg_column passed = { 0 };
    struct bg_buf rows = { 0 };
    bergy_status rc;

    BG_TRY(hash_keys(join, found, err));
    uint64_t *hashes = BG_BUF_ITEMS(&join->scratch, uint64_t);
    for (uint32_t row = 0; row < found->length; row++) {
        uint64_t hash = hashes[row];
        if (join->bloom.len == 0 ||
            (bg_bloom_bits(hash) & ~*bg_bloom_word(&join->bloom, hash)) == 0) {
            hashes[BG_BUF_COUNT(&rows, uint32_t)] = hash;
            bg_buf_append(&rows, &row, sizeof row);
        }
    }
    BG_TRY(take_listed(found, &rows, &passed, err));
    rc = passed.length > 0 ? store_rows(join, &join->table, &passed, err) : BERGY_OK;
done:
    bg_column_dispose(&passed);
    bg_buf_dispose(&rows);
    return rc;
}

static bergy_status hold_again(void *context, const struct bg_column *input, bergy_error *err)
{
    return hold_rows(context, input, err);
}

/* Lets go of the held rows, and gives those that count to a function of the join. */
static bergy_status pass_on(struct bg_join *join, bg_batch_visitor take, bergy_error *err)
{
    size_t max_rows = batch_rows(join);
    struct held held = join->held;

    join->held = (struct held){ 0 };
    bergy_status rc = give_held(join, &held, max_rows, (struct bg_sink){ take, join }, err);
    dispose_held(&held);
    return rc;
}

static bergy_status make_room(struct bg_join *join, bergy_error *err)
{
    enum bg_repeats repeats = join->setup->repeats;
    size_t key_count = bg_keys_count(&join->held.keys);

    if (repeats == BG_REPEATS_LATEST && key_count <= join->held.rows.length / 2) {
        return pass_on(join, hold_again, err);
    }
    if (join->depth < MAX_DEPTH) {
        join->is_split = true;
        return pass_on(join, store_input, err);
    }
    /* Rows that must be compared with each other stay. So few keys are left that they are few. */
    return repeats == BG_REPEATS_ALLOWED ? join_held(join, err) : BERGY_OK;
}

bergy_status bg_join_add(struct bg_join *join, const struct bg_column *input, bergy_error *err)
{
    join->input_rows += input->length;
    if (input->length == 0 || join->is_split) {
        return input->length > 0 ? store_input(join, input, err) : BERGY_OK;
    }
    bergy_status rc = hold_rows(join, input, err);
    return rc == BERGY_OK && join->held.rows.length > 1 &&
                   held_bytes(&join->held) > share(join, SHARE_HELD)
               ? make_room(join, err)
               : rc;
}

static bergy_status add_to_part(void *context, const struct bg_column *input, bergy_error *err)
{
    return bg_join_add(context, input, err);
}

static bergy_status join_part(const struct bg_join *parent, size_t part, bergy_error *err)
{
    struct bg_join join;

    init_join(&join, parent->setup, parent, part);
    bergy_status rc =
        read_part(parent, &parent->input, part, (struct bg_sink){ add_to_part, &join }, err);
    rc = rc == BERGY_OK ? bg_join_finish(&join, err) : rc;
    dispose_join(&join);
    return rc;
}

/* A join below the first keeps nothing in memory while those below it run. */
static bergy_status put_away(const struct bg_join *join, struct parts *parts, bergy_error *err)
{
    bg_grouper_dispose(&parts->grouper);
    return join->parent != NULL ? bg_store_shrink(&parts->store, 0, err) : BERGY_OK;
}

bergy_status bg_join_finish(struct bg_join *join, bergy_error *err)
{
    bergy_status rc;

    if (!join->is_split) {
        return join_held(join, err);
    }
    BG_TRY(put_away(join, &join->input, err));
    BG_TRY(join->parent == NULL ? build_bloom(join, err) : BERGY_OK);
    BG_TRY(read_table(join, (struct bg_sink){ store_table, join }, err));
    BG_TRY(put_away(join, &join->table, err));
    bg_buf_dispose(&join->bloom);
    for (size_t part = 0; part < 1U << part_bits(join); part++) {
        BG_TRY(join_part(join, part, err));
    }
done:
    return rc;
}

bergy_status bg_join_new(const struct bg_join_setup *setup, struct bg_join **out, bergy_error *err)
{
    *out = BG_NEW(struct bg_join);
    if (*out != NULL) {
        init_join(*out, setup, NULL, 0);
    }
    return bg_allocated(*out, err);
}

void bg_join_free(struct bg_join *join)
{
    if (join != NULL) {
        dispose_join(join);
        bg_free(join);
    }
}

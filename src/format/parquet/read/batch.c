/* Running a plan's leaves, in parallel, and completing what they built. */
#include "format/parquet/read/batch.h"

#include <stdlib.h>

#include "base/pool.h"
#include "column/build.h"
#include "column/narrow.h"
#include "column/views.h"

/* Fewer values than this are decoded before another thread would have woken. */
#define MIN_PARALLEL_VALUES 16384
/* So many bytes of a page take as long to inflate as a value to decode. */
#define BYTES_PER_VALUE 16

static int compare_jobs(const void *a, const void *b)
{
    const struct pqr_job *first = a;
    const struct pqr_job *second = b;
    if (first->bytes != second->bytes) {
        return first->bytes > second->bytes ? -1 : 1;
    }
    return first->leaf < second->leaf ? -1 : 1;
}

static enum pqr_leaf_mode mode_of(const struct pqr_field *field)
{
    if (field->kind == PQ_FROM_LEVELS) {
        return PQ_LEVELS_ONLY;
    }
    return field->parent->parent == NULL ? PQ_FLAT : PQ_NESTED;
}

bergy_status pqr_batcher_init(struct pqr_batcher *batcher, const struct pqr_plan *plan,
                              const struct bg_parquet_file *file, size_t group,
                              struct bg_arena *arena, bergy_error *err)
{
    size_t count = plan->leaf_count;

    batcher->leaves = BG_ARENA_ARRAY(arena, struct pqr_leaf, count);
    batcher->jobs = BG_ARENA_ARRAY(arena, struct pqr_job, count);
    batcher->columns = BG_ARENA_ARRAY(arena, struct bg_column *, plan->field_count);
    batcher->shredded = BG_ARENA_ARRAY(arena, struct bg_column, plan->field_count);
    if (batcher->leaves == NULL || batcher->jobs == NULL || batcher->columns == NULL ||
        batcher->shredded == NULL) {
        return bg_no_memory(err);
    }
    batcher->plan = plan;
    batcher->first_position = file->info.groups[group].first_row;
    for (size_t i = 0; i < count; i++) {
        const struct pqr_field *field = plan->leaves[i];
        bergy_status rc = pqr_leaf_init(&batcher->leaves[i], file, group, &field->conversion,
                                        mode_of(field), count, err);
        if (rc != BERGY_OK) {
            pqr_node_blame(field->node, err);
            return rc;
        }
        batcher->jobs[i] = (struct pqr_job){ batcher->leaves[i].chunk->decoded_bytes, i };
    }
    qsort(batcher->jobs, count, sizeof *batcher->jobs, compare_jobs);
    return BERGY_OK;
}

void pqr_batcher_dispose(struct pqr_batcher *batcher)
{
    for (size_t i = 0; batcher->plan != NULL && i < batcher->plan->leaf_count; i++) {
        pqr_leaf_dispose(&batcher->leaves[i]);
    }
    for (size_t i = 0; batcher->plan != NULL && i < batcher->plan->field_count; i++) {
        if (batcher->shredded[i].type != NULL) {
            bg_column_dispose(&batcher->shredded[i]);
        }
    }
}

/* A variant is still to be rebuilt from its parts. */
static bool is_in_variant(const struct pqr_field *field)
{
    return field != NULL &&
           (field->field->type->kind == BERGY_KIND_VARIANT || is_in_variant(field->parent));
}

void pqr_batcher_use_layout(struct pqr_batcher *batcher, bergy_layout layout)
{
    for (size_t i = 0; i < batcher->plan->leaf_count; i++) {
        const struct pqr_field *field = batcher->plan->leaves[i];
        struct pqr_leaf *leaf = &batcher->leaves[i];
        if (field->kind == PQ_FROM_VALUES && !is_in_variant(field)) {
            const struct bg_type *type = field->field->type;
            leaf->is_narrow = leaf->mode == PQ_FLAT && bg_type_is_narrowed(type, layout);
            leaf->makes_views = !leaf->is_narrow && bg_layout_base(layout) == BERGY_LAYOUT_VIEWS &&
                                bg_type_takes_views(type);
        }
    }
}

static bergy_status bind(struct pqr_batcher *batcher, const struct pqr_field *field,
                         struct bg_column *column, bergy_error *err)
{
    struct bg_column *children = column->children;
    bergy_status rc = BERGY_OK;

    batcher->columns[field->index] = column;
    if (field->kind == PQ_FROM_SHREDDED) {
        children = &batcher->shredded[field->index];
        bg_column_dispose(children);
        BG_TRY(bg_column_init(children, field->children[0].field->type, err));
    }
    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(bind(batcher, &field->children[i], &children[i], err));
    }
done:
    return rc;
}

bergy_status pqr_batcher_begin(struct pqr_batcher *batcher, struct bg_column *batch,
                               bergy_error *err)
{
    const struct pqr_plan *plan = batcher->plan;
    bergy_status rc;

    BG_TRY(bg_column_init(batch, plan->root.field->type, err));
    BG_TRY(bind(batcher, &plan->root, batch, err));
    for (size_t i = 0; i < plan->leaf_count; i++) {
        if (batcher->leaves[i].makes_views) {
            BG_TRY(bg_column_to_views(batcher->columns[plan->leaves[i]->index], err));
        } else if (batcher->leaves[i].is_narrow) {
            BG_TRY(bg_column_to_narrow(batcher->columns[plan->leaves[i]->index], err));
        }
    }
done:
    return rc;
}

struct step {
    struct pqr_batcher *batcher;
    const struct pqr_rows *rows;
    struct pqr_scratch *scratches;
};

static bergy_status decode_leaf(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct step *step = context;
    struct pqr_batcher *batcher = step->batcher;
    struct pqr_leaf *leaf = &batcher->leaves[batcher->jobs[index].leaf];
    const struct pqr_field *field = batcher->plan->leaves[batcher->jobs[index].leaf];
    struct pqr_scratch *scratch = &step->scratches[worker];

    bergy_status rc =
        leaf->mode == PQ_FLAT
            ? pqr_decode_flat(leaf, step->rows, scratch, batcher->columns[field->index], err)
            : pqr_decode_nested(leaf, field, step->rows, scratch, batcher->columns, err);
    if (rc != BERGY_OK) {
        pqr_node_blame(field->node, err);
    }
    return rc;
}

static bergy_status append_positions(uint64_t first, const struct pqr_rows *rows,
                                     struct bg_column *out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_column_extend_values(out, rows->picked, err));
    uint64_t *positions = BG_BUF_ITEMS(&out->values, uint64_t) + out->length;
    for (size_t i = 0; i < rows->picked; i++) {
        positions[i] = first + (rows->picks != NULL ? rows->picks[i] : i);
    }
    rc = bg_column_append_validity(out, NULL, 0, rows->picked, err);
done:
    return rc;
}

/* Even one row costs the first pages and the dictionaries of its chunks. */
static bool is_small(const struct pqr_batcher *batcher, const struct pqr_rows *rows)
{
    size_t cost = 0;
    for (size_t i = 0; i < batcher->plan->leaf_count && cost < MIN_PARALLEL_VALUES; i++) {
        const struct pqr_leaf *leaf = &batcher->leaves[i];
        int64_t unread_bytes = leaf->is_loaded ? 0 : BG_MAX(leaf->chunk->decoded_bytes, 0);
        cost += rows->count + (size_t)unread_bytes / BYTES_PER_VALUE;
    }
    return cost < MIN_PARALLEL_VALUES;
}

bergy_status pqr_batcher_add(struct pqr_batcher *batcher, const struct pqr_rows *rows,
                             struct pqr_scratch *scratches, size_t threads, bergy_error *err)
{
    const struct pqr_plan *plan = batcher->plan;
    struct bg_column *batch = batcher->columns[plan->root.index];
    struct step step = { batcher, rows, scratches };
    bergy_status rc;

    BG_TRY(bg_parallel_for(plan->leaf_count, is_small(batcher, rows) ? 1 : threads, decode_leaf,
                           &step, err));
    for (size_t i = 0; i < plan->root.child_count; i++) {
        if (plan->root.children[i].kind == PQ_FROM_POSITION) {
            BG_TRY(append_positions(batcher->first_position + rows->first, rows,
                                    &batch->children[i], err));
        }
    }
    batch->length += rows->picked;
done:
    return rc;
}

bergy_status pqr_field_fill(const struct pqr_field *field, size_t count, struct bg_column *out,
                            bergy_error *err)
{
    if (field->kind == PQ_FROM_CONSTANT) {
        return bg_column_append_repeated(out, field->constant, count, err);
    }
    return bg_column_append_default(out, field->field, BG_INITIAL_DEFAULT, count, err);
}

static bergy_status disagree(const struct pqr_field *field, bergy_error *err)
{
    bg_error_set(err, BERGY_CORRUPT, "its levels contradict those of the columns beside it");
    pqr_node_blame(field->node, err);
    return BERGY_CORRUPT;
}

static bool is_null_wherever(const struct bg_column *child, const struct bg_column *parent)
{
    uint64_t stray = 0;
    if (child->null_count < parent->null_count || parent->null_count == 0) {
        return parent->null_count == 0;
    }
    for (size_t start = 0; start < child->length; start += 64) {
        stray |= bg_bits_word(child->validity.data, start, child->length) &
                 ~bg_bits_word(parent->validity.data, start, child->length);
    }
    return stray == 0;
}

/*
 * Checks that a stored child is null wherever its parent is. A child that the file lacks is made
 * null there.
 */
static bergy_status settle_nulls(const struct pqr_field *field, struct bg_column *column,
                                 const struct bg_column *parent, bergy_error *err)
{
    bool is_stored = field->kind == PQ_FROM_VALUES || field->driver != NULL;
    size_t inherited = parent->type->rep == BG_REP_STRUCT ? parent->null_count : 0;
    bergy_status rc = BERGY_OK;

    if (inherited > 0 && !is_stored) {
        BG_TRY(bg_column_mask(column, parent->validity.data, err));
    } else if (inherited > 0 && !is_null_wherever(column, parent)) {
        return disagree(field, err);
    }
    if (field->field->required && column->null_count > inherited) {
        rc = bg_fail(err, BERGY_INVALID,
                     "the required column %s holds a null; make it optional to read this file",
                     field->field->name);
    }
done:
    return rc;
}

static bergy_status rebuild_variant(const struct pqr_field *field, struct bg_column *stored,
                                    struct bg_column *out, bergy_error *err)
{
    bergy_status rc = bg_column_unshred(stored, field->shredding, err);
    if (rc != BERGY_OK) {
        pqr_node_blame(field->node, err);
        return rc;
    }
    bg_column_dispose(out);
    *out = bg_column_move(stored);
    return BERGY_OK;
}

static bergy_status finish_field(struct pqr_batcher *batcher, const struct pqr_field *field,
                                 size_t length, bergy_error *err)
{
    struct bg_column *column = batcher->columns[field->index];
    bergy_status rc = BERGY_OK;

    if (field->kind == PQ_FROM_CONSTANT || field->kind == PQ_FROM_DEFAULT) {
        return pqr_field_fill(field, length, column, err);
    }
    if (field->kind == PQ_FROM_SHREDDED) {
        BG_TRY(finish_field(batcher, field->children, length, err));
        return rebuild_variant(field, &batcher->shredded[field->index], column, err);
    }
    if (field->kind == PQ_FROM_CHILDREN && field->driver == NULL) {
        column->length = length;
    }
    if (column->length != length) {
        return disagree(field, err);
    }
    if (field->child_count > 0 && column->type->rep != BG_REP_STRUCT && length > 0) {
        length = (size_t)bg_column_offsets(column)[length];
    }
    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(finish_field(batcher, &field->children[i], length, err));
        BG_TRY(settle_nulls(&field->children[i], &column->children[i], column, err));
    }
done:
    return rc;
}

bergy_status pqr_batcher_finish(struct pqr_batcher *batcher, bergy_error *err)
{
    const struct pqr_field *root = &batcher->plan->root;
    return finish_field(batcher, root, batcher->columns[root->index]->length, err);
}

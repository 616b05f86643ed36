/* The work that is done once for a file: matching columns, and deciding tests of absent ones. */
#include "format/parquet/read/request.h"

#include "base/alloc.h"
#include "base/pool.h"
#include "expr/evaluate.h"
#include "format/parquet/read/batch.h"

/* Rows are picked by 32-bit indices, and a step's bitmaps should stay small. */
#define MAX_BATCH_ROWS ((size_t)1 << 24)

bergy_status pqr_plan_filter(const struct bg_parquet_read *read, const struct bg_filter *filter,
                             struct bg_arena *arena, const struct pqr_plan **out, bergy_error *err)
{
    const struct bg_type *type = bg_tested_fields(read->request.filter_fields, filter, arena);
    return type != NULL ? pqr_plan_build(&read->matching, type, arena, out, err)
                        : bg_no_memory(err);
}

/* One row of the top-level fields that have the same value throughout the file; the rest empty. */
static bergy_status sample_constants(const struct pqr_plan *plan, struct bg_column *out,
                                     bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_column_init(out, plan->root.field->type, err));
    for (size_t i = 0; i < plan->root.child_count; i++) {
        const struct pqr_field *field = &plan->root.children[i];
        if (field->kind == PQ_FROM_CONSTANT || field->kind == PQ_FROM_DEFAULT) {
            BG_TRY(pqr_field_fill(field, 1, &out->children[i], err));
        }
    }
done:
    return rc;
}

static enum bg_match judge_constant(void *context, const struct bg_filter *leaf)
{
    const struct bg_column *column = bg_column_find(context, leaf->field_id);
    uint8_t bits[8] = { 0 };

    /* A test that fails here fails again on the rows, where it can be reported. */
    if (column == NULL || column->length == 0 ||
        bg_leaf_evaluate(leaf, column, bits, NULL) != BERGY_OK) {
        return BG_MATCH_SOME;
    }
    return bg_bit_get(bits, 0) ? BG_MATCH_ALL : BG_MATCH_NONE;
}

static bergy_status prepare_filter(struct bg_parquet_read *read, bergy_error *err)
{
    struct bg_read_request *request = &read->request;
    struct bg_column sample = { 0 };
    bergy_status rc;

    BG_TRY(pqr_plan_filter(read, request->filter, &read->arena, &read->tested, err));
    if (!request->no_pruning) {
        BG_TRY(sample_constants(read->tested, &sample, err));
        request->filter =
            bg_filter_residual(request->filter, judge_constant, &sample, &read->arena);
        BG_TRY(bg_allocated(request->filter, err));
    }
done:
    bg_column_dispose(&sample);
    return rc;
}

static bergy_status prepare(const struct bg_parquet_file *file, const struct bg_read_request *given,
                            bool own_ids, struct bg_parquet_read **out, bergy_error *err)
{
    struct bg_parquet_read *read = BG_NEW(struct bg_parquet_read);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(read, err));
    struct bg_read_request *request = &read->request;
    *request = *given;
    request->batch_rows = given->batch_rows > 0 ? given->batch_rows : BG_BATCH_ROWS;
    request->batch_rows = BG_MIN(request->batch_rows, MAX_BATCH_ROWS);
    request->filter = given->filter != NULL ? given->filter : &bg_filter_true;
    read->file = file;
    read->matching = (struct pqr_matching){ .file = file,
                                            .mapping = given->name_mapping,
                                            .constants = given->constants,
                                            .constant_count = given->constant_count,
                                            .is_import = given->is_import,
                                            .own_ids = own_ids };
    BG_TRY(pqr_plan_build(&read->matching, given->projection, &read->arena, &read->projected, err));
    request->threads = BG_MIN(given->threads, BG_MIN(read->projected->leaf_count, BG_MAX_THREADS));
    request->threads = BG_MAX(request->threads, 1);
    if (request->filter->op != BG_TRUE && request->filter->op != BG_FALSE) {
        BG_TRY(prepare_filter(read, err));
    }
    if (request->mask_keys != NULL) {
        BG_TRY(pqr_plan_build(&read->matching, given->key_fields, &read->arena, &read->keys, err));
    }
    *out = read;
    read = NULL;
done:
    bg_parquet_read_free(read);
    return bg_blame_stored(file->input, rc, err);
}

bergy_status bg_parquet_prepare(const struct bg_parquet_file *file,
                                const struct bg_read_request *request, struct bg_parquet_read **out,
                                bergy_error *err)
{
    return prepare(file, request, false, out, err);
}

bergy_status bg_parquet_prepare_own(const struct bg_parquet_file *file,
                                    const struct bg_read_request *request,
                                    struct bg_parquet_read **out, bergy_error *err)
{
    return prepare(file, request, true, out, err);
}

void bg_parquet_read_free(struct bg_parquet_read *read)
{
    if (read != NULL) {
        bg_arena_dispose(&read->arena);
        bg_free(read);
    }
}

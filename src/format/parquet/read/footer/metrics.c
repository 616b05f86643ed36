/* A file's Iceberg metrics from its footer alone, for files that others wrote. */
#include <stdlib.h>

#include "format/parquet/read/footer/geo.h"
#include "format/parquet/read/footer/stats.h"
#include "format/parquet/read/plan.h"

/* A bound over all row groups. If one group has values and no bound, the file has no bound. */
struct bound {
    bool is_set, is_lost;
    struct bg_value value;
};

static void extend(struct bound *bound, const struct bg_type *type, bool has_value,
                   const struct bg_value *value, int direction)
{
    bound->is_lost |= !has_value;
    if (has_value &&
        (!bound->is_set || bg_value_compare(type, value, &bound->value) * direction > 0)) {
        bound->value = *value;
        bound->is_set = true;
    }
}

static const struct bg_value *value_of(const struct bound *bound)
{
    return bound->is_set && !bound->is_lost ? &bound->value : NULL;
}

static void add_count(int64_t *total, int64_t count)
{
    if (*total < 0 || count < 0 || __builtin_add_overflow(*total, count, total)) {
        *total = -1;
    }
}

static bergy_status measure_column(const struct bg_parquet_file *file,
                                   const struct pqr_field *field, struct bg_arena *arena,
                                   struct bg_column_metrics *out, bergy_error *err)
{
    const struct bg_type *type = field->field->type;
    struct bound lower = { 0 };
    struct bound upper = { 0 };

    *out = (struct bg_column_metrics){ .field_id = field->field->id,
                                       .nan_count = bg_type_is_float(type) ? 0 : -1 };
    for (size_t i = 0; i < file->footer.group_count; i++) {
        const struct pqr_chunk *chunk = &file->footer.groups[i].chunks[field->node->column];
        int64_t rows = file->footer.groups[i].row_count;
        if (rows == 0) {
            continue;
        }
        struct bg_stats stats = pqr_stats_of(&field->conversion, &chunk->statistics, rows);
        add_count(&out->size_bytes, chunk->pages.length);
        add_count(&out->value_count, rows);
        add_count(&out->null_count, pqr_null_count(field->node, &chunk->statistics, rows));
        if (stats.nulls == BG_SHARE_ALL) {
            continue;
        }
        add_count(&out->nan_count, chunk->statistics.nan_count);
        if (!bg_type_is_float(type) || stats.nans != BG_SHARE_ALL) {
            extend(&lower, type, stats.has_lower, &stats.lower, -1);
            extend(&upper, type, stats.has_upper, &stats.upper, 1);
        }
    }
    return bg_metrics_set_bounds(out, type, value_of(&lower), value_of(&upper), arena, err);
}

/* If one group has shapes and no box, the file has no box. */
static bergy_status measure_box(const struct bg_parquet_file *file, const struct pqr_field *field,
                                struct bg_arena *arena, struct bg_column_metrics *out,
                                bergy_error *err)
{
    const struct bg_type *type = field->field->type;
    struct bg_extent extent = { 0 };

    for (size_t i = 0; i < file->footer.group_count; i++) {
        const struct pqr_chunk *chunk = &file->footer.groups[i].chunks[field->node->column];
        int64_t rows = file->footer.groups[i].row_count;
        struct bg_bounds bounds;
        if (rows == 0 || pqr_null_count(field->node, &chunk->statistics, rows) == rows) {
            continue;
        }
        if (!pqr_geo_bounds(field->node, chunk, type, &bounds)) {
            return BERGY_OK;
        }
        bg_extent_add_bounds(&extent, &bounds, bg_type_edges(type));
    }
    return bg_metrics_set_extent(out, &extent, type, arena, err);
}

/* The spec wants them ascending, so a file whose groups are not gets none. */
static bergy_status find_splits(const struct bg_parquet_info *info, struct bg_arena *arena,
                                struct bg_file_metrics *out, bergy_error *err)
{
    int64_t *offsets = BG_ARENA_ARRAY(arena, int64_t, info->group_count);
    out->split_offsets = offsets;
    for (size_t i = 0; offsets != NULL && i < info->group_count; i++) {
        int64_t offset = (int64_t)info->groups[i].offset;
        if (info->groups[i].row_count == 0) {
            continue;
        }
        if (out->split_count > 0 && offset <= offsets[out->split_count - 1]) {
            out->split_count = 0;
            break;
        }
        offsets[out->split_count++] = offset;
    }
    return bg_allocated(offsets, err);
}

bergy_status bg_parquet_metrics(const struct bg_parquet_file *file, const struct bg_type *type,
                                const struct bg_name_mapping *mapping, struct bg_arena *arena,
                                struct bg_file_metrics *out, bergy_error *err)
{
    struct pqr_matching matching = { .file = file, .mapping = mapping, .allow_missing = true };
    struct bg_arena scratch = { 0 };
    const struct pqr_plan *plan;
    bergy_status rc;

    *out = (struct bg_file_metrics){ .record_count = (int64_t)file->info.row_count,
                                     .size_bytes = (int64_t)file->size,
                                     .is_measured = true };
    BG_TRY(pqr_plan_build(&matching, type, &scratch, &plan, err));
    out->columns = BG_ARENA_ARRAY(arena, struct bg_column_metrics, plan->leaf_count);
    BG_TRY(bg_allocated(out->columns, err));
    for (size_t i = 0; i < plan->leaf_count; i++) {
        const struct pqr_field *field = plan->leaves[i];
        struct bg_column_metrics *column = &out->columns[out->column_count];
        if (field->kind != PQ_FROM_VALUES || field->node->repetition > 0 ||
            field->field->id == BG_NO_FIELD_ID) {
            continue;
        }
        BG_TRY(measure_column(file, field, arena, column, err));
        if (bg_type_is_geo(field->field->type)) {
            BG_TRY(measure_box(file, field, arena, column, err));
        }
        out->column_count++;
    }
    qsort(out->columns, out->column_count, sizeof *out->columns, bg_column_metrics_compare);
    rc = find_splits(&file->info, arena, out, err);
done:
    bg_arena_dispose(&scratch);
    return bg_blame_stored(file->input, rc, err);
}

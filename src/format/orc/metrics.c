/* The footer has the counts and most bounds. The stripes' own footers have the sizes. */
#include "format/orc/metrics.h"

#include <stdlib.h>

#include "format/orc/directory.h"
#include "format/orc/read.h"
#include "format/orc/stats.h"

struct survey {
    const struct orc_file *file;
    int64_t *sizes; /* For each column. */
    const struct bg_type *type;
    const struct bg_name_mapping *mapping;
    struct bg_arena *arena;
    struct bg_file_metrics *out;
};

static bergy_status survey_stripes(struct survey *survey, bergy_error *err)
{
    const struct orc_file *file = survey->file;
    int64_t *offsets = BG_ARENA_ARRAY(survey->arena, int64_t, file->stripe_count);
    struct orc_directory directory = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(offsets, err));
    survey->out->split_offsets = offsets;
    for (size_t i = 0; i < file->stripe_count; i++) {
        offsets[survey->out->split_count++] = (int64_t)file->stripes[i].offset;
        BG_TRY(orc_directory_read(file, i, &directory, err));
        for (size_t column = 0; column < file->types.count; column++) {
            for (size_t kind = 0; kind < ORC_ROW_INDEX; kind++) {
                survey->sizes[column] += (int64_t)directory.columns[column].streams[kind].len;
            }
        }
        orc_directory_dispose(&directory);
    }
done:
    orc_directory_dispose(&directory);
    return rc;
}

struct extremes {
    int32_t field_id;
    struct bg_stats *stats;
};

static bergy_status widen(void *context, const struct bg_column *batch, bergy_error *err)
{
    const struct extremes *extremes = context;
    const struct bg_column *column = bg_column_find(batch, extremes->field_id);
    const int64_t *values = BG_BUF_ITEMS(&column->values, int64_t);
    struct bg_stats *stats = extremes->stats;

    (void)err;
    for (size_t row = 0; row < column->length; row++) {
        if (!bg_column_is_null(column, row)) {
            stats->lower.i = BG_MIN(stats->lower.i, values[row]);
            stats->upper.i = BG_MAX(stats->upper.i, values[row]);
            stats->has_lower = stats->has_upper = true;
        }
    }
    return BERGY_OK;
}

/*
 * Engines answer MIN and MAX from a file's bounds, so those must be values that it has. The footer
 * only tells roughly where timestamps lie, and so they are read.
 */
static bergy_status read_bounds(const struct survey *survey, int32_t field_id, struct bg_stats *out,
                                bergy_error *err)
{
    struct bg_arena scratch = { 0 };
    struct bg_read_request request = {
        .projection = bg_type_select(survey->type, &field_id, 1, &scratch),
        .name_mapping = survey->mapping,
    };
    struct orc_read *read = NULL;
    struct bg_source *rows = NULL;
    bergy_status rc;

    *out = (struct bg_stats){ .lower.i = INT64_MAX, .upper.i = INT64_MIN };
    BG_TRY(bg_allocated(request.projection, err));
    BG_TRY(orc_read_new(survey->file, &request, ORC_FOR_METRICS, &read, err));
    for (size_t i = 0; rc == BERGY_OK && i < survey->file->stripe_count; i++) {
        BG_TRY(orc_read_stripe(read, i, &rows, err));
        rc = rows != NULL ? bg_source_visit(rows, widen, &(struct extremes){ field_id, out }, err)
                          : BERGY_OK;
        bg_source_close(rows);
    }
done:
    orc_read_free(read);
    bg_arena_dispose(&scratch);
    return rc;
}

static bergy_status measure(struct survey *survey, const struct orc_field *field, bergy_error *err)
{
    const struct bg_type *type = field->field->type;
    struct orc_summary summary = { field->column->statistics, survey->file->row_count, false };
    struct bg_stats stats = orc_stats_of(survey->file, field, &summary);
    struct bg_column_metrics *out = &survey->out->columns[survey->out->column_count++];
    bergy_status rc;

    *out = (struct bg_column_metrics){ .field_id = field->field->id,
                                       .size_bytes = survey->sizes[field->column->index],
                                       .value_count = (int64_t)summary.rows,
                                       .null_count = orc_null_count(field, &summary),
                                       .nan_count = -1 };
    BG_TRY(bg_type_is_timestamp(type) ? read_bounds(survey, field->field->id, &stats, err)
                                      : BERGY_OK);
    rc = bg_metrics_set_bounds(out, type, stats.has_lower ? &stats.lower : NULL,
                               stats.has_upper ? &stats.upper : NULL, survey->arena, err);
done:
    return rc;
}

static bergy_status measure_struct(struct survey *survey, const struct orc_field *group,
                                   bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < group->child_count; i++) {
        const struct orc_field *field = &group->children[i];
        if (field->field->type->kind == BERGY_KIND_STRUCT) {
            BG_TRY(measure_struct(survey, field, err));
        } else if (field->column != NULL && bg_type_is_primitive(field->field->type)) {
            BG_TRY(measure(survey, field, err));
        }
    }
done:
    return rc;
}

bergy_status orc_metrics(const struct orc_file *file, const struct bg_type *type,
                         const struct bg_name_mapping *mapping, struct bg_arena *arena,
                         struct bg_file_metrics *out, bergy_error *err)
{
    struct bg_read_request request = { .name_mapping = mapping };
    struct bg_arena scratch = { 0 };
    struct survey survey = { file,  BG_ARENA_ARRAY(&scratch, int64_t, file->types.count),
                             type,  mapping,
                             arena, out };
    const struct orc_plan *plan = NULL;
    bergy_status rc;

    *out = (struct bg_file_metrics){ .record_count = (int64_t)file->row_count,
                                     .size_bytes = (int64_t)bg_input_size(file->input),
                                     .is_measured = true };
    BG_TRY(bg_allocated(survey.sizes, err));
    rc = orc_plan_build(file, &request, ORC_FOR_METRICS, type, &scratch, &plan, err);
    BG_TRY(bg_blame_stored(file->input, rc, err));
    out->columns = BG_ARENA_ARRAY(arena, struct bg_column_metrics, plan->field_count);
    BG_TRY(bg_allocated(out->columns, err));
    BG_TRY(bg_blame_stored(file->input, survey_stripes(&survey, err), err));
    BG_TRY(measure_struct(&survey, &plan->root, err));
    qsort(out->columns, out->column_count, sizeof *out->columns, bg_column_metrics_compare);
done:
    bg_arena_dispose(&scratch);
    return rc;
}

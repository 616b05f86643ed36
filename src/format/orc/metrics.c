/* The footer has the counts and the bounds. The stripes' own footers have the sizes and the zones.
 */
#include "format/orc/metrics.h"

#include <stdlib.h>

#include "format/orc/directory.h"
#include "format/orc/stats.h"
#include "format/orc/zone.h"

struct survey {
    const struct orc_file *file;
    int64_t *sizes; /* For each column. */
    bool is_utc;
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
        survey->is_utc &= orc_zone_is_utc(directory.zone_name);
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

static bergy_status measure(struct survey *survey, const struct orc_field *field, bergy_error *err)
{
    const struct bg_type *type = field->field->type;
    struct orc_summary summary = { field->column->statistics, survey->file->row_count,
                                   survey->is_utc };
    struct bg_stats stats = orc_stats_of(survey->file, field, &summary);
    struct bg_column_metrics *out = &survey->out->columns[survey->out->column_count++];

    *out = (struct bg_column_metrics){ .field_id = field->field->id,
                                       .size_bytes = survey->sizes[field->column->index],
                                       .value_count = (int64_t)summary.rows,
                                       .null_count = orc_null_count(field, &summary),
                                       .nan_count = -1 };
    return bg_metrics_set_bounds(out, type, stats.has_lower ? &stats.lower : NULL,
                                 stats.has_upper ? &stats.upper : NULL, survey->arena, err);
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
    struct survey survey = { file, BG_ARENA_ARRAY(&scratch, int64_t, file->types.count), true,
                             arena, out };
    const struct orc_plan *plan = NULL;
    bergy_status rc;

    *out = (struct bg_file_metrics){ .record_count = (int64_t)file->row_count,
                                     .size_bytes = (int64_t)bg_input_size(file->input),
                                     .is_measured = true };
    BG_TRY(bg_allocated(survey.sizes, err));
    BG_TRY(orc_plan_build(file, &request, ORC_FOR_METRICS, type, &scratch, &plan, err));
    out->columns = BG_ARENA_ARRAY(arena, struct bg_column_metrics, plan->field_count);
    BG_TRY(bg_allocated(out->columns, err));
    BG_TRY(survey_stripes(&survey, err));
    BG_TRY(measure_struct(&survey, &plan->root, err));
    qsort(out->columns, out->column_count, sizeof *out->columns, bg_column_metrics_compare);
done:
    bg_arena_dispose(&scratch);
    return orc_file_blame(file, rc, err);
}

/* A filter that a diff's rows pass, so that the rest of the table need not be read. */
#include "table/history/diff.h"

#include "table/rows/key.h"

#define MAX_COLUMNS 8
#define MIN_SHARE_BYTES (256 * BG_KIB)

struct survey {
    const bergy_schema *schema;
    int32_t ids[MAX_COLUMNS];
    size_t count;
    struct bg_key_values values[MAX_COLUMNS];
    bool is_given_up[MAX_COLUMNS]; /* Its values took more than `share_bytes`. */
    size_t share_bytes;
    struct bg_delta_side *side;
};

static void consider(struct survey *survey, const struct bg_type *within, int32_t id)
{
    const struct bg_schema_entry *entry = bg_schema_entry(survey->schema, id);
    if (survey->count == MAX_COLUMNS || entry == NULL || entry->repeated ||
        bg_type_find(within, id, NULL) == NULL) {
        return;
    }
    const struct bg_type *type = entry->field->type;
    bool is_useful = bg_type_is_primitive(type) && type->kind != BERGY_KIND_UNKNOWN &&
                     !bg_type_is_float(type) && !bg_type_is_geo(type);
    for (size_t i = 0; i < survey->count; i++) {
        is_useful &= survey->ids[i] != id;
    }
    if (is_useful) {
        survey->ids[survey->count++] = id;
    }
}

/* Those that are likeliest to rule files out come first. */
static void choose_columns(struct survey *survey, const struct bg_metadata *table,
                           const struct bg_type *within)
{
    for (size_t i = 0; i < table->schema->identifier_count; i++) {
        consider(survey, within, table->schema->identifier_ids[i]);
    }
    for (size_t i = 0; i < table->spec->field_count; i++) {
        consider(survey, within, table->spec->fields[i].source_id);
    }
    for (size_t i = 0; i < table->sort_order->field_count; i++) {
        consider(survey, within, table->sort_order->fields[i].source_id);
    }
    for (size_t i = 0; i < survey->schema->entry_count; i++) {
        consider(survey, within, survey->schema->entries[i].field->id);
    }
}

static bergy_status survey_batch(void *context, const struct bg_column *batch, size_t task,
                                 bergy_error *err)
{
    struct survey *survey = context;
    bool is_listed = survey->side->plan->tasks[task].only != NULL;
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; !is_listed && row < batch->length; row++) {
        BG_TRY(bg_roaring_add(&survey->side->rows[task], bg_delta_positions(batch)[row], err));
    }
    for (size_t i = 0; i < survey->count; i++) {
        struct bg_key_values *values = &survey->values[i];
        if (!survey->is_given_up[i]) {
            BG_TRY(bg_key_values_add(values, bg_column_find(batch, survey->ids[i]), err));
            survey->is_given_up[i] = values->distinct.bytes.len > survey->share_bytes;
        }
        if (survey->is_given_up[i]) {
            bg_key_values_dispose(values);
        }
    }
done:
    return rc;
}

/* Widens the scope to the side's rows, by some of the columns of `within`. */
static bergy_status survey_side(struct bg_diff *diff, struct bg_delta_side *side,
                                const struct bg_type *within, bergy_error *err)
{
    const bergy_runtime *runtime = diff->edit->runtime;
    struct survey survey = {
        .schema = diff->schema,
        .side = side,
        .share_bytes = BG_MAX(runtime->memory_budget_bytes / 16 / MAX_COLUMNS, MIN_SHARE_BYTES),
    };
    const struct bg_filter *filter = &bg_filter_true;
    bergy_status rc;

    choose_columns(&survey, diff->edit->metadata, within);
    const struct bg_type *type = bg_type_select(within, survey.ids, survey.count, diff->arena);
    BG_TRY(bg_allocated(type, err));
    BG_TRY(bg_delta_visit(side, type, runtime, survey_batch, &survey, err));
    for (size_t i = 0; i < side->plan->task_count; i++) {
        bg_delta_restrict(side, i);
    }
    for (size_t i = 0; i < survey.count; i++) {
        const bergy_field *field = bergy_schema_find_id(diff->schema, survey.ids[i]);
        if (!survey.is_given_up[i]) {
            filter = bg_filter_join(BG_AND, filter,
                                    bg_key_values_filter(&survey.values[i], field, diff->arena),
                                    diff->arena);
        }
    }
    if (bg_delta_has_rows(side)) {
        diff->scope = bg_filter_join(BG_OR, diff->scope, filter, diff->arena);
    }
    BG_TRY(bg_allocated(diff->scope, err));
done:
    for (size_t i = 0; i < survey.count; i++) {
        bg_key_values_dispose(&survey.values[i]);
    }
    return rc;
}

bergy_status bg_diff_find_scope(struct bg_diff *diff, bergy_error *err)
{
    bergy_status rc;

    diff->scope = &bg_filter_false;
    BG_TRY(survey_side(diff, diff->deletes, diff->values, err));
    /* A row with the key of an inserted one collides with it, whatever its other values are. */
    BG_TRY(survey_side(diff, diff->inserts, diff->key != NULL ? diff->key : diff->values, err));
done:
    return rc;
}

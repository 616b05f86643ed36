/* Choosing the columns to compare, and surveying some rows' values for a filter. */
#include "table/rows/sameness.h"

#include "table/rows/key.h"
#include "write/spatial.h"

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

bergy_status bg_filter_for_rows(struct bg_delta_side *side, const struct bg_type *within,
                                const bergy_runtime *runtime, struct bg_arena *arena,
                                const struct bg_filter **out, bergy_error *err)
{
    struct survey survey = {
        .schema = side->plan->schema,
        .side = side,
        .share_bytes = BG_MAX(runtime->memory_budget_bytes / 16 / MAX_COLUMNS, MIN_SHARE_BYTES),
    };
    const struct bg_filter *filter = &bg_filter_true;
    bergy_status rc;

    choose_columns(&survey, side->plan->metadata, within);
    const struct bg_type *type = bg_type_select(within, survey.ids, survey.count, arena);
    BG_TRY(bg_allocated(type, err));
    BG_TRY(bg_delta_visit(side, type, runtime, survey_batch, &survey, err));
    for (size_t i = 0; i < side->plan->task_count; i++) {
        bg_delta_restrict(side, i);
    }
    for (size_t i = 0; i < survey.count; i++) {
        const bergy_field *field = bergy_schema_find_id(side->plan->schema, survey.ids[i]);
        if (!survey.is_given_up[i]) {
            filter = bg_filter_join(BG_AND, filter,
                                    bg_key_values_filter(&survey.values[i], field, arena), arena);
        }
    }
    *out = bg_delta_has_rows(side) ? filter : &bg_filter_false;
    BG_TRY(bg_allocated(*out, err));
done:
    for (size_t i = 0; i < survey.count; i++) {
        bg_key_values_dispose(&survey.values[i]);
    }
    return rc;
}

bergy_status bg_compared_columns(const struct bg_metadata *table, const bergy_schema *schema,
                                 struct bg_arena *arena, const struct bg_type **out,
                                 bergy_error *err)
{
    const struct bg_type *all = schema->type;
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, all->field_count);
    struct bg_buf cells = { 0 };
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    BG_TRY(bg_cells_find(table->properties, all, &cells, err));
    for (size_t i = 0; i < all->field_count; i++) {
        bool is_cell = false;
        for (size_t c = 0; c < BG_BUF_COUNT(&cells, struct bg_cell); c++) {
            is_cell |= BG_BUF_ITEMS(&cells, struct bg_cell)[c].field_id == all->fields[i].id;
        }
        fields[count] = all->fields[i];
        count += !is_cell;
    }
    *out = bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count);
    BG_TRY(bg_allocated(*out, err));
done:
    bg_buf_dispose(&cells);
    return rc;
}

/* Choosing a metrics mode for each field, as the Java library does, and applying it. */
#include "format/metrics_mode.h"

#include "base/number.h"
#include "base/properties.h"

#define DEFAULT_KEY "write.metadata.metrics.default"
#define COLUMN_PREFIX "write.metadata.metrics.column."
#define MAX_INFERRED_KEY "write.metadata.metrics.max-inferred-column-defaults"

/* A mode is one of these, or the positive width of truncate(). */
#define MODE_NONE (-1)
#define MODE_COUNTS 0
#define MODE_FULL INT32_MAX
#define MODE_DEFAULT 16

struct bg_metrics_modes {
    const bergy_schema *schema;
    int32_t *by_entry; /* In the order of the schema's entries. */
};

static int32_t *mode_of(const struct bg_metrics_modes *modes, int32_t field_id)
{
    const struct bg_schema_entry *entry = bg_schema_entry(modes->schema, field_id);
    return entry != NULL ? &modes->by_entry[entry - modes->schema->entries] : NULL;
}

static bool parse_truncate(struct bg_str text, int32_t *mode)
{
    size_t prefix = strlen("truncate(");
    int64_t width = 0;
    bool valid = text.len > prefix && bg_str_is_fold(bg_str_of(text.data, prefix), "truncate(") &&
                 text.data[text.len - 1] == ')' &&
                 bg_parse_int(bg_str_of(text.data + prefix, text.len - prefix - 1), &width) &&
                 width > 0 && width <= INT32_MAX;
    *mode = (int32_t)width;
    return valid;
}

static bergy_status parse_mode(const char *key, const char *value, int32_t *mode, bergy_error *err)
{
    struct bg_str text = bg_str_trim(bg_str_c(value));
    if (bg_str_is_fold(text, "none")) {
        *mode = MODE_NONE;
    } else if (bg_str_is_fold(text, "counts")) {
        *mode = MODE_COUNTS;
    } else if (bg_str_is_fold(text, "full")) {
        *mode = MODE_FULL;
    } else if (!parse_truncate(text, mode)) {
        return bg_fail(err, BERGY_INVALID,
                       "property %s is '%.*s', but must be none, counts, full or truncate(N) with "
                       "N above 0",
                       key, BG_STR_ARG(text));
    }
    return BERGY_OK;
}

/* Gives the default to the first `*left` fields: a type's own come before those nested in it. */
static void infer_defaults(struct bg_metrics_modes *modes, const struct bg_type *type,
                           int64_t *left)
{
    for (size_t i = 0; i < type->field_count && *left != 0; i++) {
        if (!bg_type_is_nested(type->fields[i].type)) {
            *mode_of(modes, type->fields[i].id) = MODE_DEFAULT;
            --*left;
        }
    }
    for (size_t i = 0; i < type->field_count && *left != 0; i++) {
        if (bg_type_is_nested(type->fields[i].type)) {
            infer_defaults(modes, type->fields[i].type, left);
        }
    }
}

/* Shapes are often the last of very many columns, and their box is what most queries need. */
static void keep_boxes(struct bg_metrics_modes *modes)
{
    for (size_t i = 0; i < modes->schema->entry_count; i++) {
        if (bg_type_is_geo(modes->schema->entries[i].field->type)) {
            modes->by_entry[i] = MODE_DEFAULT;
        }
    }
}

static bergy_status set_defaults(struct bg_metrics_modes *modes, bergy_properties properties,
                                 bergy_error *err)
{
    const char *text = bergy_properties_get(properties, DEFAULT_KEY);
    int32_t mode = MODE_NONE;
    int64_t left = 100;
    bergy_status rc;

    BG_TRY(bg_property_int(properties, MAX_INFERRED_KEY, 0, INT32_MAX, &left, err));
    if (text != NULL) {
        BG_TRY(parse_mode(DEFAULT_KEY, text, &mode, err));
    }
    for (size_t i = 0; i < modes->schema->entry_count; i++) {
        modes->by_entry[i] = mode;
    }
    if (text == NULL) {
        infer_defaults(modes, modes->schema->type, &left);
        keep_boxes(modes);
    }
done:
    return rc;
}

static void keep_sorted_bounds(struct bg_metrics_modes *modes, const struct bg_sort_order *order)
{
    for (size_t i = 0; order != NULL && i < order->field_count; i++) {
        enum bg_transform_kind kind = order->fields[i].transform.kind;
        bool keeps_order = kind != BG_BUCKET && kind != BG_VOID && kind != BG_UNKNOWN_TRANSFORM;
        int32_t *mode = mode_of(modes, order->fields[i].source_id);
        if (keeps_order && mode != NULL && *mode <= MODE_COUNTS) {
            *mode = MODE_DEFAULT;
        }
    }
}

static bergy_status set_columns(struct bg_metrics_modes *modes, bergy_properties properties,
                                bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < properties.count; i++) {
        const char *key = properties.items[i].key;
        if (bg_str_starts_with(bg_str_c(key), bg_str_c(COLUMN_PREFIX))) {
            const bergy_field *field =
                bergy_schema_find(modes->schema, key + strlen(COLUMN_PREFIX), false);
            int32_t mode = MODE_NONE;
            BG_TRY(parse_mode(key, bergy_properties_get(properties, key), &mode, err));
            if (field != NULL) {
                *mode_of(modes, field->id) = mode;
            }
        }
    }
done:
    return rc;
}

bergy_status bg_metrics_modes_new(const bergy_schema *schema, const struct bg_sort_order *order,
                                  bergy_properties properties, struct bg_arena *arena,
                                  const struct bg_metrics_modes **out, bergy_error *err)
{
    struct bg_metrics_modes *modes = BG_ARENA_NEW(arena, struct bg_metrics_modes);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(modes, err));
    modes->schema = schema;
    modes->by_entry = BG_ARENA_ARRAY(arena, int32_t, schema->entry_count);
    BG_TRY(bg_allocated(modes->by_entry, err));
    BG_TRY(set_defaults(modes, properties, err));
    keep_sorted_bounds(modes, order);
    BG_TRY(set_columns(modes, properties, err));
    *out = modes;
done:
    return rc;
}

static bergy_status truncate_bounds(struct bg_column_metrics *column, const struct bg_type *type,
                                    size_t width, struct bg_arena *arena, bergy_error *err)
{
    if (column->has_lower) {
        column->lower = bg_truncate_bytes(type, column->lower, width);
    }
    if (!column->has_upper || column->upper.len <= width) {
        return BERGY_OK;
    }
    struct bg_buf upper = { 0 };
    column->has_upper = bg_truncate_upper_bound(&upper, type, column->upper, width);
    column->upper.len = upper.len;
    column->upper.data = bg_arena_take(arena, &upper);
    return bg_allocated(column->upper.data, err);
}

bergy_status bg_metrics_modes_apply(const struct bg_metrics_modes *modes,
                                    struct bg_file_metrics *metrics, struct bg_arena *arena,
                                    bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    size_t kept = 0;

    for (size_t i = 0; i < metrics->column_count; i++) {
        struct bg_column_metrics column = metrics->columns[i];
        const int32_t *mode = mode_of(modes, column.field_id);
        if (mode == NULL || *mode == MODE_NONE) {
            continue;
        }
        const struct bg_type *type = modes->schema->entries[mode - modes->by_entry].field->type;
        if (*mode == MODE_COUNTS) {
            column.has_lower = column.has_upper = false;
            column.lower = column.upper = bg_str_of(NULL, 0);
        } else if (type->kind == BERGY_KIND_STRING || type->kind == BERGY_KIND_BINARY) {
            BG_TRY(truncate_bounds(&column, type, (size_t)*mode, arena, err));
        }
        metrics->columns[kept++] = column;
    }
    metrics->column_count = kept;
done:
    return rc;
}

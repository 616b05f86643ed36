/* Reading the declarations of a spatial layout, and computing its keys and cells. */
#include "write/spatial.h"

#include <stdio.h>

#include "base/number.h"
#include "column/build.h"
#include "geo/hilbert.h"

static const bergy_field *find_shapes(const struct bg_type *type, int32_t id)
{
    struct bg_path path;
    const bergy_field *field = bg_type_find(type, id, &path);
    return field != NULL && !path.repeated && bg_type_is_geo(field->type) ? field : NULL;
}

const bergy_field *bg_cluster_field(const struct bg_metadata *table)
{
    const char *name = bergy_properties_get(table->properties, BG_CLUSTER_PROPERTY);

    for (size_t i = 0; name != NULL && i <= table->schema_count; i++) {
        const bergy_schema *schema =
            i == 0 ? table->schema : table->schemas[table->schema_count - i];
        const bergy_field *named = bergy_schema_find(schema, name, false);
        const bergy_field *field =
            named != NULL ? find_shapes(table->schema->type, named->id) : NULL;
        if (field != NULL) {
            return field;
        }
    }
    return NULL;
}

static struct bg_str shape_at(const struct bg_column *shapes, size_t row)
{
    return bg_column_is_null(shapes, row) ? bg_str_c("") : bg_column_str(shapes, row);
}

bergy_status bg_cluster_keys_append(struct bg_column *keys, const struct bg_column *prefixes,
                                    const struct bg_column *shapes, bergy_error *err)
{
    int32_t *offsets;
    bergy_status rc;

    BG_TRY(bg_column_extend_offsets(keys, shapes->length, &offsets, err));
    for (size_t row = 0; row < shapes->length; row++) {
        uint8_t key[BG_HILBERT_KEY_BYTES];
        if (prefixes != NULL) {
            bg_buf_append_str(&keys->values, bg_column_str(prefixes, row));
        }
        bg_hilbert_key(shape_at(shapes, row), key);
        bg_buf_append(&keys->values, key, sizeof key);
        offsets[row + 1] = (int32_t)keys->values.len;
    }
    BG_TRY(bg_buf_status(&keys->values, err));
    BG_TRY(bg_column_check_offset(keys->values.len, err));
    rc = bg_column_append_validity(keys, NULL, 0, shapes->length, err);
done:
    return rc;
}

void bg_cell_format(struct bg_buf *out, const struct bg_cell *cell)
{
    const double corners[] = { cell->extent.xmin, cell->extent.ymin, cell->extent.xmax,
                               cell->extent.ymax };

    bg_json_begin_object(out, NULL);
    bg_json_put_int(out, "source-id", cell->source_id);
    bg_json_put_int(out, "level", cell->level);
    bg_json_begin_array(out, "extent");
    for (size_t i = 0; i < BG_COUNT(corners); i++) {
        bg_json_begin_value(out, NULL);
        bg_format_double(out, corners[i]);
    }
    bg_json_end_array(out);
    bg_json_end_object(out);
}

static bool read_extent(const struct bg_json *json, struct bg_box *out)
{
    double *corners[] = { &out->xmin, &out->ymin, &out->xmax, &out->ymax };
    bool is_valid = bg_json_is(json, BG_JSON_ARRAY) && json->count == BG_COUNT(corners);

    for (size_t i = 0; is_valid && i < BG_COUNT(corners); i++) {
        is_valid = bg_json_is(&json->items[i], BG_JSON_NUMBER) &&
                   bg_parse_double(bg_json_str(&json->items[i]), corners[i]);
    }
    return is_valid && out->xmin < out->xmax && out->ymin < out->ymax;
}

static bergy_status parse_cell(const bergy_property *property, struct bg_cell *out,
                               bergy_error *err)
{
    struct bg_arena arena = { 0 };
    const struct bg_json *json;
    bergy_status rc;

    BG_TRY(bg_json_parse(bg_str_c(property->value), &arena, &json, err));
    BG_TRY(bg_json_get_i32(json, "source-id", BG_REQUIRED, &out->source_id, err));
    BG_TRY(bg_json_get_i32(json, "level", BG_REQUIRED, &out->level, err));
    if (out->level < 0 || out->level > BG_MAX_CELL_LEVEL ||
        !read_extent(bg_json_get(json, "extent"), &out->extent)) {
        rc = bg_fail(err, BERGY_INVALID, "its level or extent is out of range");
    }
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "property %s", property->key);
    }
    bg_arena_dispose(&arena);
    return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_INVALID);
}

bergy_status bg_cells_find(bergy_properties properties, const struct bg_type *type,
                           struct bg_buf *cells, bergy_error *err)
{
    bergy_status rc;

    for (size_t i = 0; i < properties.count; i++) {
        struct bg_str key = bg_str_c(properties.items[i].key);
        int64_t id;
        if (!bg_str_starts_with(key, bg_str_c(BG_CELL_PROPERTY)) ||
            !bg_parse_int(bg_str_from(key, strlen(BG_CELL_PROPERTY)), &id) || id != (int32_t)id) {
            continue;
        }
        struct bg_cell cell = { .field_id = (int32_t)id };
        const bergy_field *field = bg_type_child_by_id(type, cell.field_id);
        if (field == NULL || field->type->kind != BERGY_KIND_LONG || field->required) {
            continue;
        }
        BG_TRY(parse_cell(&properties.items[i], &cell, err));
        if (find_shapes(type, cell.source_id) != NULL) {
            bg_buf_append(cells, &cell, sizeof cell);
        }
    }
    rc = bg_buf_status(cells, err);
done:
    return rc;
}

bergy_status bg_cell_fill(const struct bg_cell *cell, struct bg_column *batch, bergy_error *err)
{
    const struct bg_column *shapes = bg_column_find(batch, cell->source_id);
    const bergy_field *field = bg_type_child_by_id(batch->type, cell->field_id);
    struct bg_column *column = &batch->children[field - batch->type->fields];
    struct bg_buf valid = { 0 };
    bergy_status rc;

    bg_column_dispose(column);
    BG_TRY(bg_column_init(column, field->type, err));
    BG_TRY(bg_column_extend_values(column, batch->length, err));
    bg_buf_append_repeated(&valid, 0, bg_bits_bytes(batch->length));
    BG_TRY(bg_buf_status(&valid, err));
    for (size_t row = 0; row < batch->length; row++) {
        int64_t number = bg_hilbert_cell(shape_at(shapes, row), cell->extent, cell->level);
        BG_BUF_ITEMS(&column->values, int64_t)[row] = number;
        valid.data[row / 8] |= (uint8_t)((number >= 0) << row % 8);
    }
    rc = bg_column_append_validity(column, valid.data, 0, batch->length, err);
done:
    bg_buf_dispose(&valid);
    return rc;
}

bool bg_rows_may_move(const struct bg_metadata *table, const struct bg_data_file *file)
{
    bool moves = file->spec_id != table->spec->id;
    for (size_t i = 0; !moves && i < table->spec->field_count; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, BG_CELL_PROPERTY "%d", table->spec->fields[i].source_id);
        moves = file->partition[i].is_null && bergy_properties_get(table->properties, key) != NULL;
    }
    return moves;
}

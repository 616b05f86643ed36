/* Batches to and from JSON text. A variant is the pair of its metadata and value, in hex. */
#include "support/rows.h"

#include "base/alloc.h"
#include "column/build.h"
#include "schema/type_text.h"

const bergy_schema *test_schema(const char *columns)
{
    const bergy_schema *schema = NULL;
    assert_ok(bg_schema_parse_columns(bg_str_c(columns), BG_DIALECT_MIXED, test_arena(), &schema,
                                      &test_error));
    return schema;
}

static void add_row(struct bg_column *column, const struct bg_json *json);

static void add_fields(struct bg_column *column, const struct bg_json *json)
{
    assert_int_equal(json->kind, BG_JSON_ARRAY);
    assert_int_equal(json->count, column->child_count);
    for (size_t i = 0; i < column->child_count; i++) {
        add_row(&column->children[i], &json->items[i]);
    }
}

static void add_row(struct bg_column *column, const struct bg_json *json)
{
    if (json->kind == BG_JSON_NULL) {
        assert_ok(bg_column_append_nulls(column, 1, &test_error));
        return;
    }
    if (bg_type_is_primitive(column->type)) {
        struct bg_value value;
        assert_ok(bg_value_from_json(column->type, json, test_arena(), &value, &test_error));
        assert_ok(bg_column_append(column, &value, &test_error));
        return;
    }
    assert_int_equal(json->kind, BG_JSON_ARRAY);
    if (column->type->rep == BG_REP_STRUCT) {
        add_fields(column, json);
    } else {
        for (size_t i = 0; i < json->count; i++) {
            if (column->type->rep == BG_REP_MAP) {
                add_fields(column, &json->items[i]);
            } else {
                add_row(&column->children[0], &json->items[i]);
            }
        }
    }
    assert_ok(bg_column_finish_row(column, &test_error));
}

struct bg_column test_batch(const struct bg_type *type, const char *rows)
{
    const struct bg_json *json = NULL;
    struct bg_column batch;
    assert_ok(bg_json_parse(bg_str_c(rows), test_arena(), &json, &test_error));
    assert_int_equal(json->kind, BG_JSON_ARRAY);
    assert_ok(bg_column_init(&batch, type, &test_error));
    for (size_t i = 0; i < json->count; i++) {
        add_row(&batch, &json->items[i]);
    }
    return batch;
}

static void check_offsets(const struct bg_column *column)
{
    const int32_t *offsets = bg_column_offsets(column);
    bool is_list = column->type->rep != BG_REP_BYTES;
    assert_true(column->offsets.len >= (column->length + 1) * sizeof *offsets);
    assert_true(is_list ? offsets[0] == 0 : offsets[0] >= 0);
    for (size_t row = 0; row < column->length; row++) {
        assert_true(offsets[row] <= offsets[row + 1]);
        assert_false(is_list && bg_column_is_null(column, row) && offsets[row] < offsets[row + 1]);
    }
    assert_true(is_list || (size_t)offsets[column->length] <= column->values.len);
}

static void check_column(const struct bg_column *column)
{
    const struct bg_type *type = column->type;
    size_t rows = column->length;
    size_t child_rows = rows;
    assert_int_equal(column->child_count, type->field_count);
    if (type->rep == BG_REP_NONE) {
        assert_int_equal(column->null_count, rows);
    } else if (column->null_count > 0) {
        assert_true(column->validity.len >= bg_bits_bytes(rows));
        assert_int_equal(column->null_count, rows - bg_bits_count(column->validity.data, 0, rows));
    }
    assert_true(column->values.len >=
                (type->rep == BG_REP_BOOL ? bg_bits_bytes(rows) : rows * (size_t)type->width));
    if (rows > 0 && bg_type_has_offsets(type)) {
        check_offsets(column);
        child_rows = (size_t)bg_column_offsets(column)[rows];
    }
    for (size_t i = 0; i < column->child_count; i++) {
        const struct bg_column *child = &column->children[i];
        assert_int_equal(child->type->kind, type->fields[i].type->kind);
        assert_int_equal(child->length, child_rows);
        check_column(child);
        for (size_t row = 0; type->rep == BG_REP_STRUCT && row < rows; row++) {
            assert_false(bg_column_is_null(column, row) && !bg_column_is_null(child, row));
        }
    }
}

static void put_row(struct bg_buf *out, const struct bg_column *column, size_t row);

static void put_fields(struct bg_buf *out, const struct bg_column *column, size_t row)
{
    bg_json_begin_array(out, NULL);
    for (size_t i = 0; i < column->child_count; i++) {
        put_row(out, &column->children[i], row);
    }
    bg_json_end_array(out);
}

static void put_row(struct bg_buf *out, const struct bg_column *column, size_t row)
{
    if (bg_column_is_null(column, row)) {
        bg_json_put_null(out, NULL);
    } else if (bg_type_is_primitive(column->type)) {
        struct bg_value value = bg_column_value(column, row);
        bg_value_to_json(out, NULL, column->type, &value);
    } else if (column->type->rep == BG_REP_STRUCT) {
        put_fields(out, column, row);
    } else {
        const int32_t *offsets = bg_column_offsets(column);
        bg_json_begin_array(out, NULL);
        for (size_t at = (size_t)offsets[row]; at < (size_t)offsets[row + 1]; at++) {
            if (column->type->rep == BG_REP_MAP) {
                put_fields(out, column, at);
            } else {
                put_row(out, &column->children[0], at);
            }
        }
        bg_json_end_array(out);
    }
}

static void put_rows(struct bg_buf *out, const struct bg_column *column)
{
    if (column->type == NULL) {
        assert_int_equal(column->length, 0);
        return;
    }
    check_column(column);
    for (size_t row = 0; row < column->length; row++) {
        put_row(out, column, row);
    }
}

const char *test_rows(const struct bg_column *column)
{
    struct bg_buf out = { 0 };
    bg_json_begin_array(&out, NULL);
    put_rows(&out, column);
    bg_json_end_array(&out);
    return test_text(&out);
}

struct rows_source {
    struct bg_source source;
    struct bg_column rows;
    size_t at;
    size_t batch_rows;
};

static bergy_status next_rows(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct rows_source *self = (struct rows_source *)source;
    size_t count = BG_MIN(self->batch_rows, self->rows.length - self->at);
    self->at += count;
    return count > 0 ? bg_column_slice(&self->rows, self->at - count, count, batch, err) : BERGY_OK;
}

static void close_rows(struct bg_source *source)
{
    bg_column_dispose(&((struct rows_source *)source)->rows);
    bg_free(source);
}

struct bg_source *test_source(const struct bg_type *type, const char *rows, size_t batch_rows)
{
    struct rows_source *self = BG_NEW(struct rows_source);
    assert_non_null(self);
    self->source = (struct bg_source){ .type = type, .next = next_rows, .close = close_rows };
    self->rows = test_batch(type, rows);
    self->batch_rows = batch_rows;
    assert_ok(bg_column_share(&self->rows, &test_error));
    return &self->source;
}

const char *test_drain(struct bg_source *source)
{
    struct bg_buf out = { 0 };
    struct bg_column batch = { 0 };
    bg_json_begin_array(&out, NULL);
    do {
        assert_ok(bg_source_next(source, &batch, &test_error));
        put_rows(&out, &batch);
    } while (batch.length > 0);
    bg_json_end_array(&out);
    bg_column_dispose(&batch);
    bg_source_close(source);
    return test_text(&out);
}

/* Exporting types and columns. Each node owns its own part, so that any child may be moved out. */
#include "column/arrow.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/arguments.h"
#include "column/arrow_geo.h"
#include "column/arrow_plan.h"
#include "column/declared.h"
#include "column/invariants.h"
#include "column/narrow.h"
#include "column/views.h"
#include "schema/schema.h"

struct schema_holder {
    char format[32];
    char *name;
    struct bg_buf metadata;
    struct ArrowSchema *children;
    struct ArrowSchema **pointers;
    struct ArrowSchema dictionary;
};

static void release_schema(struct ArrowSchema *schema)
{
    struct schema_holder *holder = schema->private_data;
    if (holder->dictionary.release != NULL) {
        holder->dictionary.release(&holder->dictionary);
    }
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (holder->children[i].release != NULL) {
            holder->children[i].release(&holder->children[i]);
        }
    }
    bg_free(holder->children);
    bg_free(holder->pointers);
    bg_free(holder->name);
    bg_buf_dispose(&holder->metadata);
    bg_free(holder);
    schema->release = NULL;
}

static bool is_narrow(const struct bg_type *type, bergy_layout layout)
{
    return type->export_as == BG_EXPORT_DICTIONARY || bg_type_is_narrowed(type, layout);
}

/* pyarrow cannot decode a dictionary of views. */
static bergy_layout words_layout(bergy_layout layout)
{
    return bg_layout_base(layout) == BERGY_LAYOUT_LARGE ? BERGY_LAYOUT_LARGE : BERGY_LAYOUT_DEFAULT;
}

static void write_format(char *out, size_t size, const struct bg_type *type, bergy_layout layout)
{
    static const char *const formats[][2] = {
        [BERGY_KIND_UNKNOWN] = { "n" },
        [BERGY_KIND_BOOLEAN] = { "b" },
        [BERGY_KIND_INT] = { "i" },
        [BERGY_KIND_LONG] = { "l" },
        [BERGY_KIND_FLOAT] = { "f" },
        [BERGY_KIND_DOUBLE] = { "g" },
        [BERGY_KIND_DATE] = { "tdD" },
        [BERGY_KIND_TIME] = { "ttu" },
        [BERGY_KIND_TIMESTAMP] = { "tsu:" },
        [BERGY_KIND_TIMESTAMPTZ] = { "tsu:UTC" },
        [BERGY_KIND_TIMESTAMP_NS] = { "tsn:" },
        [BERGY_KIND_TIMESTAMPTZ_NS] = { "tsn:UTC" },
        [BERGY_KIND_STRING] = { "u", "U" },
        [BERGY_KIND_BINARY] = { "z", "Z" },
        [BERGY_KIND_GEOMETRY] = { "z", "Z" },
        [BERGY_KIND_GEOGRAPHY] = { "z", "Z" },
        [BERGY_KIND_VARIANT] = { "+s" },
        [BERGY_KIND_STRUCT] = { "+s" },
        [BERGY_KIND_LIST] = { "+l", "+L" },
        [BERGY_KIND_MAP] = { "+m" },
    };
    static const char *const unusual[BG_EXPORT_LARGE + 1] = {
        [BG_EXPORT_INT8] = "c", [BG_EXPORT_MILLIS] = "tsm:"
    };
    if (unusual[type->export_as] != NULL) {
        snprintf(out, size, "%s", unusual[type->export_as]);
    } else if (bg_type_is_counted_time(type)) {
        snprintf(out, size, "%s", bg_counted_time_format(type));
    } else if (type->kind == BERGY_KIND_DECIMAL) {
        snprintf(out, size, "d:%d,%d%s", type->precision, type->scale,
                 is_narrow(type, layout) ? ",64" : "");
    } else if (is_narrow(type, layout)) {
        snprintf(out, size, "i");
    } else if (bg_layout_base(layout) == BERGY_LAYOUT_VIEWS && bg_type_takes_views(type)) {
        snprintf(out, size, "v%s", formats[type->kind][0]);
    } else if (type->rep == BG_REP_FIXED) {
        snprintf(out, size, "w:%d", type->width);
    } else {
        bool large = bg_layout_base(layout) == BERGY_LAYOUT_LARGE && formats[type->kind][1] != NULL;
        snprintf(out, size, "%s", formats[type->kind][large]);
    }
}

static void add_metadata(struct bg_buf *out, const char *key, struct bg_str value)
{
    struct bg_str pair[] = { bg_str_c(key), value };
    bg_buf_append_repeated(out, 0, out->len == 0 ? sizeof(int32_t) : 0);
    for (size_t i = 0; i < 2; i++) {
        bg_buf_append(out, &pair[i].len, sizeof(int32_t));
        bg_buf_append_str(out, pair[i]);
    }
    if (out->failure == BERGY_OK) {
        bg_store_i32(out->data, bg_load_i32(out->data) + 1);
    }
}

static bergy_status write_metadata(struct bg_buf *out, const bergy_field *field, bergy_error *err)
{
    static const char *const extensions[BERGY_KIND_MAP + 1] = {
        [BERGY_KIND_UUID] = "arrow.uuid",
        [BERGY_KIND_GEOMETRY] = "geoarrow.wkb",
        [BERGY_KIND_GEOGRAPHY] = "geoarrow.wkb",
        [BERGY_KIND_VARIANT] = "arrow.parquet.variant",
    };
    struct bg_buf details = { 0 };
    bergy_status rc;

    if (field->id != BG_NO_FIELD_ID) {
        char id[16];
        snprintf(id, sizeof id, "%d", field->id);
        add_metadata(out, BG_ARROW_FIELD_ID, bg_str_c(id));
    }
    if (field->doc != NULL) {
        add_metadata(out, BG_ARROW_DOC, bg_str_c(field->doc));
    }
    if (bg_type_is_geo(field->type)) {
        BG_TRY(bg_geoarrow_write(&details, field->type, err));
    }
    if (extensions[field->type->kind] != NULL) {
        add_metadata(out, BG_ARROW_EXTENSION, bg_str_c(extensions[field->type->kind]));
        add_metadata(out, BG_ARROW_EXTENSION_METADATA, bg_buf_view(&details));
    }
    BG_TRY(bg_buf_status(out, err));
done:
    bg_buf_dispose(&details);
    return rc;
}

/* Arrow puts a struct between a map and its keys and values. */
static struct bg_type entries_of(const struct bg_type *map)
{
    return (struct bg_type){
        .kind = BERGY_KIND_STRUCT, .rep = BG_REP_STRUCT, .field_count = 2, .fields = map->fields
    };
}

/* After a failure `out` is to be released, if it can be. */
static bergy_status export_field(const bergy_field *field, bergy_layout layout, bool is_root,
                                 struct ArrowSchema *out, bergy_error *err)
{
    const struct bg_type *type = field->type;
    struct bg_type entries = entries_of(type);
    bergy_field entry = {
        .id = BG_NO_FIELD_ID, .required = true, .name = "entries", .type = &entries
    };
    size_t count = type->kind == BERGY_KIND_MAP ? 1 : type->field_count;
    struct schema_holder *holder = BG_NEW(struct schema_holder);
    bergy_status rc;

    BG_TRY(bg_allocated(holder, err));
    *out = (struct ArrowSchema){ .format = holder->format,
                                 .flags = field->required ? 0 : ARROW_FLAG_NULLABLE,
                                 .release = release_schema,
                                 .private_data = holder };
    layout = type->export_as == BG_EXPORT_LARGE ? BERGY_LAYOUT_LARGE : layout;
    write_format(holder->format, sizeof holder->format, type, layout);
    out->name = holder->name = bg_strdup(field->name);
    BG_TRY(bg_allocated(holder->name, err));
    BG_TRY(write_metadata(&holder->metadata, field, err));
    out->metadata = (const char *)holder->metadata.data;
    if (is_narrow(type, layout) && type->kind != BERGY_KIND_DECIMAL) {
        out->dictionary = &holder->dictionary;
        BG_TRY(
            bg_type_to_arrow(bg_type_of(type->kind), words_layout(layout), out->dictionary, err));
    }
    if (count > 0) {
        holder->children = bg_alloc(count, sizeof *holder->children);
        out->children = holder->pointers = bg_alloc(count, sizeof *holder->pointers);
        BG_TRY(bg_allocated(holder->children, err));
        BG_TRY(bg_allocated(holder->pointers, err));
        out->n_children = (int64_t)count;
    }
    for (size_t i = 0; i < count; i++) {
        out->children[i] = &holder->children[i];
        BG_TRY(export_field(type->kind == BERGY_KIND_MAP ? &entry : &type->fields[i],
                            is_root ? layout : bg_layout_base(layout), false, out->children[i],
                            err));
    }
done:
    return rc;
}

bergy_status bg_layout_check(bergy_layout layout, bergy_error *err)
{
    if ((unsigned)bg_layout_base(layout) > BERGY_LAYOUT_VIEWS ||
        (layout & BG_LAYOUT_CODED) == BG_LAYOUT_CODED) {
        return bg_fail(err, BERGY_INVALID, "%d is no Arrow layout", (int)layout);
    }
    return BERGY_OK;
}

bergy_status bg_type_to_arrow(const struct bg_type *type, bergy_layout layout,
                              struct ArrowSchema *out, bergy_error *err)
{
    bergy_field root = {
        .id = BG_NO_FIELD_ID, .required = type->kind == BERGY_KIND_STRUCT, .name = "", .type = type
    };
    bergy_status rc;

    *out = (struct ArrowSchema){ 0 };
    BG_TRY(bg_layout_check(layout, err));
    BG_TRY(export_field(&root, layout, true, out, err));
done:
    if (rc != BERGY_OK && out->release != NULL) {
        out->release(out);
    }
    return rc;
}

bergy_status bergy_schema_to_arrow(const bergy_schema *schema, bergy_layout layout,
                                   struct ArrowSchema *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(schema), BG_OUT(out));
    return bg_type_to_arrow(schema->type, layout, out, err);
}

struct array_holder {
    struct bg_column column; /* Without its children. */
    const void *buffers[3 + BG_VIEW_BUFFERS];
    int64_t view_buffer_bytes[BG_VIEW_BUFFERS];
    struct ArrowArray *children;
    struct ArrowArray **pointers;
    struct ArrowArray dictionary;
};

static void release_array(struct ArrowArray *array)
{
    struct array_holder *holder = array->private_data;
    if (holder->dictionary.release != NULL) {
        holder->dictionary.release(&holder->dictionary);
    }
    for (int64_t i = 0; i < array->n_children; i++) {
        if (holder->children[i].release != NULL) {
            holder->children[i].release(&holder->children[i]);
        }
    }
    bg_free(holder->children);
    bg_free(holder->pointers);
    bg_column_dispose(&holder->column);
    bg_free(holder);
    array->release = NULL;
}

static bergy_status widen_offsets(struct bg_column *column, bergy_error *err)
{
    struct bg_buf wide = { 0 };
    const int32_t *from = bg_column_offsets(column);
    int64_t *to = bg_buf_extend(&wide, (column->length + 1) * sizeof *to);
    if (to == NULL) {
        return bg_buf_status(&wide, err);
    }
    for (size_t i = 0, count = column->length; i <= count; i++) {
        to[i] = from[i];
    }
    bg_buf_dispose(&column->offsets);
    column->offsets = wide;
    return BERGY_OK;
}

/* Rewrites the values of a BG_EXPORT_INT8 or BG_EXPORT_MILLIS column. */
static bergy_status shrink_values(struct bg_column *column, bergy_error *err)
{
    struct bg_buf shrunk = { 0 };
    for (size_t row = 0; row < column->length; row++) {
        if (column->type->export_as == BG_EXPORT_INT8) {
            bg_buf_append_byte(&shrunk, (uint8_t)bg_load_i32(column->values.data + row * 4));
        } else {
            int64_t millis = bg_load_i64(column->values.data + row * 8) / 1000;
            bg_buf_append(&shrunk, &millis, sizeof millis);
        }
    }
    bg_buf_dispose(&column->values);
    column->values = shrunk;
    return bg_buf_status(&shrunk, err);
}

/*
 * Makes the column narrow unless its reader has, and exports any dictionary. What is left is a
 * plain column of integers.
 */
static bergy_status export_narrow(struct array_holder *holder, bergy_layout layout,
                                  struct ArrowArray *out, bergy_error *err)
{
    struct bg_column *column = &holder->column;
    bool is_decimal = column->type->kind == BERGY_KIND_DECIMAL;
    bergy_status rc;

    BG_TRY(column->narrow != NULL ? BERGY_OK : bg_column_to_narrow(column, err));
    if (!is_decimal && (layout & BERGY_LAYOUT_LOOSE_DICTIONARIES) == 0) {
        BG_TRY(bg_narrow_make_distinct(column, err));
    }
    if (!is_decimal) {
        out->dictionary = &holder->dictionary;
        BG_TRY(
            bg_column_to_arrow(&column->narrow->words, words_layout(layout), out->dictionary, err));
    }
    column->type = bg_type_of(is_decimal ? BERGY_KIND_LONG : BERGY_KIND_INT);
done:
    return rc;
}

/* Consumers may read the first offset of an empty array, and some refuse a NULL for no bytes. */
static const void *buffer_of(const struct bg_column *column, const struct bg_buf *buf)
{
    static const _Alignas(64) int64_t zeros[8];
    return column->length > 0 && buf->data != NULL ? (const void *)buf->data : zeros;
}

static bergy_status export_views(struct array_holder *holder, struct ArrowArray *out,
                                 bergy_error *err)
{
    struct bg_column *column = &holder->column;
    bergy_status rc;

    BG_TRY(column->views != NULL ? BERGY_OK : bg_column_to_views(column, err));
    const struct bg_buf *data[] = {
        [BG_VIEW_VALUES] = &column->values, [BG_VIEW_WORDS] = &column->views->words
    };
    holder->buffers[out->n_buffers++] = buffer_of(column, &column->views->views);
    for (size_t i = 0; i < BG_VIEW_BUFFERS; i++) {
        holder->buffers[out->n_buffers++] = buffer_of(column, data[i]);
        holder->view_buffer_bytes[i] = column->length > 0 ? (int64_t)data[i]->len : 0;
    }
    holder->buffers[out->n_buffers++] = holder->view_buffer_bytes;
done:
    return rc;
}

/* `hidden_nulls` is how many nulls need not be shown, because they are all the parent's. */
static bergy_status export_buffers(struct array_holder *holder, size_t hidden_nulls,
                                   bergy_layout layout, struct ArrowArray *out, bergy_error *err)
{
    struct bg_column *column = &holder->column;
    enum bg_rep rep = column->type->rep;
    bergy_status rc = BERGY_OK;

    if (rep == BG_REP_NONE) {
        out->null_count = out->length;
        return BERGY_OK;
    }
    out->null_count = column->null_count > hidden_nulls ? (int64_t)column->null_count : 0;
    holder->buffers[out->n_buffers++] = out->null_count > 0 ? column->validity.data : NULL;
    if (layout == BERGY_LAYOUT_VIEWS && bg_type_takes_views(column->type)) {
        return export_views(holder, out, err);
    }
    if (bg_type_has_offsets(column->type)) {
        if (layout == BERGY_LAYOUT_LARGE && rep != BG_REP_MAP && column->length > 0) {
            BG_TRY(widen_offsets(column, err));
        }
        holder->buffers[out->n_buffers++] = buffer_of(column, &column->offsets);
    }
    if (bg_type_is_primitive(column->type)) {
        holder->buffers[out->n_buffers++] = buffer_of(column, &column->values);
    }
done:
    return rc;
}

/* Takes the column's buffers, and leaves the rest. After a failure `out` is to be released. */
static bergy_status export_column(struct bg_column *column, size_t hidden_nulls,
                                  bergy_layout layout, bool is_root, struct ArrowArray *out,
                                  bergy_error *err)
{
    const struct bg_type *type = column->type;
    size_t count = type->kind == BERGY_KIND_MAP ? 1 : column->child_count;
    size_t nulls = type->rep == BG_REP_STRUCT ? column->null_count : 0;
    struct array_holder *holder = BG_NEW(struct array_holder);
    bergy_status rc;

    BG_TRY(bg_allocated(holder, err));
    *out = (struct ArrowArray){ .length = (int64_t)column->length,
                                .buffers = holder->buffers,
                                .release = release_array,
                                .private_data = holder };
    holder->column = *column;
    holder->column.children = NULL;
    holder->column.child_count = 0;
    *column =
        (struct bg_column){ .children = column->children, .child_count = column->child_count };
    layout = type->export_as == BG_EXPORT_LARGE ? BERGY_LAYOUT_LARGE : layout;
    if (is_narrow(type, layout)) {
        BG_TRY(export_narrow(holder, layout, out, err));
    } else if (type->export_as == BG_EXPORT_INT8 || type->export_as == BG_EXPORT_MILLIS) {
        BG_TRY(shrink_values(&holder->column, err));
    } else if (bg_type_is_counted_time(type)) {
        BG_TRY(bg_counted_time_export(&holder->column, err));
    }
    BG_TRY(export_buffers(holder, hidden_nulls, bg_layout_base(layout), out, err));
    layout = is_root ? layout : bg_layout_base(layout);
    if (count > 0) {
        holder->children = bg_alloc(count, sizeof *holder->children);
        out->children = holder->pointers = bg_alloc(count, sizeof *holder->pointers);
        BG_TRY(bg_allocated(holder->children, err));
        BG_TRY(bg_allocated(holder->pointers, err));
        out->n_children = (int64_t)count;
    }
    for (size_t i = 0; i < count; i++) {
        out->children[i] = &holder->children[i];
        if (type->kind == BERGY_KIND_MAP) {
            struct bg_type entries = entries_of(type);
            column->type = &entries;
            column->length = column->children[0].length;
            BG_TRY(export_column(column, 0, layout, false, out->children[i], err));
        } else {
            BG_TRY(export_column(&column->children[i], type->fields[i].required ? nulls : 0, layout,
                                 false, out->children[i], err));
        }
    }
done:
    return rc;
}

bergy_status bg_column_to_arrow(struct bg_column *batch, bergy_layout layout,
                                struct ArrowArray *out, bergy_error *err)
{
    BG_ASSERT_COLUMN(batch);
    *out = (struct ArrowArray){ 0 };
    bergy_status rc = export_column(batch, 0, layout, true, out, err);
    if (rc != BERGY_OK && out->release != NULL) {
        out->release(out);
    }
    bg_column_dispose(batch);
    return rc;
}

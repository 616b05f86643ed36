/*
 * Checking a column's layout. Each check relies on those before it, so that a broken column is
 * never read out of bounds.
 */
#include "column/invariants.h"

#include "column/narrow.h"
#include "column/views.h"

static const char *nulls_fault(const struct bg_column *column)
{
    size_t length = column->length;

    if (column->type->rep == BG_REP_NONE) {
        return column->null_count == length ? NULL : "an unknown column has only nulls";
    }
    if (column->null_count == 0) {
        return NULL;
    }
    if (column->validity.len < bg_bits_bytes(length)) {
        return "a column with nulls has a validity bit for each row";
    }
    return length - bg_bits_count(column->validity.data, 0, length) == column->null_count
               ? NULL
               : "the null count agrees with the validity bits";
}

static const char *offsets_fault(const struct bg_column *column)
{
    const int32_t *offsets = bg_column_offsets(column);
    bool is_bytes = column->type->rep == BG_REP_BYTES;
    size_t end = 0;

    if (column->length > 0) {
        if (BG_BUF_COUNT(&column->offsets, int32_t) <= column->length) {
            return "there is one more offset than there are rows";
        }
        if (is_bytes ? offsets[0] < 0 : offsets[0] != 0) {
            return "offsets start at 0, or later for strings";
        }
        end = (size_t)offsets[column->length];
    }
    for (size_t row = 0; row < column->length; row++) {
        if (offsets[row + 1] < offsets[row]) {
            return "offsets never decrease";
        }
        if (!is_bytes && offsets[row + 1] > offsets[row] && bg_column_is_null(column, row)) {
            return "a null list or map spans nothing";
        }
    }
    for (size_t i = 0; i < column->child_count; i++) {
        if (column->children[i].length != end) {
            return "offsets end at the children's length";
        }
    }
    return !is_bytes || end <= column->values.len ? NULL : "offsets stay within the values";
}

static const char *views_fault(const struct bg_column *column)
{
    const struct bg_views *views = column->views;

    if (views->views.len < column->length * BG_VIEW_BYTES) {
        return "there is a view for each row";
    }
    for (size_t row = 0; row < column->length; row++) {
        const uint8_t *view = views->views.data + row * BG_VIEW_BYTES;
        size_t len = bg_load_u32(view);
        uint32_t buffer = bg_load_u32(view + 8);
        size_t room = buffer == BG_VIEW_VALUES ? column->values.len : views->words.len;
        if (len > BG_VIEW_INLINE_BYTES &&
            (buffer >= BG_VIEW_BUFFERS || bg_load_u32(view + 12) + len > room)) {
            return "a view stays within its buffer";
        }
    }
    return NULL;
}

static const char *narrow_fault(const struct bg_column *column)
{
    const struct bg_column *words = &column->narrow->words;

    if (column->values.len < column->length * bg_narrow_width(column->type)) {
        return "there is a narrow value for each row";
    }
    for (size_t row = 0; words->type != NULL && row < column->length; row++) {
        if (!bg_column_is_null(column, row) &&
            BG_BUF_ITEMS(&column->values, const uint32_t)[row] >= words->length) {
            return "an index stays within its dictionary";
        }
    }
    return words->type != NULL ? offsets_fault(words) : NULL;
}

static const char *fields_fault(const struct bg_column *column)
{
    for (size_t i = 0; i < column->child_count; i++) {
        const struct bg_column *child = &column->children[i];
        if (child->length != column->length) {
            return "a struct's children have its length";
        }
        for (size_t row = 0; column->null_count > 0 && row < column->length; row++) {
            if (bg_column_is_null(column, row) && !bg_column_is_null(child, row)) {
                return "where a struct is null, so are its children";
            }
        }
    }
    return NULL;
}

static const char *values_fault(const struct bg_column *column)
{
    const struct bg_type *type = column->type;

    if (column->narrow != NULL) {
        return narrow_fault(column);
    }
    if (column->views != NULL) {
        return views_fault(column);
    }
    if (bg_type_has_offsets(type)) {
        return offsets_fault(column);
    }
    if (type->rep == BG_REP_STRUCT) {
        return fields_fault(column);
    }
    size_t bytes = type->rep == BG_REP_BOOL ? bg_bits_bytes(column->length)
                                            : column->length * (size_t)type->width;
    return column->values.len >= bytes ? NULL : "there is a value for each row";
}

const char *bg_column_layout_fault(const struct bg_column *column)
{
    if (column->type == NULL) {
        return column->length == 0 ? NULL : "a column with rows has a type";
    }
    if (column->child_count != column->type->field_count) {
        return "there is a child for each field of the type";
    }
    const char *fault = nulls_fault(column);
    for (size_t i = 0; fault == NULL && i < column->child_count; i++) {
        const struct bg_column *child = &column->children[i];
        const struct bg_type *type = column->type->fields[i].type;
        if (child->type == NULL || child->type->rep != type->rep ||
            child->type->width != type->width) {
            return "a child is laid out as its field's type is";
        }
        fault = bg_column_layout_fault(child);
    }
    return fault != NULL ? fault : values_fault(column);
}

/* Choosing how to convert a column. Bytes, shapes and nested values go the way that loads do. */
#include "compute/convert.h"

#include "column/cast_values.h"
#include "column/declared.h"
#include "compute/convert_scalars.h"
#include "compute/kernel.h"
#include "compute/types.h"
#include "schema/type_text.h"

/* One column as a source of one batch, which is what the cast of loads takes. */
struct lone_column {
    struct bg_source source;
    struct bg_column *column;
};

static bergy_status give_column(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct lone_column *self = (struct lone_column *)source;
    bergy_status rc = bg_column_init(batch, source->type, err);
    if (rc == BERGY_OK) {
        batch->length = self->column->length;
        bg_column_dispose(&batch->children[0]);
        batch->children[0] = bg_column_move(self->column);
    }
    return rc;
}

static void close_nothing(struct bg_source *source)
{
    (void)source;
}

/* With a NULL `column`, only checks the types. */
static bergy_status load_as(const struct bg_type *from, const struct bg_type *to,
                            struct bg_column *column, bergy_error *err)
{
    bergy_field fields[2] = { { .name = "value", .type = from }, { .name = "value", .type = to } };
    struct bg_type given = {
        .kind = BERGY_KIND_STRUCT, .rep = BG_REP_STRUCT, .field_count = 1, .fields = fields
    };
    struct bg_type wanted = given;
    struct lone_column input = { { .type = &given, .next = give_column, .close = close_nothing },
                                 column };
    struct bg_source *cast = NULL;
    struct bg_column batch = { 0 };
    bergy_status rc;

    wanted.fields = fields + 1;
    BG_TRY(bg_source_cast(&input.source, &wanted, &(struct bg_cast_options){ .omits_row = true },
                          &cast, err));
    if (column != NULL) {
        BG_TRY(bg_source_next(cast, &batch, err));
        *column = bg_column_move(&batch.children[0]);
    }
done:
    bg_column_dispose(&batch);
    bg_source_close(cast);
    return rc;
}

static bool is_scalar(const struct bg_type *type)
{
    return type->kind < BERGY_KIND_STRING;
}

bergy_status bg_convert_check(const struct bg_type *from, const struct bg_type *to,
                              bergy_error *err)
{
    if (bg_type_is_unknown(from) || bg_converts_scalars(from, to)) {
        return BERGY_OK;
    }
    if (from->kind == to->kind && !bg_type_is_primitive(from)) {
        return load_as(from, to, NULL, err);
    }
    if (bg_type_is_geo(from) && bg_type_is_geo(to)) {
        return bg_cast_check(from, to, err);
    }
    if (!is_scalar(from) && bg_cast_check(from, to, NULL) == BERGY_OK) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_INVALID, "%s cannot be converted to %s", bg_type_label(from).text,
                   bg_type_label(to).text);
}

static bergy_status convert_all(struct bg_column *column, const struct bg_type *to,
                                bergy_error *err)
{
    size_t bad_row;
    bergy_status rc;

    if (bg_converts_scalars(column->type, to)) {
        BG_TRY(bg_convert_scalars(column, to, false, err));
        BG_TRY(bg_column_check_declared(column, &bad_row, err));
    } else if (column->type->kind == to->kind && !bg_type_is_primitive(to)) {
        BG_TRY(load_as(column->type, to, column, err));
    } else {
        BG_TRY(bg_cast_values(column, to, &(struct bg_cast_options){ 0 }, &bad_row, err));
    }
done:
    return rc;
}

/* Those conversions stop at the first fault, so TRY_CAST gives them a row at a time. */
static bergy_status try_each_row(const struct bg_column *column, struct bg_column *out,
                                 bergy_error *err)
{
    struct bg_column one = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; row < column->length; row++) {
        bg_column_dispose(&one);
        BG_TRY(bg_column_slice(column, row, 1, &one, err));
        rc = convert_all(&one, out->type, err);
        if (rc == BERGY_OK) {
            rc = bg_column_append_rows(out, &one, 0, 1, err);
        } else if (rc == BERGY_INVALID) {
            rc = bg_column_append_nulls(out, 1, err);
        }
        BG_TRY(rc);
    }
done:
    bg_column_dispose(&one);
    return rc;
}

bergy_status bg_convert(struct bg_column *column, const struct bg_type *to, bool is_try,
                        bergy_error *err)
{
    struct bg_column out = { 0 };
    bool is_all_null = column->null_count == column->length;
    bergy_status rc;

    if (!is_all_null && !is_try) {
        return convert_all(column, to, err);
    }
    if (!is_all_null && to->sql == BG_SQL_NONE && bg_converts_scalars(column->type, to)) {
        return bg_convert_scalars(column, to, true, err);
    }
    BG_TRY(bg_column_init(&out, to, err));
    BG_TRY(is_all_null ? bg_column_append_nulls(&out, column->length, err)
                       : try_each_row(column, &out, err));
    bg_column_dispose(column);
    *column = bg_column_move(&out);
done:
    bg_column_dispose(&out);
    return rc;
}

/* The public call that transforms a stream of one column. */
#include "base/alloc.h"
#include "base/arguments.h"
#include "bergy/transform.h"
#include "column/arrow.h"
#include "column/transform.h"

struct transformed {
    struct bg_source base;
    struct bg_source *rows;
    struct bg_transform transform;
    struct bg_arena arena;
};

static bergy_status next(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct transformed *self = (struct transformed *)source;
    struct bg_column given = { 0 };
    bergy_status rc;

    BG_TRY(bg_source_next(self->rows, &given, err));
    if (given.length > 0) {
        /* The result may be a view of the column, and outlives it. */
        BG_TRY(bg_column_share(&given, err));
        BG_TRY(bg_column_init(batch, source->type, err));
        bg_column_dispose(&batch->children[0]);
        BG_TRY(bg_column_transform(&given.children[0], self->transform, &batch->children[0], err));
        batch->length = given.length;
    }
done:
    if (rc != BERGY_OK) {
        bg_column_dispose(batch);
    }
    bg_column_dispose(&given);
    return rc;
}

static void close_rows(struct bg_source *source)
{
    struct transformed *self = (struct transformed *)source;
    bg_source_close(self->rows);
    bg_arena_dispose(&self->arena);
    bg_free(self);
}

static bergy_status describe(struct transformed *self, const char *transform, bergy_error *err)
{
    const struct bg_type *given = self->rows->type;
    bergy_status rc;

    if (given->field_count != 1) {
        return bg_fail(err, BERGY_INVALID, "a transform takes one column, but the rows have %zu",
                       given->field_count);
    }
    const char *text = bg_arena_printf(&self->arena, "%s", transform);
    bergy_field *field = bg_arena_copy(&self->arena, &given->fields[0], sizeof *field);
    if (text == NULL || field == NULL) {
        return bg_no_memory(err);
    }
    self->transform = bg_transform_parse(text);
    BG_TRY(bg_transform_check(self->transform, field->type, err));
    field->type = bg_transform_result(self->transform, field->type);
    field->required = false;
    self->base.type = bg_type_nested(&self->arena, BERGY_KIND_STRUCT, field, 1);
    rc = bg_allocated(self->base.type, err);
done:
    return rc;
}

bergy_status bergy_transform_apply_rows(const char *transform, struct ArrowArrayStream *rows,
                                        struct ArrowArrayStream *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transform), BG_STREAM(rows), BG_OUT(out));
    struct bg_source *source = NULL;
    bergy_status rc;

    *out = (struct ArrowArrayStream){ 0 };
    BG_TRY(bg_source_from_arrow(rows, 1, &source, err));
    struct transformed *self = bg_alloc(1, sizeof *self);
    BG_TRY(bg_allocated(self, err));
    *self = (struct transformed){ .base = { .next = next, .close = close_rows }, .rows = source };
    source = &self->base;
    BG_TRY(describe(self, transform, err));
    return bg_source_to_arrow(source, BERGY_LAYOUT_DEFAULT, out, err);
done:
    bg_source_close(source);
    return rc;
}

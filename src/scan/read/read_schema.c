/* Schema on read. Rows are cast to the columns that are returned or tested, filtered, and cut. */
#include "scan/read/read_schema.h"

#include "base/alloc.h"
#include "column/cast.h"
#include "column/select.h"
#include "expr/evaluate.h"
#include "scan/read/columns.h"

static const struct bg_cast_options CAST = { .origin = "schema on read",
                                             .drop_other_columns = true };

static void close_nothing(struct bg_source *source)
{
    (void)source;
}

bergy_status bg_read_schema_check(const bergy_schema *schema, const bergy_schema *stored,
                                  bergy_error *err)
{
    struct bg_source empty = { .type = stored->type, .close = close_nothing };
    struct bg_source *cast = NULL;
    bergy_status rc = bg_source_cast(&empty, schema->type, &CAST, &cast, err);
    bg_source_close(cast);
    return rc;
}

/* The stored field that the cast gives to the one of this name in `declared`, or NULL. */
static const bergy_field *match(const struct bg_type *stored, const struct bg_type *declared,
                                const char *name)
{
    const bergy_field *found = bg_type_child_by_name(stored, bg_str_c(name), false);
    for (size_t i = 0; found == NULL && i < stored->field_count; i++) {
        struct bg_str other = bg_str_c(stored->fields[i].name);
        if (bg_str_is_fold(other, name) && bg_type_child_by_name(declared, other, false) == NULL) {
            found = &stored->fields[i];
        }
    }
    return found;
}

static const bergy_field *match_id(const struct bg_type *stored, const struct bg_type *declared,
                                   int32_t id)
{
    const bergy_field *found = NULL;
    struct bg_path path = { 0 };

    bg_type_find(declared, id, &path);
    for (size_t i = 0; i < path.depth; i++) {
        const bergy_field *field = &declared->fields[path.steps[i]];
        found = stored->kind == BERGY_KIND_STRUCT ? match(stored, declared, field->name) : NULL;
        if (found == NULL) {
            return NULL;
        }
        stored = found->type;
        declared = field->type;
    }
    return found;
}

static bool is_plain_int(const struct bg_type *type)
{
    return (type->kind == BERGY_KIND_INT || type->kind == BERGY_KIND_LONG) &&
           !bg_type_is_counted_time(type);
}

/* Whether the leaf gives the same answers on the stored values as on the cast ones. */
static bool holds_for(const struct bg_filter *leaf, const struct bg_type *stored)
{
    const struct bg_type *declared = leaf->type;
    if (is_plain_int(stored) && is_plain_int(declared)) {
        bool fits = true;
        for (size_t i = 0; stored->kind == BERGY_KIND_INT && i < leaf->count; i++) {
            fits &= leaf->values[i].i == (int32_t)leaf->values[i].i;
        }
        return fits;
    }
    if (bg_type_is_counted_time(stored) || bg_type_is_counted_time(declared)) {
        return stored->sql == declared->sql && stored->sql_size == declared->sql_size;
    }
    return bg_type_is_primitive(stored) && bg_type_equal(stored, declared);
}

static bool reads_only_metadata(const struct bg_filter *leaf)
{
    bool only = leaf->op == BG_COMPUTED;
    for (size_t i = 0; only && i < leaf->computed->field_count; i++) {
        only = leaf->computed->field_ids[i] > BG_MAX_FIELD_ID;
    }
    return only;
}

/* A filter over the plan's schema that matches those rows at least. NULL when memory is short. */
static const struct bg_filter *push_down(struct bg_read_schema *read_schema,
                                         const struct bg_filter *filter, struct bg_plan *plan)
{
    if (filter->op == BG_AND || filter->op == BG_OR) {
        const struct bg_filter **terms =
            BG_ARENA_ARRAY(&plan->arena, const struct bg_filter *, filter->count);
        for (size_t i = 0; terms != NULL && i < filter->count; i++) {
            terms[i] = push_down(read_schema, filter->children[i], plan);
        }
        return terms != NULL ? bg_filter_join_all(filter->op, terms, filter->count, &plan->arena)
                             : NULL;
    }
    if (!bg_filter_is_leaf(filter) || reads_only_metadata(filter)) {
        return filter;
    }
    const bergy_field *field =
        filter->op == BG_COMPUTED
            ? NULL
            : match_id(plan->schema->type, read_schema->schema->type, filter->field_id);
    if (field == NULL || !holds_for(filter, field->type)) {
        read_schema->residual = read_schema->filter;
        return &bg_filter_true;
    }
    if (!bg_op_is_spatial(filter->op)) {
        return bg_leaf_new(filter->op, field->id, field->type, filter->values, filter->count,
                           &plan->arena);
    }
    struct bg_filter leaf = *filter;
    leaf.field_id = field->id;
    return bg_arena_copy(&plan->arena, &leaf, sizeof leaf);
}

bergy_status bg_read_schema_new(const bergy_schema *schema, const bergy_expr *filter,
                                bool ignore_case, struct bg_plan *plan,
                                const struct bg_read_schema **out, bergy_error *err)
{
    struct bg_read_schema *read_schema = BG_ARENA_NEW(&plan->arena, struct bg_read_schema);
    const struct bg_type *type = bg_type_copy(schema->type, NULL, &plan->arena);
    bergy_status rc;

    BG_TRY(bg_allocated(read_schema, err));
    BG_TRY(bg_allocated(type, err));
    BG_TRY(bg_schema_new(schema->id, type, NULL, 0, &plan->arena, &read_schema->schema, err));
    BG_TRY(bg_table_filter_bind(plan->metadata, read_schema->schema, filter, ignore_case,
                                &plan->arena, &read_schema->filter, err));
    read_schema->residual = &bg_filter_true;
    plan->filter = push_down(read_schema, read_schema->filter, plan);
    BG_TRY(bg_allocated(plan->filter, err));
    *out = read_schema;
done:
    return rc;
}

struct row_filter {
    struct bg_source source;
    struct bg_source *input;
    const struct bg_filter *filter;
    uint64_t rows_left;
    struct bg_buf keep;
    struct bg_arena arena;
};

static bergy_status sift(struct row_filter *self, struct bg_column *batch, bergy_error *err)
{
    bergy_status rc = bg_filter_evaluate(self->filter, batch, &self->keep, err);
    for (size_t row = 0; rc == BERGY_OK && row < batch->length; row++) {
        if (self->rows_left == 0) {
            bg_bit_put(self->keep.data, row, false);
        }
        self->rows_left -= bg_bit_get(self->keep.data, row);
    }
    return rc == BERGY_OK ? bg_column_keep(batch, self->keep.data, err) : rc;
}

static bergy_status row_filter_next(struct bg_source *source, struct bg_column *batch,
                                    bergy_error *err)
{
    struct row_filter *self = (struct row_filter *)source;
    bergy_status rc = BERGY_OK;

    while (batch->length == 0 && self->rows_left > 0) {
        BG_TRY(bg_source_next(self->input, batch, err));
        source->progress = self->input->progress;
        if (batch->length == 0) {
            break;
        }
        BG_TRY(self->filter->op != BG_TRUE ? sift(self, batch, err) : BERGY_OK);
    }
done:
    if (rc != BERGY_OK || batch->length == 0) {
        bg_column_dispose(batch);
    }
    return rc;
}

static void row_filter_close(struct bg_source *source)
{
    struct row_filter *self = (struct row_filter *)source;
    bg_source_close(self->input);
    bg_buf_dispose(&self->keep);
    bg_arena_dispose(&self->arena);
    bg_free(self);
}

/* Takes over the fields. NULL when memory is short. */
static const struct bg_type *struct_of(struct bg_buf *fields, struct bg_arena *arena)
{
    size_t count = BG_BUF_COUNT(fields, bergy_field);
    const bergy_field *kept = bg_arena_take(arena, fields);
    return kept != NULL ? bg_type_nested(arena, BERGY_KIND_STRUCT, kept, count) : NULL;
}

/* The whole declared columns that are returned or tested. */
static const struct bg_type *needed_columns(const struct bg_read_schema *read_schema,
                                            const struct bg_type *output, struct bg_arena *arena)
{
    const struct bg_type *all = read_schema->schema->type;
    struct bg_buf fields = { 0 };
    struct bg_buf tested = { 0 };

    bg_filter_field_ids(read_schema->residual, &tested);
    for (const bergy_field *field = all->fields; field < all->fields + all->field_count; field++) {
        bool is_needed = bg_type_child_by_id(output, field->id) != NULL;
        for (size_t i = 0; i < BG_BUF_COUNT(&tested, int32_t); i++) {
            int32_t id = BG_BUF_ITEMS(&tested, int32_t)[i];
            is_needed |= id == field->id || bg_type_find(field->type, id, NULL) != NULL;
        }
        bg_buf_append(&fields, field, is_needed ? sizeof *field : 0);
    }
    bg_buf_dispose_into(&tested, &fields);
    return struct_of(&fields, arena);
}

static const struct bg_type *stored_columns(const struct bg_read_schema *read_schema,
                                            const struct bg_plan *plan,
                                            const struct bg_type *needed, struct bg_arena *arena)
{
    struct bg_buf fields = { 0 };
    for (size_t i = 0; i < needed->field_count; i++) {
        const bergy_field *field =
            match(plan->schema->type, read_schema->schema->type, needed->fields[i].name);
        if (field != NULL) {
            bg_buf_append(&fields, field, sizeof *field);
        }
    }
    return struct_of(&fields, arena);
}

/* Adds the metadata columns of `more`, which pass through as they are. Accepts a NULL `type`. */
static const struct bg_type *with_metadata(const struct bg_type *type, const struct bg_type *more,
                                           struct bg_arena *arena)
{
    struct bg_buf fields = { 0 };
    if (type == NULL || more == NULL) {
        return NULL;
    }
    bg_buf_append(&fields, type->fields, type->field_count * sizeof *type->fields);
    for (size_t i = 0; i < more->field_count; i++) {
        const bergy_field *field = &more->fields[i];
        if (field->id > BG_MAX_FIELD_ID && bg_type_child_by_id(type, field->id) == NULL) {
            bg_buf_append(&fields, field, sizeof *field);
        }
    }
    return struct_of(&fields, arena);
}

/* Likewise, adds those that are tested after the cast. */
static const struct bg_type *with_tested_metadata(const struct bg_type *type,
                                                  const struct bg_read_schema *read_schema,
                                                  const struct bg_plan *plan,
                                                  struct bg_arena *arena)
{
    struct bg_buf ids = { 0 };
    bg_filter_field_ids(read_schema->residual, &ids);
    const struct bg_type *tested = bg_metadata_columns_among(
        plan->metadata, BG_BUF_ITEMS(&ids, int32_t), BG_BUF_COUNT(&ids, int32_t), arena);
    tested = ids.failure == BERGY_OK ? tested : NULL;
    bg_buf_dispose(&ids);
    return bg_struct_union(type, tested, arena);
}

/* Leaves out the columns that `after` has and `before` lacks. */
static const struct bg_type *without_added(const struct bg_type *type, const struct bg_type *before,
                                           const struct bg_type *after, struct bg_arena *arena)
{
    struct bg_buf fields = { 0 };
    for (const bergy_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        bool is_added = bg_type_child_by_id(after, field->id) != NULL &&
                        bg_type_child_by_id(before, field->id) == NULL;
        bg_buf_append(&fields, field, is_added ? 0 : sizeof *field);
    }
    return struct_of(&fields, arena);
}

bergy_status bg_read_schema_open(const struct bg_read_schema *read_schema,
                                 const struct bg_row_opener *opener,
                                 const struct bg_stream_options *options, struct bg_source **out,
                                 bergy_error *err)
{
    if (read_schema == NULL) {
        return opener->open(opener, options, out, err);
    }
    struct row_filter *self = BG_NEW(struct row_filter);
    struct bg_stream_options inner = *options;
    bergy_status rc;

    *out = NULL;
    if (self == NULL) {
        return bg_no_memory(err);
    }
    struct bg_arena *arena = &self->arena;
    self->filter = read_schema->residual;
    self->rows_left = options->has_limit ? options->limit : UINT64_MAX;
    const struct bg_type *needed = needed_columns(read_schema, options->type, arena);
    BG_TRY(bg_allocated(needed, err));
    inner.type = with_metadata(stored_columns(read_schema, opener->plan, needed, arena),
                               options->type, arena);
    const struct bg_type *returned = inner.type;
    inner.type = with_tested_metadata(inner.type, read_schema, opener->plan, arena);
    inner.has_limit &= read_schema->residual->op == BG_TRUE;
    BG_TRY(bg_allocated(inner.type, err));
    BG_TRY(opener->open(opener, &inner, &self->input, err));
    const struct bg_type *output = with_metadata(
        options->type, without_added(self->input->type, returned, inner.type, arena), arena);
    needed = with_metadata(needed, self->input->type, arena);
    BG_TRY(bg_allocated(output != NULL ? needed : NULL, err));
    BG_TRY(bg_source_cast(self->input, needed, &CAST, &self->input, err));
    self->source =
        (struct bg_source){ needed, row_filter_next, row_filter_close, self->input->progress };
    return bg_source_cast(&self->source, output, &CAST, out, err);
done:
    row_filter_close(&self->source);
    return rc;
}

/* Planning how each field of an Avro record is read, and decoding records by that plan. */
#include "format/avro/plan.h"

#include "base/utf8.h"
#include "column/build.h"
#include "format/avro/value.h"
#include "schema/schema.h"

/* How one stored field is read. */
struct node {
    const struct bg_avro_field *stored;
    const bergy_field *field; /* NULL if it is skipped. */
    size_t column;            /* Its index among its parent's children. */
    struct bg_avro_conversion conversion;
    struct node *children; /* One for each stored field, element, or key and value. */
    struct filler *fillers;
    size_t filler_count;
};

/* A struct's field that the file lacks. */
struct filler {
    const bergy_field *field;
    size_t column;
    bool is_position;
    struct bg_value value; /* Unless the type is nested. */
    struct node *holder;   /* Of a struct that holds a constant: a record with no stored field. */
};

struct bg_avro_plan {
    struct node root;
    struct bg_avro_field stored;
    bergy_field field;
};

struct planner {
    const struct bg_read_request *request;
    struct bg_arena *arena;
    bergy_error *err;
};

static bergy_status plan_node(const struct planner *planner, struct node *node,
                              const struct bg_name_mapping *mapping);

static const struct bg_value *find_constant(const struct bg_read_request *request, int32_t id)
{
    return bg_find_constant(request->constants, request->constant_count, id);
}

static bergy_status plan_holder(const struct planner *planner, struct filler *filler)
{
    static const struct bg_avro_type empty = { .kind = BG_AVRO_RECORD, .logical = "" };
    static const struct bg_avro_field stored = { .name = "", .type = &empty };

    filler->holder = BG_ARENA_NEW(planner->arena, struct node);
    if (filler->holder == NULL) {
        return bg_no_memory(planner->err);
    }
    *filler->holder = (struct node){ .stored = &stored, .field = filler->field };
    return plan_node(planner, filler->holder, NULL);
}

static bergy_status plan_filler(const struct planner *planner, struct filler *filler)
{
    const bergy_field *field = filler->field;
    const struct bg_value *constant = find_constant(planner->request, field->id);

    filler->is_position = field->id == BG_ID_POS;
    filler->value = constant != NULL ? *constant : BG_NULL_VALUE;
    if (filler->is_position || constant != NULL) {
        return BERGY_OK;
    }
    if (bg_holds_constant(field->type, planner->request->constants,
                          planner->request->constant_count)) {
        return plan_holder(planner, filler);
    }
    if (field->required && field->initial_default == NULL) {
        return bg_fail(planner->err, BERGY_INVALID,
                       "the required column '%s' is absent and has no default", field->name);
    }
    if (!bg_type_is_primitive(field->type) || field->initial_default == NULL) {
        return BERGY_OK;
    }
    return bg_value_from_json(field->type, field->initial_default, planner->arena, &filler->value,
                              planner->err);
}

/* The stored field that holds `field`, or NULL. The search starts at `likely`. */
static struct node *find_stored(const struct planner *planner, const struct node *parent,
                                const bergy_field *field, const struct bg_name_mapping *mapping,
                                size_t likely)
{
    size_t count = parent->stored->type->field_count;
    struct node *mapped = NULL;

    for (size_t i = 0; i < count && field->id != BG_ID_POS; i++) {
        struct node *node = &parent->children[(likely + i) % count];
        const struct bg_avro_field *stored = node->stored;
        if (node->field != NULL) {
            continue;
        }
        if (parent->field->type->kind == BERGY_KIND_VARIANT ? strcmp(stored->name, field->name) == 0
                                                            : stored->id == field->id) {
            return node;
        }
        if (stored->id == BG_AVRO_NO_ID && mapped == NULL) {
            const struct bg_name_mapping *entry =
                bg_name_mapping_child(mapping, bg_str_c(stored->name));
            mapped = entry != NULL && entry->field_id == field->id ? node : NULL;
        }
    }
    return find_constant(planner->request, field->id) == NULL ? mapped : NULL;
}

static bergy_status new_children(const struct planner *planner, struct node *node,
                                 const struct bg_avro_type *holder)
{
    node->children = BG_ARENA_ARRAY(planner->arena, struct node, holder->field_count);
    for (size_t i = 0; node->children != NULL && i < holder->field_count; i++) {
        node->children[i].stored = &holder->fields[i];
    }
    return bg_allocated(node->children, planner->err);
}

static bergy_status plan_record(const struct planner *planner, struct node *node,
                                const struct bg_name_mapping *mapping)
{
    const struct bg_type *type = node->field->type;
    size_t likely = 0;
    bergy_status rc;

    BG_TRY(new_children(planner, node, node->stored->type));
    node->fillers = BG_ARENA_ARRAY(planner->arena, struct filler, type->field_count);
    BG_TRY(bg_allocated(node->fillers, planner->err));
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        struct node *child = find_stored(planner, node, field, mapping, likely);
        if (child == NULL) {
            struct filler *filler = &node->fillers[node->filler_count++];
            *filler = (struct filler){ .field = field, .column = i };
            BG_TRY(plan_filler(planner, filler));
            continue;
        }
        child->field = field;
        child->column = i;
        likely = (size_t)(child - node->children) + 1;
        rc = plan_node(planner, child,
                       bg_name_mapping_child(mapping, bg_str_c(child->stored->name)));
        if (rc != BERGY_OK) {
            bg_error_prefix(planner->err, "column '%s'", field->name);
            break;
        }
    }
done:
    return rc;
}

/* The type whose fields make one item of a list or a map, or NULL if `stored` is not one. */
static const struct bg_avro_type *item_holder(const struct bg_avro_type *stored, bergy_kind kind)
{
    if (kind == BERGY_KIND_LIST || stored->kind == BG_AVRO_MAP) {
        return stored->kind == (kind == BERGY_KIND_LIST ? BG_AVRO_ARRAY : BG_AVRO_MAP) ? stored
                                                                                       : NULL;
    }
    if (stored->kind != BG_AVRO_ARRAY || stored->fields[0].is_optional) {
        return NULL;
    }
    const struct bg_avro_type *pair = stored->fields[0].type;
    return pair->kind == BG_AVRO_RECORD && pair->field_count == 2 ? pair : NULL;
}

static bergy_status plan_items(const struct planner *planner, struct node *node,
                               const struct bg_avro_type *holder,
                               const struct bg_name_mapping *mapping)
{
    bergy_status rc;

    BG_TRY(new_children(planner, node, holder));
    for (size_t i = 0; i < holder->field_count; i++) {
        struct node *child = &node->children[i];
        child->field = &node->field->type->fields[i];
        child->column = i;
        BG_TRY(plan_node(planner, child,
                         bg_name_mapping_child(mapping, bg_str_c(child->field->name))));
    }
done:
    return rc;
}

static bergy_status plan_node(const struct planner *planner, struct node *node,
                              const struct bg_name_mapping *mapping)
{
    const struct bg_avro_type *stored = node->stored->type;
    const struct bg_type *type = node->field->type;

    node->conversion = bg_avro_conversion_of(stored, type);
    if (node->conversion.is_possible) {
        return BERGY_OK;
    }
    if (type->rep == BG_REP_STRUCT && stored->kind == BG_AVRO_RECORD) {
        return plan_record(planner, node, mapping);
    }
    bool has_items = type->rep == BG_REP_LIST || type->rep == BG_REP_MAP;
    const struct bg_avro_type *holder = has_items ? item_holder(stored, type->kind) : NULL;
    if (holder != NULL) {
        return plan_items(planner, node, holder, mapping);
    }
    return bg_avro_fail_mismatch(stored, type, BERGY_INVALID, planner->err);
}

bergy_status bg_avro_plan_new(const struct bg_avro_type *record, const struct bg_type *type,
                              const struct bg_read_request *request, struct bg_arena *arena,
                              struct bg_avro_plan **out, bergy_error *err)
{
    const struct planner planner = { request, arena, err };
    struct bg_avro_plan *plan = BG_ARENA_NEW(arena, struct bg_avro_plan);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(plan, err));
    plan->stored.type = record;
    plan->field.type = type;
    plan->root = (struct node){ .stored = &plan->stored, .field = &plan->field };
    BG_TRY(plan_record(&planner, &plan->root, request->name_mapping));
    *out = plan;
done:
    return rc;
}

/* One record as it is decoded. */
struct row {
    struct bg_cursor *cursor;
    uint64_t position;
    size_t items_left; /* Items that take no bytes must not let a short record fill memory. */
    bergy_error *err;
};

static bergy_status read_node(struct row *row, struct node *node, struct bg_column *column);

static bergy_status read_primitive(struct row *row, struct node *node, struct bg_column *column)
{
    const struct bg_type *type = node->field->type;
    struct bg_value value;

    bool is_sound = bg_avro_read_value(row->cursor, &node->conversion, &value);
    if (is_sound && (value.is_null || type->kind == BERGY_KIND_UNKNOWN)) {
        return bg_column_append_nulls(column, 1, row->err);
    }
    if (!is_sound || (type->kind == BERGY_KIND_STRING && !bg_utf8_is_valid(value.s))) {
        return bg_fail(row->err, BERGY_CORRUPT, "a value of the column '%s' is not a valid %s",
                       node->field->name, bg_kind_name(type->kind));
    }
    return bg_column_append(column, &value, row->err);
}

static bergy_status fill(struct row *row, const struct filler *filler, struct bg_column *column)
{
    if (filler->holder != NULL) {
        return read_node(row, filler->holder, column);
    }
    if (filler->is_position) {
        return bg_column_append(column, &(struct bg_value){ .i = (int64_t)row->position },
                                row->err);
    }
    if (bg_type_is_primitive(filler->field->type)) {
        return bg_column_append(column, &filler->value, row->err);
    }
    return bg_column_append_default(column, filler->field, BG_INITIAL_DEFAULT, 1, row->err);
}

static bergy_status read_record(struct row *row, struct node *node, struct bg_column *column)
{
    bergy_status rc;

    for (size_t i = 0; i < node->stored->type->field_count; i++) {
        struct node *child = &node->children[i];
        if (child->field == NULL) {
            bg_avro_skip_field(row->cursor, child->stored);
        } else {
            BG_TRY(read_node(row, child, &column->children[child->column]));
        }
    }
    for (size_t i = 0; i < node->filler_count; i++) {
        BG_TRY(fill(row, &node->fillers[i], &column->children[node->fillers[i].column]));
    }
    BG_TRY(bg_column_finish_row(column, row->err));
done:
    return rc;
}

static bergy_status read_items(struct row *row, struct node *node, struct bg_column *column)
{
    struct bg_avro_items items;
    bergy_status rc;

    while ((items = bg_avro_next_items(row->cursor, node->stored->type)).count > 0) {
        if (items.count > row->items_left) {
            return bg_fail(row->err, BERGY_LIMIT, "the column '%s' has too many empty items",
                           node->field->name);
        }
        row->items_left -= items.count;
        for (; items.count > 0 && !row->cursor->failed; items.count--) {
            for (size_t i = 0; i < column->child_count; i++) {
                BG_TRY(read_node(row, &node->children[i], &column->children[i]));
            }
        }
    }
    if (column->type->kind == BERGY_KIND_MAP && column->children[0].null_count > 0) {
        return bg_fail(row->err, BERGY_CORRUPT, "the map '%s' has a null key", node->field->name);
    }
    BG_TRY(bg_column_finish_row(column, row->err));
done:
    return rc;
}

static bergy_status read_node(struct row *row, struct node *node, struct bg_column *column)
{
    if (!bg_avro_present(row->cursor, node->stored)) {
        return bg_column_append_nulls(column, 1, row->err);
    }
    if (node->conversion.is_possible) {
        return read_primitive(row, node, column);
    }
    return column->type->rep == BG_REP_STRUCT ? read_record(row, node, column)
                                              : read_items(row, node, column);
}

bergy_status bg_avro_plan_read(struct bg_avro_plan *plan, struct bg_cursor *cursor,
                               uint64_t position, struct bg_column *batch, bergy_error *err)
{
    struct row row = { cursor, position, bg_cursor_left(cursor) + BG_AVRO_MAX_EMPTY_ITEMS, err };
    return read_record(&row, &plan->root, batch);
}

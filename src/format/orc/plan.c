/* Matching fields to a file's columns: by id, constant, name mapping, then default. */
#include "format/orc/plan.h"

#include "schema/schema.h"
#include "schema/type_text.h"

struct planner {
    const struct bg_read_request *request;
    struct orc_plan *plan;
    struct bg_arena *arena;
};

static bool can_read_as(const struct orc_column *column, const struct bg_type *to)
{
    const struct bg_type *from = column->field->type;

    if (bg_type_is_timestamp(to)) {
        return orc_is_timestamp(column) || from->kind == to->kind ||
               (from->kind == BERGY_KIND_DATE && !bg_type_has_zone(to));
    }
    switch (to->kind) {
    case BERGY_KIND_LONG:
        return from->kind == BERGY_KIND_INT ||
               (column->kind == ORC_LONG && from->kind != BERGY_KIND_TIME);
    case BERGY_KIND_TIME:
        return column->kind == ORC_LONG;
    case BERGY_KIND_DOUBLE:
        return bg_type_is_float(from);
    case BERGY_KIND_DECIMAL:
        return from->kind == BERGY_KIND_DECIMAL &&
               (column->has_any_scale ||
                (from->scale == to->scale && from->precision <= to->precision));
    case BERGY_KIND_UUID:
    case BERGY_KIND_FIXED:
        return column->kind == ORC_BINARY;
    default:
        if (to->rep == BG_REP_BYTES) {
            return from->rep == BG_REP_BYTES || column->kind == ORC_BINARY;
        }
        return from->rep == to->rep && !column->is_foreign &&
               (from->kind == to->kind || to->kind == BERGY_KIND_VARIANT);
    }
}

/* Java takes fewer kinds for a type than can_read_as, and fails every scan that meets another. */
static bool java_reads_as(const struct orc_column *column, const struct bg_type *to)
{
    if (bg_type_is_timestamp(to)) {
        return orc_is_timestamp(column);
    }
    if (to->kind == BERGY_KIND_LONG) {
        return column->kind == ORC_INT || column->kind == ORC_LONG;
    }
    return to->rep != BG_REP_BYTES ||
           (to->kind == BERGY_KIND_STRING) == (column->field->type->kind == BERGY_KIND_STRING);
}

static bergy_status check_type(const struct orc_column *column, const struct bg_type *to,
                               enum orc_purpose purpose, bergy_error *err)
{
    const struct bg_type *from = column->field->type;
    /* A load refuses this too, so it is no use to advise one. */
    bool changes_zone = bg_type_has_zone(from) != bg_type_has_zone(to);

    if (!can_read_as(column, to) || (purpose == ORC_FOR_IMPORT && changes_zone)) {
        bg_error_set(err, BERGY_INVALID, "it holds %s, which cannot be read as %s",
                     column->is_foreign ? "a union" : bg_type_label(from).text,
                     bg_type_label(to).text);
    } else if (purpose == ORC_FOR_IMPORT && !java_reads_as(column, to)) {
        bg_error_set(err, BERGY_INVALID,
                     "it is stored in a way that other engines do not read as %s; append the file "
                     "instead",
                     bg_type_label(to).text);
    } else {
        return BERGY_OK;
    }
    orc_column_blame(column, err);
    return BERGY_INVALID;
}

static const struct bg_name_mapping *mapping_of(const struct bg_name_mapping *parent,
                                                const struct orc_column *column)
{
    return column != NULL ? bg_name_mapping_child(parent, bg_str_c(column->field->name)) : NULL;
}

/* The id under which each of a struct's columns is found. NULL when memory is short. */
static const int32_t *list_ids(const struct planner *planner, const struct orc_column *group,
                               const struct bg_name_mapping *mapping)
{
    size_t count = group != NULL ? group->child_count : 0;
    int32_t *ids = BG_ARENA_ARRAY(planner->arena, int32_t, count);

    for (size_t i = 0; ids != NULL && i < count; i++) {
        const struct orc_column *child = &group->children[i];
        ids[i] = planner->plan->purpose == ORC_FOR_LOAD ? child->field->id : child->stored_id;
        const struct bg_name_mapping *mapped =
            ids[i] == BG_NO_FIELD_ID ? mapping_of(mapping, child) : NULL;
        ids[i] = mapped != NULL ? mapped->field_id : ids[i];
    }
    return ids;
}

/* The search starts at `*likely`, since fields are mostly asked for in the order of the file. */
static const struct orc_column *find_child(const struct orc_field *group, const int32_t *ids,
                                           const bergy_field *field, size_t *likely)
{
    size_t count = group->column != NULL ? group->column->child_count : 0;
    bool by_name = group->field->type->kind == BERGY_KIND_VARIANT;

    for (size_t tried = 0, i = *likely; tried < count; tried++, i++) {
        i = i < count ? i : 0;
        const struct orc_column *child = &group->column->children[i];
        if (by_name ? strcmp(child->field->name, field->name) == 0 : ids[i] == field->id) {
            *likely = i + 1;
            return child;
        }
    }
    return NULL;
}

static bergy_status plan_field(struct planner *planner, const struct orc_column *column,
                               const struct bg_name_mapping *mapping, struct orc_field *out,
                               bergy_error *err);

static bergy_status plan_children(struct planner *planner, const struct bg_name_mapping *mapping,
                                  struct orc_field *group, bergy_error *err)
{
    const struct bg_type *type = group->field->type;
    const int32_t *ids = list_ids(planner, group->column, mapping);
    size_t likely = 0;
    bergy_status rc;

    group->children = BG_ARENA_ARRAY(planner->arena, struct orc_field, type->field_count);
    BG_TRY(bg_allocated(ids != NULL ? group->children : NULL, err));
    for (; group->child_count < type->field_count; group->child_count++) {
        struct orc_field *child = &group->children[group->child_count];
        planner->plan->field_count++;
        child->field = &type->fields[group->child_count];
        const struct orc_column *column = group->column != NULL && type->rep != BG_REP_STRUCT
                                              ? &group->column->children[group->child_count]
                                              : find_child(group, ids, child->field, &likely);
        BG_TRY(plan_field(planner, column, mapping_of(mapping, column), child, err));
    }
done:
    return rc;
}

static bergy_status plan_absent(struct planner *planner, struct orc_field *out, bergy_error *err)
{
    const struct bg_read_request *request = planner->request;
    const bergy_field *field = out->field;

    if (bg_holds_constant(field->type, request->constants, request->constant_count)) {
        out->source = ORC_FROM_CHILDREN;
        return plan_children(planner, NULL, out, err);
    }
    if (!planner->plan->file->types.has_field_ids && request->name_mapping == NULL &&
        field->id <= BG_MAX_FIELD_ID) {
        return bg_fail_unmapped(field, err);
    }
    if (field->required && field->initial_default == NULL &&
        planner->plan->purpose != ORC_FOR_METRICS) {
        return bg_fail(err, BERGY_INVALID, "the required column %s is missing", field->name);
    }
    out->source = ORC_FROM_DEFAULT;
    return BERGY_OK;
}

static bergy_status plan_field(struct planner *planner, const struct orc_column *column,
                               const struct bg_name_mapping *mapping, struct orc_field *out,
                               bergy_error *err)
{
    static const struct bg_value null = { .is_null = true };
    const struct bg_read_request *request = planner->request;
    const struct orc_field *root = &planner->plan->root;
    const bergy_field *field = out->field;

    if (field->id == BG_ID_POS && out == &root->children[root->child_count]) {
        out->source = ORC_FROM_POSITION;
        return BERGY_OK;
    }
    if (field->type->kind == BERGY_KIND_UNKNOWN) {
        out->constant = &null;
    } else if (column == NULL || column->stored_id != field->id) {
        out->constant = bg_find_constant(request->constants, request->constant_count, field->id);
    }
    if (out->constant != NULL) {
        out->source = ORC_FROM_CONSTANT;
        return BERGY_OK;
    }
    if (column == NULL) {
        return plan_absent(planner, out, err);
    }
    bergy_status rc = check_type(column, field->type, planner->plan->purpose, err);
    out->column = column;
    return rc != BERGY_OK || bg_type_is_primitive(field->type)
               ? rc
               : plan_children(planner, mapping, out, err);
}

/* Every column of such a file would read as null, and a compaction would make that last. */
static bergy_status check_names(const struct orc_file *file, const struct bg_name_mapping *mapping,
                                bergy_error *err)
{
    const struct orc_column *root = file->types.root;
    bool is_lost = mapping != NULL && !file->types.has_field_ids && root->child_count > 0 &&
                   strcmp(root->children[0].field->name, BG_HIVES_FIRST_COLUMN) == 0;

    for (size_t i = 0; is_lost && i < root->child_count; i++) {
        is_lost = mapping_of(mapping, &root->children[i]) == NULL;
    }
    return is_lost ? bg_fail(err, BERGY_INVALID, BG_HIVES_NAMES ": " BG_MAP_HIVES_NAMES) : BERGY_OK;
}

bergy_status orc_plan_build(const struct orc_file *file, const struct bg_read_request *request,
                            enum orc_purpose purpose, const struct bg_type *type,
                            struct bg_arena *arena, const struct orc_plan **out, bergy_error *err)
{
    struct planner planner = { request, BG_ARENA_NEW(arena, struct orc_plan), arena };
    bergy_field *root = BG_ARENA_NEW(arena, bergy_field);
    bergy_status rc;

    BG_TRY(bg_allocated(root != NULL && type != NULL ? planner.plan : NULL, err));
    *root = (bergy_field){ .id = BG_NO_FIELD_ID, .name = "", .type = type };
    *planner.plan =
        (struct orc_plan){ file, purpose, .root = { .field = root, .column = file->types.root },
                           .field_count = 1 };
    BG_TRY(check_names(file, request->name_mapping, err));
    BG_TRY(plan_children(&planner, request->name_mapping, &planner.plan->root, err));
    *out = planner.plan;
done:
    return rc;
}

const struct orc_field *orc_plan_find(const struct orc_field *group, int32_t field_id)
{
    const struct orc_field *found = NULL;
    for (size_t i = 0; found == NULL && i < group->child_count; i++) {
        const struct orc_field *child = &group->children[i];
        if (child->field->id == field_id) {
            found = child->column != NULL ? child : NULL;
        } else if (child->field->type->kind == BERGY_KIND_STRUCT) {
            found = orc_plan_find(child, field_id);
        }
    }
    return found;
}

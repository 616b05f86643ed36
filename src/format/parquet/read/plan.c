/* Matching fields to a file's columns: by id, constant, name mapping, then default. */
#include "format/parquet/read/plan.h"

#include <stdlib.h>

#include "schema/schema.h"
#include "schema/type_text.h"

struct planner {
    const struct pqr_matching *matching;
    struct bg_arena *arena;
    struct bg_buf leaves; /* const struct pqr_field * */
    size_t field_count;
};

static const struct bg_name_mapping *mapping_of(const struct bg_name_mapping *parent,
                                                const struct pqr_node *node)
{
    return node != NULL ? bg_name_mapping_child(parent, bg_str_c(node->field->name)) : NULL;
}

/* A group's child under the id that it has or that the name mapping gives it. */
struct candidate {
    int32_t id;
    const struct pqr_node *node;
};

struct lookup {
    struct candidate *sorted;
    size_t count;
};

/*
 * Among children with one id, those that the file itself gave it come first, in the file's order.
 */
static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *x = a;
    const struct candidate *y = b;
    int by_id = (x->id > y->id) - (x->id < y->id);
    int by_right = (y->node->stored_id == y->id) - (x->node->stored_id == x->id);
    return by_id != 0      ? by_id
           : by_right != 0 ? by_right
                           : (x->node > y->node) - (x->node < y->node);
}

static bergy_status lookup_init(struct planner *planner, const struct pqr_node *group,
                                const struct bg_name_mapping *mapping, struct lookup *out,
                                bergy_error *err)
{
    size_t count = group != NULL ? group->child_count : 0;

    *out = (struct lookup){ BG_ARENA_ARRAY(planner->arena, struct candidate, count), count };
    if (out->sorted == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < count; i++) {
        const struct pqr_node *child = &group->children[i];
        int32_t id = planner->matching->own_ids ? child->field->id : child->stored_id;
        const struct bg_name_mapping *mapped =
            id == BG_NO_FIELD_ID ? mapping_of(mapping, child) : NULL;
        out->sorted[i] = (struct candidate){ mapped != NULL ? mapped->field_id : id, child };
    }
    qsort(out->sorted, count, sizeof *out->sorted, compare_candidates);
    return BERGY_OK;
}

static const struct pqr_node *find_by_id(const struct lookup *lookup, int32_t id)
{
    size_t low = 0;
    for (size_t high = lookup->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (lookup->sorted[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < lookup->count && lookup->sorted[low].id == id ? lookup->sorted[low].node : NULL;
}

/*
 * What lies inside a variant goes by name. Where the file does not annotate the group, as Trino's
 * do not, its parts were numbered like a struct's, and those ids mean nothing in the table.
 */
static bool is_in_variant(const struct pqr_field *field)
{
    while (field != NULL && field->kind != PQ_FROM_SHREDDED) {
        field = field->parent;
    }
    return field != NULL;
}

/* Starts at `likely`, since the parts of a variant are asked for in the order of the file. */
static const struct pqr_node *find_by_name(const struct pqr_node *group, const char *name,
                                           size_t likely)
{
    for (size_t tried = 0; group != NULL && tried < group->child_count; tried++) {
        const struct pqr_node *child = &group->children[(likely + tried) % group->child_count];
        if (strcmp(child->field->name, name) == 0) {
            return child;
        }
    }
    return NULL;
}

static bergy_status plan_field(struct planner *planner, const struct bg_name_mapping *mapping,
                               struct pqr_field *out, bergy_error *err);

static bergy_status add_leaf(struct planner *planner, struct pqr_field *leaf, bergy_error *err)
{
    bergy_status rc = pqr_conversion_find(leaf->node, leaf->field->type, &leaf->conversion, err);
    if (rc != BERGY_OK) {
        pqr_node_blame(leaf->node, err);
        return rc;
    }
    leaf->conversion.is_import = planner->matching->is_import;
    bg_buf_append(&planner->leaves, &leaf, sizeof leaf);
    return bg_buf_status(&planner->leaves, err);
}

static struct pqr_field child_of(struct planner *planner, const struct pqr_field *parent,
                                 const bergy_field *field, const struct pqr_node *node)
{
    return (struct pqr_field){
        .index = planner->field_count++, .field = field, .node = node, .parent = parent
    };
}

/* A group's nulls and lengths are stored only in the levels of the leaves below it. */
static bergy_status choose_driver(struct planner *planner, size_t first_leaf,
                                  struct pqr_field *group, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (first_leaf == BG_BUF_COUNT(&planner->leaves, struct pqr_field *)) {
        const struct pqr_node *leaf = pqr_node_first_leaf(group->node);
        if (leaf == NULL && group->field->type->rep == BG_REP_STRUCT) {
            return BERGY_OK;
        }
        if (leaf == NULL) {
            rc = bg_fail(err, BERGY_CORRUPT, "its elements have no columns");
            pqr_node_blame(group->node, err);
            return rc;
        }
        struct pqr_field *levels = BG_ARENA_NEW(planner->arena, struct pqr_field);
        BG_TRY(bg_allocated(levels, err));
        *levels = child_of(planner, group, leaf->field, leaf);
        levels->kind = PQ_FROM_LEVELS;
        BG_TRY(add_leaf(planner, levels, err));
    }
    group->driver = BG_BUF_ITEMS(&planner->leaves, const struct pqr_field *)[first_leaf];
done:
    return rc;
}

static bergy_status plan_children(struct planner *planner, const struct bg_name_mapping *mapping,
                                  struct pqr_field *group, bergy_error *err)
{
    const struct bg_type *type = group->field->type;
    size_t first_leaf = BG_BUF_COUNT(&planner->leaves, struct pqr_field *);
    bool by_position = group->node != NULL && type->rep != BG_REP_STRUCT;
    bool by_name = is_in_variant(group);
    struct lookup lookup;
    bergy_status rc;

    group->kind = PQ_FROM_CHILDREN;
    group->children = BG_ARENA_ARRAY(planner->arena, struct pqr_field, type->field_count);
    BG_TRY(bg_allocated(group->children, err));
    BG_TRY(lookup_init(planner, group->node, mapping, &lookup, err));
    group->child_count = type->field_count;
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        const struct pqr_node *node = by_position ? &group->node->children[i]
                                      : by_name   ? find_by_name(group->node, field->name, i)
                                                  : find_by_id(&lookup, field->id);
        bool needs_mapping = mapping != NULL && bg_type_is_nested(field->type);
        group->children[i] = child_of(planner, group, field, node);
        BG_TRY(plan_field(planner, needs_mapping ? mapping_of(mapping, node) : NULL,
                          &group->children[i], err));
    }
    if (group->node != NULL && group->parent != NULL) {
        rc = choose_driver(planner, first_leaf, group, err);
    }
done:
    return rc;
}

/* The annotation and the physical type tell a variant's int8 from its int32, and so on. */
static uint8_t stored_width(const struct pqr_node *leaf)
{
    const struct pqr_element *element = leaf->element;
    if (element->is_unsigned) {
        return BG_WIDTH_UNSUITABLE;
    }
    if (leaf->field->type->kind == BERGY_KIND_DECIMAL) {
        return element->physical == PQ_INT32 ? 4 : element->physical == PQ_INT64 ? 8 : 16;
    }
    bool is_narrow = element->bit_width == 8 || element->bit_width == 16;
    return is_narrow ? (uint8_t)(element->bit_width / 8) : BG_WIDTH_OF_TYPE;
}

static void list_widths(struct bg_buf *widths, const struct pqr_node *node)
{
    if (pqr_node_is_leaf(node)) {
        bg_buf_append_byte(widths, stored_width(node));
    }
    for (size_t i = 0; !pqr_node_is_leaf(node) && i < node->child_count; i++) {
        list_widths(widths, &node->children[i]);
    }
}

static bergy_status find_shredding(struct planner *planner, struct pqr_field *variant,
                                   bergy_error *err)
{
    struct bg_buf widths = { 0 };
    bergy_status rc;

    list_widths(&widths, variant->node);
    BG_TRY(bg_buf_status(&widths, err));
    BG_TRY(bg_shredding_new(variant->node->stored_type, widths.data, planner->arena,
                            &variant->shredding, err));
done:
    if (rc != BERGY_OK) {
        pqr_node_blame(variant->node, err);
    }
    bg_buf_dispose(&widths);
    return rc;
}

static bergy_status plan_shredded(struct planner *planner, struct pqr_field *variant,
                                  bergy_error *err)
{
    bergy_field *stored = bg_arena_copy(planner->arena, variant->field, sizeof *stored);
    bergy_status rc;

    variant->kind = PQ_FROM_SHREDDED;
    variant->children = BG_ARENA_NEW(planner->arena, struct pqr_field);
    BG_TRY(bg_allocated(stored, err));
    BG_TRY(bg_allocated(variant->children, err));
    BG_TRY(find_shredding(planner, variant, err));
    stored->type = variant->node->stored_type;
    variant->children[0] = child_of(planner, variant, stored, variant->node);
    variant->child_count = 1;
    BG_TRY(plan_children(planner, NULL, variant->children, err));
    variant->driver = variant->children[0].driver;
done:
    return rc;
}

static bergy_status plan_group(struct planner *planner, const struct bg_name_mapping *mapping,
                               struct pqr_field *out, bergy_error *err)
{
    const struct bg_type *wanted = out->field->type;
    const struct bg_type *stored = out->node->field->type;

    if (stored->rep != wanted->rep) {
        bg_error_set(err, BERGY_INVALID, "it holds %s, which cannot be read as %s",
                     bg_type_label(stored).text, bg_type_label(wanted).text);
        pqr_node_blame(out->node, err);
        return BERGY_INVALID;
    }
    if (wanted->kind == BERGY_KIND_VARIANT) {
        return plan_shredded(planner, out, err);
    }
    return plan_children(planner, mapping, out, err);
}

static bergy_status plan_absent(struct planner *planner, struct pqr_field *out, bergy_error *err)
{
    const struct pqr_matching *matching = planner->matching;
    const bergy_field *field = out->field;

    if (bg_holds_constant(field->type, matching->constants, matching->constant_count)) {
        return plan_children(planner, NULL, out, err);
    }
    if (!matching->own_ids && !matching->file->info.has_field_ids && matching->mapping == NULL &&
        field->id <= BG_MAX_FIELD_ID) {
        return bg_fail_unmapped(field, err);
    }
    if (field->required && field->initial_default == NULL && !matching->allow_missing) {
        return bg_fail(err, BERGY_INVALID, "the required column %s is missing", field->name);
    }
    out->kind = PQ_FROM_DEFAULT;
    return BERGY_OK;
}

static bergy_status plan_field(struct planner *planner, const struct bg_name_mapping *mapping,
                               struct pqr_field *out, bergy_error *err)
{
    static const struct bg_value null = { .is_null = true };
    const bergy_field *field = out->field;
    const struct pqr_node *node = out->node;

    if (field->id == BG_ID_POS && out->parent->parent == NULL) {
        out->kind = PQ_FROM_POSITION;
        return BERGY_OK;
    }
    if (field->type->kind == BERGY_KIND_UNKNOWN ||
        (node != NULL && node->field->type->kind == BERGY_KIND_UNKNOWN)) {
        out->constant = &null;
    } else if (out->parent->field->type->kind == BERGY_KIND_STRUCT && !is_in_variant(out->parent) &&
               (node == NULL || node->stored_id != field->id)) {
        out->constant = bg_find_constant(planner->matching->constants,
                                         planner->matching->constant_count, field->id);
    }
    if (out->constant != NULL) {
        out->kind = PQ_FROM_CONSTANT;
        return BERGY_OK;
    }
    if (node == NULL) {
        return plan_absent(planner, out, err);
    }
    if (!bg_type_is_primitive(field->type)) {
        return plan_group(planner, mapping, out, err);
    }
    out->kind = PQ_FROM_VALUES;
    return add_leaf(planner, out, err);
}

bergy_status pqr_plan_build(const struct pqr_matching *matching, const struct bg_type *type,
                            struct bg_arena *arena, const struct pqr_plan **out, bergy_error *err)
{
    struct planner planner = { .matching = matching, .arena = arena };
    struct pqr_plan *plan = BG_ARENA_NEW(arena, struct pqr_plan);
    bergy_field *root = BG_ARENA_NEW(arena, bergy_field);
    bergy_status rc;

    BG_TRY(bg_allocated(plan, err));
    BG_TRY(bg_allocated(root, err));
    *root = (bergy_field){ .id = BG_NO_FIELD_ID, .name = "", .type = type };
    plan->root = child_of(&planner, NULL, root, matching->file->tree.root);
    BG_TRY(plan_children(&planner, matching->mapping, &plan->root, err));
    plan->field_count = planner.field_count;
    plan->leaf_count = BG_BUF_COUNT(&planner.leaves, struct pqr_field *);
    plan->leaves = bg_arena_take(arena, &planner.leaves);
    BG_TRY(bg_allocated(plan->leaves, err));
    *out = plan;
done:
    bg_buf_dispose(&planner.leaves);
    return rc;
}

static const struct pqr_field *find_below(const struct pqr_field *group, int32_t field_id)
{
    const struct pqr_field *found = NULL;
    for (size_t i = 0; found == NULL && i < group->child_count; i++) {
        const struct pqr_field *child = &group->children[i];
        if (child->field->id == field_id) {
            found = child;
        } else if (child->field->type->kind == BERGY_KIND_STRUCT) {
            found = find_below(child, field_id);
        }
    }
    return found;
}

const struct pqr_field *pqr_plan_find(const struct pqr_plan *plan, int32_t field_id)
{
    return find_below(&plan->root, field_id);
}

/* The schema, spec, sort order and properties that go with another version of a column. */
#include "table/evolve/versions.h"

#include "write/spatial.h"

struct swap {
    const struct bg_metadata *table;
    const bergy_field *old, *field;
    const bergy_schema *schema; /* With `field` in the place of `old`. */
    struct bg_arena arena;
    struct bg_updates updates;
};

static bergy_status make_schema(struct swap *swap, bergy_error *err)
{
    const bergy_schema *base = swap->table->schema;
    const struct bg_type *type = bg_type_copy(base->type, NULL, &swap->arena);
    int32_t *ids = BG_ARENA_ARRAY(&swap->arena, int32_t, base->identifier_count);

    if (type == NULL || ids == NULL) {
        return bg_no_memory(err);
    }
    *(bergy_field *)bg_type_find(type, swap->old->id, NULL) = *swap->field;
    for (size_t i = 0; i < base->identifier_count; i++) {
        int32_t id = base->identifier_ids[i];
        ids[i] = id == swap->old->id ? swap->field->id : id;
    }
    bergy_status rc = bg_schema_new(base->id, type, ids, base->identifier_count, &swap->arena,
                                    &swap->schema, err);
    if (rc == BERGY_INVALID) {
        bg_error_append(err, "; change the table's identifier first");
    }
    return rc;
}

static bergy_status set_property(struct swap *swap, bergy_property property, bergy_error *err)
{
    if (property.key == NULL || property.value == NULL) {
        return bg_no_memory(err);
    }
    bg_update_set_properties(&swap->updates, (bergy_properties){ &property, 1 });
    return BERGY_OK;
}

static bergy_status record_version(struct swap *swap, bergy_error *err)
{
    int32_t first_id = bg_first_field_id(swap->table, swap->old->id);
    bergy_property record = {
        bg_arena_printf(&swap->arena, BG_FIRST_ID_PROPERTY "%d", swap->field->id),
        bg_arena_printf(&swap->arena, "%d", first_id),
    };
    return first_id != swap->field->id ? set_property(swap, record, err) : BERGY_OK;
}

static bergy_status follow_clustering(struct swap *swap, bergy_error *err)
{
    const bergy_field *clustered = bg_cluster_field(swap->table);
    struct bg_buf name = { 0 };

    if (clustered == NULL || clustered->id != swap->old->id) {
        return BERGY_OK;
    }
    if (!bg_type_is_geo(swap->field->type)) {
        return bg_fail(err, BERGY_INVALID,
                       "the table is clustered by it, which needs shapes; change that first");
    }
    bg_schema_format_name(&name, swap->schema, swap->field->id);
    return set_property(
        swap, (bergy_property){ BG_CLUSTER_PROPERTY, bg_arena_take(&swap->arena, &name) }, err);
}

static bergy_status check_no_cells(const struct swap *swap, bergy_error *err)
{
    struct bg_buf cells = { 0 };
    bergy_status rc;

    BG_TRY(bg_cells_find(swap->table->properties, swap->table->schema->type, &cells, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&cells, struct bg_cell); i++) {
        const struct bg_cell *cell = BG_BUF_ITEMS(&cells, struct bg_cell) + i;
        if (cell->field_id == swap->old->id || cell->source_id == swap->old->id) {
            BG_TRY(bg_fail(err, BERGY_INVALID,
                           "the cells in '%s' depend on it; drop that column and its partition "
                           "field first",
                           bergy_schema_find_id(swap->table->schema, cell->field_id)->name));
        }
    }
done:
    bg_buf_dispose(&cells);
    return rc;
}

bergy_status bg_replace_column(bergy_transaction *transaction, int32_t old_id,
                               const bergy_field *field, bergy_error *err)
{
    const struct bg_metadata *table = bg_transaction_metadata(transaction);
    struct swap swap = { table, bergy_schema_find_id(table->schema, old_id), .field = field };
    bergy_status rc;

    BG_TRY(check_no_cells(&swap, err));
    BG_TRY(make_schema(&swap, err));
    BG_TRY(bg_store_schema(table, &swap.schema, &swap.arena, &swap.updates, err));
    BG_TRY(bg_follow_declarations(table->schema, swap.schema, &swap.arena, &swap.updates, err));
    BG_TRY(bg_layout_move_source(table, swap.schema, old_id, field->id, &swap.updates, err));
    BG_TRY(follow_clustering(&swap, err));
    BG_TRY(record_version(&swap, err));
    bg_require_default_spec(&transaction->guards, transaction->origin->state.metadata);
    bg_guard_branches(transaction);
    BG_TRY(bg_transaction_add_updates(transaction, &swap.updates, err));
done:
    bg_updates_dispose(&swap.updates);
    bg_arena_dispose(&swap.arena);
    return rc;
}

/* The column keeps its present name and comment. Its type may have been promoted since `held`. */
static bergy_status restore_column(bergy_transaction *transaction, const bergy_field *column,
                                   const bergy_field *held, bergy_error *err)
{
    const struct bg_metadata *table = bg_transaction_metadata(transaction);
    bergy_field field = *held;

    for (size_t i = 0; i < table->schema_count; i++) {
        const bergy_field *later = bergy_schema_find_id(table->schemas[i], held->id);
        if (later != NULL && bg_type_can_promote(field.type, later->type, table->format_version)) {
            field = *later;
        }
    }
    field.name = column->name;
    field.doc = column->doc;
    field.required = column->required && held->required;
    bergy_status rc = bg_replace_column(transaction, column->id, &field, err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot give column '%s' its other type back", column->name);
    }
    return rc;
}

static bergy_status take_branch_back(const struct bg_metadata *table,
                                     const struct bg_snapshot_ref *branch,
                                     struct bg_updates *updates, bergy_error *err)
{
    const struct bg_snapshot *at = bg_metadata_snapshot(table, branch->snapshot_id);
    const bergy_field *column = NULL;

    while ((column = bg_find_rewritten_since(table, table->schema, at)) != NULL) {
        const struct bg_snapshot *parent = bg_metadata_parent(table, at);
        if (parent == NULL || bergy_properties_get(at->summary, BG_REWRITTEN_KEY) == NULL) {
            return bg_fail(err, BERGY_INVALID,
                           "column '%s' would get its other type back, and branch '%s' would lose "
                           "its values in it; roll that branch back or remove it first",
                           column->name, branch->name);
        }
        at = parent;
    }
    if (at != NULL && at->id != branch->snapshot_id) {
        bg_update_move_branch(updates, table, branch->name, at->id);
    }
    return BERGY_OK;
}

static bergy_status take_others_back(bergy_transaction *transaction, bergy_error *err)
{
    const struct bg_metadata *table = bg_transaction_metadata(transaction);
    struct bg_updates updates = { 0 };
    bergy_status rc;

    for (const struct bg_snapshot_ref *ref = table->refs; ref < table->refs + table->ref_count;
         ref++) {
        if (!ref->is_tag && strcmp(ref->name, BG_MAIN_BRANCH) != 0) {
            BG_TRY(take_branch_back(table, ref, &updates, err));
        }
    }
    BG_TRY(bg_transaction_add_updates(transaction, &updates, err));
done:
    bg_updates_dispose(&updates);
    return rc;
}

bergy_status bg_restore_columns(bergy_transaction *transaction, const char *branch,
                                const struct bg_snapshot *target, bergy_error *err)
{
    const struct bg_metadata *table = bg_transaction_metadata(transaction);
    const bergy_schema *wanted = bg_metadata_snapshot_schema(table, target);
    const bergy_field *held = bg_find_rewritten(table, wanted->type, table->schema->type);
    bergy_status rc = BERGY_OK;

    if (held == NULL) {
        return BERGY_OK;
    }
    if (strcmp(branch, BG_MAIN_BRANCH) != 0) {
        rc = bg_check_snapshot_fits(table, table->schema, target, err);
        bg_error_append(err, ". All branches share the columns, and only 'main' can take them "
                             "back; a tag can name that snapshot");
        return rc;
    }
    while (held != NULL) {
        BG_TRY(restore_column(transaction, bg_other_version(table, table->schema, held->id), held,
                              err));
        table = bg_transaction_metadata(transaction);
        held = bg_find_rewritten(table, wanted->type, table->schema->type);
    }
    BG_TRY(take_others_back(transaction, err));
done:
    return rc;
}

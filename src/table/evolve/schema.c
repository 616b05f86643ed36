/* A new schema for a table, and what must follow it (table spec, "Schema Evolution"). */
#include "base/arguments.h"
#include "base/hint.h"
#include "schema/crs.h"
#include "schema/declared.h"
#include "schema/geography.h"
#include "schema/storable.h"
#include "schema/type_text.h"
#include "table/evolve/evolve.h"

#define COLUMN_PROPERTY_INFIX ".column."

static bergy_status check_source_kept(const bergy_schema *base, const bergy_schema *schema,
                                      int32_t source_id, const char *user, bergy_error *err)
{
    const struct bg_schema_entry *old = bg_schema_entry(base, source_id);
    if (old != NULL && bg_schema_entry(schema, source_id) == NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "cannot drop column '%s': the table's %s uses it; change that first",
                       old->field->name, user);
    }
    return BERGY_OK;
}

static bergy_status check_drops(const struct bg_metadata *metadata, const bergy_schema *schema,
                                bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < metadata->spec->field_count; i++) {
        const struct bg_partition_field *field = &metadata->spec->fields[i];
        if (field->transform.kind != BG_VOID) {
            BG_TRY(check_source_kept(metadata->schema, schema, field->source_id, "partition spec",
                                     err));
        }
    }
    for (size_t i = 0; i < metadata->sort_order->field_count; i++) {
        BG_TRY(check_source_kept(metadata->schema, schema,
                                 metadata->sort_order->fields[i].source_id, "sort order", err));
    }
done:
    return rc;
}

/*
 * The source column, if its promotion would change the partition field's values. Among the known
 * transforms, only promoting a date does that.
 */
static const bergy_field *changed_source(const bergy_schema *base, const bergy_schema *schema,
                                         const struct bg_partition_field *field)
{
    const struct bg_schema_entry *old = bg_schema_entry(base, field->source_id);
    const struct bg_schema_entry *now = bg_schema_entry(schema, field->source_id);
    enum bg_transform_kind kind = field->transform.kind;
    if (old == NULL || now == NULL || kind == BG_YEAR || kind == BG_MONTH || kind == BG_DAY ||
        kind == BG_VOID) {
        return NULL;
    }
    bool matters = old->field->type->kind == BERGY_KIND_DATE || kind == BG_UNKNOWN_TRANSFORM;
    return matters && old->field->type->kind != now->field->type->kind ? now->field : NULL;
}

/* Older specs count too, since their files are still pruned by them. */
static bergy_status check_promotions(const struct bg_metadata *metadata, const bergy_schema *schema,
                                     bergy_error *err)
{
    for (size_t i = 0; i < metadata->spec_count; i++) {
        for (size_t j = 0; j < metadata->specs[i].field_count; j++) {
            const struct bg_partition_field *field = &metadata->specs[i].fields[j];
            const bergy_field *source = changed_source(metadata->schema, schema, field);
            if (source != NULL) {
                return bg_fail(err, BERGY_INVALID,
                               "column '%s' cannot become %s: that would change the values of "
                               "partition field '%s'; %s writes the table again with them",
                               source->name, bg_type_label(source->type).text, field->name,
                               bg_hint(BG_HINT_REWRITE_COLUMN).text);
            }
        }
    }
    return BERGY_OK;
}

/*
 * Makes `key` what a property such as `write.metadata.metrics.column.x` is to be called: empty if
 * its column is gone. Returns false if it is no such property, or stays as it is.
 */
static bool follow_column(const char *old_key, const bergy_schema *base, const bergy_schema *schema,
                          struct bg_buf *key)
{
    const char *infix = strstr(old_key, COLUMN_PROPERTY_INFIX);
    if (infix == NULL || !bg_str_starts_with(bg_str_c(old_key), bg_str_c("write."))) {
        return false;
    }
    const char *name = infix + strlen(COLUMN_PROPERTY_INFIX);
    const bergy_field *old = bergy_schema_find(base, name, false);
    const bergy_field *now = bergy_schema_find(schema, name, false);
    if (old == NULL || (now != NULL && now->id == old->id)) {
        return false;
    }
    if (bg_schema_entry(schema, old->id) != NULL) {
        bg_buf_append(key, old_key, (size_t)(name - old_key));
        bg_schema_format_name(key, schema, old->id);
    }
    return true;
}

static bergy_status follow_properties(const struct bg_metadata *metadata,
                                      const bergy_schema *schema, struct bg_arena *arena,
                                      struct bg_updates *updates, bergy_error *err)
{
    bergy_properties old = metadata->properties;
    const char **removed = BG_ARENA_ARRAY(arena, const char *, old.count);
    bergy_property *renamed = BG_ARENA_ARRAY(arena, bergy_property, old.count);
    size_t removed_count = 0;
    size_t renamed_count = 0;

    if (removed == NULL || renamed == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < old.count; i++) {
        struct bg_buf text = { 0 };
        if (!follow_column(old.items[i].key, metadata->schema, schema, &text)) {
            continue;
        }
        const char *key = bg_arena_take(arena, &text);
        if (key == NULL) {
            return bg_no_memory(err);
        }
        removed[removed_count++] = old.items[i].key;
        if (key[0] != '\0') {
            renamed[renamed_count++] = (bergy_property){ key, old.items[i].value };
        }
    }
    if (removed_count > 0) {
        bg_update_remove_properties(updates, removed, removed_count);
    }
    if (renamed_count > 0) {
        bg_update_set_properties(updates, (bergy_properties){ renamed, renamed_count });
    }
    return BERGY_OK;
}

static bergy_status follow_mapping(const struct bg_metadata *metadata, const bergy_schema *schema,
                                   struct bg_arena *arena, struct bg_updates *updates,
                                   bergy_error *err)
{
    const struct bg_name_mapping *mapping = NULL;
    struct bg_buf text = { 0 };
    bergy_status rc;

    BG_TRY(bg_metadata_name_mapping(metadata, &mapping, err));
    if (mapping == NULL) {
        return BERGY_OK;
    }
    mapping = bg_name_mapping_update(mapping, schema->type, arena);
    BG_TRY(bg_allocated(mapping, err));
    bg_name_mapping_format(&text, mapping);
    bergy_property property = { BG_NAME_MAPPING_PROPERTY, bg_arena_take(arena, &text) };
    BG_TRY(bg_allocated(property.value, err));
    bg_update_set_properties(updates, (bergy_properties){ &property, 1 });
done:
    return rc;
}

static bool declare_alike(const struct bg_type *a, const struct bg_type *b)
{
    return a->sql == b->sql && (a->sql == BG_SQL_NONE || a->sql_size == b->sql_size);
}

/* The properties of dropped columns stay, for reading earlier snapshots. */
bergy_status bg_follow_declarations(const bergy_schema *base, const bergy_schema *schema,
                                    struct bg_arena *arena, struct bg_updates *updates,
                                    bergy_error *err)
{
    for (size_t i = 0; i < schema->entry_count; i++) {
        const bergy_field *field = schema->entries[i].field;
        const struct bg_schema_entry *old = bg_schema_entry(base, field->id);
        struct bg_buf text = { 0 };
        if (declare_alike(field->type, old != NULL ? old->field->type : schema->type)) {
            continue;
        }
        bg_type_format_sql(&text, field->type);
        bergy_property property = { bg_arena_printf(arena, BG_DECLARED_PROPERTY "%d", field->id),
                                    bg_arena_take(arena, &text) };
        if (property.key == NULL || property.value == NULL) {
            return bg_no_memory(err);
        }
        if (field->type->sql != BG_SQL_NONE) {
            bg_update_set_properties(updates, (bergy_properties){ &property, 1 });
        } else {
            bg_update_remove_properties(updates, &property.key, 1);
        }
    }
    return bg_buf_status(&updates->items, err);
}

bergy_status bg_store_schema(const struct bg_metadata *metadata, const bergy_schema **schema,
                             struct bg_arena *arena, struct bg_updates *updates, bergy_error *err)
{
    struct bg_buf definitions = { 0 };
    bergy_status rc;

    BG_TRY(bg_check_geographies(*schema, metadata->schema, metadata->properties, arena, err));
    BG_TRY(bg_crs_move_out(schema, arena, &definitions, err));
    BG_TRY(bg_schema_check_storable(*schema, err));
    bg_update_schema(updates, *schema);
    if (definitions.len > 0) {
        bg_update_set_properties(updates,
                                 (bergy_properties){ BG_BUF_ITEMS(&definitions, bergy_property),
                                                     BG_BUF_COUNT(&definitions, bergy_property) });
    }
    BG_TRY(follow_mapping(metadata, *schema, arena, updates, err));
done:
    bg_buf_dispose(&definitions);
    return rc;
}

static bergy_status adopt_schema(bergy_transaction *transaction, const bergy_schema *schema,
                                 bool needs_proof, struct bg_arena *arena, bergy_error *err)
{
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    struct bg_updates updates = { 0 };
    bergy_status rc;

    BG_TRY(bg_store_schema(metadata, &schema, arena, &updates, err));
    BG_TRY(check_drops(metadata, schema, err));
    BG_TRY(check_promotions(metadata, schema, err));
    BG_TRY(needs_proof ? bg_prove_required(transaction, schema, err) : BERGY_OK);
    bg_require_default_spec(&transaction->guards, transaction->origin->state.metadata);
    BG_TRY(follow_properties(metadata, schema, arena, &updates, err));
    BG_TRY(bg_transaction_add_updates(transaction, &updates, err));
done:
    bg_updates_dispose(&updates);
    return rc;
}

struct bg_schema_draft bg_draft_of(const struct bg_metadata *metadata, struct bg_arena *arena)
{
    struct bg_schema_draft draft = { .base = metadata->schema,
                                     .last_id = metadata->last_column_id,
                                     .format_version = metadata->format_version,
                                     .arena = arena };
    if (bergy_properties_get(metadata->properties, BG_LAKE_KIND_PROPERTY) != NULL) {
        draft.dialect = BG_DIALECT_MIXED;
    }
    return draft;
}

bergy_status bergy_transaction_update_schema(bergy_transaction *transaction,
                                             const bergy_schema_edit *edits, size_t edit_count,
                                             const bergy_evolve_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARRAY(edits, edit_count));
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    struct bg_arena arena = { 0 };
    struct bg_schema_draft draft = bg_draft_of(metadata, &arena);
    const bergy_schema *schema = NULL;
    struct bg_updates declarations = { 0 };
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(bg_options_copy(options, &draft.options, sizeof draft.options, err));
    BG_TRY(bg_schema_draft_start(&draft, err));
    for (size_t i = 0; i < edit_count; i++) {
        bergy_schema_edit edit;
        BG_TRY(bg_options_copy_item(edits, i, &edit, sizeof edit, err));
        BG_TRY(bg_schema_draft_edit(&draft, &edit, err));
    }
    BG_TRY(bg_schema_draft_finish(&draft, &schema, err));
    if (!bg_schema_same(schema, metadata->schema)) {
        BG_TRY(
            adopt_schema(transaction, schema, draft.options.allow_incompatible == 0, &arena, err));
    }
    BG_TRY(bg_follow_declarations(metadata->schema, schema, &arena, &declarations, err));
    if (bg_updates_count(&declarations) > 0) {
        bg_require_current_schema(&transaction->guards, transaction->origin->state.metadata);
        BG_TRY(bg_transaction_add_updates(transaction, &declarations, err));
    }
done:
    bg_updates_dispose(&declarations);
    bg_schema_draft_dispose(&draft);
    bg_arena_dispose(&arena);
    return bg_transaction_leave(transaction, &start, rc);
}

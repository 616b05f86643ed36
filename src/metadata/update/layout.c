/* The updates that add, choose and remove schemas, partition specs and sort orders. */
#include <inttypes.h>

#include "metadata/update/actions.h"
#include "metadata/update/draft.h"

static bergy_status next_id(int32_t highest, size_t count, const char *plural, int32_t *out,
                            bergy_error *err)
{
    if (count >= BG_MAX_TABLE_VERSIONS || highest == INT32_MAX) {
        return bg_fail(err, BERGY_LIMIT, "a table can have at most %d %s", BG_MAX_TABLE_VERSIONS,
                       plural);
    }
    *out = highest + 1;
    return BERGY_OK;
}

static bergy_status get_id(const struct bg_update *update, int32_t last_added, int32_t *out,
                           bergy_error *err)
{
    *out = update->id == BG_LAST_ADDED ? last_added : (int32_t)update->id;
    if (update->id == BG_LAST_ADDED && last_added < 0) {
        return bg_fail(err, BERGY_INVALID, "%s is -1, but these updates have added none",
                       bg_actions[update->action].key);
    }
    return BERGY_OK;
}

static bergy_status choose(struct bg_draft *draft, const void *found, const char *noun, int32_t id,
                           int32_t *current_id, bergy_error *err)
{
    if (found == NULL) {
        return bg_fail(err, BERGY_INVALID, "the table has no %s %" PRId32, noun, id);
    }
    draft->changed = draft->changed || *current_id != id;
    *current_id = id;
    return BERGY_OK;
}

/* DuckDB gives a new table its spec and its order before it makes the schema current. */
static bergy_status current_schema(const struct bg_draft *draft, const bergy_schema **out,
                                   bergy_error *err)
{
    *out = bg_metadata_schema(draft->next, draft->next->schema_id);
    if (*out == NULL) {
        *out = bg_metadata_schema(draft->next, draft->next->commit.added_schema_id);
    }
    if (*out == NULL) {
        return bg_fail(err, BERGY_INVALID, "the table has no schema yet");
    }
    return BERGY_OK;
}

static bergy_status check_types(const bergy_schema *schema, int32_t format_version,
                                bergy_error *err)
{
    for (size_t i = 0; i < schema->type->field_count; i++) {
        struct bg_type column = *schema->type;
        column.fields += i;
        column.field_count = 1;
        int32_t needed = bg_type_min_format_version(&column);
        if (needed > format_version) {
            return bg_fail(err, BERGY_INVALID,
                           "the type or default of column '%s' needs format version %" PRId32
                           ", and the table has %" PRId32,
                           column.fields->name, needed, format_version);
        }
    }
    return BERGY_OK;
}

bergy_status bg_apply_add_schema(struct bg_draft *draft, const struct bg_update *update,
                                 bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    const bergy_schema *schema = update->schema;
    int32_t highest = -1;
    bergy_status rc;

    BG_TRY(check_types(schema, m->format_version, err));
    /* It never goes down, or a dropped column's id could come back. */
    draft->changed = draft->changed || update->last_column_id > m->last_column_id;
    m->last_column_id = BG_MAX(m->last_column_id, update->last_column_id);
    m->commit.added_schema_id = bg_update_find_equal(m, update);
    if (m->commit.added_schema_id != BG_LAST_ADDED) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < m->schema_count; i++) {
        highest = BG_MAX(highest, m->schemas[i]->id);
    }
    BG_TRY(next_id(highest, m->schema_count, "schemas", &m->commit.added_schema_id, err));
    BG_TRY(bg_schema_new(m->commit.added_schema_id, schema->type, schema->identifier_ids,
                         schema->identifier_count, &m->arena, &schema, err));
    /* Written afresh: we read spellings, such as "bigint", that other readers would refuse. */
    m->schema_json[m->schema_count] = NULL;
    m->schemas[m->schema_count++] = schema;
    bg_metadata_cover_schema(m, schema);
    draft->changed = true;
done:
    return rc;
}

bergy_status bg_apply_set_current_schema(struct bg_draft *draft, const struct bg_update *update,
                                         bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    int32_t id = 0;
    bergy_status rc;

    BG_TRY(get_id(update, m->commit.added_schema_id, &id, err));
    BG_TRY(choose(draft, bg_metadata_schema(m, id), "schema", id, &m->schema_id, err));
done:
    return rc;
}

/* Whether one field id may stand for both: format 1 drops a field by making it void in place. */
static bool same_meaning(const struct bg_partition_field *a, const struct bg_partition_field *b)
{
    return a->transform.kind == BG_VOID || b->transform.kind == BG_VOID ||
           (a->source_id == b->source_id && bg_transform_equal(a->transform, b->transform));
}

static bool id_is_misused(const struct bg_metadata *m, const struct bg_partition_field *field)
{
    bool taken = false;
    for (size_t i = 0; i < m->spec_count; i++) {
        for (size_t j = 0; j < m->specs[i].field_count; j++) {
            const struct bg_partition_field *old = &m->specs[i].fields[j];
            if (old->field_id == field->field_id && same_meaning(old, field)) {
                return false;
            }
            taken = taken || old->field_id == field->field_id;
        }
    }
    return taken;
}

static bergy_status check_field_ids(const struct bg_metadata *m, const struct bg_spec *spec,
                                    bergy_error *err)
{
    for (size_t i = 0; i < spec->field_count; i++) {
        const struct bg_partition_field *field = &spec->fields[i];
        if (!bg_format_has(m->format_version, BG_PARTITION_FIELD_IDS) &&
            field->field_id != BG_FIRST_PARTITION_FIELD_ID + (int64_t)i) {
            return bg_fail(err, BERGY_INVALID,
                           "partition field '%s' has id %" PRId32
                           ", but format 1 numbers them in order from 1000",
                           field->name, field->field_id);
        }
        if (bg_format_has(m->format_version, BG_PARTITION_FIELD_IDS) && id_is_misused(m, field)) {
            return bg_fail(err, BERGY_INVALID,
                           "partition field '%s' has id %" PRId32 ", which another field has had",
                           field->name, field->field_id);
        }
    }
    return BERGY_OK;
}

bergy_status bg_apply_add_spec(struct bg_draft *draft, const struct bg_update *update,
                               bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    const bergy_schema *schema = NULL;
    struct bg_spec spec = *update->spec;
    int32_t highest = -1;
    bergy_status rc;

    m->commit.added_spec_id = bg_update_find_equal(m, update);
    if (m->commit.added_spec_id != BG_LAST_ADDED) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < m->spec_count; i++) {
        highest = BG_MAX(highest, m->specs[i].id);
    }
    BG_TRY(current_schema(draft, &schema, err));
    BG_TRY(bg_spec_validate(&spec, schema, err));
    BG_TRY(check_field_ids(m, &spec, err));
    BG_TRY(next_id(highest, m->spec_count, "partition specs", &spec.id, err));
    m->spec_json[m->spec_count] = bg_json_get(update->json, "spec");
    m->specs[m->spec_count++] = spec;
    bg_metadata_cover_spec(m, &spec);
    m->commit.added_spec_id = spec.id;
    draft->changed = true;
done:
    return rc;
}

bergy_status bg_apply_set_default_spec(struct bg_draft *draft, const struct bg_update *update,
                                       bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    int32_t id = 0;
    bergy_status rc;

    BG_TRY(get_id(update, m->commit.added_spec_id, &id, err));
    BG_TRY(choose(draft, bg_metadata_spec(m, id), "partition spec", id, &m->spec_id, err));
done:
    return rc;
}

bergy_status bg_apply_add_sort_order(struct bg_draft *draft, const struct bg_update *update,
                                     bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    const bergy_schema *schema = NULL;
    struct bg_sort_order order = *update->sort_order;
    int32_t highest = 0;
    bergy_status rc;

    m->commit.added_order_id = bg_update_find_equal(m, update);
    if (m->commit.added_order_id != BG_LAST_ADDED) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < m->sort_order_count; i++) {
        highest = BG_MAX(highest, m->sort_orders[i].id);
    }
    BG_TRY(current_schema(draft, &schema, err));
    BG_TRY(bg_sort_order_validate(&order, schema, err));
    BG_TRY(next_id(highest, m->sort_order_count, "sort orders", &order.id, err));
    if (order.field_count == 0 && bg_metadata_sort_order(m, 0) == NULL) {
        order.id = 0;
    }
    m->sort_order_json[m->sort_order_count] = NULL;
    m->sort_orders[m->sort_order_count++] = order;
    m->commit.added_order_id = order.id;
    draft->changed = true;
done:
    return rc;
}

bergy_status bg_apply_set_default_sort_order(struct bg_draft *draft, const struct bg_update *update,
                                             bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    int32_t id = 0;
    bergy_status rc;

    BG_TRY(get_id(update, m->commit.added_order_id, &id, err));
    BG_TRY(choose(draft, bg_metadata_sort_order(m, id), "sort order", id, &m->sort_order_id, err));
done:
    return rc;
}

/* Collects the ids to remove, none of which may be the current one. */
static bergy_status get_removals(const struct bg_update *update, int32_t current_id,
                                 struct bg_keyset *out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < update->ids.count && rc == BERGY_OK; i++) {
        int64_t id = update->ids.items[i];
        rc = id == current_id ? bg_fail(err, BERGY_INVALID, "%s holds the current one, %" PRId64,
                                        bg_actions[update->action].key, id)
                              : bg_keyset_add(out, bg_str_of(&id, sizeof id), NULL, err);
    }
    return rc;
}

static bool holds(const struct bg_keyset *ids, int64_t id)
{
    return bg_keyset_has(ids, bg_str_of(&id, sizeof id));
}

bergy_status bg_apply_remove_schemas(struct bg_draft *draft, const struct bg_update *update,
                                     bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    struct bg_keyset ids = { 0 };
    size_t kept = 0;
    bergy_status rc;

    BG_TRY(get_removals(update, m->schema_id, &ids, err));
    for (size_t i = 0; i < m->schema_count; i++) {
        if (!holds(&ids, m->schemas[i]->id)) {
            m->schema_json[kept] = m->schema_json[i];
            m->schemas[kept++] = m->schemas[i];
        }
    }
    draft->changed = draft->changed || kept < m->schema_count;
    m->schema_count = kept;
done:
    bg_keyset_dispose(&ids);
    return rc;
}

bergy_status bg_apply_remove_specs(struct bg_draft *draft, const struct bg_update *update,
                                   bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    struct bg_keyset ids = { 0 };
    size_t kept = 0;
    bergy_status rc;

    BG_TRY(get_removals(update, m->spec_id, &ids, err));
    for (size_t i = 0; i < m->spec_count; i++) {
        if (!holds(&ids, m->specs[i].id)) {
            m->spec_json[kept] = m->spec_json[i];
            m->specs[kept++] = m->specs[i];
        }
    }
    draft->changed = draft->changed || kept < m->spec_count;
    m->spec_count = kept;
done:
    bg_keyset_dispose(&ids);
    return rc;
}

bergy_status bg_draft_finish_layout(struct bg_draft *draft, bergy_error *err)
{
    const struct bg_metadata *m = draft->next;
    const struct bg_metadata *base = draft->previous;
    bool new_schema = base == NULL || base->schema != m->schema;
    const char *subject = "partition spec";
    bergy_status rc = BERGY_OK;

    /*
     * Only what this commit changes is checked, so that a fault which another writer left does not
     * block it.
     */
    if (new_schema || base->spec_id != m->spec_id) {
        BG_TRY(bg_spec_validate(m->spec, m->schema, err));
    }
    subject = "sort order";
    if (new_schema || base->sort_order_id != m->sort_order_id) {
        BG_TRY(bg_sort_order_validate(m->sort_order, m->schema, err));
    }
done:
    if (rc == BERGY_INVALID) {
        bg_error_prefix(err, "the table's %s would not suit its schema", subject);
    }
    return rc;
}

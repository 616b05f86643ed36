/* Lists of updates, and the runs of updates that are often needed together. */
#include "metadata/update/update.h"

#include "base/clock.h"
#include "base/properties.h"

void bg_updates_admit_late_roots(struct bg_updates *list)
{
    for (size_t i = 0; i < bg_updates_count(list); i++) {
        BG_BUF_ITEMS(&list->items, struct bg_update)[i].root_may_be_late = true;
    }
}

void bg_updates_extend(struct bg_updates *list, const struct bg_updates *more)
{
    size_t start = bg_updates_count(list);

    bg_buf_append_str(&list->items, bg_buf_view(&more->items));
    for (size_t i = start; i < bg_updates_count(list); i++) {
        bg_ref_retain(bg_updates_at(list, i)->owner);
    }
    if (more->items.failure != BERGY_OK) {
        list->items.failure = more->items.failure;
    }
}

bool bg_updates_have(const struct bg_updates *list, enum bg_action action)
{
    for (size_t i = 0; i < bg_updates_count(list); i++) {
        if (bg_updates_at(list, i)->action == action) {
            return true;
        }
    }
    return false;
}

void bg_updates_truncate(struct bg_updates *list, size_t count)
{
    for (size_t i = count; i < bg_updates_count(list); i++) {
        bg_ref_release(bg_updates_at(list, i)->owner);
    }
    list->items.len = count * sizeof(struct bg_update);
    list->items.failure = BERGY_OK;
}

void bg_updates_dispose(struct bg_updates *list)
{
    bg_updates_truncate(list, 0);
    bg_buf_dispose(&list->items);
}

void bg_update_schema(struct bg_updates *list, const bergy_schema *schema)
{
    bg_updates_add(list, (struct bg_update){ BG_ADD_SCHEMA, .schema = schema });
    bg_updates_add(list, (struct bg_update){ BG_SET_CURRENT_SCHEMA, .id = BG_LAST_ADDED });
}

void bg_update_spec(struct bg_updates *list, const struct bg_spec *spec)
{
    bg_updates_add(list, (struct bg_update){ BG_ADD_SPEC, .spec = spec });
    bg_updates_add(list, (struct bg_update){ BG_SET_DEFAULT_SPEC, .id = BG_LAST_ADDED });
}

void bg_update_sort_order(struct bg_updates *list, const struct bg_sort_order *order)
{
    /* Readers insist that order 0, and no other, is the unsorted one. */
    struct bg_sort_order numbered = *order;
    numbered.id = order->field_count > 0 ? BG_MAX(order->id, 1) : 0;

    bg_updates_add(list, (struct bg_update){ BG_ADD_SORT_ORDER, .sort_order = &numbered });
    bg_updates_add(list, (struct bg_update){ BG_SET_DEFAULT_SORT_ORDER, .id = BG_LAST_ADDED });
}

void bg_update_move_branch(struct bg_updates *list, const struct bg_metadata *metadata,
                           const char *name, int64_t snapshot_id)
{
    const struct bg_snapshot_ref *old = bg_metadata_ref(metadata, name);
    struct bg_snapshot_ref ref = old != NULL ? *old : (struct bg_snapshot_ref){ .name = name };

    ref.snapshot_id = snapshot_id;
    bg_updates_add(list, (struct bg_update){ BG_SET_REF, .ref = &ref });
}

void bg_update_set_properties(struct bg_updates *list, bergy_properties properties)
{
    bg_updates_add(list, (struct bg_update){ BG_SET_PROPERTIES, .properties = properties });
}

void bg_update_remove_properties(struct bg_updates *list, const char *const *keys, size_t count)
{
    bg_updates_add(list, (struct bg_update){ BG_REMOVE_PROPERTIES, .keys = { keys, count } });
}

static void set_initial_properties(struct bg_updates *list, bergy_properties properties)
{
    struct bg_buf stored = { 0 };

    for (size_t i = 0; i < properties.count; i++) {
        if (strcmp(properties.items[i].key, "format-version") != 0) {
            bg_buf_append(&stored, &properties.items[i], sizeof(bergy_property));
        }
    }
    bg_update_set_properties(list, (bergy_properties){ BG_BUF_ITEMS(&stored, bergy_property),
                                                       BG_BUF_COUNT(&stored, bergy_property) });
    bg_buf_dispose_into(&stored, &list->items);
}

bergy_status bg_update_create(struct bg_updates *list, const struct bg_table_definition *table,
                              bergy_error *err)
{
    static const struct bg_spec unpartitioned;
    static const struct bg_sort_order unsorted;
    int64_t version = table->format_version;
    char uuid[BG_UUID_TEXT_SIZE];
    bergy_status rc;

    if (table->schema == NULL || table->location == NULL) {
        return bg_fail(err, BERGY_INVALID, "a new table needs a schema and a location");
    }
    if (version == 0) {
        int32_t needed = bg_type_min_format_version(table->schema->type);
        version = BG_MAX(needed, BG_DEFAULT_FORMAT_VERSION);
        BG_TRY(bg_property_int(table->properties, "format-version", 1, INT32_MAX, &version, err));
    }
    bg_uuid_new(uuid);
    bg_updates_add(list, (struct bg_update){ BG_ASSIGN_UUID,
                                             .text = table->uuid != NULL ? table->uuid : uuid });
    bg_updates_add(list, (struct bg_update){ BG_UPGRADE_FORMAT_VERSION, .id = version });
    bg_update_schema(list, table->schema);
    bg_update_spec(list, table->spec != NULL ? table->spec : &unpartitioned);
    bg_update_sort_order(list, table->sort_order != NULL ? table->sort_order : &unsorted);
    bg_updates_add(list, (struct bg_update){ BG_SET_LOCATION, .text = table->location });
    set_initial_properties(list, table->properties);
    BG_TRY(bg_buf_status(&list->items, err));
done:
    return rc;
}

/*
 * What the source has done since the last run, as the REST catalog spec's updates. Few servers
 * let a file be registered over a table, and none does so only if the table is still as it was.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "copy/job.h"

static int by_age(const void *left, const void *right)
{
    const struct bg_snapshot *a = *(const struct bg_snapshot *const *)left;
    const struct bg_snapshot *b = *(const struct bg_snapshot *const *)right;
    if (a->sequence_number != b->sequence_number) {
        return a->sequence_number < b->sequence_number ? -1 : 1;
    }
    return (a > b) - (a < b);
}

int32_t bg_copy_version_of(const struct bg_snapshot *snapshot)
{
    return snapshot->first_row_id >= 0     ? BG_ROW_LINEAGE
           : snapshot->sequence_number > 0 ? BG_SEQUENCE_NUMBERS
                                           : BG_MIN_FORMAT_VERSION;
}

static void upgrade(struct bg_updates *out, int32_t *version, int32_t wanted)
{
    if (*version < wanted) {
        bg_updates_add(out, (struct bg_update){ BG_UPGRADE_FORMAT_VERSION, .id = wanted });
        *version = wanted;
    }
}

/*
 * Adds the snapshots oldest first, and upgrades the format on the way, so that each is added under
 * the version that it was made in.
 */
static bergy_status add_snapshots(const struct bg_metadata *now, const struct bg_metadata *wanted,
                                  struct bg_updates *out, bergy_error *err)
{
    struct bg_buf list = { 0 };
    int32_t version = now->format_version;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < wanted->snapshot_count; i++) {
        const struct bg_snapshot *snapshot = &wanted->snapshots[i];
        const struct bg_snapshot *known = bg_metadata_snapshot(now, snapshot->id);
        if (known == NULL) {
            bg_buf_append(&list, (const void *)&snapshot, sizeof(const struct bg_snapshot *));
        } else if (!bg_json_equal(known->json, snapshot->json)) {
            BG_TRY(bg_fail(err, BERGY_INVALID, "snapshot %" PRId64 " needs other manifests",
                           snapshot->id));
        }
    }
    const struct bg_snapshot **added = BG_BUF_ITEMS(&list, const struct bg_snapshot *);
    size_t count = BG_BUF_COUNT(&list, const struct bg_snapshot *);
    if (count > 1) {
        qsort((void *)added, count, sizeof(const struct bg_snapshot *), by_age);
    }
    for (size_t i = 0; i < count; i++) {
        upgrade(out, &version, bg_copy_version_of(added[i]));
        bg_updates_add(out, (struct bg_update){ BG_ADD_SNAPSHOT, .snapshot = added[i] });
    }
    upgrade(out, &version, wanted->format_version);
done:
    bg_buf_dispose_into(&list, &out->items);
    return rc;
}

/* Adds the new specs and orders, from the two counts on, for as long as they fit the schema. */
static void add_layouts(const struct bg_metadata *now, const struct bg_metadata *wanted,
                        const bergy_schema *schema, size_t *specs, size_t *orders,
                        struct bg_updates *out)
{
    for (; *specs < wanted->spec_count; ++*specs) {
        const struct bg_spec *spec = &wanted->specs[*specs];
        if (bg_metadata_spec(now, spec->id) == NULL) {
            if (bg_spec_validate(spec, schema, NULL) != BERGY_OK) {
                break;
            }
            bg_update_spec(out, spec);
        }
    }
    for (; *orders < wanted->sort_order_count; ++*orders) {
        const struct bg_sort_order *order = &wanted->sort_orders[*orders];
        if (bg_metadata_sort_order(now, order->id) == NULL) {
            if (bg_sort_order_validate(order, schema, NULL) != BERGY_OK) {
                break;
            }
            bg_update_sort_order(out, order);
        }
    }
}

static void evolve(const struct bg_metadata *now, const struct bg_metadata *wanted,
                   struct bg_updates *out)
{
    size_t specs = 0;
    size_t orders = 0;

    add_layouts(now, wanted, now->schema, &specs, &orders, out);
    for (size_t i = 0; i < wanted->schema_count; i++) {
        if (bg_metadata_schema(now, wanted->schemas[i]->id) == NULL) {
            bg_update_schema(out, wanted->schemas[i]);
            add_layouts(now, wanted, wanted->schemas[i], &specs, &orders, out);
        }
    }
    bg_updates_add(out, (struct bg_update){ BG_SET_CURRENT_SCHEMA, .id = wanted->schema->id });
    add_layouts(now, wanted, wanted->schema, &specs, &orders, out);
    bg_updates_add(out, (struct bg_update){ BG_SET_DEFAULT_SPEC, .id = wanted->spec->id });
    bg_updates_add(out,
                   (struct bg_update){ BG_SET_DEFAULT_SORT_ORDER, .id = wanted->sort_order->id });
}

static void move_refs(const struct bg_metadata *now, const struct bg_metadata *wanted,
                      struct bg_updates *out)
{
    for (size_t i = 0; i < now->ref_count; i++) {
        if (bg_metadata_ref(wanted, now->refs[i].name) == NULL) {
            bg_updates_add(out, (struct bg_update){ BG_REMOVE_REF, .text = now->refs[i].name });
        }
    }
    for (size_t i = 0; i < wanted->ref_count; i++) {
        bg_updates_add(out, (struct bg_update){ BG_SET_REF, .ref = &wanted->refs[i] });
    }
    /* Some servers take only one id at a time. */
    for (size_t i = 0; i < now->snapshot_count; i++) {
        if (bg_metadata_snapshot(wanted, now->snapshots[i].id) == NULL) {
            bg_updates_add(out, (struct bg_update){ BG_REMOVE_SNAPSHOTS,
                                                    .ids = { &now->snapshots[i].id, 1 } });
        }
    }
}

struct statistics {
    const struct bg_statistics_file *files;
    size_t count;
};

static const struct bg_statistics_file *find_statistics(struct statistics list, int64_t snapshot_id)
{
    for (size_t i = 0; i < list.count; i++) {
        if (list.files[i].snapshot_id == snapshot_id) {
            return &list.files[i];
        }
    }
    return NULL;
}

static void change_statistics(struct statistics now, struct statistics wanted, enum bg_action set,
                              enum bg_action remove, struct bg_updates *out)
{
    for (size_t i = 0; i < now.count; i++) {
        if (find_statistics(wanted, now.files[i].snapshot_id) == NULL) {
            bg_updates_add(out, (struct bg_update){ remove, .id = now.files[i].snapshot_id });
        }
    }
    for (size_t i = 0; i < wanted.count; i++) {
        const struct bg_statistics_file *known = find_statistics(now, wanted.files[i].snapshot_id);
        if (known == NULL || strcmp(known->location, wanted.files[i].location) != 0) {
            bg_updates_add(out, (struct bg_update){ set, .statistics = &wanted.files[i] });
        }
    }
}

static void change_properties(bergy_properties now, bergy_properties wanted, struct bg_updates *out)
{
    for (const bergy_property *item = now.items; item < now.items + now.count; item++) {
        if (bergy_properties_get(wanted, item->key) == NULL) {
            bg_update_remove_properties(out, &item->key, 1);
        }
    }
    for (const bergy_property *item = wanted.items; item < wanted.items + wanted.count; item++) {
        const char *known = bergy_properties_get(now, item->key);
        if (!bg_copy_is_stamp(item->key) && (known == NULL || strcmp(known, item->value) != 0)) {
            bg_update_set_properties(out, (bergy_properties){ item, 1 });
        }
    }
}

bergy_status bg_copy_updates(const struct bg_metadata *now, const struct bg_metadata *wanted,
                             struct bg_updates *out, bergy_error *err)
{
    bergy_status rc = add_snapshots(now, wanted, out, err);

    evolve(now, wanted, out);
    move_refs(now, wanted, out);
    change_statistics((struct statistics){ now->statistics, now->statistics_count },
                      (struct statistics){ wanted->statistics, wanted->statistics_count },
                      BG_SET_STATISTICS, BG_REMOVE_STATISTICS, out);
    change_statistics(
        (struct statistics){ now->partition_statistics, now->partition_statistics_count },
        (struct statistics){ wanted->partition_statistics, wanted->partition_statistics_count },
        BG_SET_PARTITION_STATISTICS, BG_REMOVE_PARTITION_STATISTICS, out);
    change_properties(now->properties, wanted->properties, out);
    return rc == BERGY_OK ? bg_buf_status(&out->items, err) : rc;
}

bool bg_copy_numbers_alike(const struct bg_metadata *made, const struct bg_metadata *wanted)
{
    bool alike = true;

    for (size_t i = 0; i < wanted->schema_count && alike; i++) {
        const bergy_schema *schema = bg_metadata_schema(made, wanted->schemas[i]->id);
        alike = schema != NULL && bg_schema_same(schema, wanted->schemas[i]);
    }
    for (size_t i = 0; i < wanted->spec_count && alike; i++) {
        const struct bg_spec *spec = bg_metadata_spec(made, wanted->specs[i].id);
        alike = spec != NULL && bg_spec_same(spec, &wanted->specs[i]);
    }
    for (size_t i = 0; i < wanted->sort_order_count && alike; i++) {
        const struct bg_sort_order *order = bg_metadata_sort_order(made, wanted->sort_orders[i].id);
        alike = order != NULL && bg_sort_order_same(order, &wanted->sort_orders[i]);
    }
    return alike;
}

/* Requirements: making them, checking them, and their JSON. */
#include "metadata/update/requirement.h"

#include <inttypes.h>

#include "metadata/metadata_parts.h"
#include "metadata/update/actions.h"

enum kind {
    /* These compare one number, whose key is their type without "assert-". */
    LAST_FIELD_ID,
    CURRENT_SCHEMA,
    LAST_PARTITION_ID,
    DEFAULT_SPEC,
    DEFAULT_SORT_ORDER,
    COUNTER_COUNT,
    CREATE = COUNTER_COUNT,
    UUID,
    REF,
    UNKNOWN /* A server is still sent it. */
};

struct requirement {
    enum kind kind;
    int64_t number;             /* A counter's value, or the snapshot that a ref is at. */
    const char *text;           /* The UUID, the ref's name, or an unknown type. */
    const struct bg_json *json; /* NULL unless it was read. */
};

static const struct {
    const char *type;
    const char *subject;
    enum bg_action needed_by[2];
} KINDS[UNKNOWN] = {
    { "assert-last-assigned-field-id", "the last column id", { BG_ADD_SCHEMA, BG_ADD_SCHEMA } },
    { "assert-current-schema-id",
      "the current schema",
      { BG_SET_CURRENT_SCHEMA, BG_REMOVE_SCHEMAS } },
    { "assert-last-assigned-partition-id",
      "the last partition field id",
      { BG_ADD_SPEC, BG_ADD_SPEC } },
    { "assert-default-spec-id", "the partition spec", { BG_SET_DEFAULT_SPEC, BG_REMOVE_SPECS } },
    { "assert-default-sort-order-id",
      "the sort order",
      { BG_SET_DEFAULT_SORT_ORDER, BG_SET_DEFAULT_SORT_ORDER } },
    { .type = "assert-create" },
    { .type = "assert-table-uuid" },
    { .type = "assert-ref-snapshot-id" },
};

static size_t count_of(const struct bg_requirements *list)
{
    return BG_BUF_COUNT(&list->items, struct requirement);
}

static const struct requirement *item_at(const struct bg_requirements *list, size_t index)
{
    return BG_BUF_ITEMS(&list->items, const struct requirement) + index;
}

static const char *counter_key(enum kind counter)
{
    return KINDS[counter].type + strlen("assert-");
}

static int32_t counter_value(const struct bg_metadata *m, enum kind counter)
{
    const int32_t values[COUNTER_COUNT] = { m->last_column_id, m->schema_id, m->last_partition_id,
                                            m->spec_id, m->sort_order_id };
    return values[counter];
}

static int64_t ref_snapshot_id(const struct bg_metadata *m, const char *name)
{
    const struct bg_snapshot_ref *ref = m != NULL ? bg_metadata_ref(m, name) : NULL;
    return ref != NULL ? ref->snapshot_id : BG_NO_SNAPSHOT;
}

static void add(struct bg_requirements *list, enum kind kind, int64_t number, const char *text)
{
    struct requirement item = { kind, number, bg_arena_strdup(&list->arena, text), NULL };

    if (item.text == NULL) {
        list->items.failure = BERGY_NO_MEMORY;
    } else {
        bg_buf_append(&list->items, &item, sizeof item);
    }
}

void bg_require_ref(struct bg_requirements *list, const struct bg_metadata *table, const char *name)
{
    add(list, REF, ref_snapshot_id(table, name), name);
}

void bg_require_current_schema(struct bg_requirements *list, const struct bg_metadata *table)
{
    add(list, CURRENT_SCHEMA, table->schema_id, "");
}

void bg_require_default_spec(struct bg_requirements *list, const struct bg_metadata *table)
{
    add(list, DEFAULT_SPEC, table->spec_id, "");
}

static void require_ref_once(struct bg_requirements *list, const struct bg_metadata *base,
                             const char *name, struct bg_keyset *seen)
{
    size_t count = seen->count;

    if (bg_keyset_add(seen, bg_str_c(name), NULL, NULL) != BERGY_OK) {
        list->items.failure = BERGY_NO_MEMORY;
    } else if (seen->count > count) {
        bg_require_ref(list, base, name);
    }
}

static void require_refs(struct bg_requirements *list, const struct bg_metadata *base,
                         const struct bg_updates *updates)
{
    struct bg_keyset seen = { 0 };

    for (size_t i = 0; i < bg_updates_count(updates); i++) {
        const struct bg_update *update = bg_updates_at(updates, i);
        if (update->action == BG_SET_REF || update->action == BG_REMOVE_REF) {
            require_ref_once(
                list, base, update->action == BG_SET_REF ? update->ref->name : update->text, &seen);
        }
    }
    /* A new snapshot on any branch could use what is being removed. */
    if (bg_updates_have(updates, BG_REMOVE_SCHEMAS) || bg_updates_have(updates, BG_REMOVE_SPECS)) {
        for (size_t i = 0; i < base->ref_count; i++) {
            require_ref_once(list, base, base->refs[i].name, &seen);
        }
    }
    bg_keyset_dispose(&seen);
}

void bg_require_for_updates(struct bg_requirements *list, const struct bg_metadata *base,
                            const struct bg_updates *updates)
{
    if (base == NULL) {
        add(list, CREATE, 0, "");
        return;
    }
    if (base->uuid != NULL) {
        add(list, UUID, 0, base->uuid);
    }
    for (enum kind counter = 0; counter < COUNTER_COUNT; counter++) {
        const enum bg_action *actions = KINDS[counter].needed_by;
        if (bg_updates_have(updates, actions[0]) || bg_updates_have(updates, actions[1])) {
            add(list, counter, counter_value(base, counter), "");
        }
    }
    require_refs(list, base, updates);
    if (updates->items.failure != BERGY_OK) {
        list->items.failure = updates->items.failure;
    }
}

void bg_requirements_extend(struct bg_requirements *list, const struct bg_requirements *more)
{
    bg_buf_append_str(&list->items, bg_buf_view(&more->items));
    if (more->items.failure != BERGY_OK) {
        list->items.failure = more->items.failure;
    }
}

bool bg_requirements_create(const struct bg_requirements *list)
{
    bool found = false;
    for (size_t i = 0; i < count_of(list); i++) {
        found |= item_at(list, i)->kind == CREATE;
    }
    return found;
}

void bg_requirements_dispose(struct bg_requirements *list)
{
    bg_buf_dispose(&list->items);
    bg_arena_dispose(&list->arena);
}

static bergy_status check_ref(const struct requirement *item, const struct bg_metadata *table,
                              bergy_error *err)
{
    int64_t actual = ref_snapshot_id(table, item->text);

    if (actual == item->number) {
        return BERGY_OK;
    }
    if (actual == BG_NO_SNAPSHOT || item->number == BG_NO_SNAPSHOT) {
        return bg_fail(err, BERGY_CONFLICT, "another commit %s '%s'",
                       actual == BG_NO_SNAPSHOT ? "removed" : "created", item->text);
    }
    return bg_fail(err, BERGY_CONFLICT,
                   "another commit moved '%s' from snapshot %" PRId64 " to %" PRId64, item->text,
                   item->number, actual);
}

static bergy_status check_one(const struct requirement *item, const struct bg_metadata *table,
                              bergy_error *err)
{
    if (item->kind == UNKNOWN) {
        return bg_fail(err, BERGY_INVALID, "'%s' is not a requirement of a table", item->text);
    }
    if (item->kind == CREATE) {
        return table == NULL ? BERGY_OK : bg_fail(err, BERGY_CONFLICT, "the table already exists");
    }
    if (item->kind == REF) {
        return check_ref(item, table, err);
    }
    if (table == NULL) {
        return bg_fail(err, BERGY_CONFLICT, "the table does not exist");
    }
    if (item->kind == UUID) {
        const char *actual = table->uuid != NULL ? table->uuid : "none";
        return bg_str_is_fold(bg_str_c(actual), item->text)
                   ? BERGY_OK
                   : bg_fail(err, BERGY_CONFLICT, "the table was replaced: its UUID is %s, not %s",
                             actual, item->text);
    }
    int32_t actual = counter_value(table, item->kind);
    return actual == item->number
               ? BERGY_OK
               : bg_fail(err, BERGY_CONFLICT,
                         "another commit changed %s from %" PRId64 " to %" PRId32,
                         KINDS[item->kind].subject, item->number, actual);
}

const char *bg_requirements_first_failed(const struct bg_requirements *list,
                                         const struct bg_metadata *table)
{
    for (size_t i = 0; i < count_of(list); i++) {
        if (check_one(item_at(list, i), table, NULL) == BERGY_CONFLICT) {
            return KINDS[item_at(list, i)->kind].type;
        }
    }
    return NULL;
}

bergy_status bg_requirements_check(const struct bg_requirements *list,
                                   const struct bg_metadata *table, bergy_error *err)
{
    bergy_status rc = bg_buf_status(&list->items, err);
    for (size_t i = 0; i < count_of(list) && rc == BERGY_OK; i++) {
        rc = check_one(item_at(list, i), table, err);
    }
    return rc;
}

static bool is_on_ref(const struct requirement *item, const char *name)
{
    return item->kind == REF && strcmp(item->text, name) == 0;
}

bool bg_requirements_fail_on_ref_alone(const struct bg_requirements *list,
                                       const struct bg_metadata *table, const char *name,
                                       int64_t snapshot_id)
{
    bool is_required = false;

    for (size_t i = 0; i < count_of(list); i++) {
        const struct requirement *item = item_at(list, i);
        if (is_on_ref(item, name) && item->number == snapshot_id) {
            is_required = true;
        } else if (check_one(item, table, NULL) != BERGY_OK || is_on_ref(item, name)) {
            return false;
        }
    }
    return is_required;
}

void bg_requirements_follow_ref(struct bg_requirements *list, const struct bg_metadata *table,
                                const char *name)
{
    for (size_t i = 0; i < count_of(list); i++) {
        struct requirement *item = BG_BUF_ITEMS(&list->items, struct requirement) + i;
        if (is_on_ref(item, name)) {
            *item = (struct requirement){ REF, ref_snapshot_id(table, name), item->text, NULL };
        }
    }
}

static bergy_status read_one(const struct bg_json *json, struct requirement *out, bergy_error *err)
{
    int32_t counter = 0;
    bergy_status rc;

    *out = (struct requirement){ .number = BG_NO_SNAPSHOT, .text = "", .json = json };
    BG_TRY(bg_json_get_text(json, "type", BG_REQUIRED, &out->text, err));
    while (out->kind < UNKNOWN && strcmp(out->text, KINDS[out->kind].type) != 0) {
        out->kind++;
    }
    if (out->kind < COUNTER_COUNT) {
        BG_TRY(bg_json_get_i32(json, counter_key(out->kind), BG_REQUIRED, &counter, err));
        out->number = counter;
    } else if (out->kind == UUID) {
        BG_TRY(bg_json_get_text(json, "uuid", BG_REQUIRED, &out->text, err));
    } else if (out->kind == REF) {
        BG_TRY(bg_json_get_text(json, "ref", BG_REQUIRED, &out->text, err));
        BG_TRY(bg_get_snapshot_id(json, "snapshot-id", BG_OPTIONAL, &out->number, err));
    }
done:
    return bg_blame_caller(rc, err);
}

bergy_status bg_requirements_add_json(struct bg_requirements *list, struct bg_str text,
                                      bergy_error *err)
{
    const struct bg_json *array = NULL;
    bergy_status rc;

    BG_TRY(bg_parse_list(text, &list->arena, &array, err));
    for (size_t i = 0; i < array->count; i++) {
        struct requirement item;
        BG_TRY(read_one(&array->items[i], &item, err));
        bg_buf_append(&list->items, &item, sizeof item);
    }
    BG_TRY(bg_buf_status(&list->items, err));
done:
    return rc;
}

static void put_one(struct bg_buf *out, const struct requirement *item)
{
    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "type", KINDS[item->kind].type);
    if (item->kind < COUNTER_COUNT) {
        bg_json_put_int(out, counter_key(item->kind), item->number);
    } else if (item->kind != CREATE) {
        bg_json_put_text(out, item->kind == UUID ? "uuid" : "ref", item->text);
    }
    if (item->kind == REF && item->number == BG_NO_SNAPSHOT) {
        bg_json_put_null(out, "snapshot-id");
    } else if (item->kind == REF) {
        bg_json_put_int(out, "snapshot-id", item->number);
    }
    bg_json_end_object(out);
}

void bg_requirements_to_json(struct bg_buf *out, const char *key,
                             const struct bg_requirements *list)
{
    bg_json_begin_array(out, key);
    for (size_t i = 0; i < count_of(list); i++) {
        const struct requirement *item = item_at(list, i);
        if (item->json != NULL) {
            bg_json_put(out, NULL, item->json);
        } else {
            put_one(out, item);
        }
    }
    bg_json_end_array(out);
    if (list->items.failure != BERGY_OK) {
        out->failure = list->items.failure;
    }
}

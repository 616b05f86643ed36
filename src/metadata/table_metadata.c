/* Table metadata in memory: its lifetime, its consistency, and looking things up in it. */
#include "metadata/table_metadata.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/calendar.h"
#include "base/clock.h"
#include "base/properties.h"
#include "io/location.h"
#include "metadata/metadata_parts.h"
#include "schema/crs.h"
#include "schema/declared.h"

/* A loop, since a transaction may have made too many versions to recurse through. */
static void destroy(struct bg_ref *ref)
{
    struct bg_metadata *metadata = (struct bg_metadata *)ref;

    bg_keyset_dispose(&metadata->snapshot_ids);
    bg_arena_dispose(&metadata->history);
    while (metadata != NULL && atomic_fetch_sub(&metadata->keepers, 1) == 1) {
        struct bg_metadata *base = metadata->base;
        bg_ref_release(metadata->lender);
        bg_arena_dispose(&metadata->arena);
        bg_free(metadata);
        metadata = base;
    }
}

void bg_metadata_borrow(struct bg_metadata *metadata, const struct bg_metadata *base, bool keeps)
{
    size_t start = offsetof(struct bg_metadata, format_version);

    memcpy((char *)metadata + start, (const char *)base + start, sizeof *base - start);
    if (keeps) {
        metadata->base = (struct bg_metadata *)base;
        atomic_fetch_add(&metadata->base->keepers, 1);
    }
}

struct bg_metadata *bg_metadata_new(void)
{
    struct bg_metadata *metadata = BG_NEW(struct bg_metadata);
    if (metadata != NULL) {
        bg_ref_init(&metadata->ref, destroy);
        atomic_init(&metadata->keepers, 1);
        metadata->commit = BG_NO_COMMIT_YET;
        metadata->last_partition_id = BG_FIRST_PARTITION_FIELD_ID - 1;
    }
    return metadata;
}

struct bg_metadata *bg_metadata_retain(const struct bg_metadata *metadata)
{
    return (struct bg_metadata *)bg_ref_retain((struct bg_ref *)metadata);
}

void bg_metadata_release(struct bg_metadata *metadata)
{
    bg_ref_release((struct bg_ref *)metadata);
}

const bergy_schema *bg_metadata_schema(const struct bg_metadata *metadata, int32_t schema_id)
{
    for (size_t i = metadata->schema_count; i > 0; i--) {
        if (metadata->schemas[i - 1]->id == schema_id) {
            return metadata->schemas[i - 1];
        }
    }
    return NULL;
}

const struct bg_spec *bg_metadata_spec(const struct bg_metadata *metadata, int32_t spec_id)
{
    for (size_t i = 0; i < metadata->spec_count; i++) {
        if (metadata->specs[i].id == spec_id) {
            return &metadata->specs[i];
        }
    }
    return NULL;
}

const struct bg_type *bg_metadata_partition_type(const struct bg_metadata *metadata,
                                                 int32_t spec_id)
{
    const struct bg_spec *spec = bg_metadata_spec(metadata, spec_id);
    return spec != NULL ? metadata->partition_types[spec - metadata->specs] : NULL;
}

const struct bg_sort_order *bg_metadata_sort_order(const struct bg_metadata *metadata,
                                                   int32_t order_id)
{
    for (size_t i = 0; i < metadata->sort_order_count; i++) {
        if (metadata->sort_orders[i].id == order_id) {
            return &metadata->sort_orders[i];
        }
    }
    return NULL;
}

const struct bg_snapshot *bg_metadata_snapshot(const struct bg_metadata *metadata,
                                               int64_t snapshot_id)
{
    struct bg_str key = bg_str_of(&snapshot_id, sizeof snapshot_id);
    size_t index = bg_keyset_find(&metadata->snapshot_ids, key);
    return index != BG_KEY_ABSENT ? &metadata->snapshots[index] : NULL;
}

int64_t bg_summary_count(const struct bg_snapshot *snapshot, const char *key, int64_t if_absent)
{
    int64_t count = if_absent;
    return bg_property_int(snapshot->summary, key, 0, INT64_MAX, &count, NULL) == BERGY_OK ? count
                                                                                           : -1;
}

const struct bg_snapshot_ref *bg_metadata_ref(const struct bg_metadata *metadata, const char *name)
{
    for (size_t i = 0; i < metadata->ref_count; i++) {
        if (strcmp(metadata->refs[i].name, name) == 0) {
            return &metadata->refs[i];
        }
    }
    return NULL;
}

bergy_status bg_metadata_find_snapshot(const struct bg_metadata *metadata, int64_t snapshot_id,
                                       const struct bg_snapshot **out, bergy_error *err)
{
    *out = bg_metadata_snapshot(metadata, snapshot_id);
    if (*out != NULL) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_NOT_FOUND,
                   "the table has no snapshot %" PRId64 "; it may have expired", snapshot_id);
}

bergy_status bg_metadata_find_ref(const struct bg_metadata *metadata, const char *name,
                                  const struct bg_snapshot_ref **out, bergy_error *err)
{
    struct bg_nearest nearest = { .name = name };

    *out = bg_metadata_ref(metadata, name);
    if (*out != NULL) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < metadata->ref_count; i++) {
        bg_nearest_offer(&nearest, metadata->refs[i].name);
    }
    bg_error_set(err, BERGY_NOT_FOUND, "the table has no branch or tag '%s'", name);
    if (nearest.best != NULL) {
        bg_error_append(err, "; did you mean '%s'?", nearest.best);
    }
    return BERGY_NOT_FOUND;
}

static bergy_status fail_too_early(const struct bg_metadata *metadata, int64_t timestamp_ms,
                                   bergy_error *err)
{
    struct bg_buf text = { 0 };
    int64_t first_ms = INT64_MAX;

    bg_format_timestamp(&text, timestamp_ms, BG_MILLIS);
    for (size_t i = 0; i < metadata->snapshot_log_count; i++) {
        first_ms = BG_MIN(first_ms, metadata->snapshot_log[i].timestamp_ms);
    }
    if (metadata->snapshot_log_count > 0) {
        bg_buf_append_text(&text, "Z; its history begins at ");
        bg_format_timestamp(&text, first_ms, BG_MILLIS);
    }
    bg_error_set(err, BERGY_NOT_FOUND, "the table has no snapshot as of %sZ", bg_buf_text(&text));
    bg_buf_dispose(&text);
    return BERGY_NOT_FOUND;
}

bergy_status bg_metadata_snapshot_as_of(const struct bg_metadata *metadata, int64_t timestamp_ms,
                                        const struct bg_snapshot **out, bergy_error *err)
{
    const struct bg_snapshot_log_entry *best = NULL;

    *out = NULL;
    /* Writers' clocks differ, so the log need not be in order of time. */
    for (size_t i = 0; i < metadata->snapshot_log_count; i++) {
        const struct bg_snapshot_log_entry *entry = &metadata->snapshot_log[i];
        if (entry->timestamp_ms <= timestamp_ms &&
            (best == NULL || entry->timestamp_ms >= best->timestamp_ms)) {
            best = entry;
        }
    }
    if (best == NULL) {
        return fail_too_early(metadata, timestamp_ms, err);
    }
    return bg_metadata_find_snapshot(metadata, best->snapshot_id, out, err);
}

const bergy_schema *bg_metadata_snapshot_schema(const struct bg_metadata *metadata,
                                                const struct bg_snapshot *snapshot)
{
    const bergy_schema *schema = bg_metadata_schema(metadata, snapshot->schema_id);
    return schema != NULL ? schema : metadata->schema;
}

const struct bg_snapshot *bg_metadata_parent(const struct bg_metadata *metadata,
                                             const struct bg_snapshot *snapshot)
{
    return bg_metadata_snapshot(metadata, snapshot->parent_id);
}

bool bg_metadata_is_ancestor(const struct bg_metadata *metadata, int64_t ancestor_id,
                             int64_t snapshot_id)
{
    while (snapshot_id != BG_NO_SNAPSHOT && snapshot_id != ancestor_id) {
        const struct bg_snapshot *snapshot = bg_metadata_snapshot(metadata, snapshot_id);
        snapshot_id = snapshot != NULL ? snapshot->parent_id : BG_NO_SNAPSHOT;
    }
    return snapshot_id != BG_NO_SNAPSHOT;
}

int64_t bg_metadata_new_snapshot_id(const struct bg_metadata *metadata)
{
    int64_t id = 0;
    while (id == 0 || bg_metadata_snapshot(metadata, id) != NULL) {
        id = (int64_t)(bg_random_u64() >> 1);
    }
    return id;
}

bergy_status bg_metadata_name_mapping(const struct bg_metadata *metadata,
                                      const struct bg_name_mapping **out, bergy_error *err)
{
    *out = metadata->name_mapping;
    if (metadata->name_mapping_fault != NULL) {
        return bg_fail(err, BERGY_CORRUPT, "the table's " BG_NAME_MAPPING_PROPERTY " is wrong: %s",
                       metadata->name_mapping_fault);
    }
    return BERGY_OK;
}

void bg_metadata_append_folder(struct bg_buf *out, const struct bg_metadata *metadata)
{
    const char *folder = bergy_properties_get(metadata->properties, "write.metadata.path");
    if (folder != NULL && folder[0] != '\0') {
        bg_buf_append_str(out, bg_location_trim(folder));
        bg_buf_append_byte(out, '/');
    } else {
        bg_buf_printf(out, "%s/metadata/", metadata->location);
    }
}

void bg_metadata_cover_schema(struct bg_metadata *metadata, const bergy_schema *schema)
{
    int32_t highest = bg_type_max_id(schema->type);
    metadata->last_column_id = BG_MAX(metadata->last_column_id, highest);
}

void bg_metadata_cover_spec(struct bg_metadata *metadata, const struct bg_spec *spec)
{
    for (size_t i = 0; i < spec->field_count; i++) {
        metadata->last_partition_id = BG_MAX(metadata->last_partition_id, spec->fields[i].field_id);
    }
}

bergy_status bg_metadata_index_snapshots(struct bg_metadata *metadata, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = metadata->snapshot_ids.count; i < metadata->snapshot_count; i++) {
        const int64_t *id = &metadata->snapshots[i].id;
        BG_TRY(bg_keyset_add(&metadata->snapshot_ids, bg_str_of(id, sizeof *id), NULL, err));
        if (metadata->snapshot_ids.count != i + 1) {
            BG_TRY(bg_fail(err, BERGY_CORRUPT, "two snapshots have the id %" PRId64, *id));
        }
    }
done:
    return rc;
}

/* Each walk marks what it passes and stops at an earlier walk's mark, so this takes linear time. */
static bergy_status check_ancestry(const struct bg_metadata *metadata, bergy_error *err)
{
    size_t *marks = bg_alloc(metadata->snapshot_count + 1, sizeof *marks);
    bergy_status rc;

    BG_TRY(bg_allocated(marks, err));
    for (size_t walk = 1; walk <= metadata->snapshot_count; walk++) {
        const struct bg_snapshot *at = &metadata->snapshots[walk - 1];
        while (at != NULL && marks[at - metadata->snapshots] == 0) {
            marks[at - metadata->snapshots] = walk;
            /* The parent is nearly always the one before, which spares a search. */
            at = at > metadata->snapshots && at[-1].id == at->parent_id
                     ? at - 1
                     : bg_metadata_parent(metadata, at);
        }
        if (at != NULL && marks[at - metadata->snapshots] == walk) {
            BG_TRY(
                bg_fail(err, BERGY_CORRUPT, "snapshot %" PRId64 " descends from itself", at->id));
        }
    }
done:
    bg_free(marks);
    return rc;
}

bergy_status bg_metadata_finish_history(struct bg_metadata *metadata, bergy_error *err)
{
    bergy_status rc = bg_metadata_index_snapshots(metadata, err);

    if (rc != BERGY_OK) {
        return rc;
    }
    metadata->is_encrypted = metadata->encryption_key_count > 0 ||
                             bergy_properties_get(metadata->properties, "encryption.key-id");
    for (size_t i = 0; i < metadata->snapshot_count; i++) {
        const struct bg_snapshot *snapshot = &metadata->snapshots[i];
        if (snapshot->sequence_number > metadata->last_sequence_number) {
            return bg_fail(err, BERGY_CORRUPT,
                           "snapshot %" PRId64 " has sequence number %" PRId64
                           ", which is past the table's last, %" PRId64,
                           snapshot->id, snapshot->sequence_number, metadata->last_sequence_number);
        }
        metadata->is_encrypted = metadata->is_encrypted || snapshot->key_id != NULL;
    }
    for (size_t i = 0; i < metadata->ref_count; i++) {
        const struct bg_snapshot_ref *ref = &metadata->refs[i];
        if (bg_metadata_snapshot(metadata, ref->snapshot_id) == NULL) {
            return bg_fail(err, BERGY_CORRUPT, "'%s' is at snapshot %" PRId64 ", which is missing",
                           ref->name, ref->snapshot_id);
        }
    }
    const struct bg_snapshot_ref *head = bg_metadata_ref(metadata, BG_MAIN_BRANCH);
    metadata->snapshot = head != NULL ? bg_metadata_snapshot(metadata, head->snapshot_id) : NULL;
    return check_ancestry(metadata, err);
}

/* A dropped source takes its type from the newest schema that had it, which is the widest. */
static bergy_status derive_partition_types(struct bg_metadata *metadata, bergy_error *err)
{
    struct bg_arena *arena = &metadata->arena;
    size_t count = metadata->schema_count + 1;
    const bergy_schema **schemas = BG_ARENA_ARRAY(arena, const bergy_schema *, count);
    bergy_status rc;

    metadata->partition_types = BG_ARENA_ARRAY(arena, const struct bg_type *, metadata->spec_count);
    BG_TRY(bg_allocated(schemas, err));
    BG_TRY(bg_allocated(metadata->partition_types, err));
    schemas[0] = metadata->schema;
    for (size_t i = 1; i < count; i++) {
        schemas[i] = metadata->schemas[metadata->schema_count - i];
    }
    for (size_t i = 0; i < metadata->spec_count; i++) {
        metadata->partition_types[i] =
            bg_spec_partition_type(&metadata->specs[i], schemas, count, arena);
        BG_TRY(bg_allocated(metadata->partition_types[i], err));
        ((struct bg_type *)metadata->partition_types[i])->table = metadata;
    }
    metadata->partition_type = bg_metadata_partition_type(metadata, metadata->spec_id);
done:
    return rc;
}

/* A fault is kept for later: most reads need no mapping, and a commit must be able to mend it. */
static bergy_status derive_name_mapping(struct bg_metadata *metadata, bergy_error *err)
{
    const char *text = bergy_properties_get(metadata->properties, BG_NAME_MAPPING_PROPERTY);
    bergy_error fault;

    metadata->name_mapping = NULL;
    metadata->name_mapping_fault = NULL;
    if (text == NULL) {
        return BERGY_OK;
    }
    bergy_status rc =
        bg_name_mapping_parse(text, &metadata->arena, &metadata->name_mapping, &fault);
    if (rc == BERGY_OK) {
        return rc;
    }
    metadata->name_mapping = NULL;
    if (rc != BERGY_NO_MEMORY) {
        metadata->name_mapping_fault = bg_arena_strdup(&metadata->arena, fault.message);
    }
    return bg_allocated(metadata->name_mapping_fault, err);
}

static bergy_status check_current(const void *found, const char *key, int32_t id, bergy_error *err)
{
    if (found == NULL) {
        return bg_fail(err, BERGY_CORRUPT, "%s is %" PRId32 ", which the table does not have", key,
                       id);
    }
    return BERGY_OK;
}

bergy_status bg_metadata_finish_layout(struct bg_metadata *metadata, bergy_error *err)
{
    bergy_status rc;

    for (size_t i = 0; i < metadata->schema_count; i++) {
        BG_TRY(bg_crs_resolve(&metadata->schemas[i], metadata->properties, &metadata->arena, err));
        BG_TRY(bg_declared_resolve(&metadata->schemas[i], metadata->properties, &metadata->arena,
                                   err));
    }
    metadata->schema = bg_metadata_schema(metadata, metadata->schema_id);
    metadata->spec = bg_metadata_spec(metadata, metadata->spec_id);
    metadata->sort_order = bg_metadata_sort_order(metadata, metadata->sort_order_id);
    BG_TRY(check_current(metadata->schema, "current-schema-id", metadata->schema_id, err));
    BG_TRY(check_current(metadata->spec, "default-spec-id", metadata->spec_id, err));
    BG_TRY(
        check_current(metadata->sort_order, "default-sort-order-id", metadata->sort_order_id, err));
    BG_TRY(derive_partition_types(metadata, err));
    BG_TRY(derive_name_mapping(metadata, err));
done:
    return rc;
}

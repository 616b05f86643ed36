/* Writing a table metadata file (table spec, Appendix C), with all that was read and not known. */
#include "metadata/metadata_parts.h"

/* Each list ends in NULL. */
static const char *const TABLE_KEYS[] = { "format-version",
                                          "table-uuid",
                                          "location",
                                          "last-sequence-number",
                                          "last-updated-ms",
                                          "last-column-id",
                                          "schema",
                                          "schemas",
                                          "current-schema-id",
                                          "partition-spec",
                                          "partition-specs",
                                          "default-spec-id",
                                          "last-partition-id",
                                          "properties",
                                          "current-snapshot-id",
                                          "snapshots",
                                          "snapshot-log",
                                          "metadata-log",
                                          "sort-orders",
                                          "default-sort-order-id",
                                          "refs",
                                          "statistics",
                                          "partition-statistics",
                                          "next-row-id",
                                          "encryption-keys",
                                          NULL };
static const char *const SCHEMA_KEYS[] = { "schema-id", NULL };
static const char *const SPEC_KEYS[] = { "spec-id", "fields", NULL };
static const char *const ORDER_KEYS[] = { "order-id", NULL };
/* A ref may have come from an update, whose own keys stand beside the ref's. */
static const char *const REF_KEYS[] = { "snapshot-id",
                                        "type",
                                        "min-snapshots-to-keep",
                                        "max-snapshot-age-ms",
                                        "max-ref-age-ms",
                                        "action",
                                        "ref-name",
                                        NULL };

static void put_schema(struct bg_buf *out, const char *key, const struct bg_metadata *m,
                       size_t index)
{
    if (m->schema_json[index] == NULL) {
        bg_schema_to_json(out, key, m->schemas[index]);
        return;
    }
    bg_json_begin_object(out, key);
    bg_json_put_int(out, "schema-id", m->schemas[index]->id);
    bg_json_put_other_members(out, m->schema_json[index], SCHEMA_KEYS);
    bg_json_end_object(out);
}

static void put_schemas(struct bg_buf *out, const struct bg_metadata *m)
{
    for (size_t i = 0; !bg_format_has(m->format_version, BG_FULL_METADATA) && i < m->schema_count;
         i++) {
        if (m->schemas[i] == m->schema) {
            put_schema(out, "schema", m, i);
        }
    }
    bg_json_put_int(out, "current-schema-id", m->schema_id);
    bg_json_begin_array(out, "schemas");
    for (size_t i = 0; i < m->schema_count; i++) {
        put_schema(out, NULL, m, i);
    }
    bg_json_end_array(out);
}

static void put_specs(struct bg_buf *out, const struct bg_metadata *m)
{
    if (!bg_format_has(m->format_version, BG_FULL_METADATA)) {
        bg_spec_fields_to_json(out, "partition-spec", m->spec);
    }
    bg_json_put_int(out, "default-spec-id", m->spec_id);
    bg_json_begin_array(out, "partition-specs");
    for (size_t i = 0; i < m->spec_count; i++) {
        bg_json_begin_object(out, NULL);
        bg_json_put_int(out, "spec-id", m->specs[i].id);
        bg_spec_fields_to_json(out, "fields", &m->specs[i]);
        bg_json_put_other_members(out, m->spec_json[i], SPEC_KEYS);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
    bg_json_put_int(out, "last-partition-id", m->last_partition_id);
}

static void put_sort_orders(struct bg_buf *out, const struct bg_metadata *m)
{
    bg_json_put_int(out, "default-sort-order-id", m->sort_order_id);
    bg_json_begin_array(out, "sort-orders");
    for (size_t i = 0; i < m->sort_order_count; i++) {
        if (m->sort_order_json[i] == NULL) {
            bg_sort_order_to_json(out, NULL, &m->sort_orders[i]);
            continue;
        }
        bg_json_begin_object(out, NULL);
        bg_json_put_int(out, "order-id", m->sort_orders[i].id);
        bg_json_put_other_members(out, m->sort_order_json[i], ORDER_KEYS);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
}

/* Spelled as the snapshot spells it, which may be unsigned. */
static void put_id(struct bg_buf *out, const char *key, const struct bg_snapshot *snapshot)
{
    bg_json_put(out, key, bg_json_get(snapshot->json, "snapshot-id"));
}

static void put_refs(struct bg_buf *out, const struct bg_metadata *m)
{
    if (m->snapshot != NULL) {
        put_id(out, "current-snapshot-id", m->snapshot);
    } else if (bg_format_has(m->format_version, BG_NULL_CURRENT_SNAPSHOT)) {
        bg_json_put_null(out, "current-snapshot-id");
    } else {
        /* Older Java readers need this where later ones take null. */
        bg_json_put_int(out, "current-snapshot-id", BG_NO_SNAPSHOT);
    }
    bg_json_begin_object(out, "refs");
    for (size_t i = 0; i < m->ref_count; i++) {
        bg_json_begin_object(out, m->refs[i].name);
        put_id(out, "snapshot-id", bg_metadata_snapshot(m, m->refs[i].snapshot_id));
        bg_snapshot_ref_put_members(out, &m->refs[i]);
        bg_json_put_other_members(out, m->refs[i].json, REF_KEYS);
        bg_json_end_object(out);
    }
    bg_json_end_object(out);
}

static void put_snapshots(struct bg_buf *out, const struct bg_metadata *m, bool only_heads)
{
    struct bg_keyset heads = { 0 };

    for (size_t i = 0; only_heads && i < m->ref_count; i++) {
        struct bg_str id = bg_str_of(&m->refs[i].snapshot_id, sizeof(int64_t));
        if (bg_keyset_add(&heads, id, NULL, NULL) != BERGY_OK) {
            out->failure = BERGY_NO_MEMORY;
        }
    }
    bg_json_begin_array(out, "snapshots");
    for (size_t i = 0; i < m->snapshot_count; i++) {
        if (!only_heads || bg_keyset_has(&heads, bg_str_of(&m->snapshots[i].id, sizeof(int64_t)))) {
            bg_json_put(out, NULL, m->snapshots[i].json);
        }
    }
    bg_json_end_array(out);
    bg_keyset_dispose(&heads);
}

static void put_statistics(struct bg_buf *out, const char *key,
                           const struct bg_statistics_file *files, size_t count)
{
    bg_json_begin_array(out, key);
    for (size_t i = 0; i < count; i++) {
        bg_json_put(out, NULL, files[i].json);
    }
    bg_json_end_array(out);
}

static void put_snapshot_log(struct bg_buf *out, const struct bg_metadata *m)
{
    bg_json_begin_array(out, "snapshot-log");
    for (size_t i = 0; i < m->snapshot_log_count; i++) {
        const struct bg_snapshot_log_entry *entry = &m->snapshot_log[i];
        if (entry->json != NULL) {
            bg_json_put(out, NULL, entry->json);
            continue;
        }
        bg_json_begin_object(out, NULL);
        bg_json_put_int(out, "timestamp-ms", entry->timestamp_ms);
        bg_json_put_int(out, "snapshot-id", entry->snapshot_id);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
}

static void put_metadata_log(struct bg_buf *out, const struct bg_metadata *m)
{
    bg_json_begin_array(out, "metadata-log");
    for (size_t i = 0; i < m->metadata_log_count; i++) {
        const struct bg_metadata_log_entry *entry = &m->metadata_log[i];
        if (entry->json != NULL) {
            bg_json_put(out, NULL, entry->json);
            continue;
        }
        bg_json_begin_object(out, NULL);
        bg_json_put_int(out, "timestamp-ms", entry->timestamp_ms);
        bg_json_put_text(out, "metadata-file", entry->location);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
}

static void put_metadata(struct bg_buf *out, const struct bg_metadata *m, bool only_heads)
{
    bg_json_begin_object(out, NULL);
    bg_json_put_int(out, "format-version", m->format_version);
    if (m->uuid != NULL) {
        bg_json_put_text(out, "table-uuid", m->uuid);
    }
    bg_json_put_text(out, "location", m->location);
    /* Format 1 has none, but snapshots that came with numbers cannot be read without it. */
    if (bg_format_has(m->format_version, BG_SEQUENCE_NUMBERS) || m->last_sequence_number > 0) {
        bg_json_put_int(out, "last-sequence-number", m->last_sequence_number);
    }
    if (bg_format_has(m->format_version, BG_ROW_LINEAGE)) {
        bg_json_put_int(out, "next-row-id", m->next_row_id);
    }
    bg_json_put_int(out, "last-updated-ms", m->last_updated_ms);
    bg_json_put_int(out, "last-column-id", m->last_column_id);
    put_schemas(out, m);
    put_specs(out, m);
    put_sort_orders(out, m);
    bg_json_put_properties(out, "properties", m->properties);
    put_refs(out, m);
    put_snapshots(out, m, only_heads);
    put_statistics(out, "statistics", m->statistics, m->statistics_count);
    put_statistics(out, "partition-statistics", m->partition_statistics,
                   m->partition_statistics_count);
    put_snapshot_log(out, m);
    put_metadata_log(out, m);
    if (m->encryption_key_count > 0) {
        bg_json_begin_array(out, "encryption-keys");
        for (size_t i = 0; i < m->encryption_key_count; i++) {
            bg_json_put(out, NULL, m->encryption_keys[i].json);
        }
        bg_json_end_array(out);
    }
    bg_json_put_other_members(out, m->json, TABLE_KEYS);
    bg_json_end_object(out);
}

void bg_metadata_to_json(struct bg_buf *out, const struct bg_metadata *metadata)
{
    put_metadata(out, metadata, false);
}

void bg_metadata_heads_to_json(struct bg_buf *out, const struct bg_metadata *metadata)
{
    put_metadata(out, metadata, true);
}

/* The public getters of tables and snapshots. */
#include "base/arguments.h"
#include "base/number.h"
#include "base/options.h"
#include "bergy/refs.h"
#include "table/table.h"

bergy_catalog *bergy_table_catalog(const bergy_table *table)
{
    if (table == NULL) {
        return NULL;
    }
    return table->alias != NULL ? table->alias->catalog : table->catalog;
}

bergy_identifier bergy_table_name(const bergy_table *table)
{
    return table != NULL ? bg_table_shown_name(table) : (bergy_identifier){ 0 };
}

bergy_io *bergy_table_io(const bergy_table *table)
{
    return table != NULL ? table->state.io : NULL;
}

int32_t bergy_table_format_version(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->format_version : -1;
}

const char *bergy_table_location(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->location : NULL;
}

int64_t bergy_table_last_updated_ms(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->last_updated_ms : -1;
}

int64_t bergy_table_last_sequence_number(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->last_sequence_number : -1;
}

int32_t bergy_table_last_column_id(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->last_column_id : -1;
}

int32_t bergy_table_last_partition_id(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->last_partition_id : -1;
}

int64_t bergy_table_next_row_id(const bergy_table *table)
{
    return bg_format_has(bergy_table_format_version(table), BG_ROW_LINEAGE)
               ? table->state.metadata->next_row_id
               : -1;
}

bergy_properties bergy_table_properties(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->properties : (bergy_properties){ 0 };
}

const char *bergy_table_uuid(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->uuid : NULL;
}

const char *bergy_table_metadata_location(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->file_location : NULL;
}

bergy_status bergy_table_metadata_json(const bergy_table *table, char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    struct bg_buf json = { 0 };
    bg_metadata_to_json(&json, table->state.metadata);
    return bg_buf_finish_text(&json, out, err);
}

const bergy_schema *bergy_table_schema(const bergy_table *table)
{
    if (table == NULL) {
        return NULL;
    }
    const bergy_schema *schema = bg_table_read_schema(table);
    return schema != NULL ? schema : table->state.metadata->schema;
}

const bergy_schema *bergy_table_stored_schema(const bergy_table *table)
{
    return table != NULL ? table->state.metadata->schema : NULL;
}

const bergy_schema *bergy_table_schema_at(const bergy_table *table, size_t index)
{
    if (table == NULL) {
        return NULL;
    }
    const struct bg_metadata *metadata = table->state.metadata;
    return index < metadata->schema_count ? metadata->schemas[index] : NULL;
}

bergy_status bergy_table_partition_by(const bergy_table *table, char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    struct bg_buf text = { 0 };
    bg_spec_format(&text, table->state.metadata->spec, table->state.metadata->schema);
    return bg_buf_finish_text(&text, out, err);
}

bergy_status bergy_table_sort_by(const bergy_table *table, char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    struct bg_buf text = { 0 };
    bg_sort_order_format(&text, table->state.metadata->sort_order, table->state.metadata->schema);
    return bg_buf_finish_text(&text, out, err);
}

const bergy_snapshot *bergy_table_current_snapshot(const bergy_table *table)
{
    return table != NULL ? bg_snapshot_handle(table->state.metadata->snapshot) : NULL;
}

const bergy_snapshot *bergy_table_snapshot_at(const bergy_table *table, size_t index)
{
    if (table == NULL) {
        return NULL;
    }
    const struct bg_metadata *metadata = table->state.metadata;
    return index < metadata->snapshot_count ? bg_snapshot_handle(&metadata->snapshots[index])
                                            : NULL;
}

const bergy_snapshot *bergy_table_find_snapshot(const bergy_table *table, int64_t id)
{
    return table != NULL ? bg_snapshot_handle(bg_metadata_snapshot(table->state.metadata, id))
                         : NULL;
}

bool bergy_table_ref_at(const bergy_table *table, size_t index, bergy_ref *out)
{
    if (table == NULL || out == NULL || index >= table->state.metadata->ref_count) {
        return false;
    }
    const struct bg_snapshot_ref *ref = &table->state.metadata->refs[index];
    bergy_ref filled = { .struct_size = sizeof filled,
                         .name = ref->name,
                         .snapshot_id = ref->snapshot_id,
                         .is_tag = ref->is_tag,
                         .max_ref_age_ms = ref->max_ref_age_ms,
                         .max_snapshot_age_ms = ref->max_snapshot_age_ms,
                         .min_snapshots_to_keep = ref->min_snapshots_to_keep };
    bg_report_copy(&filled, out);
    return true;
}

bool bergy_table_find_ref(const bergy_table *table, const char *name, bergy_ref *out)
{
    if (table == NULL || name == NULL) {
        return false;
    }
    const struct bg_metadata *metadata = table->state.metadata;
    const struct bg_snapshot_ref *ref = bg_metadata_ref(metadata, name);
    return ref != NULL && bergy_table_ref_at(table, (size_t)(ref - metadata->refs), out);
}

bergy_status bergy_table_resolve_snapshot(const bergy_table *table, const char *name,
                                          int64_t *snapshot_id, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(name), BG_OUT(snapshot_id));
    const struct bg_metadata *metadata = table->state.metadata;
    const struct bg_snapshot_ref *ref = bg_metadata_ref(metadata, name);

    /* Where an id is optional, 0 means that none was given, so it is never passed on. */
    if (bg_parse_int(bg_str_c(name), snapshot_id) && *snapshot_id != 0 &&
        (ref == NULL || bg_metadata_snapshot(metadata, *snapshot_id) != NULL)) {
        return BERGY_OK;
    }
    bergy_status rc = bg_metadata_find_ref(metadata, name, &ref, err);
    *snapshot_id = rc == BERGY_OK ? ref->snapshot_id : BG_NO_SNAPSHOT;
    return rc;
}

static const struct bg_snapshot *snapshot_of(const bergy_snapshot *handle)
{
    return (const struct bg_snapshot *)handle;
}

int64_t bergy_snapshot_id(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->id : BERGY_NO_SNAPSHOT;
}

int64_t bergy_snapshot_sequence_number(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->sequence_number : -1;
}

int64_t bergy_snapshot_timestamp_ms(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->timestamp_ms : -1;
}

int64_t bergy_snapshot_parent_id(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->parent_id : BERGY_NO_SNAPSHOT;
}

bergy_properties bergy_snapshot_summary(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->summary : (bergy_properties){ 0 };
}

const char *bergy_snapshot_manifest_list(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->manifest_list : NULL;
}

int32_t bergy_snapshot_schema_id(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->schema_id : -1;
}

int64_t bergy_snapshot_first_row_id(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->first_row_id : -1;
}

int64_t bergy_snapshot_added_rows(const bergy_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot_of(snapshot)->added_rows : -1;
}

bool bergy_table_snapshot_log_at(const bergy_table *table, size_t index, bergy_log_entry *out)
{
    if (table == NULL || out == NULL || index >= table->state.metadata->snapshot_log_count) {
        return false;
    }
    const struct bg_snapshot_log_entry *entry = &table->state.metadata->snapshot_log[index];
    bergy_log_entry filled = { sizeof filled, entry->timestamp_ms, entry->snapshot_id, NULL };
    bg_report_copy(&filled, out);
    return true;
}

bool bergy_table_metadata_log_at(const bergy_table *table, size_t index, bergy_log_entry *out)
{
    if (table == NULL || out == NULL || index >= table->state.metadata->metadata_log_count) {
        return false;
    }
    const struct bg_metadata_log_entry *entry = &table->state.metadata->metadata_log[index];
    bergy_log_entry filled = { sizeof filled, entry->timestamp_ms, BERGY_NO_SNAPSHOT,
                               entry->location };
    bg_report_copy(&filled, out);
    return true;
}

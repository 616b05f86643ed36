/* Telling the versions of a rewritten column apart. */
#include "metadata/rewritten.h"

#include <inttypes.h>

#include "base/number.h"
#include "schema/type_text.h"

struct record {
    int32_t id, first_id;
};

static bool read_id(const char *text, int32_t *out)
{
    int64_t id = 0;
    bool is_id = bg_parse_int(bg_str_c(text), &id) && id >= 0 && id <= BG_MAX_FIELD_ID;
    *out = is_id ? (int32_t)id : BG_NO_FIELD_ID;
    return is_id;
}

/* Gives the first record from the property `*at` on, and moves past it. */
static bool next_record(const struct bg_metadata *table, size_t *at, struct record *out)
{
    size_t prefix = strlen(BG_FIRST_ID_PROPERTY);

    while (*at < table->properties.count) {
        const bergy_property *property = &table->properties.items[(*at)++];
        if (strncmp(property->key, BG_FIRST_ID_PROPERTY, prefix) == 0 &&
            read_id(property->key + prefix, &out->id) && read_id(property->value, &out->first_id)) {
            return true;
        }
    }
    return false;
}

int32_t bg_first_field_id(const struct bg_metadata *table, int32_t field_id)
{
    struct record record;

    for (size_t at = 0; next_record(table, &at, &record);) {
        if (record.id == field_id) {
            return record.first_id;
        }
    }
    return field_id;
}

bool bg_has_rewritten(const struct bg_metadata *table)
{
    return next_record(table, &(size_t){ 0 }, &(struct record){ 0 });
}

static const bergy_field *version_in(const struct bg_metadata *table, const struct bg_type *type,
                                     int32_t first_id)
{
    const bergy_field *field = bg_type_find(type, first_id, NULL);
    struct record record;

    for (size_t at = 0; field == NULL && next_record(table, &at, &record);) {
        field = record.first_id == first_id ? bg_type_find(type, record.id, NULL) : NULL;
    }
    return field;
}

const bergy_field *bg_other_version(const struct bg_metadata *table, const bergy_schema *schema,
                                    int32_t field_id)
{
    return bg_schema_entry(schema, field_id) == NULL
               ? version_in(table, schema->type, bg_first_field_id(table, field_id))
               : NULL;
}

const bergy_field *bg_find_rewritten(const struct bg_metadata *table, const struct bg_type *type,
                                     const struct bg_type *other)
{
    struct record record;

    for (size_t at = 0; type != other && next_record(table, &at, &record);) {
        const bergy_field *ours = version_in(table, type, record.first_id);
        const bergy_field *theirs = version_in(table, other, record.first_id);
        if (ours != NULL && theirs != NULL && bg_type_find(type, theirs->id, NULL) == NULL &&
            bg_type_find(other, ours->id, NULL) == NULL) {
            return ours;
        }
    }
    return NULL;
}

const bergy_field *bg_find_rewritten_since(const struct bg_metadata *table,
                                           const bergy_schema *schema,
                                           const struct bg_snapshot *snapshot)
{
    return snapshot != NULL ? bg_find_rewritten(table, schema->type,
                                                bg_metadata_snapshot_schema(table, snapshot)->type)
                            : NULL;
}

bergy_status bg_check_snapshot_fits(const struct bg_metadata *table, const bergy_schema *schema,
                                    const struct bg_snapshot *snapshot, bergy_error *err)
{
    const bergy_field *column = bg_find_rewritten_since(table, schema, snapshot);
    if (column == NULL) {
        return BERGY_OK;
    }
    const bergy_field *held =
        bg_other_version(table, bg_metadata_snapshot_schema(table, snapshot), column->id);
    return bg_fail(err, BERGY_INVALID,
                   "column '%s' was rewritten: snapshot %" PRId64
                   " has it as %s, and its values would be null in the %s column",
                   column->name, snapshot->id,
                   bg_type_label(held != NULL ? held->type : column->type).text,
                   bg_type_label(column->type).text);
}

bergy_status bg_check_head_fits(const struct bg_metadata *table, const struct bg_snapshot *head,
                                bergy_error *err)
{
    bergy_status rc = bg_check_snapshot_fits(table, table->schema, head, err);
    if (rc != BERGY_OK) {
        bg_error_append(err, ". Another tool has moved the branch there: move it forward again, or "
                             "roll 'main' back to that snapshot to restore the column");
    }
    return rc;
}

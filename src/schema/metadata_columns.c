/* The names and types of the metadata columns. */
#include "schema/metadata_columns.h"

#include "schema/schema.h"

static const struct {
    int32_t id;
    const char *name;
    bergy_kind kind;
    bool required;
} metadata_columns[] = {
    { BG_ID_FILE, "_file", BERGY_KIND_STRING, true },
    { BG_ID_POS, "_pos", BERGY_KIND_LONG, true },
    { BG_ID_SPEC_ID, "_spec_id", BERGY_KIND_INT, true },
    { BG_ID_PARTITION, "_partition", BERGY_KIND_UNKNOWN, false },
    { BG_ID_ROW_ID, "_row_id", BERGY_KIND_LONG, false },
    { BG_ID_LAST_UPDATED_SEQUENCE_NUMBER, "_last_updated_sequence_number", BERGY_KIND_LONG, false },
};

bergy_field bg_metadata_column(int32_t id)
{
    size_t i = 0;
    while (i + 1 < BG_COUNT(metadata_columns) && metadata_columns[i].id != id) {
        i++;
    }
    return (bergy_field){ .id = id,
                          .name = metadata_columns[i].name,
                          .required = metadata_columns[i].required,
                          .type = bg_type_of(metadata_columns[i].kind) };
}

int32_t bg_metadata_column_id(struct bg_str name, bool ignore_case)
{
    for (size_t i = 0; i < BG_COUNT(metadata_columns); i++) {
        if ((ignore_case ? bg_str_is_fold : bg_str_is)(name, metadata_columns[i].name)) {
            return metadata_columns[i].id;
        }
    }
    return BG_NO_FIELD_ID;
}

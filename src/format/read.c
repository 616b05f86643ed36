/* What the readers of all formats need, to match a request to a file. */
#include "format/read.h"

const struct bg_value *bg_find_constant(const struct bg_constant *constants, size_t count,
                                        int32_t field_id)
{
    for (size_t i = 0; i < count; i++) {
        if (constants[i].field_id == field_id) {
            return &constants[i].value;
        }
    }
    return NULL;
}

bool bg_holds_constant(const struct bg_type *type, const struct bg_constant *constants,
                       size_t count)
{
    for (size_t i = 0; type->kind == BERGY_KIND_STRUCT && i < count; i++) {
        if (!constants[i].value.is_null &&
            bg_type_find(type, constants[i].field_id, NULL) != NULL) {
            return true;
        }
    }
    return false;
}

const struct bg_type *bg_tested_fields(const struct bg_type *fields, const struct bg_filter *filter,
                                       struct bg_arena *arena)
{
    struct bg_buf ids = { 0 };

    bg_filter_field_ids(filter, &ids);
    const struct bg_type *type = ids.failure == BERGY_OK
                                     ? bg_type_select(fields, BG_BUF_ITEMS(&ids, int32_t),
                                                      BG_BUF_COUNT(&ids, int32_t), arena)
                                     : NULL;
    bg_buf_dispose(&ids);
    return type;
}

bergy_status bg_fail_unmapped(const bergy_field *field, bergy_error *err)
{
    return bg_fail(err, BERGY_INVALID,
                   "it has no field ids, and the table has no name mapping (%s) to find "
                   "column %s by",
                   BG_NAME_MAPPING_PROPERTY, field->name);
}

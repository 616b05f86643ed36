/* A scan takes these values as they are stored, so they are checked on their way into a table. */
#include "column/validate.h"

#include "base/calendar.h"
#include "encoding/variant.h"

static bergy_status check_value(const struct bg_column *column, size_t row, bergy_error *err)
{
    if (column->type->kind == BERGY_KIND_VARIANT) {
        bergy_status rc = bg_variant_validate(bg_column_str(&column->children[0], row),
                                              bg_column_str(&column->children[1], row), err);
        return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_INVALID);
    }
    int64_t micros = bg_column_value(column, row).i;
    return micros >= 0 && micros < BG_SECONDS_PER_DAY * BG_MICROS
               ? BERGY_OK
               : bg_fail(err, BERGY_INVALID, "%lld microseconds is no time of day",
                         (long long)micros);
}

bergy_status bg_column_validate(const struct bg_column *column, bergy_error *err)
{
    bergy_kind kind = column->type->kind;
    bool has_rules = kind == BERGY_KIND_TIME || kind == BERGY_KIND_VARIANT;
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; has_rules && row < column->length && rc == BERGY_OK; row++) {
        rc = bg_column_is_null(column, row) ? BERGY_OK : check_value(column, row, err);
    }
    for (size_t i = 0; !has_rules && i < column->child_count && rc == BERGY_OK; i++) {
        rc = bg_column_validate(&column->children[i], err);
        if (rc != BERGY_OK && kind == BERGY_KIND_STRUCT) {
            bg_error_prefix(err, "column '%s'", column->type->fields[i].name);
        }
    }
    return rc;
}

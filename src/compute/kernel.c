/* Starting the result of a kernel, and saying why it has none. */
#include "compute/kernel.h"

#include "base/number.h"
#include "schema/type_text.h"

/* Leaves `valid` empty if no argument has a null. */
static bergy_status combine_validity(const struct bg_column *args, size_t count, size_t length,
                                     struct bg_buf *valid, bergy_error *err)
{
    for (const struct bg_column *arg = args; arg < args + count; arg++) {
        if (arg->null_count > 0 && valid->len == 0) {
            bg_buf_append_repeated(valid, 0xFF, bg_bits_bytes(length));
        }
        if (valid->failure != BERGY_OK || arg->null_count == 0) {
            continue;
        }
        if (arg->null_count == length) {
            memset(valid->data, 0, valid->len);
        } else {
            bg_bits_and(valid->data, arg->validity.data, length);
        }
    }
    return bg_buf_status(valid, err);
}

bergy_status bg_result_start(const struct bg_type *type, size_t length,
                             const struct bg_column *args, size_t count, struct bg_column *out,
                             bergy_error *err)
{
    struct bg_buf valid = { 0 };
    int32_t *offsets = NULL;
    bergy_status rc;

    BG_TRY(bg_column_init(out, type, err));
    if (type->rep == BG_REP_BYTES) {
        BG_TRY(bg_column_extend_offsets(out, length, &offsets, err));
        BG_TRY(bg_buf_resize(&out->values, 0, err));
    } else if (type->rep != BG_REP_NONE) {
        BG_TRY(bg_column_extend_values(out, length, err));
        /* Kernels pass over nulls, and what lies under those may reach a file. */
        memset(out->values.data, 0, out->values.len);
    }
    BG_TRY(count > 0 ? combine_validity(args, count, length, &valid, err) : BERGY_OK);
    BG_TRY(bg_column_append_validity(out, valid.data, 0, length, err));
done:
    bg_buf_dispose(&valid);
    return rc;
}

bergy_status bg_fail_overflow(const char *operation, const struct bg_column *args, size_t count,
                              size_t row, const struct bg_column *out, bergy_error *err)
{
    struct bg_buf text = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < count; i++) {
        struct bg_value value = bg_column_value(&args[i], row);
        if (i + 1 == count) {
            bg_buf_printf(&text, count == 1 ? "%s(" : " %s ", operation);
        }
        bg_value_format(&text, args[i].type, &value);
    }
    BG_TRY(bg_buf_status(&text, err));
    rc = bg_fail(err, BERGY_INVALID, "%.*s%s overflows the type %s", BG_STR_ARG(bg_buf_view(&text)),
                 count == 1 ? ")" : "", bg_type_label(out->type).text);
done:
    bg_buf_dispose(&text);
    return rc;
}

bool bg_decimal_round(bg_i128 *unscaled, int32_t from_scale, int32_t to_scale)
{
    int64_t dropped = (int64_t)from_scale - to_scale;
    if (dropped == 0 || *unscaled == 0) {
        return true;
    }
    if (dropped < 0) {
        bool fits = -dropped < BG_MAX_DECIMAL_DIGITS &&
                    bg_decimal_fits(*unscaled, BG_MAX_DECIMAL_DIGITS + (int32_t)dropped);
        *unscaled *= fits ? bg_power_of_ten((int32_t)-dropped) : 1;
        return fits;
    }
    if (dropped > BG_MAX_DECIMAL_DIGITS) {
        *unscaled = 0;
        return true;
    }
    bg_i128 unit = bg_power_of_ten((int32_t)dropped);
    *unscaled = (*unscaled + (*unscaled < 0 ? -unit : unit) / 2) / unit;
    return true;
}

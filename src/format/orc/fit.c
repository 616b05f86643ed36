/* Whether stored values fit their field's type. ORC stores every integer as one of 64 bits. */
#include "format/orc/values.h"
#include "schema/type_text.h"

bergy_status orc_misfit(const struct orc_decoder *decoder, bergy_error *err)
{
    return bg_fail(err, BERGY_INVALID, "a stored value does not fit in %s",
                   bg_type_label(decoder->field->field->type).text);
}

bergy_status orc_store_ints(const struct orc_decoder *decoder, const int64_t *values, size_t count,
                            uint8_t *out, bergy_error *err)
{
    uint64_t excess = 0;

    if (decoder->field->field->type->rep == BG_REP_I64) {
        bg_copy(out, values, count * sizeof *values);
        return BERGY_OK;
    }
    for (size_t i = 0; i < count; i++) {
        excess |= ((uint64_t)values[i] + 0x80000000U) >> 32;
        bg_store_u32(out + 4 * i, (uint32_t)values[i]);
    }
    return excess == 0 ? BERGY_OK : orc_misfit(decoder, err);
}

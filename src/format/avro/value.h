/* A table's primitive values in Avro (table spec, Appendix A). */
#ifndef BG_AVRO_VALUE_H
#define BG_AVRO_VALUE_H

#include "encoding/avro.h"
#include "schema/value.h"

/* How to read one Avro type as one type of a table, with promotion. */
struct bg_avro_conversion {
    const struct bg_avro_type *from;
    const struct bg_type *to;
    bool is_possible;
    int64_t multiplier; /* From stored units of time to the table's. */
    uint8_t uuid[16];   /* The last value, if it was stored as text. */
};

/* Anything can be read as the unknown type: the value is then its stored bytes. */
struct bg_avro_conversion bg_avro_conversion_of(const struct bg_avro_type *from,
                                                const struct bg_type *to);

/* Fails with `status` and a message that names the two types. */
BG_NODISCARD bergy_status bg_avro_fail_mismatch(const struct bg_avro_type *from,
                                                const struct bg_type *to, bergy_status status,
                                                bergy_error *err);

/*
 * Reads a value by a possible conversion. It borrows from the cursor's bytes or from `conversion`.
 * Returns false if the value is none of the type's.
 */
bool bg_avro_read_value(struct bg_cursor *cursor, struct bg_avro_conversion *conversion,
                        struct bg_value *out);

/* Whether Avro can hold values of the type other than null, as a primitive. */
BG_INLINE bool bg_avro_can_store(const struct bg_type *type)
{
    return bg_type_is_primitive(type) && type->kind != BERGY_KIND_UNKNOWN;
}

/* Appends the Avro schema of such a type. `field_id` makes the name of a fixed unique. */
void bg_avro_append_type(struct bg_buf *out, const struct bg_type *type, int32_t field_id);

/* Appends a value of such a type that is not null. Returns false if it does not fit the type. */
bool bg_avro_put_value(struct bg_buf *out, const struct bg_type *type,
                       const struct bg_value *value);

#endif

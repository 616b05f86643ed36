/* Values as the public API gives them. */
#ifndef BG_VALUE_HANDLE_H
#define BG_VALUE_HANDLE_H

#include "bergy/value.h"
#include "schema/value.h"

#define BG_NO_VALUE ((bergy_value){ .is_null = true })

/* The result borrows the value's bytes. */
bergy_value bg_value_handle(const struct bg_type *type, const struct bg_value *value);

/*
 * The other way, for a value of a primitive kind that a caller made; it borrows the bytes. A value
 * tells no precision, so a decimal gets the greatest.
 */
BG_NODISCARD bergy_status bg_value_of_handle(const bergy_value *given, struct bg_type *type,
                                             struct bg_value *out, bergy_error *err);

#endif

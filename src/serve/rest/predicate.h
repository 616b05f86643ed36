/* The spec's Predicate, as a filter to plan with. */
#ifndef BG_SERVE_PREDICATE_H
#define BG_SERVE_PREDICATE_H

#include "bergy/expr.h"
#include "encoding/json.h"

/*
 * The result holds for at least the rows that any engine would take the predicate to hold for,
 * however that treats nulls, NaNs and zeros. BERGY_INVALID if it is malformed.
 */
BG_NODISCARD bergy_status bg_predicate_to_expr(const struct bg_json *json,
                                               const bergy_schema *schema, bool ignore_case,
                                               bergy_expr **out, bergy_error *err);

#endif

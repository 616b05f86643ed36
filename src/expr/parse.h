/* Reading one expression out of a longer text, such as a clause. */
#ifndef BG_EXPR_PARSE_H
#define BG_EXPR_PARSE_H

#include "expr/parser.h"

/* The words that name an interval's unit. */
#define BG_INTERVAL_UNITS                                                                          \
    "year years quarter quarters month months week weeks day days hour hours minute minutes "      \
    "second seconds millisecond milliseconds microsecond microseconds"

/* `*out` starts as NULL. After a failure it may hold something for the caller to release. */
BG_NODISCARD bergy_status bg_parse_value(struct bg_expr_parser *p, bergy_expr **out);
BG_NODISCARD bergy_status bg_parse_condition(struct bg_expr_parser *p, bergy_expr **out);

#endif

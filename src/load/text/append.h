/* Adding one value of any type, written as a cell or as JSON, to a column. */
#ifndef BG_TEXT_APPEND_H
#define BG_TEXT_APPEND_H

#include "load/text/convert.h"

/* Nested values and variants are written as JSON. */
BG_NODISCARD bergy_status bg_append_text(struct bg_converter *converter,
                                         const struct bg_binding *binding, struct bg_str text,
                                         struct bg_column *column, bergy_error *err);

/* A struct or a map is an object. A string column takes other values as their JSON text. */
BG_NODISCARD bergy_status bg_append_json(struct bg_converter *converter,
                                         const struct bg_binding *binding,
                                         const struct bg_json *json, struct bg_column *column,
                                         bergy_error *err);

#endif

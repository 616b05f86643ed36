/* Types as people write them: `decimal(9, 2)`, `list<string>`, `id long not null, name string`. */
#ifndef BG_TYPE_TEXT_H
#define BG_TYPE_TEXT_H

#include "schema/type.h"

/* For a type that is not nested, this is also its form in the spec's JSON. */
void bg_type_format(struct bg_buf *out, const struct bg_type *type);

/* A type's text for a message, cut short if need be: `bg_type_label(type).text`. */
struct bg_label {
    char text[96];
};

struct bg_label bg_type_label(const struct bg_type *type);

/* Reads one type. Nested fields get ids after `*last_id`. Malformed text is BERGY_INVALID. */
BG_NODISCARD bergy_status bg_type_parse(struct bg_str text, int32_t *last_id,
                                        struct bg_arena *arena, const struct bg_type **out,
                                        bergy_error *err);

/* Reads a list of columns, as bergy_schema_parse describes it. */
BG_NODISCARD bergy_status bg_schema_parse_columns(struct bg_str text, struct bg_arena *arena,
                                                  const bergy_schema **out, bergy_error *err);

#endif

/* Literals before they meet a column. They are kept as text, which loses nothing. */
#ifndef BG_LITERAL_H
#define BG_LITERAL_H

#include "base/buf.h"
#include "bergy/expr.h"

enum bg_literal_kind {
    BG_LITERAL_BOOL, /* "TRUE" or "FALSE". */
    BG_LITERAL_NUMBER,
    BG_LITERAL_STRING,
    BG_LITERAL_BYTES,
    BG_LITERAL_DATE,
    BG_LITERAL_TIME,
    BG_LITERAL_TIMESTAMP
};

struct bg_literal {
    enum bg_literal_kind kind;
    struct bg_str text;
    bool is_naive; /* A program's timestamp with no zone, which may be local time. */
    bool
        is_zoned; /* It was written with TIMESTAMPTZ, which matters where no column gives a type. */
};

/* The length of the number that starts `text`, as in "-1.5e3", ".5" or "Infinity"; 0 if none. */
size_t bg_number_length(struct bg_str text);

/* Fails unless the text is well-formed for the kind. */
BG_NODISCARD bergy_status bg_literal_check(const struct bg_literal *literal, bergy_error *err);

/* Appends the text of a caller's literal, and sets all of `out` but the text. */
BG_NODISCARD bergy_status bg_literal_spell(const bergy_literal *given, struct bg_buf *text,
                                           struct bg_literal *out, bergy_error *err);

/* Appends the literal as a filter spells it. */
void bg_literal_format(struct bg_buf *out, const struct bg_literal *literal);

/* Appends `text` between two `quote` characters, doubling those inside. */
void bg_append_quoted(struct bg_buf *out, struct bg_str text, uint8_t quote);

#endif

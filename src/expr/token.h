/* The tokens of a filter's text. */
#ifndef BG_TOKEN_H
#define BG_TOKEN_H

#include "base/buf.h"

enum bg_token_kind {
    BG_TOKEN_END,
    BG_TOKEN_WORD, /* A keyword or a name: only its position tells which. */
    BG_TOKEN_QUOTED_NAME,
    BG_TOKEN_NUMBER, /* With no sign. */
    BG_TOKEN_STRING, /* '…' or E'…' */
    BG_TOKEN_BYTES,  /* X'…' */
    BG_TOKEN_SYMBOL
};

struct bg_token {
    enum bg_token_kind kind;
    struct bg_str text; /* As written, quotes included. */
};

struct bg_filter_text {
    struct bg_str text;
    /* A quote after a backslash does not end a string, as in PyIceberg. Both stay in it. */
    bool pyiceberg_quoting;
    const char *what; /* What messages call the text, such as "filter". */
};

/* Appends every `struct bg_token`, ending with BG_TOKEN_END. */
BG_NODISCARD bergy_status bg_tokenize(const struct bg_filter_text *source, struct bg_buf *tokens,
                                      bergy_error *err);

/* Appends what a name, a string or bytes stand for. */
BG_NODISCARD bergy_status bg_token_decode(const struct bg_filter_text *source,
                                          const struct bg_token *token, struct bg_buf *out,
                                          bergy_error *err);

/* Adds to a message the position of `at`, a pointer into the text, and the text around it. */
void bg_error_locate(bergy_error *err, const struct bg_filter_text *source, const uint8_t *at);

/* Fails with BERGY_INVALID, `message` and the position. */
static inline bergy_status bg_fail_at(bergy_error *err, const struct bg_filter_text *source,
                                      const uint8_t *at, const char *message)
{
    bg_error_set(err, BERGY_INVALID, "%s", message);
    bg_error_locate(err, source, at);
    return BERGY_INVALID;
}

/* Whether `name` is one word, and none that the syntax has a use for. */
bool bg_is_plain_name(struct bg_str name);

#endif

/* The words of the little languages for columns, partition specs and sort orders. */
#ifndef BG_WORDS_H
#define BG_WORDS_H

#include "base/arena.h"
#include "base/cursor.h"

/* Each call first skips white space. */
struct bg_words {
    struct bg_cursor cursor;
    struct bg_arena *arena;
};

bool bg_words_at_end(struct bg_words *words);
bool bg_words_accept(struct bg_words *words, char symbol);

/* Takes the next word if it is `keyword`, in any case. */
bool bg_words_accept_keyword(struct bg_words *words, const char *keyword);

/* Takes a run of letters, digits, underscores and characters past ASCII, which may be empty. */
struct bg_str bg_words_bare(struct bg_words *words);

/* Fails with "expected <what>" and the text that stands there instead. */
bergy_status bg_words_expected(struct bg_words *words, const char *what, bergy_error *err);

BG_NODISCARD bergy_status bg_words_expect(struct bg_words *words, char symbol, bergy_error *err);

/* A whole number from `min` to `max`; `what` is for the message. */
BG_NODISCARD bergy_status bg_words_number(struct bg_words *words, const char *what, int32_t min,
                                          int32_t max, int32_t *out, bergy_error *err);

/* Text between two of `quote`, where a doubled one stands for itself. */
BG_NODISCARD bergy_status bg_words_quoted(struct bg_words *words, char quote, const char **out,
                                          bergy_error *err);

/* A bare name, or one in double quotes or backticks; with dots between several if `dotted`. */
BG_NODISCARD bergy_status bg_words_name(struct bg_words *words, bool dotted, const char **out,
                                        bergy_error *err);

/* Appends a name so that bg_words_name reads it back. */
void bg_words_append_name(struct bg_buf *out, const char *name, bool dotted);

#endif

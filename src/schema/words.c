/* A small scanner over a bounded cursor. */
#include "schema/words.h"

#include "base/number.h"

static bool is_word_byte(int c)
{
    return bg_is_alpha(c) || bg_is_digit(c) || c == '_' || c >= 0x80;
}

bool bg_words_at_end(struct bg_words *words)
{
    bg_cursor_skip_space(&words->cursor);
    return bg_cursor_left(&words->cursor) == 0;
}

bool bg_words_accept(struct bg_words *words, char symbol)
{
    bg_cursor_skip_space(&words->cursor);
    return bg_cursor_accept(&words->cursor, symbol);
}

struct bg_str bg_words_bare(struct bg_words *words)
{
    bg_cursor_skip_space(&words->cursor);
    const uint8_t *start = words->cursor.at;
    while (is_word_byte(bg_cursor_peek(&words->cursor))) {
        words->cursor.at++;
    }
    return bg_str_of(start, (size_t)(words->cursor.at - start));
}

bool bg_words_accept_keyword(struct bg_words *words, const char *keyword)
{
    struct bg_words ahead = *words;
    bool found = bg_str_is_fold(bg_words_bare(&ahead), keyword);
    if (found) {
        *words = ahead;
    }
    return found;
}

bergy_status bg_words_expected(struct bg_words *words, const char *what, bergy_error *err)
{
    if (bg_words_at_end(words)) {
        return bg_fail(err, BERGY_INVALID, "expected %s at the end", what);
    }
    struct bg_str rest = bg_cursor_rest(&words->cursor);
    rest.len = BG_MIN(rest.len, 40);
    return bg_fail(err, BERGY_INVALID, "expected %s at '%.*s'", what, BG_STR_ARG(rest));
}

bergy_status bg_words_expect(struct bg_words *words, char symbol, bergy_error *err)
{
    const char what[] = { '\'', symbol, '\'', '\0' };
    return bg_words_accept(words, symbol) ? BERGY_OK : bg_words_expected(words, what, err);
}

bergy_status bg_words_number(struct bg_words *words, const char *what, int32_t min, int32_t max,
                             int32_t *out, bergy_error *err)
{
    struct bg_words start = *words;
    bool negative = bg_words_accept(words, '-');
    int64_t value;
    if (!bg_parse_int(bg_words_bare(words), &value)) {
        return bg_words_expected(&start, what, err);
    }
    value = negative ? -value : value;
    if (value < min || value > max) {
        return bg_fail(err, BERGY_INVALID, "%s must be from %d to %d, not %lld", what, min, max,
                       (long long)value);
    }
    *out = (int32_t)value;
    return BERGY_OK;
}

/* Reads on from an opening quote, and returns whether it was closed. */
static bool take_quoted(struct bg_cursor *cursor, char quote, struct bg_buf *out)
{
    while (bg_cursor_peek(cursor) > 0) {
        uint8_t byte = bg_cursor_u8(cursor);
        if (byte == (uint8_t)quote && !bg_cursor_accept(cursor, quote)) {
            return true;
        }
        bg_buf_append_byte(out, byte);
    }
    return false;
}

static bergy_status finish_text(struct bg_words *words, struct bg_buf *text, const char *missing,
                                const char **out, bergy_error *err)
{
    *out = bg_arena_take(words->arena, text);
    return missing != NULL ? bg_words_expected(words, missing, err) : bg_allocated(*out, err);
}

bergy_status bg_words_quoted(struct bg_words *words, char quote, const char **out, bergy_error *err)
{
    struct bg_buf text = { 0 };
    if (!bg_words_accept(words, quote)) {
        return bg_words_expected(words, "text in quotes", err);
    }
    bool closed = take_quoted(&words->cursor, quote, &text);
    return finish_text(words, &text, closed ? NULL : "a closing quote", out, err);
}

/* Returns what was missing, or NULL. */
static const char *take_name_part(struct bg_words *words, struct bg_buf *out)
{
    for (const char *quote = "\"`"; *quote != '\0'; quote++) {
        if (bg_words_accept(words, *quote)) {
            return take_quoted(&words->cursor, *quote, out) ? NULL : "a closing quote";
        }
    }
    struct bg_str word = bg_words_bare(words);
    bg_buf_append_str(out, word);
    return word.len > 0 ? NULL : "a name";
}

bergy_status bg_words_name(struct bg_words *words, bool dotted, const char **out, bergy_error *err)
{
    struct bg_buf name = { 0 };
    const char *missing = take_name_part(words, &name);
    while (missing == NULL && dotted && bg_cursor_accept(&words->cursor, '.')) {
        bg_buf_append_byte(&name, '.');
        missing = take_name_part(words, &name);
    }
    return finish_text(words, &name, missing, out, err);
}

void bg_words_append_name(struct bg_buf *out, const char *name, bool dotted)
{
    bool bare = is_word_byte((uint8_t)name[0]) && !bg_is_digit(name[0]);
    for (const char *at = name; bare && *at != '\0'; at++) {
        bare = is_word_byte((uint8_t)*at) || (dotted && *at == '.' && is_word_byte((uint8_t)at[1]));
    }
    if (bare) {
        bg_buf_append_text(out, name);
        return;
    }
    bg_buf_append_byte(out, '"');
    for (const char *at = name; *at != '\0'; at++) {
        bg_buf_append_repeated(out, (uint8_t)*at, *at == '"' ? 2 : 1);
    }
    bg_buf_append_byte(out, '"');
}

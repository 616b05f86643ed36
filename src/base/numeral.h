/* The pieces of a written number, which integers, decimals, floats and dates share. */
#ifndef BG_NUMERAL_H
#define BG_NUMERAL_H

#include "base/buf.h"
#include "base/cursor.h"

struct bg_numeral {
    bool negative;
    struct bg_str whole, fraction; /* Digits; at least one of the two has some. */
    int64_t exponent;              /* Held at about a billion, far past any number's range. */
};

BG_INLINE struct bg_str bg_take_digits(struct bg_cursor *cursor)
{
    const uint8_t *start = cursor->at;
    while (bg_is_digit(bg_cursor_peek(cursor))) {
        cursor->at++;
    }
    return bg_str_of(start, (size_t)(cursor->at - start));
}

/* Takes a sign if there is one, and returns whether it is a minus. */
BG_INLINE bool bg_take_sign(struct bg_cursor *cursor)
{
    return !bg_cursor_accept(cursor, '+') && bg_cursor_accept(cursor, '-');
}

BG_INLINE bool bg_numeral_split(struct bg_str text, struct bg_numeral *out)
{
    struct bg_cursor cursor = bg_cursor_of(text);
    *out = (struct bg_numeral){ .negative = bg_take_sign(&cursor) };
    out->whole = bg_take_digits(&cursor);
    if (bg_cursor_accept(&cursor, '.')) {
        out->fraction = bg_take_digits(&cursor);
    }
    if (bg_cursor_accept(&cursor, 'e') || bg_cursor_accept(&cursor, 'E')) {
        bool negative = bg_take_sign(&cursor);
        struct bg_str digits = bg_take_digits(&cursor);
        for (size_t i = 0; i < digits.len && out->exponent < 100000000; i++) {
            out->exponent = out->exponent * 10 + (digits.data[i] - '0');
        }
        out->exponent = negative ? -out->exponent : out->exponent;
        cursor.failed = digits.len == 0;
    }
    return !cursor.failed && cursor.at == cursor.end && out->whole.len + out->fraction.len > 0;
}

/* Counts through the whole part, then the fraction. */
BG_INLINE unsigned bg_numeral_digit(const struct bg_numeral *numeral, size_t index)
{
    size_t whole = numeral->whole.len;
    return (index < whole ? numeral->whole.data[index] : numeral->fraction.data[index - whole]) -
           (unsigned)'0';
}

/* Writes at least `min_digits` digits so that they end at `end`, and returns where they start. */
BG_INLINE char *bg_digits_before(char *end, uint64_t value, int min_digits)
{
    for (; value > 0 || min_digits > 0; value /= 10, min_digits--) {
        *--end = (char)('0' + value % 10);
    }
    return end;
}

/* Appends the digits with a point after `point` of them, and a digit on either side of it. */
BG_INLINE void bg_append_with_point(struct bg_buf *out, struct bg_str digits, int64_t point)
{
    if (point <= 0) {
        bg_buf_append_text(out, "0.");
        bg_buf_append_repeated(out, '0', (size_t)-point);
        bg_buf_append_str(out, digits);
    } else if ((size_t)point < digits.len) {
        bg_buf_append(out, digits.data, (size_t)point);
        bg_buf_append_byte(out, '.');
        bg_buf_append_str(out, bg_str_from(digits, (size_t)point));
    } else {
        bg_buf_append_str(out, digits);
        bg_buf_append_repeated(out, '0', (size_t)point - digits.len);
        bg_buf_append_text(out, ".0");
    }
}

#endif

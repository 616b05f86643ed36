/* The public constructors of literals, and of the expression that gives one. */
#include <math.h>

#include "base/arguments.h"
#include "expr/tree.h"

/* NULL gives a literal of no kind, which bergy_expr_predicate refuses. */
static bergy_literal of_text(bergy_literal_kind kind, const char *text)
{
    return text != NULL ? (bergy_literal){ .kind = kind, .data = text, .len = strlen(text) }
                        : (bergy_literal){ 0 };
}

bergy_literal bergy_literal_bool(bool value)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_BOOL, .integer = value };
}

bergy_literal bergy_literal_integer(int64_t value)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_INTEGER, .integer = value };
}

bergy_literal bergy_literal_double(double value)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_DOUBLE, .real = value };
}

bergy_literal bergy_literal_decimal(const char *text)
{
    return of_text(BERGY_LITERAL_DECIMAL, text);
}

bergy_literal bergy_literal_string(const char *text)
{
    return of_text(BERGY_LITERAL_STRING, text);
}

bergy_literal bergy_literal_bytes(const void *data, size_t len)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_BYTES, .data = data, .len = len };
}

bergy_literal bergy_literal_date(int32_t days)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_DATE, .integer = days };
}

bergy_literal bergy_literal_time_us(int64_t micros)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_TIME_US, .integer = micros };
}

bergy_literal bergy_literal_timestamp_us(int64_t micros)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_TIMESTAMP_US, .integer = micros };
}

bergy_literal bergy_literal_timestamp_ns(int64_t nanos)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_TIMESTAMP_NS, .integer = nanos };
}

bergy_literal bergy_literal_naive_us(int64_t micros)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_NAIVE_US, .integer = micros };
}

bergy_literal bergy_literal_naive_ns(int64_t nanos)
{
    return (bergy_literal){ .kind = BERGY_LITERAL_NAIVE_NS, .integer = nanos };
}

/* Digits alone would be read as a decimal, so a double is a cast of its text. */
static bergy_status cast_to_double(struct bg_str text, bergy_expr **out, bergy_error *err)
{
    bergy_expr *term = NULL;
    bergy_status rc =
        bg_expr_literal(&(struct bg_literal){ BG_LITERAL_STRING, .text = text }, &term, err);
    rc = rc == BERGY_OK ? bg_expr_form(BG_FORM_CAST, bg_str_c("double"), &term, 1, out, err) : rc;
    bergy_expr_release(term);
    return rc;
}

bergy_status bergy_expr_value(const bergy_literal *literal, bergy_expr **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(literal), BG_OUT(out));
    bool is_double = literal->kind == BERGY_LITERAL_DOUBLE;
    struct bg_literal spelt = { 0 };
    struct bg_buf text = { 0 };
    bergy_status rc;

    *out = NULL;
    if (is_double && isnan(literal->real)) {
        return cast_to_double(bg_str_c("NaN"), out, err);
    }
    BG_TRY(bg_literal_spell(literal, &text, &spelt, err));
    if (spelt.kind == BG_LITERAL_TIMESTAMP && !spelt.is_naive) {
        bg_buf_append_text(&text, "+00:00");
    }
    BG_TRY(bg_buf_status(&text, err));
    spelt.text = bg_buf_view(&text);
    BG_TRY(bg_literal_check(&spelt, err));
    rc = is_double ? cast_to_double(spelt.text, out, err) : bg_expr_literal(&spelt, out, err);
done:
    bg_buf_dispose(&text);
    return rc;
}

/* The functions of text, which count characters and not bytes. */
#include <locale.h>
#include <pthread.h>
#include <wctype.h>

#include "base/utf8.h"
#include "compute/kernel.h"
#include "compute/operations.h"
#include "compute/types.h"
#include "expr/condition.h"
#include "os/text.h"

#define NOT_FOUND SIZE_MAX
#define SHARP_S 0xDF
#define CAPITAL_SHARP_S 0x1E9E

/* What trim() removes unless it is told otherwise: Unicode's spaces, but no tab or line break. */
#define SPACES                                                                                     \
    " \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F"        \
    "\u205F\u3000"

/* The C library knows Unicode's cases, through a locale that the process need not be in. */
static locale_t unicode;

static void open_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, BG_OS_UNICODE_LOCALE, (locale_t)0);
}

static bergy_status need_unicode(const struct bg_formula_call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_unicode);
    return unicode != (locale_t)0
               ? BERGY_OK
               : bg_fail(call->builder->err, BERGY_UNSUPPORTED,
                         "%s needs the locale C.UTF-8, which this system lacks", call->name);
}

static size_t find(struct bg_str text, struct bg_str part)
{
    if (part.len == 0) {
        return 0;
    }
    for (size_t at = 0; at + part.len <= text.len; at++) {
        const uint8_t *next = memchr(text.data + at, part.data[0], text.len - part.len + 1 - at);
        if (next == NULL) {
            break;
        }
        at = (size_t)(next - text.data);
        if (memcmp(next, part.data, part.len) == 0) {
            return at;
        }
    }
    return NOT_FOUND;
}

static int64_t character_count(struct bg_str text)
{
    int64_t count = 0;
    for (size_t i = 0; i < text.len; i++) {
        count += !bg_utf8_is_continuation(text.data[i]);
    }
    return count;
}

BG_INLINE void change_case(const void *context, const struct bg_column *args, size_t row,
                           struct bg_buf *out)
{
    bool is_upper = ((const struct bg_formula *)context)->variant == BG_UPPER;
    struct bg_str text = bg_column_str(args, row);

    while (text.len > 0) {
        uint32_t c = text.data[0];
        size_t len = c < 0x80 ? 0 : bg_utf8_decode(text, &c);
        if (len == 0) {
            uint8_t byte = text.data[0];
            bool flips = bg_is_alpha(byte) && (byte >= 'a') == is_upper;
            bg_buf_append_byte(out, flips ? byte ^ ('a' - 'A') : byte);
        } else {
            uint8_t bytes[4];
            c = is_upper && c == SHARP_S ? CAPITAL_SHARP_S : c;
            c = (uint32_t)(is_upper ? towupper_l((wint_t)c, unicode)
                                    : towlower_l((wint_t)c, unicode));
            bg_buf_append(out, bytes, bg_utf8_encode(c, bytes));
        }
        text = bg_str_from(text, BG_MAX(len, 1));
    }
}

BG_INLINE void trim(const void *context, const struct bg_column *args, size_t row,
                    struct bg_buf *out)
{
    const struct bg_formula *f = context;
    struct bg_str unwanted = f->count > 1 ? bg_column_str(&args[1], row) : bg_str_c(SPACES);
    struct bg_str text = bg_column_str(args, row);

    while (f->variant != BG_RTRIM && text.len > 0) {
        struct bg_str first = bg_utf8_truncate(text, 1);
        if (first.len == 0 || find(unwanted, first) == NOT_FOUND) {
            break;
        }
        text = bg_str_from(text, first.len);
    }
    while (f->variant != BG_LTRIM && text.len > 0) {
        size_t last = text.len - 1;
        while (last > 0 && bg_utf8_is_continuation(text.data[last])) {
            last--;
        }
        if (find(unwanted, bg_str_from(text, last)) == NOT_FOUND) {
            break;
        }
        text.len = last;
    }
    bg_buf_append_str(out, text);
}

BG_INLINE void replace(const void *context, const struct bg_column *args, size_t row,
                       struct bg_buf *out)
{
    struct bg_str text = bg_column_str(args, row);
    struct bg_str old = bg_column_str(&args[1], row);

    (void)context;
    for (size_t at = old.len > 0 ? find(text, old) : NOT_FOUND;
         at != NOT_FOUND && out->len <= BG_MAX_OFFSET; at = find(text, old)) {
        bg_buf_append(out, text.data, at);
        bg_buf_append_str(out, bg_column_str(&args[2], row));
        text = bg_str_from(text, at + old.len);
    }
    bg_buf_append_str(out, text);
}

/* Places count from 1, or back from the end if negative. A negative length reaches backwards. */
BG_INLINE void cut(const void *context, const struct bg_column *args, size_t row,
                   struct bg_buf *out)
{
    const struct bg_formula *f = context;
    struct bg_str text = bg_column_str(args, row);
    bg_i128 size = character_count(text);
    bg_i128 n = bg_long_at(&args[1], row);
    bg_i128 start = 0;
    bg_i128 end = size;

    if (f->variant == BG_LEFT) {
        end = n < 0 ? size + n : n;
    } else if (f->variant == BG_RIGHT) {
        start = n < 0 ? -n : size - n;
    } else {
        bg_i128 from = n < 0 ? size + n : n - 1;
        bg_i128 to = f->count > 2 ? from + bg_long_at(&args[2], row) : BG_MAX(size, from);
        start = BG_MIN(from, to);
        end = BG_MAX(from, to);
    }
    start = BG_MAX(start, 0);
    end = BG_MIN(end, size);
    if (start < end) {
        text = bg_str_from(text, bg_utf8_truncate(text, (size_t)start).len);
        bg_buf_append_str(out, bg_utf8_truncate(text, (size_t)(end - start)));
    }
}

BG_INLINE void join(const void *context, const struct bg_column *args, size_t row,
                    struct bg_buf *out)
{
    for (size_t i = 0; i < ((const struct bg_formula *)context)->count; i++) {
        if (!bg_column_is_null(&args[i], row)) {
            bg_buf_append_str(out, bg_column_str(&args[i], row));
        }
    }
}

static bergy_status make_texts(const struct bg_formula *f, const struct bg_column *args,
                               struct bg_column *out, bergy_error *err)
{
    switch (f->variant) {
    case BG_LOWER:
    case BG_UPPER:
        return bg_make_texts(change_case, f, args, out, err);
    case BG_TRIM:
    case BG_LTRIM:
    case BG_RTRIM:
        return bg_make_texts(trim, f, args, out, err);
    case BG_REPLACE:
        return bg_make_texts(replace, f, args, out, err);
    default:
        return bg_make_texts(cut, f, args, out, err);
    }
}

static bergy_status join_texts(const struct bg_formula *f, const struct bg_column *args,
                               struct bg_column *out, bergy_error *err)
{
    return bg_make_texts(join, f, args, out, err);
}

static bergy_status measure(const struct bg_formula *f, const struct bg_column *args,
                            struct bg_column *out, bergy_error *err)
{
    (void)f;
    (void)err;
    for (size_t row = 0; row < out->length; row++) {
        bg_exact_put(out, BG_REP_I64, row, character_count(bg_column_str(args, row)));
    }
    return BERGY_OK;
}

static bergy_status search(const struct bg_formula *f, const struct bg_column *args,
                           struct bg_column *out, bergy_error *err)
{
    (void)err;
    for (size_t row = 0; row < out->length; row++) {
        struct bg_str text = bg_column_str(&args[0], row);
        struct bg_str part = bg_column_str(&args[1], row);
        bool found = f->variant == BG_HAS_PREFIX   ? bg_str_starts_with(text, part)
                     : f->variant == BG_HAS_SUFFIX ? bg_str_ends_with(text, part)
                                                   : find(text, part) != NOT_FOUND;
        bg_bit_put(out->values.data, row, found);
    }
    return BERGY_OK;
}

/* The pattern's first piece must start the text, its last must end it, and the rest lie between. */
static bool is_like(struct bg_str text, struct bg_str pattern, struct bg_buf *piece)
{
    for (bool is_first = true;; is_first = false) {
        piece->len = 0;
        pattern = bg_like_take_text(pattern, piece);
        struct bg_str wanted = bg_buf_view(piece);
        if (pattern.len == 0) {
            return is_first ? bg_str_equal(text, wanted) : bg_str_ends_with(text, wanted);
        }
        size_t at = is_first ? 0 : find(text, wanted);
        if (is_first ? !bg_str_starts_with(text, wanted) : at == NOT_FOUND) {
            return false;
        }
        text = bg_str_from(text, at + wanted.len);
        pattern = bg_str_from(pattern, 1);
    }
}

static bergy_status match_patterns(const struct bg_formula *f, const struct bg_column *args,
                                   struct bg_column *out, bergy_error *err)
{
    struct bg_buf piece = { 0 };

    (void)f;
    for (size_t row = 0; row < out->length; row++) {
        bg_bit_put(out->values.data, row,
                   is_like(bg_column_str(&args[0], row), bg_column_str(&args[1], row), &piece));
    }
    bergy_status rc = bg_buf_status(&piece, err);
    bg_buf_dispose(&piece);
    return rc;
}

/* Checks that the first `text_count` arguments are text and the others whole numbers. */
static bergy_status take_texts(const struct bg_formula_call *call, size_t text_count)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < call->count; i++) {
        const struct bg_type *type = call->args[i]->type;
        if (!bg_type_is_unknown(type) &&
            !(i < text_count ? type->kind == BERGY_KIND_STRING : bg_type_is_integer(type))) {
            return bg_call_refuse(call, text_count < call->count ? "text and then whole numbers"
                                                                 : "text");
        }
    }
    for (size_t i = 0; rc == BERGY_OK && i < call->count; i++) {
        rc = bg_formula_coerce(call->builder,
                               bg_type_of(i < text_count ? BERGY_KIND_STRING : BERGY_KIND_LONG),
                               &call->args[i]);
    }
    return rc;
}

static bergy_status finish(const struct bg_formula_call *call, bg_kernel kernel, bergy_kind kind,
                           const struct bg_formula **out)
{
    return bg_formula_new(call->builder, bg_call_node(call, kernel, bg_type_of(kind)), out);
}

bergy_status bg_bind_text_function(const struct bg_formula_call *call,
                                   const struct bg_formula **out)
{
    int function = call->variant;
    bergy_status rc;

    BG_TRY(take_texts(call, function >= BG_SUBSTRING ? 1 : call->count));
    BG_TRY(function <= BG_UPPER ? need_unicode(call) : BERGY_OK);
    if (function == BG_HAS_PREFIX && bg_formula_is_known(call->args[1])) {
        rc = bg_formula_leaf(call->builder, call->args[0], BG_STARTS_WITH, &call->args[1]->value, 1,
                             out);
    } else if (function >= BG_CONTAINS && function <= BG_HAS_SUFFIX) {
        rc = finish(call, search, BERGY_KIND_BOOLEAN, out);
    } else if (function == BG_LENGTH) {
        rc = finish(call, measure, BERGY_KIND_LONG, out);
    } else {
        rc = finish(call, make_texts, BERGY_KIND_STRING, out);
    }
done:
    return rc;
}

/* Any value is turned into text first, except that `||` joins two binaries as they are. */
bergy_status bg_bind_concat(const struct bg_formula_call *call, const struct bg_formula **out)
{
    bool is_binary = !call->variant;
    for (size_t i = 0; i < call->count; i++) {
        is_binary &= call->args[i]->type->kind == BERGY_KIND_BINARY;
    }
    const struct bg_type *type = bg_type_of(is_binary ? BERGY_KIND_BINARY : BERGY_KIND_STRING);
    struct bg_formula node = bg_call_node(call, join_texts, type);
    node.takes_nulls = call->variant;
    bergy_status rc = bg_call_coerce(call, type);
    return rc == BERGY_OK ? bg_formula_new(call->builder, node, out) : rc;
}

/* The text before a constant pattern's first % becomes a test of its own, which can prune. */
static bergy_status bind_constant_pattern(const struct bg_formula_call *call,
                                          const struct bg_formula **out)
{
    const struct bg_builder *b = call->builder;
    const struct bg_formula *terms[2] = { NULL };
    struct bg_buf text = { 0 };
    struct bg_str rest = bg_like_take_text(call->args[1]->value.s, &text);
    struct bg_value prefix = { .s.len = text.len };
    bergy_status rc;

    prefix.s.data = bg_arena_take(b->arena, &text);
    BG_TRY(bg_allocated(prefix.s.data, b->err));
    if (rest.len <= 1) {
        return bg_formula_leaf(b, call->args[0], rest.len == 0 ? BG_EQ : BG_STARTS_WITH, &prefix, 1,
                               out);
    }
    BG_TRY(finish(call, match_patterns, BERGY_KIND_BOOLEAN, out));
    if (prefix.s.len > 0 && bg_formula_uncast(call->args[0])->step == BG_STEP_COLUMN) {
        terms[1] = *out;
        BG_TRY(bg_formula_leaf(b, call->args[0], BG_STARTS_WITH, &prefix, 1, &terms[0]));
        BG_TRY(bg_formula_logic(b, BG_STEP_AND, terms, 2, out));
    }
done:
    return rc;
}

bergy_status bg_bind_like(const struct bg_formula_call *call, const struct bg_formula **out)
{
    bergy_status rc;

    BG_TRY(take_texts(call, 2));
    for (size_t i = 0; call->variant && i < 2; i++) {
        const struct bg_formula *given = call->args[i];
        struct bg_formula_call lower = { call->builder, call->name, BG_LOWER, &given, 1 };
        BG_TRY(bg_bind_text_function(&lower, &call->args[i]));
    }
    BG_TRY(bg_formula_is_known(call->args[1])
               ? bind_constant_pattern(call, out)
               : finish(call, match_patterns, BERGY_KIND_BOOLEAN, out));
done:
    return rc;
}

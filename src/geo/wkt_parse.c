/* Reading WKT by recursive descent. Counts are filled in once their items have been read. */
#include "base/number.h"
#include "geo/wkt.h"

struct parser {
    struct bg_cursor cursor;
    struct bg_buf *out;
    const char *fault;
};

static void fail(struct parser *p, const char *fault)
{
    p->fault = p->fault != NULL ? p->fault : fault;
    bg_cursor_fail(&p->cursor);
}

static bool accept(struct bg_cursor *cursor, char symbol)
{
    bg_cursor_skip_space(cursor);
    return bg_cursor_accept(cursor, symbol);
}

/* A word or a number; empty before a symbol. */
static struct bg_str take_token(struct bg_cursor *cursor)
{
    bg_cursor_skip_space(cursor);
    const uint8_t *start = cursor->at;
    for (int c; (c = bg_cursor_peek(cursor), bg_is_digit(c)) || c == '.' || c == '-' || c == '+' ||
                bg_is_alpha(c);) {
        cursor->at++;
    }
    return bg_str_of(start, (size_t)(cursor->at - start));
}

static bool accept_word(struct bg_cursor *cursor, const char *word)
{
    struct bg_cursor ahead = *cursor;
    bg_cursor_skip_space(&ahead);
    if (!bg_is_alpha(bg_cursor_peek(&ahead)) || !bg_str_is_fold(take_token(&ahead), word)) {
        return false;
    }
    *cursor = ahead;
    return true;
}

static bool read_tag(struct bg_str tag, struct bg_wkb_header *header)
{
    bool both = bg_str_is_fold(tag, "zm");
    header->has_z = both || bg_str_is_fold(tag, "z");
    header->has_m = both || bg_str_is_fold(tag, "m");
    return header->has_z || header->has_m;
}

/* Counts the numbers of the first coordinate that lies ahead. */
static void guess_dimensions(struct bg_cursor ahead, struct bg_wkb_header *header)
{
    size_t count = 0;

    if (!accept(&ahead, '(')) {
        return;
    }
    while (accept(&ahead, '(') || accept(&ahead, ',') || accept_word(&ahead, "empty")) {
    }
    while (count < 4 && take_token(&ahead).len > 0) {
        count++;
    }
    header->has_z = count >= 3;
    header->has_m = count >= 4;
}

static bool read_type(struct parser *p, struct bg_wkb_header *header)
{
    struct bg_str word = take_token(&p->cursor);

    for (header->shape = BG_POINT; header->shape <= BG_COLLECTION; header->shape++) {
        const char *name = bg_shape_name(header->shape);
        size_t len = strlen(name);
        if (word.len < len || !bg_str_is_fold(bg_str_of(word.data, len), name)) {
            continue;
        }
        if (word.len > len) {
            return read_tag(bg_str_from(word, len), header);
        }
        struct bg_cursor ahead = p->cursor;
        if (read_tag(take_token(&ahead), header)) {
            p->cursor = ahead;
        } else if (header->shape != BG_COLLECTION) {
            guess_dimensions(p->cursor, header);
        }
        return true;
    }
    return false;
}

static void read_coordinate(struct parser *p, const struct bg_wkb_header *header)
{
    for (size_t axis = 0; axis < bg_wkb_dimensions(header); axis++) {
        double value = 0;
        if (!bg_parse_double(take_token(&p->cursor), &value)) {
            fail(p, "a coordinate lacks a number");
        }
        bg_wkb_put_coordinate(p->out, value);
    }
}

static void expect(struct parser *p, char symbol)
{
    if (!accept(&p->cursor, symbol)) {
        fail(p, symbol == '(' ? "expected EMPTY or an opening parenthesis"
                              : "expected a comma or a closing parenthesis");
    }
}

static void read_point(struct parser *p, const struct bg_wkb_header *header, bool may_be_bare)
{
    if (accept_word(&p->cursor, "empty")) {
        for (size_t axis = 0; axis < bg_wkb_dimensions(header); axis++) {
            bg_wkb_put_coordinate(p->out, NAN);
        }
    } else if (accept(&p->cursor, '(')) {
        read_coordinate(p, header);
        expect(p, ')');
    } else if (may_be_bare) {
        read_coordinate(p, header);
    } else {
        expect(p, '(');
    }
}

static struct bg_wkb_header read_geometry(struct parser *p, size_t depth);

/* What follows the type of anything but a point. A collection takes on its members' dimensions. */
static void read_list(struct parser *p, struct bg_wkb_header *header, size_t depth)
{
    struct bg_wkb_header item = *header;
    size_t count_at = p->out->len;
    size_t count = 0;

    item.shape = header->shape == BG_POLYGON ? BG_LINE_STRING : header->shape - BG_POLYGON;
    bg_wkb_put_count(p->out, 0);
    if (accept_word(&p->cursor, "empty")) {
        return;
    }
    expect(p, '(');
    do {
        if (header->shape == BG_LINE_STRING) {
            read_coordinate(p, header);
        } else if (header->shape == BG_POLYGON) {
            read_list(p, &item, depth);
        } else if (header->shape == BG_COLLECTION) {
            item = read_geometry(p, depth + 1);
            header->has_z |= item.has_z;
            header->has_m |= item.has_m;
        } else {
            bg_wkb_put_header(p->out, &item);
            item.shape == BG_POINT ? read_point(p, &item, true) : read_list(p, &item, depth);
        }
        count++;
    } while (accept(&p->cursor, ','));
    expect(p, ')');
    bg_wkb_patch(p->out, count_at, (uint32_t)count);
}

static struct bg_wkb_header read_geometry(struct parser *p, size_t depth)
{
    struct bg_wkb_header header = { 0 };
    size_t start = p->out->len;

    if (depth > BG_WKB_MAX_DEPTH) {
        fail(p, BG_WKB_TOO_DEEP);
    } else if (!read_type(p, &header)) {
        fail(p, "expected a type, such as POINT or MULTIPOLYGON");
    } else {
        bg_wkb_put_header(p->out, &header);
        header.shape == BG_POINT ? read_point(p, &header, false) : read_list(p, &header, depth);
        bg_wkb_patch(p->out, start + 1, bg_wkb_iso_code(&header));
    }
    return header;
}

const char *bg_wkt_parse(struct bg_str text, struct bg_buf *out, int32_t *srid)
{
    struct parser p = { bg_cursor_of(text), out, NULL };
    int64_t number = 0;

    if (accept_word(&p.cursor, "srid") &&
        !(accept(&p.cursor, '=') && bg_parse_int(take_token(&p.cursor), &number) &&
          number == (int32_t)number && accept(&p.cursor, ';'))) {
        fail(&p, "expected SRID=, a number and a semicolon");
    }
    *srid = (int32_t)number;
    read_geometry(&p, 1);
    bg_cursor_skip_space(&p.cursor);
    if (bg_cursor_left(&p.cursor) > 0) {
        fail(&p, "text follows its end");
    }
    return p.fault;
}

/* Writing text into HTML. */
#include "maintain/report/page.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/utf8.h"

#define MAX_TEXT_CHARACTERS 400

/* These would hide or reorder the text around them. */
static bool is_invisible(uint32_t c)
{
    return c < ' ' || (c >= 0x7F && c < 0xA0) || (c >= 0x202A && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

void bg_page_clipped(struct bg_page *page, const char *text, size_t characters)
{
    struct bg_str rest = bg_str_c(text);

    for (; rest.len > 0 && characters > 0; characters--) {
        uint32_t c = 0;
        size_t len = bg_utf8_decode(rest, &c);
        if (len == 0 || is_invisible(c)) {
            BG_PUT(page, "\\u%04x", len == 0 ? 0xFFFD : c);
        } else if (c < 0x80 && strchr("<>&\"'", (int)c) != NULL) {
            BG_PUT(page, "&#%u;", c);
        } else {
            bg_buf_append(&page->out, rest.data, len);
        }
        rest = bg_str_from(rest, BG_MAX(len, 1));
    }
    bg_buf_append_text(&page->out, rest.len > 0 ? "…" : "");
}

void bg_page_text(struct bg_page *page, const char *text)
{
    bg_page_clipped(page, text, MAX_TEXT_CHARACTERS);
}

void bg_page_time(struct bg_page *page, int64_t timestamp_ms)
{
    int64_t minutes = bg_floor_div(timestamp_ms, 60000);
    int minute = (int)bg_floor_mod(minutes, 1440);

    bg_format_date(&page->out, bg_floor_div(minutes, 1440));
    BG_PUT(page, " %02d:%02d", minute / 60, minute % 60);
}

void bg_page_share(struct bg_page *page, uint64_t part, uint64_t whole)
{
    int tenths = bg_scaled((double)part, (double)whole, 1000);
    if (tenths == 0 && part > 0) {
        BG_PUT(page, "&lt;0.1%%");
    } else {
        BG_PUT(page, "%d.%d%%", tenths / 10, tenths % 10);
    }
}

void *bg_page_alloc(struct bg_page *page, size_t count, size_t size)
{
    void *items = bg_arena_alloc(&page->arena, count, size);
    page->out.failure = items != NULL ? page->out.failure : BERGY_NO_MEMORY;
    return items;
}

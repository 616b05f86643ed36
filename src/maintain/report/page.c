/* Writing text into HTML. */
#include "maintain/report/page.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/utf8.h"

#define MAX_TEXT_CHARACTERS 400

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
    "style-src 'unsafe-inline'\">\n<style>\n"
    ":root{color-scheme:light dark;--page:#f3f6f9;--card:#fff;--ink:#16212c;--dim:#586777;"
    "--line:#dae2ea;--c0:#1f6fbf;--c1:#b4530a;--c2:#1a7f5a;--c3:#8a4bc2}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#0e141b;--card:#17202a;--ink:#e3eaf1;"
    "--dim:#97a6b6;--line:#2b3947;--c0:#62aef5;--c1:#f2a65a;--c2:#58c99b;--c3:#c59bf0}}\n"
    "*{box-sizing:border-box}\n"
    "body{margin:0 auto;padding:24px;max-width:1160px;background:var(--page);color:var(--ink);"
    "font:14px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{margin:0;font-size:26px}h2{margin:0;font-size:15px}p{margin:2px 0 10px;color:var(--dim)}\n"
    "code{font:13px ui-monospace,monospace}\n"
    "main{display:grid;gap:14px;grid-template-columns:1fr 1fr}\n"
    "@media(max-width:800px){main{grid-template-columns:1fr}}\n"
    "section,.tiles div{background:var(--card);border:1px solid var(--line);border-radius:8px;"
    "padding:14px 16px;min-width:0}\n"
    ".wide,.tiles{grid-column:1/-1}.scroll{overflow-x:auto}\n"
    ".tiles{display:flex;flex-wrap:wrap;gap:14px;white-space:nowrap}\n"
    ".tiles div{flex:auto;color:var(--dim)}.tiles "
    "b{display:block;font-size:21px;color:var(--ink)}\n"
    "table{border-collapse:collapse;width:100%}\n"
    "td,th{padding:4px 12px 4px 0;text-align:left;border-top:1px solid var(--line)}\n"
    "th{color:var(--dim);font-weight:400;border:0}h2+table{margin-top:8px}\n"
    ".n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
    ".bar{width:30%}.bar i{display:block;height:10px;min-width:1px;background:var(--c0)}\n"
    ".advice td:first-child{width:40%;color:var(--c0)}\n"
    "svg{display:block;font-size:12px}.chart{width:100%}text{fill:var(--dim)}\n"
    ".ink{fill:var(--ink)}.end{text-anchor:end}.mid{text-anchor:middle}\n"
    ".rule{stroke:var(--line);fill:none}.fill{fill:currentColor}\n"
    ".line{stroke:currentColor;stroke-width:2;fill:none}.gap{stroke-dasharray:3 3}\n"
    ".area{fill:currentColor;opacity:.15}\n"
    ".box{fill:currentColor;fill-opacity:.08;stroke:currentColor;stroke-opacity:.7}\n"
    ".c0{color:var(--c0)}.c1{color:var(--c1)}.c2{color:var(--c2)}.c3{color:var(--c3)}\n"
    ".graph td{padding:0 16px 0 0;height:26px;white-space:nowrap;border:0}\n"
    ".graph th{white-space:nowrap;padding-right:16px}.graph td[rowspan]{vertical-align:top}\n"
    ".ref{border:1px solid;border-radius:9px;padding:0 7px;margin-right:4px;font-size:12px}\n"
    ".dim{color:var(--dim)}\n";

/* These would hide or reorder the text around them. */
static bool is_invisible(uint32_t c)
{
    return c < ' ' || (c >= 0x7F && c < 0xA0) || (c >= 0x202A && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

void bg_page_clipped_bytes(struct bg_page *page, struct bg_str text, size_t characters)
{
    struct bg_str rest = text;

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

void bg_page_clipped(struct bg_page *page, const char *text, size_t characters)
{
    bg_page_clipped_bytes(page, bg_str_c(text), characters);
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

void bg_page_begin(struct bg_page *page, const char *title, const char *more_style)
{
    BG_PUT(page, "%s%s</style>\n<title>", HEAD, more_style);
    bg_page_text(page, title);
    BG_PUT(page, "</title></head>\n<body>");
}

void bg_page_end(struct bg_page *page)
{
    BG_PUT(page, "</body></html>\n");
}

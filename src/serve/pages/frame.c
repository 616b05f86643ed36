/* The parts that pages share. Links are relative, so they work under a proxy's prefix too. */
#include "serve/pages/frame.h"

#include "io/http/url.h"
#include "schema/type_text.h"
#include "serve/pages/pages.h"

#define MAX_COLUMNS 1000

static const char STYLE[] =
    "a{color:var(--c0);text-decoration:none}a:hover{text-decoration:underline}\n"
    "header{display:flex;flex-wrap:wrap;gap:8px 16px;align-items:center;margin-bottom:18px}\n"
    "header nav{flex:auto;color:var(--dim)}header nav>a:first-child{font-weight:700}\n"
    "input{font:inherit;color:inherit;background:var(--card);border:1px solid var(--line);"
    "border-radius:8px;padding:6px 10px;width:260px;max-width:100%}\n"
    "h1+main{margin-top:12px}h2+div,h2+p,h2+pre{margin-top:8px}\n"
    ".tabs{display:flex;gap:18px;margin-bottom:14px;border-bottom:1px solid var(--line)}\n"
    ".tabs>*{padding:6px 0}.tabs b{border-bottom:2px solid var(--c0)}\n"
    ".rows td,.rows th,.when{white-space:nowrap}.rows th{color:var(--ink);font-weight:600}\n"
    "pre{font:13px ui-monospace,monospace;white-space:pre-wrap;margin:0}\n"
    "@media(max-width:500px){body{padding:12px}form,input{width:100%}}\n";

bergy_status bg_frame_read_names(struct bg_request *request, bool has_name, bergy_error *err)
{
    const char *space = "";
    const char *name = "";
    bergy_status rc;

    BG_TRY(bg_request_parameter(request, request->query, "in", &space, err));
    BG_TRY(bg_request_parameter(request, request->query, "name", &name, err));
    BG_TRY(bg_request_split_space(request, space, &request->space, err));
    request->name = request->space;
    if (has_name || !bg_caller_sees(&request->caller, request->space)) {
        BG_TRY(bg_request_need(request, BERGY_RIGHT_READ, request->space, err));
    }
    BG_TRY(has_name ? bg_request_join(request, request->space, name, &request->name, err)
                    : BERGY_OK);
done:
    return rc;
}

void bg_frame_link(struct bg_page *page, const char *path, bergy_identifier name)
{
    size_t levels = name.count - (path != NULL);

    BG_PUT(page, "<a href=\"./%s?in=", path != NULL ? path : "");
    for (size_t i = 0; i < levels; i++) {
        BG_PUT(page, "%s", i > 0 ? "%1F" : "");
        bg_url_append_escaped(&page->out, bg_str_c(name.parts[i]));
    }
    if (path != NULL) {
        BG_PUT(page, "&amp;name=");
        bg_url_append_escaped(&page->out, bg_str_c(name.parts[levels]));
    }
    BG_PUT(page, "\">");
}

void bg_frame_begin(struct bg_page *page, bergy_identifier space, const char *title,
                    const char *search)
{
    bg_page_begin(page, title, STYLE);
    BG_PUT(page, "<header><nav><a href=\"./\">bergy</a>");
    for (size_t i = 0; i < space.count; i++) {
        BG_PUT(page, " / ");
        bg_frame_link(page, NULL, (bergy_identifier){ space.parts, i + 1 });
        bg_page_text(page, space.parts[i]);
        BG_PUT(page, "</a>");
    }
    BG_PUT(page, "</nav><form action=\"./\" role=\"search\"><input type=\"search\" name=\"q\" "
                 "placeholder=\"Search names\" aria-label=\"Search names\" value=\"");
    bg_page_text(page, search);
    BG_PUT(page, "\"></form></header>\n");
}

bergy_status bg_frame_end(struct bg_page *page, struct bg_request *request, bergy_status status,
                          bergy_error *err)
{
    bg_page_end(page);
    status = status == BERGY_OK ? bg_buf_status(&page->out, err) : status;
    if (status == BERGY_OK) {
        request->answer.own = page->out;
        page->out = (struct bg_buf){ 0 };
        request->answer.content_type = "text/html; charset=utf-8";
        bg_answer_add_header(request, "Content-Security-Policy",
                             "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; "
                             "base-uri 'none'; frame-ancestors 'none'");
        bg_answer_add_header(request, "Referrer-Policy", "no-referrer");
    }
    bg_buf_dispose(&page->out);
    bg_arena_dispose(&page->arena);
    return status;
}

void bg_page_put_error(struct bg_request *request, const char *message)
{
    int code = request->answer.status;
    const char *title = code == 401   ? "Sign in with a client's name and secret"
                        : code == 403 ? "Not allowed"
                        : code == 404 ? "Not found"
                                      : "That did not work";
    struct bg_page page = { 0 };

    bg_frame_begin(&page, (bergy_identifier){ 0 }, title, "");
    BG_PUT(&page, "<h1>%s</h1><p>", title);
    bg_page_clipped(&page, message, SIZE_MAX);
    BG_PUT(&page, "</p>");
    bergy_status ignored = bg_frame_end(&page, request, BERGY_OK, NULL);
    (void)ignored;
}

void bg_frame_end_table(struct bg_page *page, size_t count, size_t shown)
{
    BG_PUT(page, "</table></div>");
    if (count > shown) {
        BG_PUT(page, "<p>And %s more.</p>", bg_count_text(count - shown).text);
    }
    BG_PUT(page, "</section>\n");
}

void bg_frame_schema(struct bg_page *page, const bergy_schema *schema)
{
    const struct bg_type *columns = schema->type;
    struct bg_buf type = { 0 };

    BG_PUT(page, "<section id=\"schema\"><h2>Schema</h2><div class=\"scroll\"><table>\n");
    for (size_t i = 0; i < BG_MIN(columns->field_count, MAX_COLUMNS); i++) {
        const bergy_field *field = &columns->fields[i];
        type.len = 0;
        bg_type_format(&type, field->type);
        BG_PUT(page, "<tr><td>");
        bg_page_text(page, field->name);
        BG_PUT(page, "</td><td><code>");
        bg_page_text(page, bg_buf_text(&type));
        BG_PUT(page, "%s</code></td><td class=\"dim\">", field->required ? " not null" : "");
        bg_page_text(page, field->doc != NULL ? field->doc : "");
        BG_PUT(page, "</td></tr>\n");
    }
    bg_buf_dispose_into(&type, &page->out);
    bg_frame_end_table(page, columns->field_count, MAX_COLUMNS);
}

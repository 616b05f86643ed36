/* The page of a view. */
#include "serve/pages/frame.h"
#include "serve/pages/pages.h"
#include "serve/rest/views.h"

#define MAX_SQL_LINES 2000
#define MAX_LINE_CHARACTERS 100000

/* Line breaks stay, though other text has them spelt out. */
static void put_query(struct bg_page *page, bergy_view_query query)
{
    const char *line = query.sql;

    BG_PUT(page, "<section><h2>SQL for ");
    bg_page_text(page, query.dialect);
    BG_PUT(page, "</h2><pre>");
    for (size_t count = 0; *line != '\0' && count < MAX_SQL_LINES; count++) {
        size_t len = strcspn(line, "\r\n\t");
        bg_page_clipped_bytes(page, bg_str_of(line, len), MAX_LINE_CHARACTERS);
        bg_buf_append(&page->out, line + len, line[len] != '\0');
        line += len + (line[len] != '\0');
    }
    BG_PUT(page, "%s</pre></section>\n", *line != '\0' ? "…" : "");
}

bergy_status bg_serve_view_page(struct bg_request *request, bergy_error *err)
{
    struct bg_page page = { 0 };
    bergy_view *view = NULL;
    bergy_status rc;

    BG_TRY(bg_frame_read_names(request, true, err));
    BG_TRY(bg_request_view(request, &view, err));
    const bergy_view_version *version = bergy_view_current_version(view);
    struct bg_name_label name = bg_identifier_label(request->name);
    bg_frame_begin(&page, request->space, name.text, "");
    BG_PUT(&page, "<h1>");
    bg_page_text(&page, name.text);
    BG_PUT(&page, "</h1><p>A view · version %d, of ", version->id);
    bg_page_time(&page, version->timestamp_ms);
    BG_PUT(&page, " UTC</p><main>\n");
    bg_frame_schema(&page, version->schema);
    for (size_t i = 0; i < version->query_count; i++) {
        put_query(&page, version->queries[i]);
    }
    BG_PUT(&page, "</main>");
done:
    bergy_view_release(view);
    return bg_frame_end(&page, request, rc, err);
}

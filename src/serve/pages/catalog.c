/* The page of the catalog, of a namespace, or of a search. */
#include "base/utf8.h"
#include "catalog/identifier.h"
#include "serve/pages/frame.h"
#include "serve/pages/pages.h"
#include "serve/walk.h"

#define MAX_NAMES 2000

struct listing {
    struct bg_page *page;
    struct bg_buf wanted; /* Folded. Empty unless this is a search. */
    struct bg_buf name, folded;
    size_t skipped_parts; /* Those that the heading shows already. */
    size_t count;
};

static void fold(struct bg_buf *out, struct bg_str text)
{
    out->len = 0;
    for (uint32_t c = 0; text.len > 0;) {
        uint8_t bytes[4];
        size_t len = bg_utf8_decode(text, &c);
        bg_buf_append(out, bytes, len > 0 ? bg_utf8_encode(bg_fold_case(c), bytes) : 0);
        text = bg_str_from(text, BG_MAX(len, 1));
    }
}

static bergy_status put_name(void *context, bergy_identifier name, bergy_name_kind kind,
                             bergy_error *err)
{
    static const char *const kinds[] = { "namespace", "table", "view", "external or federated" };
    static const char *const paths[] = { NULL, "table", "view", "table" };
    struct listing *listing = context;
    struct bg_page *page = listing->page;

    listing->name.len = 0;
    for (size_t i = listing->skipped_parts; i < name.count; i++) {
        bg_buf_printf(&listing->name, "%s%s", listing->name.len > 0 ? "." : "", name.parts[i]);
    }
    fold(&listing->folded, bg_buf_view(&listing->name));
    if (strstr(bg_buf_text(&listing->folded), bg_buf_text(&listing->wanted)) == NULL) {
        return BERGY_OK;
    }
    if (++listing->count > MAX_NAMES) {
        return bg_fail(err, BERGY_CANCELLED, "the page is full");
    }
    BG_PUT(page, "<tr><td>");
    bg_frame_link(page, paths[kind], name);
    bg_page_text(page, bg_buf_text(&listing->name));
    BG_PUT(page, "</a></td><td class=\"n dim\">%s</td></tr>\n", kinds[kind]);
    return BERGY_OK;
}

/* The first page shows every depth, which for most catalogs is all that there is to see. */
static bergy_status put_names(struct bg_page *page, struct bg_request *request, const char *search,
                              bergy_error *err)
{
    struct listing listing = { .page = page, .skipped_parts = request->space.count };
    bergy_catalog *catalog = request->serve->catalog;

    fold(&listing.wanted, bg_str_trim(bg_str_c(search)));
    BG_PUT(page, "<main><section class=\"wide\"><table id=\"names\">\n");
    bergy_status rc =
        request->space.count > 0
            ? bg_walk_namespace(catalog, &request->caller, request->space, put_name, &listing, err)
            : bg_walk_catalog(catalog, &request->caller, put_name, &listing, err);
    BG_PUT(page, "</table>");
    if (listing.count == 0) {
        BG_PUT(page, "<p>%s</p>",
               listing.wanted.len > 0 ? "No name holds that." : "There is nothing here yet.");
    } else if (listing.count > MAX_NAMES) {
        BG_PUT(page, "<p>There are more. Search for the one that you want.</p>");
        rc = BERGY_OK;
    }
    BG_PUT(page, "</section></main>");
    bg_buf_dispose_into(&listing.wanted, &page->out);
    bg_buf_dispose_into(&listing.name, &page->out);
    bg_buf_dispose_into(&listing.folded, &page->out);
    return rc;
}

bergy_status bg_serve_catalog_page(struct bg_request *request, bergy_error *err)
{
    struct bg_page page = { 0 };
    const char *search = "";
    bergy_status rc;

    BG_TRY(bg_frame_read_names(request, false, err));
    BG_TRY(bg_request_parameter(request, request->query, "q", &search, err));
    struct bg_name_label space = bg_identifier_label(request->space);
    const char *title =
        request->space.count > 0 ? space.text : (search[0] != '\0' ? "Search" : "Catalog");
    bg_frame_begin(&page, request->space, title, search);
    BG_PUT(&page, "<h1>");
    bg_page_text(&page, title);
    BG_PUT(&page, "</h1>");
    BG_TRY(put_names(&page, request, search, err));
done:
    return bg_frame_end(&page, request, rc, err);
}

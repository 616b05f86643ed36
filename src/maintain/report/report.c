/* The report as a whole, and its parts that are only text. */
#include "base/arguments.h"
#include "bergy/health.h"
#include "maintain/report/page.h"

#define MAX_PROPERTIES 200

static const char head[] =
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
    ".dim{color:var(--dim)}\n</style>\n";

static void put_title(struct bg_page *page)
{
    const struct bg_metadata *metadata = page->metadata;
    struct bg_buf layout = { 0 };

    bg_buf_append_text(&page->out, head);
    BG_PUT(page, "<title>");
    bg_page_text(page, page->survey->name);
    BG_PUT(page, "</title></head>\n<body><h1>");
    bg_page_text(page, page->survey->name);
    BG_PUT(page, "</h1>\n<p>Format %d · last changed ", metadata->format_version);
    bg_page_time(page, metadata->last_updated_ms);
    BG_PUT(page, " UTC");
    if (!bg_spec_is_unpartitioned(metadata->spec)) {
        bg_buf_append_text(&layout, " · partitioned by ");
        bg_spec_format(&layout, metadata->spec, metadata->schema);
    }
    if (metadata->sort_order->field_count > 0) {
        bg_buf_append_text(&layout, " · sorted by ");
        bg_sort_order_format(&layout, metadata->sort_order, metadata->schema);
    }
    bg_page_text(page, bg_buf_text(&layout));
    bg_buf_dispose_into(&layout, &page->out);
    BG_PUT(page, "</p>\n<main>\n");
}

static void put_tiles(struct bg_page *page)
{
    const struct bg_survey *survey = page->survey;
    const char *about = survey->is_estimate ? "≈ " : "";

    BG_PUT(page, "<div class=\"tiles\"><div><b>%s%s</b>rows</div>", about,
           bg_count_text(survey->rows - BG_MIN(survey->deleted_rows, survey->rows)).text);
    BG_PUT(page, "<div><b>%s</b>of data</div>", bg_short_bytes_text(survey->data_bytes).text);
    BG_PUT(page, "<div><b>%s</b>data files</div>", bg_count_text(page->files->task_count).text);
    BG_PUT(page, "<div><b>%s</b>delete files</div><div><b>%s",
           bg_count_text(page->files->delete_file_count).text, about);
    bg_page_share(page, survey->deleted_rows, survey->rows);
    BG_PUT(page, "</b>of stored rows deleted</div><div><b>%s</b>manifests</div></div>\n",
           bg_count_text(survey->manifests.count).text);
}

static void put_metadata_row(struct bg_page *page, const char *kind, uint64_t count, uint64_t bytes)
{
    BG_PUT(page, "<tr><td>%s</td><td class=\"n\">%s</td><td class=\"n\">%s</td></tr>\n", kind,
           bg_count_text(count).text, bg_short_bytes_text(bytes).text);
}

static void put_metadata(struct bg_page *page)
{
    const bergy_metadata_size *size = &page->survey->metadata;
    uint64_t bytes = size->metadata_file_bytes + size->manifest_list_bytes + size->manifest_bytes;

    if (size->metadata_files == 0) {
        return;
    }
    BG_PUT(page,
           "<section class=\"wide\"><h2>Metadata</h2><p>%s in the table's metadata folder, for all "
           "of its history.</p><table>\n",
           bg_short_bytes_text(bytes).text);
    put_metadata_row(page, "Metadata files", size->metadata_files, size->metadata_file_bytes);
    put_metadata_row(page, "Manifest lists", size->manifest_lists, size->manifest_list_bytes);
    put_metadata_row(page, "Manifests", size->manifests, size->manifest_bytes);
    BG_PUT(page, "</table></section>\n");
}

static void put_advice(struct bg_page *page)
{
    const struct bg_advice *advice = BG_BUF_ITEMS(&page->survey->advice, struct bg_advice);
    size_t count = BG_BUF_COUNT(&page->survey->advice, struct bg_advice);
    const char *cause = page->survey->excuse != NULL ? page->survey->excuse : page->survey->mistake;

    BG_PUT(page, "<section class=\"wide advice\"><h2>Worth running</h2><p>");
    if (cause != NULL) {
        BG_PUT(page, "%s: ",
               page->survey->excuse != NULL ? "Maintenance passes this table over"
                                            : "Cannot tell what maintenance is due");
        bg_page_clipped(page, cause, SIZE_MAX);
    } else {
        BG_PUT(page, "%s",
               count == 0 ? "No maintenance is due"
                          : "<code>bergy maintain</code> does all of this");
    }
    BG_PUT(page, ".</p><table>\n");
    for (size_t i = 0; i < count; i++) {
        BG_PUT(page, "<tr><td><code>");
        bg_page_clipped(page, advice[i].command, SIZE_MAX);
        BG_PUT(page, "</code></td><td>");
        bg_page_text(page, advice[i].reason);
        BG_PUT(page, "</td></tr>\n");
    }
    BG_PUT(page, "</table></section>\n");
}

/* People keep credentials among a table's properties, and a report is made to be passed around. */
static bool may_be_secret(const char *key)
{
    static const char *const words[] = { "secret", "password",         "token", "credential", "key",
                                         "auth",   "connection-string" };
    bool found = false;
    for (size_t i = 0; i < BG_COUNT(words); i++) {
        found |= strcasestr(key, words[i]) != NULL;
    }
    return found;
}

static void put_property(struct bg_page *page, const char *key, const char *value)
{
    BG_PUT(page, "<tr><td>");
    bg_page_text(page, key);
    BG_PUT(page, "</td><td><code>");
    bg_page_text(page, value);
    BG_PUT(page, "</code></td></tr>\n");
}

static void put_properties(struct bg_page *page)
{
    bergy_properties properties = page->metadata->properties;

    BG_PUT(page, "<section class=\"wide\"><h2>Properties</h2><table>\n");
    put_property(page, "location", page->metadata->location);
    for (size_t i = 0; i < BG_MIN(properties.count, MAX_PROPERTIES); i++) {
        const bergy_property *property = &properties.items[i];
        bool is_hidden =
            may_be_secret(property->key) && strstr(property->key, "write.") != property->key;
        put_property(page, property->key, is_hidden ? "(hidden)" : property->value);
    }
    BG_PUT(page, "</table>");
    if (properties.count > MAX_PROPERTIES) {
        BG_PUT(page, "<p>And %s more.</p>", bg_count_text(properties.count - MAX_PROPERTIES).text);
    }
    BG_PUT(page, "</section>\n");
}

bergy_status bergy_table_report_html(const bergy_table *table, const bergy_runtime *runtime,
                                     char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    struct bg_survey survey = { 0 };
    struct bg_page page = { .survey = &survey, .metadata = table->state.metadata };
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_survey_table(&survey, table, runtime, err));
    page.files = survey.compaction->files;
    put_title(&page);
    put_tiles(&page);
    put_advice(&page);
    bg_page_growth(&page);
    bg_page_sizes(&page);
    put_metadata(&page);
    bg_page_partitions(&page);
    BG_TRY(bg_page_maps(&page, err));
    bg_page_graph(&page);
    put_properties(&page);
    BG_PUT(&page, "</main></body></html>\n");
    BG_TRY(bg_buf_finish_text(&page.out, out, err));
done:
    bg_buf_dispose(&page.out);
    bg_arena_dispose(&page.arena);
    bg_survey_dispose(&survey);
    return rc;
}

/* The report as a whole, and its parts that are only text. */
#include "base/arguments.h"
#include "bergy/health.h"
#include "maintain/report/page.h"

#define MAX_PROPERTIES 200

void bg_page_table_title(struct bg_page *page, const char *name)
{
    const struct bg_metadata *metadata = page->metadata;
    struct bg_buf layout = { 0 };

    BG_PUT(page, "<h1>");
    bg_page_text(page, name);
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
    BG_PUT(page, "</p>\n");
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

bergy_status bg_page_report(struct bg_page *page, const struct bg_survey *survey, bergy_error *err)
{
    bergy_status rc;

    page->survey = survey;
    page->files = survey->compaction->files;
    BG_PUT(page, "<main>\n");
    put_tiles(page);
    put_advice(page);
    bg_page_growth(page);
    bg_page_sizes(page);
    put_metadata(page);
    bg_page_partitions(page);
    BG_TRY(bg_page_maps(page, err));
    bg_page_graph(page);
    put_properties(page);
    BG_PUT(page, "</main>");
done:
    return rc;
}

bergy_status bergy_table_report_html(const bergy_table *table, const bergy_runtime *runtime,
                                     char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    struct bg_survey survey = { 0 };
    struct bg_page page = { .metadata = table->state.metadata };
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_survey_table(&survey, table, runtime, err));
    bg_page_begin(&page, survey.name, "");
    bg_page_table_title(&page, survey.name);
    BG_TRY(bg_page_report(&page, &survey, err));
    bg_page_end(&page);
    BG_TRY(bg_buf_finish_text(&page.out, out, err));
done:
    bg_buf_dispose(&page.out);
    bg_arena_dispose(&page.arena);
    bg_survey_dispose(&survey);
    return rc;
}

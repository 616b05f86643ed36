/* The two pages of a table: what it holds, and its health report. */
#include <inttypes.h>
#include <stdlib.h>

#include "serve/pages/frame.h"
#include "serve/pages/pages.h"
#include "serve/pages/rows.h"
#include "serve/tables.h"
#include "serve/upkeep.h"

#define MAX_SNAPSHOTS 25
#define MAX_REFS 100

/* A page must not take the processors from commits. */
static const bergy_runtime MODEST = { sizeof MODEST, .threads = 1,
                                      .memory_budget_bytes = 64 * BG_MIB };

static bergy_status begin(struct bg_page *page, struct bg_request *request, bool is_report,
                          bergy_table **table, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_frame_read_names(request, true, err));
    BG_TRY(bg_request_table(request, request->name, BERGY_RIGHT_READ, table, err));
    struct bg_name_label name = bg_identifier_label(request->name);
    page->metadata = (*table)->state.metadata;
    bg_frame_begin(page, request->space, name.text, "");
    bg_page_table_title(page, name.text);
    if ((*table)->alias != NULL) {
        BG_PUT(page, "<p>%s</p>",
               (*table)->alias->is_federated
                   ? "A federated table, which another catalog keeps."
                   : "An external table: one version of a table that is kept elsewhere.");
    }
    BG_PUT(page, "<nav class=\"tabs\">%s", is_report ? "" : "<b>Table</b>");
    bg_frame_link(page, is_report ? "table" : "report", request->name);
    BG_PUT(page, "%s</nav>\n", is_report ? "Table</a><b>Health report</b>" : "Health report</a>");
done:
    return rc;
}

static void put_refs(struct bg_page *page)
{
    const struct bg_metadata *metadata = page->metadata;

    BG_PUT(page, "<section id=\"refs\"><h2>Branches and tags</h2>%s<div class=\"scroll\"><table>\n",
           metadata->ref_count == 0 ? "<p>None yet.</p>" : "");
    for (size_t i = 0; i < BG_MIN(metadata->ref_count, MAX_REFS); i++) {
        const struct bg_snapshot_ref *ref = &metadata->refs[i];
        BG_PUT(page, "<tr><td>");
        bg_page_text(page, ref->name);
        BG_PUT(page,
               "</td><td class=\"dim\">%s</td><td class=\"n\"><code>%" PRId64 "</code></td></tr>\n",
               ref->is_tag ? "tag" : "branch", ref->snapshot_id);
    }
    bg_frame_end_table(page, metadata->ref_count, MAX_REFS);
}

static void put_count(struct bg_page *page, const struct bg_snapshot *snapshot, const char *key)
{
    int64_t count = bg_summary_count(snapshot, key, -1);
    BG_PUT(page, "<td class=\"n\">%s</td>", count >= 0 ? bg_count_text((uint64_t)count).text : "");
}

static void put_snapshot(struct bg_page *page, const struct bg_snapshot *snapshot)
{
    BG_PUT(page, "<tr><td>");
    bg_page_time(page, snapshot->timestamp_ms);
    BG_PUT(page, "</td><td>");
    bg_page_text(page, snapshot->operation != NULL ? snapshot->operation : "");
    BG_PUT(page, "</td>");
    put_count(page, snapshot, "added-records");
    put_count(page, snapshot, "deleted-records");
    put_count(page, snapshot, "total-data-files");
    BG_PUT(page, "<td class=\"n\"><code>%" PRId64 "</code></td></tr>\n", snapshot->id);
}

static void put_history(struct bg_page *page)
{
    size_t count = 0;

    BG_PUT(page,
           "<section class=\"wide\" id=\"history\"><h2>History of main</h2><div class=\"scroll\">"
           "<table class=\"rows\">\n<tr><th>When (UTC)</th><th>Operation</th>"
           "<th class=\"n\">Records added</th><th class=\"n\">Removed</th>"
           "<th class=\"n\">Data files</th><th class=\"n\">Snapshot</th></tr>\n");
    for (const struct bg_snapshot *at = page->metadata->snapshot; at != NULL;
         at = bg_metadata_parent(page->metadata, at)) {
        if (count++ < MAX_SNAPSHOTS) {
            put_snapshot(page, at);
        }
    }
    bg_frame_end_table(page, count, MAX_SNAPSHOTS);
}

/* It ends each line of `history` with a NUL as it goes, from the last. */
static void put_upkeep_lines(struct bg_page *page, char *history, size_t len)
{
    while (len > 0) {
        history[--len] = '\0';
        while (len > 0 && history[len - 1] != '\n') {
            len--;
        }
        char *summary = NULL;
        int64_t time_ms = strtoll(history + len, &summary, 10);
        BG_PUT(page, "<tr><td class=\"when\">");
        bg_page_time(page, time_ms);
        BG_PUT(page, "</td><td>");
        bg_page_text(page, summary);
        BG_PUT(page, "</td></tr>\n");
    }
}

static void put_upkeep(struct bg_page *page, const bergy_table *table, bool is_on)
{
    struct bg_buf history = { 0 };
    bool is_known = bg_upkeep_history(table, &history, NULL) == BERGY_OK;

    BG_PUT(page, "<section class=\"wide\" id=\"maintenance\"><h2>What maintenance did</h2>");
    if (!is_known || history.len == 0) {
        BG_PUT(page, "<p>%s</p>",
               !is_known ? "That cannot be read."
               : is_on   ? "Nothing has been due yet."
                         : "Nothing: this server does not maintain tables.");
    }
    BG_PUT(page, "<table>\n");
    put_upkeep_lines(page, (char *)history.data, is_known ? history.len : 0);
    BG_PUT(page, "</table></section>\n");
    bg_buf_dispose(&history);
}

bergy_status bg_serve_table_page(struct bg_request *request, bergy_error *err)
{
    struct bg_page page = { 0 };
    bergy_table *table = NULL;
    bergy_status rc;

    BG_TRY(begin(&page, request, false, &table, err));
    BG_PUT(&page, "<main>\n");
    bg_page_first_rows(&page, table, &MODEST);
    bg_frame_schema(&page, bergy_table_schema(table));
    put_refs(&page);
    put_upkeep(&page, table, request->serve->options.maintain != 0);
    put_history(&page);
    BG_PUT(&page, "</main>");
done:
    bergy_table_release(table);
    return bg_frame_end(&page, request, rc, err);
}

bergy_status bg_serve_report_page(struct bg_request *request, bergy_error *err)
{
    struct bg_survey survey = { 0 };
    struct bg_page page = { 0 };
    bergy_table *table = NULL;
    bergy_status rc;

    BG_TRY(begin(&page, request, true, &table, err));
    BG_TRY(bg_survey_table(&survey, table, &MODEST, err));
    BG_TRY(bg_page_report(&page, &survey, err));
done:
    bg_survey_dispose(&survey);
    bergy_table_release(table);
    return bg_frame_end(&page, request, rc, err);
}

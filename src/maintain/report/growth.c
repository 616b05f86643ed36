/* The size of the main branch over time, by its snapshots' summaries. */
#include "maintain/report/page.h"

#define LEFT 76
#define WIDTH 440
#define TOP 22
#define HEIGHT 66
#define CHART_HEIGHT 100

struct series {
    const char *key, *title;
    struct bg_number_text (*figure)(uint64_t number);
};

struct span {
    int64_t first_ms, last_ms;
};

static bool read_total(const struct bg_snapshot *snapshot, const char *key, int64_t *out)
{
    *out = bg_summary_count(snapshot, key, -1);
    return *out >= 0;
}

/* Steps from the newest snapshot leftward, with at most one for each pixel. */
static void put_steps(struct bg_page *page, const char *key, struct span span, int64_t most)
{
    const struct bg_metadata *metadata = page->metadata;
    double duration = (double)span.last_ms - (double)span.first_ms;
    int last_x = INT32_MAX;

    for (const struct bg_snapshot *at = metadata->snapshot; at != NULL;
         at = bg_metadata_parent(metadata, at)) {
        int x = bg_scaled((double)at->timestamp_ms - (double)span.first_ms, duration, WIDTH - 12);
        int64_t total = 0;
        if (x < last_x && read_total(at, key, &total)) {
            int y = TOP + HEIGHT - bg_scaled((double)total, (double)most, HEIGHT);
            if (last_x == INT32_MAX) {
                BG_PUT(page, "M%d %d", LEFT + WIDTH, y);
            }
            BG_PUT(page, "V%dH%d", y, LEFT + x);
            last_x = x;
        }
    }
}

static void put_series(struct bg_page *page, const struct series *series, size_t index,
                       struct span span)
{
    int64_t most = -1;

    for (const struct bg_snapshot *at = page->metadata->snapshot; at != NULL;
         at = bg_metadata_parent(page->metadata, at)) {
        int64_t total = 0;
        most = read_total(at, series->key, &total) ? BG_MAX(most, total) : most;
    }
    if (most < 0) {
        BG_PUT(page, "<text x=\"%d\" y=\"%zu\">%s: the snapshots do not record it.</text>", LEFT,
               index * CHART_HEIGHT + TOP + HEIGHT / 2, series->title);
        return;
    }
    BG_PUT(page,
           "<g class=\"c%zu\" transform=\"translate(0 %zu)\"><text class=\"ink\" x=\"%d\" "
           "y=\"14\">%s</text><path class=\"rule\" d=\"M%d %dh%dm0 %dh-%d\"/>",
           index * 2, index * CHART_HEIGHT, LEFT, series->title, LEFT, TOP, WIDTH, HEIGHT, WIDTH);
    BG_PUT(page,
           "<text class=\"end\" x=\"%d\" y=\"%d\">%s</text><text class=\"end\" x=\"%d\" "
           "y=\"%d\">0</text>",
           LEFT - 6, TOP + 4, series->figure((uint64_t)most).text, LEFT - 6, TOP + HEIGHT + 4);
    BG_PUT(page, "<path class=\"area\" d=\"");
    put_steps(page, series->key, span, most);
    BG_PUT(page, "V%dH%d\"/><path class=\"line\" d=\"", TOP + HEIGHT, LEFT + WIDTH);
    put_steps(page, series->key, span, most);
    BG_PUT(page, "\"/></g>\n");
}

void bg_page_growth(struct bg_page *page)
{
    static const struct series series[] = {
        { "total-files-size", "Size", bg_short_bytes_text },
        { "total-data-files", "Data files", bg_count_text },
    };
    const struct bg_metadata *metadata = page->metadata;
    struct span span = { INT64_MAX, INT64_MIN };

    if (metadata->snapshot == NULL) {
        return;
    }
    for (const struct bg_snapshot *at = metadata->snapshot; at != NULL;
         at = bg_metadata_parent(metadata, at)) {
        span.first_ms = BG_MIN(span.first_ms, at->timestamp_ms);
        span.last_ms = BG_MAX(span.last_ms, at->timestamp_ms);
    }
    BG_PUT(page, "<section><h2>Growth</h2><p>The main branch, over the snapshots that are kept.</p>"
                 "<svg class=\"chart\" role=\"img\" aria-label=\"Size and files over time\" "
                 "viewBox=\"0 0 520 212\">\n");
    for (size_t i = 0; i < BG_COUNT(series); i++) {
        put_series(page, &series[i], i, span);
    }
    BG_PUT(page, "<text x=\"%d\" y=\"206\">", LEFT);
    bg_page_time(page, span.first_ms);
    BG_PUT(page, "</text><text class=\"end\" x=\"%d\" y=\"206\">", LEFT + WIDTH);
    bg_page_time(page, span.last_ms);
    BG_PUT(page, "</text></svg></section>\n");
}

/* Prometheus's text format, version 0.0.4. No label holds anything that a user has named. */
#include "serve/metrics.h"

#include <inttypes.h>

static const int64_t BUCKET_US[BG_METRICS_BUCKETS] = { 250,    1000,   5000,    25000,
                                                       100000, 500000, 2500000, 10000000 };

void bg_metrics_count_request(struct bg_serve_metrics *metrics, size_t route, int status,
                              int64_t duration_us)
{
    struct bg_route_metrics *counts = &metrics->routes[route];
    size_t bucket = 0;

    while (bucket < BG_METRICS_BUCKETS && duration_us > BUCKET_US[bucket]) {
        bucket++;
    }
    counts->by_class[status / 100 - 2]++;
    counts->by_duration[bucket]++;
    counts->total_us += (uint64_t)duration_us;
}

static void declare(struct bg_buf *out, const char *name, const char *type, const char *help)
{
    bg_buf_printf(out, "# HELP bergy_%s %s\n# TYPE bergy_%s %s\n", name, help, name, type);
}

static void put_seconds(struct bg_buf *out, uint64_t us)
{
    bg_buf_printf(out, "%" PRIu64 ".%06" PRIu64, us / 1000000, us % 1000000);
}

static void put_counts(struct bg_buf *out, const struct bg_route_metrics *counts,
                       const char *operation)
{
    for (size_t i = 0; i < BG_COUNT(counts->by_class); i++) {
        uint64_t count = counts->by_class[i];
        if (count > 0) {
            bg_buf_printf(out,
                          "bergy_requests_total{operation=\"%s\",code=\"%zuxx\"} %" PRIu64 "\n",
                          operation, i + 2, count);
        }
    }
}

static void put_durations(struct bg_buf *out, const struct bg_route_metrics *counts,
                          const char *operation)
{
    size_t start = out->len;
    uint64_t total = 0;

    for (size_t i = 0; i <= BG_METRICS_BUCKETS; i++) {
        total += counts->by_duration[i];
        bg_buf_printf(out, "bergy_request_seconds_bucket{operation=\"%s\",le=\"", operation);
        if (i < BG_METRICS_BUCKETS) {
            put_seconds(out, (uint64_t)BUCKET_US[i]);
        } else {
            bg_buf_append_text(out, "+Inf");
        }
        bg_buf_printf(out, "\"} %" PRIu64 "\n", total);
    }
    bg_buf_printf(out, "bergy_request_seconds_sum{operation=\"%s\"} ", operation);
    put_seconds(out, counts->total_us);
    bg_buf_printf(out, "\nbergy_request_seconds_count{operation=\"%s\"} %" PRIu64 "\n", operation,
                  total);
    out->len = total > 0 ? out->len : start;
}

static void put_rounds(struct bg_buf *out, const struct bg_serve_metrics *metrics)
{
    static const char *const outcomes[] = { "not-due", "passed-over", "done", "put-off", "failed" };

    declare(out, "maintenance_rounds_total", "counter", "Tables that maintenance looked at.");
    for (size_t i = 0; i < BG_COUNT(outcomes); i++) {
        bg_buf_printf(out, "bergy_maintenance_rounds_total{outcome=\"%s\"} %" PRIu64 "\n",
                      outcomes[i], (uint64_t)metrics->rounds[i]);
    }
}

static void put_totals(struct bg_buf *out, const struct bg_serve_metrics *metrics)
{
    const struct {
        const char *name, *help;
        uint64_t value;
    } totals[] = {
        { "connections", "Connections that are open.", metrics->connections },
        { "connections_cut_total", "Connections that were closed for being slow or too many.",
          metrics->connections_cut },
        { "table_cache_hits_total", "Loads that read no metadata file.", metrics->cache_hits },
        { "table_cache_misses_total", "Loads that read one.", metrics->cache_misses },
        { "scan_reports_total", "Scans that clients reported.", metrics->scan_reports },
        { "scan_report_files_total", "Data files in those scans.", metrics->reported_scan_files },
        { "commit_reports_total", "Commits that clients reported.", metrics->commit_reports },
        { "maintenance_files_rewritten_total", "Files that maintenance replaced.",
          metrics->files_compacted },
        { "maintenance_files_deleted_total", "Files that it deleted.", metrics->files_deleted },
        { "maintenance_snapshots_expired_total", "Snapshots that it expired.",
          metrics->snapshots_expired },
    };

    for (size_t i = 0; i < BG_COUNT(totals); i++) {
        bool is_counter = bg_str_ends_with(bg_str_c(totals[i].name), bg_str_c("_total"));
        declare(out, totals[i].name, is_counter ? "counter" : "gauge", totals[i].help);
        bg_buf_printf(out, "bergy_%s %" PRIu64 "\n", totals[i].name, totals[i].value);
    }
}

void bg_metrics_to_text(struct bg_buf *out, const struct bg_serve_metrics *metrics,
                        const struct bg_route *routes, size_t route_count)
{
    declare(out, "requests_total", "counter", "Requests that were answered.");
    for (size_t i = 0; i <= route_count; i++) {
        put_counts(out, &metrics->routes[i], i < route_count ? routes[i].operation : "unknown");
    }
    declare(out, "request_seconds", "histogram", "From a request's head to its answer.");
    for (size_t i = 0; i <= route_count; i++) {
        put_durations(out, &metrics->routes[i], i < route_count ? routes[i].operation : "unknown");
    }
    put_rounds(out, metrics);
    put_totals(out, metrics);
}

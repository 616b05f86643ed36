/* What the server counts, and its text for Prometheus. Threads share it. Start zeroed. */
#ifndef BG_SERVE_METRICS_H
#define BG_SERVE_METRICS_H

#include <stdatomic.h>

#include "base/buf.h"
#include "bergy/maintain.h"
#include "serve/route.h"

#define BG_METRICS_MAX_ROUTES 48
#define BG_METRICS_BUCKETS 8

struct bg_route_metrics {
    atomic_uint_least64_t by_class[4]; /* 2xx to 5xx. */
    atomic_uint_least64_t by_duration[BG_METRICS_BUCKETS + 1];
    atomic_uint_least64_t total_us;
};

struct bg_serve_metrics {
    struct bg_route_metrics routes[BG_METRICS_MAX_ROUTES]; /* The last counts unknown paths. */
    atomic_uint_least64_t connections, connections_cut;
    atomic_uint_least64_t cache_hits, cache_misses;
    atomic_uint_least64_t scan_reports, commit_reports, reported_scan_files;
    atomic_uint_least64_t rounds[BERGY_OUTCOME_FAILED + 1];
    atomic_uint_least64_t files_compacted, files_deleted, snapshots_expired;
};

/* `route` is its number among the server's routes, or their count if the path has none. */
void bg_metrics_count_request(struct bg_serve_metrics *metrics, size_t route, int status,
                              int64_t duration_us);

void bg_metrics_to_text(struct bg_buf *out, const struct bg_serve_metrics *metrics,
                        const struct bg_route *routes, size_t route_count);

#endif

/* What one client may cost the server. docs/serve.md states each. */
#ifndef BG_SERVE_LIMITS_H
#define BG_SERVE_LIMITS_H

#include "base/compiler.h"

#define BG_SERVE_MAX_CONNECTIONS 512
#define BG_SERVE_MAX_HEAD_BYTES 32768 /* The request's line and its headers. */
#define BG_SERVE_MAX_BODY_BYTES (16 * BG_MIB)
#define BG_SERVE_MAX_OPEN_BODY_BYTES 8192            /* From a caller who is not known yet. */
#define BG_SERVE_MAX_ALL_BODIES_BYTES (128 * BG_MIB) /* Of all requests at one time, parsed. */
#define BG_SERVE_MAX_TABLES_IN_COMMIT 100
#define BG_SERVE_MAX_PAGE_NAMES 10000

/* The time for a request's head, and for a body or an answer besides what its size needs. */
#define BG_SERVE_GRACE_MS 10000
#define BG_SERVE_MIN_BYTES_PER_MS 100
/* Longer than the minute after which load balancers close an idle connection themselves. */
#define BG_SERVE_IDLE_MS 75000

/* How many plans and pages are made at once. Others wait for BG_SERVE_GRACE_MS. */
#define BG_SERVE_MAX_HEAVY_REQUESTS 4

/* The time for rebasing a commit past maintenance. DuckDB waits 30 s for an answer. */
#define BG_SERVE_REBASE_MS 10000

#define BG_SERVE_TABLE_CACHE_BYTES (64 * BG_MIB)
#define BG_SERVE_PLAN_CACHE_BYTES (128 * BG_MIB)
#define BG_SERVE_ACCESS_CACHE_BYTES (8 * BG_MIB)

#endif

/* One thing that can be asked of the server, and who may ask it. */
#ifndef BG_SERVE_ROUTE_H
#define BG_SERVE_ROUTE_H

#include "base/error.h"
#include "bergy/serve.h"

struct bg_request;

typedef bergy_status (*bg_handler)(struct bg_request *request, bergy_error *err);

/* From BG_NEEDS_READ on, they are rights in the namespace that the path names. */
enum bg_need {
    BG_NEEDS_NOTHING = -1,
    BG_NEEDS_CALLER = 0, /* Any client. The handler checks its rights. */
    BG_NEEDS_READ = BERGY_RIGHT_READ,
    BG_NEEDS_WRITE = BERGY_RIGHT_WRITE,
    BG_NEEDS_ADMIN = BERGY_RIGHT_ADMIN
};

enum bg_route_flag {
    BG_ROUTE_CHANGES = 1, /* It is logged, takes an idempotency key, and is refused if read-only. */
    BG_ROUTE_JSON = 2,    /* Its body is a JSON object. */
    BG_ROUTE_VIEW = 4,    /* What it names is a view. */
    BG_ROUTE_HEAVY = 8,   /* See bg_serve_begin_heavy. */
    BG_ROUTE_PAGE = 16    /* It is for a browser. */
};

struct bg_route {
    const char *method;
    const char *path;      /* As the OpenAPI description spells it, less `/{prefix}`. */
    const char *operation; /* Its operationId. */
    enum bg_need need;
    unsigned flags;
    bg_handler handle;
    /*
     * Answers the repeat of a request that has succeeded, and changes nothing. If it is NULL, the
     * first answer is stored and given again.
     */
    bg_handler replay;
};

#endif

/* What a catalog grants for one table's files: credentials, their renewal, and remote signing. */
#ifndef BG_GRANT_H
#define BG_GRANT_H

#include "bergy/io.h"
#include "io/http/http.h"

/* Storage properties for the locations that start with `prefix`. The longest prefix wins. */
struct bg_vended {
    const char *prefix;
    bergy_properties config;
};

struct bg_vended_list {
    const struct bg_vended *items;
    size_t count;
};

/* The functions are optional, and are called from many threads at once. */
struct bg_grant {
    bergy_properties config; /* On top of the catalog's properties, and under `vended`. */
    struct bg_vended_list vended;

    /*
     * Fetches `vended` anew, into `arena`: shortly before the expiry that the properties state, and
     * when a store refuses them. An entry with the prefix "" serves every location.
     */
    bergy_status (*refresh)(void *context, struct bg_arena *arena, struct bg_vended_list *out,
                            bergy_error *err);
    /* Signs each request to S3 in place of any credentials, by setting its `url` and headers. */
    bergy_status (*sign)(void *context, const char *region, struct bg_http_message *message,
                         bergy_error *err);
    /* Called once, when the handle goes. */
    void (*destroy)(void *context);
    void *context;
};

/*
 * A handle with the back ends, relocations and connections of `base`, which it retains, and with
 * `grant`, whose settings must last as long as its context. It owns `grant->context` even if the
 * call fails.
 */
BG_NODISCARD bergy_status bg_io_with_grant(bergy_io *base, const struct bg_grant *grant,
                                           bergy_io **out, bergy_error *err);

/* The handle's grant, which is zeroed if it has none. */
const struct bg_grant *bg_io_grant(const bergy_io *io);

#endif

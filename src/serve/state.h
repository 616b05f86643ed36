/* What all of a server's requests share. It knows no socket, so tests can ask it directly. */
#ifndef BG_SERVE_STATE_H
#define BG_SERVE_STATE_H

#include "bergy/serve.h"
#include "serve/auth/roster.h"
#include "serve/cache.h"
#include "serve/guard/roots.h"
#include "serve/limits.h"
#include "serve/metrics.h"

#define BG_SERVE_TABLE_LOCKS 256

struct bg_serve {
    struct bg_arena arena;
    bergy_server_options options; /* Of its texts and lists, only the role is still there. */
    bergy_catalog *catalog;       /* Confined to the roots. */
    struct bg_roots *roots;
    /* For the server's own files, inside the warehouse. NULL if there is none. */
    const char *own_folder;
    bool is_private; /* Only programs on this machine can reach it, and through no proxy. */
    atomic_bool is_stopping;

    struct bg_roster roster;
    struct bg_cache tables, plans, access;
    struct bg_http *http; /* For STS. */
    const struct bg_route *routes;
    size_t route_count;
    struct bg_serve_metrics metrics;
    atomic_bool has_request_keys; /* Since the old ones were last deleted. */

    /* Commits to one table wait for each other, since all but one would be thrown away. */
    pthread_mutex_t table_locks[BG_SERVE_TABLE_LOCKS];
    pthread_mutex_t log_lock;
    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t heavy_ended;
    size_t heavy_count;
    struct bg_keyset changed; /* The names of the tables that await maintenance. */
};

/* `options` has been through bg_options_copy. The caller sets the routes. */
BG_NODISCARD bergy_status bg_serve_new(bergy_catalog *catalog, const bergy_server_options *options,
                                       bool is_private, struct bg_serve **out, bergy_error *err);
void bg_serve_free(struct bg_serve *serve);

/* Fills in the event's size and time, and gives it to the log. */
void bg_serve_log(struct bg_serve *serve, bergy_server_event event);

/* Logs what the server did of its own accord. */
void bg_serve_log_own(struct bg_serve *serve, const char *operation, bergy_identifier name,
                      bool has_failed, const char *message);

/* Around work that takes much memory. False if no other such work ended in time. */
bool bg_serve_begin_heavy(struct bg_serve *serve);
void bg_serve_end_heavy(struct bg_serve *serve);

/* Has maintenance look at the table in its next round. */
void bg_serve_note_change(struct bg_serve *serve, bergy_identifier name);

#endif

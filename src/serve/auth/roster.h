/* The clients as a server knows them now, and what one caller may do. */
#ifndef BG_SERVE_ROSTER_H
#define BG_SERVE_ROSTER_H

#include <pthread.h>

#include "serve/auth/clients.h"

struct bg_roster {
    /* Once set it stays, so that revoking the last client does not open the server to all. */
    atomic_bool authenticates;
    pthread_mutex_t lock;
    struct bg_clients *clients;
    int64_t read_us;
};

/* The roster must be zeroed. */
void bg_roster_init(struct bg_roster *roster);
void bg_roster_dispose(struct bg_roster *roster);

/* Gives a new reference to clients that are no older than BG_CLIENTS_FRESH_MS. */
BG_NODISCARD bergy_status bg_roster_get(struct bg_roster *roster, bergy_catalog *catalog,
                                        struct bg_clients **out, bergy_error *err);

/* A zeroed caller may do nothing. */
struct bg_caller {
    bool is_trusted; /* The server does not authenticate, so it may do everything. */
    const struct bg_client *client;
    struct bg_clients *clients; /* Owned. */
    bool ignores_case;          /* As the catalog does in names. */
};

void bg_caller_dispose(struct bg_caller *caller);

/* Empty unless it is a client. */
const char *bg_caller_name(const struct bg_caller *caller);

/* The root stands for the whole catalog. */
bool bg_caller_may(const struct bg_caller *caller, bergy_right right, bergy_identifier space);

/* Whether it may know of the namespace: it may read there, or somewhere below. */
bool bg_caller_sees(const struct bg_caller *caller, bergy_identifier space);

#endif

/*
 * The open connections, and how long each may take. libmicrohttpd times out only one that is
 * silent, so a client that sends a byte now and then could keep a thread for ever.
 */
#ifndef BG_SERVE_PEERS_H
#define BG_SERVE_PEERS_H

#include <pthread.h>

#include "serve/http/listener.h"
#include "serve/metrics.h"

/* Set the first two, and zero the rest. */
struct bg_peer {
    int socket;
    char address[BG_ADDRESS_TEXT_SIZE];
    bool is_surplus; /* There was no room for it, so it gets a refusal. */
    bool is_cut;
    bool is_busy; /* Between a request's first line and the end of its answer. */
    atomic_int_least64_t deadline_us;
    struct bg_peer *previous, *next;
};

struct bg_peers {
    struct bg_serve_metrics *metrics;
    pthread_mutex_t lock;
    pthread_cond_t all_idle;
    struct bg_peer *first;
    size_t count; /* Of those that are not cut. */
    size_t busy_count;
};

/* The list must be zeroed. */
void bg_peers_init(struct bg_peers *peers, struct bg_serve_metrics *metrics);
void bg_peers_dispose(struct bg_peers *peers);

/* If the server is full, the connection that has been idle longest makes room. */
void bg_peers_add(struct bg_peers *peers, struct bg_peer *peer);

/* Call it before the socket is closed. */
void bg_peers_remove(struct bg_peers *peers, struct bg_peer *peer);

void bg_peers_set_busy(struct bg_peers *peers, struct bg_peer *peer, bool is_busy);

/* Gives the client the time to send or take that many bytes. */
void bg_peer_allow(struct bg_peer *peer, uint64_t bytes);

/* Stops its clock, for as long as it is the server that works. */
void bg_peer_pause(struct bg_peer *peer);

/* Ends the connections whose time is up. */
void bg_peers_cut_late(struct bg_peers *peers);

/* Returns once no request is under way. The deadlines must go on being enforced meanwhile. */
void bg_peers_await_idle(struct bg_peers *peers);

#endif

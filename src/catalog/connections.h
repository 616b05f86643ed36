/*
 * Connections to a server that are kept between calls. There is no lock, so a fork can come at any
 * moment. A zeroed pool is empty.
 */
#ifndef BG_CONNECTIONS_H
#define BG_CONNECTIONS_H

#include <stdatomic.h>
#include <sys/types.h>

#include "base/error.h"

#define BG_MAX_IDLE_CONNECTIONS 8

/* The first member of every kind of connection. */
struct bg_connection {
    void (*close)(struct bg_connection *connection);
    pid_t owner;
    int64_t idle_since_ms;
};

struct bg_connections {
    _Atomic(struct bg_connection *) idle[BG_MAX_IDLE_CONNECTIONS];
};

/* Returns NULL if there is none. The server may have closed the one that is returned. */
struct bg_connection *bg_connections_take(struct bg_connections *pool);

/* Keeps a connection that is in working order, or closes it if the pool is full. */
void bg_connections_put(struct bg_connections *pool, struct bg_connection *connection);

void bg_connections_dispose(struct bg_connections *pool);

/* Waits for poll's `events`. BERGY_IO if they have not come when bg_now_ms passes the deadline. */
BG_NODISCARD bergy_status bg_socket_wait(int socket, short events, int64_t deadline_ms,
                                         bergy_error *err);

#endif

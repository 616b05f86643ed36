/* A TCP connection to a metastore, on which every wait has a time-out. */
#ifndef BG_HIVE_SOCKET_H
#define BG_HIVE_SOCKET_H

#include "base/str.h"
#include "catalog/connections.h"

struct bg_socket {
    struct bg_connection base;
    int descriptor;
    int64_t timeout_ms;
    size_t at, end;
    uint8_t buffer[16384];
};

BG_NODISCARD bergy_status bg_socket_connect(const char *host, const char *port, int64_t timeout_ms,
                                            struct bg_socket **out, bergy_error *err);

/* Whether an idle one is still open, as far as can be told without sending. */
bool bg_socket_is_quiet(const struct bg_socket *socket);

BG_NODISCARD bergy_status bg_socket_write(struct bg_socket *socket, struct bg_str bytes,
                                          bergy_error *err);

/* Reads exactly `len` bytes from `context`, a socket. */
BG_NODISCARD bergy_status bg_socket_read(void *context, void *out, size_t len, bergy_error *err);

#endif

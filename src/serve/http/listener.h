/* The socket that a server listens on. */
#ifndef BG_SERVE_LISTENER_H
#define BG_SERVE_LISTENER_H

#include <sys/socket.h>

#include "base/error.h"

#define BG_ADDRESS_TEXT_SIZE 64

struct bg_listener {
    struct sockaddr_storage address;
    socklen_t address_len;
    char host[256]; /* As it was given, with its brackets. */
    unsigned port;
    bool is_loopback;
    bool is_everywhere; /* Such as 0.0.0.0, which no client can use. */
};

/* Reads `HOST:PORT`, and finds its address. */
BG_NODISCARD bergy_status bg_listener_resolve(const char *text, struct bg_listener *out,
                                              bergy_error *err);

/* Gives the socket, and sets the port that it got. */
BG_NODISCARD bergy_status bg_listener_open(struct bg_listener *listener, int *out,
                                           bergy_error *err);

/* An address in digits, with no port. */
void bg_address_format(const struct sockaddr *address, char out[BG_ADDRESS_TEXT_SIZE]);

#endif

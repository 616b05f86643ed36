/* libmicrohttpd's callbacks, which carry one request after another over each connection. */
#ifndef BG_SERVE_EXCHANGE_H
#define BG_SERVE_EXCHANGE_H

#include "serve/http/microhttpd.h"
#include "serve/http/peers.h"
#include "serve/state.h"

/* The context of each callback. */
struct bg_exchanges {
    struct bg_serve *serve;
    struct bg_peers peers;
    atomic_size_t body_bytes; /* That all requests hold. */
};

/* In the order in which they are called: see MHD_OPTION_NOTIFY_CONNECTION and those near it. */
void bg_on_connection(void *context, struct MHD_Connection *connection, void **state,
                      enum MHD_ConnectionNotificationCode code);
void *bg_on_request_line(void *context, const char *target, struct MHD_Connection *connection);
enum MHD_Result bg_on_request(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *data_len, void **state);
void bg_on_request_end(void *context, struct MHD_Connection *connection, void **state,
                       enum MHD_RequestTerminationCode code);

#endif

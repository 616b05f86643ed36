/* One HTTP exchange through libcurl, on a pool of connections. For http.c alone. */
#ifndef BG_TRANSFER_H
#define BG_TRANSFER_H

#include "base/ref.h"
#include "io/http/http.h"

struct bg_transfer_settings {
    int64_t connect_timeout_ms;
    int64_t idle_timeout_ms; /* The longest that a connection may carry nothing. */
    const char *proxy;       /* NULL leaves it to the environment, and "" means none. */
    const char *ca_file;
    const char *cert_file, *key_file;
    bool verifies_tls;
};

enum bg_transfer_fault {
    BG_FAULT_FINAL,  /* Another try would end the same way. */
    BG_FAULT_UNSENT, /* No connection was made. */
    BG_FAULT_LOST    /* The request went out, and no whole answer came. */
};

/* Starts with a bg_ref. NULL when memory is short. */
struct bg_handles *bg_handles_new(void);

/* Fills `response`, adding to its `deliveries`. After a failure, `*fault` tells its kind. */
BG_NODISCARD bergy_status bg_transfer(struct bg_handles *connections,
                                      const struct bg_transfer_settings *settings,
                                      const struct bg_http_request *request,
                                      const struct bg_http_message *message,
                                      struct bg_http_response *response,
                                      enum bg_transfer_fault *fault, bergy_error *err);

#endif

/* libmicrohttpd, which is loaded on first use. */
#ifndef BG_SERVE_MICROHTTPD_H
#define BG_SERVE_MICROHTTPD_H

#include <microhttpd.h>

#include "base/library.h"

#define BG_MHD_FUNCTIONS(X)                                                                        \
    X(MHD_start_daemon)                                                                            \
    X(MHD_quiesce_daemon)                                                                          \
    X(MHD_stop_daemon)                                                                             \
    X(MHD_get_connection_info)                                                                     \
    X(MHD_get_connection_values)                                                                   \
    X(MHD_create_response_from_iovec)                                                              \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)

BG_LIBRARY_DECLARE(bg_mhd, BG_MHD_FUNCTIONS);

#endif

/*
 * Small files of an object store that are kept open, so that reading them again takes no request.
 * It is for one short job, such as a write, that goes through files which never change.
 */
#ifndef BG_IO_KEPT_H
#define BG_IO_KEPT_H

#include <pthread.h>

#include "base/keyset.h"
#include "io/io.h"

/* Start from BG_KEPT_INPUTS_INIT. Threads may share it. */
struct bg_kept_inputs {
    pthread_mutex_t lock;
    struct bg_keyset locations;
    struct bg_buf inputs; /* struct bg_input *, by the number of its location. */
    uint64_t bytes;
};

#define BG_KEPT_INPUTS_INIT ((struct bg_kept_inputs){ .lock = PTHREAD_MUTEX_INITIALIZER })

/* As bg_input_open. `kept` may be NULL. */
BG_NODISCARD bergy_status bg_kept_open(struct bg_kept_inputs *kept, bergy_io *io,
                                       const char *location, struct bg_input **out,
                                       bergy_error *err);

void bg_kept_dispose(struct bg_kept_inputs *kept);

#endif

/* Calling a storage back end, and wording its failures. For this folder alone. */
#ifndef BG_IO_CALL_H
#define BG_IO_CALL_H

#include "io/router.h"

/* One call on a back end, which is promised an error buffer of its own. */
struct bg_io_call {
    const struct bg_mount *mount;
    struct bg_buf actual;
    bergy_error error;
};

static inline bergy_status bg_io_call_start(struct bg_io_call *call, const bergy_io *io,
                                            const char *location, enum bg_io_use use)
{
    struct bg_fence *fence = bg_io_fence(io);

    call->actual = (struct bg_buf){ 0 };
    call->error.message[0] = '\0';
    bergy_status rc = bg_io_route(io, location, &call->mount, &call->actual, &call->error);
    if (rc != BERGY_OK || fence == NULL) {
        return rc;
    }
    const char *actual = bg_buf_text(&call->actual);
    rc = bg_buf_status(&call->actual, &call->error);
    return rc == BERGY_OK ? bg_fence_check(fence, actual, use, &call->error) : rc;
}

static inline bergy_status bg_io_call_require(bool has_method, struct bg_io_call *call)
{
    return has_method ? BERGY_OK
                      : bg_fail(&call->error, BERGY_UNSUPPORTED, "its storage cannot do that");
}

static inline bergy_status bg_io_call_explain(bergy_status status, const bergy_error *cause,
                                              const char *verb, const char *location,
                                              bergy_error *err)
{
    if (status != BERGY_OK) {
        bg_error_set(err, status, "%.1000s", cause->message);
        bg_error_prefix(err, "cannot %s %s", verb, location);
    }
    return status;
}

static inline bergy_status bg_io_call_end(struct bg_io_call *call, bergy_status status,
                                          const char *verb, const char *location, bergy_error *err)
{
    bg_buf_dispose(&call->actual);
    return bg_io_call_explain(status, &call->error, verb, location, err);
}

#endif

/* Whole reads and writes on file descriptors, and errno as a status. */
#ifndef BG_POSIX_H
#define BG_POSIX_H

#include "base/buf.h"

/* Sets the message to what errno `code` means, and returns the status that fits it. */
bergy_status bg_posix_fail(int code, bergy_error *err);

BG_NODISCARD bergy_status bg_posix_read(int descriptor, uint64_t offset, void *out, size_t len,
                                        bergy_error *err);
BG_NODISCARD bergy_status bg_posix_write(int descriptor, uint64_t offset, const void *data,
                                         size_t len, bergy_error *err);

/* Appends all that is left to read, of a pipe too. BERGY_LIMIT if that passes `max_bytes`. */
BG_NODISCARD bergy_status bg_posix_drain(int descriptor, size_t max_bytes, struct bg_buf *out,
                                         bergy_error *err);

#endif

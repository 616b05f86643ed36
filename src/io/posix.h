/* Whole reads and writes on file descriptors, and errno as a status. */
#ifndef BG_POSIX_H
#define BG_POSIX_H

#include "base/error.h"

/* Sets the message to what errno `code` means, and returns the status that fits it. */
bergy_status bg_posix_fail(int code, bergy_error *err);

BG_NODISCARD bergy_status bg_posix_read(int descriptor, uint64_t offset, void *out, size_t len,
                                        bergy_error *err);
BG_NODISCARD bergy_status bg_posix_write(int descriptor, uint64_t offset, const void *data,
                                         size_t len, bergy_error *err);

#endif

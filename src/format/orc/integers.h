/* One run of integers, in either version of their run-length encoding. */
#ifndef BG_ORC_INTEGERS_H
#define BG_ORC_INTEGERS_H

#include "base/cursor.h"

/* No run is stored in more: 512 values and 31 patches of 64 bits, and a header. */
#define ORC_MAX_RUN_BYTES 4400

/*
 * Each returns how many values it wrote, at most 512, or else fails the cursor. Eight bytes past
 * the cursor's end must be readable.
 */
size_t orc_decode_run_v1(struct bg_cursor *in, bool is_signed, int64_t *out);
size_t orc_decode_run_v2(struct bg_cursor *in, bool is_signed, int64_t *out);

#endif

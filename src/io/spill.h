/* A nameless local file, under $TMPDIR, for data that passes the memory budget. */
#ifndef BG_SPILL_H
#define BG_SPILL_H

#include "base/error.h"
#include "base/str.h"

/* Start zeroed; the first append creates the file. It vanishes even if the process is killed. */
struct bg_spill {
    bool is_open;
    int descriptor;
    uint64_t size;
};

/* One thread at a time. The bytes land at the old `size`. */
BG_NODISCARD bergy_status bg_spill_append(struct bg_spill *spill, struct bg_str bytes,
                                          bergy_error *err);

/* Any number of threads at once. */
BG_NODISCARD bergy_status bg_spill_read(const struct bg_spill *spill, uint64_t offset, void *out,
                                        size_t len, bergy_error *err);
void bg_spill_dispose(struct bg_spill *spill);

#endif

/* A request that is matched to one file, and the reading of its stripes. Threads may share it. */
#ifndef BG_ORC_READ_H
#define BG_ORC_READ_H

#include "format/orc/plan.h"

struct orc_read {
    const struct orc_file *file;
    struct bg_read_request request; /* With a filter, a batch size and a number of threads. */
    struct bg_arena arena;
    const struct orc_plan *projected;
    const struct orc_plan *tested, *keys; /* NULL where they are not needed. */
    struct bg_buf metadata;
    struct bg_str *stripe_statistics; /* A message for each stripe, if the filter may prune. */
};

/* Copies the request, and borrows what it points to. Errors name the file. */
BG_NODISCARD bergy_status orc_read_new(const struct orc_file *file,
                                       const struct bg_read_request *request,
                                       enum orc_purpose purpose, struct orc_read **out,
                                       bergy_error *err);

/* Accepts NULL. */
void orc_read_free(struct orc_read *read);

/* What the file's tail shows of a stripe's rows. `is_utc` is as in struct orc_summary. */
enum bg_match orc_read_judge(const struct orc_read *read, size_t stripe, bool is_utc);

/* True if that is that none matches. The stripe then counts as skipped. */
bool orc_read_skips(const struct orc_read *read, size_t stripe);

/* Starts on one stripe, from any thread. `*out` is NULL if its statistics rule out every row. */
BG_NODISCARD bergy_status orc_read_stripe(const struct orc_read *read, size_t stripe,
                                          struct bg_source **out, bergy_error *err);

#endif

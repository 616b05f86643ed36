/* Rows that cannot be loaded: written to the file of `rejects`, or else counted for the error. */
#ifndef BG_LOAD_REJECTS_H
#define BG_LOAD_REJECTS_H

#include "load/output.h"

/* Counting only serves a message, so it stops here, and a refusal stays quick. */
#define BG_MAX_COUNTED_ROWS ((uint64_t)100000)
#define BG_MAX_COUNTED_BYTES (256 * BG_MIB)

/* The file of rejected rows. Start zeroed, and do not move it once open. */
struct bg_rejects {
    struct bg_destination destination;
    struct bg_buf *held; /* If set before it is opened, the rows go here and not to a file. */
    const char *header;
    bool is_json;
    struct bg_buf pending;
    uint64_t count;
    bergy_error first;
};

/* Close it even after a failure. Until it is finished, a file at `location` stays as it is. */
BG_NODISCARD bergy_status bg_rejects_open(struct bg_rejects *rejects, const char *location,
                                          bergy_io *io, bergy_error *err);
BG_NODISCARD bergy_status bg_rejects_finish(struct bg_rejects *rejects, bergy_error *err);
void bg_rejects_close(struct bg_rejects *rejects);

/* The bad rows of one input. Set the first three members, which are borrowed, and zero the rest. */
struct bg_bad_rows {
    struct bg_rejects *rejects; /* NULL if they are to fail the load. */
    const char *location;
    const char *unit; /* What their numbers count: "line" or "row". */
    uint64_t count;
    bergy_error first, others;
};

BG_NODISCARD bergy_status bg_bad_rows_add(struct bg_bad_rows *bad, uint64_t number,
                                          struct bg_str reason, struct bg_str row,
                                          bergy_error *err);

/* Whether the load must fail, and the rest of the input is read only to count. */
BG_INLINE bool bg_bad_rows_are_fatal(const struct bg_bad_rows *bad)
{
    return bad->rejects == NULL && bad->count > 0;
}

/* Sets an error with the number of bad rows and the first few of them. Returns its status. */
bergy_status bg_bad_rows_refuse(const struct bg_bad_rows *bad, bool saw_all, bergy_error *err);

#endif

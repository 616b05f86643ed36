/*
 * Equality deletes (table spec, "Equality Delete Files").
 *
 * All the files of a group that share their key columns go into one set, which remembers the newest
 * delete of each key. A row then costs one probe however many files there are.
 */
#ifndef BG_SCAN_DELETES_EQUALITY_H
#define BG_SCAN_DELETES_EQUALITY_H

#include <stdatomic.h>

#include "column/column.h"
#include "scan/plan/plan.h"

/* Set `room` and zero the rest. Many threads may apply deletes that none is adding to. */
struct bg_key_deletes {
    /* The bytes that keys may still take, here or elsewhere. Negative once they have taken more. */
    _Atomic(int64_t) *room;
    int64_t bytes;
    bool is_overfull; /* Adding stopped for lack of room, so the deletes cannot be applied. */
    struct bg_arena arena;
    struct bg_key_delete_set *sets;
};

/* Reads one file. Files must come newest first. */
BG_NODISCARD bergy_status bg_key_deletes_add(struct bg_key_deletes *deletes,
                                             const struct bg_plan *plan,
                                             const struct bg_data_file *file, bergy_error *err);

/* Clears the bit of each deleted row of a batch from a data file of this sequence number. */
BG_NODISCARD bergy_status bg_key_deletes_mask(const struct bg_key_deletes *deletes,
                                              int64_t data_sequence_number,
                                              const struct bg_column *batch, uint8_t *keep,
                                              bergy_error *err);

/* Gives the room back. */
void bg_key_deletes_dispose(struct bg_key_deletes *deletes);

#endif

/* Bytes on their way to the output, which another thread can write while encoding goes on. */
#ifndef BG_PARQUET_WRITE_OUTBOX_H
#define BG_PARQUET_WRITE_OUTBOX_H

#include "base/pool.h"
#include "io/io.h"

/* Set `output` and zero the rest. It must not move afterwards. */
struct pqw_outbox {
    struct bg_output *output;
    uint64_t total_bytes; /* All that was ever added: where the next piece will lie. */
    size_t held_bytes;    /* Added since the last wait. */
    struct bg_buf pieces; /* struct bg_buf */
    struct bg_job job;
    bool is_sending;
    bergy_error error;
};

/* Takes over `piece`, also on failure. Not while it is sending. */
BG_NODISCARD bergy_status pqw_outbox_add(struct pqw_outbox *outbox, struct bg_buf *piece,
                                         bergy_error *err);

/* Writes the pieces and frees them: in the background if `threads` is above 1. */
BG_NODISCARD bergy_status pqw_outbox_send(struct pqw_outbox *outbox, size_t threads,
                                          bergy_error *err);

/* Returns once it is not sending, with the failure of the last send if there was one. */
BG_NODISCARD bergy_status pqw_outbox_wait(struct pqw_outbox *outbox, bergy_error *err);

void pqw_outbox_dispose(struct pqw_outbox *outbox);

#endif

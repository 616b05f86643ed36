/* Holding each partition's rows until it can be written whole: packed, in memory or spilled. */
#ifndef BG_WRITE_STORE_H
#define BG_WRITE_STORE_H

#include "io/spill.h"
#include "write/batches.h"

/* The rows of one partition in a batch that was grouped by partition. */
struct bg_span {
    uint32_t partition;
    uint32_t start, count;
};

/* Set the first three members and zero the rest. */
struct bg_store {
    const struct bg_type *type;
    size_t threads;
    size_t generation_bytes; /* Memory is given back in portions of about this size. */

    struct bg_buf partitions;
    struct bg_store_worker *workers; /* One for each thread. */
    struct bg_buf generations; /* struct bg_arena: the blocks that workers gave up, oldest first. */
    size_t spilled_generations;
    struct bg_spill spill;
};

/* Adds rows to the ends of partitions, each of which `spans` names at most once. */
BG_NODISCARD bergy_status bg_store_add(struct bg_store *store, const struct bg_column *batch,
                                       const struct bg_span *spans, size_t span_count,
                                       bergy_error *err);

size_t bg_store_memory_bytes(const struct bg_store *store);

/* Spills the oldest rows, if need be, until the memory is within `max_bytes`. */
BG_NODISCARD bergy_status bg_store_shrink(struct bg_store *store, size_t max_bytes,
                                          bergy_error *err);

/* Each is the most that any one partition has. */
struct bg_store_peaks {
    uint64_t rows;
    uint64_t packed_bytes;
    uint64_t column_bytes; /* Once unpacked. */
    uint64_t block_bytes;  /* Unpacked at once. */
};

struct bg_store_peaks bg_store_peaks(const struct bg_store *store);

/*
 * Gives a partition's rows to `sink`, in order, in batches of about `batch_bytes` that are built in
 * `batch`, which starts zeroed and may be used again. Many threads may read at once.
 */
BG_NODISCARD bergy_status bg_store_read(const struct bg_store *store, size_t partition,
                                        size_t batch_bytes, struct bg_column *batch,
                                        struct bg_sink sink, bergy_error *err);

void bg_store_dispose(struct bg_store *store);

#endif

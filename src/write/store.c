/*
 * Storing rows by partition. Blocks lie in arenas in the order that they came, chained by
 * partition. A spill writes the oldest blocks one partition after another, so that reading a
 * partition back takes few, long reads. It spills no more than it must, so input that only just
 * passes the limit costs only a little more.
 */
#include "write/store.h"

#include "base/alloc.h"
#include "base/pool.h"
#include "write/pack.h"

#define SPILL_WRITE_BYTES (256 * BG_KIB)
#define TASKS_PER_THREAD 8

struct block {
    struct block *next;
    size_t len;
    size_t generation;
    uint8_t bytes[];
};

/* Where some whole blocks lie in the spill file. */
struct extent {
    uint64_t offset;
    size_t len;
};

struct partition {
    struct bg_buf extents; /* struct extent: spilled rows, which come before the blocks. */
    struct block *first, *last;
    struct bg_store_peaks size;
};

struct bg_store_worker {
    struct bg_arena blocks;
    struct bg_buf packed;
    uint8_t apart[64]; /* Keeps workers off each other's cache lines. */
};

static size_t partition_count(const struct bg_store *store)
{
    return BG_BUF_COUNT(&store->partitions, struct partition);
}

static struct partition *partition_at(const struct bg_store *store, size_t index)
{
    return BG_BUF_ITEMS(&store->partitions, struct partition) + index;
}

static size_t generation_count(const struct bg_store *store)
{
    return BG_BUF_COUNT(&store->generations, struct bg_arena);
}

static struct bg_arena *generation_at(const struct bg_store *store, size_t index)
{
    return BG_BUF_ITEMS(&store->generations, struct bg_arena) + index;
}

static size_t newest_bytes(const struct bg_store *store)
{
    size_t total = 0;
    for (size_t i = 0; store->workers != NULL && i < store->threads; i++) {
        total += store->workers[i].blocks.total_bytes;
    }
    return total;
}

static bergy_status end_generation(struct bg_store *store, bergy_error *err)
{
    bergy_status rc;

    bg_buf_append_repeated(&store->generations, 0, sizeof(struct bg_arena));
    BG_TRY(bg_buf_status(&store->generations, err));
    for (size_t i = 0; i < store->threads; i++) {
        bg_arena_adopt(generation_at(store, generation_count(store) - 1),
                       &store->workers[i].blocks);
    }
done:
    return rc;
}

struct addition {
    struct bg_store *store;
    const struct bg_column *batch;
    const struct bg_span *spans;
    size_t span_count, task_count;
};

static bergy_status add_span(const struct addition *work, struct bg_store_worker *worker,
                             struct bg_span span, bergy_error *err)
{
    struct partition *partition = partition_at(work->store, span.partition);
    struct bg_buf *packed = &worker->packed;
    bergy_status rc;

    BG_TRY(bg_buf_resize(packed, sizeof(struct block), err));
    bg_pack_rows(packed, work->batch, span.start, span.count);
    BG_TRY(bg_buf_status(packed, err));
    struct block *block = bg_arena_copy(&worker->blocks, packed->data, packed->len);
    BG_TRY(bg_allocated(block, err));
    block->next = NULL;
    block->generation = work->store->spilled_generations + generation_count(work->store);
    block->len = packed->len - sizeof *block;
    *(partition->last != NULL ? &partition->last->next : &partition->first) = block;
    partition->last = block;

    uint64_t column_bytes = bg_column_range_bytes(work->batch, span.start, span.count);
    partition->size.rows += span.count;
    partition->size.packed_bytes += block->len;
    partition->size.column_bytes += column_bytes;
    partition->size.block_bytes = BG_MAX(partition->size.block_bytes, column_bytes);
done:
    return rc;
}

static bergy_status add_spans(void *context, size_t task, size_t worker, bergy_error *err)
{
    const struct addition *work = context;
    size_t end = (task + 1) * work->span_count / work->task_count;
    bergy_status rc = BERGY_OK;

    for (size_t i = task * work->span_count / work->task_count; i < end; i++) {
        BG_TRY(add_span(work, &work->store->workers[worker], work->spans[i], err));
    }
done:
    return rc;
}

bergy_status bg_store_add(struct bg_store *store, const struct bg_column *batch,
                          const struct bg_span *spans, size_t span_count, bergy_error *err)
{
    size_t threads = bg_threads_for_rows(store->threads, batch->length);
    struct addition work = { store, batch, spans, span_count,
                             BG_MIN(span_count, threads * TASKS_PER_THREAD) };
    bergy_status rc;

    if (store->workers == NULL) {
        store->workers = bg_alloc(store->threads, sizeof *store->workers);
        BG_TRY(bg_allocated(store->workers, err));
    }
    for (size_t i = 0; i < span_count; i++) {
        if (spans[i].partition >= partition_count(store)) {
            size_t missing = spans[i].partition + 1 - partition_count(store);
            bg_buf_append_repeated(&store->partitions, 0, missing * sizeof(struct partition));
        }
    }
    BG_TRY(bg_buf_status(&store->partitions, err));
    BG_TRY(bg_parallel_for(work.task_count, threads, add_spans, &work, err));
    if (newest_bytes(store) >= store->generation_bytes) {
        rc = end_generation(store, err);
    }
done:
    return rc;
}

size_t bg_store_memory_bytes(const struct bg_store *store)
{
    size_t total = newest_bytes(store);
    for (size_t i = 0; i < generation_count(store); i++) {
        total += generation_at(store, i)->total_bytes;
    }
    return total;
}

static bergy_status write_pending(struct bg_store *store, struct bg_buf *pending, bergy_error *err)
{
    bergy_status rc = bg_buf_status(pending, err);
    if (rc == BERGY_OK && pending->len > 0) {
        rc = bg_spill_append(&store->spill, bg_buf_view(pending), err);
    }
    pending->len = 0;
    return rc;
}

static bool is_due(const struct bg_store *store, const struct block *block)
{
    return block != NULL && block->generation < store->spilled_generations;
}

static bergy_status spill_partition(struct bg_store *store, struct partition *partition,
                                    struct bg_buf *pending, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    while (is_due(store, partition->first)) {
        struct extent extent = { .offset = store->spill.size + pending->len };
        while (is_due(store, partition->first) && extent.len < SPILL_WRITE_BYTES) {
            bg_buf_append(pending, partition->first->bytes, partition->first->len);
            extent.len += partition->first->len;
            partition->first = partition->first->next;
        }
        bg_buf_append(&partition->extents, &extent, sizeof extent);
        BG_TRY(bg_buf_status(&partition->extents, err));
        if (pending->len >= SPILL_WRITE_BYTES) {
            BG_TRY(write_pending(store, pending, err));
        }
    }
    partition->last = partition->first != NULL ? partition->last : NULL;
done:
    return rc;
}

static bergy_status spill_generations(struct bg_store *store, size_t count, bergy_error *err)
{
    struct bg_buf pending = { 0 };
    bergy_status rc;

    store->spilled_generations += count;
    for (size_t i = 0; i < partition_count(store); i++) {
        BG_TRY(spill_partition(store, partition_at(store, i), &pending, err));
    }
    BG_TRY(write_pending(store, &pending, err));
    for (size_t i = 0; i < count; i++) {
        bg_arena_dispose(generation_at(store, i));
    }
    store->generations.len -= count * sizeof(struct bg_arena);
    memmove(store->generations.data, generation_at(store, count), store->generations.len);
done:
    bg_buf_dispose(&pending);
    return rc;
}

bergy_status bg_store_shrink(struct bg_store *store, size_t max_bytes, bergy_error *err)
{
    size_t held = bg_store_memory_bytes(store);
    size_t count = 0;
    bergy_status rc;

    if (held <= max_bytes) {
        return BERGY_OK;
    }
    size_t wanted = BG_MAX(held - max_bytes, partition_count(store) * SPILL_WRITE_BYTES);
    if (wanted > held - newest_bytes(store)) {
        BG_TRY(end_generation(store, err));
    }
    for (size_t freed = 0; freed < wanted && count < generation_count(store); count++) {
        freed += generation_at(store, count)->total_bytes;
    }
    rc = spill_generations(store, count, err);
done:
    return rc;
}

struct bg_store_peaks bg_store_peaks(const struct bg_store *store)
{
    struct bg_store_peaks peaks = { 0 };
    for (size_t i = 0; i < partition_count(store); i++) {
        const struct bg_store_peaks *size = &partition_at(store, i)->size;
        peaks.rows = BG_MAX(peaks.rows, size->rows);
        peaks.packed_bytes = BG_MAX(peaks.packed_bytes, size->packed_bytes);
        peaks.column_bytes = BG_MAX(peaks.column_bytes, size->column_bytes);
        peaks.block_bytes = BG_MAX(peaks.block_bytes, size->block_bytes);
    }
    return peaks;
}

static bergy_status read_blocks(struct bg_str blocks, size_t batch_bytes, struct bg_column *batch,
                                struct bg_sink sink, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    while (blocks.len > 0) {
        BG_TRY(bg_unpack_rows(batch, &blocks, err));
        if (bg_column_bytes(batch) >= batch_bytes) {
            BG_TRY(sink.write(sink.context, batch, err));
            bg_column_clear(batch);
        }
    }
done:
    return rc;
}

bergy_status bg_store_read(const struct bg_store *store, size_t partition, size_t batch_bytes,
                           struct bg_column *batch, struct bg_sink sink, bergy_error *err)
{
    static const struct partition empty;
    const struct partition *from =
        partition < partition_count(store) ? partition_at(store, partition) : &empty;
    struct bg_buf bytes = { 0 };
    bergy_status rc;

    if (batch->type == NULL) {
        BG_TRY(bg_column_init(batch, store->type, err));
    }
    bg_column_clear(batch);
    for (size_t i = 0; i < BG_BUF_COUNT(&from->extents, struct extent); i++) {
        struct extent extent = BG_BUF_ITEMS(&from->extents, struct extent)[i];
        BG_TRY(bg_buf_resize(&bytes, extent.len, err));
        BG_TRY(bg_spill_read(&store->spill, extent.offset, bytes.data, extent.len, err));
        BG_TRY(read_blocks(bg_buf_view(&bytes), batch_bytes, batch, sink, err));
    }
    for (const struct block *block = from->first; block != NULL; block = block->next) {
        BG_TRY(read_blocks(bg_str_of(block->bytes, block->len), batch_bytes, batch, sink, err));
    }
    rc = sink.write(sink.context, batch, err);
done:
    bg_buf_dispose(&bytes);
    return rc;
}

void bg_store_dispose(struct bg_store *store)
{
    for (size_t i = 0; i < partition_count(store); i++) {
        bg_buf_dispose(&partition_at(store, i)->extents);
    }
    for (size_t i = 0; store->workers != NULL && i < store->threads; i++) {
        bg_arena_dispose(&store->workers[i].blocks);
        bg_buf_dispose(&store->workers[i].packed);
    }
    for (size_t i = 0; i < generation_count(store); i++) {
        bg_arena_dispose(generation_at(store, i));
    }
    bg_buf_dispose(&store->generations);
    bg_buf_dispose(&store->partitions);
    bg_free(store->workers);
    bg_spill_dispose(&store->spill);
    *store = (struct bg_store){ 0 };
}

/* Sharing a round's pages among threads, the costliest first, so that they end together. */
#include "format/parquet/write/row_group.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/pool.h"

/* Less work than this takes less time than waking a thread. */
#define MIN_PARALLEL_COST (256 * BG_KIB)
/* A plain byte goes through the compressor, which a coded one mostly does not. */
#define PLAIN_BYTE_COST 4

/* Some of a chunk's pages, which one thread encodes in order. */
struct task {
    struct pqw_chunk *chunk;
    size_t first_page, page_count;
    size_t cost;
};

struct work {
    const struct pqw_round *round; /* NULL when the tasks are to finish their chunks. */
    struct pq_scratch *scratch;
};

bergy_status pq_scratch_new(size_t threads, struct pq_scratch **out, bergy_error *err)
{
    threads = BG_MAX(threads, 1);
    threads = BG_MIN(threads, BG_MAX_THREADS);
    *out = bg_alloc(1, sizeof **out + threads * sizeof(struct pqw_workspace));
    if (*out == NULL) {
        return bg_no_memory(err);
    }
    (*out)->threads = threads;
    return BERGY_OK;
}

void pq_scratch_free(struct pq_scratch *scratch)
{
    if (scratch == NULL) {
        return;
    }
    for (size_t i = 0; i < scratch->threads; i++) {
        pqw_workspace_dispose(&scratch->workspaces[i]);
    }
    bg_buf_dispose(&scratch->tasks);
    bg_free(scratch);
}

static void name_column(const struct pqw_chunk *chunk, bergy_error *err)
{
    struct bg_buf name = { 0 };

    bg_schema_format_name(&name, chunk->settings->schema, chunk->leaf->field_id);
    bg_error_prefix(err, "column %s", bg_buf_text(&name));
    bg_buf_dispose(&name);
}

static bergy_status run_task(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct work *work = context;
    const struct task *task = &BG_BUF_ITEMS(&work->scratch->tasks, struct task)[index];
    struct pqw_workspace *workspace = &work->scratch->workspaces[worker];
    bergy_status rc = BERGY_OK;

    if (work->round == NULL) {
        BG_TRY(pqw_chunk_finish(task->chunk, workspace, err));
    }
    for (size_t i = 0; i < task->page_count; i++) {
        struct pqw_page *page = &pqw_chunk_pages(task->chunk)[task->first_page + i];
        BG_TRY(pqw_chunk_encode(task->chunk, work->round, page, workspace, err));
    }
done:
    if (rc != BERGY_OK) {
        name_column(task->chunk, err);
    }
    return rc;
}

static int compare_tasks(const void *left, const void *right)
{
    const struct task *a = left;
    const struct task *b = right;
    return (a->cost < b->cost) - (a->cost > b->cost);
}

/* Runs the scratch's tasks. */
static bergy_status run_tasks(const struct pqw_round *round, struct pq_scratch *scratch,
                              bergy_error *err)
{
    struct work work = { round, scratch };
    struct task *tasks = BG_BUF_ITEMS(&scratch->tasks, struct task);
    size_t count = BG_BUF_COUNT(&scratch->tasks, struct task);
    size_t cost = 0;
    bergy_status rc;

    BG_TRY(bg_buf_status(&scratch->tasks, err));
    for (size_t i = 0; i < count; i++) {
        cost += tasks[i].cost;
    }
    size_t threads = BG_MIN(scratch->threads, cost / MIN_PARALLEL_COST + 1);
    if (threads > 1) {
        qsort(tasks, count, sizeof *tasks, compare_tasks);
    }
    BG_TRY(bg_parallel_for(count, threads, run_task, &work, err));
done:
    return rc;
}

static void clear_tasks(struct pq_scratch *scratch)
{
    scratch->tasks.len = 0;
    scratch->tasks.failure = BERGY_OK;
}

static void add_page_tasks(struct pq_scratch *scratch, struct pqw_chunk *chunk,
                           const struct pqw_round *round)
{
    const struct pqw_leaf *leaf = chunk->leaf;
    size_t pages = pqw_chunk_page_count(chunk) - chunk->tallied_pages;
    size_t tasks = pqw_chunk_pages_are_independent(chunk) ? pages : 1;
    size_t bytes = pqw_span_bytes(leaf, pqw_span_of(leaf, round->batch, round->start, round->end));
    size_t cost = chunk->mode == PQW_CODED ? bytes : bytes * PLAIN_BYTE_COST;

    for (size_t i = 0; i < tasks; i++) {
        struct task task = { chunk, chunk->tallied_pages + i, pages / tasks, cost / tasks };
        bg_buf_append(&scratch->tasks, &task, sizeof task);
    }
}

static bergy_status start_chunks(struct pqw_row_group *group, bergy_error *err)
{
    const struct pqw_layout *layout = &group->settings->layout;

    group->chunks = bg_alloc(layout->leaf_count, sizeof *group->chunks);
    for (size_t i = 0; group->chunks != NULL && i < layout->leaf_count; i++) {
        pqw_chunk_init(&group->chunks[i], group->settings, &layout->leaves[i]);
    }
    return bg_allocated(group->chunks, err);
}

static void measure(struct pqw_row_group *group)
{
    group->stored_bytes = group->uncompressed_bytes = 0;
    group->memory_bytes = group->arena.total_bytes;
    for (size_t i = 0; i < group->settings->layout.leaf_count; i++) {
        const struct pqw_chunk *chunk = &group->chunks[i];
        group->stored_bytes += chunk->stored_bytes + chunk->dictionary.plain.len;
        group->uncompressed_bytes += chunk->uncompressed_bytes + chunk->dictionary.plain.len;
        group->memory_bytes += sizeof *chunk + chunk->stored_bytes + chunk->pages.capacity +
                               chunk->bloom.capacity +
                               pqw_dictionary_memory_bytes(&chunk->dictionary);
    }
}

bergy_status pqw_row_group_encode(struct pqw_row_group *group, const struct pqw_round *round,
                                  struct pq_scratch *scratch, bergy_error *err)
{
    size_t leaf_count = group->settings->layout.leaf_count;
    bergy_status rc;

    if (group->chunks == NULL) {
        BG_TRY(start_chunks(group, err));
    }
    clear_tasks(scratch);
    for (size_t i = 0; i < leaf_count; i++) {
        rc = pqw_chunk_plan(&group->chunks[i], round, err);
        if (rc != BERGY_OK) {
            name_column(&group->chunks[i], err);
            return rc;
        }
        add_page_tasks(scratch, &group->chunks[i], round);
    }
    BG_TRY(run_tasks(round, scratch, err));
    for (size_t i = 0; i < leaf_count; i++) {
        BG_TRY(pqw_chunk_tally(&group->chunks[i], &group->arena, err));
    }
    group->rows += round->end - round->start;
    measure(group);
done:
    return rc;
}

bergy_status pqw_row_group_finish(struct pqw_row_group *group, struct pq_scratch *scratch,
                                  bergy_error *err)
{
    clear_tasks(scratch);
    for (size_t i = 0; i < group->settings->layout.leaf_count; i++) {
        struct pqw_chunk *chunk = &group->chunks[i];
        struct task task = { .chunk = chunk,
                             .cost =
                                 chunk->dictionary.plain.len * PLAIN_BYTE_COST + chunk->bloom.len };
        bg_buf_append(&scratch->tasks, &task, sizeof task);
    }
    return run_tasks(NULL, scratch, err);
}

void pqw_row_group_clear(struct pqw_row_group *group)
{
    for (size_t i = 0; group->chunks != NULL && i < group->settings->layout.leaf_count; i++) {
        pqw_chunk_dispose(&group->chunks[i]);
    }
    bg_free(group->chunks);
    bg_arena_dispose(&group->arena);
    *group = (struct pqw_row_group){ .settings = group->settings };
}

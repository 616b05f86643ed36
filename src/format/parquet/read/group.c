/*
 * One row group as a source of batches. It goes in steps: find which of the next rows are wanted,
 * from the deletes and the filter's columns, and then decode only those of the other columns.
 */
#include "base/alloc.h"
#include "base/pool.h"
#include "format/parquet/read/filter/prune.h"
#include "format/parquet/read/filter/row_filter.h"

/* What a batch should take, by the footer's sizes, and what one column may before it is redone. */
#define BATCH_BYTES (32 * BG_MIB)
#define MAX_COLUMN_BYTES (64 * BG_MIB)
#define SHRINK_FACTOR 8
#define LARGE_CHUNK_BYTES (512 * BG_KIB)
/* A filter's steps are joined until the batch has this many rows: more would mean regrowing. */
#define ENOUGH_ROWS 8192

struct group_reader {
    struct bg_source source;
    const struct bg_parquet_read *read;
    size_t group;
    struct bg_arena arena;
    struct pqr_page_plan pages;
    struct pqr_batcher projection;
    struct pqr_row_filter row_filter;
    struct pqr_scratch *scratches;
    struct bg_buf leaves; /* struct pqr_leaf *: every one, once. */
    struct bg_buf keep, picks;
    size_t batch_rows;
    size_t range; /* The first that `row` has not passed. */
    uint64_t row, horizon;
    uint64_t index_bytes;
    bool is_pruned;
};

static size_t leaf_count(const struct group_reader *reader)
{
    return BG_BUF_COUNT(&reader->leaves, struct pqr_leaf *);
}

static struct pqr_leaf *leaf_at(const struct group_reader *reader, size_t index)
{
    return BG_BUF_ITEMS(&reader->leaves, struct pqr_leaf *)[index];
}

static void count_work(const struct group_reader *reader)
{
    const struct bg_parquet_read *read = reader->read;
    const struct pqr_chunk *chunks = read->file->footer.groups[reader->group].chunks;
    struct bg_read_counts *counts = read->request.counts;
    uint64_t bytes_read = reader->index_bytes;
    uint64_t skipped = 0;

    for (size_t i = 0; reader->leaves.len == 0 && i < read->projected->leaf_count; i++) {
        skipped += (uint64_t)chunks[read->projected->leaves[i]->node->column].pages.length;
    }
    for (size_t i = 0; i < leaf_count(reader); i++) {
        const struct pqr_leaf *leaf = leaf_at(reader, i);
        uint64_t size = (uint64_t)leaf->chunk->pages.length;
        bytes_read += leaf->pages.window.bytes_read;
        skipped += size - BG_MIN(size, leaf->pages.window.bytes_read);
    }
    atomic_fetch_add(reader->is_pruned ? &counts->row_groups_skipped : &counts->row_groups_read, 1);
    atomic_fetch_add(&counts->bytes_read, bytes_read);
    atomic_fetch_add(&counts->bytes_skipped, skipped);
}

static void close_group(struct bg_source *source)
{
    struct group_reader *reader = (struct group_reader *)source;

    if (reader->read->request.counts != NULL) {
        count_work(reader);
    }
    pqr_row_filter_dispose(&reader->row_filter);
    pqr_batcher_dispose(&reader->projection);
    for (size_t i = 0; reader->scratches != NULL && i < reader->read->request.threads; i++) {
        bg_codecs_dispose(&reader->scratches[i].codecs);
    }
    bg_free(reader->scratches);
    bg_buf_dispose(&reader->leaves);
    bg_buf_dispose(&reader->keep);
    bg_buf_dispose(&reader->picks);
    bg_arena_dispose(&reader->arena);
    bg_free(reader);
}

/* Moves to the next row that may match, and returns its range; NULL at the end. */
static const struct pqr_range *next_range(struct group_reader *reader)
{
    const struct pqr_range *ranges = reader->pages.ranges;
    size_t count = reader->pages.range_count;

    while (reader->range < count && ranges[reader->range].end <= reader->row) {
        reader->range++;
    }
    if (reader->range == count) {
        return NULL;
    }
    reader->row = BG_MAX(reader->row, ranges[reader->range].first);
    if (reader->row >= reader->horizon) {
        size_t last = reader->range;
        while (last + 1 < count && ranges[last + 1].first == ranges[last].end) {
            last++;
        }
        reader->horizon = ranges[last].end;
        for (size_t i = 0; i < leaf_count(reader); i++) {
            pqr_leaf_set_horizon(leaf_at(reader, i), reader->horizon);
        }
    }
    return &ranges[reader->range];
}

static bergy_status pick(struct group_reader *reader, struct pqr_rows *rows, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    rows->picks = NULL;
    rows->picked = bg_bits_count(rows->keep, 0, rows->count);
    if (rows->picked > 0 && rows->picked < rows->count) {
        reader->picks.len = 0;
        BG_TRY(bg_buf_resize(&reader->picks, rows->picked * sizeof(uint32_t), err));
        bg_bits_to_indices(rows->keep, rows->count, BG_BUF_ITEMS(&reader->picks, uint32_t));
        rows->picks = BG_BUF_ITEMS(&reader->picks, uint32_t);
    }
done:
    return rc;
}

/* Decides how many rows the step covers, and which of them are wanted. */
static bergy_status choose_rows(struct group_reader *reader, bool all_match, struct pqr_rows *rows,
                                bergy_error *err)
{
    const struct bg_read_request *request = &reader->read->request;
    struct pqr_row_filter *row_filter = &reader->row_filter;
    bool hopeless = false;
    bergy_status rc = BERGY_OK;

    if (!all_match) {
        BG_TRY(pqr_row_filter_fit(row_filter, rows, &hopeless, err));
    }
    rows->picked = hopeless ? 0 : rows->count;
    if (hopeless || (all_match && request->mask_deleted == NULL && request->mask_keys == NULL)) {
        return BERGY_OK;
    }
    BG_TRY(bg_buf_resize(&reader->keep, bg_bits_bytes(rows->count), err));
    uint8_t *keep = memset(reader->keep.data, 0xFF, reader->keep.len);
    rows->keep = keep;
    if (request->mask_deleted != NULL) {
        request->mask_deleted(request->mask_context,
                              reader->projection.first_position + rows->first, rows->count, keep);
    }
    if (!all_match) {
        BG_TRY(pqr_row_filter_probe(row_filter, rows, reader->scratches, keep, err));
    }
    BG_TRY(pick(reader, rows, err));
    if (!all_match && row_filter->rest != NULL && rows->picked > 0) {
        BG_TRY(pqr_row_filter_rest(row_filter, rows, reader->scratches, keep, err));
        BG_TRY(pick(reader, rows, err));
    }
    if (request->mask_keys != NULL && rows->picked > 0) {
        BG_TRY(pqr_row_filter_keys(row_filter, request, rows, reader->scratches, keep, err));
        BG_TRY(pick(reader, rows, err));
    }
done:
    return rc;
}

static bergy_status fill_batch(struct group_reader *reader, struct bg_column *batch,
                               bergy_error *err)
{
    size_t enough = BG_MIN((reader->batch_rows + 1) / 2, ENOUGH_ROWS);
    const struct pqr_range *range;
    bergy_status rc = BERGY_OK;

    while (batch->length < enough && (range = next_range(reader)) != NULL) {
        struct pqr_rows rows = {
            .first = reader->row,
            .count = BG_MIN(reader->batch_rows - batch->length, range->end - reader->row),
            .byte_limit = reader->batch_rows > 1 ? MAX_COLUMN_BYTES : BG_MAX_OFFSET,
        };
        BG_TRY(choose_rows(reader, range->all_match, &rows, err));
        if (rows.picked > 0 && batch->type == NULL) {
            BG_TRY(pqr_batcher_begin(&reader->projection, batch, err));
        }
        if (rows.picked > 0) {
            BG_TRY(pqr_batcher_add(&reader->projection, &rows, reader->scratches,
                                   reader->read->request.threads, err));
        }
        reader->row += rows.count;
    }
    if (batch->length > 0) {
        rc = pqr_batcher_finish(&reader->projection, err);
    }
done:
    return rc;
}

static bergy_status next_batch(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct group_reader *reader = (struct group_reader *)source;
    size_t range = reader->range;
    uint64_t row = reader->row;
    bergy_status rc;

    /* The footer cannot tell how far a dictionary or a few long values will expand. */
    while ((rc = fill_batch(reader, batch, err)) == BERGY_LIMIT && reader->batch_rows > 1) {
        bg_column_dispose(batch);
        reader->batch_rows = BG_MAX(reader->batch_rows / SHRINK_FACTOR, 1);
        reader->range = range;
        reader->row = reader->horizon = row;
        for (size_t i = 0; i < leaf_count(reader); i++) {
            pqr_leaf_rewind(leaf_at(reader, i));
        }
    }
    if (rc != BERGY_OK) {
        bg_column_dispose(batch);
        reader->range = reader->pages.range_count;
    }
    source->progress.rows += batch->length;
    return bg_blame_stored(reader->read->file->input, rc, err);
}

static void add_leaf(struct group_reader *reader, struct pqr_leaf *leaf)
{
    if (reader->pages.locations != NULL) {
        leaf->locations = reader->pages.locations[leaf->node->column];
    }
    bg_buf_append(&reader->leaves, &leaf, sizeof leaf);
}

static bergy_status collect_leaves(struct group_reader *reader, bergy_error *err)
{
    const struct pqr_batcher *batchers[] = { &reader->projection, &reader->row_filter.rest_batcher,
                                             &reader->row_filter.key_batcher };
    for (size_t b = 0; b < BG_COUNT(batchers); b++) {
        for (size_t i = 0; batchers[b]->plan != NULL && i < batchers[b]->plan->leaf_count; i++) {
            add_leaf(reader, &batchers[b]->leaves[i]);
        }
    }
    for (size_t i = 0; i < reader->row_filter.probe_count; i++) {
        struct pqr_probe *probe = &reader->row_filter.probes[i];
        if (probe->leaf == &probe->own) {
            add_leaf(reader, probe->leaf);
        }
    }
    return bg_buf_status(&reader->leaves, err);
}

static size_t choose_batch_rows(const struct group_reader *reader, uint64_t row_count)
{
    double bytes = 1;
    for (size_t i = 0; i < reader->projection.plan->leaf_count; i++) {
        bytes += (double)BG_MAX(reader->projection.leaves[i].chunk->decoded_bytes, 0);
    }
    double fitting = 1 + (double)row_count * BATCH_BYTES / bytes;
    size_t most = reader->read->request.batch_rows;
    return fitting < (double)most ? (size_t)fitting : most;
}

/* Leaves in `reader->pages` the rows that may match, which may be none. */
static bergy_status prune(struct group_reader *reader, const struct bg_filter **filter,
                          bergy_error *err)
{
    const struct bg_parquet_read *read = reader->read;
    struct pqr_pruner pruner = { read->file, reader->group, read->tested, &reader->arena, 0 };
    struct pqr_range all = { 0, read->file->info.groups[reader->group].row_count, false };
    bool prunes = read->tested != NULL && !read->request.no_pruning;
    bergy_status rc = BERGY_OK;

    if (all.end > 0 && prunes) {
        BG_TRY(pqr_prune_chunks(&pruner, filter, err));
    }
    if (all.end == 0 || (*filter)->op == BG_FALSE) {
        goto done;
    }
    all.all_match = (*filter)->op == BG_TRUE;
    if (prunes && !all.all_match) {
        rc = pqr_prune_pages(&pruner, *filter, read->projected, &reader->pages, err);
    } else {
        reader->pages.ranges = bg_arena_copy(&reader->arena, &all, sizeof all);
        reader->pages.range_count = 1;
        rc = bg_allocated(reader->pages.ranges, err);
    }
done:
    reader->index_bytes = pruner.bytes_read;
    return rc;
}

/* The check of the filter's dictionaries, and what other threads do in the meantime. */
struct vetting {
    struct group_reader *reader;
    atomic_bool is_over;
};

static bergy_status vet(void *context, size_t index, size_t worker, bergy_error *err)
{
    struct vetting *vetting = context;
    struct group_reader *reader = vetting->reader;
    struct pqr_scratch *scratch = &reader->scratches[worker];
    bergy_status rc = BERGY_OK;

    if (index == 0) {
        rc = pqr_row_filter_rules_out(&reader->row_filter, scratch, &reader->is_pruned, err);
        atomic_store(&vetting->is_over, true);
        return rc;
    }
    struct pqr_leaf *leaf = &reader->projection.leaves[reader->projection.jobs[index - 1].leaf];
    if (!atomic_load(&vetting->is_over) && leaf->test == NULL && leaf->chunk->all_coded &&
        leaf->mode != PQ_LEVELS_ONLY) {
        rc = pqr_leaf_load_dictionary(leaf, scratch, err);
    }
    /*
     * Damage is ignored here, and reported only if a row needs the dictionary. So the result never
     * depends on which thread was first.
     */
    return rc == BERGY_NO_MEMORY ? rc : BERGY_OK;
}

/*
 * A look-up spends most of its time inflating dictionaries. While the filter's large one is
 * checked, idle threads load those that any matching row will need.
 */
static bergy_status vet_dictionaries(struct group_reader *reader, bergy_error *err)
{
    const struct bg_parquet_read *read = reader->read;
    const struct pqr_chunk *chunk =
        reader->row_filter.probe_count > 0 ? reader->row_filter.probes[0].leaf->chunk : NULL;
    struct vetting vetting = { .reader = reader };
    bool is_slow = chunk != NULL && chunk->all_coded && !read->file->is_remote &&
                   chunk->decoded_bytes >= (int64_t)LARGE_CHUNK_BYTES;

    return bg_parallel_for(1 + (is_slow ? read->projected->leaf_count : 0), read->request.threads,
                           vet, &vetting, err);
}

static bergy_status coalesce_reads(const struct group_reader *reader, bergy_error *err)
{
    struct bg_buf spans = { 0 };

    for (size_t i = 0; i < leaf_count(reader); i++) {
        struct pqr_leaf *leaf = leaf_at(reader, i);
        struct bg_wanted_range span = { (uint64_t)leaf->chunk->pages.offset, leaf->pages.end,
                                        &leaf->pages.window };
        bg_buf_append(&spans, &span, sizeof span);
    }
    return bg_coalesce_reads(&spans, err);
}

static bergy_status start(struct group_reader *reader, bergy_error *err)
{
    const struct bg_parquet_read *read = reader->read;
    const struct bg_filter *filter = read->request.filter;
    bergy_status rc;

    BG_TRY(prune(reader, &filter, err));
    if (reader->pages.range_count == 0) {
        reader->is_pruned = true;
        return BERGY_OK;
    }
    reader->scratches = bg_alloc(read->request.threads, sizeof *reader->scratches);
    BG_TRY(bg_allocated(reader->scratches, err));
    BG_TRY(pqr_batcher_init(&reader->projection, read->projected, read->file, reader->group,
                            &reader->arena, err));
    pqr_batcher_use_layout(&reader->projection, read->request.layout);
    if (filter->op != BG_TRUE) {
        BG_TRY(pqr_row_filter_init(&reader->row_filter, read, reader->group, filter,
                                   &reader->projection, &reader->arena, err));
    }
    if (read->keys != NULL) {
        BG_TRY(pqr_batcher_init(&reader->row_filter.key_batcher, read->keys, read->file,
                                reader->group, &reader->arena, err));
    }
    BG_TRY(collect_leaves(reader, err));
    reader->batch_rows =
        choose_batch_rows(reader, read->file->info.groups[reader->group].row_count);
    BG_TRY(vet_dictionaries(reader, err));
    if (read->file->is_remote && !reader->is_pruned) {
        rc = coalesce_reads(reader, err);
    }
done:
    return rc;
}

bool bg_parquet_skip_group(const struct bg_parquet_read *read, size_t group)
{
    struct pqr_pruner pruner = { .file = read->file, .group = group, .tested = read->tested };
    bool is_skipped = read->tested != NULL && !read->request.no_pruning &&
                      pqr_statistics_rule_out(&pruner, read->request.filter);

    if (is_skipped && read->request.counts != NULL) {
        count_work(&(struct group_reader){ .read = read, .group = group, .is_pruned = true });
    }
    return is_skipped;
}

bergy_status bg_parquet_read_group(const struct bg_parquet_read *read, size_t group,
                                   struct bg_source **out, bergy_error *err)
{
    struct group_reader *reader = BG_NEW(struct group_reader);

    *out = NULL;
    if (reader == NULL) {
        return bg_no_memory(err);
    }
    reader->source = (struct bg_source){ .type = read->request.projection,
                                         .next = next_batch,
                                         .close = close_group };
    reader->read = read;
    reader->group = group;
    bergy_status rc = start(reader, err);
    if (rc != BERGY_OK || reader->is_pruned) {
        close_group(&reader->source);
    } else {
        *out = &reader->source;
    }
    return bg_blame_stored(read->file->input, rc, err);
}

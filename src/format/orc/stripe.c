/*
 * One stripe as a source of batches. It goes in steps. The filter and the equality deletes each get
 * a pass that decodes only their fields, and a last pass decodes the others if any row is kept.
 */
#include "base/alloc.h"
#include "base/pool.h"
#include "column/build.h"
#include "column/select.h"
#include "encoding/protobuf.h"
#include "expr/evaluate.h"
#include "format/orc/decoder.h"
#include "format/orc/read.h"
#include "format/orc/stats.h"

/* What a batch should take, and what one column may before it is redone. */
#define BATCH_BYTES (32 * BG_MIB)
#define MAX_COLUMN_BYTES (64 * BG_MIB)
#define SHRINK_FACTOR 8
#define ENOUGH_ROWS 8192
/* Fewer values than this are decoded before another thread would have woken. */
#define MIN_PARALLEL_VALUES 16384
#define ENTRY_STATISTICS 2
#define NO_ROW UINT64_MAX

enum {
    PROJECTED,
    TESTED,
    KEYS,
    PASSES
};

struct pass {
    struct orc_decoders decoders; /* None if the pass is not needed. */
    uint64_t row;                 /* Where they are; NO_ROW after a failure. */
    struct bg_column rows;
};

struct stripe_reader {
    struct bg_source source;
    const struct orc_read *read;
    const struct orc_stripe *stripe;
    struct orc_directory directory;
    struct pass passes[PASSES];
    struct orc_work *works; /* One for each thread. */
    struct bg_buf keep;
    enum bg_match match; /* Of the whole stripe. */
    bool is_utc;
    size_t batch_rows;
    uint64_t row; /* The first that no step has covered. */
};

static void count_work(struct stripe_reader *reader, struct bg_read_counts *counts)
{
    struct orc_stream *streams[ORC_DATA_STREAMS];
    uint64_t read = reader->stripe->footer_bytes;
    uint64_t skipped = 0;

    for (const struct pass *pass = reader->passes; pass < reader->passes + PASSES; pass++) {
        for (size_t i = 0; i < pass->decoders.count; i++) {
            orc_decoder_streams(&pass->decoders.all[i], streams);
            read += pass->decoders.all[i].index.window.bytes_read;
            for (size_t j = 0; j < ORC_DATA_STREAMS; j++) {
                uint64_t size = streams[j]->end - streams[j]->start;
                read += streams[j]->window.bytes_read;
                skipped += size - BG_MIN(size, streams[j]->window.bytes_read);
            }
        }
    }
    bool is_pruned = reader->match == BG_MATCH_NONE;
    atomic_fetch_add(is_pruned ? &counts->row_groups_skipped : &counts->row_groups_read, 1);
    atomic_fetch_add(&counts->bytes_read, read);
    atomic_fetch_add(&counts->bytes_skipped, skipped);
}

static void close_stripe(struct bg_source *source)
{
    struct stripe_reader *reader = (struct stripe_reader *)source;
    const struct bg_read_request *request = &reader->read->request;

    if (request->counts != NULL) {
        count_work(reader, request->counts);
    }
    for (size_t i = 0; i < PASSES; i++) {
        orc_decoders_dispose(&reader->passes[i].decoders);
        bg_column_dispose(&reader->passes[i].rows);
    }
    for (size_t i = 0; reader->works != NULL && i < request->threads; i++) {
        bg_codecs_dispose(&reader->works[i].codecs);
    }
    bg_free(reader->works);
    bg_buf_dispose(&reader->keep);
    orc_directory_dispose(&reader->directory);
    bg_free(reader);
}

struct step {
    const struct stripe_reader *reader;
    const struct pass *pass;
    size_t count;
    struct bg_column *out;
};

static bergy_status append_positions(uint64_t first, size_t count, struct bg_column *out,
                                     bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_column_extend_values(out, count, err));
    for (size_t i = 0; i < count; i++) {
        BG_BUF_ITEMS(&out->values, uint64_t)[out->length + i] = first + i;
    }
    rc = bg_column_append_validity(out, NULL, 0, count, err);
done:
    return rc;
}

static bergy_status decode_column(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct step *step = context;
    const struct stripe_reader *reader = step->reader;
    struct orc_decoder *decoder = &step->pass->decoders.all->children[index];
    struct orc_work *work = &reader->works[worker];
    struct bg_column *out = &step->out->children[index];

    if (decoder->field->source == ORC_FROM_POSITION) {
        return append_positions(reader->stripe->first_row + reader->row, step->count, out, err);
    }
    work->byte_limit = reader->batch_rows > 1 ? MAX_COLUMN_BYTES : BG_MAX_OFFSET;
    bergy_status rc = orc_decoder_move(decoder, step->pass->row, reader->row, work, err);
    return rc == BERGY_OK ? orc_decode(decoder, step->count, work, out, err) : rc;
}

/* Appends the pass's fields of the step's rows. */
static bergy_status run_pass(struct stripe_reader *reader, struct pass *pass, size_t count,
                             struct bg_column *out, bergy_error *err)
{
    bool is_small = count * pass->decoders.count < MIN_PARALLEL_VALUES;
    bergy_status rc =
        bg_parallel_for(out->child_count, is_small ? 1 : reader->read->request.threads,
                        decode_column, &(struct step){ reader, pass, count, out }, err);

    pass->row = rc == BERGY_OK ? reader->row + count : NO_ROW;
    out->length += count;
    return rc;
}

/* The same, into the pass's own rows. */
static bergy_status refill(struct stripe_reader *reader, struct pass *pass, size_t count,
                           bergy_error *err)
{
    bg_column_clear(&pass->rows);
    return run_pass(reader, pass, count, &pass->rows, err);
}

static enum bg_match judge_group(void *context, const struct bg_filter *leaf)
{
    const struct stripe_reader *reader = context;
    const struct orc_decoders *tested = &reader->passes[TESTED].decoders;
    const struct orc_field *field = orc_plan_find(&reader->read->tested->root, leaf->field_id);
    uint64_t group_rows = reader->read->file->group_rows;
    uint64_t group = reader->row / group_rows;

    for (size_t i = 0; field != NULL && i < tested->count; i++) {
        if (tested->all[i].field == field) {
            struct orc_summary summary = {
                bg_proto_get(orc_decoder_entry(&tested->all[i], group), ENTRY_STATISTICS).bytes,
                BG_MIN(group_rows, reader->stripe->row_count - group * group_rows), reader->is_utc
            };
            struct bg_stats stats = orc_stats_of(reader->read->file, field, &summary);
            return bg_leaf_match_stats(leaf, &stats);
        }
    }
    return BG_MATCH_SOME;
}

static bool uses_row_index(const struct stripe_reader *reader)
{
    return reader->match == BG_MATCH_SOME && !reader->read->request.no_pruning &&
           reader->read->file->group_rows > 0;
}

/* Sets the bits of those of the next `count` rows that match and are not deleted. */
static bergy_status choose_rows(struct stripe_reader *reader, size_t count, bool all_match,
                                bergy_error *err)
{
    const struct bg_read_request *request = &reader->read->request;
    struct pass *tested = &reader->passes[TESTED];
    struct pass *keys = &reader->passes[KEYS];
    bergy_status rc;

    if (all_match) {
        BG_TRY(bg_buf_resize(&reader->keep, bg_bits_bytes(count), err));
        memset(reader->keep.data, 0xFF, reader->keep.len);
    } else {
        BG_TRY(refill(reader, tested, count, err));
        BG_TRY(bg_filter_evaluate(request->filter, &tested->rows, &reader->keep, err));
    }
    if (request->mask_deleted != NULL) {
        request->mask_deleted(request->mask_context, reader->stripe->first_row + reader->row, count,
                              reader->keep.data);
    }
    if (request->mask_keys != NULL && bg_bits_next(reader->keep.data, 0, count, true) < count) {
        BG_TRY(refill(reader, keys, count, err));
        BG_TRY(request->mask_keys(request->mask_context, &keys->rows, reader->keep.data, err));
    }
done:
    return rc;
}

static bergy_status take_step(struct stripe_reader *reader, struct bg_column *batch,
                              bergy_error *err)
{
    struct pass *projected = &reader->passes[PROJECTED];
    uint64_t count = reader->stripe->row_count - reader->row;
    enum bg_match match = reader->match;
    bergy_status rc = BERGY_OK;

    if (uses_row_index(reader)) {
        uint64_t group_rows = reader->read->file->group_rows;
        count = BG_MIN(count, group_rows - reader->row % group_rows);
        match = bg_filter_match(reader->read->request.filter, judge_group, reader);
    }
    if (match != BG_MATCH_NONE) {
        count = BG_MIN(count, reader->batch_rows - batch->length);
        BG_TRY(choose_rows(reader, count, match == BG_MATCH_ALL, err));
        size_t kept = bg_bits_count(reader->keep.data, 0, count);
        if (kept == count) {
            BG_TRY(run_pass(reader, projected, count, batch, err));
        } else if (kept > 0) {
            BG_TRY(refill(reader, projected, count, err));
            BG_TRY(bg_column_filter(batch, &projected->rows, reader->keep.data, err));
        }
    }
    reader->row += count;
done:
    return rc;
}

static bergy_status fill_batch(struct stripe_reader *reader, struct bg_column *batch,
                               bergy_error *err)
{
    size_t enough = BG_MIN((reader->batch_rows + 1) / 2, ENOUGH_ROWS);
    bergy_status rc = bg_column_init(batch, reader->source.type, err);

    while (rc == BERGY_OK && batch->length < enough && reader->row < reader->stripe->row_count &&
           (batch->length == 0 || bg_column_bytes(batch) < BATCH_BYTES)) {
        rc = take_step(reader, batch, err);
    }
    return rc;
}

static bergy_status next_batch(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct stripe_reader *reader = (struct stripe_reader *)source;
    uint64_t row = reader->row;
    bergy_status rc;

    /* The footer cannot tell how far a dictionary or a few long values will expand. */
    while ((rc = fill_batch(reader, batch, err)) == BERGY_LIMIT && reader->batch_rows > 1) {
        bg_column_dispose(batch);
        reader->batch_rows = BG_MAX(reader->batch_rows / SHRINK_FACTOR, 1);
        reader->row = row;
    }
    if (rc != BERGY_OK || batch->length == 0) {
        bg_column_dispose(batch);
        reader->row = reader->stripe->row_count;
    }
    source->progress.rows += batch->length;
    return bg_blame_stored(reader->read->file->input, rc, err);
}

static void add_span(struct bg_buf *spans, struct orc_stream *stream)
{
    struct bg_wanted_range span = { stream->start, stream->end, &stream->window };
    bg_buf_append(spans, &span, sizeof span);
}

/* The indexes are wanted only by a reader that may skip. */
static bergy_status coalesce_reads(struct stripe_reader *reader, struct pass *pass,
                                   bergy_error *err)
{
    bool may_skip = reader->match != BG_MATCH_ALL || reader->read->request.mask_deleted != NULL;
    struct orc_stream *streams[ORC_DATA_STREAMS];
    struct bg_buf spans = { 0 };

    for (size_t i = 0; i < pass->decoders.count; i++) {
        orc_decoder_streams(&pass->decoders.all[i], streams);
        for (size_t j = 0; j < ORC_DATA_STREAMS; j++) {
            add_span(&spans, streams[j]);
        }
        if (may_skip) {
            add_span(&spans, &pass->decoders.all[i].index);
        }
    }
    return bg_coalesce_reads(&spans, err);
}

static bergy_status start_pass(struct stripe_reader *reader, struct pass *pass,
                               const struct orc_plan *plan, bergy_error *err)
{
    bergy_status rc;

    if (plan == NULL) {
        return BERGY_OK;
    }
    BG_TRY(orc_decoders_init(&pass->decoders, plan, &reader->directory, err));
    BG_TRY(bg_column_init(&pass->rows, plan->root.field->type, err));
    BG_TRY(bg_input_is_remote(plan->file->input) ? coalesce_reads(reader, pass, err) : BERGY_OK);
done:
    return rc;
}

/* A wide table gets fewer rows in a batch, at a guess of 16 bytes for each value. */
static size_t choose_batch_rows(const struct orc_read *read)
{
    return BG_MIN(read->request.batch_rows, BATCH_BYTES / (16 * read->projected->field_count) + 1);
}

static bergy_status start(struct stripe_reader *reader, size_t stripe, bergy_error *err)
{
    const struct orc_read *read = reader->read;
    const struct orc_decoders *tested = &reader->passes[TESTED].decoders;
    bergy_status rc;

    BG_TRY(orc_directory_read(read->file, stripe, &reader->directory, err));
    reader->is_utc = orc_zone_is_utc(reader->directory.zone_name);
    reader->match = orc_read_judge(read, stripe, reader->is_utc);
    if (reader->match == BG_MATCH_NONE) {
        return BERGY_OK;
    }
    reader->works = bg_alloc(read->request.threads, sizeof *reader->works);
    BG_TRY(bg_allocated(reader->works, err));
    BG_TRY(start_pass(reader, &reader->passes[PROJECTED], read->projected, err));
    BG_TRY(start_pass(reader, &reader->passes[TESTED],
                      reader->match == BG_MATCH_SOME ? read->tested : NULL, err));
    BG_TRY(start_pass(reader, &reader->passes[KEYS], read->keys, err));
    BG_TRY(orc_check_root(reader->passes[PROJECTED].decoders.all, reader->stripe->row_count,
                          reader->works, err));
    for (size_t i = 1; uses_row_index(reader) && i < tested->count; i++) {
        BG_TRY(orc_decoder_load_index(&tested->all[i], reader->works, err));
    }
    reader->batch_rows = choose_batch_rows(read);
done:
    return rc;
}

bergy_status orc_read_stripe(const struct orc_read *read, size_t stripe, struct bg_source **out,
                             bergy_error *err)
{
    *out = NULL;
    if (orc_read_skips(read, stripe)) {
        return BERGY_OK;
    }
    struct stripe_reader *reader = BG_NEW(struct stripe_reader);
    if (reader == NULL) {
        return bg_no_memory(err);
    }
    reader->source = (struct bg_source){ .type = read->request.projection,
                                         .next = next_batch,
                                         .close = close_stripe };
    reader->read = read;
    reader->stripe = &read->file->stripes[stripe];
    bergy_status rc = start(reader, stripe, err);
    if (rc != BERGY_OK || reader->match == BG_MATCH_NONE) {
        close_stripe(&reader->source);
    } else {
        *out = &reader->source;
    }
    return bg_blame_stored(read->file->input, rc, err);
}

/*
 * Reading Avro rows, a stretch of records at a time. A filter and equality deletes each get a pass
 * that decodes only their fields. A last pass decodes the rows that are kept.
 */
#include "format/avro/reader.h"

#include "base/alloc.h"
#include "column/build.h"
#include "expr/evaluate.h"
#include "format/avro/container.h"
#include "format/avro/plan.h"

#define STRETCH_ROWS 1024
#define BATCH_BYTES (64 * BG_MIB) /* A batch ends after the stretch that passes this. */

/* Some fields of a stretch, which decide the rows to keep. */
struct pass {
    struct bg_avro_plan *plan; /* NULL if the pass is not needed. */
    struct bg_column rows;
};

struct avro_source {
    struct bg_source source;
    struct bg_read_request request;
    struct bg_arena arena;
    struct bg_avro_file file;
    const struct bg_avro_type *record;
    struct bg_avro_plan *plan;
    struct pass tested, keys;
    struct bg_buf keep;
    uint64_t position; /* Of the stretch's first row. */
    bool is_done;
};

/* Decodes the next `count` rows' fields, and comes back. */
static bergy_status run_pass(struct avro_source *avro, struct pass *pass, size_t count,
                             bergy_error *err)
{
    struct bg_cursor start = avro->file.block;
    bergy_status rc = BERGY_OK;

    bg_column_clear(&pass->rows);
    for (size_t i = 0; i < count; i++) {
        BG_TRY(
            bg_avro_plan_read(pass->plan, &avro->file.block, avro->position + i, &pass->rows, err));
        BG_TRY(bg_avro_file_check(&avro->file, err));
    }
    avro->file.block = start;
done:
    return rc;
}

/* Sets the bits of those of the next `count` rows that match and are not deleted. */
static bergy_status choose_rows(struct avro_source *avro, size_t count, bergy_error *err)
{
    const struct bg_read_request *request = &avro->request;
    bergy_status rc;

    if (avro->tested.plan != NULL) {
        BG_TRY(run_pass(avro, &avro->tested, count, err));
        BG_TRY(bg_filter_evaluate(request->filter, &avro->tested.rows, &avro->keep, err));
    } else {
        BG_TRY(bg_buf_resize(&avro->keep, bg_bits_bytes(count), err));
        bg_bits_fill(avro->keep.data, 0, count, true);
    }
    if (request->mask_deleted != NULL) {
        request->mask_deleted(request->mask_context, avro->position, count, avro->keep.data);
    }
    if (request->mask_keys != NULL) {
        BG_TRY(run_pass(avro, &avro->keys, count, err));
        BG_TRY(request->mask_keys(request->mask_context, &avro->keys.rows, avro->keep.data, err));
    }
done:
    return rc;
}

static bergy_status read_stretch(struct avro_source *avro, size_t count, struct bg_column *batch,
                                 bergy_error *err)
{
    bergy_status rc;

    BG_TRY(choose_rows(avro, count, err));
    for (size_t i = 0; i < count; i++) {
        if (bg_bit_get(avro->keep.data, i)) {
            BG_TRY(
                bg_avro_plan_read(avro->plan, &avro->file.block, avro->position + i, batch, err));
        } else {
            bg_avro_skip(&avro->file.block, avro->record);
        }
        BG_TRY(bg_avro_file_check(&avro->file, err));
    }
    avro->position += count;
    avro->file.records_left -= count;
done:
    return rc;
}

static void report_progress(struct avro_source *avro)
{
    bergy_progress *progress = &avro->source.progress;
    uint64_t bytes = bg_avro_file_position(&avro->file);
    if (avro->request.counts != NULL) {
        atomic_fetch_add(&avro->request.counts->bytes_read, bytes - progress->bytes);
    }
    progress->bytes = bytes;
    progress->rows = avro->position;
}

static bergy_status next_batch(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct avro_source *avro = (struct avro_source *)source;
    size_t most = avro->request.batch_rows > 0 ? avro->request.batch_rows : BG_BATCH_ROWS;
    bergy_status rc;

    BG_TRY(bg_column_init(batch, source->type, err));
    while (!avro->is_done && batch->length < most && bg_column_bytes(batch) < BATCH_BYTES) {
        BG_TRY(bg_avro_file_advance(&avro->file, err));
        size_t count = BG_MIN(avro->file.records_left, BG_MIN(most - batch->length, STRETCH_ROWS));
        avro->is_done = count == 0;
        if (count > 0) {
            BG_TRY(read_stretch(avro, count, batch, err));
        }
    }
    report_progress(avro);
done:
    if (rc != BERGY_OK) {
        avro->is_done = true;
        bg_error_prefix(err, "cannot read %s", bg_input_location(avro->file.input));
    }
    if (rc != BERGY_OK || batch->length == 0) {
        bg_column_dispose(batch);
    }
    return rc;
}

static void close_source(struct bg_source *source)
{
    struct avro_source *avro = (struct avro_source *)source;
    bg_column_dispose(&avro->tested.rows);
    bg_column_dispose(&avro->keys.rows);
    bg_buf_dispose(&avro->keep);
    bg_avro_file_dispose(&avro->file);
    bg_arena_dispose(&avro->arena);
    bg_free(avro);
}

static bergy_status plan_pass(struct avro_source *avro, const struct bg_type *type,
                              struct pass *out, bergy_error *err)
{
    bergy_status rc =
        bg_avro_plan_new(avro->record, type, &avro->request, &avro->arena, &out->plan, err);
    return rc == BERGY_OK ? bg_column_init(&out->rows, type, err) : rc;
}

static bergy_status plan_filter(struct avro_source *avro, bergy_error *err)
{
    const struct bg_read_request *request = &avro->request;
    const struct bg_type *type =
        bg_tested_fields(request->filter_fields, request->filter, &avro->arena);
    return type != NULL ? plan_pass(avro, type, &avro->tested, err) : bg_no_memory(err);
}

bergy_status bg_avro_source_open(struct bg_input *input, const struct bg_read_request *request,
                                 struct bg_source **out, bergy_error *err)
{
    struct avro_source *avro = BG_NEW(struct avro_source);
    enum bg_op op = request->filter != NULL ? request->filter->op : BG_TRUE;
    bergy_status rc;

    *out = NULL;
    if (avro == NULL) {
        return bg_no_memory(err);
    }
    avro->source = (struct bg_source){
        request->projection, next_batch, close_source, { .total_bytes = bg_input_size(input) }
    };
    avro->request = *request;
    avro->is_done = op == BG_FALSE;
    BG_TRY(bg_avro_file_open(&avro->file, input, err));
    BG_TRY(bg_avro_file_schema(&avro->file, &avro->arena, &avro->record, err));
    BG_TRY(bg_avro_plan_new(avro->record, request->projection, request, &avro->arena, &avro->plan,
                            err));
    if (op != BG_TRUE && op != BG_FALSE) {
        BG_TRY(plan_filter(avro, err));
    }
    if (request->mask_keys != NULL) {
        BG_TRY(plan_pass(avro, request->key_fields, &avro->keys, err));
    }
    *out = &avro->source;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read %s", bg_input_location(input));
        close_source(&avro->source);
    }
    return rc;
}

/* Nothing lists a file's blocks, so all of it is one part, which reads the header for itself. */
static bergy_status open_file(struct bg_table_file *file, bergy_error *err)
{
    (void)err;
    file->part_count = 1;
    return BERGY_OK;
}

static bergy_status read_part(const struct bg_table_file *file, size_t part, struct bg_source **out,
                              bergy_error *err)
{
    (void)part;
    return bg_avro_source_open(file->input, file->request, out, err);
}

const struct bg_read_methods bg_avro_read_methods = { .open = open_file, .part = read_part };

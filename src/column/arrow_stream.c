/* Sources as Arrow streams, and Arrow streams as sources (the C stream interface). */
#include "column/arrow.h"

#include <errno.h>

#include "base/alloc.h"
#include "base/arguments.h"
#include "column/arrow_import.h"

/*
 * Larger batches from elsewhere are cut up, so that copies stay small and threads share the work.
 */
#define MAX_PIECE_ROWS (4 * BG_BATCH_ROWS)

static const struct {
    bergy_status status;
    int code;
} error_codes[] = {
    { BERGY_INVALID, EINVAL },      { BERGY_NO_MEMORY, ENOMEM }, { BERGY_UNSUPPORTED, ENOSYS },
    { BERGY_CANCELLED, ECANCELED }, { BERGY_NOT_FOUND, ENOENT },
};

struct exported {
    struct bg_source *source;
    bergy_layout layout;
    bool ended;
    bergy_error failure; /* Once set it stays, so that a failure is never taken for the end. */
};

static int code_of(bergy_status status)
{
    for (size_t i = 0; i < BG_COUNT(error_codes); i++) {
        if (error_codes[i].status == status) {
            return error_codes[i].code;
        }
    }
    return status == BERGY_OK ? 0 : EIO;
}

/*
 * Keeps the first failure. `error` is ignored after a success, since it may hold a fault that the
 * step recovered from.
 */
static int settle(struct exported *self, bergy_status status, const bergy_error *error)
{
    if (status != BERGY_OK && self->failure.status == BERGY_OK) {
        self->failure = *error;
        self->failure.status = status;
    }
    return code_of(status);
}

static int exported_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    struct exported *self = stream->private_data;
    bergy_error error = { 0 };
    return settle(self, bg_type_to_arrow(self->source->type, self->layout, out, &error), &error);
}

static bergy_status next_array(struct bg_source *source, bergy_layout layout,
                               struct ArrowArray *out, bergy_error *err)
{
    struct bg_column batch = { 0 };
    bergy_status rc = bg_source_next(source, &batch, err);
    *out = (struct ArrowArray){ 0 };
    if (rc == BERGY_OK && batch.length > 0) {
        return bg_column_to_arrow(&batch, layout, out, err);
    }
    bg_column_dispose(&batch);
    return rc;
}

static int exported_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct exported *self = stream->private_data;
    bergy_error error = { 0 };

    if (self->ended || self->failure.status != BERGY_OK) {
        *out = (struct ArrowArray){ 0 };
        return code_of(self->failure.status);
    }
    bergy_status status = next_array(self->source, self->layout, out, &error);
    self->ended = out->release == NULL;
    return settle(self, status, &error);
}

static const char *exported_error(struct ArrowArrayStream *stream)
{
    const struct exported *self = stream->private_data;
    return self->failure.status != BERGY_OK ? self->failure.message : NULL;
}

static void exported_release(struct ArrowArrayStream *stream)
{
    struct exported *self = stream->private_data;
    bg_source_close(self->source);
    bg_free(self);
    stream->release = NULL;
}

bergy_status bg_source_to_arrow(struct bg_source *source, bergy_layout layout,
                                struct ArrowArrayStream *out, bergy_error *err)
{
    bergy_status rc;

    *out = (struct ArrowArrayStream){ 0 };
    BG_TRY(bg_layout_check(layout, err));
    struct exported *self = BG_NEW(struct exported);
    BG_TRY(bg_allocated(self, err));
    self->source = source;
    self->layout = layout;
    *out = (struct ArrowArrayStream){ exported_schema, exported_next, exported_error,
                                      exported_release, self };
    source = NULL;
done:
    bg_source_close(source);
    return rc;
}

static struct exported *as_exported(const struct ArrowArrayStream *stream)
{
    bool ours = stream->release == exported_release && stream->get_next == exported_next;
    return ours ? stream->private_data : NULL;
}

static bergy_status stream_failure(struct ArrowArrayStream *stream, int code, bergy_error *err)
{
    bergy_status status = BERGY_IO;
    if (as_exported(stream) != NULL) {
        return bg_error_copy(err, &as_exported(stream)->failure);
    }
    for (size_t i = 0; i < BG_COUNT(error_codes); i++) {
        status = error_codes[i].code == code ? error_codes[i].status : status;
    }
    const char *message = stream->get_last_error != NULL ? stream->get_last_error(stream) : NULL;
    bg_error_set(err, status, "the Arrow stream failed");
    if (message != NULL) {
        bg_error_append(err, ": %s", message);
    } else {
        bg_error_append_errno(err, code);
    }
    return status;
}

static bergy_status check_stream(const struct ArrowArrayStream *stream, bergy_error *err)
{
    if (stream == NULL || stream->release == NULL || stream->get_next == NULL ||
        stream->get_schema == NULL) {
        return bg_fail(err, BERGY_INVALID, "the Arrow stream is missing or was already released");
    }
    return BERGY_OK;
}

bergy_status bg_arrow_stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out,
                                    bergy_error *err)
{
    bergy_status rc = check_stream(stream, err);
    int code = rc == BERGY_OK ? stream->get_schema(stream, out) : 0;
    if (code != 0) {
        out->release = NULL;
        return stream_failure(stream, code, err);
    }
    return rc;
}

bergy_status bergy_stream_next(struct ArrowArrayStream *stream, struct ArrowArray *out,
                               bergy_error *err)
{
    BG_REQUIRE(BG_ARG(stream), BG_OUT(out));
    bergy_status rc;

    *out = (struct ArrowArray){ 0 };
    BG_TRY(check_stream(stream, err));
    int code = stream->get_next(stream, out);
    if (code != 0) {
        *out = (struct ArrowArray){ 0 };
        rc = stream_failure(stream, code, err);
    }
done:
    return rc;
}

void bergy_batches_dispose(bergy_batches *batches)
{
    if (batches == NULL) {
        return;
    }
    for (uint64_t i = 0; batches->batches != NULL && i < batches->batch_count; i++) {
        if (batches->batches[i].release != NULL) {
            batches->batches[i].release(&batches->batches[i]);
        }
    }
    if (batches->schema.release != NULL) {
        batches->schema.release(&batches->schema);
    }
    bg_free(batches->batches);
    *batches = (bergy_batches){ 0 };
}

bergy_status bg_source_drain(struct bg_source *source, bergy_layout layout, bergy_batches *out,
                             bergy_error *err)
{
    bergy_status rc;

    *out = (bergy_batches){ 0 };
    BG_TRY(bg_type_to_arrow(source->type, layout, &out->schema, err));
    for (size_t room = 0;; out->batch_count++) {
        if (out->batch_count == room) {
            room = room * 2 + 16;
            struct ArrowArray *grown = bg_realloc(out->batches, room, sizeof *grown);
            BG_TRY(bg_allocated(grown, err));
            out->batches = grown;
        }
        struct ArrowArray *array = &out->batches[out->batch_count];
        BG_TRY(next_array(source, layout, array, err));
        if (array->release == NULL) {
            break;
        }
        out->row_count += (uint64_t)array->length;
    }
done:
    if (rc != BERGY_OK) {
        bergy_batches_dispose(out);
    }
    bg_source_close(source);
    return rc;
}

/* A foreign batch, which the columns cut from it share. */
struct held_array {
    struct bg_ref ref;
    struct ArrowArray array;
};

struct imported {
    struct bg_source source;
    struct ArrowArrayStream stream;
    struct bg_arena arena;
    const struct bg_arrow_plan *plan;
    struct held_array *held;
    size_t taken; /* Rows of `held`. */
    size_t piece_rows;
    size_t threads;
    bool ended;
    bergy_error failure;
};

static void destroy_held(struct bg_ref *ref)
{
    struct held_array *held = (struct held_array *)ref;
    if (held->array.release != NULL) {
        held->array.release(&held->array);
    }
    bg_free(held);
}

static void drop_held(struct imported *self)
{
    bg_ref_release((struct bg_ref *)self->held);
    self->held = NULL;
}

/* Holds the next batch that has rows, unless the stream ends first. */
static bergy_status fetch_array(struct imported *self, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    while (self->held == NULL && !self->ended) {
        self->held = BG_NEW(struct held_array);
        BG_TRY(bg_allocated(self->held, err));
        bg_ref_init(&self->held->ref, destroy_held);
        BG_TRY(bergy_stream_next(&self->stream, &self->held->array, err));
        self->taken = 0;
        self->piece_rows = MAX_PIECE_ROWS;
        self->ended = self->held->array.release == NULL;
        if (self->ended || self->held->array.length == 0) {
            drop_held(self);
        }
    }
done:
    return rc;
}

static bergy_status import_piece(struct imported *self, struct bg_column *batch, bergy_error *err)
{
    const struct ArrowArray *array = &self->held->array;
    struct bg_arrow_import import;
    bergy_status rc;
    size_t count;

    do {
        count = BG_MIN(self->piece_rows, (size_t)array->length - self->taken);
        import = (struct bg_arrow_import){ .owner = &self->held->ref,
                                           .threads = self->threads,
                                           .err = err };
        bg_column_dispose(batch);
        rc = bg_import_array(&import, self->plan, array, self->taken, count, NULL, batch);
        self->piece_rows = rc == BERGY_LIMIT ? count / 2 : self->piece_rows;
    } while (rc == BERGY_LIMIT && count > 1);
    if (rc == BERGY_OK && batch->null_count > 0) {
        import.bad_row = bg_bits_next(batch->validity.data, 0, count, false);
        rc = bg_fail(err, BERGY_INVALID, "a whole row of an Arrow batch is null");
    }
    if (rc != BERGY_OK && import.bad_path != NULL && import.bad_path[0] != '\0') {
        bg_error_prefix(err, "column '%s'", import.bad_path);
    }
    if (rc != BERGY_OK && import.bad_row != BG_NO_ROW) {
        bg_error_prefix(err, "row %zu", (size_t)self->source.progress.rows + import.bad_row + 1);
    }
    return rc;
}

static bergy_status imported_next(struct bg_source *source, struct bg_column *batch,
                                  bergy_error *err)
{
    struct imported *self = (struct imported *)source;
    bergy_status rc;

    BG_TRY(self->failure.status);
    BG_TRY(fetch_array(self, &self->failure));
    if (!self->ended) {
        BG_TRY(import_piece(self, batch, &self->failure));
        self->taken += batch->length;
        source->progress.rows += batch->length;
        source->progress.bytes += bg_column_bytes(batch);
        if (self->taken == (size_t)self->held->array.length) {
            drop_held(self);
        }
    }
done:
    self->failure.status = rc;
    if (rc != BERGY_OK) {
        bg_column_dispose(batch);
        bg_error_copy(err, &self->failure);
    }
    return rc;
}

static void imported_close(struct bg_source *source)
{
    struct imported *self = (struct imported *)source;
    drop_held(self);
    self->stream.release(&self->stream);
    bg_arena_dispose(&self->arena);
    bg_free(self);
}

static bergy_status import_stream(struct ArrowArrayStream *stream, size_t threads,
                                  struct bg_source **out, bergy_error *err)
{
    struct imported *self = BG_NEW(struct imported);
    struct ArrowSchema schema = { 0 };
    bergy_status rc;

    if (self == NULL) {
        return bg_no_memory(err);
    }
    self->source = (struct bg_source){ .next = imported_next, .close = imported_close };
    self->threads = threads;
    self->stream = *stream;
    stream->release = NULL;
    BG_TRY(bg_arrow_stream_schema(&self->stream, &schema, err));
    BG_TRY(bg_arrow_plan_new(&schema, &self->arena, &self->plan, err));
    self->source.type = self->plan->type;
    *out = &self->source;
done:
    if (schema.release != NULL) {
        schema.release(&schema);
    }
    if (rc != BERGY_OK) {
        imported_close(&self->source);
    }
    return rc;
}

bergy_status bg_source_from_arrow(struct ArrowArrayStream *stream, size_t threads,
                                  struct bg_source **out, bergy_error *err)
{
    bergy_status rc;

    *out = NULL;
    BG_TRY(check_stream(stream, err));
    struct exported *ours = as_exported(stream);
    if (ours != NULL && ours->ended && ours->failure.status == BERGY_OK) {
        rc = bg_fail(err, BERGY_INVALID, "the stream of rows was already read: make it again");
    } else if (ours != NULL && ours->failure.status == BERGY_OK &&
               ours->layout <= BERGY_LAYOUT_LARGE) {
        *out = ours->source;
        ours->source = NULL;
    } else {
        BG_TRY(import_stream(stream, threads, out, err));
    }
done:
    if (stream != NULL && stream->release != NULL) {
        stream->release(stream);
    }
    return rc;
}

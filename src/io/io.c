/* Reading and writing files, as calls on the back end that the router picks. */
#include "io/io.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/ref.h"
#include "io/backends.h"
#include "io/call.h"
#include "io/location.h"

/* Enough for most metadata files and manifests to come whole with the request that opens them. */
#define HEAD_BYTES BG_MIB

struct bg_input {
    struct bg_ref ref;
    bergy_io *io;
    const struct bg_mount *mount; /* NULL for an input from a spill. */
    void *file;
    struct bg_spill spill;
    uint64_t size;
    char location[];
};

struct bg_output {
    bergy_io *io;
    const struct bg_mount *mount; /* NULL for an output to a function. */
    bergy_status (*function)(void *context, const void *data, size_t len, bergy_error *err);
    void *file; /* Or the function's context. */
    uint64_t size;
    bool is_open;
    bool has_failed; /* After a lost write the file must never pass for complete. */
    char location[];
};

static void destroy_input(struct bg_ref *ref)
{
    struct bg_input *input = (struct bg_input *)ref;
    if (input->mount != NULL && input->mount->storage.close != NULL) {
        input->mount->storage.close(input->mount->context, input->file);
    }
    bg_spill_dispose(&input->spill);
    bergy_io_release(input->io);
    bg_free(input);
}

/* `len` bytes at `offset` will be read first. */
static bergy_status open_input(bergy_io *io, const char *location, uint64_t offset, size_t len,
                               struct bg_input **out, bergy_error *err)
{
    struct bg_input *input = bg_alloc(1, sizeof *input + strlen(location) + 1);
    struct bg_io_call call;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_io_call_start(&call, io, location, BG_IO_READS));
    BG_TRY(bg_allocated(input, &call.error));
    BG_TRY(bg_io_call_require(call.mount->storage.open != NULL, &call));
    const bergy_storage *storage = &call.mount->storage;
    const char *actual = bg_buf_text(&call.actual);
    BG_TRY(
        storage->open_ahead != NULL && len > 0
            ? storage->open_ahead(call.mount->context, actual, offset, len, &input->file,
                                  &input->size, &call.error)
            : storage->open(call.mount->context, actual, &input->file, &input->size, &call.error));
    bg_ref_init(&input->ref, destroy_input);
    input->io = bergy_io_retain(io);
    input->mount = call.mount;
    memcpy(input->location, location, strlen(location) + 1);
    *out = input;
    input = NULL;
done:
    bg_free(input);
    return bg_io_call_end(&call, rc, "open", location, err);
}

bergy_status bg_input_open(bergy_io *io, const char *location, struct bg_input **out,
                           bergy_error *err)
{
    return open_input(io, location, 0, HEAD_BYTES, out, err);
}

bergy_status bg_input_open_tail(bergy_io *io, const char *location, uint64_t size_bytes,
                                size_t tail_bytes, struct bg_input **out, bergy_error *err)
{
    size_t len = BG_MIN(size_bytes, tail_bytes);
    return open_input(io, location, size_bytes - len, len, out, err);
}

bergy_status bg_input_from_spill(const char *name, struct bg_spill *spill, struct bg_input **out,
                                 bergy_error *err)
{
    struct bg_input *input = *out = bg_alloc(1, sizeof *input + strlen(name) + 1);
    if (input == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&input->ref, destroy_input);
    input->spill = *spill;
    input->size = spill->size;
    *spill = (struct bg_spill){ 0 };
    memcpy(input->location, name, strlen(name) + 1);
    return BERGY_OK;
}

struct bg_input *bg_input_retain(struct bg_input *input)
{
    bg_ref_retain(&input->ref);
    return input;
}

bool bg_input_is_fetched(const struct bg_input *input)
{
    return input->mount == &input->io->cloud_mount && input->size <= HEAD_BYTES;
}

uint64_t bg_input_size(const struct bg_input *input)
{
    return input->size;
}

const char *bg_input_location(const struct bg_input *input)
{
    return input->location;
}

static bergy_status check_range(const struct bg_input *input, uint64_t offset, uint64_t len,
                                bergy_error *err)
{
    if (offset <= input->size && len <= input->size - offset) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_CORRUPT,
                   "%s is damaged or cut short: %" PRIu64 " bytes at %" PRIu64
                   " pass its end at %" PRIu64,
                   input->location, len, offset, input->size);
}

bergy_status bg_input_read(struct bg_input *input, uint64_t offset, void *out, size_t len,
                           bergy_error *err)
{
    bergy_error cause;
    bergy_status rc = check_range(input, offset, len, err);
    if (rc != BERGY_OK || len == 0) {
        return rc;
    }
    if (input->mount == NULL) {
        return bg_spill_read(&input->spill, offset, out, len, err);
    }
    if (input->mount !=
        &input->io->cloud_mount) { /* The cloud back end counts its real requests itself. */
        bg_traffic_add(&bg_io_bare(input->io)->traffic, 1, len);
    }
    cause.message[0] = '\0';
    rc = input->mount->storage.read(input->mount->context, input->file, offset, out, len, &cause);
    return bg_io_call_explain(rc, &cause, "read", input->location, err);
}

bergy_status bg_input_read_into(struct bg_input *input, uint64_t offset, uint64_t len,
                                struct bg_buf *out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(check_range(input, offset, len, err));
    if (!bg_buf_reserve(out, len)) {
        return bg_buf_status(out, err);
    }
    BG_TRY(bg_input_read(input, offset, out->data + out->len, len, err));
    out->len += len;
done:
    return rc;
}

void bg_input_close(struct bg_input *input)
{
    bg_ref_release(input != NULL ? &input->ref : NULL);
}

static struct bg_output *new_output(const char *location)
{
    struct bg_output *output = bg_alloc(1, sizeof *output + strlen(location) + 1);
    if (output != NULL) {
        memcpy(output->location, location, strlen(location) + 1);
    }
    return output;
}

bergy_status bg_output_create(bergy_io *io, const char *location, struct bg_output **out,
                              bergy_error *err)
{
    return bg_output_create_among(io, location, NULL, out, err);
}

bergy_status bg_output_create_among(bergy_io *io, const char *location, struct bg_disk_sync *later,
                                    struct bg_output **out, bergy_error *err)
{
    struct bg_output *output = new_output(location);
    struct bg_io_call call;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_io_call_start(&call, io, location, BG_IO_CHANGES));
    BG_TRY(bg_allocated(output, &call.error));
    BG_TRY(bg_io_call_require(call.mount->storage.create != NULL, &call));
    const bergy_storage *storage = &call.mount->storage;
    const char *actual = bg_buf_text(&call.actual);
    BG_TRY(storage->create == bg_local_storage.create && storage->finish == bg_local_storage.finish
               ? bg_local_create(actual, later, &output->file, &call.error)
               : storage->create(call.mount->context, actual, &output->file, &call.error));
    output->io = bergy_io_retain(io);
    output->mount = call.mount;
    output->is_open = true;
    *out = output;
    output = NULL;
done:
    bg_free(output);
    return bg_io_call_end(&call, rc, "create", location, err);
}

bergy_status bg_output_to_function(const char *name,
                                   bergy_status (*write)(void *context, const void *data,
                                                         size_t len, bergy_error *err),
                                   void *context, struct bg_output **out, bergy_error *err)
{
    *out = new_output(name);
    if (*out == NULL) {
        return bg_no_memory(err);
    }
    (*out)->function = write;
    (*out)->file = context;
    return BERGY_OK;
}

bergy_status bg_output_write(struct bg_output *output, struct bg_str bytes, bergy_error *err)
{
    const struct bg_mount *mount = output->mount;
    bergy_error cause;
    if (bytes.len == 0) {
        return BERGY_OK;
    }
    cause.message[0] = '\0';
    bergy_status rc = mount != NULL ? mount->storage.write(mount->context, output->file, bytes.data,
                                                           bytes.len, &cause)
                                    : output->function(output->file, bytes.data, bytes.len, &cause);
    output->size += bytes.len;
    output->has_failed |= rc != BERGY_OK;
    return bg_io_call_explain(rc, &cause, "write", output->location, err);
}

bergy_status bg_output_copy(struct bg_output *output, struct bg_input *input, uint64_t offset,
                            size_t len, struct bg_buf *scratch, bergy_error *err)
{
    bool is_local = input->mount != NULL && input->mount->storage.read == bg_local_storage.read &&
                    output->mount != NULL && output->mount->storage.write == bg_local_storage.write;
    size_t copied = is_local ? bg_local_copy_range(input->file, offset, len, output->file) : 0;
    bergy_status rc = BERGY_OK;

    output->size += copied;
    scratch->len = 0;
    if (copied < len) {
        BG_TRY(bg_input_read_into(input, offset + copied, len - copied, scratch, err));
        BG_TRY(bg_output_write(output, bg_buf_view(scratch), err));
    }
done:
    return rc;
}

uint64_t bg_output_size(const struct bg_output *output)
{
    return output->size;
}

const char *bg_output_location(const struct bg_output *output)
{
    return output->location;
}

bergy_status bg_output_finish(struct bg_output *output, bergy_error *err)
{
    bergy_error cause;
    bergy_status rc = BERGY_OK;
    cause.message[0] = '\0';
    if (output->has_failed) {
        rc = bg_fail(&cause, BERGY_IO, "an earlier write failed");
    } else if (output->is_open) {
        rc = output->mount->storage.finish(output->mount->context, output->file, &cause);
        output->is_open = output->has_failed = rc != BERGY_OK;
    }
    return bg_io_call_explain(rc, &cause, "finish", output->location, err);
}

void bg_output_close(struct bg_output *output)
{
    if (output == NULL) {
        return;
    }
    if (output->is_open) {
        output->mount->storage.abort(output->mount->context, output->file);
    }
    bergy_io_release(output->io);
    bg_free(output);
}

bergy_status bg_io_read_all(bergy_io *io, const char *location, uint64_t max_bytes,
                            struct bg_buf *out, bergy_error *err)
{
    struct bg_input *input = NULL;
    bergy_status rc;

    BG_TRY(bg_input_open(io, location, &input, err));
    if (input->size > max_bytes) {
        BG_TRY(bg_fail(err, BERGY_LIMIT, "%s has %" PRIu64 " bytes, and the limit is %" PRIu64,
                       location, input->size, max_bytes));
    }
    BG_TRY(bg_input_read_into(input, 0, input->size, out, err));
done:
    bg_input_close(input);
    return rc;
}

bergy_status bg_io_write_all(bergy_io *io, const char *location, struct bg_str bytes,
                             bergy_error *err)
{
    struct bg_output *output = NULL;
    bergy_status rc;

    BG_TRY(bg_output_create(io, location, &output, err));
    BG_TRY(bg_output_write(output, bytes, err));
    BG_TRY(bg_output_finish(output, err));
done:
    bg_output_close(output);
    return rc;
}

bergy_status bg_io_size(bergy_io *io, const char *location, uint64_t *out, bergy_error *err)
{
    struct bg_input *input = NULL;
    bergy_status rc = open_input(io, location, 0, 0, &input, err);
    *out = input != NULL ? input->size : *out;
    bg_input_close(input);
    return rc;
}

bergy_status bg_io_exists(bergy_io *io, const char *location, bool *out, bergy_error *err)
{
    bergy_status rc = bg_io_size(io, location, &(uint64_t){ 0 }, err);
    *out = rc == BERGY_OK;
    return rc == BERGY_NOT_FOUND ? BERGY_OK : rc;
}

static bergy_status put(bergy_io *io, const char *location, struct bg_str bytes, bool may_replace,
                        bergy_error *err)
{
    struct bg_io_call call;
    bergy_status rc;

    BG_TRY(bg_io_call_start(&call, io, location, BG_IO_CHANGES));
    BG_TRY(bg_io_call_require(call.mount->storage.put != NULL, &call));
    BG_TRY(call.mount->storage.put(call.mount->context, bg_buf_text(&call.actual), bytes.data,
                                   bytes.len, may_replace, &call.error));
done:
    return bg_io_call_end(&call, rc, "write", location, err);
}

bergy_status bg_io_put_new(bergy_io *io, const char *location, struct bg_str bytes,
                           bergy_error *err)
{
    return put(io, location, bytes, false, err);
}

bergy_status bg_io_replace(bergy_io *io, const char *location, struct bg_str bytes,
                           bergy_error *err)
{
    return put(io, location, bytes, true, err);
}

bergy_status bg_io_probe_put_new(bergy_io *io, const char *folder, bergy_error *err)
{
    struct bg_buf path = { 0 };
    char name[BG_UUID_TEXT_SIZE];
    bergy_status rc;

    bg_uuid_new(name);
    bg_buf_append_str(&path, bg_location_trim(folder));
    bg_buf_printf(&path, "/.probe-%s", name);
    const char *location = bg_buf_text(&path);
    BG_TRY(bg_buf_status(&path, err));
    rc = bg_io_put_new(io, location, bg_str_c("first"), err);
    if (rc == BERGY_OK) {
        rc = bg_io_put_new(io, location, bg_str_c("second"), err);
        if (rc == BERGY_OK) {
            rc = bg_fail(err, BERGY_UNSUPPORTED,
                         "the storage of %s overwrites a file when asked to create it only if it "
                         "is absent, so two writers could lose each other's commits",
                         folder);
        }
        rc = rc == BERGY_EXISTS ? BERGY_OK : rc;
    }
    bg_io_discard(io, location);
done:
    bg_buf_dispose(&path);
    return bg_error_recast(err, rc, BERGY_COMMIT_UNKNOWN, BERGY_IO);
}

bool bg_input_is_remote(const struct bg_input *input)
{
    return input->mount != NULL && input->mount->storage.open_ahead != NULL;
}

struct bg_io_counts bg_io_read_counts(const bergy_io *io)
{
    io = bg_io_bare(io);
    return (struct bg_io_counts){ io->traffic.requests, io->traffic.bytes };
}

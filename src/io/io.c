/* File operations, as calls on the back end that the router picks. */
#include "io/io.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/pool.h"
#include "base/ref.h"
#include "io/location.h"
#include "io/router.h"

/* Enough for most metadata files and manifests to come whole with the request that opens them. */
#define HEAD_BYTES BG_MIB
#define REMOVAL_BATCH 1000
#define REMOVAL_THREADS 8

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

/* One call on a back end, which is promised an error buffer of its own. */
struct call {
    const struct bg_mount *mount;
    struct bg_buf actual;
    bergy_error error;
};

static bergy_status start(struct call *call, const bergy_io *io, const char *location)
{
    call->actual = (struct bg_buf){ 0 };
    call->error.message[0] = '\0';
    return bg_io_route(io, location, &call->mount, &call->actual, &call->error);
}

static bergy_status require(bool has_method, struct call *call)
{
    return has_method ? BERGY_OK
                      : bg_fail(&call->error, BERGY_UNSUPPORTED, "its storage cannot do that");
}

static bergy_status explain(bergy_status status, const bergy_error *cause, const char *verb,
                            const char *location, bergy_error *err)
{
    if (status != BERGY_OK) {
        bg_error_set(err, status, "%.1000s", cause->message);
        bg_error_prefix(err, "cannot %s %s", verb, location);
    }
    return status;
}

static bergy_status end(struct call *call, bergy_status status, const char *verb,
                        const char *location, bergy_error *err)
{
    bg_buf_dispose(&call->actual);
    return explain(status, &call->error, verb, location, err);
}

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
    struct call call;
    bergy_status rc;

    *out = NULL;
    BG_TRY(start(&call, io, location));
    BG_TRY(bg_allocated(input, &call.error));
    BG_TRY(require(call.mount->storage.open != NULL, &call));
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
    return end(&call, rc, "open", location, err);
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
        &input->io->cloud_mount) { /* Which counts the requests that it really makes. */
        bg_traffic_add(&input->io->traffic, 1, len);
    }
    cause.message[0] = '\0';
    rc = input->mount->storage.read(input->mount->context, input->file, offset, out, len, &cause);
    return explain(rc, &cause, "read", input->location, err);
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
    struct bg_output *output = new_output(location);
    struct call call;
    bergy_status rc;

    *out = NULL;
    BG_TRY(start(&call, io, location));
    BG_TRY(bg_allocated(output, &call.error));
    BG_TRY(require(call.mount->storage.create != NULL, &call));
    BG_TRY(call.mount->storage.create(call.mount->context, bg_buf_text(&call.actual), &output->file,
                                      &call.error));
    output->io = bergy_io_retain(io);
    output->mount = call.mount;
    output->is_open = true;
    *out = output;
    output = NULL;
done:
    bg_free(output);
    return end(&call, rc, "create", location, err);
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
    return explain(rc, &cause, "write", output->location, err);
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
    return explain(rc, &cause, "finish", output->location, err);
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

bergy_status bg_io_exists(bergy_io *io, const char *location, bool *out, bergy_error *err)
{
    struct bg_input *input = NULL;
    bergy_status rc = open_input(io, location, 0, 0, &input, err);
    *out = rc == BERGY_OK;
    bg_input_close(input);
    return rc == BERGY_NOT_FOUND ? BERGY_OK : rc;
}

static bergy_status put(bergy_io *io, const char *location, struct bg_str bytes, bool may_replace,
                        bergy_error *err)
{
    struct call call;
    bergy_status rc;

    BG_TRY(start(&call, io, location));
    BG_TRY(require(call.mount->storage.put != NULL, &call));
    BG_TRY(call.mount->storage.put(call.mount->context, bg_buf_text(&call.actual), bytes.data,
                                   bytes.len, may_replace, &call.error));
done:
    return end(&call, rc, "write", location, err);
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

bergy_status bg_io_remove(bergy_io *io, const char *location, bergy_error *err)
{
    struct call call;
    bergy_status rc;

    BG_TRY(start(&call, io, location));
    BG_TRY(require(call.mount->storage.remove != NULL, &call));
    BG_TRY(call.mount->storage.remove(call.mount->context, bg_buf_text(&call.actual), &call.error));
done:
    return end(&call, rc, "delete", location, err);
}

/* Neighbours in a list of locations that one back end serves. */
struct removal {
    const struct bg_mount *mount;
    struct bg_arena arena;
    size_t count;
    const char *actual[REMOVAL_BATCH];
    bool removed[REMOVAL_BATCH];
    atomic_flag has_failed;
    bergy_error error;
};

static bergy_status remove_one(void *context, size_t index, size_t worker, bergy_error *cause)
{
    struct removal *removal = context;
    const struct bg_mount *mount = removal->mount;
    (void)worker;
    bergy_status rc = mount->storage.remove(mount->context, removal->actual[index], cause);
    removal->removed[index] = rc == BERGY_OK;
    if (rc != BERGY_OK && !atomic_flag_test_and_set(&removal->has_failed)) {
        explain(rc, cause, "delete", removal->actual[index], &removal->error);
    }
    return BERGY_OK;
}

/* Takes at least one location, even if it fails. */
static bergy_status gather(struct removal *removal, bergy_io *io, const char *const *locations,
                           size_t count, bergy_error *err)
{
    for (size_t i = 0; i < BG_MIN(count, REMOVAL_BATCH); i++) {
        struct call call;
        bergy_status rc = start(&call, io, locations[i]);
        rc = rc == BERGY_OK ? require(call.mount->storage.remove != NULL, &call) : rc;
        removal->actual[i] = bg_arena_take(&removal->arena, &call.actual);
        removal->removed[i] = false;
        rc = rc == BERGY_OK ? bg_allocated(removal->actual[i], &call.error) : rc;
        if (i > 0 && (rc != BERGY_OK || call.mount != removal->mount)) {
            break;
        }
        removal->count = i + 1;
        if (rc != BERGY_OK) {
            return explain(rc, &call.error, "delete", locations[i], err);
        }
        removal->mount = call.mount;
    }
    return BERGY_OK;
}

static bergy_status remove_gathered(struct removal *removal, bergy_error *err)
{
    const struct bg_mount *mount = removal->mount;
    if (mount->storage.remove_many == NULL) {
        bergy_status rc =
            bg_parallel_for(removal->count, REMOVAL_THREADS, remove_one, removal, err);
        return removal->error.status != BERGY_OK ? bg_error_copy(err, &removal->error) : rc;
    }
    bergy_status rc = mount->storage.remove_many(mount->context, removal->actual, removal->count,
                                                 removal->removed, &removal->error);
    size_t first = 0;
    while (first + 1 < removal->count && removal->removed[first]) {
        first++;
    }
    return explain(rc, &removal->error, "delete", removal->actual[first], err);
}

bergy_status bg_io_remove_many(bergy_io *io, const char *const *locations, size_t count,
                               bool *removed, bergy_error *err)
{
    bergy_status outcome = BERGY_OK;
    for (size_t at = 0; at < count;) {
        struct removal removal = { .has_failed = ATOMIC_FLAG_INIT };
        bergy_error *first_error = outcome == BERGY_OK ? err : NULL;
        bergy_status rc = gather(&removal, io, locations + at, count - at, first_error);
        rc = rc == BERGY_OK ? remove_gathered(&removal, first_error) : rc;
        outcome = outcome == BERGY_OK ? rc : outcome;
        if (removed != NULL) {
            memcpy(removed + at, removal.removed, removal.count * sizeof(bool));
        }
        at += removal.count;
        bg_arena_dispose(&removal.arena);
    }
    return outcome;
}

void bg_io_discard(bergy_io *io, const char *location)
{
    /* A file that stays is an orphan, which harms no reader. */
    bergy_status ignored = bg_io_remove(io, location, NULL);
    (void)ignored;
}

struct listing {
    size_t actual_len, asked_len;
    struct bg_buf location; /* Starts with the folder as it was asked for. */
    bergy_file_visitor visit;
    void *context;
    bool visitor_failed;
};

static bergy_status visit_as_asked(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct listing *listing = context;
    bergy_file_info respelt = *file;
    listing->location.len = listing->asked_len;
    bg_buf_append_text(&listing->location,
                       file->location + strnlen(file->location, listing->actual_len));
    respelt.location = bg_buf_text(&listing->location);
    bergy_status rc = bg_buf_status(&listing->location, err);
    if (rc == BERGY_OK) {
        rc = listing->visit(listing->context, &respelt, err);
        listing->visitor_failed = rc != BERGY_OK;
    }
    return rc;
}

static bergy_status list(bergy_io *io, const char *folder, bool wants_folders,
                         struct listing listing, bergy_error *err)
{
    struct call call;
    bergy_status rc;

    /* The slash keeps `orders` from seeing the files of `orders_v2`. */
    bg_buf_append_str(&listing.location, bg_location_trim(folder));
    bg_buf_append_byte(&listing.location, '/');
    listing.asked_len = listing.location.len;
    BG_TRY(start(&call, io, bg_buf_text(&listing.location)));
    BG_TRY(bg_buf_status(&listing.location, &call.error));
    const bergy_storage *storage = &call.mount->storage;
    __typeof__(storage->list) method = wants_folders ? storage->list_folders : storage->list;
    BG_TRY(require(method != NULL, &call));
    listing.actual_len = call.actual.len;
    BG_TRY(method(call.mount->context, bg_buf_text(&call.actual), visit_as_asked, &listing,
                  &call.error));
done:
    bg_buf_dispose(&listing.location);
    rc = end(&call, rc, "list", folder, err);
    if (listing.visitor_failed) {
        bg_error_set(err, rc, "%s", call.error.message);
    }
    return rc;
}

bergy_status bg_io_list(bergy_io *io, const char *folder, bergy_file_visitor visit, void *context,
                        bergy_error *err)
{
    return list(io, folder, false, (struct listing){ .visit = visit, .context = context }, err);
}

bergy_status bg_io_list_folders(bergy_io *io, const char *folder, bergy_file_visitor visit,
                                void *context, bergy_error *err)
{
    return list(io, folder, true, (struct listing){ .visit = visit, .context = context }, err);
}

bool bg_input_is_remote(const struct bg_input *input)
{
    return input->mount != NULL && input->mount->storage.open_ahead != NULL;
}

struct bg_io_counts bg_io_read_counts(const bergy_io *io)
{
    return (struct bg_io_counts){ io->traffic.requests, io->traffic.bytes };
}

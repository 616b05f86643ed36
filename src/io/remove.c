/* Deleting files: one, or many in batches. */
#include "base/pool.h"
#include "io/call.h"
#include "io/io.h"

#define REMOVAL_BATCH 1000
#define REMOVAL_THREADS 8

bergy_status bg_io_remove(bergy_io *io, const char *location, bergy_error *err)
{
    struct bg_io_call call;
    bergy_status rc;

    BG_TRY(bg_io_call_start(&call, io, location, BG_IO_CHANGES));
    BG_TRY(bg_io_call_require(call.mount->storage.remove != NULL, &call));
    BG_TRY(call.mount->storage.remove(call.mount->context, bg_buf_text(&call.actual), &call.error));
done:
    return bg_io_call_end(&call, rc, "delete", location, err);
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
        bg_io_call_explain(rc, cause, "delete", removal->actual[index], &removal->error);
    }
    return BERGY_OK;
}

/* Takes at least one location, even if it fails. */
static bergy_status gather(struct removal *removal, bergy_io *io, const char *const *locations,
                           size_t count, bergy_error *err)
{
    for (size_t i = 0; i < BG_MIN(count, REMOVAL_BATCH); i++) {
        struct bg_io_call call;
        bergy_status rc = bg_io_call_start(&call, io, locations[i], BG_IO_CHANGES);
        rc = rc == BERGY_OK ? bg_io_call_require(call.mount->storage.remove != NULL, &call) : rc;
        removal->actual[i] = bg_arena_take(&removal->arena, &call.actual);
        removal->removed[i] = false;
        rc = rc == BERGY_OK ? bg_allocated(removal->actual[i], &call.error) : rc;
        if (i > 0 && (rc != BERGY_OK || call.mount != removal->mount)) {
            break;
        }
        removal->count = i + 1;
        if (rc != BERGY_OK) {
            return bg_io_call_explain(rc, &call.error, "delete", locations[i], err);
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
    return bg_io_call_explain(rc, &removal->error, "delete", removal->actual[first], err);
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

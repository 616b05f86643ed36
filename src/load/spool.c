/* Copying a pipe, or what a compressed file holds, to a temporary file. */
#include "load/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/location.h"
#include "io/posix.h"
#include "io/spill.h"
#include "load/text/inflate.h"

#define STEP_BYTES BG_MIB
#define UNPACKED_FREE_MIB 256
#define UNPACKED_MAX_RATIO 250

bergy_status bg_spool(const char *name, bg_byte_reader read, void *context, struct bg_input **out,
                      bergy_error *err)
{
    struct bg_spill spill = { 0 };
    struct bg_buf buffer = { 0 };
    bergy_error failure = { 0 };
    size_t got = 0;
    bergy_status rc;

    BG_TRY(bg_buf_resize(&buffer, STEP_BYTES, &failure));
    do {
        got = 0;
        BG_TRY(read(context, buffer.data, buffer.len, &got, &failure));
        BG_TRY(got > 0 ? bg_spill_append(&spill, bg_str_of(buffer.data, BG_MIN(got, buffer.len)),
                                         &failure)
                       : BERGY_OK);
    } while (got > 0);
    rc = bg_input_from_spill(name, &spill, out, &failure);
done:
    if (rc != BERGY_OK) {
        bg_error_set(err, rc, "cannot read %s: %s", name, failure.message);
    }
    bg_spill_dispose(&spill);
    bg_buf_dispose(&buffer);
    return rc;
}

bergy_status bg_spool_bytes(const char *name, struct bg_str bytes, struct bg_input **out,
                            bergy_error *err)
{
    struct bg_spill spill = { 0 };
    bergy_status rc = bytes.len > 0 ? bg_spill_append(&spill, bytes, err) : BERGY_OK;

    rc = rc == BERGY_OK ? bg_input_from_spill(name, &spill, out, err) : rc;
    bg_spill_dispose(&spill);
    return rc;
}

static bergy_status read_descriptor(void *context, void *buffer, size_t len, size_t *got,
                                    bergy_error *err)
{
    ssize_t count;
    do {
        count = read(*(int *)context, buffer, len);
    } while (count < 0 && errno == EINTR);
    *got = count > 0 ? (size_t)count : 0;
    return count >= 0 ? BERGY_OK : bg_posix_fail(errno, err);
}

bergy_status bg_spool_if_pipe(const char *location, struct bg_input **out, bergy_error *err)
{
    const char *path = bg_location_local_path(location);
    struct stat info;
    *out = NULL;
    if (path == NULL || stat(path, &info) != 0 ||
        !(S_ISFIFO(info.st_mode) || S_ISCHR(info.st_mode))) {
        return BERGY_OK;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        bergy_status rc = bg_posix_fail(errno, err);
        bg_error_prefix(err, "cannot open %s", location);
        return rc;
    }
    bergy_status rc = bg_spool(location, read_descriptor, &descriptor, out, err);
    close(descriptor);
    return rc;
}

bergy_status bg_check_unpacked(uint64_t packed_bytes, uint64_t unpacked_bytes, bergy_error *err)
{
    if (unpacked_bytes <= UNPACKED_FREE_MIB * BG_MIB + (bg_u128)packed_bytes * UNPACKED_MAX_RATIO) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_LIMIT,
                   "it unpacks to more than the limit of %d MiB plus %d times its own size",
                   UNPACKED_FREE_MIB, UNPACKED_MAX_RATIO);
}

struct unpacking {
    struct bg_inflater inflater;
    struct bg_buf bytes;
    uint64_t total_bytes;
};

static bergy_status read_inflated(void *context, void *buffer, size_t len, size_t *got,
                                  bergy_error *err)
{
    struct unpacking *unpacking = context;
    unpacking->bytes.len = 0;
    bergy_status rc = bg_inflater_read(&unpacking->inflater, len, &unpacking->bytes, err);
    *got = unpacking->bytes.len;
    bg_copy(buffer, unpacking->bytes.data, *got);
    unpacking->total_bytes += *got;
    /*
     * Compare with the packed bytes read so far, and not with the whole file, so that a large
     * decompression bomb is caught as early as a small one.
     */
    return rc == BERGY_OK
               ? bg_check_unpacked(unpacking->inflater.offset, unpacking->total_bytes, err)
               : rc;
}

bergy_status bg_spool_if_packed(struct bg_input **input, bergy_error *err)
{
    struct unpacking unpacking = { .inflater.input = *input };
    struct bg_input *plain = NULL;
    bool is_packed = false;
    bergy_status rc;

    BG_TRY(bg_input_is_packed(*input, &is_packed, err));
    if (is_packed) {
        BG_TRY(bg_spool(bg_input_location(*input), read_inflated, &unpacking, &plain, err));
        bg_input_close(*input);
        *input = plain;
    }
done:
    bg_inflater_dispose(&unpacking.inflater);
    bg_buf_dispose(&unpacking.bytes);
    return rc;
}

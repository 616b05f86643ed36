/* Temporary files, unlinked as soon as they are made. */
#include "io/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/posix.h"

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder != NULL && folder[0] != '\0' ? folder : "/tmp";
}

static bergy_status create(struct bg_spill *spill, bergy_error *err)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/bergy-XXXXXX", temporary_folder());
    spill->descriptor = mkostemp(path, O_CLOEXEC);
    if (spill->descriptor < 0) {
        bg_posix_fail(errno, err);
        return BERGY_IO;
    }
    unlink(path);
    spill->is_open = true;
    return BERGY_OK;
}

bergy_status bg_spill_append(struct bg_spill *spill, struct bg_str bytes, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(spill->is_open ? BERGY_OK : create(spill, err));
    BG_TRY(bg_posix_write(spill->descriptor, spill->size, bytes.data, bytes.len, err));
    spill->size += bytes.len;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot write a temporary file in %s (TMPDIR chooses the folder)",
                        temporary_folder());
    }
    return rc;
}

bergy_status bg_spill_read(const struct bg_spill *spill, uint64_t offset, void *out, size_t len,
                           bergy_error *err)
{
    bergy_status rc = bg_posix_read(spill->is_open ? spill->descriptor : -1, offset, out, len, err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read a temporary file in %s", temporary_folder());
    }
    return rc;
}

void bg_spill_dispose(struct bg_spill *spill)
{
    if (spill->is_open) {
        close(spill->descriptor);
    }
    *spill = (struct bg_spill){ 0 };
}

/* syncfs reports the failures since its descriptor was opened, so the first file's is kept. */
#include "io/disk_sync.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "io/posix.h"

/* Before Linux 5.17, syncfs hid some failures. */
static bool kernel_reports_failures(void)
{
    struct utsname system;
    char *rest = NULL;

    if (uname(&system) != 0) {
        return false;
    }
    long major = strtol(system.release, &rest, 10);
    return major > 5 || (major == 5 && *rest == '.' && strtol(rest + 1, NULL, 10) >= 17);
}

/*
 * On others, FUSE among them, syncfs may do nothing. These also make a new folder durable along
 * with a file in it, so another writer that finds our folder before the sync loses nothing.
 */
static bool is_known_disk(int descriptor)
{
    struct statfs info;

    if (fstatfs(descriptor, &info) != 0) {
        return false;
    }
    uint32_t type = (uint32_t)info.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC;
}

bool bg_disk_sync_adopt(struct bg_disk_sync *sync, int descriptor)
{
    struct stat info;

    if (fstat(descriptor, &info) != 0) {
        return false;
    }
    if (!sync->is_open && is_known_disk(descriptor) && kernel_reports_failures()) {
        sync->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        sync->device = info.st_dev;
        sync->is_open = sync->descriptor >= 0;
    }
    return sync->is_open && sync->device == info.st_dev;
}

bool bg_disk_sync_covers(const struct bg_disk_sync *sync, const char *folder)
{
    struct stat info;
    return sync != NULL && sync->is_open && stat(folder, &info) == 0 && info.st_dev == sync->device;
}

bergy_status bg_disk_sync_run(struct bg_disk_sync *sync, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    /* Without a journal, ext4 writes its last blocks after it has flushed the disk's cache. */
    if (sync->is_open && (syncfs(sync->descriptor) != 0 || fsync(sync->descriptor) != 0)) {
        rc = bg_posix_fail(errno, err);
        bg_error_prefix(err, "cannot sync the disk that holds the new files");
    }
    bg_disk_sync_dispose(sync);
    return rc;
}

void bg_disk_sync_dispose(struct bg_disk_sync *sync)
{
    if (sync->is_open) {
        close(sync->descriptor);
    }
    sync->is_open = false;
}

/* Storage on the local disk. A finished file is synced, and so is every folder entry above it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "io/backends.h"
#include "io/location.h"
#include "io/posix.h"
#include "os/file.h"

/* Writeback starts after each such stretch, which leaves the last sync little to wait for. */
#define WRITEBACK_BYTES (4 * BG_MIB)

struct local_file {
    int descriptor;
    uint64_t size;
    uint64_t flushed;
    bool is_synced_later;
    char path[];
};

static struct local_file *new_file(const char *location)
{
    const char *path = bg_location_local_path(location);
    struct local_file *file = bg_alloc(1, sizeof *file + strlen(path) + 1);
    if (file != NULL) {
        file->descriptor = -1;
        memcpy(file->path, path, strlen(path) + 1);
    }
    return file;
}

static void local_close(void *context, void *handle)
{
    struct local_file *file = handle;
    (void)context;
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    bg_free(file);
}

static bergy_status local_open(void *context, const char *location, void **handle,
                               uint64_t *size_bytes, bergy_error *err)
{
    struct local_file *file = new_file(location);
    struct stat info;
    bergy_status rc;
    if (file == NULL) {
        return bg_no_memory(err);
    }
    /* O_NONBLOCK keeps a named pipe from hanging the call. */
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &info) != 0) {
        rc = bg_posix_fail(errno == ENOTDIR ? ENOENT : errno, err);
    } else if (S_ISDIR(info.st_mode)) {
        /* As on an object store, where a folder is no file. */
        rc = bg_fail(err, BERGY_NOT_FOUND, "it is a folder");
    } else if (!S_ISREG(info.st_mode)) {
        rc = bg_fail(err, BERGY_UNSUPPORTED, "it is not a regular file");
    } else {
        *handle = file;
        *size_bytes = (uint64_t)info.st_size;
        return BERGY_OK;
    }
    local_close(context, file);
    return rc;
}

static bergy_status local_read(void *context, void *handle, uint64_t offset, void *out, size_t len,
                               bergy_error *err)
{
    (void)context;
    return bg_posix_read(((struct local_file *)handle)->descriptor, offset, out, len, err);
}

typedef int (*folder_action)(char *folder, const struct bg_disk_sync *later);

/* Runs `action` on the folder that holds `path`. These three return 0 or an errno. */
static int on_parent(char *path, folder_action action, const struct bg_disk_sync *later)
{
    char *slash = strrchr(path, '/');
    if (slash == NULL || slash == path) {
        char top[] = { slash == NULL ? '.' : '/', '\0' };
        return action(top, later);
    }
    *slash = '\0';
    int code = action(path, later);
    *slash = '/';
    return code;
}

static int sync_folder(char *folder, const struct bg_disk_sync *later)
{
    return bg_disk_sync_covers(later, folder) ? 0 : bg_os_sync_folder(folder);
}

static int make_folder(char *folder, const struct bg_disk_sync *later)
{
    int code = mkdir(folder, 0777) == 0 ? 0 : errno;
    if (code == ENOENT && strchr(folder + 1, '/') != NULL) {
        code = on_parent(folder, make_folder, later);
        if (code == 0 && mkdir(folder, 0777) != 0) {
            code = errno;
        }
    }
    /* Another writer that won the race may not have synced the new folder yet. */
    return code == 0 || code == EEXIST ? on_parent(folder, sync_folder, later) : code;
}

bergy_status bg_local_make_parent(const char *path, bergy_error *err)
{
    char *copy = bg_strdup(path);
    if (copy == NULL) {
        return bg_no_memory(err);
    }
    int code = on_parent(copy, make_folder, NULL);
    bg_free(copy);
    return code == 0 ? BERGY_OK : bg_posix_fail(code, err);
}

static int create_exclusively(struct local_file *file)
{
    file->descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file->descriptor >= 0 ? 0 : errno;
}

bergy_status bg_local_create(const char *location, struct bg_disk_sync *later, void **handle,
                             bergy_error *err)
{
    struct local_file *file = new_file(location);
    if (file == NULL) {
        return bg_no_memory(err);
    }
    int code = create_exclusively(file);
    if (code == ENOENT && file->path[0] != '\0') {
        code = on_parent(file->path, make_folder, later);
        code = code == 0 ? create_exclusively(file) : code;
    }
    if (code != 0) {
        local_close(NULL, file);
        return bg_posix_fail(code, err);
    }
    file->is_synced_later = later != NULL && bg_disk_sync_adopt(later, file->descriptor);
    *handle = file;
    return BERGY_OK;
}

static bergy_status local_create(void *context, const char *location, void **handle,
                                 bergy_error *err)
{
    (void)context;
    return bg_local_create(location, NULL, handle, err);
}

static void note_written(struct local_file *file, size_t len)
{
    file->size += len;
    if (file->size - file->flushed >= WRITEBACK_BYTES) {
        bg_os_start_writeback(file->descriptor, file->flushed, file->size - file->flushed);
        file->flushed = file->size;
    }
}

static bergy_status local_write(void *context, void *handle, const void *data, size_t len,
                                bergy_error *err)
{
    struct local_file *file = handle;
    bergy_status rc = bg_posix_write(file->descriptor, file->size, data, len, err);
    (void)context;
    note_written(file, len);
    return rc;
}

size_t bg_local_copy_range(void *from, uint64_t offset, size_t len, void *to)
{
    struct local_file *file = to;
    size_t copied = bg_os_copy_range(((struct local_file *)from)->descriptor, offset,
                                     file->descriptor, file->size, len);

    note_written(file, copied);
    return copied;
}

bergy_status bg_local_sync_parent(char *path, const struct bg_disk_sync *later, bergy_error *err)
{
    int code = on_parent(path, sync_folder, later);
    return code == 0 ? BERGY_OK : bg_posix_fail(code, err);
}

static bergy_status local_finish(void *context, void *handle, bergy_error *err)
{
    struct local_file *file = handle;
    int code = file->is_synced_later ? 0 : bg_os_sync_file(file->descriptor);
    if (close(file->descriptor) != 0 && code == 0 && errno != EINTR) {
        code = errno;
    }
    file->descriptor = -1;
    if (code == 0 && !file->is_synced_later) {
        code = on_parent(file->path, sync_folder, NULL);
    }
    if (code != 0) {
        return bg_posix_fail(code, err);
    }
    local_close(context, file);
    return BERGY_OK;
}

/* Whether a finished file has been renamed over this one since it was created. */
static bool was_replaced(const struct local_file *file)
{
    struct stat status;
    return file->descriptor >= 0 && fstat(file->descriptor, &status) == 0 && status.st_nlink == 0;
}

static void local_abort(void *context, void *handle)
{
    const struct local_file *file = handle;

    if (!was_replaced(file)) {
        unlink(file->path);
    }
    local_close(context, handle);
}

/* Gives the finished file `temporary` the name `path`. Returns 0 or an errno. */
static int publish(const char *temporary, const char *path, bool may_replace)
{
    if (may_replace) {
        return rename(temporary, path) == 0 ? 0 : errno;
    }
    return bg_os_claim_name(temporary, path);
}

/* It gets the mode of the file `old`, if there is one, so that a private file stays private. */
static bergy_status write_temporary(const char *path, const char *old, const void *data, size_t len,
                                    bergy_error *err)
{
    struct stat status;
    void *file = NULL;
    bergy_status rc;

    BG_TRY(local_create(NULL, path, &file, err));
    BG_TRY(bg_allocated(file, err));
    if (old != NULL && stat(old, &status) == 0) {
        /* A file system without modes refuses this, which does no harm. */
        (void)chmod(path, status.st_mode & 0777);
    }
    BG_TRY(local_write(NULL, file, data, len, err));
    BG_TRY(local_finish(NULL, file, err));
    file = NULL;
done:
    if (file != NULL) {
        local_abort(NULL, file);
    }
    return rc;
}

static bergy_status local_put(void *context, const char *location, const void *data, size_t len,
                              bool may_replace, bergy_error *err)
{
    const char *path = bg_location_local_path(location);
    struct bg_buf temporary = { 0 };
    char name[BG_UUID_TEXT_SIZE];
    bergy_status rc;

    (void)context;
    bg_uuid_new(name);
    bg_buf_printf(&temporary, "%.*s.%s.tmp", (int)(bg_location_name(path) - path), path, name);
    char *temporary_path = (char *)bg_buf_text(&temporary);
    BG_TRY(bg_buf_status(&temporary, err));
    BG_TRY(write_temporary(temporary_path, may_replace ? path : NULL, data, len, err));
    int code = publish(temporary_path, path, may_replace);
    unlink(temporary_path);
    BG_TRY(code == 0 ? BERGY_OK : bg_posix_fail(code, err));
    code = on_parent(temporary_path, sync_folder, NULL);
    if (code != 0) { /* Others can already see the file, but a crash could still undo it. */
        rc = bg_fail(err, may_replace ? BERGY_IO : BERGY_COMMIT_UNKNOWN, "cannot sync its folder");
        bg_error_append_errno(err, code);
    }
done:
    bg_buf_dispose(&temporary);
    return rc;
}

static bergy_status local_remove(void *context, const char *location, bergy_error *err)
{
    (void)context;
    bool gone = unlink(bg_location_local_path(location)) == 0 || errno == ENOENT;
    return gone ? BERGY_OK : bg_posix_fail(errno, err);
}

struct walk {
    struct bg_buf location;
    bergy_file_visitor visit;
    void *context;
    bool wants_folders; /* List only the folders at the top. */
};

static bergy_status walk_folder(struct walk *walk, bergy_error *err);

/* Links to files are listed; links to folders are not followed, so a listing stays in its tree. */
static bergy_status walk_entry(struct walk *walk, DIR *folder, const char *name, bergy_error *err)
{
    struct stat info;
    if (fstatat(dirfd(folder), name, &info, AT_SYMLINK_NOFOLLOW) != 0) {
        return errno == ENOENT ? BERGY_OK : bg_posix_fail(errno, err);
    }
    bg_buf_append_text(&walk->location, name);
    if (S_ISDIR(info.st_mode) && !walk->wants_folders) {
        bg_buf_append_byte(&walk->location, '/');
        return walk_folder(walk, err);
    }
    if ((S_ISLNK(info.st_mode) && fstatat(dirfd(folder), name, &info, 0) != 0) ||
        !(walk->wants_folders ? S_ISDIR(info.st_mode) : S_ISREG(info.st_mode))) {
        return BERGY_OK;
    }
    bg_buf_append_text(&walk->location, walk->wants_folders ? "/" : "");
    bergy_file_info file = { bg_buf_text(&walk->location), (uint64_t)info.st_size,
                             bg_os_modified_ms(&info) };
    bergy_status rc = bg_buf_status(&walk->location, err);
    return rc == BERGY_OK ? walk->visit(walk->context, &file, err) : rc;
}

static bergy_status walk_folder(struct walk *walk, bergy_error *err)
{
    const char *path = bg_location_local_path(bg_buf_text(&walk->location));
    size_t len = walk->location.len;
    bergy_status rc = bg_buf_status(&walk->location, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    DIR *folder = opendir(path);
    if (folder == NULL) {
        return errno == ENOENT || errno == ENOTDIR ? BERGY_OK : bg_posix_fail(errno, err);
    }
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (entry == NULL) {
            BG_TRY(errno == 0 ? BERGY_OK : bg_posix_fail(errno, err));
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            walk->location.len = len;
            BG_TRY(walk_entry(walk, folder, entry->d_name, err));
        }
    }
done:
    closedir(folder);
    return rc;
}

static bergy_status walk_from(const char *folder, struct walk walk, bergy_error *err)
{
    bg_buf_append_text(&walk.location, folder);
    bergy_status rc = walk_folder(&walk, err);
    bg_buf_dispose(&walk.location);
    return rc;
}

static bergy_status local_list(void *context, const char *folder, bergy_file_visitor visit,
                               void *visit_context, bergy_error *err)
{
    (void)context;
    return walk_from(folder, (struct walk){ { 0 }, visit, visit_context, false }, err);
}

static bergy_status local_list_folders(void *context, const char *folder, bergy_file_visitor visit,
                                       void *visit_context, bergy_error *err)
{
    (void)context;
    return walk_from(folder, (struct walk){ { 0 }, visit, visit_context, true }, err);
}

static int remove_if_folder(const char *path, const struct stat *info, int kind, struct FTW *at)
{
    (void)info, (void)at;
    return kind == FTW_DP ? rmdir(path) : 0;
}

bergy_status bg_local_remove_folders(const char *path, bergy_error *err)
{
    bool is_gone = nftw(path, remove_if_folder, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
    return is_gone ? BERGY_OK : bg_posix_fail(errno, err);
}

const bergy_storage bg_local_storage = {
    .struct_size = sizeof(bergy_storage),
    .open = local_open,
    .read = local_read,
    .close = local_close,
    .create = local_create,
    .write = local_write,
    .finish = local_finish,
    .abort = local_abort,
    .remove = local_remove,
    .list = local_list,
    .put = local_put,
    .list_folders = local_list_folders,
};

#include "table/model/folders.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/location.h"

#define OPEN_FOLDERS 16

/* nftw passes no context. */
static struct {
    const char *from, *to;
    uint64_t sum;
} walk;

const char *path_in(const char *folder, const char *rest)
{
    return bg_arena_printf(&model_arena, "%s/%s", bg_location_local_path(folder), rest);
}

bool file_exists(const char *path)
{
    return access(bg_location_local_path(path), F_OK) == 0;
}

/* Dispose of the result. */
static struct bg_buf read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    struct bg_buf bytes = { 0 };
    char block[8192];

    assert_non_null(file);
    for (size_t len = sizeof block; len == sizeof block;) {
        len = fread(block, 1, sizeof block, file);
        bg_buf_append(&bytes, block, len);
    }
    assert_int_equal(fclose(file), 0);
    return bytes;
}

static void make_parents(const char *path)
{
    char *parent = bg_arena_strdup(&model_arena, path);
    for (char *slash = strchr(parent + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        assert_true(mkdir(parent, S_IRWXU) == 0 || errno == EEXIST);
        *slash = '/';
    }
}

void copy_file(const char *from, const char *to)
{
    struct bg_buf bytes = read_file(from);

    make_parents(to);
    FILE *file = fopen(to, "wb");
    assert_non_null(file);
    assert_true(bytes.len == 0 || fwrite(bytes.data, bytes.len, 1, file) == 1);
    assert_int_equal(fclose(file), 0);
    bg_buf_dispose(&bytes);
}

static int copy_entry(const char *path, const struct stat *info, int kind, struct FTW *position)
{
    (void)info, (void)position;
    if (kind == FTW_F) {
        copy_file(path, path_in(walk.to, path + strlen(walk.from) + 1));
    }
    return 0;
}

void copy_folder(const char *from, const char *to)
{
    walk.from = from;
    walk.to = to;
    assert_int_equal(nftw(from, copy_entry, OPEN_FOLDERS, FTW_PHYS), 0);
}

static int hash_entry(const char *path, const struct stat *info, int kind, struct FTW *position)
{
    (void)info, (void)position;
    if (kind == FTW_F) {
        struct bg_buf bytes = read_file(path);
        bg_buf_append_text(&bytes, path);
        walk.sum += bg_xxh64(bg_buf_view(&bytes));
        bg_buf_dispose(&bytes);
    }
    return 0;
}

uint64_t fingerprint(const char *folder)
{
    walk.sum = 0;
    assert_true(!file_exists(folder) || nftw(folder, hash_entry, OPEN_FOLDERS, FTW_PHYS) == 0);
    return walk.sum;
}

/* A location is tried as a file first, then as a folder, and last as a pattern. */
#include "io/expand.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "io/backends.h"
#include "io/call.h"
#include "io/glob.h"
#include "io/io.h"
#include "io/location.h"
#include "io/posix.h"

struct expansion {
    bergy_io *io;
    struct bg_arena *arena;
    struct bg_buf *files;
    struct bg_glob glob; /* For what follows the first `prefix_len` bytes of a listed location. */
    size_t prefix_len;
    size_t added_len; /* Of a "./" that the user did not type. */
    size_t seen;
};

static bergy_status add(struct expansion *expansion, bergy_file_info file, bergy_error *err)
{
    file.location = bg_arena_strdup(expansion->arena, file.location + expansion->added_len);
    if (file.location == NULL) {
        return bg_no_memory(err);
    }
    bg_buf_append(expansion->files, &file, sizeof file);
    return bg_buf_status(expansion->files, err);
}

static bergy_status visit(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct expansion *expansion = context;
    bool is_wanted = file->size_bytes > 0 &&
                     bg_glob_matches(&expansion->glob, file->location + expansion->prefix_len);
    expansion->seen++;
    return is_wanted ? add(expansion, *file, err) : BERGY_OK;
}

static bergy_status search_disk(struct expansion *expansion, struct bg_buf *location, size_t depth,
                                bergy_error *err);

/* `location` is the entry's folder. Links are followed, as a shell follows them. */
static bergy_status search_entry(struct expansion *expansion, struct bg_buf *location, size_t depth,
                                 const char *name, bergy_error *err)
{
    struct stat info;
    bg_buf_append_text(location, name);
    if (stat(bg_location_local_path(bg_buf_text(location)), &info) != 0) {
        return errno == ENOENT ? bg_buf_status(location, err) : bg_posix_fail(errno, err);
    }
    if (S_ISDIR(info.st_mode)) {
        bg_buf_append_byte(location, '/');
        return search_disk(expansion, location, depth + 1, err);
    }
    bergy_file_info file = { bg_buf_text(location), (uint64_t)info.st_size,
                             info.st_mtim.tv_sec * 1000 + info.st_mtim.tv_nsec / 1000000 };
    return S_ISREG(info.st_mode) ? visit(expansion, &file, err) : BERGY_OK;
}

static bergy_status fail_to_list(const char *folder, bergy_error *err)
{
    bergy_status rc = bg_posix_fail(errno, err);
    bg_error_prefix(err, "cannot list %s", folder);
    return rc;
}

/*
 * Enters only the folders that can match. A listing takes in the whole tree, which for `*.csv` in
 * a home folder would be slow, and would fail at any folder that is closed to the user.
 */
static bergy_status search_disk(struct expansion *expansion, struct bg_buf *location, size_t depth,
                                bergy_error *err)
{
    const struct bg_glob *glob = &expansion->glob;
    const char *text = bg_buf_text(location);
    size_t len = location->len;
    DIR *folder = NULL;
    bergy_status rc;

    BG_TRY(bg_buf_status(location, err));
    if (depth == glob->count || bg_str_is(glob->segments[depth], "**")) {
        return bg_io_list(expansion->io, text, visit, expansion, err);
    }
    folder = opendir(bg_location_local_path(text));
    if (folder == NULL) {
        return errno == ENOENT || errno == ENOTDIR ? BERGY_OK : fail_to_list(text, err);
    }
    for (;;) {
        location->len = len;
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (entry == NULL) {
            BG_TRY(errno == 0 ? BERGY_OK : fail_to_list(bg_buf_text(location), err));
            break;
        }
        struct bg_str name = bg_str_c(entry->d_name);
        bool is_dots = bg_str_is(name, ".") || bg_str_is(name, "..");
        if (is_dots ? bg_str_equal(glob->segments[depth], name)
                    : bg_glob_matches_name(glob->segments[depth], name, true)) {
            BG_TRY(search_entry(expansion, location, depth, entry->d_name, err));
        }
    }
done:
    if (folder != NULL) {
        closedir(folder);
    }
    return rc;
}

/* Whether the system's own calls find the folder under this name. */
static bool is_on_disk(bergy_io *io, const char *folder)
{
    struct bg_io_call call;
    bergy_status rc = bg_io_call_start(&call, io, folder);
    bool is_plain = rc == BERGY_OK && call.mount->storage.list == bg_local_storage.list &&
                    bg_location_local_path(folder) != NULL && !bg_io_relocates(io, folder);
    return bg_io_call_end(&call, rc, "list", folder, NULL) == BERGY_OK && is_plain;
}

/* Where the path starts: a host may hold brackets, and all of a web address a `?`. */
static size_t path_start(const char *location)
{
    struct bg_str scheme = bg_location_scheme(location);
    if (bg_str_is_fold(scheme, "http") || bg_str_is_fold(scheme, "https")) {
        return strlen(location);
    }
    if (scheme.len > 0 && strncmp(location + scheme.len, "://", 3) == 0) {
        return scheme.len + 3 + strcspn(location + scheme.len + 3, "/");
    }
    return 0;
}

/*
 * Sets `*out` to the first segment with a wildcard, or NULL, and `folder` to what precedes it. A
 * folder that exists, such as `[old]`, is no pattern.
 */
static bergy_status find_pattern(bergy_io *io, const char *location, struct bg_buf *folder,
                                 const char **out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    *out = NULL;
    for (const char *at = location + path_start(location); *at != '\0'; at += strspn(at, "/")) {
        size_t len = strcspn(at, "/");
        bool is_literal = strcspn(at, BG_GLOB_WILDCARDS) >= len;
        folder->len = 0;
        bg_buf_append(folder, location, (size_t)(at + len - location));
        if (!is_literal && at[len] == '/') {
            BG_TRY(bg_io_holds_anything(io, bg_buf_text(folder), &is_literal, err));
        }
        BG_TRY(bg_buf_status(folder, err));
        if (!is_literal) {
            folder->len -= len;
            *out = at;
            break;
        }
        at += len;
    }
done:
    return rc;
}

/* Changes `absent` if the location is a pattern. */
static bergy_status add_matches(struct expansion *expansion, const char *location,
                                bergy_error *absent, bergy_error *err)
{
    struct bg_buf folder = { 0 };
    const char *pattern = NULL;
    bergy_status rc;

    BG_TRY(find_pattern(expansion->io, location, &folder, &pattern, err));
    if (pattern != NULL) {
        bg_error_set(absent, BERGY_NOT_FOUND, "no file matches %s", location);
        BG_TRY(bg_glob_parse(pattern, &expansion->glob, err));
        if (folder.len == 0) {
            bg_buf_append_text(&folder, "./");
            expansion->added_len = folder.len;
        }
        expansion->prefix_len = bg_location_trim(bg_buf_text(&folder)).len;
        BG_TRY(bg_buf_status(&folder, err));
        rc = is_on_disk(expansion->io, bg_buf_text(&folder))
                 ? search_disk(expansion, &folder, 0, err)
                 : bg_io_list(expansion->io, bg_buf_text(&folder), visit, expansion, err);
    }
done:
    bg_buf_dispose(&folder);
    return rc;
}

static bergy_status add_folder(struct expansion *expansion, const char *location, bergy_error *err)
{
    size_t before = expansion->files->len;
    bergy_status rc = bg_io_list(expansion->io, location, visit, expansion, err);

    if (expansion->seen == 0) {
        return bg_is_blind(rc) ? rc : BERGY_OK;
    }
    if (rc == BERGY_OK && expansion->files->len == before) {
        return bg_fail(err, BERGY_NOT_FOUND, "the folder %s holds only hidden or empty files",
                       location);
    }
    return rc;
}

static int by_location(const void *a, const void *b)
{
    return strcmp(((const bergy_file_info *)a)->location, ((const bergy_file_info *)b)->location);
}

bergy_status bg_io_expand(bergy_io *io, const char *location, struct bg_arena *arena,
                          struct bg_buf *files, bergy_error *err)
{
    struct expansion expansion = {
        .io = io, .arena = arena, .files = files, .prefix_len = bg_location_trim(location).len
    };
    size_t before = BG_BUF_COUNT(files, bergy_file_info);
    bergy_file_info file = { .location = location };
    struct bg_input *input = NULL;
    bergy_error absent = { .status = BERGY_OK };
    bergy_status rc = BERGY_OK;

    if (location[expansion.prefix_len] == '/') {
        bg_error_set(&absent, BERGY_NOT_FOUND, "there is no file in the folder %s", location);
    } else if (bg_input_open(io, location, &input, &absent) == BERGY_OK) {
        file.size_bytes = bg_input_size(input);
        bg_input_close(input);
    }
    /* An object store may mark a folder with an empty object of its name. */
    if (absent.status == BERGY_OK ? file.size_bytes == 0 && bg_io_is_remote(io, location)
                                  : absent.status == BERGY_NOT_FOUND && location[0] != '\0') {
        BG_TRY(add_folder(&expansion, location, err));
    }
    if (expansion.seen == 0 && absent.status == BERGY_NOT_FOUND) {
        BG_TRY(add_matches(&expansion, location, &absent, err));
    }
    size_t count = BG_BUF_COUNT(files, bergy_file_info) - before;
    if (count > 0) {
        qsort(BG_BUF_ITEMS(files, bergy_file_info) + before, count, sizeof file, by_location);
        return BERGY_OK;
    }
    /* Why it is no file is the news if it is nothing else either. */
    rc = absent.status == BERGY_OK ? add(&expansion, file, err) : bg_error_copy(err, &absent);
done:
    return rc;
}

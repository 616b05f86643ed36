/* Expanding a location. It is tried as a file first, then as a folder, and last as a pattern. */
#include "io/expand.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/keyset.h"
#include "io/backends.h"
#include "io/call.h"
#include "io/glob.h"
#include "io/io.h"
#include "io/location.h"
#include "io/posix.h"
#include "os/file.h"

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

/* A folder on a disk, and how much of the pattern the path to it has matched. */
struct folder {
    uint64_t device, inode, states;
};

struct link {
    const char *location; /* It ends in a slash. */
    uint64_t states;
};

struct search {
    struct expansion *expansion;
    struct bg_buf location;
    struct bg_buf links;      /* struct link: those to folders, which wait for their turn. */
    struct bg_keyset folders; /* struct folder: those that were entered. */
    struct bg_keyset files;   /* The device and inode of a file's folder, and the file's name. */
    struct bg_buf key;
};

static bergy_status fail_to_list(struct search *search, bergy_error *err)
{
    bergy_status rc = bg_posix_fail(errno, err);
    bg_error_prefix(err, "cannot list %s", bg_buf_text(&search->location));
    return rc;
}

/*
 * Files are told apart by their folder and name. Their own inodes would not do, since some tools
 * hard-link equal files to one copy.
 */
static bergy_status add_once(struct search *search, const struct folder *folder, const char *name,
                             const struct stat *info, bergy_error *err)
{
    bergy_file_info file = { bg_buf_text(&search->location), (uint64_t)info->st_size,
                             bg_os_modified_ms(info) };
    size_t count = search->files.count;
    bergy_status rc;

    search->key.len = 0;
    bg_buf_append(&search->key, folder, offsetof(struct folder, states));
    bg_buf_append_text(&search->key, name);
    BG_TRY(bg_buf_status(&search->key, err));
    BG_TRY(bg_keyset_add(&search->files, bg_buf_view(&search->key), NULL, err));
    rc = search->files.count > count ? visit(search->expansion, &file, err) : BERGY_OK;
done:
    return rc;
}

static bergy_status add_link(struct search *search, uint64_t states, bergy_error *err)
{
    struct link link = { bg_arena_strdup(search->expansion->arena, bg_buf_text(&search->location)),
                         states };
    if (link.location == NULL || search->location.failure != BERGY_OK) {
        return bg_no_memory(err);
    }
    bg_buf_append(&search->links, &link, sizeof link);
    return bg_buf_status(&search->links, err);
}

static bergy_status search_folder(struct search *search, uint64_t states, bergy_error *err);

/* `search->location` is the entry's folder. */
static bergy_status search_entry(struct search *search, const struct folder *folder, int descriptor,
                                 const char *name, bergy_error *err)
{
    struct expansion *expansion = search->expansion;
    uint64_t states = bg_glob_enter(&expansion->glob, folder->states, bg_str_c(name));
    struct stat info;

    bg_buf_append_text(&search->location, name);
    const char *location = bg_buf_text(&search->location);
    if (search->location.failure != BERGY_OK) {
        return bg_buf_status(&search->location, err);
    }
    bool is_match = bg_glob_matches(&expansion->glob, location + expansion->prefix_len);
    if (states == 0 && !is_match) {
        expansion->seen += strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
        return BERGY_OK;
    }
    int result = fstatat(descriptor, name, &info, AT_SYMLINK_NOFOLLOW);
    bool is_link = result == 0 && S_ISLNK(info.st_mode);
    if ((is_link ? fstatat(descriptor, name, &info, 0) : result) != 0) {
        bool leads_nowhere = errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
        return leads_nowhere ? BERGY_OK : fail_to_list(search, err);
    }
    if (S_ISDIR(info.st_mode) && states != 0) {
        bg_buf_append_byte(&search->location, '/');
        return is_link ? add_link(search, states, err) : search_folder(search, states, err);
    }
    return S_ISREG(info.st_mode) && is_match ? add_once(search, folder, name, &info, err)
                                             : BERGY_OK;
}

static bergy_status search_folder(struct search *search, uint64_t states, bergy_error *err)
{
    const char *location = bg_buf_text(&search->location);
    size_t len = search->location.len;
    size_t count = search->folders.count;
    DIR *entries = NULL;
    struct stat info;
    bergy_status rc;

    BG_TRY(bg_buf_status(&search->location, err));
    entries = opendir(bg_location_local_path(location));
    if (entries == NULL || fstat(dirfd(entries), &info) != 0) {
        rc = errno == ENOENT || errno == ENOTDIR ? BERGY_OK : fail_to_list(search, err);
        goto done;
    }
    struct folder folder = { (uint64_t)info.st_dev, info.st_ino, states };
    BG_TRY(bg_keyset_add(&search->folders, bg_str_of(&folder, sizeof folder), NULL, err));
    while (search->folders.count > count) {
        search->location.len = len;
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (entry == NULL) {
            BG_TRY(errno == 0 ? BERGY_OK : fail_to_list(search, err));
            break;
        }
        BG_TRY(search_entry(search, &folder, dirfd(entries), entry->d_name, err));
    }
done:
    if (entries != NULL) {
        closedir(entries);
    }
    return rc;
}

static int by_link(const void *a, const void *b)
{
    return strcmp(((const struct link *)a)->location, ((const struct link *)b)->location);
}

/*
 * Searches a disk folder by folder. A plain listing would not do: it follows no link to a folder,
 * and it reads the whole tree. For `*.csv` in a home folder that would be slow, and would fail at
 * any folder that is closed to the user. Links are followed last, so that a file is found under
 * `day=5` and not under a link `latest`.
 */
static bergy_status search_disk(struct expansion *expansion, const char *folder, bergy_error *err)
{
    struct search search = { .expansion = expansion };
    bergy_status rc;

    bg_buf_append_str(&search.location, bg_location_trim(folder));
    bg_buf_append_byte(&search.location, '/');
    BG_TRY(search_folder(&search, bg_glob_start(&expansion->glob), err));
    for (size_t i = 0, sorted = 0; i < BG_BUF_COUNT(&search.links, struct link); i++) {
        struct link *link = BG_BUF_ITEMS(&search.links, struct link) + i;
        if (i == sorted) {
            sorted = BG_BUF_COUNT(&search.links, struct link);
            qsort(link, sorted - i, sizeof *link, by_link);
        }
        search.location.len = 0;
        bg_buf_append_text(&search.location, link->location);
        BG_TRY(search_folder(&search, link->states, err));
    }
done:
    bg_buf_dispose(&search.location);
    bg_buf_dispose(&search.links);
    bg_buf_dispose(&search.key);
    bg_keyset_dispose(&search.folders);
    bg_keyset_dispose(&search.files);
    return rc;
}

/* Whether the system's own calls find the folder under this name. */
static bool is_on_disk(bergy_io *io, const char *folder)
{
    struct bg_io_call call;
    bergy_status rc = bg_io_call_start(&call, io, folder, BG_IO_READS);
    bool is_plain = rc == BERGY_OK && call.mount->storage.list == bg_local_storage.list &&
                    bg_location_local_path(folder) != NULL && !bg_io_relocates(io, folder);
    return bg_io_call_end(&call, rc, "list", folder, NULL) == BERGY_OK && is_plain;
}

static bergy_status visit_all(struct expansion *expansion, const char *folder, bergy_error *err)
{
    return is_on_disk(expansion->io, folder)
               ? search_disk(expansion, folder, err)
               : bg_io_list(expansion->io, folder, visit, expansion, err);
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
        rc = visit_all(expansion, bg_buf_text(&folder), err);
    }
done:
    bg_buf_dispose(&folder);
    return rc;
}

static bergy_status add_folder(struct expansion *expansion, const char *location, bergy_error *err)
{
    size_t before = expansion->files->len;
    bergy_status rc = visit_all(expansion, location, err);

    if (expansion->seen == 0) {
        return bg_is_inconclusive(rc) ? rc : BERGY_OK;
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
    /*
     * Nothing was found as a folder or a pattern. So it is an empty file, or the error from opening
     * it stands.
     */
    rc = absent.status == BERGY_OK ? add(&expansion, file, err) : bg_error_copy(err, &absent);
done:
    return rc;
}

/* A location is tried as a file first, and then as a folder. */
#include "io/expand.h"

#include <stdlib.h>

#include "io/io.h"
#include "io/location.h"

struct expansion {
    struct bg_arena *arena;
    struct bg_buf *files;
    size_t prefix_len;
    size_t seen;
};

static bergy_status add(struct expansion *expansion, bergy_file_info file, bergy_error *err)
{
    file.location = bg_arena_strdup(expansion->arena, file.location);
    if (file.location == NULL) {
        return bg_no_memory(err);
    }
    bg_buf_append(expansion->files, &file, sizeof file);
    return bg_buf_status(expansion->files, err);
}

static bergy_status visit(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct expansion *expansion = context;
    const char *relative = file->location + expansion->prefix_len;
    bool is_hidden = strstr(relative, "/.") != NULL || strstr(relative, "/_") != NULL;
    expansion->seen++;
    return is_hidden || file->size_bytes == 0 ? BERGY_OK : add(expansion, *file, err);
}

static int by_location(const void *a, const void *b)
{
    return strcmp(((const bergy_file_info *)a)->location, ((const bergy_file_info *)b)->location);
}

/* `*is_folder` says whether anything lies under the location. */
static bergy_status add_folder(struct expansion *expansion, bergy_io *io, const char *location,
                               bool *is_folder, bergy_error *err)
{
    struct bg_buf *files = expansion->files;
    size_t before = BG_BUF_COUNT(files, bergy_file_info);
    bergy_status rc = bg_io_list(io, location, visit, expansion, err);
    size_t count = BG_BUF_COUNT(files, bergy_file_info) - before;

    *is_folder = expansion->seen > 0;
    if (rc != BERGY_OK || !*is_folder) {
        return *is_folder || bg_is_blind(rc) ? rc : BERGY_OK;
    }
    if (count == 0) {
        return bg_fail(err, BERGY_NOT_FOUND, "the folder %s holds only hidden or empty files",
                       location);
    }
    qsort(BG_BUF_ITEMS(files, bergy_file_info) + before, count, sizeof(bergy_file_info),
          by_location);
    return BERGY_OK;
}

bergy_status bg_io_expand(bergy_io *io, const char *location, struct bg_arena *arena,
                          struct bg_buf *files, bergy_error *err)
{
    struct expansion expansion = { arena, files, bg_location_trim(location).len, 0 };
    bergy_file_info file = { .location = location };
    struct bg_input *input = NULL;
    bergy_error absent = { .status = BERGY_OK };
    bool is_folder = false;
    bergy_status rc;

    if (location[expansion.prefix_len] == '/') {
        bg_error_set(&absent, BERGY_NOT_FOUND, "there is no file in the folder %s", location);
    } else if (bg_input_open(io, location, &input, &absent) == BERGY_OK) {
        file.size_bytes = bg_input_size(input);
        bg_input_close(input);
    }
    /* An object store may mark a folder with an empty object of its name. */
    if (absent.status == BERGY_OK ? file.size_bytes == 0 && bg_io_is_remote(io, location)
                                  : absent.status == BERGY_NOT_FOUND && location[0] != '\0') {
        BG_TRY(add_folder(&expansion, io, location, &is_folder, err));
    }
    if (is_folder) {
        return BERGY_OK;
    }
    /* Why it is no file is the news if it is no folder either. */
    rc = absent.status == BERGY_OK ? add(&expansion, file, err) : bg_error_copy(err, &absent);
done:
    return rc;
}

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

bergy_status bg_io_expand(bergy_io *io, const char *location, struct bg_arena *arena,
                          struct bg_buf *files, bergy_error *err)
{
    struct expansion expansion = { arena, files, bg_location_trim(location).len, 0 };
    size_t before = BG_BUF_COUNT(files, bergy_file_info);
    struct bg_input *input = NULL;
    bergy_error absent;

    if (bg_input_open(io, location, &input, &absent) == BERGY_OK) {
        bergy_file_info file = { location, bg_input_size(input), 0 };
        bg_input_close(input);
        return add(&expansion, file, err);
    }
    if (absent.status != BERGY_NOT_FOUND || location[0] == '\0') {
        return bg_error_copy(err, &absent);
    }
    bergy_status rc = bg_io_list(io, location, visit, &expansion, err);
    size_t count = BG_BUF_COUNT(files, bergy_file_info) - before;
    /* Why it is no file is the news if it is no folder either. */
    if (expansion.seen == 0 && rc != BERGY_NO_MEMORY) {
        return bg_error_copy(err, &absent);
    }
    if (rc == BERGY_OK && count == 0) {
        return bg_fail(err, BERGY_NOT_FOUND, "the folder %s holds only hidden or empty files",
                       location);
    }
    if (rc == BERGY_OK) {
        qsort(BG_BUF_ITEMS(files, bergy_file_info) + before, count, sizeof(bergy_file_info),
              by_location);
    }
    return rc;
}

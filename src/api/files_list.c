#include "api/files_list.h"

#include <stdlib.h>

#include "api/files_spool.h"
#include "io/location.h"

/* Takes over `file.spooled`, also on failure. */
static bergy_status add(struct bg_file_list *list, struct bg_listed_file file, bergy_error *err)
{
    file.location = bg_arena_strdup(&list->arena, file.location);
    if (file.location == NULL || !bg_buf_reserve(&list->files, sizeof file)) {
        bg_input_close(file.spooled);
        return bg_no_memory(err);
    }
    bg_buf_append(&list->files, &file, sizeof file);
    list->total_bytes += file.size_bytes;
    return BERGY_OK;
}

struct folder {
    struct bg_file_list *list;
    size_t prefix_len;
    enum bg_file_format format;
    size_t seen;
};

static bergy_status visit(void *context, const bergy_file_info *info, bergy_error *err)
{
    struct folder *folder = context;
    const char *relative = info->location + folder->prefix_len;
    folder->seen++;
    if (strstr(relative, "/.") != NULL || strstr(relative, "/_") != NULL || info->size_bytes == 0) {
        return BERGY_OK;
    }
    /* Skipping it might lose rows, and reading it as CSV might add nonsense. */
    struct bg_str extension = bg_file_extension(relative);
    if (folder->format == BG_FILE_UNKNOWN && bg_file_format_by_name(relative) == BG_FILE_UNKNOWN &&
        extension.len > 0) {
        return bg_fail(err, BERGY_INVALID,
                       "%s does not look like a file of rows: name the files to read, or their "
                       "format with --input-format",
                       info->location);
    }
    return add(folder->list,
               (struct bg_listed_file){ .location = info->location,
                                        .size_bytes = info->size_bytes,
                                        .format = folder->format },
               err);
}

static int by_location(const void *a, const void *b)
{
    return strcmp(((const struct bg_listed_file *)a)->location,
                  ((const struct bg_listed_file *)b)->location);
}

/* `absent` tells why the location is no file, which is the news if it is no folder either. */
static bergy_status add_folder(struct bg_file_list *list, const char *location,
                               enum bg_file_format format, const bergy_error *absent,
                               bergy_error *err)
{
    struct folder folder = { list, bg_location_trim(location).len, format, 0 };
    size_t before = BG_BUF_COUNT(&list->files, struct bg_listed_file);
    bergy_status rc =
        location[0] != '\0' ? bg_io_list(list->io, location, visit, &folder, err) : BERGY_OK;
    size_t count = BG_BUF_COUNT(&list->files, struct bg_listed_file) - before;
    if (folder.seen == 0 && rc != BERGY_NO_MEMORY) {
        return bg_error_copy(err, absent);
    }
    if (rc == BERGY_OK && count == 0) {
        return bg_fail(err, BERGY_NOT_FOUND, "the folder %s holds only hidden or empty files",
                       location);
    }
    if (rc == BERGY_OK) {
        qsort(BG_BUF_ITEMS(&list->files, struct bg_listed_file) + before, count,
              sizeof(struct bg_listed_file), by_location);
    }
    return rc;
}

bergy_status bg_file_list_add(struct bg_file_list *list, const char *location,
                              const bergy_read_options *options, bergy_error *err)
{
    struct bg_listed_file file = { .location = location };
    struct bg_input *input = NULL;
    bergy_error failure;
    bergy_status rc;

    BG_TRY(bg_file_format_parse(options->format, "--input-format", &file.format, err));
    if (strcmp(location, "-") != 0) {
        BG_TRY(bg_spool_if_pipe(location, &file.spooled, err));
    } else if (options->read != NULL) {
        BG_TRY(
            bg_spool("standard input", options->read, options->read_context, &file.spooled, err));
    } else {
        return bg_fail(err, BERGY_INVALID, "the location \"-\" needs a read callback");
    }
    if (file.spooled == NULL && bg_input_open(list->io, location, &input, &failure) != BERGY_OK) {
        return failure.status == BERGY_NOT_FOUND
                   ? add_folder(list, location, file.format, &failure, err)
                   : bg_error_copy(err, &failure);
    }
    file.size_bytes = bg_input_size(input != NULL ? input : file.spooled);
    bg_input_close(input);
    rc = add(list, file, err);
done:
    return rc;
}

bergy_status bg_file_list_open(struct bg_file_list *list, struct bg_listed_file *file,
                               struct bg_input **out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    *out = file->spooled != NULL ? bg_input_retain(file->spooled) : NULL;
    if (*out == NULL) {
        BG_TRY(bg_input_open(list->io, file->location, out, err));
    }
    if (file->format == BG_FILE_UNKNOWN) {
        BG_TRY(bg_file_format_detect(*out, &file->format, err));
    }
    if (file->format == BG_FILE_PARQUET) {
        BG_TRY(bg_spool_if_gzip(out, err));
    }
done:
    if (rc != BERGY_OK) {
        bg_input_close(*out);
        *out = NULL;
    }
    return rc;
}

void bg_file_list_dispose(struct bg_file_list *list)
{
    for (size_t i = 0; i < BG_BUF_COUNT(&list->files, struct bg_listed_file); i++) {
        bg_input_close(BG_BUF_ITEMS(&list->files, struct bg_listed_file)[i].spooled);
    }
    bg_buf_dispose(&list->files);
    bg_arena_dispose(&list->arena);
    bergy_io_release(list->io);
}

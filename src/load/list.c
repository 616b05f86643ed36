#include "load/list.h"

#include "io/expand.h"
#include "load/spool.h"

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

/* Skipping such a file in a folder might lose rows, and reading it as CSV might add nonsense. */
static bergy_status check_name(const char *location, bergy_error *err)
{
    if (bg_file_kind_by_name(location) == BG_FILE_UNKNOWN && bg_file_extension(location).len > 0) {
        return bg_fail(err, BERGY_INVALID,
                       "%s does not look like a file of rows: name the files to read, or their "
                       "format with --input-format",
                       location);
    }
    return BERGY_OK;
}

static bergy_status add_stored(struct bg_file_list *list, struct bg_listed_file file,
                               bergy_error *err)
{
    const char *given = file.location;
    struct bg_buf found = { 0 };
    bergy_status rc;

    BG_TRY(bg_io_expand(list->io, given, &list->arena, &found, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&found, bergy_file_info); i++) {
        file.location = BG_BUF_ITEMS(&found, bergy_file_info)[i].location;
        file.size_bytes = BG_BUF_ITEMS(&found, bergy_file_info)[i].size_bytes;
        if (file.format == BG_FILE_UNKNOWN && strcmp(file.location, given) != 0) {
            BG_TRY(check_name(file.location, err));
        }
        BG_TRY(add(list, file, err));
    }
done:
    bg_buf_dispose(&found);
    return rc;
}

bergy_status bg_file_list_add(struct bg_file_list *list, const char *location,
                              const bergy_files_read_options *options, bergy_error *err)
{
    struct bg_listed_file file = { .location = location,
                                   .given = bg_arena_strdup(&list->arena, location) };
    bergy_status rc;

    BG_TRY(bg_allocated(file.given, err));
    BG_TRY(bg_file_kind_parse(options->format, "--input-format", &file.format, err));
    if (strcmp(location, "-") != 0) {
        BG_TRY(bg_spool_if_pipe(location, &file.spooled, err));
    } else if (options->read != NULL) {
        BG_TRY(
            bg_spool("standard input", options->read, options->read_context, &file.spooled, err));
    } else {
        return bg_fail(err, BERGY_INVALID, "the location \"-\" needs a read callback");
    }
    if (file.spooled == NULL) {
        return add_stored(list, file, err);
    }
    file.size_bytes = bg_input_size(file.spooled);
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
        BG_TRY(bg_file_kind_detect(*out, &file->format, err));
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

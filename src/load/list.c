/* Expanding folders, patterns and archives into the list of a load's files, and opening each. */
#include "load/list.h"

#include "base/hint.h"
#include "base/options.h"
#include "io/expand.h"
#include "load/foreign.h"
#include "load/spool.h"
#include "load/workbook/workbook.h"

#define ZIP_FOLDER ".zip/"

/*
 * A converted sheet is kept in a temporary file, which takes a file descriptor. Past this many,
 * sheets are converted again on each pass.
 */
#define MAX_KEPT_SHEETS 200

static size_t archive_len(const struct bg_listed_file *file)
{
    return file->archive != NULL ? strlen(file->archive) : 0;
}

/* Retains the inputs of `file`, whose texts are in the list's arena. */
static bergy_status add(struct bg_file_list *list, struct bg_listed_file file, bergy_error *err)
{
    if (!bg_buf_reserve(&list->files, sizeof file)) {
        return bg_no_memory(err);
    }
    file.spooled = file.spooled != NULL ? bg_input_retain(file.spooled) : NULL;
    file.piped_archive = file.piped_archive != NULL ? bg_input_retain(file.piped_archive) : NULL;
    bg_buf_append(&list->files, &file, sizeof file);
    list->total_bytes += file.size_bytes;
    return BERGY_OK;
}

/* Whether the user typed the file's extension, as in `a.txt` or `*.txt`. */
static bool is_asked_for(const struct bg_listed_file *file, const char *location)
{
    return bg_str_equal(bg_file_extension(file->given), bg_file_extension(location));
}

/*
 * Refuses a folder or pattern that finds a file with an unknown extension. To skip that file might
 * lose rows, and to read it as CSV might add nonsense.
 */
static bergy_status check_names(const struct bg_listed_file *file, const struct bg_buf *found,
                                bergy_error *err)
{
    const char *stranger = NULL;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_BUF_COUNT(found, bergy_file_info); i++) {
        const char *location = BG_BUF_ITEMS(found, bergy_file_info)[i].location;
        if (file->format == BG_FILE_UNKNOWN && bg_file_kind_by_name(location) == BG_FILE_UNKNOWN &&
            bg_file_extension(location).len > 0 && !bg_file_is_named_zip(location) &&
            !is_asked_for(file, location)) {
            /* A Shapefile comes with such files, and its own refusal is the more helpful one. */
            BG_TRY(bg_refuse_foreign_name(location, archive_len(file), err));
            stranger = stranger != NULL ? stranger : location;
        }
    }
    if (stranger != NULL) {
        rc = bg_fail(err, BERGY_INVALID,
                     "%s does not look like a file of rows: name the files to read, or a pattern "
                     "for them, or their format with %s",
                     stranger, bg_hint(BG_HINT_INPUT_FORMAT).text);
    }
done:
    return rc;
}

/* Adds the members that fit `pattern`, or the file itself if it is a workbook. */
static bergy_status add_zip(struct bg_file_list *list, struct bg_listed_file file,
                            const char *pattern, bergy_error *err)
{
    struct bg_listed_file member = { .given = file.given,
                                     .format = file.format,
                                     .archive = file.location,
                                     .piped_archive = file.spooled };
    struct bg_buf found = { 0 };
    bergy_status rc;

    if (file.spooled != NULL) {
        member.archive = bg_arena_strdup(&list->arena, bg_input_location(file.spooled));
        BG_TRY(bg_allocated(member.archive, err));
    }
    BG_TRY(bg_unpacker_enter(&list->unpacker, list->io, member.archive, file.spooled, err));
    if (pattern[0] == '\0' && bg_zip_is_document(list->unpacker.zip)) {
        bg_unpacker_dispose(&list->unpacker);
        return add(list, file, err);
    }
    BG_TRY(bg_unpacker_list(&list->unpacker, pattern, &list->arena, &found, err));
    BG_TRY(check_names(&member, &found, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&found, bergy_file_info); i++) {
        member.location = BG_BUF_ITEMS(&found, bergy_file_info)[i].location;
        member.size_bytes = BG_BUF_ITEMS(&found, bergy_file_info)[i].size_bytes;
        BG_TRY(add(list, member, err));
    }
done:
    bg_buf_dispose(&found);
    return rc;
}

/*
 * Adds a file, or the members of an archive. Only a file that was named alone is opened to see
 * whether it is an archive. One of many goes by its name, to save a request for each.
 */
static bergy_status add_file(struct bg_file_list *list, struct bg_listed_file file, bool is_alone,
                             bergy_error *err)
{
    struct bg_input *stored = NULL;
    bool is_zip = bg_file_is_named_zip(file.location);
    bergy_status rc = BERGY_OK;

    if (!is_zip && is_alone && bg_file_kind_by_name(file.location) == BG_FILE_UNKNOWN) {
        BG_TRY(file.spooled == NULL ? bg_input_open(list->io, file.location, &stored, err)
                                    : BERGY_OK);
        BG_TRY(bg_input_is_zip(stored != NULL ? stored : file.spooled, &is_zip, err));
    }
    rc = is_zip ? add_zip(list, file, "", err) : add(list, file, err);
done:
    bg_input_close(stored);
    return rc;
}

/*
 * Adds the members that a location such as `a.zip/x.csv` names. For any other location it returns
 * BERGY_NOT_FOUND, and leaves `err` as it was.
 */
static bergy_status add_within_zips(struct bg_file_list *list, struct bg_listed_file file,
                                    bergy_error *err)
{
    const char *pattern = strcasestr(file.given, ZIP_FOLDER);
    struct bg_buf found = { 0 };
    bergy_status rc;

    if (pattern == NULL) {
        return BERGY_NOT_FOUND;
    }
    pattern += strlen(ZIP_FOLDER);
    const char *zips = bg_arena_copy(&list->arena, file.given, (size_t)(pattern - 1 - file.given));
    BG_TRY(bg_allocated(zips, err));
    BG_TRY(bg_io_expand(list->io, zips, &list->arena, &found, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&found, bergy_file_info); i++) {
        file.location = BG_BUF_ITEMS(&found, bergy_file_info)[i].location;
        BG_TRY(bg_file_is_named_zip(file.location) ? add_zip(list, file, pattern, err)
                                                   : BERGY_NOT_FOUND);
    }
done:
    bg_buf_dispose(&found);
    return rc;
}

static bergy_status add_stored(struct bg_file_list *list, struct bg_listed_file file,
                               bergy_error *err)
{
    struct bg_buf found = { 0 };
    bergy_status rc = bg_io_expand(list->io, file.given, &list->arena, &found, err);

    if (rc != BERGY_OK) {
        rc = rc == BERGY_NOT_FOUND ? add_within_zips(list, file, err) : rc;
        goto done;
    }
    BG_TRY(check_names(&file, &found, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&found, bergy_file_info); i++) {
        file.location = BG_BUF_ITEMS(&found, bergy_file_info)[i].location;
        file.size_bytes = BG_BUF_ITEMS(&found, bergy_file_info)[i].size_bytes;
        BG_TRY(add_file(list, file, BG_BUF_COUNT(&found, bergy_file_info) == 1, err));
    }
done:
    bg_buf_dispose(&found);
    return rc;
}

bergy_status bg_file_list_add(struct bg_file_list *list, const char *location,
                              const bergy_files_read_options *options, bergy_error *err)
{
    struct bg_listed_file file = { .given = bg_arena_strdup(&list->arena, location) };
    bergy_runtime runtime;
    bergy_status rc;

    file.location = file.given;
    BG_TRY(bg_allocated(file.given, err));
    BG_TRY(bg_runtime_resolve(options->runtime, &runtime, err));
    list->threads = runtime.threads;
    BG_TRY(bg_file_kind_parse(options->format, BG_HINT_INPUT_FORMAT, &file.format, err));
    if (strcmp(location, "-") != 0) {
        BG_TRY(bg_spool_if_pipe(location, &file.spooled, err));
    } else if (options->read != NULL) {
        BG_TRY(
            bg_spool(BG_STANDARD_INPUT, options->read, options->read_context, &file.spooled, err));
    } else {
        return bg_fail(err, BERGY_INVALID, "the location \"-\" needs a read callback");
    }
    if (file.spooled == NULL) {
        return add_stored(list, file, err);
    }
    file.size_bytes = bg_input_size(file.spooled);
    rc = add_file(list, file, true, err);
done:
    bg_input_close(file.spooled);
    return rc;
}

static bergy_status open_bytes(struct bg_file_list *list, const struct bg_listed_file *file,
                               struct bg_input **out, bergy_error *err)
{
    if (file->spooled != NULL) {
        *out = bg_input_retain(file->spooled);
        return BERGY_OK;
    }
    if (file->archive == NULL) {
        return bg_input_open(list->io, file->location, out, err);
    }
    bergy_status rc =
        bg_unpacker_enter(&list->unpacker, list->io, file->archive, file->piped_archive, err);
    return rc == BERGY_OK ? bg_unpacker_open(&list->unpacker, file->location, out, err) : rc;
}

/* Replaces the workbook by the text of its sheet. */
static bergy_status open_sheet(struct bg_file_list *list, struct bg_listed_file *file,
                               struct bg_input **input, bergy_error *err)
{
    struct bg_workbook_options options = { .sheet = list->sheet, .threads = list->threads };
    struct bg_sheet_text text;
    bergy_status rc = bg_workbook_read(*input, &options, &list->arena, &text, err);

    bg_input_close(*input);
    *input = text.input;
    file->sheet_name = text.name;
    file->sheet_count = text.sheet_count;
    file->sheet_width = text.width;
    file->sheet_is_filled = text.is_filled;
    if (rc == BERGY_OK && list->kept_sheets < MAX_KEPT_SHEETS) {
        file->sheet_text = bg_input_retain(text.input);
        list->kept_sheets++;
    }
    return rc;
}

bergy_status bg_file_list_open(struct bg_file_list *list, struct bg_listed_file *file,
                               struct bg_input **out, bergy_error *err)
{
    bergy_status rc;

    *out = file->sheet_text != NULL ? bg_input_retain(file->sheet_text) : NULL;
    if (*out != NULL) {
        return BERGY_OK;
    }
    BG_TRY(open_bytes(list, file, out, err));
    BG_TRY(bg_file_kind_settle(*out, archive_len(file), &file->format, err));
    if (bg_file_is_typed(file->format)) {
        rc = bg_spool_if_packed(out, err);
    } else if (file->format == BG_FILE_WORKBOOK) {
        rc = open_sheet(list, file, out, err);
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
        struct bg_listed_file *file = &BG_BUF_ITEMS(&list->files, struct bg_listed_file)[i];
        bg_input_close(file->spooled);
        bg_input_close(file->sheet_text);
        bg_input_close(file->piped_archive);
    }
    bg_unpacker_dispose(&list->unpacker);
    bg_buf_dispose(&list->files);
    bg_arena_dispose(&list->arena);
    bergy_io_release(list->io);
}

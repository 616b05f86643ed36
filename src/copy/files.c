/*
 * Finding the files that a copy lacks. A file has the same destination on every run, so a listing
 * tells which have been sent.
 */
#include <stdlib.h>

#include "catalog/owner/names.h"
#include "copy/send.h"
#include "io/delivery.h"
#include "io/place.h"

struct survey {
    struct bg_copy_job *job;
    struct bg_arena arena;
    struct bg_keyset destinations; /* Each file's `to`. */
    /* Its files are numbered as `destinations`, until only the missing ones are left. */
    struct bg_sending sending;
    struct bg_buf
        imports; /* struct bg_copy_file: they get their destinations once all are known. */
    struct bg_buf text;
    size_t destinations_held;
};

/*
 * If two records of one file give different sizes, checks both. A snapshot that has a wrong one
 * could not be read.
 */
static bergy_status check_if_other(const struct survey *survey, const struct bg_copy_file *file,
                                   const struct bg_copy_file *first, bergy_error *err)
{
    struct bg_input *input = NULL;
    bergy_status rc = BERGY_OK;

    if (file->size_bytes != first->size_bytes) {
        BG_TRY(bg_input_open(survey->job->source->io, file->from, &input, err));
        BG_TRY(bg_copy_check_whole(first, input, err));
        BG_TRY(bg_copy_check_whole(file, input, err));
    }
done:
    bg_input_close(input);
    return rc;
}

/* Takes a copy of the file's path. */
static bergy_status keep_file(struct survey *survey, struct bg_copy_file file, struct bg_buf *list,
                              bergy_error *err)
{
    file.from = bg_arena_strdup(&survey->arena, file.from);
    file.found_bytes = BG_COPY_ABSENT;
    if (file.from == NULL) {
        return bg_no_memory(err);
    }
    bg_buf_append(list, &file, sizeof file);
    return bg_buf_status(list, err);
}

static bergy_status add_file(struct survey *survey, struct bg_copy_file file, bergy_error *err)
{
    const struct bg_copy_file *files = BG_BUF_ITEMS(&survey->sending.files, struct bg_copy_file);
    size_t index = 0;
    bergy_status rc;

    survey->text.len = 0;
    bg_copy_map_path(survey->job, file.from, &survey->text);
    BG_TRY(bg_buf_status(&survey->text, err));
    BG_TRY(bg_keyset_add(&survey->destinations, bg_buf_view(&survey->text), &index, err));
    rc = index < BG_BUF_COUNT(&survey->sending.files, struct bg_copy_file)
             ? check_if_other(survey, &file, &files[index], err)
             : keep_file(survey, file, &survey->sending.files, err);
done:
    return rc;
}

static bergy_status add_entry(void *context, const struct bg_manifest_entry *entry,
                              bergy_error *err)
{
    struct survey *survey = context;
    const struct bg_data_file *record = &entry->file;
    const struct bg_copy_file file = { .from = record->path,
                                       .size_bytes = record->metrics.size_bytes,
                                       .record_count = record->metrics.record_count,
                                       .content = record->content,
                                       .format = record->format,
                                       .is_measured = record->metrics.is_measured };
    bool is_new = false;

    if (bg_is_writers_name(bg_str_c(record->path))) {
        return add_file(survey, file, err);
    }
    bergy_status rc = bg_copy_note_import(survey->job, entry, &is_new, err);
    return rc == BERGY_OK && is_new ? keep_file(survey, file, &survey->imports, err) : rc;
}

static bergy_status add_statistics(struct survey *survey, const struct bg_statistics_file *files,
                                   size_t count, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < count && rc == BERGY_OK; i++) {
        rc = add_file(
            survey,
            (struct bg_copy_file){ .from = files[i].location, .size_bytes = files[i].size_bytes },
            err);
    }
    return rc;
}

static bergy_status note_present(void *context, const bergy_file_info *found, bergy_error *err)
{
    struct survey *survey = context;
    size_t index = bg_keyset_find(&survey->destinations, bg_str_c(found->location));

    (void)err;
    if (index != BG_KEY_ABSENT) {
        BG_BUF_ITEMS(&survey->sending.files, struct bg_copy_file)
        [index].found_bytes = (int64_t)found->size_bytes;
    } else if (bg_is_undelivered(found->location) && !survey->job->options.dry_run) {
        bg_io_discard(survey->job->target.io, found->location);
    }
    return BERGY_OK;
}

static int by_destination(const void *left, const void *right)
{
    return strcmp(((const struct bg_copy_file *)left)->to,
                  ((const struct bg_copy_file *)right)->to);
}

/* A file whose size in the copy is not the recorded one counts too: the record may be wrong. */
static bool is_missing(const struct bg_copy_file *file)
{
    return file->found_bytes == BG_COPY_ABSENT || file->found_bytes != file->size_bytes;
}

static void keep_missing(struct survey *survey)
{
    struct bg_copy_file *files = BG_BUF_ITEMS(&survey->sending.files, struct bg_copy_file);
    size_t kept = 0;

    for (size_t i = 0; i < survey->destinations.count; i++) {
        if (files[i].to != NULL && is_missing(&files[i])) {
            survey->sending.total_bytes += (uint64_t)BG_MAX(files[i].size_bytes, 0);
            files[kept++] = files[i];
        }
    }
    survey->sending.files.len = kept * sizeof *files;
    if (kept > 1) {
        qsort(files, kept, sizeof *files, by_destination);
    }
}

static bergy_status list_present(struct survey *survey, bergy_error *err)
{
    const struct bg_copy_job *job = survey->job;
    bergy_status rc = job->location != NULL
                          ? bg_io_list(job->target.io, job->location, note_present, survey, err)
                          : BERGY_OK;

    return rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

/* Names the destinations of the files that may have to be sent. */
static bergy_status name_missing(struct survey *survey, bergy_error *err)
{
    struct bg_copy_file *files = BG_BUF_ITEMS(&survey->sending.files, struct bg_copy_file);

    for (size_t i = 0; i < survey->destinations.count; i++) {
        struct bg_str to = bg_keyset_key(&survey->destinations, i);
        if (is_missing(&files[i])) {
            files[i].to = bg_arena_copy(&survey->arena, to.data, to.len);
            if (files[i].to == NULL) {
                return bg_no_memory(err);
            }
        }
    }
    return BERGY_OK;
}

static bergy_status find_missing(struct survey *survey, const struct bg_metadata *state,
                                 struct bg_repath *repath, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_repath_visit_plain_files(repath, add_entry, survey, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&survey->imports, struct bg_copy_file); i++) {
        BG_TRY(add_file(survey, BG_BUF_ITEMS(&survey->imports, struct bg_copy_file)[i], err));
    }
    BG_TRY(add_statistics(survey, state->statistics, state->statistics_count, err));
    BG_TRY(add_statistics(survey, state->partition_statistics, state->partition_statistics_count,
                          err));
    BG_TRY(list_present(survey, err));
    BG_TRY(name_missing(survey, err));
done:
    return rc;
}

static bergy_status count_held(void *context, const bergy_file_info *found, bergy_error *err)
{
    struct survey *survey = context;

    (void)err;
    survey->destinations_held += bg_keyset_has(&survey->destinations, bg_str_c(found->location));
    return BERGY_OK;
}

/*
 * Declares the intent to add the files, and checks that all are still there. Until the commit, the
 * copy's own cleanup would take what an earlier run sent for old orphans.
 */
static bergy_status hold_files(struct survey *survey, bergy_error *err)
{
    struct bg_copy_job *job = survey->job;
    struct bg_keyset names = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < survey->destinations.count; i++) {
        BG_TRY(bg_keyset_add(&names, bg_place_name(bg_keyset_key(&survey->destinations, i)), NULL,
                             err));
    }
    BG_TRY(bg_intent_to_add(&job->intent, job->target.io, job->location, &names, err));
    rc = bg_io_list(job->target.io, job->location, count_held, survey, err);
    if (rc == BERGY_OK && survey->destinations_held < survey->destinations.count) {
        rc = bg_fail(
            err, BERGY_NOT_FOUND,
            "nothing was committed, because files were deleted from %s meanwhile: copy again",
            job->location);
    }
done:
    bg_keyset_dispose(&names);
    return rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

/* Counts the files that are in the copy, and their bytes. */
static void count_present(const struct survey *survey, uint64_t *count, uint64_t *bytes)
{
    const struct bg_copy_file *files = BG_BUF_ITEMS(&survey->sending.files, struct bg_copy_file);

    for (size_t i = 0; i < survey->destinations.count; i++) {
        *count += files[i].found_bytes != BG_COPY_ABSENT;
        *bytes += (uint64_t)BG_MAX(files[i].found_bytes, 0);
    }
}

/* The listing tells what the workers have sent, so nothing rests on what they say. */
static bergy_status send_by_tasks(struct survey *survey, bergy_error *err)
{
    bergy_copy_report *report = &survey->job->report;
    uint64_t count = 0;
    uint64_t bytes = 0;
    bergy_status rc;

    count_present(survey, &count, &bytes);
    BG_TRY(bg_copy_run_tasks(survey->job, BG_BUF_ITEMS(&survey->sending.files, struct bg_copy_file),
                             survey->destinations.count, err));
    BG_TRY(list_present(survey, err));
    count_present(survey, &report->files_sent, &report->bytes_sent);
    report->files_sent -= count;
    report->bytes_sent -= BG_MIN(bytes, report->bytes_sent);
done:
    return rc;
}

static bergy_status send_missing(struct survey *survey, bool is_current, bergy_error *err)
{
    struct bg_copy_job *job = survey->job;
    bergy_status rc;

    BG_TRY(job->target.metadata == NULL ? bg_copy_leave_note(job, err) : BERGY_OK);
    BG_TRY(job->options.run_tasks != NULL ? send_by_tasks(survey, err) : BERGY_OK);
    keep_missing(survey);
    BG_TRY(bg_sending_run(&survey->sending, err));
    BG_TRY(job->target.metadata != NULL && !is_current ? hold_files(survey, err) : BERGY_OK);
done:
    return rc;
}

bergy_status bg_copy_files(struct bg_copy_job *job, const struct bg_metadata *state,
                           struct bg_repath *repath, bool is_current, bergy_error *err)
{
    struct survey survey = { job, .sending = { job->source->io, job->target.io, &job->runtime } };
    bergy_status rc;

    BG_TRY(find_missing(&survey, state, repath, err));
    if (job->options.dry_run) {
        keep_missing(&survey);
        job->report.files_sent = BG_BUF_COUNT(&survey.sending.files, struct bg_copy_file);
        job->report.bytes_sent = survey.sending.total_bytes;
    } else {
        rc = send_missing(&survey, is_current, err);
        job->report.files_sent += survey.sending.files_sent;
        job->report.bytes_sent += survey.sending.bytes_sent;
    }
    job->report.files_present = survey.destinations.count - job->report.files_sent;
done:
    bg_keyset_dispose(&survey.destinations);
    bg_sending_dispose(&survey.sending);
    bg_buf_dispose(&survey.imports);
    bg_buf_dispose(&survey.text);
    bg_arena_dispose(&survey.arena);
    return rc;
}

/* Finding a table's statistics files, and registering new ones. */
#include "maintain/statistics/job.h"

#include <inttypes.h>

#include "base/clock.h"

const struct bg_statistics_file *bg_statistics_of(struct bg_statistics_files files,
                                                  int64_t snapshot_id)
{
    for (size_t i = 0; i < files.count; i++) {
        if (files.items[i].snapshot_id == snapshot_id) {
            return &files.items[i];
        }
    }
    return NULL;
}

const struct bg_statistics_file *bg_statistics_before(const struct bg_statistics_job *job,
                                                      struct bg_statistics_files files)
{
    const struct bg_snapshot *snapshot = job->snapshot;
    const struct bg_statistics_file *found = NULL;

    while (found == NULL && (snapshot = bg_metadata_parent(job->metadata, snapshot)) != NULL) {
        found = bg_statistics_of(files, snapshot->id);
    }
    return found;
}

bergy_status bg_statistics_locate(struct bg_statistics_job *job, const char *prefix,
                                  const char *extension, const char **out, bergy_error *err)
{
    struct bg_buf location = { 0 };
    char uuid[BG_UUID_TEXT_SIZE];

    bg_uuid_new(uuid);
    bg_metadata_append_folder(&location, job->metadata);
    bg_buf_printf(&location, "%s%" PRId64 "-%s.%s", prefix, job->snapshot->id, uuid, extension);
    *out = bg_arena_take(&job->arena, &location);
    return *out != NULL ? bg_ledger_add(&job->transaction->ledger, *out, BG_LEDGER_DATA, err)
                        : bg_no_memory(err);
}

void bg_statistics_begin_update(struct bg_statistics_job *job, const char *kind,
                                const char *location, int64_t size_bytes)
{
    struct bg_buf *out = &job->updates;

    bg_json_begin_object(out, NULL);
    bg_json_begin_value(out, "action");
    bg_buf_printf(out, "\"set-%s\"", kind);
    bg_json_begin_object(out, kind);
    bg_json_put_int(out, "snapshot-id", job->snapshot->id);
    bg_json_put_text(out, "statistics-path", location);
    bg_json_put_int(out, "file-size-in-bytes", size_bytes);
}

void bg_statistics_end_update(struct bg_statistics_job *job)
{
    bg_json_end_object(&job->updates);
    bg_json_end_object(&job->updates);
    job->report.files_written++;
}

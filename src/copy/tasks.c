/*
 * A copy's files as tasks for other processes. A task only adds files, whole and with the same
 * bytes each time, so it may run twice. Replacing a file is left to the copy itself.
 */
#include "base/arguments.h"
#include "base/options.h"
#include "copy/send.h"
#include "format/formats.h"
#include "metadata/portable.h"

#define DEFAULT_TASKS 16
/* A file takes about as long to open and close as this much takes to send. */
#define FILE_COST_BYTES BG_MIB

static double cost_of(const struct bg_copy_file *file)
{
    return file->found_bytes == BG_COPY_ABSENT
               ? (double)BG_MAX(file->size_bytes, 0) + (double)FILE_COST_BYTES
               : 0;
}

static void put_file(struct bg_buf *out, const struct bg_copy_file *file)
{
    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "from", file->from);
    bg_json_put_text(out, "to", file->to);
    bg_json_put_text(out, "format", bg_formats[file->format].name);
    bg_json_put_int(out, "content", file->content);
    bg_json_put_int(out, "bytes", file->size_bytes);
    bg_json_put_int(out, "rows", file->record_count);
    bg_json_put_bool(out, "measured", file->is_measured);
    bg_json_end_object(out);
}

static bergy_status read_file(const struct bg_json *json, struct bg_copy_file *out,
                              bergy_error *err)
{
    const char *format = "";
    int32_t content = 0;
    bergy_status rc;

    BG_TRY(bg_json_get_text(json, "from", BG_REQUIRED, &out->from, err));
    BG_TRY(bg_json_get_text(json, "to", BG_REQUIRED, &out->to, err));
    BG_TRY(bg_json_get_text(json, "format", BG_REQUIRED, &format, err));
    BG_TRY(bg_json_get_i32(json, "content", BG_REQUIRED, &content, err));
    BG_TRY(bg_json_get_i64(json, "bytes", BG_REQUIRED, &out->size_bytes, err));
    BG_TRY(bg_json_get_i64(json, "rows", BG_REQUIRED, &out->record_count, err));
    BG_TRY(bg_json_get_bool(json, "measured", BG_REQUIRED, &out->is_measured, err));
    if (!bg_format_named(bg_str_c(format), &out->format) || content < BG_CONTENT_DATA ||
        content > BG_CONTENT_EQUALITY_DELETES) {
        return bg_fail(err, BERGY_CORRUPT, "the task has %s as a file of no known kind", out->from);
    }
    out->content = (enum bg_content)content;
done:
    return rc;
}

/* Takes files from `*next` on, until they cost `share`. NULL if memory is short. */
static const char *export_task(const struct bg_copy_job *job, const struct bg_copy_file **next,
                               const struct bg_copy_file *end, double share, struct bg_arena *arena)
{
    struct bg_buf text = { 0 };

    bg_export_begin(&text, "copy");
    bg_move_to_json(&text, "move", job->source->metadata->move);
    bg_json_begin_array(&text, "files");
    for (double cost = 0; *next < end && cost < share; ++*next) {
        if ((*next)->found_bytes == BG_COPY_ABSENT) {
            put_file(&text, *next);
            cost += cost_of(*next);
        }
    }
    bg_json_end_array(&text);
    bg_json_end_object(&text);
    return bg_arena_take(arena, &text);
}

bergy_status bg_copy_run_tasks(const struct bg_copy_job *job, const struct bg_copy_file *files,
                               size_t count, bergy_error *err)
{
    uint64_t asked = job->options.max_tasks > 0 ? job->options.max_tasks : DEFAULT_TASKS;
    size_t max_tasks = (size_t)BG_MIN(asked, count);
    struct bg_arena arena = { 0 };
    const char **tasks = BG_ARENA_ARRAY(&arena, const char *, max_tasks);
    size_t task_count = 0;
    double total = 0;
    bergy_error cause = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated((const void *)tasks, err));
    for (size_t i = 0; i < count; i++) {
        total += cost_of(&files[i]);
    }
    for (const struct bg_copy_file *next = files; task_count < max_tasks && next < files + count;) {
        if (next->found_bytes != BG_COPY_ABSENT) {
            next++;
            continue;
        }
        tasks[task_count] =
            export_task(job, &next, files + count, total / (double)max_tasks, &arena);
        BG_TRY(bg_allocated(tasks[task_count++], err));
    }
    if (task_count > 0) {
        rc =
            job->options.run_tasks(job->options.context, tasks, task_count, job->target.io, &cause);
    }
    if (rc != BERGY_OK) {
        rc = bg_fail(err, rc, "the copy's tasks failed%s%s", cause.message[0] != '\0' ? ": " : "",
                     cause.message);
    }
done:
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bergy_copy_task_run(const char *task, bergy_io *source, bergy_io *target,
                                 const bergy_runtime *runtime, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(task));
    struct bg_arena arena = { 0 };
    const struct bg_json *json = NULL;
    bergy_runtime resolved;
    struct bg_sending sending = { .runtime = &resolved };
    bergy_io *unmoved = NULL;
    bergy_status rc;

    BG_TRY(bg_runtime_resolve(runtime, &resolved, err));
    BG_TRY(bg_export_parse(task, "copy", &arena, &json, err));
    BG_TRY(bg_io_or_default(source, &unmoved, err));
    BG_TRY(bg_move_from_json(bg_json_get(json, "move"), unmoved, &sending.from, err));
    BG_TRY(bg_io_or_default(target, &sending.to, err));
    BG_TRY(bg_json_get_kind(json, "files", BG_REQUIRED, BG_JSON_ARRAY, &json, err));
    for (size_t i = 0; i < json->count; i++) {
        struct bg_copy_file file = { .found_bytes = BG_COPY_ABSENT };
        BG_TRY(read_file(&json->items[i], &file, err));
        bg_buf_append(&sending.files, &file, sizeof file);
        sending.total_bytes += (uint64_t)BG_MAX(file.size_bytes, 0);
    }
    BG_TRY(bg_buf_status(&sending.files, err));
    BG_TRY(bg_sending_run(&sending, err));
done:
    bergy_io_release(sending.from);
    bergy_io_release(sending.to);
    bergy_io_release(unmoved);
    bg_sending_dispose(&sending);
    bg_arena_dispose(&arena);
    return rc;
}

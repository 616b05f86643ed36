/* Finding the rows that an edit changes, and then rewriting their files or giving them deletes. */
#include "table/rows/removal.h"

#include <stdio.h>

#include "base/options.h"
#include "base/properties.h"
#include "column/build.h"
#include "scan/deletes/cache.h"
#include "scan/plan/file_metrics.h"
#include "scan/read/columns.h"
#include "scan/read/count.h"
#include "write/deletes.h"

#define USUAL_VALUE_BYTES 12
#define MIN_BATCH_ROWS 1024
/* Every later write reads a file's position delete files, so they may not pile up. */
#define MAX_DELETE_FILES 12

static bergy_status read_choice(bergy_properties properties, const char *kind, const char *suffix,
                                const char *const words[2], bool *is_second, bergy_error *err)
{
    char key[48];
    (void)snprintf(key, sizeof key, "write.%s.%s", kind, suffix);
    const char *value = bg_property_text(properties, key, words[0]);
    *is_second = bg_str_is_fold(bg_str_c(value), words[1]);
    if (!*is_second && !bg_str_is_fold(bg_str_c(value), words[0])) {
        return bg_fail(err, BERGY_INVALID, "property %s is '%s', but must be %s or %s", key, value,
                       words[0], words[1]);
    }
    return BERGY_OK;
}

bergy_status bg_edit_read_mode(struct bg_edit *edit, const char *kind, bergy_error *err)
{
    static const char *const modes[] = { "copy-on-write", "merge-on-read" };
    static const char *const levels[] = { "serializable", "snapshot" };
    bergy_properties properties = edit->metadata->properties;
    bool is_snapshot = false;
    bergy_status rc;

    BG_TRY(read_choice(properties, kind, "mode", modes, &edit->merges_on_read, err));
    BG_TRY(read_choice(properties, kind, "isolation-level", levels, &is_snapshot, err));
    edit->merges_on_read &= bg_format_has(edit->metadata->format_version, BG_DELETE_FILES);
    edit->change.refuses_new_rows = !is_snapshot;
    edit->change.rebase = BG_REBASE_ROWS;
    edit->change.merges_on_read = edit->merges_on_read;
done:
    return rc;
}

const struct bg_type *bg_lineage_type(const struct bg_metadata *table, struct bg_arena *arena)
{
    static const int32_t lineage[] = { BG_ID_ROW_ID, BG_ID_LAST_UPDATED_SEQUENCE_NUMBER };
    const struct bg_type *type = table->schema->type;
    return !bg_format_has(table->format_version, BG_ROW_LINEAGE)
               ? type
               : bg_struct_with_metadata(type, lineage, BG_COUNT(lineage), arena);
}

bergy_status bg_task_without_new_row_ids(const bergy_transaction *transaction,
                                         const struct bg_task *task, struct bg_arena *arena,
                                         struct bg_task *out, bergy_error *err)
{
    const struct bg_metadata *base = bg_transaction_base(transaction);
    *out = *task;
    /* A new table's commit is never replayed. */
    if (base == NULL || task->file->first_row_id < transaction->first_own_row_id) {
        return BERGY_OK;
    }
    struct bg_data_file *file = bg_arena_copy(arena, task->file, sizeof *file);
    if (file == NULL) {
        return bg_no_memory(err);
    }
    file->first_row_id = BG_UNSET;
    out->file = file;
    return BERGY_OK;
}

static bergy_status drop_file(struct bg_edit *edit, const struct bg_data_file *file,
                              bergy_error *err)
{
    return bg_change_list(&edit->change, &edit->change.removed, file, err);
}

bergy_status bg_removal_init(struct bg_removal *removal, struct bg_edit *edit, struct bg_plan *plan,
                             const struct bg_task *tasks, size_t task_count, bergy_error *err)
{
    bergy_status rc;

    *removal = (struct bg_removal){ .edit = edit, .plan = plan };
    removal->files = BG_ARENA_ARRAY(&removal->arena, struct bg_file_marks, task_count);
    BG_TRY(bg_allocated(removal->files, err));
    removal->file_count = task_count;
    for (size_t i = 0; i < task_count; i++) {
        BG_TRY(bg_task_without_new_row_ids(edit->transaction, &tasks[i], &edit->change.arena,
                                           &removal->files[i].task, err));
    }
done:
    return rc;
}

static bool has_rows(const struct bg_roaring *set)
{
    return bg_roaring_next(set, 0) != BG_ROARING_END;
}

bergy_status bg_removal_drop_whole_files(struct bg_removal *removal, uint64_t *rows,
                                         bergy_error *err)
{
    struct bg_buf whole = { 0 };
    uint64_t count = 0;
    bergy_status rc;

    for (size_t i = 0; i < removal->file_count; i++) {
        struct bg_file_marks *file = &removal->files[i];
        file->is_dropped = file->task.residual->op == BG_TRUE && !has_rows(&file->passed);
        if (file->is_dropped) {
            BG_TRY(drop_file(removal->edit, file->task.file, err));
            bg_buf_append(&whole, &file->task, sizeof file->task);
        }
    }
    BG_TRY(bg_buf_status(&whole, err));
    BG_TRY(bg_count_rows(removal->plan, BG_BUF_ITEMS(&whole, struct bg_task),
                         BG_BUF_COUNT(&whole, struct bg_task), UINT64_MAX, removal->edit->runtime,
                         &count, err));
    *rows += count;
done:
    bg_buf_dispose(&whole);
    return rc;
}

/* Some of the files, each with a task that reads some of its rows. */
struct reading {
    struct bg_buf tasks; /* struct bg_task */
    struct bg_buf files; /* size_t: the index of each task's file. */
    struct bg_source *source;
    struct bg_column batch;
};

static void add_task(struct reading *reading, size_t file, const struct bg_task *task)
{
    bg_buf_append(&reading->tasks, task, sizeof *task);
    bg_buf_append(&reading->files, &file, sizeof file);
}

/* Several batches are under way at once, beside a writer, so a small budget needs small ones. */
static size_t choose_batch_rows(const struct bg_type *type, uint64_t budget_bytes)
{
    uint64_t rows = budget_bytes / 64 / USUAL_VALUE_BYTES / (type->field_count + 1);
    return (size_t)BG_MIN(BG_MAX(rows, MIN_BATCH_ROWS), BG_BATCH_ROWS);
}

/* `written` is NULL, or the type in which the rows are written again: they are then checked. */
static bergy_status open_reading(struct reading *reading, const struct bg_removal *removal,
                                 const struct bg_type *type, const struct bg_type *written,
                                 bergy_error *err)
{
    bergy_runtime runtime = bg_runtime_half(removal->edit->runtime);
    struct bg_stream_options options = { .type = type,
                                         .runtime = &runtime,
                                         .checks_rows = written != NULL };
    const struct bg_task *tasks = BG_BUF_ITEMS(&reading->tasks, struct bg_task);
    size_t count = BG_BUF_COUNT(&reading->tasks, struct bg_task);
    bergy_status rc;

    BG_TRY(bg_allocated(type, err));
    options.batch_rows = choose_batch_rows(written != NULL ? written : type,
                                           removal->edit->runtime->memory_budget_bytes);
    BG_TRY(bg_buf_status(&reading->tasks, err));
    BG_TRY(bg_buf_status(&reading->files, err));
    if (options.checks_rows) {
        BG_TRY(bg_plan_load_metrics(removal->plan, tasks, count, options.runtime, err));
    }
    rc = bg_stream_open(removal->plan, tasks, count, &options, &reading->source, err);
done:
    return rc;
}

static size_t last_file(const struct reading *reading)
{
    return BG_BUF_ITEMS(&reading->files, size_t)[bg_stream_last_task(reading->source)];
}

static void close_reading(struct reading *reading)
{
    bg_column_dispose(&reading->batch);
    bg_source_close(reading->source);
    bg_buf_dispose(&reading->tasks);
    bg_buf_dispose(&reading->files);
}

const struct bg_type *bg_found_type(const struct bg_type *columns, struct bg_arena *arena)
{
    const struct bg_type *parts[] = {
        [BG_FOUND_COLUMNS] = bg_struct_with_metadata(columns, &(int32_t){ BG_ID_POS }, 1, arena),
        [BG_FOUND_FILE] = bg_type_of(BERGY_KIND_LONG),
    };
    return bg_type_tuple(parts, BG_COUNT(parts), arena);
}

static bergy_status give_found(struct reading *reading, const struct bg_type *type,
                               struct bg_sink sink, bergy_error *err)
{
    struct bg_value file = { .i = (int64_t)last_file(reading) };
    struct bg_column found = { 0 };
    bergy_status rc;

    BG_TRY(bg_column_init(&found, type, err));
    found.length = reading->batch.length;
    bg_column_dispose(&found.children[BG_FOUND_COLUMNS]);
    found.children[BG_FOUND_COLUMNS] = bg_column_move(&reading->batch);
    BG_TRY(bg_column_append_repeated(&found.children[BG_FOUND_FILE], &file, found.length, err));
    rc = sink.write(sink.context, &found, err);
done:
    bg_column_dispose(&found);
    return rc;
}

bergy_status bg_removal_visit(const struct bg_removal *removal, const struct bg_type *type,
                              const struct bg_filter *filter, struct bg_sink sink, bergy_error *err)
{
    struct reading reading = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < removal->file_count; i++) {
        const struct bg_file_marks *file = &removal->files[i];
        struct bg_task task = file->task;
        task.residual = filter != NULL ? filter : task.residual;
        task.excluded = has_rows(&file->passed) ? &file->passed : NULL;
        if (!file->is_dropped && task.residual->op != BG_FALSE) {
            add_task(&reading, i, &task);
        }
    }
    BG_TRY(open_reading(&reading, removal, type->fields[BG_FOUND_COLUMNS].type, NULL, err));
    BG_TRY(bg_source_next(reading.source, &reading.batch, err));
    while (reading.batch.length > 0) {
        BG_TRY(give_found(&reading, type, sink, err));
        BG_TRY(bg_source_next(reading.source, &reading.batch, err));
    }
done:
    close_reading(&reading);
    return rc;
}

static bool has_marks(const struct bg_file_marks *file)
{
    return has_rows(&file->deleted) || has_rows(&file->updated);
}

/* Copy-on-write writes all the rows that stay, and merge-on-read only the updated ones. */
static void list_rewritten(const struct bg_removal *removal, struct reading *reading)
{
    bool merges_on_read = removal->edit->merges_on_read;
    for (size_t i = 0; i < removal->file_count; i++) {
        const struct bg_file_marks *file = &removal->files[i];
        struct bg_task task = file->task;
        task.residual = &bg_filter_true;
        task.excluded = !merges_on_read && has_rows(&file->deleted) ? &file->deleted : NULL;
        task.only = merges_on_read ? &file->updated : NULL;
        if (merges_on_read ? has_rows(&file->updated) : has_marks(file)) {
            add_task(reading, i, &task);
        }
    }
}

static bool are_all_updated(const struct bg_removal *removal)
{
    for (size_t i = 0; !removal->edit->merges_on_read && i < removal->file_count; i++) {
        const struct bg_file_marks *file = &removal->files[i];
        uint64_t marked =
            bg_roaring_cardinality(&file->updated) + bg_roaring_cardinality(&file->deleted);
        if (marked > 0 && marked != (uint64_t)file->task.file->metrics.record_count) {
            return false;
        }
    }
    return true;
}

static bergy_status rewrite_rows(struct bg_removal *removal, struct bg_patches *patches,
                                 struct bg_writer **writer, bergy_error *err)
{
    struct bg_edit *edit = removal->edit;
    const struct bg_type *written = bg_lineage_type(edit->metadata, &edit->change.arena);
    struct reading reading = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(written, err));
    list_rewritten(removal, &reading);
    if (reading.tasks.len == 0 && reading.tasks.failure == BERGY_OK) {
        goto done;
    }
    const struct bg_type *read =
        patches != NULL
            ? bg_patches_read_type(patches, written, are_all_updated(removal), &removal->arena)
            : written;
    BG_TRY(*writer == NULL ? bg_edit_open_writer(edit, written, writer, err) : BERGY_OK);
    BG_TRY(open_reading(&reading, removal, read, written, err));
    BG_TRY(bg_source_next(reading.source, &reading.batch, err));
    while (reading.batch.length > 0) {
        if (patches != NULL) {
            BG_TRY(bg_patches_apply(patches, last_file(&reading), written, &reading.batch, err));
        }
        BG_TRY(bg_writer_push(*writer, &reading.batch, err));
        BG_TRY(bg_source_next(reading.source, &reading.batch, err));
    }
done:
    close_reading(&reading);
    return rc;
}

/* A file can have only one vector. */
static bool absorbs_old_deletes(const struct bg_edit *edit, const struct bg_task *task)
{
    return bg_format_has(edit->metadata->format_version, BG_DELETION_VECTORS) ||
           bg_delete_group_reach(task->deletes[BG_SCOPE_FILE], task->file->data_sequence_number) >=
               MAX_DELETE_FILES;
}

/* The new delete file takes the place of all the data file's earlier position deletes. */
static bergy_status absorb_old_deletes(struct bg_edit *edit, struct bg_delete_cache *cache,
                                       const struct bg_task *task, bergy_error *err)
{
    const struct bg_delete_group *own = task->deletes[BG_SCOPE_FILE];
    bergy_status rc;

    BG_TRY(bg_delete_cache_positions(cache, task, (struct bg_roaring *)task->excluded, err));
    for (size_t i = bg_delete_group_reach(own, task->file->data_sequence_number); i > 0; i--) {
        BG_TRY(drop_file(edit, own->files[i - 1], err));
    }
done:
    return rc;
}

/* Each task's `excluded` has the positions to delete. */
static bergy_status write_deletes(struct bg_removal *removal, const struct bg_task *tasks,
                                  size_t count, bergy_error *err)
{
    struct bg_edit *edit = removal->edit;
    struct bg_deleted_rows *items = BG_ARENA_ARRAY(&removal->arena, struct bg_deleted_rows, count);
    struct bg_delete_cache *cache = NULL;
    struct bg_data_file *files = NULL;
    size_t item_count = 0;
    size_t file_count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(items, err));
    BG_TRY(bg_delete_cache_new(removal->plan, tasks, count, &cache, err));
    for (const struct bg_task *task = tasks; task < tasks + count; task++) {
        if (absorbs_old_deletes(edit, task)) {
            BG_TRY(absorb_old_deletes(edit, cache, task, err));
        }
        if (bg_roaring_cardinality(task->excluded) == (uint64_t)task->file->metrics.record_count &&
            bg_roaring_next(task->excluded, (uint64_t)task->file->metrics.record_count) ==
                BG_ROARING_END) {
            BG_TRY(drop_file(edit, task->file, err));
        } else {
            BG_TRY(bg_change_list(&edit->change, &edit->change.targets, task->file, err));
            items[item_count++] = (struct bg_deleted_rows){ task->file, task->excluded };
        }
    }
    if (item_count > 0) {
        BG_TRY(bg_write_position_deletes(edit->io, edit->metadata, edit->runtime, items, item_count,
                                         &edit->change.arena, &files, &file_count, err));
        BG_TRY(bg_edit_adopt(edit, files, file_count, err));
    }
done:
    bg_delete_cache_free(cache);
    return rc;
}

/* Takes the old versions of the marked rows out of the table. */
static bergy_status remove_marked(struct bg_removal *removal, bergy_error *err)
{
    struct bg_buf tasks = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < removal->file_count; i++) {
        struct bg_file_marks *file = &removal->files[i];
        if (has_marks(file) && removal->edit->merges_on_read) {
            BG_TRY(bg_roaring_union(&file->deleted, &file->updated, err));
            file->task.excluded = &file->deleted;
            bg_buf_append(&tasks, &file->task, sizeof file->task);
        } else if (has_marks(file)) {
            BG_TRY(drop_file(removal->edit, file->task.file, err));
        }
    }
    BG_TRY(bg_buf_status(&tasks, err));
    if (tasks.len > 0) {
        rc = write_deletes(removal, BG_BUF_ITEMS(&tasks, struct bg_task),
                           BG_BUF_COUNT(&tasks, struct bg_task), err);
    }
done:
    bg_buf_dispose(&tasks);
    return rc;
}

bergy_status bg_removal_finish(struct bg_removal *removal, struct bg_patches *patches,
                               struct bg_writer **writer, bergy_error *err)
{
    bergy_status rc = rewrite_rows(removal, patches, writer, err);
    return rc == BERGY_OK ? remove_marked(removal, err) : rc;
}

void bg_removal_dispose(struct bg_removal *removal)
{
    for (size_t i = 0; i < removal->file_count; i++) {
        bg_roaring_dispose(&removal->files[i].deleted);
        bg_roaring_dispose(&removal->files[i].updated);
        bg_roaring_dispose(&removal->files[i].passed);
    }
    bg_arena_dispose(&removal->arena);
    *removal = (struct bg_removal){ 0 };
}

struct search {
    struct bg_removal removal;
    const struct bg_matcher *matcher;
    struct bg_buf hits;
};

static bergy_status mark_hits(void *context, const struct bg_column *found, bergy_error *err)
{
    struct search *search = context;
    const struct bg_matcher *matcher = search->matcher;
    struct bg_places places = bg_found_places(found);
    size_t rows = found->length;
    bergy_status rc;

    BG_TRY(bg_buf_resize(&search->hits, bg_bits_bytes(rows), err));
    uint8_t *hits = memset(search->hits.data, 0xFF, search->hits.len);
    if (matcher != NULL) {
        BG_TRY(matcher->match(matcher->context, &found->children[BG_FOUND_COLUMNS], hits, err));
    }
    for (size_t row = 0; (row = bg_bits_next(hits, row, rows, true)) < rows; row++) {
        BG_TRY(bg_roaring_add(&search->removal.files[places.files[row]].deleted,
                              places.positions[row], err));
    }
    search->removal.edit->report.rows_deleted += bg_bits_count(hits, 0, rows);
done:
    return rc;
}

bergy_status bg_edit_remove_rows(struct bg_edit *edit, struct bg_plan *plan,
                                 const struct bg_task *tasks, size_t task_count,
                                 const struct bg_matcher *matcher, bergy_error *err)
{
    struct search search = { .matcher = matcher };
    struct bg_removal *removal = &search.removal;
    struct bg_writer *writer = NULL;
    bergy_status rc;

    BG_TRY(bg_removal_init(removal, edit, plan, tasks, task_count, err));
    if (matcher == NULL) {
        BG_TRY(bg_removal_drop_whole_files(removal, &edit->report.rows_deleted, err));
    }
    const struct bg_type *type =
        bg_found_type(matcher != NULL ? matcher->type : &bg_no_columns, &removal->arena);
    BG_TRY(bg_allocated(type, err));
    BG_TRY(bg_removal_visit(removal, type, NULL, (struct bg_sink){ mark_hits, &search }, err));
    BG_TRY(bg_removal_finish(removal, NULL, &writer, err));
    rc = writer != NULL ? bg_edit_finish_writer(edit, writer, err) : BERGY_OK;
done:
    bg_writer_close(writer);
    bg_removal_dispose(removal);
    bg_buf_dispose(&search.hits);
    return rc;
}

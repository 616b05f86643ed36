/*
 * Removing rows. Their positions are found first, and then each file is rewritten or given deletes,
 * as the mode says.
 */
#include "table/rows/removal.h"

#include <stdio.h>

#include "base/properties.h"
#include "scan/deletes/cache.h"
#include "scan/plan/file_metrics.h"
#include "scan/plan/history.h"
#include "scan/read/columns.h"
#include "scan/read/count.h"
#include "write/deletes.h"

struct removal {
    struct bg_edit *edit;
    struct bg_plan *plan;
    struct bg_arena arena;
    struct bg_buf searched;       /* struct bg_task: files that may lose only some rows. */
    struct bg_roaring *positions; /* For each task in `searched`. */
    /* struct bg_task: those that do lose some, with the rows in `excluded`. */
    struct bg_buf thinned;
};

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
    if (base == NULL || task->file->first_row_id < base->next_row_id) {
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

/* Drops the files that the filter is proven to match whole, and sets the others aside. */
static bergy_status drop_whole_files(struct removal *removal, const struct bg_task *tasks,
                                     size_t task_count, bool has_matcher, bergy_error *err)
{
    struct bg_edit *edit = removal->edit;
    struct bg_buf whole = { 0 };
    uint64_t rows = 0;
    bergy_status rc;

    for (size_t i = 0; i < task_count; i++) {
        bool is_whole = !has_matcher && tasks[i].residual->op == BG_TRUE;
        struct bg_task task;
        BG_TRY(bg_task_without_new_row_ids(edit->transaction, &tasks[i], &edit->change.arena, &task,
                                           err));
        BG_TRY(is_whole ? drop_file(edit, task.file, err) : BERGY_OK);
        bg_buf_append(is_whole ? &whole : &removal->searched, &task, sizeof task);
    }
    BG_TRY(bg_buf_status(&whole, err));
    BG_TRY(bg_buf_status(&removal->searched, err));
    BG_TRY(bg_count_rows(removal->plan, BG_BUF_ITEMS(&whole, struct bg_task),
                         BG_BUF_COUNT(&whole, struct bg_task), UINT64_MAX, edit->runtime, &rows,
                         err));
    edit->report.rows_deleted += rows;
done:
    bg_buf_dispose(&whole);
    return rc;
}

static bergy_status note_hits(const struct bg_column *batch, const struct bg_matcher *matcher,
                              struct bg_buf *hits, struct bg_roaring *out, bergy_error *err)
{
    const uint64_t *positions = BG_BUF_ITEMS(&bg_column_find(batch, BG_ID_POS)->values, uint64_t);
    size_t rows = batch->length;
    bergy_status rc;

    hits->len = 0;
    bg_buf_append_repeated(hits, 0xFF, bg_bits_bytes(rows));
    BG_TRY(bg_buf_status(hits, err));
    BG_TRY(matcher != NULL ? matcher->match(matcher->context, batch, hits->data, err) : BERGY_OK);
    for (size_t row = bg_bits_next(hits->data, 0, rows, true); row < rows;
         row = bg_bits_next(hits->data, row + 1, rows, true)) {
        BG_TRY(bg_roaring_add(out, positions[row], err));
    }
done:
    return rc;
}

static bergy_status find_positions(struct removal *removal, const struct bg_matcher *matcher,
                                   bergy_error *err)
{
    const struct bg_type *needed =
        matcher != NULL ? matcher->type
                        : bg_type_nested(&removal->arena, BERGY_KIND_STRUCT, NULL, 0);
    struct bg_stream_options options = {
        .type = bg_struct_with_metadata(needed, &(int32_t){ BG_ID_POS }, 1, &removal->arena),
        .runtime = removal->edit->runtime,
    };
    size_t count = BG_BUF_COUNT(&removal->searched, struct bg_task);
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    struct bg_buf hits = { 0 };
    bergy_status rc;

    removal->positions = BG_ARENA_ARRAY(&removal->arena, struct bg_roaring, count);
    BG_TRY(bg_allocated(removal->positions, err));
    BG_TRY(bg_allocated(options.type, err));
    BG_TRY(bg_stream_open(removal->plan, BG_BUF_ITEMS(&removal->searched, struct bg_task), count,
                          &options, &source, err));
    BG_TRY(bg_source_next(source, &batch, err));
    while (batch.length > 0) {
        BG_TRY(note_hits(&batch, matcher, &hits, &removal->positions[bg_stream_last_task(source)],
                         err));
        BG_TRY(bg_source_next(source, &batch, err));
    }
done:
    bg_column_dispose(&batch);
    bg_source_close(source);
    bg_buf_dispose(&hits);
    return rc;
}

static bergy_status list_thinned(struct removal *removal, bergy_error *err)
{
    for (size_t i = 0; i < BG_BUF_COUNT(&removal->searched, struct bg_task); i++) {
        struct bg_task task = BG_BUF_ITEMS(&removal->searched, struct bg_task)[i];
        uint64_t rows = bg_roaring_cardinality(&removal->positions[i]);
        task.residual = &bg_filter_true;
        task.excluded = &removal->positions[i];
        removal->edit->report.rows_deleted += rows;
        if (rows > 0) {
            bg_buf_append(&removal->thinned, &task, sizeof task);
        }
    }
    return bg_buf_status(&removal->thinned, err);
}

/* Copy-on-write: the rows that stay are read through the existing deletes into new files. */
static bergy_status rewrite_files(struct removal *removal, bergy_error *err)
{
    struct bg_edit *edit = removal->edit;
    const struct bg_task *tasks = BG_BUF_ITEMS(&removal->thinned, struct bg_task);
    size_t count = BG_BUF_COUNT(&removal->thinned, struct bg_task);
    struct bg_stream_options options = { .type =
                                             bg_lineage_type(edit->metadata, &edit->change.arena),
                                         .runtime = edit->runtime,
                                         .checks_rows = true };
    struct bg_source *source = NULL;
    struct bg_writer *writer = NULL;
    uint64_t rows = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(options.type, err));
    BG_TRY(bg_plan_load_metrics(removal->plan, tasks, count, edit->runtime, err));
    BG_TRY(bg_edit_open_writer(edit, options.type, &writer, err));
    BG_TRY(bg_stream_open(removal->plan, tasks, count, &options, &source, err));
    BG_TRY(bg_rows_pump(source, writer, edit->runtime, &rows, err));
    BG_TRY(bg_edit_finish_writer(edit, writer, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(drop_file(edit, tasks[i].file, err));
    }
done:
    bg_writer_close(writer);
    bg_source_close(source);
    return rc;
}

/* A file has one vector, which takes the place of all its earlier position deletes. */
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

/* Merge-on-read. */
static bergy_status write_deletes(struct removal *removal, bergy_error *err)
{
    struct bg_edit *edit = removal->edit;
    const struct bg_task *tasks = BG_BUF_ITEMS(&removal->thinned, struct bg_task);
    size_t count = BG_BUF_COUNT(&removal->thinned, struct bg_task);
    struct bg_deleted_rows *items = BG_ARENA_ARRAY(&removal->arena, struct bg_deleted_rows, count);
    struct bg_delete_cache *cache = NULL;
    struct bg_data_file *files = NULL;
    size_t item_count = 0;
    size_t file_count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(items, err));
    BG_TRY(bg_delete_cache_new(removal->plan, tasks, count, &cache, err));
    for (const struct bg_task *task = tasks; task < tasks + count; task++) {
        if (bg_format_has(edit->metadata->format_version, BG_DELETION_VECTORS)) {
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

bergy_status bg_edit_remove_rows(struct bg_edit *edit, struct bg_plan *plan,
                                 const struct bg_task *tasks, size_t task_count,
                                 const struct bg_matcher *matcher, bergy_error *err)
{
    struct removal removal = { .edit = edit, .plan = plan };
    bergy_status rc;

    BG_TRY(drop_whole_files(&removal, tasks, task_count, matcher != NULL, err));
    if (removal.searched.len > 0) {
        BG_TRY(find_positions(&removal, matcher, err));
        BG_TRY(list_thinned(&removal, err));
    }
    if (removal.thinned.len > 0) {
        BG_TRY(edit->merges_on_read ? write_deletes(&removal, err) : rewrite_files(&removal, err));
    }
done:
    for (size_t i = 0;
         removal.positions != NULL && i < BG_BUF_COUNT(&removal.searched, struct bg_task); i++) {
        bg_roaring_dispose(&removal.positions[i]);
    }
    bg_buf_dispose(&removal.searched);
    bg_buf_dispose(&removal.thinned);
    bg_arena_dispose(&removal.arena);
    return rc;
}

bergy_status bg_edit_prepare_delete(struct bg_edit *edit, const bergy_expr *filter,
                                    const struct bg_filter **out, bergy_error *err)
{
    struct bg_arena *arena = &edit->change.arena;
    const bergy_schema *schema;
    struct bg_names names;
    bergy_status rc;

    BG_TRY(bg_edit_read_mode(edit, "delete", err));
    BG_TRY(bg_history_schema(edit->metadata, edit->metadata->schema, arena, &schema, err));
    BG_TRY(bg_table_names(edit->metadata, schema, edit->options.ignore_case, arena, &names, err));
    BG_TRY(bg_formula_bind_filter(filter, &names, arena, out, err));
done:
    return rc;
}

bergy_status bg_edit_remove_matching(struct bg_edit *edit, const struct bg_filter *filter,
                                     bergy_error *err)
{
    struct bg_plan *plan = NULL;
    bergy_status rc;

    BG_TRY(bg_edit_plan(edit, filter, &plan, err));
    BG_TRY(bg_edit_remove_rows(edit, plan, plan->tasks, plan->task_count, NULL, err));
done:
    bg_plan_release(plan);
    return rc;
}

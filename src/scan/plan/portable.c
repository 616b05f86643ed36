/*
 * A plan as JSON. Whoever reads it matches deletes to files anew, by the rules that the planner
 * used.
 */
#include "scan/plan/portable.h"

#include "base/alloc.h"
#include "expr/bind.h"
#include "metadata/portable.h"
#include "scan/read/columns.h"

static void put_tasks(struct bg_buf *out, const struct bg_task *tasks, size_t count)
{
    bg_json_begin_array(out, "tasks");
    for (const struct bg_task *task = tasks; task < tasks + count; task++) {
        bg_json_begin_object(out, NULL);
        bg_data_file_to_json(out, "file", task->file);
        bg_json_put_bool(out, "all-match", task->residual->op == BG_TRUE);
        bg_json_put_int(out, "first-part", task->first_part);
        bg_json_put_int(out, "end-part", task->end_part);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
}

/*
 * Writes each delete file once. Those that apply come first in their group, so a count for each
 * group tells which are already written.
 */
static bergy_status put_deletes(struct bg_buf *out, const struct bg_plan *plan,
                                const struct bg_task *tasks, size_t count, bergy_error *err)
{
    size_t *written = bg_alloc(plan->delete_group_count + 1, sizeof *written);
    if (written == NULL) {
        return bg_no_memory(err);
    }
    bg_json_begin_array(out, "deletes");
    for (const struct bg_task *task = tasks; task < tasks + count; task++) {
        for (int scope = 0; scope < BG_SCOPE_COUNT; scope++) {
            const struct bg_delete_group *group = task->deletes[scope];
            size_t reach = bg_delete_group_reach(group, task->file->data_sequence_number);
            while (group != NULL && written[group->number] < reach) {
                bg_data_file_to_json(out, NULL, group->files[written[group->number]++]);
            }
        }
    }
    bg_json_end_array(out);
    bg_free(written);
    return BERGY_OK;
}

bergy_status bg_plan_put_members(struct bg_buf *out, const struct bg_plan *plan,
                                 const struct bg_task *tasks, size_t task_count, bergy_error *err)
{
    struct bg_buf filter = { 0 };
    bergy_status rc;

    if (plan->is_served && plan->delete_file_count > 0) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "tasks with delete files cannot be exported when the server planned them");
    }
    BG_TRY(bg_filter_format(&filter, plan->filter, plan->schema, err));
    BG_TRY(bg_buf_status(&filter, err));
    bg_layout_to_json(out, "table", plan->metadata);
    bg_move_to_json(out, "move", plan->metadata->move);
    bg_json_put_int(out, "schema-id", plan->schema->id);
    bg_json_put_str(out, "filter", bg_buf_view(&filter));
    bg_json_put_bool(out, "no-pruning", plan->no_pruning);
    put_tasks(out, tasks, task_count);
    BG_TRY(put_deletes(out, plan, tasks, task_count, err));
done:
    bg_buf_dispose(&filter);
    return rc;
}

static bergy_status read_scan(const struct bg_json *json, struct bg_plan *plan, bergy_error *err)
{
    bergy_expr *filter = NULL;
    const char *text = "";
    int32_t schema_id = 0;
    bergy_status rc;

    BG_TRY(bg_json_get_bool(json, "no-pruning", BG_REQUIRED, &plan->no_pruning, err));
    BG_TRY(bg_json_get_i32(json, "schema-id", BG_REQUIRED, &schema_id, err));
    plan->schema = bg_metadata_schema(plan->metadata, schema_id);
    if (plan->schema == NULL) {
        return bg_fail(err, BERGY_CORRUPT, "the exported table has no schema %d", schema_id);
    }
    BG_TRY(bg_json_get_text(json, "filter", BG_REQUIRED, &text, err));
    BG_TRY(bergy_expr_parse(text, &filter, err));
    BG_TRY(bg_table_filter_bind(plan->metadata, plan->schema, filter, false, &plan->arena,
                                &plan->filter, err));
done:
    bergy_expr_release(filter);
    return rc;
}

static bergy_status read_files(const struct bg_json *tasks, const struct bg_json *deletes,
                               struct bg_plan *plan, bergy_error *err)
{
    size_t count = (size_t)tasks->count + deletes->count;
    struct bg_found *found = BG_ARENA_ARRAY(&plan->arena, struct bg_found, count);
    bergy_status rc;

    BG_TRY(bg_allocated(found, err));
    for (size_t i = 0; i < count; i++) {
        bool is_task = i < tasks->count;
        struct bg_data_file *file = &found[i].entry.file;
        BG_TRY(bg_data_file_from_json(is_task ? bg_json_get(&tasks->items[i], "file")
                                              : &deletes->items[i - tasks->count],
                                      plan->metadata, &plan->arena, file, err));
        if (is_task != (file->content == BG_CONTENT_DATA)) {
            return bg_fail(err, BERGY_CORRUPT, "%s is in the wrong list of files", file->path);
        }
        found[i].residual = plan->filter;
        found[i].next = i + 1 < count ? &found[i + 1] : NULL;
    }
    BG_TRY(bg_plan_fill_from(
        plan, &(struct bg_findings){ .first = count > 0 ? found : NULL, .count = count }, err));
done:
    return rc;
}

static bergy_status read_task(const struct bg_json *json, struct bg_task *task, bergy_error *err)
{
    bool all_match = false;
    int32_t first = 0;
    int32_t end = 0;
    bergy_status rc;

    BG_TRY(bg_json_get_bool(json, "all-match", BG_REQUIRED, &all_match, err));
    BG_TRY(bg_json_get_i32(json, "first-part", BG_REQUIRED, &first, err));
    BG_TRY(bg_json_get_i32(json, "end-part", BG_REQUIRED, &end, err));
    if (first < 0 || end < 0 || (end > 0 && end <= first) ||
        (first + (int64_t)end > 0 && !bg_formats[task->file->format].has_footer)) {
        return bg_fail(err, BERGY_CORRUPT, "the task of %s has no such row groups",
                       task->file->path);
    }
    task->residual = all_match ? &bg_filter_true : task->residual;
    task->first_part = (uint32_t)first;
    task->end_part = (uint32_t)end;
done:
    return rc;
}

bergy_status bg_plan_from_json(const struct bg_json *json, struct bg_arena *arena, bergy_io *io,
                               struct bg_plan **out, bergy_error *err)
{
    const struct bg_json *tasks = NULL;
    const struct bg_json *deletes = NULL;
    struct bg_metadata *table = NULL;
    struct bg_plan *plan = NULL;
    bergy_io *moved = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_layout_from_json(bg_json_get(json, "table"), &table, err));
    BG_TRY(bg_move_from_json(bg_json_get(json, "move"), io, &moved, err));
    BG_TRY(bg_plan_new(moved, table, &plan, err));
    bg_arena_adopt(&plan->arena, arena);
    BG_TRY(read_scan(json, plan, err));
    BG_TRY(bg_json_get_kind(json, "tasks", BG_REQUIRED, BG_JSON_ARRAY, &tasks, err));
    BG_TRY(bg_json_get_kind(json, "deletes", BG_REQUIRED, BG_JSON_ARRAY, &deletes, err));
    BG_TRY(read_files(tasks, deletes, plan, err));
    for (size_t i = 0; i < plan->task_count; i++) {
        BG_TRY(read_task(&tasks->items[i], &plan->tasks[i], err));
    }
    *out = plan;
    plan = NULL;
done:
    bg_plan_release(plan);
    bg_metadata_release(table);
    bergy_io_release(moved);
    bg_arena_dispose(arena);
    return rc;
}

/* Writing tasks. Each page lists the delete files that its own tasks name. */
#include "serve/rest/tasks.h"

#include "metadata/portable.h"

#define PAGE_BYTES (4 * BG_MIB)

struct writer {
    const struct bg_task_page *page;
    struct bg_buf deletes;   /* Their JSON, with commas between. */
    struct bg_keyset listed; /* Their addresses, numbered as in the page. */
    struct bg_buf columns;   /* struct bg_column_metrics */
};

static void put_file(struct bg_buf *out, const char *key, struct writer *writer,
                     const struct bg_data_file *file)
{
    struct bg_data_file shown = *file;

    writer->columns.len = 0;
    for (size_t i = 0; i < file->metrics.column_count; i++) {
        const struct bg_column_metrics *column = &file->metrics.columns[i];
        if (bg_keyset_has(writer->page->fields, bg_str_of(&column->field_id, sizeof(int32_t)))) {
            bg_buf_append(&writer->columns, column, sizeof *column);
        }
    }
    shown.metrics.columns = BG_BUF_ITEMS(&writer->columns, struct bg_column_metrics);
    shown.metrics.column_count = BG_BUF_COUNT(&writer->columns, struct bg_column_metrics);
    shown.data_sequence_number = shown.file_sequence_number = BG_UNSET;
    bg_data_file_to_json(out, key, &shown);
}

static bergy_status put_references(struct bg_buf *out, struct writer *writer,
                                   const struct bg_task *task, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    bg_json_begin_array(out, "delete-file-references");
    for (int scope = 0; scope < BG_SCOPE_COUNT; scope++) {
        const struct bg_delete_group *group = task->deletes[scope];
        size_t reach = bg_delete_group_reach(group, task->file->data_sequence_number);
        for (size_t i = 0; i < reach; i++) {
            size_t count = writer->listed.count;
            size_t index = 0;
            BG_TRY(bg_keyset_add(&writer->listed,
                                 bg_str_of((const void *)&group->files[i], sizeof(void *)), &index,
                                 err));
            if (index == count) {
                put_file(&writer->deletes, NULL, writer, group->files[i]);
            }
            bg_json_put_int(out, NULL, (int64_t)index);
        }
    }
    bg_json_end_array(out);
done:
    return rc;
}

/*
 * The residual is the whole filter. Ours was widened for pruning, and some clients take an absent
 * one to mean that every row matches.
 */
static bergy_status put_task(struct bg_buf *out, struct writer *writer, const struct bg_task *task,
                             bergy_error *err)
{
    bergy_status rc;

    bg_json_begin_object(out, NULL);
    put_file(out, "data-file", writer, task->file);
    BG_TRY(bg_task_has_deletes(task) ? put_references(out, writer, task, err) : BERGY_OK);
    if (writer->page->filter != NULL) {
        bg_json_put(out, "residual-filter", writer->page->filter);
    } else {
        bg_json_put_bool(out, "residual-filter", true);
    }
    bg_json_end_object(out);
done:
    return rc;
}

bergy_status bg_task_page_put(struct bg_buf *out, struct bg_task_page *page, bergy_error *err)
{
    struct writer writer = { .page = page };
    size_t before = out->len;
    bergy_status rc = BERGY_OK;

    bg_json_begin_array(out, "file-scan-tasks");
    for (page->end = page->start;
         page->end < page->plan->task_count && out->len - before + writer.deletes.len < PAGE_BYTES;
         page->end++) {
        BG_TRY(put_task(out, &writer, &page->plan->tasks[page->end], err));
    }
    bg_json_end_array(out);
    bg_json_begin_array(out, "delete-files");
    bg_buf_append_str(out, bg_buf_view(&writer.deletes));
    bg_json_end_array(out);
done:
    bg_buf_dispose_into(&writer.deletes, out);
    bg_buf_dispose_into(&writer.columns, out);
    bg_keyset_dispose(&writer.listed);
    return rc == BERGY_OK ? bg_buf_status(out, err) : rc;
}

/* Deleting by a filter, and overwriting by a filter or by partition. */
#include "base/properties.h"
#include "column/transform.h"
#include "table/removal.h"

bergy_status bergy_transaction_delete(bergy_transaction *transaction, const bergy_expr *filter,
                                      const bergy_change_options *options, bergy_error *err)
{
    const struct bg_filter *bound = NULL;
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    if (filter == NULL) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "a delete needs a filter; `true` deletes every row"));
    }
    BG_TRY(bg_edit_prepare_delete(&edit, filter, &bound, err));
    BG_TRY(bg_edit_remove_matching(&edit, bound, err));
done:
    return bg_edit_end(&edit, rc, err);
}

bergy_status bergy_transaction_overwrite(bergy_transaction *transaction,
                                         struct ArrowArrayStream *rows, const bergy_expr *filter,
                                         const bergy_change_options *options, bergy_error *err)
{
    const struct bg_filter *bound = NULL;
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(bg_edit_prepare_delete(&edit, filter, &bound, err));
    BG_TRY(bg_edit_insert(&edit, rows, err));
    BG_TRY(bg_edit_remove_matching(&edit, bound, err));
done:
    bg_rows_release(rows);
    return bg_edit_end(&edit, rc, err);
}

/* Files of an older spec may hold rows both in and out of the partitions, so each row is tested. */
static bergy_status match_partitions(void *context, const struct bg_column *batch, uint8_t *hits,
                                     bergy_error *err)
{
    const struct bg_edit *edit = context;
    const struct bg_spec *spec = edit->metadata->spec;
    struct bg_arena arena = { 0 };
    struct bg_column *columns = BG_ARENA_ARRAY(&arena, struct bg_column, spec->field_count);
    struct bg_value *tuple = BG_ARENA_ARRAY(&arena, struct bg_value, spec->field_count);
    struct bg_data_file probe = { .spec_id = spec->id,
                                  .partition_type = edit->metadata->partition_type,
                                  .partition = tuple };
    struct bg_buf key = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(tuple != NULL ? columns : NULL, err));
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].transform.kind != BG_VOID) {
            BG_TRY(bg_column_transform(bg_column_find(batch, spec->fields[i].source_id),
                                       spec->fields[i].transform, &columns[i], err));
        }
    }
    for (size_t row = 0; row < batch->length; row++) {
        for (size_t i = 0; i < spec->field_count; i++) {
            tuple[i] = columns[i].type != NULL ? bg_column_value(&columns[i], row) : BG_NULL_VALUE;
        }
        key.len = 0;
        bg_data_file_partition_key(&key, &probe);
        bg_bit_put(hits, row, bg_keyset_has(&edit->change.partitions, bg_buf_view(&key)));
    }
    BG_TRY(bg_buf_status(&key, err));
done:
    for (size_t i = 0; columns != NULL && i < spec->field_count; i++) {
        bg_column_dispose(&columns[i]);
    }
    bg_buf_dispose(&key);
    bg_arena_dispose(&arena);
    return rc;
}

static const struct bg_type *partition_sources(struct bg_edit *edit)
{
    const struct bg_spec *spec = edit->metadata->spec;
    int32_t *ids = BG_ARENA_ARRAY(&edit->change.arena, int32_t, spec->field_count);
    if (ids == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        ids[i] = spec->fields[i].source_id;
    }
    return bg_type_select(edit->metadata->schema->type, ids, spec->field_count,
                          &edit->change.arena);
}

static bergy_status note_partitions(struct bg_change *change, struct bg_buf *key, bergy_error *err)
{
    struct bg_records added = bg_records_of(&change->added);
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < added.count; i++) {
        key->len = 0;
        bg_data_file_partition_key(key, added.items[i]);
        BG_TRY(bg_buf_status(key, err));
        BG_TRY(bg_keyset_add(&change->partitions, bg_buf_view(key), NULL, err));
        change->partitions_spec_id = added.items[i]->spec_id;
    }
done:
    return rc;
}

static bergy_status remove_partitions(struct bg_edit *edit, bergy_error *err)
{
    struct bg_matcher matcher = { partition_sources(edit), match_partitions, edit };
    bool is_whole_table = bg_spec_is_unpartitioned(edit->metadata->spec);
    struct bg_plan *plan = NULL;
    struct bg_buf key = { 0 };
    struct bg_buf inside = { 0 };
    struct bg_buf older = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(matcher.type, err));
    BG_TRY(note_partitions(&edit->change, &key, err));
    BG_TRY(bg_edit_plan(edit, &bg_filter_true, &plan, err));
    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        key.len = 0;
        bg_data_file_partition_key(&key, task->file);
        if (is_whole_table || bg_keyset_has(&edit->change.partitions, bg_buf_view(&key))) {
            bg_buf_append(&inside, task, sizeof *task);
        } else if (task->file->spec_id != edit->metadata->spec->id) {
            bg_buf_append(&older, task, sizeof *task);
        }
    }
    BG_TRY(bg_buf_status(&key, err));
    BG_TRY(bg_buf_status(&inside, err));
    BG_TRY(bg_buf_status(&older, err));
    BG_TRY(bg_edit_remove_rows(edit, plan, BG_BUF_ITEMS(&inside, struct bg_task),
                               BG_BUF_COUNT(&inside, struct bg_task), NULL, err));
    size_t own_files = edit->change.added.len;
    BG_TRY(bg_edit_remove_rows(edit, plan, BG_BUF_ITEMS(&older, struct bg_task),
                               BG_BUF_COUNT(&older, struct bg_task), &matcher, err));
    /* Readers take this mark to mean that the added files name exactly the replaced partitions. */
    if (edit->change.added.len == own_files) {
        bergy_properties mark = { &(bergy_property){ "replace-partitions", "true" }, 1 };
        BG_TRY(bg_properties_merge(edit->change.properties, mark, &edit->change.arena,
                                   &edit->change.properties, err));
    }
done:
    bg_buf_dispose(&key);
    bg_buf_dispose(&inside);
    bg_buf_dispose(&older);
    bg_plan_release(plan);
    return rc;
}

bergy_status bergy_transaction_overwrite_partitions(bergy_transaction *transaction,
                                                    struct ArrowArrayStream *rows,
                                                    const bergy_change_options *options,
                                                    bergy_error *err)
{
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(bg_edit_read_mode(&edit, "delete", err));
    BG_TRY(bg_edit_insert(&edit, rows, err));
    edit.change.operation = "overwrite";
    BG_TRY(edit.change.added.len > 0 ? remove_partitions(&edit, err) : BERGY_OK);
done:
    bg_rows_release(rows);
    return bg_edit_end(&edit, rc, err);
}

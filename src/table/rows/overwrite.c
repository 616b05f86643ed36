/* Overwriting by a filter or by partition. */
#include "base/arguments.h"
#include "base/properties.h"
#include "column/select.h"
#include "column/transform.h"
#include "table/merge/merge.h"
#include "table/rows/removal.h"
#include "write/spatial.h"

bergy_status bergy_transaction_overwrite(bergy_transaction *transaction,
                                         struct ArrowArrayStream *rows, const bergy_expr *filter,
                                         const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_STREAM(rows));
    const struct bg_filter *bound = NULL;
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(bg_edit_evolve(&edit, rows, NULL, err));
    BG_TRY(bg_edit_prepare_delete(&edit, filter, &bound, err));
    BG_TRY(bg_edit_insert(&edit, rows, err));
    BG_TRY(bg_edit_remove_matching(&edit, bound, err));
done:
    bg_rows_release(rows);
    return bg_edit_end(&edit, rc, err);
}

struct partition_test {
    const struct bg_edit *edit;
    struct bg_buf cells; /* struct bg_cell */
};

static bergy_status match_tuples(const struct bg_edit *edit, const struct bg_column *batch,
                                 uint8_t *hits, bergy_error *err)
{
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

/* Rows that are older than a cell column, or that another engine wrote, have no cell stored. */
static bergy_status match_partitions(void *context, const struct bg_column *batch, uint8_t *hits,
                                     bergy_error *err)
{
    const struct partition_test *test = context;
    struct bg_column filled = { 0 };
    bergy_status rc;

    BG_TRY(bg_column_slice(batch, 0, batch->length, &filled, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&test->cells, struct bg_cell); i++) {
        BG_TRY(bg_cell_fill(BG_BUF_ITEMS(&test->cells, struct bg_cell) + i, &filled, err));
    }
    rc = match_tuples(test->edit, &filled, hits, err);
done:
    bg_column_dispose(&filled);
    return rc;
}

/* The columns that decide a row's partition. */
static bergy_status find_sources(struct bg_edit *edit, struct partition_test *test,
                                 const struct bg_type **out, bergy_error *err)
{
    const struct bg_metadata *table = edit->metadata;
    struct bg_buf ids = { 0 };
    bergy_status rc;

    BG_TRY(bg_cells_find(table->properties, table->schema->type, &test->cells, err));
    for (size_t i = 0; i < table->spec->field_count; i++) {
        bg_buf_append(&ids, &table->spec->fields[i].source_id, sizeof(int32_t));
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&test->cells, struct bg_cell); i++) {
        const struct bg_cell *cell = BG_BUF_ITEMS(&test->cells, struct bg_cell) + i;
        bg_buf_append(&ids, (int32_t[]){ cell->field_id, cell->source_id }, 2 * sizeof(int32_t));
    }
    BG_TRY(bg_buf_status(&ids, err));
    *out = bg_type_select(table->schema->type, BG_BUF_ITEMS(&ids, int32_t),
                          BG_BUF_COUNT(&ids, int32_t), &edit->change.arena);
    rc = bg_allocated(*out, err);
done:
    bg_buf_dispose(&ids);
    return rc;
}

static bergy_status note_partitions(struct bg_change *change, struct bg_buf *key, bergy_error *err)
{
    struct bg_change_files added = bg_change_files_of(&change->added);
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
    struct partition_test test = { .edit = edit };
    struct bg_matcher matcher = { NULL, match_partitions, &test };
    struct bg_plan *plan = NULL;
    struct bg_buf key = { 0 };
    struct bg_buf inside = { 0 };
    struct bg_buf older = { 0 };
    bergy_status rc;

    BG_TRY(find_sources(edit, &test, &matcher.type, err));
    BG_TRY(note_partitions(&edit->change, &key, err));
    BG_TRY(bg_edit_plan(edit, &bg_filter_true, &plan, err));
    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        key.len = 0;
        bg_data_file_partition_key(&key, task->file);
        /*
         * Such a file may hold rows both in and out of the replaced partitions, so each row is
         * tested.
         */
        if (bg_rows_may_move(edit->metadata, task->file)) {
            bg_buf_append(&older, task, sizeof *task);
        } else if (bg_keyset_has(&edit->change.partitions, bg_buf_view(&key))) {
            bg_buf_append(&inside, task, sizeof *task);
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
    /*
     * Readers take this mark to mean that the added files' partitions are exactly the replaced
     * ones. It is left out if other rows had to be rewritten.
     */
    if (edit->change.added.len == own_files) {
        bergy_properties mark = { &(bergy_property){ "replace-partitions", "true" }, 1 };
        BG_TRY(bg_properties_merge(edit->change.properties, mark, &edit->change.arena,
                                   &edit->change.properties, err));
    }
done:
    bg_buf_dispose(&key);
    bg_buf_dispose(&inside);
    bg_buf_dispose(&older);
    bg_buf_dispose(&test.cells);
    bg_plan_release(plan);
    return rc;
}

/*
 * The input's partitions must say which rows it replaces. A value, a span of time or a range does
 * so, but a bucket does not.
 */
static bergy_status check_spec(const struct bg_spec *spec, bergy_error *err)
{
    if (bg_spec_is_unpartitioned(spec)) {
        return bg_fail(err, BERGY_INVALID,
                       "the table has no partitions, so a dynamic overwrite would replace every "
                       "row: for that, use a plain overwrite");
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].transform.kind == BG_BUCKET) {
            return bg_fail(
                err, BERGY_INVALID,
                "the partition field '%s' is a bucket, so a dynamic overwrite would "
                "delete unrelated rows that hash alike: overwrite by a filter, or upsert",
                spec->fields[i].name);
        }
    }
    return BERGY_OK;
}

bergy_status bergy_transaction_overwrite_partitions(bergy_transaction *transaction,
                                                    struct ArrowArrayStream *rows,
                                                    const bergy_change_options *options,
                                                    bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_STREAM(rows));
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(check_spec(edit.metadata->spec, err));
    BG_TRY(bg_edit_read_mode(&edit, "delete", err));
    BG_TRY(bg_edit_evolve(&edit, rows, NULL, err));
    BG_TRY(bg_edit_insert(&edit, rows, err));
    edit.change.operation = "overwrite";
    BG_TRY(edit.change.added.len > 0 ? remove_partitions(&edit, err) : BERGY_OK);
done:
    bg_rows_release(rows);
    return bg_edit_end(&edit, rc, err);
}

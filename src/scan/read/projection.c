/* Metadata columns and row lineage (table spec, "Reserved Field IDs" and "Row Lineage"). */
#include "scan/read/projection.h"

#include "column/build.h"
#include "scan/plan/file_columns.h"
#include "scan/read/columns.h"
#include "scan/read/computed.h"

static bool is_metadata_column(int32_t id)
{
    return id == BG_ID_FILE || id == BG_ID_POS || id == BG_ID_SPEC_ID || id == BG_ID_PARTITION ||
           id == BG_ID_ROW_ID || id == BG_ID_LAST_UPDATED_SEQUENCE_NUMBER;
}

static const struct bg_type *stored_type(const struct bg_type *output, struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, output->field_count + 1);
    size_t count = 0;
    if (fields == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < output->field_count; i++) {
        if (!is_metadata_column(output->fields[i].id)) {
            fields[count++] = output->fields[i];
        }
    }
    bool has_row_id = bg_type_child_by_id(output, BG_ID_ROW_ID) != NULL;
    if (has_row_id || bg_type_child_by_id(output, BG_ID_POS) != NULL) {
        fields[count++] = bg_metadata_column(BG_ID_POS);
    }
    if (has_row_id) {
        fields[count++] = bg_metadata_column(BG_ID_ROW_ID);
    }
    if (bg_type_child_by_id(output, BG_ID_LAST_UPDATED_SEQUENCE_NUMBER) != NULL) {
        fields[count++] = bg_metadata_column(BG_ID_LAST_UPDATED_SEQUENCE_NUMBER);
    }
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count);
}

static bergy_status collect_keys(const struct bg_delete_group *group, struct bg_keyset *ids,
                                 bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < group->count; i++) {
        const struct bg_data_file *file = group->files[i];
        for (size_t k = 0; rc == BERGY_OK && k < file->equality_id_count; k++) {
            rc = bg_keyset_add(ids, bg_str_of(&file->equality_ids[k], sizeof(int32_t)), NULL, err);
        }
    }
    return rc;
}

bergy_status bg_scan_columns_new(const struct bg_plan *plan, const struct bg_task *tasks,
                                 size_t task_count, const struct bg_type *output,
                                 struct bg_arena *arena, struct bg_scan_columns *out,
                                 bergy_error *err)
{
    struct bg_keyset ids = { 0 };
    bool *seen = BG_ARENA_ARRAY(arena, bool, plan->delete_group_count);
    bergy_status rc;

    out->output = output;
    BG_TRY(bg_columns_with_tested(plan, tasks, task_count, output, arena, &out->tested, err));
    out->stored = stored_type(out->tested, arena);
    out->keys = &bg_no_columns;
    BG_TRY(bg_allocated(out->stored, err));
    BG_TRY(bg_allocated(seen, err));
    for (size_t i = 0; i < task_count; i++) {
        for (int scope = BG_SCOPE_PARTITION_KEYS; scope < BG_SCOPE_COUNT; scope++) {
            const struct bg_delete_group *group = tasks[i].deletes[scope];
            if (group != NULL && !seen[group->number]) {
                seen[group->number] = true;
                BG_TRY(collect_keys(group, &ids, err));
            }
        }
    }
    BG_TRY(bg_struct_with_keys(plan->metadata, plan->schema, BG_BUF_ITEMS(&ids.bytes, int32_t),
                               ids.count, arena, &out->keys, err));
done:
    bg_keyset_dispose(&ids);
    return rc;
}

/* Takes the stored value, or else `base`, plus the row's position if `positions` is given. */
static bergy_status inherit(const struct bg_column *stored, int64_t base,
                            const struct bg_column *positions, struct bg_column *out,
                            bergy_error *err)
{
    bergy_status rc;

    if (base == BG_UNSET || stored->null_count == 0) {
        return bg_column_append_rows(out, stored, 0, stored->length, err);
    }
    BG_TRY(bg_buf_resize(&out->values, stored->length * sizeof(int64_t), err));
    uint64_t *values = BG_BUF_ITEMS(&out->values, uint64_t);
    for (size_t row = 0; row < stored->length; row++) {
        uint64_t step = positions != NULL ? BG_BUF_ITEMS(&positions->values, uint64_t)[row] : 0;
        values[row] = bg_column_is_null(stored, row) ? (uint64_t)base + step
                                                     : BG_BUF_ITEMS(&stored->values, uint64_t)[row];
    }
    BG_TRY(bg_column_append_validity(out, NULL, 0, stored->length, err));
done:
    return rc;
}

static bergy_status fill_metadata(int32_t id, const struct bg_data_file *file,
                                  const struct bg_column *batch, struct bg_column *out,
                                  bergy_error *err)
{
    size_t rows = batch->length;
    switch (id) {
    case BG_ID_FILE:
    case BG_ID_SPEC_ID:
    case BG_ID_PARTITION:
        return bg_file_column_append(out, id, file, rows, err);
    case BG_ID_POS:
        return bg_column_append_rows(out, bg_column_find(batch, id), 0, rows, err);
    case BG_ID_ROW_ID:
        return inherit(bg_column_find(batch, id), file->first_row_id,
                       bg_column_find(batch, BG_ID_POS), out, err);
    default:
        return inherit(bg_column_find(batch, id),
                       file->first_row_id != BG_UNSET ? file->data_sequence_number : BG_UNSET, NULL,
                       out, err);
    }
}

bergy_status bg_scan_columns_finish(const struct bg_scan_columns *columns,
                                    const struct bg_data_file *file, struct bg_column *batch,
                                    bergy_error *err)
{
    const struct bg_type *type = columns->tested;
    struct bg_column out = { 0 };
    bergy_status rc;

    BG_TRY(bg_column_init(&out, type, err));
    for (size_t i = 0; i < type->field_count; i++) {
        if (is_metadata_column(type->fields[i].id)) {
            BG_TRY(fill_metadata(type->fields[i].id, file, batch, &out.children[i], err));
        }
    }
    for (size_t i = 0, from = 0; i < type->field_count; i++) {
        if (!is_metadata_column(type->fields[i].id)) {
            bg_column_dispose(&out.children[i]);
            out.children[i] = bg_column_move(&batch->children[from++]);
        }
    }
    out.length = batch->length;
    bg_column_dispose(batch);
    *batch = bg_column_move(&out);
done:
    bg_column_dispose(&out);
    return rc;
}

/* The values of those columns, for a scan's rows and for skipping files. */
#include "scan/plan/file_columns.h"

#include "column/build.h"
#include "scan/read/columns.h"

/* Adds the file's partition `count` times to a column of bg_unified_partition_type. */
static bergy_status append_partition(struct bg_column *column, const struct bg_data_file *file,
                                     size_t count, bergy_error *err)
{
    bergy_status rc;

    if (column->type->kind != BERGY_KIND_STRUCT) {
        return bg_column_append_nulls(column, count, err);
    }
    for (size_t i = 0; i < column->child_count; i++) {
        const bergy_field *wanted = &column->type->fields[i];
        const bergy_field *field = bg_type_child_by_id(file->partition_type, wanted->id);
        bool known = field != NULL && field->type->kind != BERGY_KIND_UNKNOWN &&
                     field->type->kind == wanted->type->kind;
        BG_TRY(bg_column_append_repeated(
            &column->children[i],
            known ? &file->partition[field - file->partition_type->fields] : &BG_NULL_VALUE, count,
            err));
    }
    BG_TRY(bg_column_append_validity(column, NULL, 0, count, err));
done:
    return rc;
}

bergy_status bg_file_column_append(struct bg_column *column, int32_t id,
                                   const struct bg_data_file *file, size_t count, bergy_error *err)
{
    if (id == BG_ID_PARTITION) {
        return append_partition(column, file, count, err);
    }
    struct bg_value value = id == BG_ID_FILE ? (struct bg_value){ .s = bg_str_c(file->path) }
                                             : (struct bg_value){ .i = file->spec_id };
    return bg_column_append_repeated(column, &value, count, err);
}

static bergy_status test_file(const struct bg_metadata *metadata, const struct bg_data_file *file,
                              const struct bg_computed *computed, bool *matches)
{
    struct bg_arena arena = { 0 };
    struct bg_column row = { 0 };
    struct bg_buf answer = { 0 };
    const struct bg_type *type =
        bg_metadata_columns_among(metadata, computed->field_ids, computed->field_count, &arena);
    bergy_status rc;

    BG_TRY(bg_allocated(type, NULL));
    BG_TRY(bg_column_init(&row, type, NULL));
    for (size_t i = 0; i < type->field_count; i++) {
        BG_TRY(bg_file_column_append(&row.children[i], type->fields[i].id, file, 1, NULL));
    }
    row.length = 1;
    BG_TRY(computed->test(computed, &row, NULL, &answer, NULL));
    *matches = bg_bit_get(answer.data, 0);
done:
    bg_buf_dispose(&answer);
    bg_column_dispose(&row);
    bg_arena_dispose(&arena);
    return rc;
}

enum bg_match bg_file_columns_match(const struct bg_metadata *metadata,
                                    const struct bg_data_file *file, const struct bg_filter *leaf)
{
    const struct bg_computed *computed = leaf->computed;
    /* A delete file has a path and a partition of its own, which are not those of its rows. */
    bool is_decidable = file->content == BG_CONTENT_DATA;
    bool matches = false;

    for (size_t i = 0; i < computed->field_count; i++) {
        is_decidable &= bg_is_file_column(computed->field_ids[i]);
    }
    /* A failure is left for the rows to meet, if any gets that far. */
    if (!is_decidable || test_file(metadata, file, computed, &matches) != BERGY_OK) {
        return BG_MATCH_SOME;
    }
    return matches ? BG_MATCH_ALL : BG_MATCH_NONE;
}

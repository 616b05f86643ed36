/* The schema step that goes ahead of a write whose input has new or wider columns. */
#include "bergy/evolve.h"
#include "column/arrow.h"
#include "table/rows/edit.h"

static bergy_status choose_columns(const bergy_schema *input, const struct bg_column_choice *choice,
                                   struct bg_arena *arena, const bergy_schema **out,
                                   bergy_error *err)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, input->type->field_count);
    size_t count = 0;

    for (size_t i = 0; fields != NULL && i < input->type->field_count; i++) {
        const bergy_field *column = &input->type->fields[i];
        fields[count] = *column;
        count += strcmp(column->name, BERGY_MISSING_COLUMN) != 0 &&
                 (choice == NULL || choice->is_written(choice->context, input, column));
    }
    const struct bg_type *type =
        fields != NULL ? bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count) : NULL;
    return type != NULL ? bg_schema_new(0, type, NULL, 0, arena, out, err) : bg_no_memory(err);
}

bergy_status bg_edit_evolve(struct bg_edit *edit, struct ArrowArrayStream *rows,
                            const struct bg_column_choice *choice, bergy_error *err)
{
    /* A required column stays so, and a value that no promotion makes room for is an error. */
    const bergy_evolve_options options = { sizeof options, .keep_required = true,
                                           .keep_mismatched = true };
    bergy_schema_edit step = { sizeof step, .action = BERGY_SCHEMA_UNION_BY_NAME };
    struct ArrowSchema arrow = { 0 };
    bergy_schema *input = NULL;
    bergy_status rc;

    if (edit->options.evolve == 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_arrow_stream_schema(rows, &arrow, err));
    BG_TRY(bergy_schema_from_arrow(&arrow, edit->metadata->format_version, &input, err));
    BG_TRY(choose_columns(input, choice, &edit->change.arena, &step.schema, err));
    rc = bergy_transaction_update_schema(edit->transaction, &step, 1, &options, err);
    edit->metadata = bg_transaction_metadata(edit->transaction);
done:
    if (arrow.release != NULL) {
        arrow.release(&arrow);
    }
    bergy_schema_free(input);
    return rc;
}

/* Pairing the input's columns with the table's, and turning its batches into those of a merge. */
#include "table/merge/input.h"

#include "base/options.h"
#include "column/build.h"
#include "column/cast.h"
#include "column/sort.h"
#include "table/rows/patches.h"

static struct bg_arena *arena_of(const struct bg_merge_input *input)
{
    return &input->edit->change.arena;
}

static const bergy_schema *table_of(const struct bg_merge_input *input)
{
    return input->edit->metadata->schema;
}

/* Whether `*` takes the column, or a clause assigns to one of its name. */
static bool is_written(const void *context, const bergy_schema *input, const bergy_field *column)
{
    const bergy_merge *merge = context;
    /* The table may not have the column yet, so its name is looked up in the input. */
    const struct bg_names names = { { input }, { merge->table_alias }, .ignore_case = true };
    bool is_found = false;

    for (size_t i = 0; i < merge->clause_count; i++) {
        const bergy_clause *clause = merge->clauses[i];
        is_found |= bg_clause_takes(clause, column->name);
        for (size_t k = 0; k < clause->assignment_count; k++) {
            const bergy_field *field = NULL;
            if (bg_assigned_field(clause->assignments[k].column, &names, &field, NULL) ==
                BERGY_OK) {
                is_found |= field == column || bg_type_find(column->type, field->id, NULL) != NULL;
            }
        }
    }
    return is_found;
}

bergy_status bg_merge_input_open(struct bg_merge_input *input, struct bg_edit *edit,
                                 struct ArrowArrayStream *rows, const bergy_merge *merge,
                                 bergy_error *err)
{
    int32_t last_id = 0;
    bergy_status rc;

    input->edit = edit;
    BG_TRY(bg_edit_evolve(edit, rows, &(struct bg_column_choice){ is_written, merge }, err));
    BG_TRY(bg_edit_import(edit, rows, &input->source, err));
    const struct bg_type *type = bg_type_copy(input->source->type, &last_id, arena_of(input));
    BG_TRY(bg_allocated(type, err));
    rc = bg_schema_new(0, type, NULL, 0, arena_of(input), &input->schema, err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the input");
        return rc;
    }
    const bergy_field *marks = bg_type_child_by_name(type, bg_str_c(BERGY_MISSING_COLUMN), false);
    input->missing_column = marks != NULL && marks->type->kind == BERGY_KIND_BINARY ? marks : NULL;
done:
    return rc;
}

static bergy_status new_caster(const struct bg_merge_input *input, const struct bg_type *from,
                               const struct bg_type *to, struct bg_caster **out, bergy_error *err)
{
    struct bg_cast_options options = bg_rows_cast_options(&input->edit->options);
    return from != NULL && to != NULL ? bg_caster_new(from, to, &options, out, err)
                                      : bg_no_memory(err);
}

static bergy_status resolve_key(struct bg_merge_input *input, const bergy_merge *merge,
                                const struct bg_names *names, bergy_error *err)
{
    const char **columns = BG_ARENA_ARRAY(arena_of(input), const char *, merge->key_count);
    bergy_status rc;

    BG_TRY(bg_allocated(columns, err));
    for (size_t i = 0; i < merge->key_count; i++) {
        const bergy_field *field = NULL;
        struct bg_buf name = { 0 };
        BG_TRY(bg_assigned_field(merge->key[i].column, names, &field, err));
        bg_schema_format_name(&name, table_of(input), field->id);
        columns[i] = bg_arena_take(arena_of(input), &name);
        BG_TRY(bg_allocated(columns[i], err));
    }
    rc = bg_key_resolve(input->edit, columns, merge->key_count, &input->key, err);
done:
    return rc;
}

static bergy_status refuse_keyless(const char *name, bergy_error *err)
{
    return bg_fail(err, BERGY_INVALID, "the input lacks the key column '%s'", name);
}

/* Gives `from` the id and the type of the input's column that has the name of the key's. */
static bergy_status find_namesake(const struct bg_merge_input *input, bergy_field *from,
                                  bergy_error *err)
{
    const bergy_field *field = bergy_schema_find(input->schema, from->name, true);
    struct bg_buf name = { 0 };

    if (field == NULL || bg_schema_entry(input->schema, field->id)->repeated) {
        return refuse_keyless(from->name, err);
    }
    /* If the table has both `a` and `A`, one input column does not serve for both. */
    bg_schema_format_name(&name, input->schema, field->id);
    const bergy_field *owner = bergy_schema_find(table_of(input), bg_buf_text(&name), false);
    bergy_status rc = owner != NULL && owner->id != from->id ? refuse_keyless(from->name, err)
                                                             : bg_buf_status(&name, err);
    from->id = field->id;
    from->type = field->type;
    bg_buf_dispose(&name);
    return rc;
}

/* A key is converted without loss, since a rounded one would match another row. */
static bergy_status plan_key(struct bg_merge_input *input, const bergy_merge *merge,
                             const struct bg_names *names, struct bg_buf *read_ids,
                             bergy_error *err)
{
    struct bg_arena *arena = arena_of(input);
    const struct bg_type *flat = input->key.flat;
    bergy_field *from = bg_arena_copy(arena, flat->fields, flat->field_count * sizeof *from);
    struct bg_names seen = *names;
    bergy_status rc;

    seen.schemas[BG_TABLE] = NULL;
    input->key_values = BG_ARENA_ARRAY(arena, const struct bg_formula *, flat->field_count);
    BG_TRY(bg_allocated(from != NULL ? input->key_values : NULL, err));
    for (size_t i = 0; i < flat->field_count; i++) {
        if (merge->key_count == 0 || merge->key[i].value == NULL) {
            BG_TRY(find_namesake(input, &from[i], err));
            continue;
        }
        BG_TRY(
            bg_formula_bind(merge->key[i].value, &seen, NULL, arena, &input->key_values[i], err));
        bg_formula_field_ids(input->key_values[i], BG_INPUT, read_ids);
        from[i].type = bg_formula_type(input->key_values[i]);
    }
    input->key_from = bg_type_nested(arena, BERGY_KIND_STRUCT, from, flat->field_count);
    rc = new_caster(input, input->key_from, flat, &input->key_caster, err);
done:
    return rc;
}

static bergy_status plan_order(struct bg_merge_input *input, struct bg_buf *read_ids,
                               bergy_error *err)
{
    const bergy_change_options *options = &input->edit->options;
    struct bg_sort_field *fields =
        BG_ARENA_ARRAY(arena_of(input), struct bg_sort_field, options->latest_by_count);
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < options->latest_by_count; i++) {
        const bergy_field *field = NULL;
        rc = bg_schema_lookup(input->schema, options->latest_by[i], true, &field, err);
        if (rc == BERGY_OK && (!bg_type_is_primitive(field->type) ||
                               bg_schema_entry(input->schema, field->id)->repeated)) {
            rc = bg_fail(err, BERGY_INVALID, "'%s' has no order", options->latest_by[i]);
        }
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "cannot choose the latest rows of the input");
            return rc;
        }
        fields[i] = (struct bg_sort_field){ field->id, .transform = { .kind = BG_IDENTITY } };
        bg_buf_append(read_ids, &field->id, sizeof field->id);
    }
    input->latest_by =
        (struct bg_sort_order){ .field_count = options->latest_by_count, .fields = fields };
done:
    return rc;
}

/*
 * The columns that `*` stands for. One that the table lacks is passed over only if it steers the
 * merge, as a column of operations does. Any other is refused later, so that no value is lost.
 */
static const struct bg_type *list_given(const struct bg_merge_input *input,
                                        const bergy_merge *merge, const struct bg_clause *clauses,
                                        const struct bg_type *steering)
{
    const struct bg_type *type = input->schema->type;
    bergy_field *fields = BG_ARENA_ARRAY(arena_of(input), bergy_field, type->field_count);
    size_t count = 0;

    for (size_t i = 0; fields != NULL && i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        bool is_taken = false;
        for (size_t k = 0; k < merge->clause_count; k++) {
            is_taken |= bg_clause_takes(&clauses[k].asked, field->name);
        }
        bool only_steers =
            bg_type_child_by_id(steering, field->id) != NULL &&
            bg_type_child_by_name(table_of(input)->type, bg_str_c(field->name), true) == NULL;
        fields[count] = *field;
        count += is_taken && !only_steers && field != input->missing_column;
    }
    return fields != NULL ? bg_type_nested(arena_of(input), BERGY_KIND_STRUCT, fields, count)
                          : NULL;
}

/* Adds to a set the table's fields among `names`, each of which ends in a NUL. */
static void add_named(const bergy_schema *table, struct bg_str names, uint8_t *set)
{
    for (const uint8_t *end; names.len > 0 && (end = memchr(names.data, 0, names.len)) != NULL;) {
        const bergy_field *field = bergy_schema_find(table, (const char *)names.data, false);
        if (field != NULL) {
            bg_bit_put(set, bg_field_bit(table, field->id), true);
        }
        names = bg_str_from(names, (size_t)(end - names.data) + 1);
    }
}

/* Plans a cast to all of the table's columns, only to learn which of them it would make up. */
static bergy_status find_lacking(const struct bg_merge_input *input, const struct bg_type *table,
                                 uint8_t *lacking, bergy_error *err)
{
    struct bg_caster *caster = NULL;
    struct bg_buf names = { 0 };
    bergy_status rc;

    BG_TRY(new_caster(input, input->given_from, table, &caster, err));
    bg_caster_list_lacking(caster, &names);
    BG_TRY(bg_buf_status(&names, err));
    add_named(table_of(input), bg_buf_view(&names), lacking);
done:
    bg_caster_free(caster);
    bg_buf_dispose(&names);
    return rc;
}

/* Nulls in required columns are let through, since their rows may be deleted and not written. */
static bergy_status plan_given(struct bg_merge_input *input, const bergy_merge *merge,
                               struct bg_clause *clauses, const struct bg_type *steering,
                               const struct bg_type **out, bergy_error *err)
{
    struct bg_arena *arena = arena_of(input);
    const bergy_schema *table = table_of(input);
    const struct bg_type *relaxed = bg_type_relax(table->type, arena);
    uint8_t *lacking = BG_ARENA_ARRAY(arena, uint8_t, bg_field_set_bytes(table));
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, table->type->field_count);
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(lacking != NULL && steering != NULL ? fields : NULL, err));
    input->given_from = list_given(input, merge, clauses, steering);
    BG_TRY(find_lacking(input, relaxed, lacking, err));
    for (size_t i = 0; i < relaxed->field_count; i++) {
        fields[count] = relaxed->fields[i];
        count += !bg_bit_get(lacking, bg_field_bit(table, relaxed->fields[i].id));
    }
    for (size_t i = 0; i < merge->clause_count; i++) {
        if (bg_clause_takes_all(&clauses[i].asked)) {
            bg_clause_take_all(&clauses[i], lacking);
        }
    }
    *out = bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count);
    rc = new_caster(input, input->given_from, *out, &input->given_caster, err);
done:
    return rc;
}

static bergy_status plan_batches(struct bg_merge_input *input, const struct bg_type *given,
                                 const struct bg_type *own, bergy_error *err)
{
    struct bg_arena *arena = arena_of(input);
    const struct bg_type *nothing = bg_type_of(BERGY_KIND_UNKNOWN);
    size_t set_bytes = bg_field_set_bytes(table_of(input));
    const struct bg_type *parts[] = {
        [BG_INPUT_KEY] = input->key.flat,
        [BG_INPUT_GIVEN] = given,
        [BG_INPUT_OWN] = own,
        [BG_INPUT_MISSING] =
            input->missing_column != NULL ? bg_type_fixed(arena, (int32_t)set_bytes) : nothing,
        [BG_INPUT_ORDER] =
            input->latest_by.field_count > 0 ? bg_type_of(BERGY_KIND_BINARY) : nothing,
        [BG_INPUT_NUMBER] = bg_type_of(BERGY_KIND_LONG),
    };
    input->type = bg_type_tuple(parts, BG_COUNT(parts), arena);
    input->keyed_type = bg_type_tuple(parts, BG_KEYED_CHILDREN, arena);
    input->never_given = BG_ARENA_ARRAY(arena, uint8_t, set_bytes);
    if (input->type == NULL || input->keyed_type == NULL || input->never_given == NULL) {
        return bg_no_memory(err);
    }
    memset(input->never_given, input->missing_column != NULL ? 0xFF : 0, set_bytes);
    return BERGY_OK;
}

/* The input's top-level columns that hold any of these fields. NULL when memory is short. */
static const struct bg_type *columns_with(const struct bg_merge_input *input, struct bg_buf *ids)
{
    for (int32_t *id = BG_BUF_ITEMS(ids, int32_t); id < (int32_t *)(ids->data + ids->len); id++) {
        while (bg_schema_entry(input->schema, *id)->parent_id != BG_NO_FIELD_ID) {
            *id = bg_schema_entry(input->schema, *id)->parent_id;
        }
    }
    return ids->failure != BERGY_OK
               ? NULL
               : bg_type_select(input->schema->type, BG_BUF_ITEMS(ids, int32_t),
                                BG_BUF_COUNT(ids, int32_t), arena_of(input));
}

bergy_status bg_merge_input_plan(struct bg_merge_input *input, const bergy_merge *merge,
                                 const struct bg_names *names, struct bg_clause *clauses,
                                 bergy_error *err)
{
    const struct bg_type *given = NULL;
    struct bg_buf pairing_ids = { 0 };
    struct bg_buf ids = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < merge->clause_count; i++) {
        bg_clause_field_ids(&clauses[i], BG_INPUT, &ids);
    }
    const struct bg_type *own = columns_with(input, &ids);
    BG_TRY(resolve_key(input, merge, names, err));
    BG_TRY(plan_key(input, merge, names, &pairing_ids, err));
    BG_TRY(plan_order(input, &pairing_ids, err));
    input->pairing = columns_with(input, &pairing_ids);
    bg_buf_append(&ids, pairing_ids.data, pairing_ids.len);
    BG_TRY(plan_given(input, merge, clauses, columns_with(input, &ids), &given, err));
    rc = plan_batches(input, given, own, err);
done:
    bg_buf_dispose(&pairing_ids);
    bg_buf_dispose(&ids);
    return rc;
}

/* Fills the zeroed `out` with views of those columns of `rows` that `type` has, in the same order.
 */
static bergy_status pick_columns(const struct bg_column *rows, const struct bg_type *type,
                                 struct bg_column *out, bergy_error *err)
{
    bergy_status rc = bg_column_init(out, type, err);
    for (size_t i = 0, at = 0; rc == BERGY_OK && at < type->field_count; i++) {
        if (rows->type->fields[i].id == type->fields[at].id) {
            rc = bg_column_borrow_child(out, at++, &rows->children[i], err);
        }
    }
    out->length = rows->length;
    return rc;
}

static bergy_status make_keys(const struct bg_merge_input *input, const struct bg_column *rows,
                              struct bg_column *out, bergy_error *err)
{
    const struct bg_joined joined = { { [BG_INPUT] = rows }, rows->length };
    bergy_status rc;

    BG_TRY(bg_column_init(out, input->key_from, err));
    for (size_t i = 0; i < out->child_count; i++) {
        const struct bg_formula *value = input->key_values[i];
        bg_column_dispose(&out->children[i]);
        BG_TRY(value != NULL ? bg_formula_evaluate(value, &joined, &out->children[i], err)
                             : bg_column_borrow_child(
                                   out, i, bg_column_find(rows, out->type->fields[i].id), err));
    }
    out->length = rows->length;
    rc = bg_caster_apply(input->key_caster, out, err);
done:
    return rc;
}

/* A null in the place of a key column would match other rows, or none. */
static bergy_status check_key_given(const struct bg_merge_input *input, const uint8_t *missing,
                                    bergy_error *err)
{
    const bergy_schema *table = table_of(input);
    for (size_t i = 0; i < input->key.count; i++) {
        const struct bg_schema_entry *entry = bg_schema_entry(table, input->key.ids[i]);
        for (; entry != NULL; entry = bg_schema_entry(table, entry->parent_id)) {
            if (input->key_values[i] == NULL &&
                bg_bit_get(missing, (size_t)(entry - table->entries))) {
                return refuse_keyless(input->key.flat->fields[i].name, err);
            }
        }
    }
    return BERGY_OK;
}

static struct bg_str names_at(const struct bg_column *marks, size_t row)
{
    return bg_column_is_null(marks, row) ? bg_str_c("") : bg_column_str(marks, row);
}

static bergy_status make_missing(struct bg_merge_input *input, const struct bg_column *marks,
                                 struct bg_column *out, bergy_error *err)
{
    size_t width = (size_t)out->type->width;
    bergy_status rc;

    BG_TRY(bg_column_extend_values(out, marks->length, err));
    for (size_t row = 0; row < marks->length; row++) {
        uint8_t *set = bg_field_set_at(out, row);
        if (row > 0 && bg_str_equal(names_at(marks, row), names_at(marks, row - 1))) {
            bg_copy(set, set - width, width);
            continue;
        }
        add_named(table_of(input), names_at(marks, row), memset(set, 0, width));
        for (size_t i = 0; i < width; i++) {
            input->never_given[i] &= set[i];
        }
        rc = check_key_given(input, set, err);
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "row %zu", (size_t)input->rows + row + 1);
            return rc;
        }
    }
    rc = bg_column_append_validity(out, NULL, 0, marks->length, err);
done:
    return rc;
}

static bergy_status number_rows(struct bg_merge_input *input, size_t count, struct bg_column *out,
                                bergy_error *err)
{
    bergy_status rc = bg_column_extend_values(out, count, err);
    for (size_t row = 0; rc == BERGY_OK && row < count; row++) {
        BG_BUF_ITEMS(&out->values, uint64_t)[row] = ++input->rows;
    }
    return rc == BERGY_OK ? bg_column_append_validity(out, NULL, 0, count, err) : rc;
}

/* Sets a field of the input to null in the rows whose set in `missing` has `bit`. */
static bergy_status clear_missing(struct bg_column *column, const struct bg_column *missing,
                                  size_t bit, bergy_error *err)
{
    struct bg_buf given = { 0 };
    bergy_status rc;

    bg_buf_append_repeated(&given, 0, bg_bits_bytes(column->length));
    BG_TRY(bg_buf_status(&given, err));
    for (size_t row = 0; row < column->length; row++) {
        bg_bit_put(given.data, row, !bg_bit_get(bg_field_set_at(missing, row), bit));
    }
    rc = bg_column_mask(column, given.data, err);
done:
    bg_buf_dispose(&given);
    return rc;
}

/*
 * A reader of files fills the gaps of a record with the table's defaults, which `*` inserts. They
 * are not the input's values, so expressions see nulls there. `type` is the table's.
 */
static bergy_status hide_defaults(const bergy_schema *table, const struct bg_type *type,
                                  const struct bg_column *missing, struct bg_column *rows,
                                  bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < rows->child_count; i++) {
        const bergy_field *field =
            bg_type_child_by_name(type, bg_str_c(rows->type->fields[i].name), false);
        if (field != NULL && field->write_default != NULL) {
            BG_TRY(clear_missing(&rows->children[i], missing, bg_field_bit(table, field->id), err));
        }
        if (field != NULL && field->type->kind == BERGY_KIND_STRUCT) {
            BG_TRY(hide_defaults(table, field->type, missing, &rows->children[i], err));
        }
    }
done:
    return rc;
}

/* `seen` is a second view of the rows, which becomes what expressions read. */
static bergy_status make_batch(struct bg_merge_input *input, const struct bg_column *rows,
                               struct bg_column *seen, struct bg_column *out, bergy_error *err)
{
    bergy_status rc = bg_column_init(out, input->type, err);
    struct bg_column *parts = out->children;

    BG_TRY(rc);
    bg_column_dispose(&parts[BG_INPUT_KEY]);
    bg_column_dispose(&parts[BG_INPUT_GIVEN]);
    bg_column_dispose(&parts[BG_INPUT_OWN]);
    BG_TRY(input->missing_column != NULL
               ? make_missing(input, bg_column_find(rows, input->missing_column->id),
                              &parts[BG_INPUT_MISSING], err)
               : bg_column_append_nulls(&parts[BG_INPUT_MISSING], rows->length, err));
    if (input->missing_column != NULL) {
        const bergy_schema *table = table_of(input);
        BG_TRY(hide_defaults(table, table->type, &parts[BG_INPUT_MISSING], seen, err));
    }
    BG_TRY(make_keys(input, seen, &parts[BG_INPUT_KEY], err));
    BG_TRY(pick_columns(rows, input->given_from, &parts[BG_INPUT_GIVEN], err));
    BG_TRY(bg_caster_apply(input->given_caster, &parts[BG_INPUT_GIVEN], err));
    BG_TRY(pick_columns(seen, input->type->fields[BG_INPUT_OWN].type, &parts[BG_INPUT_OWN], err));
    BG_TRY(input->latest_by.field_count > 0
               ? bg_sort_keys_append(&parts[BG_INPUT_ORDER], seen, &input->latest_by, err)
               : bg_column_append_nulls(&parts[BG_INPUT_ORDER], rows->length, err));
    BG_TRY(number_rows(input, rows->length, &parts[BG_INPUT_NUMBER], err));
    out->length = rows->length;
done:
    return rc;
}

/* Gives a column the type that has the input's own ids. */
static void retype(struct bg_column *column, const struct bg_type *type)
{
    column->type = type;
    for (size_t i = 0; i < column->child_count; i++) {
        retype(&column->children[i], type->fields[i].type);
    }
}

static bergy_status give_rows(struct bg_merge_input *input, const struct bg_column *all,
                              struct bg_sink sink, bergy_error *err)
{
    size_t max_bytes = (size_t)input->edit->runtime->memory_budget_bytes / 64;
    struct bg_column rows = { 0 };
    struct bg_column seen = { 0 };
    struct bg_column batch = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t start = 0, count; rc == BERGY_OK && start < all->length; start += count) {
        count = bg_rows_within(all, start, BG_BATCH_ROWS, max_bytes);
        rc = bg_column_slice(all, start, count, &rows, err);
        rc = rc == BERGY_OK ? bg_column_slice(all, start, count, &seen, err) : rc;
        rc = rc == BERGY_OK ? make_batch(input, &rows, &seen, &batch, err) : rc;
        rc = rc == BERGY_OK ? sink.write(sink.context, &batch, err) : rc;
        bg_column_dispose(&batch);
        bg_column_dispose(&seen);
        bg_column_dispose(&rows);
    }
    return rc;
}

/* Fails if no row had a value for one of these columns of the input. */
static bergy_status check_ever_given(const struct bg_merge_input *input, const struct bg_type *read,
                                     bergy_error *err)
{
    for (size_t i = 0; read != NULL && input->rows > 0 && i < read->field_count; i++) {
        const bergy_field *field = bergy_schema_find(table_of(input), read->fields[i].name, false);
        if (field != NULL &&
            bg_bit_get(input->never_given, bg_field_bit(table_of(input), field->id))) {
            return bg_fail(err, BERGY_INVALID, "the input has no column '%s'", field->name);
        }
    }
    return bg_allocated(read, err);
}

bergy_status bg_merge_input_read(struct bg_merge_input *input, struct bg_sink sink,
                                 bergy_error *err)
{
    struct bg_column rows = { 0 };
    bergy_status rc;

    BG_TRY(bg_source_next(input->source, &rows, err));
    while (rows.length > 0) {
        retype(&rows, input->schema->type);
        BG_TRY(give_rows(input, &rows, sink, err));
        BG_TRY(bg_runtime_report(input->edit->runtime, &input->source->progress, err));
        BG_TRY(bg_source_next(input->source, &rows, err));
    }
    rc = check_ever_given(input, input->pairing, err);
done:
    bg_column_dispose(&rows);
    return rc;
}

bergy_status bg_merge_input_check_read(const struct bg_merge_input *input,
                                       const struct bg_clause *clause, bergy_error *err)
{
    struct bg_buf ids = { 0 };

    bg_clause_field_ids(clause, BG_INPUT, &ids);
    const struct bg_type *read = columns_with(input, &ids);
    bg_buf_dispose(&ids);
    return check_ever_given(input, read, err);
}

void bg_merge_input_close(struct bg_merge_input *input)
{
    bg_caster_free(input->key_caster);
    bg_caster_free(input->given_caster);
    bg_source_close(input->source);
}

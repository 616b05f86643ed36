/* An insert goes to the writer, a delete marks its row, and an update leaves a patch as well. */
#include "table/merge/actions.h"

#include "base/hint.h"
#include "base/options.h"
#include "column/build.h"
#include "column/convert.h"
#include "column/replace.h"
#include "column/select.h"
#include "table/merge/input.h"

/* Rows on their way through the clauses. A side that they do not have stays zeroed. */
struct rows {
    struct bg_column sides[BG_RELATION_COUNT];
    size_t length;
};

static const bergy_schema *table_of(const struct bg_actions *actions)
{
    return actions->edit->metadata->schema;
}

static bool is_updated(const struct bg_actions *actions, const bergy_field *field)
{
    bool is_found = false;
    for (size_t i = 0; i < actions->clause_count; i++) {
        const struct bg_clause *clause = &actions->clauses[i];
        is_found |= clause->asked.then == BERGY_THEN_UPDATE &&
                    bg_bit_get(clause->written, bg_field_bit(table_of(actions), field->id));
    }
    return is_found;
}

bergy_status bg_actions_init(struct bg_actions *actions, bergy_error *err)
{
    struct bg_edit *edit = actions->edit;
    struct bg_arena *arena = &edit->change.arena;
    const struct bg_type *table = table_of(actions)->type;
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, table->field_count);
    bool updates = false;
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < actions->clause_count; i++) {
        updates |= actions->clauses[i].asked.then == BERGY_THEN_UPDATE;
    }
    /* In merge-on-read, inserted and updated rows share their files. */
    actions->inserted_type =
        updates && edit->merges_on_read ? bg_lineage_type(edit->metadata, arena) : table;
    BG_TRY(bg_allocated(actions->inserted_type, err));
    for (size_t i = 0; updates && i < table->field_count; i++) {
        fields[count] = table->fields[i];
        count += is_updated(actions, &table->fields[i]);
    }
    if (updates) {
        actions->patched_type = bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count);
        rc = bg_patches_init(&actions->patches, table_of(actions), actions->patched_type,
                             edit->runtime, arena, err);
    }
done:
    return rc;
}

bool bg_actions_have(const struct bg_actions *actions, bergy_when when)
{
    bool is_found = false;
    for (size_t i = 0; i < actions->clause_count; i++) {
        is_found |= actions->clauses[i].asked.when == when;
    }
    return is_found;
}

static const struct bg_column *input_part(const struct rows *rows, size_t part)
{
    const struct bg_column *input = &rows->sides[BG_INPUT];
    return input->type != NULL ? &input->children[part] : NULL;
}

static struct bg_joined joined(const struct rows *rows)
{
    const struct bg_column *found = &rows->sides[BG_TABLE];
    return (struct bg_joined){
        { [BG_TABLE] = found->type != NULL ? &found->children[BG_FOUND_COLUMNS] : NULL,
          [BG_INPUT] = input_part(rows, BG_INPUT_OWN) },
        rows->length
    };
}

static void dispose_rows(struct rows *rows)
{
    bg_column_dispose(&rows->sides[BG_TABLE]);
    bg_column_dispose(&rows->sides[BG_INPUT]);
    rows->length = 0;
}

/*
 * Where the input has no value of its own for a key column, as under `id = s.order_id`, `insert *`
 * gives it the key. The row would otherwise lose what it is known by.
 */
static bergy_status insert_key(const struct bg_clause *clause, const struct rows *rows,
                               size_t index, struct bg_column *batch, bergy_error *err)
{
    const struct bg_column *keys = input_part(rows, BG_INPUT_KEY);
    const struct bg_column *missing = input_part(rows, BG_INPUT_MISSING);
    const bergy_field *field = bg_type_child_by_id(batch->type, keys->type->fields[index].id);
    struct bg_buf swaps = { 0 };

    if (field == NULL || !bg_clause_takes(&clause->asked, field->name)) {
        return BERGY_OK;
    }
    size_t bit = bg_field_bit(clause->table, field->id);
    bool is_lacking = !bg_bit_get(clause->written, bit);
    for (uint32_t row = 0; (is_lacking || missing->null_count == 0) && row < rows->length; row++) {
        if (is_lacking || bg_bit_get(bg_field_set_at(missing, row), bit)) {
            bg_buf_append(&swaps, &(struct bg_swap){ row, row }, sizeof(struct bg_swap));
        }
    }
    bergy_status rc = bg_buf_status(&swaps, err);
    if (rc == BERGY_OK && swaps.len > 0) {
        rc = bg_column_replace(&batch->children[field - batch->type->fields],
                               &keys->children[index], BG_BUF_ITEMS(&swaps, struct bg_swap),
                               BG_BUF_COUNT(&swaps, struct bg_swap), err);
    }
    bg_buf_dispose(&swaps);
    return rc;
}

/* Fills the zeroed `out` with the clause's values, none of which is a null that the table refuses.
 */
static bergy_status build_checked(const struct bg_clause *clause, const struct rows *rows,
                                  const struct bg_type *type, const struct bg_column *kept,
                                  struct bg_column *out, bergy_error *err)
{
    const struct bg_joined sides = joined(rows);
    size_t bad_row = BG_NO_ROW;
    bergy_status rc;

    BG_TRY(bg_clause_build(clause, &sides, input_part(rows, BG_INPUT_GIVEN), type, out, err));
    bool inserts = clause->asked.then == BERGY_THEN_INSERT;
    for (size_t i = 0; inserts && i < input_part(rows, BG_INPUT_KEY)->child_count; i++) {
        BG_TRY(insert_key(clause, rows, i, out, err));
    }
    rc = bg_check_required(clause->table, out, kept, &bad_row, err);
    if (rc != BERGY_OK && sides.batches[BG_INPUT] != NULL) {
        bg_error_prefix(err, "row %zu", bg_input_row_number(&rows->sides[BG_INPUT], bad_row));
    }
done:
    return rc;
}

/* The join or the patches have the other half of the budget. */
static bergy_status open_writer(struct bg_actions *actions, const struct bg_type *type,
                                bergy_error *err)
{
    const struct bg_edit *edit = actions->edit;
    struct bg_writer_options options = bg_table_writer_options(edit->metadata, type);
    bergy_runtime runtime = bg_runtime_half(edit->runtime);

    if (type == NULL || actions->writer != NULL) {
        return bg_allocated(type, err);
    }
    return bg_writer_open(edit->io, edit->metadata, &runtime, &options, &actions->writer, err);
}

static bergy_status insert(struct bg_actions *actions, const struct bg_clause *clause,
                           const struct rows *rows, bergy_error *err)
{
    struct bg_column batch = { 0 };
    bergy_status rc;

    BG_TRY(open_writer(actions, actions->inserted_type, err));
    BG_TRY(build_checked(clause, rows, actions->inserted_type, NULL, &batch, err));
    rc = bg_writer_push(actions->writer, &batch, err);
done:
    bg_column_dispose(&batch);
    return rc;
}

static bergy_status refuse_second_change(const struct rows *rows, size_t row, bergy_error *err)
{
    bg_error_set(
        err, BERGY_INVALID,
        "two rows of the input would change one row of the table, since both have this key");
    bergy_status rc = bg_key_name_row(input_part(rows, BG_INPUT_KEY), row, err);
    bg_error_append(err, "; to take the latest, name the column that tells (%s)",
                    bg_hint(BG_HINT_LATEST_BY).text);
    return rc;
}

static bergy_status mark(struct bg_actions *actions, const struct bg_clause *clause,
                         const struct rows *rows, bergy_error *err)
{
    struct bg_places places = bg_found_places(&rows->sides[BG_TABLE]);
    bool is_matched = clause->asked.when == BERGY_WHEN_MATCHED;
    bool deletes = clause->asked.then == BERGY_THEN_DELETE;
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; row < rows->length && rc == BERGY_OK; row++) {
        struct bg_file_marks *file = &actions->removal.files[places.files[row]];
        uint64_t position = places.positions[row];
        if (is_matched && (bg_roaring_contains(&file->deleted, position) ||
                           bg_roaring_contains(&file->updated, position))) {
            return refuse_second_change(rows, row, err);
        }
        rc = bg_roaring_add(deletes ? &file->deleted : &file->updated, position, err);
    }
    return rc;
}

/* The elements of two lists cannot be paired, so a field of theirs cannot be kept. */
static bergy_status check_lists_whole(const bergy_schema *table, const uint8_t *kept,
                                      bergy_error *err)
{
    for (size_t bit = 0; bit < table->entry_count; bit++) {
        if (table->entries[bit].repeated && bg_bit_get(kept, bit)) {
            struct bg_buf name = { 0 };
            bg_schema_format_name(&name, table, table->entries[bit].field->id);
            bg_error_set(
                err, BERGY_INVALID,
                "the input lacks the column '%.*s', and a list or a map is replaced whole, "
                "so its values would be lost: add it to the input",
                BG_STR_ARG(bg_buf_view(&name)));
            bg_buf_dispose(&name);
            return BERGY_INVALID;
        }
    }
    return BERGY_OK;
}

/* Fills the zeroed `out` with the set of fields that each row keeps. */
static bergy_status list_kept(const struct bg_actions *actions, const struct bg_clause *clause,
                              const struct rows *rows, struct bg_column *out, bergy_error *err)
{
    const struct bg_column *missing = input_part(rows, BG_INPUT_MISSING);
    size_t width = bg_field_set_bytes(clause->table);
    const struct bg_value kept = { .s = bg_str_of(clause->kept, width) };
    bergy_status rc;

    BG_TRY(check_lists_whole(clause->table, clause->kept, err));
    BG_TRY(bg_column_init(out, actions->patches.set_type, err));
    BG_TRY(bg_column_append_repeated(out, &kept, rows->length, err));
    if (!bg_clause_takes_all(&clause->asked) || missing->null_count > 0) {
        return BERGY_OK;
    }
    for (size_t row = 0; row < rows->length; row++) {
        uint8_t *set = bg_field_set_at(out, row);
        for (size_t i = 0; i < width; i++) {
            set[i] |= bg_field_set_at(missing, row)[i];
        }
        if (row == 0 || memcmp(set, set - width, width) != 0) {
            BG_TRY(check_lists_whole(clause->table, set, err));
        }
    }
done:
    return rc;
}

static bergy_status patch(struct bg_actions *actions, const struct bg_clause *clause,
                          const struct rows *rows, bergy_error *err)
{
    struct bg_column values = { 0 };
    struct bg_column kept = { 0 };
    bergy_status rc;

    BG_TRY(list_kept(actions, clause, rows, &kept, err));
    BG_TRY(build_checked(clause, rows, actions->patched_type, &kept, &values, err));
    rc = bg_patches_add(&actions->patches, &rows->sides[BG_TABLE], &values, &kept, err);
done:
    bg_column_dispose(&values);
    bg_column_dispose(&kept);
    return rc;
}

static bergy_status act(struct bg_actions *actions, struct bg_clause *clause,
                        const struct rows *rows, bergy_error *err)
{
    bergy_then then = clause->asked.then;

    clause->rows += rows->length;
    if (rows->length == 0 || then == BERGY_THEN_NOTHING) {
        return BERGY_OK;
    }
    if (then == BERGY_THEN_INSERT) {
        return insert(actions, clause, rows, err);
    }
    bergy_status rc = mark(actions, clause, rows, err);
    return rc == BERGY_OK && then == BERGY_THEN_UPDATE ? patch(actions, clause, rows, err) : rc;
}

/* Fills the zeroed `out` with views of the sides that are there, and keeps the rows of `bits`. */
static bergy_status choose(const struct bg_column *const sides[BG_RELATION_COUNT],
                           const uint8_t *bits, struct rows *out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < BG_RELATION_COUNT; i++) {
        if (sides[i] != NULL && sides[i]->type != NULL) {
            BG_TRY(bg_column_slice(sides[i], 0, sides[i]->length, &out->sides[i], err));
            BG_TRY(bits != NULL ? bg_column_keep(&out->sides[i], bits, err) : BERGY_OK);
            out->length = out->sides[i].length;
        }
    }
done:
    return rc;
}

/* Applies the clause to the rows for which it holds, and takes those out of `left`. */
static bergy_status try_clause(struct bg_actions *actions, struct bg_clause *clause,
                               struct rows *left, bergy_error *err)
{
    const struct bg_column *const sides[] = { &left->sides[BG_TABLE], &left->sides[BG_INPUT] };
    const struct bg_joined tested = joined(left);
    struct rows chosen = { 0 };
    struct bg_buf bits = { 0 };
    bergy_status rc;

    if (clause->condition == NULL) {
        rc = act(actions, clause, left, err);
        dispose_rows(left);
        return rc;
    }
    BG_TRY(bg_formula_test(clause->condition, &tested, &bits, err));
    BG_TRY(choose(sides, bits.data, &chosen, err));
    BG_TRY(act(actions, clause, &chosen, err));
    bg_bits_invert(bits.data, left->length);
    for (size_t i = 0; i < BG_RELATION_COUNT; i++) {
        BG_TRY(sides[i]->type != NULL ? bg_column_keep(&left->sides[i], bits.data, err) : BERGY_OK);
    }
    left->length -= chosen.length;
done:
    dispose_rows(&chosen);
    bg_buf_dispose(&bits);
    return rc;
}

bergy_status bg_actions_apply(struct bg_actions *actions, const struct bg_column *found,
                              const struct bg_column *input, bergy_error *err)
{
    const struct bg_column *const sides[] = { [BG_TABLE] = found, [BG_INPUT] = input };
    bergy_when when = found == NULL   ? BERGY_WHEN_NOT_MATCHED
                      : input == NULL ? BERGY_WHEN_NOT_MATCHED_BY_SOURCE
                                      : BERGY_WHEN_MATCHED;
    struct rows left = { 0 };
    bergy_status rc = choose(sides, NULL, &left, err);

    for (size_t i = 0; rc == BERGY_OK && left.length > 0 && i < actions->clause_count; i++) {
        if (actions->clauses[i].asked.when == when) {
            rc = try_clause(actions, &actions->clauses[i], &left, err);
        }
    }
    dispose_rows(&left);
    return rc;
}

static bergy_status finish_writer(struct bg_actions *actions, bergy_error *err)
{
    bergy_status rc = actions->writer != NULL
                          ? bg_edit_finish_writer(actions->edit, actions->writer, err)
                          : BERGY_OK;
    bg_writer_close(actions->writer);
    actions->writer = NULL;
    return rc;
}

bergy_status bg_actions_finish(struct bg_actions *actions, bergy_error *err)
{
    bergy_change_report *report = &actions->edit->report;
    uint64_t *const counts[] = { [BERGY_THEN_UPDATE] = &report->rows_updated,
                                 [BERGY_THEN_DELETE] = &report->rows_deleted,
                                 [BERGY_THEN_INSERT] = &report->rows_inserted };
    struct bg_patches *patches = actions->patches.blocks.count > 0 ? &actions->patches : NULL;
    struct bg_buf *added = &actions->edit->change.added;
    size_t own_bytes = added->len;
    struct bg_buf new_files = { 0 };
    bergy_status rc;

    /* New rows stay out of the rewritten files, whose bounds they would widen. */
    BG_TRY(actions->edit->merges_on_read ? BERGY_OK : finish_writer(actions, err));
    bg_buf_append_str(&new_files, bg_str_from(bg_buf_view(added), own_bytes));
    added->len = own_bytes;
    BG_TRY(patches != NULL ? bg_patches_end(patches, err) : BERGY_OK);
    if (patches != NULL && bg_patches_have_spilled(patches)) {
        struct bg_edit *edit = actions->edit;
        BG_TRY(open_writer(actions, bg_lineage_type(edit->metadata, &edit->change.arena), err));
    }
    BG_TRY(bg_removal_finish(&actions->removal, patches, &actions->writer, err));
    BG_TRY(finish_writer(actions, err));
    /* They are listed last, so that a scan gives them after the rows that were there. */
    bg_buf_append(added, new_files.data, new_files.len);
    BG_TRY(bg_buf_status(&new_files, err));
    BG_TRY(bg_buf_status(added, err));
    for (size_t i = 0; i < actions->clause_count; i++) {
        const struct bg_clause *clause = &actions->clauses[i];
        if (clause->asked.then != BERGY_THEN_NOTHING) {
            *counts[clause->asked.then] += clause->rows;
        }
    }
done:
    bg_buf_dispose(&new_files);
    return rc;
}

void bg_actions_dispose(struct bg_actions *actions)
{
    bg_writer_close(actions->writer);
    bg_patches_dispose(&actions->patches);
    bg_removal_dispose(&actions->removal);
}

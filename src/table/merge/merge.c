/*
 * The steps of a merge:
 *
 * 1. The input is set aside. Its keys go to the join, and become a filter.
 * 2. The table is planned with that filter, and with the conditions of the clauses by source.
 * 3. The join reads the key, and the columns that expressions need, and pairs the rows.
 * 4. The clauses are applied to the input, with or without its matches, in the order that it came.
 * 5. The clauses by source are applied to the table's other rows.
 * 6. The files in which a row was marked are written again, or get deletes.
 */
#include "table/merge/merge.h"

#include "base/options.h"
#include "column/select.h"
#include "scan/plan/history.h"
#include "scan/read/columns.h"
#include "table/merge/actions.h"
#include "table/merge/backlog.h"
#include "table/merge/join.h"

struct merge {
    struct bg_edit *edit;
    const struct bg_merge_statement *statement;
    struct bg_actions actions;
    struct bg_merge_input input;
    struct bg_join_setup setup;
    struct bg_join *join;
    struct bg_backlog backlog;
    struct bg_key_values *key_values; /* For each key column. */
    /* The rows of the table that the input may match, and that a clause by source may be for. */
    const struct bg_filter *keyed, *by_source;
    struct bg_plan *plan;
};

static struct bg_arena *arena_of(const struct merge *merge)
{
    return &merge->edit->change.arena;
}

/* A clause after one that takes every row would do nothing, which is never what was meant. */
static bergy_status check_reachable(const struct bg_clause *clauses, size_t index, bergy_error *err)
{
    for (size_t i = 0; i < index; i++) {
        if (clauses[i].asked.when == clauses[index].asked.when && clauses[i].condition == NULL) {
            return bg_fail(
                err, BERGY_INVALID,
                "no row can reach it, since clause %zu has no condition: put that one last", i + 1);
        }
    }
    return BERGY_OK;
}

static bergy_status bind_clauses(struct merge *merge, const struct bg_names *names,
                                 bergy_error *err)
{
    const bergy_merge *asked = &merge->statement->asked;
    struct bg_clause *clauses =
        BG_ARENA_ARRAY(arena_of(merge), struct bg_clause, asked->clause_count);
    bergy_status rc = bg_allocated(clauses, err);

    for (size_t i = 0; rc == BERGY_OK && i < asked->clause_count; i++) {
        rc = bg_clause_bind(&clauses[i], asked->clauses[i], names, arena_of(merge), err);
        rc = rc == BERGY_OK ? check_reachable(clauses, i, err) : rc;
        if (rc != BERGY_OK && merge->statement->rows != NULL) {
            bg_error_prefix(err, "clause %zu", i + 1);
        }
    }
    merge->actions =
        (struct bg_actions){ merge->edit, clauses, .clause_count = asked->clause_count };
    return rc;
}

static bergy_status prepare(struct merge *merge, bergy_error *err)
{
    const struct bg_merge_statement *statement = merge->statement;
    const bergy_merge *asked = &statement->asked;
    struct bg_edit *edit = merge->edit;
    struct bg_names names;
    bergy_status rc;

    if (statement->rows != NULL) {
        BG_TRY(bg_merge_input_open(&merge->input, edit, statement->rows, asked, err));
    }
    BG_TRY(bg_table_names(edit->metadata, edit->metadata->schema, edit->options.ignore_case != 0,
                          arena_of(merge), &names, err));
    names.aliases[BG_TABLE] = asked->table_alias;
    names.aliases[BG_INPUT] = asked->input_alias;
    names.schemas[BG_INPUT] = merge->input.schema;
    BG_TRY(bind_clauses(merge, &names, err));
    if (statement->rows != NULL) {
        BG_TRY(bg_merge_input_plan(&merge->input, asked, &names, merge->actions.clauses, err));
    }
    rc = bg_actions_init(&merge->actions, err);
done:
    return rc;
}

/* The type in which the rows for one kind of clause are read. NULL when memory is short. */
static const struct bg_type *found_type(const struct merge *merge, bergy_when when)
{
    const struct bg_actions *actions = &merge->actions;
    const struct bg_type *type = NULL;
    struct bg_buf ids = { 0 };

    if (when == BERGY_WHEN_MATCHED) {
        bg_buf_append(&ids, merge->input.key.ids, merge->input.key.count * sizeof(int32_t));
    }
    for (size_t i = 0; i < actions->clause_count; i++) {
        if (actions->clauses[i].asked.when == when) {
            bg_clause_field_ids(&actions->clauses[i], BG_TABLE, &ids);
        }
    }
    if (ids.failure == BERGY_OK) {
        const struct bg_metadata *table = merge->edit->metadata;
        const int32_t *items = BG_BUF_ITEMS(&ids, int32_t);
        size_t count = BG_BUF_COUNT(&ids, int32_t);
        type = bg_struct_union(bg_type_select(table->schema->type, items, count, arena_of(merge)),
                               bg_metadata_columns_among(table, items, count, arena_of(merge)),
                               arena_of(merge));
    }
    bg_buf_dispose(&ids);
    return bg_found_type(type, arena_of(merge));
}

/* If the plan is for both filters, its residuals suit neither. */
static const struct bg_filter *own_filter(const struct bg_filter *own,
                                          const struct bg_filter *other)
{
    return other->op == BG_FALSE ? NULL : own;
}

static bergy_status read_table(void *context, struct bg_sink sink, bergy_error *err)
{
    struct merge *merge = context;
    return bg_removal_visit(&merge->actions.removal, merge->setup.found_type,
                            own_filter(merge->keyed, merge->by_source), sink, err);
}

static bergy_status take_matched(void *context, const struct bg_column *found,
                                 const struct bg_column *input, bergy_error *err)
{
    struct merge *merge = context;
    struct bg_places places = bg_found_places(found);
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; merge->by_source->op != BG_FALSE && row < found->length; row++) {
        BG_TRY(bg_roaring_add(&merge->actions.removal.files[places.files[row]].passed,
                              places.positions[row], err));
    }
    if (merge->setup.needs_pairs) {
        rc = bg_backlog_match(&merge->backlog, found, input, err);
    }
done:
    return rc;
}

static bergy_status take_not_matched(void *context, const struct bg_column *input, bergy_error *err)
{
    return bg_backlog_no_match(&((struct merge *)context)->backlog, input, err);
}

static bergy_status apply_to_input(void *context, const struct bg_column *found,
                                   const struct bg_column *input, bergy_error *err)
{
    struct merge *merge = context;
    bergy_status rc = bg_actions_apply(&merge->actions, found, input, err);
    return rc == BERGY_OK ? bg_runtime_report(merge->edit->runtime, &(bergy_progress){ 0 }, err)
                          : rc;
}

static bergy_status take_by_source(void *context, const struct bg_column *found, bergy_error *err)
{
    return bg_actions_apply(&((struct merge *)context)->actions, found, NULL, err);
}

/* As in SQL, a key that holds a null matches no row. Such rows are taken out of `input`. */
static bergy_status take_null_keys(struct merge *merge, struct bg_column *input, bergy_error *err)
{
    const struct bg_column *keys = &input->children[BG_INPUT_KEY];
    struct bg_column with_nulls = { 0 };
    struct bg_buf bits = { 0 };
    bergy_status rc;

    bg_buf_append_repeated(&bits, 0xFF, bg_bits_bytes(input->length));
    BG_TRY(bg_buf_status(&bits, err));
    for (size_t i = 0; i < keys->child_count; i++) {
        if (keys->children[i].null_count > 0) {
            bg_bits_and(bits.data, keys->children[i].validity.data, input->length);
        }
    }
    if (bg_bits_count(bits.data, 0, input->length) < input->length) {
        BG_TRY(bg_column_init(&with_nulls, input->type, err));
        bg_bits_invert(bits.data, input->length);
        BG_TRY(bg_column_filter(&with_nulls, input, bits.data, err));
        bg_bits_invert(bits.data, input->length);
        BG_TRY(bg_column_keep(input, bits.data, err));
        rc = take_not_matched(merge, &with_nulls, err);
    }
done:
    bg_column_dispose(&with_nulls);
    bg_buf_dispose(&bits);
    return rc;
}

static bergy_status take_input(void *context, const struct bg_column *batch, bergy_error *err)
{
    struct merge *merge = context;
    struct bg_column input = { 0 };
    bergy_status rc;

    BG_TRY(bg_backlog_add(&merge->backlog, batch, err));
    BG_TRY(bg_column_init(&input, merge->input.keyed_type, err));
    for (size_t i = 0; i < BG_KEYED_CHILDREN; i++) {
        BG_TRY(bg_column_borrow_child(&input, i, &batch->children[i], err));
    }
    input.length = batch->length;
    BG_TRY(merge->statement->is_upsert ? BERGY_OK : take_null_keys(merge, &input, err));
    for (size_t i = 0; i < merge->input.key.count; i++) {
        BG_TRY(bg_key_values_add(&merge->key_values[i], &input.children[BG_INPUT_KEY].children[i],
                                 err));
    }
    rc = bg_join_add(merge->join, &input, err);
done:
    bg_column_dispose(&input);
    return rc;
}

static bergy_status start_join(struct merge *merge, bergy_error *err)
{
    bool is_upsert = merge->statement->is_upsert;
    bool has_matched = bg_actions_have(&merge->actions, BERGY_WHEN_MATCHED);

    merge->setup = (struct bg_join_setup){
        .key = &merge->input.key,
        .input_type = merge->input.keyed_type,
        .found_type = found_type(merge, BERGY_WHEN_MATCHED),
        .runtime = merge->edit->runtime,
        .repeats = merge->input.latest_by.field_count > 0 ? BG_REPEATS_LATEST
                   : is_upsert                            ? BG_REPEATS_REFUSED
                                                          : BG_REPEATS_ALLOWED,
        .joins_zeros = !is_upsert,
        .is_one_to_one = is_upsert && has_matched,
        .needs_pairs = has_matched,
        .context = merge,
        .read_table = read_table,
        .matched = take_matched,
        .not_matched = take_not_matched,
    };
    merge->key_values =
        BG_ARENA_ARRAY(arena_of(merge), struct bg_key_values, merge->input.key.count);
    return merge->setup.found_type != NULL && merge->key_values != NULL
               ? bg_join_new(&merge->setup, &merge->join, err)
               : bg_no_memory(err);
}

static bergy_status read_input(struct merge *merge, bergy_error *err)
{
    const struct bg_type *key = merge->input.key.flat;
    bergy_status rc;

    BG_TRY(start_join(merge, err));
    BG_TRY(bg_backlog_init(&merge->backlog, merge->input.type, merge->setup.found_type,
                           merge->edit->runtime, arena_of(merge), err));
    BG_TRY(bg_merge_input_read(&merge->input, (struct bg_sink){ take_input, merge }, err));
    merge->keyed = &bg_filter_true;
    for (size_t i = 0; i < key->field_count; i++) {
        const struct bg_filter *values =
            bg_key_values_filter(&merge->key_values[i], &key->fields[i], arena_of(merge));
        merge->keyed = bg_filter_join(BG_AND, merge->keyed, values, arena_of(merge));
    }
    rc = bg_allocated(merge->keyed, err);
done:
    return rc;
}

static bergy_status plan_table(struct merge *merge, bergy_error *err)
{
    struct bg_actions *actions = &merge->actions;
    struct bg_arena *arena = arena_of(merge);
    bergy_status rc;

    for (size_t i = 0; i < actions->clause_count; i++) {
        if (actions->clauses[i].asked.when == BERGY_WHEN_NOT_MATCHED_BY_SOURCE) {
            merge->by_source =
                bg_filter_join(BG_OR, merge->by_source, actions->clauses[i].filter, arena);
        }
    }
    if (merge->statement->filter != NULL) {
        merge->by_source =
            bg_filter_join(BG_AND, merge->by_source, merge->statement->filter, arena);
    }
    const struct bg_filter *scope = bg_filter_join(BG_OR, merge->keyed, merge->by_source, arena);
    BG_TRY(bg_allocated(scope, err));
    BG_TRY(bg_edit_plan(merge->edit, scope, &merge->plan, err));
    rc = bg_removal_init(&actions->removal, merge->edit, merge->plan, merge->plan->tasks,
                         merge->plan->task_count, err);
done:
    return rc;
}

static bergy_status apply_by_source(struct merge *merge, bergy_error *err)
{
    struct bg_actions *actions = &merge->actions;
    const struct bg_type *type = found_type(merge, BERGY_WHEN_NOT_MATCHED_BY_SOURCE);
    struct bg_clause *first = actions->clauses;
    bergy_status rc;

    BG_TRY(bg_allocated(type, err));
    while (first->asked.when != BERGY_WHEN_NOT_MATCHED_BY_SOURCE) {
        first++;
    }
    if (first->condition == NULL && first->asked.then == BERGY_THEN_DELETE) {
        BG_TRY(bg_removal_drop_whole_files(&actions->removal, &first->rows, err));
    }
    rc = bg_removal_visit(&actions->removal, type, own_filter(merge->by_source, merge->keyed),
                          (struct bg_sink){ take_by_source, merge }, err);
done:
    return rc;
}

static bergy_status check_columns_read(const struct merge *merge, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; rc == BERGY_OK && i < merge->actions.clause_count; i++) {
        /* A batch that has only deletes may well lack the columns that an insert would read. */
        struct bg_clause used = merge->actions.clauses[i];
        used.values = used.rows > 0 ? used.values : NULL;
        rc = bg_merge_input_check_read(&merge->input, &used, err);
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "clause %zu", i + 1);
        }
    }
    return rc;
}

static bergy_status run(struct merge *merge, bergy_error *err)
{
    bool has_input = merge->statement->rows != NULL;
    bergy_status rc;

    BG_TRY(prepare(merge, err));
    BG_TRY(has_input ? read_input(merge, err) : BERGY_OK);
    BG_TRY(plan_table(merge, err));
    if (has_input) {
        BG_TRY(bg_join_finish(merge->join, err));
        bg_join_free(merge->join);
        merge->join = NULL;
        BG_TRY(bg_backlog_visit(&merge->backlog, apply_to_input, merge, err));
        bg_backlog_dispose(&merge->backlog);
        BG_TRY(check_columns_read(merge, err));
    }
    BG_TRY(merge->by_source->op != BG_FALSE ? apply_by_source(merge, err) : BERGY_OK);
    rc = bg_actions_finish(&merge->actions, err);
done:
    return rc;
}

bergy_status bg_edit_merge(struct bg_edit *edit, const struct bg_merge_statement *statement,
                           bergy_error *err)
{
    struct merge merge = { edit, statement, .keyed = &bg_filter_false,
                           .by_source = &bg_filter_false };
    uint64_t *clause_rows = statement->asked.clause_rows;
    bergy_status rc = run(&merge, err);

    for (size_t i = 0; rc == BERGY_OK && clause_rows != NULL && i < merge.actions.clause_count;
         i++) {
        clause_rows[i] = merge.actions.clauses[i].rows;
    }
    for (size_t i = 0; merge.key_values != NULL && i < merge.input.key.count; i++) {
        bg_key_values_dispose(&merge.key_values[i]);
    }
    bg_join_free(merge.join);
    bg_backlog_dispose(&merge.backlog);
    bg_actions_dispose(&merge.actions);
    bg_plan_release(merge.plan);
    bg_merge_input_close(&merge.input);
    return rc;
}

bergy_status bg_edit_bind_filter(struct bg_edit *edit, const bergy_expr *filter, const char *alias,
                                 const struct bg_filter **out, bergy_error *err)
{
    struct bg_arena *arena = &edit->change.arena;
    const bergy_schema *schema;
    struct bg_names names;
    bergy_status rc;

    BG_TRY(bg_history_schema(edit->metadata, edit->metadata->schema, arena, &schema, err));
    BG_TRY(
        bg_table_names(edit->metadata, schema, edit->options.ignore_case != 0, arena, &names, err));
    names.aliases[BG_TABLE] = alias;
    rc = bg_formula_bind_filter(filter, &names, arena, out, err);
done:
    return rc;
}

bergy_status bg_edit_prepare_delete(struct bg_edit *edit, const bergy_expr *filter,
                                    const struct bg_filter **out, bergy_error *err)
{
    bergy_status rc = bg_edit_read_mode(edit, "delete", err);
    return rc == BERGY_OK ? bg_edit_bind_filter(edit, filter, NULL, out, err) : rc;
}

bergy_status bg_edit_remove_matching(struct bg_edit *edit, const struct bg_filter *filter,
                                     bergy_error *err)
{
    const bergy_clause clause = { sizeof clause, BERGY_WHEN_NOT_MATCHED_BY_SOURCE,
                                  .then = BERGY_THEN_DELETE };
    const bergy_clause *clauses[] = { &clause };
    const struct bg_merge_statement statement = { { .clauses = clauses, .clause_count = 1 },
                                                  .filter = filter };
    return bg_edit_merge(edit, &statement, err);
}

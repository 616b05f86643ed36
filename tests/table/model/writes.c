/* The operations that add and remove rows. */
#include "table/model/writes.h"

#include "io/io.h"
#include "table/model/checks.h"

static void start_on(struct call *call, struct draft *draft, enum model_ref branch)
{
    *call = (struct call){ .draft = draft,
                           .schema = &draft->model.schema,
                           .write = { .branch = branch },
                           .old = rows_of(head_of(&draft->model, branch)),
                           .options = BERGY_INIT(bergy_change_options),
                           .report = BERGY_INIT(bergy_change_report) };
    call->options.branch = ref_names[branch];
    call->options.report = &call->report;
    note(" on %s", ref_names[branch]);
}

void start_call(struct call *call, struct draft *draft)
{
    start_on(call, draft, draw_branch());
}

/* Rows of one input lie close together half of the time, so that bounds prune. */
struct model_rows draw_rows(const struct call *call, int count)
{
    struct model_rows rows = new_rows((size_t)count);
    int spread = one_in(2) ? RANKS : 2;
    int low = draw(RANKS - spread + 1);
    for (; rows.count < (size_t)count; rows.count++) {
        struct model_row *row = &rows.items[rows.count];
        row->serial = next_serial();
        for (int id = 0; id < MAX_FIELDS; id++) {
            const struct model_column *column = &call->schema->columns[id];
            int rank = !column->required && one_in(10) ? NULL_RANK : low + draw(spread);
            rank = id == call->omitted_id ? column->write_default : rank;
            row->ranks[id] = (int16_t)(column->name != NULL ? rank : ABSENT_RANK);
        }
    }
    return rows;
}

static struct model_rows draw_input(struct call *call)
{
    int id = draw_column(call->schema);
    const struct model_column *column = &call->schema->columns[id];
    call->omitted_id = one_in(4) && (!column->required || column->write_default >= 0) ? id : 0;
    return draw_rows(call, one_in(20) ? 0 : 1 + draw(MAX_INPUT_ROWS));
}

struct ArrowArrayStream *input_stream(const struct call *call, struct model_rows rows)
{
    const struct model_schema *schema = call->schema;
    struct bg_buf columns = { 0 };
    struct bg_buf json = { 0 };

    bg_buf_append_text(&columns, "serial long");
    for (int id = SERIAL_ID + 1; id <= schema->last_id; id++) {
        if (schema->columns[id].name != NULL && id != call->omitted_id) {
            bg_buf_printf(&columns, ", %s %s", schema->columns[id].name,
                          kind_name(schema->columns[id].kind));
        }
    }
    bg_buf_append_text(&columns, call->padding != NULL ? ", padding string" : "");
    bg_json_begin_array(&json, NULL);
    for (size_t i = 0; i < rows.count; i++) {
        bg_json_begin_array(&json, NULL);
        bg_json_put_int(&json, NULL, rows.items[i].serial);
        for (int id = SERIAL_ID + 1; id <= schema->last_id; id++) {
            struct bg_value value =
                value_of_rank(schema->columns[id].kind, rows.items[i].ranks[id]);
            if (schema->columns[id].name != NULL && id != call->omitted_id) {
                bg_value_to_json(&json, NULL, bg_type_of(schema->columns[id].kind), &value);
            }
        }
        if (call->padding != NULL) {
            bg_json_put_text(&json, NULL, call->padding);
        }
        bg_json_end_array(&json);
    }
    bg_json_end_array(&json);
    return test_stream(test_text(&columns), test_text(&json));
}

void read_scope(struct call *call, struct model_selector scope)
{
    call->write.scope = scope;
    call->write.is_serializable = call->draft->model.is_serializable;
    call->write.removed = rows_selected(call->old, &scope, call->schema);
}

const bergy_expr *choose_by_filter(struct call *call)
{
    struct model_selector filter = draw_filter(call->schema);
    const char *text = filter_text(&filter, call->schema);
    note(" where %s", text);
    read_scope(call, filter);
    return test_filter(text);
}

static void append(struct draft *draft)
{
    struct call call;
    start_call(&call, draft);
    call.write.added = draw_input(&call);
    assert_ok(bergy_transaction_append(draft->transaction, input_stream(&call, call.write.added),
                                       &call.options, &test_error));
    record_write(draft, call.write, &call.report);
}

static void delete_rows(struct draft *draft)
{
    struct call call;
    start_call(&call, draft);
    assert_ok(bergy_transaction_delete(draft->transaction, choose_by_filter(&call), &call.options,
                                       &test_error));
    record_write(draft, call.write, &call.report);
}

static void overwrite(struct draft *draft)
{
    struct call call;
    start_call(&call, draft);
    read_scope(&call, (struct model_selector){ .kind = SELECT_ALL });
    const bergy_expr *filter = one_in(4) ? NULL : choose_by_filter(&call);
    call.write.added = draw_input(&call);
    assert_ok(bergy_transaction_overwrite(draft->transaction, input_stream(&call, call.write.added),
                                          filter, &call.options, &test_error));
    record_write(draft, call.write, &call.report);
}

static bool has_bucket(const struct model_terms *spec)
{
    bool found = false;
    for (int i = 0; i < spec->count; i++) {
        found |= spec->items[i].transform == BUCKET;
    }
    return found;
}

static void overwrite_partitions(struct draft *draft)
{
    struct call call;
    start_call(&call, draft);
    call.write.added = draw_input(&call);
    read_scope(&call, (struct model_selector){ .kind = SELECT_ALIKE,
                                               .terms = draft->model.spec,
                                               .samples = call.write.added });
    bergy_status status = bergy_transaction_overwrite_partitions(
        draft->transaction, input_stream(&call, call.write.added), &call.options, &test_error);
    if (draft->model.spec.count == 0 || has_bucket(&draft->model.spec)) {
        assert_fails(status, BERGY_INVALID, "a dynamic overwrite would");
        return;
    }
    assert_ok(status);
    record_write(draft, call.write, &call.report);
}

/* Gives one or two columns, and samples of which no two have the same key. */
static struct model_selector draw_keys(const struct call *call, const char *names[2])
{
    struct model_rows rows = draw_rows(call, 1 + draw(MAX_INPUT_ROWS));
    struct model_selector keys = { .kind = SELECT_ALIKE, .samples = new_rows(rows.count) };
    for (int i = 0; i < 2; i++) {
        keys.terms.items[i].id = draw_column(call->schema);
        names[i] = call->schema->columns[keys.terms.items[i].id].name;
    }
    keys.terms.count = names[0] != names[1] && one_in(2) ? 2 : 1;
    note(" by %s %s", names[0], keys.terms.count > 1 ? names[1] : "");
    for (size_t i = 0; i < rows.count; i++) {
        if (!selects(&keys, call->schema, &rows.items[i])) {
            keys.samples.items[keys.samples.count++] = rows.items[i];
        }
    }
    return keys;
}

/* The samples whose key the table has once at most. */
static struct model_rows without_repeated_keys(const struct call *call, struct model_selector keys)
{
    struct model_rows all = keys.samples;
    struct model_rows kept = new_rows(all.count);
    for (size_t i = 0; i < all.count; i++) {
        keys.samples = (struct model_rows){ &all.items[i], 1 };
        if (rows_selected(call->old, &keys, call->schema).count <= 1) {
            kept.items[kept.count++] = all.items[i];
        }
    }
    return kept;
}

/* The samples as they are written: each takes the place of the row with its key, if there is one.
 */
static struct model_rows as_upserted(const struct call *call, struct model_selector keys)
{
    struct model_rows given = keys.samples;
    struct model_rows rows = new_rows(given.count);
    for (; rows.count < given.count; rows.count++) {
        struct model_row *row = &rows.items[rows.count];
        keys.samples = (struct model_rows){ &given.items[rows.count], 1 };
        struct model_rows old = rows_selected(call->old, &keys, call->schema);
        *row = given.items[rows.count];
        row->forebear = old.count > 0 ? old.items->serial : 0;
        if (old.count > 0 && call->omitted_id != 0) {
            row->ranks[call->omitted_id] =
                (int16_t)rank_in(call->schema, old.items, call->omitted_id);
        }
    }
    return rows;
}

void omit_other_than(struct call *call, const struct model_terms *key, struct model_rows input)
{
    int id = draw_column(call->schema);
    const struct model_column *column = &call->schema->columns[id];
    if (id == key->items[0].id || id == key->items[key->count - 1].id ||
        (column->required && column->write_default < 0)) {
        return;
    }
    note(" without %s", column->name);
    call->omitted_id = id;
    for (size_t i = 0; i < input.count; i++) {
        input.items[i].ranks[id] = (int16_t)column->write_default;
    }
}

static void upsert(struct draft *draft)
{
    const char *names[2];
    struct call call;

    start_call(&call, draft);
    struct model_selector keys = draw_keys(&call, names);
    if (one_in(2)) {
        omit_other_than(&call, &keys.terms, keys.samples);
    }
    bool no_updates = one_in(8);
    struct model_rows unique = without_repeated_keys(&call, keys);
    if (!no_updates && unique.count < keys.samples.count) {
        assert_fails(bergy_transaction_upsert(draft->transaction, input_stream(&call, keys.samples),
                                              names, (size_t)keys.terms.count, &call.options,
                                              &test_error),
                     BERGY_INVALID, "the table has this key twice");
        keys.samples = unique;
    }
    struct model_selector present = keys;
    present.samples = call.old;
    call.write.added = as_upserted(&call, keys);
    struct model_rows updates = rows_selected(call.write.added, &present, call.schema);
    read_scope(&call, keys);
    call.write.replaces_rows = call.write.keeps_row_ids = true;
    if (no_updates) {
        note(" no updates");
        call.options.no_updates = true;
        call.write.added = rows_without(call.write.added, updates);
        call.write.removed.count = 0;
    } else if (one_in(8)) {
        note(" no inserts");
        call.options.no_inserts = true;
        call.write.added = updates;
    }
    assert_ok(bergy_transaction_upsert(draft->transaction, input_stream(&call, keys.samples), names,
                                       (size_t)keys.terms.count, &call.options, &test_error));
    assert_int_equal(call.report.rows_updated, call.options.no_updates ? 0 : updates.count);
    record_write(draft, call.write, &call.report);
}

static bool has_float(const struct model_terms *key, const struct model_schema *schema)
{
    bool found = false;
    for (int i = 0; i < key->count; i++) {
        bergy_kind kind = schema->columns[key->items[i].id].kind;
        found |= kind == BERGY_KIND_FLOAT || kind == BERGY_KIND_DOUBLE;
    }
    return found;
}

static void row_delta(struct draft *draft)
{
    const char *names[2];
    struct call call;

    start_call(&call, draft);
    call.write.scope = draw_keys(&call, names);
    call.write.deletes_blindly = true;
    struct ArrowArrayStream *deletes = input_stream(&call, call.write.scope.samples);
    call.write.added = one_in(2) ? call.write.scope.samples : draw_input(&call);
    bergy_status status = bergy_transaction_row_delta(
        draft->transaction, input_stream(&call, call.write.added), deletes, names,
        (size_t)call.write.scope.terms.count, &call.options, &test_error);
    if (draft->model.format_version == 1) {
        assert_fails(status, BERGY_UNSUPPORTED, "format 2");
        return;
    }
    if (has_float(&call.write.scope.terms, call.schema)) {
        assert_fails(status, BERGY_INVALID, "cannot be an equality key");
        return;
    }
    assert_ok(status);
    record_write(draft, call.write, &call.report);
}

/* Takes one file out, and puts in others that were written beforehand. */
static void swap_files(struct draft *draft)
{
    const bergy_table *table = bergy_transaction_table(draft->transaction);
    const bergy_data_file *records[MAX_INPUT_ROWS + 1];
    bergy_file_swap swap = BERGY_INIT(bergy_file_swap);
    bergy_data_files *files = NULL;
    const char *path = NULL;
    struct call call;

    start_call(&call, draft);
    if (call.old.count > 0) {
        const char *ref =
            ref_names[draft->model.refs[call.write.branch] ? call.write.branch : MAIN];
        call.write.removed = rows_of_file(table, ref, call.old,
                                          call.old.items[draw((int)call.old.count)].serial, &path);
        swap.remove = &path;
        swap.remove_count = 1;
    }
    call.write.added = draw_input(&call);
    call.write.replaces_rows = call.write.added.count > 0;
    call.write.scope.kind = SELECT_ALL;
    assert_ok(bergy_data_files_write(table, input_stream(&call, call.write.added), NULL, NULL,
                                     &files, &test_error));
    while ((records[swap.add_file_count] = bergy_data_files_at(files, swap.add_file_count))) {
        allow_stray_file(bergy_data_file_path(records[swap.add_file_count++]));
    }
    swap.add_files = records;
    assert_ok(bergy_transaction_swap_files(draft->transaction, &swap, &call.options, &test_error));
    bergy_data_files_free(files);
    record_write(draft, call.write, &call.report);
}

struct model_rows append_one_row(struct draft *draft)
{
    struct call call;
    start_on(&call, draft, MAIN);
    call.write.added = draw_rows(&call, 1);
    assert_ok(bergy_transaction_append(draft->transaction, input_stream(&call, call.write.added),
                                       &call.options, &test_error));
    record_write(draft, call.write, &call.report);
    return call.write.added;
}

void import_file(struct draft *draft, const char *path, struct model_rows rows)
{
    bergy_file_swap swap = { sizeof swap, .add_paths = &path, .add_path_count = 1 };
    struct call call;

    start_on(&call, draft, MAIN);
    call.write.added = rows;
    call.write.scope.kind = SELECT_ALL;
    assert_ok(bergy_transaction_swap_files(draft->transaction, &swap, &call.options, &test_error));
    record_write(draft, call.write, &call.report);
}

const struct operation write_operations[] = {
    { "append", 22, append },        { "delete", 16, delete_rows },
    { "overwrite", 5, overwrite },   { "overwrite partitions", 4, overwrite_partitions },
    { "upsert", 14, upsert },        { "row delta", 7, row_delta },
    { "swap files", 3, swap_files }, { 0 },
};

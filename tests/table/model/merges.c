/* MERGE and UPDATE. Each gives an updated row a new serial number, as any write does. */
#include "table/model/writes.h"

#define MAX_CLAUSES 6
#define PAD_BYTES 20000 /* Such a row outweighs a small budget, and goes to disk. */

enum source {
    NOTHING, /* An update keeps the value, and an insert gives the default. */
    CONSTANT,
    INPUT,
    INPUT_OR_OLD
};

struct clause {
    bergy_when when;
    bergy_then then;
    struct model_selector on_table, on_input; /* Its condition is that both hold. */
    bool takes_all;
    enum source sources[MAX_FIELDS];
    int constants[MAX_FIELDS];
    struct bg_buf serials; /* The branches of a CASE that gives each updated row its number. */
    uint64_t rows;
};

struct merge {
    struct call call;
    struct model_schema given; /* The input's columns. */
    struct model_terms key;
    struct model_rows input;
    int latest_id; /* 0 for none. */
    struct clause clauses[MAX_CLAUSES];
    int clause_count;
    bool changes_a_row_twice;
};

static const struct model_selector all = { .kind = SELECT_ALL };

static bool keys_match(const struct merge *merge, const struct model_row *a,
                       const struct model_row *b)
{
    bool match = true;
    for (int i = 0; i < merge->key.count; i++) {
        int rank = rank_in(merge->call.schema, a, merge->key.items[i].id);
        match &=
            rank != NULL_RANK && rank == rank_in(merge->call.schema, b, merge->key.items[i].id);
    }
    return match;
}

static size_t count_matches(const struct merge *merge, const struct model_row *row,
                            struct model_rows others)
{
    size_t count = 0;
    for (size_t i = 0; i < others.count; i++) {
        count += keys_match(merge, row, &others.items[i]);
    }
    return count;
}

/* The rows of the input that `latest_by` leaves. The rank of a null is the least. */
static struct model_rows latest_rows(const struct merge *merge)
{
    struct model_rows kept = new_rows(merge->input.count);
    const struct model_row *end = merge->input.items + merge->input.count;
    int id = merge->latest_id;

    for (const struct model_row *row = merge->input.items; row < end; row++) {
        bool is_beaten = false;
        for (const struct model_row *other = merge->input.items; id != 0 && other < end; other++) {
            is_beaten |=
                keys_match(merge, row, other) && other->ranks[id] + (other > row) > row->ranks[id];
        }
        kept.items[kept.count] = *row;
        kept.count += !is_beaten;
    }
    return kept;
}

static void draw_values(const struct call *call, struct clause *clause)
{
    int choices = clause->when == BERGY_WHEN_MATCHED  ? 4
                  : clause->then == BERGY_THEN_INSERT ? 3
                                                      : 2;
    for (int i = 0; i < call->schema->width; i++) {
        int id = call->schema->order[i];
        enum source source = (enum source)draw(choices);
        source = clause->takes_all ? (one_in(6) ? NOTHING : INPUT) : source;
        bool is_lacking = id == call->omitted_id && source >= INPUT;
        clause->sources[id] = id == SERIAL_ID || is_lacking ? NOTHING : source;
        clause->constants[id] = one_in(10) ? NULL_RANK : draw(RANKS);
    }
}

/* `*` takes the input's serial number, which must not end up in two rows. */
static bool may_update_all(const struct merge *merge)
{
    bool may = true;
    for (size_t i = 0; i < merge->input.count; i++) {
        may &= count_matches(merge, &merge->input.items[i], merge->call.old) <= 1;
    }
    return may;
}

static void draw_clause(struct merge *merge, bergy_when when, bool needs_condition)
{
    struct clause *clause = &merge->clauses[merge->clause_count++];
    bool has_table = when != BERGY_WHEN_NOT_MATCHED;
    bool has_input = when != BERGY_WHEN_NOT_MATCHED_BY_SOURCE;
    bergy_then then = !has_table  ? BERGY_THEN_INSERT
                      : one_in(3) ? BERGY_THEN_DELETE
                                  : BERGY_THEN_UPDATE;

    *clause = (struct clause){ when, one_in(8) ? BERGY_THEN_NOTHING : then, .on_table = all, all };
    if (needs_condition || (has_input ? one_in(3) : !one_in(4))) {
        int sides = !has_input ? 1 : !has_table ? 2 : 1 + draw(3);
        clause->on_table = sides & 1 ? draw_filter(merge->call.schema) : all;
        clause->on_input = sides & 2 ? draw_filter(&merge->given) : all;
    }
    clause->takes_all = has_input && one_in(2) && (!has_table || may_update_all(merge));
    draw_values(&merge->call, clause);
}

static void draw_clauses(struct merge *merge)
{
    while (merge->clause_count == 0) {
        for (bergy_when when = BERGY_WHEN_MATCHED; when <= BERGY_WHEN_NOT_MATCHED_BY_SOURCE;
             when++) {
            bool is_rare = when == BERGY_WHEN_NOT_MATCHED_BY_SOURCE;
            for (int left = one_in(4) == is_rare ? 1 + draw(2) : 0; left > 0; left--) {
                draw_clause(merge, when, left > 1);
            }
        }
    }
}

static void draw_merge_input(struct merge *merge)
{
    struct call *call = &merge->call;

    merge->key = (struct model_terms){
        { { .id = draw_column(call->schema) }, { .id = draw_column(call->schema) } }, 1
    };
    merge->key.count += merge->key.items[0].id != merge->key.items[1].id && one_in(3);
    merge->input = draw_rows(call, one_in(20) ? 0 : 1 + draw(MAX_INPUT_ROWS));
    if (one_in(2)) {
        omit_other_than(call, &merge->key, merge->input);
    }
    merge->given = *call->schema;
    merge->given.width = 0;
    for (int i = 0; i < call->schema->width; i++) {
        merge->given.order[merge->given.width] = call->schema->order[i];
        merge->given.width += call->schema->order[i] != call->omitted_id;
    }
    merge->latest_id = one_in(2) ? draw_column(&merge->given) : 0;
    if (call->draft->is_cramped) {
        call->padding = bg_arena_printf(&model_arena, "%*s", PAD_BYTES * (one_in(3) ? 3 : 1), "");
    }
}

/* Either row may be NULL. */
static struct model_row row_made_by(const struct call *call, struct clause *clause,
                                    const struct model_row *old, const struct model_row *given)
{
    struct model_row row = { .forebear = old != NULL ? old->serial : 0 };

    row.serial =
        given != NULL && (old == NULL || clause->takes_all) ? given->serial : next_serial();
    bg_buf_printf(&clause->serials, " WHEN %d THEN %d", row.forebear, row.serial);
    for (int id = 0; id < MAX_FIELDS; id++) {
        const struct model_column *column = &call->schema->columns[id];
        int kept = old != NULL ? rank_in(call->schema, old, id) : column->write_default;
        int input = given != NULL ? given->ranks[id] : NULL_RANK;
        const int ranks[] = { [NOTHING] = id == SERIAL_ID ? 0 : kept,
                              [CONSTANT] = clause->constants[id],
                              [INPUT] = input,
                              [INPUT_OR_OLD] = input != NULL_RANK ? input : kept };
        row.ranks[id] = (int16_t)(column->name != NULL ? ranks[clause->sources[id]] : ABSENT_RANK);
    }
    return row;
}

/* Does to the model's write what the first clause that holds says. */
static void apply_clauses(struct merge *merge, const struct model_row *old,
                          const struct model_row *given)
{
    struct call *call = &merge->call;
    struct model_write *write = &call->write;
    bergy_when when = old == NULL     ? BERGY_WHEN_NOT_MATCHED
                      : given == NULL ? BERGY_WHEN_NOT_MATCHED_BY_SOURCE
                                      : BERGY_WHEN_MATCHED;
    struct clause *clause = merge->clauses;
    struct clause *end = clause + merge->clause_count;

    while (clause < end &&
           (clause->when != when || !selects(&clause->on_table, call->schema, old) ||
            !selects(&clause->on_input, call->schema, given))) {
        clause++;
    }
    if (clause == end || (clause->rows++, clause->then == BERGY_THEN_NOTHING)) {
        return;
    }
    if (old != NULL && find_row(write->removed, old->serial) != NULL) {
        merge->changes_a_row_twice = true;
        return;
    }
    if (old != NULL) {
        write->removed.items[write->removed.count++] = *old;
    }
    if (clause->then != BERGY_THEN_DELETE) {
        write->added.items[write->added.count++] = row_made_by(call, clause, old, given);
        write->replaces_rows |= old != NULL;
    }
}

static void work_out(struct merge *merge)
{
    struct model_rows old = merge->call.old;
    struct model_rows input = latest_rows(merge);
    struct model_write *write = &merge->call.write;

    write->keeps_row_ids = true;
    write->removed = new_rows(old.count);
    write->added = new_rows(old.count + input.count);
    for (const struct model_row *row = old.items; old.count > 0 && row < old.items + old.count;
         row++) {
        for (size_t i = 0; i < input.count; i++) {
            if (keys_match(merge, row, &input.items[i])) {
                apply_clauses(merge, row, &input.items[i]);
            }
        }
        if (count_matches(merge, row, input) == 0) {
            apply_clauses(merge, row, NULL);
        }
    }
    for (size_t i = 0; i < input.count; i++) {
        if (count_matches(merge, &input.items[i], old) == 0) {
            apply_clauses(merge, NULL, &input.items[i]);
        }
    }
}

static void put_condition(struct bg_buf *text, const struct model_selector *filter,
                          struct model_schema schema, const char *alias)
{
    for (int i = 0; i < schema.width; i++) {
        struct model_column *column = &schema.columns[schema.order[i]];
        column->name = bg_arena_printf(&model_arena, "%s.%s", alias, column->name);
    }
    if (filter->kind != SELECT_ALL) {
        bg_buf_printf(text, " and (%s)", filter_text(filter, &schema));
    }
}

static const char *value_text(struct clause *clause, const struct model_column *column, int id)
{
    const char *constant = rank_text(column->kind, clause->constants[id]);
    if (id == SERIAL_ID) {
        return clause->then == BERGY_THEN_INSERT
                   ? "s.serial"
                   : bg_arena_printf(&model_arena, "CASE t.serial WHEN 0 THEN 0%s END",
                                     bg_buf_text(&clause->serials));
    }
    if (clause->sources[id] == CONSTANT) {
        return constant != NULL ? bg_arena_printf(&model_arena, "'%s'", constant) : "NULL";
    }
    return clause->sources[id] == INPUT
               ? bg_arena_printf(&model_arena, "s.%s", column->name)
               : bg_arena_printf(&model_arena, "coalesce(s.%s, t.%s)", column->name, column->name);
}

/* What follows `update set` or `insert`. */
static const char *values_text(const struct model_schema *schema, struct clause *clause)
{
    struct bg_buf names = { 0 };
    struct bg_buf values = { 0 };
    bool lists_names = clause->takes_all || clause->then == BERGY_THEN_INSERT;

    for (int i = 0; i < schema->width; i++) {
        int id = schema->order[i];
        const char *name = schema->columns[id].name;
        const char *comma = names.len > 0 ? ", " : "";
        if ((id == SERIAL_ID || clause->sources[id] != NOTHING) != clause->takes_all) {
            bg_buf_printf(&names, "%s%s", comma, name);
            bg_buf_printf(&values, "%s%s%s%s", comma, lists_names ? "" : name,
                          lists_names ? "" : " = ", value_text(clause, &schema->columns[id], id));
        }
    }
    bool is_empty = names.len == 0;
    const char *list = bg_arena_take(&model_arena, &names);
    const char *row = bg_arena_take(&model_arena, &values);
    if (clause->takes_all) {
        return is_empty ? "*" : bg_arena_printf(&model_arena, "* except (%s)", list);
    }
    return lists_names ? bg_arena_printf(&model_arena, "(%s) values (%s)", list, row) : row;
}

static bergy_clause *parse_clause(const struct merge *merge, struct clause *clause)
{
    static const char *const whens[] = { NULL, "matched", "not matched", "not matched by source" };
    static const char *const thens[] = { NULL, "update set ", "delete", "insert ", "do nothing" };
    const struct model_schema *schema = merge->call.schema;
    bool writes = clause->then == BERGY_THEN_UPDATE || clause->then == BERGY_THEN_INSERT;
    bergy_clause *parsed = NULL;
    struct bg_buf text = { 0 };

    bg_buf_append_text(&text, whens[clause->when]);
    put_condition(&text, &clause->on_table, *schema, "t");
    put_condition(&text, &clause->on_input, *schema, "s");
    /* The join holds only the columns that a clause reads. */
    if (merge->call.padding != NULL && clause->when != BERGY_WHEN_NOT_MATCHED_BY_SOURCE) {
        bg_buf_append_text(&text, " and padding IS NOT NULL");
    }
    bg_buf_printf(&text, " then %s%s", thens[clause->then],
                  writes ? values_text(schema, clause) : "");
    bg_buf_dispose(&clause->serials);
    const char *whole = bg_arena_take(&model_arena, &text);
    note("\n      %s", whole);
    assert_ok(bergy_clause_parse(whole, &parsed, &test_error));
    return parsed;
}

/* Returns whether the statement has been applied. */
static bool settle_outcome(struct merge *merge, bergy_status status)
{
    struct call *call = &merge->call;
    bool fits = rows_fit(call->schema, call->write.added);

    if (merge->changes_a_row_twice || !fits) {
        assert_fails(status, BERGY_INVALID,
                     fits                         ? "two rows of the input"
                     : merge->changes_a_row_twice ? ""
                                                  : "required");
        return false;
    }
    assert_ok(status);
    record_write(call->draft, call->write, &call->report);
    return true;
}

static void read_keys_and_unmatched(struct merge *merge)
{
    struct model_selector keys = { SELECT_ALIKE, .terms = merge->key,
                                   new_rows(merge->input.count) };
    for (size_t i = 0; i < merge->input.count; i++) {
        const struct model_row *row = &merge->input.items[i];
        keys.samples.items[keys.samples.count] = *row;
        keys.samples.count += keys_match(merge, row, row);
    }
    read_scope(&merge->call, keys);
    for (int i = 0; i < merge->clause_count; i++) {
        if (merge->clauses[i].when == BERGY_WHEN_NOT_MATCHED_BY_SOURCE) {
            merge->call.write.unmatched_scope = merge->clauses[i].on_table;
        }
    }
}

static void merge_rows(struct draft *draft)
{
    struct merge merge = { 0 };
    struct call *call = &merge.call;
    bergy_clause *parsed[MAX_CLAUSES];
    uint64_t clause_rows[MAX_CLAUSES];
    bergy_assignment key[2] = { { 0 } };

    start_call(call, draft);
    draw_merge_input(&merge);
    draw_clauses(&merge);
    read_keys_and_unmatched(&merge);
    work_out(&merge);
    for (int i = 0; i < merge.key.count; i++) {
        key[i].column = call->schema->columns[merge.key.items[i].id].name;
        note(" by %s", key[i].column);
    }
    if (merge.latest_id != 0) {
        call->options.latest_by = &call->schema->columns[merge.latest_id].name;
        call->options.latest_by_count = 1;
        note(" latest by %s", *call->options.latest_by);
    }
    for (int i = 0; i < merge.clause_count; i++) {
        parsed[i] = parse_clause(&merge, &merge.clauses[i]);
    }
    const bergy_merge asked = { sizeof asked,
                                key,
                                (size_t)merge.key.count,
                                .clauses = (const bergy_clause *const *)parsed,
                                (size_t)merge.clause_count,
                                .clause_rows = clause_rows };
    bool is_applied = settle_outcome(
        &merge, bergy_transaction_merge(draft->transaction, input_stream(call, merge.input), &asked,
                                        &call->options, &test_error));
    for (int i = 0; i < merge.clause_count; i++) {
        assert_true(!is_applied || clause_rows[i] == merge.clauses[i].rows);
        bergy_clause_free(parsed[i]);
    }
}

static void update_rows(struct draft *draft)
{
    struct merge merge = { .clause_count = 1 };
    struct call *call = &merge.call;
    struct clause *clause = merge.clauses;

    start_call(call, draft);
    read_scope(call, all);
    const bergy_expr *filter = one_in(6) ? NULL : choose_by_filter(call);
    *clause = (struct clause){ BERGY_WHEN_NOT_MATCHED_BY_SOURCE, BERGY_THEN_UPDATE,
                               .on_table = call->write.scope, all };
    draw_values(call, clause);
    work_out(&merge);
    bergy_clause *parsed = parse_clause(&merge, clause);
    settle_outcome(&merge, bergy_transaction_update_rows(draft->transaction, parsed->assignments,
                                                         parsed->assignment_count, filter,
                                                         &call->options, &test_error));
    bergy_clause_free(parsed);
}

const struct operation merge_operations[] = {
    { "merge", 16, merge_rows },
    { "update", 8, update_rows },
    { 0 },
};

/* Drawing transactions, racing them, and deciding which outcomes are allowed. */
#include "table/model/generator.h"

#include <inttypes.h>
#include <stdio.h>

#include "schema/type_text.h"
#include "table/model/checks.h"
#include "table/model/maintenance.h"

static const struct operation *const tables[] = { write_operations, merge_operations,
                                                  evolve_operations, ref_operations };

static uint64_t random_state;
static struct bg_buf account;
static int last_serial;
bool is_ref_moving;

int draw(int count)
{
    return (int)(test_random(&random_state) % (uint64_t)count);
}

bool one_in(int count)
{
    return draw(count) == 0;
}

enum model_ref draw_branch(void)
{
    return one_in(3) ? (enum model_ref)(DEV + one_in(3)) : MAIN;
}

int next_serial(void)
{
    return ++last_serial;
}

int draw_column(const struct model_schema *schema)
{
    int id = SERIAL_ID;
    while (id == SERIAL_ID) {
        id = schema->order[draw(schema->width)];
    }
    return id;
}

struct model_selector draw_filter(const struct model_schema *schema)
{
    struct model_selector filter = { .kind = one_in(2) ? SELECT_BOTH : SELECT_EITHER };
    for (size_t i = 0; i < BG_COUNT(filter.tests); i++) {
        filter.tests[i].id = draw_column(schema);
        filter.tests[i].rank = draw(RANKS);
        filter.tests[i].test = one_in(2) ? IS_EQUAL : (enum model_test)draw(TEST_COUNT);
    }
    filter.tests[1] = filter.tests[one_in(2)];
    return filter;
}

const char *rank_text(bergy_kind kind, int rank)
{
    struct bg_value value = value_of_rank(kind, rank);
    struct bg_buf text = { 0 };
    if (value.is_null) {
        return NULL;
    }
    bg_value_format(&text, bg_type_of(kind), &value);
    return bg_arena_take(&model_arena, &text);
}

const char *kind_name(bergy_kind kind)
{
    return bg_arena_strdup(&model_arena, bg_type_label(bg_type_of(kind)).text);
}

const char *filter_text(const struct model_selector *filter, const struct model_schema *schema)
{
    static const char *const signs[TEST_COUNT] = { "<", ">=", "=", "!=", "IS NULL", "IS NOT NULL" };
    struct bg_buf text = { 0 };
    for (size_t i = 0; i < BG_COUNT(filter->tests); i++) {
        struct model_predicate test = filter->tests[i];
        const struct model_column *column = &schema->columns[test.id];
        const char *quote = column->kind > BERGY_KIND_DOUBLE ? "'" : "";
        bg_buf_printf(&text, "%s %s", column->name, signs[test.test]);
        if (test.test < IS_NULL) {
            bg_buf_printf(&text, " %s%s%s", quote, rank_text(column->kind, test.rank), quote);
        }
        if (i == 0) {
            bg_buf_append_text(&text, filter->kind == SELECT_BOTH ? " AND " : " OR ");
        }
    }
    return bg_arena_take(&model_arena, &text);
}

void note(const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    bg_buf_append_text(&account, line);
}

void record(struct draft *draft, struct effect effect)
{
    const struct effect *kept = bg_arena_copy(&model_arena, &effect, sizeof effect);
    draft->effects[draft->effect_count++] = kept;
    kept->apply(&draft->model, kept);
}

static void apply_write_effect(struct model *model, const struct effect *effect)
{
    const char *anomaly = anomaly_of(model, &effect->write);
    if (anomaly != NULL) {
        fail_msg("a write was committed although %s", anomaly);
    }
    apply_write(model, &effect->write);
}

void record_write(struct draft *draft, struct model_write write, const bergy_change_report *report)
{
    note(" -%zu +%zu: %" PRId64, write.removed.count, write.added.count, report->snapshot_id);
    assert_int_equal(report->rows_inserted + report->rows_updated, write.added.count);
    assert_int_equal(report->rows_deleted + report->rows_updated, write.removed.count);
    if (write.removed.count + write.added.count > 0 || write.deletes_blindly) {
        assert_int_not_equal(report->snapshot_id, BERGY_NO_SNAPSHOT);
    }
    write.snapshot_id = report->snapshot_id;
    write.planned_on = head_of(&draft->model, write.branch);
    bool is_blind = write.scope.kind == SELECT_NONE || write.deletes_blindly;
    record(draft, (struct effect){
                      .apply = apply_write_effect,
                      .is_blind = is_blind && !write.replaces_rows && write.picked_id == 0 &&
                                  (write.branch == MAIN || draft->model.refs[write.branch] != NULL),
                      .write = write });
}

static const struct operation *draw_operation(void)
{
    const struct operation *chosen = NULL;
    int total = 0;
    for (size_t i = 0; i < BG_COUNT(tables); i++) {
        for (const struct operation *at = tables[i]; at->name != NULL; at++) {
            total += at->weight;
            chosen = draw(total) < at->weight ? at : chosen;
        }
    }
    return chosen;
}

static void take_steps(struct draft *draft)
{
    for (int left = one_in(3) ? 2 + draw(MAX_STEPS - 1) : 1; left > 0; left--) {
        const struct operation *operation = draw_operation();
        note("\n    %s", operation->name);
        operation->step(draft);
    }
    if (draft->effect_count > 1) {
        check_heads(bergy_transaction_table(draft->transaction), &draft->model);
    }
}

struct draft begin_draft(const struct run *run)
{
    static const bergy_runtime cramped = { sizeof cramped, .memory_budget_bytes = 4 * BG_KIB };
    bool is_cramped = one_in(4);

    note("\n  begin%s", is_cramped ? " with little memory" : "");
    return (struct draft){ .transaction = test_begin_with(is_cramped ? &cramped : NULL),
                           .model = *run->model,
                           .is_cramped = is_cramped };
}

static struct draft open_draft(const struct run *run, bool is_rival)
{
    struct draft draft = begin_draft(run);
    draft.is_rival = is_rival;
    note("%s", is_rival ? " a rival" : "");
    take_steps(&draft);
    return draft;
}

static bool is_blind(const struct draft *draft)
{
    bool blind = !draft->pins_ref;
    for (size_t i = 0; i < draft->effect_count; i++) {
        blind &= draft->effects[i]->is_blind;
    }
    return blind;
}

static bool only_appends(const struct draft *draft)
{
    bool appends = true;
    for (size_t i = 0; i < draft->effect_count; i++) {
        appends &= draft->effects[i]->write.scope.kind == SELECT_NONE;
    }
    return appends;
}

static bool changes_nothing(const struct draft *draft)
{
    bool idle = true;
    for (size_t i = 0; i < draft->effect_count; i++) {
        idle &= draft->effects[i]->write.snapshot_id == BERGY_NO_SNAPSHOT;
    }
    return idle;
}

bool commit_draft(struct run *run, const struct draft *draft, bool must_succeed)
{
    const bergy_table *before = test_latest();
    bergy_status status = bergy_transaction_commit(draft->transaction, NULL, &test_error);

    note("\n  commit: %s", status == BERGY_OK ? "done" : test_error.message);
    if (status == BERGY_CONFLICT && !must_succeed) {
        assert_string_equal(bergy_table_metadata_location(test_latest()),
                            bergy_table_metadata_location(before));
        return false;
    }
    assert_ok(status);
    /* One that writes nothing can be taken to have come before its rivals. */
    for (size_t i = 0; !changes_nothing(draft) && i < draft->effect_count; i++) {
        draft->effects[i]->apply(run->model, draft->effects[i]);
        run->only_wrote &= draft->effects[i]->apply == apply_write_effect;
    }
    run->counts->commits++;
    run->counts->snapshots += check_commit(before, test_latest(), run->model);
    return true;
}

static void maintain(struct run *run)
{
    if (run->may_expire && one_in(3)) {
        run->only_wrote = false;
        expire_some(run->model, run->counts);
    } else {
        rewrite_something(run->model, run->counts);
    }
}

static void run_rivals(struct run *run)
{
    run->only_wrote = true;
    for (int left = 1 + draw(2); left > 0; left--) {
        if (one_in(5)) {
            maintain(run);
            continue;
        }
        struct draft rival = open_draft(run, true);
        commit_draft(run, &rival, true);
    }
}

static void race_with_compaction(struct run *run)
{
    struct model_compaction stale = plan_compaction(run->model);
    run_rivals(run);
    finish_compaction(stale, run->model, true, run->counts);
}

static void race(struct run *run)
{
    struct draft stale = open_draft(run, false);
    /* A copy's first commit gives its files new paths, and only an append is sure to name none. */
    bool is_safe = test_latest()->state.metadata->move == NULL || only_appends(&stale);
    run_rivals(run);
    bool has_won = commit_draft(run, &stale, run->only_wrote && is_blind(&stale) && is_safe);
    *(has_won ? &run->counts->races_won : &run->counts->races_lost) += 1;
}

void create_table(struct model *model)
{
    static const struct model_column columns[] = {
        [SERIAL_ID] = { "serial", BERGY_KIND_LONG, true, NULL_RANK, NULL_RANK },
        { "k", BERGY_KIND_INT, false, NULL_RANK, NULL_RANK },
        { "s", BERGY_KIND_STRING, false, NULL_RANK, NULL_RANK },
        { "d", BERGY_KIND_DATE, false, NULL_RANK, NULL_RANK },
    };
    const char *mode = one_in(2) ? "merge-on-read" : "copy-on-write";

    model->format_version = 1 + draw(3);
    model->is_serializable = true;
    for (int id = SERIAL_ID; id < (int)BG_COUNT(columns); id++) {
        model->schema.columns[id] = columns[id];
        model->schema.order[model->schema.width++] = model->schema.last_id = id;
    }
    model->spec = (struct model_terms){ { { 2, TRUNCATE } }, one_in(2) };
    note("format %d, %s, %d partition fields", model->format_version, mode, model->spec.count);
    test_create((struct test_definition){
        .columns = "serial long not null, k int, s string, d date",
        .partition_by = model->spec.count > 0 ? "truncate(4, k)" : NULL,
        .properties =
            bg_arena_printf(&model_arena,
                            "write.delete.mode=%s write.merge.mode=%s write.update.mode=%s "
                            "commit.manifest.min-count-to-merge=%d",
                            mode, mode, mode, one_in(2) ? 3 : 100),
        .format_version = model->format_version });
}

void begin_run(uint64_t seed)
{
    random_state = seed;
    note("seed %" PRIu64 ": ", seed);
}

void play_round(struct run *run)
{
    is_ref_moving = false;
    if (one_in(6)) {
        (one_in(2) ? maintain : race_with_compaction)(run);
    }
    if (one_in(3)) {
        race(run);
        return;
    }
    struct draft draft = open_draft(run, false);
    if (one_in(12)) {
        note("\n  abandon");
    } else {
        commit_draft(run, &draft, true);
    }
}

void finish_run(void)
{
    account.len = 0;
    end_run(NULL);
}

void run_model(uint64_t seed, int rounds, struct run_counts *counts)
{
    struct model model = { 0 };
    struct run run = { .model = &model, .counts = counts };

    begin_run(seed);
    create_table(&model);
    run.may_expire = one_in(3);
    for (int round = 0; round < rounds; round++) {
        play_round(&run);
    }
    note("\n  look back");
    test_abandon_all();
    check_history(test_latest(), &model);
    clean_up(&model, counts);
    finish_run();
}

int end_run(void **state)
{
    if (account.len > 0) {
        (void)fprintf(stderr, "%s\n", bg_buf_text(&account));
    }
    bg_buf_dispose(&account);
    bg_arena_dispose(&model_arena);
    forget_stray_files();
    last_serial = 0;
    return test_close_catalog(state);
}

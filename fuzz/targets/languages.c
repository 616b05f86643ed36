/* Expressions, and the texts of types, schemas, partition specs, sort orders and names. */
#include "bergy/merge.h"
#include "column/invariants.h"
#include "compute/compute.h"
#include "expr/bind.h"
#include "expr/evaluate.h"
#include "sample.h"
#include "schema/spec.h"

static const struct bg_column *some_rows(void)
{
    static struct bg_column rows;
    rows = rows.length > 0 ? rows : fuzz_rows(9, 9);
    return &rows;
}

typedef bergy_status (*text_parser)(const char *text, bergy_expr **out, bergy_error *err);

static void check_printing(const bergy_expr *expr, text_parser parse)
{
    bergy_expr *again = NULL;
    char *texts[2] = { NULL };

    assert_ok(bergy_expr_to_text(expr, &texts[0], &test_error));
    assert_ok(parse(texts[0], &again, &test_error));
    assert_ok(bergy_expr_to_text(again, &texts[1], &test_error));
    fuzz_require(strcmp(texts[0], texts[1]) == 0);
    bergy_expr_release(again);
    bergy_free(texts[0]);
    bergy_free(texts[1]);
}

/* Whatever binding makes of a condition for the sake of pruning, the same rows must match. */
static void check_condition(const bergy_expr *expr, struct bg_arena *arena)
{
    struct bg_names names = bg_names_of(fuzz_schema(), true);
    struct bg_joined rows = { { some_rows() }, some_rows()->length };
    const struct bg_formula *formula = NULL;
    const struct bg_filter *filter = NULL;
    struct bg_buf out[2] = { 0 };
    bergy_error err = { 0 };

    check_printing(expr, bergy_expr_parse);
    if (fuzz_ok(bg_filter_bind(expr, &names, arena, &filter, &err), &err) &&
        fuzz_ok(bg_filter_format(&out[0], filter, fuzz_schema(), &err), &err) &&
        fuzz_ok(bg_filter_evaluate(filter, some_rows(), &out[0], &err), &err) &&
        fuzz_ok(bg_formula_bind_condition(expr, &names, arena, &formula, &err), &err) &&
        fuzz_ok(bg_formula_test(formula, &rows, &out[1], &err), &err)) {
        fuzz_require(bg_bits_word(out[0].data, 0, rows.length) ==
                     bg_bits_word(out[1].data, 0, rows.length));
    }
    bg_buf_dispose(&out[0]);
    bg_buf_dispose(&out[1]);
}

/* The value is assigned to the column of that name, if there is one. */
static void check_value(const bergy_expr *expr, const char *column, struct bg_arena *arena)
{
    struct bg_names names = bg_names_of(fuzz_schema(), true);
    struct bg_joined rows = { { some_rows() }, some_rows()->length };
    const bergy_field *target = bergy_schema_find(fuzz_schema(), column, true);
    const struct bg_formula *formula = NULL;
    struct bg_column values = { 0 };
    bergy_error err = { 0 };

    check_printing(expr, bergy_expr_parse_value);
    if (fuzz_ok(bg_formula_bind(expr, &names, target != NULL ? target->type : NULL, arena, &formula,
                                &err),
                &err) &&
        fuzz_ok(bg_formula_evaluate(formula, &rows, &values, &err), &err)) {
        fuzz_require(values.length == rows.length && values.type == bg_formula_type(formula));
        fuzz_require(bg_column_layout_fault(&values) == NULL);
    }
    bg_column_dispose(&values);
}

/* Takes over the clause. */
static void check_clause(bergy_clause *clause, struct bg_arena *arena)
{
    if (clause->condition != NULL) {
        check_condition(clause->condition, arena);
    }
    for (size_t i = 0; i < clause->assignment_count; i++) {
        check_value(clause->assignments[i].value, clause->assignments[i].column, arena);
    }
    bergy_clause_free(clause);
}

/* Reads the input as a filter, as a value, as a clause and as assignments. */
void fuzz_filter(struct bg_str input)
{
    struct bg_arena arena = { 0 };
    const char *text = bg_arena_copy(&arena, input.data, input.len);
    bergy_expr *exprs[2] = { NULL };
    bergy_clause *clause = NULL;
    bergy_error err = { 0 };

    if (fuzz_ok(bergy_expr_parse(text, &exprs[0], &err), &err)) {
        check_condition(exprs[0], &arena);
    }
    if (fuzz_ok(bergy_expr_parse_value(text, &exprs[1], &err), &err)) {
        check_value(exprs[1], NULL, &arena);
    }
    if (fuzz_ok(bergy_clause_parse(text, &clause, &err), &err)) {
        check_clause(clause, &arena);
    }
    if (fuzz_ok(bergy_clause_parse_assignments(text, &clause, &err), &err)) {
        check_clause(clause, &arena);
    }
    bergy_expr_release(exprs[0]);
    bergy_expr_release(exprs[1]);
    bg_arena_dispose(&arena);
}

void fuzz_filter_seeds(fuzz_sink sink)
{
    static const char *const computed[] = {
        "i != 0 AND l // i % 3 > -small * 1.5 / d",
        "i IN (1 + 1, l, NULL) OR day BETWEEN current_date - 7 AND now()",
        "NOT (f < 1 + 1) AND tz > now() - INTERVAL '1 month 2 hours'",
        "ns < ts + i * INTERVAL 1 day",
        "s ILIKE 'a%b' OR s LIKE 'a%\\%' OR st IS NOT DISTINCT FROM st OR (m IS NULL) = b",
        "CASE WHEN b THEN upper(s) ELSE substring(trim(s), -2, 1) || replace(s, 'a', 'é') END",
        "CASE i WHEN 1 THEN round(big, -2) WHEN 2 THEN floor(small) END + least(abs(i), length(s))",
        "extract(week FROM date_trunc('quarter', tz)) - nullif(hour(t), 0)",
        "concat(TRY_CAST(s AS uuid), d::decimal(9, 2), ns::time, CAST(g AS varchar(9)))",
        "small = small * 1.1, g = 'POINT (1 2)', v = '{\"a\": 1}', li = coalesce(li, NULL)",
        "matched and i > 0 then update set st = CASE WHEN b THEN st END, day = '2026-01-31'",
        "when not matched by target then insert (i, s) values (f, tz)",
        "matched then update set * except (i, s)",
        "not matched by source then do nothing",
    };
    for (size_t i = 0; i < BG_COUNT(computed); i++) {
        sink(bg_str_c(computed[i]));
    }
    for (size_t i = 0; fuzz_filter_at(i) != NULL; i++) {
        char *text = NULL;
        sink(bg_str_c(fuzz_filter_at(i)));
        assert_ok(bergy_expr_to_text(test_filter(fuzz_filter_at(i)), &text, &test_error));
        sink(bg_str_c(text));
        bergy_free(text);
    }
    test_close_catalog(NULL);
}

/* Takes over the schema. */
static void check_schema(bergy_schema *schema)
{
    bergy_schema *again = NULL;
    struct ArrowSchema arrow;
    char *json = NULL;
    bergy_error err = { 0 };

    assert_ok(bergy_schema_to_json(schema, &json, &test_error));
    assert_ok(bergy_schema_parse(json, &again, &test_error));
    fuzz_require(again->entry_count == schema->entry_count);
    if (fuzz_ok(bergy_schema_to_arrow(schema, BERGY_LAYOUT_DEFAULT, &arrow, &err), &err)) {
        arrow.release(&arrow);
    }
    bergy_free(json);
    bergy_schema_free(again);
    bergy_schema_free(schema);
}

/* Takes over the name. */
static void check_name(bergy_identifier *name)
{
    bergy_identifier *again = NULL;
    char *text = NULL;

    assert_ok(bergy_identifier_to_text(*name, &text, &test_error));
    assert_ok(bergy_identifier_parse(text, &again, &test_error));
    fuzz_require(again->count == name->count);
    for (size_t i = 0; i < name->count; i++) {
        fuzz_require(strcmp(again->parts[i], name->parts[i]) == 0);
    }
    bergy_free(text);
    bergy_free(again);
    bergy_free(name);
}

void fuzz_type(struct bg_str input)
{
    struct bg_arena arena = { 0 };
    const char *text = bg_arena_copy(&arena, input.data, input.len);
    bergy_schema *schema = NULL;
    bergy_identifier *name = NULL;
    struct bg_sort_order order;
    struct bg_spec spec;
    bergy_error err = { 0 };

    if (fuzz_ok(bergy_schema_parse(text, &schema, &err), &err)) {
        check_schema(schema);
    }
    if (fuzz_ok(bergy_schema_parse_sql(text, &schema, &err), &err)) {
        check_schema(schema);
    }
    if (fuzz_ok(bergy_identifier_parse(text, &name, &err), &err)) {
        check_name(name);
    }
    fuzz_ok(bg_spec_parse(text, fuzz_schema(), &arena, &spec, &err), &err);
    fuzz_ok(bg_sort_order_parse(text, fuzz_schema(), &arena, &order, &err), &err);
    bg_arena_dispose(&arena);
}

void fuzz_type_seeds(fuzz_sink sink)
{
    static const char *const texts[] = {
        FUZZ_COLUMNS,
        ("id long not null, p decimal(9,2) default 0 comment 'it''s', \"a b\" geography("
         "'EPSG:4326', karney), primary key (id)"),
        "a int2, b char(3), c varchar(9), d varbyte(2), e timestamp(3) with time zone, f time(9)",
        "day(ts), bucket(16, i) as shard, truncate(2, s), st.a",
        "s desc nulls first, hour(tz)",
        "sales.\"odd.\"\"name\".`x`",
    };
    bergy_schema *schema = NULL;
    char *json = NULL;

    for (size_t i = 0; i < BG_COUNT(texts); i++) {
        sink(bg_str_c(texts[i]));
        if (bergy_schema_parse_sql(texts[i], &schema, NULL) == BERGY_OK) {
            assert_ok(bergy_schema_to_json(schema, &json, &test_error));
            sink(bg_str_c(json));
            bergy_free(json);
            bergy_schema_free(schema);
        }
    }
}

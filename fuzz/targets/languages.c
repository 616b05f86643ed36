/* Filters, and the texts of types, schemas, partition specs, sort orders and names. */
#include "compute/compute.h"
#include "expr/bind.h"
#include "expr/evaluate.h"
#include "sample.h"
#include "schema/spec.h"

static void evaluate(const bergy_expr *expr, struct bg_arena *arena)
{
    static struct bg_column rows;
    const struct bg_filter *filter = NULL;
    struct bg_buf out = { 0 };
    bergy_error err = { 0 };

    rows = rows.length > 0 ? rows : fuzz_rows(9, 9);
    if (fuzz_ok(bg_expr_bind(expr, fuzz_schema(), true, arena, &filter, &err), &err)) {
        fuzz_ok(bg_filter_format(&out, filter, fuzz_schema(), &err), &err);
        fuzz_ok(bg_filter_evaluate(filter, &rows, &out, &err), &err);
    }
    bg_buf_dispose(&out);
}

void fuzz_filter(struct bg_str input)
{
    struct bg_arena arena = { 0 };
    bergy_expr *exprs[2] = { NULL };
    char *texts[2] = { NULL };
    bergy_error err = { 0 };

    if (fuzz_ok(bergy_expr_parse(bg_arena_copy(&arena, input.data, input.len), &exprs[0], &err),
                &err)) {
        assert_ok(bergy_expr_to_text(exprs[0], &texts[0], &test_error));
        assert_ok(bergy_expr_parse(texts[0], &exprs[1], &test_error));
        assert_ok(bergy_expr_to_text(exprs[1], &texts[1], &test_error));
        fuzz_require(strcmp(texts[0], texts[1]) == 0);
        evaluate(exprs[0], &arena);
    }
    for (size_t i = 0; i < 2; i++) {
        bergy_expr_release(exprs[i]);
        bergy_free(texts[i]);
    }
    bg_arena_dispose(&arena);
}

void fuzz_filter_seeds(fuzz_sink sink)
{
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

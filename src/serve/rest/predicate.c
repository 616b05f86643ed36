/*
 * Reading a Predicate, to prune with. Keeping a file too many costs time, but dropping one loses
 * rows. So whatever is in doubt becomes true: a transform, a function, a literal of the wrong type.
 * Negations are moved down to the tests, where that cannot be turned round.
 */
#include "serve/rest/predicate.h"

#include <math.h>

#include "base/number.h"
#include "expr/predicate.h"
#include "expr/tree.h"
#include "schema/value.h"

struct reader {
    const bergy_schema *schema;
    bool ignore_case;
    struct bg_arena arena;
};

/* One column against some literals. */
struct test {
    enum bg_op op;
    const bergy_field *field; /* NULL if the subject is no column. */
    const struct bg_json *literals;
    size_t count;
};

static bergy_status read_predicate(struct reader *reader, const struct bg_json *json, bool negates,
                                   bergy_expr **out, bergy_error *err);

static bool has_type(const struct bg_json *json, const char *type)
{
    const char *actual = bg_json_find_text(json, "type");
    return actual != NULL && strcmp(actual, type) == 0;
}

static enum bg_op opposite(enum bg_op op)
{
    static const enum bg_op pairs[][2] = {
        { BG_IS_NULL, BG_NOT_NULL },
        { BG_IS_NAN, BG_NOT_NAN },
        { BG_LT, BG_GE },
        { BG_LE, BG_GT },
        { BG_EQ, BG_NE },
        { BG_IN, BG_NOT_IN },
        { BG_STARTS_WITH, BG_NOT_STARTS_WITH },
    };

    for (size_t i = 0; i < BG_COUNT(pairs); i++) {
        if (op == pairs[i][0] || op == pairs[i][1]) {
            return pairs[i][op == pairs[i][0]];
        }
    }
    return op;
}

static bool takes_no_literal(enum bg_op op)
{
    return op == BG_IS_NULL || op == BG_NOT_NULL || op == BG_IS_NAN || op == BG_NOT_NAN;
}

/* A bare string is a column only as a `term`. Elsewhere it is a literal. */
static bergy_status read_subject(const struct reader *reader, const struct bg_json *json,
                                 const bergy_field **out, bergy_error *err)
{
    const struct bg_json *term = bg_json_get(json, "term");
    const struct bg_json *child = bg_json_get(json, "child");
    const struct bg_json *subject =
        term != NULL ? term : (child != NULL ? child : bg_json_get(json, "left"));
    const char *name = bg_json_find_text(json, "term");
    int64_t id = 0;

    if (subject == NULL) {
        return bg_fail(err, BERGY_INVALID, "a predicate has no term");
    }
    if (has_type(subject, "reference")) {
        name = bg_json_find_text(subject, bg_json_get(subject, "name") != NULL ? "name" : "term");
    }
    if (name != NULL) {
        return bg_schema_lookup(reader->schema, name, reader->ignore_case, out, err);
    }
    if (has_type(subject, "reference") && bg_json_to_int(bg_json_get(subject, "id"), &id)) {
        const struct bg_schema_entry *entry =
            id == (int32_t)id ? bg_schema_entry(reader->schema, (int32_t)id) : NULL;
        *out = entry != NULL ? entry->field : NULL;
    }
    return BERGY_OK;
}

static bergy_status find_literals(const struct bg_json *json, struct test *test, bergy_error *err)
{
    const struct bg_json *values = bg_json_get(json, "values");

    if (test->op == BG_IN || test->op == BG_NOT_IN) {
        values = has_type(values, "literals") ? bg_json_get(values, "values") : values;
        if (!bg_json_is(values, BG_JSON_ARRAY)) {
            return bg_fail(err, BERGY_INVALID, "a predicate has no values");
        }
        test->literals = values->items;
        test->count = values->count;
    } else if (!takes_no_literal(test->op)) {
        test->literals = bg_json_get(json, bg_json_get(json, "value") != NULL ? "value" : "right");
        test->count = 1;
        if (test->literals == NULL) {
            return bg_fail(err, BERGY_INVALID, "a predicate has no value");
        }
    }
    return BERGY_OK;
}

/* Java sends a date or a time that it has not yet bound as a count, of microseconds at the finest.
 */
static bool read_count(const struct bg_type *type, const struct bg_json *json, bergy_literal *out)
{
    bool is_counted = type->kind == BERGY_KIND_DATE || type->kind == BERGY_KIND_TIME ||
                      type->kind == BERGY_KIND_TIMESTAMP || type->kind == BERGY_KIND_TIMESTAMPTZ;

    *out = bergy_literal_integer(0);
    return is_counted && bg_json_to_int(json, &out->integer);
}

/* False if the literal is not plainly a value of the column's type. */
static bool read_literal(struct reader *reader, const struct bg_type *type,
                         const struct bg_json *json, bergy_literal *out)
{
    struct bg_value value;

    json = has_type(json, "literal") ? bg_json_get(json, "value") : json;
    if (json == NULL || json->kind == BG_JSON_OBJECT || read_count(type, json, out)) {
        return json != NULL && json->kind != BG_JSON_OBJECT;
    }
    if (bg_value_from_json(type, json, &reader->arena, &value, NULL) != BERGY_OK || value.is_null) {
        return false;
    }
    if (bg_type_is_float(type)) {
        /* Some engines round the literal to the column's type, and others widen the column. */
        double exact = 0;
        *out = bergy_literal_double(value.f);
        return isfinite(value.f) && value.f != 0 &&
               bg_parse_double(bg_str_of(json->text, json->count), &exact) && exact == value.f;
    }
    if (type->kind == BERGY_KIND_BOOLEAN) {
        *out = bergy_literal_bool(value.i != 0);
    } else if (type->kind == BERGY_KIND_DECIMAL) {
        *out = bergy_literal_decimal(bg_arena_copy(&reader->arena, json->text, json->count));
    } else if (type->rep == BG_REP_FIXED || type->rep == BG_REP_BYTES) {
        *out = bergy_literal_bytes(value.s.data, value.s.len);
        out->kind = type->kind == BERGY_KIND_STRING ? BERGY_LITERAL_STRING : out->kind;
    } else {
        *out = bergy_literal_integer(value.i);
    }
    return true;
}

/* Adds the test, or else true. */
static bergy_status add_test(struct reader *reader, const char *column, enum bg_op op,
                             const bergy_literal *literals, size_t count, struct bg_terms *terms,
                             bergy_error *err)
{
    bergy_expr *expr = NULL;
    bergy_status rc = bergy_expr_predicate(column, (bergy_op)(op - BG_IS_NULL + BERGY_OP_IS_NULL),
                                           literals, count, &expr, err);

    rc = rc == BERGY_OK ? bergy_expr_check(expr, reader->schema, false, err) : rc;
    if (rc != BERGY_OK) {
        bergy_expr_release(expr);
        expr = NULL;
        rc = rc == BERGY_NO_MEMORY ? rc : bergy_expr_constant(true, &expr, err);
    }
    return rc == BERGY_OK ? bg_terms_add(terms, expr, err) : rc;
}

/* Java orders UUIDs as signed. A dotted name may also be another column's. */
static bool can_test(const struct reader *reader, const struct test *test, const char *column)
{
    bool orders = test->op == BG_LT || test->op == BG_LE || test->op == BG_GT || test->op == BG_GE;
    const bergy_field *found = NULL;

    return !(orders && test->field->type->kind == BERGY_KIND_UUID) &&
           bg_schema_lookup(reader->schema, column, false, &found, NULL) == BERGY_OK &&
           found == test->field;
}

/* Java and Python let a null pass a negative test, and Spark takes NaN for the greatest number. */
static bergy_status add_doubtful_rows(struct reader *reader, const struct test *test,
                                      const char *column, bool is_negated, struct bg_terms *terms,
                                      bergy_error *err)
{
    enum bg_op op = test->op;
    bool is_negative = op == BG_NE || op == BG_NOT_IN || op == BG_NOT_STARTS_WITH ||
                       op == BG_NOT_NAN || (is_negated && !takes_no_literal(op));
    bergy_status rc;

    BG_TRY(is_negative ? add_test(reader, column, BG_IS_NULL, NULL, 0, terms, err) : BERGY_OK);
    if (bg_type_is_float(test->field->type) && !takes_no_literal(op) &&
        (is_negative || op == BG_GT || op == BG_GE)) {
        BG_TRY(add_test(reader, column, BG_IS_NAN, NULL, 0, terms, err));
    }
done:
    return rc;
}

static bergy_status make_test(struct reader *reader, const struct test *test, bool is_negated,
                              bergy_expr **out, bergy_error *err)
{
    bergy_literal *literals = BG_ARENA_ARRAY(&reader->arena, bergy_literal, test->count);
    struct bg_terms terms = { 0 };
    struct bg_buf name = { 0 };
    bergy_status rc;

    bg_schema_format_name(&name, reader->schema, test->field->id);
    const char *column = bg_arena_take(&reader->arena, &name);
    BG_TRY(bg_allocated(column != NULL ? literals : NULL, err));
    bool is_plain = can_test(reader, test, column);
    for (size_t i = 0; is_plain && i < test->count; i++) {
        is_plain = read_literal(reader, test->field->type, &test->literals[i], &literals[i]);
    }
    if (!is_plain) {
        return bergy_expr_constant(true, out, err);
    }
    BG_TRY(add_test(reader, column, test->op, literals, test->count, &terms, err));
    BG_TRY(add_doubtful_rows(reader, test, column, is_negated, &terms, err));
    BG_TRY(bg_terms_join(&terms, BG_OR, out, err));
done:
    bg_terms_dispose(&terms);
    return rc;
}

static bergy_status read_test(struct reader *reader, const struct bg_json *json, bool negates,
                              bergy_expr **out, bergy_error *err)
{
    struct test test = { .op = BG_IS_NULL };
    bergy_status rc;

    while (bg_predicate_type(test.op) != NULL && !has_type(json, bg_predicate_type(test.op))) {
        test.op++;
    }
    if (bg_predicate_type(test.op) == NULL) {
        return bg_fail(err, BERGY_INVALID, "a predicate has no type that the spec knows");
    }
    BG_TRY(read_subject(reader, json, &test.field, err));
    BG_TRY(find_literals(json, &test, err));
    test.op = negates ? opposite(test.op) : test.op;
    BG_TRY(test.field != NULL ? make_test(reader, &test, negates, out, err)
                              : bergy_expr_constant(true, out, err));
done:
    return rc;
}

static bergy_status read_join(struct reader *reader, const struct bg_json *json, bool negates,
                              bergy_expr **out, bergy_error *err)
{
    bergy_expr *sides[2] = { NULL, NULL };
    bergy_status rc;

    BG_TRY(read_predicate(reader, bg_json_get(json, "left"), negates, &sides[0], err));
    BG_TRY(read_predicate(reader, bg_json_get(json, "right"), negates, &sides[1], err));
    rc = has_type(json, "and") != negates ? bergy_expr_and(sides, 2, out, err)
                                          : bergy_expr_or(sides, 2, out, err);
done:
    bergy_expr_release(sides[0]);
    bergy_expr_release(sides[1]);
    return rc;
}

static bergy_status read_predicate(struct reader *reader, const struct bg_json *json, bool negates,
                                   bergy_expr **out, bergy_error *err)
{
    json = has_type(json, "literal") ? bg_json_get(json, "value") : json;
    bool is_true = bg_json_is(json, BG_JSON_TRUE) || has_type(json, "true");

    if (is_true || bg_json_is(json, BG_JSON_FALSE) || has_type(json, "false")) {
        return bergy_expr_constant(is_true != negates, out, err);
    }
    if (has_type(json, "not")) {
        return read_predicate(reader, bg_json_get(json, "child"), !negates, out, err);
    }
    return has_type(json, "and") || has_type(json, "or")
               ? read_join(reader, json, negates, out, err)
               : read_test(reader, json, negates, out, err);
}

bergy_status bg_predicate_to_expr(const struct bg_json *json, const bergy_schema *schema,
                                  bool ignore_case, bergy_expr **out, bergy_error *err)
{
    struct reader reader = { schema, ignore_case, { 0 } };

    *out = NULL;
    bergy_status rc = read_predicate(&reader, json, false, out, err);
    bg_arena_dispose(&reader.arena);
    return rc;
}

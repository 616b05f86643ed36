/* Bindings for bergy/expr.h. */
#include "native.h"

static void release_expr(void *handle)
{
    bergy_expr_release(handle);
}

static const struct handle_kind expr_kind = { "bergy.expr", release_expr };

int to_expr(PyObject *object, void *out)
{
    *(bergy_expr **)out = NULL;
    return object == Py_None || to_handle(&expr_kind, object, out);
}

typedef bergy_status (*text_parser)(const char *text, bergy_expr **out, bergy_error *err);

static PyObject *parse_with(struct call *call, PyObject *args, text_parser parse)
{
    const char *text;
    bergy_expr *expr;

    if (!PyArg_ParseTuple(args, "s", &text) || !call_check(call, parse(text, &expr, &call->err))) {
        return NULL;
    }
    return from_handle(&expr_kind, expr);
}

static PyObject *expr_parse(struct call *call, PyObject *args)
{
    return parse_with(call, args, bergy_expr_parse);
}

static PyObject *expr_parse_value(struct call *call, PyObject *args)
{
    return parse_with(call, args, bergy_expr_parse_value);
}

/* A pair of a bergy_literal_kind and a number or bytes. */
static int to_literal(PyObject *pair, void *literal)
{
    bergy_literal *out = literal;
    int kind;
    PyObject *value;
    Py_ssize_t len = 0;
    bool parsed = PyArg_ParseTuple(pair, "iO", &kind, &value);

    if (parsed && PyBytes_Check(value)) {
        parsed = PyArg_Parse(value, "y#", &out->data, &len);
    } else if (parsed) {
        parsed = kind == BERGY_LITERAL_DOUBLE ? PyArg_Parse(value, "d", &out->real)
                                              : PyArg_Parse(value, "L", &out->integer);
    }
    out->kind = parsed ? (bergy_literal_kind)kind : BERGY_LITERAL_BOOL;
    out->len = (size_t)len;
    return parsed;
}

static PyObject *expr_value(struct call *call, PyObject *args)
{
    bergy_literal literal = { 0 };
    bergy_expr *expr;

    if (!PyArg_ParseTuple(args, "O&", to_literal, &literal) ||
        !call_check(call, bergy_expr_value(&literal, &expr, &call->err))) {
        return NULL;
    }
    return from_handle(&expr_kind, expr);
}

static PyObject *expr_predicate(struct call *call, PyObject *args)
{
    const char *column;
    int op;
    PyObject *pairs;
    bergy_expr *expr;

    if (!PyArg_ParseTuple(args, "siO", &column, &op, &pairs)) {
        return NULL;
    }
    size_t count;
    const bergy_literal *literals = convert_each(pairs, to_literal, sizeof *literals, &count);
    if (literals == NULL) {
        return NULL;
    }
    bergy_status status =
        bergy_expr_predicate(column, (bergy_op)op, literals, count, &expr, &call->err);
    return call_check(call, status) ? from_handle(&expr_kind, expr) : NULL;
}

typedef bergy_status (*joiner)(bergy_expr *const *, size_t, bergy_expr **, bergy_error *);

static PyObject *join(struct call *call, PyObject *args, joiner joined)
{
    size_t count;
    bergy_expr **terms = convert_each(args, to_expr, sizeof(bergy_expr *), &count);
    bergy_expr *expr;

    if (terms == NULL) {
        return NULL;
    }
    return call_check(call, joined(terms, count, &expr, &call->err)) ? from_handle(&expr_kind, expr)
                                                                     : NULL;
}

static PyObject *expr_and(struct call *call, PyObject *args)
{
    return join(call, args, bergy_expr_and);
}

static PyObject *expr_or(struct call *call, PyObject *args)
{
    return join(call, args, bergy_expr_or);
}

static PyObject *expr_not(struct call *call, PyObject *args)
{
    bergy_expr *child, *expr;

    if (!PyArg_ParseTuple(args, "O&", to_expr, &child) ||
        !call_check(call, bergy_expr_not(child, &expr, &call->err))) {
        return NULL;
    }
    return from_handle(&expr_kind, expr);
}

static PyObject *expr_format(struct call *call, PyObject *args)
{
    bergy_expr *expr;
    char *text;

    if (!PyArg_ParseTuple(args, "O&", to_expr, &expr) ||
        !call_check(call, bergy_expr_to_text(expr, &text, &call->err))) {
        return NULL;
    }
    return from_owned_text(text);
}

static PyObject *expr_check(struct call *call, PyObject *args)
{
    bergy_expr *expr;
    bergy_schema *schema;
    int ignore_case;

    return none_if(
        PyArg_ParseTuple(args, "O&O&p", to_expr, &expr, to_schema, &schema, &ignore_case) &&
        call_check(call, bergy_expr_check(expr, schema, ignore_case, &call->err)));
}

EXPORT_FUNCTIONS(FUNCTION(expr_parse), FUNCTION(expr_parse_value), FUNCTION(expr_value),
                 FUNCTION(expr_predicate), FUNCTION(expr_and), FUNCTION(expr_or),
                 FUNCTION(expr_not), FUNCTION(expr_format), FUNCTION(expr_check))

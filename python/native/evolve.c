/* Bindings for bergy/evolve.h. */
#include "native.h"

static int to_evolve_options(PyObject *object, void *out)
{
    static const char *const names[] = { "ignore_case", "allow_incompatible", "keep_required",
                                         "keep_mismatched", NULL };
    bergy_evolve_options *options = out;

    *options = (bergy_evolve_options)BERGY_INIT(bergy_evolve_options);
    return parse_options(object, "|pppp:evolve", names, &options->ignore_case,
                         &options->allow_incompatible, &options->keep_required,
                         &options->keep_mismatched);
}

static int to_schema_edit(PyObject *object, void *out)
{
    static const char *const names[] = { "action", "required", "column", "name", "type",
                                         "doc",    "value",    "schema", NULL };
    bergy_schema_edit *edit = out;

    edit->struct_size = sizeof *edit;
    return parse_options(object, "I|pzzzzzO&:update_schema", names, &edit->action, &edit->required,
                         &edit->column, &edit->name, &edit->type, &edit->doc, &edit->value,
                         to_schema, &edit->schema);
}

static int to_spec_edit(PyObject *object, void *out)
{
    bergy_spec_edit *edit = out;

    edit->struct_size = sizeof *edit;
    return PyArg_ParseTuple(object, "O&sz:update_spec", to_count, &edit->action, &edit->field,
                            &edit->name);
}

static PyObject *update_schema(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    bergy_evolve_options options;
    PyObject *given;
    size_t count;

    if (!PyArg_ParseTuple(args, "O&OO&", to_transaction, &transaction, &given, to_evolve_options,
                          &options)) {
        return NULL;
    }
    const bergy_schema_edit *edits = convert_each(given, to_schema_edit, sizeof *edits, &count);
    return none_if(edits != NULL &&
                   WITHOUT_GIL(call, bergy_transaction_update_schema(transaction, edits, count,
                                                                     &options, &call->err)));
}

/* The checker borrows from its edits, so it holds them and what was parsed from them. */
struct held_checker {
    bergy_schema_checker *checker;
    PyObject *held;
};

static void release_checker(void *handle)
{
    struct held_checker *self = handle;
    bergy_schema_checker_free(self->checker);
    Py_XDECREF(self->held);
    PyMem_Free(self);
}

static const struct handle_kind checker_kind = { "bergy.schema_checker", release_checker };

static int to_checker(PyObject *object, void *out)
{
    return to_handle(&checker_kind, object, out);
}

static PyObject *schema_checker_new(struct call *call, PyObject *args)
{
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&", to_table, &table)) {
        return NULL;
    }
    struct held_checker *self = PyMem_Malloc(sizeof *self);
    if (self == NULL) {
        return PyErr_NoMemory();
    }
    *self = (struct held_checker){ .held = PyList_New(0) };
    if (self->held == NULL ||
        !call_check(call, bergy_schema_checker_new(table, &self->checker, &call->err))) {
        release_checker(self);
        return NULL;
    }
    return from_handle(&checker_kind, self);
}

/* It keeps the GIL, so that two threads cannot use the checker at once. */
static PyObject *schema_checker_edit(struct call *call, PyObject *args)
{
    struct held_checker *self;
    bergy_schema_edit edit = { 0 };
    bergy_evolve_options options;

    return none_if(
        PyArg_ParseTuple(args, "O&O&O&", to_checker, &self, to_schema_edit, &edit,
                         to_evolve_options, &options) &&
        PyList_Append(self->held, call->kept) == 0 &&
        call_check(call, bergy_schema_checker_edit(self->checker, &edit, &options, &call->err)));
}

static PyObject *rewrite_column(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    const char *column, *type, *text;
    bergy_expr *expression = NULL;
    struct change change;

    bool done =
        PyArg_ParseTuple(args, "O&sszO&", to_transaction, &transaction, &column, &type, &text,
                         to_change, &change) &&
        (text == NULL ||
         WITHOUT_GIL(call, bergy_expr_parse_value(text, &expression, &call->err))) &&
        WITHOUT_GIL(call, bergy_transaction_rewrite_column(transaction, column, type, expression,
                                                           &change.options, &call->err));
    bergy_expr_release(expression);
    return report_if(done, &change);
}

static PyObject *update_spec(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    bergy_evolve_options options;
    PyObject *given;
    size_t count;

    if (!PyArg_ParseTuple(args, "O&OO&", to_transaction, &transaction, &given, to_evolve_options,
                          &options)) {
        return NULL;
    }
    const bergy_spec_edit *edits = convert_each(given, to_spec_edit, sizeof *edits, &count);
    return none_if(edits != NULL &&
                   WITHOUT_GIL(call, bergy_transaction_update_spec(transaction, edits, count,
                                                                   &options, &call->err)));
}

static PyObject *set_sort_order(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    const char *sort_by;

    return none_if(
        PyArg_ParseTuple(args, "O&s", to_transaction, &transaction, &sort_by) &&
        WITHOUT_GIL(call, bergy_transaction_set_sort_order(transaction, sort_by, &call->err)));
}

static PyObject *set_cluster_by(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    const char *column;

    return none_if(
        PyArg_ParseTuple(args, "O&z", to_transaction, &transaction, &column) &&
        WITHOUT_GIL(call, bergy_transaction_set_cluster_by(transaction, column, &call->err)));
}

static PyObject *upgrade(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    int version;

    return none_if(PyArg_ParseTuple(args, "O&i", to_transaction, &transaction, &version) &&
                   WITHOUT_GIL(call, bergy_transaction_upgrade(transaction, version, &call->err)));
}

EXPORT_FUNCTIONS(FUNCTION(update_schema), FUNCTION(schema_checker_new),
                 FUNCTION(schema_checker_edit), FUNCTION(rewrite_column), FUNCTION(update_spec),
                 FUNCTION(set_sort_order), FUNCTION(set_cluster_by), FUNCTION(upgrade))

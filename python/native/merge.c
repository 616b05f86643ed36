/* Bindings for bergy/merge.h. */
#include "native.h"

struct assignments {
    const bergy_assignment *items;
    size_t count;
};

/* A pair of a column's name and an expression, which may be None in a key. */
static int to_assignment(PyObject *pair, void *out)
{
    bergy_assignment *assignment = out;
    return PyArg_ParseTuple(pair, "sO&", &assignment->column, to_expr, &assignment->value);
}

static int to_assignments(PyObject *object, void *out)
{
    struct assignments *list = out;
    list->items = convert_each(object, to_assignment, sizeof *list->items, &list->count);
    return list->items != NULL;
}

/* Fills a pointer to a clause, from a tuple of its members. */
static int to_clause(PyObject *object, void *out)
{
    bergy_clause *clause = call_scratch(1, sizeof *clause);
    struct assignments assignments;
    struct strings except;
    bergy_expr *condition;
    int when, then;

    if (clause == NULL || !PyArg_ParseTuple(object, "iiO&O&O&", &when, &then, to_expr, &condition,
                                            to_assignments, &assignments, to_strings, &except)) {
        return 0;
    }
    *clause =
        (bergy_clause){ sizeof *clause,    (bergy_when)when,  (bergy_then)then, condition,
                        assignments.items, assignments.count, except.items,     except.count };
    *(const bergy_clause **)out = clause;
    return 1;
}

static bool append_counts(PyObject *list, const uint64_t *counts, size_t count)
{
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < count; i++) {
        succeeded = append_to_kept(list, PyLong_FromUnsignedLongLong(counts[i]));
    }
    return succeeded;
}

int to_merge(PyObject *object, void *out)
{
    bergy_merge *merge = call_scratch(1, sizeof *merge);
    struct assignments key;
    PyObject *clauses;

    if (merge == NULL ||
        !PyArg_ParseTuple(object, "O&O&Oss", to_assignments, &key, to_expr, &merge->on, &clauses,
                          &merge->table_alias, &merge->input_alias)) {
        return 0;
    }
    merge->struct_size = sizeof *merge;
    merge->key = key.items;
    merge->key_count = key.count;
    merge->clauses = convert_each(clauses, to_clause, sizeof(void *), &merge->clause_count);
    merge->clause_rows =
        merge->clauses != NULL ? call_scratch(merge->clause_count, sizeof(uint64_t)) : NULL;
    *(bergy_merge **)out = merge;
    return merge->clause_rows != NULL;
}

/* Appends each clause's count to the list that it is given. */
static PyObject *transaction_merge(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    struct ArrowArrayStream *rows;
    bergy_merge *merge;
    PyObject *counts;
    struct change change;

    bool done = PyArg_ParseTuple(args, "O&O&O&O!O&", to_transaction, &transaction, to_rows, &rows,
                                 to_merge, &merge, &PyList_Type, &counts, to_change, &change) &&
                WITHOUT_GIL(call, bergy_transaction_merge(transaction, rows, merge, &change.options,
                                                          &call->err)) &&
                append_counts(counts, merge->clause_rows, merge->clause_count);
    return report_if(done, &change);
}

static PyObject *transaction_update_rows(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    struct assignments set;
    bergy_expr *filter;
    struct change change;

    bool done =
        PyArg_ParseTuple(args, "O&O&O&O&", to_transaction, &transaction, to_assignments, &set,
                         to_expr, &filter, to_change, &change) &&
        WITHOUT_GIL(call, bergy_transaction_update_rows(transaction, set.items, set.count, filter,
                                                        &change.options, &call->err));
    return report_if(done, &change);
}

EXPORT_FUNCTIONS(FUNCTION(transaction_merge), FUNCTION(transaction_update_rows))

/* Bindings for bergy/refs.h. */
#include "native.h"

static PyObject *resolve_snapshot(struct call *call, PyObject *args)
{
    bergy_table *table;
    const char *name;
    int64_t id;

    if (!PyArg_ParseTuple(args, "O&s", to_table, &table, &name) ||
        !WITHOUT_GIL(call, bergy_table_resolve_snapshot(table, name, &id, &call->err))) {
        return NULL;
    }
    return PyLong_FromLongLong(id);
}

static PyObject *set_ref(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    bergy_ref ref = BERGY_INIT(bergy_ref);
    int replace;

    return none_if(
        PyArg_ParseTuple(args, "O&sLO&(LLL)p", to_transaction, &transaction, &ref.name,
                         &ref.snapshot_id, to_count, &ref.is_tag, &ref.max_ref_age_ms,
                         &ref.max_snapshot_age_ms, &ref.min_snapshots_to_keep, &replace) &&
        WITHOUT_GIL(call, bergy_transaction_set_ref(transaction, &ref, replace, &call->err)));
}

static PyObject *remove_ref(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    const char *name;
    int is_tag;

    return none_if(
        PyArg_ParseTuple(args, "O&sp", to_transaction, &transaction, &name, &is_tag) &&
        WITHOUT_GIL(call, bergy_transaction_remove_ref(transaction, name, is_tag, &call->err)));
}

typedef bergy_status (*mover)(bergy_transaction *, const char *, int64_t, bergy_error *);

static PyObject *move_back(struct call *call, PyObject *args, mover move)
{
    bergy_transaction *transaction;
    const char *branch;
    long long to;

    return none_if(PyArg_ParseTuple(args, "O&sL", to_transaction, &transaction, &branch, &to) &&
                   WITHOUT_GIL(call, move(transaction, branch, to, &call->err)));
}

static PyObject *rollback(struct call *call, PyObject *args)
{
    return move_back(call, args, bergy_transaction_rollback);
}

static PyObject *rollback_to_time(struct call *call, PyObject *args)
{
    return move_back(call, args, bergy_transaction_rollback_to_time);
}

static PyObject *fast_forward(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    const char *branch, *to;

    return none_if(
        PyArg_ParseTuple(args, "O&ss", to_transaction, &transaction, &branch, &to) &&
        WITHOUT_GIL(call, bergy_transaction_fast_forward(transaction, branch, to, &call->err)));
}

typedef bergy_status (*reapplier)(bergy_transaction *, int64_t, const bergy_change_options *,
                                  bergy_error *);

static PyObject *reapply(struct call *call, PyObject *args, reapplier step)
{
    bergy_transaction *transaction;
    long long id;
    struct change change;

    bool done =
        PyArg_ParseTuple(args, "O&LO&", to_transaction, &transaction, &id, to_change, &change) &&
        WITHOUT_GIL(call, step(transaction, id, &change.options, &call->err));
    return report_if(done, &change);
}

static PyObject *cherry_pick(struct call *call, PyObject *args)
{
    return reapply(call, args, bergy_transaction_cherry_pick);
}

static PyObject *revert(struct call *call, PyObject *args)
{
    return reapply(call, args, bergy_transaction_revert);
}

EXPORT_FUNCTIONS(FUNCTION(set_ref), FUNCTION(remove_ref), FUNCTION(rollback),
                 FUNCTION(rollback_to_time), FUNCTION(fast_forward), FUNCTION(cherry_pick),
                 FUNCTION(revert), FUNCTION(resolve_snapshot))

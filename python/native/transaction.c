/* Bindings for bergy/transaction.h. */
#include "native.h"

#include <unistd.h>

struct guarded_transaction {
    bergy_transaction *transaction; /* NULL once it has ended. */
    bergy_table *landed;            /* The table after its commit; NULL until that succeeds. */
    pid_t process;
    bool busy;
};

/* A forked child must not remove the files that its parent is about to commit. */
static void release_transaction(void *handle)
{
    struct guarded_transaction *self = handle;
    if (self->process == getpid()) {
        bergy_transaction_free(self->transaction);
        bergy_table_release(self->landed);
    }
    PyMem_Free(self);
}

static void release_claim(void *handle)
{
    ((struct guarded_transaction *)handle)->busy = false;
}

static const struct handle_kind transaction_kind = { "bergy.transaction", release_transaction };
static const struct handle_kind claim_kind = { "bergy.claim", release_claim };

static PyObject *from_transaction(bergy_transaction *transaction)
{
    struct guarded_transaction *self = PyMem_Malloc(sizeof *self);
    if (self == NULL) {
        bergy_transaction_free(transaction);
        return PyErr_NoMemory();
    }
    *self = (struct guarded_transaction){ .transaction = transaction, .process = getpid() };
    return from_handle(&transaction_kind, self);
}

static int to_claimed(PyObject *object, void *out)
{
    struct guarded_transaction *self;

    if (!to_handle(&transaction_kind, object, &self)) {
        return 0;
    }
    const char *fault = self->process != getpid()   ? "was begun before a fork, in another process"
                        : self->busy                ? "is in use: it takes one step at a time"
                        : self->transaction == NULL ? "has ended: begin another"
                                                    : NULL;
    if (fault != NULL) {
        PyErr_Format(PyExc_RuntimeError, "the transaction %s", fault);
        return 0;
    }
    self->busy = true;
    *(struct guarded_transaction **)out = self;
    return call_keep(from_handle(&claim_kind, self)) != NULL;
}

int to_transaction(PyObject *object, void *out)
{
    struct guarded_transaction *self;
    if (!to_claimed(object, &self)) {
        return 0;
    }
    *(bergy_transaction **)out = self->transaction;
    return 1;
}

static PyObject *transaction_begin(struct call *call, PyObject *args)
{
    bergy_transaction_options options = { sizeof options, .runtime = &call->runtime };
    bergy_table *table;
    bergy_transaction *transaction;

    if (!PyArg_ParseTuple(args, "O&O&", to_table, &table, to_count, &options.no_retries) ||
        !WITHOUT_GIL(call, bergy_transaction_begin(table, &options, &transaction, &call->err))) {
        return NULL;
    }
    return from_transaction(transaction);
}

static PyObject *transaction_create(struct call *call, PyObject *args)
{
    bergy_transaction_options options = { sizeof options, .runtime = &call->runtime };
    bergy_catalog *catalog;
    bergy_identifier name;
    bergy_table_definition definition;
    bergy_transaction *transaction;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_catalog, &catalog, to_name, &name, to_definition,
                          &definition) ||
        !WITHOUT_GIL(call, bergy_transaction_create(catalog, name, &definition, &options,
                                                    &transaction, &call->err))) {
        return NULL;
    }
    return from_transaction(transaction);
}

static PyObject *transaction_table(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;

    (void)call;
    return PyArg_ParseTuple(args, "O&", to_transaction, &transaction)
               ? from_table(bergy_table_retain(bergy_transaction_table(transaction)))
               : NULL;
}

static bergy_status end(struct guarded_transaction *self, bergy_status status)
{
    bergy_transaction_free(self->transaction);
    self->transaction = NULL;
    return status;
}

/*
 * Commits. A failure ends the transaction. After a success it lives as long as its capsule, so that
 * the files of expired snapshots can still be deleted.
 *
 * The new table is kept, and not returned: an interrupt can lose a call's result.
 */
static bergy_status commit(struct guarded_transaction *self, bergy_error *err)
{
    bergy_table *table = NULL;
    bergy_status status = bergy_transaction_commit(self->transaction, &table, err);

    if (status != BERGY_OK) {
        return end(self, status);
    }
    self->landed = table;
    return BERGY_OK;
}

static PyObject *transaction_commit(struct call *call, PyObject *args)
{
    struct guarded_transaction *self;

    return none_if(PyArg_ParseTuple(args, "O&", to_claimed, &self) &&
                   WITHOUT_GIL(call, commit(self, &call->err)));
}

static PyObject *transaction_commit_all(struct call *call, PyObject *args)
{
    PyObject *given;
    size_t count = 0;

    if (!PyArg_ParseTuple(args, "O", &given)) {
        return NULL;
    }
    struct guarded_transaction **guarded = convert_each(given, to_claimed, sizeof(void *), &count);
    bergy_transaction **all = guarded != NULL ? call_scratch(count, sizeof(void *)) : NULL;
    bergy_table **tables = all != NULL ? call_scratch(count, sizeof(void *)) : NULL;
    for (size_t i = 0; tables != NULL && i < count; i++) {
        all[i] = guarded[i]->transaction;
    }
    if (tables == NULL ||
        !WITHOUT_GIL(call, bergy_transaction_commit_all(all, count, tables, &call->err))) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        guarded[i]->landed = tables[i];
    }
    Py_RETURN_NONE;
}

static PyObject *transaction_landed(struct call *call, PyObject *args)
{
    struct guarded_transaction *self;
    PyObject *capsule;

    (void)call;
    if (!PyArg_ParseTuple(args, "O", &capsule) || !to_handle(&transaction_kind, capsule, &self)) {
        return NULL;
    }
    return !self->busy && self->landed != NULL ? from_table(bergy_table_retain(self->landed))
                                               : Py_NewRef(Py_None);
}

static PyObject *transaction_abort(struct call *call, PyObject *args)
{
    struct guarded_transaction *self;
    PyObject *capsule;

    if (!PyArg_ParseTuple(args, "O", &capsule) || !to_handle(&transaction_kind, capsule, &self)) {
        return NULL;
    }
    return none_if(self->process != getpid() || self->transaction == NULL ||
                   (to_claimed(capsule, &self) && WITHOUT_GIL(call, end(self, BERGY_OK))));
}

int to_change(PyObject *object, void *out)
{
    static const char *const names[] = { "branch",
                                         "snapshot_properties",
                                         "truncate_timestamps",
                                         "ignore_case",
                                         "no_updates",
                                         "no_inserts",
                                         "no_duplicate_check",
                                         "no_row_check",
                                         "drop_leading_zeros",
                                         "once",
                                         "if_unchanged_since",
                                         "evolve",
                                         "latest_by",
                                         NULL };
    struct change *change = out;
    bergy_change_options *options = &change->options;

    *change = (struct change){ BERGY_INIT(bergy_change_options), BERGY_INIT(bergy_change_report) };
    options->report = &change->report;
    struct strings latest_by = { 0 };
    int parsed = parse_options(
        object, "|zO&ppppO&O&O&zLO&O&:write", names, &options->branch, to_properties,
        &options->snapshot_properties, &options->truncate_timestamps, &options->ignore_case,
        &options->no_updates, &options->no_inserts, to_count, &options->no_duplicate_check,
        to_count, &options->no_row_check, to_count, &options->drop_leading_zeros, &options->once,
        &options->if_unchanged_since, to_count, &options->evolve, to_strings, &latest_by);
    options->latest_by = latest_by.items;
    options->latest_by_count = latest_by.count;
    return parsed;
}

PyObject *report_if(bool succeeded, const struct change *change)
{
    const bergy_change_report *report = &change->report;
    return succeeded
               ? Py_BuildValue("LKKKKKKKK", report->snapshot_id, report->rows_inserted,
                               report->rows_updated, report->rows_deleted, report->files_added,
                               report->files_removed, report->bytes_added,
                               report->files_with_unmarked_shapes, report->is_repeat)
               : NULL;
}

static PyObject *table_find_once(struct call *call, PyObject *args)
{
    struct change change = { .report = BERGY_INIT(bergy_change_report) };
    bergy_table *table;
    const char *branch, *key;

    bool done =
        PyArg_ParseTuple(args, "O&ss", to_table, &table, &branch, &key) &&
        WITHOUT_GIL(call, bergy_table_find_once(table, branch, key, &change.report, &call->err));
    return report_if(done, &change);
}

static PyObject *transaction_was_repeat(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;

    (void)call;
    return PyArg_ParseTuple(args, "O&", to_transaction, &transaction)
               ? PyBool_FromLong(bergy_transaction_was_repeat(transaction))
               : NULL;
}

static bergy_status wait_to_restart(struct call *call, const bergy_table *table,
                                    bergy_transaction_options options, uint64_t restarts,
                                    bool *may_restart)
{
    bergy_status status = bergy_table_wait_to_restart(table, &options, restarts, &call->err);
    *may_restart = status == BERGY_OK;
    return status == BERGY_LIMIT ? BERGY_OK : status;
}

static PyObject *table_wait_to_restart(struct call *call, PyObject *args)
{
    bergy_transaction_options options = { sizeof options, .runtime = &call->runtime };
    bergy_table *table;
    uint64_t restarts;
    bool may_restart = false;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_table, &table, to_count, &options.default_retries,
                          to_count, &restarts) ||
        !WITHOUT_GIL(call, wait_to_restart(call, table, options, restarts, &may_restart))) {
        return NULL;
    }
    return PyBool_FromLong(may_restart);
}

typedef bergy_status (*row_writer)(bergy_transaction *, struct ArrowArrayStream *,
                                   const bergy_change_options *, bergy_error *);

static PyObject *write_rows(struct call *call, PyObject *args, row_writer writer)
{
    bergy_transaction *transaction;
    struct ArrowArrayStream *rows;
    struct change change;

    return report_if(PyArg_ParseTuple(args, "O&O&O&", to_transaction, &transaction, to_rows, &rows,
                                      to_change, &change) &&
                         WITHOUT_GIL(call, writer(transaction, rows, &change.options, &call->err)),
                     &change);
}

static PyObject *transaction_append(struct call *call, PyObject *args)
{
    return write_rows(call, args, bergy_transaction_append);
}

static PyObject *transaction_overwrite_partitions(struct call *call, PyObject *args)
{
    return write_rows(call, args, bergy_transaction_overwrite_partitions);
}

static PyObject *transaction_delete(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    bergy_expr *filter;
    struct change change;

    bool done = PyArg_ParseTuple(args, "O&O&O&", to_transaction, &transaction, to_expr, &filter,
                                 to_change, &change) &&
                WITHOUT_GIL(call, bergy_transaction_delete(transaction, filter, &change.options,
                                                           &call->err));
    return report_if(done, &change);
}

static PyObject *transaction_overwrite(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    struct ArrowArrayStream *rows;
    bergy_expr *filter;
    struct change change;

    bool done = PyArg_ParseTuple(args, "O&O&O&O&", to_transaction, &transaction, to_rows, &rows,
                                 to_expr, &filter, to_change, &change) &&
                WITHOUT_GIL(call, bergy_transaction_overwrite(transaction, rows, filter,
                                                              &change.options, &call->err));
    return report_if(done, &change);
}

static PyObject *transaction_upsert(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    struct ArrowArrayStream *rows;
    struct strings key;
    struct change change;

    bool done = PyArg_ParseTuple(args, "O&O&O&O&", to_transaction, &transaction, to_rows, &rows,
                                 to_strings, &key, to_change, &change) &&
                WITHOUT_GIL(call, bergy_transaction_upsert(transaction, rows, key.items, key.count,
                                                           &change.options, &call->err));
    return report_if(done, &change);
}

static PyObject *transaction_row_delta(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    struct ArrowArrayStream *rows, *deletes;
    struct strings key;
    struct change change;

    bool done =
        PyArg_ParseTuple(args, "O&O&O&O&O&", to_transaction, &transaction, to_rows, &rows, to_rows,
                         &deletes, to_strings, &key, to_change, &change) &&
        WITHOUT_GIL(call, bergy_transaction_row_delta(transaction, rows, deletes, key.items,
                                                      key.count, &change.options, &call->err));
    return report_if(done, &change);
}

static int to_added_files(PyObject *object, void *out)
{
    bergy_file_swap *swap = out;
    swap->add_files =
        convert_each(object, to_data_file, sizeof(bergy_data_file *), &swap->add_file_count);
    return swap->add_files != NULL;
}

static PyObject *transaction_swap_files(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    struct strings removed, added;
    bergy_file_swap swap = BERGY_INIT(bergy_file_swap);
    struct change change;

    if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&", to_transaction, &transaction, to_strings, &removed,
                          to_expr, &swap.remove_rows, to_strings, &added, to_added_files, &swap,
                          to_change, &change)) {
        return NULL;
    }
    swap.remove = removed.items;
    swap.remove_count = removed.count;
    swap.add_paths = added.items;
    swap.add_path_count = added.count;
    bool done = WITHOUT_GIL(
        call, bergy_transaction_swap_files(transaction, &swap, &change.options, &call->err));
    return report_if(done, &change);
}

static PyObject *transaction_set_properties(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    bergy_properties updates;
    struct strings removals;

    return none_if(
        PyArg_ParseTuple(args, "O&O&O&", to_transaction, &transaction, to_properties, &updates,
                         to_strings, &removals) &&
        WITHOUT_GIL(call, bergy_transaction_set_properties(transaction, updates, removals.items,
                                                           removals.count, &call->err)));
}

static PyObject *transaction_update(struct call *call, PyObject *args)
{
    bergy_transaction *transaction;
    const char *updates;

    return none_if(PyArg_ParseTuple(args, "O&s", to_transaction, &transaction, &updates) &&
                   WITHOUT_GIL(call, bergy_transaction_update(transaction, updates, &call->err)));
}

EXPORT_FUNCTIONS(FUNCTION(transaction_begin), FUNCTION(transaction_create),
                 FUNCTION(transaction_table), FUNCTION(transaction_commit),
                 FUNCTION(transaction_commit_all), FUNCTION(transaction_landed),
                 FUNCTION(transaction_abort), FUNCTION(transaction_append),
                 FUNCTION(transaction_overwrite_partitions), FUNCTION(transaction_delete),
                 FUNCTION(transaction_overwrite), FUNCTION(transaction_upsert),
                 FUNCTION(transaction_row_delta), FUNCTION(transaction_swap_files),
                 FUNCTION(transaction_set_properties), FUNCTION(transaction_update),
                 FUNCTION(transaction_was_repeat), FUNCTION(table_find_once),
                 FUNCTION(table_wait_to_restart))

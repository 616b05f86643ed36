/* Bindings for bergy/copy.h. */
#include "native.h"

static bergy_status run_tasks(void *function, const char *const *tasks, size_t count,
                              bergy_io *target, bergy_error *err)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *texts = PyList_New(0);

    (void)err;
    for (size_t i = 0; i < count && texts != NULL; i++) {
        append_item(&texts, from_text(tasks[i]));
    }
    PyObject *result =
        texts != NULL
            ? PyObject_CallFunction(function, "NNN", texts, from_io(bergy_io_retain(target)),
                                    from_properties(bergy_io_properties(target)))
            : NULL;
    bool succeeded = result != NULL;
    Py_XDECREF(result);
    return call_back(gil, succeeded);
}

static PyObject *table_copy(struct call *call, PyObject *args)
{
    bergy_copy_options options = { sizeof options, .runtime = &call->runtime };
    bergy_copy_report report = BERGY_INIT(bergy_copy_report);
    bergy_table *table;
    bergy_catalog *catalog;
    bergy_identifier name;
    bergy_table *copy;
    PyObject *function = NULL;

    if (!PyArg_ParseTuple(args, "O&O&O&zzO&|OO&", to_table, &table, to_catalog, &catalog, to_name,
                          &name, &options.location, &options.ref, to_count, &options.dry_run,
                          &function, to_count, &options.max_tasks)) {
        return NULL;
    }
    options.run_tasks = function != NULL ? run_tasks : NULL;
    options.context = function;
    if (!WITHOUT_GIL(
            call, bergy_table_copy(table, catalog, name, &options, &report, &copy, &call->err))) {
        return NULL;
    }
    return Py_BuildValue("(N(KKKKN))", copy != NULL ? from_table(copy) : Py_NewRef(Py_None),
                         report.snapshots, report.files_sent, report.bytes_sent,
                         report.files_present, PyBool_FromLong(report.was_current != 0));
}

static bergy_status note_relocation(void *list, const bergy_relocation *done, bergy_error *err)
{
    (void)err;
    if (done->failure != NULL) {
        return BERGY_OK;
    }
    PyGILState_STATE gil = PyGILState_Ensure();
    return call_back(gil, append_to_kept(list, from_name(done->name)));
}

static PyObject *table_relocate(struct call *call, PyObject *args)
{
    bergy_relocate_options options = { sizeof options, .runtime = &call->runtime };
    bergy_table *table;
    bergy_table *result;

    if (!PyArg_ParseTuple(args, "O&", to_table, &table) ||
        !WITHOUT_GIL(call, bergy_table_relocate(table, &options, &result, &call->err))) {
        return NULL;
    }
    return from_table(result);
}

static PyObject *catalog_relocate(struct call *call, PyObject *args)
{
    PyObject *names = call_keep(PyList_New(0));
    bergy_relocate_options options = { sizeof options, .visit = note_relocation, .context = names,
                                       .runtime = &call->runtime };
    bergy_catalog *catalog;

    if (names == NULL ||
        !PyArg_ParseTuple(args, "O&O&", to_catalog, &catalog, to_count, &options.dry_run) ||
        !WITHOUT_GIL(call, bergy_catalog_relocate(catalog, &options, &call->err))) {
        return NULL;
    }
    return Py_NewRef(names);
}

EXPORT_FUNCTIONS(FUNCTION(table_copy), FUNCTION(table_relocate), FUNCTION(catalog_relocate))

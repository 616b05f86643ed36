/* Bindings for bergy/health.h. */
#include "native.h"

static bergy_status note_fault(void *list, const bergy_fault *fault, bergy_error *err)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *item = Py_BuildValue("(LNN)", fault->snapshot_id, from_message(fault->location),
                                   from_message(fault->message));
    (void)err;
    return call_back(gil, append_to_kept(list, item));
}

static PyObject *table_verify(struct call *call, PyObject *args)
{
    PyObject *faults = call_keep(PyList_New(0));
    bergy_verify_options options = { sizeof options, .visit = note_fault, .context = faults,
                                     .runtime = &call->runtime };
    bergy_verify_report report = BERGY_INIT(bergy_verify_report);
    bergy_table *table;

    if (faults == NULL ||
        !PyArg_ParseTuple(args, "O&O&L", to_table, &table, to_count, &options.deep,
                          &options.snapshot_id) ||
        !WITHOUT_GIL(call, bergy_table_verify(table, &options, &report, &call->err))) {
        return NULL;
    }
    return Py_BuildValue("(OL(KKKKK))", faults, report.newest_sound_snapshot_id, report.snapshots,
                         report.manifests, report.files, report.bytes, report.files_not_decoded);
}

static bergy_status note_advice(void *list, const char *command, const char *reason,
                                bergy_error *err)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    (void)err;
    return call_back(gil, append_to_kept(list, Py_BuildValue("(ss)", command, reason)));
}

static PyObject *table_advise(struct call *call, PyObject *args)
{
    PyObject *advice = call_keep(PyList_New(0));
    bergy_table *table;

    if (advice == NULL || !PyArg_ParseTuple(args, "O&", to_table, &table) ||
        !WITHOUT_GIL(call,
                     bergy_table_advise(table, &call->runtime, note_advice, advice, &call->err))) {
        return NULL;
    }
    return Py_NewRef(advice);
}

static bergy_status note_count(void *list, const bergy_row_count *count, bergy_error *err)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *item = Py_BuildValue("(LLN)", count->snapshot_id, count->rows,
                                   PyBool_FromLong(count->is_exact != 0));
    (void)err;
    return call_back(gil, append_to_kept(list, item));
}

static PyObject *table_count_rows(struct call *call, PyObject *args)
{
    PyObject *counts = call_keep(PyList_New(0));
    bergy_row_count_options options = { sizeof options, .visit = note_count, .context = counts,
                                        .runtime = &call->runtime };
    bergy_table *table;

    if (counts == NULL ||
        !PyArg_ParseTuple(args, "O&LO&", to_table, &table, &options.snapshot_id, to_count,
                          &options.limit) ||
        !WITHOUT_GIL(call, bergy_table_count_rows(table, &options, &call->err))) {
        return NULL;
    }
    return Py_NewRef(counts);
}

static PyObject *table_measure_metadata(struct call *call, PyObject *args)
{
    bergy_metadata_size size = BERGY_INIT(bergy_metadata_size);
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&", to_table, &table) ||
        !WITHOUT_GIL(call,
                     bergy_table_measure_metadata(table, &call->runtime, &size, &call->err))) {
        return NULL;
    }
    return Py_BuildValue("(KKKKKK)", size.metadata_files, size.metadata_file_bytes,
                         size.manifest_lists, size.manifest_list_bytes, size.manifests,
                         size.manifest_bytes);
}

static PyObject *table_report_html(struct call *call, PyObject *args)
{
    bergy_table *table;
    char *page;

    if (!PyArg_ParseTuple(args, "O&", to_table, &table) ||
        !WITHOUT_GIL(call, bergy_table_report_html(table, &call->runtime, &page, &call->err))) {
        return NULL;
    }
    return from_owned_text(page);
}

EXPORT_FUNCTIONS(FUNCTION(table_verify), FUNCTION(table_advise), FUNCTION(table_count_rows),
                 FUNCTION(table_measure_metadata), FUNCTION(table_report_html))

/* bergy/copy.h. */
#include "native.h"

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

EXPORT_FUNCTIONS(FUNCTION(table_relocate), FUNCTION(catalog_relocate))

/* Bindings for the calls by which other processes take a part of a job. */
#include "native.h"

/* The catalog's properties and the table's name, or None. */
static PyObject *io_grantor(struct call *call, PyObject *args)
{
    bergy_io *io;
    bergy_properties catalog;
    bergy_identifier table;

    (void)call;
    if (!PyArg_ParseTuple(args, "O&", to_io, &io)) {
        return NULL;
    }
    return bergy_io_grantor(io, &catalog, &table)
               ? Py_BuildValue("NN", from_properties(catalog), from_name(table))
               : Py_NewRef(Py_None);
}

/* The files and the bytes that it sent. */
static PyObject *table_copy_share(struct call *call, PyObject *args)
{
    bergy_copy_options options = { sizeof options, .runtime = &call->runtime };
    bergy_copy_report report = BERGY_INIT(bergy_copy_report);
    bergy_table *table;
    bergy_catalog *catalog;
    bergy_identifier name;

    if (!PyArg_ParseTuple(args, "O&O&O&zzO&O&", to_table, &table, to_catalog, &catalog, to_name,
                          &name, &options.location, &options.ref, to_count, &options.share,
                          to_count, &options.share_count) ||
        !WITHOUT_GIL(call,
                     bergy_table_copy(table, catalog, name, &options, &report, NULL, &call->err))) {
        return NULL;
    }
    return Py_BuildValue("KK", report.files_sent, report.bytes_sent);
}

EXPORT_FUNCTIONS(FUNCTION(io_grantor), FUNCTION(table_copy_share))

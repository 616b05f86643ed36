/* Bindings for bergy/statistics.h. */
#include "native.h"

static PyObject *compute_statistics(struct call *call, PyObject *args)
{
    bergy_statistics_options options = { sizeof options, .runtime = &call->runtime };
    bergy_statistics_report report = BERGY_INIT(bergy_statistics_report);
    bergy_table *table, *after;
    struct strings columns;

    if (!PyArg_ParseTuple(args, "O&ppO&Lpp", to_table, &table, &options.distinct_values,
                          &options.partitions, to_strings, &columns, &options.snapshot_id,
                          &options.from_scratch, &options.drop_earlier)) {
        return NULL;
    }
    options.columns = columns.items;
    options.column_count = columns.count;
    if (!WITHOUT_GIL(
            call, bergy_table_compute_statistics(table, &options, &report, &after, &call->err))) {
        return NULL;
    }
    return Py_BuildValue("(N(LKKKKK))", from_table(after), report.snapshot_id, report.columns,
                         report.columns_merged, report.rows_read, report.partitions,
                         report.files_written);
}

EXPORT_FUNCTIONS(FUNCTION(compute_statistics))

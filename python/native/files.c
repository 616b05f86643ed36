/* Bindings for bergy/files.h. */
#include "native.h"

/* What a call of bergy_files_read takes. */
struct reading {
    struct strings locations;
    bergy_files_read_options options;
};

/* The stream may end on any thread, and long after the call that made it. */
static void log_plan(void *context, const bergy_read_plan *plan)
{
    (void)context;
    if (plan->notice[0] == '\0' && plan->rejected_count == 0) {
        return;
    }
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule("bergy.files");
    PyObject *result = module != NULL
                           ? PyObject_CallMethod(module, "_tell", "sK", plan->notice,
                                                 (unsigned long long)plan->rejected_count)
                           : NULL;
    if (result == NULL) {
        PyErr_WriteUnraisable(module);
    }
    Py_XDECREF(result);
    Py_XDECREF(module);
    PyGILState_Release(state);
}

/* Takes a dict from old names to new ones. An empty new name keeps the old one. */
static int to_columns(PyObject *object, void *out)
{
    bergy_properties *columns = out;
    if (!to_properties(object, columns)) {
        return 0;
    }
    for (size_t i = 0; i < columns->count; i++) {
        bergy_property *column = (bergy_property *)&columns->items[i];
        column->value = column->value[0] != '\0' ? column->value : NULL;
    }
    return 1;
}

static int parse_read_options(PyObject *given, bergy_files_read_options *o, struct strings *nulls)
{
    static const char *const names[] = { "schema",
                                         "format",
                                         "delimiter",
                                         "quote",
                                         "escape",
                                         "encoding",
                                         "date_order",
                                         "decimal_mark",
                                         "geometry",
                                         "crs",
                                         "sheet",
                                         "records",
                                         "rejects",
                                         "null_text",
                                         "columns",
                                         "skip_rows",
                                         "skip_after_header",
                                         "widen_schema",
                                         "escape_unquoted",
                                         "header",
                                         "no_header",
                                         "no_title",
                                         "truncate_timestamps",
                                         "drop_leading_zeros",
                                         "no_folder_columns",
                                         "mark_missing",
                                         "merge",
                                         "latest_by",
                                         "replaces_rows",
                                         NULL };
    struct strings latest_by = { 0 };
    int parsed = parse_options(
        given, "|O&zzzzzzzzzzzzO&O&O&O&O&O&ppppppO&O&O&O&:read_files", names, to_schema, &o->schema,
        &o->format, &o->delimiter, &o->quote, &o->escape, &o->encoding, &o->date_order,
        &o->decimal_mark, &o->geometry, &o->crs, &o->sheet, &o->records, &o->rejects, to_strings,
        nulls, to_columns, &o->columns, to_count, &o->skip_rows, to_count, &o->skip_after_header,
        to_count, &o->widen_schema, to_count, &o->escape_unquoted, &o->header, &o->no_header,
        &o->no_title, &o->truncate_timestamps, &o->drop_leading_zeros, &o->no_folder_columns,
        to_count, &o->mark_missing, to_merge, &o->merge, to_strings, &latest_by, to_count,
        &o->replaces_rows);
    o->latest_by = latest_by.items;
    o->latest_by_count = latest_by.count;
    return parsed;
}

static bool parse_reading(struct call *call, PyObject *args, struct reading *out)
{
    struct strings nulls = { 0 };
    PyObject *given;

    out->options = (bergy_files_read_options){ sizeof out->options, .runtime = &call->runtime };
    if (!PyArg_ParseTuple(args, "O&O&O", to_strings, &out->locations, to_io, &out->options.io,
                          &given) ||
        !parse_read_options(given, &out->options, &nulls)) {
        return false;
    }
    out->options.null_texts = nulls.items;
    out->options.null_text_count = nulls.count;
    return true;
}

static PyObject *files_read(struct call *call, PyObject *args)
{
    struct reading reading;
    struct ArrowArrayStream rows;

    if (!parse_reading(call, args, &reading)) {
        return NULL;
    }
    reading.options.explain = log_plan;
    if (!WITHOUT_GIL(call, bergy_files_read(reading.locations.items, reading.locations.count,
                                            &reading.options, &rows, &call->err))) {
        return NULL;
    }
    return from_stream(&rows);
}

static void keep_plan(void *context, const bergy_read_plan *plan)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *settings = PyList_New(0);
    for (size_t i = 0; settings != NULL && i < plan->settings.count; i++) {
        PyObject *pair =
            Py_BuildValue("ss", plan->settings.items[i].key, plan->settings.items[i].value);
        if (pair == NULL || PyList_Append(settings, pair) != 0) {
            Py_CLEAR(settings);
        }
        Py_XDECREF(pair);
    }
    *(PyObject **)context = Py_BuildValue(
        "sNKKK", plan->notice, settings, (unsigned long long)plan->file_count,
        (unsigned long long)plan->row_count, (unsigned long long)plan->rejected_count);
    PyGILState_Release(state);
}

static bergy_status read_to_end(const struct reading *reading, bergy_error *err)
{
    struct ArrowArrayStream rows;
    struct ArrowArray batch;
    bergy_status status = bergy_files_read(reading->locations.items, reading->locations.count,
                                           &reading->options, &rows, err);
    if (status != BERGY_OK) {
        return status;
    }
    while ((status = bergy_stream_next(&rows, &batch, err)) == BERGY_OK && batch.release != NULL) {
        batch.release(&batch);
    }
    rows.release(&rows);
    return status;
}

static PyObject *files_plan(struct call *call, PyObject *args)
{
    struct reading reading;
    PyObject *plan = NULL;

    if (!parse_reading(call, args, &reading)) {
        return NULL;
    }
    reading.options.explain = keep_plan;
    reading.options.explain_context = (void *)&plan;
    if (!WITHOUT_GIL(call, read_to_end(&reading, &call->err))) {
        Py_CLEAR(plan);
    }
    return plan;
}

static PyObject *files_write(struct call *call, PyObject *args)
{
    static const char *const names[] = { "format",    "delimiter",       "null_text",
                                         "no_header", "escape_formulas", NULL };
    bergy_files_write_options options = { sizeof options, .runtime = &call->runtime };
    struct ArrowArrayStream *rows;
    const char *location;
    PyObject *given;
    uint64_t count;

    if (!PyArg_ParseTuple(args, "O&sO&O", to_rows, &rows, &location, to_io, &options.io, &given) ||
        !parse_options(given, "|zzzpp:write_file", names, &options.format, &options.delimiter,
                       &options.null_text, &options.no_header, &options.escape_formulas) ||
        !WITHOUT_GIL(call, bergy_files_write(rows, location, &options, &count, &call->err))) {
        return NULL;
    }
    return PyLong_FromUnsignedLongLong(count);
}

static PyObject *table_check_output(struct call *call, PyObject *args)
{
    bergy_table *table;
    const char *location;
    bergy_io *io;

    if (!PyArg_ParseTuple(args, "O&sO&", to_table, &table, &location, to_io, &io) ||
        !WITHOUT_GIL(call,
                     bergy_table_check_output(table, location, io, &call->runtime, &call->err))) {
        return NULL;
    }
    Py_RETURN_NONE;
}

EXPORT_FUNCTIONS(FUNCTION(files_read), FUNCTION(files_plan), FUNCTION(files_write),
                 FUNCTION(table_check_output))

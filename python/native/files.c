/* bergy/files.h. */
#include "native.h"

static PyObject *files_read(struct call *call, PyObject *args)
{
    static const char *const names[] = {
        "schema",       "format",    "delimiter", "encoding",  "date_order",
        "decimal_mark", "null_text", "skip_rows", "no_header", "truncate_timestamps",
        "widen_schema", "geometry",  "crs",       NULL
    };
    bergy_files_read_options options = { sizeof options, .runtime = &call->runtime };
    struct strings locations;
    PyObject *given;
    struct ArrowArrayStream rows;

    if (!PyArg_ParseTuple(args, "O&O&O", to_strings, &locations, to_io, &options.io, &given) ||
        !parse_options(given, "|O&zzzzzzO&ppO&zz:read_files", names, to_schema, &options.schema,
                       &options.format, &options.delimiter, &options.encoding, &options.date_order,
                       &options.decimal_mark, &options.null_text, to_count, &options.skip_rows,
                       &options.no_header, &options.truncate_timestamps, to_count,
                       &options.widen_schema, &options.geometry, &options.crs) ||
        !WITHOUT_GIL(call, bergy_files_read(locations.items, locations.count, &options, &rows,
                                            &call->err))) {
        return NULL;
    }
    return from_stream(&rows);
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

EXPORT_FUNCTIONS(FUNCTION(files_read), FUNCTION(files_write), FUNCTION(table_check_output))

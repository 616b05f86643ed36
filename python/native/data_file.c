/* Bindings for bergy/data_file.h, and the records of files that are not committed yet. */
#include "native.h"

struct lent_file {
    const bergy_data_file *file;
    PyObject *owner;
};

static void release_file(void *handle)
{
    Py_DECREF(((struct lent_file *)handle)->owner);
    PyMem_Free(handle);
}

static const struct handle_kind file_kind = { "bergy.data_file", release_file };

PyObject *from_data_file(const bergy_data_file *file, PyObject *owner)
{
    struct lent_file *lent = PyMem_Malloc(sizeof *lent);
    if (lent == NULL) {
        return PyErr_NoMemory();
    }
    *lent = (struct lent_file){ file, Py_NewRef(owner) };
    return from_handle(&file_kind, lent);
}

int to_data_file(PyObject *object, void *out)
{
    struct lent_file *lent;
    if (!to_handle(&file_kind, object, &lent)) {
        return 0;
    }
    *(const bergy_data_file **)out = lent->file;
    return 1;
}

static PyObject *data_file_describe(struct call *call, PyObject *args)
{
    const bergy_data_file *file;

    (void)call;
    if (!PyArg_ParseTuple(args, "O&", to_data_file, &file)) {
        return NULL;
    }
    return Py_BuildValue("sisLLiL", bergy_data_file_path(file), (int)bergy_data_file_content(file),
                         bergy_data_file_format(file),
                         (long long)bergy_data_file_record_count(file),
                         (long long)bergy_data_file_size_bytes(file), bergy_data_file_spec_id(file),
                         (long long)bergy_data_file_sequence_number(file));
}

static PyObject *data_file_partition_text(struct call *call, PyObject *args)
{
    const bergy_data_file *file;
    bergy_table *table;
    char *text;

    if (!PyArg_ParseTuple(args, "O&O&", to_data_file, &file, to_table, &table) ||
        !call_check(call, bergy_data_file_partition_text(file, table, &text, &call->err))) {
        return NULL;
    }
    return from_owned_text(text);
}

static PyObject *data_file_partition(struct call *call, PyObject *args)
{
    const bergy_data_file *file;
    bergy_table *table;
    bergy_partition_field field = BERGY_INIT(bergy_partition_field);

    (void)call;
    if (!PyArg_ParseTuple(args, "O&O&", to_data_file, &file, to_table, &table)) {
        return NULL;
    }
    const bergy_spec *spec = bergy_table_find_spec(table, bergy_data_file_spec_id(file));
    PyObject *values = PyList_New(0);
    for (size_t i = 0; values != NULL && bergy_spec_field_at(spec, i, &field); i++) {
        append_item(&values, from_typed_value(bergy_data_file_partition(file, i)));
    }
    return values;
}

static PyObject *data_file_metrics(struct call *call, PyObject *args)
{
    const bergy_data_file *file;
    bergy_stored_metrics m = BERGY_INIT(bergy_stored_metrics);

    (void)call;
    PyObject *columns = PyArg_ParseTuple(args, "O&", to_data_file, &file) ? PyList_New(0) : NULL;
    for (size_t i = 0; columns != NULL && bergy_data_file_metrics_at(file, i, &m); i++) {
        append_item(&columns,
                    Py_BuildValue("LLLLLy#y#", (long long)m.field_id, (long long)m.size_bytes,
                                  (long long)m.value_count, (long long)m.null_count,
                                  (long long)m.nan_count, m.lower, (Py_ssize_t)m.lower_len, m.upper,
                                  (Py_ssize_t)m.upper_len));
    }
    return columns;
}

/* The split offsets, the equality ids, the sort order's id and the first row's id. */
static PyObject *data_file_details(struct call *call, PyObject *args)
{
    const bergy_data_file *file;

    (void)call;
    PyObject *offsets = PyArg_ParseTuple(args, "O&", to_data_file, &file) ? PyList_New(0) : NULL;
    for (size_t i = 0; offsets != NULL && bergy_data_file_split_offset(file, i) != -1; i++) {
        append_item(&offsets, PyLong_FromLongLong(bergy_data_file_split_offset(file, i)));
    }
    PyObject *ids = call_keep(offsets) != NULL ? PyList_New(0) : NULL;
    for (size_t i = 0; ids != NULL && bergy_data_file_equality_id(file, i) != -1; i++) {
        append_item(&ids, PyLong_FromLong(bergy_data_file_equality_id(file, i)));
    }
    return ids != NULL ? Py_BuildValue("ONiL", offsets, ids, bergy_data_file_sort_order_id(file),
                                       (long long)bergy_data_file_first_row_id(file))
                       : NULL;
}

static void release_files(void *handle)
{
    bergy_data_files_free(handle);
}

static const struct handle_kind files_kind = { "bergy.data_files", release_files };

int to_data_files(PyObject *object, void *out)
{
    return to_handle(&files_kind, object, out);
}

PyObject *from_data_files(bergy_data_files *files)
{
    return from_handle(&files_kind, files);
}

static PyObject *data_files_write(struct call *call, PyObject *args)
{
    bergy_table *table;
    struct ArrowArrayStream *rows;
    struct change change;
    bergy_data_files *files;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_table, &table, to_rows, &rows, to_change, &change) ||
        !WITHOUT_GIL(call, bergy_data_files_write(table, rows, &change.options, &call->runtime,
                                                  &files, &call->err))) {
        return NULL;
    }
    return from_data_files(files);
}

static PyObject *data_files_list(struct call *call, PyObject *args)
{
    bergy_data_files *files;

    (void)call;
    if (!PyArg_ParseTuple(args, "O&", to_data_files, &files)) {
        return NULL;
    }
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && bergy_data_files_at(files, i) != NULL; i++) {
        append_item(&list, from_data_file(bergy_data_files_at(files, i), PyTuple_GetItem(args, 0)));
    }
    return list;
}

EXPORT_FUNCTIONS(FUNCTION(data_file_describe), FUNCTION(data_file_partition_text),
                 FUNCTION(data_file_partition), FUNCTION(data_file_metrics),
                 FUNCTION(data_file_details), FUNCTION(data_files_write), FUNCTION(data_files_list))

/* Rows as the bytes of a Parquet file, which is how `bergy-sql` sends them to the command. */
#include <stdlib.h>
#include <string.h>

#include "native.h"

struct bytes {
    char *data;
    size_t len;
};

static bergy_status gather(void *context, const void *data, size_t len, bergy_error *err)
{
    struct bytes *bytes = context;
    char *grown = realloc(bytes->data, bytes->len + len + 1);

    if (grown == NULL) {
        *err = (bergy_error){ .status = BERGY_NO_MEMORY, .message = "out of memory" };
        return err->status;
    }
    memcpy(grown + bytes->len, data, len);
    *bytes = (struct bytes){ grown, bytes->len + len };
    return BERGY_OK;
}

static PyObject *parquet_bytes(struct call *call, PyObject *args)
{
    struct bytes bytes = { 0 };
    bergy_files_write_options options = { sizeof options, .format = "parquet", .write = gather,
                                          .write_context = &bytes, .runtime = &call->runtime };
    struct ArrowArrayStream *rows;
    PyObject *result = NULL;

    if (PyArg_ParseTuple(args, "O&", to_rows, &rows) &&
        WITHOUT_GIL(call, bergy_files_write(rows, "-", &options, NULL, &call->err))) {
        result = PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.len);
    }
    free(bytes.data);
    return result;
}

EXPORT_FUNCTIONS(FUNCTION(parquet_bytes))

/* Bindings for the calls by which other processes take a part of a job. */
#include "native.h"

static PyObject *io_export_grant(struct call *call, PyObject *args)
{
    bergy_io *io;
    char *text;

    if (!PyArg_ParseTuple(args, "O&", to_io, &io) ||
        !WITHOUT_GIL(call, bergy_io_export_grant(io, &text, &call->err))) {
        return NULL;
    }
    return from_owned_text(text);
}

static PyObject *io_import_grant(struct call *call, PyObject *args)
{
    const char *text;
    bergy_io *base, *io;

    if (!PyArg_ParseTuple(args, "sO&", &text, to_io, &base) ||
        !WITHOUT_GIL(call, bergy_io_import_grant(text, base, &io, &call->err))) {
        return NULL;
    }
    return from_io(io);
}

static PyObject *copy_task_run(struct call *call, PyObject *args)
{
    const char *text;
    bergy_io *source, *target;

    return none_if(
        PyArg_ParseTuple(args, "sO&O&", &text, to_io, &source, to_io, &target) &&
        WITHOUT_GIL(call, bergy_copy_task_run(text, source, target, &call->runtime, &call->err)));
}

EXPORT_FUNCTIONS(FUNCTION(io_export_grant), FUNCTION(io_import_grant), FUNCTION(copy_task_run))

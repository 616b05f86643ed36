/* Bindings for the single files of bergy/io.h, and for where a table puts new ones. */
#include "native.h"

#include <unistd.h>

struct guarded_output {
    bergy_output *output; /* NULL once it has ended, and while a call uses it. */
    pid_t process;
};

static void release_input(void *handle)
{
    bergy_input_close(handle);
}

/* A forked child must not remove the file that its parent is writing. */
static void release_output(void *handle)
{
    struct guarded_output *self = handle;
    if (self->process == getpid()) {
        bergy_output_abort(self->output);
    }
    PyMem_Free(self);
}

static const struct handle_kind input_kind = { "bergy.input", release_input };
static const struct handle_kind output_kind = { "bergy.output", release_output };

static int to_input(PyObject *object, void *out)
{
    return to_handle(&input_kind, object, out);
}

static int to_output(PyObject *object, void *out)
{
    return to_handle(&output_kind, object, out);
}

static PyObject *input_open(struct call *call, PyObject *args)
{
    const char *location;
    bergy_input *input;
    bergy_io *io;

    if (!PyArg_ParseTuple(args, "O&s", to_io, &io, &location) ||
        !WITHOUT_GIL(call, bergy_input_open(io, location, &input, &call->err))) {
        return NULL;
    }
    unsigned long long size = bergy_input_size_bytes(input);
    return Py_BuildValue("NK", from_handle(&input_kind, input), size);
}

static PyObject *input_read(struct call *call, PyObject *args)
{
    bergy_input *input;
    uint64_t offset;
    Py_buffer into;

    if (!PyArg_ParseTuple(args, "O&O&w*", to_input, &input, to_count, &offset, &into)) {
        return NULL;
    }
    bool done =
        WITHOUT_GIL(call, bergy_input_read(input, offset, into.buf, (size_t)into.len, &call->err));
    PyBuffer_Release(&into);
    return none_if(done);
}

static PyObject *output_create(struct call *call, PyObject *args)
{
    const char *location;
    bergy_output *output;
    bergy_io *io;

    if (!PyArg_ParseTuple(args, "O&s", to_io, &io, &location) ||
        !WITHOUT_GIL(call, bergy_output_create(io, location, &output, &call->err))) {
        return NULL;
    }
    struct guarded_output *self = PyMem_Malloc(sizeof *self);
    if (self == NULL) {
        bergy_output_abort(output);
        return PyErr_NoMemory();
    }
    *self = (struct guarded_output){ output, getpid() };
    return from_handle(&output_kind, self);
}

/* Takes the output from its handle, so that no other thread can use it meanwhile. */
static bergy_output *take(struct guarded_output *self)
{
    bergy_output *output = self->output;

    if (output == NULL || self->process != getpid()) {
        PyErr_SetString(PyExc_RuntimeError,
                        "the file is closed, or another thread or process is writing it");
        return NULL;
    }
    self->output = NULL;
    return output;
}

static PyObject *output_write(struct call *call, PyObject *args)
{
    struct guarded_output *self;
    Py_buffer data;
    bool done = false;

    if (!PyArg_ParseTuple(args, "O&y*", to_output, &self, &data)) {
        return NULL;
    }
    bergy_output *output = take(self);
    if (output != NULL) {
        done =
            WITHOUT_GIL(call, bergy_output_write(output, data.buf, (size_t)data.len, &call->err));
        self->output = output;
    }
    PyBuffer_Release(&data);
    return none_if(done);
}

static PyObject *output_finish(struct call *call, PyObject *args)
{
    struct guarded_output *self;
    bergy_output *output = PyArg_ParseTuple(args, "O&", to_output, &self) ? take(self) : NULL;

    return none_if(output != NULL && WITHOUT_GIL(call, bergy_output_finish(output, &call->err)));
}

static PyObject *io_replace(struct call *call, PyObject *args)
{
    const char *location;
    bergy_io *io;
    Py_buffer data;

    if (!PyArg_ParseTuple(args, "O&sy*", to_io, &io, &location, &data)) {
        return NULL;
    }
    bool done =
        WITHOUT_GIL(call, bergy_io_replace(io, location, data.buf, (size_t)data.len, &call->err));
    PyBuffer_Release(&data);
    return none_if(done);
}

static PyObject *io_remove(struct call *call, PyObject *args)
{
    const char *location;
    bergy_io *io;

    return none_if(PyArg_ParseTuple(args, "O&s", to_io, &io, &location) &&
                   WITHOUT_GIL(call, bergy_io_remove(io, location, &call->err)));
}

static PyObject *data_location(struct call *call, PyObject *args)
{
    const char *table_location, *name;
    bergy_properties properties;
    char *text;

    if (!PyArg_ParseTuple(args, "sO&s", &table_location, to_properties, &properties, &name) ||
        !call_check(call,
                    bergy_data_location(table_location, properties, name, &text, &call->err))) {
        return NULL;
    }
    return from_owned_text(text);
}

static PyObject *metadata_folder(struct call *call, PyObject *args)
{
    const char *table_location;
    bergy_properties properties;
    char *text;

    if (!PyArg_ParseTuple(args, "sO&", &table_location, to_properties, &properties) ||
        !call_check(call, bergy_metadata_folder(table_location, properties, &text, &call->err))) {
        return NULL;
    }
    return from_owned_text(text);
}

EXPORT_FUNCTIONS(FUNCTION(data_location), FUNCTION(metadata_folder), FUNCTION(input_open),
                 FUNCTION(input_read), FUNCTION(output_create), FUNCTION(output_write),
                 FUNCTION(output_finish), FUNCTION(io_replace), FUNCTION(io_remove))

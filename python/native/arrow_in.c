/* Arrow data on its way into the library, which pulls it without the GIL. */
#include "native.h"

#include <errno.h>

/*
 * A Python iterator as a stream. Unlike the streams that pyarrow exports, it keeps what the
 * iterator raises, KeyboardInterrupt included. It lives no longer than its call.
 */
struct pulled {
    struct ArrowArrayStream stream;
    struct call *call;
    struct ArrowSchema *schema;
    PyObject *arrays;
};

static int pulled_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    struct pulled *self = stream->private_data;
    *out = *self->schema;
    self->schema->release = NULL;
    return out->release != NULL ? 0 : EINVAL;
}

static int pulled_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct pulled *self = stream->private_data;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *capsule = PyIter_Next(self->arrays);
    struct ArrowArray *array =
        capsule != NULL ? PyCapsule_GetPointer(capsule, ARRAY_CAPSULE) : NULL;
    int code = 0;

    *out = (struct ArrowArray){ 0 };
    if (array != NULL) {
        *out = *array;
        array->release = NULL;
    } else if (PyErr_Occurred()) {
        call_catch(self->call);
        code = ECANCELED;
    }
    Py_XDECREF(capsule);
    PyGILState_Release(gil);
    return code;
}

static const char *pulled_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the iterator of batches failed";
}

static void pulled_release(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static struct ArrowArrayStream *pull(PyObject *pair)
{
    struct pulled *self = call_scratch(1, sizeof *self);
    PyObject *schema, *arrays;

    if (self == NULL || !PyArg_ParseTuple(pair, "OO", &schema, &arrays)) {
        return NULL;
    }
    self->call = call_current();
    self->schema = PyCapsule_GetPointer(schema, SCHEMA_CAPSULE);
    self->arrays = self->schema != NULL ? call_keep(PyObject_GetIter(arrays)) : NULL;
    self->stream =
        (struct ArrowArrayStream){ pulled_schema, pulled_next, pulled_error, pulled_release, self };
    return self->arrays != NULL ? &self->stream : NULL;
}

/* The stream stays in its capsule, which releases it if the library is never reached. */
int to_rows(PyObject *object, void *out)
{
    struct ArrowArrayStream **stream = out;

    if (object == Py_None) {
        *stream = NULL;
        return 1;
    }
    *stream = PyTuple_Check(object) ? pull(object) : PyCapsule_GetPointer(object, STREAM_CAPSULE);
    return *stream != NULL && unwrap_stream(*stream);
}

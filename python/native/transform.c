/* Bindings for bergy/transform.h. A value is a tuple of its kind, its scale and its content. */
#include "native.h"

static bool is_real(bergy_kind kind)
{
    return kind == BERGY_KIND_FLOAT || kind == BERGY_KIND_DOUBLE;
}

static bool to_content(PyObject *content, bergy_value *value)
{
    Py_ssize_t len = 0;

    if (is_real(value->kind)) {
        return PyArg_Parse(content, "d", &value->real);
    }
    if (value->kind == BERGY_KIND_DECIMAL) {
        return PyArg_Parse(content, "(LK)", &value->integer_high, &value->integer);
    }
    if (value->kind < BERGY_KIND_STRING) {
        return PyArg_Parse(content, "L", &value->integer);
    }
    bool done = PyArg_Parse(content, "y#", &value->data, &len);
    value->len = (size_t)len;
    return done;
}

static int to_value(PyObject *object, void *out)
{
    bergy_value *value = out;
    PyObject *content;

    *value = (bergy_value){ 0 };
    if (!PyArg_ParseTuple(object, "IiO", &value->kind, &value->scale, &content)) {
        return 0;
    }
    value->is_null = content == Py_None;
    return value->is_null || to_content(content, value);
}

PyObject *from_typed_value(bergy_value value)
{
    int kind = (int)value.kind;

    if (value.is_null || value.kind == BERGY_KIND_UNKNOWN) {
        return Py_BuildValue("iiO", kind, 0, Py_None);
    }
    if (is_real(value.kind)) {
        return Py_BuildValue("iid", kind, 0, value.real);
    }
    if (value.kind == BERGY_KIND_DECIMAL) {
        return Py_BuildValue("ii(LK)", kind, value.scale, (long long)value.integer_high,
                             (unsigned long long)value.integer);
    }
    return value.kind < BERGY_KIND_STRING
               ? Py_BuildValue("iiL", kind, 0, (long long)value.integer)
               : Py_BuildValue("iiy#", kind, 0, value.data, (Py_ssize_t)value.len);
}

static PyObject *transform_accepts(struct call *call, PyObject *args)
{
    const char *transform;
    int kind;

    (void)call;
    return PyArg_ParseTuple(args, "si", &transform, &kind)
               ? PyBool_FromLong(bergy_transform_accepts(transform, (bergy_kind)kind))
               : NULL;
}

static PyObject *transform_apply(struct call *call, PyObject *args)
{
    const char *transform;
    bergy_value value, result;

    if (!PyArg_ParseTuple(args, "sO&", &transform, to_value, &value) ||
        !call_check(call, bergy_transform_apply(transform, &value, &result, &call->err))) {
        return NULL;
    }
    return from_typed_value(result);
}

/* The stream outlives this call, so the rows must come from a stream capsule. */
static PyObject *transform_apply_rows(struct call *call, PyObject *args)
{
    const char *transform;
    PyObject *capsule;
    struct ArrowArrayStream *rows, results;

    if (!PyArg_ParseTuple(args, "sO!", &transform, &PyCapsule_Type, &capsule) ||
        !to_rows(capsule, &rows) ||
        !WITHOUT_GIL(call, bergy_transform_apply_rows(transform, rows, &results, &call->err))) {
        return NULL;
    }
    return from_stream(&results);
}

static PyObject *transform_result_text(struct call *call, PyObject *args)
{
    const char *transform;
    bergy_value value;
    char *text;
    size_t len;

    if (!PyArg_ParseTuple(args, "sO&", &transform, to_value, &value) ||
        !call_check(call,
                    bergy_transform_result_text(transform, &value, &text, &len, &call->err))) {
        return NULL;
    }
    PyObject *result = PyUnicode_FromStringAndSize(text, (Py_ssize_t)len);
    bergy_free(text);
    return result;
}

static PyObject *value_hash(struct call *call, PyObject *args)
{
    bergy_value value;
    int32_t hash;

    if (!PyArg_ParseTuple(args, "O&", to_value, &value) ||
        !call_check(call, bergy_value_hash(&value, &hash, &call->err))) {
        return NULL;
    }
    return PyLong_FromLong(hash);
}

EXPORT_FUNCTIONS(FUNCTION(transform_accepts), FUNCTION(transform_apply),
                 FUNCTION(transform_apply_rows), FUNCTION(transform_result_text),
                 FUNCTION(value_hash))

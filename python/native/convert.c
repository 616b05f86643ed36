/* Plain values and handles, between Python and C. */
#include "native.h"

void *convert_each(PyObject *sequence, int (*convert)(PyObject *, void *), size_t item_size,
                   size_t *count)
{
    PyObject *tuple = call_keep(PySequence_Tuple(sequence));
    if (tuple == NULL) {
        return NULL;
    }
    *count = (size_t)PyTuple_Size(tuple);
    char *items = call_scratch(*count, item_size);
    for (size_t i = 0; items != NULL && i < *count; i++) {
        if (!convert(PyTuple_GetItem(tuple, (Py_ssize_t)i), items + i * item_size)) {
            return NULL;
        }
    }
    return items;
}

static int to_text(PyObject *object, void *out)
{
    return PyArg_Parse(object, "s", out);
}

int to_strings(PyObject *object, void *out)
{
    struct strings *strings = out;
    strings->items = convert_each(object, to_text, sizeof(char *), &strings->count);
    return strings->items != NULL;
}

int to_name(PyObject *object, void *out)
{
    struct strings parts;
    if (!to_strings(object, &parts)) {
        return 0;
    }
    *(bergy_identifier *)out = (bergy_identifier){ parts.items, parts.count };
    return 1;
}

static int to_property(PyObject *pair, void *out)
{
    bergy_property *property = out;
    return PyArg_ParseTuple(pair, "ss:property", &property->key, &property->value);
}

int to_properties(PyObject *object, void *out)
{
    bergy_properties *properties = out;
    PyObject *pairs = call_keep(PyDict_Items(object));
    if (pairs == NULL) {
        return 0;
    }
    properties->items =
        convert_each(pairs, to_property, sizeof(bergy_property), &properties->count);
    return properties->items != NULL;
}

int to_count(PyObject *object, void *out)
{
    long long value = object != Py_None ? PyLong_AsLongLong(object) : 0;
    if (value < 0 && !PyErr_Occurred()) {
        PyErr_Format(PyExc_ValueError, "a count, size or limit cannot be negative: %lld", value);
    }
    *(uint64_t *)out = (uint64_t)value;
    return value >= 0;
}

int parse_options(PyObject *options, const char *format, const char *const *names, ...)
{
    PyObject *positional = call_keep(PyTuple_New(0));
    PyObject *copy = positional != NULL ? call_keep(PyDict_Copy(options)) : NULL;
    va_list outputs;

    if (copy == NULL) {
        return 0;
    }
    va_start(outputs, names);
    int parsed = PyArg_VaParseTupleAndKeywords(positional, copy, format, (char **)names, outputs);
    va_end(outputs);
    return parsed;
}

PyObject *from_text(const char *text)
{
    return text != NULL ? PyUnicode_FromString(text) : Py_NewRef(Py_None);
}

PyObject *from_message(const char *text)
{
    return text != NULL ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace")
                        : Py_NewRef(Py_None);
}

PyObject *from_owned_text(char *text)
{
    PyObject *result = from_text(text);
    bergy_free(text);
    return result;
}

bool append_to_kept(PyObject *list, PyObject *item)
{
    bool appended = item != NULL && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return appended;
}

void append_item(PyObject **list, PyObject *item)
{
    if (*list != NULL && (item == NULL || PyList_Append(*list, item) != 0)) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(item);
}

PyObject *from_name(bergy_identifier name)
{
    PyObject *parts = PyList_New(0);
    for (size_t i = 0; parts != NULL && i < name.count; i++) {
        append_item(&parts, from_text(name.parts[i]));
    }
    PyObject *result = parts != NULL ? PyList_AsTuple(parts) : NULL;
    Py_XDECREF(parts);
    return result;
}

PyObject *from_properties(bergy_properties properties)
{
    PyObject *result = PyDict_New();
    for (size_t i = 0; result != NULL && i < properties.count; i++) {
        PyObject *value = from_text(properties.items[i].value);
        if (value == NULL || PyDict_SetItemString(result, properties.items[i].key, value) != 0) {
            Py_CLEAR(result);
        }
        Py_XDECREF(value);
    }
    return result;
}

PyObject *none_if(bool succeeded)
{
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

static void release_handle(PyObject *capsule)
{
    const struct handle_kind *kind = PyCapsule_GetContext(capsule);
    kind->release(PyCapsule_GetPointer(capsule, kind->name));
}

PyObject *from_handle(const struct handle_kind *kind, void *handle)
{
    PyObject *capsule = PyCapsule_New(handle, kind->name, release_handle);
    if (capsule == NULL) {
        kind->release(handle);
        return NULL;
    }
    PyCapsule_SetContext(capsule, (void *)kind);
    return capsule;
}

int to_handle(const struct handle_kind *kind, PyObject *object, void *out)
{
    if (!PyCapsule_IsValid(object, kind->name)) {
        PyErr_Format(PyExc_TypeError, "expected a %s handle", kind->name);
        return 0;
    }
    *(void **)out = PyCapsule_GetPointer(object, kind->name);
    return 1;
}

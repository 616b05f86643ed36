/* bergy/schema.h. Python holds schemas as its own objects, so they cross as JSON. */
#include "native.h"

static void release_schema(void *handle)
{
    bergy_schema_free(handle);
}

static const struct handle_kind schema_kind = { "bergy.schema", release_schema };

int to_schema(PyObject *object, void *out)
{
    struct call *call = call_current();
    bergy_schema **schema = out;
    const char *text;

    *schema = NULL;
    return object == Py_None || (PyArg_Parse(object, "s", &text) &&
                                 call_convert(call, bergy_schema_parse(text, schema, &call->err)) &&
                                 call_keep(from_handle(&schema_kind, *schema)) != NULL);
}

static PyObject *json_of(struct call *call, const bergy_schema *schema)
{
    char *json;
    return call_check(call, bergy_schema_to_json(schema, &json, &call->err)) ? from_owned_text(json)
                                                                             : NULL;
}

PyObject *from_schema(const bergy_schema *schema)
{
    return json_of(call_current(), schema);
}

static PyObject *schema_parse(struct call *call, PyObject *args)
{
    bergy_schema *schema;
    return PyArg_ParseTuple(args, "O&", to_schema, &schema) ? json_of(call, schema) : NULL;
}

static PyObject *schema_from_arrow(struct call *call, PyObject *args)
{
    PyObject *capsule;
    int format_version;
    bergy_schema *schema;

    if (!PyArg_ParseTuple(args, "Oi", &capsule, &format_version)) {
        return NULL;
    }
    const struct ArrowSchema *arrow = PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE);
    if (arrow == NULL ||
        !call_check(call, bergy_schema_from_arrow(arrow, format_version, &schema, &call->err))) {
        return NULL;
    }
    PyObject *json = json_of(call, schema);
    bergy_schema_free(schema);
    return json;
}

static PyObject *schema_to_arrow(struct call *call, PyObject *args)
{
    bergy_schema *schema;
    struct ArrowSchema arrow;

    if (!PyArg_ParseTuple(args, "O&", to_schema, &schema) ||
        !call_check(call,
                    bergy_schema_to_arrow(schema, BERGY_LAYOUT_DEFAULT, &arrow, &call->err))) {
        return NULL;
    }
    return from_arrow_schema(&arrow);
}

static PyObject *schema_find(struct call *call, PyObject *args)
{
    bergy_schema *schema;
    const char *name;
    int ignore_case;

    (void)call;
    if (!PyArg_ParseTuple(args, "O&sp", to_schema, &schema, &name, &ignore_case)) {
        return NULL;
    }
    const bergy_field *field = bergy_schema_find(schema, name, ignore_case);
    return field != NULL ? PyLong_FromLong(bergy_field_id(field)) : Py_NewRef(Py_None);
}

static PyObject *take_metadata_text(const char **at)
{
    int32_t len;
    memcpy(&len, *at, sizeof len);
    *at += sizeof len + (size_t)len;
    return PyUnicode_DecodeUTF8(*at - len, len, "replace");
}

/* Keys and values in turn. Unlike pyarrow, it keeps their order and the keys that repeat. */
static PyObject *schema_metadata(struct call *call, PyObject *args)
{
    PyObject *capsule;
    int32_t pairs = 0;

    (void)call;
    const struct ArrowSchema *arrow = PyArg_ParseTuple(args, "O", &capsule)
                                          ? PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE)
                                          : NULL;
    if (arrow == NULL) {
        return NULL;
    }
    const char *at = arrow->metadata;
    if (at != NULL) {
        memcpy(&pairs, at, sizeof pairs);
        at += sizeof pairs;
    }
    PyObject *texts = PyList_New(0);
    for (int64_t i = 0; texts != NULL && i < 2 * (int64_t)pairs; i++) {
        append_item(&texts, take_metadata_text(&at));
    }
    return texts;
}

EXPORT_FUNCTIONS(FUNCTION(schema_metadata), FUNCTION(schema_parse), FUNCTION(schema_from_arrow),
                 FUNCTION(schema_to_arrow), FUNCTION(schema_find))

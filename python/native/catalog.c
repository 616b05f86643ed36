/* Bindings for bergy/catalog.h and bergy/io.h. */
#include "native.h"

static void release_catalog(void *handle)
{
    bergy_catalog_release(handle);
}

static void release_io(void *handle)
{
    bergy_io_release(handle);
}

static const struct handle_kind catalog_kind = { "bergy.catalog", release_catalog };
static const struct handle_kind io_kind = { "bergy.io", release_io };

int to_catalog(PyObject *object, void *out)
{
    return to_handle(&catalog_kind, object, out);
}

PyObject *from_io(bergy_io *io)
{
    return from_handle(&io_kind, io);
}

int to_io(PyObject *object, void *out)
{
    *(bergy_io **)out = NULL;
    return object == Py_None || to_handle(&io_kind, object, out);
}

static PyObject *io_new(struct call *call, PyObject *args)
{
    bergy_properties properties, relocations;
    bergy_io *io;

    if (!PyArg_ParseTuple(args, "O&O&", to_properties, &properties, to_properties, &relocations) ||
        !WITHOUT_GIL(call, bergy_io_new(properties, &io, &call->err))) {
        return NULL;
    }
    for (size_t i = 0; i < relocations.count; i++) {
        bergy_property move = relocations.items[i];
        if (!call_check(call, bergy_io_relocate(io, move.key, move.value, &call->err))) {
            bergy_io_release(io);
            return NULL;
        }
    }
    return from_io(io);
}

static PyObject *setting_notice(struct call *call, PyObject *args)
{
    const char *key;
    int of_table = 0;
    bergy_error notice;

    (void)call;
    if (!PyArg_ParseTuple(args, "sp", &key, &of_table)) {
        return NULL;
    }
    if ((of_table ? bergy_property_check_key : bergy_setting_check_key)(key, &notice) == BERGY_OK) {
        Py_RETURN_NONE;
    }
    return from_message(notice.message);
}

static PyObject *table_io(struct call *call, PyObject *args)
{
    bergy_table *table;

    (void)call;
    if (!PyArg_ParseTuple(args, "O&", to_table, &table)) {
        return NULL;
    }
    bergy_io *io = bergy_table_io(table);
    return Py_BuildValue("NN", from_io(bergy_io_retain(io)),
                         from_properties(bergy_io_properties(io)));
}

static PyObject *identifier_parse(struct call *call, PyObject *args)
{
    const char *text;
    bergy_identifier *name;

    if (!PyArg_ParseTuple(args, "s", &text) ||
        !call_check(call, bergy_identifier_parse(text, &name, &call->err))) {
        return NULL;
    }
    PyObject *result = from_name(*name);
    bergy_free(name);
    return result;
}

static PyObject *catalog_open(struct call *call, PyObject *args)
{
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    bergy_catalog *catalog;

    if (!PyArg_ParseTuple(args, "zO&zzO&", &options.name, to_properties, &options.properties,
                          &options.config_file, &options.local_folder, to_count,
                          &options.ignore_configuration) ||
        !WITHOUT_GIL(call, bergy_catalog_open(&options, &catalog, &call->err))) {
        return NULL;
    }
    return from_handle(&catalog_kind, catalog);
}

static PyObject *catalog_describe(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;

    (void)call;
    if (!PyArg_ParseTuple(args, "O&", to_catalog, &catalog)) {
        return NULL;
    }
    return Py_BuildValue("sN", bergy_catalog_name(catalog),
                         from_properties(bergy_catalog_properties(catalog)));
}

static PyObject *catalog_has_type(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    const char *type;

    (void)call;
    return PyArg_ParseTuple(args, "O&s", to_catalog, &catalog, &type)
               ? PyBool_FromLong(bergy_catalog_has_type(catalog, type))
               : NULL;
}

bool parse_target(PyObject *args, bergy_catalog **catalog, bergy_identifier *name)
{
    return PyArg_ParseTuple(args, "O&O&", to_catalog, catalog, to_name, name);
}

PyObject *test_name(struct call *call, PyObject *args, name_tester test)
{
    bergy_catalog *catalog;
    bergy_identifier name;
    bool exists;

    if (!parse_target(args, &catalog, &name) ||
        !WITHOUT_GIL(call, test(catalog, name, &exists, &call->err))) {
        return NULL;
    }
    return PyBool_FromLong(exists);
}

PyObject *move_name(struct call *call, PyObject *args, name_mover move)
{
    bergy_catalog *catalog;
    bergy_identifier from, to;

    return none_if(
        PyArg_ParseTuple(args, "O&O&O&", to_catalog, &catalog, to_name, &from, to_name, &to) &&
        WITHOUT_GIL(call, move(catalog, from, to, &call->err)));
}

PyObject *drop_name(struct call *call, PyObject *args, name_dropper drop)
{
    bergy_catalog *catalog;
    bergy_identifier name;

    return none_if(parse_target(args, &catalog, &name) &&
                   WITHOUT_GIL(call, drop(catalog, name, &call->err)));
}

static PyObject *create_namespace(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    bergy_identifier name;
    bergy_properties properties;

    return none_if(
        PyArg_ParseTuple(args, "O&O&O&", to_catalog, &catalog, to_name, &name, to_properties,
                         &properties) &&
        WITHOUT_GIL(call, bergy_catalog_create_namespace(catalog, name, properties, &call->err)));
}

static PyObject *drop_namespace(struct call *call, PyObject *args)
{
    return drop_name(call, args, bergy_catalog_drop_namespace);
}

static PyObject *namespace_exists(struct call *call, PyObject *args)
{
    return test_name(call, args, bergy_catalog_namespace_exists);
}

static PyObject *namespace_properties(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    bergy_identifier name;
    bergy_properties *found;

    if (!parse_target(args, &catalog, &name) ||
        !WITHOUT_GIL(call, bergy_catalog_namespace_properties(catalog, name, &found, &call->err))) {
        return NULL;
    }
    PyObject *result = from_properties(*found);
    bergy_free(found);
    return result;
}

static PyObject *update_namespace(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    bergy_identifier name;
    bergy_properties updates;
    struct strings removals;

    return none_if(
        PyArg_ParseTuple(args, "O&O&O&O&", to_catalog, &catalog, to_name, &name, to_properties,
                         &updates, to_strings, &removals) &&
        WITHOUT_GIL(call, bergy_catalog_update_namespace(catalog, name, updates, removals.items,
                                                         removals.count, &call->err)));
}

static bergy_status collect_name(void *context, bergy_identifier name, bergy_error *err)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *item = from_name(name);
    bool added = item != NULL && PyList_Append(context, item) == 0 && PyErr_CheckSignals() == 0;

    (void)err;
    if (!added) {
        call_catch(call_current());
    }
    Py_XDECREF(item);
    PyGILState_Release(gil);
    return added ? BERGY_OK : BERGY_CANCELLED;
}

PyObject *list_names(struct call *call, PyObject *args, name_lister list)
{
    bergy_catalog *catalog;
    bergy_identifier parent;
    PyObject *names = call_keep(PyList_New(0));

    if (names == NULL || !parse_target(args, &catalog, &parent) ||
        !WITHOUT_GIL(call, list(catalog, parent, collect_name, names, &call->err))) {
        return NULL;
    }
    return Py_NewRef(names);
}

static PyObject *list_namespaces(struct call *call, PyObject *args)
{
    return list_names(call, args, bergy_catalog_list_namespaces);
}

static PyObject *list_tables(struct call *call, PyObject *args)
{
    return list_names(call, args, bergy_catalog_list_tables);
}

static PyObject *table_exists(struct call *call, PyObject *args)
{
    return test_name(call, args, bergy_catalog_table_exists);
}

static PyObject *rename_table(struct call *call, PyObject *args)
{
    return move_name(call, args, bergy_catalog_rename_table);
}

static PyObject *drop_table(struct call *call, PyObject *args)
{
    return drop_name(call, args, bergy_catalog_drop_table);
}

EXPORT_FUNCTIONS(FUNCTION(io_new), FUNCTION(setting_notice), FUNCTION(table_io),
                 FUNCTION(identifier_parse), FUNCTION(catalog_open), FUNCTION(catalog_describe),
                 FUNCTION(catalog_has_type), FUNCTION(create_namespace), FUNCTION(drop_namespace),
                 FUNCTION(namespace_exists), FUNCTION(namespace_properties),
                 FUNCTION(update_namespace), FUNCTION(list_namespaces), FUNCTION(list_tables),
                 FUNCTION(table_exists), FUNCTION(rename_table), FUNCTION(drop_table))

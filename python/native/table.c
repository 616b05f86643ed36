/* Bindings for bergy/table.h. */
#include "native.h"

static void release_table(void *handle)
{
    bergy_table_release(handle);
}

static const struct handle_kind table_kind = { "bergy.table", release_table };

int to_table(PyObject *object, void *out)
{
    return to_handle(&table_kind, object, out);
}

PyObject *from_table(bergy_table *table)
{
    return from_handle(&table_kind, table);
}

int to_definition(PyObject *object, void *out)
{
    bergy_table_definition *definition = out;

    *definition = (bergy_table_definition)BERGY_INIT(bergy_table_definition);
    return PyArg_ParseTuple(object, "O&zzzO&Lz|O&", to_schema, &definition->schema,
                            &definition->partition_by, &definition->sort_by, &definition->location,
                            to_properties, &definition->properties, &definition->format_version,
                            &definition->cluster_by, to_count, &definition->keep_field_ids);
}

static PyObject *create_table(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    bergy_identifier name;
    bergy_table_definition definition;
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_catalog, &catalog, to_name, &name, to_definition,
                          &definition) ||
        !WITHOUT_GIL(call,
                     bergy_catalog_create_table(catalog, name, &definition, &table, &call->err))) {
        return NULL;
    }
    return from_table(table);
}

static PyObject *load_table(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    bergy_identifier name;
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&O&", to_catalog, &catalog, to_name, &name) ||
        !WITHOUT_GIL(call, bergy_catalog_load_table(catalog, name, &table, &call->err))) {
        return NULL;
    }
    return from_table(table);
}

static PyObject *register_table(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    bergy_identifier name;
    const char *location;
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&O&s", to_catalog, &catalog, to_name, &name, &location) ||
        !WITHOUT_GIL(call,
                     bergy_catalog_register_table(catalog, name, location, &table, &call->err))) {
        return NULL;
    }
    return from_table(table);
}

static PyObject *table_open(struct call *call, PyObject *args)
{
    bergy_io *io;
    const char *location;
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&s", to_io, &io, &location) ||
        !WITHOUT_GIL(call, bergy_table_open(io, location, &table, &call->err))) {
        return NULL;
    }
    return from_table(table);
}

static PyObject *open_folder(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    const char *folder;
    bergy_io *io;
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&sO&", to_catalog, &catalog, &folder, to_io, &io) ||
        !WITHOUT_GIL(call, bergy_catalog_open_folder(catalog, folder, io, &table, &call->err))) {
        return NULL;
    }
    return from_table(table);
}

static PyObject *table_refresh(struct call *call, PyObject *args)
{
    bergy_table *table, *fresh;

    if (!PyArg_ParseTuple(args, "O&", to_table, &table) ||
        !WITHOUT_GIL(call, bergy_table_refresh(table, &fresh, &call->err))) {
        return NULL;
    }
    return from_table(fresh);
}

static PyObject *table_at_version(struct call *call, PyObject *args)
{
    bergy_table *table, *version;
    const char *location, *json;

    if (!PyArg_ParseTuple(args, "O&sz", to_table, &table, &location, &json) ||
        !WITHOUT_GIL(call,
                     json != NULL
                         ? bergy_table_at_saved_version(table, location, json, &version, &call->err)
                         : bergy_table_at_version(table, location, &version, &call->err))) {
        return NULL;
    }
    return from_table(version);
}

static PyObject *table_commit(struct call *call, PyObject *args)
{
    bergy_table *table, *next;
    const char *requirements, *updates;

    if (!PyArg_ParseTuple(args, "O&ss", to_table, &table, &requirements, &updates) ||
        !WITHOUT_GIL(call, bergy_table_commit(table, requirements, updates, &next, &call->err))) {
        return NULL;
    }
    return from_table(next);
}

/* A schema's JSON, which expr_check takes, leaves out the declared SQL types. */
static PyObject *table_check_filter(struct call *call, PyObject *args)
{
    bergy_table *table;
    bergy_expr *filter;
    int ignore_case;

    return none_if(
        PyArg_ParseTuple(args, "O&O&p", to_table, &table, to_expr, &filter, &ignore_case) &&
        call_check(call,
                   bergy_expr_check(filter, bergy_table_schema(table), ignore_case, &call->err)));
}

typedef bergy_status (*text_getter)(const bergy_table *, char **, bergy_error *);

static PyObject *get_text(struct call *call, PyObject *args, text_getter get)
{
    bergy_table *table;
    char *text;

    if (!PyArg_ParseTuple(args, "O&", to_table, &table) ||
        !WITHOUT_GIL(call, get(table, &text, &call->err))) {
        return NULL;
    }
    return from_owned_text(text);
}

static PyObject *table_metadata_json(struct call *call, PyObject *args)
{
    return get_text(call, args, bergy_table_metadata_json);
}

static bergy_status schema_json(const bergy_table *table, char **out, bergy_error *err)
{
    return bergy_schema_to_json(bergy_table_schema(table), out, err);
}

static PyObject *table_schema_json(struct call *call, PyObject *args)
{
    return get_text(call, args, schema_json);
}

static PyObject *table_export(struct call *call, PyObject *args)
{
    return get_text(call, args, bergy_table_export);
}

static PyObject *table_partition_by(struct call *call, PyObject *args)
{
    return get_text(call, args, bergy_table_partition_by);
}

static PyObject *table_sort_by(struct call *call, PyObject *args)
{
    return get_text(call, args, bergy_table_sort_by);
}

EXPORT_FUNCTIONS(FUNCTION(create_table), FUNCTION(load_table), FUNCTION(register_table),
                 FUNCTION(table_open), FUNCTION(table_refresh), FUNCTION(table_commit),
                 FUNCTION(table_at_version), FUNCTION(table_export), FUNCTION(table_schema_json),
                 FUNCTION(table_metadata_json), FUNCTION(table_partition_by),
                 FUNCTION(table_sort_by), FUNCTION(table_check_filter), FUNCTION(open_folder))

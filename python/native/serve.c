/* Bindings for bergy/serve.h. */
#include "native.h"

/* The package stops every server before its handle goes, except in a forked child. */
struct running {
    bergy_server *server; /* NULL once it has stopped. */
    PyObject *log;        /* May be NULL. */
};

static void release_running(void *handle)
{
    struct running *running = handle;

    if (running->server == NULL) {
        Py_XDECREF(running->log);
        free(running);
    }
}

static const struct handle_kind server_kind = { "bergy.server", release_running };

static int to_running(PyObject *object, void *out)
{
    return to_handle(&server_kind, object, out);
}

static void log_event(void *context, const bergy_server_event *event)
{
    PyObject *log = ((struct running *)context)->log;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result =
        PyObject_CallFunction(log, "LzzsNKN", (long long)event->timestamp_ms, event->client,
                              event->address, event->operation, from_message(event->subject),
                              event->status, from_message(event->message));

    if (result == NULL) {
        PyErr_WriteUnraisable(log);
    }
    Py_XDECREF(result);
    PyGILState_Release(gil);
}

static bool read_options(PyObject *given, bergy_server_options *options, PyObject **log)
{
    static const char *const names[] = { "listen",
                                         "allow_locations",
                                         "read_only",
                                         "tls_cert",
                                         "tls_key",
                                         "behind_proxy",
                                         "vend_role",
                                         "maintain",
                                         "maintain_every",
                                         "maintain_threads",
                                         "maintain_memory",
                                         "log",
                                         NULL };
    struct strings allowed = { 0 };

    if (!parse_options(given, "|zO&O&zzO&zO&O&O&O&O:serve", names, &options->listen, to_strings,
                       &allowed, to_count, &options->read_only, &options->tls_certificate_file,
                       &options->tls_key_file, to_count, &options->behind_proxy,
                       &options->vend_role_arn, to_count, &options->maintain, to_count,
                       &options->maintain_interval_ms, to_count, &options->maintain_threads,
                       to_count, &options->maintain_memory_bytes, log)) {
        return false;
    }
    options->allowed_locations = allowed.items;
    options->allowed_location_count = allowed.count;
    return true;
}

static PyObject *server_start(struct call *call, PyObject *args)
{
    bergy_server_options options = BERGY_INIT(bergy_server_options);
    bergy_catalog *catalog;
    PyObject *given;
    PyObject *log = NULL;

    if (!PyArg_ParseTuple(args, "O&O", to_catalog, &catalog, &given) ||
        !read_options(given, &options, &log)) {
        return NULL;
    }
    struct running *running = calloc(1, sizeof *running);
    if (running == NULL) {
        return PyErr_NoMemory();
    }
    PyObject *handle = call_keep(from_handle(&server_kind, running));
    if (handle == NULL) {
        return NULL;
    }
    running->log = Py_XNewRef(log);
    options.log = log != NULL ? log_event : NULL;
    options.context = running;
    return WITHOUT_GIL(call, bergy_server_start(catalog, &options, &running->server, &call->err))
               ? Py_BuildValue("(Os)", handle, bergy_server_uri(running->server))
               : NULL;
}

static PyObject *server_stop(struct call *call, PyObject *args)
{
    struct running *running;

    if (!PyArg_ParseTuple(args, "O&", to_running, &running)) {
        return NULL;
    }
    bergy_server *server = running->server;
    running->server = NULL;
    return none_if(WITHOUT_GIL(call, (bergy_server_stop(server), BERGY_OK)));
}

static int to_right(PyObject *object, void *out)
{
    bergy_client_right *right = out;
    return PyArg_ParseTuple(object, "O&O&", to_name, &right->space, to_count, &right->right);
}

static PyObject *add_client(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    const char *name;
    PyObject *given;
    size_t count = 0;
    char *secret;

    if (!PyArg_ParseTuple(args, "O&sO", to_catalog, &catalog, &name, &given)) {
        return NULL;
    }
    const bergy_client_right *rights = convert_each(given, to_right, sizeof *rights, &count);
    return rights != NULL && WITHOUT_GIL(call, bergy_catalog_add_client(catalog, name, rights,
                                                                        count, &secret, &call->err))
               ? from_owned_text(secret)
               : NULL;
}

static PyObject *revoke_client(struct call *call, PyObject *args)
{
    bergy_catalog *catalog;
    const char *name;

    return none_if(PyArg_ParseTuple(args, "O&s", to_catalog, &catalog, &name) &&
                   WITHOUT_GIL(call, bergy_catalog_revoke_client(catalog, name, &call->err)));
}

static bergy_status note_client(void *clients, const bergy_client *client, bergy_error *err)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *rights = PyList_New(0);

    (void)err;
    for (size_t i = 0; rights != NULL && i < client->right_count; i++) {
        append_item(&rights, Py_BuildValue("(NK)", from_name(client->rights[i].space),
                                           client->rights[i].right));
    }
    PyObject *item =
        rights != NULL ? Py_BuildValue("(sLN)", client->name, (long long)client->created_ms, rights)
                       : NULL;
    return call_back(gil, append_to_kept(clients, item));
}

static PyObject *list_clients(struct call *call, PyObject *args)
{
    PyObject *clients = call_keep(PyList_New(0));
    bergy_catalog *catalog;

    return clients != NULL && PyArg_ParseTuple(args, "O&", to_catalog, &catalog) &&
                   WITHOUT_GIL(
                       call, bergy_catalog_list_clients(catalog, note_client, clients, &call->err))
               ? Py_NewRef(clients)
               : NULL;
}

EXPORT_FUNCTIONS(FUNCTION(server_start), FUNCTION(server_stop), FUNCTION(add_client),
                 FUNCTION(revoke_client), FUNCTION(list_clients))

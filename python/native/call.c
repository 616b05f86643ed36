/* What surrounds every call: resources, the GIL, signals, progress and errors. */
#include "native.h"

#include <time.h>

/* Taking the GIL from a busy thread costs its switch interval, 5 ms, so it is not done often. */
#define SIGNAL_INTERVAL_MS 100

static PyObject *make_error;
static PyObject *current_resources;
static _Thread_local struct call *current;
static _Thread_local int64_t last_signal_check_ms;

static PyObject *import_name(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *value = module != NULL ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return value;
}

bool call_connect(void)
{
    make_error = import_name("bergy.exceptions", "_from_status");
    current_resources = make_error != NULL ? import_name("bergy._resources", "current") : NULL;
    return current_resources != NULL;
}

struct call *call_current(void)
{
    return current;
}

void call_catch(struct call *call)
{
    PyObject *type, *value, *traceback;

    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback != NULL) {
        PyException_SetTraceback(value, traceback);
    }
    if (call->raised == NULL) {
        call->raised = Py_XNewRef(value);
    }
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
}

/* An engine's own threads are never made to wait for the GIL: they cannot run signal handlers. */
static bool signal_check_is_due(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (now_ms - last_signal_check_ms < SIGNAL_INTERVAL_MS) {
        return false;
    }
    last_signal_check_ms = now_ms;
    return PyGILState_GetThisThreadState() != NULL;
}

static bool tell_progress(PyObject *callback, const bergy_progress *progress)
{
    PyObject *result = PyObject_CallFunction(callback, "KKKK", (unsigned long long)progress->rows,
                                             (unsigned long long)progress->total_rows,
                                             (unsigned long long)progress->bytes,
                                             (unsigned long long)progress->total_bytes);
    Py_XDECREF(result);
    return result != NULL;
}

/*
 * Plans and streams keep this callback after the call that made them has ended. So it uses the
 * thread's current call, and not `context`.
 */
static bool on_progress(void *context, const bergy_progress *progress)
{
    struct call *call = current;

    (void)context;
    if (call == NULL) {
        return true;
    }
    if (call->raised == NULL && (call->progress != NULL || signal_check_is_due())) {
        PyGILState_STATE gil = PyGILState_Ensure();
        if (PyErr_CheckSignals() != 0 ||
            (call->progress != NULL && !tell_progress(call->progress, progress))) {
            call_catch(call);
        }
        PyGILState_Release(gil);
    }
    return call->raised == NULL;
}

void call_enter(struct call *call, PyObject *progress)
{
    *call = (struct call){
        .runtime = { .struct_size = sizeof call->runtime, .progress = on_progress },
        .progress = progress,
        .outer = current,
    };
    current = call;
}

void call_leave(struct call *call)
{
    current = call->outer;
}

bool call_check(struct call *call, bergy_status status)
{
    call->err.status = status;
    return status == BERGY_OK;
}

bool call_resume(struct call *call, bergy_status status)
{
    PyEval_RestoreThread(call->thread);
    return call_check(call, status);
}

bergy_status call_back(PyGILState_STATE gil, bool succeeded)
{
    if (!succeeded) {
        call_catch(current);
    }
    PyGILState_Release(gil);
    return succeeded ? BERGY_OK : BERGY_CANCELLED;
}

PyObject *call_keep(PyObject *object)
{
    if (object == NULL) {
        return NULL;
    }
    if (current->kept == NULL) {
        current->kept = PyList_New(0);
    }
    bool kept = current->kept != NULL && PyList_Append(current->kept, object) == 0;
    Py_DECREF(object);
    return kept ? object : NULL;
}

static void free_scratch(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, NULL));
}

void *call_scratch(size_t count, size_t size)
{
    void *memory = PyMem_Calloc(count, size);
    PyObject *owner = memory != NULL ? PyCapsule_New(memory, NULL, free_scratch) : PyErr_NoMemory();

    if (owner == NULL) {
        PyMem_Free(memory);
    }
    return call_keep(owner) != NULL ? memory : NULL;
}

static bool read_resources(struct call *call)
{
    PyObject *resources = call_keep(PyObject_CallNoArgs(current_resources));
    PyObject *progress;

    if (resources == NULL ||
        !PyArg_ParseTuple(resources, "O&O&O", to_count, &call->runtime.threads, to_count,
                          &call->runtime.memory_budget_bytes, &progress)) {
        return false;
    }
    call->progress = progress != Py_None ? progress : NULL;
    return true;
}

/*
 * Raises the call's failure. If a commit may have landed, that is reported in preference to the
 * exception that interrupted it.
 */
static void raise_failure(const struct call *call, const char *function_name)
{
    PyObject *error = call->raised != NULL && call->err.status != BERGY_COMMIT_UNKNOWN
                          ? Py_NewRef(call->raised)
                          : PyObject_CallFunction(make_error, "iNs", (int)call->err.status,
                                                  from_message(call->err.message), function_name);
    if (error != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
        Py_DECREF(error);
    }
}

int call_convert(struct call *call, bergy_status status)
{
    if (!call_check(call, status)) {
        raise_failure(call, "");
    }
    return status == BERGY_OK;
}

PyObject *call_function(const struct function *function, PyObject *args)
{
    struct call call;

    call_enter(&call, NULL);
    PyObject *result = read_resources(&call) ? function->run(&call, args) : NULL;
    call_leave(&call);
    if (result == NULL && PyErr_Occurred()) {
        call_catch(&call);
    }
    if (call.raised != NULL) {
        Py_CLEAR(result);
    }
    Py_XDECREF(call.kept);
    if (result == NULL) {
        raise_failure(&call, function->name);
    }
    Py_XDECREF(call.raised);
    return result;
}

/*
 * The extension module `bergy._core`: the public C API, function by function, for the typed package
 * to build on. python/bergy/_core.pyi lists what it exports. Handles are capsules.
 */
#ifndef BERGY_NATIVE_H
#define BERGY_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdio.h>
#include <stdlib.h>

#include "bergy/bergy.h"

/* One entry into the library. Calls nest when a callback runs Python code that enters it again. */
struct call {
    bergy_error err;
    bergy_runtime runtime;
    PyObject *progress; /* The user's callback, borrowed, or NULL. */
    PyObject *raised;   /* What a callback or a signal handler raised, which ends the call. */
    PyObject *kept;     /* A list of what the arguments borrow from, or NULL. */
    PyThreadState *thread;
    struct call *outer;
};

/* Returns NULL either with a Python exception set, or with a failure in `call->err`. */
struct function {
    const char *name;
    PyObject *(*run)(struct call *call, PyObject *args);
};

/* A file's functions, which end with a zeroed entry. */
struct topic {
    const struct function *functions;
    struct topic *next;
};

extern struct topic *topics;

/* Puts a file's functions in the module as it is loaded, so that no list of files is kept. */
#define EXPORT_FUNCTIONS(...)                                                                      \
    __attribute__((constructor)) static void export_functions(void)                                \
    {                                                                                              \
        static const struct function functions[] = { __VA_ARGS__, { 0 } };                         \
        static struct topic topic = { functions, NULL };                                           \
        topic.next = topics;                                                                       \
        topics = &topic;                                                                           \
    }

#define FUNCTION(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }

/* call.c */

/* Keeps the package's two hooks: one makes exceptions, and the other tells the resources to use. */
bool call_connect(void);

PyObject *call_function(const struct function *function, PyObject *args);

/* These two need no GIL, and do nothing but make `call` the thread's current one and undo that. */
void call_enter(struct call *call, PyObject *progress);
void call_leave(struct call *call);

/* Moves the exception that is set into `call->raised`. */
void call_catch(struct call *call);

/* Records a status, and returns whether it is BERGY_OK. */
bool call_check(struct call *call, bergy_status status);
bool call_resume(struct call *call, bergy_status status);

/* As call_check(), for an argument's converter, which Python requires to raise if it fails. */
int call_convert(struct call *call, bergy_status status);

/* As call_check(), with the GIL released while `work` is evaluated. */
#define WITHOUT_GIL(call, work) ((call)->thread = PyEval_SaveThread(), call_resume((call), (work)))

struct call *call_current(void);

/*
 * Ends a callback that took the GIL. If it failed, the Python exception that is set ends the call.
 */
bergy_status call_back(PyGILState_STATE gil, bool succeeded);

/* Takes a new reference, or NULL, and lends it until the current call ends. */
PyObject *call_keep(PyObject *object);

/* Zeroed memory that lasts until the current call ends. */
void *call_scratch(size_t count, size_t size);

/* convert.c. Each `to_` function is a converter for "O&", and its comment names what it fills. */

struct strings {
    const char *const *items;
    size_t count;
};

int to_strings(PyObject *object, void *out);    /* struct strings */
int to_name(PyObject *object, void *out);       /* bergy_identifier */
int to_properties(PyObject *object, void *out); /* bergy_properties, from a dict */
int to_count(PyObject *object, void *out);      /* uint64_t; None is 0 */

/* Reads a dict as keyword arguments. */
int parse_options(PyObject *options, const char *format, const char *const *names, ...);

/*
 * Converts each item of a sequence into an array that lasts until the current call ends. It works
 * on a copy, since another thread may change a list while the GIL is released.
 */
void *convert_each(PyObject *sequence, int (*convert)(PyObject *, void *), size_t item_size,
                   size_t *count);

PyObject *from_text(const char *text); /* NULL is None. */
/* The same for a message, which may have been cut in the middle of a character. */
PyObject *from_message(const char *text);
PyObject *from_owned_text(char *text);
PyObject *from_name(bergy_identifier name);
PyObject *from_properties(bergy_properties properties);
PyObject *none_if(bool succeeded);

/* Takes a new reference to `item`, or NULL. After a failure, `*list` is NULL. */
void append_item(PyObject **list, PyObject *item);

/* The same for a list that the call keeps. Returns whether it succeeded. */
bool append_to_kept(PyObject *list, PyObject *item);

/* The package's bergy_hint_writer. It needs no GIL. */
bool write_hint(const bergy_hint *hint, char *out, size_t size);

/* Owned handles. Each `from_` function takes its handle over, also on failure. */
struct handle_kind {
    const char *name;
    void (*release)(void *handle);
};

PyObject *from_handle(const struct handle_kind *kind, void *handle);
int to_handle(const struct handle_kind *kind, PyObject *object, void *out);

/* These are in the file of their topic. */

int to_catalog(PyObject *object, void *out);

typedef bergy_status (*name_lister)(bergy_catalog *, bergy_identifier, bergy_name_visitor, void *,
                                    bergy_error *);
typedef bergy_status (*name_tester)(bergy_catalog *, bergy_identifier, bool *, bergy_error *);
typedef bergy_status (*name_mover)(bergy_catalog *, bergy_identifier, bergy_identifier,
                                   bergy_error *);
typedef bergy_status (*name_dropper)(bergy_catalog *, bergy_identifier, bergy_error *);

/* Reads the arguments of a call that takes a catalog and a name. */
bool parse_target(PyObject *args, bergy_catalog **catalog, bergy_identifier *name);
PyObject *list_names(struct call *call, PyObject *args, name_lister list);
PyObject *test_name(struct call *call, PyObject *args, name_tester test);
PyObject *move_name(struct call *call, PyObject *args, name_mover move);
PyObject *drop_name(struct call *call, PyObject *args, name_dropper drop);

int to_io(PyObject *object, void *out); /* None is NULL. */
PyObject *from_io(bergy_io *io);

int to_table(PyObject *object, void *out);
int to_definition(PyObject *object, void *out);
PyObject *from_table(bergy_table *table);

int to_schema(PyObject *object, void *out);        /* From text. None is NULL. */
PyObject *from_schema(const bergy_schema *schema); /* Borrows it; see Schema._from_native. */
PyObject *from_typed_value(bergy_value value);     /* See `_stored.from_native`. */
int to_expr(PyObject *object, void *out);          /* None is NULL. */
int to_plan(PyObject *object, void *out);
PyObject *from_plan(bergy_plan *plan);

struct tasks {
    size_t *indexes; /* NULL is all. */
    size_t count;
};

int to_tasks(PyObject *object, void *out);
int to_scan_options(PyObject *object, void *out);

/* Holds the transaction for this call, so that no other thread can use it meanwhile. */
int to_transaction(PyObject *object, void *out);

/* Options of a write, from a dict, with room for its report. */
struct change {
    bergy_change_options options;
    bergy_change_report report;
};

int to_merge(PyObject *object, void *out); /* bergy_merge *, with room for its counts. */
int to_change(PyObject *object, void *out);
PyObject *report_if(bool succeeded, const struct change *change);

/* A data file's record, which keeps its `owner` alive. */
int to_data_file(PyObject *object, void *out);
PyObject *from_data_file(const bergy_data_file *file, PyObject *owner);
int to_data_files(PyObject *object, void *out);
PyObject *from_data_files(bergy_data_files *files);

/*
 * Fills a `struct ArrowArrayStream *`, for the library to take over during this call, from a stream
 * capsule or from a schema capsule and an iterator of array capsules. None is NULL.
 */
int to_rows(PyObject *object, void *out);

/* Capsules of the Arrow PyCapsule protocol. They take their argument over, also on failure. */
PyObject *from_stream(struct ArrowArrayStream *stream);
PyObject *from_batches(bergy_batches *batches);
PyObject *from_arrow_schema(struct ArrowSchema *schema);

/* Takes a stream that from_stream() made back to the library's own. Others are left alone. */
bool unwrap_stream(struct ArrowArrayStream *stream);

#define SCHEMA_CAPSULE "arrow_schema"
#define ARRAY_CAPSULE "arrow_array"
#define STREAM_CAPSULE "arrow_array_stream"

#endif

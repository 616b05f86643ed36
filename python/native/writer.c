/* Bindings for bergy/writer.h. */
#include "native.h"

/* The committing thread never needs the GIL, so these may wait for it while they hold that. */
static void release_writer(void *handle)
{
    bergy_writer_free(handle);
}

static void release_ticket(void *handle)
{
    bergy_ticket_free(handle);
}

static const struct handle_kind writer_kind = { "bergy.writer", release_writer };
static const struct handle_kind ticket_kind = { "bergy.ticket", release_ticket };

static int to_writer(PyObject *object, void *out)
{
    return to_handle(&writer_kind, object, out);
}

static int to_ticket(PyObject *object, void *out)
{
    return to_handle(&ticket_kind, object, out);
}

static PyObject *writer_open(struct call *call, PyObject *args)
{
    bergy_writer_options options = { sizeof options, .runtime = &call->runtime };
    struct change change;
    bergy_table *table;
    bergy_writer *writer;

    if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&", to_table, &table, to_count,
                          &options.commit_every_ms, to_count, &options.commit_rows, to_count,
                          &options.commit_bytes, to_count, &options.max_pending_bytes, to_change,
                          &change)) {
        return NULL;
    }
    options.branch = change.options.branch;
    options.snapshot_properties = change.options.snapshot_properties;
    options.truncate_timestamps = change.options.truncate_timestamps;
    return WITHOUT_GIL(call, bergy_writer_open(table, &options, &writer, &call->err))
               ? from_handle(&writer_kind, writer)
               : NULL;
}

static PyObject *writer_append(struct call *call, PyObject *args)
{
    struct change change = { .report = BERGY_INIT(bergy_change_report) };
    struct ArrowArrayStream *rows;
    bergy_writer *writer;

    bool done = PyArg_ParseTuple(args, "O&O&", to_writer, &writer, to_rows, &rows) &&
                WITHOUT_GIL(call, bergy_writer_append(writer, rows, &call->runtime, &change.report,
                                                      &call->err));
    return report_if(done, &change);
}

static PyObject *writer_submit(struct call *call, PyObject *args)
{
    struct ArrowArrayStream *rows;
    bergy_writer *writer;
    bergy_ticket *ticket;

    bool done =
        PyArg_ParseTuple(args, "O&O&", to_writer, &writer, to_rows, &rows) &&
        WITHOUT_GIL(call, bergy_writer_submit(writer, rows, &call->runtime, &ticket, &call->err));
    return done ? from_handle(&ticket_kind, ticket) : NULL;
}

static PyObject *writer_flush(struct call *call, PyObject *args)
{
    bergy_writer *writer;

    return none_if(PyArg_ParseTuple(args, "O&", to_writer, &writer) &&
                   WITHOUT_GIL(call, bergy_writer_flush(writer, &call->runtime, &call->err)));
}

static PyObject *writer_close(struct call *call, PyObject *args)
{
    bergy_writer *writer;

    return none_if(PyArg_ParseTuple(args, "O&", to_writer, &writer) &&
                   WITHOUT_GIL(call, bergy_writer_close(writer, &call->runtime, &call->err)));
}

static PyObject *ticket_is_done(struct call *call, PyObject *args)
{
    bergy_ticket *ticket;
    uint64_t wait_ms;

    if (!PyArg_ParseTuple(args, "O&O&", to_ticket, &ticket, to_count, &wait_ms)) {
        return NULL;
    }
    call->thread = PyEval_SaveThread();
    bool is_done = bergy_ticket_is_done(ticket, wait_ms);
    call_resume(call, BERGY_OK);
    return PyBool_FromLong(is_done);
}

static PyObject *ticket_wait(struct call *call, PyObject *args)
{
    struct change change = { .report = BERGY_INIT(bergy_change_report) };
    bergy_ticket *ticket;

    bool done =
        PyArg_ParseTuple(args, "O&", to_ticket, &ticket) &&
        WITHOUT_GIL(call, bergy_ticket_wait(ticket, &call->runtime, &change.report, &call->err));
    return report_if(done, &change);
}

EXPORT_FUNCTIONS(FUNCTION(writer_open), FUNCTION(writer_append), FUNCTION(writer_submit),
                 FUNCTION(writer_flush), FUNCTION(writer_close), FUNCTION(ticket_is_done),
                 FUNCTION(ticket_wait))

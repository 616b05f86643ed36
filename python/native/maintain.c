/* Bindings for bergy/maintain.h. */
#include "native.h"

/* It must not move, since the options point to it. */
struct maintenance {
    bergy_maintain_options options;
    PyObject *reports; /* A list that the call keeps. */
    bool has_failure;
};

static PyObject *from_job(const bergy_job_report *job)
{
    return Py_BuildValue("(sKN(KKKKKKKKK))", job->job, job->outcome, from_message(job->message),
                         job->commits, job->files_before, job->bytes_before, job->files_after,
                         job->bytes_after, job->snapshots_expired, job->refs_expired,
                         job->files_deleted, job->bytes_deleted);
}

static bergy_status note_report(void *context, const bergy_maintenance_report *report,
                                bergy_error *err)
{
    struct maintenance *maintenance = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *jobs = PyList_New(0);

    (void)err;
    for (size_t i = 0; jobs != NULL && i < report->job_count; i++) {
        append_item(&jobs, from_job(report->jobs[i]));
    }
    maintenance->has_failure |= report->outcome == BERGY_OUTCOME_FAILED;
    PyObject *item = jobs != NULL
                         ? Py_BuildValue("(NKNN)", from_name(report->name), report->outcome,
                                         from_message(report->summary), jobs)
                         : NULL;
    return call_back(gil, append_to_kept(maintenance->reports, item));
}

static int to_maintenance(PyObject *object, void *out)
{
    struct maintenance *maintenance = out;
    bergy_maintain_options *options = &maintenance->options;

    *maintenance = (struct maintenance){ .options = { sizeof *options, .visit = note_report,
                                                      .context = maintenance,
                                                      .runtime = &call_current()->runtime },
                                         .reports = call_keep(PyList_New(0)) };
    return maintenance->reports != NULL &&
           PyArg_ParseTuple(object, "O&O&", to_count, &options->dry_run, to_count,
                            &options->time_limit_ms);
}

static PyObject *table_maintain(struct call *call, PyObject *args)
{
    struct maintenance maintenance;
    bergy_table *table, *after;

    if (!PyArg_ParseTuple(args, "O&O&", to_table, &table, to_maintenance, &maintenance) ||
        !WITHOUT_GIL(call, bergy_table_maintain(table, &maintenance.options, &after, &call->err))) {
        return NULL;
    }
    return Py_BuildValue("(NO)", from_table(after), maintenance.reports);
}

/* A table's failure is among the reports, which an exception would lose. */
static PyObject *catalog_maintain(struct call *call, PyObject *args)
{
    struct maintenance maintenance;
    bergy_catalog *catalog;
    PyObject *given;
    size_t count = 0;

    if (!PyArg_ParseTuple(args, "O&OO&", to_catalog, &catalog, &given, to_maintenance,
                          &maintenance)) {
        return NULL;
    }
    const bergy_identifier *names = convert_each(given, to_name, sizeof *names, &count);
    if (names == NULL) {
        return NULL;
    }
    if (!WITHOUT_GIL(call, bergy_catalog_maintain(catalog, names, count, &maintenance.options,
                                                  &call->err))) {
        bool is_reported = maintenance.has_failure && call->err.status != BERGY_CANCELLED &&
                           call->err.status != BERGY_NO_MEMORY;
        if (!is_reported) {
            return NULL;
        }
        call_check(call, BERGY_OK);
    }
    return Py_NewRef(maintenance.reports);
}

EXPORT_FUNCTIONS(FUNCTION(table_maintain), FUNCTION(catalog_maintain))

/* Bindings for bergy/compact.h. */
#include "native.h"

static void release_compaction(void *handle)
{
    bergy_compaction_free(handle);
}

static const struct handle_kind compaction_kind = { "bergy.compaction", release_compaction };

static int to_compaction(PyObject *object, void *out)
{
    return to_handle(&compaction_kind, object, out);
}

static bool read_options(PyObject *given, bergy_compaction_options *out)
{
    static const char *const names[] = {
        "strategy",          "sort_by",           "row_filter",     "branch",
        "target_file_bytes", "min_file_bytes",    "max_file_bytes", "min_input_files",
        "min_delete_files",  "min_deleted_ratio", "min_overlap",    "rewrite_all",
        "max_group_bytes",   "max_commits",       "tiered",         NULL,
    };
    return parse_options(given, "|O&zO&zO&O&O&O&O&ddO&O&O&O&", names, to_count, &out->strategy,
                         &out->sort_by, to_expr, &out->filter, &out->branch, to_count,
                         &out->target_file_bytes, to_count, &out->min_file_bytes, to_count,
                         &out->max_file_bytes, to_count, &out->min_input_files, to_count,
                         &out->min_delete_files, &out->min_deleted_ratio, &out->min_overlap,
                         to_count, &out->rewrite_all, to_count, &out->max_group_bytes, to_count,
                         &out->max_commits, to_count, &out->tiered);
}

static PyObject *compaction_plan(struct call *call, PyObject *args)
{
    bergy_compaction_options options = { sizeof options, .runtime = &call->runtime };
    bergy_compaction *plan;
    bergy_table *table;
    PyObject *given;

    if (!PyArg_ParseTuple(args, "O&O!", to_table, &table, &PyDict_Type, &given) ||
        !read_options(given, &options) ||
        !WITHOUT_GIL(call, bergy_compaction_plan(table, &options, &plan, &call->err))) {
        return NULL;
    }
    return from_handle(&compaction_kind, plan);
}

static PyObject *compaction_groups(struct call *call, PyObject *args)
{
    bergy_compaction_group group = BERGY_INIT(bergy_compaction_group);
    bergy_compaction *plan;

    (void)call;
    PyObject *list = PyArg_ParseTuple(args, "O&", to_compaction, &plan) ? PyList_New(0) : NULL;
    for (size_t i = 0; list != NULL && bergy_compaction_group_at(plan, i, &group); i++) {
        append_item(&list, Py_BuildValue("(NsKKKKKKKd)", from_text(group.partition), group.reason,
                                         group.files, group.bytes, group.rows, group.delete_files,
                                         group.expected_files, group.expected_bytes,
                                         group.deleted_rows, group.overlap));
    }
    return list;
}

static PyObject *from_report(const bergy_rewrite_report *report)
{
    return Py_BuildValue("(LKKKKKKK)", report->snapshot_id, report->commits, report->files_before,
                         report->bytes_before, report->files_after, report->bytes_after,
                         report->delete_files_removed, report->groups_failed);
}

static PyObject *from_rewrite(bergy_table *table, const bergy_rewrite_report *report)
{
    return Py_BuildValue("(NN)", from_table(table), from_report(report));
}

static PyObject *compaction_run(struct call *call, PyObject *args)
{
    bergy_rewrite_report report = BERGY_INIT(bergy_rewrite_report);
    bergy_compaction *plan;
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&", to_compaction, &plan) ||
        !WITHOUT_GIL(call, bergy_compaction_run(plan, &report, &table, &call->err))) {
        return NULL;
    }
    return from_rewrite(table, &report);
}

static PyObject *compaction_export(struct call *call, PyObject *args)
{
    bergy_compaction *plan;
    uint64_t group;
    char *text;

    if (!PyArg_ParseTuple(args, "O&O&", to_compaction, &plan, to_count, &group) ||
        !WITHOUT_GIL(call, bergy_compaction_export(plan, group, &text, &call->err))) {
        return NULL;
    }
    return from_owned_text(text);
}

static PyObject *compaction_rewrite(struct call *call, PyObject *args)
{
    const char *group;
    bergy_io *io;
    char *text;

    if (!PyArg_ParseTuple(args, "sO&", &group, to_io, &io) ||
        !WITHOUT_GIL(call,
                     bergy_compaction_rewrite(group, io, &call->runtime, &text, &call->err))) {
        return NULL;
    }
    return from_owned_text(text);
}

static PyObject *compaction_commit(struct call *call, PyObject *args)
{
    bergy_rewrite_report report = BERGY_INIT(bergy_rewrite_report);
    bergy_compaction *plan;
    struct strings results;
    bergy_table *table;

    if (!PyArg_ParseTuple(args, "O&O&", to_compaction, &plan, to_strings, &results) ||
        !WITHOUT_GIL(call, bergy_compaction_commit(plan, results.items, results.count, &report,
                                                   &table, &call->err))) {
        return NULL;
    }
    return from_rewrite(table, &report);
}

static PyObject *rewrite(struct call *call, PyObject *args,
                         __typeof__(bergy_table_rewrite_deletes) *run)
{
    bergy_rewrite_options options = { sizeof options, .runtime = &call->runtime };
    bergy_rewrite_report report = BERGY_INIT(bergy_rewrite_report);
    bergy_table *table, *after;

    if (!PyArg_ParseTuple(args, "O&z|O&", to_table, &table, &options.branch, to_count,
                          &options.target_bytes) ||
        !WITHOUT_GIL(call, run(table, &options, &report, &after, &call->err))) {
        return NULL;
    }
    return from_rewrite(after, &report);
}

static PyObject *rewrite_deletes(struct call *call, PyObject *args)
{
    return rewrite(call, args, bergy_table_rewrite_deletes);
}

static PyObject *rewrite_manifests(struct call *call, PyObject *args)
{
    return rewrite(call, args, bergy_table_rewrite_manifests);
}

static PyObject *transaction_compact(struct call *call, PyObject *args)
{
    bergy_compaction_options options = { sizeof options, .runtime = &call->runtime };
    bergy_rewrite_report report = BERGY_INIT(bergy_rewrite_report);
    bergy_transaction *transaction;
    PyObject *given;

    if (!PyArg_ParseTuple(args, "O&O!", to_transaction, &transaction, &PyDict_Type, &given) ||
        !read_options(given, &options) ||
        !WITHOUT_GIL(call, bergy_transaction_compact(transaction, &options, &report, &call->err))) {
        return NULL;
    }
    return from_report(&report);
}

static PyObject *rewrite_as_step(struct call *call, PyObject *args,
                                 __typeof__(bergy_transaction_rewrite_deletes) *run)
{
    bergy_rewrite_options options = { sizeof options, .runtime = &call->runtime };
    bergy_rewrite_report report = BERGY_INIT(bergy_rewrite_report);
    bergy_transaction *transaction;

    if (!PyArg_ParseTuple(args, "O&z|O&", to_transaction, &transaction, &options.branch, to_count,
                          &options.target_bytes) ||
        !WITHOUT_GIL(call, run(transaction, &options, &report, &call->err))) {
        return NULL;
    }
    return from_report(&report);
}

static PyObject *transaction_rewrite_deletes(struct call *call, PyObject *args)
{
    return rewrite_as_step(call, args, bergy_transaction_rewrite_deletes);
}

static PyObject *transaction_rewrite_manifests(struct call *call, PyObject *args)
{
    return rewrite_as_step(call, args, bergy_transaction_rewrite_manifests);
}

EXPORT_FUNCTIONS(FUNCTION(compaction_plan), FUNCTION(compaction_groups), FUNCTION(compaction_run),
                 FUNCTION(compaction_export), FUNCTION(compaction_rewrite),
                 FUNCTION(compaction_commit), FUNCTION(rewrite_deletes),
                 FUNCTION(rewrite_manifests), FUNCTION(transaction_compact),
                 FUNCTION(transaction_rewrite_deletes), FUNCTION(transaction_rewrite_manifests))

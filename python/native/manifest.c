/* Bindings for bergy/manifest.h. */
#include "native.h"

static void release_manifests(void *handle)
{
    bergy_manifests_free(handle);
}

static void release_entries(void *handle)
{
    bergy_manifest_entries_free(handle);
}

static const struct handle_kind manifests_kind = { "bergy.manifests", release_manifests };
static const struct handle_kind entries_kind = { "bergy.manifest_entries", release_entries };

static int to_manifests(PyObject *object, void *out)
{
    return to_handle(&manifests_kind, object, out);
}

static PyObject *from_manifest(const bergy_manifest *m)
{
    return Py_BuildValue("sLiILLLLLLLLL", m->path, (long long)m->size_bytes, m->spec_id,
                         m->has_deletes, (long long)m->sequence_number,
                         (long long)m->min_sequence_number, (long long)m->added_snapshot_id,
                         (long long)m->added_files, (long long)m->existing_files,
                         (long long)m->deleted_files, (long long)m->added_rows,
                         (long long)m->existing_rows, (long long)m->deleted_rows);
}

static PyObject *table_manifests(struct call *call, PyObject *args)
{
    bergy_manifest manifest = BERGY_INIT(bergy_manifest);
    bergy_manifests *manifests;
    bergy_table *table;
    long long snapshot_id;

    if (!PyArg_ParseTuple(args, "O&L", to_table, &table, &snapshot_id) ||
        !WITHOUT_GIL(call, bergy_table_manifests(table, snapshot_id, &manifests, &call->err))) {
        return NULL;
    }
    PyObject *handle = call_keep(from_handle(&manifests_kind, manifests));
    PyObject *list = handle != NULL ? PyList_New(0) : NULL;
    for (size_t i = 0; list != NULL && bergy_manifests_at(manifests, i, &manifest); i++) {
        append_item(&list, from_manifest(&manifest));
    }
    return list != NULL ? Py_BuildValue("ON", handle, list) : NULL;
}

static PyObject *manifests_read(struct call *call, PyObject *args)
{
    bergy_manifest_entry entry = BERGY_INIT(bergy_manifest_entry);
    bergy_manifest_entries *entries;
    bergy_manifests *manifests;
    uint64_t index;

    if (!PyArg_ParseTuple(args, "O&O&", to_manifests, &manifests, to_count, &index) ||
        !WITHOUT_GIL(call, bergy_manifests_read(manifests, index, &entries, &call->err))) {
        return NULL;
    }
    PyObject *owner = call_keep(from_handle(&entries_kind, entries));
    PyObject *list = owner != NULL ? PyList_New(0) : NULL;
    for (size_t i = 0; list != NULL && bergy_manifest_entries_at(entries, i, &entry); i++) {
        append_item(&list, Py_BuildValue("iLLN", (int)entry.status, (long long)entry.snapshot_id,
                                         (long long)entry.file_sequence_number,
                                         from_data_file(entry.file, owner)));
    }
    return list;
}

static PyObject *plan_snapshot_id(struct call *call, PyObject *args)
{
    bergy_plan *plan;

    (void)call;
    return PyArg_ParseTuple(args, "O&", to_plan, &plan)
               ? PyLong_FromLongLong(bergy_snapshot_id(bergy_plan_snapshot(plan)))
               : NULL;
}

EXPORT_FUNCTIONS(FUNCTION(table_manifests), FUNCTION(manifests_read), FUNCTION(plan_snapshot_id))

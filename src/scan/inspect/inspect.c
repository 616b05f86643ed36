/* The kinds of metadata table, and their rows in batches: selected, filtered and limited. */
#include "scan/inspect/inspect.h"

#include "base/alloc.h"
#include "base/options.h"
#include "column/select.h"
#include "compute/compute.h"
#include "expr/evaluate.h"
#include "scan/inspect/rows.h"
#include "scan/read/columns.h"

/* A row of a wide table's metrics can take many kilobytes, so batches end by size too. */
#define BATCH_BYTES (4 * BG_MIB)
#define ROWS_BETWEEN_CHECKS 256

#define DATA BG_CONTENT_BIT(BG_CONTENT_DATA)
#define POSITIONS BG_CONTENT_BIT(BG_CONTENT_POSITION_DELETES)
#define DELETES (POSITIONS | BG_CONTENT_BIT(BG_CONTENT_EQUALITY_DELETES))

static const struct kind {
    const char *name;
    const enum bg_inspect_id *ids;
    bg_rows_step *step;
    bool of_all_snapshots;
    unsigned contents; /* 0 if it reads no entries. */
} kinds[] = {
    { "snapshots", bg_snapshot_columns, bg_next_snapshot, true, 0 },
    { "history", bg_history_columns, bg_next_history, true, 0 },
    { "metadata_log_entries", bg_metadata_log_columns, bg_next_metadata_file, true, 0 },
    { "refs", bg_ref_columns, bg_next_ref, true, 0 },
    { "manifests", bg_manifest_columns, bg_next_manifest, false, 0 },
    { "partitions", bg_partition_columns, bg_next_partition, false, DATA | DELETES },
    { "entries", bg_entry_columns, bg_next_entry, false, DATA | DELETES },
    { "files", bg_file_columns, bg_next_entry, false, DATA | DELETES },
    { "data_files", bg_file_columns, bg_next_entry, false, DATA },
    { "delete_files", bg_file_columns, bg_next_entry, false, DELETES },
    { "position_deletes", bg_position_columns, bg_next_position, false, POSITIONS },
    { "all_manifests", bg_all_manifest_columns, bg_next_manifest, true, 0 },
    { "all_entries", bg_entry_columns, bg_next_entry, true, DATA | DELETES },
    { "all_files", bg_file_columns, bg_next_entry, true, DATA | DELETES },
    { "all_data_files", bg_file_columns, bg_next_entry, true, DATA },
    { "all_delete_files", bg_file_columns, bg_next_entry, true, DELETES },
};

struct inspection {
    struct bg_source source;
    struct bg_arena arena;
    struct bg_plan *plan;
    const struct kind *kind;
    bergy_runtime runtime;
    struct bg_layout layout;
    const struct bg_filter *filter;
    const struct bg_type *tested; /* The columns of the filter, which are filled apart. */
    size_t batch_rows;
    uint64_t rows_left;
    bool ended;
    struct bg_rows rows;
};

const char *bg_inspect_kind_name(size_t index)
{
    return index < BG_COUNT(kinds) ? kinds[index].name : NULL;
}

static bool is_full(const struct inspection *self, const struct bg_column *batch,
                    const struct bg_column *tested)
{
    return batch->length == self->batch_rows ||
           (self->filter->op == BG_TRUE && batch->length == self->rows_left) ||
           (batch->length > 0 && batch->length % ROWS_BETWEEN_CHECKS == 0 &&
            bg_column_bytes(batch) + bg_column_bytes(tested) > BATCH_BYTES);
}

/* Reads a batch's worth of rows, and keeps those that match, up to the limit. */
static bergy_status fill(struct inspection *self, struct bg_column *batch, bergy_error *err)
{
    struct bg_column tested = { 0 };
    struct bg_buf keep = { 0 };
    bergy_status rc;

    BG_TRY(bg_column_init(batch, self->source.type, err));
    BG_TRY(bg_column_init(&tested, self->tested, err));
    while (!self->ended && !is_full(self, batch, &tested)) {
        BG_TRY(self->kind->step(&self->rows, &self->ended, err));
        if (!self->ended) {
            BG_TRY(bg_inspect_append_row(batch, &self->rows.subject, err));
            BG_TRY(bg_inspect_append_row(&tested, &self->rows.subject, err));
        }
    }
    if (batch->length == 0) {
        goto done;
    }
    BG_TRY(bg_filter_evaluate(self->filter, &tested, &keep, err));
    for (size_t row = 0; row < batch->length; row++) {
        bool is_kept = self->rows_left > 0 && bg_bit_get(keep.data, row);
        bg_bit_put(keep.data, row, is_kept);
        self->rows_left -= is_kept;
    }
    BG_TRY(bg_column_keep(batch, keep.data, err));
done:
    bg_buf_dispose(&keep);
    bg_column_dispose(&tested);
    return rc;
}

static bergy_status inspection_next(struct bg_source *source, struct bg_column *batch,
                                    bergy_error *err)
{
    struct inspection *self = (struct inspection *)source;
    bergy_status rc = BERGY_OK;

    while (batch->length == 0 && !self->ended && self->rows_left > 0) {
        bg_column_dispose(batch);
        BG_TRY(bg_runtime_report(&self->runtime, &source->progress, err));
        BG_TRY(fill(self, batch, err));
    }
    source->progress.rows += batch->length;
done:
    if (rc != BERGY_OK || batch->length == 0) {
        bg_column_dispose(batch);
        self->ended = true;
    }
    return rc;
}

static void dispose_rows(struct bg_rows *rows)
{
    bg_rows_close_deletes(rows);
    bg_buf_dispose(&rows->totals);
    bg_buf_dispose(&rows->ancestors);
    bg_manifest_reader_free(rows->reader);
    bg_keyset_dispose(&rows->manifests_read);
    bg_arena_dispose(&rows->filter_arena);
    bg_arena_dispose(&rows->list_arena);
    bg_arena_dispose(&rows->arena);
}

static void inspection_close(struct bg_source *source)
{
    struct inspection *self = (struct inspection *)source;
    dispose_rows(&self->rows);
    bg_arena_dispose(&self->arena);
    bg_plan_release(self->plan);
    bg_free(self);
}

static bergy_status find_kind(const char *name, const struct kind **out, bergy_error *err)
{
    struct bg_nearest nearest = { .name = name != NULL ? name : "" };
    for (size_t i = 0; i < BG_COUNT(kinds); i++) {
        if (strcmp(kinds[i].name, nearest.name) == 0) {
            *out = &kinds[i];
            return BERGY_OK;
        }
        bg_nearest_offer(&nearest, kinds[i].name);
    }
    bg_error_set(err, BERGY_INVALID, "there is no metadata table '%s'", nearest.name);
    if (nearest.best != NULL) {
        bg_error_append(err, "; did you mean '%s'?", nearest.best);
    }
    return BERGY_INVALID;
}

static bergy_status check_options(const struct inspection *self, const bergy_scan_options *options,
                                  bergy_error *err)
{
    const struct kind *kind = self->kind;
    if (kind->of_all_snapshots &&
        (options->snapshot_id != 0 || options->as_of_ms != 0 || options->ref != NULL)) {
        return bg_fail(err, BERGY_INVALID,
                       "'%s' covers all snapshots, so it takes no snapshot, time or ref",
                       kind->name);
    }
    if (kind->contents == 0 && self->plan->filter->op != BG_TRUE) {
        return bg_fail(err, BERGY_INVALID,
                       "'%s' lists no files, so it takes no filter on the table's rows",
                       kind->name);
    }
    return BERGY_OK;
}

/* `partitions` shows only the fields of the specs that its snapshot uses; the others show all. */
static bergy_status choose_partition(struct inspection *self, const struct bg_type **out,
                                     bergy_error *err)
{
    const struct bg_plan *plan = self->plan;
    struct bg_arena scratch = { 0 };
    struct bg_manifest_list list;
    struct bg_keyset ids = { 0 };
    bergy_status rc;

    *out = bg_unified_partition_type(plan->metadata, &self->arena);
    BG_TRY(bg_allocated(*out, err));
    if (self->kind->ids != bg_partition_columns || plan->snapshot == NULL) {
        return BERGY_OK;
    }
    BG_TRY(bg_snapshot_manifests(plan->snapshot, plan->io, &scratch, &list, err));
    for (size_t i = 0; i < list.count; i++) {
        const struct bg_spec *spec = bg_metadata_spec(plan->metadata, list.items[i].spec_id);
        for (size_t f = 0; spec != NULL && f < spec->field_count; f++) {
            BG_TRY(bg_keyset_add(&ids, bg_str_of(&spec->fields[f].field_id, sizeof(int32_t)), NULL,
                                 err));
        }
    }
    *out = bg_type_select(*out, BG_BUF_ITEMS(&ids.bytes, int32_t), ids.count, &self->arena);
    BG_TRY(bg_allocated(*out, err));
done:
    bg_keyset_dispose(&ids);
    bg_arena_dispose(&scratch);
    return rc;
}

static bergy_status choose_columns(struct inspection *self, const bergy_scan_options *options,
                                   bergy_error *err)
{
    const bergy_schema *schema = self->layout.schema;
    struct bg_buf ids = { 0 };
    bergy_status rc;

    /* A scan's metadata columns, such as `_file`, do not exist here. */
    for (size_t i = 0; i < options->column_count; i++) {
        const bergy_field *field = NULL;
        if (strcmp(options->columns[i], "*") != 0) {
            BG_TRY(
                bg_schema_lookup(schema, options->columns[i], options->ignore_case, &field, err));
        }
    }
    BG_TRY(bg_select_columns(self->plan->metadata, schema, options->columns, options->column_count,
                             options->ignore_case, &self->arena, &self->source.type, err));
    BG_TRY(bg_expr_bind(options->filter, schema, options->ignore_case, &self->arena, &self->filter,
                        err));
    bg_filter_field_ids(self->filter, &ids);
    BG_TRY(bg_buf_status(&ids, err));
    self->tested = bg_type_select(schema->type, BG_BUF_ITEMS(&ids, int32_t),
                                  BG_BUF_COUNT(&ids, int32_t), &self->arena);
    BG_TRY(bg_allocated(self->tested, err));
done:
    bg_buf_dispose(&ids);
    return rc;
}

static bool has_metrics(const struct bg_type *type)
{
    bool found = false;
    for (int32_t id = BG_INSPECT_COLUMN_SIZES; id <= BG_INSPECT_READABLE_METRICS; id++) {
        found |= bg_type_find(type, id, NULL) != NULL;
    }
    return found;
}

bergy_status bg_inspect_open(const struct bg_plan *plan, const char *kind,
                             const bergy_scan_options *options, const bergy_runtime *runtime,
                             struct bg_source **out, bergy_error *err)
{
    struct inspection *self = BG_NEW(struct inspection);
    const struct bg_type *partition = NULL;
    bergy_status rc;

    *out = NULL;
    if (self == NULL) {
        return bg_no_memory(err);
    }
    self->source = (struct bg_source){ .next = inspection_next, .close = inspection_close };
    self->plan = bg_plan_retain(plan);
    self->runtime = *runtime;
    self->batch_rows = options->batch_rows > 0 ? options->batch_rows : BG_BATCH_ROWS;
    self->rows_left = options->has_limit ? options->limit : UINT64_MAX;
    BG_TRY(find_kind(kind, &self->kind, err));
    BG_TRY(check_options(self, options, err));
    BG_TRY(choose_partition(self, &partition, err));
    BG_TRY(bg_layout_new(plan->metadata, self->kind->ids, partition, &self->arena, &self->layout,
                         err));
    BG_TRY(choose_columns(self, options, err));
    self->rows = (struct bg_rows){
        .plan = plan,
        .runtime = &self->runtime,
        .of_all_snapshots = self->kind->of_all_snapshots,
        .contents = self->kind->contents,
        .with_deleted = self->kind->ids == bg_entry_columns,
        .with_metrics = has_metrics(self->source.type) || has_metrics(self->tested),
        .subject = { .metadata = plan->metadata, .layout = &self->layout },
    };
    *out = &self->source;
    return BERGY_OK;
done:
    inspection_close(&self->source);
    return rc;
}

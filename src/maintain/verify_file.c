/* Whatever a reader trusts without looking is tested here: counts, bounds and the partition. */
#include "maintain/verify_file.h"

#include <inttypes.h>

#include "column/transform.h"
#include "column/validate.h"
#include "format/puffin.h"
#include "geo/extent.h"
#include "maintain/overlap.h"
#include "scan/columns.h"
#include "scan/file_reader.h"
#include "scan/history.h"
#include "scan/positions.h"
#include "scan/stream.h"

struct tally {
    int64_t nulls, nans;
};

struct reading {
    const struct bg_metadata *table;
    const struct bg_data_file *file;
    const struct bg_type *type;
    struct bg_arena arena;
    struct tally *tallies; /* For each of the file's metrics. */
    int64_t rows;
};

bergy_status bg_verify_size(bergy_io *io, const char *location, int64_t size_bytes,
                            bergy_error *err)
{
    struct bg_input *input = NULL;
    bergy_status rc = bg_input_open(io, location, &input, err);

    if (rc == BERGY_NOT_FOUND) {
        rc = bg_fail(err, BERGY_NOT_FOUND, "the file is missing");
    } else if (rc == BERGY_OK && bg_input_size(input) != (uint64_t)size_bytes) {
        rc = bg_fail(err, BERGY_CORRUPT,
                     "its size is %" PRIu64 " bytes, but is recorded as %" PRId64,
                     bg_input_size(input), size_bytes);
    }
    bg_input_close(input);
    return rc;
}

static bergy_status refute_row(const struct reading *reading, size_t row, int32_t field_id,
                               const char *claim, bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "column '%s' of row %" PRId64 " lies outside the file's %s",
                   bg_type_find(reading->type, field_id, NULL)->name, reading->rows + (int64_t)row,
                   claim);
}

/* To a filter the two zeros are equal, so either may bound the other. */
static bool is_before(const struct bg_type *type, const struct bg_value *a,
                      const struct bg_value *b)
{
    return bg_type_is_float(type) ? a->f < b->f : bg_value_compare(type, a, b) < 0;
}

/* Writers order UUIDs in two ways, and readers allow for both, so those bounds are not tested. */
static bergy_status check_values(const struct reading *reading, const struct bg_column *column,
                                 const struct bg_column_metrics *metrics, struct tally *tally,
                                 bergy_error *err)
{
    const struct bg_type *type = column->type;
    struct bg_value lower;
    struct bg_value upper;
    bool is_ordered = type->kind != BERGY_KIND_UUID;
    bool has_lower =
        is_ordered && metrics->has_lower && bg_value_decode(type, metrics->lower, &lower);
    bool has_upper =
        is_ordered && metrics->has_upper && bg_value_decode(type, metrics->upper, &upper);

    for (size_t row = 0; row < column->length; row++) {
        struct bg_value value = bg_column_value(column, row);
        tally->nans += bg_value_is_nan(type, &value);
        if (!value.is_null && ((has_lower && is_before(type, &value, &lower)) ||
                               (has_upper && is_before(type, &upper, &value)))) {
            return refute_row(reading, row, metrics->field_id, "bounds", err);
        }
    }
    return BERGY_OK;
}

/* On a sphere edges bulge and poles have any longitude, so only what vertices prove is tested. */
static bool box_admits(struct bg_box box, struct bg_box vertices, bool is_planar)
{
    if (is_planar) {
        return bg_box_holds(box, vertices.xmin, vertices.ymin) &&
               bg_box_holds(box, vertices.xmax, vertices.ymax);
    }
    return vertices.ymin >= box.ymin && vertices.ymax <= box.ymax &&
           (vertices.ymin <= -90 || vertices.ymax >= 90 ||
            bg_box_intersects_on_sphere(box, vertices));
}

static bergy_status check_shapes(const struct reading *reading, const struct bg_column *column,
                                 int32_t field_id, bergy_error *err)
{
    struct bg_box box = { 0 };
    bool has_box = bg_file_box(reading->file, field_id, &box);

    for (size_t row = 0; has_box && row < column->length; row++) {
        struct bg_extent extent = { 0 };
        struct bg_bounds bounds;
        if (bg_column_is_null(column, row)) {
            continue;
        }
        bg_extent_add(&extent, bg_column_str(column, row), BG_PLANAR);
        if (bg_extent_finish(&extent, BG_PLANAR, &bounds) &&
            !box_admits(box, bounds.box, column->type->kind == BERGY_KIND_GEOMETRY)) {
            return refute_row(reading, row, field_id, "bounds", err);
        }
    }
    return BERGY_OK;
}

static bergy_status check_partition(const struct reading *reading, const struct bg_column *batch,
                                    size_t index, bergy_error *err)
{
    const struct bg_data_file *file = reading->file;
    const struct bg_partition_field *field =
        &bg_metadata_spec(reading->table, file->spec_id)->fields[index];
    const struct bg_column *source = bg_column_find(batch, field->source_id);
    const struct bg_type *type = file->partition_type->fields[index].type;
    struct bg_column values = { 0 };
    bergy_status rc;

    if (source == NULL || field->transform.kind >= BG_VOID ||
        !bg_type_can_promote(bg_transform_result(field->transform, source->type), type, 2)) {
        return BERGY_OK;
    }
    BG_TRY(bg_column_transform(source, field->transform, &values, err));
    for (size_t row = 0; row < values.length; row++) {
        struct bg_value value = bg_column_value(&values, row);
        if (bg_value_compare(type, &value, &file->partition[index]) != 0) {
            BG_TRY(refute_row(reading, row, field->source_id, "partition", err));
        }
    }
done:
    bg_column_dispose(&values);
    return rc;
}

static bergy_status check_batch(void *context, const struct bg_column *batch, bergy_error *err)
{
    struct reading *reading = context;
    const struct bg_data_file *file = reading->file;
    bergy_status rc;

    BG_TRY(bg_column_validate(batch, err));
    for (size_t i = 0; i < file->metrics.column_count; i++) {
        const struct bg_column_metrics *metrics = &file->metrics.columns[i];
        const struct bg_column *column = bg_column_find(batch, metrics->field_id);
        if (column == NULL || !bg_type_is_primitive(column->type)) {
            continue;
        }
        reading->tallies[i].nulls += (int64_t)column->null_count;
        BG_TRY(bg_type_is_geo(column->type)
                   ? check_shapes(reading, column, metrics->field_id, err)
                   : check_values(reading, column, metrics, &reading->tallies[i], err));
    }
    for (size_t i = 0; file->content == BG_CONTENT_DATA && i < file->partition_type->field_count;
         i++) {
        BG_TRY(check_partition(reading, batch, i, err));
    }
    reading->rows += (int64_t)batch->length;
done:
    return rc;
}

static bergy_status check_count(const char *what, int64_t found, int64_t recorded, bergy_error *err)
{
    return recorded < 0 || found == recorded
               ? BERGY_OK
               : bg_fail(err, BERGY_CORRUPT, "it has %" PRId64 " %s, but its entry says %" PRId64,
                         found, what, recorded);
}

/* Writers differ on whether a null struct's fields count, so only top-level counts are tested. */
static bergy_status check_counts(const struct reading *reading, bergy_error *err)
{
    const struct bg_file_metrics *file = &reading->file->metrics;
    bergy_status rc = check_count("rows", reading->rows, file->record_count, err);

    for (size_t i = 0; i < file->column_count && rc == BERGY_OK; i++) {
        const struct bg_column_metrics *metrics = &file->columns[i];
        const bergy_field *field = bg_type_child_by_id(reading->type, metrics->field_id);
        if (field == NULL || !bg_type_is_primitive(field->type)) {
            continue;
        }
        rc = check_count("values", reading->rows, metrics->value_count, err);
        if (rc == BERGY_OK) {
            rc = check_count("nulls", reading->tallies[i].nulls, metrics->null_count, err);
        }
        if (rc == BERGY_OK) {
            rc = check_count("NaNs", reading->tallies[i].nans, metrics->nan_count, err);
        }
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "column '%s'", field->name);
        }
    }
    return rc;
}

static bergy_status read_data(struct reading *reading, bergy_io *io, const bergy_schema *schema,
                              const bergy_runtime *runtime, bergy_error *err)
{
    struct bg_task task = { .file = reading->file, .residual = &bg_filter_true };
    struct bg_plan *plan = NULL;
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    bergy_status rc;

    BG_TRY(bg_plan_new(io, reading->table, &plan, err));
    BG_TRY(bg_history_schema(reading->table, schema, &reading->arena, &plan->schema, err));
    plan->no_pruning = true;
    reading->type = plan->schema->type;
    BG_TRY(bg_stream_open(plan, &task, 1,
                          &(struct bg_stream_options){ .type = reading->type, .runtime = runtime },
                          &source, err));
    BG_TRY(bg_source_next(source, &batch, err));
    while (batch.length > 0) {
        BG_TRY(check_batch(reading, &batch, err));
        BG_TRY(bg_source_next(source, &batch, err));
    }
done:
    bg_column_dispose(&batch);
    bg_source_close(source);
    bg_plan_release(plan);
    return rc;
}

static bergy_status read_keys(struct reading *reading, bergy_io *io, const bergy_schema *schema,
                              bergy_error *err)
{
    const struct bg_data_file *file = reading->file;
    bergy_status rc;

    reading->type = bg_type_nested(&reading->arena, BERGY_KIND_STRUCT, NULL, 0);
    BG_TRY(bg_allocated(reading->type, err));
    BG_TRY(bg_history_schema(reading->table, schema, &reading->arena, &schema, err));
    BG_TRY(bg_struct_with_keys(reading->table, schema, file->equality_ids, file->equality_id_count,
                               &reading->arena, &reading->type, err));
    struct bg_read_request request = { .projection = reading->type,
                                       .filter_fields = reading->type };
    BG_TRY(bg_file_visit(io, reading->table, file, &request, check_batch, reading, err));
done:
    return rc;
}

static struct bg_roaring *any_positions(void *context, struct bg_str path)
{
    (void)path;
    return context;
}

static bergy_status count_batch(void *context, const struct bg_column *batch, bergy_error *err)
{
    (void)err;
    *(int64_t *)context += (int64_t)batch->length;
    return BERGY_OK;
}

bergy_status bg_count_file_rows(bergy_io *io, const struct bg_data_file *file, int64_t *out,
                                bergy_error *err)
{
    const struct bg_type nothing = { .kind = BERGY_KIND_STRUCT, .rep = BG_REP_STRUCT };
    struct bg_read_request request = { .projection = &nothing, .filter_fields = &nothing };
    *out = 0;
    return bg_file_visit(io, NULL, file, &request, count_batch, out, err);
}

bergy_status bg_verify_puffin(bergy_io *io, const char *location, const struct bg_data_file *vector,
                              bergy_error *err)
{
    struct bg_puffin_footer footer = { 0 };
    struct bg_input *input = NULL;
    struct bg_arena arena = { 0 };
    struct bg_buf bytes = { 0 };
    bool is_listed = vector == NULL;
    bergy_status rc;

    BG_TRY(bg_input_open(io, location, &input, err));
    BG_TRY(bg_puffin_read_footer(input, &arena, &footer, err));
    for (size_t i = 0; i < footer.blob_count; i++) {
        const struct bg_blob *blob = &footer.blobs[i];
        if (vector == NULL) {
            bytes.len = 0;
            BG_TRY(bg_puffin_read_blob(input, blob, &bytes, err));
        } else {
            is_listed |= blob->range.offset == vector->content_offset &&
                         blob->range.size_bytes == vector->content_size_bytes;
        }
    }
    if (!is_listed) {
        rc = bg_fail(err, BERGY_CORRUPT, "its footer has no blob where its entry has the vector");
    }
done:
    bg_buf_dispose(&bytes);
    bg_arena_dispose(&arena);
    bg_input_close(input);
    return rc;
}

/* A file of positions may repeat one, so its rows are counted apart. */
static bergy_status check_positions(bergy_io *io, const struct bg_data_file *file, bergy_error *err)
{
    struct bg_roaring positions = { 0 };
    int64_t count = 0;
    bergy_status rc;

    if (file->format == BG_FORMAT_PUFFIN && file->referenced_data_file == NULL) {
        return bg_fail(err, BERGY_CORRUPT, "its entry does not name the vector's data file");
    }
    BG_TRY(bg_read_positions(io, file, any_positions, &positions, err));
    if (file->format == BG_FORMAT_PUFFIN) {
        count = (int64_t)bg_roaring_cardinality(&positions);
        BG_TRY(bg_verify_puffin(io, file->path, file, err));
    } else {
        BG_TRY(bg_count_file_rows(io, file, &count, err));
    }
    BG_TRY(check_count("positions", count, file->metrics.record_count, err));
done:
    bg_roaring_dispose(&positions);
    return rc;
}

bergy_status bg_verify_contents(bergy_io *io, const struct bg_metadata *table,
                                const bergy_schema *schema, const struct bg_data_file *file,
                                const bergy_runtime *runtime, bergy_error *err)
{
    struct reading reading = { .table = table, .file = file };
    bergy_status rc;

    if (file->content == BG_CONTENT_POSITION_DELETES) {
        return check_positions(io, file, err);
    }
    reading.tallies = BG_ARENA_ARRAY(&reading.arena, struct tally, file->metrics.column_count);
    BG_TRY(bg_allocated(reading.tallies, err));
    BG_TRY(file->content == BG_CONTENT_DATA ? read_data(&reading, io, schema, runtime, err)
                                            : read_keys(&reading, io, schema, err));
    BG_TRY(check_counts(&reading, err));
done:
    bg_arena_dispose(&reading.arena);
    return rc;
}

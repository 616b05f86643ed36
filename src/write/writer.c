/*
 * Rows of one partition stream straight to their files. Rows of many are grouped a window at a time
 * and stored; at the end each partition is written whole, so that it gets few, large files however
 * the input was ordered, and few files are ever open.
 */
#include "write/writer.h"

#include "base/alloc.h"
#include "base/options.h"
#include "column/build.h"
#include "column/invariants.h"
#include "schema/type_text.h"
#include "write/lanes.h"
#include "write/partitioner.h"
#include "write/spatial.h"

/* Shares of the budget, in 32nds. Unsorted writes gain little from more than half of it. */
#define SHARE_WINDOW 1 /* Up to four times over: collected and grouped, in buffers that grow. */
#define SHARE_STORE 8
#define SHARE_FIRST_PARTITION 4 /* Taken from the store's. */
#define SHARE_UNSORTED 14       /* For the store and the lanes together. */
#define SHARE_SORTED 24

#define MIN_BUDGET_BYTES (256 * BG_KIB)
#define MAX_WINDOW_BYTES (64 * BG_MIB)
#define STORE_GENERATIONS 16
#define MIN_WINDOW_ROWS 16384
#define WINDOW_ROWS_PER_PARTITION 64
#define USUAL_ROW_GROUP_BYTES (128 * BG_MIB)
#define SORT_BYTES_PER_ROW 64 /* A usual key, and the entries that sort it. */
#define LANE_OVERHEAD_BYTES (4 * BG_MIB)
#define LANE_BATCH_BYTES_PER_THREAD (2 * BG_MIB)

struct bg_writer {
    struct bg_lanes_shared shared;
    struct bg_arena arena;
    struct bg_data_file record; /* What all files have in common. */
    bool is_partitioned;        /* Each row's partition has to be worked out. */
    bool is_finished;
    uint64_t rows;
    struct bg_buf cells; /* struct bg_cell: the columns to derive. */

    /* Writes partition 0 as its rows come, if the input began with that partition alone. */
    struct bg_lane first;
    bool first_streams;

    struct bg_column window; /* Small batches, collected to be grouped together. */
    struct bg_partitioner partitioner;
    struct bg_store store;
    struct bg_lane *lanes;
    size_t lane_count;
};

static size_t share(const struct bg_writer *writer, size_t thirty_seconds)
{
    return (size_t)BG_MAX(writer->shared.runtime.memory_budget_bytes, MIN_BUDGET_BYTES) / 32 *
           thirty_seconds;
}

static size_t final_share(const struct bg_writer *writer)
{
    return share(writer, bg_lanes_sort(&writer->shared) ? SHARE_SORTED : SHARE_UNSORTED);
}

/* The type of a field that has one primitive value in each row, or NULL. */
static const struct bg_type *scalar_type(const struct bg_type *type, int32_t field_id)
{
    struct bg_path path;
    const bergy_field *field = bg_type_find(type, field_id, &path);
    bool is_scalar = field != NULL && !path.repeated && bg_type_is_primitive(field->type);
    return is_scalar ? field->type : NULL;
}

static bergy_status check_source(const struct bg_type *type, int32_t source_id,
                                 struct bg_transform transform, const char *user, bergy_error *err)
{
    const struct bg_type *source = scalar_type(type, source_id);
    if (transform.kind == BG_UNKNOWN_TRANSFORM) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "cannot write: the %s has the unknown transform '%s'", user, transform.text);
    }
    if (transform.kind != BG_VOID && (source == NULL || !bg_transform_accepts(transform, source))) {
        return bg_fail(err, BERGY_INVALID,
                       "the %s needs %s of the field with id %d, which the rows do not have", user,
                       transform.text, source_id);
    }
    return BERGY_OK;
}

static bergy_status check_fields(const struct bg_writer *writer, bergy_error *err)
{
    const struct bg_type *type = writer->shared.type;
    const struct bg_spec *spec = writer->partitioner.spec;
    const struct bg_sort_order *order = writer->shared.order;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; writer->is_partitioned && i < spec->field_count; i++) {
        BG_TRY(check_source(type, spec->fields[i].source_id, spec->fields[i].transform,
                            "partition spec", err));
    }
    for (size_t i = 0; order != NULL && i < order->field_count; i++) {
        BG_TRY(check_source(type, order->fields[i].source_id, order->fields[i].transform,
                            "sort order", err));
    }
    for (size_t i = 0; i < writer->record.equality_id_count; i++) {
        const struct bg_type *key = scalar_type(type, writer->record.equality_ids[i]);
        if (key == NULL || bg_type_is_float(key)) {
            return bg_fail(err, BERGY_INVALID,
                           "the field with id %d cannot be an equality key: it must be among the "
                           "rows' fields, primitive, no float, and outside lists and maps",
                           writer->record.equality_ids[i]);
        }
    }
done:
    return rc;
}

static void take_options(struct bg_writer *writer, const struct bg_metadata *table,
                         const struct bg_writer_options *options)
{
    const struct bg_spec *spec = options->spec != NULL ? options->spec : table->spec;
    const struct bg_sort_order *order = options->sort_order;
    size_t threads = (size_t)writer->shared.runtime.threads;

    writer->shared.type = options->type != NULL ? options->type : table->schema->type;
    writer->shared.order = order != NULL && order->field_count > 0 ? order : NULL;
    writer->record = BG_DATA_FILE_INIT;
    if (options->equality_id_count > 0) {
        writer->record.content = BG_CONTENT_EQUALITY_DELETES;
        writer->record.equality_ids = options->equality_ids;
        writer->record.equality_id_count = options->equality_id_count;
    }
    writer->record.spec_id = spec->id;
    writer->record.partition_type = bg_metadata_partition_type(table, spec->id);
    writer->record.partition = options->partition;
    /* A file must not record a sort order's id that the table lacks, or has for another order. */
    const struct bg_sort_order *known =
        order != NULL ? bg_metadata_sort_order(table, order->id) : NULL;
    if (known != NULL && bg_sort_order_same(known, order)) {
        writer->record.sort_order_id = order->id;
    }
    writer->is_partitioned = options->partition == NULL && !bg_spec_is_unpartitioned(spec);
    writer->partitioner = (struct bg_partitioner){ .spec = spec, .grouper.threads = threads };
    writer->store =
        (struct bg_store){ .type = writer->shared.type,
                           .threads = threads,
                           .generation_bytes = share(writer, SHARE_STORE) / STORE_GENERATIONS };
}

static bool is_source(const struct bg_spec *spec, int32_t field_id)
{
    bool found = false;
    for (size_t i = 0; i < spec->field_count; i++) {
        found |= spec->fields[i].source_id == field_id;
    }
    return found;
}

static bergy_status take_spatial_layout(struct bg_writer *writer, const struct bg_metadata *table,
                                        bergy_error *err)
{
    const bergy_field *cluster = bg_cluster_field(table);

    if (cluster != NULL && scalar_type(writer->shared.type, cluster->id) != NULL) {
        writer->shared.cluster = cluster;
    }
    return bg_cells_find(table->properties, writer->shared.type, &writer->cells, err);
}

static bergy_status fill_cells(const struct bg_writer *writer, struct bg_column *batch,
                               bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_BUF_COUNT(&writer->cells, struct bg_cell); i++) {
        const struct bg_cell *cell = BG_BUF_ITEMS(&writer->cells, struct bg_cell) + i;
        /*
         * If the caller gave the partition, a cell column that it is made from must keep its
         * values.
         */
        if (writer->is_partitioned || !is_source(writer->partitioner.spec, cell->field_id)) {
            BG_TRY(bg_cell_fill(cell, batch, err));
        }
    }
done:
    return rc;
}

static void start_partition(const struct bg_writer *writer, struct bg_lane *lane, size_t partition)
{
    struct bg_data_file record = writer->record;
    if (writer->is_partitioned) {
        record.partition = bg_partitioner_tuple(&writer->partitioner, partition);
    }
    bg_roller_start(&lane->roller, partition, &record);
}

static void stream_first_partition(struct bg_writer *writer, size_t memory_bytes)
{
    writer->first_streams = true;
    bg_lane_init(&writer->first, &writer->shared, 0, 1, memory_bytes);
    start_partition(writer, &writer->first, 0);
}

/* A spec of void fields still has a tuple. */
static bergy_status make_null_tuple(struct bg_writer *writer, bergy_error *err)
{
    size_t count = writer->partitioner.spec->field_count;
    struct bg_value *tuple = BG_ARENA_ARRAY(&writer->arena, struct bg_value, count);
    for (size_t i = 0; tuple != NULL && i < count; i++) {
        tuple[i] = BG_NULL_VALUE;
    }
    writer->record.partition = tuple;
    return bg_allocated(tuple, err);
}

bergy_status bg_writer_open(bergy_io *io, const struct bg_metadata *table,
                            const bergy_runtime *runtime, const struct bg_writer_options *options,
                            struct bg_writer **out, bergy_error *err)
{
    static const struct bg_writer_options defaults;
    struct bg_writer *writer = BG_NEW(struct bg_writer);
    bergy_status rc;

    *out = NULL;
    options = options != NULL ? options : &defaults;
    BG_TRY(bg_allocated(writer, err));
    BG_TRY(bg_runtime_resolve(runtime, &writer->shared.runtime, err));
    take_options(writer, table, options);
    BG_TRY(bg_check_writable(table, writer->partitioner.spec, writer->record.content, err));
    BG_TRY(check_fields(writer, err));
    if (writer->record.content == BG_CONTENT_DATA) {
        BG_TRY(take_spatial_layout(writer, table, err));
    }
    BG_TRY(bg_file_layout_init(&writer->shared.layout, io, table, writer->shared.type,
                               writer->record.content, &writer->arena, err));
    if (options->target_file_bytes > 0) {
        writer->shared.layout.target_bytes = options->target_file_bytes;
    }
    if (options->partition == NULL) {
        BG_TRY(make_null_tuple(writer, err));
    }
    if (writer->is_partitioned) {
        BG_TRY(bg_column_init(&writer->window, writer->shared.type, err));
    } else {
        stream_first_partition(writer, final_share(writer));
    }
    *out = writer;
    writer = NULL;
done:
    bg_writer_close(writer);
    return rc;
}

static bergy_status stream_rows(struct bg_writer *writer, const struct bg_column *batch,
                                size_t count, bergy_error *err)
{
    struct bg_sink sink = bg_lane_sink(&writer->first);
    struct bg_column head = { 0 };
    bergy_status rc;

    if (count == batch->length) {
        return sink.write(sink.context, batch, err);
    }
    BG_TRY(bg_column_slice(batch, 0, count, &head, err));
    rc = sink.write(sink.context, &head, err);
done:
    bg_column_dispose(&head);
    return rc;
}

static bergy_status route(struct bg_writer *writer, const struct bg_column *batch, bergy_error *err)
{
    bool is_start = bg_partitioner_count(&writer->partitioner) == 0;
    struct bg_groups groups;
    bergy_status rc;

    BG_TRY(bg_partitioner_group(&writer->partitioner, batch, &groups, err));
    if (is_start && groups.span_count == 1) {
        stream_first_partition(writer, share(writer, SHARE_FIRST_PARTITION));
    }
    if (writer->first_streams && groups.spans[0].partition == 0) {
        BG_TRY(stream_rows(writer, groups.batch, groups.spans[0].count, err));
        groups.spans++;
        groups.span_count--;
    }
    BG_TRY(bg_store_add(&writer->store, groups.batch, groups.spans, groups.span_count, err));
    size_t limit = share(writer, SHARE_STORE - (writer->first_streams ? SHARE_FIRST_PARTITION : 0));
    rc = bg_store_shrink(&writer->store, limit, err);
done:
    return rc;
}

static bergy_status route_window(struct bg_writer *writer, bergy_error *err)
{
    bergy_status rc = writer->window.length > 0 ? route(writer, &writer->window, err) : BERGY_OK;
    bg_column_clear(&writer->window);
    return rc;
}

/*
 * A window is small enough to stay in the cache, and large enough to give each partition a share.
 */
static bergy_status push_windows(struct bg_writer *writer, const struct bg_column *batch,
                                 bergy_error *err)
{
    size_t max_bytes = BG_MIN(share(writer, SHARE_WINDOW), MAX_WINDOW_BYTES);
    struct bg_column *window = &writer->window;
    struct bg_column piece = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t start = 0, rows; start < batch->length; start += rows) {
        size_t max_rows = BG_MAX(MIN_WINDOW_ROWS, bg_partitioner_count(&writer->partitioner) *
                                                      WINDOW_ROWS_PER_PARTITION);
        rows = bg_rows_within(batch, start, max_rows, max_bytes);
        size_t bytes = bg_column_range_bytes(batch, start, rows);
        bool stands_alone = rows >= max_rows / 2 || bytes >= max_bytes / 2;
        if (stands_alone || window->length + rows > max_rows ||
            bg_column_bytes(window) + bytes > max_bytes) {
            BG_TRY(route_window(writer, err));
        }
        if (stands_alone) {
            bg_column_dispose(&piece);
            BG_TRY(bg_column_slice(batch, start, rows, &piece, err));
            BG_TRY(route(writer, &piece, err));
        } else {
            BG_TRY(bg_column_append_rows(window, batch, start, rows, err));
        }
    }
done:
    bg_column_dispose(&piece);
    return rc;
}

/* Gives the column the writer's own type, which has the right field ids and outlives the batch. */
static bergy_status adopt_type(struct bg_column *column, const struct bg_type *type,
                               bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (column->type->rep != type->rep || column->type->width != type->width ||
        column->type->scale != type->scale || column->child_count != type->field_count) {
        return bg_fail(err, BERGY_INVALID, "a batch has %s where the files need %s",
                       bg_type_label(column->type).text, bg_type_label(type).text);
    }
    column->type = type;
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(adopt_type(&column->children[i], type->fields[i].type, err));
    }
done:
    return rc;
}

bergy_status bg_writer_push(struct bg_writer *writer, struct bg_column *batch, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    BG_ASSERT_COLUMN(batch);
    if (batch->length > 0) {
        BG_TRY(adopt_type(batch, writer->shared.type, err));
        BG_TRY(fill_cells(writer, batch, err));
        writer->rows += batch->length;
        rc = writer->is_partitioned ? push_windows(writer, batch, err)
                                    : stream_rows(writer, batch, batch->length, err);
    }
done:
    bg_column_dispose(batch);
    return rc;
}

static bergy_status end_first_partition(void *context, size_t index, size_t worker,
                                        bergy_error *err)
{
    (void)index;
    (void)worker;
    return bg_lane_end(context, err);
}

static bergy_status write_partition(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct bg_writer *writer = context;
    struct bg_lane *lane = &writer->lanes[worker];
    size_t partition = index + writer->first_streams;
    size_t batch_bytes =
        BG_MIN(lane->roller.threads * LANE_BATCH_BYTES_PER_THREAD, lane->roller.memory_bytes / 8);

    start_partition(writer, lane, partition);
    bergy_status rc = bg_store_read(&writer->store, partition, batch_bytes, &lane->batch,
                                    bg_lane_sink(lane), err);
    return rc != BERGY_OK ? rc : bg_lane_end(lane, err);
}

/* How many lanes have room for whole row groups, and for sorting in memory. */
static size_t lanes_that_fit(const struct bg_writer *writer, size_t memory_bytes)
{
    struct bg_store_peaks peaks = bg_store_peaks(&writer->store);
    uint64_t need = BG_MIN(peaks.packed_bytes, USUAL_ROW_GROUP_BYTES) + 2 * peaks.block_bytes +
                    LANE_OVERHEAD_BYTES;
    if (bg_lanes_sort(&writer->shared)) {
        need = 3 * BG_MAX(need, BG_MIN(peaks.column_bytes + peaks.rows * SORT_BYTES_PER_ROW,
                                       USUAL_ROW_GROUP_BYTES));
    }
    return (size_t)BG_MAX(memory_bytes / need, 1);
}

static bergy_status write_stored_partitions(struct bg_writer *writer, bergy_error *err)
{
    size_t partitions = bg_partitioner_count(&writer->partitioner) - writer->first_streams;
    size_t wanted = BG_MIN(partitions, (size_t)writer->shared.runtime.threads);
    size_t memory = final_share(writer) - bg_store_memory_bytes(&writer->store);
    bergy_status rc;

    if (writer->store.spill.size > 0 && lanes_that_fit(writer, memory) < wanted) {
        BG_TRY(bg_store_shrink(&writer->store, 0, err));
        memory = final_share(writer);
    }
    size_t fitting = lanes_that_fit(writer, memory);
    size_t count = BG_MIN(wanted, fitting);
    writer->lanes = bg_alloc(count, sizeof *writer->lanes);
    BG_TRY(bg_allocated(writer->lanes, err));
    writer->lane_count = count;
    for (size_t i = 0; i < count; i++) {
        bg_lane_init(&writer->lanes[i], &writer->shared, i, count, memory);
    }
    rc = bg_lanes_run(writer->lanes, count, partitions, write_partition, writer, err);
done:
    return rc;
}

bergy_status bg_writer_finish(struct bg_writer *writer, struct bg_arena *arena,
                              struct bg_data_file **files, size_t *count, bergy_error *err)
{
    struct bg_buf records = { 0 };
    bergy_status rc;

    *files = NULL;
    *count = 0;
    writer->shared.total_rows = writer->rows;
    BG_TRY(route_window(writer, err));
    bg_column_dispose(&writer->window);
    bg_partitioner_trim(&writer->partitioner);
    if (writer->first_streams) {
        BG_TRY(bg_lanes_run(&writer->first, 1, 1, end_first_partition, &writer->first, err));
        BG_TRY(bg_lanes_list(&writer->first, 1, &records, err));
    }
    if (bg_partitioner_count(&writer->partitioner) > (size_t)writer->first_streams) {
        BG_TRY(write_stored_partitions(writer, err));
        BG_TRY(bg_lanes_list(writer->lanes, writer->lane_count, &records, err));
    }
    bg_store_dispose(&writer->store);
    BG_TRY(bg_data_file_copy_all(&records, arena, files, count, err));
    writer->is_finished = true;
done:
    bg_buf_dispose(&records);
    return rc;
}

void bg_writer_close(struct bg_writer *writer)
{
    if (writer == NULL) {
        return;
    }
    bg_lane_dispose(&writer->first, writer->is_finished);
    for (size_t i = 0; i < writer->lane_count; i++) {
        bg_lane_dispose(&writer->lanes[i], writer->is_finished);
    }
    bg_free(writer->lanes);
    bg_store_dispose(&writer->store);
    bg_partitioner_dispose(&writer->partitioner);
    bg_column_dispose(&writer->window);
    bg_buf_dispose(&writer->cells);
    bg_arena_dispose(&writer->arena);
    bg_free(writer);
}

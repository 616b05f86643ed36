#include "sample.h"

#include "column/build.h"
#include "encoding/thrift_binary.h"
#include "encoding/variant.h"
#include "geo/wkt.h"
#include "io/io.h"
#include "world.h"

const bergy_schema *fuzz_schema(void)
{
    static const bergy_schema *schema;
    return schema = schema != NULL ? schema : test_schema(FUZZ_COLUMNS);
}

const char *fuzz_filter_at(size_t index)
{
    static const char *const filters[] = {
        "i > 0 AND l IS NOT NULL",
        "s IN ('a', 'b', 'it''s') OR s NOT LIKE 'a l%'",
        "NOT (d < 1e9 OR f IS NAN) AND b",
        "small BETWEEN -1.50 AND 20 OR big = 0",
        "day = DATE '1970-01-01' OR t >= '12:30:00' OR tz < '2026-03-01T00:00:00+01:00'",
        "u != 'f79c3e09-677c-4bbd-a479-3f349cb785e7' AND fx <> X'00ff00' AND s >= E'a\\x01'",
        "st.inner.x STARTS WITH 'a' OR \"st\".`a` = 1 OR li IS NULL",
        "bbox_intersects(g, 0, 0, 5, 5) OR st_dwithin(g, 'POINT (1 2)', 3)",
        "l = 1",
    };
    return index < BG_COUNT(filters) ? filters[index] : NULL;
}

const char *fuzz_shape_at(size_t index)
{
    static const char *const shapes[] = {
        "POINT (1 2)",
        "POINT ZM (1 2 3 4)",
        "LINESTRING Z (170 60 1, -170 60 2.5)",
        "POLYGON ((0 0, 4 0, 4 4, 0 0), (1 1, 2 1, 2 2, 1 1))",
        "MULTIPOINT ((1 2), EMPTY)",
        "MULTILINESTRING M ((0 0 1, 1 1 2), (2 2 3, 3 3 4))",
        "MULTIPOLYGON (((0 80, 120 80, -120 80, 0 80)))",
        "GEOMETRYCOLLECTION (POINT EMPTY, GEOMETRYCOLLECTION (LINESTRING (0 0, 1e-7 1)))",
    };
    return index < BG_COUNT(shapes) ? shapes[index] : NULL;
}

static void append_bytes(struct bg_column *column, struct bg_buf *bytes)
{
    assert_ok(bg_column_append(column, &(struct bg_value){ .s = bg_buf_view(bytes) }, &test_error));
    bg_buf_dispose(bytes);
}

/* Random bytes are neither a variant nor a shape. */
struct bg_column fuzz_rows(size_t count, uint64_t variety)
{
    struct bg_column batch = test_edge_batch(fuzz_schema()->type, count, variety, &(uint64_t){ 7 });
    struct bg_column *variants = &batch.children[batch.child_count - 2];
    struct bg_column *shapes = variants + 1;

    bg_column_clear(variants);
    bg_column_clear(shapes);
    for (size_t row = 0; row < count; row++) {
        struct bg_buf parts[3] = { 0 };
        const struct bg_json *json = NULL;
        assert_ok(bg_json_parse(bg_str_c("{\"a\":[1,\"b\"]}"), test_arena(), &json, &test_error));
        assert_ok(bg_variant_from_json(json, &parts[0], &parts[1], &test_error));
        append_bytes(&variants->children[0], &parts[0]);
        append_bytes(&variants->children[1], &parts[1]);
        assert_ok(bg_column_finish_row(variants, &test_error));
        assert_null(bg_wkt_parse(bg_str_c(fuzz_shape_at(row % 2 * 3)), &parts[2], &(int32_t){ 0 }));
        append_bytes(shapes, &parts[2]);
    }
    return batch;
}

static bergy_status collect(void *context, const void *data, size_t len, bergy_error *err)
{
    bg_buf_append(context, data, len);
    return bg_buf_status(context, err);
}

struct bg_str fuzz_written(struct ArrowArrayStream *rows, const char *format)
{
    struct bg_buf bytes = { 0 };
    bergy_files_write_options options = {
        .struct_size = sizeof options, .format = format, .write = collect, .write_context = &bytes
    };

    assert_ok(bergy_files_write(rows, "-", &options, NULL, &test_error));
    size_t len = bytes.len;
    return bg_str_of(test_text(&bytes), len);
}

const char *fuzz_view_json(void)
{
    const bergy_view_query query = { "spark", "SELECT 1" };
    bergy_view_definition definition = { sizeof definition, test_schema("i int"), &query,
                                         .query_count = 1 };
    bergy_view *view = NULL;
    char *json = NULL;

    assert_ok(bergy_catalog_create_view(test_catalog(), test_name("db.v"), &definition, &view,
                                        &test_error));
    assert_ok(bergy_view_metadata_json(view, &json, &test_error));
    const char *kept = bg_arena_strdup(test_arena(), json);
    bergy_free(json);
    bergy_view_release(view);
    test_close_catalog(NULL);
    return kept;
}

/* A reply differs from a call in the last byte of its first word. */
void fuzz_append_reply(struct bg_buf *out, const char *method, const struct bg_wire *result)
{
    size_t start = out->len;
    bg_wire_write_call(out, method, result);
    out->data[start + 3] = 2;
}

static bergy_status keep_file(void *context, const bergy_file_info *info, bergy_error *err)
{
    struct fuzz_sample *sample = context;
    struct bg_buf bytes = { 0 };

    assert_true(sample->file_count < BG_COUNT(sample->files));
    assert_ok(
        bg_io_read_all(bergy_catalog_io(test_catalog()), info->location, BG_MIB, &bytes, err));
    struct fuzz_file *file = &sample->files[sample->file_count++];
    file->location = bg_arena_strdup(test_arena(), info->location);
    file->bytes = bg_str_of(test_text(&bytes), info->size_bytes);
    if (strcmp(file->location, sample->metadata_location) == 0) {
        sample->metadata = file->bytes;
    }
    return BERGY_OK;
}

static void write_history(int32_t version)
{
    bergy_ref tag = { .struct_size = sizeof tag, .name = "first", .is_tag = 1 };

    test_create((struct test_definition){
        "i int not null, l long, s string, d double, day date, st struct<a: int>",
        "bucket(1, i), day", "l desc",
        "write.avro.compression-codec=uncompressed write.delete.mode=merge-on-read", version });
    test_append("[[1,10,\"a\",0.5,\"2024-01-31\",[1]],[2,20,\"b\",null,\"2024-01-31\",null]]");
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_set_ref(transaction, &tag, false, &test_error));
    assert_ok(bergy_transaction_delete(transaction, test_filter("i = 2"), NULL, &test_error));
    if (version > 1) {
        assert_ok(bergy_transaction_row_delta(
            transaction, test_stream_for(transaction, "[[3,null,\"c\",1,\"2024-01-31\",[2]]]"),
            test_stream("i int", "[[3]]"), &(const char *){ "i" }, 1, NULL, &test_error));
    }
    test_finish(transaction);
}

static void make_sample(struct fuzz_sample *sample, int32_t version)
{
    bergy_plan *plan = NULL;
    char *text = NULL;

    fuzz_world_reset(0);
    write_history(version);
    const bergy_table *table = test_latest();
    sample->metadata_location = bg_arena_strdup(test_arena(), bergy_table_metadata_location(table));
    assert_ok(bg_io_list(bergy_table_io(table), bergy_table_location(table), keep_file, sample,
                         &test_error));
    bergy_scan_options options = test_scan_options(NULL, "l > 5");
    assert_ok(bergy_table_plan(table, &options, &plan, &test_error));
    assert_ok(bergy_plan_export(plan, NULL, 0, &text, &test_error));
    sample->plan = bg_arena_strdup(test_arena(), text);
    bergy_free(text);
    bergy_plan_free(plan);
    test_close_catalog(NULL);
    fuzz_world_reset(1);
}

const struct fuzz_sample *fuzz_sample(size_t index)
{
    static struct fuzz_sample samples[FUZZ_SAMPLE_COUNT];

    if (samples[index].file_count == 0) {
        make_sample(&samples[index], (int32_t)index + 1);
    }
    return &samples[index];
}

bergy_io *fuzz_sample_io(const struct fuzz_sample *sample, const char *location,
                         struct bg_str bytes)
{
    bergy_io *io = fuzz_io();

    for (size_t i = 0; i < sample->file_count; i++) {
        const struct fuzz_file *file = &sample->files[i];
        assert_ok(bg_io_write_all(io, file->location,
                                  strcmp(file->location, location) == 0 ? bytes : file->bytes,
                                  &test_error));
    }
    return io;
}

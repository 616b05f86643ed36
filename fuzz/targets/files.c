/* Parquet, ORC, Avro and Puffin files. */
#include "column/arrow.h"
#include "compute/compute.h"
#include "format/avro/reader.h"
#include "format/orc/reader.h"
#include "format/parquet/reader.h"
#include "format/parquet/written.h"
#include "format/puffin.h"
#include "sample.h"
#include "support/avro.h"

#define MAX_GROUPS 3
/* A file without the filter's columns needs no bytes for its rows, and each of those is tested. */
#define MAX_ORC_ROWS 100000

/* For the sample's columns, with a filter that the input's length chooses. */
static struct bg_read_request request_for(struct bg_str input, struct bg_arena *arena)
{
    struct bg_read_request request = { .projection = fuzz_schema()->type,
                                       .filter_fields = fuzz_schema()->type,
                                       .batch_rows = 100 };
    const char *text = fuzz_filter_at(input.len % 12);
    bergy_expr *expr = NULL;

    if (text != NULL) {
        assert_ok(bergy_expr_parse(text, &expr, &test_error));
        assert_ok(bg_expr_bind(expr, fuzz_schema(), false, arena, &request.filter, &test_error));
        bergy_expr_release(expr);
    }
    return request;
}

static void read_groups(const struct bg_parquet_file *file, const struct bg_read_request *request)
{
    struct bg_parquet_read *read = NULL;
    bergy_error err = { 0 };

    if (!fuzz_ok(bg_parquet_prepare(file, request, &read, &err), &err)) {
        return;
    }
    for (size_t i = 0; i < BG_MIN(bg_parquet_info(file)->group_count, MAX_GROUPS); i++) {
        struct bg_source *source = NULL;
        struct ArrowArrayStream views;
        if (fuzz_ok(bg_parquet_read_group(read, i, &source, &err), &err) && source != NULL) {
            assert_ok(bg_source_to_arrow(source, request->layout, &views, &test_error));
            fuzz_drain_stream(&views);
        }
    }
    bg_parquet_read_free(read);
}

/* As a bare file, and as a table's. */
void fuzz_parquet(struct bg_str input)
{
    struct bg_arena arena = { 0 };
    struct bg_read_request request = request_for(input, &arena);
    struct bg_parquet_file *file = NULL;
    struct bg_source *source = NULL;
    struct bg_file_metrics metrics;
    bergy_error err = { 0 };

    if (fuzz_ok(bg_parquet_open(fuzz_open(input), &file, &err), &err)) {
        request.layout = input.len % 2 == 0 ? BERGY_LAYOUT_VIEWS
                                            : BERGY_LAYOUT_DICTIONARIES | BERGY_LAYOUT_DECIMAL64;
        read_groups(file, &request);
        fuzz_ok(bg_parquet_metrics(file, request.projection, NULL, &arena, &metrics, &err), &err);
        if (fuzz_ok(bg_parquet_source(fuzz_open(input), 1, &source, &err), &err)) {
            fuzz_drain(source);
        }
    }
    bg_parquet_close(file);
    bg_arena_dispose(&arena);
}

/* A file of each column alone, which leaves few bytes to choose among. */
static void emit_columns(fuzz_sink sink, const char *properties, size_t rows, uint64_t variety)
{
    struct bg_column batch = fuzz_rows(rows, variety);

    for (size_t i = 0; i < batch.child_count; i++) {
        struct bg_column part = { .length = rows,
                                  .children = &batch.children[i],
                                  .child_count = 1 };
        struct writing writing = { .rows = &part, .properties = test_properties(properties) };
        part.type = bg_type_nested(test_arena(), BERGY_KIND_STRUCT, &batch.type->fields[i], 1);
        assert_ok(bg_schema_new(0, part.type, NULL, 0, test_arena(), &writing.schema, &test_error));
        writing.threads = 1;
        assert_ok(write_file(&writing));
        sink(bg_buf_view(&writing.file));
        writing_dispose(&writing);
    }
    bg_column_dispose(&batch);
}

void fuzz_parquet_seeds(fuzz_sink sink)
{
    emit_columns(sink,
                 "write.parquet.compression-codec=none write.parquet.page-row-limit=20 "
                 "write.parquet.bloom-filter-enabled.column.l=true "
                 "write.parquet.bloom-filter-max-bytes=32",
                 70, 4);
    emit_columns(sink,
                 "write.parquet.compression-codec=none write.parquet.page-version=v2 "
                 "write.parquet.dict-size-bytes=1 write.parquet.row-group-limit=10",
                 20, 100);
    sink(fuzz_written(test_stream_of(fuzz_rows(5, 3)), "parquet"));
}

/* As a table's file, and as a bare one. */
void fuzz_orc(struct bg_str input)
{
    struct bg_arena arena = { 0 };
    struct bg_read_request request = request_for(input, &arena);
    struct bg_input *stored = fuzz_open(input);
    struct bg_table_file file = { 0 };
    struct bg_source *source = NULL;
    struct bg_file_metrics metrics;
    bergy_error err = { 0 };

    if (fuzz_ok(bg_table_file_open_input(&file, BG_FORMAT_ORC, stored, &err), &err) &&
        file.row_count <= MAX_ORC_ROWS) {
        bool is_prepared = fuzz_ok(bg_table_file_prepare(&file, &request, &err), &err);
        for (size_t i = 0; is_prepared && i < BG_MIN(file.part_count, MAX_GROUPS); i++) {
            if (fuzz_ok(bg_table_file_part(&file, i, &source, &err), &err) && source != NULL) {
                fuzz_drain(source);
            }
        }
        fuzz_ok(bg_table_file_metrics(&file, request.projection, NULL, &arena, &metrics, &err),
                &err);
        if (fuzz_ok(bg_orc_source(bg_input_retain(stored), 1, &source, &err), &err)) {
            fuzz_drain(source);
        }
    }
    bg_table_file_close(&file);
    bg_input_close(stored);
    bg_arena_dispose(&arena);
}

void fuzz_orc_seeds(fuzz_sink sink)
{
    sink(test_file_bytes(test_source_path("format/orc/sample.orc")));
}

void fuzz_avro(struct bg_str input)
{
    struct bg_arena arena = { 0 };
    struct bg_read_request request = request_for(input, &arena);
    struct bg_input *file = fuzz_open(input);
    struct bg_source *source = NULL;
    bergy_error err = { 0 };

    if (fuzz_ok(bg_avro_source_open(file, &request, &source, &err), &err)) {
        fuzz_drain(source);
    }
    bg_input_close(file);
    bg_arena_dispose(&arena);
}

void fuzz_avro_seeds(fuzz_sink sink)
{
    /* A column of the sample, its Avro type, and a value. */
    static const char *const fields[][3] = {
        { "b", "['null','boolean']", "true" },
        { "l", "['int','null']", "-7" },
        { "d", "'float'", "1.5" },
        { "small", "{'type':'fixed','name':'d','size':2,'logicalType':'decimal','scale':2}",
          "'FF00'" },
        { "big", "{'type':'bytes','logicalType':'decimal','precision':9,'scale':4}", "'0080'" },
        { "t", "{'type':'int','logicalType':'time-millis'}", "1000" },
        { "ns", "{'type':'int','logicalType':'date'}", "1" },
        { "ts", "{'type':'long','logicalType':'timestamp-millis'}", "1" },
        { "s", "{'type':'enum','name':'e','symbols':['a','b']}", "1" },
        { "u", "{'type':'fixed','name':'u','size':16}", "'00112233445566778899001122334455'" },
        { "st", "{'type':'record','name':'s','fields':[{'name':'a','type':['int','string']}]}",
          "[[0,1]]" },
        { "li", "{'type':'array','items':{'type':'array','items':['null','boolean']}}",
          "[[true,null],[]]" },
        { "m", "{'type':'map','values':'double'}", "[['k',1]]" },
        { "v",
          "{'type':'record','name':'v','fields':[{'name':'metadata','type':'bytes'},"
          "{'name':'value','type':'bytes'}]}",
          "['010000','0C01']" },
    };
    static const char *const codecs[] = {
        NULL, NULL, NULL, "deflate", NULL, "snappy", "zstandard"
    };

    for (size_t i = 0; i < BG_COUNT(fields); i++) {
        int32_t id = bergy_field_id(bergy_schema_find(fuzz_schema(), fields[i][0], false));
        const char *schema = bg_arena_printf(
            test_arena(),
            "{'type':'record','name':'r','fields':[{'name':'x','field-id':%d,'type':%s}]}", id,
            fields[i][1]);
        struct test_avro_style style = { codecs[i % BG_COUNT(codecs)], i % 2 == 0, 3 };
        const char *records = bg_arena_printf(test_arena(), "[[%s]]", fields[i][2]);
        sink(test_file_bytes(test_avro_file(schema, records, style)));
    }
}

void fuzz_puffin(struct bg_str input)
{
    struct bg_input *file = fuzz_open(input);
    struct bg_puffin_footer footer = { 0 };
    struct bg_arena arena = { 0 };
    bergy_error err = { 0 };
    bool is_read = fuzz_ok(bg_puffin_read_footer(file, &arena, &footer, &err), &err);

    for (size_t i = 0; is_read && i < footer.blob_count; i++) {
        struct bg_roaring set = { 0 };
        struct bg_buf bytes = { 0 };
        fuzz_ok(bg_puffin_read_blob(file, &footer.blobs[i], &bytes, &err), &err);
        fuzz_ok(bg_deletion_vector_read(file, footer.blobs[i].range, &set, &err), &err);
        bg_roaring_dispose(&set);
        bg_buf_dispose(&bytes);
    }
    bg_arena_dispose(&arena);
    bg_input_close(file);
}

void fuzz_puffin_seeds(fuzz_sink sink)
{
    static const char *const codecs[] = { NULL, "zstd", "lz4" };
    struct bg_roaring set = { 0 };

    assert_ok(bg_roaring_add(&set, 5, &test_error));
    for (size_t i = 0; i < BG_COUNT(codecs); i++) {
        struct bg_blob blob = { "a-blob", &(int32_t){ 1 }, 1, .codec = codecs[i] };
        const char *location = test_new_location();
        struct bg_puffin_writer *writer = NULL;
        assert_ok(bg_puffin_writer_new(test_io(), location, &writer, &test_error));
        assert_ok(bg_puffin_write_blob(writer, &blob, bg_str_c("abab"), &blob.range, &test_error));
        assert_ok(bg_puffin_write_deletion_vector(writer, "a", &set, &blob.range, &test_error));
        assert_ok(bg_puffin_writer_finish(writer, i == 2, &(int64_t){ 0 }, &test_error));
        bg_puffin_writer_free(writer);
        sink(test_file_bytes(location));
    }
    bg_roaring_dispose(&set);
}

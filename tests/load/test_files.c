/* JSON input, several files as one stream, and writing files. */
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "load/files.h"

static struct ArrowArrayStream stream_of(const char *columns, const char *rows)
{
    struct ArrowArrayStream stream;
    assert_ok(bg_source_to_arrow(test_source(test_schema(columns)->type, rows, 2),
                                 BERGY_LAYOUT_DEFAULT, &stream, &test_error));
    return stream;
}

static const char *write_file(const char *path, const char *columns, const char *rows)
{
    struct ArrowArrayStream stream = stream_of(columns, rows);
    assert_ok(bergy_files_write(&stream, path, NULL, NULL, &test_error));
    return path;
}

static bergy_status collect(void *context, const void *data, size_t len, bergy_error *err)
{
    bg_buf_append(context, data, len);
    return bg_buf_status(context, err);
}

static const char *print(struct ArrowArrayStream stream, bergy_files_write_options options)
{
    struct bg_buf text = { 0 };
    options.struct_size = sizeof options;
    options.write = collect;
    options.write_context = &text;
    assert_ok(bergy_files_write(&stream, "-", &options, NULL, &test_error));
    return test_text(&text);
}

static bergy_status trickle(void *context, void *buffer, size_t len, size_t *got, bergy_error *err)
{
    struct bg_str *rest = context;
    (void)err;
    *got = BG_MIN(BG_MIN(len, 3), rest->len);
    bg_copy(buffer, rest->data, *got);
    *rest = bg_str_from(*rest, *got);
    return BERGY_OK;
}

static void json_infers_nested_types_in_every_framing(void **state)
{
    static const char *const files[] = {
        "{\"a\":1,\"s\":{\"x\":[1]},\"m\":1}\r\n\n{\"m\":{\"k\":\"}\"},\"s\":{\"y\":\"2024-01-31\","
        "\"x\":[NaN,null]}}",
        "[\n {\"a\":1,\"s\":{\"x\":[1]},\"m\":1},\n "
        "{\"m\":{\"k\":\"}\"},\n\"s\":{\"y\":\"2024-01-31\",\"x\":[\"NaN\",null]}}\n]\n",
        "{\n\"a\":1,\"s\":{\"x\":[1]},\"m\":1}{\"m\":{\"k\":\"}\"},\"s\":{\"y\":\"31 Jan "
        "2024\",\"x\":[NaN,null]}}",
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(files); i++) {
        bergy_files_read_options options = typed(NULL);
        struct bg_str input = bg_str_c(files[i]);
        options.read = trickle;
        options.read_context = &input;
        assert_string_equal(read_file("-", options),
                            "a long, s struct<x list<double>, y date>, m string: "
                            "[[1,[[1.0],null],\"1\"],[null,[[\"NaN\",null],\"2024-01-31\"],\"{"
                            "\\\"k\\\":\\\"}\\\"}\"]]");
    }
}

static void bad_json_names_its_place(void **state)
{
    static const char *const cases[][2] = {
        { "{\"a\":1}\n{\"a\":\n{\"a\":3}\n", "in.json, line 2: malformed JSON" },
        { "{\"a\":1}\n[1]\n", "line 2: a row must be a JSON object" },
        { "[{\"a\":1},\n{\"a\":2}", "the array never closes" },
        { "{\"a\":1,\"a\":2}", "column \"a\": one object gives it two values" },
        { "{\"a\":1,\"b\":2}", "the table has no column \"b\"" },
        { "{\"s\":null}", "column \"a\": a value is required" },
        { "{\"a\":1}\n\n{\"a\":1,\"s\":{\"x\":[2]}}",
          "line 3: column \"s.x\": \"[2]\" is not a value of type int" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_fails(
            try_file(save("in.json", cases[i][0]), typed("a long not null, s struct<x int>")),
            BERGY_INVALID, cases[i][1]);
    }
}

static void a_folder_is_one_stream_of_one_schema(void **state)
{
    const char *folder = test_folder();
    const char *const files[][2] = { { "b.csv", "ID,x\n3000000000,1\n" },
                                     { "c.jsonl", "{\"x\":0.5,\"y\":true}" },
                                     { "_SUCCESS", "x" },
                                     { ".b.csv.crc", "x" },
                                     { "empty.csv", "" } };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(files); i++) {
        save_as(bg_arena_printf(test_arena(), "%s/%s", folder, files[i][0]), bg_str_c(files[i][1]));
    }
    write_file(bg_arena_printf(test_arena(), "%s/a/part.parquet", folder), "id int not null",
               "[[1]]");
    assert_string_equal(
        read_file(folder, typed(NULL)),
        "id long, x double, y boolean: [[1,null,null],[3000000000,1.0,null],[null,0.5,true]]");
    assert_fails(try_file(folder, typed("id int, x double, y boolean")), BERGY_INVALID,
                 "b.csv, line 2");
    save_as(bg_arena_printf(test_arena(), "%s/README.md", folder), bg_str_c("Hello"));
    assert_fails(try_file(folder, typed(NULL)), BERGY_INVALID,
                 "README.md does not look like a file of rows");
    assert_fails(try_file(path_of("absent.csv"), typed(NULL)), BERGY_NOT_FOUND, "absent.csv");
    assert_fails(try_file(save("book.xlsx", "PK\x03\x04..."), typed(NULL)), BERGY_UNSUPPORTED,
                 "save it as CSV");
}

#define EVERY_TYPE                                                                                 \
    "s string, b boolean, i int, l long, f float, d double, m decimal(38,3), day date, t time, "   \
    "ts timestamp, "                                                                               \
    "tz timestamptz_ns, u uuid, x binary, fx fixed[2], n struct<a list<decimal(4,3)>, m "          \
    "map<date, binary>>"
#define EVERY_ROW                                                                                  \
    "[[\"\",true,-2147483648,9223372036854775807,0.1,1e-320,\"1.234\",\"0001-01-01\",\"00:00:00."  \
    "000001\","                                                                                    \
    "\"+10000-01-01T00:00:00\",\"1969-12-31T23:59:59.999999999+00:00\",\"f79c3e09-677c-4bbd-a479-" \
    "3f349cb785e7\","                                                                              \
    "\"\",\"00ff\",[[\"1.234\",null],[[\"2024-01-31\",\"10\"]]]],"                                 \
    "[null,null,null,null,null,null,null,null,null,null,null,null,null,null,null],"                \
    "[\" "                                                                                         \
    "\\\"a\\\",\\r\\n\\t\",false,0,0,\"NaN\",-0.0,\"-99999999999999999999999999999999999.999\","   \
    "\"-0001-12-31\","                                                                             \
    "null,null,null,null,\"1234\",null,[null,[]]]]"

static void what_is_written_reads_back(void **state)
{
    static const char *const names[] = { "a.csv", "a.tsv.gz", "a.jsonl", "a.JSONL.GZ",
                                         "a.parquet" };
    static const char *const tables[][2] = {
        { EVERY_TYPE, EVERY_ROW },
        { EVERY_TYPE, "[]" },
        { "s string", "[[null],[\"a;b;c\"],[\"\"],[\"1;2;3\"],[\"  \"],[null]]" },
        { "n int", "[[null],[1],[null]]" },
        { "\"a;b;c\" string, \" d\" string", "[[null,null],[\"x;y;z\",\"\"],[null,null]]" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(names) * BG_COUNT(tables); i++) {
        const char *const *table = tables[i / BG_COUNT(names)];
        const char *path = write_file(path_of(names[i % BG_COUNT(names)]), table[0], table[1]);
        assert_string_equal(read_file(path, typed(table[0])),
                            test_drain(test_source(test_schema(table[0])->type, table[1], 9)));
    }
}

static void text_is_spelled_exactly(void **state)
{
    const char *columns = "s string, n decimal(3,1), l list<string>";
    const char *rows = "[[\"=1+1\",\"-1.5\",[\"a\"]],[\"\",null,[]],[\"NA\",null,null]]";
    struct ArrowArrayStream stream = stream_of(columns, rows);
    struct bg_source *source = NULL;
    (void)state;
    assert_string_equal(print(stream_of(columns, rows), (bergy_files_write_options){ 0 }),
                        "s,n,l\n=1+1,-1.5,\"[\"\"a\"\"]\"\n\"\",,[]\nNA,,\n");
    assert_string_equal(
        print(stream_of(columns, rows),
              (bergy_files_write_options){
                  .delimiter = ";", .null_text = "NA", .no_header = 1, .escape_formulas = 1 }),
        "\"'=1+1\";-1.5;\"[\"\"a\"\"]\"\n\"\";NA;[]\n\"NA\";NA;NA\n");
    assert_string_equal(
        print(stream_of(columns, rows), (bergy_files_write_options){ .format = "jsonl" }),
        "{\"s\":\"=1+1\",\"n\":-1.5,\"l\":[\"a\"]}\n{\"s\":\"\",\"n\":null,\"l\":[]"
        "}\n{\"s\":\"NA\",\"n\":null,\"l\":null}\n");
    assert_ok(bergy_stream_as_text(&stream, &stream, &test_error));
    assert_ok(bg_source_from_arrow(&stream, 1, &source, &test_error));
    assert_string_equal(
        test_drain(source),
        "[[\"=1+1\",\"-1.5\",\"[\\\"a\\\"]\"],[\"\",null,\"[]\"],[\"NA\",null,null]]");
}

static void variants_pass_as_json(void **state)
{
    const char *text = "id,v\n1,\"{\"\"a\"\":[1,2.50]}\"\n2,null\n3,\n";
    const char *path = save("in.csv", text);
    bergy_files_read_options options = typed("id int, v variant");
    struct ArrowArrayStream stream;
    (void)state;
    assert_ok(bergy_files_read(&path, 1, &options, &stream, &test_error));
    assert_string_equal(print(stream, (bergy_files_write_options){ 0 }), text);
}

static size_t count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    size_t count = 0;
    while (readdir(listing) != NULL) {
        count++;
    }
    closedir(listing);
    return count - 2;
}

static void a_file_is_replaced_only_by_a_whole_one(void **state)
{
    const char *folder = test_folder();
    const char *path =
        save_as(bg_arena_printf(test_arena(), "%s/out.csv", folder), bg_str_c("a\n1\n"));
    const char *link = path_of("link.csv");
    const char *bad = save("bad.csv", "a\nx\n");
    bergy_files_read_options options = typed("a int");
    struct ArrowArrayStream stream;
    struct stat info;
    uint64_t rows = 0;
    (void)state;
    assert_int_equal(chmod(path, 0600), 0);
    assert_int_equal(symlink(path, link), 0);
    assert_ok(bergy_files_read(&bad, 1, &options, &stream, &test_error));
    assert_fails(bergy_files_write(&stream, path, NULL, NULL, &test_error), BERGY_INVALID,
                 "bad.csv, line 2");
    assert_string_equal(read_file(path, options), "[[1]]");
    stream = stream_of("a int", "[[2],[3],[4]]");
    assert_ok(bergy_files_write(&stream, link, NULL, &rows, &test_error));
    assert_int_equal(rows, 3);
    assert_string_equal(read_file(path, options), "[[2],[3],[4]]");
    assert_int_equal(stat(path, &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);
    assert_int_equal(count_entries(folder), 1);
}

static void parquet_keeps_a_column_of_unknown_type(void **state)
{
    const char *path = path_of("unknown.parquet");
    (void)state;
    write_file(path, "u unknown, id int, s struct<x int, u unknown>", "[[null,1,[2,null]]]");
    assert_string_equal(read_file(path, typed(NULL)),
                        "u unknown, id int, s struct<x int, u unknown>: [[null,1,[2,null]]]");
}

static bergy_status copy_files(void *context)
{
    const char *const *paths = context;
    struct ArrowArrayStream stream;
    bergy_status rc = bergy_files_read(paths, 2, NULL, &stream, &test_error);
    if (rc == BERGY_OK) {
        rc = bergy_stream_as_text(&stream, &stream, &test_error);
    }
    return rc == BERGY_OK ? bergy_files_write(&stream, paths[2], NULL, NULL, &test_error) : rc;
}

static void every_allocation_may_fail(void **state)
{
    const char *paths[] = {
        save("a.csv", "né;x;d\n\"é\"\"\";1,5;03/04/2025\n;0,30000000000000004;13/04/2025\n"),
        save("b.jsonl", "{\"x\":NaN,\"s\":{\"l\":[1]}}\n"), path_of("out.csv.gz")
    };
    (void)state;
    test_each_allocation_fault(copy_files, paths);
    assert_string_equal(
        read_file(paths[2], typed("\"né\" string, x double, d date, s struct<l list<int>>")),
        "[[\"é\\\"\",1.5,\"2025-04-03\",null],[null,0.30000000000000004,\"2025-04-13\",null],[null,"
        "\"NaN\",null,[[1]]]]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_infers_nested_types_in_every_framing),
        cmocka_unit_test(bad_json_names_its_place),
        cmocka_unit_test(parquet_keeps_a_column_of_unknown_type),
        cmocka_unit_test(a_folder_is_one_stream_of_one_schema),
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(text_is_spelled_exactly),
        cmocka_unit_test(variants_pass_as_json),
        cmocka_unit_test(a_file_is_replaced_only_by_a_whole_one),
        cmocka_unit_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Manifests and lists as other writers make them. */
#include "metadata/manifests.h"
#include "metadata/match.h"
#include "metadata/table_metadata.h"

#define PAIRS(id, name, value)                                                                     \
    "{'name':'" name "','field-id':" id ",'type':['null',{'type':'array','items':"                 \
    "{'type':'record','name':'" name "','fields':[{'name':'k','type':'int'},"                      \
    "{'name':'v','type':" value "}]}}]}"

/* Odd names and order, and a field that no spec has. A record is [file, status, sequence number].
 */
static struct bg_manifest foreign(const char *partition_fields, const char *records, bool sized)
{
    const char *schema = bg_arena_printf(
        test_arena(),
        "{'type':'record','name':'e','fields':[{'name':'f','field-id':2,'type':"
        "{'type':'record','name':'f','fields':[{'name':'a','field-id':100,'type':'string'},"
        "{'name':'b','field-id':101,'type':'string'},{'name':'c','field-id':104,'type':'long'},"
        "{'name':'d','field-id':103,'type':['int','null']},"
        "{'name':'p','field-id':102,'type':{'type':'record','name':'p','fields':[%s]}},"
        "{'name':'file_path','field-id':999,'type':['null',{'type':'array','items':'string'}]}"
        "," PAIRS("125", "lower", "'bytes'") "," PAIRS("109", "values", "'long'") "," PAIRS(
            "110", "nulls", "['null','long']") "]}},"
                                               "{'name':'s','field-id':0,'type':'int'},{'name':'n',"
                                               "'field-id':3,'type':['null','long']}]}",
        partition_fields);
    return (struct bg_manifest){
        .path = test_avro_file(schema, records, (struct test_avro_style){ .sized_blocks = sized }),
        .sequence_number = 5,
        .first_row_id = BG_UNSET,
    };
}

static const char *metrics_text(const struct bg_manifest *manifest,
                                struct bg_manifest_request request)
{
    struct entries entries;
    struct bg_buf out = { 0 };
    assert_ok(read_entries(test_io(), manifest, request, test_arena(), &entries));
    for (size_t i = 0; i < entries.count; i++) {
        const char *columns = strchr(file_text(&entries.items[i].file), ';');
        bg_buf_printf(&out, "[%s]", columns != NULL ? columns + 2 : "");
    }
    return test_text(&out);
}

static void fields_are_found_by_id_and_metrics_in_any_order(void **state)
{
    (void)state;
    for (int sized = 0; sized < 2; sized++) {
        struct bg_manifest manifest =
            foreign("",
                    "[[['x','parquet',9,2,[],['y'],[[70000,'01'],[2,'']],[[3,7],[70000,8],[2,9]],"
                    "[[3,null],[2,0]]],1], [['z','avro',9,2,[],null,null,[[2,1]]],0,4]]",
                    sized);
        struct bg_manifest_request request = everything(NULL);
        assert_string_equal(metrics_text(&manifest, request),
                            "[2: -1 9 0 -1 x -; 3: -1 7 -1 -1 - -; 70000: -1 8 -1 -1 x01 -]"
                            "[2: -1 1 -1 -1 - -]");
        request = (struct bg_manifest_request){ NULL, BG_METRICS_SOME, (int32_t[]){ 70000, 3, 3 },
                                                .field_id_count = 3 };
        assert_string_equal(metrics_text(&manifest, request),
                            "[3: -1 7 -1 -1 - -; 70000: -1 8 -1 -1 x01 -]"
                            "[3: -1 -1 -1 -1 - -; 70000: -1 -1 -1 -1 - -]");
        request.metrics = BG_METRICS_NONE;
        assert_string_equal(metrics_text(&manifest, request), "[][]");

        const struct bg_data_file *file = &entries_of(&manifest, NULL).items[1].file;
        assert_string_equal(file->path, "z");
        assert_int_equal(file->format, BG_FORMAT_AVRO);
        assert_int_equal(file->data_sequence_number, 4);
        assert_int_equal(file->file_sequence_number, BG_UNSET);
    }
}

static void partition_values_take_the_tables_types(void **state)
{
    (void)state;
    const struct bg_type *type =
        setup_of(3, "a long, b timestamp, c timestamp, d double", "a, b, day(c), d").partition_type;
    static const char *const IDS[][4] = { { "1003", "1002", "1001", "1000" },
                                          { "1", "2", "3", "4" } };
    static const char *const TYPES[] = { "'int'", "{'type':'int','logicalType':'date'}", "'int'",
                                         "'float'" };
    for (size_t by_position = 0; by_position < 2; by_position++) {
        struct bg_buf fields = { 0 };
        for (size_t i = 0; i < 4; i++) {
            bg_buf_printf(&fields, "%s{'name':'f','field-id':%s,'type':%s}", i > 0 ? "," : "",
                          IDS[by_position][i], TYPES[by_position ? i : 3 - i]);
        }
        struct bg_manifest manifest = foreign(test_text(&fields),
                                              by_position ? "[[['x','ORC',1,1,[-4,1,2,1.5]],1]]"
                                                          : "[[['x','ORC',1,1,[1.5,2,1,-4]],1]]",
                                              false);
        assert_non_null(strstr(file_text(&entries_of(&manifest, type).items[0].file),
                               "-4,\"1970-01-02T00:00:00\",\"1970-01-03\",1.5"));
    }
}

static bergy_status read_foreign(struct bg_manifest manifest, const struct bg_type *type)
{
    struct entries entries;
    return read_entries(test_io(), &manifest, everything(type), test_arena(), &entries);
}

/* A manifest whose partition values take four bytes, though it declares `size`. */
static struct bg_manifest with_fixed_partition(char size)
{
    struct bg_manifest manifest =
        foreign("{'name':'a','field-id':1000,'type':['null',{'type':'fixed','name':'x','size':4}]}",
                "[[['x','ORC',1,1,[null]],1], [['y','ORC',1,1,['06616263']],1]]", false);
    struct bg_str bytes = test_file_bytes(manifest.path);
    struct bg_buf copy = { 0 };
    bg_buf_append_str(&copy, bytes);
    for (size_t i = 0; i + 8 <= copy.len; i++) {
        if (memcmp(copy.data + i, "\"size\":4", 8) == 0) {
            copy.data[i + 7] = (uint8_t)size;
        }
    }
    manifest.path = test_file_of(bg_buf_view(&copy));
    bg_buf_dispose(&copy);
    return manifest;
}

static void a_length_before_a_fixed_partition_value_is_tolerated(void **state)
{
    (void)state;
    const struct bg_type *three = setup_of(2, "a fixed[3]", "a").partition_type;
    const struct bg_type *four = setup_of(2, "a fixed[4]", "a").partition_type;
    const struct bg_type *two = setup_of(2, "a fixed[2]", "a").partition_type;
    struct bg_manifest manifest = with_fixed_partition('3');
    assert_non_null(strstr(file_text(&entries_of(&manifest, three).items[1].file), "\"616263\""));
    assert_ok(read_foreign(manifest, NULL));
    manifest = with_fixed_partition('4');
    assert_non_null(strstr(file_text(&entries_of(&manifest, four).items[1].file), "\"06616263\""));
    assert_fails(read_foreign(with_fixed_partition('2'), two), BERGY_CORRUPT, "malformed");
}

static void entries_that_cannot_be_trusted_are_refused(void **state)
{
    (void)state;
    const struct bg_type *type = setup_of(2, "a int", "a").partition_type;
    const char *text_field = "{'name':'a','field-id':1000,'type':['null','string']}";
    struct bg_manifest sound = foreign("", "[[['x','ORC',1,1,[]],1]]", false);

    assert_fails(read_foreign(sound, type), BERGY_CORRUPT, "lacks the partition field 'a'");
    assert_ok(read_foreign(foreign(text_field, "[[['x','ORC',1,1,[null]],1]]", false), type));
    assert_fails(read_foreign(foreign(text_field, "[[['x','ORC',1,1,['1']],1]]", false), type),
                 BERGY_CORRUPT, "string cannot be read as int");
    assert_fails(read_foreign(foreign("", "[[['x','ORC',1,1,[]],0]]", false), NULL), BERGY_CORRUPT,
                 "no sequence number");
    assert_fails(read_foreign(foreign("", "[[['x','ORC',1,1,[]],3]]", false), NULL), BERGY_CORRUPT,
                 "status 3");
    assert_fails(read_foreign(foreign("", "[[['x','LANCE',1,1,[]],1]]", false), NULL),
                 BERGY_UNSUPPORTED, "'LANCE'");
    sound.content = BG_MANIFEST_DELETES;
    assert_fails(read_foreign(sound, NULL), BERGY_CORRUPT, "manifest of delete files");
    sound.key_metadata = bg_str_c("key");
    assert_fails(read_foreign(sound, NULL), BERGY_UNSUPPORTED, "encrypted");
    struct bg_manifest_list list;
    assert_fails(bg_manifest_list_read(test_io(), sound.path, test_arena(), &list, &test_error),
                 BERGY_CORRUPT, "lacks field 500");
}

static const struct bg_json *corpus_index(const char *relative)
{
    const struct bg_json *index = NULL;
    assert_ok(bg_json_parse(test_file_bytes(test_corpus_path(relative)), test_arena(), &index,
                            &test_error));
    return index;
}

static void sample_lists_read_whatever_their_names_and_headers(void **state)
{
    (void)state;
    const struct bg_json *index = corpus_index("metadata/index.json");
    size_t checked = 0;
    for (const struct bg_json *item = index->items; item < index->items + index->count; item++) {
        const struct bg_json *paths = bg_json_get(bg_json_get(item, "expected"), "manifest_paths");
        struct bg_manifest_list list;
        if (paths == NULL) {
            continue;
        }
        const char *name =
            bg_arena_printf(test_arena(), "metadata/%s", bg_json_get(item, "file")->text);
        assert_ok(bg_manifest_list_read(test_io(), test_corpus_path(name), test_arena(), &list,
                                        &test_error));
        assert_int_equal(list.count, paths->count);
        for (size_t i = 0; i < list.count; i++) {
            assert_string_equal(list.items[i].path, paths->items[i].text);
            assert_true(list.items[i].file_counts[BG_ENTRY_ADDED] > 0);
        }
        checked++;
    }
    assert_int_equal(checked, 3);
}

/* The summaries of another writer must admit the partition values that we read. */
static void check_summaries(const struct bg_manifest *manifest, const struct bg_data_file *file)
{
    for (size_t i = 0; i < file->partition_type->field_count; i++) {
        const bergy_field *field = &file->partition_type->fields[i];
        const struct bg_value *value = &file->partition[i];
        const struct bg_filter leaf = { .op = value->is_null ? BG_IS_NULL : BG_EQ,
                                        .count = !value->is_null,
                                        .values = value,
                                        .field_id = field->id,
                                        .type = field->type };
        assert_int_not_equal(bg_manifest_match(manifest, file->partition_type, &leaf),
                             BG_MATCH_NONE);
    }
}

/* Reads a manifest with a reader that has read others, and copies it. Returns its live entries. */
static size_t check_manifest(struct bg_manifest_reader *reader, bergy_io *io,
                             const struct bg_metadata *metadata, const struct bg_manifest *manifest)
{
    const struct bg_manifest_setup setup = { 3,
                                             manifest->content,
                                             1,
                                             metadata->schema,
                                             bg_metadata_spec(metadata, manifest->spec_id),
                                             bg_metadata_partition_type(metadata,
                                                                        manifest->spec_id),
                                             { 0 } };
    const struct bg_manifest_request request = { setup.partition_type, .metrics = BG_METRICS_ALL };
    struct bg_manifest_writer *writer = new_writer(&setup);
    const struct bg_manifest_entry *entry = NULL;
    struct bg_buf texts = { 0 };

    assert_ok(bg_manifest_reader_open(reader, io, manifest, &request, &test_error));
    for (assert_ok(bg_manifest_reader_next(reader, &entry, &test_error)); entry != NULL;
         assert_ok(bg_manifest_reader_next(reader, &entry, &test_error))) {
        struct bg_input *input = NULL;
        assert_ok(bg_input_open(io, entry->file.path, &input, &test_error));
        bg_input_close(input);
        check_summaries(manifest, &entry->file);
        assert_ok(
            bg_manifest_write_existing(writer, &entry->file, entry->snapshot_id, &test_error));
        bg_buf_append_text(&texts, file_text(&entry->file));
    }
    struct bg_manifest copy = finish(writer);
    const char *original = test_text(&texts);
    struct entries copied = entries_of(&copy, setup.partition_type);
    for (size_t i = 0; i < copied.count; i++) {
        bg_buf_append_text(&texts, file_text(&copied.items[i].file));
    }
    assert_string_equal(test_text(&texts), original);
    int64_t recorded =
        manifest->file_counts[BG_ENTRY_ADDED] + manifest->file_counts[BG_ENTRY_EXISTING];
    assert_true(recorded == (int64_t)copied.count || recorded == 2 * BG_UNSET);
    return copied.count;
}

static void every_corpus_tables_manifests_read_and_copy(void **state)
{
    (void)state;
    const struct bg_json *index = corpus_index("tables/index.json");
    struct bg_manifest_reader *reader = NULL;
    assert_ok(bg_manifest_reader_new(&reader, &test_error));
    for (const struct bg_json *item = index->items; item < index->items + index->count; item++) {
        const struct bg_json *prefixes = bg_json_get(item, "path_prefixes");
        const char *folder = test_corpus_path(
            bg_arena_printf(test_arena(), "tables/%s", bg_json_get(item, "name")->text));
        const char *path =
            bg_arena_printf(test_arena(), "%s/%s", folder, bg_json_get(item, "metadata")->text);
        struct bg_metadata *metadata = NULL;
        struct bg_manifest_list list;
        bergy_io *io = NULL;
        int64_t snapshots = 0;
        int64_t rows = 0;
        size_t files = 0;

        if (bg_json_to_int(bg_json_get(item, "snapshots"), &snapshots) && snapshots == 0) {
            continue;
        }
        assert_ok(bergy_io_new((bergy_properties){ 0 }, &io, &test_error));
        for (size_t i = 0; i < prefixes->count; i++) {
            assert_ok(bergy_io_relocate(io, prefixes->items[i].text, folder, &test_error));
        }
        assert_ok(bg_metadata_read(io, path, &metadata, &test_error));
        assert_ok(bg_snapshot_manifests(metadata->snapshot, io, test_arena(), &list, &test_error));
        for (size_t i = 0; i < list.count; i++) {
            files += check_manifest(reader, io, metadata, &list.items[i]);
        }
        assert_true(bg_json_to_int(bg_json_get(item, "rows"), &rows) && (rows == 0 || files > 0));
        bg_metadata_release(metadata);
        bergy_io_release(io);
    }
    bg_manifest_reader_free(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found_by_id_and_metrics_in_any_order),
        cmocka_unit_test(partition_values_take_the_tables_types),
        cmocka_unit_test(a_length_before_a_fixed_partition_value_is_tolerated),
        cmocka_unit_test(entries_that_cannot_be_trusted_are_refused),
        cmocka_unit_test(sample_lists_read_whatever_their_names_and_headers),
        cmocka_unit_test(every_corpus_tables_manifests_read_and_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

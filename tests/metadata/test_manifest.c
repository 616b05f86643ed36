/* Manifests and lists that we write, and what their entries inherit. */
#include "base/keyset.h"
#include "metadata/manifests.h"

#define ALL_COLUMNS                                                                                \
    "a boolean, b int, c long, d float, e double, f decimal(9,2), g date, h time, i timestamp, "   \
    "j timestamptz, k timestamp_ns, l string, m uuid, n fixed[2], o binary, p decimal(9,2)"

static const char *const ALL_VALUES[] = { "false",
                                          "-1",
                                          "9007199254740993",
                                          "1.5",
                                          "-0.0",
                                          "-0.01",
                                          "1969-12-31",
                                          "12:00:00",
                                          "2024-01-31T00:00:01",
                                          "2024-01-31T00:00:01Z",
                                          "2024-01-31T00:00:00.000000001",
                                          "",
                                          "f0112233-4455-6677-8899-001122334455",
                                          "0102",
                                          "00",
                                          "1.28",
                                          "2024-01-31" };

static struct bg_manifest_setup wide_setup(int32_t version)
{
    return setup_of(version, ALL_COLUMNS, "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,day(i)");
}

static struct bg_data_file full_file(const struct bg_manifest_setup *setup)
{
    static const int64_t SPLITS[] = { 4, INT64_C(1) << 60 };
    static struct bg_column_metrics columns[] = {
        { 1,
          true,
          true,
          10,
          20,
          0,
          BG_UNSET,
          { (const uint8_t *)"", 0 },
          { (const uint8_t *)"\1", 1 } },
        { 4, false, false, BG_UNSET, 20, 3, 2, { 0 }, { 0 } },
        { BG_ID_ROW_ID,
          true,
          false,
          BG_UNSET,
          BG_UNSET,
          BG_UNSET,
          BG_UNSET,
          { (const uint8_t *)"abcdefgh", 8 },
          { 0 } },
    };
    struct bg_data_file file = file_of(setup, "s3://b/t/full.parquet", 20, ALL_VALUES);
    file.metrics =
        (struct bg_file_metrics){ 20, 999, columns, BG_COUNT(columns), SPLITS, 2, false };
    file.sort_order_id = 0;
    file.key_metadata = bg_str_c("key");
    return file;
}

/* Writes a list for snapshot 77, and reads it back. */
static struct bg_manifest_list commit(int32_t version, int64_t sequence_number,
                                      int64_t *next_row_id, const struct bg_manifest *manifests,
                                      size_t count)
{
    const struct bg_manifest_list_setup setup = { version,         77,           BG_UNSET,
                                                  sequence_number, *next_row_id, { 0 } };
    const char *location = test_new_location();
    struct bg_manifest_list list = { manifests, count };
    int64_t assigned = 0;
    assert_ok(bg_manifest_list_write(test_io(), location, &setup, list, &assigned, &test_error));
    assert_ok(bg_manifest_list_read(test_io(), location, test_arena(), &list, &test_error));
    assert_int_equal(list.count, count);
    *next_row_id += assigned;
    return list;
}

/* Each entry as path:status,snapshot,data sequence number,file sequence number,first row id. */
static const char *numbers(const struct bg_manifest *manifest)
{
    struct entries entries = entries_of(manifest, NULL);
    struct bg_buf out = { 0 };
    for (size_t i = 0; i < entries.count; i++) {
        const struct bg_manifest_entry *entry = &entries.items[i];
        bg_buf_printf(&out, "%s%s:%c,%d,%d,%d,%d", i > 0 ? " " : "", entry->file.path,
                      "EAD"[entry->status], (int)entry -> snapshot_id,
                      (int)entry -> file.data_sequence_number,
                      (int)entry->file.file_sequence_number, (int)entry->file.first_row_id);
    }
    return test_text(&out);
}

static void every_field_survives_in_every_format_and_codec(void **state)
{
    (void)state;
    static const char *const CODECS[][2] = { { "gzip", "deflate" },
                                             { "ZSTD", "zstandard" },
                                             { "snappy", "snappy" },
                                             { "uncompressed", "null" } };
    for (size_t i = 0; i < 3 * BG_COUNT(CODECS); i++) {
        struct bg_manifest_setup setup = wide_setup(1 + (int32_t)i % 3);
        const bergy_property codec = { "write.avro.compression-codec", CODECS[i / 3][0] };
        setup.properties = (bergy_properties){ &codec, 1 };
        const struct bg_data_file files[] = { full_file(&setup), file_of(&setup, "bare", 0, NULL) };
        struct bg_manifest manifest = manifest_of(&setup, files, 2);
        struct bg_str bytes = test_file_bytes(manifest.path);
        assert_int_equal(manifest.size_bytes, bytes.len);
        const char *key = memmem(bytes.data, bytes.len, "avro.codec", 10);
        assert_memory_equal(key + 11, CODECS[i / 3][1], strlen(CODECS[i / 3][1]));

        struct entries entries =
            entries_of(commit(setup.format_version, 1, &(int64_t){ 0 }, &manifest, 1).items,
                       setup.partition_type);
        assert_int_equal(entries.count, 2);
        assert_string_equal(file_text(&entries.items[0].file), file_text(&files[0]));
        assert_string_equal(file_text(&entries.items[1].file), file_text(&files[1]));
    }
}

static void delete_files_keep_their_keys_and_ranges(void **state)
{
    (void)state;
    struct bg_manifest_setup setup = setup_of(3, "a int", "");
    struct bg_data_file files[] = { file_of(&setup, "eq", 1, NULL), file_of(&setup, "dv", 2, NULL),
                                    file_of(&setup, "dv", 3, NULL) };
    setup.content = BG_MANIFEST_DELETES;
    files[0].content = BG_CONTENT_EQUALITY_DELETES;
    files[0].equality_ids = (const int32_t[]){ 3, 1 };
    files[0].equality_id_count = 2;
    for (size_t i = 1; i < 3; i++) {
        files[i].content = BG_CONTENT_POSITION_DELETES;
        files[i].format = BG_FORMAT_PUFFIN;
        files[i].referenced_data_file = i == 1 ? "A" : "B";
        files[i].content_offset = 40 * (int64_t)i;
        files[i].content_size_bytes = 40;
    }
    struct bg_manifest manifest = manifest_of(&setup, files, 3);
    int64_t next_row_id = 10;
    const struct bg_manifest *listed = commit(3, 4, &next_row_id, &manifest, 1).items;
    assert_int_equal(next_row_id, 10);
    assert_string_equal(numbers(listed), "eq:A,77,4,4,-1 dv:A,77,4,4,-1 dv:A,77,4,4,-1");
    for (size_t i = 0; i < 3; i++) {
        assert_string_equal(file_text(&entries_of(listed, NULL).items[i].file),
                            file_text(&files[i]));
    }
}

static void a_copied_entry_keeps_what_it_inherited(void **state)
{
    (void)state;
    struct bg_manifest_setup setup = setup_of(3, "a int", "");
    struct bg_data_file files[] = { file_of(&setup, "a", 10, NULL), file_of(&setup, "b", 5, NULL) };
    files[1].data_sequence_number = 2;
    struct bg_manifest manifest = manifest_of(&setup, files, 2);
    assert_string_equal(numbers(&manifest), "a:A,77,-1,-1,-1 b:A,77,2,-1,-1");

    /* The same manifest serves a second attempt. */
    assert_string_equal(numbers(commit(3, 9, &(int64_t){ 0 }, &manifest, 1).items),
                        "a:A,77,9,9,0 b:A,77,2,9,10");
    int64_t next_row_id = 100;
    const struct bg_manifest *first = commit(3, 3, &next_row_id, &manifest, 1).items;
    assert_string_equal(numbers(first), "a:A,77,3,3,100 b:A,77,2,3,110");
    assert_int_equal(first->min_sequence_number, 2);
    assert_int_equal(next_row_id, 115);

    struct entries old = entries_of(first, NULL);
    setup.snapshot_id = 88;
    struct bg_manifest_writer *writer = new_writer(&setup);
    assert_ok(bg_manifest_write_existing(writer, &old.items[0].file, 77, &test_error));
    assert_ok(bg_manifest_write_deleted(writer, &old.items[1].file, &test_error));
    assert_ok(bg_manifest_write_added(writer, &files[0], &test_error));
    const struct bg_manifest both[] = { *first, finish(writer) };
    const struct bg_manifest *second = commit(3, 5, &next_row_id, both, 2).items;
    assert_string_equal(numbers(&second[0]), numbers(first));
    assert_string_equal(numbers(&second[1]), "a:E,77,3,3,100 b:D,88,2,3,110 a:A,88,5,5,115");
    assert_int_equal(second[1].min_sequence_number, 3);
    assert_int_equal(second[1].row_counts[BG_ENTRY_DELETED], 5);

    struct entries live;
    assert_ok(read_entries(test_io(), &second[1], (struct bg_manifest_request){ 0 }, test_arena(),
                           &live));
    assert_int_equal(live.count, 2);
}

static void an_upgrade_keeps_sequence_zero_and_numbers_old_rows(void **state)
{
    (void)state;
    struct bg_manifest_setup setup = setup_of(1, "a int", "");
    struct bg_data_file file = file_of(&setup, "old", 10, NULL);
    struct bg_manifest manifest = manifest_of(&setup, &file, 1);
    int64_t next_row_id = 0;
    manifest.file_counts[BG_ENTRY_ADDED] = manifest.row_counts[BG_ENTRY_ADDED] = BG_UNSET;
    const struct bg_manifest *old = commit(1, 0, &next_row_id, &manifest, 1).items;
    assert_true(bg_manifest_may_have_live_files(old));
    assert_string_equal(numbers(old), "old:A,77,0,0,-1");

    setup.format_version = 3;
    file = file_of(&setup, "new", 5, NULL);
    struct bg_manifest_writer *writer = new_writer(&setup);
    assert_ok(bg_manifest_write_deleted(writer, &entries_of(old, NULL).items[0].file, &test_error));
    assert_ok(
        bg_manifest_write_existing(writer, &entries_of(old, NULL).items[0].file, 1, &test_error));
    const struct bg_manifest all[] = { manifest_of(&setup, &file, 1), *old, finish(writer) };
    const struct bg_manifest *listed = commit(3, 1, &next_row_id, all, 3).items;
    assert_int_equal(next_row_id, 25);
    assert_int_equal(listed[0].min_sequence_number, 1);
    assert_int_equal(listed[1].file_counts[BG_ENTRY_ADDED], 1);
    assert_string_equal(numbers(&listed[1]), "old:A,77,0,0,5");
    assert_string_equal(numbers(&listed[2]), "old:D,77,0,0,-1 old:E,1,0,0,15");
    assert_int_equal(listed[2].min_sequence_number, 0);
}

static void summaries_cover_every_entry_exactly(void **state)
{
    (void)state;
    static const char *const ROWS[][5] = {
        { NULL, "0.0", "twenty characters..b", "-0.01", NULL },
        { "3", "NaN", "twenty characters..a", "-1.28", NULL },
        { "3", "-0.0", "", "-0.02", NULL },
    };
    struct bg_manifest_setup setup =
        setup_of(2, "a int, b double, c string, d decimal(9,2), e long", "a, b, c, d, e");
    struct bg_manifest_writer *writer = new_writer(&setup);
    for (size_t i = 0; i < BG_COUNT(ROWS); i++) {
        struct bg_data_file file = file_of(&setup, "f", 1, ROWS[i]);
        assert_ok((i == 0 ? bg_manifest_write_deleted : bg_manifest_write_added)(writer, &file,
                                                                                 &test_error));
    }
    struct bg_manifest manifest = finish(writer);
    const struct bg_manifest *listed = commit(2, 1, &(int64_t){ 0 }, &manifest, 1).items;
    struct bg_buf text = { 0 };
    for (size_t i = 0; i < listed->summary_count; i++) {
        const struct bg_partition_summary *summary = &listed->summaries[i];
        bg_buf_printf(&text, "|%d%d%d", summary->contains_null, summary->knows_nan,
                      summary->contains_nan);
        append_hex(&text, summary->has_lower, summary->lower);
        append_hex(&text, summary->has_upper, summary->upper);
    }
    assert_string_equal(test_text(&text), "|110 x03000000 x03000000"
                                          "|011 x0000000000000080 x0000000000000000"
                                          "|010 x x7477656E747920636861726163746572732E2E62"
                                          "|010 x80 xFF|110 - -");
}

static void assert_holds(struct bg_str bytes, const char *text)
{
    text = test_quotes(text);
    if (memmem(bytes.data, bytes.len, text, strlen(text)) == NULL) {
        fail_msg("the file lacks %s", text);
    }
}

static void the_stored_form_is_the_specs(void **state)
{
    (void)state;
    struct bg_manifest_setup setup =
        setup_of(2, "\"a.b\" decimal(9,2), a_x2Eb int, t timestamp", "\"a.b\", a_x2Eb, day(t)");
    const bergy_property codec = { "write.avro.compression-codec", "uncompressed" };
    setup.properties = (bergy_properties){ &codec, 1 };
    struct bg_data_file file = file_of(&setup, "f", 1, (const char *[]){ "-0.01", "1", NULL });
    struct bg_str bytes = test_file_bytes(manifest_of(&setup, &file, 1).path);
    assert_holds(bytes, "{'name':'a_x2Eb','field-id':1000");
    assert_holds(bytes, "{'name':'a_x2Eb_','field-id':1001");
    assert_holds(bytes, "'name':'a.b'");
    assert_holds(bytes, "{'type':'int','logicalType':'date'}");
    assert_holds(bytes, "'element-id':136,'items':'int'");
    assert_holds(bytes, "PARQUET\x02\xFF\xFF\xFF\xFF\x02\x02");
}

static bergy_status write_one(struct bg_manifest_setup setup, struct bg_data_file file)
{
    struct bg_manifest_writer *writer = NULL;
    const char *location = test_new_location();
    bool exists = true;
    bergy_status rc = bg_manifest_writer_new(test_io(), location, &setup, &writer, &test_error);
    rc = rc == BERGY_OK ? bg_manifest_write_existing(writer, &file, 1, &test_error) : rc;
    bg_manifest_writer_free(writer);
    assert_true(bg_io_exists(test_io(), location, &exists, NULL) == BERGY_OK && !exists);
    return rc;
}

static void entries_that_do_not_belong_are_refused(void **state)
{
    (void)state;
    struct bg_manifest_setup setup = setup_of(2, "a int", "a");
    struct bg_data_file file = file_of(&setup, "f", 1, NULL);
    assert_fails(write_one(setup, file), BERGY_INVALID, "sequence number");
    file.data_sequence_number = 0;
    assert_ok(write_one(setup, file));
    file.partition = &(struct bg_value){ .i = INT64_MAX };
    assert_fails(write_one(setup, file), BERGY_INVALID, "does not fit");
    file.content = BG_CONTENT_POSITION_DELETES;
    assert_fails(write_one(setup, file), BERGY_INVALID, "cannot share");
    setup.content = BG_MANIFEST_DELETES;
    file.format = BG_FORMAT_PUFFIN;
    assert_fails(write_one(setup, file), BERGY_INVALID, "need format 3");
    file.spec_id = 1;
    assert_fails(write_one(setup, file), BERGY_INVALID, "another partition spec");
    setup.properties =
        (bergy_properties){ &(bergy_property){ "write.avro.compression-codec", "xz" }, 1 };
    assert_fails(write_one(setup, file), BERGY_INVALID, "'xz'");
    setup.format_version = 1;
    assert_fails(write_one(setup, file), BERGY_INVALID, "delete files in format 1");
}

static void values_of_unknown_type_stay_distinct_and_are_not_rewritten(void **state)
{
    (void)state;
    static const char *const VALUES[] = { "1", "2", NULL, "1" };
    struct bg_manifest_setup setup = setup_of(2, "a int", "a");
    struct bg_data_file files[4];
    struct bg_keyset keys = { 0 };
    for (size_t i = 0; i < 4; i++) {
        files[i] = file_of(&setup, "f", 1, &VALUES[i]);
        files[i].data_sequence_number = 1;
    }
    struct bg_manifest manifest = manifest_of(&setup, files, 4);
    setup.partition_type = bg_spec_partition_type(setup.spec, NULL, 0, test_arena());
    struct entries entries = entries_of(&manifest, setup.partition_type);
    for (size_t i = 0; i < 4; i++) {
        struct bg_buf key = { 0 };
        size_t number = 0;
        bg_data_file_partition_key(&key, &entries.items[i].file);
        assert_ok(bg_keyset_add(&keys, bg_buf_view(&key), &number, &test_error));
        assert_int_equal(number, i % 3);
        bg_buf_dispose(&key);
    }
    bg_keyset_dispose(&keys);
    assert_fails(write_one(setup, entries.items[0].file), BERGY_UNSUPPORTED, "'a' is unknown");
    manifest = manifest_of(&setup, &entries.items[2].file, 1);
    assert_true(entries_of(&manifest, files[0].partition_type).items[0].file.partition[0].is_null);
}

static void a_manifest_cut_between_blocks_is_noticed(void **state)
{
    (void)state;
    struct bg_manifest_setup setup = wide_setup(2);
    struct bg_data_file file = full_file(&setup);
    struct bg_manifest_writer *writer = new_writer(&setup);
    struct entries entries;
    for (int i = 0; i < 2000; i++) {
        assert_ok(bg_manifest_write_added(writer, &file, &test_error));
    }
    uint64_t estimate = bg_manifest_writer_size(writer);
    struct bg_manifest manifest = finish(writer);
    assert_in_range(estimate, manifest.size_bytes, manifest.size_bytes + 70000);
    manifest.size_bytes += 5;
    assert_fails(read_entries(test_io(), &manifest, everything(NULL), test_arena(), &entries),
                 BERGY_CORRUPT, "its size is");
    manifest.is_measured = false;
    assert_int_equal(entries_of(&manifest, NULL).count, 2000);

    struct bg_str bytes = test_file_bytes(manifest.path);
    const uint8_t *marker = memmem(bytes.data, bytes.len, bytes.data + bytes.len - 16, 16);
    manifest.path = test_file_of(bg_str_of(bytes.data, (size_t)(marker + 16 - bytes.data)));
    assert_fails(read_entries(test_io(), &manifest, everything(NULL), test_arena(), &entries),
                 BERGY_CORRUPT, "fails its checksum");
    manifest.path = test_unsealed_file(manifest.path);
    assert_fails(read_entries(test_io(), &manifest, everything(NULL), test_arena(), &entries),
                 BERGY_CORRUPT, "after 0 of 2000 entries");
}

struct cycle {
    struct bg_manifest_setup setup;
    struct bg_data_file file;
    const char *manifest, *list;
};

static bergy_status read_back(const struct cycle *cycle, struct bg_arena *arena)
{
    struct bg_manifest_list list;
    struct entries entries;
    bergy_status rc;

    BG_TRY(bg_manifest_list_read(test_io(), cycle->list, arena, &list, &test_error));
    for (size_t i = 0; i < list.count; i++) {
        struct bg_manifest manifest = list.items[i];
        struct bg_manifest_request request = everything(cycle->setup.partition_type);
        manifest.path = cycle->manifest;
        BG_TRY(read_entries(test_io(), &manifest, request, arena, &entries));
        request = (struct bg_manifest_request){ NULL, BG_METRICS_SOME, (int32_t[]){ 4 },
                                                .field_id_count = 1 };
        BG_TRY(read_entries(test_io(), &manifest, request, arena, &entries));
    }
done:
    return rc;
}

static bergy_status write_and_read(void *context)
{
    struct cycle *cycle = context;
    const struct bg_manifest_list_setup setup = { 3, 77, 76, 1, 0, cycle->setup.properties };
    struct bg_manifest_writer *writer = NULL;
    struct bg_arena arena = { 0 };
    struct bg_manifest manifest;
    int64_t assigned = 0;
    bergy_status rc;

    cycle->manifest = test_new_location();
    cycle->list = test_new_location();
    BG_TRY(bg_manifest_writer_new(test_io(), cycle->manifest, &cycle->setup, &writer, &test_error));
    BG_TRY(bg_manifest_write_added(writer, &cycle->file, &test_error));
    BG_TRY(bg_manifest_writer_finish(writer, &arena, &manifest, &test_error));
    BG_TRY(bg_manifest_list_write(test_io(), cycle->list, &setup,
                                  (struct bg_manifest_list){ &manifest, 1 }, &assigned,
                                  &test_error));
    BG_TRY(read_back(cycle, &arena));
done:
    bg_manifest_writer_free(writer);
    bg_arena_dispose(&arena);
    return rc;
}

static void damage_and_short_memory_end_cleanly(void **state)
{
    (void)state;
    const bergy_property codec = { "write.avro.compression-codec", "uncompressed" };
    struct cycle sound = { .setup = wide_setup(3) };
    sound.file = full_file(&sound.setup);
    sound.setup.properties = (bergy_properties){ &codec, 1 };
    assert_ok(write_and_read(&sound));
    test_each_allocation_fault(write_and_read, &sound);

    const struct bg_str files[] = { test_file_bytes(test_unsealed_file(sound.manifest)),
                                    test_file_bytes(test_unsealed_file(sound.list)) };
    uint64_t random = 11;
    for (size_t i = 0; i < 3000; i++) {
        struct bg_arena arena = { 0 };
        struct cycle damaged = sound;
        const char *location = test_damaged_file(files[i % 2], &random);
        *(i % 2 == 0 ? &damaged.manifest : &damaged.list) = location;
        if (read_back(&damaged, &arena) != BERGY_OK) {
            assert_non_null(strstr(test_error.message, "cannot read the manifest"));
        }
        bg_io_discard(test_io(), location);
        bg_arena_dispose(&arena);
    }
}

/* `*location` is one of the cycle's two. */
static void flip_each_bit(struct cycle *cycle, const char **location)
{
    const char *sound = *location;
    struct bg_str bytes = test_file_bytes(sound);
    uint8_t *copy = bg_arena_copy(test_arena(), bytes.data, bytes.len);
    struct bg_arena arena = { 0 };

    *location = test_new_location();
    for (size_t bit = 0; bit < bytes.len * 8; bit++) {
        copy[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_ok(bg_io_write_all(test_io(), *location, bg_str_of(copy, bytes.len), &test_error));
        assert_int_equal(read_back(cycle, &arena), BERGY_CORRUPT);
        bg_io_discard(test_io(), *location);
        bg_arena_dispose(&arena);
        copy[bit / 8] = bytes.data[bit / 8];
    }
    *location = sound;
}

static void every_flipped_bit_of_a_manifest_or_a_list_is_an_error(void **state)
{
    (void)state;
    struct cycle cycle = { .setup = wide_setup(3) };
    cycle.file = full_file(&cycle.setup);
    assert_ok(write_and_read(&cycle));
    flip_each_bit(&cycle, &cycle.manifest);
    flip_each_bit(&cycle, &cycle.list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_survives_in_every_format_and_codec),
        cmocka_unit_test(delete_files_keep_their_keys_and_ranges),
        cmocka_unit_test(a_copied_entry_keeps_what_it_inherited),
        cmocka_unit_test(an_upgrade_keeps_sequence_zero_and_numbers_old_rows),
        cmocka_unit_test(summaries_cover_every_entry_exactly),
        cmocka_unit_test(the_stored_form_is_the_specs),
        cmocka_unit_test(entries_that_do_not_belong_are_refused),
        cmocka_unit_test(values_of_unknown_type_stay_distinct_and_are_not_rewritten),
        cmocka_unit_test(a_manifest_cut_between_blocks_is_noticed),
        cmocka_unit_test(damage_and_short_memory_end_cleanly),
        cmocka_unit_test(every_flipped_bit_of_a_manifest_or_a_list_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

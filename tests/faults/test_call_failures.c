/*
 * A call that commits nothing meets a lack of memory at its first allocation, then at its second,
 * and so on. It says so, or else gives the right result, and the sanitizer finds what it leaks.
 */
#include "support/fragile.h"

#define COLUMNS "s string, d decimal(9,2)"
#define ROWS "[[\"a\",1.50],[\"a\",null],[\"bcd\",-0.01],[null,2.00]]"
#define FILE_AT "memory://files/one"
#define GRANT                                                                                      \
    "{'bergy':'grant','version':1,'has-login':false,'catalog':{'uri':'http://127.0.0.1:1'},"       \
    "'config':{'s3.remote-signing-enabled':'true','signer.endpoint':'sign','token':'the-token'},"  \
    "'remote-signing-config':{'properties':{'tenant':'7'}}}"

static const bergy_runtime runtime = { .struct_size = sizeof runtime, .threads = 1 };
static const bergy_table *table;
static long allocations;
static bool was_met;

/* What a scenario does between these two may fail, and what it does outside them may not. */
static void arm(void)
{
    test_fragile_arm(TEST_NO_MEMORY, allocations, false);
}

static bool succeeded(bergy_status status)
{
    was_met = test_fragile_disarm();
    if (status != BERGY_OK && (status != BERGY_NO_MEMORY || !was_met)) {
        fail_msg("after %ld allocations: %d \"%s\"", allocations, status, test_error.message);
    }
    return status == BERGY_OK;
}

static void read_manifests(void)
{
    int64_t id = bergy_snapshot_id(bergy_table_current_snapshot(table));
    bergy_manifest_entry entry = BERGY_INIT(bergy_manifest_entry);
    bergy_stored_metrics metrics = BERGY_INIT(bergy_stored_metrics);
    bergy_manifest_entries *entries = NULL;
    bergy_manifests *manifests = NULL;

    arm();
    bergy_status rc = bergy_table_manifests(table, id, &manifests, &test_error);
    if (succeeded(rc == BERGY_OK ? bergy_manifests_read(manifests, 0, &entries, &test_error)
                                 : rc)) {
        assert_true(bergy_manifest_entries_at(entries, 0, &entry));
        assert_int_equal(entry.snapshot_id, id);
        assert_true(bergy_data_file_metrics_at(entry.file, 1, &metrics));
    }
    bergy_manifest_entries_free(entries);
    bergy_manifests_free(manifests);
}

/* Takes the stream over. `*rows` gets how many it has, and `format` that of its first column. */
static bergy_status drain(struct ArrowArrayStream *stream, int64_t *rows, char *format)
{
    struct ArrowSchema schema = { 0 };
    bergy_status rc = stream->get_schema(stream, &schema) == 0 ? BERGY_OK : BERGY_NO_MEMORY;

    if (rc == BERGY_OK) {
        *format = schema.children[0]->format[0];
        schema.release(&schema);
    }
    while (rc == BERGY_OK) {
        struct ArrowArray batch = { 0 };
        rc = bergy_stream_next(stream, &batch, &test_error);
        if (batch.release == NULL) {
            break;
        }
        *rows += batch.length;
        batch.release(&batch);
    }
    stream->release(stream);
    return rc;
}

static void transform_rows(void)
{
    struct ArrowArrayStream *rows = test_stream("s string", "[[\"abc\"],[null]]");
    struct ArrowArrayStream results;
    int64_t count = 0;
    char format = 0;

    arm();
    bergy_status rc = bergy_transform_apply_rows("truncate[2]", rows, &results, &test_error);
    if (succeeded(rc == BERGY_OK ? drain(&results, &count, &format) : rc)) {
        assert_int_equal(count, 2);
        assert_int_equal(format, 'u');
    }
}

static void spell_texts(void)
{
    bergy_properties hashed = test_properties("write.object-storage.enabled=true");
    bergy_value month = { .kind = BERGY_KIND_INT, .integer = 13 };
    char *texts[3] = { 0 };
    bergy_status rc;

    arm();
    BG_TRY(bergy_transform_result_text("month", &month, &texts[0], NULL, &test_error));
    BG_TRY(bergy_metadata_folder("/t", hashed, &texts[1], &test_error));
    BG_TRY(bergy_data_location("/t", hashed, "f", &texts[2], &test_error));
done:
    if (succeeded(rc)) {
        assert_string_equal(texts[0], "1971-02");
        assert_string_equal(texts[1], "/t/metadata/");
        assert_string_equal(strrchr(texts[2], '/'), "/f");
    }
    for (size_t i = 0; i < BG_COUNT(texts); i++) {
        bergy_free(texts[i]);
    }
}

static void check_edits(void)
{
    const bergy_schema_edit edits[] = {
        { sizeof *edits, BERGY_SCHEMA_ADD_COLUMN, .name = "empty", .type = "struct<>" },
        { sizeof *edits, BERGY_SCHEMA_ADD_COLUMN, .name = "l", .type = "list<int>" },
        { sizeof *edits, BERGY_SCHEMA_SET_TYPE, .column = "l.element", .type = "long" },
    };
    bergy_schema_checker *checker = NULL;

    arm();
    bergy_status rc = bergy_schema_checker_new(table, &checker, &test_error);
    for (size_t i = 0; i < BG_COUNT(edits) && rc == BERGY_OK; i++) {
        rc = bergy_schema_checker_edit(checker, &edits[i], NULL, &test_error);
    }
    if (succeeded(rc)) {
        assert_fails(bergy_schema_checker_edit(checker, &edits[1], NULL, &test_error),
                     BERGY_INVALID, "'l'");
    }
    bergy_schema_checker_free(checker);
}

/* 0 if there is no file. */
static uint64_t size_of_file(bergy_io *io)
{
    bergy_input *input = NULL;
    bergy_status rc = bergy_input_open(io, FILE_AT, &input, &test_error);
    uint64_t size = rc == BERGY_OK ? bergy_input_size_bytes(input) : 0;

    assert_true(rc == BERGY_OK || rc == BERGY_NOT_FOUND);
    bergy_input_close(input);
    return size;
}

static void replace_file(void)
{
    bergy_io *io = bergy_table_io(table);

    assert_ok(bergy_io_replace(io, FILE_AT, "old", 3, &test_error));
    arm();
    bool is_new = succeeded(bergy_io_replace(io, FILE_AT, "newer", 5, &test_error));
    assert_int_equal(size_of_file(io), is_new ? 5 : 3);
}

static void remove_file(void)
{
    bergy_io *io = bergy_table_io(table);

    assert_ok(bergy_io_replace(io, FILE_AT, "old", 3, &test_error));
    arm();
    bool is_gone = succeeded(bergy_io_remove(io, FILE_AT, &test_error));
    assert_int_equal(size_of_file(io), is_gone ? 0 : 3);
}

static void scan_in(bergy_layout kind, const char *filter, int64_t expected)
{
    bergy_scan_options options = test_scan_options(NULL, filter);
    struct ArrowArrayStream rows;
    int64_t count = 0;
    char format = 0;

    options.layout = (uint32_t)kind | BERGY_LAYOUT_DECIMAL64;
    options.runtime = &runtime;
    arm();
    bergy_status rc = bergy_table_scan(table, &options, &rows, &test_error);
    if (succeeded(rc == BERGY_OK ? drain(&rows, &count, &format) : rc)) {
        assert_int_equal(count, expected);
        assert_int_equal(format, 'i');
    }
}

static void scan_narrow(void)
{
    scan_in(BERGY_LAYOUT_LOOSE_DICTIONARIES, NULL, 4);
}

/* Rows that a filter has tested are made narrow after they are read. */
static void scan_narrow_filtered(void)
{
    scan_in(BERGY_LAYOUT_DICTIONARIES, "s = 'a' OR d > 1", 3);
}

static void pass_grant_on(void)
{
    const char *grant = (const char *)test_json(GRANT).data;
    bergy_io *io = NULL;
    char *text = NULL;

    arm();
    bergy_status rc = bergy_io_import_grant(grant, NULL, &io, &test_error);
    if (succeeded(rc == BERGY_OK ? bergy_io_export_grant(io, &text, &test_error) : rc)) {
        assert_non_null(strstr(text, "\"signer.endpoint\":\"http://127.0.0.1:1/sign\""));
        assert_non_null(strstr(text, "the-token"));
        assert_non_null(strstr(text, "tenant"));
    }
    bergy_free(text);
    bergy_io_release(io);
}

struct scenario {
    const char *name;
    void (*attempt)(void);
};

static void survives(void **state)
{
    const struct scenario *scenario = *state;

    test_create((struct test_definition){ .columns = COLUMNS });
    test_append(ROWS);
    table = test_latest();
    allocations = 0;
    for (scenario->attempt(); was_met; scenario->attempt()) {
        allocations++;
    }
    assert_true(allocations > 0);
}

int main(void)
{
    static struct scenario scenarios[] = {
        { "manifests", read_manifests }, { "transform", transform_rows },
        { "texts", spell_texts },        { "checker", check_edits },
        { "replace", replace_file },     { "remove", remove_file },
        { "narrow", scan_narrow },       { "narrow filtered", scan_narrow_filtered },
        { "grant", pass_grant_on },
    };
    struct CMUnitTest tests[BG_COUNT(scenarios)];

    for (size_t i = 0; i < BG_COUNT(scenarios); i++) {
        tests[i] = (struct CMUnitTest){ scenarios[i].name, survives, NULL, test_close_catalog,
                                        &scenarios[i] };
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

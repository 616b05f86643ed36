/* Other projects' metadata files, against what the corpus' indexes say of them. */
#include "base/number.h"
#include "io/io.h"
#include "metadata/locate.h"
#include "metadata/metadata_parts.h"
#include "metadata/view_metadata.h"
#include "support/metadata.h"

static bergy_io *io;

static const struct bg_json *read_json(const char *path)
{
    const struct bg_json *json = NULL;
    struct bg_buf bytes = { 0 };

    assert_ok(bg_io_read_all(io, path, BG_GIB, &bytes, &test_error));
    assert_ok(bg_json_parse(bg_buf_view(&bytes), test_arena(), &json, &test_error));
    bg_buf_dispose(&bytes);
    return json;
}

static const char *text_of(const struct bg_json *entry, const char *key)
{
    return bg_json_get(entry, key)->text;
}

static int64_t number_of(const struct bg_json *entry, const char *key)
{
    bg_i128 value = -1;
    int32_t scale = 0;
    if (bg_json_get(entry, key) != NULL) {
        assert_true(bg_parse_decimal(bg_json_str(bg_json_get(entry, key)), &value, &scale));
    }
    return (int64_t)value; /* Two tables have ids that fit only as unsigned. */
}

/* A commit that sets one property leaves all these as they were. */
static void assert_survives_a_commit(const struct bg_metadata *before)
{
    static const char *const keys[] = { "snapshots",       "snapshot-log", "statistics",
                                        "encryption-keys", "next-row-id",  "partition-statistics",
                                        "last-column-id",  "table-uuid",   "sort-orders" };
    const struct bg_metadata *after = test_reload(
        test_apply(before, test_json("{'action':'set-properties','updates':{'k':'v'}}")), "next");

    for (size_t i = 0; i < BG_COUNT(keys); i++) {
        const struct bg_json *old = bg_json_get(before->json, keys[i]);
        if (old != NULL && old->count > 0 &&
            !bg_json_equal(old, bg_json_get(after->json, keys[i]))) {
            fail_msg("%s of %s changed", keys[i], before->file_location);
        }
    }
    assert_true(bg_schema_same(before->schema, after->schema));
    assert_true(bg_spec_same(before->spec, after->spec));
    assert_int_equal(after->ref_count, before->ref_count);
    assert_int_equal(after->properties.count, before->properties.count + 1);
}

static void samples_are_accepted_or_refused(void **state)
{
    const struct bg_json *index = read_json(test_corpus_path("metadata/index.json"));
    size_t count = 0;

    (void)state;
    for (const struct bg_json *entry = index->items; entry < index->items + index->count; entry++) {
        if (strcmp(text_of(entry, "kind"), "table") != 0) {
            continue;
        }
        const char *path = bg_arena_printf(test_arena(), "%s/%s", test_corpus_path("metadata"),
                                           text_of(entry, "file"));
        struct bg_metadata *metadata = NULL;
        bergy_status rc = bg_metadata_read(io, path, &metadata, &test_error);
        if (!bg_json_is(bg_json_get(entry, "valid"), BG_JSON_FALSE)) {
            assert_ok(rc);
            assert_survives_a_commit(test_keep(metadata));
            assert_int_equal(metadata->is_encrypted, strstr(path, "Encryption") != NULL);
        } else if (strstr(path, "UnsupportedVersion") != NULL) {
            assert_fails(rc, BERGY_UNSUPPORTED, "format version 42");
        } else {
            assert_fails(rc, BERGY_CORRUPT, path);
        }
        count++;
    }
    assert_int_equal(count, 19);
}

static void view_samples_are_accepted_or_refused(void **state)
{
    const struct bg_json *index = read_json(test_corpus_path("metadata/index.json"));
    size_t count = 0;

    (void)state;
    for (const struct bg_json *entry = index->items; entry < index->items + index->count; entry++) {
        if (strcmp(text_of(entry, "kind"), "view") != 0) {
            continue;
        }
        const char *path = bg_arena_printf(test_arena(), "%s/%s", test_corpus_path("metadata"),
                                           text_of(entry, "file"));
        struct bg_view_metadata view;
        struct bg_buf bytes = { 0 };
        assert_ok(bg_io_read_all(io, path, BG_MIB, &bytes, &test_error));
        bergy_status rc =
            bg_view_metadata_parse(bg_str_c(test_text(&bytes)), test_arena(), &view, &test_error);
        if (!bg_json_is(bg_json_get(entry, "valid"), BG_JSON_FALSE)) {
            assert_ok(rc);
            assert_int_equal(view.version->id, number_of(view.json, "current-version-id"));
            assert_int_equal(view.version->schema->id, view.version->schema_id);
            assert_true(view.version->query_count > 0 && view.log_count > 0);
        } else if (strstr(path, "UnsupportedVersion") != NULL) {
            assert_fails(rc, BERGY_UNSUPPORTED, "format version 2");
        } else {
            assert_fails(rc, BERGY_CORRUPT, "view metadata");
        }
        count++;
    }
    assert_int_equal(count, 9);
}

static void every_table_is_found_and_loads(void **state)
{
    const struct bg_json *index = read_json(test_corpus_path("tables/index.json"));

    (void)state;
    assert_int_equal(index->count, 38);
    for (const struct bg_json *entry = index->items; entry < index->items + index->count; entry++) {
        const char *folder = bg_arena_printf(test_arena(), "%s/%s", test_corpus_path("tables"),
                                             text_of(entry, "name"));
        const char *path =
            bg_arena_printf(test_arena(), "%s/%s", folder, text_of(entry, "metadata"));
        struct bg_metadata *metadata = NULL;
        struct bg_buf found = { 0 };

        assert_ok(bg_metadata_locate(io, folder, &found, &test_error));
        assert_string_equal(test_text(&found), path);
        assert_ok(bg_metadata_read(io, path, &metadata, &test_error));
        assert_int_equal(metadata->format_version, number_of(entry, "format_version"));
        assert_int_equal(metadata->snapshot_count, number_of(entry, "snapshots"));
        assert_int_equal(metadata->snapshot != NULL ? metadata->snapshot->id : -1,
                         number_of(entry, "current_snapshot_id"));
        assert_survives_a_commit(test_keep(metadata));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_accepted_or_refused),
        cmocka_unit_test(view_samples_are_accepted_or_refused),
        cmocka_unit_test(every_table_is_found_and_loads),
    };
    assert_ok(bergy_io_new((bergy_properties){ 0 }, &io, &test_error));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    bergy_io_release(io);
    return failures;
}

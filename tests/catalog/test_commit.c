/* The commit protocol, on back ends that lose races, lose replies, or do the work themselves. */
#include "catalog/owner/record.h"
#include "catalog/sql/sql.h"
#include "io/io.h"
#include "io/location.h"
#include "metadata/locate.h"
#include "metadata/old_versions.h"
#include "support/metadata.h"

#define NONE ((bergy_properties){ 0 })
#define SET_K test_json("{'action':'set-properties','updates':{'k':'v'}}")

static bergy_catalog *catalog;
static bergy_identifier name;

/* What the next swap does. */
static struct fault {
    bergy_status answer;
    bool happens;
    struct bg_str rival_before, rival_after; /* Updates that another writer commits. */
} fault;

static void commit_as_rival(struct bg_str updates)
{
    struct bg_table_state state = { 0 };
    if (updates.len > 0) {
        assert_ok(test_commit_lists(catalog, name, bg_str_c(""), updates, &state, &test_error));
    }
    bg_table_state_dispose(&state);
}

static bergy_status faulty_swap(void *context, bergy_identifier table, const bergy_table_swap *swap,
                                bergy_error *err)
{
    struct fault now = fault;
    bergy_status rc = BERGY_OK;

    fault = (struct fault){ 0 };
    commit_as_rival(now.rival_before);
    if (now.answer == BERGY_OK || now.happens) {
        rc = bg_memory_backend.swap_table(context, table, swap, err);
    }
    commit_as_rival(now.rival_after);
    return now.answer != BERGY_OK ? bg_fail(err, now.answer, "the line went dead") : rc;
}

static bergy_catalog *open_with(const bergy_catalog_backend *backend)
{
    static const bergy_property items[] = { { "type", "test" },
                                            { "table-default.a", "1" },
                                            { "table-override.b", "2" } };
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    bergy_catalog *opened = NULL;

    options.properties = (bergy_properties){ items, BG_COUNT(items) };
    options.ignore_configuration = 1;
    options.backends = &backend;
    options.backend_count = 1;
    assert_ok(bergy_catalog_open(&options, &opened, &test_error));
    return opened;
}

static int set_up(void **state)
{
    bergy_catalog_backend backend = bg_memory_backend;

    backend.types = "test";
    backend.swap_table = faulty_swap;
    catalog = open_with(&backend);
    name = test_name("n.t");
    assert_ok(bergy_catalog_create_namespace(catalog, test_name("n"), NONE, &test_error));
    *state = test_create_table(catalog, "n.t", NONE);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    bergy_catalog_release(catalog);
    return 0;
}

static bergy_status count_file(void *context, const bergy_file_info *file, bergy_error *err)
{
    (void)err;
    *(size_t *)context += !bg_is_record_file(file->location);
    return BERGY_OK;
}

static size_t count_files(const char *folder)
{
    size_t count = 0;
    assert_ok(bg_io_list(bergy_catalog_io(catalog), folder, count_file, &count, &test_error));
    return count;
}

static const struct bg_metadata *load(void)
{
    struct bg_table_state state;
    assert_ok(bg_catalog_load(catalog, name, NULL, &state, &test_error));
    bergy_io_release(state.io);
    return test_keep(state.metadata);
}

static void a_lost_race_is_a_conflict_only_if_a_requirement_breaks(void **state)
{
    const struct bg_metadata *base = *state;
    struct bg_metadata *next = NULL;

    fault.rival_before = SET_K;
    assert_ok(test_commit(catalog, name, base, test_snapshot_updates(base, "main", 1, 1), &next,
                          &test_error));
    assert_string_equal(bergy_properties_get(next->properties, "k"), "v");
    assert_memory_equal(bg_location_name(next->file_location), "00002-", 6);
    assert_int_equal(count_files(base->location), 3);

    fault.rival_before = test_snapshot_updates(next, "main", 2, 2);
    assert_fails(test_commit(catalog, name, next, test_snapshot_updates(next, "main", 3, 3), NULL,
                             &test_error),
                 BERGY_CONFLICT, "moved 'main'");
    assert_int_equal(load()->snapshot->id, 2);
    assert_int_equal(count_files(base->location), 4);
}

static void a_commit_that_landed_succeeds_whatever_the_reply(void **state)
{
    static const bergy_status answers[] = { BERGY_COMMIT_UNKNOWN, BERGY_CONFLICT, BERGY_IO };

    (void)state;
    for (int64_t i = 0; i < (int64_t)BG_COUNT(answers); i++) {
        const struct bg_metadata *base = load();
        fault = (struct fault){ .answer = answers[i], .happens = true, .rival_after = SET_K };
        assert_ok(test_commit(catalog, name, base, test_snapshot_updates(base, "main", i + 1, 1),
                              NULL, &test_error));
        assert_int_equal(load()->snapshot_count, i + 1);
        assert_int_equal(count_files(base->location), 3 + 2 * i);
    }
}

static void the_file_stays_only_if_the_outcome_is_unknown(void **state)
{
    const struct bg_metadata *base = *state;

    fault.answer = BERGY_IO;
    assert_fails(test_commit(catalog, name, base, SET_K, NULL, &test_error), BERGY_IO, "went dead");
    assert_int_equal(count_files(base->location), 1);
    fault.answer = BERGY_COMMIT_UNKNOWN;
    assert_fails(test_commit(catalog, name, base, SET_K, NULL, &test_error), BERGY_COMMIT_UNKNOWN,
                 "may have landed");
    assert_int_equal(count_files(base->location), 2);
}

static void a_handle_on_a_dropped_table_never_reaches_its_successor(void **state)
{
    struct bg_table_state loaded;

    assert_ok(bergy_catalog_drop_table(catalog, name, &test_error));
    assert_fails(test_commit(catalog, name, *state, SET_K, NULL, &test_error), BERGY_NO_SUCH_TABLE,
                 "n.t");
    test_create_table(catalog, "n.t", NONE);
    assert_fails(test_commit(catalog, name, *state, SET_K, NULL, &test_error), BERGY_NO_SUCH_TABLE,
                 "made again");
    assert_fails(bg_catalog_load(catalog, name, *state, &loaded, &test_error), BERGY_NO_SUCH_TABLE,
                 "UUID");
}

static void a_table_and_its_first_snapshot_are_one_commit(void **state)
{
    static const bergy_property items[] = { { "a", "0" }, { "b", "0" }, { "format-version", "1" } };
    struct bg_table_definition table = { .schema = load()->schema, .properties = { items, 3 } };
    struct bg_table_state staged;
    struct bg_metadata *made = NULL;
    struct bg_updates updates = { 0 };

    (void)state;
    assert_fails(bg_catalog_stage_create(catalog, name, &table, &updates, &staged, &test_error),
                 BERGY_EXISTS, "n.t");
    name = test_name("n.u");
    assert_ok(bg_catalog_stage_create(catalog, name, &table, &updates, &staged, &test_error));
    struct bg_str all = test_json("%s,%s", test_updates_text(&updates).data,
                                  test_snapshot_updates(staged.metadata, "main", 1, 1).data);
    bg_table_state_dispose(&staged);
    assert_ok(test_commit(catalog, name, NULL, all, &made, &test_error));
    assert_int_equal(made->snapshot->id, 1);
    assert_int_equal(made->format_version, 1);
    assert_int_equal(made->properties.count, 3);
    assert_string_equal(bergy_properties_get(made->properties, BG_DELETE_AFTER_COMMIT), "true");
    assert_string_equal(bergy_properties_get(made->properties, "a"), "0");
    assert_string_equal(bergy_properties_get(made->properties, "b"), "2");
    assert_fails(test_commit(catalog, name, NULL, all, NULL, &test_error), BERGY_EXISTS, "n.u");
    assert_int_equal(count_files(made->location), 1);
}

static void the_metadata_properties_are_honoured(void **state)
{
    const struct bg_metadata *base = *state;

    assert_fails(test_commit(catalog, name, base,
                             test_json("{'action':'set-properties','updates':{"
                                       "'write.metadata.compression-codec':'zip'}}"),
                             NULL, &test_error),
                 BERGY_INVALID, "none or gzip");
    commit_as_rival(test_json(
        "{'action':'set-properties','updates':{'write.metadata.path':'memory://m/',"
        "'write.metadata.compression-codec':'gzip','write.metadata.previous-versions-max':'2',"
        "'write.metadata.delete-after-commit.enabled':'true'}}"));
    for (int i = 0; i < 4; i++) {
        commit_as_rival(SET_K);
    }
    const struct bg_metadata *last = load();
    assert_memory_equal(last->file_location, "memory://m/00005-", 17);
    assert_non_null(strstr(last->file_location, ".gz.metadata.json"));
    assert_int_equal(last->metadata_log_count, 2);
    assert_memory_equal(last->metadata_log[0].location, "memory://m/00003-", 17);
    assert_int_equal(count_files("memory://m"), 3);
    assert_int_equal(count_files(base->location), 0);
}

struct attempt {
    const struct bg_metadata *base;
    struct bg_str updates;
    size_t successes;
};

static bergy_status commit_once(void *context)
{
    struct attempt *attempt = context;
    bergy_status rc =
        test_commit(catalog, name, attempt->base, attempt->updates, NULL, &test_error);
    attempt->successes += rc == BERGY_OK;
    return rc;
}

static void a_commit_short_of_memory_changes_nothing(void **state)
{
    /* Every file is kept, so that their count tells whether a failed commit left one. */
    struct bg_str updates =
        test_json("{'action':'set-properties','updates':{'" BG_DELETE_AFTER_COMMIT "':'false'}}");
    struct attempt attempt = { *state, updates, 0 };

    test_each_allocation_fault(commit_once, &attempt);
    assert_int_equal(bg_metadata_file_version(load()->file_location), attempt.successes);
    assert_int_equal(count_files(attempt.base->location), attempt.successes + 1);
}

/* As a REST server does: it takes the two arrays, and answers with metadata and storage. */
static bergy_status serve_commit(void *context, bergy_identifier table, bergy_io *io,
                                 const char *requirements, const char *updates,
                                 bergy_table_reply *reply, bergy_error *err)
{
    struct bg_table_state state;
    struct bg_buf text = { 0 };

    assert_non_null(io);
    assert_true(requirements[0] == '[' && updates[0] == '[');
    bergy_status rc =
        test_commit_lists(context, table, bg_str_c(requirements), bg_str_c(updates), &state, err);
    if (rc == BERGY_OK) {
        bg_metadata_to_json(&text, state.metadata);
        bergy_table_reply_set(reply, state.metadata->file_location, (const char *)text.data,
                              fault.answer == BERGY_OK ? text.len : 9, state.io);
    }
    bg_buf_dispose(&text);
    bg_table_state_dispose(&state);
    return rc;
}

static void a_back_end_may_commit_by_itself(void **state)
{
    bergy_catalog_backend backend = { .struct_size = sizeof backend,
                                      .types = "other test",
                                      .context = catalog,
                                      .commit_table = serve_commit };
    bergy_catalog *client = open_with(&backend);
    struct bg_str updates = test_snapshot_updates(*state, "main", 1, 1);
    struct bg_table_state result;

    assert_ok(test_commit_lists(client, name, bg_str_c(""), updates, &result, &test_error));
    assert_int_equal(result.metadata->snapshot->id, 1);
    assert_ptr_equal(result.io, bergy_catalog_io(catalog));
    bg_table_state_dispose(&result);
    assert_fails(test_commit(client, name, *state, updates, NULL, &test_error), BERGY_CONFLICT,
                 "main");
    assert_fails(bergy_catalog_drop_table(client, name, &test_error), BERGY_UNSUPPORTED,
                 "drop_table");
    fault.answer = BERGY_IO;
    assert_fails(test_commit(client, name, *state, bg_str_c(""), NULL, &test_error),
                 BERGY_COMMIT_UNKNOWN, "accepted");
    fault.answer = BERGY_OK;
    bergy_catalog_release(client);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_lost_race_is_a_conflict_only_if_a_requirement_breaks),
        TEST(a_commit_that_landed_succeeds_whatever_the_reply),
        TEST(the_file_stays_only_if_the_outcome_is_unknown),
        TEST(a_handle_on_a_dropped_table_never_reaches_its_successor),
        TEST(a_table_and_its_first_snapshot_are_one_commit),
        TEST(the_metadata_properties_are_honoured),
        TEST(a_commit_short_of_memory_changes_nothing),
        TEST(a_back_end_may_commit_by_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

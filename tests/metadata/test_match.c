#include "metadata/manifests.h"
#include "metadata/match.h"

#define COLUMNS                                                                                    \
    "x long, f double, t timestamp, s struct<a int>, r struct<b int> not null, g geometry"

static struct bg_str bytes_of(const char *hex)
{
    struct bg_value value = value_of(bg_type_of(BERGY_KIND_BINARY), hex);
    return value.is_null ? (struct bg_str){ 0 } : value.s;
}

static void a_files_metrics_prove_only_what_they_state(void **state)
{
    (void)state;
    static const struct {
        const char *filter;
        int64_t values, nulls, nans;
        const char *lower, *upper;
        enum bg_match expected;
    } CASES[] = {
        /* A missing count or bound is unknown. */
        { "x IS NULL", 2, -1, -1, "01000000", "02000000", BG_MATCH_SOME },
        { "x IS NOT NULL", 2, -1, -1, "01000000", "02000000", BG_MATCH_SOME },
        { "x > 0", 2, -1, -1, "01000000", "02000000", BG_MATCH_SOME },
        { "x > 0", 2, 0, -1, "01000000", "02000000", BG_MATCH_ALL },
        { "x = 9", 2, 1, -1, NULL, NULL, BG_MATCH_SOME },
        { "x = 9", -1, 2, -1, NULL, NULL, BG_MATCH_SOME },
        { "x = 9", 2, 2, -1, NULL, NULL, BG_MATCH_NONE },
        /* Bounds leave NaN out. */
        { "f != 1.0", 2, 0, -1, "0000803F", "0000803F", BG_MATCH_SOME },
        { "f < 5", 2, 0, 1, "0000803F", "0000803F", BG_MATCH_SOME },
        { "f < 5", 2, 0, 0, "0000803F", "0000803F", BG_MATCH_ALL },
        { "f IS NAN", 2, 0, -1, "0000803F", "0000803F", BG_MATCH_SOME },
        { "f IS NAN", 2, 0, 2, NULL, NULL, BG_MATCH_ALL },
        { "f = 1.0", 2, 0, -1, "0000C07F", "0000C07F", BG_MATCH_SOME },
        /* A bound's length tells the type that it was written as. */
        { "x >= 0", 2, 0, -1, "FEFFFFFF", "FFFFFFFF", BG_MATCH_NONE },
        { "t = '1970-01-02T00:00:00'", 1, 0, -1, "01000000", "01000000", BG_MATCH_ALL },
        { "r.b = 3", 1, 0, -1, "0200000000000000", "0200000000000000", BG_MATCH_NONE },
        { "x = 9", 1, 0, -1, "01", "01", BG_MATCH_SOME },
        /* A null struct's fields may not have been counted. */
        { "s.a IS NULL", 2, 0, -1, "01000000", "01000000", BG_MATCH_SOME },
        { "s.a = 1", 2, 0, -1, "01000000", "01000000", BG_MATCH_SOME },
        { "s.a = 2", 2, 0, -1, "01000000", "01000000", BG_MATCH_NONE },
        { "s IS NULL", 2, 2, -1, NULL, NULL, BG_MATCH_SOME },
        { "r.b IS NULL", 2, 0, -1, NULL, NULL, BG_MATCH_NONE },
        { "g IS NULL", 2, 0, -1, "00", "00", BG_MATCH_NONE },
    };
    const bergy_schema *schema = test_schema(COLUMNS);
    for (size_t i = 0; i < BG_COUNT(CASES); i++) {
        const struct bg_filter *leaf = bound(schema, CASES[i].filter);
        struct bg_column_metrics column = {
            leaf->field_id, CASES[i].lower != NULL,   CASES[i].upper != NULL,
            BG_UNSET,       CASES[i].values,          CASES[i].nulls,
            CASES[i].nans,  bytes_of(CASES[i].lower), bytes_of(CASES[i].upper),
        };
        const struct bg_data_file file = { .metrics = { 2, 1, &column, 1, NULL, 0 } };
        if (bg_data_file_match(&file, schema, leaf) != CASES[i].expected) {
            fail_msg("case %zu: %s", i, CASES[i].filter);
        }
        column.field_id++;
        assert_int_equal(bg_data_file_match(&file, schema, leaf), BG_MATCH_SOME);
    }
}

static void summaries_are_judged_by_position(void **state)
{
    (void)state;
    const bergy_schema *tuple = test_schema("dropped unknown, p long, n int, f double");
    struct bg_partition_summary summaries[] = {
        { false, true, false, true, true, bytes_of("02000000"), bytes_of("02000000") },
        { true, true, false, true, true, bytes_of("03000000"), bytes_of("03000000") },
        { .contains_null = true },
        { .contains_null = true },
    };
    struct bg_manifest manifest = { .summaries = summaries, .summary_count = 4 };
    static const struct {
        const char *filter;
        enum bg_match expected;
    } CASES[] = { { "p = 2", BG_MATCH_NONE },     { "p = 3", BG_MATCH_SOME },
                  { "p IS NULL", BG_MATCH_SOME }, { "n = 1", BG_MATCH_NONE },
                  { "n IS NULL", BG_MATCH_ALL },  { "f IS NAN", BG_MATCH_SOME },
                  { "f IS NULL", BG_MATCH_SOME } };
    for (size_t i = 0; i < BG_COUNT(CASES); i++) {
        const struct bg_filter *leaf = bound(tuple, CASES[i].filter);
        manifest.summary_count = 4;
        assert_int_equal(bg_manifest_match(&manifest, tuple->type, leaf), CASES[i].expected);
        manifest.summary_count = 3;
        assert_int_equal(bg_manifest_match(&manifest, tuple->type, leaf), BG_MATCH_SOME);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_files_metrics_prove_only_what_they_state),
        cmocka_unit_test(summaries_are_judged_by_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

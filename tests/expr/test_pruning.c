/* What statistics and partitions prove of a filter, and what they do not. */
#include "expr/filters.h"
#include "expr/stats.h"

#define assert_none(match) assert_int_equal(match, BG_MATCH_NONE)
#define assert_some(match) assert_int_equal(match, BG_MATCH_SOME)
#define assert_all(match) assert_int_equal(match, BG_MATCH_ALL)

struct file {
    const char *column, *lower, *upper;
    enum bg_share nulls, nans;
    bool unsigned_uuids;
};

static enum bg_match by_stats(void *stats, const struct bg_filter *leaf)
{
    return bg_leaf_match_stats(leaf, stats);
}

static enum bg_match judged(struct file file, const char *text)
{
    const bergy_schema *schema = test_schema(file.column);
    const struct bg_type *type = schema->type->fields[0].type;
    struct bg_stats stats = { .nulls = file.nulls,
                              .nans = file.nans,
                              .has_lower = file.lower != NULL,
                              .has_upper = file.upper != NULL,
                              .lower = value_of(type, file.lower),
                              .upper = value_of(type, file.upper),
                              .unsigned_uuids = file.unsigned_uuids };
    return bg_filter_match(bound(schema, text), by_stats, &stats);
}

/* A file with no null and no NaN. */
static struct file full(const char *column, const char *lower, const char *upper)
{
    return (struct file){ column, lower, upper, BG_SHARE_NONE, BG_SHARE_NONE, false };
}

static void nulls_keep_a_file_from_matching_wholly(void **state)
{
    struct file file = full("x int", "5", "5");
    (void)state;
    assert_all(judged(file, "x in (5, 6)"));
    file.nulls = BG_SHARE_SOME;
    assert_some(judged(file, "x = 5"));
    assert_none(judged(file, "x != 5"));
    assert_none(judged(file, "x not in (5, 6)"));
    file.nulls = BG_SHARE_ALL;
    assert_none(judged(file, "x != 4"));
    assert_all(judged(file, "x is null"));
}

static void what_is_missing_proves_nothing(void **state)
{
    struct file file = { .column = "x int", .lower = "1", .upper = "2" };
    (void)state;
    assert_some(judged(file, "x is null"));
    assert_some(judged(file, "x is not null"));
    assert_some(judged(file, "x > 0"));
    assert_none(judged(file, "x > 2"));
    assert_some(judged(full("x int", NULL, NULL), "x = 1"));
    assert_some(judged(full("x int", "9", "1"), "x = 5"));
    assert_some(judged(full("x int", "1", "9"), "not x = 5"));
    assert_none(judged(full("x int", "2", "8"), "x in (1, 9)"));
}

static void bounds_leave_out_nan_and_equate_zeros(void **state)
{
    struct file file = full("x double", "1", "1");
    (void)state;
    assert_all(judged(file, "x < 5"));
    assert_none(judged(file, "x is nan"));
    file.nans = BG_SHARE_UNKNOWN;
    assert_some(judged(file, "x < 5"));
    assert_some(judged(file, "x is nan"));
    assert_some(judged(file, "x != 1"));
    assert_some(judged(file, "not x < 5"));
    assert_none(judged(file, "x >= 5"));
    assert_some(judged(full("x double", "NaN", "1"), "x < 0"));
    assert_all(judged(full("x double", "-0.0", "-0.0"), "x = 0.0"));
}

static void string_bounds_are_cut_to_the_prefix(void **state)
{
    (void)state;
    assert_all(judged(full("x string", "abcd", "abce"), "x like 'abc%'"));
    assert_some(judged(full("x string", "ab", "ac"), "x not like 'abc%'"));
    assert_none(judged(full("x string", "abd", "b"), "x like 'abc%'"));
    assert_none(judged(full("x string", "", ""), "x > ''"));
    assert_none(judged(full("x string", "a", "z"), "x = 'é'"));
}

#define UUID(first, ninth) first "000000-0000-0000-" ninth "00-000000000000"

static void uuid_bounds_hold_in_either_order(void **state)
{
    struct file by_sign = full("x uuid", UUID("80", "00"), UUID("01", "00"));
    struct file by_bytes = full("x uuid", UUID("10", "00"), UUID("90", "80"));
    struct file low_half = full("x uuid", UUID("10", "80"), UUID("10", "f0"));
    /* Row groups 10..90 and 20..20, merged in signed order. */
    struct file merged = full("x uuid", UUID("10", "00"), UUID("20", "00"));
    (void)state;
    assert_some(judged(by_sign, "x = '" UUID("f0", "00") "'"));
    assert_some(judged(by_sign, "x = '" UUID("00", "00") "'"));
    assert_none(judged(by_bytes, "x in ('" UUID("00", "00") "', '" UUID("f0", "00") "')"));
    assert_some(judged(low_half, "x = '" UUID("10", "01") "'"));
    assert_some(judged(merged, "x = '" UUID("90", "00") "'"));
    merged.unsigned_uuids = true;
    assert_none(judged(merged, "x = '" UUID("90", "00") "'"));
}

/* The residual of a filter on the column `x`, under one partition field. */
static const char *left(const char *column, const char *transform, const char *partition,
                        const char *text)
{
    const bergy_schema *schema = test_schema(column);
    struct bg_partition_field field = { 1000, 1, "p", bg_transform_parse(transform), NULL };
    struct bg_spec spec = { 0, 1, &field };
    struct bg_value tuple =
        value_of(bg_transform_result(field.transform, schema->type->fields[0].type), partition);
    struct bg_projection projection;
    assert_ok(
        bg_filter_project(bound(schema, text), &spec, test_arena(), &projection, &test_error));
    const struct bg_filter *residual = partition_residual(&projection, &tuple);
    enum bg_match match = partition_match(&projection, &tuple);
    assert_int_equal(match == BG_MATCH_NONE, residual->op == BG_FALSE);
    assert_int_equal(match == BG_MATCH_ALL, residual->op == BG_TRUE);
    return shown(schema, residual);
}

static void partitions_leave_a_residual(void **state)
{
    /* Column, transform, stored value, filter, and the residual unless it is the filter. */
    static const char *const cases[][5] = {
        { "x string", "truncate[2]", "ab", "x NOT STARTS WITH 'abc'" },
        { "x string", "truncate[2]", "ab", "x not like 'ab%'", "FALSE" },
        { "x string", "truncate[2]", "hé", "x STARTS WITH 'héllo'" },
        { "x string", "truncate[2]", "ac", "x like 'abc%'", "FALSE" },
        { "x int", "truncate[10]", "-10", "x < 0 and x > -5", "x > -5" },
        { "x int", "truncate[10]", "0", "x < 0 or x > 9", "FALSE" },
        { "x int", "truncate[10]", "0", "x > -2147483648" },
        { "x decimal(9,2)", "truncate[50]", "-0.50", "x <= -0.01", "TRUE" },
        { "x int", "bucket[16]", "3", "x = 34" },
        { "x int", "bucket[16]", "4", "x = 34", "FALSE" },
        { "x int", "bucket[16]", "4", "x != 34", "TRUE" },
        { "x int", "bucket[16]", "3", "x != 34" },
        { "x int", "bucket[16]", "4", "x < 34" },
        { "x int", "bucket[16]", NULL, "x != 34", "FALSE" },
        { "x double", "identity", "NaN", "not x < 5", "TRUE" },
        { "x timestamp", "day", "2024-01-02", "x != '2024-01-02T00:00:00'" },
        { "x timestamp", "day", "2024-01-02", "x < '2024-01-02T12:00:00'" },
        { "x timestamp", "day", "2024-01-02", "x < '2024-01-02'", "FALSE" },
        { "x timestamp", "day", "2024-01-02", "x >= '2024-01-02' and x < '2024-01-03'", "TRUE" },
        { "x timestamptz", "day", "2024-01-01", "x = '2024-01-01T01:00+02:00'", "FALSE" },
        { "x timestamp", "day", "1970-01-01", "x = '1969-12-31T10:00:00'" },
        { "x timestamp", "day", "1970-01-01", "x < '1970-01-01T00:00:00'" },
        { "x timestamp", "day", "1970-01-01", "x >= '1970-01-01T00:00:00'" },
        { "x timestamp", "day", "1970-01-02", "x <= '1969-12-31T10:00'", "FALSE" },
        { "x date", "month", "-1", "x != '1969-11-05'" },
        { "x date", "day", "1969-12-31", "x = '1969-12-31'", "TRUE" },
        { "x int", "void", NULL, "x = 1 OR x IS NOT NULL" },
        { "x int", "void", NULL, "x IS NULL" },
        { "x int", "zorder", NULL, "x = 1" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        const char *const *c = cases[i];
        assert_string_equal(left(c[0], c[1], c[2], c[3]), c[4] != NULL ? c[4] : c[3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nulls_keep_a_file_from_matching_wholly),
        cmocka_unit_test(what_is_missing_proves_nothing),
        cmocka_unit_test(bounds_leave_out_nan_and_equate_zeros),
        cmocka_unit_test(string_bounds_are_cut_to_the_prefix),
        cmocka_unit_test(uuid_bounds_hold_in_either_order),
        cmocka_unit_test(partitions_leave_a_residual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

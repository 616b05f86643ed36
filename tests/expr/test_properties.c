/* Seeded filters of every type: kernels, NOT, statistics and partitions must agree on each row. */
#include "base/cpu.h"
#include "column/build.h"
#include "expr/evaluate.h"
#include "expr/filters.h"
#include "expr/stats.h"

#define POOL 12
#define MAX_ROWS 200

static const struct sample {
    const char *column;
    const char *transforms[3];
    const char *values[POOL];
} samples[] = {
    { "x int",
      { "truncate[4]", "bucket[3]", "identity" },
      { "-2147483648", "-5", "-4", "-1", "0", "1", "3", "4", "5", "7", "8", "2147483647" } },
    { "x int",
      { "truncate[10]", "truncate[3]", "void" },
      { "-11", "-10", "-9", "-1", "0", "1", "9", "10", "11", "19", "20", "64" } },
    { "x long",
      { "truncate[10]", "bucket[5]", "truncate[1]" },
      { "-9223372036854775808", "-4294967296", "-10", "-1", "0", "1", "9", "10", "11", "4294967296",
        "4294967297", "9223372036854775807" } },
    { "x float",
      { "identity", "void", "void" },
      { "-inf", "-3.4028235e38", "-1", "-1e-45", "-0.0", "0", "1e-45", "0.1", "1", "1.0000001",
        "inf", "NaN" } },
    { "x double",
      { "identity", "void", "void" },
      { "-inf", "-1e308", "-1", "-5e-324", "-0.0", "0", "5e-324", "0.1", "1", "1.0000000000000002",
        "inf", "NaN" } },
    { "x decimal(38,0)",
      { "truncate[50]", "bucket[4]", "identity" },
      { "-99999999999999999999999999999999999999", "-18446744073709551616", "-9223372036854775809",
        "-50", "-1", "0", "49", "50", "9223372036854775808", "18446744073709551615",
        "18446744073709551616", "99999999999999999999999999999999999999" } },
    { "x date",
      { "year", "month", "day" },
      { "1968-12-31", "1969-01-01", "1969-11-30", "1969-12-01", "1969-12-31", "1970-01-01",
        "1970-01-02", "1970-01-31", "1970-02-01", "1970-12-31", "1971-01-01", "2024-02-29" } },
    { "x timestamp_ns",
      { "hour", "day", "month" },
      { "1969-11-30T23:00", "1969-12-30T12:00", "1969-12-31", "1969-12-31T22:30",
        "1969-12-31T23:00", "1969-12-31T23:59:59.999999999", "1970-01-01",
        "1970-01-01T00:00:00.000000001", "1970-01-01T00:59:59.999999999", "1970-01-01T01:00",
        "1970-01-02", "1970-02-01" } },
    { "x string",
      { "truncate[2]", "bucket[3]", "truncate[1]" },
      { "", "a", "ab", "abc", "acc", "abcde", "abcdf", "abcdefghij", "abcdefgh-1-ijklmnop",
        "abcdefgh-2-ijklmnop", "z", "éé" } },
    { "x uuid",
      { "bucket[3]", "identity", "void" },
      { "00000000-0000-0000-0000-000000000000", "00000000-0000-0000-0000-000000000001",
        "00000000-0000-0000-8000-000000000000", "00000000-0000-0000-ffff-000000000000",
        "10000000-0000-0000-0000-000000000000", "7fffffff-ffff-ffff-ffff-ffffffffffff",
        "80000000-0000-0000-0000-000000000000", "80000000-0000-0000-7000-000000000000",
        "80000000-0000-0000-8000-000000000000", "90000000-0000-0000-0000-000000000000",
        "ffffffff-ffff-ffff-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff" } },
    { "x boolean",
      { "identity", "void", "void" },
      { "false", "false", "false", "false", "false", "false", "true", "true", "true", "true",
        "true", "true" } },
};

struct trial {
    uint64_t seed;
    const struct sample *sample;
    const bergy_schema *schema;
    const struct bg_type *type;
    struct bg_value pool[POOL];
    const struct bg_filter *filter;
    struct bg_value rows[MAX_ROWS];
    bool matches[MAX_ROWS];
    size_t row_count;
    size_t verdicts[3];
};

static size_t below(struct trial *t, size_t limit)
{
    return test_random(&t->seed) % limit;
}

static void append_filter(struct trial *t, struct bg_buf *text, int depth)
{
    static const char *const tests[] = {
        "is null", "is not null", "is nan",      "is not nan",     "<", "<=", ">", ">=", "=", "!=",
        "in (",    "not in (",    "starts with", "not starts with"
    };
    if (depth > 0 && below(t, 2) == 0) {
        bg_buf_append_text(text, below(t, 2) ? "not (" : "(");
        append_filter(t, text, depth - 1);
        bg_buf_append_text(text, below(t, 2) ? " and " : " or ");
        append_filter(t, text, depth - 1);
        bg_buf_append_text(text, ")");
        return;
    }
    size_t test = below(t, t->type->kind == BERGY_KIND_STRING ? 14 : 12);
    bool is_set = test == 10 || test == 11;
    size_t count = is_set ? 1 + below(t, 24) : test >= 4;
    bg_buf_printf(text, "x %s", tests[test]);
    for (size_t i = 0; i < count; i++) {
        const char *value = t->sample->values[below(t, POOL - bg_type_is_float(t->type))];
        bg_buf_printf(text, "%s '%s'", i > 0 ? "," : "", value);
    }
    bg_buf_append_text(text, is_set ? ")" : "");
}

static enum bg_match by_value(void *value, const struct bg_filter *leaf)
{
    return bg_leaf_test_value(leaf, value) ? BG_MATCH_ALL : BG_MATCH_NONE;
}

static bool passes(const struct bg_filter *filter, struct bg_value value)
{
    return bg_filter_match(filter, by_value, &value) == BG_MATCH_ALL;
}

/* Rows come from a window of the pool, so that their bounds are often narrow. */
static void draw_rows(struct trial *t)
{
    size_t first = below(t, POOL);
    size_t width = 1 + below(t, POOL - first);
    bool with_nulls = below(t, 3) == 0;
    t->row_count = 1 + below(t, below(t, 2) ? MAX_ROWS : 3);
    for (size_t row = 0; row < t->row_count; row++) {
        bool is_null = with_nulls && below(t, 3) == 0;
        t->rows[row] = is_null ? BG_NULL_VALUE : t->pool[first + below(t, width)];
        t->matches[row] = passes(t->filter, t->rows[row]);
    }
}

static void check_kernels(struct trial *t)
{
    struct bg_column batch;
    struct bg_buf bits = { 0 };
    assert_ok(bg_column_init(&batch, t->schema->type, &test_error));
    for (size_t row = 0; row < t->row_count; row++) {
        assert_ok(bg_column_append(batch.children, &t->rows[row], &test_error));
        assert_ok(bg_column_finish_row(&batch, &test_error));
    }
    for (int avx2 = 0; avx2 < 2; avx2++) {
        bg_cpu_use_avx2(avx2);
        assert_ok(bg_filter_evaluate(t->filter, &batch, &bits, &test_error));
        for (size_t row = 0; row < t->row_count; row++) {
            assert_int_equal(bg_bit_get(bits.data, row), t->matches[row]);
        }
    }
    bg_buf_dispose(&bits);
    bg_column_dispose(&batch);
}

static void check_verdict(struct trial *t, enum bg_match match, const struct bg_filter *residual,
                          size_t row)
{
    t->verdicts[match]++;
    assert_int_not_equal(match, t->matches[row] ? BG_MATCH_NONE : BG_MATCH_ALL);
    assert_int_equal(passes(residual, t->rows[row]), t->matches[row]);
}

static enum bg_match by_stats(void *stats, const struct bg_filter *leaf)
{
    return bg_leaf_match_stats(leaf, stats);
}

/* `signed_halves` orders UUIDs as the Java library does. */
static bool is_before(const struct trial *t, struct bg_value a, struct bg_value b,
                      bool signed_halves)
{
    for (size_t at = 0; signed_halves && at < 16; at += 8) {
        int64_t left = (int64_t)bg_load_u64_be(a.s.data + at);
        int64_t right = (int64_t)bg_load_u64_be(b.s.data + at);
        if (left != right) {
            return left < right;
        }
    }
    return bg_value_compare(t->type, &a, &b) < 0;
}

static void check_stats(struct trial *t)
{
    struct bg_stats stats = { .unsigned_uuids = below(t, 2) };
    bool signed_halves = t->type->kind == BERGY_KIND_UUID && !stats.unsigned_uuids && below(t, 2);
    int64_t nulls = 0;
    int64_t nans = 0;
    bool seen = false;
    for (size_t row = 0; row < t->row_count; row++) {
        struct bg_value value = t->rows[row];
        nulls += value.is_null;
        nans += bg_value_is_nan(t->type, &value);
        if (!value.is_null && !bg_value_is_nan(t->type, &value)) {
            stats.lower =
                !seen || is_before(t, value, stats.lower, signed_halves) ? value : stats.lower;
            stats.upper =
                !seen || is_before(t, stats.upper, value, signed_halves) ? value : stats.upper;
            seen = true;
        }
    }
    stats.has_lower = seen && below(t, 8) > 0;
    stats.has_upper = seen && below(t, 8) > 0;
    stats.nulls = bg_share_of(below(t, 8) > 0 ? nulls : -1, (int64_t)t->row_count);
    stats.nans = bg_share_of(below(t, 4) > 0 ? nans : -1, (int64_t)t->row_count - nulls);
    enum bg_match match = bg_filter_match(t->filter, by_stats, &stats);
    const struct bg_filter *residual =
        bg_filter_residual(t->filter, by_stats, &stats, test_arena());
    for (size_t row = 0; row < t->row_count; row++) {
        check_verdict(t, match, residual, row);
    }
}

/* Sometimes as old Java writers did, one too high before 1970. False if there is no partition. */
static bool partition_of(struct trial *t, struct bg_transform transform, size_t row,
                         struct bg_value *out)
{
    if (!bg_transform_apply(transform, t->type, &t->rows[row], out)) {
        return false;
    }
    bool of_time = transform.kind >= BG_YEAR && transform.kind <= BG_HOUR &&
                   !(transform.kind == BG_DAY && t->type->kind == BERGY_KIND_DATE);
    if (of_time && !out->is_null && out->i < 0) {
        out->i += (int64_t)below(t, 2);
    }
    return true;
}

static void check_partitions(struct trial *t)
{
    struct bg_partition_field fields[2];
    struct bg_spec spec = { 0, 1 + below(t, 2), fields };
    struct bg_projection projection;
    for (int32_t i = 0; i < 2; i++) {
        struct bg_transform transform = bg_transform_parse(t->sample->transforms[below(t, 3)]);
        fields[i] = (struct bg_partition_field){ 1000 + i, 1, "p", transform, NULL };
    }
    assert_ok(bg_filter_project(t->filter, &spec, test_arena(), &projection, &test_error));
    for (size_t row = 0; row < BG_MIN(t->row_count, 20); row++) {
        struct bg_value tuple[2];
        if (partition_of(t, fields[0].transform, row, &tuple[0]) &&
            partition_of(t, fields[1].transform, row, &tuple[1])) {
            check_verdict(t, partition_match(&projection, tuple),
                          partition_residual(&projection, tuple), row);
        }
    }
}

/* Only a null can be unknown, so any other row matches either a filter or its negation. */
static void check_negation_and_printing(struct trial *t)
{
    const char *text = shown(t->schema, t->filter);
    const struct bg_filter *again = bound(t->schema, text);
    const struct bg_filter *negation =
        bound(t->schema, bg_arena_printf(test_arena(), "not (%s)", text));
    assert_string_equal(shown(t->schema, again), text);
    for (size_t row = 0; row < t->row_count; row++) {
        assert_int_equal(passes(again, t->rows[row]), t->matches[row]);
        if (t->matches[row] || !t->rows[row].is_null) {
            assert_int_equal(passes(negation, t->rows[row]), !t->matches[row]);
        }
    }
}

static void run_trials(void (*check)(struct trial *t), bool gives_verdicts)
{
    for (size_t s = 0; s < BG_COUNT(samples); s++) {
        struct trial t = { .seed = s + 1, .sample = &samples[s] };
        t.schema = test_schema(t.sample->column);
        t.type = t.schema->type->fields[0].type;
        for (size_t i = 0; i < POOL; i++) {
            t.pool[i] = value_of(t.type, t.sample->values[i]);
        }
        for (size_t i = 0; i < 600; i++) {
            struct bg_buf text = { 0 };
            append_filter(&t, &text, 2);
            t.filter = bound(t.schema, test_text(&text));
            draw_rows(&t);
            check(&t);
        }
        /* A judge that never decided would pass the checks. */
        assert_true(!gives_verdicts ||
                    (t.verdicts[BG_MATCH_NONE] > 300 && t.verdicts[BG_MATCH_ALL] > 300));
    }
}

static void both_kernels_agree_with_single_values(void **state)
{
    (void)state;
    run_trials(check_kernels, false);
}

static void statistics_never_contradict_rows(void **state)
{
    (void)state;
    run_trials(check_stats, true);
}

static void partitions_never_contradict_rows(void **state)
{
    (void)state;
    run_trials(check_partitions, true);
}

static void bound_filters_negate_and_print(void **state)
{
    (void)state;
    run_trials(check_negation_and_printing, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_kernels_agree_with_single_values),
        cmocka_unit_test(statistics_never_contradict_rows),
        cmocka_unit_test(partitions_never_contradict_rows),
        cmocka_unit_test(bound_filters_negate_and_print),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * Judging a leaf by statistics. Rows are of three sorts: null, NaN and ordinary. The leaf matches
 * all rows, or none, only if it does so for each sort that may be present.
 */
#include "expr/stats.h"

#include "geo/query.h"

#define UUID_BYTES 16

/* The bounds that can be trusted; NULL where there is none. */
struct bounds {
    const struct bg_value *lower, *upper;
};

struct uuid_bound {
    struct bg_value value;
    uint8_t bytes[UUID_BYTES];
};

/*
 * Returns a bound that holds in unsigned order, or NULL. The Java library orders UUIDs as two
 * signed halves, and merges Parquet's unsigned bounds in that order too. Either way, a half of a
 * lower bound can be trusted if its sign bit is clear, and a half of an upper bound if it is set.
 * `extreme` is the byte that replaces a second half which cannot.
 */
static const struct bg_value *trust_uuid(const struct bg_value *bound, uint8_t extreme,
                                         struct uuid_bound *widened)
{
    if (bound == NULL || bound->s.len != UUID_BYTES || ((bound->s.data[0] ^ extreme) & 0x80)) {
        return NULL;
    }
    if (!((bound->s.data[8] ^ extreme) & 0x80)) {
        return bound;
    }
    memcpy(widened->bytes, bound->s.data, 8);
    memset(widened->bytes + 8, extreme, 8);
    widened->value = (struct bg_value){ .s = bg_str_of(widened->bytes, UUID_BYTES) };
    return &widened->value;
}

static struct bounds trusted_bounds(const struct bg_type *type, const struct bg_stats *stats,
                                    struct uuid_bound scratch[2])
{
    const struct bg_value *lower = stats->has_lower && !stats->lower.is_null ? &stats->lower : NULL;
    const struct bg_value *upper = stats->has_upper && !stats->upper.is_null ? &stats->upper : NULL;
    if (type->kind == BERGY_KIND_UUID && !stats->unsigned_uuids) {
        lower = trust_uuid(lower, 0x00, &scratch[0]);
        upper = trust_uuid(upper, 0xFF, &scratch[1]);
    }
    return bg_bounds_are_faulty(type, lower, upper) ? (struct bounds){ 0 }
                                                    : (struct bounds){ lower, upper };
}

static enum bg_match verdict(bool none, bool all)
{
    if (none) {
        return BG_MATCH_NONE;
    }
    return all ? BG_MATCH_ALL : BG_MATCH_SOME;
}

static enum bg_match invert(enum bg_match match)
{
    return verdict(match == BG_MATCH_ALL, match == BG_MATCH_NONE);
}

/* For an inequality. If any value passes, `best` does, and if `worst` does they all do. */
static enum bg_match match_order(const struct bg_filter *leaf, const struct bg_value *best,
                                 const struct bg_value *worst)
{
    return verdict(best != NULL && !bg_leaf_test_value(leaf, best),
                   worst != NULL && bg_leaf_test_value(leaf, worst));
}

static enum bg_match match_set(const struct bg_filter *leaf, struct bounds bounds)
{
    size_t first = bounds.lower != NULL ? bg_leaf_search(leaf, bounds.lower) : 0;
    if (first == leaf->count || bounds.upper == NULL) {
        return verdict(first == leaf->count, false);
    }
    return verdict(bg_leaf_compare(leaf->type, &leaf->values[first], bounds.upper) > 0,
                   bounds.lower != NULL &&
                       bg_leaf_compare(leaf->type, bounds.lower, bounds.upper) == 0);
}

static int compare_with_prefix(struct bg_str bound, struct bg_str prefix)
{
    return bg_str_compare(bg_str_of(bound.data, BG_MIN(bound.len, prefix.len)), prefix);
}

static enum bg_match match_prefix(struct bg_str prefix, struct bounds bounds)
{
    int lower = bounds.lower != NULL ? compare_with_prefix(bounds.lower->s, prefix) : -1;
    int upper = bounds.upper != NULL ? compare_with_prefix(bounds.upper->s, prefix) : 1;
    return verdict(lower > 0 || upper < 0, lower == 0 && upper == 0);
}

/* A box never shows that all shapes pass, since empty ones lie outside it. */
static enum bg_match match_box(const struct bg_filter *leaf, const struct bg_box *box)
{
    bool all_fail = box != NULL && !bg_query_may_pass(leaf->query, *box);
    return verdict(all_fail && !leaf->is_negated, all_fail && leaf->is_negated);
}

static enum bg_match match_ordinary(const struct bg_filter *leaf, const struct bg_stats *stats)
{
    if (bg_op_is_spatial(leaf->op)) {
        return match_box(leaf, stats->box);
    }
    if (leaf->op < BG_LT) {
        return leaf->op == BG_NOT_NULL || leaf->op == BG_NOT_NAN ? BG_MATCH_ALL : BG_MATCH_NONE;
    }
    struct uuid_bound scratch[2];
    struct bounds bounds = trusted_bounds(leaf->type, stats, scratch);
    switch (leaf->op) {
    case BG_LT:
    case BG_LE:
        return match_order(leaf, bounds.lower, bounds.upper);
    case BG_GT:
    case BG_GE:
        return match_order(leaf, bounds.upper, bounds.lower);
    case BG_EQ:
    case BG_IN:
        return match_set(leaf, bounds);
    case BG_NE:
    case BG_NOT_IN:
        return invert(match_set(leaf, bounds));
    case BG_STARTS_WITH:
        return match_prefix(leaf->values->s, bounds);
    case BG_NOT_STARTS_WITH:
        return invert(match_prefix(leaf->values->s, bounds));
    default:
        return BG_MATCH_SOME;
    }
}

static enum bg_match match_constant(const struct bg_filter *leaf, struct bg_value value)
{
    return bg_leaf_test_value(leaf, &value) ? BG_MATCH_ALL : BG_MATCH_NONE;
}

enum bg_match bg_leaf_match_stats(const struct bg_filter *leaf, const struct bg_stats *stats)
{
    if (leaf->op == BG_COMPUTED) {
        return BG_MATCH_SOME;
    }
    enum bg_match of_nulls = match_constant(leaf, BG_NULL_VALUE);
    if (stats->nulls == BG_SHARE_ALL) {
        return of_nulls;
    }
    enum bg_match match = match_ordinary(leaf, stats);
    if (bg_type_is_float(leaf->type) && stats->nans != BG_SHARE_NONE) {
        enum bg_match of_nans = match_constant(leaf, (struct bg_value){ .f = __builtin_nan("") });
        match = stats->nans == BG_SHARE_ALL || match == of_nans ? of_nans : BG_MATCH_SOME;
    }
    return stats->nulls == BG_SHARE_NONE || match == of_nulls ? match : BG_MATCH_SOME;
}

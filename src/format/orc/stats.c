/* Deciding which bounds can be trusted, by the writers' versions in orc_proto.proto. */
#include "format/orc/stats.h"

#include <math.h>

#include "base/calendar.h"
#include "base/number.h"
#include "base/utf8.h"
#include "encoding/protobuf.h"

/* The Java writer's versions in which these came right. Other writers start at 6. */
#define VERSION_OF_BOUNDS 1
#define VERSION_OF_UTC 6
#define VERSION_OF_DECIMALS 7

enum {
    NUMBER_OF_VALUES = 1,
    INTEGERS = 2,
    DOUBLES = 3,
    STRINGS = 4,
    BUCKETS = 5,
    DECIMALS = 6,
    DATES = 7,
    TIMESTAMPS = 9
};

/* The fields of each of those messages. */
enum {
    MINIMUM = 1,
    MAXIMUM = 2,
    SUM = 3,
    MINIMUM_UTC = 3,
    MAXIMUM_UTC = 4,
    LOWER_BOUND = 4,
    UPPER_BOUND = 5
};

static bool find_signed(struct bg_str message, uint64_t number, int64_t *out)
{
    struct bg_proto_field field;
    bool is_found = bg_proto_find(message, number, &field);

    *out = (int64_t)((field.value >> 1) ^ (0 - (field.value & 1)));
    return is_found;
}

static bool find_double(struct bg_str message, uint64_t number, double *out)
{
    struct bg_proto_field field;
    bool is_found = bg_proto_find(message, number, &field);

    *out = bg_load_f64(&field.value);
    return is_found;
}

static void bound_integers(struct bg_str message, const struct bg_type *type, struct bg_stats *out)
{
    bool is_wide = type->rep == BG_REP_I64;

    out->has_lower = find_signed(message, MINIMUM, &out->lower.i) &&
                     (is_wide || out->lower.i == (int32_t)out->lower.i);
    out->has_upper = find_signed(message, MAXIMUM, &out->upper.i) &&
                     (is_wide || out->upper.i == (int32_t)out->upper.i);
}

/* A NaN that comes first hides the values after it from both bounds. Only the sum shows that. */
static void bound_floats(struct bg_str message, struct bg_stats *out)
{
    double sum = 0;

    find_double(message, SUM, &sum);
    out->has_lower = find_double(message, MINIMUM, &out->lower.f) && !isnan(sum);
    out->has_upper = find_double(message, MAXIMUM, &out->upper.f) && !isnan(sum);
    out->lower.f = out->lower.f == 0 ? -0.0 : out->lower.f;
    out->upper.f = out->upper.f == 0 ? 0.0 : out->upper.f;
}

/* The C++ writer stops comparing at a zero byte, so a bound holds only up to its first one. */
static bool find_text(struct bg_str message, uint64_t exact, uint64_t cut, struct bg_str *out)
{
    struct bg_proto_field field;
    bool is_found = bg_proto_find(message, exact, &field) || bg_proto_find(message, cut, &field);

    *out = field.bytes;
    return is_found && field.bytes.data != NULL && bg_utf8_is_valid(field.bytes) &&
           memchr(field.bytes.data, 0, field.bytes.len) == NULL;
}

static bool find_decimal(struct bg_str message, uint64_t number, const struct bg_type *type,
                         bg_i128 *out)
{
    int32_t scale = 0;
    struct bg_str text = bg_proto_get(message, number).bytes;
    return text.len > 0 && bg_parse_decimal(text, out, &scale) &&
           bg_decimal_rescale(out, scale, type->scale) && bg_decimal_fits(*out, type->precision);
}

static void bound_booleans(struct bg_str statistics, struct bg_stats *out)
{
    struct bg_proto_numbers counts = { .message =
                                           bg_cursor_of(bg_proto_get(statistics, BUCKETS).bytes),
                                       .number = 1 };
    struct bg_proto_field values;
    uint64_t trues = 0;

    out->has_lower = out->has_upper = bg_proto_next_number(&counts, &trues) &&
                                      bg_proto_find(statistics, NUMBER_OF_VALUES, &values);
    out->lower.i = out->has_lower && trues >= values.value;
    out->upper.i = trues > 0;
}

/*
 * The bounds are in milliseconds. Writers round them in different ways before 1970, and do not all
 * convert them from their zone as they do the values.
 */
static void bound_timestamps(struct bg_str message, const struct bg_type *type, bool is_utc,
                             struct bg_stats *out)
{
    int64_t units = bg_type_units_per_second(type) / BG_MILLIS;
    int64_t least = 0;
    int64_t most = 0;

    if (!find_signed(message, MINIMUM_UTC, &least) || !find_signed(message, MAXIMUM_UTC, &most)) {
        return;
    }
    int64_t margin = !is_utc ? BG_SECONDS_PER_DAY * BG_MILLIS : least < 0 ? BG_MILLIS : 0;
    bg_i128 lower = ((bg_i128)least - margin) * units;
    bg_i128 upper = ((bg_i128)most + margin + 1) * units - 1;
    out->lower.i = (int64_t)lower;
    out->upper.i = (int64_t)upper;
    out->has_lower = out->lower.i == lower;
    out->has_upper = out->upper.i == upper;
}

static void find_bounds(const struct orc_file *file, const struct orc_field *field,
                        const struct orc_summary *summary, struct bg_stats *out)
{
    const struct bg_type *type = field->field->type;
    enum orc_kind kind = field->column->kind;
    struct bg_str all = summary->message;
    bool is_java = file->writer == ORC_WRITER_JAVA;

    if (kind == ORC_BOOLEAN) {
        bound_booleans(all, out);
    } else if (kind <= ORC_LONG || type->kind == BERGY_KIND_DATE) {
        bound_integers(bg_proto_get(all, kind == ORC_DATE ? DATES : INTEGERS).bytes, type, out);
    } else if (bg_type_is_float(type)) {
        bound_floats(bg_proto_get(all, DOUBLES).bytes, out);
    } else if ((kind == ORC_STRING || kind == ORC_VARCHAR) && !bg_type_is_geo(type)) {
        struct bg_str message = bg_proto_get(all, STRINGS).bytes;
        out->has_lower = find_text(message, MINIMUM, LOWER_BOUND, &out->lower.s);
        out->has_upper = find_text(message, MAXIMUM, UPPER_BOUND, &out->upper.s);
    } else if (kind == ORC_DECIMAL && (!is_java || file->writer_version >= VERSION_OF_DECIMALS)) {
        struct bg_str message = bg_proto_get(all, DECIMALS).bytes;
        out->has_lower = find_decimal(message, MINIMUM, type, &out->lower.d);
        out->has_upper = find_decimal(message, MAXIMUM, type, &out->upper.d);
    } else if (orc_is_timestamp(field->column) && file->writer_version >= VERSION_OF_UTC) {
        bound_timestamps(bg_proto_get(all, TIMESTAMPS).bytes, type,
                         summary->is_utc || kind == ORC_TIMESTAMP_INSTANT, out);
    }
}

/* In a struct within a struct, pyarrow's writer also counts values that lie under a null. */
int64_t orc_null_count(const struct orc_field *field, const struct orc_summary *summary)
{
    const struct orc_column *outer = field->column->parent->parent;
    struct bg_proto_field values;
    bool is_known =
        bg_type_is_primitive(field->field->type) && (outer == NULL || outer->parent == NULL) &&
        bg_proto_find(summary->message, NUMBER_OF_VALUES, &values) && values.value <= summary->rows;
    return is_known ? (int64_t)(summary->rows - values.value) : -1;
}

struct bg_stats orc_stats_of(const struct orc_file *file, const struct orc_field *field,
                             const struct orc_summary *summary)
{
    struct bg_stats stats = { .nulls = bg_share_of(orc_null_count(field, summary),
                                                   (int64_t)summary->rows) };

    if (file->writer_version >= VERSION_OF_BOUNDS && stats.nulls != BG_SHARE_ALL) {
        find_bounds(file, field, summary, &stats);
    }
    if (bg_bounds_are_faulty(field->field->type, stats.has_lower ? &stats.lower : NULL,
                             stats.has_upper ? &stats.upper : NULL)) {
        stats.has_lower = stats.has_upper = false;
    }
    return stats;
}

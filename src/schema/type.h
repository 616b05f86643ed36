/* Types and fields (table spec, "Schemas and Data Types"). Immutable; they live in arenas. */
#ifndef BG_TYPE_H
#define BG_TYPE_H

#include "bergy/schema.h"
#include "encoding/json.h"

#define BG_MAX_TYPE_DEPTH 100
#define BG_NO_FIELD_ID (-1)
#define BG_MAX_FIELD_ID 2147483447 /* Higher ids are reserved for metadata columns. */

/* How values of a type are held, in a column and in a bg_value. */
enum bg_rep {
    BG_REP_NONE, /* unknown */
    BG_REP_BOOL,
    BG_REP_I32, /* int, date */
    BG_REP_I64, /* long, time, timestamps */
    BG_REP_F32,
    BG_REP_F64,
    BG_REP_I128,   /* decimal */
    BG_REP_FIXED,  /* uuid, fixed */
    BG_REP_BYTES,  /* string, binary, geometry, geography */
    BG_REP_STRUCT, /* struct, variant */
    BG_REP_LIST,
    BG_REP_MAP
};

/* An Arrow type other than the usual one, which a metadata table's column takes when exported. */
enum bg_export {
    BG_EXPORT_USUAL,
    BG_EXPORT_INT8,       /* Of an int. */
    BG_EXPORT_MILLIS,     /* Of a timestamp. */
    BG_EXPORT_DICTIONARY, /* Of a string that is never null. */
    BG_EXPORT_LARGE       /* In BERGY_LAYOUT_LARGE, with all below it. */
};

/* A declared SQL type that says more than the Iceberg type which stores it; see declared.h. */
enum bg_sql {
    BG_SQL_NONE,
    BG_SQL_INT2,
    BG_SQL_CHAR,
    BG_SQL_VARCHAR,
    BG_SQL_VARBYTE,
    /* Counted times: longs that count units of 10^-`sql_size` seconds. */
    BG_SQL_TIME,
    BG_SQL_TIMETZ,
    BG_SQL_TIMESTAMP,
    BG_SQL_TIMESTAMPTZ
};

struct bg_metadata;

struct bg_type {
    bergy_kind kind;
    enum bg_rep rep;
    int32_t width; /* Bytes in a column's value, from BG_REP_I32 to BG_REP_FIXED; otherwise 0. */
    int32_t precision, scale;
    const char *crs;       /* NULL for OGC:CRS84. */
    const char *algorithm; /* A geography's edges; NULL for spherical. */
    /* No part of equality: the PROJJSON that a table has for `crs`, and any definition's name. */
    const char *crs_definition, *crs_defined_name;
    /*
     * A struct's fields, a list's "element", a map's "key" and "value", or a variant's required
     * binary "metadata" and "value", which have no ids.
     */
    size_t field_count;
    const bergy_field *fields;
    enum bg_export export_as;
    enum bg_sql sql; /* No part of equality, and neither is its length or precision. */
    int32_t sql_size;
    bool is_duration; /* Of input alone, and no part of equality: see bg_type_duration. */
    /* Of a table's partition type, which each record of its files borrows: that table. */
    const struct bg_metadata *table;
};

struct bergy_field {
    int32_t id;
    bool required;
    const char *name;
    const struct bg_type *type;
    const char *doc;                       /* May be NULL, as may the defaults. */
    const struct bg_json *initial_default; /* In the spec's JSON single-value form. */
    const struct bg_json *write_default;
};

/* A static type, for any kind that needs no parameter: variant and default geo types included. */
const struct bg_type *bg_type_of(bergy_kind kind);

/*
 * Iceberg has no durations, so input gives them as seconds in a decimal(28, 9). That holds each one
 * of each unit, and means the same to any reader. The type is static.
 */
const struct bg_type *bg_type_duration(void);

/* The constructors return NULL when memory is short or an argument is NULL. They check nothing. */
const struct bg_type *bg_type_decimal(struct bg_arena *arena, int32_t precision, int32_t scale);
const struct bg_type *bg_type_fixed(struct bg_arena *arena, int32_t length);

/* Takes empty text, or the default's name, for a default. Copies the text. */
const struct bg_type *bg_type_geo(struct bg_arena *arena, bergy_kind kind, struct bg_str crs,
                                  struct bg_str algorithm);

/* A struct, list or map that borrows `fields`. */
const struct bg_type *bg_type_nested(struct bg_arena *arena, bergy_kind kind,
                                     const bergy_field *fields, size_t field_count);

/* A struct that only holds columns side by side: its fields have neither names nor ids. */
const struct bg_type *bg_type_tuple(const struct bg_type *const *types, size_t count,
                                    struct bg_arena *arena);

/* A deep copy. If `last_id` is not NULL the fields get new ids after it, level by level. */
const struct bg_type *bg_type_copy(const struct bg_type *type, int32_t *last_id,
                                   struct bg_arena *arena);

/* Struct, list or map. A variant is neither nested nor primitive. */
BG_INLINE bool bg_type_is_nested(const struct bg_type *type)
{
    return type->kind >= BERGY_KIND_STRUCT;
}

BG_INLINE bool bg_type_is_primitive(const struct bg_type *type)
{
    return type->kind < BERGY_KIND_VARIANT;
}

BG_INLINE bool bg_type_is_float(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_FLOAT || type->kind == BERGY_KIND_DOUBLE;
}

BG_INLINE bool bg_type_is_timestamp(const struct bg_type *type)
{
    return type->kind >= BERGY_KIND_TIMESTAMP && type->kind <= BERGY_KIND_TIMESTAMPTZ_NS;
}

BG_INLINE bool bg_type_has_zone(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_TIMESTAMPTZ || type->kind == BERGY_KIND_TIMESTAMPTZ_NS;
}

BG_INLINE bool bg_type_is_geo(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_GEOMETRY || type->kind == BERGY_KIND_GEOGRAPHY;
}

BG_INLINE bool bg_type_is_counted_time(const struct bg_type *type)
{
    return type->sql >= BG_SQL_TIME;
}

/* These three tell what users see, so they take in counted times. Files go by `kind`. */
BG_INLINE bool bg_type_is_time_of_day(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_TIME || type->sql == BG_SQL_TIME || type->sql == BG_SQL_TIMETZ;
}

BG_INLINE bool bg_type_is_temporal(const struct bg_type *type)
{
    return (type->kind >= BERGY_KIND_DATE && type->kind <= BERGY_KIND_TIMESTAMPTZ_NS) ||
           bg_type_is_counted_time(type);
}

BG_INLINE bool bg_type_shows_zone(const struct bg_type *type)
{
    return bg_type_has_zone(type) || type->sql == BG_SQL_TIMETZ || type->sql == BG_SQL_TIMESTAMPTZ;
}

/* For one of Iceberg's times or timestamps. Transforms count on microseconds for any other type. */
BG_INLINE int64_t bg_type_units_per_second(const struct bg_type *type)
{
    bool nanos = type->kind == BERGY_KIND_TIMESTAMP_NS || type->kind == BERGY_KIND_TIMESTAMPTZ_NS;
    return nanos ? 1000000000 : 1000000;
}

/* The same as users see it, so also for a counted time. */
BG_INLINE int64_t bg_type_shown_units(const struct bg_type *type)
{
    static const int32_t powers[] = { 1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000 };
    return bg_type_is_counted_time(type) ? powers[type->sql_size] : bg_type_units_per_second(type);
}

/* The fewest bytes that hold every decimal of this precision. */
int32_t bg_decimal_bytes(int32_t precision);

/* Compares everything: parameters, and the fields' ids, names, comments and defaults. */
bool bg_type_equal(const struct bg_type *a, const struct bg_type *b);

/* Whether the spec lets a column of the non-nested type `from` become `to`, or they are equal. */
bool bg_type_can_promote(const struct bg_type *from, const struct bg_type *to,
                         int32_t format_version);

/* The lowest format version, 1 or 3, that has every type and default in `type`. */
int32_t bg_type_min_format_version(const struct bg_type *type);

/* The highest field id at any depth, or 0. */
int32_t bg_type_max_id(const struct bg_type *type);

/* Direct children; by name, in a linear search. The index of a result is `field - type->fields`. */
const bergy_field *bg_type_child_by_id(const struct bg_type *type, int32_t id);
const bergy_field *bg_type_child_by_name(const struct bg_type *type, struct bg_str name,
                                         bool ignore_case);

/* The way from a struct to a field at any depth: a child's index at each level. */
struct bg_path {
    size_t depth;
    uint32_t steps[BG_MAX_TYPE_DEPTH];
    bool repeated; /* It passes through a list or a map. */
    bool nullable; /* The field, or one above it, is optional. */
};

/* Searches at any depth. Returns NULL if the id is absent. `path` may be NULL. */
const bergy_field *bg_type_find(const struct bg_type *type, int32_t id, struct bg_path *path);

/*
 * Keeps the fields in `ids`, whole, and the fields above them, in the type's order. A map keeps its
 * whole key. The result shares what it can with `type`; NULL when memory is short.
 */
const struct bg_type *bg_type_select(const struct bg_type *type, const int32_t *ids, size_t count,
                                     struct bg_arena *arena);

/* The type with no required field outside its lists and maps. NULL when memory is short. */
const struct bg_type *bg_type_relax(const struct bg_type *type, struct bg_arena *arena);

/* The kind's name in the spec, such as "timestamptz" or "struct". */
const char *bg_kind_name(bergy_kind kind);

#endif

/* Avro schemas, with the field ids that Iceberg adds (Avro spec, "Schema Declaration"). */
#ifndef BG_AVRO_SCHEMA_H
#define BG_AVRO_SCHEMA_H

#include "base/arena.h"

#define BG_AVRO_MAX_DEPTH 210
#define BG_AVRO_MAX_TYPES 1000000 /* Counting a named type each time that it is used. */
#define BG_AVRO_NO_ID (-1)

enum bg_avro_kind {
    BG_AVRO_NULL,
    BG_AVRO_BOOLEAN,
    BG_AVRO_INT,
    BG_AVRO_LONG,
    BG_AVRO_FLOAT,
    BG_AVRO_DOUBLE,
    BG_AVRO_BYTES,
    BG_AVRO_STRING,
    BG_AVRO_FIXED,
    BG_AVRO_ENUM,
    BG_AVRO_RECORD,
    BG_AVRO_ARRAY,
    BG_AVRO_MAP,
    BG_AVRO_UNION
};

/* A union of null and one other type is given as an optional field of that type. */
struct bg_avro_field {
    const char *name;
    int32_t id; /* May be BG_AVRO_NO_ID. */
    bool is_optional;
    uint8_t value_tag; /* The byte that selects the branch which is not null. */
    const struct bg_avro_type *type;
};

/* Immutable; it lives in an arena. */
struct bg_avro_type {
    enum bg_avro_kind kind;
    const char *logical; /* "" if it has no logical type. */
    int32_t size;        /* Of a fixed. */
    int32_t scale;       /* Of a decimal. */
    bool is_empty;       /* Its values take no bytes. */
    size_t depth, total_types;
    /*
     * A record's fields, an array's "element", a map's "key" and "value", a union's branches, or an
     * enum's symbols as fields of the null type.
     */
    size_t field_count;
    const struct bg_avro_field *fields;
};

/* A type that contains itself is BERGY_UNSUPPORTED, since no table can hold one. */
BG_NODISCARD bergy_status bg_avro_schema_parse(struct bg_str text, struct bg_arena *arena,
                                               const struct bg_avro_type **out, bergy_error *err);

const char *bg_avro_kind_name(enum bg_avro_kind kind);

/* Appends `name` with whatever Avro forbids escaped, as the Java library does: `a_x2Eb`, `_1st`. */
void bg_avro_append_name(struct bg_buf *out, const char *name);

#endif

/* A file's tree of columns, and their Iceberg types (table spec, Appendix A, "ORC"). */
#ifndef BG_ORC_TYPES_H
#define BG_ORC_TYPES_H

#include "schema/type.h"

enum orc_kind {
    ORC_BOOLEAN,
    ORC_BYTE,
    ORC_SHORT,
    ORC_INT,
    ORC_LONG,
    ORC_FLOAT,
    ORC_DOUBLE,
    ORC_STRING,
    ORC_BINARY,
    ORC_TIMESTAMP,
    ORC_LIST,
    ORC_MAP,
    ORC_STRUCT,
    ORC_UNION,
    ORC_DECIMAL,
    ORC_DATE,
    ORC_VARCHAR,
    ORC_CHAR,
    ORC_TIMESTAMP_INSTANT,
    ORC_GEOMETRY,
    ORC_GEOGRAPHY
};

struct orc_column {
    enum orc_kind kind;
    uint32_t index;     /* Its place in the file, depth first. */
    int32_t stored_id;  /* BG_NO_FIELD_ID if it has none. */
    bool is_repeated;   /* It lies in a list or a map. */
    bool is_foreign;    /* A union or a later kind, which Iceberg has no type for. */
    bool has_any_scale; /* A decimal of Hive 0.11, whose type has no precision. */
    /* Its name, and the type that holds its values. The id is `index`. */
    bergy_field *field;
    const struct orc_column *parent;
    struct orc_column *children;
    size_t child_count;
    struct bg_str statistics; /* Of the whole file: a ColumnStatistics message. */
};

/* Whether it is stored as seconds and nanoseconds. A long may have a timestamp's type too. */
static inline bool orc_is_timestamp(const struct orc_column *column)
{
    return column->kind == ORC_TIMESTAMP || column->kind == ORC_TIMESTAMP_INSTANT;
}

struct orc_types {
    struct orc_column *root; /* A struct. */
    size_t count;
    bool has_field_ids;
};

/* The result borrows from `footer`. */
BG_NODISCARD bergy_status orc_types_parse(struct bg_str footer, struct bg_arena *arena,
                                          struct orc_types *out, bergy_error *err);

/* The column's type with just the ids that the file stores. NULL when memory is short. */
const struct bg_type *orc_stored_type(const struct orc_column *column, struct bg_arena *arena);

/* Refuses a file that is to be taken whole, if its rows would not be those that were meant. */
BG_NODISCARD bergy_status orc_types_check_whole(const struct orc_types *types, bergy_error *err);

/* Puts the column's name before the message. */
void orc_column_blame(const struct orc_column *column, bergy_error *err);

#endif

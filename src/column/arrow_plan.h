/* What an Arrow schema means: the Iceberg type of each field, and how its arrays are laid out. */
#ifndef BG_ARROW_PLAN_H
#define BG_ARROW_PLAN_H

#include "bergy/arrow.h"
#include "column/convert.h"
#include "column/unshred.h"

/* Fields at any depth in one Arrow schema. */
#define BG_MAX_ARROW_FIELDS 1000000

#define BG_ARROW_FIELD_ID "PARQUET:field_id"
#define BG_ARROW_DOC "doc"
#define BG_ARROW_EXTENSION "ARROW:extension:name"
#define BG_ARROW_EXTENSION_METADATA "ARROW:extension:metadata"

enum bg_arrow_layout {
    BG_ARROW_NULL,
    BG_ARROW_BITS,
    BG_ARROW_BOOL8,
    BG_ARROW_PLAIN, /* Fixed-width values, just as a column holds them. */
    BG_ARROW_INTS,  /* Integers of another width or unit. */
    BG_ARROW_HALF,
    BG_ARROW_DECIMAL, /* And uint64, and durations. */
    BG_ARROW_BYTES,
    BG_ARROW_VIEWS,
    BG_ARROW_STRUCT,
    BG_ARROW_LIST, /* And map, whose child is the struct of entries. */
    BG_ARROW_FIXED_LIST,
    BG_ARROW_LIST_VIEW,
    BG_ARROW_DICTIONARY, /* Its child is the dictionary. */
    BG_ARROW_RUNS,       /* Its child is the values. */
    BG_ARROW_VARIANT     /* Its child is the same array, as a struct. */
};

struct bg_arrow_plan {
    enum bg_arrow_layout layout;
    const struct bg_type *type;
    const char *path; /* For messages. */
    size_t width;     /* Of a value, an offset, an index or a run's end; or a fixed list's size. */
    bool is_unsigned;
    int64_t times, per; /* As in bg_scaling. */
    int32_t exponent;   /* The power of ten that undoes a negative scale, or a duration's unit. */
    const struct bg_shredding *shredding;
    struct bg_arrow_plan *children;
    size_t child_count;
};

/* The plan of a schema's root, a struct. It keeps nothing of `schema`. */
BG_NODISCARD bergy_status bg_arrow_plan_new(const struct ArrowSchema *schema,
                                            struct bg_arena *arena,
                                            const struct bg_arrow_plan **out, bergy_error *err);

#endif

/* How each field that is asked for comes out of one file (table spec, "Column Projection"). */
#ifndef BG_PARQUET_READ_PLAN_H
#define BG_PARQUET_READ_PLAN_H

#include "column/unshred.h"
#include "format/parquet/read/decode/convert.h"
#include "format/parquet/read/file.h"

enum pqr_source_kind {
    PQ_FROM_VALUES,
    PQ_FROM_CHILDREN, /* A struct, list or map, shaped by its driver's levels. */
    PQ_FROM_SHREDDED, /* A variant, rebuilt from its one child: the struct that is stored. */
    PQ_FROM_LEVELS, /* No field: a column read only to drive a group of which no leaf is wanted. */
    PQ_FROM_POSITION,
    PQ_FROM_CONSTANT,
    PQ_FROM_DEFAULT
};

struct pqr_field {
    enum pqr_source_kind kind;
    size_t index; /* Among all the fields of the plan. */
    const bergy_field *field;
    const struct pqr_node *node; /* NULL if the file lacks it. */
    const struct pqr_field *parent;
    struct pqr_field *children;
    size_t child_count;
    /* The first leaf below it, whose levels give its nulls and lengths. */
    const struct pqr_field *driver;
    struct pqr_conversion conversion;
    const struct bg_value *constant;
    const struct bg_shredding *shredding;
};

struct pqr_plan {
    struct pqr_field root;
    size_t field_count;
    const struct pqr_field **leaves; /* Those that read a column. */
    size_t leaf_count;
};

/* How the file's columns are recognised, and what stands in for those that it lacks. */
struct pqr_matching {
    const struct bg_parquet_file *file;
    const struct bg_name_mapping *mapping;
    const struct bg_constant *constants;
    size_t constant_count;
    bool is_import;
    bool own_ids;       /* The ids are those of the file's own type. */
    bool allow_missing; /* Even for required fields. */
};

BG_NODISCARD bergy_status pqr_plan_build(const struct pqr_matching *matching,
                                         const struct bg_type *type, struct bg_arena *arena,
                                         const struct pqr_plan **out, bergy_error *err);

/* The field with this id, through structs alone; NULL if there is none. */
const struct pqr_field *pqr_plan_find(const struct pqr_plan *plan, int32_t field_id);

#endif

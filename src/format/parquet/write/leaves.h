/* An Iceberg schema as Parquet's leaf columns (table spec, Appendix A). */
#ifndef BG_PARQUET_WRITE_LEAVES_H
#define BG_PARQUET_WRITE_LEAVES_H

#include "format/parquet/format.h"
#include "schema/schema.h"

/* What a leaf's values are once they leave their column. Each form has its own loops. */
enum pqw_form {
    PQW_NULL,
    PQW_BOOL,
    PQW_INT32,
    PQW_INT64,
    PQW_FLOAT,
    PQW_DOUBLE,
    PQW_WIDE_DECIMAL,
    PQW_FIXED,
    PQW_BYTES
};

/* From a column to one of its children. */
struct pqw_step {
    uint32_t child;
    bool repeated; /* The parent is a list or a map. */
    bool optional; /* The child is. */
};

struct pqw_leaf {
    const struct bg_type *type;
    int32_t field_id; /* The variant's, for each of its two parts. */
    bool is_variant_part;
    enum pqw_form form;
    enum pq_physical physical;
    size_t width; /* Bytes of a plain value; 0 for booleans and byte arrays. */
    uint32_t max_definition, max_repetition;
    const struct pqw_step *steps;
    size_t step_count;
    const char *const *path;
    size_t path_length;

    /* What the properties ask for. */
    bool use_dictionary, write_statistics, write_bloom;
    double bloom_fpp;
    int64_t bloom_ndv; /* 0 if it is not known. */
};

struct pqw_layout {
    struct pqw_leaf *leaves;
    size_t leaf_count;
    struct bg_str elements; /* The footer's SchemaElement structs, encoded. */
    size_t element_count;
};

/* The result lives in `arena` and borrows `schema`. A struct with no fields is refused. */
BG_NODISCARD bergy_status pqw_layout_build(const bergy_schema *schema, bool stores_unknown,
                                           struct bg_arena *arena, struct pqw_layout *out,
                                           bergy_error *err);

/*
 * A table's files leave unknown fields out, unless their parent could not be stored without them:
 * only a leaf's levels can say where a list is empty or a struct is null.
 */
bool pqw_table_stores(const struct bg_type *parent, size_t index);

/* Whether values are runs of bytes, as opposed to machine numbers or bits. */
BG_INLINE bool pqw_leaf_has_strings(const struct pqw_leaf *leaf)
{
    return leaf->form >= PQW_WIDE_DECIMAL;
}

/* Whether the values have an order, and so bounds. */
BG_INLINE bool pqw_leaf_is_ordered(const struct pqw_leaf *leaf)
{
    return leaf->form != PQW_NULL && !leaf->is_variant_part && !bg_type_is_geo(leaf->type);
}

#endif

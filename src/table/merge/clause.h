/* A clause of a merge, bound to the table and the input, and the rows that it makes. */
#ifndef BG_TABLE_MERGE_CLAUSE_H
#define BG_TABLE_MERGE_CLAUSE_H

#include "compute/compute.h"
#include "expr/merge_copy.h"

/* It lives in an arena. Sets of fields are as in table/rows/patches.h. */
struct bg_clause {
    bergy_clause asked;
    const bergy_schema *table;
    const struct bg_formula *condition; /* NULL holds for every row. */
    const struct bg_filter *filter;     /* Of the rows that a clause by source may be for. */
    const struct bg_formula **values;   /* By a field's bit; NULL where none is assigned. */
    uint8_t *written; /* The fields that get a value, and the structs above them. */
    uint8_t *kept;    /* The fields that an update leaves as they are. */
    uint64_t rows;    /* How many it has been applied to. */
};

/* `names` has both relations. The clause sees only those that its kind has. */
BG_NODISCARD bergy_status bg_clause_bind(struct bg_clause *clause, const bergy_clause *asked,
                                         const struct bg_names *names, struct bg_arena *arena,
                                         bergy_error *err);

/* The table's column that is named on the left of an assignment, with or without the alias. */
BG_NODISCARD bergy_status bg_assigned_field(const char *name, const struct bg_names *names,
                                            const bergy_field **out, bergy_error *err);

/* Completes a clause that takes all, once it is known which of the table's fields the input lacks.
 */
void bg_clause_take_all(struct bg_clause *clause, const uint8_t *lacking);

/* Appends each field id that the clause reads of a relation and `ids`, of int32_t, lacks. */
void bg_clause_field_ids(const struct bg_clause *clause, enum bg_relation relation,
                         struct bg_buf *ids);

/*
 * Fills the zeroed `out` with the clause's values for each of `rows`, and may borrow from them.
 * `type` has top-level columns of the table, and `given` what `*` takes. A field that the clause
 * does not write has its default in an insert, and is null in an update.
 */
BG_NODISCARD bergy_status bg_clause_build(const struct bg_clause *clause,
                                          const struct bg_joined *rows,
                                          const struct bg_column *given, const struct bg_type *type,
                                          struct bg_column *out, bergy_error *err);

#endif

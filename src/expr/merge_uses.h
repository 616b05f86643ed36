/* What a merge does with each column of its input, which tells how to read one that has no type. */
#ifndef BG_EXPR_MERGE_USES_H
#define BG_EXPR_MERGE_USES_H

#include "bergy/merge.h"
#include "schema/schema.h"

enum bg_usage {
    BG_USED_AS_TEXT = 1,   /* By `||` or the like, or beside a string column of the table. */
    BG_USED_WITH_TEXT = 2, /* It is tested for equality with text in quotes. */
    BG_USED_OTHERWISE = 4,
    BG_USED_AS_ORDER = 8 /* It tells which row is the latest. */
};

struct bg_column_use {
    const char *path; /* Dotted, and without the alias. */
    unsigned usage;
    const struct bg_type *target; /* Of a column that gets its values unchanged; may be NULL. */
};

/* Finds or adds the struct bg_column_use of `path` in `uses`, and adds `use` to it. */
void bg_uses_add(struct bg_buf *uses, struct bg_column_use use);

/* Adds the uses by the key and the clauses of a merge that went through bg_merge_copy. */
void bg_uses_of_merge(struct bg_buf *uses, const bergy_merge *merge, const bergy_schema *table);

#endif
